#include "experiment/compare/binary_runs.h"

#include <fmt/core.h>
#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <map>

#include "experiment/clone_names.h"
#include "experiment/loop_reporter.h"
#include "experiment/selection.h"
#include "results/sorting.h"

namespace cqa {
namespace {

/// The same operations, work and bounds are the same code, whichever registers and addresses it has. The
/// front end and scheduling are left out, since they depend on where the code lies.
std::uint64_t code_of(const LoopAnalysis& analysis) {
  const CorePrediction& core = analysis.cores.front();
  std::string code = fmt::format("{} {} {} {}", core.work.flops, core.work.bytes_loaded,
                                 core.work.bytes_stored, core.work.vector_bits.value_or(0));
  for (const AssemblyLine& line : analysis.assembly) code += ' ' + line.text.substr(0, line.text.find(' '));
  for (const Bound& bound : core.bounds) {
    if (bound.kind != BoundKind::front_end && bound.kind != BoundKind::scheduling)
      code += fmt::format(" {} {:.2f}", bound.name, bound.cycles);
  }
  return std::hash<std::string>()(code) | 1U;
}

ComparedListing listing_of(const LoopReport& report) {
  ComparedListing listing{.assembly = report.analysis.assembly, .source = report.source_text};
  const std::vector<Bound>& bounds = report.analysis.cores.front().bounds;
  // All instructions are behind the front end, so marking them would say nothing.
  if (!bounds.empty() && bounds.front().kind != BoundKind::front_end)
    listing.bottleneck = bounds.front().instructions;
  return listing;
}

void add_prediction(ComparedRun& run, const LoopReport& report, bool with_listing) {
  const CorePrediction& core = report.analysis.cores.front();
  run.work = core.work;
  run.cycles = core.cycles;
  run.bottleneck = core.bottleneck;
  run.calls = !report.calls.empty();
  run.code = code_of(report.analysis);
  if (with_listing) run.listing = listing_of(report);
}

class RunReader {
 public:
  RunReader(const Module& module, const TargetRequest& target, const RunChoice& choice, const RunFocus* focus)
      : module_(module),
        program_(module.program()),
        patterns_(choice.patterns),
        with_listings_(choice.with_listings),
        focus_(focus),
        head_(head_of(module, ReportDepth::summary)) {
    head_.target = choose_target(target, module.file(), std::nullopt);
    cores_ = load_cores(head_.target, target);
  }

  BinaryRuns read() const {
    std::vector<std::vector<LoopId>> loops_of(program_.functions.size());
    for (LoopId id = 0; id < program_.loops.size(); ++id) loops_of[program_.loops[id].function].push_back(id);
    std::vector<BinaryRuns> parts(program_.functions.size());
    tbb::enumerable_thread_specific<LoopReporter> reporters(std::cref(module_), std::cref(head_),
                                                            std::span(cores_), nullptr);
    tbb::parallel_for(FunctionIndex{0}, static_cast<FunctionIndex>(parts.size()), [&](FunctionIndex index) {
      if (focus_ != nullptr ? focus_->functions[index] : !program_.functions[index].is_plt_stub)
        parts[index] = read_function(index, loops_of[index], reporters.local());
    });

    BinaryRuns all{{head_.binary, head_.isa, head_.target.cores.front().name, head_.has_debug_data}};
    Identities identities;
    for (BinaryRuns& part : parts) {
      std::ranges::move(part.loops.keys, std::back_inserter(all.loops.keys));
      std::ranges::move(part.loops.runs, std::back_inserter(all.loops.runs));
      if (!part.functions.keys.empty()) merge_function(std::move(part.functions), all.functions, identities);
    }
    return all;
  }

 private:
  /// From a function's name, file and, for a region, line to its index.
  using Identities = std::map<std::tuple<std::string, std::string, std::uint32_t>, std::size_t>;

