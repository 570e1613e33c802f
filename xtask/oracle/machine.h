// LLVM's MC layer for one processor, behind calls that survive LLVM's crashes.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/MC/MCInst.h"
#include <memory>
#include <string>

namespace llvm {
class MCCodeEmitter;
class MCDisassembler;
class MCInstPrinter;
class MCInstrInfo;
class MCOperandInfo;
class MCRegisterClass;
class MCSubtargetInfo;
} // namespace llvm

namespace oracle {

/// One instruction in its three shapes.
struct Row {
  std::string Bytes;
  std::string Text;
  /// Expression operands, such as `lit(1)`, last until `Machine::releaseMemory`.
  llvm::MCInst Inst;
};

enum class Outcome { Ok, Refused, Crashed };

/// What became of a request. The message is LLVM's first error or, beside `Ok`, its first warning.
struct Answer {
  Outcome Kind;
  std::string Message;
  Row Value;

  explicit operator bool() const { return Kind == Outcome::Ok; }
};

std::string hex(llvm::StringRef Bytes);

class Machine {
public:
  /// Returns null if LLVM does not know the processor.
  static std::unique_ptr<Machine> create(llvm::StringRef Processor, llvm::StringRef Features);
  ~Machine();

  /// Fills in `Bytes` and `Inst` from one line of assembly.
  Answer assemble(llvm::StringRef Text);
  /// Fills in `Bytes` and `Inst` from the first instruction of `Bytes`.
  Answer decode(llvm::StringRef Bytes);
  /// Fills in `Bytes` and `Inst`. Refuses an operand that needs a relocation.
  Answer encode(const llvm::MCInst &Inst);
  /// Adds `Text`, with single spaces, to a successful answer.
  Answer printed(Answer Given);

  /// LLVM frees symbols and expressions only with their context, so call this between requests.
  /// It starts a new context once the old one has grown.
  void releaseMemory();

  /// False on GFX6 and GFX7.
  bool hasDisassembler() const;
  /// LLVM's opcode name. Image opcodes that differ only in register counts share one.
  std::string formName(unsigned Opcode) const;
  /// Null for an immediate.
  const llvm::MCRegisterClass *registerClass(const llvm::MCOperandInfo &Operand) const;

  // LLVM's own objects, without crash recovery.
  const llvm::MCInstrInfo &instructions() const;
  const llvm::MCSubtargetInfo &subtarget() const;
  const llvm::MCDisassembler &disassembler() const;
  const llvm::MCCodeEmitter &emitter() const;
  llvm::MCInstPrinter &printer() const;

private:
  struct Tables;
  struct Context;
  explicit Machine(std::unique_ptr<Tables> Fixed);

  std::unique_ptr<Tables> Fixed;
  std::unique_ptr<Context> Current;
};

} // namespace oracle
