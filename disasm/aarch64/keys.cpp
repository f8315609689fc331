#include <llvm/Support/MathExtras.h>

#include <algorithm>

#include "disasm/aarch64/lowering.h"

namespace cqa::aarch64 {
namespace {

using Kind = Operand::Kind;

bool is_condition(std::string_view name) {
  constexpr auto conditions = std::to_array<std::string_view>(
      {"eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le", "al", "nv"});
  return std::ranges::find(conditions, name) != conditions.end();
}

char register_letter(const Operand& operand) {
  switch (operand.kind) {
    case Kind::general: return operand.reg.bits == 32 ? 'w' : 'x';
    case Kind::neon: return 'v';
    case Kind::sve: return 'z';
    case Kind::predicate: return 'p';
    default: return std::string_view("bhsdq")[llvm::Log2_32(operand.reg.bits / 8U)];
  }
}

void append_register(const Operand& operand, std::string& shape) {
  if (operand.list_length != 0) shape += '{';
  shape += register_letter(operand);
  shape += operand.text;
  if (operand.list_length != 0) shape += {'*', static_cast<char>('0' + operand.list_length), '}'};
  if (operand.is_lane) shape += "[i]";
}

std::string_view modifier_shape(const Modifier& modifier) {
  switch (modifier.kind) {
    case Modifier::Kind::shift_left: return modifier.amount <= 4 ? ",lsl" : ",shift";
    case Modifier::Kind::other_shift: return ",shift";
    case Modifier::Kind::extend: return ",ext";
    case Modifier::Kind::multiply: return ",imm";
    default: return "";
  }
}

void append_operand(const Operand& operand, std::string& shape) {
  if (operand.kind == Kind::none) return;
  if (!shape.empty() && shape.back() != '[') shape += ',';
  if (operand.is_register()) {
    append_register(operand, shape);
  } else if (operand.kind == Kind::target) {
    shape += "rel";
  } else {
    shape += operand.kind == Kind::name && is_condition(operand.text) ? "cond" : "imm";
  }
  shape += modifier_shape(operand.modifier);
}

void append_address(const AddressOperand& address, std::string& shape) {
  shape += shape.empty() ? "[" : ",[";
  append_operand(address.base, shape);
  append_operand(address.offset, shape);
  shape += address.pre_indexed ? "]!" : "]";
  append_operand(address.step, shape);
}

}  // namespace

void lower_keys(const Syntax& syntax, InstructionNames& names) {
  names.mnemonic = syntax.mnemonic;
  if (const std::size_t dot = syntax.mnemonic.find('.'); dot != std::string_view::npos)
    names.mnemonic.replace(dot + 1, std::string::npos, "cond");
  for (const Operand& operand : syntax.operands) append_operand(operand, names.shape);
  if (syntax.address) append_address(*syntax.address, names.shape);
}

}  // namespace cqa::aarch64
