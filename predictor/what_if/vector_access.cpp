#include "predictor/what_if/vector_access.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace cqa::rewriting {
namespace {

/// Where a plain vector access goes. The stream is aligned at its store, or else at its lowest address; the
/// copies that unrolling made move apart, and the neighbours of a stencil stay neighbours.
Place unit_place(const Draft& draft, const Step& step, const Stream& stream, std::uint32_t part_offset,
                 std::uint32_t bytes, std::uint32_t factor) {
  const WhatIfBasis& basis = draft.basis();
  const auto store = !stream.stores() ? stream.instructions.end()
                                      : std::ranges::find_if(stream.instructions, [&](std::uint32_t index) {
                                          return std::ranges::any_of(basis.body->instructions[index].accesses,
                                                                     &MemoryAccess::stores);
                                        });
  const std::int64_t anchor =
      store == stream.instructions.end() ? 0 : basis.flow->instructions[*store].offset;
  const std::int64_t signed_step = stream.step.value_or(bytes);
  const std::int64_t length = std::max<std::int64_t>(std::abs(signed_step), 1);
  const std::int64_t offset = (basis.flow->instructions[step.stream_origin].offset + part_offset - anchor) *
                              (signed_step < 0 ? -1 : 1);
  const std::int64_t within = ((offset % length) + length) % length;
  const auto number = static_cast<std::uint64_t>(&stream - basis.flow->streams.data());
  return {((number + 1) << 34U) + static_cast<std::uint64_t>(offset - within + (within * factor)),
          static_cast<std::uint64_t>(length) * factor, bytes * factor, true};
}

/// The stream's stride in accesses of `bytes`. `z[2*i]` with `z[2*i+1]` looks like an unrolled unit stride,
/// unless another stream shows that the loop does fewer elements in an iteration.
std::uint64_t stride_in_pieces(const Draft& draft, const Stream& stream, std::uint32_t bytes) {
  const auto pieces = static_cast<std::uint64_t>(std::abs(stream.stride.value_or(0))) / bytes;
  if (stream.kind != StrideKind::unit || pieces > 1 || draft.basis().is_packed()) return pieces;
  const auto elements_of = [](const Stream& one) {
    return static_cast<std::uint64_t>(std::abs(one.step.value_or(0))) / std::max(one.element_bytes, 1U);
  };
  std::uint64_t unrolling = 0;
  for (const Stream& other : draft.basis().flow->streams)
    if (other.kind == StrideKind::unit) unrolling = std::gcd(unrolling, elements_of(other));
  return unrolling == 0 ? pieces : elements_of(stream) / unrolling;
}

}  // namespace

Task VectorAccess::as_store() const {
  Task store = task;
  store.verb = task.verb == Verb::strided_load   ? Verb::strided_store
               : task.verb == Verb::indexed_load ? Verb::indexed_store
                                                 : Verb::store;
  return store;
}

VectorAccess widen_access(const Draft& draft, const Step& step, LaneType type, std::uint32_t part,
                          const Widening& widening) {
  const std::uint32_t bytes = type.bits() / 8;
  VectorAccess access{widening.task(Verb::load, type)};
  access.task.addressing = addressing_of(step);
  const Stream* stream = draft.stream_of(step);
  if (step.place.is_fixed() || stream == nullptr || stream->kind == StrideKind::zero) {
    // A spill, or a constant that was spread over a vector before the loop.
    constexpr std::uint64_t room = 64;
    access.place = {(step.place.address + (std::uint64_t{part} * bytes)) * room, 0, bytes * widening.factor,
                    true};
    return access;
  }
  if (step.contiguous && !widening.piecewise) return access;

  const std::uint64_t pieces = stride_in_pieces(draft, *stream, bytes);
  if (stream->kind == StrideKind::unit && pieces <= 1 && !widening.piecewise) {
    access.place = unit_place(draft, step, *stream, part * bytes, bytes, widening.factor);
    access.backwards = stream->step.value_or(0) < 0;
    return access;
  }
  access.task.verb =
      stream->kind == StrideKind::indirect && !widening.piecewise ? Verb::indexed_load : Verb::strided_load;
  access.task.adjacent_lanes = static_cast<std::uint8_t>(type.lanes);
  access.task.piecewise = widening.piecewise;
  constexpr std::uint64_t most_fields = 4;
  if (pieces >= 2 && pieces <= most_fields) {
    access.task.interleaving = static_cast<std::uint8_t>(pieces);
    access.task.fills_gaps =
        (step.loads() ? stream->bytes_loaded : stream->bytes_stored) >= std::abs(stream->step.value_or(0));
  }
  return access;
}

}  // namespace cqa::rewriting
