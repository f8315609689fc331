#include "experiment/loop_groups.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>
#include <utility>

#include "cfg/block_graph.h"
#include "cfg/size_limits.h"
#include "cfg/unrolling.h"
#include "predictor/analysis_memo.h"

namespace cqa {
namespace {

// These keep the time in proportion to the function, however many loops it has.
constexpr std::size_t blocks_searched_ahead = 1024;
constexpr std::size_t blocks_searched_back = 48;
constexpr std::size_t groups_searched = 64;
constexpr std::size_t largest_group = 256;
constexpr std::size_t near_blocks = 3;

struct Candidate {
  LoopId id = 0;
  const Loop* loop = nullptr;
  std::uint32_t position = 0;  ///< Of its header in the function's flow.
  std::optional<LoopSource> source;
  LoopShape shape;               ///< Of an outer loop, only its control sites.
  std::vector<LoopId> reached;   ///< Sorted: the loops that can follow it within one pass of all outer loops.
  bool reaches_further = false;  ///< The search for those was cut short.
  /// Orders the members of a group by width; an outer loop has that of its widest inner one.
  std::pair<bool, std::uint32_t> width;

  void set_iterations(double iterations, std::string evidence) {
    width.second = static_cast<std::uint32_t>(iterations);
    shape.unrolling = split_iterations(shape, width.second, std::move(evidence));
  }

  bool precedes(const Candidate& other) const {
    return position < other.position && (reaches_further || std::ranges::binary_search(reached, other.id));
  }
};

using Members = std::vector<Candidate*>;

/// A function's blocks without the edges that go back.
class ForwardFlow {
 public:
  explicit ForwardFlow(const Function& function)
      : function_(function),
        graph_(block_graph(function)),
        predecessors_(graph_.reversed()),
        positions_(graph_.size()),
        found_by_(graph_.size()) {
    std::vector<Node> roots{function.block_at(function.entry).value_or(0)};
    for (Node block = 0; block < graph_.size(); ++block) roots.push_back(block);
    std::uint32_t position = graph_.size();
    for (const Node block : DepthFirstSearch(graph_, roots).postorder) positions_[block] = --position;
  }

  void place(Candidate& candidate) {
    candidate.position = positions_[candidate.loop->header_block];
    const std::vector<Node> ahead = search(graph_, candidate.loop->header_block, blocks_searched_ahead,
                                           [&](Node from, Node to) { return is_forward(from, to); });
    for (const Node block : ahead) candidate.reached.push_back(function_.blocks[block].loop);
    std::ranges::sort(candidate.reached);
    candidate.reached.erase(std::ranges::unique(candidate.reached).begin(), candidate.reached.end());
    candidate.reaches_further = ahead.size() >= blocks_searched_ahead;
  }

  /// The blocks before `loop`, nearest first.
  std::vector<Node> before(const Loop& loop) {
    return search(predecessors_, loop.header_block, blocks_searched_back,
                  [&](Node to, Node from) { return is_forward(from, to); });
  }

 private:
  bool is_forward(Node from, Node to) const { return positions_[from] < positions_[to]; }

  std::vector<Node> search(const Graph& graph, Node start, std::size_t limit, const auto& follows) {
    std::vector<Node> found{start};
    found.reserve(blocks_searched_back + 8);
    found_by_[start] = ++searches_;
    for (std::size_t i = 0; i < found.size() && found.size() <= limit; ++i)
      for (const Node next : graph[found[i]])
        if (follows(found[i], next) && std::exchange(found_by_[next], searches_) != searches_)
          found.push_back(next);
    found.erase(found.begin());
    return found;
  }

  const Function& function_;
  Graph graph_;
  Graph predecessors_;
  std::vector<std::uint32_t> positions_;  ///< By block, in reverse postorder.
  std::vector<std::uint32_t> found_by_;   ///< By block: the number of the latest search that came to it.
  std::uint32_t searches_ = 0;
};

class CandidateReader {
 public:
  CandidateReader(const Module& module, const Function& function, LoopBodies& bodies, AnalysisMemo& memo)
      : module_(module), function_(function), bodies_(bodies), memo_(memo), flow_(function) {}

