#include "experiment/calibration/fit.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "experiment/calibration/port_repair.h"
#include "uarch-models/instruction_cost.h"

namespace cqa {
namespace {

constexpr std::string_view source_line = "source = \"calibration\"\n";

/// The measured latency, unless the model's is as good. Models give half a cycle more where they average over
/// inputs or neighbours.
std::optional<double> corrected(std::optional<double> measured, double modelled) {
  if (!measured || std::abs(*measured - modelled) <= std::max(0.6, 0.04 * modelled)) return std::nullopt;
  return std::max(0.0, std::round(*measured * 2) / 2);
}

std::vector<Uop> all_uops(const InstructionCost& cost) {
  std::vector<Uop> uops;
  for (const std::vector<Uop>& stage : cost.uops) uops.insert(uops.end(), stage.begin(), stage.end());
  return uops;
}

PortMask ports_of(const std::vector<Uop>& uops) {
  PortMask ports = 0;
  for (const Uop& uop : uops) ports |= uop.ports;
  return ports;
}

std::string figure_of(const Probe& probe) {
  return probe.cycles ? fmt::format("{:.2f}", *probe.cycles) : "not timed";
}

std::string comment_on(const Form& form) {
  std::string comment = fmt::format("# {}: throughput {}", form.name(), figure_of(form.throughput));
  if (!form.latency.source.empty()) comment += ", latency " + figure_of(form.latency);
  if (!form.accumulator_latency.source.empty())
    comment += ", accumulator " + figure_of(form.accumulator_latency);
  return comment + '\n';
}

/// The entry for accesses of exactly this size, which is split off a wider one if need be.
AccessRule& own_entry(std::vector<AccessRule>& rules, bool vector, unsigned bytes) {
  auto found = rules.end();
  for (auto rule = rules.begin(); rule != rules.end(); ++rule)
    if (rule->vector == vector && (found == rules.end() || found->max_bytes < bytes)) found = rule;
  if (found->max_bytes != bytes) {
    found = rules.insert(found->max_bytes < bytes ? found + 1 : found, AccessRule(*found));
    found->max_bytes = bytes;
  }
  return *found;
}

class Fitter {
 public:
  Fitter(const Survey& survey, const CoreModel& base)
      : survey_(survey), base_(base), ports_(base), memory_(base.memory), one_slot_each_(base) {
    // The loop's own branch and an imperfect core both lower the rate that is seen.
    width_ = survey.slot.cycles ? std::max(1U, static_cast<unsigned>((1 / *survey.slot.cycles) + 0.7))
                                : base.front_end.width;
    one_slot_each_.rules = {{.mnemonics = NamePattern("*"), .shapes = NamePattern("*"), .slots = 1}};
  }

  Fit fit() && {
    std::string rules;
    std::string access_comments;
    for (const Form& form : survey_.forms) {
      if (!form.runs) continue;
      if (!form.instruction.accesses.empty() && !base_.memory.loads.empty()) {
        access_comments += comment_on(form);
        fit_access(form);
      } else {
        rules += "  " + comment_on(form) + fit_form(form);
      }
    }
    return {
        fmt::format("{}{}\n[memory]\n{}{}{}{}\n[[instructions]]\n{}rules = [\n{}]\n", added_ports(),
                    front_end(), source_line, forwarding(), access_comments, accesses(), source_line, rules),
        corrected_forms_};
  }

 private:
  /// Whether something other than the ports must have set the pace.
  bool is_front_end_bound(unsigned slots, double measured) const { return measured < 1.16 * slots / width_; }

  /// What a rule's `uops` and `slots` stand for: on x86-64 they leave the memory operand out.
  std::vector<Uop> own_uops(const InstructionCost& cost) const {
    return base_.memory.loads.empty() ? all_uops(cost) : cost.uops_of(Stage::compute);
  }
  unsigned own_slots(const Instruction& instruction) const {
    const unsigned for_access = cost_of(instruction, one_slot_each_).fetched_slots - 1;
    return std::max(cost_of(instruction, base_).fetched_slots, for_access + 1) - for_access;
  }

