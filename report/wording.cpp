#include "report/wording.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace cqa {
namespace {

bool is_printable_ascii(char c) {
  return c >= ' ' && c <= '~';
}

/// The bytes of the printable character that starts `text`; 0 for a control character or invalid UTF-8.
std::size_t printable_length(std::string_view text) {
  if (is_printable_ascii(text[0])) return 1;
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const std::size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (text.size() < length) return 0;
  std::uint32_t code = lead & (0x7fU >> length);
  for (const char c : text.substr(1, length - 1)) {
    const auto byte = static_cast<unsigned char>(c);
    if ((byte & 0xc0U) != 0x80) return 0;
    code = code << 6U | (byte & 0x3fU);
  }
  // Below these lie overlong forms and, for two bytes, the C1 controls.
  const std::uint32_t lowest = length == 2 ? 0xa0 : length == 3 ? 0x800 : 0x10000;
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= lowest && code <= 0x10ffff && !surrogate ? length : 0;
}

/// Replaces what stands between outermost brackets with "...". Unbalanced names (`operator<`) stay whole.
std::string collapsed(const std::string& name, char open, char close) {
  std::string result;
  int depth = 0;
  for (const char c : name) {
    if (c == close && --depth < 0) return name;
    if (depth == 0) result += c;
    if (depth == 1 && result.back() == open) result += "...";
    if (c == open) ++depth;
  }
  return depth == 0 ? result : name;
}

/// A function template's name starts with its return type, which ends at the last blank before the name.
std::string without_return_type(const std::string& name) {
  const std::size_t arguments = name.find("<...>(");
  if (arguments == std::string::npos) return name;
  const std::string_view head = std::string_view(name).substr(0, arguments);
  const std::size_t blank = head.rfind(' ');
  // Blanks also stand in `(anonymous namespace)`, `operator new` and the parameters of a lambda's function.
  if (blank == std::string::npos || head.substr(0, blank).find('(') != std::string::npos ||
      head.substr(0, blank).ends_with("operator"))
    return name;
  return name.substr(blank + 1);
}

}  // namespace

std::size_t append_printable(std::string& output, std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return is_printable_ascii(c); })) {
    output += text;
    return text.size();
  }
  std::size_t characters = 0;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    if (length > 0)
      output += text.substr(0, length);
    else
      output += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    characters += length > 0 ? 1 : 4;
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return characters;
}

std::string printable(std::string_view text) {
  std::string result;
  append_printable(result, text);
  return result;
}

double rounded(double value) {
  if (std::abs(value) >= 1e11) return std::round(value);
  double scale = 1e4;
  while (value != 0 && std::abs(value) * scale < 100 && scale < 1e20) scale *= 10;
  return std::round(value * scale) / scale;
}

std::string figure(double value) {
  if (value >= 1 && value < 1e9 && value == std::floor(value)) return fmt::to_string(static_cast<int>(value));
  if (value >= 1e9 || (value > 0 && value < 0.01)) return fmt::format("{:.2g}", value);
  return fmt::format("{}", std::round(value * 100) / 100);
}

std::string counted(double count, std::string_view noun) {
  return std::move(figure(count).append(" ").append(noun).append(count == 1 ? "" : "s"));
}

std::string percent(double value) {
  return value > 0 && value < 0.05 ? "<0.1%" : fmt::format("{:.1f}%", value);
}

std::string hex(Address address) {
  return fmt::format("{:#x}", address);
}

std::string joined(std::span<const std::string> words, std::string_view separator) {
  return fmt::format("{}", fmt::join(words, separator));
}

std::string first_few(std::span<const std::string> words, std::size_t limit) {
  if (words.size() <= limit) return joined(words);
  return fmt::format("{} and {} more", joined(words.first(limit)), words.size() - limit);
}

std::string_view base_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

std::string line_range(std::string_view file, const LoopSource& source) {
  if (source.last_line <= source.first_line) return fmt::format("{}:{}", file, source.first_line);
  return fmt::format("{}:{}-{}", file, source.first_line, source.last_line);
}

std::string shortened(const std::string& function, std::size_t width) {
  if (function.size() <= width) return function;
  const std::string name = without_return_type(collapsed(function, '<', '>'));
  return name.size() <= width ? name : collapsed(name, '(', ')');
}

std::string_view unit_of(const LoopReport& loop) {
  return loop.is_function ? "call" : "iteration";
}

std::string_view name_of(Vectorization vectorization) {
  switch (vectorization) {
    case Vectorization::scalar: return "scalar";
    case Vectorization::partial: return "partial";
    case Vectorization::full: return "full";
    case Vectorization::nothing_to_vectorize: break;
  }
  return "nothing-to-vectorize";
}

std::string left_out_sentence(const LeftOut& left_out) {
  const std::string loops = counted(static_cast<double>(left_out.loops), "loop");
  if (left_out.loops > 0 && left_out.coverage == 0)
    return fmt::format("Left out: {} without samples (0% of the time).", loops);
  return fmt::format("Left out: {} with {} of the time.", loops, percent(left_out.coverage));
}

std::string_view clock_origin(const Target& target) {
  if (target.measured_clock) return "measured clock";
  return target.nominal_clock ? "nominal clock" : "--ghz";
}

std::string model_file_clause(const Target& target) {
  return fmt::format("with the model file {}{}", target.model_file,
                     target.cores.size() > 1 ? " for " + target.cores.front().name : "");
}

}  // namespace cqa
