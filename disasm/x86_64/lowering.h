// One instruction, from its opcode's form and its own operands.
#pragma once

#include "disasm/x86_64/form.h"

namespace cqa::x86_64 {

/// Fills in operands, accesses, idiom and computation. `instruction` must be a copy of the form's
/// prototype that has been given its address, length and flow, and `names` one of the form's.
void lower(const Form& form, const llvm::MCInst& inst, const Head& head, Instruction& instruction,
           InstructionNames& names);

}  // namespace cqa::x86_64
