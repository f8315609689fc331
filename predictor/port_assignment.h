// The best possible spread of uops over ports.
//
// Three uops that can run on A or B, and two that need A, keep both ports busy for 2.5 cycles. In general the
// busiest ports are the set with the most cycles confined to it per port. Take that set and its uops away,
// and the same holds of the rest.
#pragma once

#include <span>
#include <vector>

#include "uarch-models/core_model.h"

namespace cqa {

/// Some ports, and how long the uops that can run nowhere else keep each of them busy.
struct PortLoad {
  PortMask ports = 0;
  double cycles = 0;
};

/// Adds up the cycles of uops with the same ports.
std::vector<Uop> merge_uops(std::span<const Uop> uops);

/// Every set of ports that can be the busiest: the unions of the uops' sets that overlap.
std::vector<PortLoad> confined_loads(std::span<const Uop> merged);

/// Under the best spread.
double busiest_port_cycles(std::span<const Uop> uops);

/// For each of `merged`, the share of it that runs on each of `port_count` ports, so that the busiest port,
/// then the next busiest, and so on, have as little to do as possible.
std::vector<std::vector<double>> spread_over_ports(std::span<const Uop> merged, std::size_t port_count);

}  // namespace cqa
