// A thread's area is at the base of %gs, which programs for Linux leave unused.
#include "disasm/x86_64/relocator.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <initializer_list>
#include <utility>

#include "disasm/llvm_target.h"
#include "disasm/x86_64/encoding.h"
#include "disasm/x86_64/registers.h"

namespace cqa::x86_64 {
namespace {

constexpr std::uint8_t call32 = 0xe8;
constexpr std::uint8_t jump32 = 0xe9;
constexpr std::uint8_t jump8 = 0xeb;
constexpr std::uint8_t push_rax = 0x50;
constexpr std::uint8_t pop_rax = 0x58;
constexpr std::uint8_t load = 0x8b;
constexpr std::uint8_t store = 0x89;
constexpr std::uint8_t gs = 0x65;
constexpr std::uint8_t rex_w = 0x48;

void emit(Code& code, std::initializer_list<unsigned> bytes) {
  for (const unsigned byte : bytes) code.bytes.push_back(static_cast<std::uint8_t>(byte));
}

void emit_reference(Code& code, Address target) {
  code.refer_to(target, FixupKind::relative32);
  code.append32(0);
}

bool names_register(const Instruction& instruction, llvm::StringRef name) {
  const llvm::MCRegisterInfo& registers = *LlvmTarget::of(Isa::x86_64).registers;
  return std::ranges::any_of(instruction.names().machine->inst, [&](const llvm::MCOperand& operand) {
    return operand.isReg() && name == registers.getName(operand.getReg());
  });
}

bool is_one_of(const Instruction& instruction, std::initializer_list<std::string_view> mnemonics) {
  return std::ranges::find(mnemonics, instruction.mnemonic()) != mnemonics.end();
}

/// The low four bits of a `jcc`. Nothing for `jrcxz` and `loop`.
std::optional<unsigned> tested_condition(const Instruction& jump) {
  const Bytes bytes = jump.bytes();
  const bool is_long = bytes.size() >= 6 && bytes[bytes.size() - 6] == 0x0f;
  const unsigned opcode = bytes[bytes.size() - (is_long ? 5 : 2)];
  return is_long || (opcode & 0xf0) == 0x70 ? std::optional(opcode & 0xf) : std::nullopt;
}

/// Ends `code` with a displacement to `distance` from its start.
std::optional<Code> with_displacement(Code code, std::int64_t distance, bool is_far) {
  const std::int64_t displacement = distance - code.size() - (is_far ? 4 : 1);
  if (is_far)
    code.append32(static_cast<std::uint32_t>(displacement));
  else if (std::in_range<std::int8_t>(displacement))
    emit(code, {static_cast<unsigned>(displacement)});
  else
    return std::nullopt;
  return code;
}

void transfer(Code& code, unsigned opcode, unsigned reg, std::uint32_t offset) {
  emit(code, {gs, rex_w | (reg >> 3) << 2, opcode, (reg & 7) << 3 | 4, 0x25});
  code.append32(offset);
}

void count_through(Code& code, unsigned reg, std::uint32_t offset) {
  const unsigned high = reg >> 3;
  const unsigned low = reg & 7;
  transfer(code, load, reg, offset);
  emit(code, {rex_w | high << 2 | high, 0x8d, 0x44 | low << 3, 0x20 | low, 1});  // lea 1(reg), reg
  transfer(code, store, reg, offset);
}

class X86Relocator final : public Relocator {
 public:
  std::string_view obstacle(const Instruction& instruction) const override {
    if (is_one_of(instruction, {"syscall", "sysenter", "int"})) return "it makes system calls itself";
    if (is_one_of(instruction, {"xbegin"})) return "it starts a hardware transaction";
    if (names_register(instruction, "GS") || is_one_of(instruction, {"wrgsbase", "rdgsbase"}))
      return "it uses %gs, which holds the counters";
    if (names_register(instruction, "EIP")) return "it has a 32-bit relative address";
    return {};
  }

  std::optional<Address> referenced_address(const Instruction& instruction) const override {
    if (!names_register(instruction, "RIP")) return std::nullopt;
    std::int32_t displacement = 0;
    std::memcpy(&displacement, &instruction.encoding[read_head(instruction.bytes()).length], 4);
    return instruction.end() + displacement;
  }

  RegisterBits overwritten(const Instruction& instruction) const override {
    // Shifts by 0, `bsf` of 0 and many more leave what they are said to write.
    const bool sets_flags =
        is_one_of(instruction, {"add", "sub", "cmp", "test", "and", "or", "xor", "neg", "inc", "dec"}) ||
        instruction.mnemonic().find("comis") != std::string::npos;
    const bool sets_register = instruction.idiom == Idiom::zero ||
                               is_one_of(instruction, {"mov", "movzx", "movsx", "movsxd", "lea", "pop"});
    RegisterBits set = 0;
    for (const RegisterOperand& write : instruction.writes)
      if (write.reg.file == RegisterFile::flags ? sets_flags : sets_register && write.reg.bits >= 32)
        set |= set_of(write.reg);
    return set;
  }

