#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "disasm/instruction.h"

namespace cqa {

/// Turns bytes into instructions. A decoder caches what it has seen, so each thread needs its own.
class Decoder {
 public:
  virtual ~Decoder() = default;

  /// The instruction at the start of `code`, which must not be empty and is located at `address`.
  virtual BriefInstruction scan(Bytes code, Address address) = 0;
  /// The same in full; nothing if the bytes are no instruction.
  virtual std::optional<Instruction> decode(Bytes code, Address address) = 0;

  /// Decodes `code` up to its end, or to the first bytes that are no instruction.
  std::vector<Instruction> decode_all(Bytes code, Address address);
  /// The same, onto the end of `instructions`.
  virtual void append_all(Bytes code, Address address, std::vector<Instruction>& instructions);

  /// An instruction with the bytes that `code` starts with, which need not lie at `address`: its own address
  /// and its target may be those of another. Null if they are no instruction. Valid until the next call.
  virtual const Instruction* peek(Bytes code, Address address);

 private:
  std::optional<Instruction> peeked_;
};

std::unique_ptr<Decoder> make_decoder(Isa isa);

}  // namespace cqa
