#include "cfg/loop_body.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "cfg/block_graph.h"
#include "cfg/loop_surroundings.h"
#include "cfg/path_selection.h"
#include "cfg/size_limits.h"
#include "results/error.h"

namespace cqa {
namespace {

/// The edges between a loop's own blocks, with nested loops stepped over.
class EdgeFinder {
 public:
  EdgeFinder(const Program& program, LoopId id, bool with_exceptions)
      : function_(program.functions[program.loops[id].function]),
        id_(id),
        loop_(program.loops[id]),
        with_exceptions_(with_exceptions) {
    for (const LoopId child : loop_.children)
      for (const LoopId nested : program.nest_of(child)) child_holding_[nested] = child;
    for (const auto& [nested, child] : child_holding_)
      for (const BlockIndex block : program.loops[nested].blocks)
        for (const BlockIndex to : successors_of(block))
          if (child_at(to) != child) exits_[child].insert(to);
  }

  std::uint32_t index_in_body(BlockIndex block) const {
    return static_cast<std::uint32_t>(std::ranges::lower_bound(loop_.blocks, block) - loop_.blocks.begin());
  }

  std::vector<BodyEdge> edges(const LoopBody& body) const {
    std::vector<BodyEdge> edges;
    for (std::uint32_t from = 0; from < loop_.blocks.size(); ++from) {
      const BodyBlock& block = body.blocks[from];
      const Flow flow = block.instruction_count == 0
                            ? Flow::next
                            : body.instructions[block.first_instruction + block.instruction_count - 1].flow;
      const Address end = function_.blocks[loop_.blocks[from]].range().end;
      std::set<std::pair<BlockIndex, bool>> past_nested_loops;
      for (const BlockIndex to : successors_of(loop_.blocks[from])) {
        const bool jumps =
            flow == Flow::jump || flow == Flow::indirect_jump || function_.blocks[to].start != end;
        if (function_.blocks[to].loop == id_) edges.push_back({{from, jumps, false}, index_in_body(to)});
        for (const BlockIndex after : own_blocks_after(child_at(to)))
          if (past_nested_loops.emplace(after, jumps).second)
            edges.push_back({{from, jumps, true}, index_in_body(after)});
      }
    }
    return edges;
  }

 private:
  std::span<const BlockIndex> successors_of(BlockIndex index) const {
    const Block& block = function_.blocks[index];
    return with_exceptions_ ? function_.successors_and_landing_pads_of(block)
                            : function_.successors_of(block);
  }

  LoopId child_at(BlockIndex block) const {
    const auto found = child_holding_.find(function_.blocks[block].loop);
    return found == child_holding_.end() ? no_loop : found->second;
  }

  /// Where control comes back after `child`, and after any other children that it leads straight into.
  std::vector<BlockIndex> own_blocks_after(LoopId child) const {
    if (child == no_loop) return {};
    std::vector<BlockIndex> blocks;
    std::set<LoopId> seen{child};
    for (std::vector<LoopId> pending{child}; !pending.empty();) {
      const auto exits = exits_.find(pending.back());
      pending.pop_back();
      if (exits == exits_.end()) continue;
      for (const BlockIndex to : exits->second) {
        if (function_.blocks[to].loop == id_) blocks.push_back(to);
        if (seen.insert(child_at(to)).second) pending.push_back(child_at(to));
      }
    }
    return blocks;
  }

