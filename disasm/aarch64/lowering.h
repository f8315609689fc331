// The steps that turn an instruction's syntax into its record. decoder.cpp runs them in this order, and each
// may read what earlier ones have filled in.
#pragma once

#include "disasm/aarch64/mnemonics.h"
#include "disasm/aarch64/opcode.h"
#include "disasm/aarch64/syntax.h"
#include "disasm/instruction.h"

namespace cqa::aarch64 {

/// All that is known of the instruction being lowered.
struct Parsed {
  const Syntax& syntax;
  const Meaning& meaning;
  const Opcode& opcode;
  bool discards_result = false;  ///< Its only result goes to the zero register, as that of `cmp` does.
};

/// `mnemonic` and `shape`, as docs/model-files.md defines them.
void lower_keys(const Syntax& syntax, InstructionNames& names);
/// `accesses`.
void lower_access(const Parsed& parsed, Instruction& instruction);
/// `reads`, `writes` and `masked`.
void lower_registers(const Parsed& parsed, Instruction& instruction);
/// `operation`, `element`, `lanes`, `data_bits`, `packed`, `flops` and `idiom`.
void lower_work(const Parsed& parsed, Instruction& instruction);
/// `immediate` and `computation`.
void lower_computation(const Parsed& parsed, Instruction& instruction);

}  // namespace cqa::aarch64
