// An analyser that has seen copies of a loop must say what a fresh one says.
#include <fmt/core.h>

#include <set>
#include <string>

#include "predictor/loop_analyser.h"
#include "tests/predictor/assembled_loop.h"
#include "tests/support/catch.h"

namespace cqa {
namespace {

LoopBody moved(LoopBody body, Address distance) {
  for (Instruction& instruction : body.instructions) {
    instruction.address += distance;
    if (has_direct_target(instruction.flow)) instruction.target += distance;
  }
  return body;
}

/// The bounds, the what-ifs of the table, and two that only advice asks for.
std::string figures_of(LoopAnalyser& analyser, const LoopBody& body) {
  const CorePrediction core = analyser.analyse(body).cores.front();
  std::string text = fmt::format("{}", core.cycles.value_or(0));
  for (const Bound& bound : core.bounds)
    text += fmt::format("; {} {} {}", bound.name, bound.cycles, bound.detail);
  std::vector<WhatIf> what_ifs(core.what_ifs.begin(), core.what_ifs.end());
  what_ifs.push_back(analyser.what_ifs(0)->predict({.fuse_multiply_add = true}));
  what_ifs.push_back(analyser.what_ifs(0)->predict({.align_code = true}));
  for (const WhatIf& what_if : what_ifs)
    text += fmt::format("; {} {}", what_if.cycles.value_or(0), what_if.bottleneck);
  return text;
}

TEST_CASE("Copies of a loop share figures only where their alignment allows") {
  CoreModel core = load_core(find_core("znver3"));
  core.front_end.fetch_line_bytes = GENERATE(16U, 48U, 64U, 128U);
  const std::string source = GENERATE(
      "movabs $1, %rax; movabs $2, %rbx",
      "movsd (%rdi), %xmm0; mulsd %xmm1, %xmm0; addsd %xmm2, %xmm0; movsd %xmm0, (%rsi); add $8, %rdi;"
      "add $8, %rsi; movabs $1, %rax",
      "test %rax, %rax; je 1f; movabs $1, %rcx; 1: test %rbx, %rbx; je 2f; movabs $1, %rdx; 2:");
  CAPTURE(core.front_end.fetch_line_bytes, source);
  const LoopBody body = test::assemble_loop(Isa::x86_64, source + "; dec %r15; jne top");
  LoopAnalyser seasoned({&core, 1});
  std::set<std::string> outcomes;
  // Steps of 5 come to every offset in a line, and not in order.
  for (Address distance = 0; distance < Address{5} * 64; distance += 5) {
    CAPTURE(distance);
    const LoopBody copy = moved(body, distance);
    LoopAnalyser fresh({&core, 1});
    CHECK(figures_of(seasoned, copy) == *outcomes.insert(figures_of(fresh, copy)).first);
  }
  CHECK(outcomes.size() > 1);
}

TEST_CASE("Copies of a loop share figures only if their prologues show nothing") {
  const CoreModel core = load_core(find_core("znver3"));
  const auto cycles_after = [&](LoopAnalyser& analyser, std::string_view prologue) {
    const LoopBody body = test::assemble_loop(
        Isa::x86_64,
        fmt::format("{}; 1: movsd (%rdi,%rcx,8), %xmm0; divsd %xmm1, %xmm0; movsd %xmm0, (%rsi,%rcx,8);"
                    "inc %rcx; dec %r15; jne 1b",
                    prologue));
    // Without the data flow, which would tell the copies apart too.
    return analyser.analyse(body, {.cycles_only = true}).cores.front().cycles.value_or(0);
  };
  constexpr std::string_view chained = "lea 8(%rdi), %rsi";
  constexpr std::string_view unrelated = "lea 8(%rdx), %rsi";
  LoopAnalyser one({&core, 1});
  const double slow = cycles_after(one, chained);
  const double fast = cycles_after(one, unrelated);
  CHECK(slow > 3 * fast);
  LoopAnalyser other({&core, 1});
  CHECK(cycles_after(other, unrelated) == fast);
  CHECK(cycles_after(other, chained) == slow);
}

}  // namespace
}  // namespace cqa
