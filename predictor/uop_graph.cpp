#include "predictor/uop_graph.h"

#include <algorithm>
#include <array>
#include <limits>

#include "predictor/wiring.h"

namespace cqa {
namespace {

constexpr std::uint32_t no_node = std::numeric_limits<std::uint32_t>::max();

/// Where a register's current value comes from.
struct Producer {
  std::uint32_t node = no_node;
  std::uint32_t distance = 0;
  double latency = 0;
  Domain domain = Domain::general;
  bool multiplies = false;
};

/// Whether the two load the low and the high half of one register from adjacent addresses.
bool load_both_halves(const Instruction& low, const Instruction& high) {
  const auto merges_a_half = [](const Instruction& one) {
    return one.accesses.size() == 1 && one.accesses.front().loads && one.accesses.front().size.value == 8 &&
           one.flops.value == 0 && one.writes.size() == 1 &&
           one.writes.front().reg.file == RegisterFile::vector &&
           std::ranges::find(one.reads, Role::merge, &RegisterOperand::role) != one.reads.end();
  };
  if (!merges_a_half(low) || !merges_a_half(high)) return false;
  const MemoryAccess& first = low.accesses.front();
  const MemoryAccess& second = high.accesses.front();
  return low.writes.front().reg == high.writes.front().reg && first.base == second.base &&
         first.index == second.index && first.displacement + 8 == second.displacement;
}

std::vector<PlacedInstruction> place_instructions(const Trace& trace,
                                                  std::span<const InstructionCost* const> costs,
                                                  const Wiring* wiring, const CoreModel& core) {
  std::vector<PlacedInstruction> placed;
  placed.reserve(trace.size());
  for (const TraceStep& step : trace) {
    const WiredStep* wired = wiring != nullptr ? &wiring->steps[placed.size()] : nullptr;
    const InstructionCost* cost = wired != nullptr ? wired->cost : costs[step.index];
    PlacedInstruction& next = placed.emplace_back();
    next.step = step;
    next.cost = cost;
    next.slots = cost->slots;
    next.fetched_slots = cost->fetched_slots;
    next.address = wired != nullptr ? wired->address : step.instruction->address;
    next.ignores_inputs = cost->ignores_inputs;
    if (placed.size() > 1) {
      PlacedInstruction& before = placed[placed.size() - 2];
      if (!before.ends_fusion && before.end() == next.address &&
          (before.cost->starts_fusions & cost->ends_fusions) != 0) {
        before.starts_fusion = next.ends_fusion = true;
        --next.slots;
        --next.fetched_slots;
      }
      before.ignores_inputs |= core.renaming.joins_half_loads && cost->loads && cost->computes &&
                               before.cost->loads &&
                               load_both_halves(*before.step.instruction, *step.instruction);
    }
  }
  return placed;
}

class GraphBuilder {
 public:
  GraphBuilder(const Trace& trace, std::span<const InstructionCost* const> costs, const Wiring* wiring,
               const CoreModel& core)
      : core_(core),
        wiring_(wiring),
        stored_by_(trace.size(), no_node),
        producers_(wiring != nullptr ? wiring->value_count : Register::slot_count) {
    graph_.core = &core;
    graph_.uops.reserve(3 * trace.size());
    graph_.origins.reserve(3 * trace.size());
    graph_.inputs.reserve(3 * trace.size());
    if (wiring == nullptr)
      graph_.addresses = follow_addresses(trace, core.summary.isa, core.summary.vector_bits);
    if (wiring == nullptr) own_effects_ = find_access_effects(trace, graph_.addresses, core);
    effects_ = wiring != nullptr ? wiring->effects : own_effects_;
    graph_.instructions = place_instructions(trace, costs, wiring, core);
    for (std::size_t position = 0; position < trace.size(); ++position) {
      graph_.instructions[position].split_share =
          std::max(effects_[position].load_splits, effects_[position].store_splits);
      if (trace[position].instruction->data_bits.value >= 512) closed_to_vectors_ = core.closed_by_512_bits;
    }
  }

  /// The first pass only finds out which node last writes each register and each location. The second can
  /// then link the first uses of an iteration to those.
  UopGraph build() && {
    add_iteration<false>();
    graph_.nodes.reserve(node_count_);
    add_iteration<true>();
    return std::move(graph_);
  }

 private:
  template <bool links>
  [[gnu::flatten]] void add_iteration() {
    x87_top_ = 0;
    node_count_ = 0;
    for (position_ = 0; position_ < graph_.instructions.size(); ++position_) {
      placed_ = &graph_.instructions[position_];
      if (swaps_x87_registers()) {
        add_swap<links>();
      } else {
        add_instruction<links>();
      }
      if (wiring_ == nullptr && placed().step.calls()) forget_caller_saved();
    }
  }

  const PlacedInstruction& placed() const { return *placed_; }
  const Instruction& instruction() const { return *placed().step.instruction; }
  const InstructionCost& cost() const { return *placed().cost; }

