#include "uarch-models/memory_hierarchy.h"

#include "uarch-models/model_table.h"

namespace cqa {
namespace {

constexpr double slowest_rate = 0.001;
constexpr unsigned largest_cache_kib = 1U << 26U;

class HierarchyReader {
 public:
  explicit HierarchyReader(std::function<bool(const ModelTable&)> check_source)
      : check_source_(std::move(check_source)) {}

  HierarchyLevel cache(const ModelTable& table, std::string name) const {
    table.allow_only("source kib cores one_core saturated");
    HierarchyLevel level{std::move(name), 1024.0 * table.count("kib", 1, largest_cache_kib)};
    read_shared_keys(table, level);
    return level;
  }

  HierarchyLevel dram(const ModelTable& table) const {
    table.allow_only("source cores one_core saturated");
    HierarchyLevel level{"DRAM"};
    read_shared_keys(table, level);
    return level;
  }

 private:
  void read_shared_keys(const ModelTable& table, HierarchyLevel& level) const {
    check_source_(table);
    level.one_core = rates(table.table("one_core"), level, false);
    if (table.has("saturated")) level.saturated = rates(table.table("saturated"), level, true);
    if (level.saturated || table.has("cores")) level.cores = table.count("cores");
  }

  StreamRates rates(const ModelTable& table, const HierarchyLevel& level, bool saturated) const {
    table.allow_only("source read written updated non_temporal strided lone");
    const auto rate = [&](std::string_view key, double otherwise) {
      return table.has(key) ? table.number(key, slowest_rate) : otherwise;
    };
    StreamRates rates{.read = table.number("read", slowest_rate), .estimated = check_source_(table)};
    rates.updated = rate("updated", rates.read / 2);
    rates.written = rate("written", rates.updated);
    // They halve what the memory moves, but do not help a core that waits for each line.
    rates.non_temporal = rate("non_temporal", saturated ? rates.read : rates.written);
    // DRAM is read in pairs of lines.
    rates.strided = rate("strided", level.is_dram() ? rates.read / 2 : rates.read);
    rates.lone = rate("lone", rates.read);
    return rates;
  }

  std::function<bool(const ModelTable&)> check_source_;
};

}  // namespace

MemoryHierarchy read_hierarchy(const ModelTable& table,
                               const std::function<bool(const ModelTable&)>& check_source) {
  table.allow_only("source loads_overlap write_back_cycles l1 l2 l3 dram");
  check_source(table);
  const HierarchyReader reader(check_source);
  MemoryHierarchy hierarchy{.loads_overlap = table.flag("loads_overlap")};
  if (table.has("write_back_cycles")) hierarchy.write_back_cycles = table.number("write_back_cycles");
  hierarchy.levels.push_back(reader.cache(table.table("l1"), "L1"));
  hierarchy.levels.push_back(reader.cache(table.table("l2"), "L2"));
  if (table.has("l3")) hierarchy.levels.push_back(reader.cache(table.table("l3"), "L3"));
  hierarchy.levels.push_back(reader.dram(table.table("dram")));
  return hierarchy;
}

}  // namespace cqa
