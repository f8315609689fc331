#include "report/text_detail.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/metrics.h"
#include "report/wording.h"

namespace cqa {
namespace {

constexpr double bar_width = 16;
constexpr double least_port_cycles = 0.005;  // Less would be shown as 0.

std::string bar(double value, double full) {
  const double length = full > 0 ? std::ceil(std::clamp(value / full, 0.0, 1.0) * bar_width) : 0;
  std::string text(static_cast<std::size_t>(length), '#');
  return text;
}

/// Numbers the instructions as the assembly does, from 1: "1-4, 7", or "3 > 5 > 6" along a recurrence.
std::string instruction_numbers(const Bound& bound) {
  const bool is_chain = bound.kind == BoundKind::recurrence;
  std::vector<std::uint32_t> indices = bound.instructions;
  if (!is_chain) std::ranges::sort(indices);
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < indices.size(); first = ++last) {
    while (!is_chain && last + 1 < indices.size() && indices[last + 1] <= indices[last] + 1) ++last;
    runs.push_back(std::to_string(indices[first] + 1));
    if (indices[last] != indices[first]) runs.back() += fmt::format("-{}", indices[last] + 1);
  }
  return joined(runs, is_chain ? " > " : ", ");
}

void write_bounds(Page& page, const CorePrediction& core) {
  page.field_table("Bounds", bounds_table(core, core.bounds.size()));
  std::string_view label = "Caused by";
  for (const Bound& bound : core.bounds) {
    if (bound.instructions.empty()) continue;
    page.paragraph(label, fmt::format("{}: instruction{} {}", bound.name,
                                      bound.instructions.size() == 1 ? "" : "s", instruction_numbers(bound)));
    label = "";
  }
}

void write_port_pressure(Page& page, const CorePrediction& core) {
  Table table({{}, {"", Align::right}, {}});
  for (std::size_t port = 0; port < core.port_cycles.size(); ++port) {
    const double busy = core.port_cycles[port];
    if (busy >= least_port_cycles)
      table.add_row({core.ports[port], fmt::format("{:.2f}", busy), bar(busy, *core.cycles)});
  }
  page.field_table("Ports", table);
}

void write_paths(Page& page, const LoopAnalysis& analysis, const CorePrediction& core) {
  Table table({{"Path", Align::right},
               {"Weight", Align::right},
               {"Cycles", Align::right},
               {"Bottleneck"},
               {"Instr", Align::right},
               {"FLOPs", Align::right},
               {"Bytes", Align::right},
               {"Blocks"}});
  for (std::size_t i = 0; i < core.paths.size(); ++i) {
    const PathPrediction& path = core.paths[i];
    std::vector<std::string> blocks;
    for (const Address block : analysis.paths[i].blocks) blocks.push_back(hex(block));
    table.add_row({std::to_string(i + 1), percent(analysis.paths[i].weight * 100),
                   fmt::format("{:.2f}", path.cycles), path.bottleneck, figure(path.work.instructions),
                   figure(path.work.flops), figure(path.work.bytes_loaded + path.work.bytes_stored),
                   joined(blocks, " ")});
  }
  page.blank_line();
  page.table(table, 2);
}

/// Ports with the same load are named together, and a repeated stem once: "ALU0/1/2 0.33, Load0 1".
std::string port_use(const InstructionTiming& timing, const std::vector<std::string>& ports) {
  struct Group {
    std::string cycles;
    std::string names;
    std::string_view stem;
  };
  std::vector<Group> groups;
  for (std::size_t port = 0; port < timing.port_cycles.size(); ++port) {
    if (timing.port_cycles[port] < least_port_cycles) continue;
    const std::string cycles = figure(timing.port_cycles[port]);
    const std::string_view name = ports[port];
    const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    if (groups.empty() || groups.back().cycles != cycles || groups.back().stem != stem || stem == name)
      groups.push_back({cycles, ports[port], stem});
    else
      groups.back().names.append("/").append(name.substr(stem.size()));
  }
  std::vector<std::string> parts;
  parts.reserve(groups.size() + 1);
  for (const Group& group : groups) parts.push_back(group.names + " " + group.cycles);
  if (!timing.note.empty()) parts.push_back("(" + timing.note + ")");
  return joined(parts);
}

std::string source_line(const InstructionOrigin& origin) {
  if (origin.line_in_loop != 0) return std::to_string(origin.line_in_loop);
  return origin.line == 0 ? "" : fmt::format("{}:{}", base_name(origin.file), origin.line);
}

std::string instruction_text(const AssemblyLine& line, const InstructionOrigin& origin) {
  return origin.callee.empty() ? line.text : fmt::format("{} <{}>", line.text, shortened(origin.callee, 30));
}

/// The front end is taken up by every instruction, so marking them would point at nothing.
std::vector<bool> bottleneck_instructions(const CorePrediction& core, std::size_t count) {
  std::vector<bool> marked(count);
  if (core.bounds.empty() || core.bounds.front().kind == BoundKind::front_end) return marked;
  for (const std::uint32_t index : core.bounds.front().instructions) marked[index] = true;
  return marked;
}

}  // namespace

