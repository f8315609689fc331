#include "uarch-models/instruction_cost.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "uarch-models/llvm_schedule.h"

namespace cqa {
namespace {

bool loads(const Instruction& instruction) {
  return std::ranges::any_of(instruction.accesses, &MemoryAccess::loads);
}

bool stores(const Instruction& instruction) {
  return std::ranges::any_of(instruction.accesses, &MemoryAccess::stores);
}

bool updates_base(const Instruction& instruction) {
  return std::ranges::find(instruction.writes, Role::write_back, &RegisterOperand::role) !=
         instruction.writes.end();
}

bool only_accesses_memory(const Instruction& instruction) {
  return !instruction.accesses.empty() &&
         (instruction.operation == Operation::move || instruction.operation == Operation::prefetch);
}

Domain domain_of(const Instruction& instruction) {
  if (only_accesses_memory(instruction)) return Domain::load;
  if (!uses_vector_unit(instruction)) return Domain::general;
  const bool fp = is_floating_point(instruction.element);
  switch (instruction.operation) {
    case Operation::add: return fp ? Domain::fp_add : Domain::integer;
    case Operation::multiply:
    case Operation::fma: return fp ? Domain::fp_multiply : Domain::integer_multiply;
    case Operation::move:
    case Operation::select:
    case Operation::logic: return Domain::logic;
    case Operation::shuffle: return Domain::shuffle;
    case Operation::convert: return Domain::fp_other;
    default: return fp ? Domain::fp_other : Domain::integer;
  }
}

/// The figures of all matching rules, the earlier ones winning.
InstructionRule combine_rules(const Instruction& instruction, const CoreModel& core) {
  InstructionRule combined;
  const auto take = [](auto& figure, const auto& offered) {
    if (!figure) figure = offered;
  };
  for (const InstructionRule& rule : core.rules) {
    if (!rule.mnemonics.matches(instruction.mnemonic())) continue;
    if (rule.shapes.empty() ? only_accesses_memory(instruction) : !rule.shapes.matches(instruction.shape()))
      continue;
    if ((rule.uops && !combined.uops) || (rule.latency && !combined.latency))
      combined.estimated |= rule.estimated;
    // Slots belong with uops: a later, more general rule must not supply them for an earlier one's uops.
    if (!combined.uops) {
      combined.includes_memory = rule.includes_memory;
      take(combined.slots, rule.slots);
    }
    combined.false_dependence |= rule.false_dependence;
    take(combined.uops, rule.uops);
    take(combined.domain, rule.domain);
    take(combined.latency, rule.latency);
    take(combined.accumulator_latency, rule.accumulator_latency);
    take(combined.merge_latency, rule.merge_latency);
    take(combined.second_result_latency, rule.second_result_latency);
  }
  return combined;
}

const AccessRule* find_access_rule(const std::vector<AccessRule>& rules, bool vector, unsigned bytes) {
  const AccessRule* found = nullptr;
  for (const AccessRule& rule : rules) {
    if (rule.vector != vector) continue;
    found = &rule;
    if (bytes <= rule.max_bytes) break;
  }
  return found;
}

void append(std::vector<Uop>& uops, const std::vector<Uop>& more) {
  uops.insert(uops.end(), more.begin(), more.end());
}

/// Adds the load and store stages from the model's access rules. Returns the extra slots that they take.
unsigned add_accesses(const Instruction& instruction, const CoreModel& core, InstructionCost& cost) {
  unsigned extra_slots = 0;
  const auto add = [&](const MemoryAccess& access, const std::vector<AccessRule>& rules, Stage stage) {
    const bool is_gather = access.kind == AccessKind::gather;
    const unsigned copies = is_gather ? std::max(1U, instruction.lanes.at(core.summary.vector_bits)) : 1;
    const AccessRule* rule = find_access_rule(rules, uses_vector_unit(instruction),
                                              access.size.at(core.summary.vector_bits) / copies);
    if (rule == nullptr) return;
    for (unsigned copy = 0; copy < copies; ++copy) {
      append(cost.uops_of(stage), access.index && rule->indexed_uops ? *rule->indexed_uops : rule->uops);
      append(cost.uops_of(Stage::store_data), rule->data_uops);
    }
    extra_slots += rule->extra_slots + copies - 1;
    if (stage == Stage::load)
      cost.load_latency = rule->latency + (access.scale > 1 ? rule->scaled_index_latency : 0);
  };
  for (const MemoryAccess& access : instruction.accesses) {
    if (access.loads || access.kind == AccessKind::prefetch) add(access, core.memory.loads, Stage::load);
    if (access.stores) add(access, core.memory.stores, Stage::store_address);
  }
  return extra_slots;
}

/// For an instruction that nothing has data on: one uop wherever such work runs, and a typical latency.
LlvmTiming estimate(const Instruction& instruction, const CoreModel& core) {
  const bool vector = uses_vector_unit(instruction);
  const bool divides =
      instruction.operation == Operation::divide || instruction.operation == Operation::square_root;
  LlvmTiming timing{.uops = {{vector ? core.estimate_vector_ports : core.estimate_general_ports, 1}},
                    .uop_count = 1};
  timing.latency = divides ? 15 : vector || !instruction.accesses.empty() ? 4 : 1;
  if (divides && core.dividers != 0) timing.uops.push_back({core.dividers, 8});
  return timing;
}

unsigned count_uops(const std::vector<Uop>& uops, const CoreModel& core) {
  double count = 0;
  for (const Uop& uop : uops) count += (uop.ports & core.dividers) == 0 ? uop.cycles : 0;
  return static_cast<unsigned>(std::ceil(count));
}

/// Intel cores split a load from its operation again after the op cache if the address is indexed, unless the
/// instruction has two operands and updates the first.
bool unlaminates(const Instruction& instruction) {
  if (only_accesses_memory(instruction) || !loads(instruction) || !instruction.accesses.front().index)
    return false;
  if (stores(instruction)) return true;
  const bool updates_destination =
      !instruction.writes.empty() && instruction.writes.front().reg.file != RegisterFile::flags &&
      std::ranges::any_of(instruction.reads, [&](const RegisterOperand& read) {
        return read.role != Role::address && read.reg.slot() == instruction.writes.front().reg.slot();
      });
  const bool vex_encoded = instruction.mnemonic().starts_with('v');
  return !updates_destination || vex_encoded || std::ranges::count(instruction.shape(), ',') != 1;
}

std::string form_of(const Instruction& instruction) {
  return instruction.mnemonic() + ':' + instruction.shape();
}

/// Gives a memory operand a slot of its own, from the decoder on or only from renaming on.
void split_access_slot(const Instruction& instruction, const FrontEndModel& front_end,
                       InstructionCost& cost) {
  if (front_end.unfused_accesses.matches(form_of(instruction))) {
    cost.slots = ++cost.fetched_slots;
  } else if (front_end.unlaminates_indexed && unlaminates(instruction)) {
    ++cost.slots;
  }
}

void apply_idiom(const Instruction& instruction, const RenamingModel& renaming, InstructionCost& cost) {
  if (instruction.idiom == Idiom::none) return;
  const std::string form = form_of(instruction);
  bool executes = true;
  if (instruction.idiom == Idiom::copy) {
    // `mov %eax, %eax` clears the upper half of the very register that it reads, which renaming cannot do.
    const bool onto_itself = !instruction.reads.empty() && !instruction.writes.empty() &&
                             instruction.reads.front().reg.slot() == instruction.writes.front().reg.slot();
    cost.eliminated = !onto_itself && renaming.eliminated_copies.matches(form);
    executes = !cost.eliminated;
  } else {
    executes = !renaming.free_idioms.matches(form);
    cost.ignores_inputs = !executes || renaming.independent_idioms.matches(form);
  }
  if (executes) return;
  cost.uops_of(Stage::compute).clear();
  cost.latency = cost.second_result_latency = 0;
  cost.estimated = false;
}

void mark_fusions(const Instruction& instruction, const FrontEndModel& front_end, InstructionCost& cost) {
  const bool pc_relative = std::ranges::any_of(instruction.accesses, &MemoryAccess::pc_relative);
  for (std::size_t index = 0; index < front_end.fusions.size(); ++index) {
    const FusionRule& fusion = front_end.fusions[index];
    if (!pc_relative && fusion.first.matches(instruction.mnemonic()) &&
        (fusion.first_shapes.empty() || fusion.first_shapes.matches(instruction.shape()))) {
      cost.starts_fusions |= 1U << index;
    }
    if (fusion.second.matches(instruction.mnemonic())) cost.ends_fusions |= 1U << index;
  }
}

/// What LLVM says of the computing stage alone, given the load stage that the model has already added.
LlvmTiming without_access(LlvmTiming timing, const Instruction& instruction, const InstructionCost& cost) {
  if (loads(instruction)) timing.latency -= timing.late_inputs > 0 ? timing.late_inputs : cost.load_latency;
  if (stores(instruction)) timing.latency -= 1;
  timing.latency =
      only_accesses_memory(instruction) && timing.uops.empty() ? 0 : std::max(timing.latency, 1.0);
  timing.late_inputs = 0;
  return timing;
}

unsigned default_slots(const InstructionCost& cost, const LlvmTiming& timing, bool uops_from_rule,
                       const CoreModel& core) {
  if (core.slot_counting == SlotCounting::one) return 1;
  const unsigned computing = count_uops(cost.uops_of(Stage::compute), core);
  if (core.slot_counting == SlotCounting::llvm) return uops_from_rule ? 1 : std::max(1U, timing.uop_count);
  const bool has_store = !cost.uops_of(Stage::store_address).empty();
  return std::max(1U, computing) + (computing > 0 && has_store ? core.front_end.store_slots : 0);
}

/// A load or store that was timed as a whole has no computing uops of its own.
void move_to_memory_stage(const Instruction& instruction, InstructionCost& cost) {
  const Stage stage = stores(instruction) && !loads(instruction) ? Stage::store_data : Stage::load;
  cost.uops_of(stage) = std::exchange(cost.uops_of(Stage::compute), {});
  // Filling one lane, or the unmasked ones, ends with a vector operation that waits for the old register.
  constexpr double merge_latency = 2;
  const bool merges =
      std::ranges::find(instruction.reads, Role::merge, &RegisterOperand::role) != instruction.reads.end();
  const double computing = merges ? std::min(cost.latency, merge_latency) : 0;
  if (stage == Stage::load) cost.load_latency = cost.latency - computing;
  cost.latency = cost.accumulator_latency = cost.second_result_latency = computing;
}

Activity activity_of(const Instruction& instruction) {
  if (instruction.operation == Operation::branch) return Activity::branch;
  if (!uses_vector_unit(instruction)) return Activity::integer;
  const auto file_of = [](const RegisterOperand& operand) { return operand.reg.file; };
  if (!instruction.writes.empty() && file_of(instruction.writes.front()) == RegisterFile::mask &&
      std::ranges::count(instruction.reads, RegisterFile::vector, file_of) == 0)
    return Activity::predicate;
  if (instruction.operation == Operation::shuffle) return Activity::shuffle;
  return instruction.flops.value > 0 ? Activity::floating_point : Activity::other_vector;
}

void mark_stages(const Instruction& instruction, InstructionCost& cost) {
  cost.loads =
      !cost.uops_of(Stage::load).empty() || std::ranges::any_of(instruction.accesses, &MemoryAccess::loads);
  cost.stores = std::ranges::any_of(instruction.accesses, &MemoryAccess::stores);
  const bool reads_data = std::ranges::any_of(
      instruction.reads, [](const RegisterOperand& read) { return read.role != Role::address; });
  cost.computes = (!cost.loads && !cost.stores) || (cost.loads && (reads_data || cost.stores)) ||
                  cost.latency > 0 || !cost.uops_of(Stage::compute).empty();
  cost.multiplies = instruction.operation == Operation::multiply ||
                    std::ranges::count(instruction.reads, Role::accumulator, &RegisterOperand::role) > 0;
  cost.uses_vector_unit = uses_vector_unit(instruction);
  cost.activity = activity_of(instruction);
}

}  // namespace

bool uses_vector_unit(const Instruction& instruction) {
  const auto is_vector = [](const RegisterOperand& operand) {
    return operand.reg.file != RegisterFile::general && operand.reg.file != RegisterFile::flags;
  };
  return instruction.operation == Operation::convert || std::ranges::any_of(instruction.reads, is_vector) ||
         std::ranges::any_of(instruction.writes, is_vector);
}

InstructionCost cost_of(const Instruction& instruction, const CoreModel& core) {
  const InstructionRule rule = combine_rules(instruction, core);
  const bool separate_access =
      !instruction.accesses.empty() && !core.memory.loads.empty() && !rule.includes_memory;
  InstructionCost cost;
  const unsigned access_slots = separate_access ? add_accesses(instruction, core, cost) : 0;

  std::optional<LlvmTiming> fallback = core.llvm->timing_of(instruction);
  const bool has_access_stage =
      !cost.uops_of(Stage::load).empty() || !cost.uops_of(Stage::store_address).empty();
  const bool llvm_says_free =
      fallback && fallback->uops.empty() && !has_access_stage && instruction.operation != Operation::nop;
  if (!fallback || llvm_says_free) {
    fallback = estimate(instruction, core);
    cost.estimated = !rule.uops || (!rule.latency && !instruction.writes.empty());
  } else if (separate_access) {
    fallback = without_access(*fallback, instruction, cost);
  }
  cost.estimated |= rule.estimated;

  cost.uops_of(Stage::compute) = rule.uops.value_or(fallback->uops);
  if (rule.uops && updates_base(instruction))
    append(cost.uops_of(Stage::compute), core.renaming.write_back_uops);
  cost.latency = rule.latency.value_or(fallback->latency);
  cost.accumulator_latency = rule.accumulator_latency.value_or(
      rule.latency ? cost.latency
                   : std::max(cost.latency - fallback->late_inputs, std::min(cost.latency, 1.0)));
  cost.merge_latency = rule.merge_latency;
  cost.second_result_latency = rule.second_result_latency.value_or(cost.latency);
  cost.false_dependence = rule.false_dependence;
  cost.domain = rule.domain.value_or(domain_of(instruction));
  cost.fetched_slots =
      rule.slots.value_or(default_slots(cost, *fallback, rule.uops.has_value(), core)) + access_slots;
  cost.slots = cost.fetched_slots;
  if (separate_access) split_access_slot(instruction, core.front_end, cost);

  if (!instruction.accesses.empty() && !separate_access) move_to_memory_stage(instruction, cost);
  apply_idiom(instruction, core.renaming, cost);
  mark_fusions(instruction, core.front_end, cost);
  mark_stages(instruction, cost);
  return cost;
}

const InstructionCost& CostTable::cost(const Instruction& instruction) {
  // LLVM's variants depend on operand values, so its class is part of the key.
  std::uint64_t key = instruction.form_hash;
  const auto add = [&](std::uint64_t value) { key = (std::rotl(key, 29) + value + 1) * 0x9e3779b97f4a7c15; };
  add(core_->llvm->class_id_of(instruction));
  add(static_cast<unsigned>(instruction.idiom));
  const unsigned destination = instruction.writes.empty() ? 0 : instruction.writes.front().reg.slot();
  for (const RegisterOperand& read : instruction.reads) add(read.reg.slot() == destination ? '=' : '.');
  for (const MemoryAccess& access : instruction.accesses)
    add(access.pc_relative ? 'p' : !access.index ? 'b' : access.scale > 1 ? 's' : 'i');
  auto found = costs_.find(key);
  if (found == costs_.end()) found = costs_.emplace(key, cost_of(instruction, *core_)).first;
  return found->second;
}

}  // namespace cqa
