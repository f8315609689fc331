#include "predictor/what_if/obstacles.h"

#include <algorithm>

namespace cqa::rewriting {
namespace {

WhatIf ruled_out(Obstacle obstacle, std::optional<std::uint32_t> culprit = std::nullopt) {
  return {.obstacle = obstacle, .culprit = culprit};
}

std::optional<std::uint32_t> find_instruction(const WhatIfBasis& basis, const auto& matches) {
  for (std::uint32_t index = 0; index < basis.body->instructions.size(); ++index)
    if (matches(basis.body->instructions[index], basis.flow->instructions[index])) return index;
  return std::nullopt;
}

bool calls(const Instruction& instruction, const InstructionFlow&) {
  return instruction.flow == Flow::call || instruction.flow == Flow::indirect_call;
}

bool is_system(const Instruction& instruction, const InstructionFlow&) {
  return instruction.operation == Operation::system ||
         std::ranges::count(instruction.accesses, AccessKind::atomic, &MemoryAccess::kind) > 0;
}

bool divides_integers(const Instruction& instruction, const InstructionFlow& flow) {
  return instruction.operation == Operation::divide && instruction.flops.value == 0 &&
         flow.result != Variation::invariant;
}

bool uses_stack(const Instruction& instruction, const InstructionFlow&) {
  return std::ranges::count(instruction.accesses, AccessKind::stack, &MemoryAccess::kind) > 0;
}

}  // namespace

WhatIf find_select_obstacle(const WhatIfBasis& basis) {
  if (basis.body->has_nested_loops()) return ruled_out(Obstacle::outer_loop);
  if (const auto call = find_instruction(basis, calls)) return ruled_out(Obstacle::call, call);
  if (const auto system = find_instruction(basis, is_system))
    return ruled_out(Obstacle::system_instruction, system);
  if (basis.body->path_count > static_cast<double>(basis.body->paths.size()))
    return ruled_out(Obstacle::control_flow);
  return {};
}

WhatIf find_vector_obstacle(const WhatIfBasis& basis) {
  if (basis.body->is_function()) return ruled_out(Obstacle::straight_line);
  if (WhatIf found = find_select_obstacle(basis); found.obstacle != Obstacle::none) return found;
  const DataFlow& flow = *basis.flow;
  const auto chase = std::ranges::find(flow.carried, CarriedKind::pointer_chase, &CarriedValue::kind);
  if (chase != flow.carried.end()) return ruled_out(Obstacle::pointer_chase, chase->instructions.front());
  if (flow.exit_depends_on_data) {
    return ruled_out(
        Obstacle::data_dependent_exit,
        find_instruction(basis, [](const Instruction&, const InstructionFlow& own) { return own.exits; }));
  }
  for (const CarriedValue& carried : flow.carried)
    if (carried.kind == CarriedKind::recurrence && carried.distance == 1)
      return ruled_out(Obstacle::recurrence, carried.instructions.front());
  if (flow.updates_indirectly()) return ruled_out(Obstacle::conflicting_update);
  if (const auto division = find_instruction(basis, divides_integers))
    return ruled_out(Obstacle::integer_division, division);
  if (const auto push = find_instruction(basis, uses_stack)) return ruled_out(Obstacle::no_vector_form, push);
  return {};
}

bool has_invariant_tests(const WhatIfBasis& basis) {
  return !find_instruction(basis, [](const Instruction& instruction, const InstructionFlow& flow) {
    const std::uint32_t all_reads = (1U << instruction.reads.size()) - 1;
    return instruction.operation == Operation::branch && !flow.exits && flow.invariant_reads != all_reads;
  });
}

}  // namespace cqa::rewriting
