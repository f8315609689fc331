#include "predictor/path_prediction.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "predictor/bounds.h"
#include "predictor/simulation.h"

namespace cqa {
namespace {

constexpr unsigned simulated_slots_per_loop = 1600;
// Below this, a simulated figure differs from the highest bound only by how it was read off.
constexpr double resolution = 1.02;
// From here on, what the simulation found is the bottleneck rather than a loss on top of one.
constexpr double dominance = 1.2;

int precedence(const Bound& bound) {
  // Every loop has a counter that takes a cycle, and a branch. Blame those last.
  if (bound.cycles <= 1 && (bound.kind == BoundKind::recurrence || bound.name == "branch ports")) return 4;
  switch (bound.kind) {
    case BoundKind::recurrence: return 0;
    case BoundKind::divider: return 1;
    case BoundKind::ports: return 2;
    default: return 3;
  }
}

/// The simulation books every cycle, so its time and memory grow with the model's figures. Work this slow
/// hardly depends on how it is scheduled.
bool is_too_slow_to_simulate(const UopGraph& graph) {
  constexpr double max_cycles_per_instruction = 200;
  double cycles = 0;
  for (const PlacedInstruction& placed : graph.instructions)
    cycles += placed.slots + graph.core->window.vector_retire_delay;
  for (const Node& node : graph.nodes) cycles += node.latency;
  for (const Uop& uop : graph.uops) cycles += uop.cycles;
  for (const Dependence& input : graph.inputs) cycles += std::max(input.latency, 0.0);
  return cycles > max_cycles_per_instruction * static_cast<double>(graph.instructions.size());
}

/// A nested loop or a callee takes over the core's queues, so the code around it never reaches a steady state
/// of its own.
bool runs_other_code(const UopGraph& graph) {
  return std::ranges::any_of(graph.instructions, [](const PlacedInstruction& placed) {
    return placed.step.enters_nested_loop || placed.step.calls();
  });
}

}  // namespace

void rank_bounds(std::vector<Bound>& bounds) {
  std::ranges::sort(bounds, [](const Bound& one, const Bound& other) {
    constexpr double precision = 1e6;
    if (std::abs(one.cycles - other.cycles) * precision > 2) return one.cycles > other.cycles;
    const auto key = [](const Bound& bound) {
      return std::tuple(-std::round(bound.cycles * precision), precedence(bound),
                        std::string_view(bound.name));
    };
    return key(one) < key(other);
  });
}

PathTiming bound_path(const UopGraph& graph, Explanation explanation) {
  PathTiming timing{.bounds = port_bounds(graph, explanation)};
  FrontEndBound front_end = front_end_bound(graph, explanation);
  timing.bounds.push_back(std::move(front_end.bound));
  timing.shifts = front_end.shifts;
  if (std::optional<Bound> recurrence = recurrence_bound(graph, explanation))
    timing.bounds.push_back(std::move(*recurrence));
  rank_bounds(timing.bounds);
  timing.cycles = timing.bounds.front().cycles;
  return timing;
}

void simulate_path(const UopGraph& graph, std::size_t path_count, SimulationMemo& memo, PathTiming& timing) {
  const double fetch_cycles = std::ranges::find(timing.bounds, BoundKind::front_end, &Bound::kind)->cycles;
  const double ideal = timing.bounds.front().cycles;
  const SimulationResult simulated =
      runs_other_code(graph) || is_too_slow_to_simulate(graph)
          ? SimulationResult{}
          : simulate(graph,
                     {fetch_cycles, ideal * resolution,
                      simulated_slots_per_loop / static_cast<unsigned>(path_count)},
                     memo);
  timing.cycles = simulated.cycles > ideal * resolution ? simulated.cycles : ideal;
  if (simulated.cycles > ideal * dominance)
    timing.bounds.insert(timing.bounds.begin(), scheduling_bound(graph, simulated));
}

}  // namespace cqa
