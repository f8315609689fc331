#include "predictor/memory_levels.h"

#include "tests/predictor/assembled_loop.h"
#include "tests/support/catch.h"
#include "tests/support/toy_model.h"
#include "uarch-models/memory_hierarchy.h"

namespace cqa {
namespace {

// At 2 GHz, a line that is read takes 4 cycles from L2, 8 from L3 and 16 from DRAM. One that is written takes
// three times as long, and one that is updated twice as long. Four threads saturate the socket.
constexpr std::string_view toy_hierarchy = R"(
[hierarchy]
source = "toy"
loads_overlap = true
# write_back_cycles = 0
l1 = { source = "toy", kib = 32, one_core = { source = "toy", read = 128 } }
[hierarchy.l2]
source = "toy"
kib = 1024
one_core = { source = "toy", read = 16, written = 5.33333333, updated = 8 }
[hierarchy.l3]
source = "toy"
kib = 8192
cores = 4
one_core = { source = "toy", read = 8, written = 2.66666667, updated = 4 }
saturated = { source = "estimated", read = 16 }
[hierarchy.dram]
source = "toy"
cores = 16
saturated = { source = "toy", read = 32 }
[hierarchy.dram.one_core]
source = "toy"
read = 8
written = 2.66666667
updated = 4
non_temporal = 4
strided = 2
# lone = 8
)";

CoreModel toy(std::string_view settings = "", Isa isa = Isa::x86_64) {
  return parse_model(test::toy_model(isa) + test::with_settings(std::string(toy_hierarchy), settings),
                     "toy.toml");
}

CorePrediction predict_under(const CoreModel& core, const std::string& source, double threads) {
  const MachineLoad load{threads, 2};
  return LoopAnalyser({&core, 1})
      .analyse(test::assemble_loop(core.summary.isa, source), {.loads = {&load, 1}})
      .cores.front();
}

/// Of a loop that adds `step` to %rax.
MemoryLevels levels_of(std::string_view body, int step, const CoreModel& core = toy(), double threads = 1) {
  return predict_under(core, fmt::format("{}\nadd ${}, %rax\ncmp %rax, %r8\njne top", body, step), threads)
      .memory;
}

void check_cycles(const MemoryLevels& memory, const std::array<double, 3>& expected) {
  REQUIRE(memory.levels.size() == 3);
  for (std::size_t level = 0; level < expected.size(); ++level)
    CHECK(memory.levels[level].cycles == Approx(expected[level]));
}

constexpr std::string_view load_line = "vmovapd (%rsi,%rax), %zmm0";

TEST_CASE("lines cost what is done with them") {
  check_cycles(levels_of(load_line, 64), {4, 8, 16});
  check_cycles(levels_of(load_line, -64), {4, 8, 16});
  check_cycles(levels_of("vmovapd %zmm0, (%rdi,%rax)", 64), {12, 24, 48});
  check_cycles(levels_of("vaddpd (%rdi,%rax), %zmm1, %zmm0\nvmovapd %zmm0, (%rdi,%rax)", 64), {8, 16, 32});

  const MemoryLevels scale = levels_of("vmulpd (%rsi,%rax), %zmm1, %zmm0\nvmovapd %zmm0, (%rdi,%rax)", 64);
  check_cycles(scale, {16, 32, 64});
  CHECK(scale.levels[2].bytes == 3 * 64);
  CHECK(scale.levels[2].gflops == Approx(8 * 2 / 64.0));
  CHECK(scale.levels[2].limits);
  CHECK_FALSE(scale.levels[2].scattered_cycles);
}

TEST_CASE("non-temporal stores go to DRAM wherever the rest is") {
  const MemoryLevels copy = levels_of("vmovapd (%rsi,%rax), %zmm0\nvmovntpd %zmm0, (%rdi,%rax)", 64);
  check_cycles(copy, {32, 32, 16 + 32});
  CHECK(copy.levels[2].bytes == 2 * 64);
}

TEST_CASE("strides move whole lines") {
  const auto bytes_read = [](std::string_view body, int step) { return levels_of(body, step).traffic.read; };
  constexpr std::string_view one = "movsd (%rsi,%rax), %xmm0";
  CHECK(bytes_read(one, 8) == 8);
  CHECK(bytes_read(one, 24) == 24);
  CHECK(bytes_read(one, 72) == 64);
  CHECK(bytes_read(one, 4096) == 64);
  CHECK(bytes_read("movsd (%rsi,%rax), %xmm0\nmovsd 128(%rsi,%rax), %xmm1", 256) == 128);
  // Two neighbouring fields straddle two lines in one place of eight.
  CHECK(bytes_read("movsd (%rsi,%rax), %xmm0\nmovsd 8(%rsi,%rax), %xmm1", 264) == 72);

  // From DRAM, a short gap costs as much as its lines, and a long one the strided rate.
  check_cycles(levels_of(one, 128), {4, 8, 32});
  check_cycles(levels_of(one, 4096), {4, 8, 64});
}

TEST_CASE("a stencil's neighbours count once if a nearer cache keeps them") {
  const auto stencil = [](int row) {
    return levels_of(fmt::format(".irp at, -{0}, -8, 8, {0}\nvmovupd \\at(%rsi,%rax), %zmm0\n.endr", row),
                     64);
  };
  check_cycles(stencil(16), {4, 8, 16});
  check_cycles(stencil(4 << 10), {4, 8, 16});
  check_cycles(stencil(64 << 10), {3 * 4, 3 * 4, 16});
  check_cycles(stencil(1 << 20), {3 * 4, 3 * 8, 3 * 8});
  check_cycles(stencil(16 << 20), {3 * 4, 3 * 8, 3 * 16});
  // Three static arrays side by side.
  check_cycles(levels_of(".irp at, 0, 4096, 8192\nvmovupd \\at(%rsi,%rax), %zmm0\n.endr", 64),
               {3 * 4, 3 * 8, 3 * 16});
}

TEST_CASE("fixed addresses stay in L1, and no level beats it") {
  CHECK(levels_of("movsd (%rsi), %xmm0\nmovsd %xmm0, 8(%rsp)", 8).levels.empty());
  const CorePrediction slow = predict_under(
      toy(), ".rept 8\nimul %rcx, %rcx\n.endr\nmovsd (%rsi), %xmm0\nadd $8, %rsi\ndec %rdi\njnz top", 1);
  REQUIRE(slow.cycles > 2);
  check_cycles(slow.memory, {*slow.cycles, *slow.cycles, *slow.cycles});
  CHECK_FALSE(slow.memory.levels[2].limits);
}

TEST_CASE("narrow loads add to the transfers of a core that does not overlap them") {
  std::string eight_loads;
  for (int offset = 0; offset < 64; offset += 8)
    eight_loads += fmt::format("movsd {}(%rsi,%rax), %xmm0\n", offset);
  const CoreModel serial = toy("loads_overlap = false");
  CHECK(levels_of(eight_loads, 64).levels[2].cycles == Approx(16));
  check_cycles(levels_of(eight_loads, 64, serial), {4 + 3.5, 8 + 3.5, 16 + 3.5});
  check_cycles(levels_of(load_line, 64, serial), {4, 8, 16});
}

TEST_CASE("a lone stream cannot use all of a core's bandwidth") {
  const CoreModel core = toy("lone = 5");
  CHECK(levels_of(load_line, 64, core).levels[2].cycles == Approx(2 * 64 / 5.0));
  CHECK(levels_of("vmovapd (%rsi,%rax), %zmm0\nvmovapd (%rdi,%rax), %zmm1", 64, core).levels[2].cycles ==
        Approx(32));
  // An update takes twice as long as a read, alone as in company.
  CHECK(
      levels_of("vaddpd (%rdi,%rax), %zmm1, %zmm0\nvmovapd %zmm0, (%rdi,%rax)", 64, core).levels[2].cycles ==
      Approx(2 * 2 * 64 / 5.0));
}

TEST_CASE("loads stand still while L1 writes a line back") {
  // The toy core makes two loads a cycle.
  const std::string loads = ".rept 40\nvmovapd (%rsi), %ymm0\n.endr\n";
  const CoreModel core = toy("write_back_cycles = 3");
  const std::string half_a_line = loads + "vmovapd %ymm1, (%rdi,%rax)";
  CHECK(levels_of(half_a_line, 32).levels[0].cycles == Approx(20));
  CHECK(levels_of(half_a_line, 32, core).levels[0].cycles == Approx(20 + 1.5));
  CHECK(levels_of(half_a_line, 32, core).levels[0].by_write_backs);
  CHECK_FALSE(levels_of(half_a_line, 32, core).levels[2].by_write_backs);
  CHECK(levels_of(loads + "vmovapd (%rdi,%rax), %ymm1", 32, core).levels[0].cycles == Approx(20.5));
}

TEST_CASE("threads share out a socket, and then fill another") {
  check_cycles(levels_of(load_line, 64, toy(), 4), {4, 8, 16});
  check_cycles(levels_of(load_line, 64, toy(), 8), {4, 8, 32});
  const MemoryLevels full = levels_of(load_line, 64, toy(), 16);
  check_cycles(full, {4, 16, 64});
  CHECK((full.levels[1].estimated && full.levels[2].saturated));
  CHECK_FALSE((full.levels[0].saturated || full.levels[2].estimated));
  check_cycles(levels_of(load_line, 64, toy(), 32), {4, 16, 64});

  const std::vector<LevelBandwidth> roofs = level_bandwidths(toy(), {32, 2});
  REQUIRE(roofs.size() == 4);
  CHECK(roofs[1].gb_per_second == 32 * 16 * 2);
  CHECK(roofs[2].gb_per_second == 8 * 16 * 2);
  CHECK(roofs[2].capacity_per_thread == 2 << 20);
  CHECK(roofs[3].gb_per_second == 2 * 32);
}

TEST_CASE("addresses that the code does not show give a range, and a pointer chase nothing") {
  const MemoryLevels gather = levels_of("mov (%rdx,%rax), %rcx\nmovsd (%rsi,%rcx,8), %xmm0", 8);
  REQUIRE(gather.levels.size() == 3);
  CHECK(gather.levels[2].cycles == Approx(2 + 2));
  CHECK(gather.levels[2].scattered_cycles == Approx(2 + 64));
  CHECK(gather.assumptions.size() == 1);

  const MemoryLevels column =
      predict_under(toy(), "movsd (%rsi), %xmm0\nadd %rdx, %rsi\ndec %rdi\njnz top", 1).memory;
  REQUIRE(column.levels.size() == 3);
  CHECK(column.levels[2].scattered_cycles == Approx(64));

  const MemoryLevels chase = predict_under(toy(), "mov (%rdi), %rdi\ntest %rdi, %rdi\njnz top", 1).memory;
  CHECK(chase.latency_bound);
  CHECK(chase.levels.empty());
}

TEST_CASE("AArch64 pairs with write-back stream like anything else") {
  const MemoryLevels copy =
      predict_under(toy("", Isa::aarch64),
                    "ldp q0, q1, [x1], 32\nstp q0, q1, [x0], 32\nsubs x2, x2, 1\nb.ne top", 1)
          .memory;
  check_cycles(copy, {8, 16, 32});
}

TEST_CASE("a measurement fits the nearest level, if it is far above L1") {
  const MemoryLevels memory = levels_of(load_line, 64);
  const auto fitting = [&](double measured) {
    const LevelPrediction* level = fitting_level(memory, 1, measured);
    return level == nullptr ? "" : level->name;
  };
  CHECK(fitting(1.3).empty());
  CHECK(fitting(4.5) == "L2");
  CHECK(fitting(7) == "L3");
  CHECK(fitting(25) == "DRAM");
  CHECK(fitting(200).empty());
}

TEST_CASE("a model without bandwidths gives no levels, and every built-in one has them in order") {
  CHECK(levels_of(load_line, 64, parse_model(test::toy_model(Isa::x86_64), "toy.toml")).levels.empty());
  for (const CoreSummary& summary : known_cores()) {
    CAPTURE(summary.name);
    const CoreModel core = load_core(summary);
    REQUIRE(core.hierarchy);
    CHECK(core.hierarchy->dram().saturated);
    for (const double threads : {1U, core.hierarchy->dram().cores}) {
      const std::vector<LevelBandwidth> roofs = level_bandwidths(core, {threads, summary.nominal_ghz});
      CHECK(std::ranges::is_sorted(roofs, std::greater(), &LevelBandwidth::gb_per_second));
    }
  }
}

}  // namespace
}  // namespace cqa
