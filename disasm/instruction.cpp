#include "disasm/instruction.h"

#include <fmt/core.h>

#include <bit>
#include <functional>

namespace cqa {

void Instruction::set_names(InstructionNames names) {
  const std::hash<std::string> hash;
  form_hash = hash(names.mnemonic) ^ std::rotl(std::uint64_t{hash(names.shape)}, 1);
  shared_names = std::make_shared<const InstructionNames>(std::move(names));
}

std::string Instruction::text() const {
  return names().text_lacks_target ? fmt::format("{} {:#x}", names().text, target) : names().text;
}

}  // namespace cqa
