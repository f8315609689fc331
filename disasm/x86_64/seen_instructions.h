// Instructions by their bytes. Most are repeats, and copying one takes a fraction of the time of decoding it.
#pragma once

#include <algorithm>
#include <deque>

#include "disasm/by_encoding.h"
#include "disasm/instruction.h"

namespace cqa::x86_64 {

/// `code` starts with an instruction, and `brief` is the scanner's record of that.
class SeenInstructions {
 public:
  /// Announces a call of find().
  void expect(Bytes code, const BriefInstruction& brief) const {
    if (brief.flow != Flow::invalid) places_.expect(key_of(code, brief.length, brief.flow));
  }

  /// One that move_to() turns into the instruction; null if none was seen lately.
  const Instruction* find(Bytes code, const BriefInstruction& brief) const {
    if (brief.flow == Flow::invalid) return nullptr;
    const Instruction* const* found = places_.find(key_of(code, brief.length, brief.flow));
    if (found == nullptr) return nullptr;
    constexpr std::size_t line_bytes = 64;
    for (std::size_t offset = 0; offset < sizeof(Instruction); offset += line_bytes)
      __builtin_prefetch(reinterpret_cast<const char*>(*found) + offset);
    return *found;
  }

  static void move_to(Bytes code, Address address, const BriefInstruction& brief, Instruction& copy) {
    copy.address = address;
    if (!has_direct_target(copy.flow)) return;
    copy.target = brief.target;
    std::ranges::copy(code.first(copy.length), copy.encoding.begin());
  }

  /// What find() returns from here on stays valid while `count` more are remembered.
  void make_room_for(std::size_t count) {
    if (instructions_.size() + count <= capacity) return;
    instructions_.clear();
    places_.clear();
  }

  void remember(const Instruction& instruction) {
    if (!can_move(instruction)) return;
    make_room_for(1);
    places_.set(key_of(instruction.bytes(), instruction.length, instruction.flow),
                &instructions_.emplace_back(instruction));
  }

 private:
  static constexpr std::size_t capacity = 65536;

  /// Jumps and calls are alike wherever they lead. Of one with prefixes, only the last byte is surely
  /// distance.
  static EncodingKey key_of(Bytes code, unsigned length, Flow flow) {
    if (!has_direct_target(flow)) return {code, length};
    const bool is_long =
        (length == 5 && (code[0] == 0xe8 || code[0] == 0xe9)) || (length == 6 && code[0] == 0x0f);
    return {code, length, is_long ? 4U : 1U};
  }

  static bool can_move(const Instruction& instruction) {
    const InstructionNames& names = instruction.names();
    if (has_direct_target(instruction.flow)) return names.text_lacks_target;
    return instruction.target == 0 && names.text.find("ip)") == std::string::npos &&
           names.mnemonic != "xbegin";
  }

  ByEncoding<const Instruction*> places_;
  std::deque<Instruction> instructions_;
};

}  // namespace cqa::x86_64
