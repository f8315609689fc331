#include "predictor/what_if/draft_timing.h"

#include <algorithm>

namespace cqa::rewriting {
namespace {

/// Code that stays where it is keeps the start of each run, and closes up behind it.
void lay_out(const Draft& draft, bool align, Wiring& wiring) {
  constexpr Address line_bytes = 64;
  const std::vector<Step*>& steps = draft.steps();
  const auto home = [&](const Step* step) { return draft.basis().body->instructions[step->origin].address; };
  const Address shift = align ? home(*std::ranges::min_element(steps, {}, home)) % line_bytes : 0;
  // A loop that is entered in its middle falls through into its header, so start after a jump.
  const auto jump = static_cast<std::size_t>(std::ranges::find_if(steps, &Step::jumps) - steps.begin());
  Address next = 0;
  bool starts_run = true;
  for (std::size_t left = steps.size(), position = jump % steps.size(); left > 0; --left) {
    if (++position == steps.size()) position = 0;
    const Step* step = steps[position];
    if (starts_run && !draft.aligned_code) next = home(step) - shift;
    wiring.steps[position].address = next;
    next += step->instruction->length;
    starts_run = step->jumps || step->enters_nested_loop;
  }
}

void apply_to_accesses(const Changes& changes, std::vector<AccessEffects>& all) {
  for (AccessEffects& effects : all) {
    if (changes.align_data) effects.load_splits = effects.store_splits = 0;
    if (changes.break_recurrences)
      std::erase_if(effects.forwardings,
                    [](const Forwarding& forwarding) { return forwarding.distance > 0; });
  }
}

UopGraph graph_of(const Draft& draft, const Changes& changes, std::size_t path) {
  const WhatIfBasis& basis = draft.basis();
  std::size_t input_count = 0;
  for (const Step* step : draft.steps()) input_count += step->input_count;
  std::vector<Value> inputs;
  inputs.reserve(input_count);  // The wiring points into it.
  Trace trace;
  trace.reserve(draft.steps().size());
  Wiring wiring{.value_count = draft.value_count()};
  wiring.steps.reserve(draft.steps().size());
  for (const Step* step : draft.steps()) {
    trace.push_back({step->instruction, step->origin, step->jumps, step->enters_nested_loop});
    for (std::size_t index = 0; index < step->input_count; ++index)
      inputs.push_back(draft.input(*step, index));
    wiring.steps.push_back({0, std::span(inputs).last(step->input_count), step->first_result, step->cost});
  }
  trace.back().leaves_function = basis.traces[path].back().leaves_function;
  lay_out(draft, changes.align_code, wiring);
  wiring.effects = find_access_effects(trace, draft.address_sequences(), *basis.core);
  apply_to_accesses(changes, wiring.effects);
  return build_uop_graph(trace, wiring, *basis.core);
}

}  // namespace

double scheduling_loss(const PathTiming& timing) {
  const auto is_ideal = [](const Bound& bound) { return bound.kind != BoundKind::scheduling; };
  return timing.cycles / std::ranges::find_if(timing.bounds, is_ideal)->cycles;
}

PathTiming time_draft(const Draft& draft, const Changes& changes, std::size_t path) {
  const UopGraph graph = graph_of(draft, changes, path);
  PathTiming timing = bound_path(graph, Explanation::none);
  if (draft.aligned_code || changes.align_code) timing.shifts = any_shift;
  const PathTiming& before = draft.basis().timings[path];
  const double loss = scheduling_loss(before);
  // Simulating takes most of the time. A path that stays much as it was, or is one of many, is taken to lose
  // as much to scheduling as it did, which also keeps the two figures comparable.
  constexpr double large_gain = 1.5;
  const bool is_alone = draft.basis().traces.size() == 1;
  const bool is_new = draft.aligned_code || timing.cycles * loss * large_gain < before.cycles;
  if (loss > small_loss || (is_alone ? is_new : draft.iterations > 1)) {
    simulate_path(graph, draft.basis().traces.size(), *draft.basis().simulations, timing);
  } else {
    timing.cycles *= loss;
  }
  return timing;
}

}  // namespace cqa::rewriting
