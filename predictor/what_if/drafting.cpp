#include "predictor/what_if/drafting.h"

#include <algorithm>
#include <limits>
#include <map>

#include "predictor/what_if/merged_paths.h"

namespace cqa::rewriting {
namespace {

constexpr Value unwritten{std::numeric_limits<std::uint32_t>::max()};

/// What each location holds: first the registers, then the promoted addresses.
using State = std::vector<Value>;

class Drafter {
 public:
  Drafter(const WhatIfBasis& basis, const DraftPlan& plan) : basis_(basis), plan_(plan), draft_(basis) {
    entered_.reserve(Register::per_file);
    inputs_.reserve(8);
  }

  Draft follow(const Trace& trace) && {
    for (const TraceStep& step : trace) add(step.index, step.jumps, step.enters_nested_loop);
    return finish();
  }

  Draft merge(const std::vector<MergedBlock>& blocks) && {
    draft_.changed = draft_.aligned_code = true;
    all_paths_ = blocks.back().paths;
    std::vector<State> exits;
    for (const MergedBlock& block : blocks) {
      if (!block.predecessors.empty()) join(block, exits);
      paths_ = block.paths;
      for (const std::uint32_t index : block.instructions) add_merged(index, block);
      exits.push_back(state_);
    }
    const auto is_branch = [](const Step* step) { return step->is(Operation::branch); };
    const auto closing = std::find_if(draft_.steps().rbegin(), draft_.steps().rend(), is_branch);
    if (closing != draft_.steps().rend()) (*closing)->jumps = true;
    return finish();
  }

 private:
  struct Test {
    PathSet paths = 0;  ///< That run it.
    Value condition;
    std::uint32_t origin = 0;
  };

  std::size_t location_of(Register reg) const {
    if (reg.file == RegisterFile::x87 && reg.index < 8)
      reg.index = static_cast<std::uint8_t>((reg.index + x87_top_) & 7);
    return reg.slot();
  }
  std::size_t location_at(std::uint64_t address) {
    return promoted_.try_emplace(address, Register::slot_count + promoted_.size()).first->second;
  }

  Value read(const State& state, std::size_t location) {
    if (location < state.size() && state[location] != unwritten) return state[location];
    if (location >= entries_.size()) entries_.resize(location + 1);
    if (!entries_[location]) {
      entries_[location] = {draft_.new_values(1)};
      entered_.push_back(location);
    }
    return entries_[location];
  }
  void write(std::size_t location, Value value) {
    if (location >= state_.size()) state_.resize(location + 1, unwritten);
    state_[location] = value;
  }

  Draft finish() {
    std::ranges::sort(entered_);
    for (const std::size_t location : entered_) {
      const Value last = read(state_, location);
      draft_.replace(entries_[location], {last.id, last.distance + 1});
    }
    draft_.find_needed();
    return std::move(draft_);
  }

  Part part_at(std::uint32_t origin) const {
    return {&basis_.body->instructions[origin], basis_.costs[origin]};
  }

  void read_inputs(Part step) {
    inputs_.clear();
    for (const RegisterOperand& operand : step.instruction->reads)
      inputs_.push_back(read(state_, location_of(operand.reg)));
    if (step.cost->false_dependence && !step.instruction->writes.empty())
      inputs_.push_back(read(state_, location_of(step.instruction->writes.front().reg)));
  }

  void write_results(const Step& step) {
    x87_top_ -= step.instruction->x87_push;
    for (std::size_t index = 0; index < step.instruction->writes.size(); ++index)
      write(location_of(step.instruction->writes[index].reg), step.result(index));
    if (step.instruction->flow != Flow::call && step.instruction->flow != Flow::indirect_call) return;
    for (const Register reg : caller_saved_registers(basis_.body->isa)) write(reg.slot(), {});
  }

  bool only_counts(const Step& step) const {
    const InstructionFlow& flow = draft_.flow_of(step);
    if (step.is(Operation::branch))
      return flow.purpose == Purpose::loop_control && !(flow.exits && basis_.flow->exit_depends_on_data);
    return flow.purpose <= Purpose::address && flow.result <= Variation::linear && !flow.feeds_data &&
           !step.stores() && (!step.loads() || flow.invariant_load);
  }

