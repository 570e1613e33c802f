// The oracle's commands. Each returns the exit status, and writes tab-separated lines.
#pragma once

#include "machine.h"

namespace oracle {

/// Answers each line of standard input, `asm TEXT` or `dis HEX`, with one of
/// `ok HEX TEXT FORM WARNING`, `refused MESSAGE` and `crash`.
int serve(Machine &Llvm);

/// Finds examples of every form, the same ones on every run. Writes `ok HEX TEXT FORM` for a row
/// that round-trips, and `refused TEXT MESSAGE` for text that LLVM prints but does not assemble.
/// The search for one form gives up after `Patience` mutations.
int sweep(Machine &Llvm, unsigned RowsPerForm, unsigned Patience);

/// Times LLVM on a file of raw instructions. Writes `instructions COUNT`, then the nanoseconds of
/// CPU time that one takes to `decode`, `encode` and `print`, in the best of the passes.
int bench(Machine &Llvm, llvm::StringRef Path, unsigned Passes);

} // namespace oracle
