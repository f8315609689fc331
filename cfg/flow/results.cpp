// What kind of value an instruction computes, and what it equals.
#include <algorithm>

#include "cfg/flow/interpreter.h"

namespace cqa::ssa {
namespace {

// Compilers add a small constant with `or` where they know the low bits to be 0, as in an unrolled index.
constexpr std::int64_t largest_low_bits = 255;
constexpr std::uint64_t largest_element = 16;

Kind kind_of(const Instruction& instruction) {
  switch (instruction.operation) {
    case Operation::add: return Kind::sum;
    case Operation::multiply: return Kind::product;
    case Operation::fma: return Kind::multiply_add;
    case Operation::min_max: return Kind::min_max;
    case Operation::logic: return Kind::logic;
    case Operation::select: return Kind::select;
    case Operation::compare: return Kind::comparison;
    case Operation::move: return instruction.masked ? Kind::select : Kind::other;
    // A float that is summed in double precision is still a sum.
    case Operation::convert: return is_floating_point(instruction.element) ? Kind::copy : Kind::other;
    default: return Kind::other;
  }
}

bool cuts_bits(const Computation& computation) {
  return computation.mask != ~std::uint64_t{0} && computation.mask != UINT32_MAX;
}

Kind kind_of(const Computation& computation) {
  if (cuts_bits(computation)) return Kind::logic;
  if (computation.term_count != 1 || computation.constant != 0) return Kind::sum;
  return computation.terms[0].factor == 1 ? Kind::copy : Kind::product;
}

/// Of an addition, all operands but one that is subtracted.
void mark_addends(ExactOperation exact, std::span<Input> inputs) {
  std::size_t ordinal = 0;
  for (Input& input : inputs) {
    if (input.use != Use::operand) continue;
    const ExactOperation negating = ordinal++ == 0 ? ExactOperation::reversed : ExactOperation::difference;
    if (exact != negating) input.use = Use::addend;
  }
}

}  // namespace

/// Equal to any other result of the same instruction on equal inputs.
ValueId Interpreter::opaque(Kind kind, std::uint64_t salt) {
  std::uint64_t key = mix(instruction_->form_hash, salt);
  key = mix(key, static_cast<std::uint64_t>(instruction_->immediate.value_or(0)));
  bool is_told_by_text = false;
  for (const Input& input : inputs_) {
    if (input.use != Use::idle) key = mix(key, sum_of(input.value).number());
    is_told_by_text |= input.use == Use::condition;
  }
  const ValueId value = machine_.make(kind, inputs_);
  // Neither the condition of a select nor the lane of a shuffle need be part of the key.
  if (!is_told_by_text && instruction_->operation != Operation::shuffle) machine_.identify(value, key);
  return value;
}

ValueId Interpreter::linear(const Computation& computation) {
  Sum sum;
  sum.shift(scaled(computation.constant, computation.constant_is_scalable));
  bool is_exact = !cuts_bits(computation);
  InlineList<Input, 4> inputs;
  for (const Term& term : computation.summands()) {
    if (!term.reg && operands_.empty()) return opaque(Kind::other, 0);
    const ValueId value = term.reg ? machine_.read(term.reg) : operands_.back();
    inputs.push_back({value, term.factor == 1 ? Use::addend : Use::operand});
    sum.add(sum_of(value), term.factor);
    is_exact &= term.bits >= std::min<unsigned>(32, computation.bits);
  }
  for (const Input& input : inputs_)
    if (input.use == Use::idle) inputs.push_back(input);
  const ValueId value = machine_.make(kind_of(computation), inputs);
  if (is_exact && sum.complete()) return with_sum(value, sum);
  // flang divides a stride in bytes by the size of an element, and multiplies it again.
  if (computation.term_count == 1 && computation.terms[0].factor == 1 && computation.constant == 0 &&
      cuts_bits(computation) && ~computation.mask < largest_element)
    graph_.values[value].response = Response::rounded;
  if (sum.complete())
    machine_.identify(value, mix(mix(sum.number(), computation.mask), computation.terms[0].bits));
  return value;
}

/// (A + a)(B + b) is AB + aB + bA + ab, so that `(i + 1) * n` is seen to be `i * n` plus `n`.
ValueId Interpreter::integer_product() {
  const Sum left = sum_of(operands_[0]);
  const Sum right = sum_of(operands_[1]);
  Sum product;
  product.add(right, left.constant()).add(Sum(left).shift(-left.constant()), right.constant());
  if (!left.is_constant() && !right.is_constant()) {
    const ValueId symbols = machine_.make(Kind::product, {{{operands_[0]}, {operands_[1]}}});
    graph_.values[symbols].response = Response::proportional;
    machine_.identify(symbols, mix(1, left.symbols()) + mix(1, right.symbols()));
    product.add(sum_of(symbols));
  }
  Sum sum;
  sum.add(product, exact_ == ExactOperation::product ? 1 : -1);
  for (const Input& input : inputs_)
    if (input.use == Use::addend) sum.add(sum_of(input.value));
  return with_sum(machine_.make(kind_of(*instruction_), inputs_), sum);
}

/// FP and vector additions are sums too, with one more part that keeps their amounts from seeming known.
ValueId Interpreter::vector_sum() {
  const ValueId amount = machine_.make(Kind::fixed);
  machine_.identify(amount, static_cast<std::uint64_t>(instruction_->immediate.value_or(0)));
  Sum sum = sum_of(amount);
  for (const Input& input : inputs_) {
    if (input.use == Use::addend || input.use == Use::operand)
      sum.add(sum_of(input.value), input.use == Use::addend ? 1 : -1);
  }
  // Rounding keeps reals from cancelling: that is the point of `(sum + y) - sum` in a compensated sum.
  const auto cancels = [&](const Input& input) {
    return (input.use == Use::addend || input.use == Use::operand) &&
           std::ranges::any_of(graph_.values[input.value].sum.parts(),
                               [&](const Sum::Part& part) { return sum.factor_of(part.value) == 0; });
  };
  const bool is_exact = !is_floating_point(instruction_->element) || std::ranges::none_of(inputs_, cancels);
  const ValueId value = machine_.make(Kind::sum, inputs_);
  return is_exact ? with_sum(value, sum) : value;
}

/// `destination` is none for a store.
ValueId Interpreter::result_for(Register destination) {
  const Instruction& instruction = *instruction_;
  const bool is_only_result =
      writes_.empty() && std::ranges::count_if(instruction.writes, [](const auto& write) {
                           return write.role == Role::data && write.reg.file != RegisterFile::flags;
                         }) <= 1;
  if (!is_only_result) return opaque(Kind::other, writes_.size());
  if (instruction.computation) return linear(*instruction.computation);

  const bool keeps_lanes = std::ranges::find(inputs_, Use::kept, &Input::use) != inputs_.end();
  const bool is_general = destination.file == RegisterFile::general;
  if (instruction.operation == Operation::move && operands_.size() == 1 && !keeps_lanes) {
    const ValueId copy = machine_.make(Kind::copy, inputs_);
    return with_sum(copy, sum_of(operands_[0]));
  }
  if (instruction.operation == Operation::add) {
    mark_addends(exact_, inputs_);
    const bool is_conditional =
        instruction.masked && std::ranges::any_of(inputs_, [&](const Input& input) {
          return input.use == Use::condition && graph_.values[input.value].kind != Kind::fixed;
        });
    if (destination && !is_general && !keeps_lanes && !is_conditional) return vector_sum();
  }
  const bool multiplies = exact_ == ExactOperation::product || exact_ == ExactOperation::negated_product;
  if (is_general && multiplies && operands_.size() == 2) return integer_product();
  const std::int64_t immediate = instruction.immediate.value_or(-1);
  if (is_general && exact_ == ExactOperation::bitwise_or && operands_.size() == 1 && immediate > 0 &&
      immediate <= largest_low_bits && instruction.data_bits.value >= 32) {
    const ValueId value = machine_.make(Kind::logic, inputs_);
    graph_.values[value].response = Response::offset;
    return value;
  }

  const ValueId value = opaque(kind_of(instruction), 0);
  Response& response = graph_.values[value].response;
  if (exact_ == ExactOperation::shift_left) response = Response::proportional_to_first;
  if (exact_ == ExactOperation::shift_right && is_general && operands_.size() == 1)
    response = Response::shifted_right;
  if (!is_general && (multiplies || instruction.operation == Operation::shuffle))
    response = Response::proportional;
  return value;
}

}  // namespace cqa::ssa
