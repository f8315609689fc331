// What an instruction is for follows from where its result ends up: in an exit test, in an address or in
// data.
#include <algorithm>

#include "cfg/flow/passes.h"
#include "disasm/exact_operation.h"

namespace cqa::ssa {
namespace {

constexpr unsigned for_control = 1;
constexpr unsigned for_address = 2;
constexpr unsigned for_data = 4;

/// Marks the jumps that can leave the loop, and gives those and the ones that close it their purpose.
void mark_loop_jumps(const LoopBody& body, DataFlow& flow) {
  std::vector<Address> starts;
  for (const BodyBlock& block : body.blocks)
    if (block.instruction_count > 0) starts.push_back(body.instructions[block.first_instruction].address);
  std::ranges::sort(starts);
  std::vector<unsigned> ways_past_nested(body.blocks.size());
  std::vector<bool> closes(body.blocks.size());
  for (const Path& path : body.paths) {
    for (const PathStep& step : path)
      if (step.enters_nested_loop) ways_past_nested[step.block] |= step.jumps ? 1U : 2U;
    if (!path.empty()) closes[path.back().block] = true;
  }
  for (std::size_t index = 0; index < body.blocks.size(); ++index) {
    const BodyBlock& block = body.blocks[index];
    if (block.instruction_count == 0) continue;
    const std::uint32_t last = block.first_instruction + block.instruction_count - 1;
    const Instruction& jump = body.instructions[last];
    const bool target_stays =
        (ways_past_nested[index] & 1U) != 0 || std::ranges::binary_search(starts, jump.target);
    const bool next_stays =
        (ways_past_nested[index] & 2U) != 0 || std::ranges::binary_search(starts, jump.end());
    flow.instructions[last].exits = jump.flow == Flow::conditional_jump && !(target_stays && next_stays);
    if (flow.instructions[last].exits || (closes[index] && jump.flow == Flow::jump))
      flow.instructions[last].purpose = Purpose::loop_control;
  }
}

class Needs {
 public:
  Needs(const ValueGraph& graph, std::span<const Entry> hand_overs)
      : graph_(graph), needs_(graph.size()), next_(graph.size(), no_value) {
    for (const Entry& entry : hand_overs) next_[entry.value] = entry.next;
    for (const Input& input : graph.inputs)
      if (input.use == Use::address) add(input.value, for_address);
  }

  /// `value` is needed for that, and so is all that it is made of.
  void add(ValueId value, unsigned need) {
    reach(value, need);
    while (!pending_.empty()) {
      const ValueId id = pending_.back();
      pending_.pop_back();
      reach(next_[id], need);
      for (const Input& input : graph_.inputs_of(id)) {
        // The predicate of an SVE loop counts its iterations.
        if (input.use == Use::condition && graph_.values[id].kind == Kind::copy) continue;
        if (input.use != Use::address && input.use != Use::idle) reach(input.value, need);
      }
    }
  }

  unsigned of(std::uint32_t instruction) const {
    unsigned need = 0;
    for (ValueId id = graph_.instructions[instruction].first; id < graph_.instructions[instruction].end; ++id)
      if (graph_.values[id].instruction == instruction && !graph_.values[id].writes_back) need |= needs_[id];
    return need;
  }

 private:
  void reach(ValueId id, unsigned need) {
    if (id == no_value || (needs_[id] & need) != 0) return;
    needs_[id] |= need;
    pending_.push_back(id);
  }

