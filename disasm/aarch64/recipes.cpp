#include "disasm/aarch64/recipes.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace cqa::aarch64 {
namespace {

using enum ElementType;
using Texts = std::vector<std::string>;

char size_letter(std::uint32_t bits) {
  return "bhsdq"[std::countr_zero(std::clamp(bits, 8U, 128U) / 8)];
}

/// In the mnemonics of SVE's loads and stores.
char access_letter(std::uint32_t bits) {
  return bits == 32 ? 'w' : size_letter(bits);
}

/// Spells a task with scalar, NEON or SVE instructions. Functions return no text where there are none.
class TaskSpeller {
 public:
  TaskSpeller(const Task& task, bool sve)
      : task_(task), sve_(sve), real_(is_floating_point(task.element)), width_(element_bits(task.element)) {}

  Texts spell() const {
    if (task_.lanes == 1 && !real_) return {general()};
    switch (task_.verb) {
      case Verb::load: return {access("ld", 1)};
      case Verb::store: return {access("st", 1)};
      case Verb::masked_store: return {sve_ ? access("st", 1, "p1") : ""};
      case Verb::broadcast_load:
        return {sve_ ? "ld1rd {z1.d}, p0/z, [x0]" : fmt::format("ld1r {{{}}}, [x0]", reg(1))};
      case Verb::strided_load:
      case Verb::indexed_load: return scattered("ld");
      case Verb::strided_store:
      case Verb::indexed_store: return scattered("st");
      default: return {task_.addressing == Addressing::none ? compute() : ""};
    }
  }

 private:
  std::string reg(unsigned number, std::uint32_t width) const {
    const char letter = size_letter(width);
    if (sve_) return fmt::format("z{}.{}", number, letter);
    if (task_.lanes == 1) return fmt::format("{}{}", letter, number);
    return fmt::format("v{}.{}{}", number, std::clamp(task_.lanes * width, 64U, 128U) / width, letter);
  }
  std::string reg(unsigned number) const { return reg(number, width_); }
  std::string typed(std::string_view stem) const { return (real_ ? "f" : "") + std::string(stem); }

  std::string binary(std::string_view mnemonic) const {
    return fmt::format("{0} {1}, {1}, {2}\n", mnemonic, reg(1), reg(2));
  }
  /// For what SVE only has with a governing predicate.
  std::string governed(std::string_view mnemonic) const {
    return sve_ ? fmt::format("{0} {1}, p0/m, {1}, {2}\n", mnemonic, reg(1), reg(2)) : binary(mnemonic);
  }
  std::string unary(std::string_view mnemonic, std::uint32_t from, std::uint32_t to) const {
    return fmt::format("{} {}, {}{}\n", mnemonic, reg(1, to), sve_ ? "p0/m, " : "", reg(1, from));
  }

  std::string general() const {
    switch (task_.verb) {
      case Verb::load: return "ldr x11, " + address();
      case Verb::store: return "str x8, " + address();
      case Verb::add: return "add x8, x8, #8";
      case Verb::select: return "csel x8, x8, x9, lt";
      default: return {};
    }
  }

  std::string compute() const {
    switch (task_.verb) {
      case Verb::copy: return sve_ ? "mov z4.d, z1.d" : "mov v4.16b, v1.16b";
      case Verb::add: return binary(typed("add"));
      case Verb::ordered_add: return ordered_add();
      case Verb::multiply: return real_ ? binary("fmul") : governed("mul");
      case Verb::fma: return multiply_add();
      case Verb::divide: return real_ ? governed("fdiv") : "";
      case Verb::square_root: return unary("fsqrt", width_, width_);
      case Verb::reciprocal: return fmt::format("frecpe {0}, {0}", reg(1));
      case Verb::compare:
        if (!sve_) return binary(typed("cmgt"));
        return fmt::format("{} p2.{}, p0/z, {}, {}", real_ ? "fcmgt" : "cmpgt", size_letter(width_), reg(1),
                           reg(2));
      case Verb::min_max:
        if (real_ || sve_ || width_ < 64) return governed(real_ ? "fmaxnm" : "smax");
        return "cmgt v4.2d, v1.2d, v2.2d\nbif v1.16b, v2.16b, v4.16b";
      case Verb::convert: return convert();
      case Verb::logic: return sve_ ? "and z1.d, z1.d, z2.d" : "and v1.16b, v1.16b, v2.16b";
      case Verb::shift: return fmt::format("{0} {1}, {1}, #1", sve_ ? "lsl" : "shl", reg(1));
      case Verb::shift_by_lane: return governed(sve_ ? "lsl" : "ushl");
      case Verb::shuffle:
      case Verb::permute: return binary("zip1");
      case Verb::select:
        if (task_.lanes == 1) return fmt::format("fcsel {0}, {0}, {1}, lt", reg(1), reg(2));
        return sve_ ? fmt::format("sel {0}, p1, {0}, {1}", reg(1), reg(2)) : "bif v1.16b, v2.16b, v3.16b";
      default: return {};
    }
  }

