#include "predictor/memory_levels.h"

#include <fmt/core.h>

#include <algorithm>

#include "predictor/line_traffic.h"
#include "uarch-models/memory_hierarchy.h"

namespace cqa {
namespace {

/// A level that slows the loop by less is not called its limit.
constexpr double noticeable = 1.05;

/// How many threads use one instance of a level. They fill one socket after another, and spread evenly within
/// it.
double sharers(const HierarchyLevel& level, const MemoryHierarchy& hierarchy, double threads) {
  const double socket = std::max(hierarchy.dram().cores, level.cores);
  return std::max(1.0, std::min(threads, socket) * level.cores / socket);
}

/// The core cycles in one unit of time of a level's rates.
double cycles_a_unit(const HierarchyLevel& level, double ghz) {
  return level.is_dram() ? ghz : 1;
}

/// Leaves out non-temporal stores.
double transfer_time(std::span<const StreamTraffic> streams, const StreamRates& rates) {
  double total = 0;
  double slowest = 0;
  for (const auto& [lines, skipped] : streams) {
    const double bytes = lines.read + lines.written + lines.updated;
    // Prefetchers fetch the lines of a short gap too; across a long one they fall behind.
    const auto gaps = [&, skipped = skipped](double rate) {
      return std::clamp((bytes / rates.strided) - (bytes / rate), 0.0, skipped / rate);
    };
    total += (lines.read / rates.read) + (lines.written / rates.written) + (lines.updated / rates.updated) +
             gaps(rates.read);
    if (rates.lone >= rates.read) continue;
    // What is loaded waits for the prefetcher, whether or not it is then changed.
    const double lone_update = rates.updated * rates.lone / rates.read;
    slowest = std::max(slowest, ((lines.read + lines.written) / rates.lone) + (lines.updated / lone_update) +
                                    gaps(rates.lone));
  }
  return std::max(total, slowest);
}

/// The ECM model's non-overlapping time, as far as the rates do not include it: they are those of loads of
/// the full width, and narrower or repeated ones keep L1 busy for longer.
double extra_load_cycles(const LoopBody& body, std::span<const double> executions, const CoreModel& core,
                         const LineTraffic& traffic) {
  if (core.hierarchy->loads_overlap) return 0;
  double loads = 0;
  for (std::size_t index = 0; index < executions.size(); ++index) {
    const auto count = std::ranges::count(body.instructions[index].accesses, true, &MemoryAccess::loads);
    loads += executions[index] * static_cast<double>(count);
  }
  const double widest_load = core.summary.vector_bits / 8.0;
  const double extra_bytes = (loads * widest_load) - traffic.read - traffic.updated;
  return std::max(0.0, extra_bytes / core.hierarchy->levels.front().one_core.read);
}

/// The time that the loads take, which stand still while L1 writes a line back; 0 if they never do.
double interrupted_load_cycles(const TrafficCounter& traffic, const MemoryHierarchy& hierarchy,
                               const std::function<double()>& load_cycles) {
  if (hierarchy.write_back_cycles == 0) return 0;
  const LineTraffic lines =
      sum_of(traffic.beyond(hierarchy.levels.front().bytes.value_or(0), Spacing::consecutive));
  const double changed_lines = (lines.written + lines.updated) / cache_line_bytes;
  return changed_lines == 0 ? 0 : load_cycles() + (changed_lines * hierarchy.write_back_cycles);
}

class LevelPredictor {
 public:
  LevelPredictor(const LoopBody& body, const TrafficCounter& traffic, std::span<const double> executions,
                 const CoreModel& core, const MachineLoad& load)
      : body_(body), traffic_(traffic), executions_(executions), core_(core), load_(load) {}

  /// One for each level after L1, with the time that moving the data takes.
  std::vector<LevelPrediction> transfers(Spacing spacing) const {
    const std::vector<HierarchyLevel>& levels = core_.hierarchy->levels;
    std::vector<LevelPrediction> predictions;
    for (std::size_t index = 1; index < levels.size(); ++index) {
      LevelPrediction level =
          transfer(levels[index], traffic_.beyond(levels[index - 1].bytes.value_or(0), spacing));
      // Lines that a nearer level serves again can make that level the slower one.
      if (!predictions.empty()) level.cycles = std::max(level.cycles, predictions.back().cycles);
      predictions.push_back(std::move(level));
    }
    return predictions;
  }

 private:
  LevelPrediction transfer(const HierarchyLevel& level, std::span<const StreamTraffic> streams) const {
    const LineTraffic lines = sum_of(streams);
    const HierarchyLevel& dram = core_.hierarchy->dram();
    const auto shared = [&](const HierarchyLevel& by, double time) {
      return time * cycles_a_unit(by, load_.ghz) * sharers(by, *core_.hierarchy, load_.threads);
    };
    // Non-temporal stores go to DRAM wherever the other arrays are.
    const auto with_stores = [&](double cached, double non_temporal) {
      return level.is_dram() ? cached + non_temporal : std::max(cached, non_temporal);
    };
    const double alone =
        with_stores((transfer_time(streams, level.one_core) * cycles_a_unit(level, load_.ghz)) +
                        extra_load_cycles(body_, executions_, core_, lines),
                    lines.non_temporal / dram.one_core.non_temporal * load_.ghz);
    const double together =
        with_stores(level.saturated ? shared(level, transfer_time(streams, *level.saturated)) : 0,
                    dram.saturated ? shared(dram, lines.non_temporal / dram.saturated->non_temporal) : 0);
    const bool saturated = load_.threads > 1 && together > alone;
    return {.name = level.name,
            .cycles = saturated ? together : alone,
            .bytes = lines.read + (2 * (lines.written + lines.updated)) +
                     (level.is_dram() ? lines.non_temporal : 0),
            .saturated = saturated,
            .estimated = (saturated && level.saturated ? *level.saturated : level.one_core).estimated};
  }

