#include "predictor/what_if/what_ifs.h"

#include <algorithm>
#include <bitset>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <ranges>
#include <set>

#include "predictor/what_if/draft_timing.h"
#include "predictor/what_if/drafting.h"
#include "predictor/what_if/obstacles.h"
#include "predictor/what_if/rewrites.h"

namespace cqa {
namespace {

using namespace rewriting;

VectorUnit unit_for(const WhatIfBasis& basis, const Changes& changes) {
  const CoreSummary& core = basis.core->summary;
  const std::uint32_t limit = std::clamp(
      changes.max_vector_bits == 0 ? core.vector_bits : changes.max_vector_bits, 128U, core.vector_bits);
  return best_vector_unit(
      core.isa, changes.vectorize == VectorWidth::widest ? core.extensions : basis.extensions, limit);
}

/// Whether the vector registers can hold all that the loop keeps at fixed addresses, on top of their own
/// work.
bool has_registers_to_spare(const WhatIfBasis& basis, std::span<const Place> places,
                            std::uint32_t registers) {
  std::bitset<Register::per_file> used;
  std::set<std::uint64_t> addresses;
  for (std::size_t index = 0; index < places.size(); ++index) {
    const Instruction& instruction = basis.body->instructions[index];
    for (const auto* operands : {&instruction.reads, &instruction.writes})
      for (const RegisterOperand& operand : *operands)
        if (operand.reg.file == RegisterFile::vector) used.set(operand.reg.index);
    if (places[index].is_fixed() && uses_vector_unit(instruction)) addresses.insert(places[index].address);
  }
  return used.count() + addresses.size() <= registers;
}

bool has_fp_arithmetic(const WhatIfBasis& basis) {
  return std::ranges::any_of(basis.body->instructions,
                             [](const Instruction& one) { return one.flops.value > 0; });
}

bool has_recurrence(const WhatIfBasis& basis) {
  return std::ranges::any_of(basis.flow->carried, [](const CarriedValue& value) {
    return value.kind == CarriedKind::induction ? value.through_memory : value.kind != CarriedKind::handed_on;
  });
}

bool has_scalar_fp_reduction(const WhatIfBasis& basis) {
  return std::ranges::any_of(basis.flow->carried, [](const CarriedValue& value) {
    return value.kind == CarriedKind::reduction && value.floating_point && !value.packed;
  });
}

/// Compilers pack like operations of one iteration, such as the x and y of a force, in a loop that they do
/// not vectorize. Vectors across iterations replace those, so the loop is rewritten as the scalar one that it
/// is.
WhatIfBasis without_packing_within_iteration(WhatIfBasis basis) {
  const auto takes_one_element = [](const Stream& stream) {
    return stream.kind == StrideKind::unit &&
           std::abs(stream.step.value_or(0)) == std::int64_t{stream.element_bytes} &&
           stream.element_bytes <= sizeof(double);
  };
  const auto moves_vectors = [&](const Stream& stream) {
    return stream.kind != StrideKind::zero &&
           std::ranges::any_of(stream.instructions, [&](std::uint32_t index) {
             return basis.body->instructions[index].accesses.front().size.value > sizeof(double);
           });
  };
  if (basis.vectorization == Vectorization::partial &&
      std::ranges::any_of(basis.flow->streams, takes_one_element) &&
      std::ranges::none_of(basis.flow->streams, moves_vectors))
    basis.vectorization = Vectorization::scalar;
  return basis;
}

/// Whether something else binds, so that the path would be no faster without its recurrences.
bool hides_recurrences(const PathTiming& timing) {
  return timing.bounds.front().kind != BoundKind::recurrence && scheduling_loss(timing) <= small_loss;
}

/// One prediction: the loop's paths are drafted, each by itself or merged, then rewritten and timed.
class Trial {
 public:
  Trial(const WhatIfBasis& basis, const Changes& changes)
      : basis_(basis), changes_(changes), unit_(unit_for(basis, changes)) {}

  /// That leave the result of run() as it is.
  Shifts shifts() const { return shifts_; }

  WhatIf run() {
    if (result_ = find_obstacle(); result_.obstacle != Obstacle::none) return result_;
    std::vector<std::uint32_t> paths(basis_.traces.size());
    std::iota(paths.begin(), paths.end(), 0);
    if (merges_paths()) {
      add(paths, 1);
    } else {
      for (const std::uint32_t& path : paths) add({&path, 1}, basis_.weights[path]);
    }
    if (result_.obstacle != Obstacle::none) return {.obstacle = result_.obstacle, .culprit = result_.culprit};
    if (!result_.changes_code) return {.cycles = basis_.cycles, .bottleneck = basis_.bottleneck};
    result_.cycles = cycles_;
    result_.loses = cycles_ > basis_.cycles * (1 + 1e-9);
    return result_;
  }

