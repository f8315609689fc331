#include "predictor/what_if/draft.h"

#include <algorithm>
#include <ranges>

namespace cqa::rewriting {
namespace {

bool has_effect(const Step& step) {
  return step.needed || step.stores() || step.instruction->writes.empty() || step.is(Operation::branch);
}

Value operand_for(Placeholder placeholder, const Operands& operands) {
  switch (placeholder) {
    case Placeholder::a: return operands.a;
    case Placeholder::b: return operands.b;
    case Placeholder::c: return operands.c;
    case Placeholder::base: return operands.base;
    case Placeholder::index: return operands.index;
    case Placeholder::none: break;
  }
  return {};
}

}  // namespace

Addressing addressing_of(const Step& step) {
  if (step.access() == nullptr) return Addressing::none;
  return step.access()->index ? Addressing::indexed : Addressing::base;
}

Draft::Draft(const WhatIfBasis& basis) : basis_(&basis) {
  // Enough for most rewrites of a path.
  const std::size_t steps = 8 + (basis.traces.empty() ? 0 : 2 * basis.traces.front().size());
  order_.reserve(steps);
  inputs_.reserve(2 * steps);
  values_.reserve(2 * steps);
  values_.emplace_back();
}

std::vector<Step*> Draft::take_steps() {
  std::vector<Step*> taken = order_;
  order_.clear();
  return taken;
}

const Stream* Draft::stream_of(const Step& step) const {
  const std::optional<std::uint32_t> stream = basis_->flow->instructions[step.stream_origin].stream;
  return stream && step.access() != nullptr ? &basis_->flow->streams[*stream] : nullptr;
}

Operands Draft::operands(const Step& step) const {
  Operands found;
  if (step.cost->ignores_inputs) return found;
  bool has_base = false;
  for (std::size_t index = 0; index < step.instruction->reads.size(); ++index) {
    const RegisterOperand& read = step.instruction->reads[index];
    const Value value = input(step, index);
    if (read.role == Role::address) {
      (std::exchange(has_base, true) ? found.index : found.base) = value;
    } else if (read.role == Role::accumulator || read.reg.file == RegisterFile::flags ||
               (read.role == Role::mask && !found.c)) {
      found.c = value;
    } else if (read.role == Role::data || (read.role == Role::merge && step.is(Operation::shuffle))) {
      found.add(value);
    }
  }
  return found;
}

std::uint32_t Draft::new_values(std::size_t count) {
  const std::uint32_t first = value_count();
  values_.resize(first + count);
  return first;
}

Step& Draft::add(const Step& like, Part part, std::span<const Value> inputs) {
  constexpr std::size_t steps_in_chunk = 128;
  if (pool_.empty() || pool_.back().size() == steps_in_chunk) pool_.emplace_back().reserve(steps_in_chunk);
  Step& step = pool_.back().emplace_back(like);
  static_cast<Part&>(step) = part;
  step.first_input = static_cast<std::uint32_t>(inputs_.size());
  step.input_count = static_cast<std::uint32_t>(inputs.size());
  for (const Value input : inputs) inputs_.push_back(input);
  // Even a step without results takes a number, by which it can be marked.
  step.first_result = value_count();
  for (std::size_t left = std::max<std::size_t>(part.instruction->writes.size(), 1); left > 0; --left)
    values_.emplace_back().producer = &step;
  order_.push_back(&step);
  return step;
}

std::optional<Value> Draft::make(const Step& like, const Task& task, const Operands& operands, Place place) {
  const std::vector<Part>& parts = basis_->toolbox->recipe(task);
  if (parts.empty()) return std::nullopt;
  changed = true;
  Step model{.origin = like.origin,
             .stream_origin = like.stream_origin,
             .place = place,
             .merges = like.merges,
             .contiguous = like.contiguous};
  const std::size_t first = order_.size();
  const auto source_of = [&](Register reg) {
    for (const Step* earlier : std::span(order_).subspan(first) | std::views::reverse) {
      const RegisterOperands& writes = earlier->instruction->writes;
      for (std::size_t index = writes.size(); index-- > 0;)
        if (writes[index].reg.slot() == reg.slot()) return earlier->result(index);
    }
    return operand_for(placeholder_of(reg), operands);
  };
  for (const Part& part : parts) {
    InlineList<Value, 6> inputs;
    for (const RegisterOperand& read : part.instruction->reads) inputs.push_back(source_of(read.reg));
    model.needed = like.needed && &part == &parts.back();
    add(model, part, inputs);
  }
  return order_.back()->result();
}

std::optional<Value> Draft::add_on_registers(const Step& step, Value loaded) {
  const RegisterPart& form = basis_->toolbox->register_form(step);
  if (form.part.instruction == nullptr) return std::nullopt;
  changed = true;
  const RegisterOperands& reads = step.instruction->reads;
  std::vector<Value> inputs;
  std::size_t next = 0;
  for (const RegisterOperand& read : form.part.instruction->reads) {
    while (next < reads.size() && reads[next].role == Role::address) ++next;
    const bool stands_in = read.reg.slot() == form.stand_in.slot();
    inputs.push_back(stands_in ? loaded : next < reads.size() ? input(step, next++) : Value{});
  }
  Step& added = add(step, form.part, inputs);
  added.place = {};
  const std::size_t results = added.instruction->writes.size();
  const std::size_t shift = step.stores() ? 1 : 0;
  for (std::size_t index = 0; index < step.instruction->writes.size() && index + shift < results; ++index)
    replace(step.result(index), added.result(index + shift));
  return added.result();
}

void Draft::add_write_back(const Step& step) {
  const RegisterOperands& writes = step.instruction->writes;
  const auto* const base = std::ranges::find(writes, Role::write_back, &RegisterOperand::role);
  if (base == writes.end()) return;
  const Task task{Verb::add, ElementType::i64, 1, basis_->present_unit().set};
  const Value sum = make({.origin = step.origin}, task, {.a = operands(step).base}).value_or(Value{});
  replace(step.result(static_cast<std::size_t>(base - writes.begin())), sum);
  if (sum) order_.back()->counts = true;
}

void Draft::replace(Value old, Value with) {
  // A value that is only ever copied from itself is a constant.
  const Value resolved = resolve(with);
  values_[old.id].replacement = resolved.id == old.id ? Value{} : resolved;
}

void Draft::replace_results(const Step& step, Value with) {
  for (std::size_t index = 0; index < step.instruction->writes.size(); ++index)
    if (step.instruction->writes[index].role != Role::write_back) replace(step.result(index), with);
}

void Draft::bypass(const Step& step) {
  changed = true;
  const Operands read = operands(step);
  const std::optional<std::uint32_t> cycle = flow_of(step).carried;
  Value chosen;
  for (const Value value : {read.a, read.b, read.c}) {
    const Step* source = producer(value);
    if (source != nullptr && (!chosen || (cycle && flow_of(*source).carried == cycle))) chosen = value;
  }
  replace_results(step, chosen);
  if (Step* source = producer(chosen)) source->needed |= step.needed;
}

class Draft::Liveness {
 public:
  explicit Liveness(const Draft& draft) : draft_(draft), live_(draft.values_.size()) {
    open_.reserve(draft.order_.size());
    for (const Step* step : draft.order_)
      if (has_effect(*step)) add(*step);
  }

