#include "predictor/cache_traffic.h"

#include <algorithm>
#include <numeric>

namespace cqa {
namespace {

constexpr unsigned line_bytes = 64;

/// Elements are aligned to their size whatever the displacement says, and an access wider than the boundary
/// has its pieces in its own timing.
bool may_split(const AddressSequence& sequence, unsigned boundary) {
  return !sequence.access->must_be_aligned && sequence.constant_stride().value_or(0) != 0 &&
         sequence.size > 8 && sequence.size <= boundary;
}

}  // namespace

double split_share(const AddressSequence& sequence, unsigned boundary) {
  if (!may_split(sequence, boundary)) return 0;
  const auto step = static_cast<std::uint64_t>(*sequence.constant_stride());
  const std::uint64_t period = boundary / std::gcd<std::uint64_t>(step % boundary, boundary);
  unsigned splits = 0;
  for (std::uint64_t iteration = 0; iteration < period; ++iteration) {
    if ((sequence.current + (iteration * step)) % boundary + sequence.size > boundary) ++splits;
  }
  return splits / static_cast<double>(period);
}

std::vector<double> commit_shares(const std::vector<AddressSequence>& sequences, unsigned stores_per_commit,
                                  unsigned split_boundary) {
  constexpr unsigned iterations = 16;
  std::vector<double> shares(sequences.size());
  struct Store {
    const AddressSequence* sequence;
    double* share;
    bool may_split;
  };
  std::vector<Store> stores;
  stores.reserve(sequences.size());
  for (std::size_t index = 0; index < sequences.size(); ++index) {
    const AddressSequence& sequence = sequences[index];
    if (sequence.access->stores)
      stores.push_back(
          {&sequence, &shares[index], split_boundary < line_bytes && may_split(sequence, split_boundary)});
  }
  std::uint64_t open_line = 0;
  unsigned room = 0;
  for (std::uint64_t iteration = 0; iteration < iterations; ++iteration) {
    for (const Store& store : stores) {
      const auto open_turn = [&](std::uint64_t address) {
        *store.share += 1.0 / iterations;
        open_line = address / line_bytes;
        room = stores_per_commit;
      };
      const AddressSequence& sequence = *store.sequence;
      const std::uint64_t first = sequence.current + (iteration * (sequence.current - sequence.previous));
      if (room == 0 || first / line_bytes != open_line) open_turn(first);
      if (store.may_split && (first % split_boundary) + sequence.size > split_boundary)
        open_turn(first + sequence.size - 1);
      --room;
    }
  }
  return shares;
}

}  // namespace cqa