 private:
  /// Vector code that fills the unit already is left alone, whatever else it does.
  bool vectorizes() const {
    if (changes_.vectorize == VectorWidth::unchanged) return false;
    const auto fills_unit = [&](const Instruction& one) {
      return one.packed && one.idiom == Idiom::none &&
             one.data_bits.at(basis_.core->summary.vector_bits) >= unit_.bits;
    };
    return !basis_.is_packed() || std::ranges::none_of(basis_.body->instructions, fills_unit);
  }

  bool merges_paths() const {
    if (basis_.traces.size() == 1 || changes_.one_path) return false;
    return changes_.branches_to_selects || (vectorizes_ && !has_invariant_tests(basis_));
  }

  WhatIf find_obstacle() const {
    if (changes_.vectorize != VectorWidth::unchanged && basis_.body->has_nested_loops())
      return {.obstacle = Obstacle::outer_loop};
    if (WhatIf found = vectorizes_ ? find_vector_obstacle(basis_) : WhatIf{};
        found.obstacle != Obstacle::none)
      return found;
    if ((changes_.fp_only || changes_.only_fp_arithmetic_in_vectors) && !has_fp_arithmetic(basis_))
      return {.obstacle = Obstacle::no_floating_point};
    if (changes_.break_recurrences && !has_recurrence(basis_)) return {.obstacle = Obstacle::no_recurrence};
    return changes_.branches_to_selects ? find_select_obstacle(basis_) : WhatIf{};
  }

  std::vector<Place> places_on(std::span<const std::uint32_t> paths) const {
    std::vector<Place> places(basis_.body->instructions.size());
    for (const std::uint32_t path : paths | std::views::reverse) find_places(basis_, path, places);
    return places;
  }

  Promotion promotion(std::span<const Place> places) const {
    if (changes_.keep_in_registers || changes_.fp_only) return Promotion::all;
    if (changes_.remove_spills) return Promotion::frame;
    if (!vectorizes_ && changes_.accumulators == 1) return Promotion::none;
    return has_registers_to_spare(basis_, places, unit_.registers) ? Promotion::all : Promotion::integers;
  }

  void simplify(Draft& draft) {
    constexpr std::uint32_t rotated_registers = 4;
    if (changes_.one_path || (vectorizes_ && basis_.traces.size() > 1 && !merges_paths())) {
      hoist_tests(draft);
      draft.remove_unread();
    }
    if (changes_.fp_only) forward_stores(draft, std::numeric_limits<std::uint32_t>::max());
    if (changes_.keep_in_registers || vectorizes_) forward_stores(draft, vectorizes_ ? 1 : rotated_registers);
    if (changes_.keep_in_registers) hoist_invariants(draft);
    if (changes_.x87_to_sse) replace_x87(draft);
    if (changes_.unit_strides) make_contiguous(draft);
    if (changes_.remove_conversions) halved_vectors_ = remove_conversions(draft) && basis_.is_packed();
    if (changes_.remove_shuffles) remove_shuffles(draft);
    if (changes_.multiply_by_reciprocal) multiply_by_reciprocals(draft);
    const bool reorders =
        changes_.accumulators > 1 || (changes_.vectorize != VectorWidth::unchanged && changes_.reassociate);
    if (reorders && basis_.is_packed() && has_scalar_fp_reduction(basis_))
      result_.reassociates |= pack_ordered_sums(draft);
    if (changes_.fuse_multiply_add) fuse_multiply_adds(draft);
  }

  void rewrite(Draft& draft) {
    simplify(draft);
    if (vectorizes_ || halved_vectors_) vectorize(draft, unit_, changes_, result_);
    if (result_.obstacle != Obstacle::none) return;
    if (changes_.drop_scalar_integer) drop_scalar_integer(draft);
    if (changes_.fp_only) keep_only_fp(draft);
    if (changes_.break_recurrences) break_recurrences(draft);
    unroll(draft, std::max(changes_.unroll, changes_.accumulators), changes_.accumulators > 1);
    result_.reassociates |= changes_.accumulators > 1 && has_scalar_fp_reduction(basis_);
  }

  /// Whether nothing is asked for but vectors that the loop has already.
  bool has_nothing_to_do() const {
    const Changes only_vectors{.vectorize = changes_.vectorize,
                               .max_vector_bits = changes_.max_vector_bits,
                               .reassociate = changes_.reassociate,
                               .only_fp_arithmetic_in_vectors = changes_.only_fp_arithmetic_in_vectors};
    return !vectorizes_ && changes_ == only_vectors && !has_scalar_fp_reduction(basis_);
  }

