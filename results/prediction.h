// What the predictor says of one loop. Counts and cycles are per iteration of the machine-code loop; with
// several paths they are weighted means. Instructions are named by their index in LoopAnalysis::assembly.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "results/basics.h"
#include "results/memory_levels.h"
#include "results/metrics.h"
#include "results/shared_list.h"
#include "results/what_if.h"

namespace cqa {

/// Something that makes a figure less certain than it looks.
struct Caveat {
  std::string code;  ///< Stable, for scripts: "estimated-timing".
  std::string text;  ///< One sentence, for people.
};

enum class BoundKind : std::uint8_t { front_end, ports, divider, recurrence, scheduling };

/// The cycles that an iteration would take if only one resource mattered.
struct Bound {
  BoundKind kind = BoundKind::front_end;
  std::string name;    ///< "front end", "load ports", "divider", "recurrence", ...
  std::string detail;  ///< "14 slots, 6 a cycle", "FP0, FP1", "through xmm0".
  double cycles = 0;
  std::vector<std::uint32_t> instructions;  ///< Those responsible; for a recurrence, in the chain's order.
};

enum class Vectorization : std::uint8_t {
  nothing_to_vectorize,  ///< Only address and loop-control work.
  scalar,
  partial,
  full,
};

/// The work of an iteration. It depends on the core only through the vector length.
struct Work {
  double instructions = 0;
  double flops = 0;
  double bytes_loaded = 0;
  double bytes_stored = 0;
  std::optional<double> arithmetic_intensity;  ///< FLOPs per byte loaded or stored.
  std::optional<double> vectorization_ratio;
  std::optional<double> vector_length_use;
  Vectorization vectorization = Vectorization::nothing_to_vectorize;
  std::optional<std::uint32_t> vector_bits;  ///< The width at which most packed instructions work.
  std::string element_type;                  ///< What most of the work is on: "f64", "i32"; may be empty.
};

/// What one instruction costs on one core.
struct InstructionTiming {
  double slots = 0;               ///< Front-end slots; 0 for a branch fused with the instruction before it.
  std::optional<double> latency;  ///< From a register input to the result; from the address for a plain load.
  std::vector<double> port_cycles;  ///< Per execution, parallel to CorePrediction::ports.
  bool estimated = false;           ///< The model has no data for it.
  std::string note;                 ///< "fused", "eliminated", "zero idiom"; mostly empty.
};

struct PathPrediction {
  double cycles = 0;
  std::string bottleneck;
  Work work;
};

struct CorePrediction {
  std::string uarch;  ///< "znver3"
  std::string title;  ///< "AMD Zen 3"
  Work work;
  Metrics metrics;

  /// Absent if the core cannot run the loop. Of the members below, only `missing_extensions`, `runs_on` and
  /// `caveats` are then filled.
  std::optional<double> cycles;
  std::vector<std::string> missing_extensions;
  std::vector<std::string> runs_on;  ///< The modelled cores that can run it.

  std::string bottleneck;      ///< The name of the first bound.
  std::vector<Bound> bounds;   ///< Highest first.
  double scheduling_loss = 0;  ///< How much of `cycles` comes on top of the highest bound, from simulation.
  std::optional<double> flops_per_cycle;
  std::optional<double> peak_flops_per_cycle;  ///< Of one core, in the loop's main precision.
  std::optional<double> share_of_peak;         ///< 0 to 1.
  std::vector<std::string> ports;
  std::vector<double> port_cycles;         ///< Busy cycles of each port under the best assignment.
  std::vector<InstructionTiming> timings;  ///< Parallel to LoopAnalysis::assembly; empty unless asked for.
  std::vector<PathPrediction> paths;       ///< Parallel to LoopAnalysis::paths.
  WhatIfTable what_ifs;
  MemoryLevels memory;  ///< For the threads and the clock of the report.
  std::vector<Caveat> caveats;
};

struct AssemblyLine {
  Address address = 0;
  std::string text;
  bool starts_block = false;
};

struct PathSummary {
  std::vector<Address> blocks;  ///< Where each block starts, from the header on.
  double weight = 0;            ///< The weights of a loop's paths add up to 1.
};

struct LoopAnalysis {
  std::vector<AssemblyLine> assembly;  ///< The loop's own blocks, without nested loops.
  std::vector<PathSummary> paths;      ///< Those analysed.
  double path_count = 0;               ///< All that there are; a double, since it can be astronomic.
  bool weighted_by_samples = false;
  bool weighted_by_counts = false;
  SharedList<CorePrediction> cores;  ///< In the order asked for.
  std::vector<Caveat> caveats;       ///< Those that hold on every core.
};

}  // namespace cqa
