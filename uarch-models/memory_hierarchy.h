// The caches and memory behind a core: the `[hierarchy]` tables of a model file.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace cqa {

constexpr unsigned cache_line_bytes = 64;

/// How fast arrays that live in one level stream through the core, in bytes of the arrays. Each rate is from
/// end to end, so it covers the levels in between, write-allocate, write-back and evictions to a victim
/// cache.
struct StreamRates {
  double read = 0;
  double written = 0;
  double updated = 0;  ///< Read and written in place.
  double non_temporal = 0;
  double strided = 0;  ///< Of whole lines that are read with gaps between them.
  double lone = 0;     ///< The most for any one stream: prefetchers run only so far ahead of each.
  bool estimated = false;
};

struct HierarchyLevel {
  std::string name;             ///< "L1", "L2", "L3" or "DRAM".
  std::optional<double> bytes;  ///< Absent for DRAM, whose rates are in GB/s; a cache's are in bytes a cycle.
  unsigned cores = 1;           ///< That share it; for DRAM, those of a socket.
  StreamRates one_core;
  std::optional<StreamRates> saturated;  ///< Of all those cores together.

  bool is_dram() const { return !bytes; }
};

struct MemoryHierarchy {
  /// Lines move between L1 and L2 while the core loads from L1. If not, the two times add up.
  bool loads_overlap = false;
  double write_back_cycles = 0;        ///< For which L1 serves no loads while a changed line leaves it.
  std::vector<HierarchyLevel> levels;  ///< L1 first and DRAM last.

  const HierarchyLevel& dram() const { return levels.back(); }
};

class ModelTable;

/// `check_source` throws unless a table names its source, and returns whether that is an estimate.
MemoryHierarchy read_hierarchy(const ModelTable& table,
                               const std::function<bool(const ModelTable&)>& check_source);

}  // namespace cqa
