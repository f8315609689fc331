#include "cfg/memory_dependences.h"

#include <algorithm>
#include <span>

namespace cqa {
namespace {

// A store further back than this has left the core before the load needs it.
constexpr std::uint32_t max_distance = 32;

std::uint64_t step_of(const AddressSequence& sequence) {
  return sequence.current - sequence.previous;
}

/// The stores of one iteration by address, so that a long body takes no time for each pair of accesses.
class StoreIndex {
 public:
  StoreIndex(const std::vector<AddressSequence>& sequences, std::uint64_t AddressSequence::* address)
      : sequences_(sequences) {
    stores_.reserve(sequences.size());
    for (std::uint32_t index = 0; index < sequences.size(); ++index) {
      if (!sequences[index].access->stores) continue;
      stores_.push_back({sequences[index].*address, sequences[index].size, index});
      widest_ = std::max(widest_, sequences[index].size);
      steps_ |= sequences[index].steady ? bit_for(step_of(sequences[index])) : 0;
    }
    std::ranges::sort(stores_);
  }

  bool empty() const { return stores_.empty(); }
  /// Whether a store may move by `step`.
  bool has_step(std::uint64_t step) const { return (steps_ & bit_for(step)) != 0; }

  /// Whether a store starts from `widest_` bytes before the lower address up to `size` bytes after the
  /// higher.
  bool has_store_near(std::uint64_t one, std::uint64_t other, std::uint32_t size) const {
    const auto [low, high] = std::minmax(one, other);
    const auto store = first_near(low);
    return store != stores_.end() && (store->address <= high || store->address - high < size);
  }

  /// Adds the stores before `end` that `load` waits for, if it reads `address` and they are `distance`
  /// iterations older. Returns whether there are any.
  bool add_feeding(std::uint32_t load, std::uint64_t address, std::uint32_t distance, std::uint32_t end,
                   std::vector<MemoryDependence>& found) const {
    const AddressSequence& reader = sequences_[load];
    const std::size_t first = found.size();
    for (auto next = first_near(address); next != stores_.end() && next->address < address + reader.size;) {
      // Of those with one address and size, only the latest counts.
      const auto alike = next;
      const auto later = std::lower_bound(alike, stores_.end(), Store{alike->address, alike->size, end});
      next = std::lower_bound(later, stores_.end(), Store{alike->address, alike->size + 1, 0});
      if (later == alike) continue;
      const auto [start, size, index] = *std::prev(later);
      const AddressSequence& store = sequences_[index];
      // Streams that move differently meet only by passing each other.
      const bool keeps_pace =
          store.steady && reader.steady ? step_of(store) == step_of(reader) : distance <= 1;
      if (!keeps_pace || start + size <= address) continue;
      found.push_back({index, load, distance, start <= address && address + reader.size <= start + size});
    }
    if (found.size() == first) return false;
    const MemoryDependence latest =
        std::ranges::max(std::span(found).subspan(first), {}, &MemoryDependence::store);
    if (latest.contained) {
      found.resize(first);
      found.push_back(latest);
    }
    return true;
  }

 private:
  struct Store {
    std::uint64_t address = 0;
    std::uint32_t size = 0;
    std::uint32_t index = 0;

    auto operator<=>(const Store&) const = default;
  };

  static std::uint64_t bit_for(std::uint64_t step) {
    return std::uint64_t{1} << ((step * 0x9e3779b97f4a7c15) >> 58U);
  }

  std::vector<Store>::const_iterator first_near(std::uint64_t address) const {
    return std::ranges::lower_bound(stores_, address - std::min<std::uint64_t>(address, widest_), {},
                                    &Store::address);
  }

  const std::vector<AddressSequence>& sequences_;
  std::vector<Store> stores_;  ///< Sorted.
  std::uint32_t widest_ = 0;
  std::uint64_t steps_ = 0;
};

}  // namespace

std::vector<MemoryDependence> find_memory_dependences(const std::vector<AddressSequence>& sequences) {
  const StoreIndex last_iteration(sequences, &AddressSequence::previous);
  if (last_iteration.empty()) return {};
  const StoreIndex this_iteration(sequences, &AddressSequence::current);
  const auto count = static_cast<std::uint32_t>(sequences.size());
  std::vector<MemoryDependence> dependences;
  std::uint32_t own = 0;  // The first access of the load's instruction.
  for (std::uint32_t index = 0; index < count; ++index) {
    const AddressSequence& load = sequences[index];
    if (load.position != sequences[own].position) own = index;
    if (!load.access->loads || this_iteration.add_feeding(index, load.current, 0, own, dependences)) continue;
    // Looking at older stores is the same as moving the load ahead.
    const std::uint32_t furthest = load.steady && step_of(load) != 0 ? max_distance : 1;
    // Unknown steps are random numbers, which leave no stretch of addresses to rule out at once.
    if (load.constant_stride() &&
        !last_iteration.has_store_near(load.current, load.current + (step_of(load) * (furthest - 1)),
                                       load.size))
      continue;
    // Beyond the last iteration, only stores that keep pace with the load count.
    const bool has_pacer = furthest > 1 && last_iteration.has_step(step_of(load));
    for (std::uint32_t distance = 1; distance <= (has_pacer ? furthest : 1); ++distance) {
      if (last_iteration.add_feeding(index, load.current + (step_of(load) * (distance - 1)), distance, count,
                                     dependences))
        break;
    }
  }
  return dependences;
}

}  // namespace cqa
