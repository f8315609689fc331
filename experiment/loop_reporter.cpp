#include "experiment/loop_reporter.h"

#include <algorithm>

#include "experiment/loop_advice.h"
#include "experiment/measured/module_run.h"
#include "experiment/measured/path_limit.h"
#include "predictor/advice/errno_checks.h"
#include "predictor/analysis_memo.h"

namespace cqa {
namespace {

/// A single loop shows its assembly unasked if that fits on the same screen.
constexpr std::uint32_t short_loop_instructions = 20;
constexpr std::size_t source_lines_in_summary = 6;
constexpr std::size_t source_lines_in_detail = 2000;
constexpr std::size_t members_described = 12;

bool wants_cycles_only(const ReportHead& head) {
  return head.depth == ReportDepth::cycles || head.depth == ReportDepth::measurement;
}

std::vector<std::optional<double>> cycles_by_core(const LoopAnalysis& analysis) {
  std::vector<std::optional<double>> cycles;
  cycles.reserve(analysis.cores.size());
  for (const CorePrediction& core : analysis.cores) cycles.push_back(core.cycles);
  return cycles;
}

std::vector<std::uint32_t> errno_blocks_of(const Module& module, const LoopBody& body) {
  return find_errno_blocks(body, [&](const Instruction& call) { return module.callee_name(call); });
}

}  // namespace

std::vector<FlaggedFunction> flags_of(const Module& module, FunctionIndex function) {
  const Function& flagged = module.program().functions[function];
  std::vector<FlaggedFunction> flags;
  const auto add = [&](const std::optional<Address>& at, const char* reason) {
    if (at) flags.push_back({module.function_name(function), flagged.entry, reason, *at});
  };
  add(flagged.unresolved_jump, "unresolved jump");
  add(flagged.undecodable_bytes, "undecodable bytes");
  return flags;
}

ReportHead head_of(const Module& module, ReportDepth depth) {
  ReportHead head{.binary = module.path(),
                  .module = module.file().path().filename().string(),
                  .isa = module.file().isa(),
                  .depth = depth,
                  .has_debug_data = module.debug().available(),
                  .loops_in_file = module.program().loops.size()};
  for (FunctionIndex i = 0; i < module.program().functions.size(); ++i)
    for (FlaggedFunction& flag : flags_of(module, i)) head.flagged_functions.push_back(std::move(flag));
  if (const auto& assembly = module.assembly()) head.notes = assembly->notes;
  return head;
}

LoopReporter::LoopReporter(const Module& module, const ReportHead& head, std::span<const CoreModel> cores,
                           const Coverage* coverage, const ModuleRun* run, std::shared_ptr<AnalysisMemo> memo)
    : module_(module), head_(head), coverage_(coverage), run_(run) {
  if (head.depth == ReportDepth::listing) return;
  if (!memo) memo = std::make_shared<AnalysisMemo>();
  bodies_ = std::make_shared<LoopBodies>(module);
  analyser_.emplace(cores, memo);
  cores_ = cores;
  if (!wants_cycles_only(head)) groups_.emplace(module, bodies_, std::move(memo));
}

LoopReport LoopReporter::report(LoopId id) {
  LoopReport report = listed(id);
  if (head_.depth == ReportDepth::listing) return report;

  const Loop& loop = module_.program().loops[id];
  report.children = loop.children;
  report.function_flags = flags_of(module_, loop.function);
  if (groups_) add_group(report);
  const std::span<const double> block_samples = block_samples_of(id);
  const std::vector<double> block_weights = add_run(report, block_samples);
  const std::shared_ptr<const LoopBody> body = bodies_->body_of(id, block_weights);
  if (run_ == nullptr || run_->most_paths() == 0) {
    analyse(report, *body, block_samples);
  } else {
    LoopBody likeliest = *body;
    keep_likeliest_paths(likeliest, run_->block_counts(report).executions, block_samples, run_->most_paths());
    analyse(report, likeliest, block_samples);
  }
  return report;
}

LoopReport LoopReporter::report_function(FunctionIndex index) {
  const Function& function = module_.program().functions[index];
  LoopReport report{.is_function = true,
                    .function = module_.function_name(index),
                    .header = function.entry,
                    .source = module_.source_of_function(index),
                    .function_flags = flags_of(module_, index)};
  std::span<const double> block_samples;
  // A coverage CSV tells only of loops.
  if (coverage_ != nullptr && coverage_->functions[index].samples) {
    const FunctionCoverage& time = coverage_->functions[index];
    report.time = LoopTime{time.coverage, time.coverage, time.samples};
    block_samples = time.block_samples;
  }
  const LoopBody body =
      decode_function_body(module_.file(), function, bodies_->decoder(), add_run(report, block_samples));
  report.own_instructions = static_cast<std::uint32_t>(body.instructions.size());
  analyse(report, body, block_samples);
  return report;
}

std::span<const double> LoopReporter::block_samples_of(LoopId id) const {
  return coverage_ == nullptr ? std::span<const double>() : coverage_->loops[id].block_samples;
}

std::vector<double> LoopReporter::add_run(LoopReport& report, std::span<const double> block_samples) const {
  std::vector<double> weights;
  if (run_ != nullptr) {
    report.run = run_->measured(report);
    if (report.run) weights = run_->block_counts(report).instructions;
  }
  if (weights.empty()) weights.assign(block_samples.begin(), block_samples.end());
  return weights;
}

void LoopReporter::add_group(LoopReport& report) {
  const LoopGroup& members = groups_->group_of(report.id);
  SourceLoop group{.member_count = members.size()};
  for (const GroupMember& member : members) {
    std::optional<double> coverage;
    if (coverage_ != nullptr) coverage = coverage_->loops[member.id].exclusive;
    if (coverage) group.coverage = group.coverage.value_or(0) + *coverage;
    if (member.id == report.id)
      group.own_index = group.members.size();
    else if (group.members.size() >= members_described)
      continue;
    GroupMember& added = group.members.emplace_back(member);
    added.coverage = coverage;
    if (member.id != report.id) added.paces = paces_of(member, cycles_of(member.id));
  }
  report.source_loop = std::move(group);
}

const std::vector<std::optional<double>>& LoopReporter::cycles_of(LoopId id) {
  const auto [known, is_new] = member_cycles_.try_emplace(id);
  if (is_new) {
    const std::span<const double> block_samples = block_samples_of(id);
    const std::shared_ptr<const LoopBody> body = bodies_->body_of(id, block_samples);
    known->second = cycles_by_core(analyser_->analyse(*body, {.block_samples = block_samples,
                                                              .instruction_timings = false,
                                                              .cycles_only = true,
                                                              .errno_blocks = errno_blocks_of(module_, *body),
                                                              .assembly_text = false}));
  }
  return known->second;
}

std::vector<SourcePace> LoopReporter::paces_of(const GroupMember& member,
                                               std::span<const std::optional<double>> cycles) const {
  std::vector<SourcePace> paces(cycles.size());
  for (std::size_t core = 0; core < paces.size(); ++core) {
    SourcePace& pace = paces[core];
    pace.cycles = cycles[core];
    // A core without SVE has no vector length to count by.
    if (!member.unrolling || (member.unrolling->scalable && !pace.cycles)) continue;
    pace.vector_width = member.unrolling->width_at(cores_[core].summary.vector_bits);
    pace.source_iterations = *pace.vector_width * member.unrolling->unroll_factor;
    if (pace.cycles) pace.cycles_per_source_iteration = *pace.cycles / *pace.source_iterations;
  }
  return paces;
}

void LoopReporter::analyse(LoopReport& report, const LoopBody& body, std::span<const double> block_samples) {
  const bool is_detailed = head_.depth == ReportDepth::detail;
  const bool fits_screen = head_.loops_shown + head_.functions_shown == 1 && head_.target.cores.size() == 1 &&
                           report.own_instructions <= short_loop_instructions;
  const bool with_assembly = is_detailed || (fits_screen && !wants_cycles_only(head_));
  report.compiler = module_.debug().compiler_at(report.header);
  if (report.source && !wants_cycles_only(head_) && !module_.assembly()) {
    report.source_text = module_.source_files().text_of(
        *report.source, is_detailed ? source_lines_in_detail : source_lines_in_summary);
  }

  std::vector<MachineLoad> loads;
  loads.reserve(head_.target.cores.size());
  const double threads = predicted_threads(report, head_.target);
  for (const ReportCore& core : head_.target.cores) loads.push_back({threads, core.ghz});
  const BlockCounts counts = report.run ? run_->block_counts(report) : BlockCounts();
  report.analysis = analyser_->analyse(body, {.block_samples = block_samples,
                                              .instruction_timings = with_assembly,
                                              .loads = loads,
                                              .block_counts = counts.executions,
                                              .cycles_only = wants_cycles_only(head_),
                                              .errno_blocks = errno_blocks_of(module_, body),
                                              .assembly_text = with_assembly || keeps_assembly_text_});
  if (report.source_loop) {
    GroupMember& own = report.source_loop->members[report.source_loop->own_index];
    own.paces = paces_of(own, member_cycles_[report.id] = cycles_by_core(report.analysis));
  }
  add_gflops(report);
  add_calls(report, body);
  if (report.run) report.run->verdict = run_->judge(report, cores_.front(), head_.target.cores.front().ghz);
  if (with_assembly) add_origins(report, body);
  if (!wants_cycles_only(head_)) add_advice(report, module_, body, *analyser_, cores_);
}

LoopReport LoopReporter::listed(LoopId id) const {
  const Loop& loop = module_.program().loops[id];
  LoopReport report{.id = id,
                    .function = module_.function_name(loop.function),
                    .header = loop.header,
                    .depth = loop.depth,
                    .innermost = loop.innermost(),
                    .irreducible = loop.irreducible,
                    .source = module_.source_of(id)};
  if (loop.parent != no_loop) report.parent = loop.parent;
  const Function& function = module_.program().functions[loop.function];
  for (const BlockIndex block : loop.blocks)
    report.own_instructions += function.blocks[block].instruction_count;
  if (coverage_ != nullptr) {
    const LoopCoverage& time = coverage_->loops[id];
    report.time = LoopTime{time.exclusive, time.inclusive, time.samples};
  }
  return report;
}

void LoopReporter::add_gflops(LoopReport& report) const {
  const Target& target = head_.target;
  report.predicted_gflops.resize(target.cores.size());
  for (std::size_t i = 0; i < target.cores.size(); ++i) {
    const double flops_per_cycle = report.analysis.cores[i].flops_per_cycle.value_or(0);
    if (flops_per_cycle > 0)
      report.predicted_gflops[i] = flops_per_cycle * target.cores[i].ghz * predicted_threads(report, target);
  }
}

void LoopReporter::add_calls(LoopReport& report, const LoopBody& body) const {
  for (const Instruction& instruction : body.instructions) {
    if (instruction.flow != Flow::call && instruction.flow != Flow::indirect_call) continue;
    std::string callee = module_.callee_name(instruction);
    if (callee.empty()) callee = instruction.flow == Flow::call ? "(unknown)" : "(indirect)";
    if (std::ranges::find(report.calls, callee) == report.calls.end())
      report.calls.push_back(std::move(callee));
  }
}

void LoopReporter::add_origins(LoopReport& report, const LoopBody& body) const {
  for (const Instruction& instruction : body.instructions) {
    InstructionOrigin& origin = report.origins.emplace_back();
    origin.callee = module_.callee_name(instruction);
    const std::vector<SourceFrame> frames = module_.debug().frames_at(instruction.address);
    if (frames.empty()) continue;
    origin.file = frames.front().file;
    origin.line = frames.front().line;
    if (report.source) origin.line_in_loop = line_in_loop(frames, *report.source);
  }
}

}  // namespace cqa
