#include <fmt/core.h>

#include <algorithm>

#include "predictor/bounds.h"
#include "predictor/cycle_ratio.h"

namespace cqa {

std::optional<Bound> recurrence_bound(const UopGraph& graph, Explanation explanation) {
  // Parallel to graph.inputs.
  std::vector<RatioEdge> edges(graph.inputs.size());
  std::ranges::transform(graph.inputs, edges.begin(), [](const Dependence& input) {
    return RatioEdge{input.from, input.to, input.latency, input.distance};
  });
  CriticalCycle cycle = find_critical_cycle(graph.nodes.size(), edges);
  if (cycle.edges.empty()) return std::nullopt;
  Bound bound{.kind = BoundKind::recurrence, .name = "recurrence", .cycles = cycle.ratio};
  if (explanation == Explanation::none) return bound;
  // Start where the chain enters the iteration.
  std::ranges::rotate(cycle.edges, std::ranges::min_element(cycle.edges));

  std::uint32_t iterations = 0;
  bool through_memory = false;
  for (const std::uint32_t edge : cycle.edges) {
    const std::uint32_t index = graph.index_of(graph.nodes[edges[edge].to]);
    if (bound.instructions.empty() || bound.instructions.back() != index) bound.instructions.push_back(index);
    iterations += edges[edge].distance;
    through_memory |= graph.inputs[edge].through_memory;
  }
  const Register carrier = graph.inputs[cycle.edges.front()].through;
  bound.detail = "through " + (through_memory ? "memory" : register_name(graph.core->summary.isa, carrier));
  if (iterations > 1)
    bound.detail += fmt::format(", {} cycles over {} iterations", cycle.ratio * iterations, iterations);
  return bound;
}

}  // namespace cqa
