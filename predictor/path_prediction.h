#pragma once

#include <vector>

#include "predictor/bounds.h"
#include "results/prediction.h"

namespace cqa {

struct PathTiming {
  double cycles = 0;
  std::vector<Bound> bounds;  ///< Highest first. `cycles` may be a little above the first.
  Shifts shifts = any_shift;  ///< That leave all this as it is.
};

/// The bounds alone; `cycles` is the highest.
PathTiming bound_path(const UopGraph& graph, Explanation explanation);
/// Adds what the simulation finds to the result of bound_path(), for a path that is taken in every iteration.
/// The paths of a loop share the effort of simulating it.
void simulate_path(const UopGraph& graph, std::size_t path_count, SimulationMemo& memo, PathTiming& timing);

/// Puts the highest first and, among equals, the one that says most about the cause.
void rank_bounds(std::vector<Bound>& bounds);

}  // namespace cqa
