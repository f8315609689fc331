#include "report/text_advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "report/wording.h"

namespace cqa {
namespace {

constexpr std::size_t pieces_in_summary = 2;

std::string headline(const Advice& advice) {
  std::string text = advice.code;
  if (advice.line > 0) text += fmt::format(" at {}:{}", base_name(advice.file), advice.line);
  return advice.speedup ? fmt::format("{}: {:.2f} times as fast, predicted", text, *advice.speedup) : text;
}

}  // namespace

void write_advice(Page& page, const LoopReport& loop, bool in_full) {
  const std::vector<CorePrediction>& cores = loop.analysis.cores.items();
  const auto core =
      std::ranges::find_if(cores, [](const CorePrediction& each) { return each.cycles.has_value(); });
  if (core == cores.end() || loop.advice.empty()) return;
  const LoopAdvice& advice = loop.advice[static_cast<std::size_t>(core - cores.begin())];
  std::string_view label = "Advice";
  if (cores.size() > 1) page.field(std::exchange(label, ""), fmt::format("for {}:", core->uarch));
  if (advice.pieces.empty()) page.paragraph(label, advice.nothing_to_gain);

  std::vector<std::string> others;
  for (std::size_t i = 0; i < advice.pieces.size(); ++i) {
    const Advice& piece = advice.pieces[i];
    // Reordering a reduction is vectorizing it, so the next piece says more.
    const bool repeats = piece.code == "not-vectorized" && advice.pieces.front().code == "reduction-latency";
    if (!in_full && (repeats || i - others.size() >= pieces_in_summary)) {
      others.push_back(piece.speedup ? fmt::format("{} ({:.2f})", piece.code, *piece.speedup) : piece.code);
      continue;
    }
    page.field(std::exchange(label, ""), fmt::format("{}. {}", i + 1 - others.size(), headline(piece)),
               Emphasis::key);
    page.paragraph("", piece.cause + ' ' + piece.remedy);
  }
  if (!others.empty()) page.paragraph("", "With --detail: " + joined(others), Emphasis::faint);
}

}  // namespace cqa
