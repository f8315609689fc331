// What one instruction costs on one core, wherever it stands.
//
// An instruction runs in up to four stages, which wait for different inputs. In `add %eax, (%rdi)` the load
// and the store's address need only rdi, the addition needs the loaded value and eax, and the store's data
// needs the sum.
#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "disasm/instruction.h"
#include "uarch-models/core_model.h"

namespace cqa {

enum class Stage : std::uint8_t { load, compute, store_address, store_data };
constexpr std::size_t stage_count = 4;

/// What the compute stage of an instruction does.
enum class Activity : std::uint8_t {
  branch,
  integer,
  floating_point,
  shuffle,
  other_vector,
  predicate,  ///< `whilelo` and its like, which run beside the integer work and not on the vector units.
};

struct InstructionCost {
  std::array<std::vector<Uop>, stage_count> uops;
  unsigned slots = 1;          ///< In renaming and retiring.
  unsigned fetched_slots = 1;  ///< In the op cache: fewer than `slots` if the instruction is un-laminated.
  double load_latency = 0;     ///< From the address to the loaded value.
  double latency = 0;          ///< From the inputs, the loaded value among them, to the result.
  double accumulator_latency = 0;
  std::optional<double> merge_latency;  ///< From the register whose other parts survive, if not `latency`.
  double second_result_latency = 0;     ///< The high half of a product, say.
  Domain domain = Domain::general;
  bool eliminated = false;      ///< Renaming passes its input on; nothing executes.
  bool ignores_inputs = false;  ///< An idiom that the core recognises.
  bool false_dependence = false;
  bool estimated = false;
  /// Bit n is set if the instruction can be the first, or the second, of FrontEndModel::fusions[n].
  std::uint32_t starts_fusions = 0;
  std::uint32_t ends_fusions = 0;

  // What the instruction shows too, but is asked for on every path through it.
  bool loads = false;  ///< It has this stage, though perhaps without uops.
  bool computes = false;
  bool stores = false;
  bool multiplies = false;  ///< Or accumulates.
  bool uses_vector_unit = false;
  Activity activity = Activity::integer;

  std::vector<Uop>& uops_of(Stage stage) { return uops[static_cast<std::size_t>(stage)]; }
  const std::vector<Uop>& uops_of(Stage stage) const { return uops[static_cast<std::size_t>(stage)]; }
};

InstructionCost cost_of(const Instruction& instruction, const CoreModel& core);

/// Whether the instruction works on vector, mask or FP registers.
bool uses_vector_unit(const Instruction& instruction);

/// Remembers cost_of() for each form met. Not for several threads.
class CostTable {
 public:
  explicit CostTable(const CoreModel& core) : core_(&core) {}

  const CoreModel& core() const { return *core_; }
  /// The reference stays valid as long as the table.
  const InstructionCost& cost(const Instruction& instruction);

 private:
  const CoreModel* core_;
  /// By a hash of all that cost_of() looks at.
  std::unordered_map<std::uint64_t, InstructionCost> costs_;
};

}  // namespace cqa
