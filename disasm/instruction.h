// The instruction record, in two tiers: BriefInstruction for every instruction of a file, and Instruction
// for those of the loops that are analysed. Neither says anything that holds on one ISA only, so the code
// that reads them tests no mnemonics.
//
//   vfmadd231pd (%rsi,%rax,8), %ymm1, %ymm0
//
// is an `fma` on 4 lanes of `f64` (8 FLOPs) that loads 32 bytes from rsi + 8 * rax. It reads ymm0 as
// `accumulator`, ymm1 as `data`, rsi and rax as `address`, and writes ymm0.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "disasm/extension.h"
#include "disasm/register.h"
#include "results/basics.h"
#include "results/inline_list.h"

namespace cqa {

enum class Flow : std::uint8_t {
  next,
  jump,
  conditional_jump,
  indirect_jump,
  call,
  indirect_call,
  ret,
  trap,     ///< ud2, int3, hlt, brk, udf: execution does not go on.
  invalid,  ///< The bytes are no instruction.
};

constexpr bool has_direct_target(Flow flow) {
  return flow == Flow::jump || flow == Flow::conditional_jump || flow == Flow::call;
}

/// All that loop recovery needs.
struct BriefInstruction {
  /// Where a direct jump or call goes. For an indirect one through a fixed address, that address. Else 0.
  Address target = 0;
  std::uint8_t length = 0;  ///< At least 1, even if invalid.
  Flow flow = Flow::invalid;
  bool is_padding = false;  ///< What assemblers and linkers fill gaps with.
};

/// A quantity that may grow with the SVE vector length.
struct Scalable {
  std::uint32_t value = 0;  ///< If scalable, at a vector length of 128 bits.
  bool scalable = false;

  std::uint32_t at(std::uint32_t vector_bits) const { return scalable ? value * vector_bits / 128 : value; }
  bool operator==(const Scalable&) const = default;
};

enum class Operation : std::uint8_t {
  unknown,  ///< Not classified. No instruction that touches memory or FP values should be.
  nop,
  move,  ///< Copies, constants, and loads and stores that do nothing else (broadcasts and gathers too).
  add,   ///< Also subtract, and horizontal forms.
  multiply,
  fma,  ///< Any multiply-add, integer too; dot products.
  divide,
  square_root,
  reciprocal,  ///< Estimates of 1/x and 1/sqrt(x).
  compare,
  min_max,
  convert,  ///< Between FP types, or FP and integer; rounding.
  logic,    ///< Bitwise work and bit counting; FP abs and negate; work on masks.
  shift,
  shuffle,  ///< Moves between lanes: permutes, inserts, extracts, packs, lane extensions, register
            ///< broadcasts.
  select,   ///< cmov, setcc, csel, blends.
  address,  ///< lea, adr, adrp.
  branch,   ///< Jumps, calls and returns.
  prefetch,
  system,  ///< Fences, system calls, state saving, cache control.
  other,   ///< Known, and none of the above: cryptography, x87 transcendentals, string operations.
};

enum class ElementType : std::uint8_t { none, i8, i16, i32, i64, f16, bf16, f32, f64, f80 };

constexpr bool is_floating_point(ElementType type) {
  return type >= ElementType::f16;
}

inline constexpr auto bits_by_element = std::to_array<std::uint32_t>({0, 8, 16, 32, 64, 16, 16, 32, 64, 80});

constexpr std::uint32_t element_bits(ElementType type) {
  return bits_by_element[static_cast<std::size_t>(type)];
}

/// Why an instruction reads or writes a register. Latency depends on it.
enum class Role : std::uint8_t {
  data,
  address,      ///< Read to form the address of a memory access. The inputs of `lea` are data.
  accumulator,  ///< Read as the addend of a multiply-add or another accumulating operation.
  mask,         ///< Read as a write mask or governing predicate; written by a gather that clears its mask.
  merge,        ///< Read only since part of the destination survives: `mov %al, %bl`, `cvtsi2sd`, masking.
  write_back,   ///< Written as the updated base of an access: post-index, `push`, string operations.
};

struct RegisterOperand {
  Register reg;
  Role role = Role::data;
  bool implicit = false;  ///< Not spelt in the assembly.
};

using RegisterOperands = InlineList<RegisterOperand, 4>;

/// A value that is worked on or produced, which the flags are not.
inline bool is_data(const RegisterOperand& operand) {
  return operand.role == Role::data && operand.reg.file != RegisterFile::flags;
}

enum class AccessKind : std::uint8_t {
  plain,
  broadcast,     ///< One element, copied to all lanes.
  gather,        ///< Gathers and scatters: `base` or `index` is a vector register.
  non_temporal,  ///< Bypasses the caches.
  atomic,        ///< Locked, exclusive, or a read-modify-write of the LSE kind.
  stack,         ///< The implicit access of push, pop, call and ret. It costs cycles but counts no bytes.
  string,        ///< movs, stos and their like; `size` is one element.
  prefetch,      ///< Neither loads nor stores.
};

/// An access to `base + index * scale + displacement`. `lea` and long NOPs have none.
struct MemoryAccess {
  Register base;
  Register index;  ///< A 32-bit index is extended first.
  std::uint8_t scale = 1;
  bool index_is_signed = false;
  /// For a PC-relative access, the address itself, with no base. For a post-indexed one, 0.
  std::int64_t displacement = 0;
  bool displacement_is_scalable = false;  ///< `mul vl`: in bytes at a vector length of 128 bits.
  bool pc_relative = false;
  bool thread_local_segment = false;  ///< %fs: or %gs:

