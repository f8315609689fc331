#include "predictor/analysis_memo.h"

#include <algorithm>

#include "predictor/simulation.h"

namespace cqa {
namespace {

constexpr std::size_t megabyte = std::size_t{1} << 20U;

/// With an allowance for the short strings and lists that each item holds.
template <typename Item>
std::size_t bytes_of(const std::vector<Item>& items, std::size_t allowance = 0) {
  return (items.capacity() * sizeof(Item)) + (items.size() * allowance);
}

std::size_t bytes_of(const CorePrediction& core) {
  constexpr std::size_t what_ifs_and_notes = 2048;
  std::size_t bytes = sizeof core + what_ifs_and_notes + bytes_of(core.bounds, 32) + bytes_of(core.paths) +
                      bytes_of(core.timings, core.ports.size() * sizeof(double)) +
                      bytes_of(core.metrics.streams, 48) + bytes_of(core.metrics.carried, 32);
  for (const Bound& bound : core.bounds) bytes += bytes_of(bound.instructions);
  return bytes;
}

std::size_t bytes_of(const KnownLoop& loop) {
  std::size_t bytes = sizeof loop + bytes_of(loop.analysis.paths) + bytes_of(loop.analysis.caveats, 128);
  for (const CorePrediction& core : loop.analysis.cores) bytes += bytes_of(core);
  return bytes;
}

Fingerprint variant_of(Fingerprint key, unsigned number) {
  return {key.low + number, key.high};
}

bool is_scalable(const Instruction& instruction) {
  const auto scales = [](const MemoryAccess& access) {
    return access.size.scalable || access.displacement_is_scalable;
  };
  return instruction.lanes.scalable || instruction.data_bits.scalable ||
         (instruction.computation && instruction.computation->constant_is_scalable) ||
         std::ranges::any_of(instruction.accesses, scales);
}

}  // namespace

AnalysisMemo::AnalysisMemo()
    : flows_(160 * megabyte),
      loops_(240 * megabyte),
      simulations_(std::make_unique<SimulationMemo>(40 * megabyte)) {}

AnalysisMemo::~AnalysisMemo() = default;

std::shared_ptr<const KnownFlow> AnalysisMemo::data_flow(const LoopBody& body, const BodyFingerprint& code,
                                                         unsigned vector_bits) {
  const bool length_matters =
      body.isa == Isa::aarch64 && (std::ranges::any_of(body.instructions, is_scalable) ||
                                   std::ranges::any_of(body.prologue, is_scalable));
  const Fingerprint key = variant_of(code.with_prologue, length_matters ? vector_bits : 0);
  if (auto known = flows_.find(key)) return std::move(*known);
  const auto known = std::make_shared<KnownFlow>(analyse_data_flow(body, vector_bits));
  const DataFlow& flow = known->flow;
  known->fingerprint = fingerprint_of(flow);
  flows_.remember(key, known,
                  sizeof *known + bytes_of(flow.instructions, 4) + bytes_of(flow.streams, 48) +
                      bytes_of(flow.carried, 32));
  return known;
}

std::shared_ptr<const KnownLoop> AnalysisMemo::loop(
    Fingerprint key, const std::function<bool(const KnownLoop&)>& fits,
    const std::function<std::shared_ptr<const KnownLoop>()>& make) {
  constexpr unsigned most_variants = 32;
  for (unsigned variant = 0; variant < most_variants; ++variant) {
    std::shared_ptr<const KnownLoop> known = loops_.find(variant_of(key, variant)).value_or(nullptr);
    if (known && !fits(*known)) continue;
    if (known) return known;
    known = make();
    loops_.remember(variant_of(key, variant), known, bytes_of(*known));
    return known;
  }
  return make();
}

}  // namespace cqa
