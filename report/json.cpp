// A report is one JSON object with one line for each loop, so that it can stream and `grep` can find a loop.
#include "report/json.h"

#include <ranges>

#include "report/json_advice.h"
#include "report/json_memory.h"
#include "report/json_source_loop.h"
#include "report/json_values.h"
#include "report/json_what_if.h"
#include "report/metrics.h"
#include "report/profile/json.h"
#include "report/trips/json.h"
#include "report/variants/json.h"
#include "report/wording.h"

namespace cqa {
namespace {

using namespace json_values;

constexpr int schema = 1;

void add_source(JsonWriter& json, const LoopSource& source) {
  json["file"].string(source.file);
  json["first_line"].nonzero(source.first_line);
  json["last_line"].nonzero(source.last_line);
  json["function"].text(source.function);
  json["inlined_at"].objects(source.inlined_at, [&](const SourceFrame& frame) {
    json["function"].text(frame.function);
    json["file"].text(frame.file);
    json["line"].nonzero(frame.line);
  });
}

void add_compiler(JsonWriter& json, const CompilerInfo& compiler) {
  json["name"].text(compiler.name);
  json["version"].text(compiler.version);
  json["language"].text(compiler.language);
  json["flags"].strings(compiler.flags);
  json["producer"].text(compiler.producer);
}

template <typename Value>
void write_optional(JsonWriter& json, const std::optional<Value>& value,
                    void (*add_members)(JsonWriter&, const Value&)) {
  value ? json.object([&] { add_members(json, *value); }) : json.null();
}

void write_addresses(JsonWriter& json, const std::vector<Address>& addresses) {
  json.array([&] {
    for (const Address address : addresses) json.string(hex(address));
  });
}

Json flag_json(const FlaggedFunction& flag) {
  return {{"function", flag.function},
          {"address", hex(flag.entry)},
          {"reason", flag.reason},
          {"at", hex(flag.at)}};
}

std::string_view name_of(BoundKind kind) {
  switch (kind) {
    case BoundKind::front_end: return "front-end";
    case BoundKind::ports: return "ports";
    case BoundKind::divider: return "divider";
    case BoundKind::recurrence: return "recurrence";
    case BoundKind::scheduling: break;
  }
  return "scheduling";
}

std::string_view name_of(CoreOrigin origin) {
  switch (origin) {
    case CoreOrigin::requested: return "option";
    case CoreOrigin::samples: return "samples";
    case CoreOrigin::host: return "host";
    case CoreOrigin::model_file: return "file";
    case CoreOrigin::isa_default: break;
  }
  return "default";
}

void add_amounts(JsonWriter& json, const Work& work) {
  json["instructions"].count(work.instructions);
  json["flops"].count(work.flops);
  json["bytes_loaded"].count(work.bytes_loaded);
  json["bytes_stored"].count(work.bytes_stored);
}

void add_work(JsonWriter& json, const Work& work) {
  add_amounts(json, work);
  json["arithmetic_intensity"].number(work.arithmetic_intensity);
  json["vectorization"].string(cqa::name_of(work.vectorization));
  json["vectorization_ratio"].number(work.vectorization_ratio);
  json["vector_length_use"].number(work.vector_length_use);
  json["vector_bits"].integer(work.vector_bits);
  json["element_type"].text(work.element_type);
}

void add_bound(JsonWriter& json, const Bound& bound, bool with_instructions) {
  json["kind"].string(name_of(bound.kind));
  json["name"].string(bound.name);
  json["cycles"].number(bound.cycles);
  json["detail"].text(bound.detail);
  if (with_instructions) json["instructions"].integers(bound.instructions);
}

void write_ports(JsonWriter& json, const std::vector<std::string>& ports, const std::vector<double>& cycles) {
  json.object([&] {
    for (std::size_t port = 0; port < cycles.size(); ++port)
      if (cycles[port] > 1e-9) json[ports[port]].number(cycles[port]);
  });
}

void add_path(JsonWriter& json, const PathSummary& path, const PathPrediction& prediction) {
  json["weight"].number(path.weight);
  json["cycles"].number(prediction.cycles);
  json["bottleneck"].text(prediction.bottleneck);
  add_amounts(json, prediction.work);
  write_addresses(json["blocks"], path.blocks);
}

void add_instruction(JsonWriter& json, const LoopReport& loop, const CorePrediction& core,
                     std::size_t index) {
  const InstructionOrigin& origin = loop.origins[index];
  json["address"].string(hex(loop.analysis.assembly[index].address));
  json["text"].string(loop.analysis.assembly[index].text);
  json["file"].text(origin.file);
  json["line"].nonzero(origin.line);
  json["line_in_loop"].nonzero(origin.line_in_loop);
  if (!origin.callee.empty()) json["callee"].string(origin.callee);
  if (core.timings.empty()) return;
  const InstructionTiming& timing = core.timings[index];
  json["slots"].count(timing.slots);
  json["latency"].number(timing.latency);
  write_ports(json["ports"], core.ports, timing.port_cycles);
  json["estimated"].boolean(timing.estimated);
  if (!timing.note.empty()) json["note"].string(timing.note);
}

void write_caveats(JsonWriter& json, const LoopAnalysis& analysis, const CorePrediction& core) {
  json.array([&] {
    for (const auto* caveats : {&analysis.caveats, &core.caveats}) {
      for (const Caveat& caveat : *caveats) {
        json.object([&] {
          json["code"].string(caveat.code);
          json["text"].string(caveat.text);
        });
      }
    }
  });
}

void add_detail(JsonWriter& json, const LoopReport& loop, const CorePrediction& core) {
  const auto indices = [](const auto& items) { return std::views::iota(std::size_t{0}, items.size()); };
  if (core.cycles) {
    write_ports(json["ports"], core.ports, core.port_cycles);
    json["paths"].objects(indices(core.paths),
                          [&](std::size_t i) { add_path(json, loop.analysis.paths[i], core.paths[i]); });
  }
  json["assembly"].objects(indices(loop.origins),
                           [&](std::size_t i) { add_instruction(json, loop, core, i); });
}

/// All that depends on the core.
void add_prediction(JsonWriter& json, const LoopReport& loop, std::size_t index, ReportDepth depth) {
  const CorePrediction& core = loop.analysis.cores[index];
  const bool detail = depth == ReportDepth::detail;
  (depth == ReportDepth::cycles ? add_amounts : add_work)(json, core.work);
  json["cycles"].number(core.cycles);
  json["bottleneck"].text(core.bottleneck);
  if (loop.source_loop) add_source_pace(json, loop.source_loop->own(), index);
  if (core.cycles) {
    json["bounds"].objects(core.bounds, [&](const Bound& bound) { add_bound(json, bound, detail); });
    json["scheduling_loss"].number(core.scheduling_loss);
  } else {
    json["missing_extensions"].strings(core.missing_extensions);
    json["runs_on"].strings(core.runs_on);
  }
  json["flops_per_cycle"].number(core.flops_per_cycle);
  json["peak_flops_per_cycle"].number(core.peak_flops_per_cycle);
  json["share_of_peak"].number(core.share_of_peak);
  json["predicted_gflops"].number(loop.predicted_gflops[index]);
  write_caveats(json["caveats"], loop.analysis, core);
  if (depth == ReportDepth::cycles) return;
  add_what_ifs(json, core.what_ifs, detail);
  write_memory(json["memory"], core.memory);
  add_metrics_json(json, loop, core.metrics, detail);
  add_advice(json, loop, index, detail);
  if (detail) add_detail(json, loop, core);
}

void add_analysis(JsonWriter& json, const LoopReport& loop, ReportDepth depth) {
  write_optional(json["compiler"], loop.compiler, add_compiler);
  add_prediction(json, loop, 0, depth);
  json["path_count"].count(loop.analysis.path_count);
  json["weighted_by_samples"].boolean(loop.analysis.weighted_by_samples);
  if (depth != ReportDepth::cycles) add_source_loop(json, loop);
  if (loop.run) json["weighted_by_counts"].boolean(loop.analysis.weighted_by_counts);
  json["calls"].strings(loop.calls);
  json["function_flags"].array([&] {
    for (const FlaggedFunction& flag : loop.function_flags) json.verbatim(dumped(flag_json(flag)));
  });
  const std::vector<CorePrediction>& cores = loop.analysis.cores.items();
  if (cores.size() == 1) return;
  json["by_uarch"].object([&] {
    for (std::size_t i = 0; i < cores.size(); ++i)
      json[cores[i].uarch].object([&] { add_prediction(json, loop, i, depth); });
  });
}

void add_timing(JsonWriter& json, const Timing& timing) {
  json["cycles"].number(timing.cycles);
  json["lowest"].number(timing.lowest);
  json["highest"].number(timing.highest);
  json["spread"].number(timing.spread());
  json["estimates"].integer(timing.estimates);
  json["fewest_trips"].integer(timing.fewest_trips);
  json["most_trips"].integer(timing.most_trips);
}

void add_measurement(JsonWriter& json, const LoopReport& loop) {
  const Measurement& measurement = loop.measurement;
  json["path_count"].count(loop.analysis.path_count);
  json["cycles"].number(measurement.predicted);
  if (const std::optional<Timing>& timing = measurement.timing) {
    json["measured"].object([&] {
      add_timing(json, *timing);
      write_addresses(json["blocks"], loop.analysis.paths[measurement.path].blocks);
    });
  } else {
    json["measured"].null();
  }
  json["difference"].number(measurement.difference());
  json["not_measured"].text(measurement.not_measured);
}

void add_run(JsonWriter& json, const std::optional<LoopRun>& run) {
  json["measured"].verbatim(dumped(run ? loop_run_json(*run) : Json()));
  json["trips"].verbatim(dumped(run && run->trips ? trips_json(*run->trips) : Json()));
  json["variants"].verbatim(dumped(run && run->variants ? variants_json(*run->variants) : Json()));
}

void add_loop(JsonWriter& json, const LoopReport& loop, const ReportHead& head) {
  if (!loop.is_function) json["id"].integer(loop.id);
  json["module"].string(loop.module.empty() ? head.module : loop.module);
  json["function"].string(loop.function);
  json["header"].string(hex(loop.header));
  if (!loop.is_function) {
    json["parent"].integer(loop.parent);
    json["depth"].integer(loop.depth);
    json["innermost"].boolean(loop.innermost);
    json["irreducible"].boolean(loop.irreducible);
  }
  write_optional(json["source"], loop.source, add_source);
  if (loop.time) {
    json["coverage"].number(loop.time->coverage);
    json["inclusive_coverage"].number(loop.time->inclusive_coverage);
    json["samples"].integer(loop.time->samples);
  }
  if (head.depth == ReportDepth::measurement) {
    add_measurement(json, loop);
  } else if (head.depth != ReportDepth::listing) {
    add_analysis(json, loop, head.depth);
    if (head.overview) add_run(json, loop.run);
  }
}

/// By the name of the level; null if there are none.
Json bandwidths_json(const std::vector<LevelBandwidth>& bandwidths) {
  Json json;
  for (const LevelBandwidth& level : bandwidths) {
    json[level.name] = {
        {"gb_per_second", number(level.gb_per_second)},
        {"bytes_per_thread", level.capacity_per_thread ? count(*level.capacity_per_thread) : Json()},
        {"saturated", level.saturated},
        {"estimated", level.estimated}};
  }
  return json;
}

void add_target(Json& json, const Target& target) {
  put(json, "uarch_source", name_of(target.origin));
  put(json, "uarch_is_nearest", target.nearest_model);
  if (!target.model_file.empty()) put(json, "model_file", target.model_file);
  put(json, "cores", array_of(target.cores, [](const ReportCore& core) {
        return Json{{"name", core.name},
                    {"title", core.title},
                    {"ghz", core.ghz},
                    {"bandwidths", bandwidths_json(core.bandwidths)}};
      }));
  put(json, "clock_source", target.measured_clock ? "measured" : target.nominal_clock ? "nominal" : "option");
  put(json, "threads", target.threads);
}

void add_time(Json& json, const TimeBreakdown& time) {
  put(json, "samples",
      {{"path", time.path},
       {"total", integer(time.samples)},
       {"in_loops", number(time.in_loops)},
       {"outside_loops", number(time.outside_loops)},
       {"other_modules", number(time.other_modules)}});
  if (!time.samples) return;
  put(json, "function_samples", array_of(time.functions, [](const SampledFunction& function) {
        return Json{{"function", function.function},
                    {"address", hex(function.entry)},
                    {"samples", function.samples},
                    {"coverage", number(function.coverage)}};
      }));
}

Json head_json(const ReportHead& head) {
  Json json = {{"schema", schema},
               {"binary", head.binary},
               {"isa", isa_name(head.isa)},
               {"uarch", head.target.cores.front().name}};
  if (head.depth != ReportDepth::listing) add_target(json, head.target);
  put(json, "loop_count", head.loops_in_file);
  put(json, "debug_data", head.has_debug_data);
  if (!head.notes.empty()) put(json, "notes", head.notes);
  if (head.left_out)
    put(json, "left_out", {{"loops", head.left_out->loops}, {"coverage", number(head.left_out->coverage)}});
  if (head.time) add_time(json, *head.time);
  if (head.overview) add_overview(json, *head.overview, head.module);
  put(json, "flagged_functions", array_of(head.flagged_functions, flag_json));
  return json;
}

class JsonFormatter : public ReportFormatter {
 public:
  explicit JsonFormatter(const ReportHead& head) : head_(head) {}

