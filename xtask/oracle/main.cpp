// Asks LLVM about AMDGPU instructions on behalf of `cargo xtask`, which builds and runs it.
#include "commands.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"
#include <vector>

using namespace llvm;

static int usage() {
  errs() << "usage: oracle PROCESSOR FEATURES serve\n"
            "       oracle PROCESSOR FEATURES sweep ROWS_PER_FORM PATIENCE\n"
            "       oracle PROCESSOR FEATURES bench FILE PASSES\n";
  return 2;
}

int main(int Count, char **Values) {
  std::vector<StringRef> Arguments(Values + 1, Values + Count);
  if (Arguments.size() < 3)
    return usage();
  auto Llvm = oracle::Machine::create(Arguments[0], Arguments[1]);
  if (!Llvm)
    return 2; // LLVM has said why.

  StringRef Command = Arguments[2];
  if (Command == "serve" && Arguments.size() == 3)
    return oracle::serve(*Llvm);
  unsigned Rows = 0, Tries = 0;
  if (Arguments.size() != 5 || !to_integer(Arguments[4], Tries))
    return usage();
  if (Command == "sweep" && to_integer(Arguments[3], Rows))
    return oracle::sweep(*Llvm, Rows, Tries);
  if (Command == "bench")
    return oracle::bench(*Llvm, Arguments[3], Tries);
  return usage();
}
