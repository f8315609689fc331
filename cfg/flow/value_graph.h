// One iteration of a loop, over all its paths, in static single assignment form. Memory takes part: a load
// reads the store to the same symbolic address, so a variable in a stack slot looks like one in a register.
//
// Each value has inputs, which say what it depends on, and a Sum, which says what it equals. The parts of
// sums are those values that cannot be broken down further; such a value's sum is itself.
#pragma once

#include <span>
#include <vector>

#include "cfg/flow/sum.h"
#include "cfg/loop_body.h"

namespace cqa::ssa {

constexpr std::uint32_t no_instruction = std::numeric_limits<std::uint32_t>::max();

enum class Kind : std::uint8_t {
  fixed,           ///< Set before the loop.
  register_entry,  ///< What a register holds when the iteration starts.
  memory_entry,    ///< What an address holds then.
  nested_result,   ///< Left by a nested loop.
  join,            ///< One of its inputs, depending on the path.
  load,
  store,
  copy,
  sum,
  product,
  multiply_add,
  min_max,
  logic,
  select,
  comparison,  ///< Any result in the flags too.
  branch,
  call,
  other,
};

enum class Use : std::uint8_t {
  operand,
  addend,  ///< An operand that is added as it is.
  address,
  condition,  ///< Flags or a mask.
  kept,       ///< The old contents of lanes that the instruction leaves alone.
  idle,       ///< Likewise, but nothing needs them.
};

struct Input {
  ValueId value = no_value;
  Use use = Use::operand;
  ValueId reader = no_value;  ///< Set once it is in the graph, to walk over all inputs in one loop.
};

/// How a value that is no sum follows an input that changes steadily.
enum class Response : std::uint8_t {
  irregular,
  proportional,
  proportional_to_first,
  shifted_right,
  offset,
  rounded
};

struct Value {
  Kind kind = Kind::other;
  Response response = Response::irregular;
  bool writes_back = false;  ///< It is the updated base of an access.
  Register reg;              ///< Of a register entry.
  std::uint32_t instruction = no_instruction;
  std::uint32_t first_input = 0;
  std::uint32_t input_count = 0;
  std::uint32_t readers = 0;
  Sum sum;

  bool is_entry() const { return kind == Kind::register_entry || kind == Kind::memory_entry; }
};

struct Entry {
  ValueId value = no_value;
  /// What the register or address holds when the iteration ends; no_value if it is left alone.
  ValueId next = no_value;
  Sum place;  ///< A register's value before the loop; for memory, the address.
  std::uint32_t size = 0;
  std::uint32_t distance = 1;  ///< How many iterations earlier `next` was made.
  const MemoryAccess* access = nullptr;
};

/// An explicit load or store.
struct Access {
  std::uint32_t instruction = 0;
  const MemoryAccess* access = nullptr;
  std::uint32_t size = 0;
  Sum address;
  ValueId loaded = no_value;  ///< The last, if it loads several registers.
  ValueId stored = no_value;
};

struct InstructionValues {
  ValueId first = 0;  ///< It made those from `first` up to `end`.
  ValueId end = 0;
  ValueId result = no_value;     ///< What it stores, else its first write, else its branch.
  std::uint32_t first_read = 0;  ///< Into ValueGraph::reads.
  bool reached = false;          ///< It is on one of the paths.
};

struct ValueGraph {
  std::vector<Value> values;  ///< Each after its inputs.
  std::vector<Input> inputs;
  std::size_t first_loop_input = 0;  ///< Those before it were the prologue's.
  std::vector<Entry> entries;
  std::vector<Access> accesses;
  std::vector<InstructionValues> instructions;
  std::vector<ValueId> reads;  ///< For each instruction, parallel to Instruction::reads.

  ValueId size() const { return static_cast<ValueId>(values.size()); }
  std::span<const Input> inputs_of(ValueId id) const {
    return std::span(inputs).subspan(values[id].first_input, values[id].input_count);
  }
};

ValueGraph build_value_graph(const LoopBody& body, unsigned vector_bits);

}  // namespace cqa::ssa
