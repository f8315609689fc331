#include "predictor/access_effects.h"

#include "cfg/memory_dependences.h"
#include "predictor/cache_traffic.h"
#include "uarch-models/instruction_cost.h"

namespace cqa {
namespace {

double forwarding_latency(const MemoryDependence& dependence, const std::vector<AddressSequence>& sequences,
                          const Trace& trace, const MemoryModel& memory) {
  if (!dependence.contained) return memory.failed_forwarding;
  const AddressSequence& store = sequences[dependence.store];
  const AddressSequence& load = sequences[dependence.load];
  if (uses_vector_unit(*trace[load.position].instruction) ||
      uses_vector_unit(*trace[store.position].instruction)) {
    return memory.vector_forwarding;
  }
  const bool renamed = memory.renamed_forwarding && store.size == load.size && load.size >= 4;
  return renamed ? *memory.renamed_forwarding : memory.general_forwarding;
}

}  // namespace

std::vector<AccessEffects> find_access_effects(const Trace& trace,
                                               const std::vector<AddressSequence>& sequences,
                                               const CoreModel& core) {
  const MemoryModel& memory = core.memory;
  const std::vector<double> commits =
      memory.commit_uops.empty()
          ? std::vector<double>(sequences.size())
          : commit_shares(sequences, memory.stores_per_commit, memory.store_split_boundary);

  std::vector<AccessEffects> all(trace.size());
  for (std::size_t index = 0; index < sequences.size(); ++index) {
    const AddressSequence& sequence = sequences[index];
    AccessEffects& effects = all[sequence.position];
    if (sequence.access->loads) effects.load_splits = split_share(sequence, memory.load_split_boundary);
    if (sequence.access->stores) effects.store_splits = split_share(sequence, memory.store_split_boundary);
    effects.commits += commits[index];
  }
  for (const MemoryDependence& dependence : find_memory_dependences(sequences)) {
    all[sequences[dependence.load].position].forwardings.push_back(
        {sequences[dependence.store].position, dependence.distance,
         forwarding_latency(dependence, sequences, trace, memory)});
  }
  return all;
}

}  // namespace cqa
