#include "disasm/x86_64/form.h"

#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstrDesc.h>

#include <algorithm>
#include <array>

#include "disasm/x86_64/computation.h"
#include "disasm/x86_64/operations.h"

namespace cqa::x86_64 {
namespace {

void find_positions(const Sample& sample, Form& form) {
  const auto operands = sample.description.operands();
  const auto first_of_type = [&](llvm::MCOI::OperandType type) -> std::optional<std::uint8_t> {
    const auto* found = std::ranges::find(operands, type, &llvm::MCOperandInfo::OperandType);
    if (found == operands.end()) return std::nullopt;
    return static_cast<std::uint8_t>(found - operands.begin());
  };
  form.immediate = first_of_type(llvm::MCOI::OPERAND_IMMEDIATE);
  if (sample.syntax.is("lea")) {
    form.address = 1;  // LLVM does not mark it as memory.
  } else if (!sample.syntax.is_string_operation()) {
    const auto parts =
        std::ranges::count(operands, llvm::MCOI::OPERAND_MEMORY, &llvm::MCOperandInfo::OperandType);
    (parts == 2 ? form.offset : form.address) = first_of_type(llvm::MCOI::OPERAND_MEMORY);
  }
}

Condition jump_condition(const Sample& sample) {
  using enum Condition;
  constexpr auto by_code =
      std::to_array({other, other, below, above_or_equal, equal, not_equal, below_or_equal, above, other,
                     other, other, other, less, greater_or_equal, less_or_equal, greater});
  if (!sample.description.isConditionalBranch()) return none;
  const std::optional<unsigned> code = condition_code(sample.inst, sample.description);
  return code ? by_code[*code] : other;
}

Idiom possible_idiom(const Syntax& syntax) {
  if (syntax.has_write_mask || syntax.memory() != nullptr || syntax.has_register(RegisterFile::mask)) {
    return Idiom::none;
  }
  if (syntax.is("xor sub andn pxor* xorp? psub* pcmpgt? pandn* andnp?")) return Idiom::zero;
  if (syntax.is("pcmpeq?")) return Idiom::ones;
  return syntax.is("mov mov[au]p? movdq[au]*") ? Idiom::copy : Idiom::none;
}

}  // namespace

std::optional<unsigned> condition_code(const llvm::MCInst& inst, const llvm::MCInstrDesc& description) {
  // X86::OPERAND_COND_CODE, from a header that LLVM does not install.
  constexpr unsigned condition_type = llvm::MCOI::OPERAND_FIRST_TARGET + 1;
  const auto operands = description.operands();
  if (operands.empty() || operands.back().OperandType != condition_type) return std::nullopt;
  return static_cast<unsigned>(inst.getOperand(operands.size() - 1).getImm()) % 16;
}

Form make_form(const Sample& sample) {
  const Syntax& syntax = sample.syntax;
  Form form;
  form.names.mnemonic = syntax.mnemonic;
  form.names.shape = syntax.shape;
  form.prototype.condition = jump_condition(sample);
  form.prototype.extensions = required_extensions(syntax);
  classify(syntax, form.prototype);
  // The operands of these only set their length.
  if (form.prototype.operation == Operation::nop || syntax.is("ud1")) return form;

  form.idiom = possible_idiom(syntax);
  form.arithmetic = find_arithmetic(syntax);
  form.memory_is_first = syntax.starts_with_memory();
  form.is_dot_product = syntax.is("dpp[sd]");
  form.is_repeatable = syntax.is_string_operation();
  find_positions(sample, form);
  if (syntax.encoding == Encoding::x87) {
    add_x87_operands(sample, form);
  } else {
    add_register_operands(sample, form);
  }
  add_accesses(sample, form);
  add_flags(sample, form);
  return form;
}

}  // namespace cqa::x86_64
