// The loop forest against its definition, and the paths through a body.
#include <cmath>
#include <random>
#include <set>

#include "cfg/loop_body.h"
#include "cfg/loop_forest.h"
#include "tests/cfg/assembled.h"
#include "tests/support/catch.h"

namespace cqa {
namespace {

std::set<Node> reached(const Graph& graph, std::vector<Node> pending, Node avoided) {
  std::set<Node> nodes;
  while (!pending.empty()) {
    const Node node = pending.back();
    pending.pop_back();
    if (node != avoided && nodes.insert(node).second)
      pending.insert(pending.end(), graph[node].begin(), graph[node].end());
  }
  return nodes;
}

TEST_CASE("Nodes share a component if each can be reached from the other") {
  std::mt19937 random(Catch::rngSeed());
  // Small graphs are swept; large ones have too many edges that lead back, or need too many sweeps.
  const Node count = GENERATE(6U, 40U, 150U);
  for (int round = 0; round < 20; ++round) {
    std::vector<Edge> edges(random() % (std::size_t{2} * count));
    for (Edge& edge : edges)
      edge = {static_cast<Node>(random() % count), static_cast<Node>(random() % count)};
    const Graph graph(count, edges);
    const std::vector<Node> component = strong_components(count, edges);
    std::vector<std::set<Node>> ahead(count);
    for (Node node = 0; node < count; ++node) ahead[node] = reached(graph, {node}, no_node);
    std::size_t faults = 0;
    for (Node one = 0; one < count; ++one)
      for (Node other = 0; other < count; ++other)
        if ((component[one] == component[other]) !=
            (ahead[one].contains(other) && ahead[other].contains(one)))
          ++faults;
    CAPTURE(count, round);
    CHECK(faults == 0);
  }
}

/// By definition: a node dominates what cannot be reached without it. Empty if `header` heads no loop.
std::set<Node> natural_loop(const Graph& graph, Node header) {
  const Graph predecessors = graph.reversed();
  const std::set<Node> not_dominated = reached(graph, {0}, header);
  std::vector<Node> latches;
  for (const Node from : predecessors[header])
    if (!not_dominated.contains(from)) latches.push_back(from);
  std::set<Node> loop = reached(predecessors, latches, header);
  if (!latches.empty()) loop.insert(header);
  return loop;
}

std::set<Node> members(const LoopForest& forest, Node header) {
  std::set<Node> nodes;
  for (Node node = 0; node < forest.heads.size(); ++node)
    for (Node loop = forest.innermost_loop(node); loop != no_node; loop = forest.enclosing[loop])
      if (loop == header) nodes.insert(node);
  return nodes;
}

/// Node 0 reaches all others.
Graph random_graph(std::mt19937& random) {
  const auto below = [&](Node limit) { return static_cast<Node>(random() % limit); };
  const Node count = 2 + below(14);
  std::vector<Edge> edges;
  for (Node extra = below(count + 3); extra > 0; --extra) edges.push_back({below(count), below(count)});
  for (Node node = 1; node < count; ++node) edges.push_back({node - 1 - below(std::min(node, 3U)), node});
  return {count, edges};
}

bool agrees_with_definition(const Graph& graph, const LoopForest& forest, Node node) {
  const std::set<Node> natural = natural_loop(graph, node);
  const std::set<Node> found = members(forest, node);
  const std::set<Node> after = reached(graph, {graph[node].begin(), graph[node].end()}, no_node);
  if (after.contains(node) != (forest.innermost_loop(node) != no_node)) return false;
  if (forest.heads[node] != LoopKind::irreducible) return found == natural;
  const auto is_on_cycle = [&](Node other) {
    return after.contains(other) && reached(graph, {other}, no_node).contains(node);
  };
  return found.size() > std::max<std::size_t>(natural.size(), 1) && std::ranges::includes(found, natural) &&
         std::ranges::all_of(found, is_on_cycle);
}

LoopBody body_of(const AssembledProgram& code, std::string_view header,
                 std::span<const double> samples = {}) {
  return decode_loop_body(code.file, code.program, code.program.loop_at(code.address_of(header)),
                          *make_decoder(code.file.isa()), samples);
}

/// Each path as its blocks, with `j` after a taken jump and `n` before a nested loop.
std::string paths_of(const LoopBody& body) {
  std::string text;
  for (const Path& path : body.paths) {
    text += text.empty() ? "" : " ";
    for (const PathStep& step : path)
      text += fmt::format("{}{}{}", step.block, step.jumps ? "j" : "", step.enters_nested_loop ? "n" : "");
  }
  return text;
}

std::string loop_of_ifs(int count) {
  return fmt::format("func f; work; h: .rept {}; maybe 1f; work; 1: ; .endr; maybe h; return; end f", count);
}

}  // namespace

TEST_CASE("the loop forest agrees with dominators computed by definition") {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  int irreducible = 0;
  for (int trial = 0; trial < 1500; ++trial) {
    const Graph graph = random_graph(random);
    const LoopForest forest = find_loops(graph, 0);
    for (Node node = 0; node < graph.size(); ++node) {
      if (!agrees_with_definition(graph, forest, node)) FAIL("trial " << trial << ", node " << node);
      irreducible += forest.heads[node] == LoopKind::irreducible ? 1 : 0;
    }
  }
  CHECK(irreducible > 100);
}

TEST_CASE("depth does not exhaust the stack") {
  constexpr Node depth = 200'000;
  std::vector<Edge> edges;
  for (Node node = 0; node + 1 < 2 * depth; ++node) edges.push_back({node, node + 1});
  for (Node node = 0; node < depth; ++node) edges.push_back({2 * depth - 1 - node, node});
  const LoopForest forest = find_loops(Graph(std::size_t{2} * depth, edges), 0);
  CHECK(std::ranges::count(forest.heads, LoopKind::natural) == depth);
  CHECK(forest.enclosing[depth - 1] == depth - 2);
}

TEST_CASE("a body has each of its paths once") {
  const Isa isa = GENERATE(Isa::x86_64, Isa::aarch64);
  const auto [source, expected] = GENERATE(table<std::string, std::string>({
      {"h: work; maybe h", "0j"},
      {"h: maybe a; work; goto b; a: work; b: maybe h", "01j3j 0j23j"},
      {"h: maybe out; maybe h; goto h; out:", "01j 012j"},
      {"h: work; a: maybe a; b: maybe b; maybe h", "0n1j"},
      {"h: maybe b; a: maybe a; b: maybe h", "0n1j 0j1j"},
      {"goto h; a: work; h: maybe a", "1j0"},
      {"maybe b; h: work; b: maybe h", "01j"},
      {"maybe b; h: work; a: work; b: maybe a; maybe h", "0123j"},
  }));
  INFO(source);
  const LoopBody body = body_of(AssembledProgram(isa, "func f; work; " + source + "; return; end f"), "h");
  CHECK(paths_of(body) == expected);
  CHECK(body.path_count == static_cast<double>(body.paths.size()));
}

TEST_CASE("exceptions make paths only if nothing else does") {
  const auto [after_call, expected] =
      GENERATE(table<std::string, std::string>({{"maybe h; return", "0j"}, {"return", "0j1j"}}));
  const AssembledProgram code(Isa::x86_64, fmt::format(R"(
    func f; .cfi_lsda 0x1b, table; work; h: invoke g; called: {}; nop; pad: goto h; end f
    .section .gcc_except_table, "a"
    table: .byte 0xff, 0xff, 1, 4; .uleb128 h - f, called - h, pad - f, 0)",
                                                       after_call));
  const LoopBody body = body_of(code, "h");
  CHECK(body.blocks.size() == 2);
  CHECK(paths_of(body) == expected);
}

