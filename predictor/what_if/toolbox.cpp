#include "predictor/what_if/toolbox.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "predictor/port_assignment.h"

namespace cqa::rewriting {
namespace {

/// Slots count on top of the busiest ports, since the rest of the loop competes for both.
double burden_of(const std::vector<Part>& parts, const CoreModel& core) {
  double slots = 0;
  std::vector<Uop> uops;
  for (const Part& part : parts) {
    slots += part.cost->slots;
    for (const std::vector<Uop>& stage : part.cost->uops) uops.insert(uops.end(), stage.begin(), stage.end());
  }
  return busiest_port_cycles(uops) + (slots / core.front_end.width);
}

}  // namespace

std::size_t Toolbox::TaskHash::operator()(const Task& task) const noexcept {
  static_assert(std::has_unique_object_representations_v<Task>);
  std::array<std::size_t, 2> words{};
  static_assert(sizeof task <= sizeof words);
  std::memcpy(words.data(), &task, sizeof task);
  return words[0] + (words[1] * 0x9e3779b97f4a7c15);
}

const std::vector<Part>& Toolbox::recipe(const Task& task) {
  const auto [entry, is_new] = recipes_.try_emplace(task);
  if (!is_new) return entry->second;
  double least = std::numeric_limits<double>::infinity();
  for (const Recipe& offered : recipes_for(task)) {
    std::vector<Part> parts;
    ExtensionSet needed;
    for (const Instruction& instruction : offered) {
      parts.push_back({&instruction, &costs_->cost(instruction)});
      needed.add(instruction.extensions);
    }
    const double burden = burden_of(parts, costs_->core());
    if (burden >= least || !needed.without(costs_->core().summary.extensions).empty()) continue;
    least = burden;
    entry->second = std::move(parts);
  }
  return entry->second;
}

const RegisterPart& Toolbox::register_form(const Part& original) {
  const auto [entry, is_new] = register_forms_.try_emplace(original.cost);
  if (!is_new) return entry->second;
  if (const RegisterForm* form = shared_register_form(costs_->core().summary.isa, *original.instruction))
    entry->second = {{&form->instruction, &costs_->cost(form->instruction)}, form->stand_in};
  return entry->second;
}

}  // namespace cqa::rewriting