  Candidate read(LoopId id) {
    const Loop& loop = module_.program().loops[id];
    Candidate candidate{.id = id, .loop = &loop, .source = module_.source_of(id)};
    flow_.place(candidate);
    if (!loop.innermost()) return candidate;
    const std::shared_ptr<const LoopBody> decoded = bodies_.body_of(id);
    const LoopBody& body = *decoded;
    std::vector<Site> sites(body.instructions.size());
    for (std::size_t i = 0; candidate.source && i < sites.size(); ++i)
      sites[i] = module_.debug().site_at(body.instructions[i].address);
    candidate.shape = shape_of(body, memo_.data_flow(body, fingerprint_of(body), shortest_vector_bits)->flow,
                               sites, [&](ClueRange range) { return clues_for(loop, range); });
    candidate.width = {candidate.shape.is_vector, candidate.shape.iterations()};
    return candidate;
  }

 private:
  TripClues clues_for(const Loop& loop, ClueRange range) {
    TripClues clues;
    std::size_t distance = 0;
    bool is_past_loop = false;
    for (const Node block : flow_.before(loop)) {
      if (range == ClueRange::near && (is_past_loop || distance == near_blocks)) break;
      const LoopId around = function_.blocks[block].loop;
      if (around != no_loop && module_.program().loops[around].innermost()) {
        is_past_loop = true;
        continue;
      }
      const TripClues& own = clues_in(block);
      std::vector<std::uint32_t>& list = is_past_loop               ? clues.of_others
                                         : distance++ < near_blocks ? clues.near
                                                                    : clues.far;
      list.insert(list.end(), own.near.begin(), own.near.end());
      clues.has_large_constant |= own.has_large_constant;
    }
    return clues;
  }

  const TripClues& clues_in(Node block) {
    const auto [known, is_new] = clues_.try_emplace(block);
    if (is_new) known->second = bodies_.clues_in(function_.blocks[block]);
    return known->second;
  }

