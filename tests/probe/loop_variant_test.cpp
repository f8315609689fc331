#include "probe/variants/loop_variant.h"

#include <set>

#include "cfg/loop_body.h"
#include "tests/cfg/assembled.h"
#include "tests/support/catch.h"

namespace cqa {
namespace {

using enum VariantKind;

/// The variants of the loop that `body` makes, with the label `1` at its start.
class VariedLoop {
 public:
  VariedLoop(Isa isa, const std::string& body)
      : code_(isa, "func f\nwork\n1: " + body + "\nreturn\nend f"),
        decoder_(make_decoder(isa)),
        movable_(std::get<MovableFunction>(make_movable(code_.file, code_.program, 0, *decoder_))),
        nest_(isa, movable_, code_.program, 0),
        body_(decode_loop_body(code_.file, code_.program, 0, *decoder_)),
        variants_(make_variants(nest_, body_, 0)) {}

  bool has(VariantKind kind) const { return std::ranges::count(variants_, kind, &LoopVariant::kind) != 0; }

  std::vector<Instruction> code(VariantKind kind) const {
    return variant(kind).applied_to(body_, *decoder_).instructions;
  }

  std::string mnemonics(VariantKind kind) const {
    std::vector<std::string> words;
    for (const Instruction& instruction : code(kind)) words.emplace_back(instruction.mnemonic());
    return fmt::format("{}", fmt::join(words, " "));
  }

  /// The positions in the loop of the instructions that it should have changed.
  std::vector<int> kept(VariantKind kind) const {
    std::vector<int> positions;
    for (const Address address : variant(kind).kept)
      positions.push_back(
          static_cast<int>(std::ranges::find(body_.instructions, address, &Instruction::address) -
                           body_.instructions.begin()));
    return positions;
  }

  /// Likewise for those that it changed.
  std::vector<int> changed(VariantKind kind) const {
    std::vector<int> positions;
    for (std::size_t index = 0; index < body_.instructions.size(); ++index)
      if (variant(kind).replacements.contains(body_.instructions[index].address))
        positions.push_back(static_cast<int>(index));
    return positions;
  }

 private:
  const LoopVariant& variant(VariantKind kind) const {
    REQUIRE(has(kind));
    return *std::ranges::find(variants_, kind, &LoopVariant::kind);
  }