  void add(std::span<const std::uint32_t> paths, double weight) {
    if (result_.obstacle != Obstacle::none || has_nothing_to_do()) return;
    const PathTiming& before = basis_.timings[paths.front()];
    if (changes_ == Changes{.break_recurrences = true} && hides_recurrences(before)) {
      count(before, weight, 1);
      return;
    }
    const std::vector<Place> places = places_on(paths);
    std::optional<Draft> draft = draft_of(basis_, {paths, places, promotion(places), select_set()});
    if (!draft) {
      result_.obstacle = Obstacle::control_flow;
      return;
    }
    rewrite(*draft);
    if (result_.obstacle != Obstacle::none) return;
    const bool changed =
        (draft->changed || changes_.align_code || changes_.align_data) && !draft->steps().empty();
    count(changed ? time_draft(*draft, changes_, paths.front()) : before, weight, draft->iterations);
    result_.changes_code |= changed;
    result_.estimated |=
        std::ranges::any_of(draft->steps(), [](const Step* step) { return step->cost->estimated; });
  }

  void count(const PathTiming& timing, double weight, std::uint32_t iterations) {
    const double part = weight * timing.cycles / iterations;
    cycles_ += part;
    shifts_ &= timing.shifts;
    if (part <= largest_part_) return;
    largest_part_ = part;
    result_.bottleneck = timing.bounds.front().name;
    result_.iterations = iterations;
  }

  /// A select that is yet to be vectorized must be one instruction.
  VectorSet select_set() const {
    const VectorSet present = basis_.present_unit().set;
    return vectorizes_ && present <= VectorSet::avx512 ? VectorSet::avx : present;
  }

  const WhatIfBasis& basis_;
  const Changes& changes_;
  VectorUnit unit_;
  bool vectorizes_ = vectorizes();
  bool halved_vectors_ = false;
  WhatIf result_;
  double cycles_ = 0;
  Shifts shifts_ = any_shift;
  double largest_part_ = -1;
};

}  // namespace

std::optional<WhatIfAnswer> WhatIfAnswers::find(const Changes& changes, Address start) const {
  const std::scoped_lock lock(mutex_);
  for (const WhatIfAnswer& answer : answers_)
    if (answer.changes == changes && answer.alignments.allow(start)) return answer;
  return std::nullopt;
}

void WhatIfAnswers::add(const WhatIfAnswer& answer) {
  constexpr std::size_t usual_count = 8;
  const std::scoped_lock lock(mutex_);
  answers_.reserve(usual_count);
  answers_.push_back(answer);
}

WhatIfs::WhatIfs(std::function<WhatIfBasis()> make_basis, WhatIfAnswers& answers, Address start)
    : make_basis_(std::move(make_basis)), answers_(&answers), start_(start) {}

WhatIfs::~WhatIfs() = default;

const WhatIfBasis& WhatIfs::basis() {
  if (!basis_) basis_ = std::make_unique<WhatIfBasis>(without_packing_within_iteration(make_basis_()));
  return *basis_;
}

WhatIf WhatIfs::predict(const Changes& changes) {
  std::optional<WhatIfAnswer> answer = answers_->find(changes, start_);
  if (!answer) {
    Trial trial(basis(), changes);
    WhatIf result = trial.run();
    answers_->add(answer.emplace(WhatIfAnswer{changes, std::move(result), {start_, trial.shifts()}}));
  }
  alignments_.narrow_to(answer->alignments);
  return std::move(answer->result);
}

WhatIfTable WhatIfs::table() {
  static constexpr auto by_kind = std::to_array<Changes>({
      {.drop_scalar_integer = true},
      {.vectorize = VectorWidth::widest, .only_fp_arithmetic_in_vectors = true},
      {.vectorize = VectorWidth::widest},
      {.fp_only = true},
      {.break_recurrences = true},
  });
  WhatIfTable table;
  for (std::size_t kind = 0; kind < table.size(); ++kind) {
    // The cycles of an outer loop leave out its inner ones, so no speedup would follow from them.
    table[kind] =
        basis().body->has_nested_loops() ? WhatIf{.obstacle = Obstacle::outer_loop} : predict(by_kind[kind]);
    if (!table[kind].loses) continue;
    table[kind].cycles = basis().cycles;
    table[kind].bottleneck = basis().bottleneck;
  }
  return table;
}

}  // namespace cqa
