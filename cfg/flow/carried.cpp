// The cycles of the value graph, once each entry is tied to what the iteration before left for it.
#include <algorithm>
#include <map>
#include <utility>

#include "cfg/flow/cycle.h"

namespace cqa::ssa {
namespace {

/// For each value, one that stands for all that it is on a cycle with.
std::vector<Node> components_of(const ValueGraph& graph, std::span<const Entry> hand_overs, bool with_idle) {
  std::vector<Edge> edges;
  edges.reserve(graph.inputs.size() + hand_overs.size());
  for (const Entry& entry : hand_overs) edges.push_back({entry.next, entry.value});
  for (const Input& input : std::span(graph.inputs).subspan(graph.first_loop_input))
    if (with_idle || input.use != Use::idle) edges.push_back({input.value, input.reader});
  return strong_components(graph.size(), edges);
}

class CarriedFinder {
 public:
  CarriedFinder(const Analysis& loop, std::span<const Entry> hand_overs)
      : loop_(loop),
        graph_(loop.graph),
        hand_overs_(hand_overs),
        next_(graph_.size(), no_value),
        component_of_(components_of(graph_, hand_overs, false)) {
    for (const Entry& entry : hand_overs) {
      next_[entry.value] = entry.next;
      if (component_of_[entry.value] != component_of_[entry.next]) continue;
      Cycle& cycle = cycles_[component_of_[entry.value]];
      cycle.component_of = component_of_;
      cycle.entries.push_back(&entry);
    }
    by_component_.resize(graph_.size());
    for (auto& [component, cycle] : cycles_) by_component_[component] = &cycle;
    for (ValueId id = 0; id < graph_.size(); ++id)
      if (Cycle* cycle = cycle_of(id)) cycle->members.push_back(id);
    find_what_matters();
    find_outside_readers();
  }

  std::vector<CarriedValue> find() const {
    std::vector<CarriedValue> carried;
    for (const auto& [component, cycle] : cycles_)
      if (matters_[component] != 0 && variation_of(cycle) != Variation::invariant)
        carried.push_back(describe(cycle));
    for (const Entry& entry : hand_overs_)
      if (is_handed_on(entry)) carried.push_back(describe_handed_on(entry));
    add_false_dependences(carried);
    for (CarriedValue& value : carried) {
      std::ranges::sort(value.instructions);
      value.instructions.erase(std::ranges::unique(value.instructions).begin(), value.instructions.end());
    }
    std::erase_if(carried, [](const CarriedValue& value) { return value.instructions.empty(); });
    std::ranges::sort(carried, {}, [](const CarriedValue& value) {
      return std::tie(value.kind, value.instructions, value.location, value.distance);
    });
    return carried;
  }

 private:
  Cycle* cycle_of(ValueId id) { return by_component_[component_of_[id]]; }

  /// A register that only some paths use as a temporary makes a cycle too, but nothing needs it.
  void find_what_matters() {
    std::vector<Node> roots;
    roots.reserve(graph_.size() / 2);
    for (ValueId id = 0; id < graph_.size(); ++id) {
      const Value& value = graph_.values[id];
      if (value.kind == Kind::branch || value.kind == Kind::call ||
          (computes(value) && cycle_of(id) != nullptr))
        roots.push_back(id);
    }
    for (const Access& access : graph_.accesses) {
      if (loop_.motions.of(access.address) == Variation::invariant) continue;
      const InstructionValues& made = graph_.instructions[access.instruction];
      for (ValueId id = made.first; id < made.end; ++id)
        if (graph_.values[id].kind == Kind::store || graph_.values[id].kind == Kind::load)
          roots.push_back(id);
    }
    matters_ = needed_by(roots);
    std::erase_if(roots, [&](Node id) { return graph_.values[id].kind != Kind::branch; });
    steers_ = needed_by(roots);
  }

