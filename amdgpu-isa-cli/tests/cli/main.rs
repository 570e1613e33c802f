//! Runs the binary as a user would. All expected machine code comes from `llvm-mc` 22.

mod asm;
mod asm_files;
mod census;
mod check;
mod containers;
mod disasm;
mod explain;
mod fixtures;
mod info;
mod lines;
mod manners;
mod run;