Table bounds_table(const CorePrediction& core, std::size_t limit) {
  Table table({{}, {"", Align::right}, {}, {}});
  for (const Bound& bound : std::span(core.bounds).first(std::min(limit, core.bounds.size())))
    table.add_row({bound.name, fmt::format("{:.2f}", bound.cycles),
                   bar(bound.cycles, core.bounds.front().cycles), bound.detail});
  if (core.scheduling_loss >= 0.005)
    table.add_row(
        {"scheduling", fmt::format("+{:.2f}", core.scheduling_loss), "", "on top of the highest bound"});
  return table;
}

void write_assembly(Page& page, const LoopReport& loop, const CorePrediction& core) {
  const std::vector<AssemblyLine>& assembly = loop.analysis.assembly;
  const std::vector<bool> marked = bottleneck_instructions(core, assembly.size());
  Table table({{},
               {"#", Align::right},
               {"Address"},
               {"Line", Align::right},
               {"Instruction"},
               {"Latency", Align::right},
               {"Port cycles"}});
  bool any_estimate = false;
  for (std::size_t i = 0; i < assembly.size(); ++i) {
    const AssemblyLine& line = assembly[i];
    const InstructionTiming timing = core.timings.empty() ? InstructionTiming{} : core.timings[i];
    any_estimate = any_estimate || timing.estimated;
    table.add_row(
        {marked[i] ? "*" : "", std::to_string(i + 1), hex(line.address) + (line.starts_block ? ":" : ""),
         source_line(loop.origins[i]), instruction_text(line, loop.origins[i]),
         (timing.estimated ? "~" : "") + (timing.latency ? figure(*timing.latency) : ""),
         port_use(timing, core.ports)},
        marked[i] ? Emphasis::key : Emphasis::none);
  }
  page.blank_line();
  page.table(table, 2);
  std::vector<std::string> legend;
  if (std::ranges::count(marked, true) > 0) legend.push_back("* bottleneck (" + core.bottleneck + ")");
  if (any_estimate) legend.emplace_back("~ estimated timing");
  if (!legend.empty()) page.line("  " + joined(legend, "   "), Emphasis::faint);
}

void write_detail(Page& page, const LoopReport& loop) {
  const std::vector<CorePrediction>& cores = loop.analysis.cores.items();
  for (const CorePrediction& core : cores) {
    if (!core.cycles) continue;
    page.blank_line();
    if (cores.size() > 1) page.line(fmt::format("  On {} ({})", core.title, core.uarch), Emphasis::heading);
    write_bounds(page, core);
    write_port_pressure(page, core);
    if (core.paths.size() > 1) write_paths(page, loop.analysis, core);
    write_assembly(page, loop, core);
    write_metrics(page, core);
  }
  if (std::ranges::none_of(cores, [](const CorePrediction& core) { return core.cycles.has_value(); })) {
    write_assembly(page, loop, cores.front());
    write_metrics(page, cores.front());
  }
}

}  // namespace cqa
