// What a loop would cost after a change: its instructions are rewritten, and predicted like any others.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "predictor/alignments.h"
#include "predictor/what_if/changes.h"
#include "results/what_if.h"

namespace cqa {

struct WhatIfBasis;

struct WhatIfAnswer {
  Changes changes;
  WhatIf result;
  Alignments alignments;
};

/// What has been worked out for one loop on one core, or for copies that are timed like it. Safe to share
/// between threads.
class WhatIfAnswers {
 public:
  /// For the copy that begins at `start`.
  std::optional<WhatIfAnswer> find(const Changes& changes, Address start) const;
  void add(const WhatIfAnswer& answer);

 private:
  mutable std::mutex mutex_;
  std::vector<WhatIfAnswer> answers_;
};

/// The what-ifs of one loop on one core. Nothing is worked out until it is asked for, and nothing twice.
class WhatIfs {
 public:
  /// `make_basis` is called once an answer is missing. `answers`, and all that the basis points to, must
  /// outlive this. The loop begins at `start`.
  WhatIfs(std::function<WhatIfBasis()> make_basis, WhatIfAnswers& answers, Address start);
  ~WhatIfs();

  WhatIf predict(const Changes& changes);
  /// The five of every report.
  WhatIfTable table();
  /// At which all answers so far hold, provided that the loop itself is timed alike.
  Alignments alignments() const { return alignments_; }

 private:
  const WhatIfBasis& basis();

  std::function<WhatIfBasis()> make_basis_;
  std::unique_ptr<WhatIfBasis> basis_;
  WhatIfAnswers* answers_;
  Address start_;
  Alignments alignments_;
};

}  // namespace cqa
