// Given a ratio r, weigh each edge `latency - r * distance`: a cycle of positive weight has a higher ratio
// than r. Bellman-Ford finds one in polynomial time, and its ratio becomes the next r. Latencies and
// distances are bounded by the size of the graph, so there are only polynomially many ratios to pass through;
// in practice there are two or three.
#include "predictor/cycle_ratio.h"

#include <algorithm>
#include <limits>

#include "cfg/graph.h"

namespace cqa {
namespace {

constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

/// The cycle with the highest ratio among those that the chosen incoming edges form.
CriticalCycle best_cycle_among(std::span<const std::uint32_t> incoming, std::span<const RatioEdge> edges) {
  CriticalCycle best;
  std::uint32_t best_node = none;
  std::vector<std::uint32_t> visited_from(incoming.size(), none);
  const auto walk_back = [&](std::uint32_t node, const auto& visit) {
    std::uint32_t member = node;
    do {
      visit(incoming[member]);
      member = edges[incoming[member]].from;
    } while (member != node);
  };
  for (std::uint32_t start = 0; start < incoming.size(); ++start) {
    std::uint32_t node = start;
    for (; incoming[node] != none && visited_from[node] == none; node = edges[incoming[node]].from)
      visited_from[node] = start;
    if (visited_from[node] != start) continue;
    double latency = 0;
    double distance = 0;
    walk_back(node, [&](std::uint32_t edge) {
      latency += edges[edge].latency;
      distance += edges[edge].distance;
    });
    if (latency / distance <= best.ratio) continue;
    best.ratio = latency / distance;
    best_node = node;
  }
  if (best_node == none) return best;
  best.edges.reserve(incoming.size());
  walk_back(best_node, [&](std::uint32_t edge) { best.edges.push_back(edge); });
  std::ranges::reverse(best.edges);
  return best;
}

/// A cycle whose ratio is above `ratio`, or an empty one.
CriticalCycle find_cycle_above(double ratio, std::size_t node_count, std::span<const RatioEdge> edges) {
  constexpr double tolerance = 1e-7;
  std::vector<double> longest(node_count);
  std::vector<std::uint32_t> incoming(node_count, none);
  for (std::size_t pass = 0; pass <= node_count; ++pass) {
    bool grew = false;
    for (std::uint32_t index = 0; index < edges.size(); ++index) {
      const RatioEdge& edge = edges[index];
      const double length = longest[edge.from] + edge.latency - (ratio * edge.distance);
      if (length <= longest[edge.to] + tolerance) continue;
      longest[edge.to] = length;
      incoming[edge.to] = index;
      grew = true;
    }
    if (!grew) break;
    CriticalCycle cycle = best_cycle_among(incoming, edges);
    if (cycle.ratio > ratio) return cycle;
  }
  return {};
}

/// Indices of the edges that lie on some cycle. Along the others, such as a delay line's, Bellman-Ford would
/// take a pass for each iteration that a value travels.
std::vector<std::uint32_t> cyclic_edges(std::size_t node_count, std::span<const RatioEdge> edges) {
  std::vector<Edge> links(edges.size());
  std::ranges::transform(edges, links.begin(),
                         [](const RatioEdge& edge) { return Edge{edge.from, edge.to}; });
  const std::vector<Node> component = strong_components(node_count, links);
  std::vector<std::uint32_t> cyclic(edges.size());
  std::size_t found = 0;
  for (std::uint32_t index = 0; index < edges.size(); ++index) {
    cyclic[found] = index;
    found += component[links[index].from] == component[links[index].to] ? 1 : 0;
  }
  cyclic.resize(found);
  return cyclic;
}

}  // namespace

CriticalCycle find_critical_cycle(std::size_t node_count, std::span<const RatioEdge> edges) {
  const std::vector<std::uint32_t> cyclic = cyclic_edges(node_count, edges);
  // Few nodes are left, so they are numbered anew.
  std::vector<std::uint32_t> numbers(node_count, none);
  std::uint32_t count = 0;
  for (const std::uint32_t index : cyclic)
    if (numbers[edges[index].to] == none) numbers[edges[index].to] = count++;
  std::vector<RatioEdge> searched;
  searched.reserve(cyclic.size());
  for (const std::uint32_t index : cyclic) {
    const RatioEdge& edge = edges[index];
    searched.push_back({numbers[edge.from], numbers[edge.to], edge.latency, edge.distance});
  }

  CriticalCycle critical;
  while (true) {
    CriticalCycle slower = find_cycle_above(critical.ratio, count, searched);
    if (slower.edges.empty()) break;
    critical = std::move(slower);
  }
  for (std::uint32_t& edge : critical.edges) edge = cyclic[edge];
  return critical;
}

}  // namespace cqa