TEST_CASE("of too many paths, an even selection is kept") {
  const int ifs = GENERATE(6, 80, 1200);
  const LoopBody body = body_of(AssembledProgram(Isa::x86_64, loop_of_ifs(ifs)), "h");
  CHECK(std::isfinite(body.path_count));
  CHECK(body.path_count >= std::ldexp(1.0, std::min(ifs, 900)));
  if (ifs < 900) CHECK(body.path_count == std::ldexp(1.0, ifs));
  REQUIRE(body.paths.size() > (ifs < 900 ? max_analysed_paths - 1 : 16));
  double skipped = 0;
  for (const Path& path : body.paths) skipped += 2.0 * ifs + 1 - static_cast<double>(path.size());
  CHECK(skipped / static_cast<double>(body.paths.size()) == Approx(ifs / 2.0).epsilon(0.15));
}

TEST_CASE("samples steer the selection of paths") {
  // Only the first `if` is ever entered, and then always.
  std::vector<double> samples(21, 0);
  for (std::size_t block = 0; block < samples.size(); block += 2) samples[block] = 100;
  samples[1] = 100;
  const LoopBody body = body_of(AssembledProgram(Isa::x86_64, loop_of_ifs(10)), "h", samples);
  CHECK(paths_of(body) == "012j4j6j8j10j12j14j16j18j20j");
  CHECK(body.path_count == 1024);
}

}  // namespace cqa
