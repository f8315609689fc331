#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>

#include "disasm/assembler.h"
#include "disasm/decoder.h"
#include "experiment/calibration/overlay.h"
#include "experiment/calibration/port_repair.h"
#include "experiment/calibration/probe_kernel.h"
#include "probe/host.h"
#include "probe/kernel_runs.h"
#include "tests/support/catch.h"
#include "tests/support/decoded.h"
#include "uarch-models/instruction_cost.h"

namespace cqa {
namespace {

InstructionCost cost_on(const CoreModel& core, const std::string& text) {
  return cost_of(test::decoded(core.summary.isa, text).at(0), core);
}

std::vector<Uop> computing(const CoreModel& core, const std::string& text) {
  return cost_on(core, text).uops_of(Stage::compute);
}

/// A survey whose measurements are made up.
class MadeUp {
 public:
  MadeUp(std::string_view core, std::string_view mnemonics)
      : base(load_core(find_core(core))), survey(plan_survey(base.summary.isa, NamePattern(mnemonics))) {}

  Form& time(const std::string& name, double throughput, std::optional<double> latency = std::nullopt) {
    const auto form = std::ranges::find(survey.forms, name, &Form::name);
    REQUIRE(form != survey.forms.end());
    form->throughput.cycles = throughput;
    form->latency.cycles = latency;
    return *form;
  }
  Overlay overlay() const {
    return make_overlay(survey, base, std::nullopt, {"Test CPU", "2026-01-02", 256});
  }
  CoreModel fitted() const { return parse_model(overlay().text, "overlay.toml"); }