  /// Returns the step, or null if its access was promoted.
  Step* add(std::uint32_t origin, bool jumps = false, bool enters_nested_loop = false) {
    static const Step blank;
    read_inputs(part_at(origin));
    Step& step = draft_.add(blank, part_at(origin), inputs_);
    step.origin = step.stream_origin = origin;
    step.place = plan_.places[origin];
    step.jumps = jumps;
    step.enters_nested_loop = enters_nested_loop;
    step.counts = only_counts(step);
    write_results(step);
    return is_promoted(step) && promote(step) ? nullptr : &step;
  }

  bool is_promoted(const Step& step) const {
    if (plan_.promotion == Promotion::none || !step.place.is_fixed() || step.is(Operation::branch))
      return false;
    if (step.access()->kind > AccessKind::broadcast || step.instruction->accesses.size() > 1) return false;
    if (plan_.promotion == Promotion::integers) return !uses_vector_unit(*step.instruction);
    const std::optional<std::uint32_t> stream = draft_.flow_of(step).stream;
    return plan_.promotion == Promotion::all ||
           (stream && basis_.flow->streams[*stream].region == Region::stack);
  }

  /// `step` is the last one.
  bool promote(Step& step) {
    draft_.drop_last();
    if (!step.only_transfers()) {
      const std::size_t location = location_at(step.place.address);
      const std::optional<Value> result = draft_.add_on_registers(step, read(state_, location));
      if (result && step.stores()) write(location, *result);
      if (!result) draft_.keep(&step);
      return result.has_value();
    }
    draft_.changed = true;
    const RegisterOperands& operands = step.loads() ? step.instruction->writes : step.instruction->reads;
    const auto count = static_cast<std::uint32_t>(std::ranges::count_if(operands, is_data));
    if (count == 0) write(location_at(step.place.address), {});
    std::uint64_t address = step.place.address;
    for (std::size_t index = 0; index < operands.size(); ++index) {
      if (!is_data(operands[index])) continue;
      if (step.loads()) {
        draft_.replace(step.result(index), read(state_, location_at(address)));
      } else {
        write(location_at(address), draft_.input(step, index));
      }
      address += step.place.size / std::max(count, 1U);
    }
    return true;
  }

  /// The latest test that sends some paths towards `one` and others towards `other`.
  Test test_between(PathSet one, PathSet other) const {
    const auto found = std::ranges::find_if(tests_.rbegin(), tests_.rend(), [&](const Test& test) {
      return (test.paths & one) != 0 && (test.paths & other) != 0;
    });
    return found == tests_.rend() ? Test{} : *found;
  }

  Value select(Value one, Value other, const Test& test) {
    const Step* source = draft_.producer(other) != nullptr ? draft_.producer(other) : draft_.producer(one);
    const bool real = source != nullptr && uses_vector_unit(*source->instruction);
    const Task task{Verb::select, real ? ElementType::f64 : ElementType::i64, 1, plan_.select_set};
    return draft_.make({.origin = test.origin, .merges = true}, task, {one, other, test.condition})
        .value_or(other);
  }

  void join(const MergedBlock& block, const std::vector<State>& exits) {
    state_ = exits[block.predecessors.front().position];
    PathSet joined = block.predecessors.front().paths;
    for (const MergedEdge& edge : std::span(block.predecessors).subspan(1)) {
      const State& other = exits[edge.position];
      const Test test = test_between(joined, edge.paths);
      state_.resize(std::max(state_.size(), other.size()), unwritten);
      for (std::size_t location = 0; location < state_.size(); ++location) {
        if (state_[location] == (location < other.size() ? other[location] : unwritten)) continue;
        const Value ours = draft_.resolve(read(state_, location));
        const Value theirs = draft_.resolve(read(other, location));
        state_[location] = ours == theirs ? ours : select(ours, theirs, test);
      }
      joined |= edge.paths;
    }
  }

