#include "probe/stream_timer.h"

#include <sched.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <ctime>
#include <functional>
#include <future>
#include <memory>
#include <numeric>

#include "disasm/assembler.h"
#include "probe/core_clock.h"
#include "probe/host.h"
#include "probe/kernel.h"

namespace cqa {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::uint64_t line_bytes = 64;
constexpr std::uint64_t page_bytes = 4096;
/// Between the two arrays, so that their lines do not compete for the same sets.
constexpr std::uint64_t skew = 17 * line_bytes;
/// What a window moves: a fraction of a millisecond.
constexpr std::uint64_t window_bytes = std::uint64_t{2} << 20U;
constexpr unsigned windows_a_turn = 8;
constexpr double quantile = 0.02;

double nanoseconds(Clock::duration time) {
  return std::chrono::duration<double, std::nano>(time).count();
}

/// Pages of the default size, as a program gets from malloc.
class AnonymousPages {
 public:
  explicit AnonymousPages(std::uint64_t bytes)
      : bytes_(bytes),
        start_(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    if (start_ == MAP_FAILED) throw Refusal("{} MiB could not be allocated", 1 + (bytes >> 20U));
  }
  AnonymousPages(const AnonymousPages&) = delete;
  AnonymousPages& operator=(const AnonymousPages&) = delete;
  ~AnonymousPages() { munmap(start_, bytes_); }

  char* data() const { return static_cast<char*>(start_); }
  std::uint64_t size() const { return bytes_; }

 private:
  std::uint64_t bytes_;
  void* start_;
};

unsigned widest_vector_bits() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return 512;
  if (__builtin_cpu_supports("avx")) return 256;
#endif
  return 128;
}

class StreamCode {
 public:
  StreamCode() {
    const Isa isa = this_host().isa;
    for (const StreamKernel kernel : stream_kernels)
      std::ranges::copy(assemble_code(isa, stream_kernel_source(isa, kernel, widest_vector_bits())),
                        at(kernel));
    __builtin___clear_cache(pages_.data(), pages_.data() + pages_.size());
    if (!clock_.ghz() || mprotect(pages_.data(), pages_.size(), PROT_READ | PROT_EXEC) != 0)
      throw Refusal("this process may not run code of its own making");
  }

  /// Shares the bytes at `data` out among the kernel's arrays, and returns the bytes that count for
  /// StreamTimes.
  double run(StreamKernel kernel, char* data, std::uint64_t bytes) const {
    const std::uint64_t length = std::max(page_bytes, bytes / arrays_of(kernel) / page_bytes * page_bytes);
    const std::uint64_t steps = length / stream_step;
    reinterpret_cast<void (*)(char*, char*, std::uint64_t)>(at(kernel))(data, data + length + skew, steps);
    return static_cast<double>(kernel == StreamKernel::strided ? steps * line_bytes : length);
  }

  double ghz() const { return clock_.measure(); }

 private:
  char* at(StreamKernel kernel) const {
    return pages_.data() + (page_bytes * static_cast<std::uint64_t>(kernel));
  }

  AnonymousPages pages_{page_bytes * stream_kernels.size()};
  CoreClock clock_;
};

/// Data that is handed out a piece at a time, round and round.
class StreamData {
 public:
  StreamData(std::uint64_t bytes, std::uint64_t piece_bytes)
      : pages_(bytes + (3 * page_bytes)), bytes_(bytes), piece_bytes_(std::min(bytes, piece_bytes)) {}

  /// By the thread that will use it, so that it lies in that thread's NUMA node.
  void fill() const { std::memset(pages_.data(), 1, pages_.size()); }

  double run_next(const StreamCode& code, StreamKernel kernel) {
    const std::uint64_t stride = piece_bytes_ + page_bytes;
    next_ = next_ + stride + piece_bytes_ > bytes_ ? 0 : next_ + stride;
    return code.run(kernel, pages_.data() + next_, piece_bytes_);
  }

  /// Goes over at least `bytes`.
  double run(const StreamCode& code, StreamKernel kernel, std::uint64_t bytes) {
    double counted = 0;
    for (std::uint64_t done = 0; done < bytes; done += piece_bytes_) counted += run_next(code, kernel);
    return counted;
  }

 private:
  AnonymousPages pages_;
  std::uint64_t bytes_;
  std::uint64_t piece_bytes_;
  std::uint64_t next_ = 0;
};

void pin_to(unsigned cpu) {
  std::vector<cpu_set_t> set((cpu / CPU_SETSIZE) + 1);
  const std::size_t bytes = set.size() * sizeof(cpu_set_t);
  CPU_SET_S(cpu, bytes, set.data());
  if (sched_setaffinity(0, bytes, set.data()) != 0) throw Refusal("no thread could be bound to CPU {}", cpu);
}

/// Runs `job` with the index of each CPU, in a thread that is bound to it.
void run_on(std::span<const unsigned> cpus, const std::function<void(std::size_t)>& job) {
  std::vector<std::future<void>> threads;
  threads.reserve(cpus.size());
  try {
    for (std::size_t index = 0; index < cpus.size(); ++index) {
      threads.push_back(std::async(std::launch::async, [&, index] {
        pin_to(cpus[index]);
        job(index);
      }));
    }
  } catch (const std::system_error&) {
    throw Refusal("its threads could not be started");
  }
  for (std::future<void>& thread : threads) thread.get();
}

