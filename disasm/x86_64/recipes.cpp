#include "disasm/x86_64/recipes.h"

#include <algorithm>
#include <array>

#include "disasm/x86_64/speller.h"

namespace cqa::x86_64 {
namespace {

using enum ElementType;

/// All functions return no text where there is no instruction.
class TaskSpeller : Speller {
 public:
  explicit TaskSpeller(const Task& task)
      : Speller(task),
        task_(task),
        real_(is_floating_point(task.element)),
        width_(element_bits(task.element)) {}

  std::string spell() const {
    if (task_.lanes == 1 && !real_) return general();
    switch (task_.verb) {
      case Verb::load: return move(true);
      case Verb::store: return move(false);
      case Verb::masked_store: return masked_store();
      case Verb::broadcast_load: return broadcast();
      default: break;
    }
    // The legacy encoding takes only aligned vectors from memory, and every encoding only whole registers.
    if (task_.addressing != Addressing::none && task_.lanes > 1 && (legacy() || task_.bits() < 128))
      return {};
    return compute();
  }

 private:
  std::string typed(std::string_view stem) const {
    if (!real_) return fmt::format("p{}{}", stem, integer_letter(width_));
    return fmt::format("{}{}{}", stem, task_.lanes == 1 ? 's' : 'p', width_ == 64 ? 'd' : 's');
  }
  std::string binary(std::string_view mnemonic) const { return update(mnemonic, source(2), reg(1)); }
  std::string unary(std::string_view mnemonic, std::string_view immediate = "") const {
    const std::string sources = std::string(immediate) + source(1);
    return task_.lanes == 1 ? update(mnemonic, sources, reg(4)) : plain(mnemonic, sources + ", " + reg(4));
  }
  /// For recipes of several instructions.
  std::string in_registers(const std::string& text) const {
    return task_.addressing == Addressing::none ? text : "";
  }

  std::string general() const {
    switch (task_.verb) {
      case Verb::load: return fmt::format("mov {}, %r11", memory());
      case Verb::store: return fmt::format("mov %r8, {}", memory());
      case Verb::add: return "add $8, %r8";
      case Verb::select: return "cmovl %r9, %r8";
      default: return {};
    }
  }

  std::string compute() const {
    switch (task_.verb) {
      case Verb::copy: return in_registers(plain("movaps", reg(1) + ", " + reg(4)));
      case Verb::add: return binary(typed("add"));
      case Verb::ordered_add: return in_registers(ordered_add());
      case Verb::multiply: return real_ ? binary(typed("mul")) : integer_multiply();
      case Verb::fma:
        if (!real_) return in_registers(integer_multiply() + update(typed("add"), reg(3), reg(1)));
        return fmt::format("v{} {}, {}, {}", typed("fmadd231"), source(2), reg(1), reg(3));
      case Verb::divide: return real_ ? binary(typed("div")) : "";
      case Verb::square_root: return unary(typed("sqrt"));
      case Verb::reciprocal: return unary(typed(evex() ? "rcp14" : "rcp"));
      case Verb::compare: return compare();
      case Verb::min_max: return min_max();
      case Verb::convert: return convert();
      case Verb::logic: return binary("andps");
      case Verb::shift: return in_registers(shift(reg(1)));
      case Verb::shift_by_lane: return legacy() ? "" : binary(typed("sllv"));
      case Verb::shuffle: return update("shufps", "$1, " + source(2), reg(1));
      case Verb::permute: return in_registers(spell_permute(task_));
      case Verb::select: return in_registers(select(3));
      default: return {};
    }
  }

  std::string move(bool loads) const {
    const std::uint32_t bits = task_.bits();
    if (bits < 32 && !loads) return plain("pextrw", "$0, %xmm1, " + memory());
    const std::string_view mnemonic = bits >= 128 ? "movups" : bits == 64 ? "movsd" : "movss";
    return plain(mnemonic, loads ? memory() + ", " + reg(4) : reg(1) + ", " + memory());
  }

  std::string masked_store() const {
    if (evex()) return fmt::format("vmovdqu{} {}, {}{{%k1}}", width_, reg(1), memory());
    if (legacy() || width_ < 32) return {};
    return fmt::format("vmaskmovp{} {}, {}, {}", width_ == 64 ? 'd' : 's', reg(1), reg(3), memory());
  }

