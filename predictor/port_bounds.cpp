#include <algorithm>
#include <array>
#include <bit>
#include <tuple>

#include "predictor/bounds.h"
#include "predictor/port_assignment.h"

namespace cqa {
namespace {

/// Ports are named after the work that crowds them, since one port may serve integers and vectors alike.
enum Use : std::uint8_t {
  load = 1U << 0U,
  store = 1U << 1U,
  branch = 1U << 2U,
  integer = 1U << 3U,
  floating_point = 1U << 4U,
  shuffle = 1U << 5U,
  other_vector = 1U << 6U,
  predicate = 1U << 7U,
};

Use use_of(const UopOrigin& origin) {
  static constexpr std::array by_activity = {branch,  integer,      floating_point,
                                             shuffle, other_vector, predicate};
  const std::array by_stage = {load, by_activity[static_cast<std::size_t>(origin.activity)], store, store};
  return by_stage[static_cast<std::size_t>(origin.stage)];
}

std::string_view name_for(unsigned uses) {
  static constexpr auto names = std::to_array<std::pair<unsigned, std::string_view>>({
      {load, "load ports"},
      {store, "store ports"},
      {load | store, "memory ports"},
      {branch, "branch ports"},
      {predicate, "predicate ports"},
      {integer | branch | predicate, "integer ports"},
      {floating_point, "FP ports"},
      {shuffle, "shuffle ports"},
      {load | store | predicate, "execution ports"},
      {floating_point | shuffle | other_vector | predicate | load | store, "vector ports"},
  });
  const auto* found =
      std::ranges::find_if(names, [&](const auto& name) { return (uses & ~name.first) == 0; });
  return found == names.end() ? "execution ports" : found->second;
}

std::string list_ports(PortMask ports, const CoreModel& core) {
  std::string list;
  for (; ports != 0; ports &= ports - 1)
    list.append(list.empty() ? "" : ", ").append(core.ports[std::countr_zero(ports)]);
  return list;
}

bool is_confined(const Uop& uop, PortMask ports) {
  return (uop.ports & ~ports) == 0;
}

struct MergedUops {
  std::vector<Uop> uops;
  std::vector<unsigned> uses;  ///< Parallel to them.
};

/// As merge_uops(). A search for each uop would be mispredicted each time, so its ports are hashed.
MergedUops merge_with_uses(const UopGraph& graph) {
  constexpr std::size_t usual_count = 16;
  MergedUops merged;
  merged.uops.reserve(usual_count);
  merged.uses.reserve(usual_count);
  std::array<std::uint8_t, 128> guesses{};
  for (std::size_t position = 0; position < graph.uops.size(); ++position) {
    const Uop& uop = graph.uops[position];
    if (uop.ports == 0) continue;
    std::uint8_t& guess = guesses[(uop.ports * 0x9e3779b97f4a7c15) >> 57U];
    std::size_t index = guess;
    if (index >= merged.uops.size() || merged.uops[index].ports != uop.ports) {
      index = static_cast<std::size_t>(std::ranges::find(merged.uops, uop.ports, &Uop::ports) -
                                       merged.uops.begin());
      guess = static_cast<std::uint8_t>(index);
      if (index == merged.uops.size()) {
        merged.uops.push_back({uop.ports, 0});
        merged.uses.push_back(0);
      }
    }
    merged.uops[index].cycles += uop.cycles;
    // An access that is timed as a whole includes the addition that updates its base.
    const UopOrigin& origin = graph.origins[position];
    const bool adds = uop.ports == graph.core->estimate_general_ports && origin.stage != Stage::compute;
    merged.uses[index] |= adds ? integer : use_of(origin);
  }
  return merged;
}

std::vector<std::uint32_t> confined_instructions(const UopGraph& graph, PortMask ports) {
  // Each is written, and only then is it decided whether it stays: a branch could not be predicted.
  std::vector<std::uint32_t> found(graph.uops.size());
  std::size_t count = 0;
  for (std::size_t position = 0; position < graph.uops.size(); ++position) {
    found[count] = graph.origins[position].index;
    count += is_confined(graph.uops[position], ports) ? 1 : 0;
  }
  found.resize(count);
  return {found.begin(), std::ranges::unique(found).begin()};
}

}  // namespace

double load_port_cycles(const UopGraph& graph) {
  std::vector<Uop> loads;
  loads.reserve(graph.uops.size());
  for (std::size_t position = 0; position < graph.uops.size(); ++position)
    if (graph.origins[position].stage == Stage::load) loads.push_back(graph.uops[position]);
  return busiest_port_cycles(loads);
}

std::vector<Bound> port_bounds(const UopGraph& graph, Explanation explanation) {
  const auto [merged, uses] = merge_with_uses(graph);
  std::vector<PortLoad> loads = confined_loads(merged);
  std::ranges::sort(loads, {}, [](const PortLoad& set) {
    return std::tuple(-set.cycles, std::popcount(set.ports), set.ports);
  });
  std::vector<Bound> bounds;
  bounds.reserve(loads.size() + 3);  // With the other kinds.
  for (const PortLoad& set : loads) {
    unsigned confined_uses = 0;
    for (std::size_t index = 0; index < merged.size(); ++index)
      confined_uses |= is_confined(merged[index], set.ports) ? uses[index] : 0;
    const bool divides = (set.ports & ~graph.core->dividers) == 0;
    const std::string_view name = divides ? "divider" : name_for(confined_uses);
    if (std::ranges::find(bounds, name, &Bound::name) != bounds.end()) continue;

    Bound& bound = bounds.emplace_back();
    bound.kind = divides ? BoundKind::divider : BoundKind::ports;
    bound.name = name;
    bound.cycles = set.cycles;
    if (explanation == Explanation::none) continue;
    bound.detail = list_ports(set.ports, *graph.core);
    bound.instructions = confined_instructions(graph, set.ports);
  }
  return bounds;
}

}  // namespace cqa