  const LoopBody& body_;
  const TrafficCounter& traffic_;
  std::span<const double> executions_;
  const CoreModel& core_;
  MachineLoad load_;
};

std::vector<std::string> assumptions_of(const TrafficCounter& traffic, const MemoryHierarchy& hierarchy,
                                        double threads) {
  std::vector<std::string> sentences;
  const std::vector<StrideKind> kinds = traffic.unknown_kinds();
  const auto add = [&](StrideKind kind, std::string_view what) {
    const auto count = std::ranges::count(kinds, kind);
    if (count == 0) return;
    sentences.push_back(
        fmt::format("{} {} {}: the range runs from consecutive elements to a line for each access.", count,
                    count == 1 ? "stream has" : "streams have", what));
  };
  add(StrideKind::unknown, "a stride that is only known at run time");
  add(StrideKind::indirect, "indirect addresses");
  if (threads > 1 && !hierarchy.dram().saturated)
    sentences.emplace_back(
        "The model has no bandwidth of the socket, so each thread gets that of a lone core.");
  return sentences;
}

}  // namespace

MemoryLevels predict_memory_levels(const LoopBody& body, const DataFlow& flow,
                                   std::span<const double> executions, const CorePrediction& in_l1,
                                   const std::function<double()>& load_cycles, const CoreModel& core,
                                   const MachineLoad& load) {
  // An outer loop's data moves in the loops that it holds.
  if (!core.hierarchy || !in_l1.cycles || body.is_function() || body.has_nested_loops()) return {};
  if (std::ranges::count(flow.carried, CarriedKind::pointer_chase, &CarriedValue::kind) > 0) {
    return {.assumptions =
                {"Each address waits for the load before it, so latency limits the loop, not bandwidth."},
            .latency_bound = true};
  }
  const TrafficCounter traffic(body, flow, executions, core.summary.vector_bits);
  if (!traffic.has_streams()) return {};

  const std::vector<HierarchyLevel>& levels = core.hierarchy->levels;
  const LevelPredictor predictor(body, traffic, executions, core, load);
  MemoryLevels memory{
      .levels = predictor.transfers(Spacing::consecutive),
      .traffic = sum_of(traffic.beyond(levels[levels.size() - 2].bytes.value_or(0), Spacing::consecutive)),
      .assumptions = assumptions_of(traffic, *core.hierarchy, load.threads)};
  const std::vector<LevelPrediction> scattered = traffic.unknown_kinds().empty()
                                                     ? std::vector<LevelPrediction>()
                                                     : predictor.transfers(Spacing::scattered);
  const double loading = interrupted_load_cycles(traffic, *core.hierarchy, load_cycles);
  for (std::size_t index = 0; index < memory.levels.size(); ++index) {
    LevelPrediction& level = memory.levels[index];
    level.by_write_backs = loading > level.cycles;
    level.cycles = std::max(level.cycles, loading);
    level.limits = level.cycles >= noticeable * *in_l1.cycles;
    level.saturated = level.saturated && level.limits && !level.by_write_backs;
    level.cycles = std::max(level.cycles, *in_l1.cycles);
    if (!scattered.empty()) level.scattered_cycles = std::max(scattered[index].cycles, level.cycles);
    if (in_l1.work.flops > 0) level.gflops = in_l1.work.flops / level.cycles * load.ghz * load.threads;
  }
  return memory;
}

std::vector<LevelBandwidth> level_bandwidths(const CoreModel& core, const MachineLoad& load) {
  std::vector<LevelBandwidth> bandwidths;
  if (!core.hierarchy) return bandwidths;
  for (const HierarchyLevel& level : core.hierarchy->levels) {
    const double threads = sharers(level, *core.hierarchy, load.threads);
    const bool saturated =
        load.threads > 1 && level.saturated && level.saturated->read / threads < level.one_core.read;
    const StreamRates& rates = saturated ? *level.saturated : level.one_core;
    const double per_thread =
        rates.read / (saturated ? threads : 1) * load.ghz / cycles_a_unit(level, load.ghz);
    bandwidths.push_back({level.name, per_thread * load.threads,
                          level.bytes ? std::optional(*level.bytes / threads) : std::nullopt, saturated,
                          rates.estimated});
  }
  return bandwidths;
}

const LevelPrediction* fitting_level(const MemoryLevels& memory, double l1_cycles, double measured_cycles) {
  // Nearer than this, the error of the L1 prediction is as good an explanation.
  constexpr double far_above = 1.5;
  // Bandwidths differ this much between machines with the same core.
  constexpr double tolerance = 2;
  if (measured_cycles < far_above * l1_cycles) return nullptr;
  const LevelPrediction* best = nullptr;
  double best_ratio = tolerance;
  for (const LevelPrediction& level : memory.levels) {
    const double slowest = std::max(level.cycles, level.scattered_cycles.value_or(0));
    if (slowest < far_above * l1_cycles) continue;
    const double ratio = std::max({level.cycles / measured_cycles, measured_cycles / slowest, 1.0});
    if (ratio >= best_ratio) continue;
    best = &level;
    best_ratio = ratio;
  }
  return best;
}

}  // namespace cqa
