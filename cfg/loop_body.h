// A loop's own instructions in full, and the ways through them.
#pragma once

#include <bitset>
#include <cstdint>
#include <span>
#include <vector>

#include "cfg/program.h"
#include "disasm/decoder.h"

namespace cqa {

struct BodyBlock {
  std::uint32_t first_instruction = 0;  ///< Into LoopBody::instructions.
  std::uint32_t instruction_count = 0;
};

struct PathStep {
  std::uint32_t block = 0;  ///< Into LoopBody::blocks.
  /// The path leaves the block by a taken jump, not by falling through.
  bool jumps = false;
  /// A nested loop runs between this block and the next.
  bool enters_nested_loop = false;
  /// The path ends here, in a return or a tail call. What runs next is another call, independent of this one.
  bool leaves_function = false;

  bool operator==(const PathStep&) const = default;
};

/// One acyclic way from the header back to it. Nested loops are stepped over.
using Path = std::vector<PathStep>;

struct LoopBody {
  Isa isa = Isa::x86_64;
  std::vector<BodyBlock> blocks;  ///< Parallel to Loop::blocks.
  std::vector<Instruction> instructions;
  std::vector<Path> paths;  ///< At least one, and at most max_analysed_paths.
  double path_count = 0;    ///< How many there are in all.
  /// What runs straight before the loop. It shows how the loop's pointers relate, and what its steps are.
  std::vector<Instruction> prologue;
  std::bitset<Register::slot_count> nested_writes;  ///< The registers that nested loops may change.

  /// The body of a function without loops: it has no inductions, strides or recurrences.
  bool is_function() const { return !paths.empty() && paths.front().back().leaves_function; }
  bool has_nested_loops() const;
};

constexpr std::size_t max_analysed_paths = 32;

/// Of a body with too many paths, a fixed selection is kept: spread evenly over all paths or, if
/// `block_samples` (parallel to Loop::blocks) is given, over those that the samples make likely.
LoopBody decode_loop_body(const ElfFile& file, const Program& program, LoopId loop, Decoder& decoder,
                          std::span<const double> block_samples = {});

/// The same for a function without loops, with paths from its entry to where it returns. The blocks are
/// parallel to Function::blocks. Empty, and without paths, if the function has no code.
LoopBody decode_function_body(const ElfFile& file, const Function& function, Decoder& decoder,
                              std::span<const double> block_samples = {});

}  // namespace cqa
