// Accesses are one stream if they move alike and lie close together. The stream has unit stride if, folded
// into one step, they leave no gap: that allows for unrolling, stencils and vectors alike.
#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>
#include <tuple>

#include "cfg/flow/passes.h"
#include "disasm/recipe.h"

namespace cqa::ssa {
namespace {

constexpr std::uint64_t cache_line = 64;
// A constant this large in an address is where an array lies, not the offset of a field.
constexpr std::int64_t lowest_array_address = 4096;

struct Member {
  const Access* access = nullptr;
  StrideKind kind = StrideKind::zero;  ///< `constant` stands for `unit` too.
  Region region = Region::array;
  std::int64_t step = 0;
  std::uint64_t array = 0;    ///< Equal for accesses that may be of one stream.
  std::uint64_t place = 0;    ///< Equal if the addresses differ by a constant.
  std::uint64_t pointer = 0;  ///< Equal if they differ only by indices; 0 if that is not known.
  std::int64_t offset = 0;
  bool guessed = false;

  auto family() const { return std::tie(kind, region, step, array); }
};

using Members = std::span<const Member>;
using Ranges = std::vector<std::pair<std::uint64_t, std::uint64_t>>;

/// On x86-64 the frame pointer is often a register like any other. Frames lie below it.
bool uses_frame_pointer(const Analysis& loop) {
  return loop.body.isa != Isa::x86_64 || std::ranges::any_of(loop.graph.accesses, [&](const Access& access) {
           return access.access->base == frame_pointer(loop.body.isa) && !access.access->index &&
                  access.access->displacement < 0 && loop.motions.of(access.address) == Variation::invariant;
         });
}

void place_fixed(const Analysis& loop, bool has_frame_pointer, Member& member) {
  const MemoryAccess& access = *member.access->access;
  const Isa isa = loop.body.isa;
  if (!access.index &&
      (access.base == stack_pointer(isa) || (has_frame_pointer && access.base == frame_pointer(isa))))
    member.region = Region::stack;
  else if (member.access->address.is_constant())
    member.region = Region::global;
  else
    member.array = member.place;
}

void place_linear(const Analysis& loop, const Sum& step, Member& member) {
  const Sum origin = loop.motions.origin_of(member.access->address);
  member.array = member.place = origin.symbols();
  member.offset = origin.constant();
  Sum pointer;
  for (const auto& [value, factor] : origin.parts())
    if (factor % 2 == 1) pointer.add(value, factor);
  member.pointer = pointer.is_constant() ? 0 : pointer.symbols();
  const MemoryAccess& access = *member.access->access;
  if (const std::optional<std::int64_t> amount = known_amount(step)) {
    member.kind = StrideKind::constant;
    member.step = *amount;
    return;
  }
  // Unrolled copies lie a part of the step apart.
  Sum base;
  for (const auto& [value, factor] : origin.parts())
    if (step.factor_of(value) == 0) base.add(value, factor);
  member.kind = StrideKind::unknown;
  member.array = mix(step.number(), base.symbols());
  // SVE code keeps the vector length in a register, which may have been set long before.
  member.guessed = access.size.scalable && access.kind != AccessKind::gather && step.parts().size() == 1;
}

void place_indirect(const Analysis& loop, Member& member) {
  const Sum& address = member.access->address;
  Sum base;
  for (const auto& [value, factor] : address.parts())
    if (loop.motions.of(value) <= Variation::linear) base.add(value, factor);
  member.kind = StrideKind::indirect;
  member.array = !base.is_constant() ? base.symbols()
                 : address.constant() >= lowest_array_address
                     ? static_cast<std::uint64_t>(address.constant()) / cache_line
                     : member.place;
  // A pointer that a nested loop has moved most likely moves alike in every iteration.
  member.guessed = loop.body.nested_writes.any() && loop.motions.of(address) != Variation::data;
  if (member.guessed) member.kind = StrideKind::unknown;
}

/// A compiler may give each unrolled copy of a vector access a register of its own, long before the loop.
/// Whole vectors that would fill their step together are far likelier to be that than arrays with gaps.
void join_unrolled_vectors(const Analysis& loop, std::vector<Member>& members) {
  std::map<std::uint64_t, std::vector<Member*>> by_place;
  for (Member& member : members)
    if (member.kind == StrideKind::constant) by_place[member.place].push_back(&member);
  using Shape = std::tuple<std::int64_t, std::uint32_t, std::size_t, bool>;
  std::map<Shape, std::vector<std::span<Member* const>>> alike;
  for (const auto& [place, accesses] : by_place) {
    const Member& first = *accesses.front();
    const auto is_same_vector = [&](const Member* member) {
      const Access& access = *member->access;
      return member->offset == first.offset && member->step == first.step && access.size >= 16 &&
             access.size == first.access->size && access.access->kind != AccessKind::gather &&
             loop.body.instructions[access.instruction].packed;
    };
    if (std::ranges::all_of(accesses, is_same_vector) && magnitude(first.step) % first.access->size == 0)
      alike[{first.step, first.access->size, accesses.size(), first.access->access->stores}].emplace_back(
          accesses);
  }
  for (auto& [shape, places] : alike) {
    const std::uint32_t size = std::get<1>(shape);
    const std::uint64_t copies = magnitude(std::get<0>(shape)) / size;
    if (copies < 2 || places.size() % copies != 0) continue;
    std::ranges::sort(places, {}, [](const auto& accesses) { return accesses.front()->access; });
    for (std::size_t index = 0; index < places.size(); ++index) {
      const Member first = *places[index - (index % copies)].front();
      for (Member* member : places[index]) {
        member->array = member->place = first.place;
        member->offset = first.offset + static_cast<std::int64_t>(index % copies * size);
        member->guessed = true;
      }
    }
  }
}

bool may_read_own_results(Members members) {
  std::map<std::pair<std::uint64_t, std::int64_t>, std::uint64_t> stored;
  for (const Member& member : members)
    if (member.pointer != 0 && member.access->access->stores)
      stored[{member.pointer, member.step}] = member.place;
  return std::ranges::any_of(members, [&](const Member& member) {
    const auto store = stored.find({member.pointer, member.step});
    return member.kind == StrideKind::constant && member.access->access->loads && store != stored.end() &&
           store->second != member.place;
  });
}

std::vector<Member> place_accesses(const Analysis& loop) {
  const bool has_frame_pointer = uses_frame_pointer(loop);
  std::vector<Member> members;
  members.reserve(loop.graph.accesses.size());
  for (const Access& access : loop.graph.accesses) {
    Member member{.access = &access, .place = access.address.symbols(), .offset = access.address.constant()};
    const Sum step = loop.motions.step_of(access.address);
    if (loop.motions.of(access.address) > Variation::linear)
      place_indirect(loop, member);
    else if (step.number() == 0)
      place_fixed(loop, has_frame_pointer, member);
    else
      place_linear(loop, step, member);
    if (!loop.body.is_function() || member.region != Region::array) members.push_back(member);
  }
  join_unrolled_vectors(loop, members);
  std::ranges::sort(members, {}, [](const Member& member) {
    return std::tuple_cat(member.family(), std::tie(member.place, member.offset, member.access));
  });
  return members;
}

std::uint64_t distance(const Member& from, const Member& to) {
  return static_cast<std::uint64_t>(to.offset) - static_cast<std::uint64_t>(from.offset);
}

bool continues(const Member& last, const Member& next) {
  return last.family() == next.family() &&
         (next.kind != StrideKind::constant ||
          distance(last, next) <= std::max(magnitude(next.step), last.access->size + cache_line));
}

/// The bytes that the chosen members touch, as disjoint ranges. With a `period`, they are folded into it.
Ranges footprint(Members members, std::uint64_t period, const auto& is_chosen) {
  Ranges ranges;
  ranges.reserve(members.size() + 1);
  for (const Member& member : members) {
    if (!is_chosen(*member.access->access)) continue;
    const std::uint64_t size = member.access->size;
    const std::uint64_t start = distance(members.front(), member);
    if (period == 0) {
      const std::uint64_t apart = (member.place >> 1U) + start;
      ranges.emplace_back(apart, apart + size);
      continue;
    }
    const std::uint64_t end = (start % period) + std::min(size, period);
    ranges.emplace_back(start % period, std::min(end, period));
    if (end > period) ranges.emplace_back(0, end - period);
  }
  std::ranges::sort(ranges);
  std::size_t joined = 0;
  for (const auto& [start, end] : ranges) {
    if (joined == 0 || start > ranges[joined - 1].second) ranges[joined++] = {start, end};
    ranges[joined - 1].second = std::max(ranges[joined - 1].second, end);
  }
  ranges.resize(joined);
  return ranges;
}

std::uint32_t bytes_in(const Ranges& ranges) {
  std::uint64_t bytes = 0;
  for (const auto& [start, end] : ranges) bytes += end - start;
  return static_cast<std::uint32_t>(bytes);
}

/// How many times one pattern repeats within the period.
std::uint32_t repeats(const Ranges& ranges, std::uint64_t period) {
  for (std::size_t length = 1; length <= ranges.size() / 2; ++length) {
    const std::size_t times = ranges.size() / length;
    bool matches = ranges.size() % length == 0 && period % times == 0;
    for (std::size_t index = length; matches && index < ranges.size(); ++index) {
      const auto& [start, end] = ranges[index - length];
      matches = ranges[index] == std::pair(start + (period / times), end + (period / times));
    }
    if (matches) return static_cast<std::uint32_t>(times);
  }
  return 1;
}

/// If the value is made by a conversion, the size of an element before it or after it.
std::optional<std::uint32_t> converted_bytes(const Analysis& loop, const Value& value, bool before) {
  if (value.instruction >= loop.body.instructions.size()) return std::nullopt;
  const Instruction& instruction = loop.body.instructions[value.instruction];
  if (instruction.operation != Operation::convert) return std::nullopt;
  const std::optional<Task> task = task_of(loop.body.isa, instruction);
  const std::uint32_t bits = task ? element_bits(before ? task->source : task->element) : 0;
  return bits == 0 ? std::nullopt : std::optional(bits / 8);
}

/// Plain vector loads and stores have no type of their own, so the instructions around them tell.
std::uint32_t element_bytes(const Analysis& loop, const Access& access,
                            std::span<const ValueId> first_reader) {
  const Instruction& instruction = loop.body.instructions[access.instruction];
  const std::uint32_t lanes = std::max(instruction.lanes.at(loop.vector_bits), 1U);
  if (access.access->kind == AccessKind::broadcast) return access.size;
  const auto registers = static_cast<std::uint32_t>(std::max<std::ptrdiff_t>(
      1, std::ranges::count(access.access->loads ? instruction.writes : instruction.reads, Role::data,
                            &RegisterOperand::role)));
  const bool only_moves = instruction.operation == Operation::move;
  if (!instruction.packed) return only_moves ? access.size / registers : access.size;
  if (!only_moves || access.access->kind == AccessKind::gather) return std::max(access.size / lanes, 1U);
  ValueId near = access.access->loads ? access.loaded : access.stored;
  for (int hop = 0; hop < 6 && near != no_value; ++hop) {
    const Value& value = loop.graph.values[near];
    if (const auto bytes = converted_bytes(loop, value, access.access->loads)) return *bytes;
    const bool is_typed = value.kind >= Kind::sum && value.kind <= Kind::min_max;
    if (is_typed && loop.body.instructions[value.instruction].element != ElementType::none)
      return element_bits(loop.body.instructions[value.instruction].element) / 8;
    const std::span<const Input> inputs = loop.graph.inputs_of(near);
    near = access.access->loads ? first_reader[near] : inputs.empty() ? no_value : inputs.back().value;
  }
  return instruction.element == ElementType::none ? access.size / registers
                                                  : element_bits(instruction.element) / 8;
}

/// `ld2` and its like also serve to load every second element, and then a register goes unused.
std::uint32_t interleaving_with_gaps(const Analysis& loop, const Access& access) {
  if (!loop.body.instructions[access.instruction].packed) return 0;
  const InstructionValues& made = loop.graph.instructions[access.instruction];
  std::uint32_t registers = 0;
  bool has_gap = false;
  for (const Value& value : std::span(loop.graph.values).subspan(made.first, made.end - made.first)) {
    registers += value.kind == Kind::load ? 1 : 0;
    has_gap |= value.kind == Kind::load && value.readers == 0;
  }
  return has_gap && registers > 1 ? registers : 0;
}

void measure_stride(const Analysis& loop, Members members, Stream& stream) {
  const std::int64_t step = *stream.step;
  const Ranges touched = footprint(members, magnitude(step), [](const MemoryAccess&) { return true; });
  if (!stream.gathers) stream.places = repeats(touched, magnitude(step));
  stream.stride = step / stream.places;
  // A long double of 10 bytes is padded to 16.
  if (magnitude(*stream.stride) == 16 && stream.element_bytes == 10) stream.kind = StrideKind::unit;
  if (stream.gathers || bytes_in(touched) < magnitude(step)) return;
  std::uint32_t fields = UINT32_MAX;
  for (const Member& member : members)
    fields = std::min(fields, interleaving_with_gaps(loop, *member.access));
  stream.kind = fields == 0 ? StrideKind::unit : StrideKind::constant;
  stream.stride = std::int64_t{stream.element_bytes} * std::max(fields, 1U) * (step < 0 ? -1 : 1);
}

Stream describe(const Analysis& loop, Members members, std::span<const ValueId> first_reader) {
  const Member& first = members.front();
  Stream stream{.kind = first.kind,
                .region = first.region,
                .element_bytes = UINT32_MAX,
                .non_temporal = true,
                .guessed = first.guessed};
  std::map<std::uint64_t, std::uint32_t> lanes_by_place;
  stream.instructions.reserve(members.size());
  for (const Member& member : members) {
    const Access& access = *member.access;
    const bool gathers = access.access->kind == AccessKind::gather;
    stream.instructions.push_back(access.instruction);
    stream.element_bytes = std::min(stream.element_bytes, element_bytes(loop, access, first_reader));
    stream.gathers |= gathers;
    stream.non_temporal &= !access.access->stores || access.access->kind == AccessKind::non_temporal;
    stream.data_dependent |= loop.motions.of(access.address) == Variation::data;
    lanes_by_place[member.place + (gathers ? distance(first, member) : 0)] =
        gathers ? loop.body.instructions[access.instruction].lanes.at(loop.vector_bits) : 1;
  }
  std::ranges::sort(stream.instructions);
  stream.address = address_text(loop.body.isa, *std::ranges::min(members, {}, [](const Member& member) {
                                                  return member.access->instruction;
                                                }).access->access);
  stream.places = 0;
  for (const auto& [place, lanes] : lanes_by_place) stream.places += std::max(lanes, 1U);

  const std::uint64_t period = stream.gathers ? 0 : magnitude(first.step);
  stream.bytes_loaded = bytes_in(footprint(members, period, std::mem_fn(&MemoryAccess::loads)));
  stream.bytes_stored = bytes_in(footprint(members, period, std::mem_fn(&MemoryAccess::stores)));
  stream.non_temporal &= stream.stores();
  if (stream.kind == StrideKind::zero) stream.step = stream.stride = 0;
  if (stream.kind == StrideKind::constant) {
    stream.step = first.step;
    measure_stride(loop, members, stream);
  } else if (first.guessed && first.access->access->size.scalable && loop.body.nested_writes.none()) {
    stream.kind = StrideKind::unit;
    stream.step = std::max(stream.bytes_loaded, stream.bytes_stored);
    stream.stride = stream.element_bytes;
    stream.places = 1;
  }
  return stream;
}

/// A place is named after its first instruction, so that equal loops get equal numbers whatever precedes
/// them.
void number_places(Members members, DataFlow& flow) {
  std::vector<std::pair<std::uint64_t, std::uint32_t>> by_place;
  by_place.reserve(members.size());
  for (const Member& member : members) by_place.emplace_back(member.place, member.access->instruction);
  std::ranges::sort(by_place);
  for (std::size_t index = 0, first = 0; index < by_place.size(); ++index) {
    if (by_place[index].first != by_place[first].first) first = index;
    flow.instructions[by_place[index].second].place = by_place[first].second + 1;
  }
}

std::vector<ValueId> first_readers(const ValueGraph& graph) {
  std::vector<ValueId> readers(graph.size(), no_value);
  for (const Input& input : std::span(graph.inputs).subspan(graph.first_loop_input) | std::views::reverse)
    if (input.use != Use::idle) readers[input.value] = input.reader;
  return readers;
}

}  // namespace

std::string address_text(Isa isa, const MemoryAccess& access) {
  if (!access.base && !access.index) return fmt::format("{:#x}", access.displacement);
  std::string text = register_name(isa, access.base);
  if (access.index) {
    text += fmt::format("{}{}{}", access.base ? " + " : "",
                        access.scale == 1 ? "" : fmt::format("{}*", access.scale),
                        register_name(isa, access.index));
  }
  if (access.displacement != 0 && !access.displacement_is_scalable)
    text += fmt::format(" {} {}", access.displacement < 0 ? '-' : '+', magnitude(access.displacement));
  return text;
}

void find_streams(const Analysis& loop, DataFlow& flow) {
  const std::vector<Member> members = place_accesses(loop);
  const std::vector<ValueId> first_reader = first_readers(loop.graph);
  flow.may_read_own_results = may_read_own_results(members);
  for (std::size_t first = 0, end = 1; first < members.size(); first = end++) {
    while (end < members.size() && continues(members[end - 1], members[end])) ++end;
    const Members group = std::span(members).subspan(first, end - first);
    flow.streams.push_back(describe(loop, group, first_reader));
    for (const Member& member : group) {
      flow.instructions[member.access->instruction].origin = member.offset;
      flow.instructions[member.access->instruction].offset =
          member.place == group.front().place ? static_cast<std::int64_t>(distance(group.front(), member))
                                              : 0;
    }
  }
  number_places(members, flow);
  std::ranges::sort(flow.streams, {}, [](const Stream& stream) { return stream.instructions.front(); });
  for (std::uint32_t stream = 0; stream < flow.streams.size(); ++stream)
    for (const std::uint32_t index : flow.streams[stream].instructions)
      flow.instructions[index].stream = stream;
}

}  // namespace cqa::ssa
