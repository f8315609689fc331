#include "experiment/measured/variant_verdict.h"

#include <map>

#include "experiment/variants/trials.h"
#include "results/trips.h"
#include "tests/support/catch.h"

namespace cqa {
namespace {

using enum VariantKind;

struct Case {
  std::vector<std::pair<VariantKind, double>> cycles;  ///< The reference first.
  std::vector<Bound> bounds = {{.kind = BoundKind::ports, .cycles = 2}};
  double trips = 1000;
  double in_place_factor = 1;
  double main_path = 100;                      ///< Percent.
  std::vector<double> reference_passes = {1};  ///< Factors on its cycles.
  double sampling_error = 0;
  std::vector<VariantKind> incomplete;
  std::map<VariantKind, double> predicted;
  std::optional<VariantKind> with_denormals;
  MemoryLevels memory;
  VerdictKind from_gap = VerdictKind::unexplained;
};

LoopVariants timed(const Case& given) {
  LoopTrials loop;
  Trial trial;
  for (const auto& [kind, cycles] : given.cycles) {
    loop.variants.push_back(
        {.name = std::string(variant_names[static_cast<std::size_t>(kind)]),
         .kept_instructions = static_cast<std::uint32_t>(std::ranges::count(given.incomplete, kind))});
    if (given.predicted.contains(kind)) loop.variants.back().predicted_cycles = given.predicted.at(kind);
    VariantPasses& passes = trial.variants.emplace_back(
        VariantPasses{.sampling_error = given.sampling_error, .denormals = given.with_denormals == kind});
    for (const double factor : kind == reference ? given.reference_passes : std::vector<double>{1})
      passes.cycles.push_back(factor * cycles);
  }
  loop.buckets.push_back({.time_share = 100,
                          .iterations = 1000,
                          .in_place = given.in_place_factor * given.cycles.front().second,
                          .trials = {trial}});
  return summarise_variants(loop);
}

Verdict weigh(const Case& given) {
  LoopReport loop;
  loop.run =
      LoopRun{.mean_trips = given.trips,
              .trips = std::make_shared<const LoopTrips>(LoopTrips{.paths = {{.share = given.main_path}}}),
              .variants = std::make_shared<const LoopVariants>(timed(given))};
  CorePrediction& core = loop.analysis.cores.edit().emplace_back();
  core.cycles = given.bounds.front().cycles;
  core.bounds = given.bounds;
  core.memory = given.memory;
  return weigh_variants(loop, {.kind = given.from_gap});
}

bool is_withheld(const Case& given) {
  const Verdict verdict = weigh(given);
  return verdict.kind == VerdictKind::unexplained && !verdict.speedup;
}

MemoryLevels streaming_at(double cycles) {
  return {.levels = {{.name = "DRAM", .cycles = cycles}}};
}

TEST_CASE("A predicted chain is in doubt if breaking the reductions gains nothing") {
  Case loop{{{reference, 3}, {in_l1, 3}}, {{.kind = BoundKind::recurrence, .cycles = 3}}};
  CHECK(weigh(loop).label == "bound by a dependence");
  loop.cycles.emplace_back(no_reduction, 3);
  CHECK(weigh(loop).label == "probably bound by a dependence");
}

TEST_CASE("The variant that saves most names the cause") {
  const Verdict memory = weigh({{{reference, 12}, {in_l1, 2}, {no_division, 8}}});
  CHECK(memory.kind == VerdictKind::memory_bound);
  CHECK(memory.speedup == 6);
  const Verdict division = weigh({{{reference, 12}, {in_l1, 8}, {no_division, 3}}});
  CHECK(division.kind == VerdictKind::arithmetic_bound);
  CHECK(division.in_l1_speedup == 1.5);
  CHECK(weigh({{{reference, 3}, {in_l1, 3}, {no_reduction, 1}}}).kind == VerdictKind::dependence_bound);
}

TEST_CASE("Short rows are bound by memory only if memory costs more than their ends") {
  const Verdict rows = weigh({.cycles = {{reference, 7}, {in_l1, 6}}, .trips = 4});
  CHECK(rows.kind == VerdictKind::short_trips);
  CHECK(rows.label == "bound by short trips (4)");
  CHECK(rows.speedup == Approx(7.0 / 3));  // Of its 6 cycles in L1, a long loop would save 4.
  CHECK(weigh({.cycles = {{reference, 14}, {in_l1, 4}}, .trips = 4}).kind == VerdictKind::memory_bound);
  CHECK(is_withheld({.cycles = {{reference, 7}, {in_l1, 6}}}));
  // A timed gain of 1.43 is surer than a predicted one of 1.58.
  CHECK(weigh({.cycles = {{reference, 6}, {in_l1, 4.2}}, .trips = 16}).kind == VerdictKind::memory_bound);
}

TEST_CASE("Short trips are not blamed for more than the ends of an instance can cost") {
  CHECK(is_withheld({.cycles = {{reference, 70}, {in_l1, 70}}, .trips = 2}));
  CHECK(is_withheld({.cycles = {{reference, 35}, {in_l1, 35}}, .trips = 2, .incomplete = {in_l1}}));
  CHECK(weigh({.cycles = {{reference, 12}, {in_l1, 12}}, .trips = 2, .incomplete = {in_l1}}).label ==
        "probably bound by short trips (2)");
}

TEST_CASE("Without a single gain, the part that takes the whole time is named") {
  CHECK(weigh({{{reference, 2.1}, {in_l1, 2}, {no_fp, 2}, {control, 2}}}).kind == VerdictKind::core_limit);
  CHECK(weigh({{{reference, 2.1}, {in_l1, 2}, {no_fp, 1}}}).kind == VerdictKind::arithmetic_bound);
  CHECK(weigh({{{reference, 8}, {in_l1, 8}, {no_fp, 1}}, {{.kind = BoundKind::recurrence, .cycles = 8}}})
            .kind == VerdictKind::dependence_bound);
}

TEST_CASE("Control is blamed only where branches can be mispredicted that often") {
  Case loop{.cycles = {{reference, 11}, {in_l1, 11}, {control, 10}}, .main_path = 50};
  CHECK(weigh(loop).label == "bound by control");
  CHECK(weigh(loop).speedup == 5.5);
  loop.incomplete = {in_l1, control};
  CHECK(weigh(loop).label == "probably bound by control");
  loop.memory = streaming_at(3);
  CHECK(weigh(loop).label == "bound by control");
  loop.main_path = 99;
  CHECK(is_withheld(loop));
}

TEST_CASE("A machine that slows every variant alike gives no cause") {
  Case slowed{.cycles = {{reference, 2.2}, {in_l1, 2.2}, {no_fp, 2.2}, {control, 2.2}},
              .bounds = {{.kind = BoundKind::ports, .cycles = 1.3}}};
  CHECK(is_withheld(slowed));
  slowed.trips = 16;
  slowed.in_place_factor = 0.65;
  CHECK(weigh(slowed).label.starts_with("probably at the core's limit"));
}

TEST_CASE("A gain that noise can have made is no cause") {
  const Case clean{{{reference, 6}, {in_l1, 4}}};
  CHECK(weigh(clean).kind == VerdictKind::memory_bound);
  Case unsteady = clean;
  unsteady.reference_passes = {0.7, 0.7, 1.3, 1.3};
  Case few_samples = clean;
  few_samples.sampling_error = 0.15;
  Case faster_in_place = clean;
  faster_in_place.in_place_factor = 0.7;
  for (const Case& noisy : {unsteady, few_samples, faster_in_place}) {
    CHECK(is_withheld(noisy));
    CHECK_FALSE(weigh(noisy).in_l1_speedup);
  }
  unsteady.cycles.back().second = 2;
  CHECK(weigh(unsteady).speedup == Approx(3));
}

TEST_CASE("Loads that wait for stores are not blamed on the caches") {
  Case loop{.cycles = {{reference, 15}, {in_l1, 1.5}, {loads_in_l1, 1.5}, {stores_in_l1, 1.5}},
            .memory = streaming_at(4)};
  CHECK(weigh(loop).kind == VerdictKind::dependence_bound);
  CHECK_FALSE(weigh(loop).in_l1_speedup);
  // Each half may fit a cache that the whole does not.
  loop.memory = streaming_at(14);
  loop.from_gap = VerdictKind::memory_bound;
  CHECK(is_withheld(loop));
  loop.cycles = {{reference, 15}, {in_l1, 1.5}, {loads_in_l1, 6}, {stores_in_l1, 8}};
  CHECK(weigh(loop).kind == VerdictKind::memory_bound);

  // As when their addresses are alike in the low 12 bits.
  CHECK(is_withheld({{{reference, 2.1}, {in_l1, 1.4}, {loads_in_l1, 1.4}, {stores_in_l1, 1.6}}}));

  const Verdict predicted = weigh({.cycles = {{reference, 15}, {in_l1, 1.5}},
                                   .bounds = {{.kind = BoundKind::recurrence, .cycles = 15}},
                                   .predicted = {{reference, 15}, {in_l1, 1.5}}});
  CHECK(predicted.kind == VerdictKind::dependence_bound);
  CHECK(predicted.in_l1_speedup == 1);
}

TEST_CASE("Denormals are not blamed on the caches") {
  Case loop{.cycles = {{reference, 150}, {in_l1, 2}, {no_fp, 2}}, .with_denormals = reference};
  CHECK(weigh(loop).label == "probably bound by denormals");
  CHECK_FALSE(weigh(loop).in_l1_speedup);
  loop.cycles.back().second = 140;
  CHECK(weigh(loop).kind == VerdictKind::memory_bound);
}

TEST_CASE("A variant that is slowed by denormals of its own clears nothing of blame") {
  const Verdict verdict = weigh({.cycles = {{reference, 20}, {in_l1, 150}},
                                 .with_denormals = in_l1,
                                 .from_gap = VerdictKind::memory_bound});
  CHECK(verdict.kind == VerdictKind::memory_bound);
  CHECK_FALSE(verdict.in_l1_speedup);
}

TEST_CASE("Only loads that were moved to L1 can clear memory of blame") {
  Case loop{.cycles = {{reference, 200}, {in_l1, 200}, {control, 200}},
            .from_gap = VerdictKind::memory_bound};
  CHECK(is_withheld(loop));
  CHECK(weigh(loop).in_l1_speedup == 1);
  loop.in_place_factor = 1.2;
  CHECK(is_withheld(loop));
  loop.in_place_factor = 1.5;  // The copy may have found its data in a cache.
  CHECK(weigh(loop).kind == VerdictKind::memory_bound);
  loop.in_place_factor = 1;
  loop.incomplete = {in_l1, control};
  CHECK(weigh(loop).kind == VerdictKind::memory_bound);
  CHECK_FALSE(weigh(loop).in_l1_speedup);
  loop.from_gap = VerdictKind::unexplained;
  loop.memory.latency_bound = true;
  CHECK(weigh(loop).label == "bound by memory (latency)");
}

TEST_CASE("A copy that does not match the loop in place is doubted, or not used") {
  CHECK(weigh({.cycles = {{reference, 12}, {in_l1, 2}}, .in_place_factor = 1.3}).label ==
        "probably bound by memory");
  for (const Case& unused : {Case{.cycles = {{reference, 12}, {in_l1, 2}}, .in_place_factor = 0.3},
                             Case{.cycles = {{reference, 12}, {no_division, 2}}, .in_place_factor = 3}}) {
    CHECK(is_withheld(unused));
    CHECK_FALSE(weigh(unused).in_l1_speedup);
  }
  // Other cores only make memory slower.
  const Verdict crowded = weigh({.cycles = {{reference, 12}, {in_l1, 2}}, .in_place_factor = 3});
  CHECK(crowded.label == "probably bound by memory");
  CHECK(crowded.in_l1_speedup == 6);
}

}  // namespace
}  // namespace cqa
