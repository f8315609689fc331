#include "disasm/exact_operation.h"

namespace cqa::x86_64 {

ExactOperation exact_operation(const Instruction& instruction) {
  using enum ExactOperation;
  std::string_view name = instruction.mnemonic();
  if (name.starts_with('v')) name.remove_prefix(1);
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  switch (instruction.operation) {
    case Operation::add:
      // The x87 forms are spelt the other way round in one of the two syntaxes.
      return has("sub") && !name.starts_with('f') ? difference : other;
    case Operation::divide: return has("divr") ? reversed : other;
    case Operation::multiply:
      return name == "imul" || name.starts_with("pmull") || name.ends_with("dq") ? product : other;
    case Operation::fma: return has("msub") ? negated_addend : other;
    case Operation::logic: return name == "or" ? bitwise_or : other;
    case Operation::shift:
      if (name == "shl" || name == "shlx" || name.starts_with("psll")) return shift_left;
      return name == "shr" || name == "sar" ? shift_right : other;
    default: return other;
  }
}

}  // namespace cqa::x86_64
