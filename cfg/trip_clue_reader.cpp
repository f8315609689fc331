#include "cfg/trip_clue_reader.h"

#include <ranges>

namespace cqa {
namespace {

constexpr std::size_t most_remembered = 1 << 17;

/// `lea` from the program counter, `adr` and `adrp`: the same bytes give another constant elsewhere.
bool makes_fixed_address(const Instruction& instruction) {
  return instruction.operation == Operation::address && instruction.computation &&
         instruction.computation->term_count == 0;
}

}  // namespace

TripClues TripClueReader::read(const Block& block, Decoder& decoder) {
  if (known_.size() > most_remembered) known_.clear();
  // The searches come second, so that their cache misses overlap.
  const Bytes code = file_.bytes_at(block.start);
  steps_.clear();
  BriefInstruction brief;
  for (std::size_t offset = 0; offset < block.size; offset += brief.length) {
    brief = decoder.scan(code.subspan(offset, block.size - offset), block.start + offset);
    if (brief.flow == Flow::invalid) break;
    if (brief.flow == Flow::next)
      known_.expect(steps_.emplace_back(offset, EncodingKey(code.subspan(offset), brief.length)).second);
  }
  TripClues clues;
  for (const auto& [offset, key] : std::views::reverse(steps_)) {
    Clue clue;
    if (const Clue* known = known_.find(key)) {
      clue = *known;
    } else if (const Instruction* one = decoder.peek(code.subspan(offset), block.start + offset)) {
      clue = {static_cast<std::uint16_t>(trip_divisor(*one).value_or(0)),
              has_large_constant(*one, file_.isa())};
      if (!makes_fixed_address(*one)) known_.set(key, clue);
    }
    if (clue.divisor != 0) clues.near.push_back(clue.divisor);
    clues.has_large_constant |= clue.has_large_constant;
  }
  return clues;
}

}  // namespace cqa
