#include "machine.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCCodeEmitter.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;

namespace oracle {
namespace {

constexpr unsigned RequestsPerContext = 10'000;

bool survives(function_ref<void()> Call) { return CrashRecoveryContext().RunSafely(Call); }

Answer refused(std::string Message) { return {Outcome::Refused, std::move(Message), {}}; }
Answer crashed() { return {Outcome::Crashed, {}, {}}; }

/// A streamer that keeps the instructions that the assembler parsed.
struct Capture : MCStreamer {
  explicit Capture(MCContext &Context) : MCStreamer(Context) {}
  void emitInstruction(const MCInst &Inst, const MCSubtargetInfo &) override {
    Parsed.push_back(Inst);
  }
  bool emitSymbolAttribute(MCSymbol *, MCSymbolAttr) override { return true; }
  void emitCommonSymbol(MCSymbol *, uint64_t, Align) override {}

  std::vector<MCInst> Parsed;
};

struct Diagnostics {
  std::string FirstError, FirstWarning;

  static void record(const SMDiagnostic &Diagnostic, void *Self) {
    auto &Seen = *static_cast<Diagnostics *>(Self);
    bool IsError = Diagnostic.getKind() == SourceMgr::DK_Error;
    std::string &First = IsError ? Seen.FirstError : Seen.FirstWarning;
    if (First.empty())
      First = Diagnostic.getMessage();
  }
};

} // namespace

/// The part of the MC layer that never changes.
struct Machine::Tables {
  Triple Arch{"amdgcn"};
  MCTargetOptions Options;
  const Target *Backend;
  std::unique_ptr<MCRegisterInfo> Registers;
  std::unique_ptr<MCAsmInfo> Syntax;
  std::unique_ptr<MCInstrInfo> Instructions;
  std::unique_ptr<MCSubtargetInfo> Subtarget;
  std::unique_ptr<MCInstPrinter> Printer;

  Tables(StringRef Processor, StringRef Features) {
    std::string Unused;
    Backend = TargetRegistry::lookupTarget(Arch, Unused);
    Registers.reset(Backend->createMCRegInfo(Arch));
    Syntax.reset(Backend->createMCAsmInfo(*Registers, Arch, Options));
    Instructions.reset(Backend->createMCInstrInfo());
    Subtarget.reset(Backend->createMCSubtargetInfo(Arch, Processor, Features));
    Printer.reset(Backend->createMCInstPrinter(Arch, 0, *Syntax, *Instructions, *Registers));
  }
};

/// The part that grows with use.
struct Machine::Context {
  unsigned Requests = 0;
  SourceMgr Sources;
  MCContext Symbols;
  std::unique_ptr<MCObjectFileInfo> Sections;
  std::unique_ptr<MCCodeEmitter> Emitter;
  std::unique_ptr<MCDisassembler> Disassembler;
  Capture Output;

  explicit Context(const Tables &Fixed)
      : Symbols(Fixed.Arch, Fixed.Syntax.get(), Fixed.Registers.get(), Fixed.Subtarget.get(),
                &Sources, &Fixed.Options),
        Sections(Fixed.Backend->createMCObjectFileInfo(Symbols, /*PIC=*/false)),
        Emitter(Fixed.Backend->createMCCodeEmitter(*Fixed.Instructions, Symbols)), Output(Symbols) {
    Symbols.setObjectFileInfo(Sections.get());
    // `Output` owns this streamer. The parser asks it whether xnack_mask exists.
    Fixed.Backend->createNullTargetStreamer(Output);
    Output.switchSection(Sections->getTextSection());
    const MCSubtargetInfo &Subtarget = *Fixed.Subtarget;
    if (Subtarget.checkFeatures("+gcn3-encoding") || Subtarget.checkFeatures("+gfx10-insts"))
      Disassembler.reset(Fixed.Backend->createMCDisassembler(Subtarget, Symbols));
  }
};

std::string hex(StringRef Bytes) { return toHex(Bytes, /*LowerCase=*/true); }

std::unique_ptr<Machine> Machine::create(StringRef Processor, StringRef Features) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmParser();
  LLVMInitializeAMDGPUDisassembler();
  auto Fixed = std::make_unique<Tables>(Processor, Features);
  if (!Fixed->Subtarget->isCPUStringValid(Processor))
    return nullptr;
  CrashRecoveryContext::Enable();
  // A fatal error would exit. As a signal, it is recovered from like any other crash.
  install_fatal_error_handler([](void *, const char *, bool) { abort(); });
  return std::unique_ptr<Machine>(new Machine(std::move(Fixed)));
}

