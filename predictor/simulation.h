// What the bounds cannot tell: a core with finite queues, which ties uops to ports before it knows which will
// be free, does not reach the best schedule.
#pragma once

#include "predictor/memo.h"
#include "predictor/uop_graph.h"

namespace cqa {

struct SimulationResult {
  double cycles = 0;  ///< Of an iteration, in steady state.
  unsigned busiest_port = 0;
  double busiest_port_cycles = 0;
};

struct SimulationPlan {
  double fetch_cycles = 0;  ///< The front end delivers an iteration this often.
  double good_enough = 0;   ///< Once iterations take no more cycles than this, there is nothing to find.
  unsigned slot_budget = 0;
};

/// Tells cores apart by their addresses, so it must not be used once they are gone.
using SimulationMemo = Memo<SimulationResult>;

/// Runs iterations until their pace is steady or good enough, or until the budget of slots is spent.
SimulationResult simulate(const UopGraph& graph, const SimulationPlan& plan, SimulationMemo& memo);

}  // namespace cqa