  static void merge_function(KeyedRuns function, KeyedRuns& all, Identities& identities) {
    const MatchKey& key = function.keys.front();
    const ComparedRun& run = function.runs.front();
    const bool stands_alone = key.function.empty() || (key.is_region && !key.source);
    const auto [known, is_new] = identities.try_emplace(
        {stands_alone ? run.names.front() : key.function, key.source ? key.source->file : "",
         key.is_region && key.source ? key.source->first_line : 0},
        all.runs.size());
    if (is_new) {
      all.keys.push_back(key);
      all.runs.push_back(run);
      return;
    }
    // No one call stands for several clones.
    ComparedRun& first = all.runs[known->second];
    first = {.names = first.names,
             .source = first.source,
             .address = first.address,
             .loops = first.loops,
             .entries = first.entries};
    first.entries.push_back(run.address);
    first.names.push_back(run.names.front());
    first.loops.insert(first.loops.end(), run.loops.begin(), run.loops.end());
  }

  bool is_wanted(const std::string& name) const {
    return !name.empty() && std::ranges::any_of(patterns_, [&](const FunctionPattern& pattern) {
      return pattern.matches(name);
    });
  }

  BinaryRuns read_function(FunctionIndex index, const std::vector<LoopId>& loops,
                           LoopReporter& reporter) const {
    reporter.keep_assembly_text();
    const std::string name = module_.function_name(index);
    const MatchKey key{.function = base_function(name),
                       .is_region = is_outlined_region(name),
                       .source = module_.source_of_function(index)};
    const bool is_selected = patterns_.empty() || is_wanted(key.function) ||
                             std::ranges::any_of(patterns_, [&](const FunctionPattern& pattern) {
                               return function_matches(module_, index, pattern);
                             });
    BinaryRuns part;
    for (const LoopId id : loops) {
      if (focus_ != nullptr ? !focus_->with_loops[index] : !program_.loops[id].innermost()) continue;
      // A build may have inlined the function that is asked for.
      const std::optional<LoopSource> source = is_selected ? std::nullopt : module_.source_of(id);
      if (!is_selected && !(source && is_wanted(source->function))) continue;
      if (reporter.is_main_loop(id)) add_loop(reporter, id, key, part.loops);
    }
    if (!is_selected) return part;
    const Address entry = program_.functions[index].entry;
    ComparedRun run{
        .names = {name}, .source = key.source, .address = entry, .loops = loops, .entries = {entry}};
    if (!patterns_.empty() && focus_ == nullptr && module_.is_loop_free(index))
      add_prediction(run, reporter.report_function(index), with_listings_);
    part.functions = {{key}, {run}};
    part.functions.keys.front().code = run.code;
    return part;
  }

  void add_loop(LoopReporter& reporter, LoopId main, const MatchKey& function, KeyedRuns& loops) const {
    std::vector<LoopId> members;
    for (const GroupMember& member : reporter.group_of(main)) members.push_back(member.id);
    if (focus_ != nullptr)
      sort_keeping_ties(members, std::greater(), [&](LoopId id) { return focus_->loop_seconds[id]; });
    const LoopReport report = reporter.report(members.front());
    if (!report.source_loop) return;
    const SourceLoop& group = *report.source_loop;
    ComparedRun run{.names = {report.function},
                    .source = report.source,
                    .address = report.header,
                    .loops = members,
                    .unrolling = group.own().unrolling,
                    .pace = group.own().paces.front()};
    add_prediction(run, report, with_listings_);

    MatchKey key{.function = function.function, .source = report.source, .code = run.code};
    if (report.source && function.source && report.source->inlined_at.empty() &&
        report.source->file == function.source->file)
      key.function_line = function.source->first_line;
    if (const std::optional<std::uint32_t> iterations = run.pace.source_iterations;
        iterations && report.innermost) {
      const Work& work = report.analysis.cores.front().work;
      key.shape = {work.flops / *iterations, work.bytes_loaded / *iterations,
                   work.bytes_stored / *iterations};
    }
    loops.keys.push_back(std::move(key));
    loops.runs.push_back(std::move(run));
  }

  const Module& module_;
  const Program& program_;
  const std::vector<FunctionPattern>& patterns_;
  bool with_listings_;
  const RunFocus* focus_;
  ReportHead head_;
  std::vector<CoreModel> cores_;
};

}  // namespace

BinaryRuns read_binary_runs(const Module& module, const TargetRequest& target, const RunChoice& choice,
                            const RunFocus* focus) {
  return RunReader(module, target, choice, focus).read();
}

}  // namespace cqa
