#include "cfg/address_sequences.h"

#include <algorithm>
#include <array>
#include <map>

#include "cfg/flow/sum.h"

namespace cqa {
namespace {

using ssa::mix;

/// The value of the unknown that `kind` and `key` identify.
std::uint64_t unknown(std::uint64_t kind, std::uint64_t key) {
  return mix(mix(0, kind), key) & ~std::uint64_t{63};
}

bool is_followed(const MemoryAccess& access) {
  return (access.loads || access.stores) && access.kind != AccessKind::gather;
}

bool is_general(const RegisterOperand& operand) {
  return operand.reg.file == RegisterFile::general;
}

bool is_general_data(const RegisterOperand& operand) {
  return is_general(operand) && operand.role == Role::data;
}

/// Whether the instruction only saves or restores whole general registers, as `push` and `ldp` do.
bool transfers_registers(const Instruction& instruction) {
  if (instruction.operation != Operation::move || instruction.accesses.size() != 1) return false;
  const MemoryAccess& access = instruction.accesses.front();
  unsigned bits = 0;
  for (const RegisterOperand& operand : access.loads ? instruction.writes : instruction.reads)
    bits += is_general_data(operand) ? operand.reg.bits : 0;
  return access.loads != access.stores && bits >= 64 && bits == 8 * access.size.value;
}

bool writes_general(const Instruction& instruction) {
  return std::ranges::any_of(instruction.writes, is_general);
}

bool loads_general(const Instruction& instruction) {
  return std::ranges::any_of(instruction.accesses, &MemoryAccess::loads) && writes_general(instruction);
}

/// Whether it can change an address. A store can only if `is_memory_read`.
bool changes_addresses(const TraceStep& step, bool is_memory_read) {
  return step.calls() || writes_general(*step.instruction) ||
         (is_memory_read && std::ranges::any_of(step.instruction->accesses, &MemoryAccess::stores));
}

class SymbolicMachine {
 public:
  SymbolicMachine(Isa isa, unsigned vector_bits) : isa_(isa), vector_bits_(vector_bits) {
    for (std::uint64_t& value : registers_) value = fresh();
  }

  std::uint64_t address_of(const MemoryAccess& access) const {
    return value_of(access.base) + (value_of(access.index) * access.scale) +
           scaled(access.displacement, access.displacement_is_scalable) +
           (access.thread_local_segment ? unknown(segment_kind, 0) : 0);
  }

  void execute(const TraceStep& step) {
    if (step.calls()) {
      // The callee pops what the call pushed.
      forget([&](Register reg) { return is_caller_saved(isa_, reg); });
    } else {
      compute(*step.instruction);
    }
  }

  void pass_nested_loop() {
    const Register stack = stack_pointer(isa_);
    const Register frame = frame_pointer(isa_);
    forget([&](Register reg) { return reg != stack && reg != frame; });
  }

 private:
  enum Kind : std::uint8_t { fresh_kind, memory_kind, segment_kind, function_kind };

  struct Contents {
    std::uint64_t value = 0;
    std::uint32_t size = 0;
  };

  std::uint64_t fresh() { return unknown(fresh_kind, ++fresh_count_); }
  std::uint64_t value_of(Register reg) const {
    return reg.file == RegisterFile::general ? registers_[reg.index] : 0;
  }
  std::uint64_t scaled(std::int64_t value, bool scalable) const {
    return static_cast<std::uint64_t>(value) * (scalable ? vector_bits_ / 128 : 1);
  }

  void forget(const auto& is_changed) {
    for (std::uint8_t index = 0; index < Register::per_file; ++index) {
      if (is_changed(Register{RegisterFile::general, index, 64})) registers_[index] = fresh();
    }
  }

  std::uint64_t read(std::uint64_t address) const {
    auto stored = memory_.upper_bound(address);
    if (stored == memory_.begin()) return unknown(memory_kind, address);
    const auto& [start, contents] = *--stored;
    if (start == address) return contents.value;
    return unknown(address - start < contents.size ? contents.value : std::uint64_t{memory_kind}, address);
  }

  void write(std::uint64_t address, Contents contents) {
    auto next = std::next(memory_.insert_or_assign(address, contents).first);
    while (next != memory_.end() && next->first - address < contents.size) next = memory_.erase(next);
  }

