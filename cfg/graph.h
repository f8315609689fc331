// Directed graphs over dense numbers, and the classic algorithms on them. None of them recurses, since
// generated code can chain hundreds of thousands of blocks.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace cqa {

using Node = std::uint32_t;
constexpr Node no_node = std::numeric_limits<Node>::max();

struct Edge {
  Node from = 0;
  Node to = 0;
};

class Graph {
 public:
  /// A node's successors keep the order that they have in `edges`.
  Graph(std::size_t node_count, std::span<const Edge> edges);

  Node size() const { return static_cast<Node>(offsets_.size() - 1); }
  std::span<const Node> operator[](Node node) const {
    return std::span(targets_).subspan(offsets_[node], offsets_[node + 1] - offsets_[node]);
  }
  Graph reversed() const;

 private:
  std::vector<std::uint32_t> offsets_;
  std::vector<Node> targets_;
};

/// A depth-first search from each root in turn. A root that an earlier one reached starts no tree.
struct DepthFirstSearch {
  DepthFirstSearch(const Graph& graph, std::span<const Node> roots);

  std::vector<Node> preorder;
  std::vector<Node> postorder;
  std::vector<Node> parent;  ///< By node; no_node for roots.
  std::vector<Node> root;    ///< By node; no_node if it was not reached.
};

/// For each node, one node of its strongly connected component, the same for all of them.
std::vector<Node> strong_components(const Graph& graph);
/// The same, and far quicker for the dependences of a loop: edges in the order of their ends, of which few
/// lead to a lower node.
std::vector<Node> strong_components(std::size_t node_count, std::span<const Edge> edges);

/// Answers in constant time whether every way from a root to one node leads through another.
class Dominators {
 public:
  /// Nodes must be numbered in the preorder of a depth-first search, with `parent` as its trees, and no edge
  /// may join two trees.
  Dominators(const Graph& predecessors, std::span<const Node> parent);

  bool dominates(Node above, Node below) const {
    return position_[above] <= position_[below] && position_[below] < position_[above] + subtree_size_[above];
  }

 private:
  std::vector<std::uint32_t> position_;  ///< In a preorder of the dominator tree.
  std::vector<std::uint32_t> subtree_size_;
};

}  // namespace cqa
