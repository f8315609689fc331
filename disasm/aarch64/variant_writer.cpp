// Every load and store has a form with a base alone, so two borrowed registers reach the scratch memory.
// Their values wait below the stack pointer, which is safe since snapshots take signals on another stack.
#include "disasm/variant_writer.h"

#include <fmt/core.h>

#include "disasm/assembler.h"

namespace cqa::aarch64 {
namespace {

constexpr std::uint32_t distance_of_stores = 2048;

Code assembled(const std::string& text) {
  return {assemble_code(Isa::aarch64, text)};
}

Code point_into_area(unsigned reg, std::uint32_t offset) {
  Code code = assembled(fmt::format("mrs x{}, tpidr_el0", reg));
  code.refer_to(0, FixupKind::thread_area);
  code.append(assembled(fmt::format(
      "add x{0}, x{0}, #0, lsl #12\nldr x{0}, [x{0}]\nadd x{0}, x{0}, #{1}, lsl #12\nadd x{0}, x{0}, #{2}",
      reg, offset / 4096, offset % 4096)));
  return code;
}

bool is_scalable(const Instruction& instruction) {
  return instruction.extensions.has(Extension::sve);
}

class A64VariantWriter final : public VariantWriter {
 public:
  bool needs_bases() const override { return true; }

  Code enter(const Scratch& scratch) const override {
    Code code;
    if (scratch.load_base) {
      const unsigned loads = scratch.load_base.index;
      const unsigned stores = scratch.store_base.index;
      code = assembled(fmt::format("stp x{}, x{}, [sp, #-64]", loads, stores));
      code.append(point_into_area(loads, scratch.offset));
      code.append(assembled(fmt::format("add x{}, x{}, #{}", stores, loads, distance_of_stores)));
    }
    if (scratch.widest != nullptr) {
      const bool scales = is_scalable(*scratch.widest);
      code.append(assembled(fmt::format("fmov {}{}.{}, #1.0625", scales ? 'z' : 'v', scratch.constant.index,
                                        scales ? "s" : "4s")));
    }
    return code;
  }

  Code leave(const Scratch& scratch) const override {
    if (!scratch.load_base) return {};
    return assembled(
        fmt::format("ldp x{}, x{}, [sp, #-64]", scratch.load_base.index, scratch.store_base.index));
  }

  Code count_down(std::uint32_t offset, RegisterBits, const Code& at_zero) const override {
    Code code = assembled("stp x16, x17, [sp, #-16]!");
    code.append(point_into_area(16, offset));
    code.append(assembled(
        fmt::format("ldr x17, [x16]\nsub x17, x17, #1\nstr x17, [x16]\ncbz x17, .+12\n{0}\nb .+{1}\n{0}",
                    "ldp x16, x17, [sp], #16", at_zero.size() + 8)));
    code.append(at_zero);
    return code;
  }

  Text in_l1(const Instruction& instruction, const Scratch& scratch, unsigned) const override {
    const std::size_t address = instruction.text().find(" [");
    if (address == std::string::npos || !scratch.load_base) return std::nullopt;
    const Register base = instruction.accesses.front().stores ? scratch.store_base : scratch.load_base;
    return fmt::format("{} [x{}]", instruction.text().substr(0, address), base.index);
  }

  /// The loads that also read their target fill one lane of it.
  Text on_registers(const Instruction&, const Scratch&) const override { return ""; }

  /// No instruction both computes and loads.
  Text load_alone(const Instruction&, const Scratch&) const override { return std::nullopt; }

  Text define(Register target, Register source, const Instruction& neighbour) const override {
    if (target.file == RegisterFile::general) return fmt::format("mov x{}, #1\n", target.index);
    if (target.file != RegisterFile::vector) return std::nullopt;
    if (!source) return fmt::format("movi v{}.2d, #0\n", target.index);
    return is_scalable(neighbour) ? fmt::format("mov z{}.d, z{}.d\n", target.index, source.index)
                                  : fmt::format("mov v{}.16b, v{}.16b\n", target.index, source.index);
  }

  std::string step(const MemoryAccess& access) const override {
    if (access.step == 0 && !access.step_register) return {};
    const std::string amount = access.step_register ? fmt::format("x{}", access.step_register.index)
                                                    : fmt::format("#{}", access.step);
    return fmt::format("add {0}, {0}, {1}\n", register_name(Isa::aarch64, access.base), amount);
  }
};

}  // namespace

const VariantWriter& variant_writer() {
  static const A64VariantWriter instance;
  return instance;
}

}  // namespace cqa::aarch64
