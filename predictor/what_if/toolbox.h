// The made instructions that what-ifs use on one core, with their costs.
#pragma once

#include <unordered_map>
#include <vector>

#include "disasm/recipe.h"
#include "uarch-models/instruction_cost.h"

namespace cqa::rewriting {

struct Part {
  const Instruction* instruction = nullptr;
  const InstructionCost* cost = nullptr;
};

struct RegisterPart {
  Part part;  ///< Without an instruction if there is no such form.
  Register stand_in;
};

/// Remembers what it has looked up, so each thread needs its own.
class Toolbox {
 public:
  explicit Toolbox(CostTable& costs) : costs_(&costs) {}

  const CoreModel& core() const { return costs_->core(); }
  /// The recipe that takes the core the fewest cycles; empty if there is none.
  const std::vector<Part>& recipe(const Task& task);
  /// The instruction with a register in place of its memory operand.
  const RegisterPart& register_form(const Part& original);

 private:
  struct TaskHash {
    std::size_t operator()(const Task& task) const noexcept;
  };

  CostTable* costs_;
  std::unordered_map<Task, std::vector<Part>, TaskHash> recipes_;
  std::unordered_map<const InstructionCost*, RegisterPart> register_forms_;  ///< A cost stands for a form.
};

}  // namespace cqa::rewriting
