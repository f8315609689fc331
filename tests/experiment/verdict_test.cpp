#include "experiment/measured/verdict.h"

#include "results/trips.h"
#include "tests/support/catch.h"

namespace cqa {
namespace {

/// 2 cycles from L1, 4 from L2, 8 from L3 and 24 from DRAM, with a cache line an iteration.
LoopReport streaming_loop(double measured_cycles, double trips, std::uint64_t samples = 1000) {
  LoopReport loop;
  loop.run = LoopRun{
      .figures = {.samples = samples}, .iterations = 1000, .mean_trips = trips, .cycles = measured_cycles};
  loop.analysis.paths = {{.weight = 1}};
  CorePrediction& core = loop.analysis.cores.edit().emplace_back();
  core.cycles = 2;
  core.memory.traffic.read = 64;
  core.memory.levels = {{.name = "L2", .cycles = 4, .limits = true},
                        {.name = "L3", .cycles = 8, .limits = true},
                        {.name = "DRAM", .cycles = 24, .limits = true}};
  return loop;
}

Verdict judge(const LoopReport& loop, GapContext context = {}) {
  const std::vector<LevelBandwidth> levels = {{"L1", 0, 32e3}, {"L2", 0, 512e3}, {"L3", 0, 32e6}, {"DRAM"}};
  context.levels = levels;
  return judge_gap(loop, context);
}

TEST_CASE("A loop near its prediction is at the core's limit") {
  CHECK(judge(streaming_loop(2.3, 100)).kind == VerdictKind::core_limit);
  CHECK(judge(streaming_loop(1.7, 100)).kind == VerdictKind::core_limit);
  CHECK(judge(streaming_loop(1, 100)).kind == VerdictKind::faster_than_predicted);
  CHECK(judge(streaming_loop(2, 100), {.is_sampled_core = false}).kind == VerdictKind::not_predicted);
}

TEST_CASE("Few samples decide no close call") {
  CHECK(judge(streaming_loop(2.8, 100, 25)).kind == VerdictKind::few_samples);
  CHECK(judge(streaming_loop(24, 1e6, 25)).kind == VerdictKind::memory_bound);
  CHECK(judge(streaming_loop(24, 1e6, 10)).kind == VerdictKind::few_samples);
}

TEST_CASE("A memory level is certain only if the data outgrows L1") {
  CHECK(judge(streaming_loop(22, 1e6)).label == "bound by DRAM");
  CHECK(judge(streaming_loop(4, 4000)).label == "bound by L2");
  CHECK(judge(streaming_loop(4, 100)).label == "probably bound by L2");
  // 64 MB cannot come from L3, although that level's cycles are nearer.
  CHECK(judge(streaming_loop(13, 1e6)).level == "DRAM");
  CHECK(judge(streaming_loop(500, 1e6)).kind == VerdictKind::unexplained);
}

TEST_CASE("A time that only scattered indices would fit is no evidence for a memory level") {
  LoopReport gathering = streaming_loop(100, 1e6);
  CorePrediction& core = gathering.analysis.cores.edit().front();
  core.memory.levels.back().scattered_cycles = 200;
  core.metrics.streams = {{.kind = StrideKind::indirect}};
  CHECK(judge(gathering).label == "unexplained (indirect accesses)");
  CHECK(!judge(gathering).speedup);
  gathering.run->cycles = 30;
  CHECK(judge(gathering).label == "probably bound by DRAM");
}

TEST_CASE("A count that a second run does not repeat gives no verdict") {
  LoopReport polling = streaming_loop(2, 100);
  polling.run->trips = std::make_shared<LoopTrips>(LoopTrips{.iterations = 1600});
  CHECK(judge(polling).label == "count varies between runs");
  polling.run->trips = std::make_shared<LoopTrips>(LoopTrips{.iterations = 1010});
  CHECK(judge(polling).kind == VerdictKind::core_limit);
}

TEST_CASE("Short trips explain only what starting a loop can cost") {
  CHECK(judge(streaming_loop(10, 3)).kind == VerdictKind::short_trips);
  CHECK(judge(streaming_loop(30, 3)).kind == VerdictKind::memory_bound);
  const Verdict both = judge(streaming_loop(4, 16));
  CHECK(both.kind == VerdictKind::unexplained);
  CHECK(both.label == "L2 or short trips");
}

TEST_CASE("Calls, branches and nested loops leave a gap unexplained") {
  LoopReport calling = streaming_loop(8, 100);
  calling.calls = {"exp"};
  CHECK(judge(calling).label == "unexplained (calls)");

  LoopReport branching = streaming_loop(8, 100);
  branching.analysis.paths = {{.weight = 0.5}, {.weight = 0.5}};
  CHECK(judge(branching).label == "L3 or mispredicted branches");
  branching.analysis.paths = {{.weight = 0.99}, {.weight = 0.01}};
  CHECK(judge(branching).kind == VerdictKind::memory_bound);

  LoopReport outer = streaming_loop(24, 1e6);
  outer.innermost = false;
  outer.children = {1};
  CHECK(judge(outer, {.inner_trips = 100}).label == "unexplained (outer loop)");
  CHECK(judge(outer, {.inner_trips = 3}).kind == VerdictKind::short_trips);
}

}  // namespace
}  // namespace cqa