  std::string opening() const override {
    std::string members = dumped(head_json(head_));
    members.pop_back();  // The object stays open for the loops.
    return members + ",\n\"loops\":[";
  }

  std::string loops(std::span<const LoopReport> batch, bool is_first_batch) const override {
    std::string lines;
    JsonWriter json(lines);
    for (const LoopReport& loop : batch) {
      const bool is_first = is_first_batch && lines.empty();
      if (is_first && loop.is_function) lines += "\n],\n\"functions\":[";
      lines += is_first ? "\n" : ",\n";
      json.object([&] { add_loop(json, loop, head_); });
    }
    return lines;
  }

  std::string closing() const override {
    const bool could_have_functions =
        head_.depth != ReportDepth::listing && head_.depth != ReportDepth::measurement;
    return could_have_functions && head_.functions_shown == 0 ? "\n],\"functions\":[]}\n" : "\n]}\n";
  }

 private:
  const ReportHead& head_;
};

Json model_json(const ModelDescription& model) {
  return {{"name", model.name},
          {"title", model.title},
          {"isa", isa_name(model.isa)},
          {"aliases", model.aliases},
          {"nominal_ghz", model.nominal_ghz},
          {"vector_bits", model.vector_bits},
          {"extensions", model.extensions},
          {"host", model.is_host},
          {"validation", model.validation},
          {"sources", model.sources}};
}

}  // namespace

std::unique_ptr<ReportFormatter> make_json_formatter(const ReportHead& head) {
  return std::make_unique<JsonFormatter>(head);
}

std::string models_as_json(std::span<const ModelDescription> models) {
  return dumped({{"schema", schema}, {"models", array_of(models, model_json)}}, 2) + "\n";
}

}  // namespace cqa
