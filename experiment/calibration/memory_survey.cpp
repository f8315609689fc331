#include "experiment/calibration/memory_survey.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "probe/kernel.h"
#include "uarch-models/memory_hierarchy.h"

namespace cqa {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t mib = std::uint64_t{1} << 20U;
constexpr std::uint64_t least_dram_bytes = 256 * mib;
constexpr std::uint64_t most_dram_bytes = 4096 * mib;
/// A smaller virtual machine is not taken for a socket, whatever the base model says.
constexpr unsigned fewest_virtual_cores = 16;

/// Enough to miss caches of `cached` bytes, within half of the spare memory; else 0.
std::uint64_t dram_bytes(std::uint64_t cached, const SocketTopology& socket) {
  const std::uint64_t bytes =
      std::min({std::max(8 * cached, least_dram_bytes), most_dram_bytes, socket.spare_bytes / 2});
  return bytes >= 3 * cached ? bytes : 0;
}

bool is_whole_socket(const SocketTopology& socket, const CoreModel& base) {
  if (socket.cpus.size() != socket.cores) return false;
  return socket.is_bare_metal ||
         socket.cores >= std::max(fewest_virtual_cores, base.hierarchy ? base.hierarchy->dram().cores : 0);
}

StreamRates rates_of(const StreamTimes& time) {
  using enum StreamKernel;
  const double read = time[load] / 2;
  const double stored_alone = time[store] / 2;
  // Stores cost differently alone and beside loads, and real loops have both.
  const double written = (stored_alone + std::max(time[copy] - read, stored_alone / 2)) / 2;
  return {.read = 1 / read,
          .written = 1 / written,
          .updated = 2 / time[update],
          .non_temporal = time[non_temporal] > 0 ? 1 / time[non_temporal] : 0,
          .strided = 1 / time[strided],
          .lone = 1 / time[load_one]};
}

/// The first cache that is clearly slower than in the base model. On a shared host, a core can be so for many
/// seconds, and in one level alone.
std::optional<std::string> slow_cache(const MemorySurvey& survey, const CoreModel& base) {
  constexpr double least_share = 0.9;
  if (!base.hierarchy) return std::nullopt;
  for (std::size_t level = 0; level + 1 < std::min(survey.alone.size(), base.hierarchy->levels.size());
       ++level) {
    const StreamRates measured = rates_of(survey.alone[level]);
    const HierarchyLevel& known = base.hierarchy->levels[level];
    // Of L1, only `read` is meant. Beyond it, an estimate says too little.
    if (level > 0 && known.one_core.estimated) continue;
    if (measured.read < least_share * known.one_core.read ||
        (level > 0 && measured.strided < least_share * known.one_core.strided))
      return known.name;
  }
  return std::nullopt;
}

std::string rates_text(const StreamRates& rates, bool is_dram, double factor = 1) {
  const auto spelt = [&](double rate) {
    return fmt::format("{:.4g}", std::clamp(rate * factor, 0.001, 9999.0));
  };
  return fmt::format(
      "{{ source = \"{}\", read = {}, written = {}, updated = {}, strided = {}, lone = {}{} }}",
      rates.estimated ? "estimated" : "calibration", spelt(rates.read), spelt(rates.written),
      spelt(rates.updated), spelt(rates.strided), spelt(rates.lone),
      is_dram ? ", non_temporal = " + spelt(rates.non_temporal) : "");
}

/// The cores of an L3 are not timed together, since their L2 caches can hold as much as it does. They lose as
/// much to each other as in the base model.
std::string shared_l3(const SocketTopology& socket, StreamRates rates, const CoreModel& base) {
  std::string text = fmt::format("cores = {}\n", socket.l3_cores);
  if (!base.hierarchy) return text;
  const auto l3 = std::ranges::find(base.hierarchy->levels, "L3", &HierarchyLevel::name);
  if (l3 == base.hierarchy->levels.end() || !l3->saturated) return text;
  const double efficiency = l3->saturated->read / (l3->one_core.read * l3->cores);
  rates.estimated = true;
  return text + fmt::format("saturated = {}\n",
                            rates_text(rates, false, std::max(1.0, efficiency * socket.l3_cores)));
}

std::string socket_sentence(const MemorySurvey& survey, const CoreModel& base, bool is_whole) {
  const std::size_t cores = survey.socket.cpus.size();
  const std::string_view fallback = base.hierarchy && base.hierarchy->dram().saturated
                                        ? "the socket's bandwidth is the base model's"
                                        : "the model has no bandwidth of the socket";
  if (!survey.together) {
    std::string_view cause = "Other work kept the cores from being timed together";
    if (survey.bytes_together == 0) cause = "There is too little memory to time the cores together";
    return fmt::format("{}, so {}.", cores == 1 ? "Only one core may be used" : cause, fallback);
  }
  const double rate = rates_of(*survey.together).read;
  if (is_whole) return fmt::format("The socket's {} cores read {:.1f} GB/s from DRAM.", cores, rate);
  return fmt::format("{} cores read {:.1f} GB/s together. They {} a whole socket, so {}.", cores, rate,
                     cores < survey.socket.cores ? "are not" : "may not be", fallback);
}

}  // namespace