  Code move(const Instruction& instruction) const override {
    Code code;
    code.append(instruction.bytes());
    if (const std::optional<Address> target = referenced_address(instruction)) {
      const unsigned field = read_head(instruction.bytes()).length;
      const unsigned immediate_size = instruction.length - field - 4;
      code.fixups.push_back({field, FixupKind::relative32, *target - immediate_size});
    }
    return code;
  }

  std::optional<Code> imitate_call(const Instruction& call) const override {
    const bool is_direct = call.flow == Flow::call;
    Code code;
    if (is_direct) {
      emit(code, {push_rax});
    } else {
      // `call *operand` becomes `push operand`, which is then pushed again to free its slot.
      code = move(call);
      const auto opcode = static_cast<unsigned>(std::ranges::find(code.bytes, 0xff) - code.bytes.begin());
      const bool is_plain = std::all_of(code.bytes.begin(), code.bytes.begin() + opcode, [](unsigned prefix) {
        return (prefix & 0xf0) == 0x40 || prefix == 0x3e || prefix == 0x64;
      });
      if (!is_plain || opcode + 1 >= code.size() || (code.bytes[opcode + 1] & 0x38) != 0x10)
        return std::nullopt;
      code.bytes[opcode + 1] |= 0x30;
      emit(code, {0xff, 0x34, 0x24});
    }
    emit(code, {push_rax, rex_w, 0x8d, 0x05});  // lea return_address(%rip), %rax
    emit_reference(code, call.end());
    emit(code, {rex_w, 0x89, 0x44, 0x24, is_direct ? 8U : 16U, pop_rax});  // mov %rax, N(%rsp)
    if (is_direct)
      code.append(long_jump(call.target));
    else
      emit(code, {rex_w, 0x8d, 0x64, 0x24, 8, 0xff, 0x64, 0x24, 0xf8});  // lea 8(%rsp), %rsp; jmp *-8(%rsp)
    return code;
  }

  std::optional<Code> redirect_call(const Instruction& call, Address target) const override {
    Code code{{call32}};
    emit_reference(code, target);
    return call.length == code.size() ? std::optional(code) : std::nullopt;
  }

  Code long_jump(Address target) const override {
    Code code{{jump32}};
    emit_reference(code, target);
    return code;
  }

  bool can_invert(const Instruction& conditional_jump) const override {
    return tested_condition(conditional_jump).has_value();
  }

  std::optional<Code> branch(const LocalBranch& branch, std::int64_t distance) const override {
    Code code;
    if (branch.condition == nullptr) {
      emit(code, {branch.is_far ? jump32 : jump8});
    } else if (const std::optional<unsigned> tested = tested_condition(*branch.condition)) {
      const unsigned condition = *tested ^ (branch.inverted ? 1 : 0);
      if (branch.is_far) emit(code, {0x0f});
      emit(code, {(branch.is_far ? 0x80 : 0x70) | condition});
    } else {
      code.append(branch.condition->bytes().first(branch.condition->length - 1));
      if (branch.is_far) emit(code, {2, jump8, 5, jump32});
    }
    return with_displacement(std::move(code), distance, branch.is_far);
  }

  Code padding(std::uint32_t size) const override {
    Code code;
    for (; size >= 8; size -= 8) emit(code, {0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0});
    if (size >= 4) emit(code, {0x0f, 0x1f, 0x40, 0});
    code.bytes.insert(code.bytes.end(), size % 4, 0x66);
    if (size % 4 != 0) code.bytes.back() = 0x90;
    return code;
  }

  Code count(std::uint32_t offset, RegisterBits live, std::optional<std::uint32_t> spare) const override {
    Code code;
    const RegisterBits free = ~live & 0xffff & ~set_of(stack_pointer(Isa::x86_64));
    if ((live & set_of(other_flags)) == 0) {
      emit(code, {gs, rex_w, 0xff, 0x04, 0x25});  // incq %gs:offset, which keeps the carry flag
      code.append32(offset);
    } else if (free != 0) {
      count_through(code, std::countr_zero(free), offset);
    } else if (spare) {
      transfer(code, store, 0, *spare);
      count_through(code, 0, offset);
      transfer(code, load, 0, *spare);
    } else {
      emit(code, {rex_w, 0x8d, 0x64, 0x24, 0x80, push_rax});  // lea -128(%rsp), %rsp
      count_through(code, 0, offset);
      emit(code, {pop_rax, rex_w, 0x8d, 0xa4, 0x24, 0x80, 0, 0, 0});
    }
    return code;
  }

  Code call_hook(std::uint32_t offset, std::uint32_t site) const override {
    Code code;
    emit(code, {rex_w, 0x8d, 0x64, 0x24, 0x80, 0x68});  // lea -128(%rsp), %rsp; push $site
    code.append32(site);
    emit(code, {gs, 0xff, 0x14, 0x25});  // call *%gs:offset
    code.append32(offset);
    code.append(leave_hook());
    return code;
  }

  Code leave_hook() const override {
    return {{rex_w, 0x8d, 0xa4, 0x24, 136, 0, 0, 0}};  // lea 136(%rsp), %rsp
  }
};

}  // namespace

const Relocator& relocator() {
  static const X86Relocator instance;
  return instance;
}

}  // namespace cqa::x86_64
