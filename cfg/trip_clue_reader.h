#pragma once

#include "cfg/unrolling.h"
#include "disasm/by_encoding.h"

namespace cqa {

/// Finds the clues in blocks. Those before its loops are most of a function, so this remembers what each
/// instruction tells instead of decoding it again. Each thread needs its own.
class TripClueReader {
 public:
  explicit TripClueReader(const ElfFile& file) : file_(file) {}

  /// All divisors count as `near`.
  TripClues read(const Block& block, Decoder& decoder);

 private:
  struct Clue {
    std::uint16_t divisor = 0;  ///< 0 for none.
    bool has_large_constant = false;
  };

  const ElfFile& file_;
  ByEncoding<Clue> known_;
  std::vector<std::pair<std::size_t, EncodingKey>> steps_;  ///< Of the block at hand, with their offsets.
};

}  // namespace cqa
