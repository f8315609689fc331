// How often each path of a loop runs, as far as samples tell.
//
// Samples measure time, not executions, and paths share blocks. So a sample in a block is shared among the
// paths through it, each by its share of the time and by how much of it the block is; that gives better
// shares of the time, and so on until they settle (expectation-maximisation). Time over cycles then gives
// executions.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "cfg/loop_body.h"

namespace cqa {

/// Whether they are enough to weigh paths by.
bool are_enough_samples(std::span<const double> block_samples);

/// Parallel to body.paths, and adding up to 1. Nothing if the samples are too few to tell.
std::optional<std::vector<double>> weigh_paths(const LoopBody& body, std::span<const double> block_samples,
                                               std::span<const double> path_cycles);

/// The same from how often each block ran. The weights give each block its share of the iterations, so the
/// work per iteration is exact; branches are taken to be independent. Nothing if none of the paths ran.
std::optional<std::vector<double>> weigh_paths_by_counts(const LoopBody& body,
                                                         std::span<const double> block_counts);

/// Without samples or counts: the same for all paths that pass as few of the `avoided` blocks as any does.
std::vector<double> weigh_paths_equally(const LoopBody& body, std::span<const std::uint32_t> avoided);

}  // namespace cqa