  InstructionRule corrections_for(const Form& form, const InstructionCost& cost) {
    InstructionRule rule;
    if (const std::optional<double> measured = form.throughput.cycles) {
      const std::vector<Uop> uops = own_uops(cost);
      rule.slots = std::clamp(static_cast<unsigned>(*measured * width_ * 1.1), 1U, std::max(cost.slots, 1U));
      if (ports_.is_too_slow(uops, *measured))
        rule.uops = ports_.speed_up(uops, *measured);
      else if (ports_.is_too_fast(uops, *measured) && !is_front_end_bound(*rule.slots, *measured))
        rule.uops = ports_.slow_down(uops, *measured);
      else if (*rule.slots < cost.slots)
        rule.uops = uops;
    }
    const auto domain = static_cast<std::size_t>(cost.domain);
    const auto net_of_bypass = [&](const Probe& probe) {
      return probe.cycles ? std::optional(*probe.cycles - base_.bypass[domain][domain]) : std::nullopt;
    };
    rule.latency = corrected(net_of_bypass(form.latency), cost.load_latency + cost.latency);
    rule.accumulator_latency = corrected(net_of_bypass(form.accumulator_latency), cost.accumulator_latency);
    // A rule's latency would otherwise decide this figure too, or fail to.
    const bool accumulates = std::ranges::find(form.instruction.reads, Role::accumulator,
                                               &RegisterOperand::role) != form.instruction.reads.end();
    if (accumulates && rule.latency && !rule.accumulator_latency) {
      const bool is_own_figure = form.accumulator_latency.cycles || cost.accumulator_latency < cost.latency;
      rule.accumulator_latency =
          is_own_figure ? std::min(cost.accumulator_latency, *rule.latency) : *rule.latency;
    }
    return rule;
  }

  /// The form's shape, and those of its relatives that the base runs on the same ports; by their slots.
  std::map<unsigned, std::vector<std::string>> shapes_for(const Form& form, const InstructionRule& rule,
                                                          const InstructionCost& cost) const {
    const auto slots_of = [&](const Instruction& instruction) {
      return rule.uops ? std::max(own_slots(instruction) + *rule.slots, cost.slots + 1) - cost.slots : 0;
    };
    std::map<unsigned, std::vector<std::string>> shapes;
    shapes[slots_of(form.instruction)].push_back(form.instruction.shape());
    const PortMask ports = ports_of(own_uops(cost));
    for (const Instruction& relative : relatives_of(form, survey_.isa)) {
      const PortMask theirs = ports_of(own_uops(cost_of(relative, base_)));
      if (theirs == ports || theirs == (ports | ports_of(base_.renaming.write_back_uops)))
        shapes[slots_of(relative)].push_back(relative.shape());
    }
    return shapes;
  }

  /// The rules that correct the form; nothing if the base is right.
  std::string fit_form(const Form& form) {
    const InstructionCost cost = cost_of(form.instruction, base_);
    const InstructionRule rule = corrections_for(form, cost);
    std::string figures;
    if (rule.uops) figures += fmt::format(", uops = \"{}\"", ports_.spell(*rule.uops));
    if (rule.latency) figures += fmt::format(", latency = {}", *rule.latency);
    if (rule.accumulator_latency)
      figures += fmt::format(", accumulator_latency = {}", *rule.accumulator_latency);
    if (figures.empty()) return "";
    ++corrected_forms_;
    std::string lines;
    for (const auto& [slots, shapes] : shapes_for(form, rule, cost)) {
      lines +=
          fmt::format("  {{ match = \"{}\", shape = \"{}\"{}{} }},\n", form.instruction.mnemonic(),
                      fmt::join(shapes, " "), figures, slots == 0 ? "" : fmt::format(", slots = {}", slots));
    }
    return lines;
  }

  /// On x86-64, a plain load or store corrects every memory operand of its width.
  void fit_access(const Form& form) {
    const MemoryAccess& access = form.instruction.accesses.front();
    std::vector<AccessRule>& entries = access.loads ? memory_.loads : memory_.stores;
    const bool vector = uses_vector_unit(form.instruction);
    // Narrower vectors have forms of their own, and keep their figures if those are not timed.
    if (access.size.value >= 16) own_entry(entries, vector, access.size.value / 2);
    AccessRule& entry = own_entry(entries, vector, access.size.value);
    const std::string before = spell(entry);
    entry.latency = corrected(form.latency.cycles, entry.latency).value_or(entry.latency);
    if (const std::optional<double> measured = form.throughput.cycles) {
      const InstructionCost cost = cost_of(form.instruction, base_);
      if (ports_.is_too_fast(all_uops(cost), *measured) && !is_front_end_bound(cost.slots, *measured)) {
        std::vector<Uop>& limiting = entry.data_uops.empty() ? entry.uops : entry.data_uops;
        if (!limiting.empty()) limiting = ports_.slow_down(limiting, *measured);
      }
      entry.uops = ports_.speed_up(entry.uops, *measured);
      entry.data_uops = ports_.speed_up(entry.data_uops, *measured);
      if (entry.indexed_uops) entry.indexed_uops = ports_.speed_up(*entry.indexed_uops, *measured);
      if (access.stores)
        memory_.commit_uops = ports_.speed_up(memory_.commit_uops, *measured * memory_.stores_per_commit);
    }
    if (spell(entry) == before) return;
    ++corrected_forms_;
    (access.loads ? corrects_loads_ : corrects_stores_) = true;
  }

