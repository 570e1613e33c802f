#include "mutator.h"

#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"

using namespace llvm;

namespace oracle {

void setBits(std::string &Bytes, unsigned Offset, unsigned Width, uint64_t Value) {
  for (unsigned Bit = Offset; Bit < Offset + Width && Bit < Bytes.size() * 8; ++Bit, Value >>= 1)
    Bytes[Bit / 8] = (Bytes[Bit / 8] & ~(1 << Bit % 8)) | (Value & 1) << Bit % 8;
}

/// A value of the nine-bit source field, with each kind about as likely as the next.
unsigned Mutator::sourceCode() {
  unsigned Vgpr = 256 + below(256), EvenVgpr = 256 + below(120) * 2;
  unsigned Sgpr = below(102), AlignedSgpr = below(25) * 4;
  unsigned Special = 102 + below(26), M0NullOrExec = 124 + below(4);
  unsigned Integer = 128 + below(81), Float = 240 + below(9);
  unsigned ApertureOrStatus = oneOf({230, 231, 235, 236, 237, 238, 239, 251, 252, 253, 254});
  unsigned Literal = 255;
  return oneOf({Vgpr, EvenVgpr, Sgpr, AlignedSgpr, Special, M0NullOrExec, Integer, Float,
                ApertureOrStatus, Literal});
}

int Mutator::immediate() {
  unsigned One = 0x3f800000, MinusFour = 0xc0800000;
  return oneOf({0, 1, 1, below(4), below(16), below(65), -below(17), below(4096), below(65536), One,
                MinusFour, unsigned(Random())});
}

void Mutator::mutateField(std::string &Bytes, unsigned Bits) {
  struct Field {
    unsigned Offset, Width, Value;
  };
  bool Wide = Bits > 32;
  unsigned Noise = Random(), AnyBit = below(Bits), AnyByte = AnyBit / 8 * 8;
  unsigned RegisterField = Wide ? oneOf({0, 9, 32, 41, 49, 50, 57}) : oneOf({9, 17});
  unsigned SourceField = Wide ? oneOf({0, 32, 32, 41, 41, 50, 50}) : 0;
  unsigned DppControl = oneOf({0x100 + below(0x70), 0x130 + below(4) * 4, 0x140 + below(4)});
  Field ScalarDestination{16, 7, oneOf({124, 125, Noise, Noise})};
  Field Choices[] = {
      {AnyBit, 1, Noise},
      {AnyBit, 1 + below(3), Noise},
      {8 + below(8), 1, Noise}, // Where most formats keep their modifiers.
      {AnyByte, 8, below(4) ? Noise : 0},
      {AnyByte, 7 + below(2), sourceCode()},
      {RegisterField, 8, Noise},
      {SourceField, 9, sourceCode()},
      Wide ? Field{Bits - 24, 9, DppControl} : ScalarDestination,
  };
  Field Chosen = Choices[below(std::size(Choices))];
  setBits(Bytes, Chosen.Offset, Chosen.Width, Chosen.Value);
}

std::string Mutator::mutateBytes(std::string Bytes) {
  unsigned Bits = Bytes.size() * 8;
  while (Bytes.size() < MaxInstructionBytes) {
    // A 16-bit literal round-trips only if its upper half is clear.
    bool Clear = Bytes.size() % 4 == 2 && below(3) == 0;
    Bytes.append(Clear ? 2 : 1, Clear ? 0 : char(Random()));
  }
  for (unsigned Left = 1 + below(4); Left > 0; --Left)
    mutateField(Bytes, Bits);
  return Bytes;
}

MCInst Mutator::mutateOperands(MCInst Inst) {
  auto Operands = Llvm.instructions().get(Inst.getOpcode()).operands().take_front(Inst.size());
  for (unsigned Left = Operands.empty() ? 0 : 1 + below(2); Left > 0; --Left) {
    unsigned Index = below(Operands.size());
    const MCRegisterClass *Class = Llvm.registerClass(Operands[Index]);
    if (Class && below(4)) {
      // Classes list scalar registers after hundreds of others, or before them.
      unsigned Reach = std::min(Class->getNumRegs(), oneOf({128, 400, 2000}));
      Inst.getOperand(Index) = MCOperand::createReg(Class->getRegister(below(Reach)));
    } else {
      Inst.getOperand(Index) = MCOperand::createImm(immediate());
    }
  }
  return Inst;
}

MCInst Mutator::fromDescriptor(unsigned Opcode, unsigned Attempt) {
  MCInst Inst;
  Inst.setOpcode(Opcode);
  for (const MCOperandInfo &Operand : Llvm.instructions().get(Opcode).operands()) {
    if (const MCRegisterClass *Class = Llvm.registerClass(Operand)) {
      unsigned Index = Attempt > 0 ? below(std::min(Class->getNumRegs(), 24u)) : 0;
      Inst.addOperand(MCOperand::createReg(Class->getRegister(Index)));
    } else {
      bool Set = Attempt > 1 && below(3) == 0;
      Inst.addOperand(MCOperand::createImm(Set ? oneOf({1, 1, 3, 7, 15}) : 0));
    }
  }
  return Inst;
}

} // namespace oracle
