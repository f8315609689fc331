// What a loop would cost if its arrays came from a lower level of memory than L1.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cqa {

/// What one level of memory delivers to a certain number of busy threads.
struct LevelBandwidth {
  std::string name;                           ///< "L1", "L2", "L3" or "DRAM".
  double gb_per_second = 0;                   ///< To all the threads together, if they only read.
  std::optional<double> capacity_per_thread;  ///< Bytes; absent for DRAM.
  bool saturated = false;  ///< The threads share a limit that is below the sum of their own.
  bool estimated = false;  ///< The model's figures for this level are estimates.
};

/// One iteration, with all the loop's arrays in one level. No figure is below the L1 prediction.
struct LevelPrediction {
  std::string name;  ///< "L2", "L3" or "DRAM".
  /// Of each thread. Where the code does not show how addresses move, they are taken to be consecutive.
  double cycles = 0;
  /// If instead each such access touched a line of its own. Absent if all addresses are known.
  std::optional<double> scattered_cycles;
  std::optional<double> gflops;  ///< Of all threads, at `cycles`. Absent without FLOPs.
  double bytes = 0;              ///< Moved from and to this level, at `cycles`.
  bool limits = false;           ///< Moving the data makes the loop at least 5% slower than in L1.
  bool saturated = false;        ///< The limit is the bandwidth that the threads share.
  bool by_write_backs = false;   ///< It is the loads, which write-backs from L1 hold up.
  bool estimated = false;        ///< The model's figures for this level are estimates.
};

/// The bytes of whole cache lines that an iteration moves on average, by what it does with them.
struct LineTraffic {
  double read = 0;
  double written = 0;       ///< Fetched only to be overwritten (write-allocate), and written back.
  double updated = 0;       ///< Read, and written back.
  double non_temporal = 0;  ///< Written straight to DRAM.
};

struct MemoryLevels {
  /// Nearest first. Empty if the loop streams through no array, or the model has no bandwidths.
  std::vector<LevelPrediction> levels;
  LineTraffic traffic;
  std::vector<std::string> assumptions;  ///< What the code does not show, in sentences.
  /// Each address waits for the load before it, so bandwidths say nothing, and `levels` is empty.
  bool latency_bound = false;
};

}  // namespace cqa
