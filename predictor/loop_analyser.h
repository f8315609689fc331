// The predictor's front door: a decoded loop in, cycles and metrics out.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cfg/data_flow.h"
#include "cfg/loop_body.h"
#include "predictor/memory_levels.h"
#include "predictor/what_if/what_ifs.h"
#include "results/prediction.h"
#include "uarch-models/core_model.h"

namespace cqa {

class AnalysisMemo;

struct AnalysisOptions {
  /// Samples in each of the body's blocks, to weigh the paths by. If empty, all paths weigh the same.
  std::span<const double> block_samples;
  /// Also the work of each path by itself.
  bool instruction_timings = true;
  /// Parallel to the cores. If empty, no memory levels are predicted.
  std::span<const MachineLoad> loads;
  /// How often each block ran. This goes before the samples.
  std::span<const double> block_counts;
  /// Leaves out the data flow, and with it vectorization, metrics, memory levels and what-ifs.
  bool cycles_only = false;
  /// Blocks that only set errno. Without samples or counts, they are taken never to run.
  std::span<const std::uint32_t> errno_blocks;
  /// Otherwise the lines of the assembly have only their addresses.
  bool assembly_text = true;
};

/// Caches instruction costs, so each thread needs its own. The cores are shared, and must outlive it.
class LoopAnalyser {
 public:
  /// Analysers that share a memo take over each other's results. Without one, it has its own.
  explicit LoopAnalyser(std::span<const CoreModel> cores, std::shared_ptr<AnalysisMemo> memo = nullptr);
  ~LoopAnalyser();

  LoopAnalysis analyse(const LoopBody& body, const AnalysisOptions& options = {});

  // Of the body that was analysed last, which must still exist; not after `cycles_only`.
  /// Null if the core cannot run it.
  WhatIfs* what_ifs(std::size_t core);
  const DataFlow& data_flow(std::size_t core = 0) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cqa
