//! A *shift* renames registers. All those of one file from a given number on move up together, so tuples stay whole.

use std::{error::Error, str::FromStr};

use amdgpu_isa::{
    Instruction,
    facts::{Facts, Location},
    operand::{Register, RegisterFile},
};

use crate::Result;

#[derive(Clone, Copy)]
pub struct Shift {
    file: RegisterFile,
    first: u32,
    distance: u32,
}

/// Applies `shifts` to an instruction.
/// Each shift refers to the original register numbers, so their order does not matter.
pub fn rename(facts: &Facts, shifts: &[Shift]) -> Result<Instruction> {
    // The facts list registers that no operand shows, such as an image load's status word.
    for location in facts.reads().iter().chain(facts.writes()) {
        if let Location::Register(register) = location
            && shifts.iter().any(|shift| shift.splits(register))
        {
            return Err(format!("a shift would split {register}").into());
        }
    }
    // If the instruction accesses unknown registers, they stay together only if the whole register file moves.
    if let Some(uncertainty) = facts.uncertainty().filter(|_| shifts.iter().any(|shift| shift.first > 0)) {
        return Err(format!("its registers cannot be renamed: {uncertainty}").into());
    }
    Ok(facts.instruction().map_registers(|register| {
        let distances = shifts.iter().filter(|shift| shift.moves(register)).map(|shift| shift.distance);
        register.with_first(distances.fold(register.first(), u32::saturating_add))
    }))
}

impl Shift {
    fn moves(self, register: Register) -> bool {
        register.file() == self.file && register.first() >= self.first
    }

    fn splits(self, register: Register) -> bool {
        register.file() == self.file && register.numbers().contains(&self.first) && !self.moves(register)
    }
}

impl FromStr for Shift {
    type Err = Box<dyn Error>;

    fn from_str(text: &str) -> Result<Self> {
        let in_file = |file: RegisterFile| {
            let (first, distance) = text.strip_prefix(file.prefix())?.split_once('+')?;
            Some(Self { file, first: first.parse().ok()?, distance: distance.parse().ok()? })
        };
        let shift = [RegisterFile::Vgpr, RegisterFile::Agpr, RegisterFile::Sgpr].into_iter().find_map(in_file);
        shift.ok_or_else(|| format!("{text:?} is not a shift, such as v4+8, a0+4 or s16+4").into())
    }
}
