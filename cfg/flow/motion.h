// How each value of a loop changes from one iteration to the next.
#pragma once

#include "cfg/data_flow.h"
#include "cfg/flow/value_graph.h"

namespace cqa::ssa {

class Motions {
 public:
  Motions(const ValueGraph& graph, const LoopBody& body);

  Variation of(ValueId value) const { return of(graph_.values[value].sum); }
  Variation of(const Sum& sum) const;
  /// Whether it can be worked out beforehand from induction variables and invariants, as `i * i < n` can.
  bool is_foreseeable(const Sum& sum) const;
  /// What a linear sum grows by in an iteration.
  Sum step_of(const Sum& sum) const;
  /// What it is in the first iteration.
  Sum origin_of(const Sum& sum) const;

 private:
  /// Of a value that is a part of sums.
  struct Motion {
    Variation variation = Variation::irregular;
    bool settled = false;
    bool foreseeable = false;
    /// Into `lines_`, if it is linear or a register that is changed and then restored.
    std::optional<std::uint32_t> line;

    bool is_foreseeable() const { return variation <= Variation::linear || foreseeable; }
  };
  struct Line {
    Sum origin;
    Sum step;
  };

  bool settled(const Sum& sum) const;
  void set_linear(ValueId value, const Sum& origin, const Sum& step);
  bool settle_entry(const Entry& entry);
  bool settle_result(ValueId id);
  void follow_linear_input(ValueId id, const Input& input);
  Variation highest_input(ValueId id) const;
  bool is_reached_by_data(ValueId id, const Entry* entry) const;

  const ValueGraph& graph_;
  const LoopBody& body_;
  std::vector<Motion> motions_;
  std::vector<Line> lines_;
};

}  // namespace cqa::ssa
