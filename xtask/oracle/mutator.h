// Seeded random instructions, near enough to real ones that many are legal.
#pragma once

#include "machine.h"

#include <random>

namespace oracle {

constexpr unsigned MaxInstructionBytes = 20;

/// Overwrites a field. Bits past the end of `Bytes` are dropped.
void setBits(std::string &Bytes, unsigned Offset, unsigned Width, uint64_t Value);

/// The order of draws never rests on the order of arguments, which C++ leaves open.
class Mutator {
public:
  explicit Mutator(const Machine &Llvm) : Llvm(Llvm) {}

  unsigned below(unsigned Limit) { return Random() % Limit; }

  /// Changes a few fields, and pads the result so that it may grow a literal.
  std::string mutateBytes(std::string Bytes);
  /// Changes one or two operands. This stands in for `mutateBytes` where nothing decodes.
  llvm::MCInst mutateOperands(llvm::MCInst Inst);
  /// Builds an instruction from its descriptor. Later attempts stray further from all zeros.
  llvm::MCInst fromDescriptor(unsigned Opcode, unsigned Attempt);

private:
  unsigned oneOf(std::initializer_list<unsigned> Choices) {
    return Choices.begin()[below(Choices.size())];
  }
  unsigned sourceCode();
  int immediate();
  void mutateField(std::string &Bytes, unsigned Bits);

  const Machine &Llvm;
  std::mt19937 Random{2};
};

} // namespace oracle
