// Reports on many loops, of one module or several: made in parallel, and written in order.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "experiment/module.h"
#include "profile/coverage.h"
#include "results/report.h"
#include "uarch-models/core_model.h"

namespace cqa {

class ModuleRun;

struct StudiedModule {
  const Module* module = nullptr;
  const Coverage* coverage = nullptr;  ///< Null without samples.
  const ModuleRun* run = nullptr;      ///< Null without an experiment.
  std::string name;                    ///< Empty for the binary that the report is on.
};

struct CodeRef {
  std::uint32_t module = 0;  ///< Into a list of StudiedModule.
  std::uint32_t index = 0;   ///< A LoopId or a FunctionIndex.
};

struct CodeLists {
  std::vector<CodeRef> loops;
  std::vector<CodeRef> functions;  ///< Without loops.
};

/// Why the chosen cores cannot run a loop.
struct Unrunnable {
  std::vector<std::string> missing_extensions;
  std::vector<std::string> runs_on;
};

/// Turns a batch of loops, or of functions, into text; each kind has a first batch. Called from several
/// threads at once.
using RenderReports = std::function<std::string(std::span<const LoopReport> batch, bool is_first_batch)>;
/// Takes the text of each batch, one at a time and in order.
using WriteText = std::function<void(std::string_view text)>;

/// Analyses the loops, and then the functions, a few batches at a time. If not one of them can be predicted,
/// returns what stands in the way of the first. Only one call may run at a time.
std::optional<Unrunnable> stream_reports(std::span<const StudiedModule> modules, const CodeLists& code,
                                         const ReportHead& head, std::span<const CoreModel> cores,
                                         const RenderReports& render, const WriteText& write);

}  // namespace cqa
