// The registers and memory of an iteration, holding values of a ValueGraph in place of numbers.
#pragma once

#include <bitset>

#include "cfg/flow/number_table.h"
#include "cfg/flow/value_graph.h"

namespace cqa::ssa {

/// Bytes that the iteration has stored.
struct Cell {
  std::uint64_t address = 0;  ///< As Sum::number().
  std::uint32_t size = 0;
  ValueId value = no_value;
  std::uint32_t entry = 0;  ///< What they held before.

  bool operator==(const Cell&) const = default;
};

/// What the iteration has written so far.
struct State {
  State() { registers.fill(no_value); }

  std::array<ValueId, Register::slot_count> registers{};
  std::vector<Cell> cells;  ///< By address; none overlap.
  int x87_top = 0;
};

std::vector<std::uint8_t> slots_in(const std::bitset<Register::slot_count>& registers);

class Machine {
 public:
  explicit Machine(ValueGraph& graph) : graph_(graph) {}

  /// What ran so far came before the loop, which changes the registers in `written`.
  void enter_loop(const std::bitset<Register::slot_count>& written);
  /// Tells each entry what `state` hands to the next iteration.
  void close_loop();
  /// Makes `state` what it is on one of several ways to a block.
  void join(std::span<const State* const> ways);

  /// A new value of the current instruction, equal to nothing else.
  ValueId make(Kind kind, std::span<const Input> inputs = {});
  /// Makes `value` equal to the first that was given this key.
  void identify(ValueId value, std::uint64_t key);
  ValueId read(Register reg);
  void write(Register reg, ValueId value) { state.registers[slot_of(reg)] = value; }
  /// `addressing` holds the registers of the address.
  ValueId load(const Sum& address, std::uint32_t size, const MemoryAccess& access,
               std::span<const Input> addressing);
  void store(const Sum& address, std::uint32_t size, const MemoryAccess& access, ValueId value);

  State state;
  std::uint32_t instruction = no_instruction;

 private:
  unsigned slot_of(Register reg) const;
  ValueId on_entry(unsigned slot, Register reg);
  std::uint32_t memory_entry(const Sum& address, std::uint32_t size, const MemoryAccess& access);
  ValueId make_outside_instruction(Kind kind);
  ValueId join_values(std::span<const Input> inputs);
  std::vector<Cell> join_cells(std::span<const State* const> ways);

  ValueGraph& graph_;
  State before_loop_;
  State on_entry_;
  std::bitset<Register::slot_count> written_;
  std::vector<std::uint8_t> written_slots_;  ///< The same as a list.
  std::vector<Input> scratch_;
  NumberTable memory_entries_;
  NumberTable identities_;
};

}  // namespace cqa::ssa
