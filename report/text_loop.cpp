#include "report/text_loop.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "report/metrics.h"
#include "report/profile/overview_text.h"
#include "report/run_wording.h"
#include "report/source_loop.h"
#include "report/text_advice.h"
#include "report/text_detail.h"
#include "report/text_memory.h"
#include "report/text_what_if.h"
#include "report/wording.h"

namespace cqa {
namespace {

constexpr std::size_t name_width = 70;
constexpr std::size_t bounds_in_summary = 4;
constexpr std::size_t call_sites_in_summary = 3;

std::string name_at(ReportDepth depth, const std::string& function) {
  return depth == ReportDepth::detail ? function : shortened(function, name_width);
}

std::string whole_percent(double ratio) {
  return fmt::format("{:.0f}%", ratio * 100);
}

bool shapes_loops(std::string_view flag) {
  static constexpr auto topics = std::to_array<std::string_view>(
      {"-march=", "-mcpu=", "-mtune=", "math", "vector", "unroll", "openmp", "-flto", "-ffp-", "aliasing"});
  return flag.starts_with("-O") || std::ranges::any_of(topics, [&](std::string_view topic) {
           return flag.find(topic) != std::string::npos;
         });
}

/// -march=native alone is recorded as a hundred flags, so a long list keeps those that shape loops.
std::string main_flags(const std::vector<std::string>& flags) {
  std::string all = joined(flags, " ");
  if (all.size() <= name_width) return all;
  const auto is_machine_flag = [](const std::string& flag) { return flag.starts_with("-m"); };
  const bool few_machine_flags = std::ranges::count_if(flags, is_machine_flag) <= 8;
  std::vector<std::string> kept;
  for (const std::string& flag : flags)
    if (shapes_loops(flag) || (few_machine_flags && is_machine_flag(flag))) kept.push_back(flag);
  if (kept.size() < flags.size()) kept.push_back(fmt::format("(and {} more)", flags.size() - kept.size()));
  return joined(kept, " ");
}

std::string compiler_line(const CompilerInfo& compiler) {
  if (compiler.name.empty()) return compiler.producer;
  const std::string name = compiler.name + " " + compiler.version;
  if (compiler.flags.empty()) return name + " (flags not recorded)";
  return name + " " + main_flags(compiler.flags);
}

void write_all_flags(Page& page, const std::vector<std::string>& flags) {
  const std::string all = joined(flags, " ");
  if (all == main_flags(flags)) return;
  page.blank_line();
  page.paragraph("All flags", all);
}

std::string nesting_line(const LoopReport& loop) {
  if (loop.is_function) return fmt::format("entry at {}, no loops", hex(loop.header));
  std::string text =
      fmt::format("header at {}, {}", hex(loop.header), loop.innermost ? "innermost" : "outer");
  if (loop.parent) text += fmt::format(", at depth {} inside loop {}", loop.depth, *loop.parent);
  if (!loop.children.empty()) {
    std::vector<std::string> ids;
    ids.reserve(loop.children.size());
    for (const std::uint32_t child : loop.children) ids.push_back(std::to_string(child));
    text += fmt::format(", holds loop{} {}", ids.size() == 1 ? "" : "s", first_few(ids, 6));
  }
  if (loop.irreducible) text += ", irreducible (it has several entries)";
  return text;
}

void write_source(Page& page, const LoopSource& source, ReportDepth depth) {
  const bool names_function = !source.inlined_at.empty() && !source.function.empty();
  page.field("Source", line_range(source.file, source) +
                           (names_function ? " in " + name_at(depth, source.function) : ""));
  const std::size_t count = source.inlined_at.size();
  const std::size_t shown = depth == ReportDepth::detail ? count : std::min(count, call_sites_in_summary);
  // Of a long chain, the outer call sites are the user's own code.
  if (shown < count)
    page.field("Inlined at",
               fmt::format("({} further in)", counted(static_cast<double>(count - shown), "call site")));
  for (std::size_t i = count - shown; i < count; ++i) {
    const SourceFrame& site = source.inlined_at[i];
    page.field(i == 0 ? "Inlined at" : "",
               fmt::format("{}:{} in {}", base_name(site.file), site.line, name_at(depth, site.function)));
  }
}

void write_location(Page& page, const LoopReport& loop, ReportDepth depth) {
  const std::string title =
      loop.is_function ? "Function " : fmt::format("Loop {} in ", loop_label(loop.module, loop.id));
  const std::string of_module = loop.is_function && !loop.module.empty() ? " of " + loop.module : "";
  page.line(title + name_at(depth, loop.function) + of_module, Emphasis::heading);
  if (loop.source) write_source(page, *loop.source, depth);
  write_source_text(page, loop);
  write_group(page, loop);
  page.field("Code", nesting_line(loop));
  if (loop.compiler) page.paragraph("Compiler", compiler_line(*loop.compiler));
  if (!loop.time) return;
  std::string time = percent(loop.time->coverage) + " of the time";
  if (loop.time->samples)
    time += fmt::format(" ({})", counted(static_cast<double>(*loop.time->samples), "sample"));
  if (!loop.innermost) time += fmt::format(", {} with nested loops", percent(loop.time->inclusive_coverage));
  page.field("Coverage", time);
}

std::string cores_that_can(const CorePrediction& core) {
  return core.runs_on.empty() ? "No modelled core can run it." : "It runs on " + joined(core.runs_on) + ".";
}

/// What the cycles do not include.
std::string_view exclusions(const LoopReport& loop) {
  if (loop.innermost) return loop.calls.empty() ? "" : " (without callees)";
  return loop.calls.empty() ? " (without nested loops)" : " (without nested loops and callees)";
}

void write_prediction(Page& page, const LoopReport& loop, ReportDepth depth) {
  const CorePrediction& core = loop.analysis.cores.front();
  if (!core.cycles) {
    page.paragraph("Predicted",
                   fmt::format("nothing: {} lacks {}. {}", core.uarch, joined(core.missing_extensions),
                               cores_that_can(core)),
                   Emphasis::warning);
    return;
  }
  page.field("Predicted",
             fmt::format("{:.2f} cycles per {}{}, bottleneck: {}", *core.cycles, unit_of(loop),
                         exclusions(loop), core.bottleneck),
             Emphasis::key);
  // With --detail they follow in full.
  if (depth != ReportDepth::detail) page.field_table("Bounds", bounds_table(core, bounds_in_summary));
}

std::string highest_bound(const CorePrediction& core, BoundKind kind) {
  const auto bound = std::ranges::find(core.bounds, kind, &Bound::kind);
  return bound == core.bounds.end() ? "" : fmt::format("{:.2f}", bound->cycles);
}

/// With SVE, an iteration does more work on a core with longer vectors.
bool work_differs(const std::vector<CorePrediction>& cores) {
  const auto amounts = [](const Work& work) {
    return std::array{work.flops, work.bytes_loaded, work.bytes_stored};
  };
  return std::ranges::any_of(
      cores, [&](const CorePrediction& core) { return amounts(core.work) != amounts(cores[0].work); });
}

Table comparison(const LoopReport& loop, const Target& target) {
  Table table({{"Core"},
               {"Cycles", Align::right},
               {"Bottleneck"},
               {"Front end", Align::right},
               {"Ports", Align::right},
               {"Divider", Align::right},
               {"Recurrence", Align::right},
               {"FLOPs", Align::right},
               {"Bytes", Align::right},
               {"Of peak", Align::right},
               {"GFLOP/s", Align::right},
               {"GHz", Align::right}});
  const bool show_work = work_differs(loop.analysis.cores.items());
  for (std::size_t i = 0; i < loop.analysis.cores.size(); ++i) {
    const CorePrediction& core = loop.analysis.cores[i];
    if (!core.cycles) {
      table.add_row({core.uarch, "-", "lacks " + joined(core.missing_extensions)}, Emphasis::warning);
      continue;
    }
    const std::optional<double>& gflops = loop.predicted_gflops[i];
    table.add_row({core.uarch, fmt::format("{:.2f}", *core.cycles), core.bottleneck,
                   highest_bound(core, BoundKind::front_end), highest_bound(core, BoundKind::ports),
                   highest_bound(core, BoundKind::divider), highest_bound(core, BoundKind::recurrence),
                   show_work ? figure(core.work.flops) : "",
                   show_work ? figure(core.work.bytes_loaded + core.work.bytes_stored) : "",
                   gflops && core.share_of_peak ? whole_percent(*core.share_of_peak) : "",
                   gflops ? fmt::format("{:.1f}", *gflops) : "",
                   gflops ? fmt::format("{:.2f}", target.cores[i].ghz) : ""});
  }
  return table;
}

void write_comparison(Page& page, const LoopReport& loop, const Target& target) {
  std::string text = fmt::format("cycles per {}{} and their bounds", unit_of(loop), exclusions(loop));
  if (std::ranges::any_of(loop.predicted_gflops, [](const auto& gflops) { return gflops.has_value(); }))
    text += fmt::format("; GFLOP/s on {} at the {} clock", counted(predicted_threads(loop, target), "thread"),
                        target.measured_clock  ? "measured"
                        : target.nominal_clock ? "nominal"
                                               : "given");
  page.field("Predicted", text, Emphasis::key);
  page.table(comparison(loop, target), 4);
  const std::vector<CorePrediction>& cores = loop.analysis.cores.items();
  const auto unable = std::ranges::find_if(cores, [](const CorePrediction& core) { return !core.cycles; });
  if (unable != cores.end()) page.paragraph("", cores_that_can(*unable));
}

std::string work_line(const Work& work) {
  std::string text =
      fmt::format("{}, {}, {} loaded, {} stored", counted(work.instructions, "instruction"),
                  counted(work.flops, "FLOP"), counted(work.bytes_loaded, "byte"), figure(work.bytes_stored));
  if (work.arithmetic_intensity && work.flops > 0)
    text += fmt::format("; arithmetic intensity {:.3g} FLOP/byte", *work.arithmetic_intensity);
  return text;
}

std::string vector_line(const Work& work) {
  if (work.vectorization == Vectorization::nothing_to_vectorize)
    return "nothing to vectorize: only address and control work";
  const std::string type = work.element_type.empty() ? "" : " " + work.element_type;
  std::string text = "not vectorized: scalar" + type;
  if (work.vectorization != Vectorization::scalar) {
    text = work.vectorization == Vectorization::full ? "fully vectorized" : "partly vectorized";
    if (work.vector_bits) text += fmt::format(": {}-bit{}", *work.vector_bits, type);
  }
  if (work.vectorization_ratio) text += "; vectorization ratio " + whole_percent(*work.vectorization_ratio);
  if (work.vector_length_use) text += ", vector length use " + whole_percent(*work.vector_length_use);
  return text;
}

void write_rate(Page& page, const LoopReport& loop, const Target& target) {
  const CorePrediction& core = loop.analysis.cores.front();
  const double gflops = *loop.predicted_gflops.front();
  std::string rate = fmt::format("{} FLOP/cycle", figure(core.flops_per_cycle.value_or(0)));
  if (core.share_of_peak && core.peak_flops_per_cycle)
    rate += fmt::format(", {} of the core's peak of {}", whole_percent(*core.share_of_peak),
                        figure(*core.peak_flops_per_cycle));
  page.field("Rate", rate);
  page.field("", fmt::format("{} GFLOP/s predicted on {} at {} GHz ({})", figure(gflops),
                             counted(predicted_threads(loop, target), "thread"),
                             figure(target.cores.front().ghz), clock_origin(target)));
}

std::string paths_line(const LoopAnalysis& analysis) {
  std::string text = counted(analysis.path_count, "path");
  if (analysis.path_count > static_cast<double>(analysis.paths.size()))
    text += fmt::format(", {} analysed", analysis.paths.size());
  const std::vector<PathPrediction>& paths = analysis.cores.front().paths;
  if (analysis.cores.size() == 1 && !paths.empty()) {
    const auto [fastest, slowest] = std::ranges::minmax_element(paths, {}, &PathPrediction::cycles);
    text += fmt::format(", from {:.2f} to {:.2f} cycles", fastest->cycles, slowest->cycles);
  }
  if (analysis.weighted_by_counts) return text + "; figures are their mean, weighted by execution counts";
  return text + "; figures are their mean, " +
         (analysis.weighted_by_samples ? "weighted by samples" : "equally weighted");
}

void write_work(Page& page, const LoopReport& loop, const ReportHead& head) {
  const std::vector<CorePrediction>& cores = loop.analysis.cores.items();
  // A core without SVE has no vector length by which to count an SVE loop's work.
  const auto able =
      std::ranges::find_if(cores, [](const CorePrediction& core) { return core.cycles.has_value(); });
  const CorePrediction& first = able == cores.end() ? cores.front() : *able;
  const std::string on_first = cores.size() > 1 ? " on " + first.uarch : "";
  page.field("Work", work_line(first.work) + (work_differs(cores) ? on_first : ""));
  page.field("Vectors", vector_line(first.work) + (first.work.vector_length_use ? on_first : ""));
  write_data_flow(page, first.metrics);
  if (cores.size() == 1 && loop.predicted_gflops.front()) write_rate(page, loop, head.target);
  if (loop.analysis.path_count > 1) page.field("Paths", paths_line(loop.analysis));
  if (loop.calls.empty()) return;
  std::vector<std::string> names;
  names.reserve(loop.calls.size());
  for (const std::string& callee : loop.calls) names.push_back(name_at(head.depth, callee));
  page.paragraph("Calls", first_few(names, head.depth == ReportDepth::detail ? names.size() : 8));
}

/// A caveat that several cores share is given once, with their names.
void write_core_caveats(Page& page, const std::vector<CorePrediction>& cores) {
  std::vector<std::pair<std::string, std::vector<std::string>>> notes;
  for (const CorePrediction& core : cores) {
    for (const Caveat& caveat : core.caveats) {
      auto note = std::ranges::find_if(notes, [&](const auto& known) { return known.first == caveat.text; });
      if (note == notes.end()) note = notes.insert(note, {caveat.text, {}});
      note->second.push_back(core.uarch);
    }
  }
  for (const auto& [text, names] : notes)
    page.paragraph("Note", names.size() == cores.size() ? text : joined(names) + ": " + text,
                   Emphasis::warning);
}

void write_notes(Page& page, const LoopReport& loop) {
  static constexpr auto said_in_place = std::to_array<std::string_view>(
      {"nested-loops-left-out", "calls-left-out", "paths-weighted-equally", "paths-weighted-by-samples",
       "paths-weighted-by-counts", "independent-calls"});
  for (const Caveat& caveat : loop.analysis.caveats) {
    if (std::ranges::find(said_in_place, caveat.code) == said_in_place.end())
      page.paragraph("Note", caveat.text, Emphasis::warning);
  }
  write_core_caveats(page, loop.analysis.cores.items());
  for (const FlaggedFunction& flag : loop.function_flags) {
    page.paragraph(
        "Note",
        fmt::format("The function is flagged ({} at {}), so it may have loops and paths that were not found.",
                    flag.reason, hex(flag.at)),
        Emphasis::warning);
  }
}

}  // namespace

void write_loop(Page& page, const ReportHead& head, const LoopReport& loop) {
  page.blank_line();
  write_location(page, loop, head.depth);
  if (loop.analysis.cores.size() == 1)
    write_prediction(page, loop, head.depth);
  else
    write_comparison(page, loop, head.target);
  if (head.depth == ReportDepth::cycles) {
    write_notes(page, loop);
    return;
  }
  write_source_pace(page, loop);
  if (loop.run) write_loop_run(page, loop);
  write_advice(page, loop, head.depth == ReportDepth::detail);
  write_work(page, loop, head);
  write_memory_levels(page, loop, head.depth == ReportDepth::detail);
  write_what_ifs(page, loop, head.depth == ReportDepth::detail);
  write_notes(page, loop);
  if (head.depth == ReportDepth::detail) {
    write_detail(page, loop);
    if (loop.compiler) write_all_flags(page, loop.compiler->flags);
  } else if (!loop.origins.empty()) {
    write_assembly(page, loop, loop.analysis.cores.front());
  }
}

}  // namespace cqa
