// The reading, loading, storing and writing of an instruction. Its arithmetic is in results.cpp.
#include "cfg/flow/interpreter.h"

#include <algorithm>

namespace cqa::ssa {
namespace {

/// Loads or stores several whole registers: `ldp`, `st3`.
bool transfers_several(const Instruction& instruction) {
  if (instruction.accesses.size() != 1 || instruction.computation) return false;
  const MemoryAccess& access = instruction.accesses.front();
  return access.kind == AccessKind::plain && access.loads != access.stores &&
         (instruction.operation == Operation::move || instruction.operation == Operation::shuffle) &&
         std::ranges::count_if(access.loads ? instruction.writes : instruction.reads, is_data) > 1;
}

bool swaps_registers(const Instruction& instruction) {
  return instruction.operation == Operation::move && instruction.accesses.empty() &&
         instruction.reads.size() == 2 && std::ranges::count_if(instruction.writes, is_data) == 2;
}

}  // namespace

std::int64_t Interpreter::scaled(std::int64_t amount, bool scalable) const {
  return scalable ? amount * (vector_bits_ / 128) : amount;
}

ValueId Interpreter::with_sum(ValueId value, const Sum& sum) {
  if (sum.complete()) graph_.values[value].sum = sum;
  return value;
}

Use Interpreter::use_of(const RegisterOperand& read, ValueId value) const {
  if (read.role == Role::address) return Use::address;
  if (read.role == Role::mask || read.reg.file == RegisterFile::flags) return Use::condition;
  if (read.role == Role::accumulator)
    return exact_ == ExactOperation::negated_addend ? Use::operand : Use::addend;
  if (read.role != Role::merge) return Use::operand;
  // Gathers merge under a mask of all ones, and so does SVE code under a predicate that was set beforehand.
  if (!accesses_.empty() && accesses_.front().access->kind == AccessKind::gather) return Use::idle;
  const auto is_changing_mask = [&](const RegisterOperand& other) {
    return other.role == Role::mask && graph_.values[machine_.read(other.reg)].kind != Kind::fixed;
  };
  if (std::ranges::any_of(instruction_->reads, is_changing_mask)) return Use::kept;
  // A vector that is put together lane by lane starts from whatever its register held.
  const bool inserts =
      read.reg.file == RegisterFile::vector &&
      (instruction_->operation == Operation::move || instruction_->operation == Operation::shuffle);
  return inserts && graph_.values[value].instruction != no_instruction ? Use::kept : Use::idle;
}

void Interpreter::read_inputs() {
  inputs_.clear();
  addressing_.clear();
  operands_.clear();
  for (const RegisterOperand& read : instruction_->reads) {
    const ValueId value = machine_.read(read.reg);
    graph_.reads.push_back(value);
    if (instruction_->idiom == Idiom::zero || instruction_->idiom == Idiom::ones) continue;
    const Use use = use_of(read, value);
    (use == Use::address ? addressing_ : inputs_).push_back({value, use});
    if (is_data(read)) operands_.push_back(value);
  }
}

Sum Interpreter::address_of(const MemoryAccess& access) {
  Sum address;
  address.shift(scaled(access.displacement, access.displacement_is_scalable));
  const ValueId base = access.base ? machine_.read(access.base) : no_value;
  const ValueId index = access.index ? machine_.read(access.index) : no_value;
  Sum whole = address;
  if (access.base) whole.add(sum_of(base));
  if (access.index) whole.add(sum_of(index), access.scale);
  return whole.complete() ? whole : address.add(base, 1).add(index, access.scale);
}

ValueId Interpreter::load(const Access& access, std::uint32_t piece, std::uint32_t pieces) {
  const std::uint32_t size = access.size / pieces;
  return machine_.load(Sum(access.address).shift(std::int64_t{piece} * size), size, *access.access,
                       addressing_);
}

ValueId Interpreter::store(const Access& access, ValueId value, std::uint32_t piece, std::uint32_t pieces) {
  addressing_.push_back({value});
  const ValueId stored = machine_.make(Kind::store, addressing_);
  addressing_.pop_back();
  with_sum(stored, sum_of(value));
  const std::uint32_t size = access.size / pieces;
  machine_.store(Sum(access.address).shift(std::int64_t{piece} * size), size, *access.access, stored);
  return stored;
}

/// Arguments are what was computed and then not used. Only the registers of results are taken to change:
/// code reads no other after a call, unless the compiler knows that the callee keeps it.
ValueId Interpreter::call() {
  inputs_.insert(inputs_.end(), addressing_.begin(), addressing_.end());
  for (const RegisterFile file : {RegisterFile::general, RegisterFile::vector}) {
    for (std::uint8_t index = 0; index < Register::per_file; ++index) {
      const Register reg{file, index, 64};
      const ValueId value = machine_.state.registers[reg.slot()];
      if (value != no_value && is_caller_saved(isa_, reg) && graph_.values[value].readers == 0 &&
          graph_.values[value].instruction != no_instruction)
        inputs_.push_back({value});
    }
  }
  const ValueId result = machine_.make(Kind::call, inputs_);
  for (const Register reg : result_registers) machine_.write(reg, result);
  return result;
}

ValueId Interpreter::transfer(Access& access) {
  if (access.access->stores) {
    const auto pieces = static_cast<std::uint32_t>(operands_.size());
    for (std::uint32_t piece = 0; piece < pieces; ++piece)
      access.stored = store(access, operands_[piece], piece, pieces);
    return access.stored;
  }
  const auto pieces = static_cast<std::uint32_t>(std::ranges::count_if(instruction_->writes, is_data));
  std::uint32_t piece = 0;
  for (const RegisterOperand& write : instruction_->writes)
    if (is_data(write)) writes_.emplace_back(write.reg, access.loaded = load(access, piece++, pieces));
  return writes_.front().second;
}

ValueId Interpreter::compute() {
  for (Access& access : accesses_) {
    if (!access.access->loads) continue;
    access.loaded = load(access, 0, 1);
    inputs_.push_back({access.loaded});
    operands_.push_back(access.loaded);
  }
  ValueId result = no_value;
  for (Access& access : accesses_)
    if (access.access->stores) result = access.stored = store(access, result_for({}), 0, 1);
  ValueId flags = no_value;
  for (const RegisterOperand& write : instruction_->writes) {
    if (write.role == Role::write_back) continue;
    if (write.reg.file == RegisterFile::flags) {
      if (flags == no_value) flags = machine_.make(Kind::comparison, inputs_);
      writes_.emplace_back(write.reg, flags);
    } else {
      writes_.emplace_back(write.reg,
                           write.role == Role::mask ? machine_.make(Kind::other) : result_for(write.reg));
    }
  }
  if (instruction_->operation == Operation::branch) return machine_.make(Kind::branch, inputs_);
  return result != no_value || writes_.empty() ? result : writes_.front().second;
}

ValueId Interpreter::updated_base(Register base) {
  const auto* const access = std::ranges::find(instruction_->accesses, base.slot(),
                                               [](const MemoryAccess& each) { return each.base.slot(); });
  std::vector<Input> inputs{{machine_.read(base), Use::addend}};
  Sum sum = sum_of(inputs.front().value);
  const bool is_known = access != instruction_->accesses.end() && access->kind != AccessKind::string;
  if (is_known && access->step_register) {
    inputs.push_back({machine_.read(access->step_register), Use::addend});
    sum.add(sum_of(inputs.back().value));
  }
  const ValueId updated = machine_.make(is_known ? Kind::sum : Kind::other, inputs);
  graph_.values[updated].writes_back = true;
  return is_known ? with_sum(updated, sum.shift(access->step)) : updated;
}

InstructionValues Interpreter::execute(const Instruction& instruction) {
  InstructionValues made{
      .first = graph_.size(), .first_read = static_cast<std::uint32_t>(graph_.reads.size()), .reached = true};
  instruction_ = &instruction;
  exact_ = instruction.computation ? ExactOperation::other : exact_operation(isa_, instruction);
  const bool calls = instruction.flow == Flow::call || instruction.flow == Flow::indirect_call;
  accesses_.clear();
  writes_.clear();
  for (const MemoryAccess& access : instruction.accesses) {
    if ((access.loads || access.stores) && (!calls || access.kind != AccessKind::stack))
      accesses_.push_back({machine_.instruction, &access, access.size.at(vector_bits_), address_of(access)});
  }
  read_inputs();

  if (calls) {
    made.result = call();
  } else if (instruction.operation == Operation::prefetch) {
    made.result = machine_.make(Kind::other, addressing_);
  } else if (swaps_registers(instruction) && operands_.size() == 2) {
    writes_ = {{instruction.reads[0].reg, operands_[1]}, {instruction.reads[1].reg, operands_[0]}};
  } else {
    made.result = transfers_several(instruction) ? transfer(accesses_.front()) : compute();
    for (const RegisterOperand& write : instruction.writes)
      if (write.role == Role::write_back) writes_.emplace_back(write.reg, updated_base(write.reg));
  }
  machine_.state.x87_top -= instruction.x87_push;
  for (const auto& [reg, value] : writes_) machine_.write(reg, value);
  for (const Access& access : accesses_)
    if (access.access->kind != AccessKind::stack) graph_.accesses.push_back(access);
  made.end = graph_.size();
  return made;
}

}  // namespace cqa::ssa
