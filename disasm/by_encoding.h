// A cache of what was found out about instructions, by their bytes.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <vector>

#include "results/basics.h"

namespace cqa {

/// The bytes of one instruction, and their number.
class EncodingKey {
 public:
  EncodingKey() = default;
  /// Of the first `length` bytes, from 1 to 15, of which the last `ignored` count as 0.
  EncodingKey(Bytes code, unsigned length, unsigned ignored = 0) {
    static_assert(std::endian::native == std::endian::little);
    if (code.size() >= sizeof words_)
      std::memcpy(words_.data(), code.data(), sizeof words_);
    else
      std::memcpy(words_.data(), code.data(), length);
    const unsigned bits = 8 * (length - ignored);
    const std::uint64_t low_bits = (std::uint64_t{1} << (bits % 64)) - 1;
    words_[0] &= bits < 64 ? low_bits : ~std::uint64_t{0};
    words_[1] = (words_[1] & (bits < 64 ? 0 : low_bits)) | (std::uint64_t{length} << 56U);
  }

  bool operator==(const EncodingKey& other) const {
    return words_[0] == other.words_[0] && words_[1] == other.words_[1];
  }
  /// Its high bits are the good ones.
  std::uint64_t hash() const { return (words_[0] ^ (words_[1] * 0xbf58476d1ce4e5b9)) * 0x9e3779b97f4a7c15; }

 private:
  std::array<std::uint64_t, 2> words_{};
};

/// With open addressing, so that a search touches one cache line, and that can be fetched ahead of it.
template <typename Item>
class ByEncoding {
 public:
  std::size_t size() const { return size_; }

  void expect(const EncodingKey& key) const { __builtin_prefetch(&slots_[home_of(key)]); }
  /// Null if there is none. Valid until the next change.
  const Item* find(const EncodingKey& key) const {
    const Slot& slot = slots_[place_of(key)];
    return slot.key == key ? &slot.item : nullptr;
  }

  void set(const EncodingKey& key, const Item& item) {
    if (2 * size_ >= slots_.size()) grow();
    Slot& slot = slots_[place_of(key)];
    size_ += slot.key == key ? 0 : 1;
    slot = {key, item};
  }
  void clear() {
    std::ranges::fill(slots_, Slot());
    size_ = 0;
  }

 private:
  struct Slot {
    EncodingKey key;
    Item item{};
  };

  std::size_t home_of(const EncodingKey& key) const { return key.hash() >> (64 - bits_); }
  std::size_t place_of(const EncodingKey& key) const {
    std::size_t place = home_of(key);
    while (slots_[place].key != key && slots_[place].key != EncodingKey())
      place = (place + 1) & (slots_.size() - 1);
    return place;
  }

  void grow() {
    std::vector<Slot> old(std::size_t{1} << ++bits_);
    old.swap(slots_);
    for (const Slot& slot : old)
      if (slot.key != EncodingKey()) slots_[place_of(slot.key)] = slot;
  }

  unsigned bits_ = 5;
  std::vector<Slot> slots_ = std::vector<Slot>(std::size_t{1} << bits_);
  std::size_t size_ = 0;
};

}  // namespace cqa
