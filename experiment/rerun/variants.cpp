#include "experiment/rerun/variants.h"

#include <algorithm>

#include "experiment/rerun/trial_choice.h"
#include "experiment/target.h"
#include "predictor/loop_analyser.h"
#include "probe/patch/loop_hooks.h"
#include "probe/variants/variant_plan.h"
#include "results/error.h"

namespace cqa {
namespace {

constexpr std::size_t most_kept = 32;

/// Parallel to the loop's blocks: how often each lies on the paths that were taken.
std::vector<double> block_weights(const Program& program, const Loop& loop, const LoopTrips& trips) {
  std::vector<double> weights;
  for (const BlockIndex block : loop.blocks) {
    double& weight = weights.emplace_back();
    for (const PathFrequency& path : trips.paths)
      if (std::ranges::count(path.blocks, program.functions[loop.function].blocks[block].start) != 0)
        weight += path.share;
  }
  return trips.paths.empty() ? std::vector<double>{} : weights;
}

VariantCode describe(const LoopVariant& variant, const LoopNest& nest) {
  VariantCode code{.name = std::string(variant_names[static_cast<std::size_t>(variant.kind)]),
                   .kept_instructions = static_cast<std::uint32_t>(variant.kept.size())};
  for (const Instruction* instruction : nest.instructions)
    if (code.kept.size() < most_kept && std::ranges::binary_search(variant.kept, instruction->address))
      code.kept.push_back({instruction->address, instruction->text()});
  return code;
}

/// The hooks and copies of one rank's run.
class VariantsRun {
 public:
  VariantsRun(const RankRerun& rank, const VariantsRequest& request)
      : rank_(rank),
        profiled_(profile_request_for(request.trips.run.folder, request.trips.loops)),
        loops_(choose_loops(profiled_, request.trips.loops)),
        plan_(static_cast<std::uint32_t>(loops_.size())),
        trials_{.launch = rank.launch,
                .rank_count = static_cast<std::uint32_t>(rank.experiment.ranks().size())} {
    std::map<std::uint32_t, std::map<FunctionIndex, std::vector<std::uint32_t>>> by_module;
    for (std::uint32_t number = 0; number < loops_.size(); ++number) {
      const ProfiledModule& module = profiled_.profile().modules[loops_[number].module];
      const LoopTrials& loop = trials_.loops.emplace_back(
          LoopTrials{module.build_id, module.build_id.empty() ? module.path : "", shape_of(number).header,
                     why_not_to_vary(trips_of(number), request.least_instance)});
      if (loop.skipped.empty()) by_module[loops_[number].module][shape_of(number).function].push_back(number);
    }
    folder_.state().slot_count = folder_.state().slot_capacity = plan_.slot_count();
    for (const auto& [index, functions] : by_module) {
      const Module& module = *profiled_.recovered(index);
      ModulePatch patch;
      for (const auto& [function, numbers] : functions) add_function(module, function, numbers, patch);
      if (!patch.edits.empty()) patch_numbers_[index] = folder_.add(module.file(), patch, plan_.slot_count());
    }
    for (std::uint32_t number = 0; number < loops_.size(); ++number)
      if (trials_.loops[number].skipped.empty()) add_trials(number, request.samples);
    plan_.write(folder_.path());
  }

  RecordResult run() {
    return rank_.run(folder_, [this](const Snapshot&) {
      const std::vector<cqa_trial> made = plan_.read(folder_.path());
      for (std::size_t index = 0; index < made.size(); ++index) {
        const std::uint32_t number = made[index].loop;
        LoopTrials& loop = trials_.loops[number];
        Trial trial = read_trial(made[index].result, loop.variants.size(), ghz_in(number));
        const std::string_view failure = folder_.failure_of(patch_numbers_.at(loops_[number].module));
        if (!trial.failure.empty() && !failure.empty()) trial.failure = failure;
        loop.buckets[bucket_of_trial_[index]].trials.push_back(std::move(trial));
      }
      write_trials(rank_.experiment.folder(), rank_.recorded.number, trials_);
    });
  }

 private:
  const Module& module_of(std::uint32_t number) const { return *profiled_.recovered(loops_[number].module); }
  const Loop& shape_of(std::uint32_t number) const {
    return module_of(number).program().loops[loops_[number].id];
  }

  const LoopTrips* trips_of(std::uint32_t number) const {
    const auto found = profiled_.trips().loops.find({loops_[number].module, shape_of(number).header});
    return found == profiled_.trips().loops.end() ? nullptr : found->second.get();
  }

  /// Absent in an emulator.
  std::optional<double> ghz_in(std::uint32_t number) const {
    return module_of(number).file().isa() == rank_.recorded.machine.isa ? rank_.recorded.ghz : std::nullopt;
  }