  std::string spell(const AccessRule& entry) const {
    std::string text = fmt::format("vector = {}, max_bytes = {}, uops = \"{}\"", entry.vector,
                                   entry.max_bytes, ports_.spell(entry.uops));
    if (entry.indexed_uops) text += fmt::format(", indexed_uops = \"{}\"", ports_.spell(*entry.indexed_uops));
    if (!entry.data_uops.empty()) text += fmt::format(", data_uops = \"{}\"", ports_.spell(entry.data_uops));
    if (entry.latency != 0) text += fmt::format(", latency = {}", entry.latency);
    if (entry.scaled_index_latency != 0)
      text += fmt::format(", scaled_index_latency = {}", entry.scaled_index_latency);
    if (entry.extra_slots != 0) text += fmt::format(", extra_slots = {}", entry.extra_slots);
    return text;
  }

  std::string accesses() const {
    const auto list = [&](std::string_view key, const std::vector<AccessRule>& entries) {
      std::string text = fmt::format("{} = [\n", key);
      for (const AccessRule& entry : entries) text += fmt::format("  {{ {} }},\n", spell(entry));
      return text + "]\n";
    };
    std::string text = corrects_loads_ ? list("loads", memory_.loads) : "";
    if (corrects_stores_) text += list("stores", memory_.stores);
    if (const std::string commit = ports_.spell(memory_.commit_uops);
        commit != ports_.spell(base_.memory.commit_uops))
      text += fmt::format("commit_uops = \"{}\"\n", commit);
    return text;
  }

  std::string forwarding() const {
    std::string text;
    const auto add = [&](std::string_view key, const Probe& probe, double modelled) {
      if (probe.source.empty()) return modelled;
      text += fmt::format("# {}: {}\n", key, figure_of(probe));
      const std::optional<double> cycles = corrected(probe.cycles, modelled);
      if (cycles) text += fmt::format("{} = {}\n", key, *cycles);
      return cycles.value_or(modelled);
    };
    const double general = add("general_forwarding", survey_.general_forwarding, memory_.general_forwarding);
    add("renamed_forwarding", survey_.renamed_forwarding, memory_.renamed_forwarding.value_or(general));
    add("vector_forwarding", survey_.vector_forwarding, memory_.vector_forwarding);
    add("failed_forwarding", survey_.failed_forwarding, memory_.failed_forwarding);
    return text;
  }

  std::string front_end() const {
    if (!survey_.slot.cycles) return "\n# The width of the front end was not timed.\n";
    std::string text = fmt::format("\n[front_end]\n{}# {:.2f} instructions a cycle\nwidth = {}\n",
                                   source_line, 1 / *survey_.slot.cycles, width_);
    // What comes before and after renaming kept up with it.
    const FrontEndModel& modelled = base_.front_end;
    if (modelled.op_cache_slots != 0 && modelled.op_cache_width < width_)
      text += fmt::format("op_cache_width = {}\n", width_);
    if (modelled.op_cache_slots == 0 && modelled.decode_width < width_) {
      text += fmt::format("decode_width = {}\ndecode_bytes = {}\n", width_,
                          modelled.decode_bytes * width_ / modelled.decode_width);
    }
    if (base_.window.retire_width < width_) text += fmt::format("\n[window]\nretire_width = {}\n", width_);
    return text;
  }

  std::string added_ports() const {
    std::string text;
    for (const AddedPort& port : ports_.added_ports())
      text += fmt::format("\"{}\" = \"{}\"\n", port.name, port.like);
    return text.empty() ? "" : "\n[added_ports]\n" + text;
  }

  const Survey& survey_;
  const CoreModel& base_;
  PortRepair ports_;
  MemoryModel memory_;
  CoreModel one_slot_each_;
  unsigned width_ = 0;
  bool corrects_loads_ = false;
  bool corrects_stores_ = false;
  std::size_t corrected_forms_ = 0;
};

}  // namespace

Fit fit_survey(const Survey& survey, const CoreModel& base) {
  return Fitter(survey, base).fit();
}

}  // namespace cqa
