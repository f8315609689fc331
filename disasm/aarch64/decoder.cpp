#include "disasm/aarch64/decoder.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/Endian.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>

#include "disasm/aarch64/flow.h"
#include "disasm/aarch64/lowering.h"
#include "disasm/llvm_target.h"

namespace cqa::aarch64 {
namespace {

/// Remembers which words are instructions. Most words of a large file are repeats, and asking LLVM takes far
/// longer than all the rest of a scan.
class ValidWords {
 public:
  /// The entry that holds `word` if it was seen lately. Entries start as 0, which is valid: `udf #0`.
  std::uint32_t& entry_for(std::uint32_t word) {
    if (entries_.empty()) entries_.resize(std::size_t{1} << index_bits);
    return entries_[(word * 0x9e3779b1U) >> (32 - index_bits)];
  }

 private:
  static constexpr unsigned index_bits = 16;
  std::vector<std::uint32_t> entries_;
};

class Aarch64Decoder final : public Decoder {
 public:
  Aarch64Decoder() { printer_->setPrintBranchImmAsAddress(true); }

  BriefInstruction scan(Bytes code, Address address) override {
    if (code.size() < instruction_length)
      return {0, static_cast<std::uint8_t>(std::max<std::size_t>(code.size(), 1)), Flow::invalid};
    const std::uint32_t word = llvm::support::endian::read32le(code.data());
    if (!is_valid(word, code)) return {0, instruction_length, Flow::invalid};
    return flow_of(word, address);
  }

  std::optional<Instruction> decode(Bytes code, Address address) override {
    std::optional<Instruction> instruction;  // The only object returned, so that it is built in place.
    auto machine = std::make_shared<MachineInstruction>();
    if (code.size() < instruction_length || disassembler_.decode(code, address, machine->inst) == 0)
      return instruction;
    instruction.emplace();
    locate(code, address, *instruction);
    InstructionNames names{.text = print(machine->inst, address), .machine = std::move(machine)};
    lower(*instruction, names);
    instruction->set_names(std::move(names));
    return instruction;
  }

 private:
  bool is_valid(std::uint32_t word, Bytes code) {
    if (is_always_valid(word)) return true;
    std::uint32_t& entry = valid_words_.entry_for(word);
    if (entry == word) return true;
    llvm::MCInst inst;
    if (disassembler_.decode(code, 0, inst) == 0) return false;
    entry = word;
    return true;
  }

  static void locate(Bytes code, Address address, Instruction& instruction) {
    const std::uint32_t word = llvm::support::endian::read32le(code.data());
    const BriefInstruction brief = flow_of(word, address);
    instruction.address = address;
    instruction.length = instruction_length;
    std::ranges::copy(code.first(instruction_length), instruction.encoding.begin());
    instruction.flow = brief.flow;
    instruction.target = brief.target;
    if (brief.flow == Flow::conditional_jump) instruction.condition = condition_of(word);
  }

  std::string print(const llvm::MCInst& inst, Address address) {
    llvm::SmallString<96> text;
    llvm::raw_svector_ostream stream(text);
    printer_->printInst(&inst, address, "", *target_.all_features, stream);
    std::ranges::replace(text, '\t', ' ');
    return text.str().trim(' ').str();
  }

  void lower(Instruction& instruction, InstructionNames& names) {
    const llvm::MCInst& inst = names.machine->inst;
    const Syntax syntax = parse_syntax(names.text);
    const auto [entry, is_new] = opcodes_.try_emplace(inst.getOpcode());
    if (is_new) entry->second = describe_opcode(inst.getOpcode(), instruction.bytes(), syntax);
    const Opcode& opcode = entry->second;
    const Parsed parsed{syntax, meaning_of(syntax.mnemonic), opcode, discards_result(inst, opcode)};
    instruction.extensions = opcode.extensions;
    lower_keys(syntax, names);
    lower_access(parsed, instruction);
    lower_registers(parsed, instruction);
    lower_work(parsed, instruction);
    lower_computation(parsed, instruction);
  }

  bool discards_result(const llvm::MCInst& inst, const Opcode& opcode) const {
    if (opcode.results != 1 || !inst.getOperand(0).isReg()) return false;
    const std::string_view name = target_.registers->getName(inst.getOperand(0).getReg());
    return name == "XZR" || name == "WZR";
  }

  const LlvmTarget& target_ = LlvmTarget::of(Isa::aarch64);
  LlvmDisassembler disassembler_{target_, *target_.all_features};
  std::unique_ptr<llvm::MCInstPrinter> printer_ = target_.make_printer(0);
  ValidWords valid_words_;
  llvm::DenseMap<unsigned, Opcode> opcodes_;
};

}  // namespace

std::unique_ptr<Decoder> make_decoder() {
  return std::make_unique<Aarch64Decoder>();
}

}  // namespace cqa::aarch64
