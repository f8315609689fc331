// Expected values are from the Arm Architecture Reference Manual. Each table compares one aspect of the
// record, written as a line of text.
#include <fmt/format.h>

#include "tests/disasm/record_tables.h"

namespace cqa {
namespace {

using test::word_at;

constexpr Address origin = 0x10000;
constexpr test::RecordCheck check_rows{Isa::aarch64, origin};

std::string name(Register reg) {
  return register_name(Isa::aarch64, reg);
}

/// A `v` marks what grows with the vector length.
std::string amount(std::int64_t value, bool scalable) {
  return fmt::format("{}{}", value, scalable ? "v" : "");
}

std::string amount(Scalable quantity) {
  return amount(quantity.value, quantity.scalable);
}

std::string keys(const Instruction& instruction) {
  return instruction.mnemonic() + " " + instruction.shape();
}

std::string flow(const Instruction& instruction) {
  std::string text =
      word_at("next jump conditional indirect_jump call indirect_call ret trap", instruction.flow);
  if (instruction.condition != Condition::none)
    text += " " + word_at("- == != u< u<= u> u>= < <= > >= other", instruction.condition);
  if (instruction.target != 0)
    text += fmt::format(" {:+}", static_cast<std::int64_t>(instruction.target - origin));
  return text;
}

std::string registers(const Instruction& instruction) {
  const auto spell = [](const RegisterOperand& operand) {
    return name(operand.reg) + word_at(" :address :acc :mask :merge :back", operand.role);
  };
  std::string text;
  for (const RegisterOperand& write : instruction.writes) text += spell(write) + " ";
  text += "<-";
  for (const RegisterOperand& read : instruction.reads) text += " " + spell(read);
  return text;
}

std::string access(const Instruction& instruction) {
  if (instruction.accesses.size() != 1) return fmt::format("{} accesses", instruction.accesses.size());
  const MemoryAccess& memory = instruction.accesses.front();
  std::string text = fmt::format("{}{}{} at {}", memory.loads ? "load " : "", memory.stores ? "store " : "",
                                 amount(memory.size), memory.pc_relative ? "pc" : name(memory.base));
  if (memory.index)
    text +=
        fmt::format(" + {}{}*{}", memory.index_is_signed ? "signed " : "", name(memory.index), memory.scale);
  if (memory.displacement != 0) text += " + " + amount(memory.displacement, memory.displacement_is_scalable);
  if (memory.step != 0) text += fmt::format(" step {}", memory.step);
  if (memory.step_register) text += " step " + name(memory.step_register);
  if (memory.kind != AccessKind::plain)
    text += " " + word_at("plain broadcast gather non_temporal atomic stack string prefetch", memory.kind);
  return text;
}

std::string work(const Instruction& instruction) {
  return fmt::format(
      "{} {}*{} in {}{}{}",
      word_at("unknown nop move add multiply fma divide square_root reciprocal compare min_max convert logic "
              "shift shuffle select address branch prefetch system other",
              instruction.operation),
      amount(instruction.lanes), word_at("untyped i8 i16 i32 i64 f16 bf16 f32 f64", instruction.element),
      amount(instruction.data_bits), instruction.packed ? " packed" : "",
      instruction.masked ? " masked" : "");
}

std::string flops(const Instruction& instruction) {
  return amount(instruction.flops);
}

std::string idiom(const Instruction& instruction) {
  return word_at("none zero ones copy", instruction.idiom);
}

std::string extensions(const Instruction& instruction) {
  return fmt::format("{}", fmt::join(instruction.extensions.names(), " "));
}

std::string computation(const Instruction& instruction) {
  if (!instruction.computation) return "none";
  const Computation& sum = *instruction.computation;
  std::string text = fmt::format("{}{}:{} = {}", name(sum.destination), word_at(" memory flags", sum.target),
                                 sum.bits, amount(sum.constant, sum.constant_is_scalable));
  for (const Term& term : sum.summands()) {
    text += fmt::format(" {:+}*{}{}({})", term.factor, term.is_signed ? 's' : 'u', term.bits,
                        term.reg ? name(term.reg) : "loaded");
  }
  if (sum.mask != ~std::uint64_t{0}) text += fmt::format(" & {:#x}", sum.mask);
  return text;
}

TEST_CASE("AArch64 mnemonics and shapes are the documented keys") {
  check_rows(keys, {
                       {"fmla v0.2d, v1.2d, v2.d[1]", "fmla v.2d,v.2d,v.d[i]"},
                       {"ldr q0, [x1], #16", "ldr q,[x],imm"},
                       {"ldr d0, [sp, #-16]!", "ldr d,[x,imm]!"},
                       {"ldrb w0, [x1, w2, uxtw]", "ldrb w,[x,w,ext]"},
                       {"ldr x0, .+8", "ldr x,rel"},
                       {"add x0, x1, x2, lsl #4", "add x,x,x,lsl"},
                       {"add x0, x1, x2, lsl #5", "add x,x,x,shift"},
                       {"add x0, sp, w2, sxtw", "add x,x,w,ext"},
                       {"csel w0, wzr, w1, lt", "csel w,w,w,cond"},
                       {"b.ne .+8", "b.cond rel"},
                       {"ld1 {v30.4s-v1.4s}, [x0], x1", "ld1 {v.4s*4},[x],x"},
                       {"ld1 {v0.d}[1], [x0]", "ld1 {v.d*1}[i],[x]"},
                       {"ld1d z0.d, p0/z, [x0, x1, lsl #3]", "ld1d {z.d*1},p/z,[x,x,lsl]"},
                       {"ld4d {z0.d-z3.d}, p0/z, [x0, #4, mul vl]", "ld4d {z.d*4},p/z,[x,imm]"},
                       {"st1d z0.d, p0, [z1.d, #8]", "st1d {z.d*1},p,[z.d,imm]"},
                       {"ptrue p0.d, vl2", "ptrue p.d,imm"},
                       {"movprfx z0, z1", "movprfx z,z"},
                   });
}

TEST_CASE("AArch64 control flow") {
  check_rows(flow, {
                       {"b .-8", "jump -8"},
                       {"b.al .+8", "jump +8"},
                       {"b.nv .+8", "jump +8"},
                       {"bl .+4096", "call +4096"},
                       {"b.eq .+8", "conditional == +8"},
                       {"b.ne .-4", "conditional != -4"},
                       {"b.lo .+8", "conditional u< +8"},
                       {"b.ls .+8", "conditional u<= +8"},
                       {"b.hi .+8", "conditional u> +8"},
                       {"b.hs .+8", "conditional u>= +8"},
                       {"b.lt .+8", "conditional < +8"},
                       {"b.le .+8", "conditional <= +8"},
                       {"b.gt .+8", "conditional > +8"},
                       {"b.ge .+8", "conditional >= +8"},
                       {"b.mi .+8", "conditional other +8"},
                       {"cbz w0, .-16", "conditional == -16"},
                       {"cbnz x0, .+16", "conditional != +16"},
                       {"tbnz x0, #63, .-32768", "conditional other -32768"},
                       {"br x1", "indirect_jump"},
                       {"braa x1, x2", "indirect_jump"},
                       {"braaz x1", "indirect_jump"},
                       {"blr x1", "indirect_call"},
                       {"blraa x1, x2", "indirect_call"},
                       {"ret", "ret"},
                       {"retaa", "ret"},
                       {"brk #1000", "trap"},
                       {"udf #0", "trap"},
                       {"svc #0", "next"},
                       {"adr x0, .+8", "next"},
                       {"ldr x0, .+8", "next"},
                   });
}

TEST_CASE("AArch64 registers and their roles") {
  check_rows(registers, {
                            {"adds w0, w1, wzr", "w0 nzcv <- w1"},
                            {"cmp x0, x1", "nzcv <- x0 x1"},
                            {"ccmp x0, #1, #0, ne", "nzcv <- x0 nzcv"},
                            {"cset w0, eq", "w0 <- nzcv"},
                            {"movk x0, #1, lsl #16", "x0 <- x0:merge"},
                            {"bfi x0, x1, #8, #8", "x0 <- x0:merge x1"},
                            {"madd x0, x1, x2, x3", "x0 <- x1 x2 x3:acc"},
                            {"mul x0, x1, x2", "x0 <- x1 x2"},
                            {"bl .+8", "x30 <-"},
                            {"ret", "<- x30"},
                            {"b.al .+8", "<-"},
                            {"paciasp", "<-"},
                            {"mrs x0, tpidr_el0", "x0 <-"},
                            {"mrs x0, nzcv", "x0 <- nzcv"},
                            {"fmadd d0, d1, d2, d0", "v0 <- v1 v2 v0:acc"},
                            {"fmla v0.2d, v0.2d, v1.2d", "v0 <- v0:acc v0 v1"},
                            {"sdot v0.4s, v1.16b, v2.16b", "v0 <- v0:acc v1 v2"},
                            {"usra v0.2d, v1.2d, #3", "v0 <- v0:acc v1"},
                            {"bsl v0.16b, v1.16b, v2.16b", "v0 <- v0 v1 v2"},
                            {"mov v0.d[1], v1.d[0]", "v0 <- v0:merge v1"},
                            {"fmov v0.d[1], x1", "v0 <- v0:merge x1"},
                            {"fcvtn2 v0.4s, v1.2d", "v0 <- v0:merge v1"},
                            {"tbl v0.16b, {v31.16b, v0.16b}, v2.16b", "v0 <- v31 v0 v2"},
                            {"ldp q0, q1, [x2], #32", "v0 v1 x2:back <- x2:address"},
                            {"ldp xzr, x1, [sp]", "x1 <- sp:address"},
                            {"str x0, [x0, x1]", "<- x0 x0:address x1:address"},
                            {"st2 {v0.2d, v1.2d}, [x0], x1", "x0:back <- v0 v1 x0:address x1:address"},
                            {"ld2 {v0.s, v1.s}[1], [x0]", "v0 v1 <- v0:merge v1:merge x0:address"},
                            {"stxr w0, x1, [x2]", "w0 <- x1 x2:address"},
                            {"ldadd x0, x1, [x2]", "x1 <- x0 x2:address"},
                            {"stadd x0, [x2]", "<- x0 x2:address"},
                            {"casp x0, x1, x2, x3, [x4]", "x0 x1 <- x0 x1 x2 x3 x4:address"},
                            {"dc zva, x0", "<- x0:address"},
                            {"fmla z0.d, p1/m, z2.d, z3.d", "v0 <- v0:acc p1:mask v2 v3"},
                            {"fmad z0.d, p1/m, z2.d, z3.d", "v0 <- v0 p1:mask v2 v3:acc"},
                            {"fadd z0.d, p1/m, z0.d, z2.d", "v0 <- p1:mask v0 v2"},
                            {"fadda d0, p1, d0, z2.d", "v0 <- p1:mask v0:acc v2"},
                            {"fsqrt z0.d, p1/m, z2.d", "v0 <- v0:merge p1:mask v2"},
                            {"mov z0.d, p1/m, z2.d", "v0 <- v0:merge p1:mask v2"},
                            {"movprfx z0.d, p1/z, z2.d", "v0 <- p1:mask v2"},
                            {"whilelo p0.d, xzr, x1", "p0 nzcv <- x1"},
                            {"incd x0", "x0 <- x0"},
                            {"incp x0, p1.d", "x0 <- x0 p1"},
                            {"str p0, [x1]", "<- p0 x1:address"},
                            {"ldff1d z0.d, p1/z, [x2, z3.d]", "v0 ffr <- p1:mask x2:address v3:address ffr"},
                            {"adr z0.d, [z1.d, z2.d]", "v0 <- v1 v2"},
                        });
}

TEST_CASE("AArch64 memory accesses") {
  check_rows(access, {
                         {"ldr x0, [x1, #24]", "load 8 at x1 + 24"},
                         {"ldrsh x0, [x1, w2, sxtw #1]", "load 2 at x1 + signed w2*2"},
                         {"ldr q0, [x1, x2, lsl #4]", "load 16 at x1 + x2*16"},
                         {"sturb wzr, [x1, #-1]", "store 1 at x1 + -1"},
                         {"ldr d0, [x1], #8", "load 8 at x1 step 8"},
                         {"stp x29, x30, [sp, #-32]!", "store 16 at sp + -32 step -32"},
                         {"ldpsw x0, x1, [x2]", "load 8 at x2"},
                         {"stnp q0, q1, [x2]", "store 32 at x2 non_temporal"},
                         {"ldr s0, .+16", "load 4 at pc + 65552"},
                         {"ldrab x0, [x1]", "load 8 at x1"},
                         {"ldarb w0, [x1]", "load 1 at x1"},
                         {"ldaxp x0, x1, [x2]", "load 16 at x2 atomic"},
                         {"stlxr w0, x1, [x2]", "store 8 at x2 atomic"},
                         {"ldaddalh w0, w1, [x2]", "load store 2 at x2 atomic"},
                         {"staddl x0, [x2]", "load store 8 at x2 atomic"},
                         {"casb w0, w1, [x2]", "load store 1 at x2 atomic"},
                         {"caspal x0, x1, x2, x3, [x4]", "load store 16 at x4 atomic"},
                         {"prfm pldl1keep, [x0, #256]", "1 at x0 + 256 prefetch"},
                         {"dc zva, x3", "store 64 at x3"},
                         {"ld1 {v0.2d-v3.2d}, [x0], #64", "load 64 at x0 step 64"},
                         {"st3 {v0.2s-v2.2s}, [x0], x1", "store 24 at x0 step x1"},
                         {"ld3 {v0.h-v2.h}[1], [x0]", "load 6 at x0"},
                         {"ld2r {v0.4s, v1.4s}, [x0]", "load 8 at x0 broadcast"},
                         {"ld1d z0.d, p0/z, [x0, x1, lsl #3]", "load 16v at x0 + x1*8"},
                         {"ld1sw z0.d, p0/z, [x0, #-3, mul vl]", "load 8v at x0 + -24v"},
                         {"st1b z0.s, p0, [x0, #1, mul vl]", "store 4v at x0 + 4v"},
                         {"ld3w {z0.s-z2.s}, p0/z, [x0, #3, mul vl]", "load 48v at x0 + 48v"},
                         {"ldr z0, [x0, #2, mul vl]", "load 16v at x0 + 32v"},
                         {"str p0, [x0, #2, mul vl]", "store 2v at x0 + 4v"},
                         {"ld1rsh z0.d, p0/z, [x0, #6]", "load 2 at x0 + 6 broadcast"},
                         {"ld1rqd z0.d, p0/z, [x0, #16]", "load 16 at x0 + 16 broadcast"},
                         {"ld1w z0.d, p0/z, [x0, z1.d, sxtw #2]", "load 8v at x0 + signed v1*4 gather"},
                         {"st1d z0.d, p0, [z1.d, #8]", "store 16v at v1 + 8 gather"},
                         {"stnt1d z0.d, p0, [x0]", "store 16v at x0 non_temporal"},
                         {"prfd pldl1keep, p0, [x0, #2, mul vl]", "1 at x0 + 32v prefetch"},
                         {"adr z0.d, [z1.d, z2.d]", "0 accesses"},
                         {"bti c", "0 accesses"},
                     });
}

TEST_CASE("AArch64 operations, elements and widths") {
  check_rows(work, {
                       {"add w0, w1, w2", "add 1*i32 in 32"},
                       {"strb w0, [x1]", "move 1*i8 in 8"},
                       {"adrp x0, .", "address 1*i64 in 64"},
                       {"fdiv d0, d1, d2", "divide 1*f64 in 64"},
                       {"fmla s0, s1, v2.s[1]", "fma 1*f32 in 32"},
                       {"fmul v0.2s, v1.2s, v2.s[1]", "multiply 2*f32 in 64 packed"},
                       {"fcmp d0, #0.0", "compare 1*f64 in 64"},
                       {"fcvtzs w0, d1", "convert 1*i32 in 32"},
                       {"scvtf d0, w1", "convert 1*f64 in 64"},
                       {"fcvtl2 v0.2d, v1.4s", "convert 2*f64 in 128 packed"},
                       {"bfcvtn v0.4h, v1.4s", "convert 4*bf16 in 128 packed"},
                       {"sxtl v0.2d, v1.2s", "shuffle 2*i64 in 128 packed"},
                       {"addv s0, v1.4s", "add 4*i32 in 128 packed"},
                       {"dup v0.2d, x1", "shuffle 2*i64 in 128 packed"},
                       {"mov v0.s[1], w1", "shuffle 1*i32 in 32"},
                       {"eor v0.16b, v1.16b, v2.16b", "logic 1*untyped in 128 packed"},
                       {"ldr d0, [x0]", "move 1*untyped in 64"},
                       {"ldp q0, q1, [x0]", "move 1*untyped in 128 packed"},
                       {"ld1d z0.d, p0/z, [x0]", "move 2v*i64 in 128v packed masked"},
                       {"fadd z0.h, z1.h, z2.h", "add 8v*f16 in 128v packed"},
                       {"fcvt z0.s, p0/m, z1.d", "convert 2v*f32 in 128v packed masked"},
                       {"fcmgt p0.d, p1/z, z0.d, z1.d", "compare 2v*f64 in 128v packed masked"},
                       {"cmpeq p0.b, p1/z, z0.b, z1.d", "compare 16v*i8 in 128v packed masked"},
                       {"mov z0.d, d1", "shuffle 2v*i64 in 128v packed"},
                       {"movprfx z0, z1", "move 1*untyped in 128v packed"},
                       {"bti c", "nop 1*untyped in 0"},
                       {"fmla za.d[w8, 0, vgx2], {z0.d, z1.d}, z2.d", "unknown 1*untyped in 0"},
                   });
}

TEST_CASE("AArch64 FLOPs") {
  check_rows(flops, {
                        {"fnmsub d0, d1, d2, d3", "2"},
                        {"fsqrt v0.4s, v1.4s", "4"},
                        {"fmla v0.8h, v1.8h, v2.8h", "16"},
                        {"fabd v0.2d, v1.2d, v2.2d", "2"},
                        {"faddp v0.4s, v1.4s, v2.4s", "4"},
                        {"faddp d0, v1.2d", "1"},
                        {"fcadd v0.2d, v1.2d, v2.2d, #90", "2"},
                        {"fcmla v0.4s, v1.4s, v2.4s, #90", "8"},
                        {"fmlal v0.4s, v1.4h, v2.4h", "8"},
                        {"bfmlalt v0.4s, v1.8h, v2.8h", "8"},
                        {"bfdot v0.4s, v1.8h, v2.8h", "16"},
                        {"bfmmla v0.4s, v1.8h, v2.8h", "32"},  // 2x4 times 4x2: 16 products.
                        {"fmmla z0.s, z1.s, z2.s", "16v"},     // 2x2 times 2x2: 8 products.
                        {"frecpe v0.2d, v1.2d", "2"},
                        {"frsqrts v0.2d, v1.2d, v2.2d", "4"},
                        {"fmad z0.d, p0/m, z1.d, z2.d", "4v"},
                        {"fadda s0, p0, s0, z1.s", "4v"},
                        {"fmaxnm v0.2d, v1.2d, v2.2d", "0"},
                        {"fneg d0, d1", "0"},
                        {"fcvt d0, s1", "0"},
                        {"sdot v0.4s, v1.16b, v2.16b", "0"},
                    });
}

TEST_CASE("AArch64 idioms") {
  check_rows(idiom, {
                        {"movi v0.2d, #0", "zero"},
                        {"movi v0.4s, #0, msl #8", "none"},
                        {"mov x0, xzr", "zero"},
                        {"mov w0, #0", "zero"},
                        {"fmov d0, xzr", "zero"},
                        {"mov z0.d, #0", "zero"},
                        {"mov z0.d, p0/m, #0", "none"},
                        {"mov v0.d[1], xzr", "none"},
                        {"eor v0.16b, v1.16b, v1.16b", "zero"},
                        {"eor x0, x1, x1, lsr #1", "none"},
                        {"mov x0, x1", "copy"},
                        {"mov w0, w1", "copy"},
                        {"mov w0, w0", "none"},
                        {"mov x29, sp", "none"},
                        {"mov v0.16b, v1.16b", "copy"},
                        {"mov z0.d, z1.d", "copy"},
                        {"mov z0.d, z1.d[1]", "none"},
                        {"fmov d0, d1", "copy"},
                        {"fmov d0, x1", "none"},
                        {"movprfx z0, z1", "copy"},
                        {"movprfx z0.d, p0/z, z1.d", "none"},
                    });
}

TEST_CASE("AArch64 computations") {
  check_rows(computation, {
                              {"mov x0, x1", "x0:64 = 0 +1*u64(x1)"},
                              {"mov x0, #-2", "x0:64 = -2"},
                              {"movz x0, #3, lsl #32", "x0:64 = 12884901888"},
                              {"movn x0, #0, lsl #16", "x0:64 = -1"},
                              {"movk w0, #2, lsl #16", "w0:32 = 131072 +1*u16(w0)"},
                              {"movk x0, #2, lsl #16", "none"},
                              {"adr x0, .-4", "x0:64 = 65532"},
                              {"adrp x0, #8192", "x0:64 = 73728"},
                              {"sub sp, sp, #1, lsl #12", "sp:64 = -4096 +1*u64(sp)"},
                              {"subs w0, w0, #1", "w0:32 = -1 +1*u32(w0)"},
                              {"add x0, x1, w2, sxtb #2", "x0:64 = 0 +1*u64(x1) +4*s8(w2)"},
                              {"sub x0, x1, x2, lsl #3", "x0:64 = 0 +1*u64(x1) -8*u64(x2)"},
                              {"add x0, x1, x2, lsr #3", "none"},
                              {"neg w0, w1", "w0:32 = 0 -1*u32(w1)"},
                              {"mvn x0, x1", "x0:64 = -1 -1*u64(x1)"},
                              {"lsl x0, x1, #3", "x0:64 = 0 +8*u64(x1)"},
                              {"lsl x0, x1, x2", "none"},
                              {"sxtw x0, w1", "x0:64 = 0 +1*s32(w1)"},
                              {"uxtb w0, w1", "w0:32 = 0 +1*u8(w1)"},
                              {"sbfiz x0, x1, #3, #32", "x0:64 = 0 +8*s32(x1)"},
                              {"ubfx x0, x1, #0, #20", "x0:64 = 0 +1*u20(x1)"},
                              {"ubfx x0, x1, #1, #20", "none"},
                              {"and w0, w1, #0xf0", "w0:32 = 0 +1*u32(w1) & 0xf0"},
                              {"ldrb w0, [x1, w2, uxtw]", "w0:32 = 0 +1*u8(loaded)"},
                              {"ldrsw x0, [x1, x2, lsl #2]", "x0:64 = 0 +1*s32(loaded)"},
                              {"ldp x0, x1, [x2]", "none"},
                              {"strh w0, [x1]", "memory:16 = 0 +1*u16(w0)"},
                              {"str xzr, [x1]", "memory:64 = 0"},
                              {"cmp w0, #7", "flags:32 = -7 +1*u32(w0)"},
                              {"cmn x0, #1", "flags:64 = 1 +1*u64(x0)"},
                              {"cmp x0, w1, sxtw", "flags:64 = 0 +1*u64(x0) -1*s32(w1)"},
                              {"cbnz w0, .", "flags:32 = 0 +1*u32(w0)"},
                              {"incd x0", "x0:64 = 2v +1*u64(x0)"},
                              {"decw x0, all, mul #3", "x0:64 = -12v +1*u64(x0)"},
                              {"cnth x0", "x0:64 = 8v"},
                              {"cntd x0, pow2", "none"},
                              {"addvl sp, sp, #-2", "sp:64 = -32v +1*u64(sp)"},
                              {"addpl x0, x1, #3", "x0:64 = 6v +1*u64(x1)"},
                          });
}

TEST_CASE("AArch64 extensions") {
  check_rows(extensions, {
                             {"fadd v0.8h, v1.8h, v2.8h", ""},
                             {"udot v0.4s, v1.16b, v2.16b", ""},
                             {"ldapr x0, [x1]", ""},
                             {"casal x0, x1, [x2]", ""},
                             {"aese v0.16b, v1.16b", ""},
                             {"paciasp", ""},
                             {"bti c", ""},
                             {"retaa", "armv8.4"},
                             {"fcmla v0.2d, v1.2d, v2.2d, #0", "armv8.4"},
                             {"fmlal v0.4s, v1.4h, v2.4h", "armv8.4"},
                             {"frint32x d0, d1", "armv8.5"},
                             {"eor3 v0.16b, v1.16b, v2.16b, v3.16b", "sha3"},
                             {"smmla v0.4s, v1.16b, v2.16b", "i8mm"},
                             {"fadd z0.d, z1.d, z2.d", "sve"},
                             {"bfdot z0.s, z1.h, z2.h", "bf16 sve"},
                             {"mul z0.d, z1.d, z2.d", "sve sve2"},
                             {"irg x0, x1", "mte"},
                             {"smstart", "sme"},
                             {"fmopa za0.s, p0/m, p1/m, z0.s, z1.s", "sme"},
                             {"cpyfp [x0]!, [x1]!, x2!", "future"},
                         });
}

}  // namespace
}  // namespace cqa
