// A thread finds its area through a thread-local pointer of the agent. Nothing here changes the flags.
#include "disasm/aarch64/relocator.h"

#include <llvm/Support/Endian.h>
#include <llvm/Support/MathExtras.h>

#include <array>
#include <bit>

namespace cqa::aarch64 {
namespace {

constexpr std::uint32_t nop = 0xd503201f;
constexpr std::uint32_t jump = 0x14000000;
constexpr std::uint32_t jump_and_link = 0x94000000;
constexpr std::uint32_t link_register = 30;
constexpr std::uint32_t zero_register = 31;

std::uint32_t word_of(const Instruction& instruction) {
  return llvm::support::endian::read32le(instruction.encoding.data());
}

bool is_address(std::uint32_t word) {  // adr, adrp
  return (word & 0x1f000000) == 0x10000000;
}

bool is_literal_load(std::uint32_t word) {  // ldr, ldrsw, prfm
  return (word & 0x3b000000) == 0x18000000;
}

bool tests_flags(std::uint32_t word) {
  return (word >> 24) == 0x54;
}

bool tests_bit(std::uint32_t word) {
  return (word & 0x7e000000) == 0x36000000;
}

std::uint32_t add_immediate(std::uint32_t reg, std::uint32_t value, bool times_4096 = false) {
  return 0x91000000 | (times_4096 ? 1U << 22 : 0) | value << 10 | reg << 5 | reg;
}

void load_address(Code& code, std::uint32_t reg, Address address) {
  code.refer_to(address, FixupKind::page21);
  code.append32(0x90000000 | reg);
  if (address % 4096 != 0) code.append32(add_immediate(reg, address % 4096));
}

void load_thread_area(Code& code, std::uint32_t reg) {
  code.append32(0xd53bd040 | reg);  // mrs reg, tpidr_el0
  code.refer_to(0, FixupKind::thread_area);
  code.append32(add_immediate(reg, 0, true));
  code.append32(0xf9400000 | reg << 5 | reg);
}

Code load_literal(std::uint32_t word, Address address) {
  const std::uint32_t reg = word & 31;
  const std::uint32_t kind = word >> 30;
  Code code;
  if ((word & 1U << 26) != 0) {
    constexpr auto loads =
        std::to_array<std::uint32_t>({0xbd400000, 0xfd400000, 0x3dc00000, nop});  // s, d, q
    code.append32(0xf81f0ff0);                                                    // str x16, [sp, #-16]!
    load_address(code, 16, address);
    code.append32(loads[kind] | 16 << 5 | reg);
    code.append32(0xf84107f0);  // ldr x16, [sp], #16
  } else if (kind != 3 && reg != zero_register) {
    constexpr auto loads = std::to_array<std::uint32_t>({0xb9400000, 0xf9400000, 0xb9800000});  // w, x, ldrsw
    load_address(code, reg, address);
    code.append32(loads[kind] | reg << 5 | reg);
  }
  return code;
}

/// `word` with its offset field of `bits` bits, which starts at bit `shift`, set to `distance`.
std::optional<std::uint32_t> aimed(std::uint32_t word, unsigned shift, unsigned bits, std::int64_t distance) {
  if (!llvm::isIntN(bits, distance / 4)) return std::nullopt;
  const std::uint32_t mask = ((1U << bits) - 1) << shift;
  return (word & ~mask) | (static_cast<std::uint32_t>(distance / 4) << shift & mask);
}

class A64Relocator final : public Relocator {
 public:
  std::string_view obstacle(const Instruction& instruction) const override {
    const std::uint32_t word = word_of(instruction);
    if ((word & 0xffe0001f) == 0xd4000001) return "it makes system calls itself";
    // A store between ldxr and stxr may clear the reservation each time.
    if ((word & 0x3fc00000) == 0x08400000 && (word & 0x80200000) != 0x00200000)
      return "it has exclusive loads";
    if ((word & 0x7e000000) == 0x74000000) return "it has compare-and-branch instructions";
    if (instruction.mnemonic().ends_with("sppc") || instruction.mnemonic() == "pacm")
      return "it signs pointers with its own address";
    return {};
  }

  std::optional<Address> referenced_address(const Instruction& instruction) const override {
    const std::uint32_t word = word_of(instruction);
    const auto words = static_cast<Address>(llvm::SignExtend64(word >> 5, 19) * 4);
    if (is_literal_load(word)) return instruction.address + words;
    if (is_address(word) && (word >> 31) == 0) return instruction.address + words + (word >> 29 & 3);
    return std::nullopt;
  }

  RegisterBits overwritten(const Instruction& instruction) const override {
    const Operation operation = instruction.operation;
    if (operation != Operation::move && operation != Operation::add && operation != Operation::address &&
        operation != Operation::shift && operation != Operation::multiply)
      return 0;
    RegisterBits set = 0;
    for (const RegisterOperand& write : instruction.writes) set |= set_of(write.reg);
    return set;
  }

