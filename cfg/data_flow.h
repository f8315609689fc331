// What each instruction of a loop is for, how its addresses move, and what ties an iteration to the last.
//
//   1:  movslq (%rdx,%rax,4), %rcx     address        stream 0: unit
//       movsd  (%rsi,%rcx,8), %xmm1    data           stream 1: indirect
//       divsd  %xmm2, %xmm1            data           the divisor is invariant
//       addsd  %xmm1, %xmm0            data           carried 1: a sum reduction in xmm0
//       inc    %rax                    loop control   carried 0: an induction variable, step 1
//       cmp    %rax, %rdi              loop control
//       jne    1b                      loop control
//
// All paths are analysed together, so what is said holds on each of them: a counter that only one path
// increments is no induction variable. Everything is indexed like LoopBody::instructions; for one path, look
// up TraceStep::index. Different pointers are taken not to alias, and integers not to overflow.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "cfg/loop_body.h"
#include "results/data_flow.h"

namespace cqa {

/// An instruction that serves several has the first that applies.
enum class Purpose : std::uint8_t {
  loop_control,  ///< Jumps that close or leave the loop, and the counting and comparing that they need.
  address,       ///< Only leads to addresses, or steps a pointer. Also the load of an index.
  spill,         ///< Only stores data in a fixed slot of the frame.
  reload,        ///< Only loads data from one. A reloaded pointer is `address`.
  data,          ///< The loop's real work, with the comparisons and branches that depend on it.
};

/// How a value changes from one iteration to the next.
enum class Variation : std::uint8_t {
  invariant,
  linear,     ///< By a fixed amount: induction variables, and what is derived from them.
  irregular,  ///< In another way, but without depending on loaded data.
  data,       ///< With what is loaded from moving addresses, or returned by calls.
};

struct InstructionFlow {
  Purpose purpose = Purpose::data;
  Variation result =
      Variation::data;  ///< Of its main result, or of what it stores. Invariant: it could be hoisted.
  std::uint32_t invariant_reads = 0;  ///< Bit n is set if Instruction::reads[n] is invariant.
  bool invariant_load = false;        ///< It loads the same value in every iteration.
  bool invariant_divisor = false;     ///< It divides, and by the same value in every iteration.
  /// Its result is also needed as data, whatever its purpose: the counter in `a[i] = i`.
  bool feeds_data = false;
  bool exits = false;                   ///< A conditional jump that can leave the loop.
  std::optional<std::uint32_t> stream;  ///< Of its explicit load or store. Prefetches have none.
  std::int64_t offset = 0;  ///< Of that access, in bytes from the stream's lowest, if they are known.
  /// Accesses of any streams with the same `place` lie a constant apart: the difference of their `origin`.
  std::uint32_t place = 0;
  std::int64_t origin = 0;
  std::optional<std::uint32_t> carried;  ///< The value among whose `instructions` it is.
};

struct DataFlow {
  std::vector<InstructionFlow> instructions;
  std::vector<Stream> streams;  ///< In the order of their first instructions.
  std::vector<CarriedValue> carried;
  /// The trip count is not known on entry: a search, a convergence test, the end of a list or a string.
  bool exit_depends_on_data = false;
  /// It reads an array that it writes, at a distance that is only known at run time: `a[i] = f(a[i-k])`.
  bool may_read_own_results = false;

  /// The first true recurrence or pointer chase, which keeps iterations from running side by side; else null.
  const CarriedValue* serial_dependence() const;
  /// Whether it loads from and stores to one indirect stream, as a histogram does, so that iterations may
  /// collide.
  bool updates_indirectly() const;
};

/// `vector_bits` matters to SVE code only. Takes time in proportion to the body.
DataFlow analyse_data_flow(const LoopBody& body, unsigned vector_bits);

}  // namespace cqa
