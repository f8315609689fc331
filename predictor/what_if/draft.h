// A loop while it is being rewritten: a list of steps, each an instruction that reads and makes numbered
// values.
//
//     movsd (%rsi,%rax,8), %xmm1      v1 = load(constant, v3 of the iteration before)
//     addsd %xmm1, %xmm0              v2 = add(v2 of the iteration before, v1)
//     inc   %rax                      v3 = inc(v3 of the iteration before)
//
// A step borrows its instruction from the loop or from a recipe, so rewriting copies none, and never runs out
// of registers. A rewrite takes the steps out, and puts each back or adds others in its place.
#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "predictor/what_if/basis.h"
#include "predictor/wiring.h"

namespace cqa::rewriting {

using Value = LoopValue;

/// Where a step's access goes, in the made-up numbers of cfg/address_sequences.h.
struct Place {
  std::uint64_t address = 0;  ///< In the first iteration.
  std::uint64_t step = 0;
  std::uint32_t size = 0;  ///< 0 for a place that has nothing to do with any other.
  bool steady = false;

  bool is_fixed() const { return size != 0 && steady && step == 0; }
};

struct Step : Part {
  std::uint32_t origin = 0;         ///< The instruction of the loop whose work it does.
  std::uint32_t stream_origin = 0;  ///< The one whose access it makes; mostly the same.
  std::uint32_t first_input = 0;
  std::uint32_t input_count = 0;
  std::uint32_t first_result = 0;
  Place place;
  std::optional<Value> condition;  ///< Of a store that only some of the merged paths make.
  bool jumps = false;
  bool enters_nested_loop = false;
  bool counts = false;      ///< It only counts, steps a pointer, or tests what they make.
  bool merges = false;      ///< A select that stands for a branch.
  bool contiguous = false;  ///< Its stream was given a unit stride.
  bool needed = false;      ///< Its result matters even if no step reads it.

  const MemoryAccess* access() const {
    return instruction->accesses.empty() ? nullptr : instruction->accesses.data();
  }
  bool loads() const { return access() != nullptr && access()->loads; }
  bool stores() const { return access() != nullptr && access()->stores; }
  bool is(Operation operation) const { return instruction->operation == operation; }
  /// It loads or stores, and does nothing else.
  bool only_transfers() const { return access() != nullptr && is(Operation::move); }
  Value result(std::size_t index = 0) const { return {first_result + static_cast<std::uint32_t>(index)}; }
};

/// What a step reads, by the placeholders of recipes.
struct Operands {
  Value a, b, c, base, index;
  unsigned data_count = 0;  ///< How many of a and b are taken.

  /// Adds a value as the next of a, b and c.
  void add(Value value) { (data_count == 0 ? a : data_count == 1 ? b : c) = value, ++data_count; }
};

/// How an instruction's access is addressed; `none` if it has none.
Addressing addressing_of(const Step& step);

class Draft {
 public:
  explicit Draft(const WhatIfBasis& basis);
  Draft(Draft&&) noexcept = default;
  Draft(const Draft&) = delete;

  const WhatIfBasis& basis() const { return *basis_; }
  const InstructionFlow& flow_of(const Step& step) const { return basis_->flow->instructions[step.origin]; }
  /// Null if the step neither loads nor stores.
  const Stream* stream_of(const Step& step) const;
  const std::vector<Step*>& steps() const { return order_; }
  std::uint32_t value_count() const { return static_cast<std::uint32_t>(values_.size()); }

  /// Follows replacements.
  Value resolve(Value value) const {
    while (const std::optional<Value>& next = values_[value.id].replacement)
      value = {next->id, value.distance + next->distance};
    return value ? value : Value{};
  }
  Value input(const Step& step, std::size_t index) const {
    return resolve(inputs_[step.first_input + index]);
  }
  /// Leaves out a register that is only read since a part of it survives, unless the step is a shuffle.
  Operands operands(const Step& step) const;
  /// Null for a constant.
  Step* producer(Value value) const { return values_[resolve(value).id].producer; }

  /// Empties the list. The steps stay valid, and their values keep them as producers.
  std::vector<Step*> take_steps();
  void keep(Step* step) { order_.push_back(step); }
  void drop_last() { order_.pop_back(); }
  /// Appends a step with new results; the rest is as in `like`.
  Step& add(const Step& like, Part part, std::span<const Value> inputs);
  /// Appends the best recipe for the task, and returns its result; nothing if there is none. `place` is that
  /// of its access.
  std::optional<Value> make(const Step& like, const Task& task, const Operands& operands, Place place = {});
  /// Appends `step` with `loaded` in place of its memory operand, and returns what it would have stored.
  /// Nothing happens if it has no such form.
  std::optional<Value> add_on_registers(const Step& step, Value loaded);
  /// Appends the addition that a post-indexed access includes, if it is one.
  void add_write_back(const Step& step);

  /// Returns the first of `count` values without a producer.
  std::uint32_t new_values(std::size_t count);
  void set_input(const Step& step, std::size_t index, Value value) {
    inputs_[step.first_input + index] = value;
  }
  void replace(Value old, Value with);
  /// All results but a written-back base.
  void replace_results(const Step& step, Value with);
  /// For a step that is left out: its readers get the input that it depends on most.
  void bypass(const Step& step);

  /// Marks as `needed` what only code outside the loop reads.
  void find_needed();
  void remove_unread();

  /// The addresses of the steps' accesses.
  std::vector<AddressSequence> address_sequences() const;

  bool changed = false;
  std::uint32_t iterations = 1;  ///< Of the original loop, which one of this does.
  bool aligned_code = false;     ///< It is laid out anew from the start of a line.

 private:
  struct Definition {
    Step* producer = nullptr;
    std::optional<Value> replacement;
  };

  /// Which steps matter, by their first results.
  class Liveness;

  const WhatIfBasis* basis_;
  /// No chunk grows, so no step moves.
  std::vector<std::vector<Step>> pool_;
  std::vector<Step*> order_;
  std::vector<Value> inputs_;
  std::vector<Definition> values_;
};

}  // namespace cqa::rewriting