  void add_function(const Module& module, FunctionIndex function, std::vector<std::uint32_t> numbers,
                    ModulePatch& patch) {
    const Program& program = module.program();
    const Relocator& isa = relocator(module.file().isa());
    const std::unique_ptr<Decoder> decoder = make_decoder(module.file().isa());
    const auto prepared = make_movable(module.file(), program, function, *decoder);
    if (const auto* refusal = std::get_if<PatchRefusal>(&prepared)) {
      for (const std::uint32_t number : numbers) trials_.loops[number].skipped = *refusal;
      return;
    }
    const auto& movable = std::get<MovableFunction>(prepared);
    CopyGraph graph = make_copy_graph(movable, program, function, isa, LoopLayout::as_is);
    std::ranges::sort(numbers, {},
                      [&](std::uint32_t number) { return std::pair(shape_of(number).depth, number); });
    for (const std::uint32_t number : numbers) {
      trials_.loops[number].skipped =
          add_loop_hooks(movable, program, loops_[number].id, number, isa, RoundCounter::without, graph)
              .value_or("");
      if (trials_.loops[number].skipped.empty()) add_variants(number, movable, *decoder, patch);
    }
    write_copy(movable, graph, isa, patch);
  }

  void add_variants(std::uint32_t number, const MovableFunction& movable, Decoder& decoder,
                    ModulePatch& patch) {
    const Module& module = module_of(number);
    const LoopId id = loops_[number].id;
    const LoopNest nest(module.file().isa(), movable, module.program(), id);
    const std::vector<double> weights = block_weights(module.program(), shape_of(number), *trips_of(number));
    const LoopBody body = decode_loop_body(module.file(), module.program(), id, decoder, weights);
    const std::vector<LoopVariant> variants = make_variants(nest, body, plan_.scratch_offset());
    plan_.add_loop(number, module.program(), id, nest, variants, patch, folder_.state().module_count);

    Target target = choose_target({}, module.file(), profiled_.cpu_id());
    const std::vector<CoreModel> cores = load_cores(target, {});
    LoopAnalyser analyser(cores);
    for (const LoopVariant& variant : variants) {
      VariantCode& code = trials_.loops[number].variants.emplace_back(describe(variant, nest));
      // A prediction would leave out the nested loops, which the times include.
      if (!shape_of(number).innermost()) continue;
      const LoopBody changed = variant.applied_to(body, decoder);
      code.predicted_cycles =
          analyser.analyse(changed, {.instruction_timings = false, .block_counts = weights})
              .cores.front()
              .cycles;
    }
  }

  void add_trials(std::uint32_t number, std::size_t most_samples) {
    const LoopTrips& trips = *trips_of(number);
    std::vector<BucketTrials>& buckets = trials_.loops[number].buckets;
    const auto largest = std::ranges::max_element(trips.buckets, {}, &CycleBucket::time_share);
    for (const CycleBucket& bucket : trips.buckets) {
      if (!trips.is_significant(bucket) && &bucket != &*largest) continue;
      for (const SampleInstance& sample : choose_samples(bucket, most_samples)) {
        if (sample.rank != rank_.recorded.number) continue;
        plan_.add_trial(make_trial(number, bucket, sample, ghz_in(number)));
        bucket_of_trial_.push_back(buckets.size());
      }
      buckets.push_back({bucket.number, bucket.time_share, bucket.iterations, bucket.cycles});
    }
  }

  const RankRerun& rank_;
  ProfiledRun profiled_;
  std::vector<ProbedLoop> loops_;
  VariantPlan plan_;
  RunTrials trials_;
  PatchFolder folder_;
  std::map<std::uint32_t, std::uint32_t> patch_numbers_;  ///< By module.
  std::vector<std::size_t> bucket_of_trial_;
};

}  // namespace

std::optional<TripsRequest> missing_trips(const VariantsRequest& request) {
  const ProfiledRun run(profile_request_for(request.trips.run.folder, request.trips.loops));
  std::set<std::pair<std::uint32_t, Address>> wanted;
  for (const ProbedLoop& loop : choose_loops(run, request.trips.loops))
    wanted.insert({loop.module, run.recovered(loop.module)->program().loops[loop.id].header});
  const auto& stored = run.trips().loops;
  if (std::ranges::all_of(wanted, [&](const auto& place) { return stored.contains(place); }))
    return std::nullopt;
  TripsRequest trips = request.trips;
  if (stored.empty()) return trips;
  for (const auto& [place, known] : stored) wanted.insert(place);
  trips.loops.names.clear();
  for (const auto& [index, header] : wanted)
    if (const Module* module = run.recovered(index))
      trips.loops.names.push_back(parse_loop_name(
          fmt::format("{}:{}", run.profile().modules[index].name, module->program().loop_at(header))));
  return trips;
}

RecordResult measure_variants(const VariantsRequest& request) {
  RerunSteps steps{.words = trips_options(request.trips)};
  steps.words.insert(steps.words.begin(), {"variants", fmt::format("--min-cycles={}", request.least_instance),
                                           fmt::format("--samples={}", request.samples)});
  steps.before_launcher = [&] { remove_trials(request.trips.run.folder); };
  steps.in_rank = [&](const RankRerun& rank) { return VariantsRun(rank, request).run(); };
  return rerun(request.trips.run, steps);
}

}  // namespace cqa
