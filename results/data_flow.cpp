#include "results/data_flow.h"

namespace cqa {

std::string_view name_of(StrideKind kind) {
  static constexpr auto names =
      std::to_array<std::string_view>({"zero", "unit", "constant", "unknown", "indirect"});
  return names[static_cast<std::size_t>(kind)];
}

std::string_view name_of(Region region) {
  static constexpr auto names = std::to_array<std::string_view>({"array", "stack", "global"});
  return names[static_cast<std::size_t>(region)];
}

std::string_view name_of(CarriedKind kind) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"induction", "reduction", "recurrence", "pointer-chase", "handed-on", "false-dependence"});
  return names[static_cast<std::size_t>(kind)];
}

std::string_view name_of(Reduction reduction) {
  static constexpr auto names =
      std::to_array<std::string_view>({"", "sum", "product", "min-max", "logic", "last-value"});
  return names[static_cast<std::size_t>(reduction)];
}

}  // namespace cqa