  std::string broadcast() const {
    if (legacy()) return fmt::format("movsd {}, %xmm4\nunpcklpd %xmm4, %xmm4", memory());
    return fmt::format("vbroadcastss {}, {}", memory(), reg(4));
  }

  std::string shift(const std::string& target) const {
    const std::string text =
        update(fmt::format("psll{}", integer_letter(std::max(width_, 16U))), "$1", target);
    return width_ == 8 ? text + update("andps", reg(9), target) : text;
  }

  std::string integer_multiply() const {
    if (width_ == 16 || (width_ == 32 && !legacy()) || (width_ == 64 && evex())) return binary(typed("mull"));
    // The rest is put together from products of other widths.
    const std::string_view product = width_ == 8 ? "pmullw" : "pmuludq";
    const auto high_part = [&](unsigned of, unsigned times, unsigned into) {
      return plain("movaps", reg(of) + ", " + reg(into)) + update("psrlq", "$32", reg(into)) +
             update(product, reg(times), reg(into));
    };
    std::string text = high_part(1, 2, 4);
    if (width_ == 64) text += high_part(2, 1, 5) + update("paddq", reg(5), reg(4));
    return in_registers(text + update("psllq", "$32", reg(4)) + update(product, reg(2), reg(1)) +
                        update("paddq", reg(4), reg(1)));
  }

  std::string compare() const {
    const std::string mnemonic = typed(real_ ? "cmplt" : "cmpgt");
    return evex() ? fmt::format("v{} {}, {}, %k2\n", mnemonic, source(2), reg(1)) : binary(mnemonic);
  }

  std::string min_max() const {
    if (real_) return binary(typed("max"));
    if (width_ < 64 || evex()) return binary(typed("maxs"));
    return in_registers(plain("movaps", reg(1) + ", " + reg(5)) + update("pcmpgtq", reg(2), reg(5)) +
                        select(5));
  }

  std::string select(unsigned mask) const {
    if (evex()) return fmt::format("vblendmps {}, {}, {}{{%k1}}", reg(2), reg(1), reg(4));
    if (!legacy()) return fmt::format("vblendvps {}, {}, {}, {}", reg(mask), reg(2), reg(1), reg(4));
    return fmt::format("andps {0}, %xmm1\nandnps %xmm2, {0}\norps {0}, %xmm1", reg(mask));
  }

  /// Runs `scalar_work` on each lane of register 1, which it finds in register 4.
  std::string by_lane(std::uint32_t lane_bits, const std::string& scalar_work) const {
    const std::uint32_t bits = task_.lanes * lane_bits;
    const unsigned per_block = 128 / lane_bits;
    std::string text;
    for (unsigned lane = 0; lane < task_.lanes; ++lane) {
      if (lane % per_block != 0) {
        text += update("shufps", "$1, %xmm4", "%xmm4");
      } else if (lane == 0) {
        text += plain("movaps", "%xmm1, %xmm4");
      } else {
        text +=
            fmt::format("vextractf{} $1, {}, %xmm4\n", bits > 256 ? "32x4" : "128", vector_register(1, bits));
      }
      text += scalar_work;
    }
    return text;
  }

  std::string ordered_add() const {
    return by_lane(width_, update(width_ == 64 ? "addsd" : "addss", "%xmm4", "%xmm3"));
  }

  std::string convert() const {
    const std::uint32_t from_width = element_bits(task_.source);
    if (task_.source == task_.element)
      return real_ ? unary(typed(evex() ? "rndscale" : "round"), "$1, ") : "";
    const std::string operands = vector_register(1, task_.lanes * from_width) + ", " + reg(4);
    if (!real_ && !is_floating_point(task_.source)) return in_registers(resize(from_width, operands));
    if ((task_.source == i64 || task_.element == i64) && !evex()) {
      const std::string scalar = real_ ? plain("movq", "%xmm4, %r11") + update("cvtsi2sd", "%r11", "%xmm5")
                                       : plain("cvttsd2si", "%xmm4, %r11") + plain("movq", "%r11, %xmm5");
      return in_registers(by_lane(from_width, scalar + update("unpcklpd", "%xmm5", "%xmm6")));
    }
    const auto name = [](ElementType type) {
      return type == f64 ? "pd" : type == f32 ? "ps" : type == i64 ? "qq" : type == f16 ? "ph" : "dq";
    };
    return in_registers(plain(
        fmt::format("cvt{}{}2{}", real_ ? "" : "t", name(task_.source), name(task_.element)), operands));
  }

