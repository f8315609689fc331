#include "probe/isolated_path.h"

#include <algorithm>

#include "probe/kernel.h"

namespace cqa {
namespace {

/// Where a file that can be loaded anywhere goes: low, so that its addresses fit 32 bits like any counter.
constexpr Address load_address = 0x1000'0000;
constexpr Address highest_code_address = Address{1} << 36U;
/// Planning takes time in proportion to the square of the length.
constexpr std::size_t max_instructions = 20'000;

void check_instruction(const Instruction& instruction) {
  if (instruction.flow == Flow::call || instruction.flow == Flow::indirect_call)
    throw Refusal("it calls a function");
  const bool is_direct = instruction.flow == Flow::next || instruction.flow == Flow::jump ||
                         instruction.flow == Flow::conditional_jump;
  if (!is_direct) throw Refusal("it jumps to a computed address");
  if (instruction.operation == Operation::system)
    throw Refusal("it holds a system instruction ({})", instruction.mnemonic());
  const auto is_string = [](const MemoryAccess& access) { return access.kind == AccessKind::string; };
  if (instruction.operation == Operation::unknown || std::ranges::any_of(instruction.accesses, is_string))
    throw Refusal("it holds an instruction that cannot be planned for ({})", instruction.mnemonic());
  if (std::ranges::any_of(instruction.accesses, &MemoryAccess::thread_local_segment))
    throw Refusal("it uses thread-local data");
  if (instruction.address > highest_code_address) throw Refusal("its address is too high to run it at");
}

}  // namespace

IsolatedPath::IsolatedPath(const ElfFile& file, const LoopBody& body, const Path& path)
    : file_(file),
      shift_(file.kind() == ElfKind::fixed_executable ? 0 : load_address),
      trace_(trace_of(body, path)) {
  if (trace_.size() > max_instructions) throw Refusal("it has more than {} instructions", max_instructions);
  const std::unique_ptr<Decoder> decoder = make_decoder(file.isa());
  instructions_.reserve(trace_.size());
  for (TraceStep& step : trace_) {
    if (step.enters_nested_loop) throw Refusal("it holds other loops");
    check_instruction(*step.instruction);
    step.instruction = &instructions_.emplace_back(
        decoder->decode(step.instruction->bytes(), step.instruction->address + shift_).value());
  }
  for (std::uint32_t position = 0; position < trace_.size(); ++position) {
    const Instruction& instruction = instructions_[position];
    const Address way_on =
        trace_[position].jumps || instruction.flow == Flow::jump ? instruction.target : instruction.end();
    if (way_on != instructions_[(position + 1) % trace_.size()].address)
      throw Refusal("its control flow could not be followed");
    if (instruction.flow != Flow::conditional_jump) continue;
    const Address other = way_off(position);
    if (other > highest_code_address || overlaps({other, other + 1}))
      throw Refusal("it could not be told which of its paths runs");
    if (std::ranges::find(body.instructions, other - shift_, &Instruction::address) ==
        body.instructions.end())
      exits_.push_back(position);
  }
}

Address IsolatedPath::way_off(std::uint32_t position) const {
  return trace_[position].jumps ? instructions_[position].end() : instructions_[position].target;
}

std::vector<Address> IsolatedPath::ways_off() const {
  std::vector<Address> addresses;
  for (std::uint32_t position = 0; position < trace_.size(); ++position)
    if (instructions_[position].flow == Flow::conditional_jump) addresses.push_back(way_off(position));
  return addresses;
}

bool IsolatedPath::overlaps(AddressRange range) const {
  return std::ranges::any_of(instructions_, [&](const Instruction& instruction) {
    return instruction.address < range.end && range.begin < instruction.end();
  });
}

Bytes IsolatedPath::constants_at(Address address) const {
  const Section* section = file_.section_at(address - shift_);
  return section == nullptr || section->is_writable || section->is_code ? Bytes{}
                                                                        : file_.bytes_at(address - shift_);
}

}  // namespace cqa
