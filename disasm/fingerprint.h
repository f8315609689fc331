// A 128-bit hash that stands for its contents: among a billion, two agree by chance once in 10^21 runs.
#pragma once

#include <cstdint>
#include <cstring>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

namespace cqa {

struct Fingerprint {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  bool operator==(const Fingerprint&) const = default;
};

/// Values count by their bytes. Padding could make equal ones differ, though never different ones equal.
class Fingerprinter {
 public:
  explicit Fingerprinter(std::size_t expected_bytes = 256) { grow(expected_bytes); }

  template <typename... Values>
    requires(std::is_trivially_copyable_v<Values> && ...)
  void add(const Values&... values) {
    std::uint8_t* next = extend((sizeof values + ...));
    ((std::memcpy(next, &values, sizeof values), next += sizeof values), ...);
  }

  /// With their number, so that the end of one list cannot pass for the start of the next.
  template <std::ranges::contiguous_range Values>
    requires std::is_trivially_copyable_v<std::ranges::range_value_t<Values>>
  void add_all(const Values& values) {
    add(values.size());
    const std::size_t size = values.size() * sizeof(*values.data());
    constexpr std::size_t longest_copied = 256;
    if (size > longest_copied)
      add(hash(values.data(), size));
    else if (size != 0)
      std::memcpy(extend(size), values.data(), size);
  }

  /// Of all that was added so far.
  Fingerprint finish() const { return hash(bytes_.data(), used_); }

 private:
  static Fingerprint hash(const void* data, std::size_t size);
  std::uint8_t* extend(std::size_t count) {
    if (count > bytes_.size() - used_) grow(count);
    return bytes_.data() + std::exchange(used_, used_ + count);
  }
  void grow(std::size_t count);

  std::vector<std::uint8_t> bytes_;
  std::size_t used_ = 0;
};

}  // namespace cqa
