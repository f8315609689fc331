// A value is settled once all that it depends on is. An induction variable depends only on its step, so what
// stays unsettled is on some other cycle, or behind one.
#include "cfg/flow/motion.h"

#include <algorithm>
#include <bit>

namespace cqa::ssa {
namespace {

// Each sweep gets past one more register or address that hands a value on.
constexpr int max_sweeps = 12;

struct Unsettled {
  ValueId id = no_value;
  const Entry* entry = nullptr;  ///< If it is one.
};

/// Takes the values in order, and drops those for which `finish` holds, as long as there are some.
void sweep_over(std::vector<Unsettled>& values, int sweeps, const auto& finish) {
  for (; sweeps > 0; --sweeps) {
    std::size_t kept = 0;
    for (const Unsettled& value : values)
      if (!finish(value)) values[kept++] = value;
    if (kept == values.size()) return;
    values.resize(kept);
  }
}

}  // namespace

Motions::Motions(const ValueGraph& graph, const LoopBody& body)
    : graph_(graph), body_(body), motions_(graph.size()) {
  lines_.reserve(graph.size() / 4);
  std::vector<Unsettled> left;
  left.reserve(graph.size() / 2);
  const auto settle = [&](const Unsettled& value) {
    return motions_[value.id].settled =
               value.entry != nullptr ? settle_entry(*value.entry) : settle_result(value.id);
  };
  auto entry = graph.entries.begin();
  for (ValueId id = 0; id < graph.size(); ++id) {
    const Unsettled value{id, graph.values[id].is_entry() ? &*entry++ : nullptr};
    if (!settle(value)) left.push_back(value);
  }
  sweep_over(left, max_sweeps - 1, settle);
  // What is left is irregular, unless loaded data reaches it.
  sweep_over(left, max_sweeps, [&](const Unsettled& value) {
    if (is_reached_by_data(value.id, value.entry)) motions_[value.id].variation = Variation::data;
    return motions_[value.id].variation == Variation::data;
  });
}

bool Motions::settled(const Sum& sum) const {
  return std::ranges::all_of(sum.parts(),
                             [&](const Sum::Part& part) { return motions_[part.value].settled; });
}

Variation Motions::of(const Sum& sum) const {
  Variation highest = Variation::invariant;
  for (const Sum::Part& part : sum.parts()) highest = std::max(highest, motions_[part.value].variation);
  return highest;
}

bool Motions::is_foreseeable(const Sum& sum) const {
  return std::ranges::all_of(sum.parts(),
                             [&](const Sum::Part& part) { return motions_[part.value].is_foreseeable(); });
}

Sum Motions::step_of(const Sum& sum) const {
  Sum step;
  for (const auto& [value, factor] : sum.parts()) {
    if (motions_[value].line) step.add(lines_[*motions_[value].line].step, static_cast<std::int64_t>(factor));
  }
  return step;
}

Sum Motions::origin_of(const Sum& sum) const {
  Sum origin;
  origin.shift(sum.constant());
  for (const auto& [value, factor] : sum.parts()) {
    const std::optional<std::uint32_t> line = motions_[value].line;
    origin.add(line ? lines_[*line].origin : Sum::of(value), static_cast<std::int64_t>(factor));
  }
  return origin;
}

void Motions::set_linear(ValueId value, const Sum& origin, const Sum& step) {
  motions_[value].variation = Variation::linear;
  motions_[value].line = static_cast<std::uint32_t>(lines_.size());
  lines_.push_back({origin, step});
}

bool Motions::settle_entry(const Entry& entry) {
  Variation& variation = motions_[entry.value].variation;
  const bool in_memory = entry.access != nullptr;
  if (in_memory && !settled(entry.place)) return false;
  // Nothing is known to stay the same from one call of a function to the next.
  if (body_.is_function() || (in_memory && of(entry.place) != Variation::invariant)) {
    variation = Variation::data;
    return true;
  }
  const Sum next = entry.next == no_value ? Sum::of(entry.value) : graph_.values[entry.next].sum;
  const bool counts = next.factor_of(entry.value) == 1;
  const Sum rest = counts ? Sum(next).add(Sum::of(entry.value), -1) : next;
  if (!settled(rest)) return false;
  variation = of(rest);
  if (!counts) {
    // It lags behind another value. One that lags behind an invariant differs in the first iteration only.
    if (variation == Variation::linear)
      set_linear(entry.value, origin_of(rest).add(step_of(rest), -1), step_of(rest));
  } else if (variation != Variation::invariant) {
    variation = std::max(variation, Variation::irregular);
  } else if (rest.number() != 0 || !in_memory) {
    set_linear(entry.value, in_memory ? Sum::of(entry.value) : entry.place, rest);
    if (rest.number() == 0) variation = Variation::invariant;
  }
  return true;
}

Variation Motions::highest_input(ValueId id) const {
  Variation highest = Variation::invariant;
  for (const Input& input : graph_.inputs_of(id))
    if (input.use != Use::idle) highest = std::max(highest, of(input.value));
  return highest;
}

/// For a value that is no sum, and of whose inputs only `input` changes.
void Motions::follow_linear_input(ValueId id, const Input& input) {
  const Value& value = graph_.values[id];
  const std::span<const Input> inputs = graph_.inputs_of(id);
  const Sum& source = graph_.values[input.value].sum;
  const Sum step = step_of(source);
  const std::int64_t immediate = body_.instructions[value.instruction].immediate.value_or(1);
  const auto divides_step = [&](std::uint64_t power) {
    return static_cast<std::uint64_t>(step.constant()) % power == 0 &&
           std::ranges::all_of(step.parts(), [&](const Sum::Part& part) { return part.factor % power == 0; });
  };
  if (value.response == Response::offset) {
    if (divides_step(std::bit_ceil(static_cast<std::uint64_t>(immediate) + 1)))
      set_linear(id, origin_of(source).shift(immediate), step);
  } else if (value.response == Response::rounded) {
    if (!step.is_constant()) set_linear(id, origin_of(source), step);
  } else if (value.response == Response::shifted_right) {
    if (immediate > 0 && immediate < 63 && step.is_constant() && divides_step(std::uint64_t{1} << immediate))
      set_linear(id, Sum::of(id), Sum().shift(step.constant() >> immediate));
  } else if (value.kind == Kind::product && inputs.size() == 2 && step.is_constant()) {
    const Sum& other = graph_.values[inputs[&input == inputs.data() ? 1 : 0].value].sum;
    const Sum symbols = Sum(other).shift(-other.constant());
    set_linear(id, Sum::of(id), symbols.is_constant() ? Sum::of(id) : Sum().add(symbols, step.constant()));
  } else if (value.response == Response::proportional || &input == inputs.data()) {
    // The value itself stands for its step, which is not known.
    set_linear(id, Sum::of(id), Sum::of(id));
  }
}

bool Motions::settle_result(ValueId id) {
  const Value& value = graph_.values[id];
  Variation& variation = motions_[id].variation;
  if (value.kind == Kind::call) variation = Variation::data;
  if (value.kind == Kind::call || value.kind == Kind::nested_result) return true;
  const Input* moving = nullptr;
  unsigned moving_count = 0;
  Variation highest = Variation::invariant;
  bool foreseeable = value.kind != Kind::join;
  for (const Input& input : graph_.inputs_of(id)) {
    if (input.use == Use::idle) continue;
    Variation own = Variation::invariant;
    for (const Sum::Part& part : graph_.values[input.value].sum.parts()) {
      const Motion& motion = motions_[part.value];
      if (!motion.settled) return false;
      own = std::max(own, motion.variation);
      foreseeable &= motion.is_foreseeable();
    }
    highest = std::max(highest, own);
    moving = own == Variation::invariant ? moving : &input;
    moving_count += own == Variation::invariant ? 0 : 1;
  }
  variation = highest == Variation::invariant && value.kind != Kind::join
                  ? highest
                  : std::max(highest, Variation::irregular);
  motions_[id].foreseeable = foreseeable;
  if (highest != Variation::linear || value.kind == Kind::join) return true;
  // Comparing counters is as foreseeable as they are. A sum that is too long to spell out is linear too.
  const bool is_long_sum = value.kind == Kind::sum && body_.instructions[value.instruction].computation &&
                           value.sum.factor_of(id) == 1;
  if (value.kind == Kind::comparison || value.kind == Kind::branch) {
    set_linear(id, Sum::of(id), Sum::of(id));
  } else if (is_long_sum) {
    const std::span<const Term> terms = body_.instructions[value.instruction].computation->summands();
    Sum step;
    for (std::size_t term = 0; term < terms.size(); ++term) {
      if (terms[term].bits < 32) return true;
      step.add(step_of(graph_.values[graph_.inputs_of(id)[term].value].sum), terms[term].factor);
    }
    set_linear(id, Sum::of(id), step);
  } else if (moving_count == 1 && value.response != Response::irregular) {
    follow_linear_input(id, *moving);
  }
  return true;
}

bool Motions::is_reached_by_data(ValueId id, const Entry* entry) const {
  if (entry == nullptr) return highest_input(id) == Variation::data;
  return (entry->access != nullptr && of(entry->place) != Variation::invariant) ||
         (entry->next != no_value && of(entry->next) == Variation::data);
}

}  // namespace cqa::ssa