  std::vector<std::uint8_t> needed_by(std::vector<Node> open) const {
    std::vector<std::uint8_t> needed(graph_.size());
    for (const Node root : open) needed[root] = 1;
    const auto reach = [&](ValueId id) {
      if (std::exchange(needed[id], 1) == 0) open.push_back(id);
    };
    while (!open.empty()) {
      const Node id = open.back();
      open.pop_back();
      for (const Input& input : graph_.inputs_of(id))
        if (input.use != Use::idle) reach(input.value);
      if (next_[id] != no_value) reach(next_[id]);
    }
    return needed;
  }

  /// Readers are followed through copies, so that a comparison of a copy counts as one of the value.
  void find_outside_readers() {
    std::vector<Cycle*> source(graph_.size());
    for (ValueId id = 0; id < graph_.size(); ++id) {
      const Value& value = graph_.values[id];
      Cycle* const own = cycle_of(id);
      if (value.kind != Kind::comparison) source[id] = own;
      for (const Input& input : graph_.inputs_of(id)) {
        Cycle* const from = source[input.value];
        if (from == nullptr || from == own || input.use == Use::idle || matters_[id] == 0) continue;
        if (own == nullptr && value.kind != Kind::store && input.use != Use::address && !computes(value) &&
            value.sum.number() == graph_.values[input.value].sum.number())
          source[id] = from;
        else
          from->outside_readers.push_back(id);
      }
    }
    for (const Entry& entry : hand_overs_) {
      Cycle* const from = source[entry.next];
      if (from != nullptr && from != cycle_of(entry.value) && matters_[entry.value] != 0)
        from->outside_readers.push_back(entry.value);
    }
  }

  Variation variation_of(const Cycle& cycle) const {
    Variation highest = Variation::invariant;
    for (const Entry* entry : cycle.entries) highest = std::max(highest, loop_.motions.of(entry->value));
    return highest;
  }

  bool moves(const Entry& entry) const {
    return entry.access != nullptr && loop_.motions.of(entry.place) != Variation::invariant;
  }

  std::string location_of(const Entry& entry) const {
    if (entry.access != nullptr) return "[" + address_text(loop_.body.isa, *entry.access) + "]";
    return register_name(loop_.body.isa, graph_.values[entry.value].reg);
  }

  void add_member(ValueId id, CarriedValue& carried) const {
    const Value& value = graph_.values[id];
    carried.conditional |= value.kind == Kind::join || value.kind == Kind::select;
    if (value.instruction == no_instruction) return;
    carried.instructions.push_back(value.instruction);
    carried.through_memory |= value.kind == Kind::store;
    if (!computes(value)) return;
    const Instruction& instruction = loop_.body.instructions[value.instruction];
    ++carried.operations;
    if (value.writes_back) return;
    carried.floating_point |= is_floating_point(instruction.element);
    carried.packed |= instruction.packed && value.kind != Kind::logic && value.kind != Kind::select;
    carried.packed |= instruction.packed && !is_floating_point(instruction.element);
  }

  bool chases(const Cycle& cycle) const {
    return std::ranges::any_of(cycle.members, [&](ValueId id) {
      return graph_.values[id].kind == Kind::load &&
             std::ranges::any_of(graph_.inputs_of(id), [&](const Input& input) {
               return input.use == Use::address && cycle.holds(input.value);
             });
    });
  }

  void set_induction(const Entry& entry, CarriedValue& carried) const {
    carried.kind = CarriedKind::induction;
    carried.step = known_amount(loop_.motions.step_of(graph_.values[entry.value].sum));
    carried.conditional = false;
  }

  CarriedValue describe(const Cycle& cycle) const {
    const Entry& entry = **std::ranges::min_element(cycle.entries, {}, &Entry::distance);
    CarriedValue carried{.location = location_of(entry), .distance = entry.distance};
    for (const ValueId id : cycle.members) add_member(id, carried);
    if (variation_of(cycle) == Variation::linear) {
      set_induction(entry, carried);
    } else if (chases(cycle)) {
      carried.kind = CarriedKind::pointer_chase;
    } else if (std::ranges::none_of(cycle.entries, [&](const Entry* each) { return moves(*each); })) {
      carried.reduction = reduction_of(loop_, cycle);
      if (carried.reduction != Reduction::none) carried.kind = CarriedKind::reduction;
    }
    if (carried.operations == 0) add_replacements(cycle, carried);

    return carried;
  }

