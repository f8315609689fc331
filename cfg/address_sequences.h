// How the addresses of a trace relate to each other, and how they move from one iteration to the next.
//
// Addresses are symbolic: sums of unknowns, such as a register's value on entry or what some location holds.
// Instead of keeping formulas, each unknown is given a random 64-bit value and the trace is run for a few
// iterations. Equal formulas then give equal numbers, and different ones numbers that lie far apart. In
//
//     movsd  (%rdi,%rax,8), %xmm0
//     movsd  %xmm0, 16(%rdi,%rax,8)
//     inc    %rax
//
// both addresses grow by 8 and stay 16 apart, so the load reads what was stored two iterations before. This
// also sees through copies, and through counters that live in memory at -O0.
//
// Unknowns are multiples of 64, which stands for "arrays are aligned", and integers are taken not to
// overflow.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "cfg/trace.h"

namespace cqa {

struct AddressSequence {
  std::uint32_t position = 0;  ///< In the trace.
  const MemoryAccess* access = nullptr;
  std::uint32_t size = 0;
  std::uint64_t previous = 0;  ///< The address in one iteration...
  std::uint64_t current = 0;   ///< ...and in the next.
  bool steady = false;         ///< It moves by the same amount in every iteration.
  bool from_prologue = false;  ///< It was worked out with the code before the loop.

  /// In bytes an iteration, if the code itself tells.
  std::optional<std::int64_t> constant_stride() const {
    constexpr std::int64_t largest = std::int64_t{1} << 32U;
    const auto stride = static_cast<std::int64_t>(current - previous);
    return steady && stride > -largest && stride < largest ? std::optional(stride) : std::nullopt;
  }
};

/// One for each load or store of the trace, in order. Gathers and scatters are left out.
std::vector<AddressSequence> follow_addresses(const Trace& trace, Isa isa, unsigned vector_bits);

}  // namespace cqa
