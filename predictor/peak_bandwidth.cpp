#include "predictor/peak_bandwidth.h"

#include <algorithm>

#include "disasm/sample_transfers.h"
#include "predictor/port_assignment.h"
#include "uarch-models/instruction_cost.h"

namespace cqa {
namespace {

constexpr unsigned line_bytes = 64;

/// Of each access, in an endless run of them to consecutive addresses.
double cycles_for(const Instruction& transfer, unsigned bytes, const CoreModel& core) {
  std::vector<Uop> uops;
  for (const std::vector<Uop>& stage : cost_of(transfer, core).uops)
    uops.insert(uops.end(), stage.begin(), stage.end());
  if (transfer.accesses.front().stores) {
    const unsigned sharing = std::max(1U, std::min(core.memory.stores_per_commit, line_bytes / bytes));
    for (const Uop& commit : core.memory.commit_uops) uops.push_back({commit.ports, commit.cycles / sharing});
  }
  return busiest_port_cycles(uops);
}

}  // namespace

PeakBandwidth peak_bandwidth(const CoreModel& core) {
  PeakBandwidth peak;
  for (const Instruction& transfer : sample_transfers(core.summary.isa)) {
    if (!transfer.extensions.without(core.summary.extensions).empty()) continue;
    const MemoryAccess& access = transfer.accesses.front();
    const unsigned bytes = access.size.at(core.summary.vector_bits);
    double& best = access.loads ? peak.loads : peak.stores;
    if (const double cycles = cycles_for(transfer, bytes, core); cycles > 0)
      best = std::max(best, bytes / cycles);
  }
  return peak;
}

}  // namespace cqa
