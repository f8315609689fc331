// What the analyses of many loops can take over from each other. Libraries hold the same loop many times,
// once for each core type or template instance, and different loops often look alike to the simulation.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "cfg/body_fingerprint.h"
#include "cfg/data_flow.h"
#include "predictor/memo.h"
#include "predictor/what_if/what_ifs.h"
#include "results/prediction.h"

namespace cqa {

struct SimulationResult;

struct KnownFlow {
  DataFlow flow;
  Fingerprint fingerprint;
};

/// An analysis without what names its place: the assembly and the blocks of the paths.
struct KnownLoop {
  LoopAnalysis analysis;
  std::vector<std::unique_ptr<WhatIfAnswers>> what_ifs;  ///< By core.
  // Which copies of the loop it holds for.
  Alignments alignments;
  Fingerprint with_prologue;   ///< Of the body that was analysed.
  bool needs_prologue = true;  ///< That showed something about its addresses.
};

/// Safe to share between threads. It tells cores apart by their addresses, so it must not be used once they
/// are gone.
class AnalysisMemo {
 public:
  AnalysisMemo();
  ~AnalysisMemo();

  /// `code` is the fingerprint of `body`.
  std::shared_ptr<const KnownFlow> data_flow(const LoopBody& body, const BodyFingerprint& code,
                                             unsigned vector_bits);

  /// The first of the analyses under `key` that `fits`. If there is none, it is made and remembered.
  std::shared_ptr<const KnownLoop> loop(Fingerprint key, const std::function<bool(const KnownLoop&)>& fits,
                                        const std::function<std::shared_ptr<const KnownLoop>()>& make);

  Memo<SimulationResult>& simulations() { return *simulations_; }

 private:
  Memo<std::shared_ptr<const KnownFlow>> flows_;
  Memo<std::shared_ptr<const KnownLoop>> loops_;
  std::unique_ptr<Memo<SimulationResult>> simulations_;
};

}  // namespace cqa
