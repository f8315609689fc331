#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "results/basics.h"

namespace cqa {

enum class RegisterFile : std::uint8_t {
  none,
  general,  ///< x86-64: in encoding order (rax, rcx, rdx, rbx, rsp, ...). AArch64: x0 to x30, then sp.
  vector,   ///< xmm, ymm and zmm; b, h, s, d, q, v and z.
  mask,     ///< k0 to k7; p0 to p15, then ffr.
  flags,    ///< x86-64: 0 is the carry flag, 1 the other status flags. AArch64: 0 is nzcv.
  x87,      ///< 0 to 7 are st(i), counted from the top of the stack; 8 to 15 are mm0 to mm7.
};

/// A view of an architectural register: al, eax and rax differ only in `bits`.
struct Register {
  RegisterFile file = RegisterFile::none;
  std::uint8_t index = 0;
  std::uint16_t bits = 0;  ///< For SVE registers, at a vector length of 128 bits.

  static constexpr unsigned per_file = 32;
  static constexpr unsigned slot_count = 6 * per_file;

  /// A dense number below `slot_count`, the same for all views of one register.
  unsigned slot() const { return (static_cast<unsigned>(file) * per_file) + index; }
  static Register in_slot(unsigned slot) {
    return {static_cast<RegisterFile>(slot / per_file), static_cast<std::uint8_t>(slot % per_file)};
  }
  explicit operator bool() const { return file != RegisterFile::none; }
  bool operator==(const Register&) const = default;
};

Register stack_pointer(Isa isa);
Register frame_pointer(Isa isa);

/// Whether the calling convention lets a called function change the register.
bool is_caller_saved(Isa isa, Register reg);
/// All of those, one for each slot.
std::span<const Register> caller_saved_registers(Isa isa);

/// As the assembler spells it, without a `%`.
std::string register_name(Isa isa, Register reg);

}  // namespace cqa
