// Expected values are from the Intel and AMD architecture manuals. Each table sets a line of assembly beside
// one aspect of its record, in a short notation that the function above the table defines.
#include <fmt/core.h>

#include <string>
#include <vector>

#include "tests/disasm/record_tables.h"

namespace cqa {
namespace {

using test::word_at;

constexpr test::RecordCheck check{Isa::x86_64, 0x1000};

std::string name_of(Register reg) {
  if (reg.file == RegisterFile::flags) return reg.index == 0 ? "CF" : "ZF";
  return register_name(Isa::x86_64, reg);
}

void add_word(std::string& text, const std::string& word) {
  text += text.empty() || word.empty() ? word : " " + word;
}

std::string key(const Instruction& instruction) {
  std::string text = instruction.mnemonic();
  add_word(text, instruction.shape());
  return text;
}

TEST_CASE("x86-64 mnemonics and shapes") {
  check(key, {
                 {"vfmadd231pd (%rsi,%rax,8), %ymm1, %ymm0", "vfmadd231pd ymm,ymm,m256"},
                 {"addq $1, (%rax)", "add m64,imm"},
                 {"lock addq $1, (%rax)", "lock-add m64,imm"},
                 {"lock cmpxchgw %cx, %fs:(%rax)", "lock-cmpxchg m16,r16"},
                 {"rep movsb", "rep-movsb m8,m8"},
                 {"repne scasb", "repne-scasb r8,m8"},
                 {".byte 0xf3, 0xc3", "ret"},
                 {"notrack jmp *%rax", "jmp r64"},
                 {"jne .", "jne rel"},
                 {"jl .", "jl rel"},
                 {"cmovle %ebx, %eax", "cmovle r32,r32"},
                 {"vcmpltpd %ymm2, %ymm1, %ymm0", "vcmppd ymm,ymm,ymm,imm"},
                 {"vpcmpnequb (%rdi), %zmm1, %k1{%k2}", "vpcmpub k{k},zmm,m512,imm"},
                 {"vaddpd (%rax){1to8}, %zmm1, %zmm0{%k1}{z}", "vaddpd zmm{k}{z},zmm,m64bcst"},
                 {"vaddpd {rn-sae}, %zmm2, %zmm1, %zmm0", "vaddpd zmm,zmm,zmm"},
                 {"vmovupd %zmm0, (%rax){%k1}", "vmovupd m512{k},zmm"},
                 {"vgatherdpd (%rax,%ymm1,8), %zmm0{%k1}", "vgatherdpd zmm{k},vmy"},
                 {"{vex} vpdpbusd %ymm2, %ymm1, %ymm0", "vpdpbusd ymm,ymm,ymm"},
                 {"lea 8(%rax), %rbx", "lea r64,[b+d]"},
                 {"lea (%rax,%rcx), %ebx", "lea r32,[b+i]"},
                 {"lea 8(%rax,%rcx,4), %rbx", "lea r64,[b+i*s+d]"},
                 {"lea (,%rcx,4), %rbx", "lea r64,[i*s]"},
                 {"lea 8(%rip), %rbx", "lea r64,[rip]"},
                 {"fadd %st(2), %st", "fadd st,st"},
                 {"fxsave (%rax)", "fxsave m"},
             });
}

TEST_CASE("x86-64 text") {
  check([](const Instruction& instruction) { return instruction.text(); },
        {
            {"vaddpd 8(%rax,%rcx,8), %ymm1, %ymm0", "vaddpd 8(%rax,%rcx,8), %ymm1, %ymm0"},
            {"lock incl (%rax)", "lock incl (%rax)"},
            {"jne .+0x20", "jne 0x1020"},
            {".byte 0xf2; call .-0x101", "callq 0xf00"},
        });
}

/// Operation, lanes x element, bits, and what else holds.
std::string work(const Instruction& instruction) {
  return fmt::format(
      "{} {}x{} {}{}{}{}",
      word_at("unknown nop move add multiply fma divide sqrt reciprocal compare min_max "
              "convert logic shift shuffle select address branch prefetch system other",
              instruction.operation),
      instruction.lanes.value, word_at("- i8 i16 i32 i64 f16 bf16 f32 f64 f80", instruction.element),
      instruction.data_bits.value, instruction.packed ? " packed" : "", instruction.masked ? " masked" : "",
      instruction.flops.value == 0 ? "" : fmt::format(" flops={}", instruction.flops.value));
}

TEST_CASE("x86-64 operations, types and FLOPs") {
  check(work, {
                  {"addsd %xmm1, %xmm0", "add 1xf64 64 flops=1"},
                  {"vsubps %ymm2, %ymm1, %ymm0", "add 8xf32 256 packed flops=8"},
                  {"vmulpd (%rax){1to8}, %zmm1, %zmm0{%k1}", "multiply 8xf64 512 packed masked flops=8"},
                  {"vfnmsub213ss %xmm2, %xmm1, %xmm0", "fma 1xf32 32 flops=2"},
                  {"vfmaddsub231pd %ymm2, %ymm1, %ymm0", "fma 4xf64 256 packed flops=8"},
                  {"vfmaddpd %ymm3, %ymm2, %ymm1, %ymm0", "fma 4xf64 256 packed flops=8"},
                  {"vdivph %zmm2, %zmm1, %zmm0", "divide 32xf16 512 packed flops=32"},
                  {"sqrtpd %xmm1, %xmm0", "sqrt 2xf64 128 packed flops=2"},
                  {"vrsqrt14ps %zmm1, %zmm0", "reciprocal 16xf32 512 packed flops=16"},
                  {"vhaddpd %ymm2, %ymm1, %ymm0", "add 4xf64 256 packed flops=4"},
                  {"vdpps $0xf1, %ymm2, %ymm1, %ymm0", "fma 8xf32 256 packed flops=14"},
                  {"dpps $0x71, %xmm1, %xmm0", "fma 4xf32 128 packed flops=5"},
                  {"dppd $0xff, %xmm1, %xmm0", "fma 2xf64 128 packed flops=3"},
                  {"vdpbf16ps %zmm2, %zmm1, %zmm0", "fma 16xf32 512 packed flops=64"},
                  {"vpdpbusd %zmm2, %zmm1, %zmm0", "fma 16xi32 512 packed"},
                  {"maxpd %xmm1, %xmm0", "min_max 2xf64 128 packed"},
                  {"pmaxsd %xmm1, %xmm0", "min_max 4xi32 128 packed"},
                  {"ucomisd %xmm1, %xmm0", "compare 1xf64 64"},
                  {"cmpsd $1, %xmm1, %xmm0", "compare 1xf64 64"},
                  {"vcvtps2pd (%rax), %ymm0", "convert 4xf64 256 packed"},
                  {"vcvtpd2psy (%rax), %xmm0", "convert 4xf32 256 packed"},
                  {"vcvtpd2ps (%rax){1to4}, %xmm0", "convert 4xf32 256 packed"},
                  {"cvtsi2ssq %rax, %xmm0", "convert 1xf32 32"},
                  {"cvttsd2si (%rax), %rax", "convert 1xi64 64"},
                  {"movsd (%rax), %xmm0", "move 1xf64 64"},
                  {"movq %xmm0, %rax", "move 1xi64 64"},
                  {"movaps %xmm0, (%rax)", "move 4xf32 128 packed"},
                  {"vmovdqu (%rax), %ymm0", "move 1x- 256 packed"},
                  {"vbroadcastsd (%rax), %ymm0", "move 4xf64 256 packed"},
                  {"vbroadcastsd %xmm1, %ymm0", "shuffle 4xf64 256 packed"},
                  {"vmaskmovps (%rax), %ymm1, %ymm0", "move 8xf32 256 packed masked"},
                  {"vgatherqps %xmm2, (%rax,%ymm1,4), %xmm0", "move 4xf32 128 packed masked"},
                  {"vextractf64x4 $1, %zmm0, (%rax)", "move 4xf64 256 packed"},
                  {"movhpd (%rax), %xmm0", "shuffle 1xf64 64"},
                  {"vpmovsxdq %xmm1, %ymm0", "shuffle 4xi64 256 packed"},
                  {"vpmovqd %zmm1, %ymm0", "shuffle 8xi32 512 packed"},
                  {"vblendmpd %zmm2, %zmm1, %zmm0{%k1}", "select 8xf64 512 packed"},
                  {"xorps %xmm1, %xmm0", "logic 4xf32 128 packed"},
                  {"vpxor %ymm2, %ymm1, %ymm0", "logic 1x- 256 packed"},
                  {"kandw %k1, %k2, %k3", "logic 1x- 16"},
                  {"faddl (%rax)", "add 1xf80 80 flops=1"},
                  {"fldl (%rax)", "move 1xf64 64"},
                  {"fsin", "other 1xf80 80"},
                  {"imul %ebx, %eax", "multiply 1xi32 32"},
                  {"movsl", "other 1xi32 32"},
                  {"endbr64", "nop 1x- 0"},
                  {"nopw 0(%rax,%rax)", "nop 1x- 0"},
              });
}

/// Reads > writes, each with its role unless that is `data`. ZF stands for all flags but the carry.
std::string operands(const Instruction& instruction) {
  std::string text;
  const auto add = [&](const RegisterOperands& list) {
    for (const RegisterOperand& each : list) {
      add_word(text, name_of(each.reg) + word_at(" :address :acc :mask :merge :back", each.role));
    }
  };
  add(instruction.reads);
  add_word(text, ">");
  add(instruction.writes);
  if (instruction.x87_push != 0) add_word(text, fmt::format("push={}", instruction.x87_push));
  return text;
}

TEST_CASE("x86-64 general registers and flags") {
  check(operands, {
                      {"add (%rsi,%rcx,8), %rax", "rax rsi:address rcx:address > rax CF ZF"},
                      {"lea (%rsi,%rcx,8), %rax", "rsi rcx > rax"},
                      {"inc %rax", "rax > rax ZF"},
                      {"adc %rbx, %rax", "rax rbx CF > rax CF ZF"},
                      {"adcx %rbx, %rax", "rax rbx CF > rax CF"},
                      {"adox %rbx, %rax", "rax rbx ZF > rax ZF"},
                      {"bt %rbx, %rax", "rax rbx > CF"},
                      {"shl $3, %rax", "rax > rax CF ZF"},
                      {"shl %cl, %rax", "rax cl > rax CF ZF"},
                      {"shlx %rcx, %rbx, %rax", "rbx rcx > rax"},
                      {"jae .", "CF >"},
                      {"ja .", "CF ZF >"},
                      {"jg .", "ZF >"},
                      {"loop .", "rcx > rcx"},
                      {"cmovb %ebx, %eax", "eax ebx CF > eax"},
                      {"sete %al", "ZF al:merge > al"},
                      {"mov (%rax), %ax", "rax:address ax:merge > ax"},
                      {"add %bl, %al", "al bl > al CF ZF"},
                      {"movzbl %bl, %eax", "bl > eax"},
                      {"bsf %ebx, %eax", "eax:merge ebx > eax CF ZF"},
                      {"cqto", "rax > rdx"},
                      {"div %rcx", "rcx rax rdx > rax rdx CF ZF"},
                      {"mul %cl", "cl al > ax CF ZF"},
                      {"cmpxchg %ecx, %ebx", "ecx ebx eax > ebx eax CF ZF"},
                      {"push %rbx", "rbx rsp:address > rsp:back"},
                      {"pop %rbx", "rsp:address > rbx rsp:back"},
                      {"call .", "rsp:address > rsp:back"},
                      {"rep stosq", "rax rdi:address rcx > rdi:back rcx"},
                      {"nopl 0(%rax,%rax)", ">"},
                  });
}

TEST_CASE("x86-64 vector registers") {
  check(operands,
        {
            {"addsd %xmm1, %xmm0", "xmm0 xmm1 > xmm0"},
            {"sqrtsd %xmm1, %xmm0", "xmm0:merge xmm1 > xmm0"},
            {"vsqrtsd %xmm2, %xmm1, %xmm0", "xmm1:merge xmm2 > xmm0"},
            {"cvtsi2sdl (%rax), %xmm0", "xmm0:merge rax:address > xmm0"},
            {"movsd %xmm1, %xmm0", "xmm0:merge xmm1 > xmm0"},
            {"movsd (%rax), %xmm0", "rax:address > xmm0"},
            {"movsd %xmm0, (%rax)", "xmm0 rax:address >"},
            {"movlpd (%rax), %xmm0", "xmm0:merge rax:address > xmm0"},
            {"vpinsrd $1, %eax, %xmm1, %xmm0", "xmm1:merge eax > xmm0"},
            {"blendvpd %xmm2, %xmm1", "xmm1 xmm2 xmm0 > xmm1"},
            {"vfmadd132pd %ymm2, %ymm1, %ymm0", "ymm0 ymm1:acc ymm2 > ymm0"},
            {"vfmadd213pd %ymm2, %ymm1, %ymm0", "ymm0 ymm1 ymm2:acc > ymm0"},
            {"vfmadd213pd (%rax), %ymm1, %ymm0", "ymm0 ymm1 rax:address > ymm0"},
            {"vfmadd231pd %zmm2, %zmm1, %zmm0{%k1}", "zmm0:acc zmm1 zmm2 k1:mask zmm0:merge > zmm0"},
            {"vfmaddsd %xmm3, (%rax), %xmm1, %xmm0", "xmm1 xmm3:acc rax:address > xmm0"},
            {"vpdpwssd %zmm2, %zmm1, %zmm0", "zmm0:acc zmm1 zmm2 > zmm0"},
            {"vaddpd %zmm2, %zmm1, %zmm0{%k1}", "zmm1 zmm2 k1:mask zmm0:merge > zmm0"},
            {"vaddpd %zmm2, %zmm1, %zmm0{%k1}{z}", "zmm1 zmm2 k1:mask > zmm0"},
            {"vmovapd.s %zmm1, %zmm0{%k1}", "zmm1 k1:mask zmm0:merge > zmm0"},
            {"vblendmpd %zmm2, %zmm1, %zmm0{%k1}", "zmm1 zmm2 k1:mask > zmm0"},
            {"vcmpltpd %zmm2, %zmm1, %k0{%k1}", "zmm1 zmm2 k1:mask > k0"},
            {"vmaskmovpd %ymm0, %ymm1, (%rax)", "ymm1:mask ymm0 rax:address >"},
            {"vgatherdpd %ymm2, (%rax,%xmm1,8), %ymm0",
             "ymm0:merge ymm2:mask rax:address xmm1:address > ymm0 ymm2:mask"},
            {"vgatherdpd (%rax,%ymm1,8), %zmm0{%k1}",
             "k1:mask zmm0:merge rax:address ymm1:address > zmm0 k1:mask"},
            {"vscatterdpd %zmm0, (%rax,%ymm1,8){%k1}", "zmm0 k1:mask rax:address ymm1:address > k1:mask"},
            {"vzeroupper", ">"},
        });
}

TEST_CASE("x86-64 x87 stack") {
  check(operands, {
                      {"fldl (%rax)", "rax:address > st(0) push=1"},
                      {"fld %st(2)", "st(2) > st(0) push=1"},
                      {"fmull (%rax)", "st(0) rax:address > st(0)"},
                      {"fadd %st(2), %st", "st(0) st(2) > st(0)"},
                      {"fadd %st, %st(2)", "st(2) st(0) > st(2)"},
                      {"faddp %st, %st(2)", "st(2) st(0) > st(1) push=-1"},
                      {"fstp %st(1)", "st(0) > st(0) push=-1"},
                      {"fstp %st(0)", "st(0) > push=-1"},
                      {"fxch %st(3)", "st(0) st(3) > st(3) st(0)"},
                      {"fucomip %st(1), %st", "st(0) st(1) > CF ZF push=-1"},
                      {"fcompp", "st(0) st(1) > push=-2"},
                      {"fcmovbe %st(1), %st", "st(0) st(1) CF ZF > st(0)"},
                      {"fsincos", "st(0) > st(0) st(1) push=1"},
                  });
}

/// Direction and bytes, kind, address and step of each access.
std::string accesses(const Instruction& instruction) {
  std::string text;
  for (const MemoryAccess& access : instruction.accesses) {
    add_word(text,
             fmt::format("{}{}{}", access.loads ? "L" : "", access.stores ? "S" : "", access.size.value));
    add_word(text, word_at(" broadcast gather non_temporal atomic stack string prefetch", access.kind));
    add_word(text, fmt::format("[{}{}{}{}{:+}]", access.thread_local_segment ? "tls:" : "",
                               access.pc_relative ? "pc:" : "", name_of(access.base),
                               access.index ? fmt::format("+{}*{}", name_of(access.index), access.scale) : "",
                               access.displacement));
    if (access.step != 0) add_word(text, fmt::format("step={}", access.step));
  }
  return text;
}

TEST_CASE("x86-64 memory accesses") {
  check(accesses, {
                      {"addsd -8(%rsi,%rax,8), %xmm0", "L8 [rsi+rax*8-8]"},
                      {"addl $1, (%rax)", "LS4 [rax+0]"},
                      {"cmpb $1, (%rax)", "L1 [rax+0]"},
                      {"sete (%rax)", "S1 [rax+0]"},
                      {"mov 9(%rip), %rax", "L8 [pc:+4112]"},
                      {"mov %fs:40, %rax", "L8 [tls:+40]"},
                      {"movabs %eax, 0x100000000", "S4 [+4294967296]"},
                      {"lock xadd %eax, (%rbx)", "LS4 atomic [rbx+0]"},
                      {"xchg %rax, (%rbx)", "LS8 atomic [rbx+0]"},
                      {"vextractf32x8 $1, %zmm0, (%rax)", "S32 [rax+0]"},
                      {"vmaskmovpd %ymm0, %ymm1, (%rax)", "S32 [rax+0]"},
                      {"vmovntpd %ymm0, (%rax)", "S32 non_temporal [rax+0]"},
                      {"maskmovdqu %xmm1, %xmm0", "S16 non_temporal [rdi+0]"},
                      {"vaddps (%rax){1to16}, %zmm1, %zmm0", "L4 broadcast [rax+0]"},
                      {"vmovddup (%rax), %xmm0", "L8 broadcast [rax+0]"},
                      {"vmovddup (%rax), %ymm0", "L32 [rax+0]"},
                      {"vmovupd 128(%rax), %zmm0", "L64 [rax+128]"},
                      {"vgatherdpd %ymm2, (%rax,%xmm1,8), %ymm0", "L32 gather [rax+xmm1*8+0]"},
                      {"vpgatherqd %xmm2, (%rax,%xmm1,4), %xmm0", "L8 gather [rax+xmm1*4+0]"},
                      {"vscatterqps %ymm0, (%rax,%zmm1,4){%k1}", "S32 gather [rax+zmm1*4+0]"},
                      {"fstpt (%rax)", "S10 [rax+0]"},
                      {"ldmxcsr (%rax)", "L4 [rax+0]"},
                      {"prefetcht0 64(%rax)", "1 prefetch [rax+64]"},
                      {"push (%rax)", "L8 [rax+0] S8 stack [rsp-8] step=-8"},
                      {"pop %rax", "L8 stack [rsp+0] step=8"},
                      {"call *(%rax)", "L8 [rax+0] S8 stack [rsp-8] step=-8"},
                      {"ret $16", "L8 stack [rsp+0] step=24"},
                      {"leave", "L8 stack [rbp+0]"},
                      {"movsq", "L8 string [rsi+0] step=8 S8 string [rdi+0] step=8"},
                      {"lea (%rax), %rbx", ""},
                      {"nopl (%rax)", ""},
                  });
}

/// Destination/bits = constant, then each factor * input/bits, with `s` if signed.
std::string computation(const Instruction& instruction) {
  if (!instruction.computation) return "";
  const Computation& sum = *instruction.computation;
  std::string text = fmt::format("{}{}/{} = {}", word_at(" memory flags", sum.target),
                                 name_of(sum.destination), sum.bits, sum.constant);
  for (const Term& term : sum.summands()) {
    text += fmt::format(" {:+}*{}/{}{}", term.factor, term.reg ? name_of(term.reg) : "load",
                        term.is_signed ? "s" : "", term.bits);
  }
  return ~sum.mask == 0 ? text : fmt::format("{} & {:#x}", text, sum.mask);
}

TEST_CASE("x86-64 integer computations") {
  check(computation, {
                         {"mov %rbx, %rax", "rax/64 = 0 +1*rbx/64"},
                         {"mov $-1, %eax", "eax/32 = 4294967295"},
                         {"mov $-1, %rax", "rax/64 = -1"},
                         {"mov %eax, (%rbx)", "memory/32 = 0 +1*eax/32"},
                         {"movzbl (%rbx), %eax", "eax/32 = 0 +1*load/8"},
                         {"movslq (%rdx,%rax,4), %rax", "rax/64 = 0 +1*load/s32"},
                         {"cltq", "rax/64 = 0 +1*eax/s32"},
                         {"lea 8(%rax,%rcx,4), %ebx", "ebx/32 = 8 +1*rax/64 +4*rcx/64"},
                         {"lea (%rax,%rax,2), %rbx", "rbx/64 = 0 +3*rax/64"},
                         {"lea 9(%rip), %rax", "rax/64 = 4112"},
                         {"add $-1000, %eax", "eax/32 = -1000 +1*eax/32"},
                         {"sub $-128, %rbx", "rbx/64 = 128 +1*rbx/64"},
                         {"sub (%rbx), %rax", "rax/64 = 0 +1*rax/64 -1*load/64"},
                         {"sub %rax, (%rbx)", "memory/64 = 0 +1*load/64 -1*rax/64"},
                         {"decl (%rbx)", "memory/32 = -1 +1*load/32"},
                         {"neg %rax", "rax/64 = 0 -1*rax/64"},
                         {"not %rax", "rax/64 = -1 -1*rax/64"},
                         {"shl %eax", "eax/32 = 0 +2*eax/32"},
                         {"shl $5, %rax", "rax/64 = 0 +32*rax/64"},
                         {"imul $24, %rbx, %rax", "rax/64 = 0 +24*rbx/64"},
                         {"and $-8, %eax", "eax/32 = 0 +1*eax/32 & 0xfffffff8"},
                         {"xor %eax, %eax", "eax/32 = 0"},
                         {"cmp %rbx, %rax", "flags/64 = 0 +1*rax/64 -1*rbx/64"},
                         {"cmp $200, %al", "flags/8 = -200 +1*al/8"},
                         {"cmpl $7, (%rax)", "flags/32 = -7 +1*load/32"},
                         {"test %eax, %eax", "flags/32 = 0 +1*eax/32"},
                         {"test %ebx, %eax", ""},
                         {"xor %ebx, %eax", ""},
                         {"shl %cl, %eax", ""},
                         {"imul %rbx, %rax", ""},
                         {"movzbl %ah, %eax", ""},
                         {"jmp *(%rax)", ""},
                     });
}

TEST_CASE("x86-64 idioms") {
  check([](const Instruction& instruction) { return word_at("none zero ones copy", instruction.idiom); },
        {
            {"xor %eax, %eax", "zero"},
            {"sub %rax, %rax", "zero"},
            {"xor %ax, %ax", "none"},
            {"xor %ebx, %eax", "none"},
            {"vxorps %xmm1, %xmm1, %xmm0", "zero"},
            {"vxorps %xmm1, %xmm0, %xmm0", "none"},
            {"vpxord %zmm1, %zmm1, %zmm0{%k1}", "none"},
            {"pcmpgtd %xmm0, %xmm0", "zero"},
            {"subps %xmm0, %xmm0", "none"},
            {"pcmpeqd %xmm0, %xmm0", "ones"},
            {"mov %ebx, %eax", "copy"},
            {"mov %eax, %eax", "none"},
            {"mov %bl, %al", "none"},
            {"vmovapd %zmm1, %zmm0", "copy"},
            {"movsd %xmm1, %xmm0", "none"},
            {"movaps (%rax), %xmm0", "none"},
        });
}

/// Flow, target and condition.
std::string control(const Instruction& instruction) {
  std::string text =
      word_at("next jump conditional indirect_jump call indirect_call ret trap", instruction.flow);
  if (instruction.target != 0) add_word(text, fmt::format("{:#x}", instruction.target));
  add_word(text, word_at(" e ne b be a ae l le g ge other", instruction.condition));
  return text;
}

TEST_CASE("x86-64 control flow") {
  check(control, {
                     {"jmp .-2", "jump 0xffe"},
                     {"jmp .+0x1000", "jump 0x2000"},
                     {"call .+0x10", "call 0x1010"},
                     {"je .", "conditional 0x1000 e"},
                     {"jne .-0x200", "conditional 0xe00 ne"},
                     {"jb .", "conditional 0x1000 b"},
                     {"jbe .", "conditional 0x1000 be"},
                     {"ja .", "conditional 0x1000 a"},
                     {"jae .", "conditional 0x1000 ae"},
                     {"jl .", "conditional 0x1000 l"},
                     {"jle .", "conditional 0x1000 le"},
                     {"jg .", "conditional 0x1000 g"},
                     {"jge .", "conditional 0x1000 ge"},
                     {"js .", "conditional 0x1000 other"},
                     {"jrcxz .", "conditional 0x1000 other"},
                     {"jmp *10(%rip)", "indirect_jump 0x1010"},
                     {"call *0x4000", "indirect_call 0x4000"},
                     {"call *%fs:0x10", "indirect_call"},
                     {"jmp *0x4000(,%rax,8)", "indirect_jump"},
                     {"ret", "ret"},
                     {"ud2", "trap"},
                     {"int3", "trap"},
                     {"hlt", "trap"},
                     {"syscall", "next"},
                     {"cmove %ebx, %eax", "next"},
                 });
}

std::string extensions(const Instruction& instruction) {
  std::string text;
  for (const std::string& name : instruction.extensions.names()) add_word(text, name);
  return text;
}

TEST_CASE("x86-64 extensions") {
  check(extensions, {
                        {"shlx %rcx, %rbx, %rax", ""},
                        {"prefetchw (%rax)", ""},
                        {"fld1", "x87"},
                        {"paddb %mm1, %mm0", "mmx"},
                        {"pfadd %mm1, %mm0", "xop"},
                        {"addpd %xmm1, %xmm0", "sse"},
                        {"vpaddd %xmm2, %xmm1, %xmm0", "avx"},
                        {"vpaddd %ymm2, %ymm1, %ymm0", "avx avx2"},
                        {"vpermilpd $1, %ymm1, %ymm0", "avx"},
                        {"vbroadcastsd (%rax), %ymm0", "avx"},
                        {"vbroadcastsd %xmm1, %ymm0", "avx avx2"},
                        {"vfmadd231pd %ymm2, %ymm1, %ymm0", "avx fma"},
                        {"vfmaddpd %ymm3, %ymm2, %ymm1, %ymm0", "avx fma4"},
                        {"vprotd $1, %xmm1, %xmm0", "xop"},
                        {"vaesenc %ymm2, %ymm1, %ymm0", "avx vaes"},
                        {"vaddsd %xmm16, %xmm1, %xmm0", "avx512"},
                        {"kmovw %eax, %k1", "avx512"},
                        {"vcvtph2ps %ymm1, %zmm0", "avx512"},
                        {"vcvtph2psx %ymm1, %zmm0", "avx512 avx512-fp16"},
                        {"vdpbf16ps %zmm2, %zmm1, %zmm0", "avx512 avx512-bf16"},
                        {"vpermb %zmm2, %zmm1, %zmm0", "avx512 avx512-vbmi"},
                        {"vrcp28pd %zmm1, %zmm0", "avx512 avx512-phi"},
                        {"tdpbf16ps %tmm2, %tmm1, %tmm0", "amx"},
                        {"add %r16, %rax", "future"},
                        {"add %rcx, %rbx, %rax", "future"},
                        {"vaddpd (%r16), %zmm1, %zmm0", "avx512 future"},
                    });
}

}  // namespace
}  // namespace cqa
