#include "cfg/flow/cycle.h"

#include <algorithm>
#include <set>

namespace cqa::ssa {
namespace {

bool is_operand(const Input& input) {
  return input.use == Use::operand || input.use == Use::addend;
}

/// What the members of a cycle do to the value that goes round.
struct Operations {
  std::set<Reduction> reductions;
  std::set<std::string_view> mnemonics;  ///< Of minima, maxima and logic, which don't mix.
  std::vector<ValueId> comparisons;
  std::set<std::uint64_t> incoming;  ///< The operands that come from outside.
  std::set<std::uint64_t> held;      ///< What its members equal.
  bool replaces = false;             ///< A choice may drop it for something else.
  bool has_others = false;
  bool blends = false;  ///< There is packed logic, as SSE2 selects with.
};

Reduction reduction_step(const Analysis& loop, const Cycle& cycle, ValueId id) {
  const Value& value = loop.graph.values[id];
  const std::span<const Input> inputs = loop.graph.inputs_of(id);
  const auto goes_round = [&](const Input& input) { return is_operand(input) && cycle.holds(input.value); };
  if (std::ranges::count_if(inputs, goes_round) != 1) return Reduction::none;
  const bool is_added = std::ranges::find_if(inputs, goes_round)->use == Use::addend;
  const bool is_binary =
      std::ranges::count_if(inputs, is_operand) > 1 || loop.body.instructions[value.instruction].immediate;
  switch (value.kind) {
    case Kind::sum:
    case Kind::multiply_add: return is_added ? Reduction::sum : Reduction::none;
    case Kind::product: return Reduction::product;
    case Kind::min_max: return Reduction::min_max;
    case Kind::logic: return is_binary ? Reduction::logic : Reduction::none;
    default: return Reduction::none;
  }
}

/// For `value & mask`, where only the value goes round: the mask.
std::optional<std::uint64_t> mask_of(const Analysis& loop, const Cycle& cycle, ValueId id) {
  const std::span<const Input> inputs = loop.graph.inputs_of(id);
  if (loop.graph.values[id].kind != Kind::logic || inputs.size() != 2 ||
      cycle.holds(inputs[0].value) == cycle.holds(inputs[1].value))
    return std::nullopt;
  return loop.graph.values[inputs[cycle.holds(inputs[0].value) ? 1 : 0].value].sum.number();
}

/// The members that select by logic, `(a & mask) | (b & ~mask)`, between two values that go round.
std::set<ValueId> selects_by_logic(const Analysis& loop, const Cycle& cycle) {
  std::set<ValueId> found;
  for (const ValueId id : cycle.members) {
    const std::span<const Input> inputs = loop.graph.inputs_of(id);
    if (loop.graph.values[id].kind != Kind::logic || inputs.size() != 2) continue;
    const std::optional<std::uint64_t> mask = mask_of(loop, cycle, inputs[0].value);
    if (mask && mask == mask_of(loop, cycle, inputs[1].value))
      found.insert({id, inputs[0].value, inputs[1].value});
  }
  return found;
}

Operations operations_of(const Analysis& loop, const Cycle& cycle) {
  Operations found;
  const std::set<ValueId> selects = selects_by_logic(loop, cycle);
  for (const ValueId id : cycle.members) {
    const Value& value = loop.graph.values[id];
    found.held.insert(value.sum.number());
    if (selects.contains(id)) continue;
    if (value.kind == Kind::comparison) {
      found.comparisons.push_back(id);
      continue;
    }
    const bool chooses = value.kind == Kind::join || value.kind == Kind::select;
    // The mask of a vector blend is its third operand.
    const bool has_mask = value.kind == Kind::select && found.comparisons.empty() &&
                          std::ranges::count_if(loop.graph.inputs_of(id), is_operand) == 3;
    unsigned outsiders = 0;
    for (const Input& input : loop.graph.inputs_of(id)) {
      if (cycle.holds(input.value) || (!is_operand(input) && input.use != Use::kept)) continue;
      found.incoming.insert(loop.graph.values[input.value].sum.number());
      ++outsiders;
    }
    found.replaces |= chooses && outsiders > (has_mask ? 1U : 0U);
    if (chooses || !computes(value)) continue;
    const Instruction& instruction = loop.body.instructions[value.instruction];
    const Reduction step = reduction_step(loop, cycle, id);
    const bool is_blend = value.kind == Kind::logic && instruction.packed;
    found.blends |= is_blend;
    found.has_others |= !is_blend && step != Reduction::min_max;
    found.reductions.insert(step);
    if (step == Reduction::min_max || step == Reduction::logic)
      found.mnemonics.insert(instruction.mnemonic());
  }
  return found;
}

/// `if (x > m) m = x`: the value is compared only with what may replace it.
bool keeps_extreme(const Analysis& loop, const Cycle& cycle, const Operations& operations) {
  const auto compares_candidate = [&](ValueId id) {
    return loop.graph.values[id].kind == Kind::comparison &&
           std::ranges::any_of(loop.graph.inputs_of(id), is_operand) &&
           std::ranges::all_of(loop.graph.inputs_of(id), [&](const Input& input) {
             const std::uint64_t number = loop.graph.values[input.value].sum.number();
             return !is_operand(input) || operations.held.contains(number) ||
                    operations.incoming.contains(number);
           });
  };
  return !operations.has_others && std::ranges::all_of(operations.comparisons, compares_candidate) &&
         std::ranges::all_of(cycle.outside_readers, compares_candidate);
}

}  // namespace

bool computes(const Value& value) {
  return value.kind > Kind::copy;
}

Reduction reduction_of(const Analysis& loop, const Cycle& cycle) {
  const Operations operations = operations_of(loop, cycle);
  if (!operations.comparisons.empty() || !cycle.outside_readers.empty()) {
    const bool chooses =
        operations.replaces || operations.blends || operations.reductions.contains(Reduction::min_max);
    const bool compares = !operations.comparisons.empty() || operations.replaces;
    return chooses && compares && keeps_extreme(loop, cycle, operations) ? Reduction::min_max
                                                                         : Reduction::none;
  }
  // A select with nothing to choose from but the value itself counts: `cinc`.
  if (operations.reductions.empty()) return operations.replaces ? Reduction::last_value : Reduction::sum;
  if (operations.reductions.size() > 1 || operations.mnemonics.size() > 1 || operations.replaces)
    return Reduction::none;
  return *operations.reductions.begin();
}

}  // namespace cqa::ssa
