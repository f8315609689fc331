#include "disasm/x86_64/lowering.h"

#include <llvm/MC/MCInst.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <functional>

#include "disasm/x86_64/computation.h"
#include "disasm/x86_64/operations.h"
#include "disasm/x86_64/registers.h"

namespace cqa::x86_64 {
namespace {

const MachineRegister& register_at(const llvm::MCInst& inst, unsigned position) {
  return machine_registers()[inst.getOperand(position).getReg().id()];
}

void fill_slots(std::span<const OperandSlot> slots, const llvm::MCInst& inst, RegisterOperands& operands) {
  for (const OperandSlot& slot : slots) {
    RegisterOperand operand = slot.operand;
    if (slot.position) operand.reg = register_at(inst, *slot.position).reg;
    if (slot.x87_shift != 0) {
      const int depth = operand.reg.index + slot.x87_shift;
      operand.reg = depth < 0 ? Register{} : x87_register(depth);  // `fstp %st(0)` only pops.
    }
    if (operand.reg) operands.push_back(operand);
  }
}

void read_address(const Form& form, const llvm::MCInst& inst, Address end, MemoryAccess& access) {
  if (form.offset) {
    access.displacement = inst.getOperand(*form.offset).getImm();
    access.thread_local_segment = register_at(inst, *form.offset + 1).is_thread_segment;
    return;
  }
  const unsigned first = *form.address;
  access.base = register_at(inst, first).reg;
  access.index = register_at(inst, first + 2).reg;
  if (access.index) access.scale = static_cast<std::uint8_t>(inst.getOperand(first + 1).getImm());
  access.displacement = inst.getOperand(first + 3).getImm();
  access.thread_local_segment = register_at(inst, first + 4).is_thread_segment;
  // The program counter is the only base that has no Register.
  access.pc_relative = !access.base && inst.getOperand(first).getReg().isValid();
  if (access.pc_relative) access.displacement = static_cast<std::int64_t>(end + access.displacement);
}

/// Replaces the `m` that ends the shape of `lea`.
void spell_address(const MemoryAccess& address, std::string& shape) {
  shape.back() = '[';
  const auto add = [&](std::string_view part) { shape.append(shape.back() == '[' ? "" : "+").append(part); };
  if (address.base) add("b");
  if (address.index) add(address.scale > 1 ? "i*s" : "i");
  if (address.pc_relative) {
    add("rip");
  } else if (address.displacement != 0 || shape.back() == '[') {
    add("d");
  }
  shape += ']';
}

/// An 8- or 16-bit result leaves the rest of its register as it was.
void add_partial_merges(Instruction& instruction) {
  for (const RegisterOperand& write : instruction.writes) {
    if (write.reg.file != RegisterFile::general || write.reg.bits >= 32) continue;
    const bool is_read = std::ranges::any_of(instruction.reads, [&](const RegisterOperand& read) {
      return read.reg.slot() == write.reg.slot() && read.role != Role::address;
    });
    if (!is_read) instruction.reads.push_back({write.reg, Role::merge, write.implicit});
  }
}

void apply_prefixes(const Form& form, const Head& head, Instruction& instruction, std::string& mnemonic) {
  if (head.lock) {
    mnemonic.insert(0, "lock-");
    if (!instruction.accesses.empty()) instruction.accesses.front().kind = AccessKind::atomic;
  }
  // Elsewhere these two prefixes select an opcode or are hints, as in `rep ret`.
  if (form.is_repeatable && (head.rep || head.repne)) {
    mnemonic.insert(0, head.rep ? "rep-" : "repne-");
    instruction.reads.push_back({rcx, Role::data, true});
    const auto* const flags = std::ranges::find(instruction.writes, carry_flag, &RegisterOperand::reg);
    instruction.writes.insert(flags, {rcx, Role::data, true});
  }
}

Idiom find_idiom(const Form& form, const Instruction& instruction) {
  const auto& reads = instruction.reads;
  if (form.idiom == Idiom::none || reads.empty() || instruction.writes.empty()) return Idiom::none;
  const Register result = instruction.writes.front().reg;
  const bool fits =
      form.idiom == Idiom::copy ? reads[0].reg != result : reads.size() == 2 && reads[0].reg == reads[1].reg;
  return fits && result.bits >= 32 ? form.idiom : Idiom::none;
}

/// LLVM extends the sign of only those immediates that are shorter than their operation.
std::int64_t read_immediate(const Form& form, const llvm::MCInst& inst, const Instruction& instruction) {
  const std::int64_t value = inst.getOperand(*form.immediate).getImm();
  return form.arithmetic == Arithmetic::none ? value : llvm::SignExtend64(value, instruction.data_bits.value);
}

template <typename Predicate>
bool any_register(const llvm::MCInst& inst, Predicate predicate) {
  return std::ranges::any_of(inst, [&, registers = machine_registers()](const llvm::MCOperand& operand) {
    return operand.isReg() && predicate(registers[operand.getReg().id()]);
  });
}

bool is_apx_register(const MachineRegister& each) {
  return each.reg.file == RegisterFile::general && each.reg.index >= 16;
}

}  // namespace

void lower(const Form& form, const llvm::MCInst& inst, const Head& head, Instruction& instruction,
           InstructionNames& names) {
  fill_slots(form.reads, inst, instruction.reads);
  fill_slots(form.writes, inst, instruction.writes);

  const bool is_lea = form.arithmetic == Arithmetic::address;
  MemoryAccess lea_address;
  if (form.address || form.offset) {
    MemoryAccess& address = is_lea ? lea_address : instruction.accesses.front();
    read_address(form, inst, instruction.end(), address);
    for (const Register reg : {address.base, address.index}) {
      if (reg) instruction.reads.push_back({reg, is_lea ? Role::data : Role::address});
    }
    if (is_lea) spell_address(address, names.shape);
  }
  if (form.immediate) {
    instruction.immediate = read_immediate(form, inst, instruction);
    if (instruction.flow == Flow::ret) instruction.accesses.front().step += *instruction.immediate & 0xffff;
  }
  instruction.idiom = find_idiom(form, instruction);
  add_partial_merges(instruction);
  apply_prefixes(form, head, instruction, names.mnemonic);

  if (form.is_dot_product) instruction.flops.value = dot_product_flops(instruction);
  // A Term cannot name the second byte of a register.
  if (form.arithmetic != Arithmetic::none &&
      !any_register(inst, std::mem_fn(&MachineRegister::is_high_byte))) {
    instruction.computation = compute(form, instruction, lea_address);
  }
  if (head.rex2 || (head.encoding == Encoding::evex && any_register(inst, is_apx_register))) {
    instruction.extensions.add(Extension::future);
  }
}

}  // namespace cqa::x86_64
