//! The assembler, the portable wait and the code-object writer. Expected words and bytes are from llvm-mc 22.

mod assembler;
mod descriptors;
mod faults;
mod files;
mod sequences;
mod waits;

use amdgpu_isa::{Assembler, Code, Target};

/// Assembles statements that semicolons separate.
fn code(target: Target, text: &str) -> Code {
    let mut asm = Assembler::new(target);
    for statement in text.split(';').map(str::trim).filter(|statement| !statement.is_empty()) {
        match statement.strip_prefix(".long 0x") {
            Some(hex) => asm.data(&[u32::from_str_radix(hex, 16).unwrap()]),
            None => asm.emit(target.parse(statement).unwrap()).unwrap(),
        }
    }
    asm.finish().unwrap()
}

/// A target ID, perhaps followed by ` wave64`.
fn target(name: &str) -> Target {
    match name.strip_suffix(" wave64") {
        Some(id) => target(id).with_wave_size(amdgpu_isa::WaveSize::Wave64).unwrap(),
        None => name.parse().unwrap(),
    }
}
