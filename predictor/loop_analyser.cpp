#include "predictor/loop_analyser.h"

#include <algorithm>
#include <numeric>

#include "cfg/data_flow.h"
#include "predictor/analysis_memo.h"
#include "predictor/caveats.h"
#include "predictor/instruction_timings.h"
#include "predictor/metrics.h"
#include "predictor/path_prediction.h"
#include "predictor/path_weights.h"
#include "predictor/what_if/basis.h"
#include "predictor/work.h"

namespace cqa {
namespace {

/// A loop's paths on one core, before they are weighed.
struct TimedPaths {
  std::vector<const InstructionCost*> costs;  ///< By instruction.
  std::vector<UopGraph> graphs;               ///< By path; empty if the core cannot run the loop.
  std::vector<PathTiming> timings;

  std::vector<double> cycles() const {
    std::vector<double> by_path;
    by_path.reserve(timings.size());
    for (const PathTiming& timing : timings) by_path.push_back(timing.cycles);
    return by_path;
  }

  double mean_load_cycles(std::span<const double> weights) const {
    double mean = 0;
    for (std::size_t path = 0; path < graphs.size(); ++path)
      mean += weights[path] * load_port_cycles(graphs[path]);
    return mean;
  }
};

/// What is the same on every core.
struct WeightedBody {
  const LoopBody* body = nullptr;
  bool is_simulated = true;
  std::vector<Trace> traces;
  ExtensionSet extensions;
  std::vector<bool> vectorizable;
  std::vector<double> weights;

