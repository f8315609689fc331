// What is said of whole loops: paths, caveats, the simulation, and bodies and models of extreme size.
#include <algorithm>
#include <cmath>
#include <random>

#include "tests/predictor/assembled_loop.h"
#include "tests/support/catch.h"
#include "tests/support/toy_model.h"

namespace cqa {
namespace {

using Indices = std::vector<std::uint32_t>;

CoreModel toy(std::string_view settings = "") {
  return parse_model(test::toy_model(Isa::x86_64, settings), "toy.toml");
}

std::string closed(std::string_view body) {
  return fmt::format("{}\ndec %r15; jne top", body);
}

LoopAnalysis analyse(std::string_view body, const std::vector<double>& block_samples = {}) {
  const CoreModel core = toy();
  return LoopAnalyser({&core, 1}).analyse(test::assemble_loop(Isa::x86_64, closed(body)), {block_samples});
}

bool has_caveat(const std::vector<Caveat>& caveats, std::string_view code) {
  return std::ranges::find(caveats, code, &Caveat::code) != caveats.end();
}

TEST_CASE("A recurrence names its carrier and its instructions") {
  const Bound chain =
      test::predict(toy(), closed("imul $3, %rax, %rbx; nop; lea 1(%rbx), %rax")).bounds.front();
  CHECK(chain.detail == "through rax");
  CHECK(chain.instructions == Indices{0, 2});
  const Bound memory =
      test::predict(toy(), closed("mov (%rdi), %rax; add $8, %rdi; mov %rax, 8(%rdi)")).bounds.front();
  CHECK(memory.detail == "through memory, 6 cycles over 2 iterations");
  CHECK(memory.instructions == Indices{0, 2});
}

TEST_CASE("An instruction without data is flagged, and not free") {
  const CorePrediction prediction =
      test::predict(toy(), closed("vsqrtsd %xmm0, %xmm0, %xmm0; add %rax, %rbx"));
  CHECK(prediction.timings[0].estimated);
  CHECK_FALSE(prediction.timings[1].estimated);
  CHECK(has_caveat(prediction.caveats, "estimated-timing"));
  CHECK(test::bound_named(prediction, "recurrence").cycles > 1);
  CHECK(test::bound_named(prediction, "divider").cycles > 1);
}

TEST_CASE("A core that cannot run a loop names those that can") {
  const CorePrediction prediction =
      test::predict(toy("extensions = 'sse avx'"), closed("vaddpd %zmm0, %zmm1, %zmm2"));
  CHECK_FALSE(prediction.cycles);
  CHECK(prediction.work.flops == 8);
  CHECK(prediction.missing_extensions.size() == 1);
  CHECK(std::ranges::count(prediction.runs_on, "icelake-server") == 1);
  CHECK(std::ranges::count(prediction.runs_on, "znver3") == 0);
  CHECK(std::ranges::count(prediction.runs_on, "neoverse-v1") == 0);
}

TEST_CASE("Paths weigh the same, or as their samples say") {
  // The paths take 3 and 9 cycles, in 4 and 6 instructions.
  constexpr std::string_view body = "imul %rax, %rax; jrcxz 1f; imul %rax, %rax; imul %rax, %rax; 1:";
  const LoopAnalysis equal = analyse(body);
  CHECK(equal.cores[0].cycles.value_or(0) == Approx(6));
  CHECK(has_caveat(equal.caveats, "paths-weighted-equally"));

  // 400 short iterations leave 600 samples in each of two blocks, and 100 long ones 300 in each of three.
  const LoopAnalysis sampled = analyse(body, {900, 300, 900});
  CHECK(sampled.weighted_by_samples);
  CHECK(sampled.cores[0].cycles.value_or(0) == Approx((0.8 * 3) + (0.2 * 9)));
  CHECK(analyse(body, {500, 0, 500}).cores[0].cycles.value_or(0) == Approx(3));
  CHECK_FALSE(analyse(body, {1, 0, 1}).weighted_by_samples);
}

TEST_CASE("Counts give each block its exact share, whatever the samples say") {
  const CoreModel core = toy();
  const auto counted = [&](std::string_view body, const std::vector<double>& counts) {
    const std::vector<double> samples(counts.size(), 100);
    return LoopAnalyser({&core, 1})
        .analyse(test::assemble_loop(Isa::x86_64, closed(body)),
                 {.block_samples = samples, .block_counts = counts});
  };
  // Two branches, which skip one FLOP and two.
  constexpr std::string_view body = "jrcxz 1f; addsd %xmm0, %xmm1; 1: jrcxz 2f; addpd %xmm0, %xmm2; 2:";
  const LoopAnalysis mixed = counted(body, {1000, 100, 1000, 700, 1000});
  CHECK(mixed.weighted_by_counts);
  CHECK(mixed.cores[0].work.flops == Approx(0.1 + (2 * 0.7)));
  CHECK(counted(body, {1000, 0, 1000, 1000, 1000}).cores[0].work.flops == Approx(2));
  CHECK_FALSE(counted(body, {0, 0, 0, 0, 0}).weighted_by_counts);
}

TEST_CASE("A body with too many paths still gets an answer") {
  const LoopAnalysis analysis = analyse(".rept 20; imul %rax, %rax; jrcxz 1f; nop; 1:; .endr");
  CHECK(analysis.path_count == 1U << 20U);
  CHECK(analysis.paths.size() == max_analysed_paths);
  CHECK(has_caveat(analysis.caveats, "too-many-paths"));
  CHECK(analysis.cores[0].cycles.value_or(0) == Approx(20 * 3));
}

TEST_CASE("A small window limits how far the chains of iterations overlap") {
  // Each iteration has a chain of its own, of 40 multiplications and 200 cycles.
  const std::string loop =
      closed("nop; vmulpd %ymm1, %ymm1, %ymm0; .rept 39; vmulpd %ymm0, %ymm0, %ymm0; .endr");
  CHECK(test::predict(toy(), loop).cycles.value_or(0) < 20);

  // The next chain starts once all but 10 of this one have issued.
  const std::string_view window = GENERATE("schedulers = [{ ports = 'vector', entries = 10 }]",
                                           "reorder_buffer = 12", "vector_registers = 10");
  CAPTURE(window);
  const CorePrediction prediction = test::predict(toy(window), loop);
  CHECK(prediction.cycles.value_or(0) == Approx((40 - 10) * 5).margin(10));
  CHECK(prediction.bottleneck == "latency");
  CHECK_THAT(prediction.bounds.front().detail, Catch::Contains("200-cycle chain"));
  CHECK(prediction.bounds.front().instructions.size() == 40);
  CHECK(prediction.bounds.front().instructions.front() == 1);
}

TEST_CASE("A path that has no steady state of its own gets its bound") {
  const CoreModel core = toy("reorder_buffer = 12");
  const auto slowest_path_with = [&](std::string_view rest, const std::vector<double>& block_samples = {}) {
    const std::string loop = closed(
        fmt::format("vmulpd %ymm1, %ymm1, %ymm0; .rept 39; vmulpd %ymm0, %ymm0, %ymm0; .endr; {}", rest));
    const LoopAnalysis analysis =
        LoopAnalyser({&core, 1}).analyse(test::assemble_loop(Isa::x86_64, loop), {block_samples});
    return std::ranges::max(analysis.cores[0].paths, {}, &PathPrediction::cycles).cycles;
  };
  // Only the simulation finds that the chains of 200 cycles hardly overlap.
  CHECK(slowest_path_with("nop") > 100);
  CHECK(slowest_path_with("call *%rbx") < 20);
  constexpr std::string_view optional_loop = "test %rax, %rax; je 2f; 1: dec %rax; jne 1b; 2:";
  CHECK(slowest_path_with(optional_loop) < 25);
  CHECK(slowest_path_with(optional_loop, {1000, 100}) > 100);
}

TEST_CASE("Ports chosen in turn lose what the best choice would gain") {
  // Additions that are tied to A0 queue behind the multiplications.
  const std::string loop = closed(".rept 4; imul $3, %rax, %rbx; .endr; .rept 12; lea 1(%rax), %rcx; .endr");
  constexpr std::string_view window = "width = 8\nschedulers = [{ ports = 'alu', entries = 40 }]";
  CHECK(test::predict(toy(window), loop).cycles.value_or(0) == Approx(4));
  const CorePrediction tied = test::predict(toy(fmt::format("{}\nbound_in_turn = 'alu'", window)), loop);
  CHECK(tied.cycles.value_or(0) > 4.5);
  CHECK(tied.cycles.value_or(0) <= 4 + (12.0 / 4));
}

TEST_CASE("No core predicts a random loop below a bound, or above running it in series") {
  constexpr auto forms = std::to_array<std::string_view>(
      {"add %r{0}, %r{1}", "imul %r{0}, %r{1}", "mov %r{0}, %r{1}", "mov {0}*8(%rdi), %r{1}",
       "mov %r{0}, {1}*8(%rdi)", "vaddpd %ymm{0}, %ymm{1}, %ymm{1}", "vmulpd (%rsi), %ymm{0}, %ymm{1}",
       "vdivsd %xmm{0}, %xmm{0}, %xmm{1}", "vmovupd %ymm{0}, {1}*8(%rsi)", "add $8, %rdi"});
  constexpr double slowest_instruction = 40;
  std::mt19937 random(Catch::rngSeed());
  for (int round = 0; round < 20; ++round) {
    std::string body;
    const unsigned count = 1 + (random() % 20);
    for (unsigned index = 0; index < count; ++index) {
      const std::array operands{random() % forms.size(), 8 + (random() % 4), 8 + (random() % 4)};
      body += fmt::format(fmt::runtime(forms[operands[0]]), operands[1], operands[2]) + '\n';
    }
    for (const std::string_view core : {"skylake", "sapphirerapids", "znver3", "znver5"}) {
      CAPTURE(core, body);
      const CorePrediction prediction = test::predict(core, closed(body));
      const double cycles = prediction.cycles.value_or(0);
      CHECK(cycles >= Approx(std::ranges::max(prediction.bounds, {}, &Bound::cycles).cycles));
      CHECK(cycles >= std::ranges::max(prediction.port_cycles) * 0.99);
      CHECK(cycles < slowest_instruction * count);
    }
  }
}

TEST_CASE("Very long bodies are predicted") {
  const auto recurrence = [](std::string_view repeated, std::string_view end) {
    const std::string body = fmt::format("n = 0; .rept 5000; {}; n = n + 8; .endr; {}", repeated, end);
    return test::bound_named(test::predict(toy(), closed(body)), "recurrence").cycles;
  };
  CHECK(recurrence("add %rax, (%rdi); imul %rbx, %rbx", "") == Approx(5000 * 7));
  CHECK(recurrence("imul $3, n(%rdi), %rax; mov %rax, n(%rdi)", "add $n, %rdi") == Approx(1));
  // A delay line: each value takes 5000 iterations to pass through, and never comes back.
  CHECK(recurrence("mov n+8(%rdi), %rax; mov %rax, n(%rdi)", "") == Approx(1));
}

TEST_CASE("Any figures that a model may give lead to a prediction") {
  const std::string_view settings = GENERATE(
      "width = 1\nretire_width = 1\nreorder_buffer = 1\nload_queue = 1\nstore_queue = 1",
      "width = 100000\nretire_width = 100000\nreorder_buffer = 2048\ntaken_branches_per_cycle = 100000",
      "general_registers = 1\nvector_registers = 1\nvector_retire_delay = 100000\nreorder_buffer = 2048",
      "general_forwarding = 0\nvector_forwarding = 0\nfailed_forwarding = 0\nwrite_back_latency = 0",
      "general_forwarding = 100000\nfailed_forwarding = 100000\nreorder_buffer = 2048",
      "commit_uops = '256*WRITE:1000'\nreorder_buffer = 2048", "commit_uops = 'WRITE:1e-300'",
      "load_split_boundary = 1\nstore_split_boundary = 4095", "store_slots = 100000\nwidth = 1",
      "schedulers = [{ ports = 'A0', entries = 1 }, { ports = 'DIV V1', entries = 1 }]\nbound_in_turn = 'alu "
      "V1'",
      "closed_by_512_bits = 'vector'\ndividers = 'alu vector load'",
      "op_cache_width = 1\nfetch_line_bytes = 1");
  CAPTURE(settings);
  const CorePrediction prediction = test::predict(
      toy(settings), closed("add %rax, (%rdi); vdivsd (%rdi), %xmm0, %xmm1; vaddpd %zmm1, %zmm1, %zmm2; "
                            "vmovupd %ymm2, 8(%rsi); add $32, %rsi; push %rax; pop %rax"));
  CHECK(std::isnormal(prediction.cycles.value_or(0)));
  CHECK(std::ranges::all_of(prediction.port_cycles, [](double cycles) { return std::isfinite(cycles); }));
}

}  // namespace
}  // namespace cqa
