#include "probe/patch/movable_function.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cfg/block_graph.h"
#include "probe/patch/springboards.h"

namespace cqa {
namespace {

using DecodedBlocks = std::vector<std::vector<Instruction>>;

std::optional<PatchRefusal> find_obstacle(const Function& function, const DecodedBlocks& blocks,
                                          const Relocator& isa) {
  if (function.unresolved_jump)
    return fmt::format("the targets of its jump at {:#x} are unknown", *function.unresolved_jump);
  if (function.undecodable_bytes)
    return fmt::format("the bytes at {:#x} are no known instruction", *function.undecodable_bytes);
  for (BlockIndex index = 0; index < blocks.size(); ++index) {
    const Block& block = function.blocks[index];
    if (blocks[index].empty() || blocks[index].back().end() != block.range().end ||
        (index > 0 && function.blocks[index - 1].range().end > block.start))
      return fmt::format("its instructions overlap at {:#x}", block.start);
    for (const Instruction& instruction : blocks[index]) {
      if (const std::string_view why = isa.obstacle(instruction); !why.empty()) return PatchRefusal(why);
      const std::optional<Address> data = isa.referenced_address(instruction);
      if (data && !instruction.accesses.empty() && function.block_at(*data)) return "it reads its own code";
    }
  }
  return std::nullopt;
}

std::set<Address> find_arrivals(const Function& function, const DecodedBlocks& blocks, const Relocator& isa) {
  std::set<Address> arrivals(function.side_entries.begin(), function.side_entries.end());
  arrivals.insert(function.entry);
  std::vector<bool> has_predecessor(blocks.size());
  for (BlockIndex index = 0; index < blocks.size(); ++index) {
    const Block& block = function.blocks[index];
    const auto targets = function.successors_and_landing_pads_of(block);
    for (std::size_t position = 0; position < targets.size(); ++position) {
      has_predecessor[targets[position]] = has_predecessor[targets[position]] || targets[position] != index;
      if (position >= block.successor_count || blocks[index].back().flow == Flow::indirect_jump)
        arrivals.insert(function.blocks[targets[position]].start);
    }
    for (const Instruction& instruction : blocks[index]) {
      if (instruction.flow == Flow::call || instruction.flow == Flow::indirect_call)
        arrivals.insert(instruction.end());
      if (instruction.flow == Flow::call) arrivals.insert(instruction.target);
      // A label whose address is taken may be jumped to from anywhere.
      if (const std::optional<Address> label = isa.referenced_address(instruction)) arrivals.insert(*label);
    }
  }
  for (BlockIndex index = 0; index < blocks.size(); ++index)
    if (!has_predecessor[index]) arrivals.insert(function.blocks[index].start);
  std::erase_if(arrivals, [&](Address address) { return !function.block_at(address); });
  return arrivals;
}

std::vector<Stretch> cut(DecodedBlocks blocks, const std::set<Address>& arrivals) {
  std::vector<Stretch> stretches;
  for (BlockIndex index = 0; index < blocks.size(); ++index) {
    for (Instruction& instruction : blocks[index]) {
      const bool is_arrival = arrivals.contains(instruction.address);
      if (is_arrival || &instruction == blocks[index].data())
        stretches.push_back({.block = index, .is_arrival = is_arrival});
      stretches.back().instructions.push_back(std::move(instruction));
    }
  }
  return stretches;
}

void find_stack_borrowing(MovableFunction& function, Isa isa) {
  const auto is_loaded = [&](const Instruction& instruction) {
    const auto has = [](const RegisterOperands& operands, RegisterBits wanted) {
      return std::ranges::any_of(operands, [&](const RegisterOperand& operand) {
        return operand.role != Role::write_back && (set_of(operand.reg) & wanted) != 0;
      });
    };
    const RegisterBits stack = set_of(stack_pointer(isa));
    const bool is_adjusted = has(instruction.reads, stack) && instruction.operation != Operation::move;
    return has(instruction.writes, stack) && instruction.flow == Flow::next && !is_adjusted;
  };
  if (std::ranges::any_of(function.stretches, &Stretch::ends_in_call)) return;
  for (const Stretch& stretch : function.stretches) {
    if (std::ranges::none_of(stretch.instructions, is_loaded)) continue;
    function.borrows_stack_pointer = true;
    const std::optional<Address> onward =
        stretch.next_address() ? stretch.next_address() : stretch.jump_target();
    if (onward && function.stretch_starting_at(*onward)) function.may_loop_without_stack = true;
  }
}

RegisterBits live_before(const Instruction& instruction, RegisterBits after, const Relocator& isa) {
  const Operation operation = instruction.operation;
  if (operation == Operation::unknown || operation == Operation::system || operation == Operation::other ||
      (operation == Operation::nop && !instruction.mnemonic().starts_with("nop")))
    return all_registers;
  RegisterBits live = after & ~isa.overwritten(instruction);
  if (instruction.idiom != Idiom::zero)
    for (const RegisterOperand& read : instruction.reads) live |= set_of(read.reg);
  return live;
}

/// No calling convention is assumed: compilers and hand-written code keep values in any register that they
/// know a callee to leave alone. So everything is live where control leaves.
void find_live_registers(MovableFunction& function, const Relocator& isa) {
  const auto live_at = [&](std::optional<Address> address) {
    if (!address) return RegisterBits{0};
    const std::optional<StretchIndex> index = function.stretch_starting_at(*address);
    return index ? function.stretches[*index].live.front() : all_registers;
  };
  // Starting from "everything", each pass is safe, so a few are enough.
  for (Stretch& stretch : function.stretches)
    stretch.live.assign(stretch.instructions.size() + 1, all_registers);
  for (int pass = 0; pass < 4; ++pass) {
    for (std::size_t left = function.stretches.size(); left-- > 0;) {
      Stretch& stretch = function.stretches[left];
      if (stretch.jump_target() || stretch.next_address())
        stretch.live.back() = live_at(stretch.jump_target()) | live_at(stretch.next_address());
      for (std::size_t index = stretch.instructions.size(); index-- > 0;)
        stretch.live[index] = live_before(stretch.instructions[index], stretch.live[index + 1], isa);
    }
  }
}

}  // namespace

std::optional<Address> Stretch::jump_target() const {
  const bool jumps = last().flow == Flow::jump || last().flow == Flow::conditional_jump;
  return jumps ? std::optional(last().target) : std::nullopt;
}

std::optional<Address> Stretch::next_address() const {
  const bool goes_on = last().flow == Flow::next || last().flow == Flow::conditional_jump;
  return goes_on ? std::optional(last().end()) : std::nullopt;
}

std::optional<StretchIndex> MovableFunction::stretch_starting_at(Address address) const {
  const auto start = [](const Stretch& stretch) { return stretch.range().begin; };
  const auto found = std::ranges::lower_bound(stretches, address, {}, start);
  if (found == stretches.end() || start(*found) != address) return std::nullopt;
  return static_cast<StretchIndex>(found - stretches.begin());
}

std::variant<MovableFunction, PatchRefusal> make_movable(const ElfFile& file, const Program& program,
                                                         FunctionIndex function, Decoder& decoder) {
  const Function& original = program.functions[function];
  if (original.is_plt_stub) return "it is a stub of the linker";
  const Relocator& isa = relocator(file.isa());
  DecodedBlocks blocks;
  for (const Block& block : original.blocks) blocks.push_back(decode_block(file, block, decoder));
  if (blocks.empty()) return "it has no code";
  if (std::optional<PatchRefusal> refusal = find_obstacle(original, blocks, isa)) return *refusal;

  const std::set<Address> arrivals = find_arrivals(original, blocks, isa);
  MovableFunction movable{cut(std::move(blocks), arrivals)};
  for (const Address arrival : arrivals)
    if (!movable.stretch_starting_at(arrival))
      return fmt::format("it is entered in the middle of an instruction, at {:#x}", arrival);
  if (std::optional<PatchRefusal> refusal = place_springboards(movable, file, program, function, decoder))
    return *refusal;
  find_live_registers(movable, isa);
  find_stack_borrowing(movable, file.isa());
  return movable;
}

}  // namespace cqa
