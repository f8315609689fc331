#include <fmt/core.h>

#include "experiment/calibration/memory_survey.h"
#include "experiment/calibration/overlay.h"
#include "probe/kernel.h"
#include "tests/support/catch.h"
#include "tests/support/decoded.h"
#include "tests/support/temporary_folder.h"
#include "uarch-models/memory_hierarchy.h"

namespace cqa {
namespace {

constexpr std::uint64_t mib = std::uint64_t{1} << 20U;

/// What Linux tells of two sockets of four cores. CPU n and CPU n + 8 are threads of one core.
class MadeUpMachine {
 public:
  MadeUpMachine() {
    for (unsigned cpu = 0; cpu < 16; ++cpu) {
      const unsigned core = cpu % 8;
      const std::string folder = fmt::format("sys/devices/system/cpu/cpu{}/", cpu);
      const std::string socket = core < 4 ? "0-3,8-11" : "4-7,12-15";
      write(folder + "topology/physical_package_id", std::to_string(core / 4));
      write(folder + "topology/thread_siblings_list", fmt::format("{},{}", core, core + 8));
      write(folder + "topology/core_siblings_list", socket);
      const auto cache = [&](int index, int level, const char* type, const char* size) {
        const std::string prefix = fmt::format("{}cache/index{}/", folder, index);
        write(prefix + "level", std::to_string(level));
        write(prefix + "type", type);
        write(prefix + "size", size);
        write(prefix + "shared_cpu_list", socket);
      };
      cache(0, 1, "Data", "48K");
      cache(1, 1, "Instruction", "32K");
      cache(2, 2, "Unified", "1024K");
      cache(3, 3, "Unified", "16384K");
    }
    write("proc/cpuinfo", "flags\t\t: fpu sse");
    write("proc/meminfo", "MemTotal: 16777216 kB\nMemAvailable:    8388608 kB");
  }

  void write(const std::string& name, const std::string& text) const { root_.write(name, text + '\n'); }
  SocketTopology topology(const std::vector<unsigned>& allowed) const {
    return read_topology(allowed, root_.path);
  }

 private:
  test::TemporaryFolder root_;
};

/// Those of a machine that reads `read` bytes in a unit of time, and writes or updates half as many.
StreamTimes times_at(double read) {
  using enum StreamKernel;
  StreamTimes times;
  times[load_one] = times[non_temporal] = times[strided] = 1 / read;
  times[load] = 2 / read;
  times[copy] = 3 / read;
  times[store] = times[update] = 4 / read;
  return times;
}

MemoryHierarchy calibrated(const SocketTopology& socket) {
  const CoreModel base = load_core(find_core("icelake-server"));
  MemorySurvey survey = plan_memory_survey(socket, base);
  survey.alone = {times_at(100), times_at(40), times_at(20), times_at(10)};
  survey.together = times_at(25);
  const Overlay overlay = make_overlay({}, base, std::nullopt, {}, fit_memory_survey(survey, base).tables);
  return *parse_model(overlay.text, "overlay.toml").hierarchy;
}

TEST_CASE("the topology counts cores, not threads, in the socket with the most allowed") {
  const SocketTopology socket = MadeUpMachine().topology({0, 5, 6, 13});
  CHECK(socket.cpus == std::vector<unsigned>{5, 6});
  CHECK((socket.cores == 4 && socket.l3_cores == 4));
  CHECK(socket.cache_bytes == std::array<std::uint64_t, 3>{48 << 10, mib, 16 * mib});
}

TEST_CASE("only a whole real socket replaces the socket's bandwidth") {
  const MadeUpMachine machine;
  const MemoryHierarchy whole = calibrated(machine.topology({0, 1, 2, 3}));
  CHECK(whole.dram().cores == 4);
  CHECK(whole.dram().saturated->read == 25);
  CHECK(whole.levels[1].bytes == mib);
  CHECK((whole.levels[1].one_core.read == 40 && whole.levels[1].one_core.written == 20));

  std::vector<unsigned> allowed = {0, 1, 2, 3};
  SECTION("a part of its cores") {
    allowed = {0, 1, 8, 9};
  }
  SECTION("a small virtual machine") {
    machine.write("proc/cpuinfo", "flags\t\t: fpu hypervisor sse");
  }
  const MemoryHierarchy part = calibrated(machine.topology(allowed));
  const MemoryHierarchy base = *load_core(find_core("icelake-server")).hierarchy;
  CHECK(part.dram().one_core.read == 10);
  CHECK(part.dram().cores == base.dram().cores);
  CHECK(part.dram().saturated->read == base.dram().saturated->read);
}

TEST_CASE("a cache that is slower than the measured one of the base model is doubted") {
  const CoreModel base = load_core(find_core("znver3"));
  MemorySurvey survey = plan_memory_survey(MadeUpMachine().topology({0}), base);
  survey.alone = {times_at(64), times_at(32), times_at(25), times_at(10)};
  CHECK_THAT(fit_memory_survey(survey, base).summary, !Catch::Contains("slower"));
  survey.alone[2] = times_at(18);
  CHECK_THAT(fit_memory_survey(survey, base).summary, Catch::Contains("L3 is slower than in the base model"));
}

TEST_CASE("calibration stays within the memory of its control group") {
  const MadeUpMachine machine;
  const CoreModel base = load_core(find_core("znver3"));
  machine.write("proc/self/cgroup", "0::/job/step");
  machine.write("sys/fs/cgroup/job/step/memory.max", "max");
  machine.write("sys/fs/cgroup/job/memory.max", std::to_string(200 * mib));
  CHECK(plan_memory_survey(machine.topology({0}), base).sets.back().bytes == 100 * mib);
  machine.write("sys/fs/cgroup/job/memory.max", std::to_string(50 * mib));
  CHECK_THROWS_AS(plan_memory_survey(machine.topology({0}), base), Refusal);
}

TEST_CASE("each streaming kernel moves the bytes that it is charged for") {
  const auto [isa, bits] = GENERATE(std::pair(Isa::x86_64, 128U), std::pair(Isa::x86_64, 256U),
                                    std::pair(Isa::x86_64, 512U), std::pair(Isa::aarch64, 128U));
  using enum StreamKernel;
  const auto [kernel, loaded, stored] =
      GENERATE(std::tuple(load_one, 1U, 0U), std::tuple(load, 2U, 0U), std::tuple(store, 0U, 2U),
               std::tuple(update, 2U, 2U), std::tuple(copy, 1U, 1U), std::tuple(non_temporal, 0U, 1U));
  const std::vector<Instruction> code = test::decoded(isa, stream_kernel_source(isa, kernel, bits));
  unsigned loads = 0;
  unsigned stores = 0;
  // The first instruction comes before the loop.
  for (const Instruction& instruction : std::span(code).subspan(1)) {
    for (const MemoryAccess& access : instruction.accesses) {
      if (access.kind != AccessKind::stack) (access.loads ? loads : stores) += access.size.value;
    }
  }
  CHECK(loads == loaded * stream_step);
  CHECK(stores == stored * stream_step);
}

}  // namespace
}  // namespace cqa
