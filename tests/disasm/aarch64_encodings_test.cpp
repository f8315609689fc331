// What holds for all AArch64 encodings, and for words that are none.
#include <fmt/format.h>

#include <array>
#include <random>
#include <unordered_set>

#include "disasm/assembler.h"
#include "disasm/decoder.h"
#include "tests/support/catch.h"

namespace cqa {
namespace {

constexpr Address origin = 0x10000;

std::array<std::uint8_t, 4> bytes_of(std::uint32_t word) {
  return {static_cast<std::uint8_t>(word), static_cast<std::uint8_t>(word >> 8),
          static_cast<std::uint8_t>(word >> 16), static_cast<std::uint8_t>(word >> 24)};
}

std::uint32_t word_of(std::string_view source) {
  const std::vector<std::uint8_t> code = assemble_code(Isa::aarch64, source);
  return code.at(0) | (code.at(1) << 8U) | (code.at(2) << 16U) | (std::uint32_t{code.at(3)} << 24U);
}

TEST_CASE("AArch64 padding and bytes that are no instruction") {
  const auto decoder = make_decoder(Isa::aarch64);
  CHECK(decoder->scan(assemble_code(Isa::aarch64, "nop"), origin).is_padding);
  CHECK(decoder->scan(bytes_of(0), origin).is_padding);
  CHECK_FALSE(decoder->scan(assemble_code(Isa::aarch64, "udf #1"), origin).is_padding);
  CHECK_FALSE(decoder->scan(assemble_code(Isa::aarch64, "bti c"), origin).is_padding);

  const auto zeros = bytes_of(0);
  const Bytes cut_short = Bytes(zeros).first(3);
  CHECK(decoder->scan(cut_short, origin).flow == Flow::invalid);
  CHECK(decoder->scan(cut_short, origin).length == 3);
  CHECK_FALSE(decoder->decode(cut_short, origin));
  CHECK(decoder->scan(bytes_of(0xffffffff), origin).flow == Flow::invalid);
  CHECK(decoder->scan(bytes_of(0xffffffff), origin).length == 4);
}

/// The manual's top-level encoding groups "Loads and Stores" and "SVE Memory".
bool is_in_memory_group(std::uint32_t word) {
  return (word & 0x0a000000) == 0x08000000 || (word & 0x9e000000) == 0x84000000;
}

/// What is wrong with the record of a word, if anything.
std::string_view find_fault(std::uint32_t word, const BriefInstruction& brief,
                            const std::optional<Instruction>& full) {
  if (!full) return brief.flow == Flow::invalid ? "" : "only scan() accepts it";
  if (brief.flow != full->flow || brief.target != full->target) return "scan() and decode() differ";
  if (full->target != 0 && !full->text().ends_with(fmt::format("{:#x}", full->target))) return "wrong target";
  if (full->extensions.has(Extension::sme) || full->extensions.has(Extension::future)) return "";
  if (full->operation == Operation::unknown) return "not classified";
  if (is_in_memory_group(word) == full->accesses.empty() && full->mnemonic() != "dc") return "wrong accesses";
  if (!full->accesses.empty() && full->accesses.front().size.value == 0) return "no size";
  if (full->flops.value != 0 && !is_floating_point(full->element)) return "FLOPs on integers";
  return "";
}

/// Visits every form of instruction: random words reach the common ones, and the words near each new form
/// reach aliases and rare encodings.
class FormSearch {
 public:
  void visit(std::uint32_t word) {
    const auto code = bytes_of(word);
    const auto instruction = decoder_->decode(code, origin);
    const std::string_view fault = find_fault(word, decoder_->scan(code, origin), instruction);
    if (!fault.empty() && faults.size() < 20)
      faults.push_back(fmt::format("{:08x} {}: {}", word, instruction ? instruction->text() : "", fault));
    if (instruction && forms.insert(instruction->mnemonic() + " " + instruction->shape()).second)
      unexplored_.push_back(word);
  }

  void explore() {
    while (!unexplored_.empty()) {
      const std::uint32_t word = unexplored_.back();
      unexplored_.pop_back();
      for (unsigned bit = 0; bit < 32; ++bit) visit(word ^ (1U << bit));
      // Most aliases have the zero register in one or two fields.
      for (const std::uint32_t fields : {0x1fU, 0x3e0U, 0x7c00U, 0x1f0000U, 0x1f03e0U}) {
        visit(word | fields);
        visit(word & ~fields);
      }
    }
  }

  std::unordered_set<std::string> forms;
  std::vector<std::string> faults;

 private:
  std::unique_ptr<Decoder> decoder_ = make_decoder(Isa::aarch64);
  std::vector<std::uint32_t> unexplored_;
};

TEST_CASE("Every AArch64 form up to SVE2 is classified, and scan agrees with decode") {
  FormSearch search;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must be repeatable.
  for (int count = 0; count < 300'000; ++count) search.visit(static_cast<std::uint32_t>(random()));
  // Instructions without operands are single words, most of them in the system and branch spaces.
  for (std::uint32_t fields = 0; fields < 1U << 14; ++fields) search.visit(0xd500001f | (fields << 5));
  for (const char* rare : {"ret", "retaa", "eret", "drps", "setffr", "rdffr p0.b", "wrffr p0.b",
                           "pfalse p0.b", "setf8 w0", "fjcvtzs w0, d0", "dc zva, x0"})
    search.visit(word_of(rare));
  search.explore();
  CAPTURE(search.faults);
  CHECK(search.faults.empty());
  for (const char* neighbour : {"retab ", "setf16 w", "staddlb w,[x]", "cset w,cond", "ic imm,x"}) {
    INFO(neighbour);
    CHECK(search.forms.contains(neighbour));
  }
}

}  // namespace
}  // namespace cqa
