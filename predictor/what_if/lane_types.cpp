#include "predictor/what_if/lane_types.h"

#include <algorithm>
#include <ranges>

namespace cqa::rewriting {
namespace {

ElementType element_of_width(std::uint32_t bits, bool real) {
  using enum ElementType;
  if (bits <= 16) return bits <= 8 ? i8 : i16;
  return bits <= 32 ? (real ? f32 : i32) : (real ? f64 : i64);
}

/// The low bits of its result depend on the low bits of its inputs alone.
bool keeps_to_low_bits(const Step& step) {
  switch (step.instruction->operation) {
    case Operation::move:
    case Operation::add:
    case Operation::address:
    case Operation::multiply:
    case Operation::fma:
    case Operation::logic:
    case Operation::select: return true;
    default: return step.is(Operation::shift) && step.instruction->computation;
  }
}

bool only_moves_bits(const Step& step) {
  return step.is(Operation::move) || step.is(Operation::logic) || step.is(Operation::select) ||
         step.is(Operation::shuffle);
}

}  // namespace

bool varies(const Draft& draft, const Step& step) {
  if (step.counts || step.is(Operation::branch) || step.is(Operation::prefetch)) return false;
  return step.merges || step.access() != nullptr || draft.flow_of(step).result > Variation::linear;
}

std::uint32_t transferred_registers(const Step& step) {
  if (!step.only_transfers() || step.access()->kind == AccessKind::gather) return 1;
  const auto& operands = step.loads() ? step.instruction->writes : step.instruction->reads;
  return std::max<std::uint32_t>(1, std::ranges::count(operands, Role::data, &RegisterOperand::role));
}

LaneTypes::LaneTypes(const Draft& draft)
    : draft_(draft), demands_(draft.value_count()), types_(draft.value_count()) {
  find_demands();
  for (const Step* step : draft.steps()) {
    if (!varies(draft, *step)) continue;
    types_[step->first_result] = find_type(*step);
    if (step->place.is_fixed()) continue;
    widest_ = std::max(widest_, of(*step).bits());
    if (step->access() != nullptr) widest_ = std::max(widest_, in_memory(*step).bits());
    if (const std::optional<Task> task = step->is(Operation::convert)
                                             ? task_of(draft.basis().body->isa, *step->instruction)
                                             : std::nullopt)
      widest_ = std::max(widest_, of(*step).lanes * element_bits(task->source));
  }
}

std::uint32_t LaneTypes::integer_bits(const Step& step) const {
  const std::uint32_t own = std::clamp(step.instruction->data_bits.value, 8U, 64U);
  if (step.stores()) return in_memory(step).bits();
  const std::uint32_t demand = demands_[step.first_result];
  return keeps_to_low_bits(step) && demand != 0 && !step.needed ? std::min(own, demand) : own;
}

void LaneTypes::find_demands() {
  // The second walk carries what the start of an iteration demands to the end of the one before.
  for (int walk = 0; walk < 2; ++walk) {
    for (const Step* step : draft_.steps() | std::views::reverse) {
      const bool general = !step->cost->uses_vector_unit;
      for (std::size_t index = 0; index < step->instruction->reads.size(); ++index) {
        const RegisterOperand& read = step->instruction->reads[index];
        const Step* source = draft_.producer(draft_.input(*step, index));
        if (source == nullptr || read.reg.file != RegisterFile::general) continue;
        // Indices are taken to fit the 32 bits that gathers offer.
        const std::uint32_t bits = read.role == Role::address ? 32
                                   : general                  ? integer_bits(*step)
                                                              : read.reg.bits;
        demands_[source->first_result] = std::max(demands_[source->first_result], bits);
      }
    }
  }
}

LaneType LaneTypes::in_memory(const Step& step) const {
  const std::uint32_t bits =
      8 * step.access()->size.at(draft_.basis().core->summary.vector_bits) / transferred_registers(step);
  ElementType element = step.instruction->element;
  if (step.is(Operation::convert) && step.loads())
    element = task_of(draft_.basis().body->isa, *step.instruction).value_or(Task{}).source;
  const bool real =
      element == ElementType::none ? uses_vector_unit(*step.instruction) : is_floating_point(element);
  const bool one_element = bits <= 64 && (!step.instruction->packed || !draft_.basis().is_packed());
  if (one_element || element == ElementType::none || bits < element_bits(element))
    element = element_of_width(bits, real);
  return {element, std::max(bits / element_bits(element), 1U)};
}

LaneType LaneTypes::inherited_type(const Step& step) const {
  const Operands read = draft_.operands(step);
  for (const Value value : {read.a, read.b, read.c}) {
    const Step* source = draft_.producer(value);
    if (source != nullptr && of(*source).element != ElementType::none) return of(*source);
  }
  const bool real = uses_vector_unit(*step.instruction);
  return {element_of_width(step.instruction->packed ? 32 : step.instruction->data_bits.value, real)};
}

LaneType LaneTypes::find_type(const Step& step) const {
  const Instruction& instruction = *step.instruction;
  const unsigned vector_bits = draft_.basis().core->summary.vector_bits;
  if (step.only_transfers() && step.access()->kind != AccessKind::broadcast) return in_memory(step);
  if (step.merges) return inherited_type(step);
  if (!uses_vector_unit(instruction)) return {element_of_width(integer_bits(step), false)};
  if (instruction.packed && draft_.basis().is_packed()) {
    if (instruction.element != ElementType::none)
      return {instruction.element, instruction.lanes.at(vector_bits)};
    return {ElementType::i64, instruction.data_bits.at(vector_bits) / 64};
  }
  if (only_moves_bits(step) || instruction.element == ElementType::none) return inherited_type(step);
  return {instruction.element};
}

}  // namespace cqa::rewriting
