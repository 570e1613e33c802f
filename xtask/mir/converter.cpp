#include "converter.h"

#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetMachine.h"
#include <map>
#include <optional>

using namespace llvm;

extern "C" void LLVMInitializeAMDGPUTargetInfo();
extern "C" void LLVMInitializeAMDGPUTarget();
extern "C" void LLVMInitializeAMDGPUTargetMC();
extern "C" void LLVMInitializeAMDGPUAsmParser();

// LLVM installs no header for these two, and exports them only from its static libraries.
extern "C" int pseudoToReal(const TargetInstrInfo *,
                            int) asm("_ZNK4llvm11SIInstrInfo16pseudoToMCOpcodeEi");
namespace llvm::AMDGPU {
MCRegister mc2PseudoReg(MCRegister);
}

namespace {

struct Capture : MCStreamer {
  explicit Capture(MCContext &Context) : MCStreamer(Context) {}
  void emitInstruction(const MCInst &Inst, const MCSubtargetInfo &) override { Last = Inst; }
  bool emitSymbolAttribute(MCSymbol *, MCSymbolAttr) override { return true; }
  void emitCommonSymbol(MCSymbol *, uint64_t, Align) override {}

  std::optional<MCInst> Last;
};

const Target *findTarget(const Triple &Amdgcn) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmParser();
  std::string Message;
  return TargetRegistry::lookupTarget(Amdgcn, Message);
}

} // namespace

struct mir::Converter::Parts {
  Parts(StringRef Processor, StringRef Features)
      : Backend(findTarget(Amdgcn)),
        Machine(Backend->createTargetMachine(Amdgcn, Processor, Features, {}, {})),
        Subtarget(Machine->getSubtargetImpl(
            *Function::Create(FunctionType::get(Type::getVoidTy(IrContext), false),
                              Function::ExternalLinkage, "f", IrModule))),
        Instructions(Subtarget->getInstrInfo()), Registers(Subtarget->getRegisterInfo()),
        Context(Amdgcn, Machine->getMCAsmInfo(), Machine->getMCRegisterInfo(), Subtarget, &Sources,
                &Options),
        ObjectFile(Backend->createMCObjectFileInfo(Context, false)), Output(Context) {
    Context.setObjectFileInfo(ObjectFile.get());
    Backend->createNullTargetStreamer(Output);
    Output.switchSection(ObjectFile->getTextSection());
    for (unsigned Opcode = TargetOpcode::GENERIC_OP_END + 1; Opcode < Instructions->getNumOpcodes();
         Opcode++) {
      ByName[Instructions->getName(Opcode).str()] = Opcode;
      if (int Real = pseudoToReal(Instructions, Opcode); Real >= 0 && unsigned(Real) != Opcode)
        Pseudos[Real].push_back(Opcode);
    }
  }

  std::optional<MCInst> parse(StringRef Assembly) {
    SourceMgr Source;
    Source.setDiagHandler([](const SMDiagnostic &, void *) {});
    Source.AddNewSourceBuffer(MemoryBuffer::getMemBufferCopy(Assembly.str() + "\n"), SMLoc());
    std::unique_ptr<MCAsmParser> Parser(
        createMCAsmParser(Source, Context, Output, *Machine->getMCAsmInfo()));
    std::unique_ptr<MCTargetAsmParser> TargetParser(
        Backend->createMCAsmParser(*Subtarget, *Parser, *Instructions, Options));
    Parser->setTargetParser(*TargetParser);
    Output.Last.reset();
    return Parser->Run(true, true) ? std::nullopt : Output.Last;
  }

  /// How badly a pseudo fits. Among those that fit, the shortest name is the plainest.
  size_t misfit(unsigned Pseudo, const MCInst &Inst) const {
    const MCInstrDesc &Desc = Instructions->get(Pseudo);
    size_t Cost = Instructions->getName(Pseudo).size();
    Cost += Desc.getNumOperands() > Inst.getNumOperands() ? 5000 : 0;
    for (unsigned Index = 0; Index < std::min(Desc.getNumOperands(), Inst.getNumOperands());
         Index++) {
      const MCOperand &Operand = Inst.getOperand(Index);
      int Tie = Desc.getOperandConstraint(Index, MCOI::TIED_TO);
      bool BreaksTie =
          Operand.isReg() && Tie >= 0 && Inst.getOperand(Tie).getReg() != Operand.getReg();
      Cost += BreaksTie || (Operand.isReg() && !accepts(Desc, Index, Operand.getReg())) ? 1000 : 0;
    }
    return Cost;
  }

  bool accepts(const MCInstrDesc &Desc, unsigned Index, MCRegister Register) const {
    const TargetRegisterClass *Class = Instructions->getRegClass(Desc, Index);
    return !Class || Class->contains(AMDGPU::mc2PseudoReg(Register));
  }

