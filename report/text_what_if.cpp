#include "report/text_what_if.h"

#include <fmt/core.h>

#include <array>

#include "report/wording.h"

namespace cqa {
namespace {

/// By WhatIfKind.
constexpr auto titles = std::to_array<std::string_view>(
    {"no scalar integer", "FP vectorized", "fully vectorized", "FP only", "no recurrence"});
constexpr auto fully_vectorized = static_cast<std::size_t>(WhatIfKind::fully_vectorized);
constexpr double least_gain = 1.05;

std::string speedup_of(const CorePrediction& core, const WhatIf& what_if) {
  return fmt::format("{:.1f}x", *core.cycles / *what_if.cycles);
}

std::string summary_line(const CorePrediction& core) {
  std::vector<std::string> gains;
  for (const WhatIfKind kind : {WhatIfKind::fully_vectorized, WhatIfKind::no_recurrence,
                                WhatIfKind::no_scalar_integer, WhatIfKind::fp_only}) {
    const WhatIf& what_if = core.what_ifs[static_cast<std::size_t>(kind)];
    if (!what_if.cycles || *what_if.cycles * least_gain > *core.cycles) continue;
    gains.push_back(fmt::format("{} {:.2f}{} ({})", titles[static_cast<std::size_t>(kind)], *what_if.cycles,
                                gains.empty() ? " cycles" : "", speedup_of(core, what_if)));
  }
  std::string text = gains.empty() ? "no gain" : joined(gains);
  const WhatIf& vectorized = core.what_ifs[fully_vectorized];
  if (vectorized.loses) return text + "; vector code would be slower";
  if (vectorized.cycles || vectorized.obstacle == Obstacle::straight_line) return text;
  return fmt::format("{}; no vectors: {}", text, obstacle_text(vectorized.obstacle));
}

std::string remarks_on(const WhatIf& what_if, const LoopAnalysis& analysis) {
  if (!what_if.cycles) {
    const std::string where =
        what_if.culprit ? " (at " + hex(analysis.assembly[*what_if.culprit].address) + ")" : "";
    return std::string(obstacle_text(what_if.obstacle)) + where;
  }
  if (!what_if.changes_code) return "nothing to change";
  std::vector<std::string> remarks;
  if (what_if.loses) remarks.emplace_back("would be slower");
  if (what_if.vector_bits != 0)
    remarks.push_back(fmt::format("{} iterations in {} bits", what_if.iterations, what_if.vector_bits));
  if (what_if.gathers) remarks.emplace_back("lanes gathered");
  if (what_if.reassociates) remarks.emplace_back("reduction reordered");
  if (what_if.estimated) remarks.emplace_back("estimated");
  return joined(remarks);
}

Table table_of(const CorePrediction& core, const LoopAnalysis& analysis) {
  Table table({{"If"}, {"Cycles", Align::right}, {"Speedup", Align::right}, {"Bottleneck"}, {"Remarks"}});
  for (std::size_t kind = 0; kind < titles.size(); ++kind) {
    const WhatIf& what_if = core.what_ifs[kind];
    table.add_row({titles[kind], what_if.cycles ? fmt::format("{:.2f}", *what_if.cycles) : "-",
                   what_if.cycles ? speedup_of(core, what_if) : "", what_if.bottleneck,
                   remarks_on(what_if, analysis)});
  }
  return table;
}

}  // namespace

void write_what_ifs(Page& page, const LoopReport& loop, bool detail) {
  const std::vector<CorePrediction>& cores = loop.analysis.cores.items();
  std::string_view label = "What if";
  for (const CorePrediction& core : cores) {
    if (!core.cycles || core.what_ifs[fully_vectorized].obstacle == Obstacle::outer_loop) continue;
    const std::string name = cores.size() > 1 ? core.uarch + ": " : "";
    if (detail) {
      page.field(label, name + "cycles for the work of one present iteration");
      page.table(table_of(core, loop.analysis), 4);
    } else {
      page.paragraph(label, name + summary_line(core));
    }
    label = "";
  }
}

}  // namespace cqa
