#include "experiment/report_stream.h"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <map>

#include "experiment/loop_reporter.h"
#include "predictor/analysis_memo.h"

namespace cqa {
namespace {

// A listing aligns its columns batch by batch, so this size must not depend on the number of threads.
constexpr std::size_t listed_loops_per_batch = 2048;
constexpr std::size_t usual_loops_per_batch = 16;
constexpr std::size_t most_loops_per_batch = 256;
/// Batches differ a lot in effort, and those behind a slow one must wait to be written.
constexpr std::size_t batches_in_flight_per_thread = 16;

/// What stops the first loop, if no loop of the batch has a prediction on any core.
std::optional<Unrunnable> obstacle_of(std::span<const LoopReport> batch) {
  const auto is_unpredictable = [](const LoopReport& loop) {
    const std::vector<CorePrediction>& cores = loop.analysis.cores.items();
    return !cores.empty() &&
           std::ranges::none_of(cores, [](const CorePrediction& core) { return core.cycles.has_value(); });
  };
  if (!std::ranges::all_of(batch, is_unpredictable)) return std::nullopt;
  const CorePrediction& core = batch.front().analysis.cores.front();
  return Unrunnable{core.missing_extensions, core.runs_on};
}

struct Batch {
  std::span<const CodeRef> ids;
  bool of_functions = false;
  bool is_first = true;  ///< Of its kind.
};

struct RenderedBatch {
  bool is_first = false;
  std::string text;
  std::optional<Unrunnable> obstacle;
};

/// By thread, then by module.
using Reporters = tbb::enumerable_thread_specific<std::map<std::uint32_t, LoopReporter>>;

/// Freeing their caches would add a twentieth to the time of a large report, and mostly the program ends
/// next. So only the next report frees them.
Reporters& fresh_reporters() {
  static auto* const reporters = new Reporters;
  reporters->clear();
  return *reporters;
}

/// The loops of a function share work, so one thread takes all that follow each other.
std::size_t end_of_function(std::span<const StudiedModule> modules, std::span<const CodeRef> loops,
                            std::size_t count) {
  const auto function_of = [&](CodeRef loop) {
    return std::pair(loop.module, modules[loop.module].module->program().loops[loop.index].function);
  };
  while (count > 0 && count < std::min(loops.size(), most_loops_per_batch) &&
         function_of(loops[count]) == function_of(loops[count - 1]))
    ++count;
  return count;
}

}  // namespace

std::optional<Unrunnable> stream_reports(std::span<const StudiedModule> modules, const CodeLists& code,
                                         const ReportHead& head, std::span<const CoreModel> cores,
                                         const RenderReports& render, const WriteText& write) {
  Reporters& reporters = fresh_reporters();
  const auto memo = std::make_shared<AnalysisMemo>();
  const bool is_listing = head.depth == ReportDepth::listing;
  const auto batches_in_flight = (is_listing ? 2 : batches_in_flight_per_thread) *
                                 static_cast<std::size_t>(tbb::this_task_arena::max_concurrency());
  const std::size_t batch_size =
      is_listing ? listed_loops_per_batch
                 : std::clamp<std::size_t>((code.loops.size() + code.functions.size()) / batches_in_flight, 1,
                                           usual_loops_per_batch);

  Batch loops{.ids = code.loops};
  Batch functions{.ids = code.functions, .of_functions = true};
  const auto take_batch = [&](tbb::flow_control& flow) {
    Batch& remaining = loops.ids.empty() ? functions : loops;
    if (remaining.ids.empty()) flow.stop();
    Batch batch = remaining;
    const std::size_t count = std::min(batch_size, batch.ids.size());
    batch.ids = batch.ids.first(batch.of_functions ? count : end_of_function(modules, batch.ids, count));
    remaining.ids = remaining.ids.subspan(batch.ids.size());
    remaining.is_first = false;
    return batch;
  };
  const auto analyse_batch = [&](Batch batch) {
    std::vector<LoopReport> reports(batch.ids.size());
    const auto report = [&](std::size_t i) {
      const auto [place, index] = batch.ids[i];
      const StudiedModule& studied = modules[place];
      LoopReporter& reporter =
          reporters.local()
              .try_emplace(place, *studied.module, head, cores, studied.coverage, studied.run, memo)
              .first->second;
      reports[i] = batch.of_functions ? reporter.report_function(index) : reporter.report(index);
      reports[i].module = studied.name;
    };
    if (is_listing) {
      tbb::parallel_for(std::size_t{0}, reports.size(), report);
    } else {
      for (std::size_t i = 0; i < reports.size(); ++i) report(i);
    }
    return RenderedBatch{batch.is_first && (!batch.of_functions || code.loops.empty()),
                         render(reports, batch.is_first), obstacle_of(reports)};
  };
  std::optional<Unrunnable> obstacle;
  const auto write_batch = [&](RenderedBatch batch) {
    write(batch.text);
    if (batch.is_first || !batch.obstacle) obstacle = std::move(batch.obstacle);
  };

  tbb::parallel_pipeline(
      batches_in_flight,
      tbb::make_filter<void, Batch>(tbb::filter_mode::serial_in_order, take_batch) &
          tbb::make_filter<Batch, RenderedBatch>(tbb::filter_mode::parallel, analyse_batch) &
          tbb::make_filter<RenderedBatch, void>(tbb::filter_mode::serial_in_order, write_batch));
  return obstacle;
}

}  // namespace cqa
