#include "predictor/advice/evidence.h"

#include <fmt/format.h>

#include <algorithm>

#include "predictor/advice/callees.h"

namespace cqa::advice {
namespace {

constexpr double binding_share = 0.95;
/// Of the iterations. An instruction that samples show in fewer is not worth a word.
constexpr double cold_share = 0.02;
constexpr std::size_t most_names = 3;

std::vector<double> executions_of(const LoopBody& body, const LoopAnalysis& analysis) {
  std::vector<double> counts(body.instructions.size());
  for (std::size_t path = 0; path < body.paths.size(); ++path) {
    for (const PathStep& step : body.paths[path]) {
      const BodyBlock& block = body.blocks[step.block];
      for (std::uint32_t offset = 0; offset < block.instruction_count; ++offset)
        counts[block.first_instruction + offset] += analysis.paths[path].weight;
    }
  }
  if (analysis.weighted_by_samples)
    std::ranges::replace_if(counts, [](double count) { return count < cold_share; }, 0.0);
  return counts;
}

bool is_system_header(std::string_view file) {
  return file.starts_with("/usr/include/") || file.find("/include/c++/") != std::string_view::npos;
}

}  // namespace

Evidence::Evidence(const AdvisedLoop& loop, const AdviceContext& context)
    : loop_(loop),
      context_(&context),
      toolchain_(context.compiler, loop.core->summary),
      executions_(executions_of(*loop.body, *loop.analysis)) {
  for (const Instruction& each : loop.body->instructions) extensions_.add(each.extensions);
}

Known Evidence::has_core_isa() const {
  const ExtensionSet& offered = core().extensions;
  if (core().isa == Isa::aarch64) {
    // SVE brings wider vectors only on some cores.
    if (uses(Extension::sve) || !offered.has(Extension::sve) || core().vector_bits <= 128) return Known::on;
    return toolchain_.state(Setting::wide_isa);
  }
  if (uses(Extension::avx) || uses(Extension::avx2) || uses(Extension::fma) || uses(Extension::avx512))
    return Known::on;
  return uses(Extension::sse) ? Known::off : toolchain_.state(Setting::wide_isa);
}

bool Evidence::is_in_library() const {
  return context_->source != nullptr && is_system_header(context_->source->file);
}

Indices Evidence::calls() const {
  Indices found;
  for (std::uint32_t index = 0; index < executions_.size(); ++index) {
    const Instruction& each = instruction(index);
    if (each.flow != Flow::call && each.flow != Flow::indirect_call) continue;
    // The call that sets errno never runs, and still rules out vectors.
    if (executions_[index] > 0 ||
        (context_->callee_of && classify_callee(context_->callee_of(each)) == Callee::square_root))
      found.push_back(index);
  }
  return found;
}

double Evidence::executions(std::span<const std::uint32_t> indices) const {
  double count = 0;
  for (const std::uint32_t index : indices) count += executions_[index];
  return count;
}

const Bound* Evidence::binding(BoundKind kind, std::string_view name) const {
  const std::vector<Bound>& bounds = prediction().bounds;
  // What only the simulation found is a loss on top of the others, which still need their advice.
  const auto highest =
      std::ranges::find_if(bounds, [](const Bound& bound) { return bound.kind != BoundKind::scheduling; });
  if (highest == bounds.end()) return nullptr;
  const auto found = std::ranges::find_if(bounds, [&](const Bound& bound) {
    return bound.kind == kind && (name.empty() || bound.name == name) &&
           bound.cycles >= binding_share * highest->cycles;
  });
  return found == bounds.end() ? nullptr : &*found;
}

const CarriedValue* Evidence::binding_chain() const {
  const Bound* bound = binding(BoundKind::recurrence);
  // Every loop has a counter that takes a cycle.
  if (bound == nullptr || bound->cycles <= 1) return nullptr;
  const CarriedValue* chain = nullptr;
  for (const std::uint32_t index : bound->instructions) {
    const std::optional<std::uint32_t> carried = flow().instructions[index].carried;
    if (!carried || flow().carried[*carried].kind == CarriedKind::handed_on) continue;
    if (chain == nullptr || chain->kind == CarriedKind::induction) chain = &flow().carried[*carried];
  }
  return chain;
}

std::optional<double> Evidence::speedup(const Changes& changes) const {
  const std::optional<double> changed = what_if(changes).cycles;
  return changed && *changed > 0 ? std::optional(cycles() / *changed) : std::nullopt;
}

std::string Evidence::named(std::span<const std::uint32_t> indices) const {
  if (indices.empty()) return {};
  const Address first = instruction(std::ranges::min(indices)).address;
  std::vector<std::string> names;
  for (const std::uint32_t index : indices) {
    const std::string_view text = instruction(index).names().text;
    const std::string_view word = text.substr(0, text.find(' '));
    const auto quotes_word = [&](std::string_view name) { return name.substr(1, name.size() - 2) == word; };
    if (std::ranges::any_of(names, quotes_word)) continue;
    names.push_back(names.size() < most_names ? fmt::format("`{}`", word) : "more");
    if (names.size() > most_names) break;
  }
  if (indices.size() == 1) return fmt::format("{} at {:#x}", names.front(), first);
  if (names.size() == 1) return fmt::format("{} {} from {:#x}", indices.size(), names.front(), first);
  return fmt::format("{} from {:#x}", listed(names), first);
}

Advice Evidence::piece_on_loop(std::string_view code, Indices instructions, std::string cause) const {
  Advice advice{
      .code = std::string(code), .cause = std::move(cause), .instructions = std::move(instructions)};
  if (context_->source == nullptr) return advice;
  advice.file = context_->source->file;
  advice.line = context_->source->first_line;
  // Users can only change their own code.
  for (const SourceFrame& site : context_->source->inlined_at) {
    if (!is_system_header(advice.file)) break;
    advice.file = site.file;
    advice.line = site.line;
  }
  return advice;
}

Advice Evidence::piece(std::string_view code, Indices instructions, std::string cause) const {
  Advice advice = piece_on_loop(code, std::move(instructions), std::move(cause));
  if (context_->source == nullptr || !context_->line_of || is_in_library()) return advice;
  // Compilers give hoisted and merged code the line of anything, so only a line in the loop is believed.
  for (std::size_t i = 0; i < std::min(advice.instructions.size(), most_names); ++i) {
    const std::uint32_t line = context_->line_of(instruction(advice.instructions[i]));
    if (line <= context_->source->first_line || line > context_->source->last_line) continue;
    advice.line = line;
    break;
  }
  return advice;
}

std::string ask_for(Advice& advice, std::string_view flags) {
  while (!flags.empty()) {
    const std::string_view flag = flags.substr(0, flags.find(' '));
    if (!flag.empty() && std::ranges::find(advice.flags, flag) == advice.flags.end())
      advice.flags.emplace_back(flag);
    flags.remove_prefix(std::min(flags.size(), flag.size() + 1));
  }
  return fmt::format("`{}`", fmt::join(advice.flags, " "));
}

std::string listed(std::span<const std::string> words) {
  if (words.size() < 2) return words.empty() ? "" : words.front();
  return fmt::format("{} and {}", fmt::join(words.first(words.size() - 1), ", "), words.back());
}

}  // namespace cqa::advice
