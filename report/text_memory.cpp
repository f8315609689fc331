#include "report/text_memory.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/wording.h"

namespace cqa {
namespace {

std::string cycles_of(const LevelPrediction& level) {
  const std::string lowest = fmt::format("{:.1f}", level.cycles);
  const std::string highest = fmt::format("{:.1f}", level.scattered_cycles.value_or(level.cycles));
  return highest == lowest ? lowest : lowest + "-" + highest;
}

/// "2.0 cycles from L2, 3.5 from L3, 12.1 from DRAM (0.8 GFLOP/s)"
std::string summary_line(const MemoryLevels& memory) {
  std::vector<std::string> parts;
  parts.reserve(memory.levels.size());
  for (const LevelPrediction& level : memory.levels)
    parts.push_back(
        fmt::format("{}{} from {}", cycles_of(level), parts.empty() ? " cycles" : "", level.name));

  const LevelPrediction& last = memory.levels.back();
  std::vector<std::string> remarks;
  if (last.gflops)
    remarks.push_back(
        fmt::format("{}{} GFLOP/s", last.scattered_cycles ? "up to " : "", figure(*last.gflops)));
  if (last.saturated) remarks.emplace_back("saturated");
  const bool estimated = std::ranges::any_of(memory.levels, &LevelPrediction::estimated);
  return joined(parts) + (remarks.empty() ? "" : " (" + joined(remarks) + ")") +
         (estimated ? "; estimated" : "");
}

std::string traffic_line(const LineTraffic& traffic) {
  std::vector<std::string> parts;
  const auto add = [&](double bytes, std::string_view what) {
    if (bytes > 0) parts.push_back(fmt::format("{} {}", figure(bytes), what));
  };
  add(traffic.read, "read");
  add(traffic.written, "written");
  add(traffic.updated, "updated in place");
  add(traffic.non_temporal, "written past the caches");
  return "bytes of cache lines in an iteration: " + joined(parts);
}

std::string limit_of(const LevelPrediction& level) {
  const std::string limit = !level.limits          ? "the core"
                            : level.by_write_backs ? "loads and write-backs in L1"
                            : level.saturated      ? "shared bandwidth"
                                                   : "one core's bandwidth";
  return limit + (level.estimated ? " (estimated bandwidth)" : "");
}

void write_table(Page& page, const MemoryLevels& memory) {
  Table table({{"Data in"},
               {"Cycles", Align::right},
               {"GFLOP/s", Align::right},
               {"Bytes moved", Align::right},
               {"Limited by"}});
  for (const LevelPrediction& level : memory.levels) {
    table.add_row({level.name, cycles_of(level),
                   level.gflops ? (level.scattered_cycles ? "up to " : "") + figure(*level.gflops) : "",
                   figure(level.bytes), limit_of(level)});
  }
  page.table(table, 4);
}

}  // namespace

void write_memory_levels(Page& page, const LoopReport& loop, bool detail) {
  const std::vector<CorePrediction>& cores = loop.analysis.cores.items();
  std::string_view label = "Memory";
  const MemoryLevels* shown = nullptr;
  for (const CorePrediction& core : cores) {
    if (core.memory.latency_bound) {
      page.paragraph(label, joined(core.memory.assumptions, " "));
      return;
    }
    if (core.memory.levels.empty()) continue;
    const std::string name = cores.size() > 1 ? core.uarch + ": " : "";
    page.field(label, name + (detail ? traffic_line(core.memory.traffic) : summary_line(core.memory)));
    if (detail) write_table(page, core.memory);
    if (shown == nullptr) shown = &core.memory;
    label = "";
  }
  if (shown != nullptr && !shown->assumptions.empty()) page.paragraph("", joined(shown->assumptions, " "));
}

}  // namespace cqa