  /// How often each instruction runs in an iteration, if the paths weigh `path_weights`.
  std::vector<double> executions(std::span<const double> path_weights) const {
    std::vector<double> counts(body->instructions.size());
    for (std::size_t path = 0; path < traces.size(); ++path) {
      if (path_weights[path] == 0) continue;
      for (const TraceStep& step : traces[path]) counts[step.index] += path_weights[path];
    }
    return counts;
  }
};

TimedPaths time_paths(const WeightedBody& loop, CostTable& table, SimulationMemo& simulations) {
  TimedPaths timed;
  if (!loop.extensions.without(table.core().summary.extensions).empty()) return timed;
  timed.costs.reserve(loop.body->instructions.size());
  for (const Instruction& instruction : loop.body->instructions)
    timed.costs.push_back(&table.cost(instruction));
  timed.graphs.reserve(loop.traces.size());
  timed.timings.reserve(loop.traces.size());
  // Of several paths, only those that describe a bound need explaining, and their weights are not known yet.
  const Explanation explanation = loop.traces.size() == 1 ? Explanation::full : Explanation::none;
  for (const Trace& trace : loop.traces) {
    const UopGraph& graph = timed.graphs.emplace_back(build_uop_graph(trace, timed.costs, table.core()));
    PathTiming& timing = timed.timings.emplace_back(bound_path(graph, explanation));
    if (loop.is_simulated) simulate_path(graph, loop.traces.size(), simulations, timing);
  }
  return timed;
}

/// The weighted mean of each bound over the paths, described by the path that adds most to it.
std::vector<Bound> mean_bounds(const TimedPaths& timed, std::span<const double> weights) {
  if (weights.size() == 1) return timed.timings.front().bounds;
  struct Share {
    double cycles = -1;
    std::size_t path = 0;
    const Bound* bound = nullptr;
  };
  std::vector<Bound> means;
  std::vector<Share> largest;
  for (std::size_t path = 0; path < weights.size(); ++path) {
    for (const Bound& bound : timed.timings[path].bounds) {
      const auto index =
          static_cast<std::size_t>(std::ranges::find(means, bound.name, &Bound::name) - means.begin());
      if (index == means.size()) {
        means.push_back({.kind = bound.kind, .name = bound.name});
        largest.emplace_back();
      }
      const double part = weights[path] * bound.cycles;
      means[index].cycles += part;
      if (part > largest[index].cycles) largest[index] = {part, path, &bound};
    }
  }
  std::vector<std::vector<Bound>> explained_ports(weights.size());
  for (std::size_t index = 0; index < means.size(); ++index) {
    const UopGraph& graph = timed.graphs[largest[index].path];
    Bound model;
    if (means[index].kind == BoundKind::scheduling) {
      model = *largest[index].bound;
    } else if (means[index].kind == BoundKind::front_end) {
      model = front_end_bound(graph, Explanation::full).bound;
    } else if (means[index].kind == BoundKind::recurrence) {
      model = recurrence_bound(graph, Explanation::full).value_or(Bound());
    } else {
      std::vector<Bound>& ports = explained_ports[largest[index].path];
      if (ports.empty()) ports = port_bounds(graph, Explanation::full);
      model = *std::ranges::find(ports, means[index].name, &Bound::name);
    }
    means[index].detail = std::move(model.detail);
    means[index].instructions = std::move(model.instructions);
  }
  rank_bounds(means);
  return means;
}

void add_peak(std::optional<double> peak, double cycles, CorePrediction& prediction) {
  const double rate = prediction.work.flops / cycles;
  prediction.flops_per_cycle = rate;
  prediction.peak_flops_per_cycle = peak;
  if (peak) prediction.share_of_peak = rate / *peak;
}

void explain_refusal(ExtensionSet needed, const CoreSummary& core, CorePrediction& prediction) {
  prediction.missing_extensions = needed.without(core.extensions).names();
  for (const CoreSummary& other : known_cores()) {
    if (other.isa == core.isa && needed.without(other.extensions).empty())
      prediction.runs_on.push_back(other.name);
  }
}

CorePrediction summarise(const WeightedBody& loop, const TimedPaths& timed, const CoreModel& core,
                         const DataFlow* flow, const AnalysisOptions& options) {
  const LoopBody& body = *loop.body;
  const unsigned vector_bits = core.summary.vector_bits;
  const std::vector<double> executions = loop.executions(loop.weights);
  CorePrediction prediction{.uarch = core.summary.name,
                            .title = core.summary.title,
                            .work = count_work(body, executions, loop.vectorizable, vector_bits)};
  if (flow != nullptr)
    prediction.metrics = count_metrics(body, *flow, executions, loop.vectorizable, vector_bits);
  if (timed.graphs.empty()) {
    explain_refusal(loop.extensions, core.summary, prediction);
    return prediction;
  }

  const std::vector<double> cycles = timed.cycles();
  prediction.cycles = std::inner_product(cycles.begin(), cycles.end(), loop.weights.begin(), 0.0);
  prediction.bounds = mean_bounds(timed, loop.weights);
  prediction.bottleneck = prediction.bounds.front().name;
  add_peak(peak_flops(body, executions, core.peak_flops_f64, vector_bits), *prediction.cycles, prediction);
  for (std::size_t path = 0; path < cycles.size(); ++path) {
    prediction.scheduling_loss +=
        loop.weights[path] * (cycles[path] - timed.timings[path].bounds.front().cycles);
    PathPrediction& own =
        prediction.paths.emplace_back(cycles[path], timed.timings[path].bounds.front().name);
    if (cycles.size() == 1) {
      own.work = prediction.work;
    } else if (options.instruction_timings) {
      std::vector<double> alone(cycles.size());
      alone[path] = 1;
      own.work = count_work(body, loop.executions(alone), loop.vectorizable, vector_bits);
    }
  }
  if (options.instruction_timings)
    add_instruction_timings(timed.graphs, loop.weights, timed.costs, prediction);
  prediction.caveats = timing_caveats(body, timed.costs);
  return prediction;
}

std::vector<AssemblyLine> list_assembly(const LoopBody& body, bool with_text) {
  std::vector<AssemblyLine> lines;
  lines.reserve(body.instructions.size());
  for (const Instruction& instruction : body.instructions)
    lines.push_back({instruction.address, with_text ? instruction.text() : std::string()});
  for (const BodyBlock& block : body.blocks) lines[block.first_instruction].starts_block = true;
  return lines;
}

void add_places(const LoopBody& body, bool with_text, LoopAnalysis& analysis) {
  analysis.assembly = list_assembly(body, with_text);
  for (std::size_t path = 0; path < body.paths.size(); ++path) {
    std::vector<Address>& blocks = analysis.paths[path].blocks;
    blocks.reserve(body.paths[path].size());
    for (const PathStep& step : body.paths[path])
      blocks.push_back(body.instructions[body.blocks[step.block].first_instruction].address);
  }
}

Address start_of(const LoopBody& body) {
  return body.instructions.empty() ? 0 : body.instructions.front().address;
}

/// Of all that an analysis depends on, but for what KnownLoop says.
Fingerprint key_of(const LoopBody& body, Fingerprint code,
                   std::span<const std::shared_ptr<const KnownFlow>> flows, std::span<const CoreModel> cores,
                   const AnalysisOptions& options) {
  Fingerprinter print;
  print.add(code, reinterpret_cast<std::uintptr_t>(cores.data()), cores.size(), options.instruction_timings,
            options.cycles_only);
  for (const auto& flow : flows) print.add(flow->fingerprint);
  print.add_all(options.block_samples);
  print.add_all(options.block_counts);
  print.add_all(options.loads);
  print.add_all(options.errno_blocks);
  for (const CoreModel& core : cores) {
    const Address line_bytes = core.front_end.fetch_line_bytes;
    if (line_bytes != 0 && alignment_period % line_bytes != 0)
      print.add(start_of(body) % std::lcm(line_bytes, alignment_period));
  }
  return print.finish();
}

bool are_from_prologue(std::span<const AddressSequence> addresses) {
  return !addresses.empty() && addresses.front().from_prologue;
}

bool needs_prologue(const LoopBody& body, std::span<const CoreModel> cores) {
  return std::ranges::any_of(body.paths, [&](const Path& path) {
    const Trace trace = trace_of(body, path);
    return !trace.empty() && !trace.front().prologue.empty() &&
           std::ranges::any_of(cores, [&](const CoreModel& core) {
             return are_from_prologue(follow_addresses(trace, body.isa, core.summary.vector_bits));
           });
  });
}

}  // namespace

struct LoopAnalyser::State {
  std::span<const CoreModel> cores;
  std::shared_ptr<AnalysisMemo> memo;
  // By core.
  std::vector<CostTable> tables;
  std::vector<PeakBandwidth> peaks;
  std::vector<rewriting::Toolbox> toolboxes;

