#include "experiment/measured/overview.h"

#include "tests/support/catch.h"

namespace cqa {
namespace {

/// Predicted at 2 cycles.
LoopReport advised_loop(std::uint32_t id, double seconds, double measured_cycles, double speedup) {
  LoopReport loop{.id = id};
  loop.run = LoopRun{.figures = {.seconds = seconds}, .cycles = measured_cycles};
  loop.analysis.cores.edit().emplace_back().cycles = 2;
  loop.predicted_gflops.resize(1);
  loop.advice.emplace_back().pieces.push_back({.code = "not-vectorized", .speedup = speedup});
  return loop;
}

TEST_CASE("Actions are ranked by what the whole run gains") {
  // Of 10 seconds they save 0.5, 1.5 and next to nothing. Only a quarter of loop 0's time is its
  // instructions.
  const std::vector loops = {advised_loop(0, 4, 8, 2), advised_loop(1, 2, 2, 4), advised_loop(2, 0.01, 2, 8)};
  const RunOverview overview = make_overview({.wall_seconds = 10}, loops);
  CHECK(overview.rows.size() == 3);
  REQUIRE(overview.actions.size() == 2);
  CHECK(overview.actions[0].spot.loop == 1U);
  CHECK(overview.actions[0].program_speedup.value_or(0) == Approx(10 / 8.5));
  CHECK(overview.actions[1].program_speedup.value_or(0) == Approx(10 / 9.5));
}

}  // namespace
}  // namespace cqa
