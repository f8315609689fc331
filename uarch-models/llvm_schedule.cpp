#include "uarch-models/llvm_schedule.h"

#include <algorithm>
#include <bit>
#include <span>

#include "disasm/llvm_target.h"
#include "results/error.h"

namespace cqa {
namespace {

// LLVM's x86 models give this latency, or more, to what nobody measured.
constexpr double placeholder_latency = 100;

struct Resource {
  std::uint64_t units = 0;  ///< One bit for each of LLVM's plain resources that it consists of.
  PortMask ports = 0;
};

std::vector<Resource> translate_resources(const llvm::MCSchedModel& model,
                                          std::map<std::string, PortMask> named) {
  // Resource 0 is LLVM's "invalid".
  std::vector<Resource> resources(model.getNumProcResourceKinds());
  unsigned unit_count = 0;
  for (const bool groups : {false, true}) {
    for (unsigned index = 1; index < resources.size(); ++index) {
      const llvm::MCProcResourceDesc& description = *model.getProcResource(index);
      if ((description.SubUnitsIdxBegin != nullptr) != groups) continue;
      Resource& resource = resources[index];
      if (groups) {
        for (const unsigned member : std::span(description.SubUnitsIdxBegin, description.NumUnits)) {
          resource.units |= resources[member].units;
          resource.ports |= resources[member].ports;
        }
      } else {
        resource.units = std::uint64_t{1} << (unit_count++ % 64);
      }
      if (const auto entry = named.extract(description.Name)) resource.ports = entry.mapped();
    }
  }
  if (!named.empty()) throw Error("has no resource \"{}\" in LLVM", named.begin()->first);
  return resources;
}

}  // namespace

struct LlvmSchedule::State {
  const LlvmTarget* target = nullptr;
  std::unique_ptr<const llvm::MCSubtargetInfo> subtarget;
  std::vector<Resource> resources;

  // LLVM charges a uop to its own resource and again to every group around it. Undo that, narrowest first.
  std::vector<Uop> uops_of(const llvm::MCSchedClassDesc& description) const {
    std::vector<std::pair<Resource, int>> uses;
    for (const llvm::MCWriteProcResEntry& entry :
         std::span(subtarget->getWriteProcResBegin(&description), description.NumWriteProcResEntries)) {
      uses.emplace_back(resources[entry.ProcResourceIdx], entry.ReleaseAtCycle - entry.AcquireAtCycle);
    }
    std::ranges::sort(
        uses, {}, [](const auto& use) { return std::pair(std::popcount(use.first.units), use.first.units); });
    std::vector<Uop> uops;
    for (auto use = uses.begin(); use != uses.end(); ++use) {
      const auto [resource, cycles] = *use;
      if (cycles <= 0) continue;
      for (auto& [wider, wider_cycles] : std::span(use + 1, uses.end())) {
        if ((resource.units & ~wider.units) == 0) wider_cycles -= cycles;
      }
      if (resource.ports != 0) uops.push_back({resource.ports, static_cast<double>(cycles)});
    }
    return uops;
  }
};

LlvmSchedule::LlvmSchedule(Isa isa, const std::string& cpu,
                           const std::map<std::string, PortMask>& ports_by_resource)
    : state_(std::make_unique<State>()) {
  state_->target = &LlvmTarget::of(isa);
  if (state_->target->all_features->isCPUStringValid(cpu))
    state_->subtarget = state_->target->make_subtarget(cpu, "");
  if (!state_->subtarget || !state_->subtarget->getSchedModel().hasInstrSchedModel()) {
    throw Error("is no {} core that LLVM has tables for", isa_name(isa));
  }
  state_->resources = translate_resources(state_->subtarget->getSchedModel(), ports_by_resource);
}

LlvmSchedule::~LlvmSchedule() = default;

unsigned LlvmSchedule::class_id_of(const Instruction& instruction) const {
  if (!instruction.names().machine) return 0;
  const llvm::MCInst& inst = instruction.names().machine->inst;
  const llvm::MCInstrInfo* opcodes = state_->target->instructions.get();
  const llvm::MCSchedModel& model = state_->subtarget->getSchedModel();
  unsigned id = opcodes->get(inst.getOpcode()).getSchedClass();
  while (id != 0 && model.getSchedClassDesc(id)->isVariant()) {
    id = state_->subtarget->resolveVariantSchedClass(id, &inst, opcodes, model.getProcessorID());
  }
  return id;
}

std::optional<LlvmTiming> LlvmSchedule::timing_of(const Instruction& instruction) const {
  const llvm::MCSubtargetInfo& subtarget = *state_->subtarget;
  const unsigned id = class_id_of(instruction);
  const llvm::MCSchedClassDesc* description = subtarget.getSchedModel().getSchedClassDesc(id);
  if (id == 0 || !description->isValid()) return std::nullopt;
  LlvmTiming timing;
  timing.latency = llvm::MCSchedModel::computeInstrLatency(subtarget, *description);
  if (timing.latency < 0 || timing.latency >= placeholder_latency) return std::nullopt;
  timing.uops = state_->uops_of(*description);
  timing.uop_count = description->NumMicroOps;
  for (const llvm::MCReadAdvanceEntry& entry : subtarget.getReadAdvanceEntries(*description)) {
    timing.late_inputs = std::max<double>(timing.late_inputs, entry.Cycles);
  }
  return timing;
}

}  // namespace cqa