  Producer& producer_of(Register reg) {
    if (reg.file == RegisterFile::x87 && reg.index < 8)
      reg.index = static_cast<std::uint8_t>((reg.index + x87_top_) & 7);
    return producers_[reg.slot()];
  }

  /// Of the register that the instruction reads, or else of the old value of its destination.
  Producer source_of(Register reg, const RegisterOperand* read = nullptr) {
    if (wiring_ == nullptr) return producer_of(reg);
    const RegisterOperands& reads = instruction().reads;
    const auto slot_of = [](const RegisterOperand& operand) { return operand.reg.slot(); };
    const auto index = static_cast<std::size_t>(
        read != nullptr ? read - reads.data()
                        : std::ranges::find(reads, reg.slot(), slot_of) - reads.begin());
    const std::span<const LoopValue> values = wiring_->steps[position_].reads;
    if (index >= values.size()) return {};
    Producer producer = producers_[values[index].id];
    producer.distance = std::max(producer.distance, values[index].distance);
    return producer;
  }
  Producer source_of(const RegisterOperand& read) { return source_of(read.reg, &read); }

  Producer& target_of(const RegisterOperand& write) {
    if (wiring_ == nullptr) return producer_of(write.reg);
    return producers_[wiring_->steps[position_].first_result + (&write - instruction().writes.data())];
  }

  void forget_caller_saved() {
    for (const Register reg : caller_saved_registers(core_.summary.isa)) producers_[reg.slot()] = {};
  }

  void open_node(Stage stage, double latency) {
    graph_.nodes.push_back({.position = position_,
                            .stage = stage,
                            .latency = latency,
                            .first_uop = static_cast<std::uint32_t>(graph_.uops.size()),
                            .first_input = static_cast<std::uint32_t>(graph_.inputs.size())});
  }

  void add_uops(const std::vector<Uop>& uops, double share = 1, PortMask closed = 0) {
    if (share == 0) return;
    for (const Uop& uop : uops) {
      const PortMask open = uop.ports & ~closed;
      graph_.uops.push_back({open == 0 ? uop.ports : open, uop.cycles * share});
      graph_.origins.push_back({placed().step.index, graph_.nodes.back().stage, cost().activity});
      ++graph_.nodes.back().uop_count;
    }
  }

  void add_input(const Dependence& input) {
    // Calls of a function are taken to be independent of each other.
    if (input.from == no_node || (input.distance > 0 && graph_.instructions.back().step.leaves_function))
      return;
    graph_.inputs.emplace_back(input).to = static_cast<std::uint32_t>(graph_.nodes.size() - 1);
    ++graph_.nodes.back().input_count;
  }

  void read_from(const Producer& producer, Register reg, double adjustment = 0) {
    add_input({producer.node, producer.distance, producer.latency + adjustment, reg});
  }

  void read_register(Register reg) { read_from(source_of(reg), reg); }

  void read_address() {
    for (const RegisterOperand& read : instruction().reads) {
      if (read.role == Role::address) read_from(source_of(read), read.reg);
    }
  }

  /// Reads everything but the address.
  void read_data() {
    for (const RegisterOperand& read : instruction().reads) {
      if (read.role == Role::address) continue;
      const Producer producer = source_of(read);
      double adjustment = cost().eliminated ? 0 : bypass(producer.domain);
      // An addend can come late only over the short path from another multiplier or accumulator.
      if (read.role == Role::accumulator && producer.multiplies)
        adjustment += cost().accumulator_latency - cost().latency;
      if (read.role == Role::merge && cost().merge_latency)
        adjustment += *cost().merge_latency - cost().latency;
      read_from(producer, read.reg, adjustment);
    }
    if (cost().false_dependence && !instruction().writes.empty())
      read_register(instruction().writes.front().reg);
  }

  double bypass(Domain from) const {
    return core_.bypass[static_cast<std::size_t>(from)][static_cast<std::size_t>(cost().domain)];
  }

  void add_load() {
    const AccessEffects& effects = effects_[position_];
    open_node(Stage::load, cost().load_latency);
    add_uops(cost().uops_of(Stage::load));
    add_uops(core_.memory.split_load_uops, effects.load_splits);
    read_address();
    for (const Forwarding& forwarding : effects.forwardings) {
      add_input({.from = stored_by_[forwarding.store_position],
                 .distance = forwarding.distance,
                 .latency = forwarding.latency - cost().load_latency,
                 .through_memory = true});
    }
  }

  void add_compute(std::uint32_t load) {
    open_node(Stage::compute, cost().latency);
    const std::optional<std::vector<Uop>>& taken = core_.front_end.taken_branch_uops;
    const bool taken_jump = placed().step.jumps && (instruction().flow == Flow::jump ||
                                                    instruction().flow == Flow::conditional_jump);
    // A fused pair runs as its second instruction.
    if (!placed().starts_fusion) {
      const bool closes = closed_to_vectors_ != 0 && cost().uses_vector_unit;
      add_uops(taken_jump && taken ? *taken : cost().uops_of(Stage::compute), 1,
               closes ? closed_to_vectors_ : 0);
    }
    add_input({load, 0, cost().load_latency + bypass(Domain::load)});
    if (!placed().ignores_inputs) read_data();
  }

