// Instructions go through renaming, execution and retirement one at a time, in program order. That works
// since nothing that an instruction waits for is younger than itself.
#include "predictor/simulation.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "predictor/port_schedule.h"

namespace cqa {
namespace {

/// A stage that takes `width` slots a cycle, in order.
struct InOrderStage {
  unsigned width = 1;
  Cycle cycle = 0;
  unsigned used = 0;

  void wait_for(Cycle earliest) {
    used = earliest > cycle ? 0 : used;
    cycle = std::max(cycle, earliest);
  }
  void pass(unsigned slots) {
    for (used += slots; used >= width; used -= width) ++cycle;
  }
  double time() const { return cycle + (static_cast<double>(used) / width); }
};

// The graph as the simulation reads it. Registers, addresses and mnemonics are gone, so loops that differ
// only in those have the same script. It is fingerprinted, so these structs have no padding.

/// What an instruction holds from renaming to retirement.
struct Claims {
  std::uint32_t slots = 0;
  std::uint32_t reorder_entries = 0;
  std::uint32_t end_node = 0;
  bool load = false;
  bool store = false;
  bool general_register = false;
  bool vector_register = false;
};

/// Its inputs and bookings follow those of the node before it.
struct ScriptNode {
  double latency = 0;
  std::uint32_t input_count = 0;
  std::uint32_t booking_count : 31 = 0;
  std::uint32_t is_vector_load : 1 = 0;
};

struct ScriptInput {
  std::int64_t nodes_back = 0;  ///< Over all iterations.
  double latency = 0;
};

/// A uop as it is booked again and again.
struct Booking {
  PortMask ports = 0;
  float cycles = 0;
  float owed = 0;           ///< Fractions of a cycle add up over iterations.
  std::int64_t queued = 0;  ///< Earlier uops of its node that it waits behind, as the node's latency allows.
};

struct Script {
  std::vector<Claims> instructions;
  std::vector<ScriptNode> nodes;
  std::vector<ScriptInput> inputs;
  std::vector<Booking> bookings;
};

Claims claims_of(const PlacedInstruction& placed) {
  const Instruction& instruction = *placed.step.instruction;
  const RegisterFile result = instruction.writes.empty() || placed.cost->eliminated
                                  ? RegisterFile::none
                                  : instruction.writes.front().reg.file;
  // Microcode's slots mostly stand for the time that it holds up the front end.
  constexpr unsigned max_entries = 12;
  Claims claims{.slots = placed.slots,
                .reorder_entries = std::min(placed.slots, max_entries),
                .general_register = result == RegisterFile::general,
                .vector_register = result == RegisterFile::vector};
  for (const MemoryAccess& access : instruction.accesses) {
    claims.load |= access.loads;
    claims.store |= access.stores;
  }
  return claims;
}

void add_bookings(std::span<const Uop> uops, const CoreModel& core, float phase,
                  std::vector<Booking>& bookings) {
  PortMask booked = 0;
  // The divider comes first, since a division stays in its scheduler until the divider takes it.
  for (const PortMask among : {core.dividers, ~(core.dividers | core.window.averaged_ports)}) {
    for (const Uop& uop : uops) {
      if ((uop.ports & among) == 0) continue;
      const auto cycles = static_cast<float>(uop.cycles);
      bookings.push_back({.ports = uop.ports,
                          .cycles = cycles,
                          .owed = cycles == 1 ? 0 : phase,
                          .queued = (booked & uop.ports) != 0 ? bookings.back().queued + 1 : 0});
      booked |= uop.ports;
    }
  }
}

Script script_of(const UopGraph& graph) {
  Script script;
  script.instructions.reserve(graph.instructions.size());
  script.nodes.reserve(graph.nodes.size());
  script.inputs.reserve(graph.inputs.size());
  script.bookings.reserve(graph.uops.size());
  for (const PlacedInstruction& placed : graph.instructions) script.instructions.push_back(claims_of(placed));
  // If all nodes rounded up in the same iterations, a short simulation would see the rounding and not the
  // mean.
  constexpr float golden_ratio = 0.618034F;
  float phase = 0.5;
  const std::int64_t node_count = std::ssize(graph.nodes);
  for (const Node& node : graph.nodes) {
    phase += golden_ratio;
    if (phase >= 1) phase -= 1;
    const std::size_t first_booking = script.bookings.size();
    add_bookings(graph.uops_of(node), *graph.core, phase, script.bookings);
    for (const Dependence& input : graph.inputs_of(node))
      script.inputs.push_back(
          {(input.distance * node_count) + std::ssize(script.nodes) - input.from, input.latency});
    const bool is_vector_load =
        node.stage == Stage::load && graph.instructions[node.position].cost->uses_vector_unit;
    script.nodes.push_back({node.latency, node.input_count,
                            static_cast<std::uint32_t>(script.bookings.size() - first_booking),
                            static_cast<std::uint32_t>(is_vector_load)});
    script.instructions[node.position].end_node = static_cast<std::uint32_t>(script.nodes.size());
  }
  return script;
}

Fingerprint fingerprint_of(const Script& script, const CoreModel* core, const SimulationPlan& plan) {
  Fingerprinter print(1024);
  print.add(reinterpret_cast<std::uintptr_t>(core), plan.fetch_cycles, plan.good_enough, plan.slot_budget);
  print.add_all(script.instructions);
  print.add_all(script.nodes);
  print.add_all(script.inputs);
  print.add_all(script.bookings);
  return print.finish();
}

class Core {
 public:
  Core(const CoreModel& model, Script script)
      : script_(std::move(script)),
        vector_retire_delay_(static_cast<Cycle>(model.window.vector_retire_delay)),
        ports_(model),
        rename_{model.front_end.width},
        retire_{model.window.retire_width},
        reorder_buffer_(model.window.reorder_buffer),
        load_queue_(model.window.load_queue),
        store_queue_(model.window.store_queue),
        general_registers_(model.window.general_registers),
        vector_registers_(model.window.vector_registers) {}