MemorySurvey plan_memory_survey(SocketTopology socket, const CoreModel& base) {
  for (std::size_t level = 0; level < 2 && base.hierarchy; ++level) {
    if (socket.cache_bytes[level] == 0)
      socket.cache_bytes[level] = static_cast<std::uint64_t>(base.hierarchy->levels[level].bytes.value_or(0));
  }
  const auto [l1, l2, l3] = socket.cache_bytes;
  if (l1 == 0 || l2 == 0 || socket.cpus.empty()) throw Refusal("Linux does not tell the sizes of the caches");
  // A cache in the interconnect may be hidden from Linux.
  const std::uint64_t last_level = l3 > 0 ? l3 : 32 * mib;
  const std::uint64_t bytes_alone = dram_bytes(l2 + last_level, socket);
  if (bytes_alone == 0) throw Refusal("too little memory is free to outgrow the caches");

  MemorySurvey survey{.sets = {{l1 / 2}, {l2 * 3 / 8}}};
  if (l3 > 0) {
    const auto middle =
        static_cast<std::uint64_t>(std::sqrt(static_cast<double>(l2) * static_cast<double>(l3)));
    survey.sets.push_back({std::max(middle, 2 * l2)});
  }
  survey.sets.push_back({bytes_alone, l2 + last_level});
  const std::uint64_t cores = socket.cpus.size();
  const std::uint64_t l3_count = socket.l3_cores == 0 ? 1 : std::max(1U, socket.cores / socket.l3_cores);
  survey.bytes_together = dram_bytes((cores * l2) + (std::min(cores, l3_count) * last_level), socket);
  survey.socket = std::move(socket);
  return survey;
}

void time_memory_survey(MemorySurvey& survey, const CoreModel& base, std::chrono::milliseconds patience) {
  const std::vector<unsigned>& cpus = survey.socket.cpus;
  constexpr std::size_t most_attempts = 6;
  const auto duration = std::min(patience, 3000ms);
  const auto last_start = std::chrono::steady_clock::now() + patience - duration;
  // The first CPU tends to get the interrupts.
  survey.alone = time_streams_alone(cpus.back(), survey.sets, duration);
  for (std::size_t attempt = 1; attempt < most_attempts && slow_cache(survey, base); ++attempt) {
    if (std::chrono::steady_clock::now() >= last_start) break;
    const std::vector<StreamTimes> again =
        time_streams_alone(cpus[cpus.size() - 1 - (attempt % cpus.size())], survey.sets, duration);
    for (std::size_t set = 0; set < again.size(); ++set) {
      for (const StreamKernel kernel : stream_kernels)
        survey.alone[set][kernel] = std::min(survey.alone[set][kernel], again[set][kernel]);
    }
  }
  if (cpus.size() > 1 && survey.bytes_together > 0)
    survey.together = time_streams_together(cpus, survey.bytes_together);
}

MemoryFit fit_memory_survey(const MemorySurvey& survey, const CoreModel& base) {
  const SocketTopology& socket = survey.socket;
  const bool is_whole = is_whole_socket(socket, base);
  std::string tables = "\n# Rates are in bytes a cycle for the caches, and in GB/s for DRAM.\n[hierarchy]\n";
  if (!base.hierarchy) tables += "source = \"estimated\"\n";
  std::vector<std::string> cache_rates;
  for (std::size_t level = 0; level + 1 < survey.alone.size(); ++level) {
    const StreamRates rates = rates_of(survey.alone[level]);
    tables += fmt::format("\n[hierarchy.l{}]\nsource = \"calibration\"\nkib = {}\none_core = {}\n", level + 1,
                          socket.cache_bytes[level] / 1024, rates_text(rates, false));
    if (level == 2 && is_whole && socket.l3_cores > 0) tables += shared_l3(socket, rates, base);
    cache_rates.push_back(
        fmt::format("{:.1f}{} from L{}", rates.read, level == 0 ? " bytes a cycle" : "", level + 1));
  }
  const StreamRates dram = rates_of(survey.alone.back());
  const std::string about_socket = socket_sentence(survey, base, is_whole);
  tables += fmt::format("\n# {}\n[hierarchy.dram]\nsource = \"calibration\"\none_core = {}\n", about_socket,
                        rates_text(dram, true));
  if (is_whole && survey.together) {
    StreamRates saturated = rates_of(*survey.together);
    saturated.lone = saturated.read;
    tables += fmt::format("cores = {}\nsaturated = {}\n", socket.cores, rates_text(saturated, true));
  }
  const std::optional<std::string> slow = slow_cache(survey, base);
  const std::string doubt =
      slow ? *slow +
                 " is slower than in the base model. If this is that core, other work slowed it: try again.\n"
           : "";
  return {tables, fmt::format("One core reads {}, and {:.1f} GB/s from DRAM.\n{}{}\n",
                              fmt::join(cache_rates, ", "), dram.read, doubt, about_socket)};
}

}  // namespace cqa
