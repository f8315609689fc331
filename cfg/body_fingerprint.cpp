#include "cfg/body_fingerprint.h"

#include <algorithm>

namespace cqa {
namespace {

/// Whether its bytes may hold a distance from the instruction itself.
bool may_be_relative(const Instruction& instruction) {
  if (instruction.operation == Operation::address)
    return !instruction.computation || instruction.computation->term_count == 0;
  return has_direct_target(instruction.flow) ||
         std::ranges::any_of(instruction.accesses, &MemoryAccess::pc_relative);
}

void add_instruction(const Instruction& instruction, Fingerprinter& print) {
  if (!may_be_relative(instruction)) {
    print.add(instruction.length, instruction.encoding);
    return;
  }
  // All that the analysis can learn from it, but for where it jumps to. No instruction is 0 bytes long.
  print.add(std::uint8_t{0}, instruction.form_hash);
  print.add_all(instruction.reads);
  print.add_all(instruction.writes);
  print.add(instruction.length, instruction.flow, instruction.condition, instruction.operation,
            instruction.masked, instruction.extensions, instruction.immediate.value_or(0),
            instruction.computation ? instruction.computation->constant : 0, instruction.accesses.size());
  for (const MemoryAccess& access : instruction.accesses)
    print.add(access.displacement, access.pc_relative, access.thread_local_segment, access.kind);
}

void add_instructions(std::span<const Instruction> instructions, Fingerprinter& print) {
  print.add(instructions.size());
  for (const Instruction& instruction : instructions) add_instruction(instruction, print);
}

/// The jumps within the body, and the gaps in it.
void add_layout(const LoopBody& body, Fingerprinter& print) {
  std::vector<Address> starts;
  starts.reserve(body.blocks.size());
  for (const BodyBlock& block : body.blocks)
    if (block.instruction_count > 0) starts.push_back(body.instructions[block.first_instruction].address);
  std::ranges::sort(starts);
  const Address origin = body.instructions.empty() ? 0 : body.instructions.front().address;
  Address next = origin;
  for (const Instruction& instruction : body.instructions) {
    if (has_direct_target(instruction.flow) && std::ranges::binary_search(starts, instruction.target))
      print.add('j', instruction.address - origin, instruction.target - origin);
    if (instruction.address != next) print.add('g', next - origin, instruction.address - origin);
    next = instruction.end();
  }
  print.add('.');
}

}  // namespace

BodyFingerprint fingerprint_of(const LoopBody& body) {
  Fingerprinter print(256 + (24 * body.instructions.size()));
  print.add(body.isa, body.path_count, body.nested_writes, body.paths.size());
  print.add_all(body.blocks);
  for (const Path& path : body.paths) {
    print.add(path.size());
    for (const PathStep& step : path)
      print.add((std::uint64_t{step.block} << 3U) | (step.jumps ? 1U : 0U) |
                (step.enters_nested_loop ? 2U : 0U) | (step.leaves_function ? 4U : 0U));
  }
  add_instructions(body.instructions, print);
  add_layout(body, print);
  const Fingerprint own = print.finish();

  Fingerprinter whole(64 + (24 * body.prologue.size()));
  whole.add(own);
  add_instructions(body.prologue, whole);
  return {own, whole.finish()};
}

// The structured bindings stop compiling when a member is added, so that none is forgotten.
Fingerprint fingerprint_of(const DataFlow& flow) {
  const auto& [instructions, streams, carried, exit_depends_on_data, may_read_own_results] = flow;
  Fingerprinter print(512 + (48 * instructions.size()));
  const auto add_optional = [&](const auto& value) { print.add(value.has_value(), value.value_or(0)); };
  print.add(instructions.size(), streams.size(), carried.size(), exit_depends_on_data, may_read_own_results);
  for (const auto& [purpose, result, invariant_reads, invariant_load, invariant_divisor, feeds_data, exits,
                    stream, offset, place, origin, cycle] : instructions) {
    constexpr std::uint32_t none = ~std::uint32_t{0};
    print.add(purpose, result, invariant_reads, invariant_load, invariant_divisor, feeds_data, exits,
              stream.value_or(none), offset, place, origin, cycle.value_or(none));
  }
  for (const auto& [kind, region, address, members, step, stride, places, element_bytes, bytes_loaded,
                    bytes_stored, gathers, non_temporal, data_dependent, guessed] : streams) {
    print.add(kind, region, places, element_bytes, bytes_loaded, bytes_stored, gathers, non_temporal,
              data_dependent, guessed);
    print.add_all(address);
    print.add_all(members);
    add_optional(step);
    add_optional(stride);
  }
  for (const auto& [kind, reduction, location, members, operations, distance, step, floating_point, packed,
                    through_memory, conditional] : carried) {
    print.add(kind, reduction, operations, distance, floating_point, packed, through_memory, conditional);
    print.add_all(location);
    print.add_all(members);
    add_optional(step);
  }
  return print.finish();
}

}  // namespace cqa