  std::string resize(std::uint32_t from_width, const std::string& operands) const {
    const std::string letters = {integer_letter(from_width), integer_letter(width_)};
    if (from_width < width_) return plain("pmovzx" + letters, operands);
    if (evex()) return plain("pmov" + letters, operands);
    if (task_.lanes * from_width <= 128) return update("shufps", "$1, %xmm1", "%xmm1");
    return "vpshufb %ymm9, %ymm1, %ymm1\nvpermq $1, %ymm1, %ymm1";
  }

  const Task& task_;
  bool real_;
  std::uint32_t width_;
};

/// `cvtsi2sd` converts from what stands before the 2.
ElementType conversion_source(const Instruction& instruction) {
  const std::size_t two = instruction.mnemonic().find('2');
  if (two == std::string::npos || two < 2) return instruction.element;
  const std::string_view from = std::string_view(instruction.mnemonic()).substr(two - 2, 2);
  if (from == "si") return instruction.shape().ends_with("64") ? i64 : i32;
  if (from == "dq" || from == "qq") return from == "dq" ? i32 : i64;
  return from.ends_with('d') ? f64 : from.ends_with('s') ? f32 : f16;
}

}  // namespace

bool refine_task(const Instruction& instruction, Task& task) {
  static constexpr auto without_vector_form = std::to_array<std::string_view>(
      {"popcnt", "lzcnt", "tzcnt", "bsf", "bsr", "pdep", "pext", "mulx", "adcx", "adox", "rcl", "rcr"});
  if (std::ranges::find(without_vector_form, instruction.mnemonic()) != without_vector_form.end())
    return false;
  if (task.verb == Verb::convert) task.source = conversion_source(instruction);
  // The one-operand forms also give the high half of the product.
  return task.verb != Verb::multiply || (instruction.shape() != "r64" && instruction.shape() != "m64");
}

std::vector<std::string> spell(const Task& task) {
  if (task.element == none || task.element == f16 || task.element == bf16 || task.element == f80) return {};
  if (task.verb >= Verb::strided_load && task.verb <= Verb::indexed_store)
    return spell_scattered_access(task);
  std::string text = TaskSpeller(task).spell();
  return text.empty() ? std::vector<std::string>{} : std::vector{std::move(text)};
}

std::vector<Register> stand_ins(const Instruction& instruction, std::uint8_t general, std::uint8_t vector) {
  if (instruction.accesses.empty()) return {};
  const MemoryAccess& access = instruction.accesses.front();
  const auto bits = static_cast<std::uint16_t>(
      access.kind == AccessKind::broadcast ? instruction.data_bits.value : access.size.value * 8);
  std::vector<Register> registers;
  if (instruction.shape().find("mm") != std::string::npos || instruction.operation == Operation::convert)
    registers.push_back({RegisterFile::vector, vector, std::max<std::uint16_t>(bits, 128)});
  if (bits <= 64) registers.push_back({RegisterFile::general, general, bits});
  if (bits < 32) registers.push_back({RegisterFile::general, general, 32});
  return registers;
}

std::optional<TextSpan> find_memory_operand(std::string_view text) {
  // It is the one that is neither a register nor an immediate; commas in it have no space.
  text = text.substr(0, text.find('#'));
  for (std::size_t start = text.find(' '); start != std::string::npos; start = text.find(' ', start + 1)) {
    const std::size_t end = std::min({text.find(", ", start), text.find(" {", start + 1), text.size()});
    const std::string_view operand = text.substr(start + 1, end - start - 1);
    if (operand.empty() || (operand.find_first_of("$%{") == 0 && operand.find(':') == std::string::npos))
      continue;
    return TextSpan{start + 1, operand.size()};
  }
  return std::nullopt;
}

std::string spell_with_register(const Instruction& instruction, Register stand_in) {
  const std::optional<TextSpan> operand = find_memory_operand(instruction.text());
  if (!operand) return {};
  std::string text = instruction.text().substr(0, instruction.text().find('#'));
  return text.replace(operand->start, operand->size, "%" + register_name(Isa::x86_64, stand_in));
}

}  // namespace cqa::x86_64