  /// The passes know only pseudos. Images and pairs have none.
  unsigned pseudoFor(const MCInst &Inst, StringRef Assembly) {
    unsigned Opcode = Inst.getOpcode();
    // Only the assembler tells some DPP opcodes apart by wave size.
    for (StringRef Wave : {"_w32_gfx", "_w64_gfx"}) {
      std::string Name = Instructions->getName(Opcode).str();
      if (size_t Position = Name.find(Wave); Pseudos[Opcode].empty() && Position != Name.npos)
        Opcode = named(Name.erase(Position, 4)).value_or(Opcode);
    }
    if (const std::vector<unsigned> &Choices = Pseudos[Opcode]; !Choices.empty())
      Opcode = *min_element(Choices, [&](unsigned Left, unsigned Right) {
        return misfit(Left, Inst) < misfit(Right, Inst);
      });
    // From GFX9 an LDS access does not read m0.
    bool IsLdsAccess = Assembly.starts_with("ds_") && !Assembly.ends_with(" gds");
    if (IsLdsAccess && Subtarget->checkFeatures("+gfx9-insts"))
      return named(Instructions->getName(Opcode).str() + "_gfx9").value_or(Opcode);
    return Opcode;
  }

  std::optional<unsigned> named(const std::string &Name) const {
    auto Found = ByName.find(Name);
    return Found == ByName.end() ? std::nullopt : std::optional(Found->second);
  }

  std::string name(MCRegister Register) const {
    if (!Register)
      return "$noreg";
    return "$" + StringRef(Registers->getName(AMDGPU::mc2PseudoReg(Register))).lower();
  }

  std::string operand(const MCInstrDesc &Desc, unsigned Index, const MCOperand &Operand,
                      StringRef Assembly, Line &Result) const {
    if (Operand.isReg()) {
      std::string Name = name(Operand.getReg());
      return Name == "$sgpr_null" && !accepts(Desc, Index, Operand.getReg()) ? Name + "64" : Name;
    }
    if (Operand.isImm()) {
      bool IsSigned = Index == 1 && Assembly.starts_with("s_setreg");
      return std::to_string(IsSigned ? int16_t(Operand.getImm()) : Operand.getImm());
    }
    if (const auto *Symbol = dyn_cast<MCSymbolRefExpr>(Operand.getExpr())) {
      Result.Label = Symbol->getSymbol().getName();
      return "%bb.@";
    }
    int64_t Value = 0;
    Operand.getExpr()->evaluateAsAbsolute(Value);
    return std::to_string(Value);
  }

  Triple Amdgcn{"amdgcn"};
  const Target *Backend;
  std::unique_ptr<TargetMachine> Machine;
  LLVMContext IrContext;
  Module IrModule{"m", IrContext};
  const TargetSubtargetInfo *Subtarget;
  const TargetInstrInfo *Instructions;
  const TargetRegisterInfo *Registers;
  MCTargetOptions Options;
  SourceMgr Sources;
  MCContext Context;
  std::unique_ptr<MCObjectFileInfo> ObjectFile;
  Capture Output;
  std::map<std::string, unsigned> ByName;
  /// By real opcode.
  std::map<unsigned, std::vector<unsigned>> Pseudos;
};

mir::Converter::Converter(StringRef Processor, StringRef Features)
    : Llvm(std::make_unique<Parts>(Processor, Features)) {}

mir::Converter::~Converter() = default;

Expected<mir::Line> mir::Converter::convert(StringRef Assembly) {
  std::optional<MCInst> Inst = Llvm->parse(Assembly);
  if (!Inst)
    return createStringError("LLVM does not assemble `" + Assembly + "`");
  unsigned Opcode = Llvm->pseudoFor(*Inst, Assembly);
  const MCInstrDesc &Desc = Llvm->Instructions->get(Opcode);

  Line Result;
  std::vector<std::string> Defs, Uses;
  for (unsigned Index = 0; Index < Desc.getNumOperands(); Index++) {
    // The parser leaves out some tied inputs, and trailing operands that are 0.
    int Tie = Desc.getOperandConstraint(Index, MCOI::TIED_TO);
    if (Tie >= 0 && (Index >= Inst->getNumOperands() || !Inst->getOperand(Index).isReg()))
      Inst->insert(Inst->begin() + std::min(Index, Inst->getNumOperands()),
                   MCOperand(Inst->getOperand(Tie)));
    std::string Text = Index < Inst->getNumOperands()
                           ? Llvm->operand(Desc, Index, Inst->getOperand(Index), Assembly, Result)
                           : "0";
    (Index < Desc.getNumDefs() ? Defs : Uses).push_back(Text);
  }
  for (MCPhysReg Register : Desc.implicit_defs())
    Uses.push_back("implicit-def " + Llvm->name(Register));
  for (MCPhysReg Register : Desc.implicit_uses())
    Uses.push_back("implicit " + Llvm->name(Register));
  if (Assembly.contains("UNUSED_PRESERVE") && !Defs.empty())
    Uses.push_back("implicit " + Defs[0] + "(tied-def 0)");

  Result.Text = join(Defs, ", ") + (Defs.empty() ? "" : " = ") +
                Llvm->Instructions->getName(Opcode).str() + " " + join(Uses, ", ");
  // The verifier wants a memory operand of an image. This one says nothing of the address.
  if (Assembly.starts_with("image_") && (Desc.mayLoad() || Desc.mayStore()))
    Result.Text += std::string(" :: (") + (Desc.mayLoad() ? "load " : "") +
                   (Desc.mayStore() ? "store " : "") + "(s32), addrspace 8)";
  Result.EndsBlock = Desc.isTerminator();
  Result.FallsThrough = !Desc.isBarrier();
  return Result;
}
