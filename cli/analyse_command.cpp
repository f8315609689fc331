// `cqa BINARY`: list the loops, or report those selected.
#include <algorithm>
#include <iterator>
#include <utility>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/options.h"
#include "cli/progress.h"
#include "cli/study_options.h"
#include "cli/suggestions.h"
#include "experiment/measured/run_study.h"
#include "experiment/study.h"
#include "report/wording.h"
#include "results/error.h"

namespace cqa {
namespace {

constexpr std::size_t loops_in_overview = 10;

Error nothing_predicted(const ReportHead& head, const Unrunnable& obstacle) {
  const std::string way_out =
      obstacle.runs_on.empty() ? "no modelled core has that" : "try --uarch " + joined(obstacle.runs_on, ",");
  return Error("{}: no selected loop can be predicted, since {} lacks {}; {}", head.binary,
               head.target.cores.front().name, joined(obstacle.missing_extensions), way_out);
}

/// Freeing a large program is serial work, and mostly the process ends next. So only the next study frees it.
const Study& lasting_study(const StudyRequest& request) {
  static auto* const latest = new std::optional<Study>;
  return latest->emplace(request);
}

class AnalyseCommand : public Command {
 public:
  About about() const override {
    return {
        .usage = "BINARY [OPTION...]",
        .summary = "List the loops of a binary, or predict what the selected ones cost",
        .details =
            "Without a selection, the loops are listed. With --loop, --function, --top or --all, each gets "
            "its predicted cycles, its bottleneck and advice. For an experiment, measurements stand beside "
            "the predictions.",
        .examples = {{"cqa ./app", "List the loops"},
                     {"cqa ./app --loop flux.f90:120 --uarch icx,zen4",
                      "The loop at that line, on two cores"},
                     {"cqa ./app --loop 42 --detail", "One loop, with its assembly and port use"},
                     {"cqa ./app --samples perf.data --top 5", "The five hottest loops of a `perf record`"},
                     {"cqa out", "The hot loops of an experiment, measured beside predicted"},
                     {"cqa libfoo.so --function '^dgemm' --format json", "For a script"},
                     {"cqa kernel.s --uarch zen4", "The inner loops of an assembly file"}},
        .page = "commands.md"};
  }

  std::vector<Option> options() override {
    using Value = const std::string&;
    std::vector<Option> all = {
        {"BINARY", "BINARY",
         "An ELF executable, library or object file, an assembly file (- for stdin), or an experiment",
         [this](Value path) { request_.binary = path; }},
        loop_option(request_.selection),
        function_option(request_.selection),
        {"--all", "", "Report every loop", [this](Value) { all_ = true; }},
        {"--detail", "", "Add every bound, port pressure, the paths and the assembly",
         [this](Value) { detail_ = true; }},
        {"--cycles-only", "", "Only cycles and bounds, in a fraction of the time",
         [this](Value) { cycles_only_ = true; }},
    };
    std::ranges::move(study_options(request_, model_), std::back_inserter(all));
    all.push_back(format_option(format_));
    all.push_back(jobs_option(jobs_));
    return all;
  }

  void check_usage() const override {
    if (request_.binary.empty()) throw Error("no binary given");
    if (cycles_only_ && (detail_ || is_experiment(request_.samples.value_or(request_.binary))))
      throw Error("--cycles-only goes neither with --detail nor with an experiment; leave it out");
    if (is_experiment(request_.binary)) {
      if (request_.samples)
        throw Error("an experiment has its own samples; name a binary, or leave out --samples");
      return;
    }
    if (request_.hot_only && !request_.samples)
      throw Error("--top and --min-coverage need --samples, such as the perf.data that `perf record` writes");
    if ((detail_ || cycles_only_) && !selects_loops() && !names_assembly(request_.binary))
      throw Error("{} needs loops to report: add --loop, --function, --top or --all",
                  detail_ ? "--detail" : "--cycles-only");
  }

  int run() override {
    refuse_program_in_path(request_.binary);
    Progress progress(reading(request_.binary));
    if (is_experiment(request_.binary)) take_binary_as_experiment();
    if (model_) request_.target.model.emplace(*model_);
    const ReportDepth depth = detail_        ? ReportDepth::detail
                              : cycles_only_ ? ReportDepth::cycles
                                             : ReportDepth::summary;
    if (selects_loops())
      request_.depth = depth;
    else if (!request_.samples)
      request_.assembly_default = AssemblyDefault{depth, format_ == Format::text};
    if (all_) request_.selection = {};
    // People would have to scroll past the loops that never ran; scripts get them all.
    if (!selects_loops() && format_ == Format::text) request_.hot_only = HotFilter{};
    run_with_jobs(jobs_, [&] {
      if (request_.samples && is_experiment(*request_.samples))
        report(RunStudy(request_), progress);
      else
        report(lasting_study(request_), progress);
    });
    return 0;
  }

 private:
  bool selects_loops() const { return all_ || !request_.selection.empty() || request_.hot_only; }

  void take_binary_as_experiment() {
    request_.samples = std::exchange(request_.binary, {});
    if (selects_loops()) return;
    request_.hot_only = HotFilter{.top = loops_in_overview};
    request_.overview_only = format_ == Format::text && !detail_;
  }

  void report(const auto& study, Progress& progress) const {
    const auto formatter = make_formatter(study.head(), presentation_of(format_));
    write_results(formatter->opening());
    progress.begin("analysing loops", study.head().loops_shown + study.head().functions_shown);
    const auto render = [&](std::span<const LoopReport> batch, bool is_first) {
      progress.advance(batch.size());
      return formatter->loops(batch, is_first);
    };
    const std::optional<Unrunnable> obstacle = study.stream_loops(render, write_results);
    write_results(formatter->closing());
    for (const std::string& note : formatter->side_notes()) print_note(note);
    for (const std::string& warning : study.warnings()) print_warning(warning);
    if (obstacle) throw nothing_predicted(study.head(), *obstacle);
  }

  StudyRequest request_;
  bool all_ = false;
  bool detail_ = false;
  bool cycles_only_ = false;
  std::optional<std::filesystem::path> model_;
  Format format_ = Format::text;
  std::optional<unsigned> jobs_;
};

}  // namespace

std::unique_ptr<Command> make_analyse_command() {
  return std::make_unique<AnalyseCommand>();
}

}  // namespace cqa