  std::string multiply_add() const {
    if (task_.lanes == 1) return fmt::format("fmadd {0}, {1}, {2}, {0}", reg(3), reg(1), reg(2));
    if (task_.keeps_addend && !sve_)
      return fmt::format("mov v4.16b, v3.16b\n{} {}, {}, {}", typed("mla"), reg(4), reg(1), reg(2));
    return fmt::format("{} {}, {}{}, {}", typed("mla"), reg(3), sve_ ? "p0/m, " : "", reg(1), reg(2));
  }

  std::string address() const { return task_.addressing == Addressing::indexed ? "[x0, x1]" : "[x0]"; }

  /// `direction` is "ld" or "st".
  std::string access(std::string_view direction, unsigned number, std::string_view predicate = "p0") const {
    if (!sve_) return fmt::format("{}r {}{}, {}\n", direction, size_letter(task_.bits()), number, address());
    const bool indexed = task_.addressing == Addressing::indexed;
    return sve_access(direction, number, predicate,
                      indexed ? fmt::format("[x0, x1, lsl #{}]", std::countr_zero(width_ / 8)) : "[x0]");
  }

  std::string sve_access(std::string_view direction, unsigned number, std::string_view predicate,
                         std::string_view where) const {
    return fmt::format("{}1{} {{{}}}, {}{}, {}\n", direction, access_letter(width_), reg(number), predicate,
                       direction == "ld" ? "/z" : "", where);
  }

  std::string ordered_add() const {
    const char letter = size_letter(width_);
    if (sve_) return fmt::format("fadda {0}3, p0, {0}3, {1}", letter, reg(1));
    std::string text = fmt::format("fadd {0}3, {0}3, {0}1\n", letter);
    for (unsigned lane = 1; lane < task_.lanes; ++lane)
      text += fmt::format("mov {0}4, v1.{0}[{1}]\nfadd {0}3, {0}3, {0}4\n", letter, lane);
    return text;
  }

  std::string convert() const {
    const std::uint32_t from = element_bits(task_.source);
    const bool from_real = is_floating_point(task_.source);
    if (task_.source == task_.element) return real_ ? unary("frintm", width_, width_) : "";
    if (real_ == from_real && sve_) return real_ ? unary("fcvt", from, width_) : "and z1.d, z1.d, z9.d";
    if (real_ == from_real) return resize(from, width_, real_);
    const std::string_view mnemonic = real_ ? "scvtf" : "fcvtzs";
    if (sve_) return unary(mnemonic, from, width_);
    // NEON converts at one width only.
    if (from < width_) return resize(from, width_, from_real) + unary(mnemonic, width_, width_);
    return unary(mnemonic, from, from) + resize(from, width_, real_);
  }

  static std::string resize(std::uint32_t from, std::uint32_t to, bool real) {
    std::string text;
    for (std::uint32_t width = std::min(from, to); width < std::max(from, to); width *= 2) {
      text += from < to ? fmt::format("{} v1.2d, v1.2s\n", real ? "fcvtl" : "sxtl")
                        : fmt::format("{} v1.2s, v1.2d\n", real ? "fcvtn" : "xtn");
    }
    return text;
  }

  bool is_indexed() const { return task_.verb == Verb::indexed_load || task_.verb == Verb::indexed_store; }