  void make_room_for(std::size_t iterations) {
    starts_.resize(next_start_ + (iterations * script_.nodes.size()));
  }

  [[gnu::flatten]] void run_iteration(Cycle fetched) {
    rename_.wait_for(fetched);
    Cursor at{script_.nodes.data(), script_.inputs.data(), script_.bookings.data(),
              static_cast<std::int64_t>(next_start_)};
    next_start_ += script_.nodes.size();
    for (const Claims& claims : script_.instructions) {
      Cycle renamed = wait_for_entries(claims);
      double complete = renamed;
      while (at.node < script_.nodes.data() + claims.end_node)
        complete = std::max(complete, execute(at, renamed));
      rename_.wait_for(renamed);
      rename_.pass(claims.slots);
      retire(claims, static_cast<Cycle>(complete));
    }
  }

  double rename_time() const { return rename_.time(); }
  double retire_time() const { return retire_.time(); }
  const PortSchedule& ports() const { return ports_; }

 private:
  struct Cursor {
    const ScriptNode* node;
    const ScriptInput* input;
    Booking* booking;
    std::int64_t start;
  };

  Cycle wait_for_entries(const Claims& claims) {
    Cycle renamed = std::max(rename_.cycle, reorder_buffer_.available());
    if (claims.load) renamed = std::max(renamed, load_queue_.available());
    if (claims.store) renamed = std::max(renamed, store_queue_.available());
    if (claims.general_register) renamed = std::max(renamed, general_registers_.available());
    if (claims.vector_register) ports_.hold_vector_work(vector_registers_.available(), renamed);
    return renamed;
  }

  void retire(const Claims& claims, Cycle complete) {
    retire_.wait_for(complete + (claims.vector_register ? vector_retire_delay_ : 0));
    retire_.pass(claims.slots);
    const Cycle released = retire_.cycle + 1;
    for (unsigned entry = 0; entry < claims.reorder_entries; ++entry) reorder_buffer_.take(released);
    if (claims.load) load_queue_.take(released);
    if (claims.store) store_queue_.take(released);
    if (claims.general_register) general_registers_.take(released);
    if (claims.vector_register) vector_registers_.take(released);
  }

  /// Returns when the uop's node can count as started.
  Cycle book(Booking& booking, Cycle start, Cycle& renamed) {
    int count = 1;
    if (booking.cycles != 1) {
      booking.owed += booking.cycles;
      count = static_cast<int>(booking.owed);
      booking.owed -= static_cast<float>(count);
    }
    for (int turn = 0; turn < count; ++turn)
      start = std::max(
          start, ports_.issue(booking.ports, start, renamed) - static_cast<Cycle>(booking.queued) - turn);
    return start;
  }

