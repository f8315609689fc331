#include "experiment/calibration/survey.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "disasm/assembler.h"
#include "disasm/decoder.h"
#include "disasm/form_templates.h"
#include "results/error.h"

namespace cqa {
namespace {

// Enough that the loop's own counter and branch do not show, and few enough for any op cache.
constexpr unsigned independent_copies = 96;
constexpr unsigned chained_copies = 24;
constexpr unsigned distinct_offsets = 8;

/// What one copy waits for in the copy before it.
enum class Link : std::uint8_t { nothing, destination, input };

std::string with_word(std::string_view text, std::string_view word) {
  std::string filled;
  for (const char character : text) filled += character == '$' ? word : std::string_view(&character, 1);
  return filled;
}

std::string last_line(const std::string& text) {
  return text.substr(text.rfind('\n') + 1);
}

bool feeds_itself(const Instruction& instruction, Role role) {
  return !instruction.writes.empty() &&
         std::ranges::any_of(instruction.reads, [&](const RegisterOperand& read) {
           return read.role == role && read.reg.slot() == instruction.writes.front().reg.slot();
         });
}

class Planner {
 public:
  explicit Planner(Isa isa) : isa_(isa), templates_(form_templates(isa)), decoder_(make_decoder(isa)) {}

  /// Throws Error if there is no such instruction.
  Instruction decode(const std::string& line) const {
    const std::optional<Instruction> instruction =
        decoder_->decode(assemble_code(isa_, fmt::format("{}\n{}\n", templates_.preamble, line)), 0);
    if (!instruction) throw Error("cannot decode `{}`", line);
    return *instruction;
  }

  Probe probe(std::string_view text, Link link, unsigned helper_cycles = 0) const {
    const auto lines = static_cast<unsigned>(1 + std::ranges::count(text, '\n'));
    const unsigned copies = link == Link::nothing ? independent_copies : chained_copies / lines;
    std::string body;
    for (unsigned copy = 0; copy < copies; ++copy)
      body += fill(text, link, link == Link::nothing ? copy : 0) + '\n';
    return {fmt::format("{}\n1:\n{}{}\n", templates_.preamble, body, templates_.loop_end), copies,
            static_cast<double>(helper_cycles)};
  }

  void add_forms(const FormTemplate& family, const NamePattern& wanted, std::vector<Form>& forms) const {
    for (const std::string_view word : split_words(family.each)) {
      const std::vector<std::string> texts = expand_alternatives({with_word(family.text, word)});
      const std::vector<std::string> chains = expand_alternatives({with_word(family.chain, word)});
      for (std::size_t index = 0; index < texts.size(); ++index) {
        Form form{.text = last_line(fill(texts[index], Link::nothing, 1))};
        form.instruction = decode(form.text);
        if (!wanted.matches(form.instruction.mnemonic())) continue;
        form.throughput = probe(texts[index], Link::nothing);
        if (!family.chain.empty())
          form.latency = probe(chains.at(index), Link::input, family.helper_cycles);
        else if (feeds_itself(decode(fill(texts[index], Link::input, 0)), Role::data))
          form.latency = probe(texts[index], Link::input);
        if (feeds_itself(form.instruction, Role::accumulator))
          form.accumulator_latency = probe(texts[index], Link::destination);
        forms.push_back(std::move(form));
      }
    }
  }

 private:
  std::string fill(std::string_view text, Link link, unsigned copy) const {
    std::string filled;
    for (std::size_t hole = text.find('#'); hole != std::string_view::npos; hole = text.find('#')) {
      const std::size_t kind = text.find_last_of(" [{*", hole) + 1;
      const char role = text[hole + 1];
      filled += text.substr(0, kind);
      const char* rest = text.begin() + hole + 2;
      if (role == 'o') {
        unsigned step = 0;
        rest = std::from_chars(rest, text.end(), step).ptr;
        filled += std::to_string(step * (copy % distinct_offsets));
      } else {
        filled += register_for(text.substr(kind, hole - kind),
                               role == 'a' && link == Link::input ? 'd' : role, copy);
      }
      text = {rest, text.end()};
    }
    return filled.append(text);
  }

  std::string register_for(std::string_view kind, char role, unsigned copy) const {
    const RegisterPool pool = templates_.pool(kind);
    if (role == 'd') return templates_.spell(kind, pool.destinations[copy % pool.destinations.size()]);
    return templates_.spell(kind, role == 'b' ? pool.small_constant : pool.large_constant);
  }

  Isa isa_;
  const FormTemplates& templates_;
  std::unique_ptr<Decoder> decoder_;
};

}  // namespace

bool Form::is_timed() const {
  return std::ranges::all_of(std::array{&throughput, &latency, &accumulator_latency},
                             [](const Probe* probe) { return probe->source.empty() || probe->cycles; });
}

Survey plan_survey(Isa isa, const NamePattern& wanted) {
  const FormTemplates& templates = form_templates(isa);
  const Planner planner(isa);
  Survey survey{.isa = isa, .slot = planner.probe(templates.wide_mix, Link::nothing)};
  survey.slot.copies *= static_cast<unsigned>(1 + std::ranges::count(templates.wide_mix, '\n'));
  for (const FormTemplate& family : templates.forms) planner.add_forms(family, wanted, survey.forms);
  if (wanted.matches("forwarding")) {
    constexpr unsigned helper_cycles = FormTemplates::forwarding_helper_cycles;
    survey.general_forwarding = planner.probe(templates.general_forwarding, Link::input, helper_cycles);
    survey.renamed_forwarding = planner.probe(templates.renamed_forwarding, Link::input, helper_cycles);
    survey.vector_forwarding = planner.probe(templates.vector_forwarding, Link::input);
    survey.failed_forwarding = planner.probe(templates.failed_forwarding, Link::input);
  }
  return survey;
}

std::vector<Instruction> relatives_of(const Form& form, Isa isa) {
  const Planner planner(isa);
  std::vector<Instruction> relatives;
  std::set<std::string> shapes = {form.instruction.shape()};
  for (const std::string& text : form_templates(isa).respell(form.text)) {
    try {
      Instruction relative = planner.decode(text);
      if (relative.mnemonic() == form.instruction.mnemonic() &&
          relative.data_bits == form.instruction.data_bits && shapes.insert(relative.shape()).second)
        relatives.push_back(std::move(relative));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the instruction has no such form.
    }
  }
  return relatives;
}

}  // namespace cqa
