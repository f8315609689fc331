#include <algorithm>

#include "predictor/what_if/rewrites.h"

namespace cqa::rewriting {
namespace {

class Unroller {
 public:
  Unroller(Draft& draft, std::uint32_t copies, bool split_reductions)
      : draft_(draft),
        copies_(copies),
        split_reductions_(split_reductions),
        originals_(draft.value_count()),
        first_value_(draft.new_values(std::size_t{originals_} * copies)) {}

  void add_copy(const Step& step, std::uint32_t copy) {
    const bool last = copy + 1 == copies_;
    if (step.counts && !last) return;
    InlineList<Value, 6> inputs;
    for (std::size_t index = 0; index < step.input_count; ++index)
      inputs.push_back(input_of(step, index, copy));
    Step& added = draft_.add(step, step, inputs);
    added.jumps &= last || draft_.flow_of(step).purpose != Purpose::loop_control;
    added.place.address += copy * step.place.step;
    added.place.step *= copies_;
    if (!step.place.steady) added.place = {};
    for (std::size_t index = 0; index < step.instruction->writes.size(); ++index)
      draft_.replace(value_in(step.result(index).id, copy, 0), added.result(index));
  }

 private:
  Value value_in(std::uint32_t id, std::uint32_t copy, std::uint32_t distance) const {
    return {first_value_ + (copy * originals_) + id, distance};
  }

  bool reduces(const Step& step) const { return draft_.basis().carries(step.origin, CarriedKind::reduction); }

  Value input_of(const Step& step, std::size_t index, std::uint32_t copy) const {
    const Value value = draft_.input(step, index);
    const Step* source = draft_.producer(value);
    if (source == nullptr) return {};
    // Earlier copies see a counter as it was before the only step that it takes.
    if (source->counts) return value_in(value.id, copies_ - 1, copy + 1 == copies_ ? value.distance : 1);
    if (split_reductions_ && (reduces(step) || reduces(*source))) {
      if (value.distance > 0) return value_in(value.id, copy, value.distance);
    }
    const std::uint32_t rounds = (value.distance + copies_ - 1 - copy) / copies_;
    return value_in(value.id, (rounds * copies_) + copy - value.distance, rounds);
  }

  Draft& draft_;
  std::uint32_t copies_;
  bool split_reductions_;
  std::uint32_t originals_;
  std::uint32_t first_value_;
};

/// The copies reach their elements by offsets, so one addition serves them all.
void separate_write_backs(Draft& draft) {
  for (Step* step : draft.take_steps()) {
    const RegisterOperands& writes = step->instruction->writes;
    const bool steps_base = step->only_transfers() && step->access()->kind == AccessKind::plain &&
                            std::ranges::count(writes, Role::write_back, &RegisterOperand::role) == 1;
    if (steps_base && step->loads() && writes.size() == 2) {
      draft.replace_results(*step, load_operand(draft, *step));
      draft.add_write_back(*step);
    } else {
      draft.keep(step);
    }
  }
}

}  // namespace

void unroll(Draft& draft, std::uint32_t copies, bool split_reductions) {
  if (copies <= 1) return;
  separate_write_backs(draft);
  const std::vector<Step*> body = draft.take_steps();
  Unroller unroller(draft, copies, split_reductions);
  for (std::uint32_t copy = 0; copy < copies; ++copy)
    for (const Step* step : body) unroller.add_copy(*step, copy);
  draft.iterations *= copies;
  draft.changed = draft.aligned_code = true;
}

}  // namespace cqa::rewriting
