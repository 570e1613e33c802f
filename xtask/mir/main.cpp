// mir PROCESSOR FEATURES: turns sequences into a module of LLVM's machine IR, for llc's passes.
//
// Each line of standard input is one sequence, as in `a ; L1: ; b`. Line N becomes the kernel fN.

#include "converter.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"
#include <iostream>
#include <map>
#include <vector>

using namespace llvm;

namespace {

ExitOnError Check("error: ");

struct Body {
  std::vector<std::vector<mir::Line>> Blocks{1};
  std::map<std::string, size_t> Labels;
};

Body split(StringRef Sequence, mir::Converter &Converter) {
  static std::map<std::string, mir::Line> Known;
  Body Result;
  for (StringRef Statement : llvm::split(Sequence, " ; ")) {
    if (Statement.consume_back(":")) {
      // Nothing may branch to the entry block.
      if (!Result.Blocks.back().empty() || Result.Blocks.size() == 1)
        Result.Blocks.emplace_back();
      Result.Labels[Statement.str()] = Result.Blocks.size() - 1;
      continue;
    }
    auto [Entry, IsNew] = Known.try_emplace(Statement.str());
    if (IsNew)
      Entry->second = Check(Converter.convert(Statement));
    Result.Blocks.back().push_back(Entry->second);
    if (Entry->second.EndsBlock)
      Result.Blocks.emplace_back();
  }
  return Result;
}

void print(Body &Function) {
  for (size_t Number = 0; Number < Function.Blocks.size(); Number++) {
    std::vector<mir::Line> &Lines = Function.Blocks[Number];
    std::vector<std::string> Successors;
    if (!Lines.empty() && !Lines.back().Label.empty()) {
      std::string Destination = std::to_string(Function.Labels[Lines.back().Label]);
      Lines.back().Text.replace(Lines.back().Text.find('@'), 1, Destination);
      Successors.push_back("%bb." + Destination);
    }
    std::string Next = "%bb." + std::to_string(Number + 1);
    bool FallsThrough = Lines.empty() || Lines.back().FallsThrough;
    if (FallsThrough && Number + 1 < Function.Blocks.size() && !is_contained(Successors, Next))
      Successors.push_back(Next);
    outs() << "  bb." << Number << ":\n    successors: " << join(Successors, ", ") << "\n";
    for (const mir::Line &Line : Lines)
      outs() << "    " << Line.Text << "\n";
  }
}

} // namespace

int main(int Count, char **Arguments) {
  if (Count != 3)
    Check(createStringError("usage: mir PROCESSOR FEATURES"));
  mir::Converter Converter(Arguments[1], Arguments[2]);
  std::vector<Body> Functions;
  for (std::string Sequence; std::getline(std::cin, Sequence);)
    Functions.push_back(split(Sequence, Converter));

  outs() << "--- |\n";
  for (size_t Number = 0; Number < Functions.size(); Number++)
    outs() << "  define amdgpu_kernel void @f" << Number << "() { ret void }\n";
  outs() << "...\n";
  for (size_t Number = 0; Number < Functions.size(); Number++) {
    outs() << "---\nname: f" << Number
           << "\nmachineFunctionInfo:\n  isEntryFunction: true\nbody: |\n";
    print(Functions[Number]);
    outs() << "...\n";
  }
}
