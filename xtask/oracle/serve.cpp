#include "commands.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"
#include <iostream>
#include <unistd.h>

using namespace llvm;

namespace oracle {
namespace {

/// A request that hangs ends the process, which the caller takes as a crash of that row.
constexpr unsigned SecondsPerRequest = 60;

void reply(Machine &Llvm, Answer Given) {
  Answer Result = Llvm.printed(std::move(Given));
  const Row &Value = Result.Value;
  switch (Result.Kind) {
  case Outcome::Ok:
    outs() << join_items("\t", "ok", hex(Value.Bytes), Value.Text,
                         Llvm.formName(Value.Inst.getOpcode()), Result.Message);
    break;
  case Outcome::Refused:
    outs() << "refused\t" << Result.Message;
    break;
  case Outcome::Crashed:
    outs() << "crash";
    break;
  }
  // If the process dies, the number of replies tells the caller which request did it.
  (outs() << "\n").flush();
}

} // namespace

int serve(Machine &Llvm) {
  std::ios::sync_with_stdio(false);
  for (std::string Line, Bytes; std::getline(std::cin, Line);) {
    auto [Verb, Argument] = StringRef(Line).split(' ');
    alarm(SecondsPerRequest);
    if (Verb == "asm") {
      reply(Llvm, Llvm.assemble(Argument));
    } else if (Verb == "dis" && tryGetFromHex(Argument, Bytes)) {
      reply(Llvm, Llvm.decode(Bytes));
    } else {
      errs() << "expected `asm TEXT` or `dis HEX`, found `" << Line << "`\n";
      return 2;
    }
    alarm(0);
    Llvm.releaseMemory();
  }
  return 0;
}

} // namespace oracle