/// All the windows of one working set.
class SetTimer {
 public:
  explicit SetTimer(const WorkingSet& set)
      : set_(set), data_(set.bytes, is_cached() ? set.bytes : window_bytes) {
    data_.fill();
  }

  bool is_cached() const { return set_.swept_bytes == 0; }

  void take_turn(const StreamCode& code) {
    for (const StreamKernel kernel : stream_kernels) {
      // Non-temporal stores would put the data out of the cache.
      if (is_cached() && kernel == StreamKernel::non_temporal) continue;
      // The caches must hold this kernel's lines, or it would write back those of the one before.
      data_.run(code, kernel, is_cached() ? 2 * set_.bytes : set_.swept_bytes);
      std::array<double, windows_a_turn> times{};
      const double ghz_before = code.ghz();
      for (double& time : times) {
        const Clock::time_point start = Clock::now();
        const double bytes = data_.run(code, kernel, window_bytes);
        time = nanoseconds(Clock::now() - start) / bytes;
      }
      // A disturbed reading of the clock is too low, and would make the window look fast.
      const double unit = is_cached() ? std::max(ghz_before, code.ghz()) : 1;
      for (const double time : times) windows_[static_cast<std::size_t>(kernel)].push_back(time * unit);
    }
  }

  StreamTimes times() {
    StreamTimes result;
    for (std::size_t kernel = 0; kernel < windows_.size(); ++kernel) {
      std::vector<double>& windows = windows_[kernel];
      if (windows.empty()) continue;
      std::ranges::sort(windows);
      result.times[kernel] =
          windows[static_cast<std::size_t>(quantile * static_cast<double>(windows.size()))];
    }
    return result;
  }

 private:
  WorkingSet set_;
  StreamData data_;
  std::array<std::vector<double>, stream_kernels.size()> windows_;
};

double thread_nanoseconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (1e9 * static_cast<double>(time.tv_sec)) + static_cast<double>(time.tv_nsec);
}

/// Bytes a nanosecond of all threads, or 0 if they did not have their CPUs. They follow one timetable: first
/// they start and sweep the caches, then they count.
double rate_together(const StreamCode& code, StreamKernel kernel, std::span<const unsigned> cpus,
                     std::span<const std::unique_ptr<StreamData>> data) {
  constexpr auto phase = 25ms;
  constexpr double least_cpu_share = 0.9;
  const Clock::time_point start = Clock::now() + phase;
  std::vector<double> rates(cpus.size());
  std::vector<double> cpu_times(cpus.size());
  run_on(cpus, [&](std::size_t index) {
    while (Clock::now() < start) data[index]->run_next(code, kernel);
    const double cpu_time = thread_nanoseconds();
    const Clock::time_point own_start = Clock::now();
    double bytes = 0;
    while (Clock::now() < start + phase) bytes += data[index]->run_next(code, kernel);
    rates[index] = bytes / nanoseconds(Clock::now() - own_start + 1ns);
    cpu_times[index] = thread_nanoseconds() - cpu_time;
  });
  const double mean_cpu_time =
      std::reduce(cpu_times.begin(), cpu_times.end()) / static_cast<double>(cpus.size());
  return mean_cpu_time < least_cpu_share * nanoseconds(phase) ? 0 : std::reduce(rates.begin(), rates.end());
}

}  // namespace

std::vector<StreamTimes> time_streams_alone(unsigned cpu, std::span<const WorkingSet> sets,
                                            std::chrono::milliseconds duration) {
  const StreamCode code;
  std::vector<StreamTimes> times;
  run_on({&cpu, 1}, [&](std::size_t) {
    std::vector<std::unique_ptr<SetTimer>> timers;
    timers.reserve(sets.size());
    for (const WorkingSet& set : sets) timers.push_back(std::make_unique<SetTimer>(set));
    // The caches do not take turns with DRAM. An L3 that resists scans admits their data again only slowly:
    // on Zen 3, some of it came from DRAM for 10 to 100 passes.
    for (const bool cached : {true, false}) {
      const Clock::time_point end = Clock::now() + (duration / 2);
      for (bool is_first = true; is_first || Clock::now() < end; is_first = false)
        for (const auto& timer : timers)
          if (timer->is_cached() == cached) timer->take_turn(code);
    }
    for (const auto& timer : timers) times.push_back(timer->times());
  });
  return times;
}

std::optional<StreamTimes> time_streams_together(std::span<const unsigned> cpus, std::uint64_t bytes) {
  constexpr int attempts = 3;
  const StreamCode code;
  std::vector<std::unique_ptr<StreamData>> data(cpus.size());
  run_on(cpus, [&](std::size_t index) {
    data[index] =
        std::make_unique<StreamData>(bytes / cpus.size() / page_bytes * page_bytes, window_bytes / 2);
    data[index]->fill();
  });
  StreamTimes result;
  for (const StreamKernel kernel : stream_kernels) {
    double best = 0;
    for (int attempt = 0; attempt < attempts; ++attempt)
      best = std::max(best, rate_together(code, kernel, cpus, data));
    if (best == 0) return std::nullopt;
    result[kernel] = 1 / best;
  }
  return result;
}

}  // namespace cqa
