#pragma once

#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "cfg/loop_body.h"
#include "experiment/loop_groups.h"
#include "experiment/module.h"
#include "predictor/loop_analyser.h"
#include "profile/coverage.h"
#include "results/report.h"

namespace cqa {

class ModuleRun;

/// What kept `function` from being followed to its end; mostly nothing.
std::vector<FlaggedFunction> flags_of(const Module& module, FunctionIndex function);

/// As far as the file alone tells it: without the target, the time and the loops shown.
ReportHead head_of(const Module& module, ReportDepth depth);

/// Joins all that is known of a loop: its place, its prediction, its source and its time. It holds caches, so
/// each thread needs its own. The arguments must last while it is used; freeing it must not touch them.
class LoopReporter {
 public:
  /// `cores` are those of `head.target`, and may be empty for a listing. `coverage` is null without samples,
  /// and `run` without an experiment. Reporters on the same cores can share a `memo`.
  LoopReporter(const Module& module, const ReportHead& head, std::span<const CoreModel> cores,
               const Coverage* coverage, const ModuleRun* run = nullptr,
               std::shared_ptr<AnalysisMemo> memo = nullptr);

  /// Otherwise only a report that shows its assembly has the text of that.
  void keep_assembly_text() { keeps_assembly_text_ = true; }

  LoopReport report(LoopId id);
  /// Whether the loop leads its group. Not for a listing.
  bool is_main_loop(LoopId id) { return groups_ && groups_->group_of(id).front().id == id; }
  /// Not for a listing.
  const LoopGroup& group_of(LoopId id) { return groups_.value().group_of(id); }
  /// Per call, for a function of which Module::is_loop_free() holds. Not for a listing.
  LoopReport report_function(FunctionIndex index);

 private:
  LoopReport listed(LoopId id) const;
  std::span<const double> block_samples_of(LoopId id) const;
  /// The steps that loops and functions share.
  void analyse(LoopReport& report, const LoopBody& body, std::span<const double> block_samples);
  /// Adds what was measured. Returns what to choose paths by: `block_samples`, unless there are counts.
  std::vector<double> add_run(LoopReport& report, std::span<const double> block_samples) const;
  void add_group(LoopReport& report);
  const std::vector<std::optional<double>>& cycles_of(LoopId id);
  std::vector<SourcePace> paces_of(const GroupMember& member,
                                   std::span<const std::optional<double>> cycles) const;
  void add_gflops(LoopReport& report) const;
  void add_calls(LoopReport& report, const LoopBody& body) const;
  void add_origins(LoopReport& report, const LoopBody& body) const;

  const Module& module_;
  const ReportHead& head_;
  const Coverage* coverage_;
  const ModuleRun* run_;
  std::shared_ptr<LoopBodies> bodies_;
  std::optional<LoopAnalyser> analyser_;
  std::span<const CoreModel> cores_;
  std::optional<LoopGroups> groups_;
  std::unordered_map<LoopId, std::vector<std::optional<double>>> member_cycles_;  ///< By core.
  bool keeps_assembly_text_ = false;
};

}  // namespace cqa
