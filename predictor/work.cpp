#include "predictor/work.h"

#include <algorithm>
#include <array>
#include <map>

#include "predictor/packing.h"
#include "uarch-models/instruction_cost.h"

namespace cqa {
namespace {

bool holds_data(Register reg) {
  return reg.file == RegisterFile::vector || reg.file == RegisterFile::x87;
}

bool touches_data(const Instruction& instruction) {
  const auto is_data = [](const RegisterOperand& operand) { return holds_data(operand.reg); };
  return std::ranges::any_of(instruction.reads, is_data) || std::ranges::any_of(instruction.writes, is_data);
}

/// Scalar work on counters, addresses and the frame.
bool is_bookkeeping(const Instruction& instruction, const InstructionFlow& own, const DataFlow& flow) {
  if (touches_data(instruction)) return false;
  const bool chases = own.carried && flow.carried[*own.carried].kind == CarriedKind::pointer_chase;
  const bool only_tests = instruction.operation == Operation::compare && instruction.accesses.empty();
  return own.purpose != Purpose::data || chases || only_tests ||
         (own.result <= Variation::linear && !own.feeds_data);
}

bool can_be_packed(const Instruction& instruction, Isa isa) {
  switch (instruction.operation) {
    case Operation::unknown:
    case Operation::nop:
    case Operation::address:
    case Operation::branch:
    case Operation::prefetch:
    case Operation::system: return false;
    case Operation::other: return instruction.packed;
    default: break;
  }
  // Copies and zeroing use whole registers in scalar code too, so they tell nothing either way.
  if (instruction.idiom != Idiom::none) return false;
  if (uses_vector_unit(instruction))
    return touches_data(instruction) || instruction.operation == Operation::convert;
  return std::ranges::none_of(instruction.accesses, [&](const MemoryAccess& access) {
    return access.kind == AccessKind::stack || access.base == stack_pointer(isa);
  });
}

template <typename Key>
Key heaviest(const std::map<Key, double>& weights) {
  Key best{};
  double most = 0;
  for (const auto& [key, weight] : weights) {
    if (weight <= 0 || weight < most) continue;
    best = key;
    most = weight;
  }
  return best;
}

std::string element_name(ElementType type) {
  static constexpr auto names =
      std::to_array<std::string_view>({"", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64", "f80"});
  return std::string(names[static_cast<std::size_t>(type)]);
}

void count_bytes(const Instruction& instruction, double executions, unsigned vector_bits, Work& work) {
  for (const MemoryAccess& access : instruction.accesses) {
    if (access.kind == AccessKind::stack) continue;
    if (access.loads) work.bytes_loaded += executions * access.size.at(vector_bits);
    if (access.stores) work.bytes_stored += executions * access.size.at(vector_bits);
  }
}

/// The type that most FLOPs are done on; without any, that of most FP instructions, or else integer ones.
ElementType main_element(const LoopBody& body, std::span<const double> executions,
                         const std::vector<bool>& vectorizable, unsigned vector_bits) {
  std::array<std::map<ElementType, double>, 3> votes;
  for (std::size_t index = 0; index < executions.size(); ++index) {
    const Instruction& instruction = body.instructions[index];
    if (instruction.flops.value > 0)
      votes[0][precision_of(instruction, vector_bits)] +=
          executions[index] * instruction.flops.at(vector_bits);
    if (vectorizable[index] && shows_element_type(instruction, body.isa))
      votes[is_floating_point(instruction.element) ? 1 : 2][instruction.element] += executions[index];
  }
  for (const auto& vote : votes)
    if (const ElementType winner = heaviest(vote); winner != ElementType::none) return winner;
  return ElementType::none;
}

}  // namespace

ElementType precision_of(const Instruction& instruction, unsigned vector_bits) {
  const bool sums_products = instruction.flops.at(vector_bits) > 2 * instruction.lanes.at(vector_bits);
  return sums_products ? ElementType::bf16 : instruction.element;
}

std::uint32_t bits_used(const Instruction& instruction, bool packed, unsigned vector_bits) {
  return std::min(instruction.data_bits.at(vector_bits), packed ? vector_bits : 64);
}

std::vector<bool> find_vectorizable(const LoopBody& body, const DataFlow& flow) {
  std::vector<bool> vectorizable(body.instructions.size());
  for (std::size_t index = 0; index < vectorizable.size(); ++index) {
    vectorizable[index] = !is_bookkeeping(body.instructions[index], flow.instructions[index], flow) &&
                          can_be_packed(body.instructions[index], body.isa);
  }
  return vectorizable;
}

std::optional<double> peak_flops(const LoopBody& body, std::span<const double> executions, double f64_peak,
                                 unsigned vector_bits) {
  double flops = 0;
  double cycles_at_peak = 0;
  for (std::size_t index = 0; index < executions.size(); ++index) {
    const double count = executions[index] * body.instructions[index].flops.at(vector_bits);
    if (count == 0) continue;
    const ElementType precision = precision_of(body.instructions[index], vector_bits);
    // Dot-product and matrix units make the peak of other types a matter of which instructions are meant.
    if (precision != ElementType::f32 && precision != ElementType::f64) return std::nullopt;
    flops += count;
    cycles_at_peak += count / (f64_peak * 64 / element_bits(precision));
  }
  return flops > 0 ? std::optional(flops / cycles_at_peak) : std::nullopt;
}

Work count_work(const LoopBody& body, std::span<const double> executions,
                const std::vector<bool>& vectorizable, unsigned vector_bits) {
  const Packing packing = find_packing(body, executions);
  Work work;
  double candidates = 0;
  double packed = 0;
  double all_bits = 0;
  std::map<std::uint32_t, double> widths;
  for (std::size_t index = 0; index < executions.size(); ++index) {
    const Instruction& instruction = body.instructions[index];
    const double count = executions[index];
    if (count == 0) continue;
    work.instructions += count;
    work.flops += count * instruction.flops.at(vector_bits);
    count_bytes(instruction, count, vector_bits, work);
    if (!vectorizable[index]) continue;
    const std::uint32_t bits = instruction.data_bits.at(vector_bits);
    candidates += count;
    all_bits += count * bits_used(instruction, packing.packed[index], vector_bits);
    if (!packing.packed[index]) continue;
    packed += count;
    widths[bits] += count;
  }

  if (const double bytes = work.bytes_loaded + work.bytes_stored; bytes > 0)
    work.arithmetic_intensity = work.flops / bytes;
  work.element_type = element_name(main_element(body, executions, vectorizable, vector_bits));
  if (candidates == 0) return work;
  work.vectorization_ratio = packed / candidates;
  work.vector_length_use = all_bits / candidates / vector_bits;
  work.vectorization = Vectorization::scalar;
  if (packing.vectorized && packed > 0) {
    constexpr double largely = 0.9;
    work.vectorization = packed / candidates >= largely ? Vectorization::full : Vectorization::partial;
    work.vector_bits = heaviest(widths);
  }
  return work;
}

}  // namespace cqa