  const Module& module_;
  const Function& function_;
  LoopBodies& bodies_;
  AnalysisMemo& memo_;
  ForwardFlow flow_;
  std::unordered_map<Node, TripClues> clues_;
};

bool share_one(const std::vector<Site>& some, const std::vector<Site>& others) {
  return std::ranges::any_of(some, [&](Site site) { return std::ranges::binary_search(others, site); });
}

bool are_related_in_source(const Candidate& a, const Candidate& b) {
  const LoopSource& one = *a.source;
  const LoopSource& other = *b.source;
  if (one.file != other.file || one.function != other.function || one.inlined_at != other.inlined_at)
    return false;
  const bool start_together = one.first_line == other.first_line;
  if (!a.loop->innermost()) return start_together && a.loop->depth == b.loop->depth;
  const bool overlap = one.first_line <= other.last_line && other.first_line <= one.last_line;
  if (overlap && share_one(a.shape.work_sites, b.shape.work_sites)) return true;
  return start_together && share_one(a.shape.control_sites, b.shape.control_sites) &&
         (!a.precedes(b) || work_ratio(a.shape, b.shape));
}

bool are_related(const Candidate& earlier, const Candidate& later) {
  if (earlier.loop->innermost() != later.loop->innermost()) return false;
  // The lines of hand-written assembly give no sites.
  const auto is_placed = [](const Candidate& one) {
    return one.source &&
           (!one.loop->innermost() || !one.shape.work_sites.empty() || !one.shape.control_sites.empty());
  };
  if (is_placed(earlier) && is_placed(later)) return are_related_in_source(earlier, later);
  const std::optional<double> ratio = work_ratio(earlier.shape, later.shape);
  return earlier.loop->parent == later.loop->parent && ratio && *ratio != 1;
}

/// Unroll-and-jam folds several passes of an outer loop into one inner loop, which then computes more for
/// each store than the plain copy that finishes the outer loop. 1 if `jammed` and `plain` are not such a
/// pair.
std::uint32_t jam_factor(const Candidate& jammed, const Candidate& plain) {
  const LoopShape& more = jammed.shape;
  const LoopShape& less = plain.shape;
  if (jammed.loop->parent == no_loop || jammed.loop->parent == plain.loop->parent ||
      !jammed.precedes(plain) || more.bytes_stored == 0 || less.flops == 0 ||
      !share_one(more.work_sites, less.work_sites))
    return 1;
  const double factor = more.flops * less.bytes_stored / (less.flops * more.bytes_stored);
  return factor > 1 && factor == std::floor(factor) ? static_cast<std::uint32_t>(factor) : 1;
}

bool can_join(const Members& group, const Candidate& candidate) {
  const auto is_repeated = [&](const Candidate* member) {
    return member->precedes(candidate) && jam_factor(*member, candidate) == 1 &&
           work_ratio(member->shape, candidate.shape).value_or(0) <= 1 &&
           (member->width == candidate.width || !candidate.loop->innermost() ||
            (member->shape.is_vector && member->width < candidate.width));
  };
  return group.size() < largest_group && std::ranges::none_of(group, is_repeated) &&
         std::ranges::any_of(group, [&](const Candidate* member) { return are_related(*member, candidate); });
}

/// A scalar loop that finishes the work of a wider one does single source iterations: a sure yardstick.
void measure_by_tail(const Members& group) {
  const Candidate* tail = nullptr;
  for (const Candidate* member : group) {
    const auto is_wider = [&](const Candidate* other) {
      return (other->precedes(*member) || member->precedes(*other)) &&
             work_ratio(other->shape, member->shape).value_or(0) > 1;
    };
    if (member->shape.unrolling && member->shape.iterations() == 1 && std::ranges::any_of(group, is_wider) &&
        (tail == nullptr || work_ratio(tail->shape, member->shape).value_or(0) > 1))
      tail = member;
  }
  if (tail == nullptr) return;
  const LoopShape yardstick = tail->shape;
  for (Candidate* member : group) {
    const double ratio = work_ratio(member->shape, yardstick).value_or(0);
    if (ratio < 1 || ratio != std::floor(ratio)) continue;
    member->set_iterations(ratio, member == tail
                                      ? "it does the iterations that a wider loop leaves"
                                      : fmt::format("its work is {} times that of loop {}", ratio, tail->id));
  }
}

/// Replaces guesses with what follows from a member whose unrolling is sure.
void measure_by_sure_member(const Members& group) {
  const auto is_sure = [](const Candidate* member) {
    return member->shape.unrolling && !member->shape.unrolling->guessed;
  };
  const auto sure = std::ranges::find_if(group, is_sure);
  if (sure == group.end()) return;
  for (Candidate* member : group) {
    if (is_sure(member) || member->shape.scalable != (*sure)->shape.scalable) continue;
    const double iterations =
        work_ratio(member->shape, (*sure)->shape).value_or(0) * (*sure)->shape.iterations();
    if (iterations < 1 || iterations != std::floor(iterations)) continue;
    member->set_iterations(iterations,
                           fmt::format("its work is in proportion to that of loop {}", (*sure)->id));
  }
}

void count_jammed_passes(const Members& group) {
  for (Candidate* member : group) {
    std::uint32_t factor = 1;
    for (const Candidate* other : group) factor = std::max(factor, jam_factor(*member, *other));
    std::optional<Unrolling>& unrolling = member->shape.unrolling;
    if (factor == 1 || !unrolling) continue;
    unrolling->unroll_factor *= factor;
    unrolling->evidence += fmt::format(", and {} passes of the outer loop are jammed into it", factor);
    member->width.second = member->shape.iterations();
  }
}

LoopRole role_of(const Candidate& member, const Members& group) {
  if (&member == group.front()) return LoopRole::main;
  LoopRole role = LoopRole::alternative;
  for (const Candidate* other : group) {
    if (other->width <= member.width) continue;
    if (other->precedes(member))
      return member.shape.is_vector && member.shape.iterations() > 1 ? LoopRole::vector_tail : LoopRole::tail;
    if (member.precedes(*other)) role = LoopRole::peel;
  }
  return role;
}

LoopGroup describe(Members members) {
  measure_by_tail(members);
  measure_by_sure_member(members);
  count_jammed_passes(members);
  std::ranges::sort(members, [](const Candidate* a, const Candidate* b) {
    return std::pair(b->width, a->id) < std::pair(a->width, b->id);
  });
  LoopGroup group;
  for (const Candidate* member : members)
    group.push_back({member->id, member->loop->header, role_of(*member, members), member->shape.unrolling});
  std::ranges::sort(group, {}, [](const GroupMember& member) {
    const std::optional<Unrolling>& unrolling = member.unrolling;
    const std::int64_t iterations = unrolling ? unrolling->vector_width * unrolling->unroll_factor : 0;
    return std::tuple(member.role, -iterations, member.id);
  });
  return group;
}

std::vector<LoopGroup> group_function(const Module& module, const Function& function, LoopBodies& bodies,
                                      AnalysisMemo& memo) {
  std::set<LoopId> ids;
  for (const Block& block : function.blocks)
    if (block.loop != no_loop) ids.insert(block.loop);
  CandidateReader reader(module, function, bodies, memo);
  std::unordered_map<LoopId, Candidate> candidates;
  Members in_order;
  std::vector<LoopGroup> described;
  for (const LoopId id : ids) {
    if (length_refusal(module.file(), module.program(), id))
      described.push_back({{id, module.program().loops[id].header, LoopRole::main}});
    else
      in_order.push_back(&candidates.emplace(id, reader.read(id)).first->second);
  }
  std::ranges::sort(in_order, {}, &Candidate::position);
  for (const Candidate* inner : std::views::reverse(in_order)) {
    if (const auto outer = candidates.find(inner->loop->parent); outer != candidates.end())
      outer->second.width = std::max(outer->second.width, inner->width);
  }

  std::vector<Members> groups;
  for (Candidate* candidate : in_order) {
    const auto end = groups.rbegin() + static_cast<std::ptrdiff_t>(std::min(groups.size(), groups_searched));
    const auto home =
        std::find_if(groups.rbegin(), end, [&](const Members& group) { return can_join(group, *candidate); });
    (home == end ? groups.emplace_back() : *home).push_back(candidate);
  }
  described.reserve(described.size() + groups.size());
  for (Members& group : groups) described.push_back(describe(std::move(group)));
  return described;
}

}  // namespace

LoopGroups::LoopGroups(const Module& module)
    : LoopGroups(module, std::make_shared<LoopBodies>(module), std::make_shared<AnalysisMemo>()) {}

LoopGroups::LoopGroups(const Module& module, std::shared_ptr<LoopBodies> bodies,
                       std::shared_ptr<AnalysisMemo> memo)
    : module_(module), bodies_(std::move(bodies)), memo_(std::move(memo)) {}

const LoopGroup& LoopGroups::group_of(LoopId loop) {
  if (!groups_.contains(loop)) {
    const Program& program = module_.program();
    for (LoopGroup& group :
         group_function(module_, program.functions[program.loops[loop].function], *bodies_, *memo_)) {
      const auto shared = std::make_shared<const LoopGroup>(std::move(group));
      for (const GroupMember& member : *shared) groups_.emplace(member.id, shared);
    }
  }
  return *groups_.at(loop);
}

std::vector<LoopId> LoopGroups::completed(const std::vector<LoopId>& loops) {
  std::vector<LoopId> all;
  std::set<LoopId> seen;
  for (const LoopId loop : loops)
    for (const GroupMember& member : group_of(loop))
      if (seen.insert(member.id).second) all.push_back(member.id);
  return all;
}

}  // namespace cqa
