//! The API for backends: legalizing, idioms, the assembler and the code-object writer. Expected words and bytes are
//! from llvm-mc 22.

mod assembler;
mod constraints;
mod control;
mod descriptors;
mod far;
mod faults;
mod files;
mod idioms;
mod kernels;
mod legalizing;
mod listings;
mod meaning;
mod random;
mod scalar_model;
mod sequences;
#[allow(dead_code)]
#[path = "../vectors/format.rs"]
mod vectors;
mod waits;

use amdgpu_isa::{Assembler, Code, Target, backend::Program, operand::Register};

/// Assembles statements that are separated by semicolons.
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

/// Assigns each virtual register its own physical registers, starting at number 40 of its register file.
fn assembled(program: &Program) -> Assembler {
    let mut physical: Vec<Register> = Vec::new();
    for &register in program.registers() {
        let end =
            physical.iter().filter(|it| it.file() == register.file()).map(|it| it.numbers().end).fold(40, u32::max);
        physical.push(register.with_first(end.next_multiple_of(register.count().next_power_of_two().min(4))));
    }
    program.assemble(|id| physical.get(id as usize).copied()).unwrap()
}

/// The plain listing, with semicolons between its lines.
fn text(code: &Code) -> String {
    code.to_string().lines().map(str::trim).collect::<Vec<_>>().join("; ")
}