  /// Where a branch decides on a new value, the cycle itself holds no instruction. Those that compare and
  /// replace the value stand for it.
  void add_replacements(const Cycle& cycle, CarriedValue& carried) const {
    for (const ValueId id : cycle.members) {
      if (graph_.values[id].kind != Kind::join) continue;
      for (const Input& input : graph_.inputs_of(id))
        if (!cycle.holds(input.value)) add_member(input.value, carried);
    }
    if (carried.reduction != Reduction::min_max) return;
    for (const ValueId id : cycle.outside_readers) add_member(id, carried);
  }

  bool is_handed_on(const Entry& entry) const {
    return component_of_[entry.value] != component_of_[entry.next] && matters_[entry.value] != 0 &&
           loop_.motions.of(entry.value) != Variation::invariant;
  }

  CarriedValue describe_handed_on(const Entry& entry) const {
    CarriedValue carried{
        .kind = CarriedKind::handed_on, .location = location_of(entry), .distance = entry.distance};
    add_member(entry.next, carried);
    // The state of an automaton goes round through the branches that choose the next one.
    for (const Sum::Part& part : graph_.values[entry.next].sum.parts()) {
      if (steers_[entry.value] == 0 || graph_.values[part.value].kind != Kind::join) continue;
      carried.kind = CarriedKind::recurrence;
      for (const Input& input : graph_.inputs_of(part.value)) add_member(input.value, carried);
    }
    if (loop_.motions.of(entry.value) == Variation::linear) set_induction(entry, carried);
    return carried;
  }

  void add_false_dependences(std::vector<CarriedValue>& carried) const {
    if (std::ranges::find(graph_.inputs, Use::idle, &Input::use) == graph_.inputs.end()) return;
    const std::vector<Node> with_idle = components_of(graph_, hand_overs_, true);
    std::map<Node, CarriedValue> found;
    for (ValueId id = 0; id < graph_.size(); ++id) {
      for (const Input& input : graph_.inputs_of(id)) {
        if (input.use != Use::idle || with_idle[input.value] != with_idle[id] ||
            component_of_[input.value] == component_of_[id] || found.contains(with_idle[id]))
          continue;
        const Instruction& merging = loop_.body.instructions[graph_.values[id].instruction];
        if (merging.writes.empty()) continue;
        found[with_idle[id]] = {.kind = CarriedKind::false_dependence,
                                .location = register_name(loop_.body.isa, merging.writes.front().reg)};
      }
    }
    for (ValueId id = 0; id < graph_.size(); ++id)
      if (const auto value = found.find(with_idle[id]); value != found.end()) add_member(id, value->second);
    for (auto& [component, value] : found) carried.push_back(std::move(value));
  }

  const Analysis& loop_;
  const ValueGraph& graph_;
  std::span<const Entry> hand_overs_;
  std::vector<ValueId> next_;  ///< By value: what the iteration before hands to it.
  std::vector<Node> component_of_;
  std::map<Node, Cycle> cycles_;      ///< By component.
  std::vector<Cycle*> by_component_;  ///< The same, to look up quickly.
  std::vector<std::uint8_t> matters_;
  std::vector<std::uint8_t> steers_;  ///< A branch depends on it.
};

}  // namespace

void find_carried_values(const Analysis& loop, std::span<const Entry> hand_overs, DataFlow& flow) {
  flow.carried = CarriedFinder(loop, hand_overs).find();
  // A load that steps its own pointer is on that pointer's cycle, but may be on a more telling one too.
  for (std::uint32_t value = 0; value < flow.carried.size(); ++value) {
    for (const std::uint32_t index : flow.carried[value].instructions) {
      std::optional<std::uint32_t>& own = flow.instructions[index].carried;
      if (!own || (flow.carried[*own].kind == CarriedKind::induction &&
                   flow.carried[value].kind <= CarriedKind::pointer_chase))
        own = value;
    }
  }
}

}  // namespace cqa::ssa