  Code move(const Instruction& instruction) const override {
    const std::uint32_t word = word_of(instruction);
    if (is_literal_load(word)) return load_literal(word, *referenced_address(instruction));
    Code code;
    if (!is_address(word)) {
      code.append32(word);
    } else if ((word & 31) != zero_register) {
      const auto pages = static_cast<Address>((llvm::SignExtend64(word >> 5, 19) * 4) + (word >> 29 & 3));
      const Address page = (instruction.address / 4096 + pages) * 4096;
      load_address(code, word & 31, referenced_address(instruction).value_or(page));
    }
    return code;
  }

  std::optional<Code> imitate_call(const Instruction& call) const override {
    const std::uint32_t word = word_of(call);
    Code code;
    load_address(code, link_register, call.end());
    if (call.flow == Flow::call)
      code.append(long_jump(call.target));
    else if ((word & 0xfffffc1f) == 0xd63f0000 && (word >> 5 & 31) != link_register)
      code.append32(word & ~(1U << 21));  // br. From an unguarded page it may land on `bti c`.
    else
      return std::nullopt;
    return code;
  }

  std::optional<Code> redirect_call(const Instruction&, Address target) const override {
    Code code;
    code.refer_to(target, FixupKind::branch26);
    code.append32(jump_and_link);
    return code;
  }

  Code long_jump(Address target) const override {
    Code code;
    code.refer_to(target, FixupKind::branch26);
    code.append32(jump);
    return code;
  }

  bool can_invert(const Instruction&) const override { return true; }

  std::optional<Code> branch(const LocalBranch& branch, std::int64_t distance) const override {
    Code code;
    if (branch.condition != nullptr) {
      std::uint32_t word = word_of(*branch.condition);
      // The far form skips a jump on the opposite condition.
      if (branch.inverted != branch.is_far) word ^= tests_flags(word) ? 1 : 1U << 24;
      const std::optional<std::uint32_t> near =
          aimed(word, 5, tests_bit(word) ? 14 : 19, branch.is_far ? 8 : distance);
      if (!near) return std::nullopt;
      code.append32(*near);
      if (!branch.is_far) return code;
    }
    const std::optional<std::uint32_t> far = aimed(jump, 0, 26, distance - code.size());
    if (!far) return std::nullopt;
    code.append32(*far);
    return code;
  }

  Code padding(std::uint32_t size) const override {
    Code code;
    while (code.size() < size) code.append32(nop);
    return code;
  }

  Code count(std::uint32_t offset, RegisterBits live, std::optional<std::uint32_t>) const override {
    RegisterBits free = ~live & ((RegisterBits{1} << 29) - 1);
    const bool spills = std::popcount(free) < 2;
    if (spills) free = RegisterBits{3} << 16;
    const auto area = static_cast<std::uint32_t>(std::countr_zero(free));
    const auto value = static_cast<std::uint32_t>(std::countr_zero(free & (free - 1)));
    Code code;
    if (spills) code.append32(0xa9bf47f0);  // stp x16, x17, [sp, #-16]!
    load_thread_area(code, area);
    if (offset >= 32768) code.append32(add_immediate(area, offset / 32768 * 8, true));
    const std::uint32_t operands = (offset % 32768 / 8) << 10 | area << 5 | value;
    code.append32(0xf9400000 | operands);  // ldr
    code.append32(add_immediate(value, 1));
    code.append32(0xf9000000 | operands);   // str
    if (spills) code.append32(0xa8c147f0);  // ldp x16, x17, [sp], #16
    return code;
  }

  Code call_hook(std::uint32_t offset, std::uint32_t site) const override {
    Code code;
    code.append32(0xa9be47f0);                         // stp x16, x17, [sp, #-32]!
    code.append32(0x52800011 | (site & 0xffff) << 5);  // movz w17, #low
    code.append32(0x72a00011 | (site >> 16) << 5);     // movk w17, #high, lsl #16
    code.append32(0xa90147fe);                         // stp x30, x17, [sp, #16]
    load_thread_area(code, 16);
    code.append32(0xf9400210 | (offset / 8) << 10);  // ldr x16, [x16, #offset]
    code.append32(0xd63f0200);                       // blr x16
    code.append(leave_hook());
    return code;
  }

  Code leave_hook() const override {
    Code code;
    code.append32(0xf9400bfe);  // ldr x30, [sp, #16]
    code.append32(0xa8c247f0);  // ldp x16, x17, [sp], #32
    return code;
  }
};

}  // namespace

const Relocator& relocator() {
  static const A64Relocator instance;
  return instance;
}

}  // namespace cqa::aarch64
