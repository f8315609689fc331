// Scratch memory is reached through %gs, which costs no register.
#include "disasm/variant_writer.h"

#include "disasm/assembler.h"
#include "disasm/x86_64/recipes.h"
#include "disasm/x86_64/registers.h"
#include "disasm/x86_64/speller.h"

namespace cqa::x86_64 {
namespace {

constexpr std::uint32_t line = 64;
constexpr std::uint32_t lines_for_loads = 16;
constexpr std::uint32_t lines_for_stores = 48;

Code assembled(const std::string& text) {
  return {assemble_code(Isa::x86_64, text)};
}

/// Mixing the legacy encoding with the later ones is slow on Intel's cores.
bool is_legacy(const Instruction& instruction) {
  return !instruction.mnemonic().starts_with('v');
}

std::string load(std::string_view place, std::uint32_t bytes, unsigned target, const Instruction& neighbour) {
  const std::string_view mnemonic = bytes >= 16 ? "movups" : bytes == 8 ? "movsd" : "movss";
  return fmt::format("{}{} {}, {}\n", is_legacy(neighbour) ? "" : "v", mnemonic, place,
                     vector_register(target, bytes * 8));
}

std::string in_area(std::uint32_t offset) {
  return fmt::format("%gs:{}", offset);
}

class X86VariantWriter final : public VariantWriter {
 public:
  bool needs_bases() const override { return false; }

  Code enter(const Scratch& scratch) const override {
    if (scratch.widest == nullptr) return {};
    return assembled(load(in_area(scratch.offset), std::max(scratch.widest->data_bits.value / 8, 16U),
                          scratch.constant.index, *scratch.widest));
  }

  Code leave(const Scratch&) const override { return {}; }

  Code count_down(std::uint32_t offset, RegisterBits live, const Code& at_zero) const override {
    const std::string test =
        (live & set_of(other_flags)) == 0
            ? fmt::format("decq {}\njnz 1f\n", in_area(offset))
            : fmt::format(
                  "mov %rcx, {1}\nmov {0}, %rcx\nlea -1(%rcx), %rcx\nmov %rcx, {0}\njrcxz 2f\n"
                  "mov {1}, %rcx\njmp 1f\n2: mov {1}, %rcx\n",
                  in_area(offset), in_area(offset + 8));
    Code code = assembled(fmt::format("{}.skip {}\n1:\n", test, at_zero.size()));
    code.bytes.resize(code.size() - at_zero.size());
    code.append(at_zero);
    return code;
  }

  Text in_l1(const Instruction& instruction, const Scratch& scratch, unsigned number) const override {
    const std::optional<TextSpan> operand = find_memory_operand(instruction.text());
    if (!operand) return std::nullopt;
    const std::uint32_t place = instruction.accesses.front().stores
                                    ? lines_for_loads + (number % lines_for_stores)
                                    : number % lines_for_loads;
    // Neighbouring accesses also go to different banks.
    const std::uint32_t within = number * std::max(instruction.accesses.front().size.value, 8U) % line;
    std::string text = instruction.text();
    const std::size_t size = std::min(operand->size, text.find('{', operand->start) - operand->start);
    return text.replace(operand->start, size, in_area(scratch.offset + (place * line) + within));
  }

  Text on_registers(const Instruction& instruction, const Scratch& scratch) const override {
    const bool needs_vector = instruction.shape().find("mm") != std::string::npos;
    if (needs_vector && !scratch.constant) return std::nullopt;
    const std::optional<RegisterForm> form =
        with_register_operand(Isa::x86_64, instruction, rsp.index, scratch.constant.index);
    return form ? Text(form->instruction.text()) : std::nullopt;
  }

  Text load_alone(const Instruction& instruction, const Scratch& scratch) const override {
    const MemoryAccess& access = instruction.accesses.front();
    const std::optional<TextSpan> operand = find_memory_operand(instruction.text());
    // A mask may be all that keeps the access from faulting.
    if (!operand || instruction.masked || instruction.writes.empty()) return std::nullopt;
    std::string place = instruction.text().substr(operand->start, operand->size);
    place = access.pc_relative ? in_area(scratch.offset) : place.substr(0, place.find('{'));
    const Register target = instruction.writes.front().reg;
    if (target.file == RegisterFile::vector) return load(place, access.size.value, target.index, instruction);
    // The flags may be on their way to a branch, so only what wrote them may write them.
    if (target.file == RegisterFile::general)
      return fmt::format("movzbl {}, %{}", place,
                         register_name(Isa::x86_64, {target.file, target.index, 32}));
    if (target.file == RegisterFile::mask) return fmt::format("kmovw {}, %k{}", place, target.index);
    return "cmpb $0, " + place;
  }

  Text define(Register target, Register source, const Instruction& neighbour) const override {
    if (target.file == RegisterFile::general)
      return "mov $1, %" + register_name(Isa::x86_64, {target.file, target.index, 32});
    if (target.file != RegisterFile::vector) return std::nullopt;
    const std::string name = vector_register(target.index, target.bits);
    const std::string_view prefix = is_legacy(neighbour) ? "" : "v";
    if (source)
      return fmt::format("{}movaps {}, {}", prefix, vector_register(source.index, target.bits), name);
    return fmt::format("{0}xorps {1}, {1}{2}", prefix, name, prefix.empty() ? "" : ", " + name);
  }

  /// Only pushes, pops and string instructions step, and variants leave those alone.
  std::string step(const MemoryAccess&) const override { return {}; }
};

}  // namespace

const VariantWriter& variant_writer() {
  static const X86VariantWriter instance;
  return instance;
}

}  // namespace cqa::x86_64
