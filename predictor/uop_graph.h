// One iteration of a trace on one core: the uops that it runs, and what each waits for. Every cycle bound and
// the simulation are functions of this graph.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cfg/address_sequences.h"
#include "uarch-models/instruction_cost.h"

namespace cqa {

/// A node can start `latency` cycles after node `from` started, `distance` iterations earlier.
struct Dependence {
  std::uint32_t from = 0;
  std::uint32_t distance = 0;
  double latency = 0;
  Register through;  ///< None if through memory, or within an instruction.
  bool through_memory = false;
  std::uint32_t to = 0;  ///< The node that waits.
};

/// One stage of an instruction. It may have no uops, as an eliminated copy has none.
struct Node {
  std::uint32_t position = 0;  ///< In the trace.
  Stage stage = Stage::compute;
  double latency = 0;  ///< Until it is complete.
  std::uint32_t first_uop = 0;
  std::uint32_t uop_count = 0;
  std::uint32_t first_input = 0;
  std::uint32_t input_count = 0;
};

/// An instruction in its place in the trace.
struct PlacedInstruction {
  TraceStep step;
  const InstructionCost* cost = nullptr;
  unsigned slots = 0;  ///< One fewer for the second of a fused pair.
  unsigned fetched_slots = 0;
  bool starts_fusion = false;
  bool ends_fusion = false;
  bool ignores_inputs = false;
  double split_share = 0;  ///< How often its access crosses a line.
  Address address = 0;

  Address end() const { return address + step.instruction->length; }
};

/// What a uop's node and instruction say of it, so that one loop can go over all uops.
struct UopOrigin {
  std::uint32_t index = 0;  ///< Into LoopBody::instructions.
  Stage stage = Stage::compute;
  Activity activity = Activity::integer;
};

struct UopGraph {
  const CoreModel* core = nullptr;
  std::vector<PlacedInstruction> instructions;
  std::vector<Node> nodes;  ///< In program order, so an input of distance 0 comes from an earlier node.
  std::vector<Uop> uops;
  std::vector<UopOrigin> origins;  ///< Parallel to them.
  std::vector<Dependence> inputs;
  std::vector<AddressSequence> addresses;  ///< Empty for a rewritten loop.

  std::span<const Uop> uops_of(const Node& node) const {
    return std::span(uops).subspan(node.first_uop, node.uop_count);
  }
  std::span<const Dependence> inputs_of(const Node& node) const {
    return std::span(inputs).subspan(node.first_input, node.input_count);
  }
  /// Into LoopBody::instructions.
  std::uint32_t index_of(const Node& node) const { return instructions[node.position].step.index; }
};

/// `costs` is parallel to LoopBody::instructions.
UopGraph build_uop_graph(const Trace& trace, std::span<const InstructionCost* const> costs,
                         const CoreModel& core);

struct Wiring;
/// For a rewritten loop.
UopGraph build_uop_graph(const Trace& trace, const Wiring& wiring, const CoreModel& core);

}  // namespace cqa
