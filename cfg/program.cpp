#include "cfg/program.h"

#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <utility>

#include "cfg/block_graph.h"
#include "cfg/function_discovery.h"
#include "cfg/loop_forest.h"
#include "cfg/plt.h"
#include "cfg/size_limits.h"

namespace cqa {
namespace {

LoopForest loop_forest_of(const Function& function) {
  // Every cycle has an edge that does not lead to a higher address.
  for (BlockIndex from = 0; from < function.blocks.size(); ++from)
    for (const BlockIndex to : function.successors_and_landing_pads_of(function.blocks[from]))
      if (to <= from) return find_loops(block_graph(function), function.block_at(function.entry).value_or(0));
  return {};
}

struct LoopHeader {
  Address address = 0;
  FunctionIndex function = 0;
  BlockIndex block = 0;
};

/// Sorted, so that the index of each is the id of its loop.
std::vector<LoopHeader> headers_of(std::span<const Function> functions, std::span<const LoopForest> forests) {
  std::vector<LoopHeader> headers;
  for (FunctionIndex function = 0; function < functions.size(); ++function) {
    const std::vector<LoopKind>& heads = forests[function].heads;
    for (BlockIndex block = 0; block < heads.size(); ++block)
      if (heads[block] != LoopKind::none)
        headers.push_back({functions[function].blocks[block].start, function, block});
  }
  // Only cold parts disturb the order.
  if (!std::ranges::is_sorted(headers, {}, &LoopHeader::address))
    std::ranges::sort(headers, {}, &LoopHeader::address);
  return headers;
}

/// Fills in the loops of one function, which of them each block belongs to, and how they nest.
void link_loops(Program& program, FunctionIndex function, const LoopForest& forest,
                std::span<const LoopHeader> headers) {
  std::vector<Loop>& loops = program.loops;
  std::vector<Block>& blocks = program.functions[function].blocks;
  std::vector<LoopId> outermost;
  for (BlockIndex block = 0; block < forest.heads.size(); ++block) {
    if (forest.heads[block] == LoopKind::none) continue;
    const auto same = std::ranges::equal_range(headers, blocks[block].start, {}, &LoopHeader::address);
    const auto id =
        static_cast<LoopId>(std::ranges::find(same, function, &LoopHeader::function) - headers.begin());
    blocks[block].loop = id;
    loops[id] = {.header = blocks[block].start,
                 .function = function,
                 .header_block = block,
                 .irreducible = forest.heads[block] == LoopKind::irreducible};
    if (forest.enclosing[block] == no_node) outermost.push_back(id);
  }
  for (BlockIndex block = 0; block < forest.heads.size(); ++block) {
    const Node header = forest.innermost_loop(block);
    if (header == no_node) continue;
    const LoopId id = blocks[block].loop = blocks[header].loop;
    loops[id].blocks.push_back(block);
    if (header != block || forest.enclosing[block] == no_node) continue;
    loops[id].parent = blocks[forest.enclosing[block]].loop;
    loops[loops[id].parent].children.push_back(id);
  }
  for (const LoopId root : outermost) {
    if (loops[root].innermost()) continue;
    for (const LoopId id : program.nest_of(root))
      if (id != root) loops[id].depth = loops[loops[id].parent].depth + 1;
  }
}

/// Of the `blocks` of `loop`.
std::vector<Address> exit_branches_of(const Program& program, LoopId loop,
                                      std::span<const BlockIndex> blocks) {
  const Function& function = program.functions[program.loops[loop].function];
  const auto is_outside = [&](BlockIndex block) {
    LoopId around = function.blocks[block].loop;
    while (around != no_loop && program.loops[around].depth > program.loops[loop].depth)
      around = program.loops[around].parent;
    return around != loop;
  };
  std::vector<Address> branches;
  for (const BlockIndex index : blocks)
    if (std::ranges::any_of(function.successors_of(function.blocks[index]), is_outside))
      branches.push_back(function.blocks[index].last_instruction());
  return branches;
}

/// All own blocks of a usual loop. A huge one, which thousands of inner loops may each ask about, has its
/// test near its header, or else at one of its ends.
std::vector<BlockIndex> likely_tests_of(const Loop& loop) {
  constexpr std::ptrdiff_t reach = 64;
  const std::vector<BlockIndex>& all = loop.blocks;
  std::vector<BlockIndex> blocks;
  auto taken = all.begin();
  for (const auto place : {all.begin(), std::ranges::lower_bound(all, loop.header_block), all.end()}) {
    const auto first = std::max(taken, place - std::min(reach, place - all.begin()));
    taken = place + std::min(reach, all.end() - place);
    blocks.insert(blocks.end(), first, taken);
  }
  return blocks;
}

}  // namespace

std::optional<BlockIndex> Function::block_at(Address address) const {
  const auto next = std::ranges::upper_bound(blocks, address, {}, &Block::start);
  if (next == blocks.begin() || !std::prev(next)->range().contains(address)) return std::nullopt;
  return static_cast<BlockIndex>(next - blocks.begin() - 1);
}

Program Program::recover(const ElfFile& file) {
  Program program;
  program.file_ = &file;
  program.functions = discover_functions(file);

  std::vector<LoopForest> forests(program.functions.size());
  const auto find_forests = [&] {
    tbb::parallel_for(std::size_t{0}, forests.size(),
                      [&](std::size_t i) { forests[i] = loop_forest_of(program.functions[i]); });
  };
  const auto sort_parts = [&] {
    for (FunctionIndex function = 0; function < program.functions.size(); ++function)
      for (const AddressRange& range : program.functions[function].parts)
        program.parts_.push_back({range, function});
    std::ranges::sort(program.parts_, {}, &Part::range);
  };
  tbb::parallel_invoke(find_forests, sort_parts);
  const std::vector<LoopHeader> headers = headers_of(program.functions, forests);
  program.loops.resize(headers.size());
  tbb::parallel_for(FunctionIndex{0}, static_cast<FunctionIndex>(forests.size()),
                    [&](FunctionIndex i) { link_loops(program, i, std::exchange(forests[i], {}), headers); });
  check_nesting(file, program);
  return program;
}

std::optional<CodePosition> Program::position_of(Address address) const {
  const auto part = std::ranges::upper_bound(parts_, address, {},
                                             [](const Part& candidate) { return candidate.range.end; });
  if (part == parts_.end() || !part->range.contains(address)) return std::nullopt;
  return CodePosition{part->function, functions[part->function].block_at(address)};
}

LoopId Program::loop_at(Address address) const {
  const std::optional<CodePosition> position = position_of(address);
  return position && position->block ? functions[position->function].blocks[*position->block].loop : no_loop;
}

std::string_view Program::callee_symbol(Address target) const {
  const auto function = std::ranges::lower_bound(functions, target, {}, &Function::entry);
  if (function != functions.end() && function->entry == target) return function->symbol;
  return file_ != nullptr ? symbol_behind_slot(*file_, target) : std::string_view{};
}

std::vector<LoopId> Program::nest_of(LoopId loop) const {
  std::vector<LoopId> nest{loop};
  for (std::size_t done = 0; done < nest.size();) {
    const std::vector<LoopId>& children = loops[nest[done++]].children;
    nest.insert(nest.end(), children.begin(), children.end());
  }
  return nest;
}

LoopCode Program::code_of(LoopId loop) const {
  const Function& function = functions[loops[loop].function];
  std::vector<LoopId> nest = nest_of(loop);
  std::ranges::sort(nest);
  const auto is_outside = [&](BlockIndex block) {
    return !std::ranges::binary_search(nest, function.blocks[block].loop);
  };
  LoopCode code{.header = loops[loop].header,
                .exit_branches = exit_branches_of(*this, loop, loops[loop].blocks),
                .depth = loops[loop].depth};
  for (const LoopId member : nest) {
    for (const BlockIndex index : loops[member].blocks) {
      const Block& block = function.blocks[index];
      const std::span<const BlockIndex> successors = function.successors_of(block);
      (member == loop ? code.own_blocks : code.nested_blocks).push_back(block.range());
      if (std::ranges::count(successors, loops[loop].header_block) != 0)
        code.latches.push_back(block.last_instruction());
    }
  }
  std::ranges::sort(code.nested_blocks);
  std::ranges::sort(code.latches);

  constexpr std::size_t nearby_blocks = 48;
  const std::size_t header = loops[loop].header_block;
  const std::size_t end = std::min(header + nearby_blocks, function.blocks.size());
  for (auto index = static_cast<BlockIndex>(header - std::min(header, nearby_blocks)); index < end; ++index)
    if (function.blocks[index].successor_count == 2 && is_outside(index))
      code.nearby_branches.push_back(function.blocks[index].last_instruction());
  if (const LoopId parent = loops[loop].parent; parent != no_loop)
    code.parent_branches = exit_branches_of(*this, parent, likely_tests_of(loops[parent]));
  return code;
}

}  // namespace cqa
