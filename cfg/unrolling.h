// How many source iterations one iteration of a machine loop does. No single clue settles it:
//
//   - The streams tell how many elements go by, but `a[2*i]` and `a[2*i+1]`, or a complex number, are two
//     elements of one source iteration.
//   - Unrolled copies share their place in the source; two statements do not.
//   - Before a loop that does 8 iterations at a time, the compiler divides or rounds the trip count by 8.
//
// The answer is flagged as a guess unless two clues agree.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "cfg/data_flow.h"
#include "results/source_loop.h"

namespace cqa {

/// Stands for a place in the source, as DebugInfo::site_at() gives it; 0 if unknown.
using Site = std::uint64_t;

/// What an innermost loop does in an iteration, in the terms that its other versions share. SVE counts as
/// 128 bits wide.
struct LoopShape {
  double flops = 0;
  double bytes_loaded = 0;  ///< From arrays, each byte once.
  double bytes_stored = 0;
  bool is_vector = false;
  bool scalable = false;
  std::uint32_t copies = 1;  ///< How often every operation is repeated.
  std::optional<Unrolling> unrolling;
  std::vector<Site> work_sites;     ///< Sorted.
  std::vector<Site> control_sites;  ///< Sorted.

  std::uint32_t iterations() const {
    return unrolling ? unrolling->vector_width * unrolling->unroll_factor : 1;
  }
};

/// The power of two by which the instruction divides or rounds a number.
std::optional<std::uint32_t> trip_divisor(const Instruction& one);

/// Whether it holds a number that could be a loop's fixed length.
bool has_large_constant(const Instruction& one, Isa isa);

struct TripClues {
  std::vector<std::uint32_t>
      near;  ///< The divisors in the blocks that lead straight into the loop, last first.
  std::vector<std::uint32_t> far;        ///< Of those before them.
  std::vector<std::uint32_t> of_others;  ///< Of those before another loop, which they may be meant for.
  bool has_large_constant = false;
};

/// Reading clues is slow, and the near ones settle most loops.
enum class ClueRange : std::uint8_t { near, all };
using FindClues = std::function<TripClues(ClueRange)>;

constexpr unsigned shortest_vector_bits = 128;

/// `flow` is for `shortest_vector_bits`. `sites` is parallel to the body's instructions.
LoopShape shape_of(const LoopBody& body, const DataFlow& flow, std::span<const Site> sites,
                   const FindClues& find_clues);

/// How many times the work of `narrow` that of `wide` is, if all kinds of work agree on that.
std::optional<double> work_ratio(const LoopShape& wide, const LoopShape& narrow);

/// `iterations` as a vector width and an unroll factor.
Unrolling split_iterations(const LoopShape& shape, std::uint32_t iterations, std::string evidence,
                           bool guessed = false);

}  // namespace cqa
