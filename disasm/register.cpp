#include "disasm/register.h"

#include <fmt/core.h>

#include <array>
#include <string_view>
#include <vector>

namespace cqa {
namespace {

std::string x86_general_name(Register reg) {
  static constexpr auto legacy =
      std::to_array<std::string_view>({"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"});
  if (reg.index >= legacy.size()) {
    const std::string_view suffix = reg.bits == 8 ? "b" : reg.bits == 16 ? "w" : reg.bits == 32 ? "d" : "";
    return fmt::format("r{}{}", reg.index, suffix);
  }
  const std::string_view stem = legacy[reg.index];
  if (reg.bits == 8) return fmt::format("{}l", stem.ends_with('x') ? stem.substr(0, 1) : stem);
  return fmt::format("{}{}", reg.bits == 16 ? "" : reg.bits == 32 ? "e" : "r", stem);
}

std::string x86_name(Register reg) {
  switch (reg.file) {
    case RegisterFile::general: return x86_general_name(reg);
    case RegisterFile::vector:
      return fmt::format("{}mm{}", reg.bits == 512 ? 'z' : reg.bits == 256 ? 'y' : 'x', reg.index);
    case RegisterFile::mask: return fmt::format("k{}", reg.index);
    case RegisterFile::flags: return reg.index == 0 ? "carry flag" : "flags";
    case RegisterFile::x87:
      return reg.index < 8 ? fmt::format("st({})", reg.index) : fmt::format("mm{}", reg.index - 8);
    case RegisterFile::none: break;
  }
  return {};
}

std::string aarch64_name(Register reg) {
  switch (reg.file) {
    case RegisterFile::general:
      return reg.index == 31 ? "sp" : fmt::format("{}{}", reg.bits == 32 ? 'w' : 'x', reg.index);
    case RegisterFile::vector: return fmt::format("v{}", reg.index);
    case RegisterFile::mask: return reg.index == 16 ? "ffr" : fmt::format("p{}", reg.index);
    case RegisterFile::flags: return "nzcv";
    case RegisterFile::x87:
    case RegisterFile::none: break;
  }
  return {};
}

}  // namespace

Register stack_pointer(Isa isa) {
  return {RegisterFile::general, static_cast<std::uint8_t>(isa == Isa::x86_64 ? 4 : 31), 64};
}

Register frame_pointer(Isa isa) {
  return {RegisterFile::general, static_cast<std::uint8_t>(isa == Isa::x86_64 ? 5 : 29), 64};
}

bool is_caller_saved(Isa isa, Register reg) {
  if (isa == Isa::x86_64) {
    constexpr std::uint32_t rbx_rsp_rbp_r12_to_r15 = 0xf038;
    return reg.file != RegisterFile::general || ((rbx_rsp_rbp_r12_to_r15 >> reg.index) & 1U) == 0;
  }
  if (reg.file == RegisterFile::general) return reg.index < 19 || reg.index == 30;
  return reg.file != RegisterFile::vector || reg.index < 8 || reg.index > 15;
}

std::span<const Register> caller_saved_registers(Isa isa) {
  const auto list = [](Isa of) {
    std::vector<Register> registers;
    for (unsigned slot = 0; slot < Register::slot_count; ++slot)
      if (is_caller_saved(of, Register::in_slot(slot))) registers.push_back(Register::in_slot(slot));
    return registers;
  };
  static const std::vector<Register> of_x86_64 = list(Isa::x86_64);
  static const std::vector<Register> of_aarch64 = list(Isa::aarch64);
  return isa == Isa::x86_64 ? of_x86_64 : of_aarch64;
}

std::string register_name(Isa isa, Register reg) {
  return isa == Isa::x86_64 ? x86_name(reg) : aarch64_name(reg);
}

}  // namespace cqa
