#include "cfg/function_discovery.h"

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "cfg/block_graph.h"
#include "cfg/function_tracer.h"
#include "cfg/hidden_functions.h"
#include "cfg/linear_sweep.h"
#include "cfg/no_return.h"

namespace cqa {
namespace {

/// The rounds end by themselves, as knowledge only grows. This keeps a function that calls each link of a
/// long chain of functions that do not return from being traced once for each.
constexpr unsigned max_traces_for_callees = 16;
/// Each search for hidden functions goes over the whole file.
constexpr unsigned max_gap_searches = 8;

class Discovery {
 public:
  explicit Discovery(const ElfFile& file)
      : decoders_([isa = file.isa()] { return make_decoder(isa); }), known_{file, CodeMap(file, decoder())} {
    for (const auto& [address, region] : known_.map.regions()) {
      if (region.kind != RegionKind::cold_part) stale_.insert(stale_.end(), address);
      // A program is free to give its own functions names such as `err`, but not those with an underscore.
      const bool is_library_name = region.kind == RegionKind::plt_stub || region.symbol.starts_with('_');
      if (is_library_name && is_known_not_to_return(region.symbol)) known_.no_return.insert(address);
    }
  }

  std::vector<Function> run() && {
    settle();
    adopt_leftover_cold_parts();
    settle();
    for (unsigned search = 0; search < max_gap_searches && add_hidden_functions(); ++search) settle();
    infer_no_return_from_callers();
    // Only now is it known where all tables start, and so where those without a bound must end.
    const auto runs_into_next = [&](AddressRange table) {
      const auto next = known_.table_starts.upper_bound(table.begin);
      return next != known_.table_starts.end() && *next < table.end;
    };
    for (const auto& [entry, state] : functions_)
      if (std::ranges::any_of(state.trace.guessed_tables, runs_into_next)) stale_.insert(entry);
    settle();
    return take_functions();
  }

 private:
  struct FunctionState {
    Trace trace;
    unsigned times_traced = 0;
  };

  Decoder& decoder() { return *decoders_.local(); }
  const CodeRegion& region(Address start) const { return known_.map.regions().at(start); }

  TraceRequest request_for(Address entry) const {
    const CodeRegion& main = region(entry);
    TraceRequest request{.parts = {main.range}, .open_ended = main.open_ended};
    for (const Address part : main.cold_parts) request.parts.push_back(region(part).range);
    return request;
  }

  /// Calls and exits are applied only once no call is wrongly taken to return, for then data may be traced.
  void settle() {
    while (!stale_.empty()) {
      std::set<Address> traced;
      while (!stale_.empty()) {
        traced.insert(stale_.begin(), stale_.end());
        trace_stale_functions();
      }
      std::unordered_set<Address> called;
      for (const Address entry : traced)
        for (const Address callee : functions_.at(entry).trace.callees)
          if (called.insert(callee).second) apply_call(callee);
      for (const Address entry : traced) apply_exits(entry);
    }
  }

  void trace_stale_functions() {
    std::vector<std::pair<Address, FunctionState*>> work;
    for (const Address entry : std::exchange(stale_, {}))
      work.emplace_back(entry, &functions_.try_emplace(functions_.end(), entry)->second);
    std::mutex callers_mutex;
    tbb::parallel_for(std::size_t{0}, work.size(), [&](std::size_t i) {
      const auto [entry, state] = work[i];
      state->trace = trace_function(known_, request_for(entry), decoder());
      // Here rather than afterwards, so that the other threads go on tracing meanwhile.
      const std::scoped_lock lock(callers_mutex);
      note_calls(entry, state->trace);
    });
    for (const auto& [entry, state] : work) {
      ++state->times_traced;
      known_.table_starts.insert(state->trace.table_starts.begin(), state->trace.table_starts.end());
    }
    for (const auto& [entry, state] : work)
      if (!state->trace.may_return) mark_no_return(entry);
  }

  void note_calls(Address caller, const Trace& trace) {
    const auto depend_on = [&](Address callee) {
      std::vector<Address>& callers = callers_[callee];
      if (callers.empty() || callers.back() != caller) callers.push_back(caller);
    };
    for (const Address callee : trace.callees) depend_on(callee);
    for (const Exit& exit : trace.exits) depend_on(exit.target);
  }

  /// Sorted.
  std::vector<Address> callers_of(Address callee) const {
    std::set<Address> callers;
    if (const auto found = callers_.find(callee); found != callers_.end())
      for (const Address caller : found->second)
        if (functions_.contains(caller)) callers.insert(caller);
    return {callers.begin(), callers.end()};
  }

  void mark_no_return(Address callee) {
    if (!known_.no_return.insert(callee).second) return;
    for (const Address caller : callers_of(callee))
      if (functions_.at(caller).times_traced < max_traces_for_callees) stale_.insert(caller);
  }

