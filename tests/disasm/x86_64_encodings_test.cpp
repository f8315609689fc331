// What holds for all x86-64 encodings, and for bytes that are none.
#include <algorithm>
#include <array>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "disasm/decoder.h"
#include "tests/support/catch.h"

namespace cqa {
namespace {

constexpr Address origin = 0x1000;
using Code = std::vector<std::uint8_t>;

TEST_CASE("x86-64 padding, and bytes that are no instruction") {
  const auto decoder = make_decoder(Isa::x86_64);
  const auto scan = [&](const Code& code) { return decoder->scan(code, origin); };
  CHECK(scan({0x90}).is_padding);
  CHECK(scan({0xcc}).is_padding);
  CHECK(scan({0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0}).is_padding);
  CHECK_FALSE(scan({0xf3, 0x0f, 0x1e, 0xfa}).is_padding);  // endbr64
  CHECK(scan({0xe8, 0, 0, 0, 0}).length == 5);
  // An opcode that 64-bit mode lacks, the call above cut short, a lone prefix, and more than 15 bytes.
  Code too_long(15, 0xf0);
  too_long.push_back(0x90);
  for (const Code& code : {Code{0x06}, Code{0xe8, 0, 0}, Code{0xf0}, too_long}) {
    CHECK(scan(code).flow == Flow::invalid);
    CHECK(scan(code).length == 1);
    CHECK_FALSE(decoder->decode(code, origin));
  }
}

TEST_CASE("x86-64 instructions that a decoder has seen are those that a fresh one gives") {
  // Pairs that differ only in a distance, which jumps and calls do not count as a difference.
  const std::vector<Code> pieces = {{0x75, 0x10},
                                    {0x75, 0xf0},
                                    {0xe8, 1, 2, 3, 4},
                                    {0xe8, 5, 6, 7, 0xff},
                                    {0x0f, 0x84, 1, 0, 0, 0},
                                    {0x0f, 0x84, 0, 9, 0, 0},
                                    {0x3e, 0x3e, 0x3e, 0x74, 0x10},
                                    {0x3e, 0x3e, 0x3e, 0x75, 0x20},
                                    {0x48, 0x8b, 0x05, 8, 0, 0, 0},
                                    {0x48, 0x8b, 0x47, 8},
                                    {0x48, 0x8b, 0x47, 16}};
  Code code;
  for (int copy = 0; copy < 4; ++copy)
    for (const Code& piece : pieces) code.insert(code.end(), piece.begin(), piece.end());
  const std::vector<Instruction> all = make_decoder(Isa::x86_64)->decode_all(code, origin);
  REQUIRE(all.size() == 4 * pieces.size());
  for (const Instruction& seen : all) {
    const Instruction fresh =
        make_decoder(Isa::x86_64)->decode(Bytes(code).subspan(seen.address - origin), seen.address).value();
    CHECK(seen.text() == fresh.text());
    CHECK(seen.encoding == fresh.encoding);
    CHECK(seen.target == fresh.target);
    CHECK(seen.immediate == fresh.immediate);
    CHECK(seen.condition == fresh.condition);
    if (!fresh.accesses.empty())
      CHECK(seen.accesses.front().displacement == fresh.accesses.front().displacement);
  }
  CHECK(all[1].text() == "jne 0xff4");
}

/// The bytes that may stand before an opcode: every map, mandatory prefix, operand size and vector length.
std::vector<Code> opcode_leads() {
  const auto byte = [](unsigned value) { return static_cast<std::uint8_t>(value); };
  std::vector<Code> leads{{0x0f, 0x0f, 0x00}};
  for (const std::uint8_t prefix : {0x3e, 0x66, 0xf2, 0xf3}) {
    for (const std::uint8_t rex : {0x40, 0x48}) {
      leads.insert(
          leads.end(),
          {{prefix, rex}, {prefix, rex, 0x0f}, {prefix, rex, 0x0f, 0x38}, {prefix, rex, 0x0f, 0x3a}});
    }
  }
  leads.insert(leads.end(), {{0xd5, 0x00}, {0xd5, 0x08}});
  for (unsigned bits = 0; bits < 8; ++bits) {
    const unsigned width_and_prefix = (bits / 4 * 0x80) + (bits % 4);
    for (const unsigned length : {0, 4}) {
      for (const unsigned map : {1, 2, 3, 5, 7, 8, 9, 10}) {
        leads.push_back(
            {byte(map < 8 ? 0xc4 : 0x8f), byte(0xe0 + map), byte(0x78 + length + width_and_prefix)});
      }
    }
    // Plain, masked, broadcast or rounded, and APX's "no flags", at the three vector lengths.
    for (const std::uint8_t options : {0x08, 0x09, 0x18, 0x0c, 0x28, 0xa9, 0x48, 0x49, 0x59}) {
      for (unsigned map = 1; map < 8; ++map)
        leads.push_back({0x62, byte(0xf0 + map), byte(0x7c + width_and_prefix), options});
    }
  }
  return leads;
}

bool is_complete(const Instruction& instruction) {
  const std::string shape = "," + instruction.shape() + ",";
  const auto has = [&](const char* part) { return shape.find(part) != std::string::npos; };
  const bool names_memory = has(",m,") || has(",m1") || has(",m2") || has(",m3") || has(",m5") ||
                            has(",m6") || has(",m8") || has(",vm");
  const bool ignores_memory = instruction.operation == Operation::nop || instruction.flow == Flow::trap;
  return instruction.operation != Operation::unknown &&
         (!names_memory || ignores_memory || !instruction.accesses.empty()) &&
         std::ranges::all_of(instruction.accesses, [](const MemoryAccess& access) {
           return access.size.value > 0 &&
                  (access.loads || access.stores) != (access.kind == AccessKind::prefetch);
         });
}

TEST_CASE("every x86-64 opcode is classified, and every access has a size") {
  const auto decoder = make_decoder(Isa::x86_64);
  std::set<std::string> seen;
  std::string incomplete;
  for (Code code : opcode_leads()) {
    const std::size_t opcode = code.size();
    // Only in the legacy encoding does the whole of ModRM select the operation.
    const bool is_legacy = code[0] != 0xc4 && code[0] != 0x8f && code[0] != 0x62;
    code.resize(16, 0x28);
    for (unsigned value = 0; value < 256; ++value) {
      code[opcode] = static_cast<std::uint8_t>(value);
      for (unsigned modrm = 4; modrm < 256; modrm += modrm == 0x3c                ? 0x84
                                                     : is_legacy && modrm >= 0xc0 ? 1
                                                                                  : 8) {
        code[opcode + 1] = static_cast<std::uint8_t>(modrm);
        const std::optional<Instruction> instruction = decoder->decode(code, origin);
        if (!instruction) continue;
        const std::string form = instruction->mnemonic() + " " + instruction->shape();
        if (seen.insert(form).second && !is_complete(*instruction)) incomplete += form + "\n";
      }
    }
  }
  INFO(incomplete);
  CHECK(incomplete.empty());
  CHECK(seen.size() > 10000);
}

TEST_CASE("x86-64 scanning agrees with decoding on random bytes") {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  // Half of the bytes are prefixes, escapes and branches, so that heads recur and the cache is hit.
  constexpr auto common = std::to_array<std::uint8_t>({0x00, 0x0f, 0x24, 0x25, 0x48, 0x62, 0x66, 0x67, 0x84,
                                                       0x8f, 0xc4, 0xc5, 0xd5, 0xe8, 0xf0, 0xf2, 0xf3, 0xff});
  Code code(200000);
  for (std::uint8_t& byte : code)
    byte = random() % 2 == 0 ? common[random() % common.size()] : random() % 256;

  const auto decoder = make_decoder(Isa::x86_64);
  for (std::size_t offset = 0; offset + 16 < code.size(); ++offset) {
    const Bytes rest = Bytes(code).subspan(offset, 1 + random() % 16);
    const BriefInstruction brief = decoder->scan(rest, origin + offset);
    const std::optional<Instruction> full = decoder->decode(rest, origin + offset);
    const bool agrees =
        full ? brief.length == full->length && brief.flow == full->flow && brief.target == full->target
             : brief.flow == Flow::invalid;
    if (!agrees) FAIL("they differ at offset " << offset);
  }
  SUCCEED();
}

}  // namespace
}  // namespace cqa
