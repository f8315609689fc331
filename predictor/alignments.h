// Where a loop lies in its fetch lines matters to few of its figures, so most copies of it can share them.
#pragma once

#include <bit>
#include <cstdint>

#include "results/basics.h"

namespace cqa {

/// Bit n is set if a figure still holds when the code is moved by n bytes, modulo `alignment_period`.
using Shifts = std::uint64_t;
constexpr unsigned alignment_period = 64;
constexpr Shifts any_shift = ~Shifts{0};
constexpr Shifts no_shift = 1;

/// The addresses at which a loop may start for a figure to hold.
class Alignments {
 public:
  Alignments() = default;
  Alignments(Address start, Shifts shifts)
      : starts_(std::rotl(shifts, static_cast<int>(start % alignment_period))) {}

  bool allow(Address start) const { return ((starts_ >> (start % alignment_period)) & 1U) != 0; }
  void narrow_to(Alignments other) { starts_ &= other.starts_; }

 private:
  std::uint64_t starts_ = any_shift;
};

}  // namespace cqa