  const ValueGraph& graph_;
  std::vector<unsigned> needs_;
  std::vector<ValueId> next_;
  std::vector<ValueId> pending_;
};

bool is_in_frame(const DataFlow& flow, std::uint32_t index) {
  const std::optional<std::uint32_t> stream = flow.instructions[index].stream;
  return stream && flow.streams[*stream].region == Region::stack;
}

void add_ends(const Analysis& loop, DataFlow& flow, Needs& needs) {
  for (ValueId id = 0; id < loop.graph.size(); ++id) {
    const Value& value = loop.graph.values[id];
    if (value.kind == Kind::branch && flow.instructions[value.instruction].exits) {
      const bool counts = loop.body.nested_writes.any() ? loop.motions.of(id) != Variation::data
                                                        : loop.motions.is_foreseeable(value.sum);
      flow.exit_depends_on_data |= !counts;
      needs.add(id, counts ? for_control : for_data);
    } else if (value.kind == Kind::branch || value.kind == Kind::call ||
               (value.kind == Kind::store && !is_in_frame(flow, value.instruction))) {
      needs.add(id, for_data);
    }
  }
  // Whatever else nothing needs is a result of the loop. Later instructions come first, since they use the
  // others.
  for (auto index = static_cast<std::uint32_t>(flow.instructions.size()); index-- > 0;) {
    if (needs.of(index) == 0 && loop.body.instructions[index].operation != Operation::prefetch &&
        loop.graph.instructions[index].result != no_value &&
        loop.motions.of(loop.graph.instructions[index].result) > Variation::linear)
      needs.add(loop.graph.instructions[index].result, for_data);
  }
}

Purpose purpose_of(const Instruction& instruction, unsigned need, const InstructionFlow& own, bool in_frame) {
  if ((need & for_control) != 0) return Purpose::loop_control;
  if (need == for_address || ((need & for_address) != 0 && own.result <= Variation::linear))
    return Purpose::address;
  if (instruction.operation == Operation::prefetch) return Purpose::address;
  if (!in_frame || instruction.operation != Operation::move) return Purpose::data;
  return instruction.accesses.front().stores ? Purpose::spill : Purpose::reload;
}

void find_invariants(const Analysis& loop, std::uint32_t index, InstructionFlow& own) {
  const Instruction& instruction = loop.body.instructions[index];
  const InstructionValues& made = loop.graph.instructions[index];
  if (made.result != no_value) own.result = loop.motions.of(made.result);
  const bool by_first = instruction.operation == Operation::divide &&
                        exact_operation(loop.body.isa, instruction) == ExactOperation::reversed;
  std::optional<bool> divisor;
  for (std::uint32_t read = 0; read < std::min<std::size_t>(instruction.reads.size(), 32); ++read) {
    const bool is_invariant =
        loop.motions.of(loop.graph.reads[made.first_read + read]) == Variation::invariant;
    if (is_invariant) own.invariant_reads |= 1U << read;
    const RegisterOperand& operand = instruction.reads[read];
    if (operand.role == Role::data && (by_first ? !divisor : !operand.implicit || !divisor))
      divisor = is_invariant;
  }
  if (!by_first && !instruction.accesses.empty()) divisor = own.invariant_load;
  own.invariant_divisor = instruction.operation == Operation::divide && divisor.value_or(false);
}

}  // namespace

void find_purposes(const Analysis& loop, std::span<const Entry> hand_overs, DataFlow& flow) {
  if (!loop.body.is_function()) mark_loop_jumps(loop.body, flow);
  Needs needs(loop.graph, hand_overs);
  add_ends(loop, flow, needs);
  for (const Access& access : loop.graph.accesses) {
    if (access.loaded != no_value)
      flow.instructions[access.instruction].invariant_load =
          loop.motions.of(access.loaded) == Variation::invariant;
  }
  for (std::uint32_t index = 0; index < flow.instructions.size(); ++index) {
    if (!loop.graph.instructions[index].reached) continue;
    InstructionFlow& own = flow.instructions[index];
    find_invariants(loop, index, own);
    if (own.purpose == Purpose::loop_control) continue;
    const unsigned need = needs.of(index);
    own.feeds_data = (need & for_data) != 0;
    own.purpose = purpose_of(loop.body.instructions[index], need, own, is_in_frame(flow, index));
  }
}

}  // namespace cqa::ssa
