// What all instructions of one opcode have in common. Working that out takes string matching, so a decoder
// does it once, on the first instance that it meets; later instances only fill in registers and numbers.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "disasm/instruction.h"
#include "disasm/x86_64/syntax.h"

namespace llvm {
class MCInst;
class MCInstrDesc;
}  // namespace llvm

namespace cqa::x86_64 {

/// The place of a register operand in the MCInst, or the register itself if the opcode fixes it.
struct OperandSlot {
  RegisterOperand operand;
  std::optional<std::uint8_t> position;
  std::int8_t x87_shift = 0;  ///< Turns st(i) from the old top of the stack into st(i) from the new one.
};

/// The integer operations that have a Computation.
enum class Arithmetic : std::uint8_t {
  none,
  copy,
  sign_extend,
  address,
  add,
  subtract,
  increment,
  decrement,
  negate,
  complement,
  shift_left,
  multiply,
  bitwise_and,
  exclusive_or,
  compare,
  test,
};

struct Form {
  /// Every field that does not depend on the instance. The explicit access lacks its address.
  Instruction prototype;
  InstructionNames names;
  /// Without the registers of the explicit address, and the merging of 8- and 16-bit results.
  std::vector<OperandSlot> reads;
  std::vector<OperandSlot> writes;

  // Positions in the MCInst.
  std::optional<std::uint8_t> address;  ///< Base, scale, index, displacement and segment.
  std::optional<std::uint8_t> offset;   ///< Only an absolute address and a segment, as in `movabs`.
  std::optional<std::uint8_t> immediate;

  Idiom idiom = Idiom::none;  ///< What the instruction is if its registers are suitable.
  Arithmetic arithmetic = Arithmetic::none;
  bool memory_is_first = false;  ///< In Intel's order.
  bool is_dot_product = false;
  bool is_repeatable = false;  ///< By `rep` and `repne`.

  void read(Register reg, Role role = Role::data) { reads.push_back({{reg, role, true}}); }
  void write(Register reg, Role role = Role::data) { writes.push_back({{reg, role, true}}); }
};

/// One instance of an opcode, as LLVM describes and prints it.
struct Sample {
  const llvm::MCInst& inst;
  const llvm::MCInstrDesc& description;
  std::string_view opcode_name;
  Syntax syntax;
};

/// The condition of jcc, setcc and cmovcc, numbered as in their encoding. Each has a form of its own.
std::optional<unsigned> condition_code(const llvm::MCInst& inst, const llvm::MCInstrDesc& description);

Form make_form(const Sample& sample);

// The steps of make_form that have files of their own.
void add_register_operands(const Sample& sample, Form& form);
void add_x87_operands(const Sample& sample, Form& form);
void add_accesses(const Sample& sample, Form& form);
void add_flags(const Sample& sample, Form& form);

}  // namespace cqa::x86_64
