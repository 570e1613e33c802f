//! Decodes raw code, changes each instruction, and assembles it again.

use std::collections::BTreeMap;

use amdgpu_isa::{Assembler, Code, Label, Opcode, Target, facts::Facts};

use crate::{
    Result,
    shift::{self, Shift},
};

/// Each instruction, by its offset in the input.
type Program = BTreeMap<u64, Facts>;

pub fn patch(from: Target, bytes: &[u8], to: Target, shifts: &[Shift]) -> Result<Code> {
    if from.wave_size() != to.wave_size() {
        return Err(format!("{from:?} and {to:?} have lane masks of different widths").into());
    }
    let program = decode(from, bytes)?;
    let mut asm = Assembler::new(to);

    // An instruction may change size, so each branch gets a label in place of its old offset.
    let mut labels = BTreeMap::new();
    for (&offset, facts) in &program {
        let Some(destination) = facts.branch_target(offset) else { continue };
        if !program.contains_key(&destination) && destination != bytes.len() as u64 {
            return Err(format!("the branch at {offset:#x} leads to no instruction of the input").into());
        }
        labels.entry(destination).or_insert_with(|| asm.label(format!("{destination:#x}")));
    }

    let mut has_moved = false;
    for (&offset, facts) in &program {
        labels.get(&offset).map_or(Ok(()), |&label| asm.bind(label))?;
        has_moved |= asm.offset() as u64 != offset;
        let destination = facts.branch_target(offset).map(|destination| labels[&destination]);
        emit(&mut asm, facts, destination, shifts)
            .map_err(|error| format!("at {offset:#x}, `{}`: {error}", from.display(&facts.instruction())))?;
    }
    labels.get(&(bytes.len() as u64)).map_or(Ok(()), |&label| asm.bind(label))?;
    has_moved |= asm.offset() != bytes.len();

    // The offset that code adds to the program counter looks like any other number, so it cannot be adjusted.
    let reads_pc = program.iter().find(|(_, facts)| facts.instruction().opcode() == Opcode::SGetpcB64);
    if let Some((offset, _)) = reads_pc.filter(|_| has_moved) {
        return Err(format!("instructions would move, and spoil the address that is computed at {offset:#x}").into());
    }
    Ok(asm.finish()?)
}

fn decode(target: Target, bytes: &[u8]) -> Result<Program> {
    let mut program = Program::new();
    for (offset, decoded) in target.instructions(bytes).with_offsets() {
        let (instruction, _) = decoded.map_err(|error| format!("at {offset:#x}: {error}"))?;
        let facts = target.facts(&instruction).map_err(|error| format!("at {offset:#x}: {error}"))?;
        program.insert(offset as u64, facts);
    }
    Ok(program)
}

fn emit(asm: &mut Assembler, facts: &Facts, destination: Option<Label>, shifts: &[Shift]) -> Result<()> {
    // Translate first: a mnemonic may mean something else on the new chip, and one wait may become several.
    let to = asm.target();
    for translated in facts.target().translate(&facts.instruction(), to)? {
        let instruction = shift::rename(&to.facts(&translated)?, shifts)?;
        match destination.filter(|_| instruction.branch_offset().is_some()) {
            Some(label) => asm.emit_branch(instruction, label)?,
            // Keep the old form, and so the old size, unless the new registers need another form.
            None => asm.emit(instruction).or_else(|error| asm.emit(instruction.in_any_form()).or(Err(error)))?,
        }
    }
    Ok(())
}
