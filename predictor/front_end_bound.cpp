#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "predictor/bounds.h"

namespace cqa {
namespace {

struct Totals {
  unsigned slots = 0;
  unsigned fetched_slots = 0;
  unsigned taken_branches = 0;
};

Totals totals_of(const UopGraph& graph) {
  Totals totals;
  for (const PlacedInstruction& placed : graph.instructions) {
    totals.slots += placed.slots;
    totals.fetched_slots += placed.fetched_slots;
    totals.taken_branches += placed.step.jumps ? 1 : 0;
  }
  return totals;
}

/// Instructions that follow each other in memory. No fetch goes on past the end of one run.
struct Run {
  Address start = 0;
  Address end = 0;
  unsigned instructions = 0;  ///< A fused pair counts once.
  unsigned slots = 0;
};

std::vector<Run> runs_of(const UopGraph& graph) {
  const auto ends_run = [](const PlacedInstruction& placed) {
    return placed.step.jumps || placed.step.enters_nested_loop;
  };
  // A loop that is entered in its middle falls through into its header, so start after a jump.
  const std::size_t count = graph.instructions.size();
  const auto jump = static_cast<std::size_t>(std::ranges::find_if(graph.instructions, ends_run) -
                                             graph.instructions.begin());
  std::vector<Run> runs;
  runs.reserve(8);
  bool starts_run = true;
  for (std::size_t left = count, position = jump % count; left > 0; --left) {
    if (++position == count) position = 0;
    const PlacedInstruction& placed = graph.instructions[position];
    if (starts_run) runs.push_back({.start = placed.address});
    runs.back().end = placed.end();
    runs.back().instructions += placed.ends_fusion ? 0 : 1;
    runs.back().slots += placed.fetched_slots;
    starts_run = ends_run(placed);
  }
  return runs;
}

struct Fetches {
  double count = 0;
  double most = 0;            ///< At any address.
  Shifts shifts = any_shift;  ///< That leave `count` as it is.
};

/// The shifts under which a run touches as many lines as it does now.
Shifts shifts_with_same_lines(const Run& run, unsigned line_bytes) {
  if (alignment_period % line_bytes != 0) return no_shift;
  // It touches one more if it starts in the last `spill` bytes of a line.
  const auto spill = static_cast<unsigned>((run.end - run.start - 1) % line_bytes);
  if (spill == 0) return any_shift;
  Shifts late = ((Shifts{1} << spill) - 1) << (line_bytes - spill);
  for (unsigned filled = line_bytes; filled < alignment_period; filled *= 2) late |= late << filled;
  late = std::rotr(late, static_cast<int>(run.start % alignment_period));
  return (late & no_shift) != 0 ? late : ~late;
}

/// The op cache gives at most its width in a cycle, and moves on by at most one line.
Fetches op_cache_fetches(const UopGraph& graph) {
  const FrontEndModel& front_end = graph.core->front_end;
  const unsigned line_bytes = front_end.fetch_line_bytes;
  const auto lines_of = [&](Address start, Address length) {
    const Address crossings = line_bytes == 0 ? 0 : ((start % line_bytes) + length - 1) / line_bytes;
    return static_cast<double>(1 + crossings);
  };
  Fetches fetches;
  for (const Run& run : runs_of(graph)) {
    const double for_slots = std::ceil(static_cast<double>(run.slots) / front_end.op_cache_width);
    const double most_lines = lines_of(line_bytes - 1, run.end - run.start);
    fetches.count += std::max(lines_of(run.start, run.end - run.start), for_slots);
    fetches.most += std::max(most_lines, for_slots);
    if (line_bytes != 0 && most_lines > for_slots) fetches.shifts &= shifts_with_same_lines(run, line_bytes);
  }
  return fetches;
}

struct Decoding {
  double bytes = 0;
  double cycles = 0;
};

Decoding decoding_of(const UopGraph& graph) {
  const FrontEndModel& front_end = graph.core->front_end;
  Decoding decoding;
  for (const Run& run : runs_of(graph)) {
    const auto length = static_cast<double>(run.end - run.start);
    decoding.bytes += length;
    decoding.cycles += std::ceil(std::max(length / front_end.decode_bytes,
                                          static_cast<double>(run.instructions) / front_end.decode_width));
  }
  return decoding;
}

std::string describe_fetches(double fetches, const Totals& totals, const FrontEndModel& front_end) {
  const bool lines_matter =
      fetches > std::ceil(static_cast<double>(totals.fetched_slots) / front_end.op_cache_width) &&
      totals.taken_branches == 1;
  return fmt::format(
      "{} fetches of up to {} slots{}", fetches, front_end.op_cache_width,
      lines_matter ? fmt::format(", as the code crosses a {}-byte line", front_end.fetch_line_bytes) : "");
}

}  // namespace

FrontEndBound front_end_bound(const UopGraph& graph, Explanation explanation) {
  const FrontEndModel& front_end = graph.core->front_end;
  const Totals totals = totals_of(graph);
  const double renaming = static_cast<double>(totals.slots) / front_end.width;
  const double branching = totals.taken_branches / front_end.taken_branches_per_cycle;
  // The loop buffer replays the body without fetching it.
  const bool is_fetched = totals.slots > front_end.loop_buffer_slots;
  const bool is_decoded = is_fetched && totals.fetched_slots > front_end.op_cache_slots;
  const Decoding decoding = is_decoded ? decoding_of(graph) : Decoding{};
  const Fetches fetches = is_fetched && !is_decoded ? op_cache_fetches(graph) : Fetches{};
  const Shifts shifts = fetches.most <= std::max(renaming, branching) ? any_shift : fetches.shifts;

  Bound bound{.kind = BoundKind::front_end,
              .name = "front end",
              .cycles = std::max({renaming, branching, decoding.cycles, fetches.count})};
  if (explanation == Explanation::none) return {std::move(bound), shifts};
  if (bound.cycles == renaming) {
    bound.detail = fmt::format("{} slots, {} a cycle", totals.slots, front_end.width);
  } else if (bound.cycles == branching) {
    bound.detail =
        fmt::format("{} taken branch{}", totals.taken_branches, totals.taken_branches == 1 ? "" : "es");
  } else if (is_decoded) {
    bound.detail = fmt::format("decoding {} bytes{}", decoding.bytes,
                               front_end.op_cache_slots == 0 ? "" : ", too many for the op cache");
  } else {
    bound.detail = describe_fetches(fetches.count, totals, front_end);
  }
  bound.instructions.reserve(graph.instructions.size());
  for (const PlacedInstruction& placed : graph.instructions) bound.instructions.push_back(placed.step.index);
  return {std::move(bound), shifts};
}

}  // namespace cqa