  std::uint64_t load(const Instruction& instruction) const {
    const auto* const access = std::ranges::find_if(instruction.accesses, &MemoryAccess::loads);
    return access == instruction.accesses.end() ? 0 : read(address_of(*access));
  }

  std::uint64_t evaluate(const Computation& computation, const Instruction& instruction) const {
    std::uint64_t sum = scaled(computation.constant, computation.constant_is_scalable);
    for (const Term& term : computation.summands()) {
      const std::uint64_t value = term.reg ? value_of(term.reg) : load(instruction);
      // Really cutting a value to a few bits would make unrelated addresses meet by chance.
      sum += (term.bits < 32 ? unknown(value, term.bits) : value) * static_cast<std::uint64_t>(term.factor);
    }
    return computation.bits < 32 || computation.mask != ~std::uint64_t{0} ? unknown(sum, computation.mask)
                                                                          : sum;
  }

  /// Any other result is an unknown of its own, but the same one whenever the inputs are the same.
  std::uint64_t evaluate_opaque(const Instruction& instruction) {
    if (!std::ranges::all_of(instruction.reads, is_general)) return fresh();
    std::uint64_t key = mix(instruction.form_hash, load(instruction));
    key = mix(key, static_cast<std::uint64_t>(instruction.immediate.value_or(0)));
    for (const RegisterOperand& input : instruction.reads) {
      if (input.role != Role::address) key = mix(key, value_of(input.reg));
    }
    return unknown(function_kind, key);
  }

  void transfer_registers(const Instruction& instruction) {
    const MemoryAccess& access = instruction.accesses.front();
    std::uint64_t address = address_of(access);
    for (const RegisterOperand& operand : access.loads ? instruction.writes : instruction.reads) {
      if (!is_general_data(operand)) continue;
      const std::uint32_t size = operand.reg.bits / 8U;
      if (access.loads) {
        registers_[operand.reg.index] = read(address);
      } else {
        write(address, {value_of(operand.reg), size});
      }
      address += size;
    }
  }

  void write_results(const Instruction& instruction, std::uint64_t result) {
    for (const MemoryAccess& access : instruction.accesses) {
      if (access.stores && is_followed(access))
        write(address_of(access), {result, access.size.at(vector_bits_)});
    }
    for (const RegisterOperand& output : instruction.writes) {
      if (!is_general(output) || output.role == Role::write_back) continue;
      registers_[output.reg.index] = result;
      result = unknown(function_kind, result);
    }
  }

  void compute(const Instruction& instruction) {
    const std::optional<Computation>& computation = instruction.computation;
    if (computation && computation->target == Computation::Target::flags) return;
    std::optional<std::uint64_t> updated_base;
    for (const MemoryAccess& access : instruction.accesses) {
      if (access.kind == AccessKind::string || (access.step == 0 && !access.step_register)) continue;
      updated_base =
          value_of(access.base) + static_cast<std::uint64_t>(access.step) + value_of(access.step_register);
    }
    if (computation) {
      write_results(instruction, evaluate(*computation, instruction));
    } else if (transfers_registers(instruction)) {
      transfer_registers(instruction);
    } else {
      write_results(instruction, evaluate_opaque(instruction));
    }
    for (const RegisterOperand& output : instruction.writes) {
      if (is_general(output) && output.role == Role::write_back)
        registers_[output.reg.index] = updated_base ? *updated_base : fresh();
    }
  }