  bool has_store_address() const { return !cost().uops_of(Stage::store_address).empty(); }

  void add_store(std::uint32_t compute) {
    const AccessEffects& effects = effects_[position_];
    if (has_store_address()) {
      open_node(Stage::store_address, 1);
      add_uops(cost().uops_of(Stage::store_address));
      read_address();
    }
    open_node(Stage::store_data, 1);
    add_uops(cost().uops_of(Stage::store_data));
    add_uops(core_.memory.split_store_uops, effects.store_splits);
    add_uops(core_.memory.commit_uops, effects.commits);
    read_address();
    if (compute == no_node) read_data();
    add_input({compute, 0, cost().latency});
  }

  /// The updated base does not wait for the access.
  void add_write_back(Register base) {
    open_node(Stage::compute, core_.renaming.write_back_latency);
    read_register(base);
    for (const MemoryAccess& access : instruction().accesses) {
      if (access.step_register) read_register(access.step_register);
    }
  }

  /// The value that the instruction leaves in its first destination.
  Producer result_of(std::uint32_t load, std::uint32_t compute) {
    if (compute == no_node) return {.node = load, .latency = cost().load_latency, .domain = Domain::load};
    const RegisterOperands& reads = instruction().reads;
    if (cost().eliminated && !reads.empty()) {
      const Producer source = source_of(reads.front());
      return {.node = compute, .domain = source.domain, .multiplies = source.multiplies};
    }
    return {
        .node = compute, .latency = cost().latency, .domain = cost().domain, .multiplies = cost().multiplies};
  }

  template <bool links>
  void add_instruction() {
    const std::uint32_t load = cost().loads ? node_count_++ : no_node;
    const std::uint32_t compute = cost().computes ? node_count_++ : no_node;
    if (cost().stores) {
      node_count_ += has_store_address() ? 1 : 0;
      stored_by_[position_] = node_count_++;
    }
    if constexpr (links) {
      if (cost().loads) add_load();
      if (cost().computes) add_compute(load);
      if (cost().stores) add_store(compute);
    }

    Producer result = result_of(load, compute);
    result.distance = links ? 0 : 1;
    x87_top_ -= instruction().x87_push;
    for (const RegisterOperand& write : instruction().writes) {
      Producer& target = target_of(write);
      if (write.role == Role::write_back) {
        if constexpr (links) add_write_back(write.reg);
        target = {node_count_++, result.distance, core_.renaming.write_back_latency};
        continue;
      }
      const bool is_second = &write != &instruction().writes.front() && write.reg.file != RegisterFile::flags;
      target = result;
      if (is_second && compute != no_node) target.latency = cost().second_result_latency;
    }
  }

  bool swaps_x87_registers() const {
    const auto on_stack = [](const RegisterOperand& operand) {
      return operand.reg.file == RegisterFile::x87;
    };
    return instruction().writes.size() >= 2 && instruction().operation == Operation::move &&
           instruction().reads.size() >= 2 && on_stack(instruction().reads[1]) &&
           on_stack(instruction().writes[1]);
  }

  /// `fxch` only renames, and must not tie its two chains together.
  template <bool links>
  void add_swap() {
    std::array<Producer, 2> swapped;
    for (std::size_t side = 0; side < swapped.size(); ++side) {
      swapped[side] = {node_count_++, links ? 0U : 1U};
      if (!links) continue;
      open_node(Stage::compute, 0);
      read_register(instruction().reads[side].reg);
    }
    for (std::size_t side = 0; side < swapped.size(); ++side)
      target_of(instruction().writes[side]) = swapped[side];
  }

  const CoreModel& core_;
  const Wiring* wiring_;                    ///< Null if the instructions' own registers and addresses hold.
  std::vector<AccessEffects> own_effects_;  ///< If there is no wiring.
  // By position.
  std::span<const AccessEffects> effects_;
  std::vector<std::uint32_t> stored_by_;  ///< The node that holds the data of its store.
  PortMask closed_to_vectors_ = 0;
  UopGraph graph_;
  std::vector<Producer> producers_;  ///< By register, or by value.
  std::uint32_t position_ = 0;
  const PlacedInstruction* placed_ = nullptr;
  std::uint32_t node_count_ = 0;  ///< In this pass.
  int x87_top_ = 0;
};

}  // namespace

UopGraph build_uop_graph(const Trace& trace, std::span<const InstructionCost* const> costs,
                         const CoreModel& core) {
  return GraphBuilder(trace, costs, nullptr, core).build();
}

UopGraph build_uop_graph(const Trace& trace, const Wiring& wiring, const CoreModel& core) {
  return GraphBuilder(trace, {}, &wiring, core).build();
}

}  // namespace cqa
