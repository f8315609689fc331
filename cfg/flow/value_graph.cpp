#include "cfg/flow/value_graph.h"

#include <algorithm>
#include <map>
#include <memory>

#include "cfg/flow/interpreter.h"
#include "cfg/graph.h"

namespace cqa::ssa {
namespace {

struct Way {
  std::uint32_t from = 0;
  bool through_nested_loop = false;
};

/// The blocks of the body, with one more for the end of the iteration.
class BlockOrder {
 public:
  explicit BlockOrder(const LoopBody& body) : ways_in(body.blocks.size() + 1), ways_out(ways_in.size()) {
    const auto end = static_cast<Node>(body.blocks.size());
    const Node header = body.paths.front().front().block;
    for (const Path& path : body.paths) {
      for (std::size_t step = 0; step < path.size(); ++step)
        add({path[step].block, path[step].enters_nested_loop},
            step + 1 < path.size() ? path[step + 1].block : end);
    }
    if (body.path_count > static_cast<double>(body.paths.size())) add_direct_ways(body, header);
    blocks = DepthFirstSearch(Graph(ways_in.size(), edges_), {&header, 1}).postorder;
    std::ranges::reverse(blocks);
  }

  std::vector<Node> blocks;  ///< Each after those that lead to it.
  std::vector<std::vector<Way>> ways_in;
  std::vector<std::uint32_t> ways_out;

 private:
  void add(Way way, Node to) {
    const std::uint64_t key =
        (std::uint64_t{way.from} << 33U) | (std::uint64_t{to} << 1U) | (way.through_nested_loop ? 1U : 0U);
    const auto next = static_cast<std::uint32_t>(edges_.size());
    if (known_.first_for(key, next) != next) return;
    ways_in[to].push_back(way);
    ++ways_out[way.from];
    edges_.push_back({way.from, to});
  }

  /// A selection of the paths may leave out the very branch that carries a value round.
  void add_direct_ways(const LoopBody& body, Node header) {
    std::map<Address, Node> block_at;
    for (Node block = 0; block < body.blocks.size(); ++block) {
      if (body.blocks[block].instruction_count == 0) continue;
      block_at[body.instructions[body.blocks[block].first_instruction].address] = block;
    }
    for (const auto& [start, from] : block_at) {
      const BodyBlock& block = body.blocks[from];
      const Instruction& last = body.instructions[block.first_instruction + block.instruction_count - 1];
      const auto add_way_to = [&, way = Way{from}](Address address) {
        const auto to = block_at.find(address);
        if (to != block_at.end())
          add(way, to->second == header ? static_cast<Node>(body.blocks.size()) : to->second);
      };
      if (last.flow == Flow::jump || last.flow == Flow::conditional_jump) add_way_to(last.target);
      if (last.flow != Flow::jump && last.flow != Flow::indirect_jump && last.flow != Flow::ret)
        add_way_to(last.end());
    }
  }

  NumberTable known_;
  std::vector<Edge> edges_;
};

using Registers = std::bitset<Register::slot_count>;

/// Those that the body names. Large nested loops count as changing every register, and each costs a value.
Registers nested_writes_that_matter(const LoopBody& body) {
  if (body.nested_writes.none()) return {};
  Registers named;
  for (const Register reg : result_registers) named.set(reg.slot());
  for (const Instruction& instruction : body.instructions) {
    for (const auto* operands : {&instruction.reads, &instruction.writes}) {
      for (const RegisterOperand& operand : *operands) {
        if (operand.reg.file == RegisterFile::x87) return body.nested_writes;
        named.set(operand.reg.slot());
      }
    }
    for (const MemoryAccess& access : instruction.accesses)
      for (const Register reg : {access.base, access.index, access.step_register})
        if (reg) named.set(reg.slot());
  }
  return named & body.nested_writes;
}

Registers written_registers(const LoopBody& body, Registers written) {
  if (body.is_function()) return written.set().reset(stack_pointer(body.isa).slot());
  for (const Instruction& instruction : body.instructions) {
    const bool calls = instruction.flow == Flow::call || instruction.flow == Flow::indirect_call;
    for (const RegisterOperand& write : instruction.writes) {
      if (!calls) written.set(write.reg.slot());
      // Pushes and pops rename them all.
      for (std::uint8_t index = 0; write.reg.file == RegisterFile::x87 && index < 8; ++index)
        written.set(Register{RegisterFile::x87, index}.slot());
    }
    for (const Register reg : result_registers)
      if (calls) written.set(reg.slot());
  }
  return written;
}

State after_nested_loop(State state, std::span<const std::uint8_t> changed_slots, Machine& machine) {
  machine.instruction = no_instruction;
  for (const unsigned slot : changed_slots) state.registers[slot] = machine.make(Kind::nested_result);
  return state;
}

}  // namespace

ValueGraph build_value_graph(const LoopBody& body, unsigned vector_bits) {
  ValueGraph graph{.instructions = std::vector<InstructionValues>(body.instructions.size())};
  if (body.paths.empty() || body.paths.front().empty()) return graph;
  graph.values.reserve(32 + (3 * (body.instructions.size() + body.prologue.size())) +
                       (body.nested_writes.any() ? 16 * body.blocks.size() : 0));
  graph.reads.reserve(3 * (body.instructions.size() + body.prologue.size()));
  graph.accesses.reserve((body.instructions.size() + body.prologue.size()) / 2);
  graph.entries.reserve(16 + (body.instructions.size() / 2));
  graph.inputs.reserve(graph.values.capacity() * 2);
  Machine machine(graph);
  Interpreter interpreter(graph, machine, body.isa, vector_bits);
  for (const Instruction& instruction : body.prologue) interpreter.execute(instruction);
  const Registers nested_writes = nested_writes_that_matter(body);
  const std::vector<std::uint8_t> nested_slots = slots_in(nested_writes);
  machine.enter_loop(written_registers(body, nested_writes));

  BlockOrder order(body);
  std::vector<std::unique_ptr<State>> after(body.blocks.size());
  for (const Node block : order.blocks) {
    std::vector<const State*> states;
    std::vector<State> past_nested_loops;
    past_nested_loops.reserve(body.nested_writes.any() ? order.ways_in[block].size() : 0);
    for (const Way& way : order.ways_in[block]) {
      if (!after[way.from]) continue;  // An irreducible loop has cycles besides its own.
      states.push_back(after[way.from].get());
      if (way.through_nested_loop && body.nested_writes.any())
        states.back() =
            &past_nested_loops.emplace_back(after_nested_loop(*states.back(), nested_slots, machine));
    }
    if (!states.empty()) machine.join(states);
    for (const Way& way : order.ways_in[block])
      if (--order.ways_out[way.from] == 0) after[way.from].reset();
    if (block == body.blocks.size()) {
      if (!body.is_function()) machine.close_loop();
      continue;
    }
    for (std::uint32_t count = 0; count < body.blocks[block].instruction_count; ++count) {
      machine.instruction = body.blocks[block].first_instruction + count;
      graph.instructions[machine.instruction] = interpreter.execute(body.instructions[machine.instruction]);
    }
    after[block] = std::make_unique<State>(machine.state);
  }
  return graph;
}

}  // namespace cqa::ssa
