// plan_probes VECTOR_BITS FOLDER
//
// Writes a kernel into FOLDER for each loop that calibration times on AArch64. It observes the counter and
// the FP exceptions.
#include <fmt/core.h>

#include "disasm/form_templates.h"
#include "experiment/calibration/probe_kernel.h"
#include "probe/host.h"
#include "tests/probe/tools/kernel_file.h"

namespace cqa {
namespace {

void plan_all(unsigned vector_bits, const std::string& folder) {
  constexpr Isa isa = Isa::aarch64;
  ReferenceCode reference = harness_writer(isa).reference_code();
  const auto write = [&](const Probe& probe, const std::string& name) {
    if (probe.source.empty()) return;
    Kernel kernel = kernel_of(probe, {isa, vector_bits, this_host().page_size});
    const Address state = kernel.regions.back().address;
    kernel.settings.resize(1);
    kernel.observed = {
        state + offsetof(HarnessState, general) + (sizeof(std::uint64_t) * form_templates(isa).counter.index),
        state + offsetof(HarnessState, fp_exceptions)};
    KernelFile(fmt::format("{}/{}", folder, name), std::ios::out).transfer(kernel, reference);
  };
  const Survey survey = plan_survey(isa, NamePattern("*"));
  write(survey.slot, "slot");
  write(survey.general_forwarding, "general forwarding");
  write(survey.renamed_forwarding, "renamed forwarding");
  write(survey.vector_forwarding, "vector forwarding");
  write(survey.failed_forwarding, "failed forwarding");
  for (Form form : survey.forms) {
    InstructionNames names = form.instruction.names();
    std::erase(names.shape, '/');
    form.instruction.set_names(std::move(names));
    write(form.throughput, form.name() + " throughput");
    write(form.latency, form.name() + " latency");
    write(form.accumulator_latency, form.name() + " accumulator");
  }
}

}  // namespace
}  // namespace cqa

// NOLINTNEXTLINE(bugprone-exception-escape): any failure is to end the test.
int main(int argc, char** argv) {
  if (argc != 3) return 2;
  cqa::plan_all(static_cast<unsigned>(std::stoul(argv[1])), argv[2]);
}
