#include "disasm/recipe.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "disasm/aarch64/recipes.h"
#include "disasm/assembler.h"
#include "disasm/decoder.h"
#include "disasm/x86_64/recipes.h"
#include "results/error.h"

namespace cqa {
namespace {

/// Empty if the text is no assembly.
Recipe decode_text(Isa isa, const std::string& text) {
  static std::mutex mutex;
  static std::map<Isa, std::unique_ptr<Decoder>> decoders;
  std::vector<std::uint8_t> code;
  try {
    code = assemble_code(isa, text);
  } catch (const Error&) {
    return {};
  }
  const std::scoped_lock lock(mutex);
  std::unique_ptr<Decoder>& decoder = decoders[isa];
  if (!decoder) decoder = make_decoder(isa);
  return decoder->decode_all(code, 0);
}

std::optional<Verb> verb_of(const Instruction& instruction) {
  switch (instruction.operation) {
    case Operation::move: return Verb::copy;
    case Operation::address:
    case Operation::add: return Verb::add;
    case Operation::multiply: return Verb::multiply;
    case Operation::fma: return Verb::fma;
    case Operation::divide: return Verb::divide;
    case Operation::square_root: return Verb::square_root;
    case Operation::reciprocal: return Verb::reciprocal;
    case Operation::compare: return Verb::compare;
    case Operation::min_max: return Verb::min_max;
    case Operation::convert: return Verb::convert;
    case Operation::logic: return Verb::logic;
    case Operation::shift: return Verb::shift;
    case Operation::shuffle: return Verb::shuffle;
    case Operation::select: return Verb::select;
    default: return std::nullopt;
  }
}

std::uint8_t unused_register(const Instruction& instruction, RegisterFile file) {
  for (std::uint8_t index = 15;; --index) {
    const auto is_it = [&](const RegisterOperand& operand) {
      return operand.reg.file == file && operand.reg.index == index;
    };
    if (index == 0 ||
        (std::ranges::none_of(instruction.reads, is_it) && std::ranges::none_of(instruction.writes, is_it)))
      return index;
  }
}

}  // namespace

VectorUnit best_vector_unit(Isa isa, ExtensionSet extensions, std::uint32_t max_bits) {
  if (isa == Isa::aarch64)
    return extensions.has(Extension::sve) ? VectorUnit{VectorSet::sve, max_bits, 32}
                                          : VectorUnit{VectorSet::neon, 128, 32};
  if (extensions.has(Extension::avx512)) return {VectorSet::avx512, std::min(max_bits, 512U), 32};
  if (extensions.has(Extension::avx) || extensions.has(Extension::avx2) || extensions.has(Extension::fma))
    return {VectorSet::avx, std::min(max_bits, 256U), 16};
  return {};
}

bool has_fma(Isa isa, ExtensionSet extensions) {
  return isa == Isa::aarch64 || extensions.has(Extension::fma);
}

std::optional<Task> task_of(Isa isa, const Instruction& instruction) {
  const std::optional<Verb> verb = verb_of(instruction);
  if (!verb) return std::nullopt;
  Task task{.verb = *verb, .element = instruction.element};
  const bool fits =
      isa == Isa::x86_64 ? x86_64::refine_task(instruction, task) : aarch64::refine_task(instruction, task);
  return fits ? std::optional(task) : std::nullopt;
}

Placeholder placeholder_of(Register reg) {
  constexpr auto operands = std::to_array({Placeholder::a, Placeholder::b, Placeholder::c});
  switch (reg.file) {
    case RegisterFile::vector:
      return reg.index >= 1 && reg.index <= 3 ? operands[reg.index - 1] : Placeholder::none;
    case RegisterFile::general:
      if (reg.index <= 1) return reg.index == 0 ? Placeholder::base : Placeholder::index;
      return reg.index >= 8 && reg.index <= 10 ? operands[reg.index - 8] : Placeholder::none;
    case RegisterFile::mask: return reg.index == 1 ? Placeholder::c : Placeholder::none;
    case RegisterFile::flags: return Placeholder::c;
    default: return Placeholder::none;
  }
}

const std::vector<Recipe>& recipes_for(const Task& task) {
  static std::mutex mutex;
  static std::map<Task, std::vector<Recipe>> known;
  const std::scoped_lock lock(mutex);
  const auto [entry, is_new] = known.try_emplace(task);
  if (!is_new) return entry->second;
  const Isa isa = task.set >= VectorSet::neon ? Isa::aarch64 : Isa::x86_64;
  for (const std::string& text : isa == Isa::x86_64 ? x86_64::spell(task) : aarch64::spell(task))
    if (Recipe recipe = decode_text(isa, text); !recipe.empty()) entry->second.push_back(std::move(recipe));
  return entry->second;
}

std::optional<RegisterForm> with_register_operand(Isa isa, const Instruction& instruction,
                                                  std::uint8_t free_general, std::uint8_t free_vector) {
  // On AArch64 only loads, stores and atomics touch memory.
  if (isa != Isa::x86_64) return std::nullopt;
  for (const Register stand_in : x86_64::stand_ins(instruction, free_general, free_vector)) {
    Recipe made = decode_text(isa, x86_64::spell_with_register(instruction, stand_in));
    if (made.size() == 1 && made.front().accesses.empty())
      return RegisterForm{std::move(made.front()), stand_in};
  }
  return std::nullopt;
}

const RegisterForm* shared_register_form(Isa isa, const Instruction& instruction) {
  static std::mutex mutex;
  static std::map<std::pair<std::string, std::string>, std::optional<RegisterForm>> known;
  const std::scoped_lock lock(mutex);
  const auto [entry, is_new] = known.try_emplace({instruction.mnemonic(), instruction.shape()});
  if (is_new) {
    entry->second =
        with_register_operand(isa, instruction, unused_register(instruction, RegisterFile::general),
                              unused_register(instruction, RegisterFile::vector));
  }
  return entry->second ? &*entry->second : nullptr;
}

}  // namespace cqa