  /// A step on other paths that does the same with the same inputs. Compilers copy the end of a loop into
  /// each of its branches.
  Step* find_twin(const Step& step) {
    const auto same_inputs = [&](const Step& twin) {
      for (std::size_t index = 0; index < step.input_count; ++index)
        if (draft_.input(step, index) != draft_.input(twin, index)) return false;
      return true;
    };
    for (auto& [twin, paths] : conditional_) {
      const Instruction& other = *twin->instruction;
      if ((paths & paths_) != 0 || twin->place.address != step.place.address) continue;
      const bool both_store =
          step.stores() && twin->stores() && step.only_transfers() && twin->only_transfers();
      const bool alike = step.is(Operation::branch)
                             ? twin->is(Operation::branch)
                             : twin->cost == step.cost && !step.stores() &&
                                   other.immediate == step.instruction->immediate &&
                                   constant_of(other) == constant_of(*step.instruction);
      const bool is_same = alike && twin->input_count == step.input_count && same_inputs(*twin);
      if (!both_store && !is_same) continue;
      if (both_store) merge_stores(*twin, step, paths);
      paths |= paths_;
      return both_store ? std::exchange(twin, draft_.steps().back()) : twin;
    }
    return nullptr;
  }

  static std::int64_t constant_of(const Instruction& instruction) {
    return instruction.computation ? instruction.computation->constant : 0;
  }

  /// Leaves one store, at the end, of what either would have stored.
  void merge_stores(const Step& earlier, const Step& later, PathSet earlier_paths) {
    const Value chosen =
        select(draft_.operands(earlier).a, draft_.operands(later).a, test_between(earlier_paths, paths_));
    for (Step* step : draft_.take_steps())
      if (step != &earlier) draft_.keep(step);
    inputs_.clear();
    for (std::size_t index = 0; index < later.instruction->reads.size(); ++index)
      inputs_.push_back(is_data(later.instruction->reads[index]) ? chosen : draft_.input(later, index));
    Step& both = draft_.add(later, later, inputs_);
    if ((earlier_paths | paths_) == all_paths_) both.condition.reset();
    for (std::size_t index = 0; index < later.instruction->writes.size(); ++index) {
      draft_.replace(later.result(index), both.result(index));
      if (index < earlier.instruction->writes.size())
        draft_.replace(earlier.result(index), both.result(index));
    }
  }

  void add_merged(std::uint32_t origin, const MergedBlock& block) {
    const Flow flow = part_at(origin).instruction->flow;
    if (flow == Flow::jump) return;
    if (block.splits && flow == Flow::conditional_jump) {
      read_inputs(part_at(origin));
      tests_.push_back({block.paths, inputs_.empty() ? Value{} : inputs_.front(), origin});
      return;
    }
    Step* step = add(origin);
    if (step == nullptr || paths_ == all_paths_) return;
    if (step->stores()) step->condition = test_between(paths_, all_paths_ & ~paths_).condition;
    draft_.drop_last();
    if (const Step* twin = find_twin(*step)) {
      for (std::size_t index = 0; index < step->instruction->writes.size() && !step->stores(); ++index)
        draft_.replace(step->result(index), twin->result(index));
      return;
    }
    draft_.keep(step);
    conditional_.emplace_back(step, paths_);
  }

  const WhatIfBasis& basis_;
  const DraftPlan& plan_;
  Draft draft_;
  State state_ = State(Register::slot_count, unwritten);
  State entries_ = State(Register::slot_count);  ///< What stands for a location's value on entry.
  std::vector<std::size_t> entered_;             ///< The locations that have such a value.
  std::map<std::uint64_t, std::size_t> promoted_;
  std::vector<Value> inputs_;
  int x87_top_ = 0;
  // While merging.
  PathSet all_paths_ = 0;
  PathSet paths_ = 0;  ///< That run the present block.
  std::vector<Test> tests_;
  std::vector<std::pair<Step*, PathSet>> conditional_;
};

}  // namespace

void find_places(const WhatIfBasis& basis, std::size_t path, std::span<Place> places) {
  const Trace& trace = basis.traces[path];
  for (const AddressSequence& sequence : basis.graphs[path].addresses) {
    if (sequence.access != trace[sequence.position].instruction->accesses.data()) continue;
    const std::uint64_t step = sequence.current - sequence.previous;
    places[trace[sequence.position].index] = {sequence.current - (3 * step), step, sequence.size,
                                              sequence.steady};
  }
}

std::optional<Draft> draft_of(const WhatIfBasis& basis, const DraftPlan& plan) {
  if (plan.paths.size() == 1) return Drafter(basis, plan).follow(basis.traces[plan.paths.front()]);
  const std::vector<MergedBlock> blocks = merge_paths(*basis.body, plan.paths);
  if (blocks.empty()) return std::nullopt;
  return Drafter(basis, plan).merge(blocks);
}

}  // namespace cqa::rewriting