  bool has(const Step& step) const { return live_[step.first_result] != 0; }
  /// With all that it needs.
  void add(const Step& root) {
    for (reach(&root); !open_.empty();) {
      const Step& step = *open_.back();
      open_.pop_back();
      for (const Value input : std::span(draft_.inputs_).subspan(step.first_input, step.input_count))
        reach(draft_.producer(input));
      if (step.condition) reach(draft_.producer(*step.condition));
    }
  }

 private:
  void reach(const Step* step) {
    if (step != nullptr && std::exchange(live_[step->first_result], 1) == 0) open_.push_back(step);
  }

  const Draft& draft_;
  std::vector<std::uint8_t> live_;
  std::vector<const Step*> open_;
};

void Draft::find_needed() {
  Liveness live(*this);
  for (Step* step : order_ | std::views::reverse) {
    if (live.has(*step) || step->merges) continue;
    step->needed = true;
    live.add(*step);
  }
}

void Draft::remove_unread() {
  const Liveness live(*this);
  std::erase_if(order_, [&](const Step* step) { return !live.has(*step); });
}

std::vector<AddressSequence> Draft::address_sequences() const {
  std::vector<AddressSequence> sequences;
  sequences.reserve(order_.size() / 2);
  for (std::uint32_t position = 0; position < order_.size(); ++position) {
    const Step& step = *order_[position];
    if ((!step.loads() && !step.stores()) || step.access()->kind == AccessKind::gather) continue;
    constexpr std::uint64_t line_bytes = 64;
    const Place place = step.place.size != 0
                            ? step.place
                            : Place{std::uint64_t{position + 1} << 44U, line_bytes,
                                    step.access()->size.at(basis_->core->summary.vector_bits), true};
    // As follow_addresses() gives them: in the third iteration and in the fourth.
    sequences.push_back({position, step.access(), place.size, place.address + (2 * place.step),
                         place.address + (3 * place.step), place.steady});
  }
  return sequences;
}

}  // namespace cqa::rewriting
