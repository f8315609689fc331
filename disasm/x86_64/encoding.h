// The leading bytes of an instruction. LLVM does not say which prefixes it met, so they are read here.
#pragma once

#include <array>
#include <cstdint>

#include "results/basics.h"

namespace cqa::x86_64 {

constexpr unsigned max_length = 15;

enum class Encoding : std::uint8_t { legacy, x87, amd_3dnow, vex, xop, evex };

/// An instruction up to its displacement and immediate.
struct Head {
  Encoding encoding = Encoding::legacy;
  bool lock = false;
  bool rep = false;
  bool repne = false;
  bool rex2 = false;  ///< The prefix by which APX gives legacy opcodes more registers.
  /// Up to and including ModRM and SIB. Too long by up to two bytes if the opcode has neither.
  unsigned length = 0;
};

inline constexpr auto is_prefix = [] {
  std::array<bool, 256> table{};
  for (const unsigned legacy : {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf0, 0xf2, 0xf3}) {
    table[legacy] = true;
  }
  for (unsigned rex = 0x40; rex < 0x50; ++rex) table[rex] = true;
  return table;
}();

struct Escape {
  Encoding encoding;
  unsigned length;  ///< The bytes between the prefixes and the opcode.
};

inline Escape read_escape(std::uint8_t first, std::uint8_t second) {
  switch (first) {
    case 0x0f:
      if (second == 0x0f) return {Encoding::amd_3dnow, 1};
      return {Encoding::legacy, second == 0x38 || second == 0x3a ? 2U : 1U};
    case 0x62: return {Encoding::evex, 4};
    case 0x8f: return (second & 0x38U) != 0 ? Escape{Encoding::xop, 3} : Escape{Encoding::legacy, 0};
    case 0xc4: return {Encoding::vex, 3};
    case 0xc5: return {Encoding::vex, 2};
    default: return {(first & 0xf8U) == 0xd8 ? Encoding::x87 : Encoding::legacy, 0};
  }
}

/// Bytes beyond the end of `code` count as 0. Inline, since it runs on every instruction of a file.
[[gnu::always_inline]] inline Head read_head(Bytes code) {
  const auto byte = [code](unsigned position) -> std::uint8_t {
    return position < code.size() ? code[position] : 0;
  };
  Head head;
  unsigned position = 0;
  for (; position < max_length && is_prefix[byte(position)]; ++position) {
    head.lock |= byte(position) == 0xf0;
    head.repne |= byte(position) == 0xf2;
    head.rep |= byte(position) == 0xf3;
  }
  head.rex2 = byte(position) == 0xd5;
  // The top bit of REX2's second byte stands for the escape byte 0x0f.
  const bool implies_escape = head.rex2 && byte(position + 1) >= 0x80;
  if (head.rex2) position += implies_escape ? 1 : 2;
  const Escape escape = read_escape(implies_escape ? 0x0f : byte(position), byte(position + 1));
  const unsigned modrm = position + escape.length + 1;
  const bool has_sib = byte(modrm) < 0xc0 && (byte(modrm) & 7U) == 4;
  head.encoding = escape.encoding;
  head.length = modrm + (has_sib ? 2 : 1);
  return head;
}

}  // namespace cqa::x86_64
