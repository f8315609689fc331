// Turns instructions into the values that they compute.
#pragma once

#include "cfg/flow/machine.h"
#include "disasm/exact_operation.h"

namespace cqa::ssa {

/// Where functions return integers, reals and complex numbers, on both ISAs.
constexpr auto result_registers = std::to_array<Register>(
    {{RegisterFile::general, 0, 64}, {RegisterFile::vector, 0, 128}, {RegisterFile::vector, 1, 128}});

class Interpreter {
 public:
  Interpreter(ValueGraph& graph, Machine& machine, Isa isa, unsigned vector_bits)
      : graph_(graph), machine_(machine), isa_(isa), vector_bits_(vector_bits) {
    constexpr std::size_t usual = 8;
    inputs_.reserve(usual);
    addressing_.reserve(usual);
    operands_.reserve(usual);
    writes_.reserve(usual);
  }

  InstructionValues execute(const Instruction& instruction);

 private:
  const Sum& sum_of(ValueId value) const { return graph_.values[value].sum; }
  std::int64_t scaled(std::int64_t amount, bool scalable) const;
  ValueId with_sum(ValueId value, const Sum& sum);
  Use use_of(const RegisterOperand& read, ValueId value) const;
  void read_inputs();
  Sum address_of(const MemoryAccess& access);
  ValueId load(const Access& access, std::uint32_t piece, std::uint32_t pieces);
  ValueId store(const Access& access, ValueId value, std::uint32_t piece, std::uint32_t pieces);

  ValueId call();
  ValueId transfer(Access& access);
  ValueId compute();
  ValueId result_for(Register destination);
  ValueId linear(const Computation& computation);
  ValueId integer_product();
  ValueId vector_sum();
  ValueId opaque(Kind kind, std::uint64_t salt);
  ValueId updated_base(Register base);

  ValueGraph& graph_;
  Machine& machine_;
  Isa isa_;
  unsigned vector_bits_;

  // Of the instruction at hand.
  const Instruction* instruction_ = nullptr;
  ExactOperation exact_ = ExactOperation::other;
  std::vector<Input> inputs_;  ///< All but those of the address.
  std::vector<Input> addressing_;
  std::vector<ValueId> operands_;  ///< The data registers, then what it loads.
  std::vector<Access> accesses_;
  std::vector<std::pair<Register, ValueId>> writes_;
};

}  // namespace cqa::ssa
