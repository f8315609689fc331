// What calibration times: small loops, each of copies of one instruction, and what they were found to cost.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "disasm/instruction.h"
#include "uarch-models/name_pattern.h"

namespace cqa {

/// One loop, and its figure.
struct Probe {
  std::string source;  ///< Empty if there is no such figure to time.
  unsigned copies = 0;
  double helper_cycles = 0;      ///< Of each copy, which do not belong to the figure.
  std::optional<double> cycles;  ///< For one copy. Absent if it was not timed.
};

struct Form {
  std::string text;
  Instruction instruction;
  Probe throughput;
  Probe latency;
  Probe accumulator_latency;
  bool runs = true;  ///< On this machine.

  std::string name() const { return instruction.mnemonic() + ' ' + instruction.shape(); }
  /// Whether it has all the figures that it can have.
  bool is_timed() const;
};

struct Survey {
  Isa isa = Isa::x86_64;
  std::vector<Form> forms;
  Probe slot;  ///< What an instruction costs in the front end.
  Probe general_forwarding;
  Probe renamed_forwarding;
  Probe vector_forwarding;
  Probe failed_forwarding;

  bool is_empty() const { return forms.empty() && general_forwarding.source.empty(); }
};

/// With nothing timed yet. It holds the forms whose mnemonics are `wanted`, and store forwarding if
/// "forwarding" is.
Survey plan_survey(Isa isa, const NamePattern& wanted);

/// The same operation with other kinds of operand, such as memory. Each has a shape of its own.
std::vector<Instruction> relatives_of(const Form& form, Isa isa);

}  // namespace cqa
