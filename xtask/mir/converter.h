// From one line of assembly to one line of LLVM's machine IR.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <memory>
#include <string>

namespace mir {

struct Line {
  /// A branch has `@` in place of its block's number.
  std::string Text;
  /// The label that it branches to, if any.
  std::string Label;
  bool EndsBlock = false;
  bool FallsThrough = true;
};

class Converter {
public:
  Converter(llvm::StringRef Processor, llvm::StringRef Features);
  ~Converter();

  llvm::Expected<Line> convert(llvm::StringRef Assembly);

private:
  struct Parts;
  std::unique_ptr<Parts> Llvm;
};

} // namespace mir
