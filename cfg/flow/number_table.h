#pragma once

#include <cstdint>
#include <limits>
#include <vector>

namespace cqa::ssa {

/// Remembers the first number that was offered for each key. Unlike std::unordered_map, it makes no
/// allocation for each.
class NumberTable {
 public:
  std::uint32_t first_for(std::uint64_t key, std::uint32_t offered) {
    if (2 * size_ >= slots_.size()) grow();
    Slot& slot = slot_for(key);
    if (slot.number == unused) {
      slot = {key, offered};
      ++size_;
    }
    return slot.number;
  }

 private:
  static constexpr std::uint32_t unused = std::numeric_limits<std::uint32_t>::max();
  struct Slot {
    std::uint64_t key = 0;
    std::uint32_t number = unused;
  };

  Slot& slot_for(std::uint64_t key) {
    for (std::size_t place = (key * 0x9e3779b97f4a7c15) >> 32U;; ++place) {
      Slot& slot = slots_[place & (slots_.size() - 1)];
      if (slot.number == unused || slot.key == key) return slot;
    }
  }

  void grow() {
    std::vector<Slot> old(slots_.empty() ? 64 : 4 * slots_.size());
    old.swap(slots_);
    for (const Slot& slot : old)
      if (slot.number != unused) slot_for(slot.key) = slot;
  }

  std::vector<Slot> slots_;
  std::size_t size_ = 0;
};

}  // namespace cqa::ssa
