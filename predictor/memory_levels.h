// Cycles with the data in L2, L3 or DRAM, in the manner of the ECM model. docs/memory-levels.md explains it.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "cfg/data_flow.h"
#include "results/prediction.h"
#include "uarch-models/core_model.h"

namespace cqa {

/// How the machine is used while a loop runs.
struct MachineLoad {
  double threads = 1;  ///< Busy ones, each on a core of its own and all running this loop.
  double ghz = 1;
};

/// `in_l1` is the loop's prediction on `core`, with its cycles. `executions` tells how often each instruction
/// runs in an iteration.
/// `load_cycles` gives what the ports would take for its loads alone.
MemoryLevels predict_memory_levels(const LoopBody& body, const DataFlow& flow,
                                   std::span<const double> executions, const CorePrediction& in_l1,
                                   const std::function<double()>& load_cycles, const CoreModel& core,
                                   const MachineLoad& load);

/// L1, L2, L3 and DRAM, as far as the core has them. Empty if its model gives no bandwidths.
std::vector<LevelBandwidth> level_bandwidths(const CoreModel& core, const MachineLoad& load);

/// The level whose prediction is nearest to `measured_cycles`, if those are far above `l1_cycles` and some
/// level explains them; else null.
const LevelPrediction* fitting_level(const MemoryLevels& memory, double l1_cycles, double measured_cycles);

}  // namespace cqa