  /// Runs the next node, and returns when it is complete.
  double execute(Cursor& at, Cycle& renamed) {
    const ScriptNode& node = *at.node++;
    // A vector load gets the register that it fills only as it leaves the overflow queue.
    constexpr Cycle load_head_start = 2;
    double ready =
        node.is_vector_load != 0 ? std::max(renamed, ports_.overflow_exit() - load_head_start) : renamed;
    for (const ScriptInput* end = at.input + node.input_count; at.input != end; ++at.input)
      ready = std::max(
          ready, starts_[std::max<std::int64_t>(at.start - at.input->nodes_back, 0)] + at.input->latency);
    auto booked = static_cast<Cycle>(ready);
    for (const Booking* end = at.booking + node.booking_count; at.booking != end; ++at.booking)
      booked = book(*at.booking, booked, renamed);
    return (starts_[at.start++] = std::max<double>(ready, booked)) + node.latency;
  }

  Script script_;
  Cycle vector_retire_delay_;
  PortSchedule ports_;
  InOrderStage rename_;
  InOrderStage retire_;
  InOrderQueue reorder_buffer_;
  InOrderQueue load_queue_;
  InOrderQueue store_queue_;
  InOrderQueue general_registers_;
  InOrderQueue vector_registers_;
  /// By iteration, then by node, after one that stands for all that came before the loop.
  std::vector<double> starts_{-std::numeric_limits<double>::infinity()};
  std::size_t next_start_ = 1;
};

/// The least-squares slope of `times` against their index.
double slope_of(std::span<const double> times) {
  const auto count = static_cast<double>(times.size());
  double weighted = 0;
  for (std::size_t index = 0; index < times.size(); ++index)
    weighted += (static_cast<double>(index) - ((count - 1) / 2)) * times[index];
  return weighted * 12 / (count * ((count * count) - 1));
}

SimulationResult run(const CoreModel& model, Script script, const SimulationPlan& plan) {
  std::size_t slots = 0;
  for (const Claims& claims : script.instructions) slots += std::clamp(claims.slots, 1U, 4U);
  // Three stretches fill the reorder buffer and then, if they are steady, run through it once more.
  const std::size_t stretch = 1 + (model.window.reorder_buffer * 3 / 4 / std::max<std::size_t>(slots, 1));

  Core core(model, std::move(script));
  std::vector<double> renamed;
  std::vector<double> retired;
  for (std::vector<double>* times : {&renamed, &retired}) times->reserve(4 * stretch);
  for (std::size_t stretches = 1;; ++stretches) {
    core.make_room_for(stretch);
    for (std::size_t iteration = 0; iteration < stretch; ++iteration) {
      core.run_iteration(static_cast<Cycle>(plan.fetch_cycles * static_cast<double>(retired.size())));
      renamed.push_back(core.rename_time());
      retired.push_back(core.retire_time());
    }
    if (stretches < 3) continue;
    // In steady state the queues no longer fill, so renaming and retiring keep the same pace, and keep it up.
    const std::size_t settled = (retired.size() + 1) / 2;
    const double cycles = slope_of(std::span(retired).last(settled));
    const auto agrees = [&](std::span<const double> times) {
      return std::abs(slope_of(times) - cycles) < 0.02 * cycles;
    };
    const bool steady =
        cycles <= plan.good_enough || (agrees(std::span(renamed).last(settled)) &&
                                       agrees(std::span(retired).last(retired.size() - stretch)));
    if (!steady && retired.size() * slots < plan.slot_budget) continue;

    unsigned busiest = 0;
    for (unsigned port = 1; port < model.ports.size(); ++port)
      if (core.ports().bookings(port) > core.ports().bookings(busiest)) busiest = port;
    return {cycles, busiest, core.ports().bookings(busiest) / static_cast<double>(retired.size())};
  }
}

}  // namespace

SimulationResult simulate(const UopGraph& graph, const SimulationPlan& plan, SimulationMemo& memo) {
  Script script = script_of(graph);
  const Fingerprint key = fingerprint_of(script, graph.core, plan);
  if (const std::optional<SimulationResult> known = memo.find(key)) return *known;
  const SimulationResult result = run(*graph.core, std::move(script), plan);
  memo.remember(key, result);
  return result;
}

}  // namespace cqa