  void add_function(Address entry, RegionKind kind) {
    if (const CodeRegion* split = known_.map.region_at(entry)) stale_.insert(split->owner);
    known_.map.add_region(entry, kind);
    stale_.insert(entry);
  }

  /// Returns whether it leads to code that was not reached before.
  bool add_side_entry(Address address, const CodeRegion& holder) {
    const auto state = functions_.find(holder.owner);
    const bool is_new = known_.side_entries.insert(address).second && state != functions_.end() &&
                        !state->second.trace.function.block_at(address);
    if (is_new) stale_.insert(holder.owner);
    return is_new;
  }

  void apply_call(Address callee) {
    const CodeRegion* holder = known_.map.region_at(callee);
    if (holder != nullptr && holder->range.begin == callee && holder->owner == callee) {
      if (!functions_.contains(callee)) stale_.insert(callee);
      known_.map.confirm_function(callee);
    } else if (holder != nullptr && (!holder->open_ended || holder->range.begin == callee)) {
      add_side_entry(callee, *holder);
    } else if (known_.map.is_code(callee)) {
      add_function(callee, RegionKind::function);
    }
  }

  /// The part of a region that its function is known to use.
  AddressRange used_range(const CodeRegion& holder) const {
    if (!holder.open_ended) return holder.range;
    const auto state = functions_.find(holder.owner);
    const AddressRange& range = holder.range;
    const Address end =
        state == functions_.end() ? range.begin : trimmed_to_blocks(state->second.trace.function, range).end;
    return {range.begin, std::clamp(end, range.begin + 1, range.end)};
  }

  void apply_exits(Address entry) {
    if (!functions_.contains(entry)) return;
    for (const Exit& exit : std::vector(functions_.at(entry).trace.exits)) {
      const CodeRegion* holder = known_.map.region_at(exit.target);
      if (holder == nullptr || !used_range(*holder).contains(exit.target)) {
        if (exit.kind != Exit::Kind::fall_through && known_.map.is_code(exit.target))
          add_function(exit.target, RegionKind::unnamed);
      } else if (holder->owner == entry) {
        continue;
      } else if (is_part_of(entry, *holder, exit)) {
        join(entry, holder->range.begin);
      } else if (const Address owner = holder->owner; is_entered_as_part_of(owner, region(entry))) {
        join(owner, entry);
        return;
      } else if (exit.target != holder->owner) {
        add_side_entry(exit.target, *holder);
      }
    }
  }

  /// Whether `exit`, from the function at `entry`, shows `part` to belong to that function.
  bool is_part_of(Address entry, const CodeRegion& part, const Exit& exit) const {
    if (part.owner != part.range.begin) return false;
    if (part.kind == RegionKind::cold_part)
      return exit.kind != Exit::Kind::fall_through && region(entry).kind != RegionKind::cold_part;
    if (part.kind == RegionKind::label && exit.kind == Exit::Kind::fall_through) return true;
    return is_entered_as_part_of(entry, part);
  }

  /// Whether the function at `entry` jumps to `part`, which nothing calls, and `part` jumps back. Two
  /// functions that tail-call each other look alike, but they come back only to the entry, and not on a
  /// condition.
  bool is_entered_as_part_of(Address entry, const CodeRegion& part) const {
    if (part.kind != RegionKind::unnamed && part.kind != RegionKind::label) return false;
    const auto parent = functions_.find(entry);
    const auto child = functions_.find(part.range.begin);
    if (parent == functions_.end() || child == functions_.end()) return false;
    const auto ways_in =
        std::ranges::equal_range(parent->second.trace.exits, part.range.begin, {}, &Exit::target);
    const bool on_condition = std::ranges::count(ways_in, Exit::Kind::conditional_jump, &Exit::kind) != 0;
    const bool by_jump = on_condition || std::ranges::count(ways_in, Exit::Kind::jump, &Exit::kind) != 0;
    return by_jump && std::ranges::any_of(child->second.trace.exits, [&](const Exit& back) {
             if (back.kind == Exit::Kind::fall_through) return false;
             if (back.target == entry) return on_condition && part.range.begin < entry;
             return used_range(region(entry)).contains(back.target);
           });
  }

  void join(Address owner, Address part) {
    known_.map.join(owner, part);
    functions_.erase(part);
    stale_.erase(part);
    stale_.insert(owner);
  }

  /// Cold parts that no jump was seen to reach go by their names, or else stand alone.
  void adopt_leftover_cold_parts() {
    std::unordered_map<std::string_view, std::vector<Address>> parents;
    std::vector<Address> leftovers;
    for (const auto& [address, part] : known_.map.regions()) {
      if (part.kind != RegionKind::cold_part || part.owner != address) continue;
      leftovers.push_back(address);
      if (!part.symbol.empty()) parents.try_emplace(parent_of_cold_part(part.symbol));
    }
    for (const Symbol& symbol : known_.file.symbols())
      if (const auto found = parents.find(symbol.name);
          found != parents.end() && functions_.contains(symbol.address))
        found->second.push_back(symbol.address);
    for (const Address part : leftovers) {
      const auto found = parents.find(parent_of_cold_part(region(part).symbol));
      if (found != parents.end() && found->second.size() == 1)
        join(found->second.front(), part);
      else
        stale_.insert(part);
    }
  }

