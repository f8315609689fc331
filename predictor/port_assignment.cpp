#include "predictor/port_assignment.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace cqa {
namespace {

// Real cores stay below a hundred. This only stops a strange model file from taking exponential time.
constexpr std::size_t max_port_sets = 4096;

bool has_port(PortMask ports, std::size_t port) {
  return ((ports >> port) & 1U) != 0;
}

/// Fills `shares` for the uops confined to `level`, so that each of its ports gets `level.cycles`. Scaling
/// rows and columns in turn converges to such a split, since one exists.
void share_out(std::span<const Uop> uops, PortLoad level, std::vector<std::vector<double>>& shares) {
  std::vector<std::size_t> members;
  for (std::size_t index = 0; index < uops.size(); ++index) {
    if (uops[index].ports != 0 && (uops[index].ports & ~level.ports) == 0) members.push_back(index);
  }
  const std::size_t port_count = shares.front().size();
  std::vector<double> attraction(port_count, 1);
  constexpr int max_rounds = 200;
  for (int round = 0; round < max_rounds; ++round) {
    std::vector<double> busy(port_count);
    for (const std::size_t member : members) {
      std::vector<double>& row = shares[member];
      for (std::size_t port = 0; port < port_count; ++port)
        row[port] = has_port(uops[member].ports, port) ? attraction[port] : 0;
      const double total = std::accumulate(row.begin(), row.end(), 0.0);
      for (std::size_t port = 0; port < port_count; ++port)
        busy[port] += (row[port] /= total) * uops[member].cycles;
    }
    if (std::ranges::max(busy) < level.cycles * 1.0001) return;
    for (std::size_t port = 0; port < port_count; ++port) {
      if (busy[port] > 0) attraction[port] *= level.cycles / busy[port];
    }
  }
}

}  // namespace

std::vector<Uop> merge_uops(std::span<const Uop> uops) {
  std::vector<Uop> merged;
  for (const Uop& uop : uops) {
    if (uop.ports == 0) continue;
    const auto same = std::ranges::find(merged, uop.ports, &Uop::ports);
    if (same == merged.end()) {
      merged.push_back(uop);
    } else {
      same->cycles += uop.cycles;
    }
  }
  return merged;
}

std::vector<PortLoad> confined_loads(std::span<const Uop> merged) {
  std::vector<PortLoad> loads;
  loads.reserve(2 * merged.size());
  for (const Uop& uop : merged) loads.push_back({uop.ports});
  for (std::size_t index = 0; index < loads.size(); ++index) {
    const PortMask ports = loads[index].ports;
    double cycles = 0;
    for (const Uop& uop : merged) {
      if ((uop.ports & ~ports) == 0) {
        cycles += uop.cycles;
      } else if ((uop.ports & ports) != 0 && loads.size() < max_port_sets &&
                 std::ranges::find(loads, ports | uop.ports, &PortLoad::ports) == loads.end()) {
        loads.push_back({ports | uop.ports});
      }
    }
    loads[index].cycles = cycles / std::popcount(ports);
  }
  return loads;
}

double busiest_port_cycles(std::span<const Uop> uops) {
  double busiest = 0;
  for (const PortLoad& load : confined_loads(merge_uops(uops))) busiest = std::max(busiest, load.cycles);
  return busiest;
}

std::vector<std::vector<double>> spread_over_ports(std::span<const Uop> merged, std::size_t port_count) {
  std::vector<std::vector<double>> shares(merged.size(), std::vector<double>(port_count));
  std::vector<Uop> left(merged.begin(), merged.end());
  while (true) {
    const std::vector<PortLoad> loads = confined_loads(merge_uops(left));
    if (loads.empty()) return shares;
    // Of equally busy sets the smallest, so that no part of it is just as busy by itself.
    const PortLoad busiest = std::ranges::max(loads, {}, [](const PortLoad& load) {
      return std::pair(static_cast<float>(load.cycles), -std::popcount(load.ports));
    });
    share_out(left, busiest, shares);
    for (Uop& uop : left) uop.ports &= ~busiest.ports;
  }
}

}  // namespace cqa
