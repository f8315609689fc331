#include "disasm/exact_operation.h"

#include <llvm/ADT/StringSwitch.h>

namespace cqa::aarch64 {

ExactOperation exact_operation(const Instruction& instruction) {
  using enum ExactOperation;
  return llvm::StringSwitch<ExactOperation>(instruction.mnemonic())
      .Cases({"sub", "fsub"}, difference)
      .Cases({"subr", "fsubr", "fdivr", "sdivr", "udivr"}, reversed)
      .Cases({"mul", "smull", "umull", "madd", "smaddl", "umaddl", "mla", "mad"}, product)
      .Cases({"mneg", "smnegl", "umnegl", "msub", "smsubl", "umsubl", "mls", "msb"}, negated_product)
      .Cases({"fnmadd", "fnmsub", "fnmla", "fnmls", "fnmad", "fnmsb"}, negated_addend)
      .Case("orr", bitwise_or)
      .Cases({"lsl", "shl"}, shift_left)
      .Cases({"lsr", "asr"}, shift_right)
      .Default(other);
}

}  // namespace cqa::aarch64