  AssembledProgram code_;
  std::unique_ptr<Decoder> decoder_;
  MovableFunction movable_;
  LoopNest nest_;
  LoopBody body_;
  std::vector<LoopVariant> variants_;
};

using Positions = std::vector<int>;

bool touches_memory(const Instruction& instruction) {
  return !instruction.accesses.empty();
}

TEST_CASE("Each variant of an x86-64 triad loses its own kind of work") {
  const VariedLoop triad(Isa::x86_64, R"(
    vmovupd (%rsi,%rax), %ymm0
    vfmadd213pd (%rdx,%rax), %ymm1, %ymm0
    vmovupd %ymm0, (%rdi,%rax)
    add $32, %rax; cmp %rax, %rcx; jne 1b)");
  CHECK(triad.changed(reference).empty());
  CHECK(triad.mnemonics(no_fp) == "vmovupd vmovups vmovupd add cmp jne");
  CHECK(triad.mnemonics(control) == "add cmp jne");
  CHECK(triad.changed(loads_in_l1) == Positions{0, 1});
  CHECK(triad.changed(stores_in_l1) == Positions{2});
  CHECK_FALSE(triad.has(no_division));
  CHECK_FALSE(triad.has(no_reduction));

  // Without a copy in place of the load, each FMA would wait for the last.
  CHECK(triad.mnemonics(no_memory) == "vmovaps vfmadd213pd add cmp jne");
  CHECK(std::ranges::none_of(triad.code(no_memory), touches_memory));

  // One place for a load and a store would chain them.
  REQUIRE(triad.mnemonics(in_l1) == triad.mnemonics(reference));
  std::set<std::int64_t> lines;
  for (const Instruction& instruction : triad.code(in_l1))
    for (const MemoryAccess& access : instruction.accesses) {
      CHECK_FALSE(access.index);
      CHECK(access.displacement % 32 == 0);
      lines.insert(access.displacement / 64);
    }
  CHECK(lines.size() == 3);
}

TEST_CASE("An index is loaded for as long as its access is made") {
  const VariedLoop row(Isa::x86_64, R"(
    movslq (%rdx,%rax,4), %r8
    movsd (%rsi,%r8,8), %xmm1
    divsd %xmm2, %xmm1
    addsd %xmm1, %xmm0
    inc %rax; cmp %rax, %rcx; jne 1b)");
  CHECK(row.changed(in_l1) == Positions{0, 1});
  CHECK(row.changed(no_fp) == Positions{2, 3});
  CHECK(row.changed(no_division) == Positions{2});
  CHECK(row.mnemonics(no_reduction) == "movsxd movsd divsd xorps addsd inc cmp jne");
  CHECK_FALSE(row.has(loads_in_l1));

  const VariedLoop scatter(Isa::x86_64, R"(
    movslq (%rdx,%rax,4), %r8
    movsd (%rsi,%rax,8), %xmm1
    movsd %xmm1, (%rdi,%r8,8)
    inc %rax; cmp %rax, %rcx; jne 1b)");
  CHECK(scatter.kept(in_l1).empty());
  CHECK(scatter.kept(loads_in_l1) == Positions{0});
}

TEST_CASE("What leads to a branch stays, and is named") {
  const VariedLoop shrink(Isa::x86_64, "divsd %xmm1, %xmm0; addsd %xmm0, %xmm3; comisd %xmm2, %xmm0; ja 1b");
  CHECK(shrink.kept(no_fp) == Positions{0, 2});
  CHECK(shrink.changed(no_fp) == Positions{1});
  CHECK_FALSE(shrink.has(no_division));

  const VariedLoop list(Isa::x86_64, "addsd 8(%rdi), %xmm0; mov (%rdi), %rdi; test %rdi, %rdi; jne 1b");
  CHECK(list.kept(in_l1) == Positions{1});
  CHECK(list.kept(no_memory) == Positions{1});

  const VariedLoop spilled(Isa::x86_64, "mov %rax, (%rdi); addq $1, -8(%rsp); cmpq $99, -8(%rsp); jne 1b");
  CHECK(spilled.changed(control) == Positions{0});
}

TEST_CASE("Atomics stay, and in L1 there is nothing to prefetch or to stream past the caches") {
  const VariedLoop loop(Isa::x86_64, R"(
    prefetcht0 512(%rsi,%rax)
    movntpd %xmm0, (%rdi,%rax)
    lock incq (%rdx)
    add $16, %rax; cmp %rax, %rcx; jne 1b)");
  CHECK(loop.changed(control) == Positions{0, 1});
  CHECK(std::ranges::count_if(loop.code(in_l1), touches_memory) == 1);
}

TEST_CASE("AVX-512 accesses keep their masks and broadcasts, and gathers their indices") {
  const VariedLoop masked(Isa::x86_64, R"(
    vcmpltpd (%rsi,%rax), %zmm20, %k1
    vmovupd (%rdx,%rax), %zmm17{%k1}{z}
    vmulpd (%r8,%rax){1to8}, %zmm17, %zmm17
    vaddpd (%r9,%rax), %zmm17, %zmm17{%k1}
    vmovupd %zmm17, (%rdi,%rax){%k1}
    add $64, %rax; cmp %rax, %rcx; jne 1b)");
  REQUIRE(masked.changed(in_l1) == Positions{0, 1, 2, 3, 4});
  const std::vector<Instruction> before = masked.code(reference);
  const std::vector<Instruction> after = masked.code(in_l1);
  for (std::size_t index = 0; index < 5; ++index) {
    CHECK(after[index].shape() == before[index].shape());
    CHECK(after[index].masked == before[index].masked);
    CHECK(after[index].accesses.front().kind == before[index].accesses.front().kind);
    CHECK(after[index].accesses.front().displacement % before[index].accesses.front().size.value == 0);
  }
  CHECK(std::ranges::none_of(masked.code(no_memory), touches_memory));
  // Another mask could let an access fault.
  CHECK(masked.kept(no_fp) == Positions{0, 3});
  CHECK(masked.kept(loads_in_l1) == Positions{0});

  const VariedLoop gather(Isa::x86_64, R"(
    vmovdqu (%rdx,%rax,4), %ymm1
    kmovb %k2, %k1
    vgatherdpd (%rsi,%ymm1,8), %zmm2{%k1}
    vmovupd %zmm2, (%rdi,%rax,8)
    add $8, %rax; cmp %rax, %rcx; jne 1b)");
  CHECK(gather.kept(in_l1) == Positions{0, 2});
  CHECK(std::ranges::none_of(gather.code(no_memory), touches_memory));
}

TEST_CASE("A stand-in leaves the flags alone on their way to the branch") {
  const VariedLoop loop(Isa::x86_64, R"(
    add $64, %rax; cmp %rax, %rcx
    vcmpltpd (%rsi,%rax), %zmm1, %k1
    vcvttsd2si (%rdx,%rax), %r8
    jne 1b)");
  CHECK(loop.mnemonics(no_fp) == "add cmp kmovw movzx jne");
}

TEST_CASE("An AArch64 access that is changed still steps its pointer") {
  const VariedLoop scale(Isa::aarch64, R"(
    ldr q0, [x1], #16
    fdiv v0.2d, v0.2d, v1.2d
    str q0, [x0], #16
    cmp x1, x2; b.ne 1b)");
  CHECK(scale.mnemonics(in_l1) == "ldr add fdiv str add cmp b.cond");
  CHECK(scale.mnemonics(loads_in_l1) == "ldr add fdiv str cmp b.cond");
  CHECK(scale.mnemonics(no_memory) == "mov add fdiv add cmp b.cond");
  CHECK(scale.mnemonics(no_division) == "ldr str cmp b.cond");
  CHECK(scale.mnemonics(control) == "add add cmp b.cond");
  const std::vector<Instruction> redirected = scale.code(in_l1);
  const unsigned loads = redirected[0].accesses.front().base.index;
  const unsigned stores = redirected[3].accesses.front().base.index;
  CHECK(loads != stores);
  CHECK(std::min(loads, stores) > 2);
}

}  // namespace
}  // namespace cqa
