#include "predictor/line_traffic.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "uarch-models/memory_hierarchy.h"

namespace cqa {
namespace {

using Touch = TrafficCounter::Touch;

constexpr double line = cache_line_bytes;
/// Larger steps and offsets cannot be those of an array, and would overflow.
constexpr std::int64_t largest_step = std::int64_t{1} << 48U;
/// The share of a cache that data can fill before lines are lost to conflicts.
constexpr double usable_share = 0.5;

Touch touch_of(const Instruction& instruction, std::int64_t offset, double executions, unsigned vector_bits) {
  Touch touch{.offset = std::clamp(offset, -largest_step, largest_step)};
  for (const MemoryAccess& access : instruction.accesses) {
    if (access.kind == AccessKind::stack) continue;
    touch.size = std::max<std::int64_t>(touch.size, access.size.at(vector_bits));
    if (access.loads) touch.loads = executions;
    if (access.stores) touch.stores = executions;
  }
  return touch;
}

/// How often the most frequent load and the most frequent store run.
Touch busiest_of(std::span<const Touch> touches) {
  Touch busiest;
  for (const Touch& touch : touches) {
    busiest.loads = std::max(busiest.loads, touch.loads);
    busiest.stores = std::max(busiest.stores, touch.stores);
  }
  return busiest;
}

/// Whether its loads reach beyond one step, into what another iteration loads.
bool reads_neighbours(std::span<const Touch> touches, std::int64_t step) {
  const auto loads = [](const Touch& touch) { return touch.loads > 0; };
  const auto first = std::ranges::find_if(touches, loads);
  return std::any_of(first, touches.end(), [&](const Touch& touch) {
    return loads(touch) && touch.offset + touch.size - first->offset > step;
  });
}

/// The mean bytes of the lines that the `wanted` touches reach in one step.
double line_bytes(std::span<const Touch> touches, std::int64_t step, const auto& wanted) {
  std::vector<std::pair<std::int64_t, std::int64_t>> ranges;
  // Data is taken to be as well aligned as the accesses allow.
  std::int64_t alignment = std::gcd<std::int64_t>(step, cache_line_bytes);
  for (const Touch& touch : touches) {
    const std::int64_t begin = (touch.offset - touches.front().offset) % step;
    alignment = std::gcd(alignment, std::gcd(begin, touch.size));
    if (wanted(touch)) ranges.emplace_back(begin, begin + touch.size);
  }
  if (ranges.empty()) return 0;
  std::ranges::sort(ranges);
  std::int64_t reached =
      std::ranges::max(ranges, {}, [](const auto& range) { return range.second; }).second - step;
  std::int64_t skipped = 0;
  for (const auto& [begin, end] : ranges) {
    skipped += std::max<std::int64_t>(0, begin - reached - cache_line_bytes + alignment);
    reached = std::max(reached, end);
  }
  return static_cast<double>(step - skipped);
}

/// From the bytes of the lines that are loaded, that are stored to, and that are either.
LineTraffic classify(double loaded, double stored, double touched, bool non_temporal) {
  if (non_temporal) return {.read = loaded, .non_temporal = stored};
  touched = std::clamp(touched, std::max(loaded, stored), loaded + stored);
  return {.read = touched - stored, .written = touched - loaded, .updated = loaded + stored - touched};
}

StreamTraffic traffic_of(std::span<const Touch> touches, std::int64_t step, bool non_temporal) {
  // A line that lasts several iterations moves if any of them uses it.
  const double visits = std::max(1.0, line / static_cast<double>(step));
  const auto share = [&](double executions) { return 1 - std::pow(1 - std::min(executions, 1.0), visits); };
  const Touch busiest = busiest_of(touches);
  const double loaded = line_bytes(touches, step, [](const Touch& touch) { return touch.loads > 0; });
  const double stored = line_bytes(touches, step, [](const Touch& touch) { return touch.stores > 0; });
  const double touched = line_bytes(touches, step, [](const Touch&) { return true; });
  const double used = share(std::max(busiest.loads, busiest.stores));
  return {
      classify(loaded * share(busiest.loads), stored * share(busiest.stores), touched * used, non_temporal),
      (static_cast<double>(step) - touched) * used};
}

StreamTraffic assumed_traffic(const Stream& stream, const Touch& busiest, Spacing spacing) {
  const auto bytes = [&](double own_bytes, double executions) {
    if (own_bytes == 0 || spacing == Spacing::consecutive) return own_bytes * executions;
    return stream.places * line * std::ceil(own_bytes / std::max(1U, stream.places) / line) * executions;
  };
  const double loaded = bytes(stream.bytes_loaded, busiest.loads);
  const double stored = bytes(stream.bytes_stored, busiest.stores);
  return {classify(loaded, stored, std::max(loaded, stored), stream.non_temporal),
          spacing == Spacing::scattered ? static_cast<double>(largest_step) : 0};
}

}  // namespace

double total_bytes(const LineTraffic& traffic) {
  return traffic.read + traffic.written + traffic.updated + traffic.non_temporal;
}

LineTraffic sum_of(std::span<const StreamTraffic> streams) {
  LineTraffic sum;
  for (const StreamTraffic& stream : streams) {
    sum.read += stream.lines.read;
    sum.written += stream.lines.written;
    sum.updated += stream.lines.updated;
    sum.non_temporal += stream.lines.non_temporal;
  }
  return sum;
}

TrafficCounter::TrafficCounter(const LoopBody& body, const DataFlow& flow, std::span<const double> executions,
                               unsigned vector_bits) {
  for (const Stream& stream : flow.streams) {
    if (stream.kind == StrideKind::zero || stream.step == 0) continue;
    std::vector<Touch> touches;
    for (const std::uint32_t index : stream.instructions) {
      if (executions[index] == 0) continue;
      touches.push_back(touch_of(body.instructions[index], flow.instructions[index].origin, executions[index],
                                 vector_bits));
    }
    if (touches.empty()) continue;
    if (!stream.step) {
      unknown_.push_back({&stream, busiest_of(touches)});
      continue;
    }
    std::ranges::sort(touches, {}, &Touch::offset);
    walks_.push_back({std::abs(std::clamp(*stream.step, -largest_step, largest_step)), std::move(touches),
                      stream.non_temporal, flow.instructions[stream.instructions.front()].place});
  }
  join_stencil_rows();
}

// Streams at a constant distance may be rows of one array, or static arrays that happen to be neighbours.
// They are taken for rows where they lie in pairs around a stream that reads its own neighbours, as in a star
// stencil.
void TrafficCounter::join_stencil_rows() {
  const auto middle = [](const Walk& walk) {
    return (walk.touches.front().offset + walk.touches.back().offset) / 2;
  };
  std::map<std::tuple<std::uint32_t, std::int64_t>, std::map<std::int64_t, Walk*>> families;
  for (Walk& walk : walks_)
    if (busiest_of(walk.touches).loads > 0) families[{walk.place, walk.step}].emplace(middle(walk), &walk);

  for (const auto& [family, rows] : families) {
    for (const auto& [centre, walk] : rows) {
      if (!reads_neighbours(walk->touches, walk->step)) continue;
      const std::int64_t tolerance = std::max<std::int64_t>(walk->step, cache_line_bytes);
      for (auto low = rows.begin(); low->first < centre; ++low) {
        const std::int64_t mirrored = (2 * centre) - low->first;
        const auto high = rows.lower_bound(std::max(mirrored - tolerance, centre + 1));
        if (high == rows.end() || high->first > mirrored + tolerance) continue;
        for (Walk* row : {low->second, high->second}) {
          walk->touches.insert(walk->touches.end(), row->touches.begin(), row->touches.end());
          row->touches.clear();
        }
      }
      std::ranges::sort(walk->touches, {}, &Touch::offset);
    }
  }
  std::erase_if(walks_, [](const Walk& walk) { return walk.touches.empty(); });
}

std::vector<StrideKind> TrafficCounter::unknown_kinds() const {
  std::vector<StrideKind> kinds;
  kinds.reserve(unknown_.size());
  for (const UnknownWalk& walk : unknown_) kinds.push_back(walk.stream->kind);
  return kinds;
}

std::vector<StreamTraffic> TrafficCounter::beyond(double cache_bytes, Spacing spacing) const {
  std::vector<StreamTraffic> streams;
  streams.reserve(unknown_.size() + walks_.size());
  for (const UnknownWalk& walk : unknown_)
    streams.push_back(assumed_traffic(*walk.stream, walk.busiest, spacing));
  double bytes_an_iteration = total_bytes(sum_of(streams));
  for (const Walk& walk : walks_)
    bytes_an_iteration += total_bytes(traffic_of(walk.touches, walk.step, walk.non_temporal).lines);
  const double iterations_kept = usable_share * cache_bytes / std::max(1.0, bytes_an_iteration);

  for (const Walk& walk : walks_) {
    const double reach = std::max(1.0, iterations_kept) * static_cast<double>(walk.step);
    const auto are_far_apart = [&](const Touch& low, const Touch& high) {
      return static_cast<double>(high.offset - low.offset) > reach;
    };
    for (auto first = walk.touches.begin(); first != walk.touches.end();) {
      auto end = std::adjacent_find(first, walk.touches.end(), are_far_apart);
      if (end != walk.touches.end()) ++end;
      streams.push_back(traffic_of({first, end}, walk.step, walk.non_temporal));
      first = end;
    }
  }
  return streams;
}

}  // namespace cqa
