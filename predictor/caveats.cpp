#include "predictor/caveats.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace cqa {
namespace {

/// The distinct mnemonics of the instructions whose index `selects`; empty if there are none.
template <typename Predicate>
std::string list_mnemonics(const LoopBody& body, const Predicate& selects) {
  std::set<std::string_view> mnemonics;
  for (std::size_t index = 0; index < body.instructions.size(); ++index) {
    if (selects(index)) mnemonics.insert(body.instructions[index].mnemonic());
  }
  return fmt::format("{}", fmt::join(mnemonics, ", "));
}

}  // namespace

std::vector<Caveat> body_caveats(const LoopBody& body, bool weighted_by_samples, bool weighted_by_counts) {
  std::vector<Caveat> caveats;
  const auto any = [&](const auto& predicate) { return std::ranges::any_of(body.instructions, predicate); };
  if (body.is_function()) {
    caveats.push_back({"independent-calls",
                       "Calls are taken to follow each other at once and to be independent, so they overlap. "
                       "The caller's own work is left out, and a call that waits for the last one's result "
                       "takes longer."});
  }
  if (body.has_nested_loops()) {
    caveats.push_back({"nested-loops-left-out",
                       "The figures cover this loop's own blocks; its nested loops are left out."});
  }
  if (any([](const Instruction& one) { return one.flow == Flow::call || one.flow == Flow::indirect_call; })) {
    caveats.push_back({"calls-left-out", "The time and work of called functions are left out."});
  }
  if (body.path_count > static_cast<double>(body.paths.size())) {
    caveats.push_back({"too-many-paths", fmt::format("Only {} of its {:.6g} paths were analysed.",
                                                     body.paths.size(), body.path_count)});
  }
  if (weighted_by_counts) {
    caveats.push_back({"paths-weighted-by-counts",
                       "How often each block runs was counted; branches are taken to be predicted."});
  } else if (body.paths.size() > 1) {
    caveats.push_back(
        weighted_by_samples
            ? Caveat{"paths-weighted-by-samples",
                     "How often each path runs is estimated from samples; branches are taken to be "
                     "predicted."}
            : Caveat{"paths-weighted-equally",
                     "All paths are taken to run equally often, and branches to be predicted."});
  }
  if (any([](const Instruction& one) {
        return one.masked && (one.flops.value > 0 || !one.accesses.empty());
      })) {
    caveats.push_back({"masked-lanes", "Masked lanes are counted, so FLOPs and bytes are upper bounds."});
  }
  const std::string unclassified = list_mnemonics(body, [&](std::size_t index) {
    const Instruction& one = body.instructions[index];
    return one.operation == Operation::unknown && (!one.accesses.empty() || uses_vector_unit(one));
  });
  if (!unclassified.empty()) {
    caveats.push_back(
        {"unclassified-instruction", fmt::format("FLOPs and bytes may miss the work of: {}.", unclassified)});
  }
  return caveats;
}

std::vector<Caveat> timing_caveats(const LoopBody& body, std::span<const InstructionCost* const> costs) {
  const std::string estimated =
      list_mnemonics(body, [&](std::size_t index) { return costs[index]->estimated; });
  if (estimated.empty()) return {};
  return {{"estimated-timing", fmt::format("The timing is an estimate for: {}.", estimated)}};
}

}  // namespace cqa