  Scalable size;  ///< In bytes, all lanes together.
  bool loads = false;
  bool stores = false;
  AccessKind kind = AccessKind::plain;
  bool must_be_aligned = false;  ///< It faults unless its address is a multiple of its size.

  /// What write-back adds to `base`: a constant, or a register. Both are 0 without write-back.
  std::int64_t step = 0;
  Register step_register;
};

/// One summand of a Computation: the low `bits` of a register or of the loaded value, extended, times
/// `factor`.
struct Term {
  Register reg;  ///< None for the value that the instruction loads.
  std::int64_t factor = 1;
  std::uint8_t bits = 64;
  bool is_signed = false;
};

/// What an integer instruction computes, where that is `(constant + sum of terms) & mask`: copies, constants,
/// extensions, loads, stores, additions, left shifts and multiplications by constants, `and` with a constant,
/// address arithmetic and comparisons. Jump tables, induction variables and symbolic addresses rest on it.
struct Computation {
  enum class Target : std::uint8_t {
    reg,     ///< Written to `destination`.
    memory,  ///< Stored.
    flags,   ///< A comparison: the value is left minus right, and Instruction::condition tests left against
             ///< right.
  };
  Target target = Target::reg;
  Register destination;
  std::uint8_t bits = 64;  ///< The width of the result. A 32-bit result clears the register's upper half.
  std::uint8_t term_count = 0;
  std::array<Term, 2> terms;
  std::int64_t constant = 0;
  bool constant_is_scalable = false;  ///< `incd`, `addvl`, `cntd`: at a vector length of 128 bits.
  std::uint64_t mask = ~std::uint64_t{0};

  std::span<const Term> summands() const { return {terms.data(), term_count}; }
};

/// When a conditional jump is taken. `below` and `above` are unsigned, `less` and `greater` signed.
enum class Condition : std::uint8_t {
  none,
  equal,
  not_equal,
  below,
  below_or_equal,
  above,
  above_or_equal,
  less,
  less_or_equal,
  greater,
  greater_or_equal,
  other,  ///< Sign, overflow, parity, single bits.
};

/// Forms that some cores resolve while renaming. Whether a core does is in its model.
enum class Idiom : std::uint8_t {
  none,
  zero,  ///< Gives 0 whatever it reads: `xor %eax, %eax`, `movi v0.2d, #0`.
  ones,  ///< Gives all ones whatever it reads: `pcmpeqd %xmm0, %xmm0`.
  copy,  ///< Copies one whole register to another of the same file, unmasked.
};

/// LLVM's own record, which only disasm/ and uarch-models/ look into.
struct MachineInstruction;

/// What an instruction is called.
struct InstructionNames {
  /// The keys by which model files name an instruction (docs/model-files.md): "vaddpd" and "ymm,ymm,m256".
  std::string mnemonic;
  std::string shape;
  std::string text;
  bool text_lacks_target = false;  ///< So that all jumps of a kind can share it.
  std::shared_ptr<const MachineInstruction> machine;
};

inline const InstructionNames no_names;

/// Millions of these are copied and walked over, so what most passes read comes first, and copies share their
/// names.
struct Instruction {
  Address address = 0;
  std::array<std::uint8_t, 15> encoding{};
  std::uint8_t length = 0;
  Flow flow = Flow::next;
  Condition condition = Condition::none;

  Operation operation = Operation::unknown;
  ElementType element =
      ElementType::none;  ///< Of the result; `none` for untyped data, as in `vpxor` or `ldr q0`.
  bool packed = false;    ///< Works on several elements, or on a whole vector register.
  bool masked = false;    ///< Lanes may be switched off, so counts are upper bounds.
  Idiom idiom = Idiom::none;
  /// How many registers the x87 stack grows by. `reads` count from the old top, `writes` from the new one.
  std::int8_t x87_push = 0;
  Scalable lanes{1, false};  ///< 1 for scalar and for untyped work.
  Scalable data_bits;        ///< The width worked on: 64 for `addsd`, 256 for `vaddpd %ymm`.
  Scalable flops;
  ExtensionSet extensions;  ///< What a core needs to run it.

  /// Without the zero register, the program counter, and control and segment registers. A register that is
  /// read for two reasons is listed twice. The main result is the first write; flags come last.
  RegisterOperands reads;
  RegisterOperands writes;
  /// Only a few have two accesses: `movs`, `push (%rax)`, `call *(%rax)`. The explicit one comes first.
  InlineList<MemoryAccess, 1> accesses;
  Address target = 0;  ///< As in BriefInstruction.
  std::optional<std::int64_t> immediate;
  std::optional<Computation> computation;

  // Both are set by set_names().
  std::uint64_t form_hash = 0;  ///< Stands for the mnemonic and the shape.
  std::shared_ptr<const InstructionNames> shared_names;

  void set_names(InstructionNames names);
  const InstructionNames& names() const { return shared_names ? *shared_names : no_names; }
  const std::string& mnemonic() const { return names().mnemonic; }
  const std::string& shape() const { return names().shape; }
  /// For people: AT&T or Arm syntax, with branch targets as addresses.
  std::string text() const;

  Address end() const { return address + length; }
  Bytes bytes() const { return {encoding.data(), length}; }
};

}  // namespace cqa