Machine::Machine(std::unique_ptr<Tables> Given)
    : Fixed(std::move(Given)), Current(std::make_unique<Context>(*Fixed)) {}

Machine::~Machine() = default;

Answer Machine::assemble(StringRef Text) {
  ++Current->Requests;
  Diagnostics Seen;
  SourceMgr &Sources = Current->Sources = SourceMgr();
  Sources.AddNewSourceBuffer(MemoryBuffer::getMemBufferCopy(Text.str() + "\n"), SMLoc());
  Sources.setDiagHandler(Diagnostics::record, &Seen);
  Current->Output.Parsed.clear();

  std::unique_ptr<MCAsmParser> Parser(
      createMCAsmParser(Sources, Current->Symbols, Current->Output, *Fixed->Syntax));
  std::unique_ptr<MCTargetAsmParser> TargetParser(Fixed->Backend->createMCAsmParser(
      *Fixed->Subtarget, *Parser, *Fixed->Instructions, Fixed->Options));
  Parser->setTargetParser(*TargetParser);
  if (!survives([&] { Parser->Run(/*NoInitialTextSection=*/true, /*NoFinalize=*/true); }))
    return crashed();
  if (!Seen.FirstError.empty())
    return refused(Seen.FirstError);
  if (Current->Output.Parsed.size() != 1)
    return refused("not exactly one instruction");

  Answer Encoded = encode(Current->Output.Parsed.front());
  if (Encoded)
    Encoded.Message = Seen.FirstWarning;
  return Encoded;
}

Answer Machine::decode(StringRef Bytes) {
  ++Current->Requests;
  if (!hasDisassembler())
    return refused("no disassembler");
  MCInst Inst;
  uint64_t Size = 0;
  auto Status = MCDisassembler::Fail;
  if (!survives([&] {
        Status = disassembler().getInstruction(Inst, Size, arrayRefFromStringRef(Bytes),
                                               /*Address=*/0, nulls());
      }))
    return crashed();
  if (Status == MCDisassembler::Fail)
    return refused("invalid instruction encoding");
  return {Outcome::Ok, {}, {Bytes.take_front(Size).str(), {}, Inst}};
}

Answer Machine::encode(const MCInst &Inst) {
  SmallString<32> Code;
  SmallVector<MCFixup> Fixups;
  if (!survives([&] { emitter().encodeInstruction(Inst, Code, Fixups, subtarget()); }))
    return crashed();
  if (!Fixups.empty())
    return refused("needs a relocation");
  return {Outcome::Ok, {}, {std::string(Code), {}, Inst}};
}

Answer Machine::printed(Answer Given) {
  if (!Given)
    return Given;
  std::string Raw;
  raw_string_ostream Out(Raw);
  if (!survives([&] { printer().printInst(&Given.Value.Inst, 0, "", subtarget(), Out); }))
    return crashed();
  SmallVector<StringRef, 16> Words;
  SplitString(Raw, Words);
  Given.Value.Text = join(Words, " ");
  return Given;
}

void Machine::releaseMemory() {
  if (Current->Requests >= RequestsPerContext)
    Current = std::make_unique<Context>(*Fixed);
}

bool Machine::hasDisassembler() const { return Current->Disassembler != nullptr; }

std::string Machine::formName(unsigned Opcode) const {
  StringRef Name = instructions().getName(Opcode);
  if (!Name.starts_with("IMAGE_"))
    return Name.str();
  SmallVector<StringRef, 8> Parts;
  Name.split(Parts, '_');
  erase_if(Parts, [](StringRef Part) { return Part.consume_front("V") && all_of(Part, isDigit); });
  return join(Parts, "_");
}

const MCRegisterClass *Machine::registerClass(const MCOperandInfo &Operand) const {
  unsigned Mode = subtarget().getHwMode(MCSubtargetInfo::HwMode_RegInfo);
  int Class = instructions().getOpRegClassID(Operand, Mode);
  return Class < 0 ? nullptr : &Fixed->Registers->getRegClass(Class);
}

const MCInstrInfo &Machine::instructions() const { return *Fixed->Instructions; }
const MCSubtargetInfo &Machine::subtarget() const { return *Fixed->Subtarget; }
const MCDisassembler &Machine::disassembler() const { return *Current->Disassembler; }
const MCCodeEmitter &Machine::emitter() const { return *Current->Emitter; }
MCInstPrinter &Machine::printer() const { return *Fixed->Printer; }

} // namespace oracle