  /// Leaves the address of a piece in x11.
  std::string piece_address(unsigned piece) const {
    if (!is_indexed()) return "add x11, x0, #8\n";
    const std::string index = task_.indices_in_memory ? "ldr x11, [x0, x1]\n"
                              : piece == 0            ? "fmov x11, d2\n"
                                                      : "mov x11, v2.d[1]\n";
    return index + "add x11, x0, x11, lsl #3\n";
  }

  /// In blocks of 128 bits, of which SVE may have several.
  std::string piecewise(std::string_view direction) const {
    const bool loads = direction == "ld";
    const std::uint32_t piece_bits = task_.adjacent_lanes * width_;
    const unsigned per_block = std::min(task_.bits(), 128U) >> std::countr_zero(std::min(piece_bits, 128U));
    const unsigned pieces = task_.lanes / task_.adjacent_lanes;
    const char letter = size_letter(std::min(piece_bits, 128U));
    std::string text;
    for (unsigned piece = 0; piece < pieces; ++piece) {
      const unsigned block = piece < per_block ? 1 : 4;
      const bool starts_block = (piece & (per_block - 1)) == 0;
      if (!loads && starts_block && piece > 0) text += "ext z4.b, z4.b, z1.b, #16\n";
      // A whole register takes its offset in the instruction; a lane needs its own address.
      if (is_indexed() || !starts_block) text += piece_address(piece);
      text += starts_block
                  ? fmt::format("{}r {}{}, [{}]\n", direction, letter, block, is_indexed() ? "x11" : "x0")
                  : fmt::format("{}1 {{v{}.{}}}[1], [x11]\n", direction, block, letter);
      if (loads && block == 4 && ((piece + 1) & (per_block - 1)) == 0) text += "zip1 z1.d, z1.d, z4.d\n";
    }
    return text;
  }

  /// One vector's share of an `ld2` to `st4`, which cost about a permute more than plain accesses.
  std::string interleaved(std::string_view direction) const {
    if (direction == "st") return binary("zip1") + access("st", 1);
    std::string text = access("ld", 1);
    if (task_.fills_gaps) return text + binary("uzp1");
    for (unsigned way = 1; way < task_.interleaving; ++way) text += access("ld", 2) + binary("uzp1");
    return text;
  }

  Texts scattered(std::string_view direction) const {
    Texts texts = {piecewise(direction)};
    if (task_.piecewise) return texts;
    if (task_.interleaving != 0 && (direction == "ld" || task_.fills_gaps))
      texts.push_back(interleaved(direction));
    if (sve_ && task_.adjacent_lanes == 1 && width_ >= 32)
      texts.push_back(
          sve_access(direction, 1, "p0", width_ == 64 ? "[x0, z2.d, lsl #3]" : "[x0, z2.s, sxtw #2]"));
    return texts;
  }

  const Task& task_;
  bool sve_;
  bool real_;
  std::uint32_t width_;
};

ElementType conversion_source(const Instruction& instruction) {
  const std::string_view mnemonic = instruction.mnemonic();
  // The last operand is a register such as `w`, `s`, `v.2d` or `z.s`, unless a fixed-point scale follows it.
  std::string_view shape = instruction.shape();
  if (shape.ends_with(",imm")) shape.remove_suffix(4);
  const bool wide = shape.ends_with('d') || shape.ends_with('x');
  if (mnemonic.ends_with("cvtf")) return wide ? i64 : i32;
  return wide ? f64 : shape.ends_with('h') ? f16 : f32;
}

}  // namespace

bool refine_task(const Instruction& instruction, Task& task) {
  if (task.verb == Verb::convert) task.source = conversion_source(instruction);
  return !instruction.mnemonic().ends_with("mulh") || instruction.packed;
}

std::vector<std::string> spell(const Task& task) {
  if (task.element == none || task.element == bf16 || task.element == f80) return {};
  // Within 128 bits the two sets share their registers, so SVE can do what NEON lacks.
  Texts texts;
  if (task.bits() <= 128 && task.lanes * element_bits(task.source) <= 128)
    texts = TaskSpeller(task, false).spell();
  if (task.set == VectorSet::sve && task.lanes > 1)
    for (std::string& text : TaskSpeller(task, true).spell()) texts.push_back(std::move(text));
  std::erase(texts, "");
  return texts;
}

}  // namespace cqa::aarch64