  /// Code that lies in no region, or that the function of an open-ended one does not reach.
  std::vector<AddressRange> gaps() {
    std::vector<AddressRange> found;
    const std::map<Address, CodeRegion>& regions = known_.map.regions();
    for (const Section& section : known_.file.sections()) {
      if (!section.is_code) continue;
      Address covered = section.range.begin;
      const Address end = covered + known_.file.bytes_at(covered).size();
      for (auto next = regions.lower_bound(covered); next != regions.end() && next->first < end; ++next) {
        const CodeRegion& holder = next->second;
        if (covered < holder.range.begin) found.push_back({covered, holder.range.begin});
        covered = holder.range.end;
        if (!holder.open_ended) continue;
        const Function& function = functions_.at(holder.owner).trace.function;
        for (const AddressRange& range : unreached_ranges(known_.file, function, holder.range, decoder()))
          if (range.begin != holder.range.begin) found.push_back(range);
      }
      if (covered < end) found.push_back({covered, end});
    }
    return found;
  }

  bool add_hidden_functions() {
    const std::vector<AddressRange> ranges = gaps();
    std::vector<std::vector<Address>> entries(ranges.size());
    tbb::parallel_for(std::size_t{0}, ranges.size(), [&](std::size_t i) {
      entries[i] = find_hidden_functions(known_, ranges[i], decoder());
    });
    for (const std::vector<Address>& in_gap : entries) {
      for (const Address entry : in_gap) {
        // Cutting a function in two on a guess could cut a loop.
        const CodeRegion* holder = known_.map.region_at(entry);
        if (holder != nullptr && used_range(*holder).contains(entry))
          add_side_entry(entry, *holder);
        else
          add_function(entry, RegionKind::unnamed);
      }
    }
    return !stale_.empty();
  }

  /// A compiler ends a function with a call only if it knows that this call does not return. The same holds
  /// for all calls of that callee, unless one of them is the only way to some code.
  void infer_no_return_from_callers() {
    std::set<Address> suspects;
    for (const auto& [entry, state] : functions_)
      for (const Address callee : state.trace.final_callees)
        if (!known_.no_return.contains(callee)) suspects.insert(callee);
    const std::vector<Address> callees(suspects.begin(), suspects.end());
    std::vector<std::uint8_t> confirmed(callees.size());
    tbb::parallel_for(std::size_t{0}, callees.size(), [&](std::size_t i) {
      const auto loses_no_code = [&](Address caller) {
        TraceRequest request = request_for(caller);
        request.assumed_no_return = callees[i];
        return trace_function(known_, request, decoder()).instruction_count >=
               functions_.at(caller).trace.instruction_count;
      };
      confirmed[i] = std::ranges::all_of(callers_of(callees[i]), loses_no_code) ? 1 : 0;
    });
    for (std::size_t i = 0; i < callees.size(); ++i)
      if (confirmed[i] != 0) mark_no_return(callees[i]);
  }

  std::vector<Function> take_functions() {
    std::vector<std::pair<Address, Trace*>> traces;
    traces.reserve(functions_.size());
    for (auto& [entry, state] : functions_) traces.emplace_back(entry, &state.trace);
    std::vector<Function> functions(traces.size());
    tbb::parallel_for(std::size_t{0}, traces.size(), [&](std::size_t i) {
      const Address entry = traces[i].first;
      Function& function = traces[i].second->function;
      function.symbol = region(entry).symbol;
      function.is_plt_stub = region(entry).kind == RegionKind::plt_stub;
      // Stubs that bind lazily jump through slots that only the loader fills.
      if (function.is_plt_stub) function.unresolved_jump.reset();
      for (AddressRange& part : function.parts) part = used_range(region(part.begin));
      for (const AddressRange& part : function.parts)
        function.side_entries.insert(function.side_entries.end(), known_.side_entries.lower_bound(part.begin),
                                     known_.side_entries.lower_bound(part.end));
      functions[i] = std::exchange(*traces[i].second, {}).function;
    });
    return functions;
  }

  tbb::enumerable_thread_specific<std::unique_ptr<Decoder>> decoders_;
  FileKnowledge known_;
  std::map<Address, FunctionState> functions_;
  std::set<Address> stale_;                                    ///< The functions to trace in the next round.
  std::unordered_map<Address, std::vector<Address>> callers_;  ///< Tail calls too; in no fixed order.
};

}  // namespace

std::vector<Function> discover_functions(const ElfFile& file) {
  return Discovery(file).run();
}

}  // namespace cqa
