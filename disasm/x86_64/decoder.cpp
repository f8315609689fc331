// Decoding in full: LLVM finds the opcode and its operands (scanner.h), the opcode gives a form (form.h), and
// the two together give the record (lowering.h).
#include "disasm/x86_64/decoder.h"

#include <fmt/core.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>
#include <array>
#include <unordered_map>

#include "disasm/x86_64/form.h"
#include "disasm/x86_64/lowering.h"
#include "disasm/x86_64/scanner.h"
#include "disasm/x86_64/seen_instructions.h"

namespace cqa::x86_64 {
namespace {

class X86Decoder final : public Decoder {
 public:
  BriefInstruction scan(Bytes code, Address address) override { return scanner_.scan(code, address); }
  std::optional<Instruction> decode(Bytes code, Address address) override;
  const Instruction* peek(Bytes code, Address address) override;
  void append_all(Bytes code, Address address, std::vector<Instruction>& instructions) override;

 private:
  std::optional<Instruction> decode_anew(Bytes code, Address address);
  const Form& form_of(const llvm::MCInst& inst, Encoding encoding);
  std::string_view print(llvm::MCInstPrinter& printer, llvm::MCInst inst, Address end);
  void write_text(const llvm::MCInst& inst, const Instruction& instruction, InstructionNames& names);

  const LlvmTarget& target_ = LlvmTarget::of(Isa::x86_64);
  Scanner scanner_;
  std::unique_ptr<llvm::MCInstPrinter> att_printer_ = target_.make_printer(0);
  std::unique_ptr<llvm::MCInstPrinter> intel_printer_ = target_.make_printer(1);
  std::unordered_map<unsigned, Form> forms_;
  llvm::SmallString<128> printed_;
  SeenInstructions seen_;
};

/// Without prefixes, of which LLVM shows some and drops others. Valid until the next call.
std::string_view X86Decoder::print(llvm::MCInstPrinter& printer, llvm::MCInst inst, Address end) {
  inst.setFlags(0);
  printed_.clear();
  llvm::raw_svector_ostream stream(printed_);
  printer.setPrintBranchImmAsAddress(true);
  printer.printInst(&inst, end, "", *target_.all_features, stream);
  std::ranges::replace(printed_, '\t', ' ');
  return printed_.str().trim();
}

void X86Decoder::write_text(const llvm::MCInst& inst, const Instruction& instruction,
                            InstructionNames& names) {
  // The mnemonic holds the prefixes that matter: "lock-add".
  names.text = names.mnemonic.substr(0, names.mnemonic.rfind('-') + 1);
  std::ranges::replace(names.text, '-', ' ');
  names.text += print(*att_printer_, inst, instruction.end());
  names.text_lacks_target =
      has_direct_target(instruction.flow) && names.text.ends_with(fmt::format(" {:#x}", instruction.target));
  if (names.text_lacks_target) names.text.resize(names.text.rfind(' '));
}

const Form& X86Decoder::form_of(const llvm::MCInst& inst, Encoding encoding) {
  const llvm::MCInstrDesc& description = target_.instructions->get(inst.getOpcode());
  const unsigned key = inst.getOpcode() * 16 + condition_code(inst, description).value_or(0);
  if (const auto known = forms_.find(key); known != forms_.end()) return known->second;

  // A comparison is printed with its predicate in the mnemonic, unless the immediate is none.
  constexpr std::int64_t no_predicate = 127;
  llvm::MCInst general = inst;
  bool is_direct_branch = false;
  for (unsigned position = 0; position < description.NumOperands; ++position) {
    const std::uint8_t type = description.operands()[position].OperandType;
    if (type == llvm::MCOI::OPERAND_IMMEDIATE) general.getOperand(position).setImm(no_predicate);
    is_direct_branch |= type == llvm::MCOI::OPERAND_PCREL;
  }
  const Sample sample{inst, description, target_.instructions->getName(inst.getOpcode()),
                      parse_syntax(print(*intel_printer_, general, 0), encoding, is_direct_branch)};
  return forms_.emplace(key, make_form(sample)).first->second;
}

std::optional<Instruction> X86Decoder::decode(Bytes code, Address address) {
  const BriefInstruction brief = scanner_.scan(code, address);
  const Instruction* seen = seen_.find(code, brief);
  std::optional<Instruction> instruction =
      seen != nullptr ? std::optional(*seen) : decode_anew(code, address);
  if (seen != nullptr) SeenInstructions::move_to(code, address, brief, *instruction);
  return instruction;
}

const Instruction* X86Decoder::peek(Bytes code, Address address) {
  const Instruction* seen = seen_.find(code, scanner_.scan(code, address));
  return seen != nullptr ? seen : Decoder::peek(code, address);
}

void X86Decoder::append_all(Bytes code, Address address, std::vector<Instruction>& instructions) {
  // Most of the time goes to cache misses. Taking each step for several instructions lets those overlap.
  struct Pending {
    Bytes code;
    Address address = 0;
    BriefInstruction brief;
    const Instruction* seen = nullptr;
  };
  std::array<Pending, 16> room;
  while (!code.empty()) {
    std::size_t count = 0;
    for (; count < room.size() && !code.empty(); ++count) {
      const BriefInstruction brief = scanner_.scan(code, address);
      room[count] = {code, address, brief};
      seen_.expect(code, brief);
      code = brief.flow == Flow::invalid ? Bytes() : code.subspan(brief.length);
      address += brief.length;
    }
    const std::span<Pending> batch = std::span(room).first(count);
    seen_.make_room_for(count);
    for (Pending& next : batch) next.seen = seen_.find(next.code, next.brief);
    for (const Pending& next : batch) {
      if (next.seen != nullptr) {
        SeenInstructions::move_to(next.code, next.address, next.brief, instructions.emplace_back(*next.seen));
        continue;
      }
      std::optional<Instruction> fresh = decode_anew(next.code, next.address);
      if (!fresh) return;
      instructions.push_back(*std::move(fresh));
    }
  }
}

std::optional<Instruction> X86Decoder::decode_anew(Bytes code, Address address) {
  auto machine = std::make_shared<MachineInstruction>();
  const BriefInstruction brief = scanner_.disassemble(code, address, machine->inst);
  if (brief.flow == Flow::invalid) return std::nullopt;

  const Head head = read_head(code);
  const Form& form = form_of(machine->inst, head.encoding);
  Instruction instruction = form.prototype;
  instruction.address = address;
  instruction.length = brief.length;
  instruction.flow = brief.flow;
  instruction.target = brief.target;
  std::ranges::copy(code.first(brief.length), instruction.encoding.begin());
  InstructionNames names = form.names;
  lower(form, machine->inst, head, instruction, names);
  write_text(machine->inst, instruction, names);
  names.machine = std::move(machine);
  instruction.set_names(std::move(names));
  seen_.remember(instruction);
  return instruction;
}

}  // namespace

std::unique_ptr<Decoder> make_decoder() {
  return std::make_unique<X86Decoder>();
}

}  // namespace cqa::x86_64
