// The cache lines that a loop's streams move in an iteration.
//
// Accesses are folded onto one step of their stream, so that `a[i-1]`, `a[i]` and `a[i+1]` touch the same
// bytes. What moves is the step, less the whole lines that fit into the gaps between those bytes.
#pragma once

#include <span>
#include <vector>

#include "cfg/data_flow.h"
#include "results/memory_levels.h"

namespace cqa {

struct StreamTraffic {
  LineTraffic lines;
  double skipped = 0;  ///< Bytes of the whole lines that it steps over.
};

double total_bytes(const LineTraffic& traffic);
LineTraffic sum_of(std::span<const StreamTraffic> streams);

/// What to assume of a stream whose step the code does not show.
enum class Spacing : std::uint8_t { consecutive, scattered };

class TrafficCounter {
 public:
  /// `executions` tells how often each instruction of the body runs in an iteration.
  TrafficCounter(const LoopBody& body, const DataFlow& flow, std::span<const double> executions,
                 unsigned vector_bits);

  bool has_streams() const { return !walks_.empty() || !unknown_.empty(); }
  /// Those whose step the code does not show.
  std::vector<StrideKind> unknown_kinds() const;

  /// What comes from beyond a cache of `cache_bytes`. An access that trails another one of its stream, as the
  /// rows of a stencil do, finds its line in that cache unless too much has passed through since.
  std::vector<StreamTraffic> beyond(double cache_bytes, Spacing spacing) const;

  struct Touch {
    std::int64_t offset = 0;
    std::int64_t size = 0;
    double loads = 0;  ///< In an iteration.
    double stores = 0;
  };

 private:
  struct Walk {
    std::int64_t step = 0;       ///< Positive.
    std::vector<Touch> touches;  ///< By offset.
    bool non_temporal = false;
    std::uint32_t place = 0;  ///< Offsets compare between walks with the same place and step.
  };
  struct UnknownWalk {
    const Stream* stream = nullptr;
    Touch busiest;
  };

  void join_stencil_rows();

  std::vector<Walk> walks_;
  std::vector<UnknownWalk> unknown_;
};

}  // namespace cqa
