#include "cfg/unrolling.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>

namespace cqa {
namespace {

constexpr std::uint32_t most_iterations = 1024;
/// More elements than this for one source iteration are not believed.
constexpr std::uint32_t largest_record = 8;

bool has(const std::vector<std::uint32_t>& values, std::uint32_t value) {
  return std::ranges::find(values, value) != values.end();
}

bool is_arithmetic(const Instruction& instruction) {
  switch (instruction.operation) {
    case Operation::add:
    case Operation::multiply:
    case Operation::fma:
    case Operation::divide:
    case Operation::square_root:
    case Operation::min_max: return instruction.idiom == Idiom::none;
    default: return false;
  }
}

/// What the instructions and streams say by themselves.
struct Counts {
  std::uint32_t elements = 0;       ///< That every stream passes a multiple of; 0 if no stream tells.
  std::uint32_t most_elements = 0;  ///< Of any stream.
  std::uint32_t lanes = 1;
  std::uint32_t unit_bytes = 0;  ///< The smallest step of a stream without gaps.
  bool is_typed = false;         ///< Some packed instruction tells the size of its elements.
  bool shuffles = false;
  bool converts = false;
  bool has_constant_bound = false;
  std::uint32_t bound_factor = 1;  ///< By which the code before the loop multiplies its bound.
  std::vector<std::uint32_t> counter_steps;
};

void count_streams(const DataFlow& flow, LoopShape& shape, Counts& counts) {
  std::uint32_t places = 0;
  for (const Stream& stream : flow.streams) {
    if (stream.region != Region::array || stream.kind == StrideKind::zero) continue;
    shape.bytes_loaded += stream.bytes_loaded;
    shape.bytes_stored += stream.bytes_stored;
    if (stream.kind == StrideKind::constant) places = std::gcd(places, stream.places);
    if (stream.kind != StrideKind::unit || !stream.step || stream.element_bytes == 0) continue;
    const auto bytes = static_cast<std::uint32_t>(std::abs(*stream.step));
    counts.elements = std::gcd(counts.elements, bytes / stream.element_bytes);
    counts.most_elements = std::max(counts.most_elements, bytes / stream.element_bytes);
    counts.unit_bytes = counts.unit_bytes == 0 ? bytes : std::min(counts.unit_bytes, bytes);
  }
  if (counts.elements == 0 && !shape.is_vector) counts.elements = places;
  for (const CarriedValue& value : flow.carried) {
    if (value.kind == CarriedKind::induction && value.step && std::abs(*value.step) <= most_iterations)
      counts.counter_steps.push_back(static_cast<std::uint32_t>(std::abs(*value.step)));
  }
}

/// The registers that a plain store writes out: 2 for a pair.
std::uint32_t values_stored(const Instruction& instruction) {
  return static_cast<std::uint32_t>(
      std::max<std::ptrdiff_t>(1, std::ranges::count(instruction.reads, Role::data, &RegisterOperand::role)));
}

std::uint32_t common_count(const auto& counts) {
  std::uint32_t common = 0;
  for (const auto& [key, count] : counts) common = std::gcd(common, count);
  return std::max(common, 1U);
}

void count_lanes(const Instruction& packed, LoopShape& shape, Counts& counts) {
  shape.is_vector = true;
  shape.scalable |= packed.data_bits.scalable;
  counts.is_typed |= is_arithmetic(packed) || packed.data_bits.scalable;
  if (is_arithmetic(packed)) counts.lanes = std::max(counts.lanes, packed.lanes.value);
}

void count_instructions(const LoopBody& body, const DataFlow& flow, std::span<const Site> sites,
                        LoopShape& shape, Counts& counts) {
  const bool has_sites = std::ranges::any_of(sites, [](Site site) { return site != 0; });
  std::map<std::pair<Site, Operation>, std::uint32_t> arithmetic;
  std::map<Site, std::uint32_t> stores;
  for (std::size_t i = 0; i < body.instructions.size(); ++i) {
    const Instruction& one = body.instructions[i];
    const InstructionFlow& use = flow.instructions[i];
    if (use.purpose == Purpose::loop_control) {
      if (sites[i] != 0 && one.operation == Operation::branch) shape.control_sites.push_back(sites[i]);
      counts.has_constant_bound |= one.operation == Operation::compare && one.immediate.value_or(0) > 1;
    }
    if (use.purpose != Purpose::data) continue;
    shape.flops += one.flops.value;
    const bool moves_on = use.stream && flow.streams[*use.stream].kind != StrideKind::zero;
    const bool stores_out = moves_on && std::ranges::any_of(one.accesses, &MemoryAccess::stores);
    counts.shuffles |= one.operation == Operation::shuffle;
    counts.converts |= one.operation == Operation::convert && one.packed;
    if (!is_arithmetic(one) && !moves_on) continue;
    if (sites[i] != 0) shape.work_sites.push_back(sites[i]);
    if (one.packed) count_lanes(one, shape, counts);
    if (has_sites && sites[i] == 0) continue;
    if (is_arithmetic(one))
      ++arithmetic[{sites[i], one.operation}];
    else if (stores_out)
      stores[sites[i]] += values_stored(one);
  }
  shape.copies = arithmetic.empty() ? common_count(stores) : common_count(arithmetic);
  std::ranges::sort(shape.work_sites);
  std::ranges::sort(shape.control_sites);
}

/// A loop over pairs may run to `2 * n` and count elements.
std::uint32_t find_bound_factor(const LoopBody& body, const DataFlow& flow) {
  struct Multiple {
    std::size_t of = 0;  ///< A register's slot or, beyond those, a result of the prologue.
    std::int64_t factor = 1;
  };
  std::array<Multiple, Register::slot_count> held;
  std::size_t unknowns = 0;
  for (Multiple& value : held) value.of = unknowns++;
  for (const Instruction& one : body.prologue) {
    Multiple result{unknowns++};
    if (one.computation && one.computation->constant == 0 && one.computation->term_count > 0) {
      Multiple sum{held[one.computation->terms[0].reg.slot()].of, 0};
      const auto adds = [&](const Term& term) {
        sum.factor += std::clamp<std::int64_t>(term.factor, -64, 64) * held[term.reg.slot()].factor;
        return term.reg && held[term.reg.slot()].of == sum.of;
      };
      if (std::ranges::all_of(one.computation->summands(), adds) && sum.factor > 0 &&
          sum.factor <= std::int64_t{largest_record})
        result = sum;
    }
    for (const RegisterOperand& write : one.writes) held[write.reg.slot()] = result;
  }
  for (std::size_t i = 0; i < body.instructions.size(); ++i) {
    const std::span<const RegisterOperand> reads = body.instructions[i].reads;
    if (flow.instructions[i].purpose != Purpose::loop_control ||
        body.instructions[i].operation == Operation::add)
      continue;
    for (std::size_t read = 0; read < reads.size(); ++read) {
      const std::int64_t factor = held[reads[read].reg.slot()].factor;
      if (((flow.instructions[i].invariant_reads >> read) & 1U) != 0 && factor > 1)
        return static_cast<std::uint32_t>(factor);
    }
  }
  return 1;
}

std::string trip_evidence(std::uint32_t divisor) {
  return fmt::format("the trip count is split by {}", divisor);
}

Unrolling scalar_unrolling(const LoopShape& shape, const Counts& counts, const FindClues& find_clues) {
  const std::uint32_t copies = shape.copies;
  const std::uint32_t elements = counts.elements == 0 ? copies : counts.elements;
  const TripClues clues = elements > 1 || copies != 1 ? find_clues(ClueRange::near) : TripClues{};
  if (elements > 1 &&
      (has(clues.near, elements) || (copies == elements && has(find_clues(ClueRange::all).far, elements))))
    return split_iterations(shape, elements, trip_evidence(elements));
  if (copies == 1) return split_iterations(shape, 1, "its operations are not repeated");
  if (has(counts.counter_steps, 1) && elements != 1 && !has(clues.near, copies))
    return split_iterations(shape, 1, "its counter steps by 1");
  for (const std::uint32_t divisor : clues.near)
    if (copies % divisor == 0) return split_iterations(shape, divisor, trip_evidence(divisor));
  // Two or three copies without a remainder are more often a complex number or a point in space.
  if (copies < 4) return split_iterations(shape, 1, "nothing handles left-over iterations", true);
  return split_iterations(shape, copies, fmt::format("its operations are repeated {} times", copies), true);
}

/// Copies and fills move bytes, of which only the trip count tells how many make an element.
std::optional<Unrolling> untyped_unrolling(const LoopShape& shape, const Counts& counts,
                                           const TripClues& clues) {
  constexpr std::uint32_t largest_element = 16;
  for (const std::uint32_t divisor : clues.near) {
    if (counts.unit_bytes == 0 || counts.unit_bytes % divisor != 0) continue;
    if (counts.unit_bytes / divisor <= largest_element)
      return split_iterations(shape, divisor, trip_evidence(divisor), shape.copies > 1);
  }
  return std::nullopt;
}

/// A vector loop that is unrolled afterwards has its trip count split twice: by its width, then by its
/// copies.
std::optional<std::uint32_t> width_before_unrolling(const LoopShape& shape, std::uint32_t elements,
                                                    const std::vector<std::uint32_t>& near,
                                                    const FindClues& find_clues) {
  if (shape.copies <= 2 || !has(near, shape.copies)) return std::nullopt;
  const TripClues clues = find_clues(ClueRange::all);
  for (std::uint32_t width = elements / shape.copies; width > 1; width /= 2) {
    const auto splits = std::ranges::count(clues.near, width) + std::ranges::count(clues.far, width);
    if (splits > (width == shape.copies ? 1 : 0)) return width;
  }
  return std::nullopt;
}

std::optional<Unrolling> vector_unrolling(const LoopShape& shape, const Counts& counts,
                                          const FindClues& find_clues) {
  TripClues clues = find_clues(ClueRange::near);
  if (!counts.is_typed) return untyped_unrolling(shape, counts, clues);
  const std::uint32_t elements = counts.elements == 0 ? counts.lanes * shape.copies : counts.elements;
  if (shape.scalable) {
    if (counts.bound_factor > 1 && elements % counts.bound_factor == 0 && has(counts.counter_steps, elements))
      return split_iterations(shape, elements / counts.bound_factor,
                              fmt::format("its bound is multiplied by {}", counts.bound_factor), true);
    for (const std::uint32_t step : counts.counter_steps)
      if (step > 1 && elements % step == 0) return split_iterations(shape, step, "from its counter's step");
    return split_iterations(shape, elements, "it goes by the step of the addresses", counts.shuffles);
  }
  if (const std::optional<std::uint32_t> width =
          width_before_unrolling(shape, elements, clues.near, find_clues))
    return split_iterations(shape, *width * shape.copies,
                            trip_evidence(*width) + ", and again for unrolling");
  if (has(clues.near, elements)) return split_iterations(shape, elements, trip_evidence(elements));
  if (counts.converts && has(clues.near, 2 * elements))
    return split_iterations(shape, 2 * elements, trip_evidence(2 * elements));
  for (const std::uint32_t divisor : clues.near) {
    if (elements % divisor == 0 && elements / divisor <= largest_record)
      return split_iterations(shape, divisor, trip_evidence(divisor));
  }
  clues = find_clues(ClueRange::all);
  if (has(clues.far, elements)) return split_iterations(shape, elements, trip_evidence(elements));
  if (elements > 2 && has(counts.counter_steps, elements) && counts.unit_bytes != elements)
    return split_iterations(shape, elements, fmt::format("its counter steps by {}", elements));
  // Without a split, only a trip count that the compiler knew leaves no iterations over.
  const bool may_know_trips = counts.has_constant_bound || clues.has_large_constant;
  if (elements == 2 && !may_know_trips && (counts.shuffles || !has(clues.of_others, 2)))
    return split_iterations(shape, 1, "its vectors seem to hold one complex number or pair", true);
  return split_iterations(shape, elements, fmt::format("it only counts the {} elements that go by", elements),
                          true);
}

}  // namespace

std::optional<std::uint32_t> trip_divisor(const Instruction& one) {
  const auto power = [](std::int64_t bits) {
    return bits > 0 && bits < static_cast<int>(std::bit_width(most_iterations)) ? std::optional(1U << bits)
                                                                                : std::nullopt;
  };
  if (one.packed) return std::nullopt;
  // Left shifts have a computation. A shift by 1 need not spell its count.
  if (!one.computation)
    return one.operation == Operation::shift ? power(one.immediate.value_or(one.reads.size() == 1 ? 1 : 0))
                                             : std::nullopt;
  // A mask that is too wide for an immediate is loaded first.
  const auto constant = static_cast<std::uint64_t>(one.computation->constant);
  if (one.computation->term_count == 0 && std::has_single_bit(constant + (constant & -constant)) &&
      std::popcount(constant) > 32)
    return power(std::countr_zero(constant));
  if (!one.immediate || one.operation != Operation::logic) return std::nullopt;
  // Either `n & -8`, of which a known range may have cleared the top bits, or `n & 7`.
  const std::uint64_t mask = one.computation->mask;
  if (std::popcount(mask) > 16) return power(std::countr_zero(mask));
  return std::has_single_bit(mask + 1) ? power(std::countr_one(mask)) : std::nullopt;
}

bool has_large_constant(const Instruction& one, Isa isa) {
  constexpr std::int64_t few_iterations = 48;
  return one.computation && one.computation->destination != stack_pointer(isa) &&
         (one.computation->constant > few_iterations || one.computation->constant < -few_iterations);
}

Unrolling split_iterations(const LoopShape& shape, std::uint32_t iterations, std::string evidence,
                           bool guessed) {
  std::uint32_t unroll_factor = iterations;
  if (shape.is_vector) unroll_factor = std::gcd(shape.copies, iterations);
  // Of several vectors to one source iteration, none makes an unrolled loop.
  while (shape.is_vector && unroll_factor % 2 == 0 && iterations == unroll_factor) unroll_factor /= 2;
  return {iterations / unroll_factor, unroll_factor, shape.scalable, guessed, std::move(evidence)};
}

LoopShape shape_of(const LoopBody& body, const DataFlow& flow, std::span<const Site> sites,
                   const FindClues& find_clues) {
  LoopShape shape;
  Counts counts;
  count_instructions(body, flow, sites, shape, counts);
  count_streams(flow, shape, counts);
  if (shape.scalable) counts.bound_factor = find_bound_factor(body, flow);
  // Where elements change their size, a whole-vector load does not show which size they have.
  if (counts.converts && std::has_single_bit(counts.most_elements)) counts.elements = counts.most_elements;
  if (counts.elements != 0) {
    const std::uint32_t vectors = counts.is_typed ? counts.elements / counts.lanes : counts.elements;
    shape.copies = std::gcd(shape.copies, std::max(vectors, 1U));
  }
  shape.unrolling = shape.is_vector ? vector_unrolling(shape, counts, find_clues)
                                    : scalar_unrolling(shape, counts, find_clues);
  return shape;
}

std::optional<double> work_ratio(const LoopShape& wide, const LoopShape& narrow) {
  std::optional<double> ratio;
  for (const auto amount : {&LoopShape::bytes_stored, &LoopShape::flops, &LoopShape::bytes_loaded}) {
    if ((wide.*amount == 0) != (narrow.*amount == 0)) return std::nullopt;
    if (wide.*amount == 0) continue;
    const double own = wide.*amount / narrow.*amount;
    if (std::abs(own - ratio.value_or(own)) > 1e-9) return std::nullopt;
    ratio = own;
  }
  return ratio;
}

}  // namespace cqa
