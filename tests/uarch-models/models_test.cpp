// The catalogue, the reader of model files, and what holds of every built-in core.
#include <algorithm>
#include <random>
#include <regex>

#include "tests/support/catch.h"
#include "tests/support/decoded.h"
#include "tests/support/toy_model.h"
#include "uarch-models/instruction_cost.h"

namespace cqa {
namespace {

TEST_CASE("Cores are found by their own and by everyday names") {
  for (const std::string_view name :
       split_words("skylake skylake-avx512 cascadelake icelake-server sapphirerapids graniterapids znver3 "
                   "znver4 znver5 neoverse-n1 neoverse-n2 neoverse-v1 neoverse-v2")) {
    CHECK(load_core(find_core(name)).summary.name == name);
  }
  for (const auto& [alias, name] :
       std::initializer_list<std::pair<std::string_view, std::string_view>>{{"ICELAKE_SP", "icelake-server"},
                                                                            {"icx", "icelake-server"},
                                                                            {"gnr", "graniterapids"},
                                                                            {"Zen5", "znver5"},
                                                                            {"graviton3", "neoverse-v1"},
                                                                            {"graviton4", "neoverse-v2"},
                                                                            {"GRACE", "neoverse-v2"}}) {
    CHECK(find_core(alias).name == name);
  }
  for (const CoreSummary& core : known_cores()) {
    for (const std::string& alias : core.aliases) CHECK(find_core(alias).name == core.name);
  }
  CHECK_THROWS_WITH(find_core("pentium"), Catch::Contains("pentium") && Catch::Contains("znver3"));
}

TEST_CASE("A processor gets its core, or else the nearest one") {
  struct Case {
    std::string_view identity;
    std::string_view core;
    bool exact;
  };
  for (const auto& [identity, core, exact] : std::initializer_list<Case>{
           {"GenuineIntel,6,85,4", "skylake-avx512", true},
           {"GenuineIntel-6-55-7", "cascadelake", true},
           {"GenuineIntel,6,143,8", "sapphirerapids", true},
           {"GenuineIntel,6,140,1", "icelake-server", false},  // Tiger Lake
           {"GenuineIntel,6,63,2", "skylake", false},          // Haswell
           {"GenuineIntel,19,1,0", "graniterapids", false},    // Diamond Rapids
           {"AuthenticAMD,25,1,1", "znver3", true},
           {"AuthenticAMD,25,17,1", "znver4", true},
           {"AuthenticAMD,26,2,1", "znver5", true},
           {"AuthenticAMD,23,113,0", "znver3", false},  // Zen 2
           {"AuthenticAMD,27,0,0", "znver5", false},
           {"CentaurHauls,7,59,0", default_core(Isa::x86_64).name, false},
           {"0x00000000413fd0c1", "neoverse-n1", true},
           {"0x00000000410fd4f0", "neoverse-v2", true},
           {"0x00000000410fd840", "neoverse-v2", false},                    // Neoverse V3
           {"0x00000000610f0220", default_core(Isa::aarch64).name, false},  // Apple M1
       }) {
    CAPTURE(identity);
    const std::optional<CpuIdentity> cpu = parse_cpu_identity(identity);
    REQUIRE(cpu);
    CHECK(core_of(*cpu).core->name == core);
    CHECK(core_of(*cpu).exact == exact);
  }
  for (const std::string_view text : {"", "0x", "0xg", "GenuineIntel,6,85", "GenuineIntel,6,x,1"})
    CHECK_FALSE(parse_cpu_identity(text));
}

TEST_CASE("A name pattern matches what the like regular expression does") {
  constexpr auto pieces =
      std::to_array<std::string_view>({"a", "b", "ab", "*", "(a|b)", "(|b)", "(a*|b(a|))"});
  std::mt19937 random(Catch::rngSeed());
  for (int round = 0; round < 200; ++round) {
    std::string text;
    for (auto count = 1 + (random() % 5); count > 0; --count) text += pieces[random() % pieces.size()];
    const NamePattern pattern("other " + text);
    const std::regex expression(std::regex_replace(text, std::regex("\\*"), ".*"));
    for (int attempt = 0; attempt < 20; ++attempt) {
      std::string name(random() % 7, 'a');
      for (char& letter : name) letter = random() % 2 == 0 ? 'a' : 'b';
      CAPTURE(text, name);
      CHECK(pattern.matches(name) == std::regex_match(name, expression));
    }
  }
}

/// The message with which the text is refused.
std::string refusal_of(const std::string& model) {
  try {
    parse_model(model, "toy.toml");
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

TEST_CASE("A bad figure is refused in one line, with its place and the cause") {
  const auto [setting, cause] = GENERATE(table<std::string, std::string>({
      {"width = = 4", "not valid TOML"},
      {"width = 0", "whole number from 1"},
      {"width = 4.5", "whole number"},
      {"width = 1000000", "to 100000"},
      {"reorder_buffer = 100000", "to 2048"},
      {"vector_bits = 64", "from 128"},
      {"load_split_boundary = 0", "from 1"},
      {"taken_branches_per_cycle = 0", "from 0.1"},
      {"general_forwarding = nan", "must be a number"},
      {"general_forwarding = -1", "must be a number"},
      {"unlaminates_indexed = 1", "true or false"},
      {"title = 3", "text in quotes"},
      {"isa = 'riscv'", "x86-64 aarch64"},
      {"extensions = 'sse9'", "unknown extension"},
      {"ports = ''", "1 to 64 ports"},
      {"alu = ''", "at least one port"},
      {"dividers = 'DIV9'", "unknown port"},
      {"commit_uops = 'A0||A1'", "unknown port"},
      {"commit_uops = 'A0:0'", "above 0"},
      {"commit_uops = '200*A0 200*A1'", "at most 256"},
      {"cpu = 'neoverse-n1'", "no x86-64 core"},
      {"free_idioms = '(xor'", "parentheses"},
      {"free_idioms = 'xor|sub'", "need parentheses"},
      {"fusions = 'cmp'", "list of tables"},
      {"fusions = [{ frist = 'cmp' }]", "`frist` is unknown"},
      {"delays = [{ from = 'fp', to = 'load', cycles = 1 }]", "the choices are"},
      {"schedulers = [{ ports = '', entries = 1 }]", "at least one port"},
      {"schedulers = [{ ports = 'A0' }]", "`entries` is missing"},
      {"schedulers = [{ ports = 'A0', entries = 1 }, { ports = 'alu', entries = 1 }]", "share a port"},
      {"loads = [{ max_bytes = 8, uops = 'load' }]", "vector = true"},
      {"stores = []", "vector = true"},
      {"source = 'hearsay'", "neither a key of `sources`"},
  }));
  const std::string model = test::toy_model(Isa::x86_64, setting);
  const std::string_view before = std::string_view(model).substr(0, model.find('\n' + setting));
  const std::string place = fmt::format("toy.toml:{}: ", std::ranges::count(before, '\n') + 2);
  CHECK_THAT(refusal_of(model), Catch::StartsWith(place) && Catch::Contains(cause) && !Catch::Contains("\n"));
}

TEST_CASE("A file that is no usable model is refused") {
  using Catch::Contains;
  CHECK_THAT(refusal_of(""), Contains("toy.toml: not a model file"));
  CHECK_THAT(refusal_of("\177ELF"), Contains("toy.toml:1: not valid TOML"));
  CHECK_THAT(refusal_of("format = 2"), Contains("toy.toml:1:") && Contains("upgrade cqa"));
  CHECK_THAT(refusal_of("format = 1"), Contains("toy.toml:1: `ports`"));
  CHECK_THAT(refusal_of("format = 1\nextends = 'z80'"),
             Contains("toy.toml:2:") && Contains("no built-in model"));
  CHECK_THAT(refusal_of("format = 1\nextends = 'skylake'\n[[instructions]]\nsource = 'llvm'\n"
                        "rules = [{ match = 'add', slots = 0 }]"),
             Contains("toy.toml:5: `slots`"));
  CHECK_THROWS_WITH(load_model_file("no-such.toml"), Contains("no-such.toml: cannot read"));
  CHECK_THROWS_WITH(load_model_file("."), Contains("cannot read"));
}

TEST_CASE("A file's own figures come before those that it extends, however its lines end") {
  const std::string overlay =
      "format = 1\nextends = 'skylake'\n[front_end]\nwidth = 3\n[[instructions]]\nsource = \"\"\"\\\n llvm\n "
      "fog\"\"\"\n"
      "rules = [{ match = 'imul', latency = 9 }]\n";
  const std::string text = GENERATE_COPY(as<std::string>{}, overlay, "\xef\xbb\xbf" + overlay,
                                         std::regex_replace(overlay, std::regex("\n"), "\r\n"));
  const CoreModel core = parse_model(text, "overlay.toml");
  const CoreModel base = load_core(find_core("skylake"));
  CHECK(core.front_end.width == 3);
  CHECK(core.front_end.decode_width == base.front_end.decode_width);
  const Instruction multiply = test::decoded(Isa::x86_64, "imul %rax, %rbx").front();
  CHECK(cost_of(multiply, core).latency == 9);
  CHECK(cost_of(multiply, core).uops_of(Stage::compute).size() == 1);
}

constexpr std::string_view x86_sample = R"(
  add %rax, %rbx; adc (%rdi), %rbx; addl $1, (%rdi,%rax,4); imul %rax, %rbx; mul %rcx; div %ecx; idiv %rcx
  shl %cl, %rax; sarx %rax, %rbx, %rcx; shld $3, %rax, %rbx; lea 8(%rax,%rbx,4), %rcx; cmovl %rax, %rbx; sete %al
  movslq %eax, %rbx; movzbl (%rdi), %eax; mov %rax, (%rdi); cqto; cltq; bswap %rax; popcnt %rax, %rbx; tzcnt %eax, %ebx
  pdep %rax, %rbx, %rcx; bt %rax, %rbx; push %rax; pop %rax; lock xadd %eax, (%rdi); lock cmpxchg %rcx, (%rdi)
  addsd %xmm0, %xmm1; mulps (%rdi), %xmm1; divsd %xmm0, %xmm1; sqrtpd %xmm0, %xmm1; ucomisd %xmm0, %xmm1
  cvtsi2sd %rax, %xmm0; cvttsd2si %xmm0, %eax; cvtps2pd (%rdi), %xmm0; movhpd (%rdi), %xmm0; movlps (%rdi), %xmm0
  movq %rax, %xmm0; movd %xmm0, %eax; movsd %xmm0, %xmm1; pinsrd $1, %eax, %xmm0; pextrq $1, %xmm0, (%rdi)
  dpps $1, %xmm0, %xmm1; pmulld %xmm0, %xmm1; pshufb %xmm0, %xmm1; ptest %xmm0, %xmm1; pcmpistri $1, %xmm0, %xmm1
  vfmadd231pd (%rdi), %ymm0, %ymm1; vhaddpd %ymm0, %ymm1, %ymm2; vblendvpd %ymm0, %ymm1, %ymm2, %ymm3
  vpermpd $1, %ymm0, %ymm1; vperm2f128 $1, %ymm0, %ymm1, %ymm2; vextractf128 $1, %ymm0, %xmm1; vrsqrtps %ymm0, %ymm1
  vinsertf128 $1, (%rdi), %ymm0, %ymm1; vbroadcastsd (%rdi), %ymm0; vbroadcastsd %xmm0, %ymm1; vmovmskpd %ymm0, %eax
  vmaskmovpd (%rdi), %ymm0, %ymm1; vmaskmovps %ymm0, %ymm1, (%rdi); vgatherdpd %ymm2, (%rdi,%xmm1,8), %ymm0
  vpgatherdd %ymm2, (%rdi,%ymm1,4), %ymm0; vmovntpd %ymm0, (%rdi); prefetcht0 (%rdi); vroundpd $1, %ymm0, %ymm1
  vaddpd (%rdi){1to8}, %zmm0, %zmm1{%k1}; vdivpd %zmm0, %zmm1, %zmm2; vsqrtps %zmm0, %zmm1; vrcp14pd %zmm0, %zmm1
  vmovupd (%rdi), %zmm0{%k1}; vmovupd %zmm0, (%rdi){%k1}; vmovapd %zmm0, %zmm1{%k1}; vcmppd $1, %zmm0, %zmm1, %k1
  kmovw %k1, %eax; kandw %k1, %k2, %k3; kortestw %k1, %k2; vpternlogd $1, %zmm0, %zmm1, %zmm2; vpmullq %zmm0, %zmm1, %zmm2
  vpermt2pd %zmm0, %zmm1, %zmm2; vcompresspd %zmm0, %zmm1{%k1}; vgatherqpd (%rdi,%zmm1,8), %zmm0{%k1}
  vscatterdps %zmm0, (%rdi,%zmm1,4){%k1}; vpconflictd %zmm0, %zmm1; vcvtpd2ps %zmm0, %ymm1; vpdpbusd %zmm0, %zmm1, %zmm2
  fldt (%rdi); fstpl (%rdi); fadd %st(1), %st; fmull (%rdi); fdivp; fsqrt; fchs; fucomi %st(1), %st; fistpl (%rdi)
)";

constexpr std::string_view arm_sample = R"(
  add x0, x1, x2, lsl 3; adds w0, w1, 1; madd x0, x1, x2, x3; umulh x0, x1, x2; sdiv x0, x1, x2; csel x0, x1, x2, lt
  ccmp x0, x1, 0, ne; ubfx x0, x1, 3, 4; bfi x0, x1, 3, 4; clz x0, x1; movk x0, 1, lsl 16; sxtw x0, w1
  ldr x0, [x1], 8; ldrsw x0, [x1, x2, lsl 2]; ldp q0, q1, [x0]; stp x0, x1, [sp, -16]!; str d0, [x0, w1, sxtw 3]
  ldaxr x0, [x1]; stlxr w0, x1, [x2]; ldadd x0, x1, [x2]; casal x0, x1, [x2]; prfm pldl1keep, [x0]
  fadd d0, d1, d2; fmadd d0, d1, d2, d3; fdiv s0, s1, s2; fsqrt v0.2d, v1.2d; fcmp d0, d1; fcsel d0, d1, d2, gt
  fmla v0.4s, v1.4s, v2.s[1]; faddp d0, v1.2d; fcvt d0, s1; scvtf d0, x0; fcvtzs x0, d0; fmov x0, d0; fneg v0.2d, v1.2d
  frecpe v0.4s, v1.4s; dup v0.2d, x0; mov v0.d[1], v1.d[0]; zip1 v0.4s, v1.4s, v2.4s; tbl v0.16b, {v1.16b, v2.16b}, v3.16b
  addv s0, v1.4s; bsl v0.16b, v1.16b, v2.16b; sdot v0.4s, v1.16b, v2.16b; ld1r {v0.2d}, [x0]; ld1 {v0.s}[1], [x0]
  ld2 {v0.2d, v1.2d}, [x0], 32; st4 {v0.4s-v3.4s}, [x0]
  whilelo p0.d, x0, x1; ptrue p0.d; incd x0; ld1d z0.d, p0/z, [x0, x1, lsl 3]; st1w z0.s, p0, [x0]; ld1rd z0.d, p0/z, [x0]
  ld1d z0.d, p0/z, [x0, z1.d, lsl 3]; st1d z0.d, p0, [x0, z1.d]; ld2d {z0.d, z1.d}, p0/z, [x0]; fmla z0.d, p0/m, z1.d, z2.d
  fdiv z0.d, p0/m, z0.d, z1.d; fadda d0, p0, d0, z1.d; faddv s0, p0, z1.s; fcmgt p1.d, p0/z, z0.d, z1.d; index z0.s, 0, 1
  sel z0.d, p0, z1.d, z2.d; compact z0.s, p0, z1.s; fcmla z0.d, p0/m, z1.d, z2.d, 90; histcnt z0.s, p0/z, z1.s, z2.s
)";

double busy_cycles(const InstructionCost& cost) {
  double cycles = 0;
  for (const std::vector<Uop>& stage : cost.uops) {
    for (const Uop& uop : stage) cycles += uop.cycles;
  }
  return cycles;
}

TEST_CASE("On no built-in core is real work free or absurdly slow") {
  constexpr double absurd = 150;
  for (const CoreSummary& summary : known_cores()) {
    const CoreModel core = load_core(summary);
    for (const Instruction& instruction :
         test::decoded(summary.isa, summary.isa == Isa::x86_64 ? x86_sample : arm_sample)) {
      if (!instruction.extensions.without(summary.extensions).empty()) continue;
      CAPTURE(summary.name, instruction.text());
      const InstructionCost cost = cost_of(instruction, core);
      const bool has_result = std::ranges::any_of(
          instruction.writes, [](const RegisterOperand& write) { return write.role != Role::write_back; });
      const bool stores = std::ranges::any_of(instruction.accesses, &MemoryAccess::stores);
      CHECK(cost.slots >= 1);
      CHECK(cost.slots < absurd);
      CHECK(busy_cycles(cost) >= 1);
      CHECK(busy_cycles(cost) < absurd);
      CHECK(cost.load_latency + cost.latency >= (has_result && !stores ? 1 : 0));
      CHECK(cost.load_latency + cost.latency < absurd);
      CHECK(cost.accumulator_latency <= cost.latency);
    }
  }
}

}  // namespace
}  // namespace cqa