  // The last loop, for what-ifs that are asked for later. If it was known, it is timed only when they need
  // that.
  WeightedBody loop;
  std::shared_ptr<const KnownLoop> known;
  // By core.
  std::vector<std::shared_ptr<const KnownFlow>> flows;
  std::vector<TimedPaths> timed;
  std::vector<std::unique_ptr<WhatIfs>> what_ifs;

  void time_loop();
  LoopAnalysis weigh_loop(const AnalysisOptions& options);
  void work_out(const AnalysisOptions& options, const BodyFingerprint& code);
  void note_conditions(KnownLoop& found) const;
  void offer_what_ifs();
  WhatIfBasis basis_on(std::size_t core);
};

void LoopAnalyser::State::time_loop() {
  const LoopBody& body = *loop.body;
  for (const Path& path : body.paths) loop.traces.push_back(trace_of(body, path));
  for (const Instruction& instruction : body.instructions) loop.extensions.add(instruction.extensions);
  for (CostTable& table : tables) timed.push_back(time_paths(loop, table, memo->simulations()));
}

/// Returns what is the same on every core.
LoopAnalysis LoopAnalyser::State::weigh_loop(const AnalysisOptions& options) {
  const LoopBody& body = *loop.body;
  std::optional<std::vector<double>> sampled_weights = weigh_paths_by_counts(body, options.block_counts);
  const bool is_counted = sampled_weights.has_value();
  for (const TimedPaths& on_core : timed) {
    if (!sampled_weights && !on_core.graphs.empty())
      sampled_weights = weigh_paths(body, options.block_samples, on_core.cycles());
  }
  loop.weights = sampled_weights ? *sampled_weights : weigh_paths_equally(body, options.errno_blocks);

  LoopAnalysis analysis{.path_count = body.path_count,
                        .weighted_by_samples = sampled_weights && !is_counted,
                        .weighted_by_counts = is_counted,
                        .caveats = body_caveats(body, sampled_weights.has_value(), is_counted)};
  if (!sampled_weights && std::ranges::count(loop.weights, 0.0) > 0) {
    analysis.caveats.push_back(
        {"errno-paths-left-out", "Paths that call sqrt only to set errno are taken never to run."});
  }
  analysis.paths.reserve(loop.weights.size());
  for (const double weight : loop.weights) analysis.paths.push_back({.weight = weight});
  return analysis;
}

void LoopAnalyser::State::work_out(const AnalysisOptions& options, const BodyFingerprint& code) {
  const LoopBody& body = *loop.body;
  time_loop();
  loop.vectorizable = flows.empty() ? std::vector<bool>(body.instructions.size())
                                    : find_vectorizable(body, flows.front()->flow);
  const auto found = std::make_shared<KnownLoop>(weigh_loop(options));
  known = found;
  std::vector<CorePrediction>& predictions = found->analysis.cores.edit();
  for (std::size_t core = 0; core < cores.size(); ++core) {
    const DataFlow* flow = flows.empty() ? nullptr : &flows[core]->flow;
    CorePrediction& prediction =
        predictions.emplace_back(summarise(loop, timed[core], cores[core], flow, options));
    if (flow == nullptr) continue;
    if (prediction.cycles) add_bandwidths(peaks[core], prediction);
    if (!options.loads.empty()) {
      prediction.memory = predict_memory_levels(
          body, *flow, loop.executions(loop.weights), prediction,
          [&] { return timed[core].mean_load_cycles(loop.weights); }, cores[core], options.loads[core]);
    }
    found->what_ifs.push_back(prediction.cycles ? std::make_unique<WhatIfAnswers>() : nullptr);
  }
  offer_what_ifs();
  for (std::size_t core = 0; core < what_ifs.size(); ++core)
    if (what_ifs[core]) predictions[core].what_ifs = what_ifs[core]->table();
  found->with_prologue = code.with_prologue;
  note_conditions(*found);
}

void LoopAnalyser::State::note_conditions(KnownLoop& found) const {
  found.needs_prologue = false;
  for (const TimedPaths& on_core : timed) {
    for (const PathTiming& timing : on_core.timings)
      found.alignments.narrow_to({start_of(*loop.body), timing.shifts});
    for (const UopGraph& graph : on_core.graphs) found.needs_prologue |= are_from_prologue(graph.addresses);
  }
  for (const std::unique_ptr<WhatIfs>& on_core : what_ifs)
    if (on_core) found.alignments.narrow_to(on_core->alignments());
}

void LoopAnalyser::State::offer_what_ifs() {
  for (std::size_t core = 0; core < known->what_ifs.size(); ++core) {
    WhatIfAnswers* answers = known->what_ifs[core].get();
    what_ifs.push_back(answers == nullptr ? nullptr
                                          : std::make_unique<WhatIfs>([this, core] { return basis_on(core); },
                                                                      *answers, start_of(*loop.body)));
  }
}

WhatIfBasis LoopAnalyser::State::basis_on(std::size_t core) {
  if (timed.empty()) {
    time_loop();
    for (const PathSummary& path : known->analysis.paths) loop.weights.push_back(path.weight);
  }
  const CorePrediction& prediction = known->analysis.cores[core];
  return {.body = loop.body,
          .flow = &flows[core]->flow,
          .core = &cores[core],
          .toolbox = &toolboxes[core],
          .simulations = &memo->simulations(),
          .costs = timed[core].costs,
          .traces = loop.traces,
          .graphs = timed[core].graphs,
          .timings = timed[core].timings,
          .weights = loop.weights,
          .extensions = loop.extensions,
          .vectorization = prediction.work.vectorization,
          .cycles = prediction.cycles.value_or(0),
          .bottleneck = prediction.bottleneck};
}

LoopAnalyser::LoopAnalyser(std::span<const CoreModel> cores, std::shared_ptr<AnalysisMemo> memo)
    : state_(std::make_unique<State>(cores, memo ? std::move(memo) : std::make_shared<AnalysisMemo>())) {
  for (const CoreModel& core : cores) state_->tables.emplace_back(core);
  for (const CoreModel& core : cores) state_->peaks.push_back(peak_bandwidth(core));
  for (CostTable& table : state_->tables) state_->toolboxes.emplace_back(table);
}

LoopAnalyser::~LoopAnalyser() = default;

WhatIfs* LoopAnalyser::what_ifs(std::size_t core) {
  return state_->what_ifs[core].get();
}

const DataFlow& LoopAnalyser::data_flow(std::size_t core) const {
  return state_->flows[core]->flow;
}

LoopAnalysis LoopAnalyser::analyse(const LoopBody& body, const AnalysisOptions& options) {
  State& state = *state_;
  state.what_ifs.clear();
  state.timed.clear();
  state.flows.clear();
  // Only a measurement can show that an outer loop skips its inner ones often enough to reach a steady state.
  const bool is_measured = are_enough_samples(options.block_samples) || !options.block_counts.empty();
  state.loop = {.body = &body, .is_simulated = is_measured || !body.has_nested_loops()};

  const BodyFingerprint code = fingerprint_of(body);
  for (const CoreModel& core : state.cores)
    if (!options.cycles_only)
      state.flows.push_back(state.memo->data_flow(body, code, core.summary.vector_bits));
  std::optional<bool> has_telling_prologue;
  const auto fits = [&](const KnownLoop& known) {
    if (!known.alignments.allow(start_of(body))) return false;
    if (known.with_prologue == code.with_prologue) return true;
    if (known.needs_prologue) return false;
    if (!has_telling_prologue) has_telling_prologue = needs_prologue(body, state.cores);
    return !*has_telling_prologue;
  };
  state.known = state.memo->loop(key_of(body, code.own, state.flows, state.cores, options), fits, [&] {
    state.work_out(options, code);
    return state.known;
  });
  if (state.what_ifs.empty()) state.offer_what_ifs();
  LoopAnalysis analysis = state.known->analysis;
  add_places(body, options.assembly_text, analysis);
  return analysis;
}

}  // namespace cqa