  CoreModel base;
  Survey survey;
};

// Skylake adds and multiplies on two ports in 4 cycles, and shuffles on one port.
TEST_CASE("measurements that the base explains, and missing ones, change nothing") {
  MadeUp made("skylake", "vaddpd vmulpd");
  made.time("vaddpd ymm,ymm,ymm", 0.52, 4.03);
  CHECK(made.overlay().corrected == 0);
  CHECK(made.overlay().timed == 1);
  CHECK(made.overlay().not_timed == 5);
  CHECK_THAT(made.overlay().text, Catch::Contains("# vaddpd ymm,ymm,ymm: throughput 0.52, latency 4.03"));
  CHECK(made.fitted().rules.size() == made.base.rules.size());
  CHECK(made.fitted().front_end.width == 4);
  CHECK(made.fitted().summary.title == "Test CPU, calibrated 2026-01-02");
}

TEST_CASE("ports are fitted in both directions, and carry over to memory operands") {
  const auto [measured, ports] =
      GENERATE(table<double, int>({{0.25, 4}, {0.333, 3}, {1, 1}, {3, 2}, {0.7, 2}}));
  CAPTURE(measured);
  MadeUp made("skylake", "vaddpd vmulpd");
  made.survey.slot.cycles = 1 / 5.9;
  made.time("vaddpd ymm,ymm,ymm", measured, 2.02);
  made.time("vmulpd ymm,ymm,ymm", measured);
  const CoreModel core = made.fitted();
  CHECK(core.front_end.width == 6);
  CHECK(core.window.retire_width == 6);
  for (const char* text : {"vaddpd %ymm1, %ymm2, %ymm3", "vaddpd (%rax), %ymm2, %ymm3"}) {
    const std::vector<Uop> uops = computing(core, text);
    CHECK(port_cycles(uops) == Approx(measured).epsilon(0.01));
    CHECK(std::popcount(uops.at(0).ports) == ports);
    CHECK(uops.at(0).ports == computing(core, "vmulpd %ymm1, %ymm2, %ymm3").at(0).ports);
    CHECK((uops.at(0).ports & ~core.window.schedulers.at(0).ports) == 0);
    CHECK(cost_on(core, text).latency == 2);
    CHECK(cost_on(core, text).slots == 1);
  }
  CHECK(cost_on(core, "vaddpd %xmm1, %xmm2, %xmm3").latency == 4);
}

TEST_CASE("a slow divider stays one divider") {
  const double measured = GENERATE(2.0, 20.0);
  MadeUp made("skylake", "divsd");
  made.time("divsd xmm,xmm", measured);
  const CoreModel core = made.fitted();
  const std::vector<Uop> uops = computing(core, "divsd %xmm1, %xmm2");
  CHECK(core.ports == made.base.ports);
  CHECK(std::ranges::count_if(
            uops, [&](Uop uop) { return uop.ports == core.dividers && uop.cycles == measured; }) == 1);
}

TEST_CASE("a rule does not reach operands of another width") {
  MadeUp made("skylake", "div");
  made.time("div r32", 6, 11);
  CHECK(cost_on(made.fitted(), "divl (%rsi)").latency == 11);
  CHECK(cost_on(made.fitted(), "divq (%rsi)").latency == cost_on(made.base, "divq (%rsi)").latency);
}

TEST_CASE("what the front end explains is not blamed on ports") {
  MadeUp made("skylake", "add");
  made.survey.slot.cycles = 0.5;
  made.time("add r64,r64", 0.5, 1);
  CHECK(made.overlay().corrected == 0);
}

TEST_CASE("a fraction of a cycle for mixed code is kept") {
  const PortRepair repair(load_core(find_core("skylake")));
  CHECK_FALSE(repair.is_too_slow({{1, 1.25}}, 1));
  CHECK(repair.is_too_slow({{1, 2}}, 1));
}

TEST_CASE("loads, stores and forwarding are fitted by width") {
  MadeUp made("skylake", "mov vmovups forwarding");
  made.survey.slot.cycles = 1 / 6.0;
  made.time("mov r64,m64", 0.334, 5);
  made.time("vmovups m256,ymm", 2);
  made.survey.vector_forwarding.cycles = 9.1;
  const CoreModel core = made.fitted();
  const InstructionCost load = cost_on(core, "add (%rax), %ecx");
  CHECK(port_cycles(load.uops_of(Stage::load)) == Approx(1 / 3.0));
  CHECK(load.load_latency == 5);
  CHECK(port_cycles(cost_on(core, "vmovapd %ymm0, (%rax)").uops_of(Stage::store_data)) == 2);
  CHECK(port_cycles(cost_on(core, "vmovapd %xmm0, (%rax)").uops_of(Stage::store_data)) == 1);
  CHECK(core.memory.vector_forwarding == 9);
}

TEST_CASE("the overlay has the extensions that ran") {
  MadeUp wider("skylake", "vfmadd231pd");
  wider.time("vfmadd231pd zmm,zmm,zmm", 0.5);
  CHECK(wider.fitted().summary.extensions.has(Extension::avx512));
  CHECK(wider.fitted().summary.vector_bits == 512);
  CHECK(wider.fitted().peak_flops_f64 == 32);

  MadeUp narrower("icelake-server", "vfmadd231pd");
  narrower.time("vfmadd231pd zmm,zmm,zmm", 0.5).runs = false;
  CHECK_FALSE(narrower.fitted().summary.extensions.has(Extension::avx512));
  CHECK(narrower.fitted().summary.vector_bits == 256);
}

TEST_CASE("AArch64 accumulators and addressing modes are fitted") {
  MadeUp made("neoverse-n1", "fmla ldr");
  made.time("fmla v.2d,v.2d,v.2d", 0.5, 6).accumulator_latency.cycles = 3;
  made.time("ldr q,[x,imm]", 1);
  const CoreModel core = made.fitted();
  CHECK(cost_on(core, "fmla v0.2d, v1.2d, v2.2d").latency == 6);
  CHECK(cost_on(core, "fmla v0.2d, v1.2d, v2.2d").accumulator_latency == 3);
  for (const char* text : {"ldr q0, [x0]", "ldr q0, [x0, x1]", "ldr q0, [x0], 16"})
    CHECK(port_cycles(cost_on(core, text).uops_of(Stage::load)) == 1);
}

TEST_CASE("every form is timed on the instruction that its rule names, and is corrected by that rule") {
  MadeUp made(GENERATE("skylake", "znver3", "neoverse-v2"), "*");
  const Isa isa = made.survey.isa;
  const auto decoder = make_decoder(isa);
  std::set<std::string> names;
  for (Form& form : made.survey.forms) {
    CAPTURE(form.text);
    CHECK(names.insert(form.name()).second);
    for (const Probe* probe : {&form.throughput, &form.latency, &form.accumulator_latency}) {
      // A load's latency is that of following pointers, with no offset.
      if (probe->source.empty() || (probe == &form.latency && !form.instruction.accesses.empty())) continue;
      const std::vector<Instruction> loop = decoder->decode_all(assemble_code(isa, probe->source), 0);
      CHECK(std::ranges::count_if(loop, [&](const Instruction& copy) {
              return copy.mnemonic() == form.instruction.mnemonic() && copy.idiom == Idiom::none &&
                     (copy.shape() == form.instruction.shape() || !copy.accesses.empty());
            }) >= probe->copies);
    }
    if (!form.latency.source.empty() && form.instruction.accesses.empty()) form.latency.cycles = 200;
  }
  CHECK(names.size() > 300);
  const CoreModel core = made.fitted();
  for (const Form& form : made.survey.forms) {
    CAPTURE(form.text);
    if (form.latency.cycles) CHECK(cost_of(form.instruction, core).latency == Approx(200).margin(2));
  }
}

TEST_CASE("chains run on this machine, and their FP values stay ordinary numbers") {
  const Host host = this_host();
  const ExtensionSet extensions = core_of(host_cpu().value()).core->extensions;
  if (!core_of(host_cpu().value()).exact) WARN("only the forms that every core has are run");
  for (const Form& form :
       plan_survey(host.isa, NamePattern("add (v|f|)(div|sqrt)* (i|s)div mov ldr")).forms) {
    const ExtensionSet needed = form.instruction.extensions;
    if (!needed.without(core_of(host_cpu().value()).exact ? extensions : ExtensionSet{}).empty()) continue;
    CAPTURE(form.text);
    Kernel kernel = kernel_of(form.latency.source.empty() ? form.throughput : form.latency, host);
    kernel.observed = {kernel.regions.back().address + offsetof(HarnessState, fp_exceptions)};
    CHECK(try_kernel(kernel).back() == std::vector<std::uint64_t>{0});
  }
}

// Users keep such files. Do not change this text: make cqa read it.
constexpr std::string_view format_1_overlay = R"(format = 1
title = "Some CPU, calibrated 2026-12-25"
validation = "2 instruction forms were timed."
sources.calibration = "`cqa calibrate` on Some CPU, 2026-12-25"
extensions = "x87 mmx sse avx avx2 fma"
vector_bits = 256
peak_flops_f64 = 16

[added_ports]
"p5+" = "p5"

[front_end]
source = "calibration"
width = 6

[window]
retire_width = 6

[memory]
source = "calibration"
vector_forwarding = 9
loads = [
  { vector = false, max_bytes = 8, uops = "p2|p3", latency = 5, scaled_index_latency = 1 },
  { vector = true, max_bytes = 64, uops = "p2|p3", latency = 8 },
]

[[instructions]]
source = "calibration"
rules = [
  # vshufpd ymm,ymm,ymm,imm: throughput 0.50, latency 2.00
  { match = "vshufpd", shape = "ymm,ymm,ymm,imm ymm,ymm,m256,imm", uops = "p5|p5+", latency = 2, slots = 1 },
  { match = "divsd", shape = "xmm,xmm", uops = "p0 DIV:4.5", slots = 1 },
]

[base]
format = 1
extends = "skylake"

[[base.instructions]]
source = "estimated"
rules = [{ match = "vshufpd vaddpd", latency = 9 }]
)";

TEST_CASE("an overlay of format 1 still loads and applies") {
  const CoreModel core = parse_model(format_1_overlay, "old.toml");
  CHECK(core.summary.name == "skylake");
  CHECK(core.front_end.width == 6);
  CHECK(core.memory.vector_forwarding == 9);
  const InstructionCost shuffle = cost_on(core, "vshufpd $1, (%rax), %ymm1, %ymm2");
  CHECK(shuffle.latency == 2);
  CHECK(shuffle.load_latency == 8);
  CHECK(port_cycles(shuffle.uops_of(Stage::compute)) == 0.5);
  CHECK(port_cycles(computing(core, "divsd %xmm0, %xmm1")) == 4.5);
  CHECK(cost_on(core, "vaddpd %ymm0, %ymm1, %ymm2").latency == 9);
  CHECK(cost_on(core, "vmulpd %ymm0, %ymm1, %ymm2").latency == 4);
}

}  // namespace
}  // namespace cqa
