#include "commands.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCCodeEmitter.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCFixup.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/MemoryBuffer.h"
#include <ctime>
#include <limits>

using namespace llvm;

namespace oracle {
namespace {

double bestNanoseconds(unsigned Passes, function_ref<void()> Pass) {
  double Best = std::numeric_limits<double>::infinity();
  while (Passes--) {
    std::clock_t Start = std::clock();
    Pass();
    Best = std::min(Best, (std::clock() - Start) * 1e9 / CLOCKS_PER_SEC);
  }
  return Best;
}

} // namespace

int bench(Machine &Llvm, StringRef Path, unsigned Passes) {
  auto File = MemoryBuffer::getFile(Path);
  if (!File) {
    errs() << Path << ": " << File.getError().message() << "\n";
    return 1;
  }
  StringRef Code = (*File)->getBuffer();
  std::vector<MCInst> Instructions;
  for (size_t Offset = 0; Offset < Code.size();) {
    Answer Next = Llvm.decode(Code.drop_front(Offset));
    if (!Next) {
      errs() << Path << ": LLVM cannot decode byte " << Offset << ": " << Next.Message << "\n";
      return 1;
    }
    Instructions.push_back(Next.Value.Inst);
    Offset += Next.Value.Bytes.size();
  }

  outs() << "instructions\t" << Instructions.size() << "\n";
  auto Report = [&](StringRef Work, function_ref<void()> Pass) {
    outs() << Work << format("\t%.2f\n", bestNanoseconds(Passes, Pass) / Instructions.size());
  };
  const MCSubtargetInfo &Subtarget = Llvm.subtarget();
  SmallString<256> Buffer;

  Report("decode", [&, &Disassembler = Llvm.disassembler()] {
    ArrayRef<uint8_t> Bytes = arrayRefFromStringRef(Code);
    MCInst Inst;
    for (uint64_t Offset = 0, Size = 0; Offset < Bytes.size(); Offset += Size) {
      Inst.clear();
      Disassembler.getInstruction(Inst, Size, Bytes.slice(Offset), Offset, nulls());
    }
  });
  Report("encode", [&, &Emitter = Llvm.emitter()] {
    SmallVector<MCFixup> Fixups;
    for (const MCInst &Inst : Instructions) {
      Buffer.clear();
      Fixups.clear();
      Emitter.encodeInstruction(Inst, Buffer, Fixups, Subtarget);
    }
  });
  Report("print", [&, &Printer = Llvm.printer()] {
    raw_svector_ostream Out(Buffer);
    for (const MCInst &Inst : Instructions) {
      Buffer.clear();
      Printer.printInst(&Inst, 0, "", Subtarget, Out);
    }
  });
  return 0;
}

} // namespace oracle
