#include "disasm/decoder.h"

#include "disasm/aarch64/decoder.h"
#include "disasm/x86_64/decoder.h"

namespace cqa {

std::vector<Instruction> Decoder::decode_all(Bytes code, Address address) {
  std::vector<Instruction> instructions;
  instructions.reserve((code.size() + 3) / 4);
  append_all(code, address, instructions);
  return instructions;
}

void Decoder::append_all(Bytes code, Address address, std::vector<Instruction>& instructions) {
  while (!code.empty()) {
    std::optional<Instruction> instruction = decode(code, address);
    if (!instruction) return;
    instructions.push_back(*std::move(instruction));
    code = code.subspan(instructions.back().length);
    address = instructions.back().end();
  }
}

const Instruction* Decoder::peek(Bytes code, Address address) {
  peeked_ = decode(code, address);
  return peeked_ ? &*peeked_ : nullptr;
}

std::unique_ptr<Decoder> make_decoder(Isa isa) {
  return isa == Isa::x86_64 ? x86_64::make_decoder() : aarch64::make_decoder();
}

}  // namespace cqa