  const Function& function_;
  LoopId id_;
  const Loop& loop_;
  bool with_exceptions_;
  std::unordered_map<LoopId, LoopId> child_holding_;  ///< For each loop inside this one.
  std::map<LoopId, std::set<BlockIndex>> exits_;      ///< By child.
};

/// A block's samples grow with its length as well as with how often it runs.
std::vector<double> frequencies_of(const LoopBody& body, std::span<const double> block_samples) {
  std::vector<double> frequencies;
  if (block_samples.size() != body.blocks.size()) return frequencies;
  for (std::size_t i = 0; i < body.blocks.size(); ++i)
    frequencies.push_back(block_samples[i] / std::max(body.blocks[i].instruction_count, 1U));
  return frequencies;
}

void add_block(const ElfFile& file, const Block& block, Decoder& decoder, LoopBody& body) {
  const auto first = static_cast<std::uint32_t>(body.instructions.size());
  append_block(file, block, decoder, body.instructions);
  body.blocks.push_back({first, static_cast<std::uint32_t>(body.instructions.size()) - first});
}

/// Each path is analysed at its full length, so a sample of very long ones is thinned evenly.
void thin_long_paths(LoopBody& body) {
  constexpr std::size_t most_instructions = 500'000;
  constexpr std::size_t fewest_paths = 4;
  if (body.path_count <= max_analysed_paths) return;
  std::size_t instructions = 0;
  for (const Path& path : body.paths)
    for (const PathStep& step : path) instructions += body.blocks[step.block].instruction_count;
  const std::size_t sampled = body.paths.size();
  if (instructions <= most_instructions || sampled <= fewest_paths) return;
  std::vector<Path> kept(std::max(fewest_paths, sampled * most_instructions / instructions));
  for (std::size_t i = 0; i < kept.size(); ++i)
    kept[i] = std::move(body.paths[(2 * i + 1) * sampled / (2 * kept.size())]);
  body.paths = std::move(kept);
}

/// The caller is one more block, after the function's own: it leads to the entry, and every way out leads to
/// it. Ways that end in a trap or in a call that never returns count only if `with_dead_ends`.
std::vector<BodyEdge> edges_with_caller(const Function& function, BlockIndex entry, const LoopBody& body,
                                        bool with_dead_ends) {
  const auto caller = static_cast<std::uint32_t>(function.blocks.size());
  std::vector<BodyEdge> edges{{{.block = caller}, entry}};
  for (std::uint32_t from = 0; from < caller; ++from) {
    const BodyBlock& block = body.blocks[from];
    if (block.instruction_count == 0) continue;
    const Instruction& last = body.instructions[block.first_instruction + block.instruction_count - 1];
    const bool always_jumps = last.flow == Flow::jump || last.flow == Flow::indirect_jump;
    const std::span<const BlockIndex> successors = function.successors_of(function.blocks[from]);
    for (const BlockIndex to : successors)
      edges.push_back({{from, always_jumps || function.blocks[to].start != last.end()}, to});
    const bool leaves = successors.empty()
                            ? with_dead_ends || always_jumps || last.flow == Flow::ret
                            : last.flow == Flow::conditional_jump && !function.block_at(last.target);
    if (leaves) edges.push_back({{.block = from, .jumps = true, .leaves_function = true}, caller});
  }
  return edges;
}

}  // namespace

bool LoopBody::has_nested_loops() const {
  return std::ranges::any_of(
      paths, [](const Path& path) { return std::ranges::any_of(path, &PathStep::enters_nested_loop); });
}

LoopBody decode_function_body(const ElfFile& file, const Function& function, Decoder& decoder,
                              std::span<const double> block_samples) {
  if (const auto refusal = length_refusal(file, function)) throw Error("{}", *refusal);
  LoopBody body{.isa = file.isa()};
  const std::optional<BlockIndex> entry = function.block_at(function.entry);
  if (!entry) return body;
  for (const Block& block : function.blocks) add_block(file, block, decoder, body);

  const auto caller = static_cast<std::uint32_t>(function.blocks.size());
  std::vector<double> frequencies = frequencies_of(body, block_samples);
  if (!frequencies.empty()) frequencies.push_back(frequencies[*entry]);
  for (const bool with_dead_ends : {false, true}) {
    PathSelection selection = select_paths(
        caller + 1, caller, edges_with_caller(function, *entry, body, with_dead_ends), frequencies);
    body.paths = std::move(selection.paths);
    body.path_count = selection.count;
    if (!body.paths.empty()) break;
  }
  for (Path& path : body.paths) path.erase(path.begin());
  thin_long_paths(body);
  return body;
}

LoopBody decode_loop_body(const ElfFile& file, const Program& program, LoopId loop, Decoder& decoder,
                          std::span<const double> block_samples) {
  if (const auto refusal = length_refusal(file, program, loop)) throw Error("{}", *refusal);
  const Loop& shape = program.loops[loop];
  const Function& function = program.functions[shape.function];
  LoopBody body{.isa = file.isa()};
  std::size_t count = 0;
  for (const BlockIndex block : shape.blocks) count += function.blocks[block].instruction_count;
  body.instructions.reserve(count);
  for (const BlockIndex block : shape.blocks) add_block(file, function.blocks[block], decoder, body);
  body.prologue = decode_prologue(file, program, loop, decoder);
  body.nested_writes = find_nested_writes(file, program, loop, decoder);
  if (shape.blocks.size() == 1 && shape.innermost()) {
    body.paths = {{{.block = 0, .jumps = true}}};
    body.path_count = 1;
    return body;
  }

  const std::vector<double> frequencies = frequencies_of(body, block_samples);
  // Which inner loops run is unknown without samples, so more paths would only refine an arbitrary mean.
  constexpr std::size_t blind_outer_sample = 8;
  const std::size_t sample_size =
      shape.innermost() || !frequencies.empty() ? max_analysed_paths : blind_outer_sample;
  for (const bool with_exceptions : {false, true}) {
    const EdgeFinder finder(program, loop, with_exceptions);
    PathSelection selection = select_paths(shape.blocks.size(), finder.index_in_body(shape.header_block),
                                           finder.edges(body), frequencies, sample_size);
    body.paths = std::move(selection.paths);
    body.path_count = selection.count;
    if (!body.paths.empty()) break;
  }
  thin_long_paths(body);
  return body;
}

}  // namespace cqa
