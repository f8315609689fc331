#include "predictor/path_weights.h"

#include <algorithm>
#include <numeric>

namespace cqa {
namespace {

constexpr double min_samples = 10;
constexpr int rounds = 200;

void normalise(std::vector<double>& values) {
  const double total = std::accumulate(values.begin(), values.end(), 0.0);
  for (double& value : values) value /= total;
}

/// Scales the paths so that those `through` a block weigh `share` together, if they can.
void fit_share(std::vector<double>& weights, const std::vector<bool>& through, double share) {
  double with = 0;
  double without = 0;
  for (std::size_t path = 0; path < weights.size(); ++path) (through[path] ? with : without) += weights[path];
  if (with == 0 || without == 0) return;
  for (std::size_t path = 0; path < weights.size(); ++path)
    weights[path] *= through[path] ? share / with : (1 - share) / without;
}

}  // namespace

// Iterative proportional fitting: the blocks take turns to get their share, until all have it.
std::optional<std::vector<double>> weigh_paths_by_counts(const LoopBody& body,
                                                         std::span<const double> block_counts) {
  if (body.paths.size() < 2 || block_counts.size() != body.blocks.size()) return std::nullopt;
  std::vector<double> weights(body.paths.size(), 1);
  std::vector<std::vector<bool>> through(body.blocks.size(), std::vector<bool>(body.paths.size()));
  for (std::size_t path = 0; path < weights.size(); ++path) {
    for (const PathStep& step : body.paths[path]) {
      through[step.block][path] = true;
      if (block_counts[step.block] == 0) weights[path] = 0;
    }
  }
  if (std::ranges::max(weights) == 0) return std::nullopt;

  // Iterations that leave the loop halfway pass only some of the blocks that all paths share.
  double iterations = block_counts[body.paths.front().front().block];
  for (std::size_t block = 0; block < through.size(); ++block)
    if (std::ranges::count(through[block], false) == 0)
      iterations = std::min(iterations, block_counts[block]);
  // A share of exactly 1 would end paths that did run, and no later turn could revive them.
  constexpr double nearly_all = 1 - 1e-9;
  normalise(weights);
  for (int round = 0; round < rounds; ++round)
    for (std::size_t block = 0; block < through.size(); ++block)
      fit_share(weights, through[block], std::min(block_counts[block] / iterations, nearly_all));
  return weights;
}

bool are_enough_samples(std::span<const double> block_samples) {
  return std::accumulate(block_samples.begin(), block_samples.end(), 0.0) >= min_samples;
}

std::optional<std::vector<double>> weigh_paths(const LoopBody& body, std::span<const double> block_samples,
                                               std::span<const double> path_cycles) {
  const std::size_t path_count = body.paths.size();
  if (path_count < 2 || block_samples.size() != body.blocks.size()) return std::nullopt;
  std::vector<double> lengths(path_count);
  std::vector<double> samples_on_paths(body.blocks.size());
  for (std::size_t path = 0; path < path_count; ++path) {
    for (const PathStep& step : body.paths[path]) {
      lengths[path] += body.blocks[step.block].instruction_count;
      samples_on_paths[step.block] = block_samples[step.block];
    }
  }
  if (!are_enough_samples(samples_on_paths)) return std::nullopt;

  std::vector<double> shares(path_count, 1);
  for (int round = 0; round < rounds; ++round) {
    // The time that each instruction of a block is expected to take, over all paths through it.
    std::vector<double> density(body.blocks.size());
    for (std::size_t path = 0; path < path_count; ++path) {
      for (const PathStep& step : body.paths[path]) density[step.block] += shares[path] / lengths[path];
    }
    for (std::size_t path = 0; path < path_count; ++path) {
      double samples = 0;
      for (const PathStep& step : body.paths[path]) {
        if (density[step.block] > 0)
          samples += block_samples[step.block] * shares[path] / lengths[path] / density[step.block];
      }
      shares[path] = samples;
    }
  }
  for (std::size_t path = 0; path < path_count; ++path) shares[path] /= path_cycles[path];
  normalise(shares);
  return shares;
}

std::vector<double> weigh_paths_equally(const LoopBody& body, std::span<const std::uint32_t> avoided) {
  const auto is_avoided = [&](const PathStep& step) { return std::ranges::count(avoided, step.block) > 0; };
  std::vector<double> weights;
  weights.reserve(body.paths.size());
  for (const Path& path : body.paths)
    weights.push_back(static_cast<double>(std::ranges::count_if(path, is_avoided)));
  const double fewest = weights.empty() ? 0 : std::ranges::min(weights);
  for (double& weight : weights) weight = weight == fewest ? 1 : 0;
  normalise(weights);
  return weights;
}

}  // namespace cqa
