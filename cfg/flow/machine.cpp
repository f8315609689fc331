#include "cfg/flow/machine.h"

#include <algorithm>

namespace cqa::ssa {
namespace {

// Every branch copies the cells, so their number is bounded to keep the time linear.
constexpr std::size_t max_cells = 1024;

/// The cells that hold some of the bytes.
auto overlapping(auto& cells, std::uint64_t address, std::uint32_t size) {
  auto first = std::ranges::lower_bound(cells, address, {}, &Cell::address);
  if (first != cells.begin() && address - std::prev(first)->address < std::prev(first)->size) --first;
  auto last = first;
  while (last != cells.end() && (last->address <= address || last->address - address < size)) ++last;
  return std::ranges::subrange(first, last);
}

}  // namespace

std::vector<std::uint8_t> slots_in(const std::bitset<Register::slot_count>& registers) {
  std::vector<std::uint8_t> slots;
  if (registers.none()) return slots;
  slots.resize(Register::slot_count + 1);
  std::size_t count = 0;
  for (unsigned slot = 0; slot < Register::slot_count; ++slot) {
    slots[count] = static_cast<std::uint8_t>(slot);
    count += registers[slot] ? 1 : 0;
  }
  slots.resize(count);
  return slots;
}

void Machine::enter_loop(const std::bitset<Register::slot_count>& written) {
  for (unsigned slot = 0; slot < Register::slot_count; ++slot)
    before_loop_.registers[slot] =
        state.registers[slot] != no_value ? state.registers[slot] : on_entry_.registers[slot];
  for (Value& value : graph_.values) {
    value.kind = Kind::fixed;
    value.input_count = 0;
  }
  graph_.first_loop_input = graph_.inputs.size();
  graph_.entries.clear();
  graph_.accesses.clear();
  memory_entries_ = {};
  state = on_entry_ = State();
  written_ = written;
  written_slots_ = slots_in(written);
}

void Machine::close_loop() {
  for (Entry& entry : graph_.entries) {
    if (entry.access == nullptr) {
      entry.next = state.registers[graph_.values[entry.value].reg.slot()];
      continue;
    }
    const auto cells = overlapping(state.cells, entry.place.number(), entry.size);
    if (!cells.empty()) entry.next = cells.front().value;
  }
}

ValueId Machine::make(Kind kind, std::span<const Input> inputs) {
  const ValueId id = graph_.size();
  // Built in place: a copy of what was just written piece by piece would stall.
  Value& value = graph_.values.emplace_back();
  value.kind = kind;
  value.instruction = instruction;
  value.first_input = static_cast<std::uint32_t>(graph_.inputs.size());
  value.input_count = static_cast<std::uint32_t>(inputs.size());
  value.sum.add(id, 1);
  for (const Input& input : inputs) {
    graph_.inputs.push_back({input.value, input.use, id});
    if (input.use != Use::idle) ++graph_.values[input.value].readers;
  }
  return id;
}

ValueId Machine::make_outside_instruction(Kind kind) {
  const ValueId id = make(kind);
  graph_.values[id].instruction = no_instruction;
  return id;
}

void Machine::identify(ValueId value, std::uint64_t key) {
  graph_.values[value].sum = Sum::of(identities_.first_for(key, value));
}

unsigned Machine::slot_of(Register reg) const {
  if (reg.file == RegisterFile::x87 && reg.index < 8)
    reg.index = static_cast<std::uint8_t>(static_cast<unsigned>(reg.index + state.x87_top) % 8);
  return reg.slot();
}

ValueId Machine::on_entry(unsigned slot, Register reg) {
  ValueId& value = on_entry_.registers[slot];
  if (value != no_value) {
    // A join knows no width, so the first instruction that reads the register names it.
    Register& name = graph_.values[value].reg;
    name.bits = std::max(name.bits, reg.bits);
    return value;
  }
  const ValueId before = before_loop_.registers[slot];
  if (!written_[slot]) return value = before != no_value ? before : make_outside_instruction(Kind::fixed);
  value = make_outside_instruction(Kind::register_entry);
  graph_.values[value].reg = Register::in_slot(slot);
  graph_.values[value].reg.bits = reg.bits;
  graph_.entries.push_back({.value = value, .place = graph_.values[before != no_value ? before : value].sum});
  return value;
}

ValueId Machine::read(Register reg) {
  const unsigned slot = slot_of(reg);
  return state.registers[slot] != no_value ? state.registers[slot] : on_entry(slot, reg);
}

std::uint32_t Machine::memory_entry(const Sum& address, std::uint32_t size, const MemoryAccess& access) {
  const auto next = static_cast<std::uint32_t>(graph_.entries.size());
  const std::uint32_t found = memory_entries_.first_for(mix(size, address.number()), next);
  if (found == next) {
    graph_.entries.push_back({.value = make_outside_instruction(Kind::memory_entry),
                              .place = address,
                              .size = size,
                              .access = &access});
  }
  return found;
}

ValueId Machine::load(const Sum& address, std::uint32_t size, const MemoryAccess& access,
                      std::span<const Input> addressing) {
  std::vector<Input>& inputs = scratch_;
  inputs.assign(addressing.begin(), addressing.end());
  const auto cells = overlapping(state.cells, address.number(), size);
  for (const Cell& cell : cells) inputs.push_back({cell.value});
  if (cells.empty()) inputs.push_back({graph_.entries[memory_entry(address, size, access)].value});
  const bool is_whole =
      cells.empty() || (cells.front().address == address.number() && cells.front().size >= size);
  const ValueId loaded = make(Kind::load, inputs);
  if (is_whole) graph_.values[loaded].sum = graph_.values[inputs.back().value].sum;
  return loaded;
}

void Machine::store(const Sum& address, std::uint32_t size, const MemoryAccess& access, ValueId value) {
  const auto old = overlapping(state.cells, address.number(), size);
  if (old.empty() && state.cells.size() >= max_cells) return;
  const Cell cell{address.number(), size, value, memory_entry(address, size, access)};
  state.cells.insert(state.cells.erase(old.begin(), old.end()), cell);
}

ValueId Machine::join_values(std::span<const Input> inputs) {
  const ValueId first = inputs.front().value;
  if (std::ranges::all_of(inputs, [&](const Input& input) { return input.value == first; })) return first;
  const ValueId joined = make(Kind::join, inputs);
  const auto equals_first = [&](const Input& input) {
    return graph_.values[input.value].sum.number() == graph_.values[first].sum.number();
  };
  if (std::ranges::all_of(inputs, equals_first)) graph_.values[joined].sum = graph_.values[first].sum;
  return joined;
}

std::vector<Cell> Machine::join_cells(std::span<const State* const> ways) {
  std::vector<Cell> all;
  for (const State* way : ways) all.insert(all.end(), way->cells.begin(), way->cells.end());
  std::ranges::sort(all, {}, [](const Cell& cell) { return std::pair(cell.address, cell.value); });
  std::vector<Cell> joined;
  joined.reserve(all.size());
  std::vector<Input>& inputs = scratch_;
  for (Cell cell : all) {
    if (!joined.empty() && cell.address - joined.back().address < joined.back().size) continue;
    if (joined.size() == max_cells) break;
    inputs.clear();
    for (const State* way : ways) {
      const auto held = overlapping(way->cells, cell.address, cell.size);
      inputs.push_back({held.empty() ? graph_.entries[cell.entry].value : held.front().value});
    }
    cell.value = join_values(inputs);
    joined.push_back(cell);
  }
  return joined;
}

void Machine::join(std::span<const State* const> ways) {
  instruction = no_instruction;
  state = *ways.front();
  if (ways.size() == 1) return;
  std::vector<Input>& inputs = scratch_;
  for (const unsigned slot : written_slots_) {
    if (std::ranges::all_of(ways,
                            [&](const State* way) { return way->registers[slot] == state.registers[slot]; }))
      continue;
    const Register reg = Register::in_slot(slot);
    inputs.clear();
    for (const State* way : ways)
      inputs.push_back({way->registers[slot] != no_value ? way->registers[slot] : on_entry(slot, reg)});
    state.registers[slot] = join_values(inputs);
  }
  const auto has_same_cells = [&](const State* way) { return way->cells == state.cells; };
  if (!std::ranges::all_of(ways, has_same_cells)) state.cells = join_cells(ways);
}

}  // namespace cqa::ssa
