// Times streaming kernels on data of a given size, on one core or on many. The kernels are cqa's own, so they
// run in this process. Both functions throw Refusal if they cannot get the memory or the threads.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "disasm/stream_kernels.h"

namespace cqa {

/// By StreamKernel: the time for one byte of each of its arrays. For the strided one, for a byte of the lines
/// that it reads.
struct StreamTimes {
  std::array<double, stream_kernels.size()> times{};

  double& operator[](StreamKernel kernel) { return times[static_cast<std::size_t>(kernel)]; }
  double operator[](StreamKernel kernel) const { return times[static_cast<std::size_t>(kernel)]; }
};

struct WorkingSet {
  std::uint64_t bytes = 0;
  /// For data that is meant to come from DRAM, the size of the caches that it must sweep; else 0.
  std::uint64_t swept_bytes = 0;
};

/// Parallel to `sets`: in core cycles for a cache, and in nanoseconds for DRAM. The kernels take turns in
/// short windows, and a low quantile counts, since other users of the machine only ever add time.
/// Non-temporal stores are timed only for DRAM.
std::vector<StreamTimes> time_streams_alone(unsigned cpu, std::span<const WorkingSet> sets,
                                            std::chrono::milliseconds duration);

/// In nanoseconds, with `bytes` shared out among `cpus`. Absent if other work took a part of those CPUs'
/// time.
std::optional<StreamTimes> time_streams_together(std::span<const unsigned> cpus, std::uint64_t bytes);

}  // namespace cqa
