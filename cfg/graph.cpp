#include "cfg/graph.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <ranges>
#include <utility>

namespace cqa {
namespace {

std::vector<Node> all_nodes(std::size_t count) {
  std::vector<Node> nodes(count);
  std::iota(nodes.begin(), nodes.end(), Node{0});
  return nodes;
}

/// Lengauer and Tarjan, "A fast algorithm for finding dominators in a flowgraph" (1979), in its simple form.
std::vector<Node> immediate_dominators(const Graph& predecessors, std::span<const Node> parent) {
  const Node count = predecessors.size();
  std::vector<Node> semi = all_nodes(count);
  std::vector<Node> best = semi;
  std::vector<Node> ancestor(count, no_node);
  std::vector<Node> dominator(count, no_node);
  std::vector<Node> bucket_head(count, no_node);
  std::vector<Node> bucket_next(count, no_node);
  std::vector<Node> chain;

  const auto lowest_semidominator_above = [&](Node node) {
    for (Node step = node; ancestor[step] != no_node && ancestor[ancestor[step]] != no_node;
         step = ancestor[step])
      chain.push_back(step);
    for (; !chain.empty(); chain.pop_back()) {
      const Node step = chain.back();
      if (semi[best[ancestor[step]]] < semi[best[step]]) best[step] = best[ancestor[step]];
      ancestor[step] = ancestor[ancestor[step]];
    }
    return best[node];
  };

  for (Node node = count; node-- > 0;) {
    const Node above = parent[node];
    if (above == no_node) continue;
    for (const Node from : predecessors[node])
      semi[node] = std::min(semi[node], semi[lowest_semidominator_above(from)]);
    bucket_next[node] = std::exchange(bucket_head[semi[node]], node);
    ancestor[node] = above;
    for (Node held = std::exchange(bucket_head[above], no_node); held != no_node; held = bucket_next[held]) {
      const Node lowest = lowest_semidominator_above(held);
      dominator[held] = semi[lowest] < semi[held] ? lowest : above;
    }
  }
  for (Node node = 0; node < count; ++node)
    if (dominator[node] != no_node && dominator[node] != semi[node])
      dominator[node] = dominator[dominator[node]];
  return dominator;
}

/// Gives each `target` the marks of its `source` until nothing changes. False if that takes too long.
bool spread_marks(const auto& edges, Node Edge::* source, Node Edge::* target,
                  std::span<std::uint64_t> marks) {
  constexpr int most_sweeps = 12;
  for (int sweep = 0; sweep < most_sweeps; ++sweep) {
    std::uint64_t news = 0;
    for (const Edge& edge : edges) {
      news |= marks[edge.*source] & ~marks[edge.*target];
      marks[edge.*target] |= marks[edge.*source];
    }
    if (news == 0) return true;
  }
  return false;
}

}  // namespace

Graph::Graph(std::size_t node_count, std::span<const Edge> edges)
    : offsets_(node_count + 1), targets_(edges.size()) {
  for (const Edge& edge : edges) ++offsets_[edge.from];
  std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
  for (const Edge& edge : std::views::reverse(edges)) targets_[--offsets_[edge.from]] = edge.to;
}

Graph Graph::reversed() const {
  std::vector<Edge> edges;
  edges.reserve(targets_.size());
  for (Node from = 0; from < size(); ++from)
    for (const Node to : (*this)[from]) edges.push_back({to, from});
  return {size(), edges};
}

DepthFirstSearch::DepthFirstSearch(const Graph& graph, std::span<const Node> roots)
    : parent(graph.size(), no_node), root(graph.size(), no_node) {
  struct Visit {
    Node node;
    std::uint32_t next_successor;
  };
  std::vector<Visit> stack;
  preorder.reserve(graph.size());
  postorder.reserve(graph.size());
  for (const Node start : roots) {
    const auto enter = [&](Node target, Node from) {
      if (root[target] != no_node) return;
      root[target] = start;
      parent[target] = from;
      preorder.push_back(target);
      stack.push_back({target, 0});
    };
    enter(start, no_node);
    while (!stack.empty()) {
      Visit& visit = stack.back();
      if (visit.next_successor < graph[visit.node].size()) {
        enter(graph[visit.node][visit.next_successor++], visit.node);
      } else {
        postorder.push_back(visit.node);
        stack.pop_back();
      }
    }
  }
}

// Tarjan, "Depth-first search and linear graph algorithms" (1972).
std::vector<Node> strong_components(const Graph& graph) {
  struct Visit {
    Node node;
    std::uint32_t next_successor;
    std::uint32_t lowest;  ///< The lowest place in `open` that it reaches.
  };
  std::vector<Node> component(graph.size(), no_node);
  std::vector<std::uint32_t> place(graph.size(), no_node);
  std::vector<Node> open;  // Visited, but in no component yet.
  std::vector<Visit> stack;
  open.reserve(graph.size());
  stack.reserve(graph.size());
  const auto enter = [&](Node node) {
    place[node] = static_cast<std::uint32_t>(open.size());
    open.push_back(node);
    stack.push_back({node, 0, place[node]});
  };
  const auto leave = [&] {
    const Visit visit = stack.back();
    stack.pop_back();
    if (visit.lowest < place[visit.node]) {
      stack.back().lowest = std::min(stack.back().lowest, visit.lowest);
      return;
    }
    for (; open.size() > visit.lowest; open.pop_back()) component[open.back()] = visit.node;
  };
  for (Node start = 0; start < graph.size(); ++start) {
    if (place[start] == no_node) enter(start);
    while (!stack.empty()) {
      Visit& visit = stack.back();
      if (visit.next_successor == graph[visit.node].size()) {
        leave();
      } else if (const Node next = graph[visit.node][visit.next_successor++]; place[next] == no_node) {
        enter(next);
      } else if (component[next] == no_node) {
        visit.lowest = std::min(visit.lowest, place[next]);
      }
    }
  }
  return component;
}

// Every cycle has a node from which an edge leads back. If a word has a bit for each of those, a few sweeps
// without a branch tell which of them each node follows and precedes.
std::vector<Node> strong_components(std::size_t node_count, std::span<const Edge> edges) {
  std::array<Node, 64> turns{};
  std::size_t turn_count = 0;
  std::vector<std::uint64_t> before(node_count);
  for (const Edge& edge : edges) {
    if (edge.from <= edge.to || before[edge.from] != 0) continue;
    if (turn_count == turns.size()) return strong_components(Graph(node_count, edges));
    before[edge.from] = std::uint64_t{1} << turn_count;
    turns[turn_count++] = edge.from;
  }
  std::vector<std::uint64_t> after = before;
  if (!spread_marks(edges, &Edge::from, &Edge::to, before) ||
      !spread_marks(std::views::reverse(edges), &Edge::to, &Edge::from, after))
    return strong_components(Graph(node_count, edges));
  std::vector<Node> component(node_count);
  for (Node node = 0; node < node_count; ++node) {
    const std::uint64_t around = before[node] & after[node];
    const Node turn = turns[std::countr_zero(around | (std::uint64_t{1} << 63U))];
    component[node] = around != 0 ? turn : node;
  }
  return component;
}

Dominators::Dominators(const Graph& predecessors, std::span<const Node> parent)
    : position_(predecessors.size()), subtree_size_(predecessors.size(), 1) {
  const std::vector<Node> dominator = immediate_dominators(predecessors, parent);
  // A dominator has a lower number than all that it dominates, so two passes lay the tree out.
  for (Node node = predecessors.size(); node-- > 0;)
    if (dominator[node] != no_node) subtree_size_[dominator[node]] += subtree_size_[node];
  std::vector<std::uint32_t> next_free(predecessors.size());
  std::uint32_t next_tree = 0;
  for (Node node = 0; node < predecessors.size(); ++node) {
    std::uint32_t& next = dominator[node] == no_node ? next_tree : next_free[dominator[node]];
    position_[node] = next;
    next += subtree_size_[node];
    next_free[node] = position_[node] + 1;
  }
}

}  // namespace cqa
