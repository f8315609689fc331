// Lower bounds on the cycles of an iteration. Each is a pure function of the graph that also names the
// instructions responsible. To add a mechanism, add a function here and call it in bound_path().
#pragma once

#include <optional>
#include <vector>

#include "predictor/alignments.h"
#include "predictor/simulation.h"
#include "predictor/uop_graph.h"
#include "results/prediction.h"

namespace cqa {

/// Whether to fill in Bound::detail and Bound::instructions. What-ifs need only names and cycles.
enum class Explanation : std::uint8_t { none, full };

struct FrontEndBound {
  Bound bound;
  Shifts shifts = any_shift;  ///< That leave it as it is. No other bound depends on the code's address.
};

/// Fetching, decoding and renaming.
FrontEndBound front_end_bound(const UopGraph& graph, Explanation explanation);

/// One for each kind of port that is used, and for the dividers.
std::vector<Bound> port_bounds(const UopGraph& graph, Explanation explanation);

/// What the ports would take if there were only the loads.
double load_port_cycles(const UopGraph& graph);

/// The slowest chain through registers, flags or memory that feeds itself.
std::optional<Bound> recurrence_bound(const UopGraph& graph, Explanation explanation);

/// Names the cause when the simulation is well above all other bounds.
Bound scheduling_bound(const UopGraph& graph, const SimulationResult& simulated);

}  // namespace cqa