  Isa isa_;
  unsigned vector_bits_;
  std::uint64_t fresh_count_ = 0;
  std::array<std::uint64_t, Register::per_file> registers_{};
  std::map<std::uint64_t, Contents> memory_;  ///< By first address.
};

std::vector<AddressSequence> accesses_of(const Trace& trace, unsigned vector_bits) {
  std::vector<AddressSequence> sequences;
  sequences.reserve(trace.size() / 2);
  for (std::uint32_t position = 0; position < trace.size(); ++position) {
    for (const MemoryAccess& access : trace[position].instruction->accesses) {
      if (is_followed(access)) sequences.push_back({position, &access, access.size.at(vector_bits)});
    }
  }
  return sequences;
}

/// A step that changes addresses, or that a nested loop follows.
struct Change {
  std::uint32_t position = 0;
  bool executes = false;
};

std::vector<Change> changes_in(const Trace& trace, bool is_memory_read) {
  std::vector<Change> changes;
  changes.reserve(trace.size());
  for (std::uint32_t position = 0; position < trace.size(); ++position) {
    const bool executes = changes_addresses(trace[position], is_memory_read);
    if (executes || trace[position].enters_nested_loop) changes.push_back({position, executes});
  }
  return changes;
}

/// Moves each of `sequences` on to its next address.
void run_iteration(const Trace& trace, std::span<const Change> changes, SymbolicMachine& machine,
                   std::span<AddressSequence> sequences) {
  auto sequence = sequences.begin();
  const auto read_addresses_up_to = [&](std::size_t position) {
    for (; sequence != sequences.end() && sequence->position <= position; ++sequence) {
      const std::uint64_t address = machine.address_of(*sequence->access);
      sequence->steady = address - sequence->current == sequence->current - sequence->previous;
      sequence->previous = sequence->current;
      sequence->current = address;
    }
  };
  for (const auto [position, executes] : changes) {
    read_addresses_up_to(position);
    if (executes) machine.execute(trace[position]);
    if (trace[position].enters_nested_loop) machine.pass_nested_loop();
  }
  read_addresses_up_to(trace.size());
}

std::vector<AddressSequence> run(const Trace& trace, std::span<const Instruction> prologue, Isa isa,
                                 unsigned vector_bits) {
  std::vector<AddressSequence> sequences = accesses_of(trace, vector_bits);
  if (sequences.empty()) return sequences;
  const bool is_memory_read =
      std::ranges::any_of(prologue, loads_general) ||
      std::ranges::any_of(trace, [](const TraceStep& step) { return loads_general(*step.instruction); });
  const std::vector<Change> changes = changes_in(trace, is_memory_read);

  // The first iteration may still see registers that lag behind; three more tell whether a step is steady.
  constexpr int iterations = 4;
  SymbolicMachine machine(isa, vector_bits);
  for (const Instruction& instruction : prologue)
    if (changes_addresses({&instruction}, is_memory_read)) machine.execute({&instruction});
  for (int iteration = 0; iteration < iterations; ++iteration) {
    run_iteration(trace, changes, machine, iteration == 0 ? std::span<AddressSequence>() : sequences);
    // What one call leaves in the registers says nothing of the next one's arguments.
    if (trace.back().leaves_function) machine = SymbolicMachine(isa, vector_bits);
  }
  return sequences;
}

bool moves(const AddressSequence& sequence) {
  return sequence.steady && sequence.current != sequence.previous;
}

/// How many loads read just what one of the last few iterations stored.
std::size_t count_hand_overs(const std::vector<AddressSequence>& sequences) {
  constexpr std::uint64_t furthest = 4;
  std::vector<std::uint64_t> stored;
  for (const AddressSequence& store : sequences) {
    for (std::uint64_t distance = 1; store.access->stores && moves(store) && distance <= furthest; ++distance)
      stored.push_back(store.current - (distance * (store.current - store.previous)));
  }
  std::ranges::sort(stored);
  return static_cast<std::size_t>(std::ranges::count_if(sequences, [&](const AddressSequence& load) {
    return load.access->loads && std::ranges::binary_search(stored, load.current);
  }));
}

}  // namespace

std::vector<AddressSequence> follow_addresses(const Trace& trace, Isa isa, unsigned vector_bits) {
  std::vector<AddressSequence> sequences = run(trace, {}, isa, vector_bits);
  const auto stores = [](const AddressSequence& each) { return each.access->stores && moves(each); };
  if (std::ranges::none_of(sequences, stores) || trace.front().prologue.empty()) return sequences;
  // The prologue may show that two registers point into one array. Otherwise it is left out, so that every
  // pointer stays aligned.
  std::vector<AddressSequence> related = run(trace, trace.front().prologue, isa, vector_bits);
  const std::size_t hand_overs = count_hand_overs(related);
  if (hand_overs == 0 || hand_overs <= count_hand_overs(sequences)) return sequences;
  for (AddressSequence& sequence : related) sequence.from_prologue = true;
  return related;
}

}  // namespace cqa
