//! The *flags*: class bits that describe a whole instruction. A row and a target each have a mask of flags, and the
//! core declines an instruction that has a flag in both masks.

use crate::resolve::{Generation, Isa};

pub const FIRST_ABS: u8 = 4;
pub const FIRST_NEG: u8 = 9;
/// The core multiplies this many of the lowest flags to place `neg` and `abs`.
pub const MULTIPLIED: u8 = 16;
/// The flags from this position up are set in every instruction. Each stands for a row's requirement of the target.
pub const FIRST_REQUIREMENT: u8 = 32;

/// The name, bit position and description of each flag, or of the first flag of a group.
pub const ALL: &[(&str, u8, &str)] = &[
    ("LITERAL", 0, "A literal follows."),
    ("ODD_TUPLE", 1, "A tuple of VGPRs starts at an odd number."),
    ("HIGH_SCALAR", 2, "It names a trap register, or an SGPR that some generation lacks."),
    ("RENUMBERED", 3, "It names a register whose selector differs between generations."),
    ("ABS", FIRST_ABS, "The first operand has `abs`. Those of the next four follow."),
    ("NEG", FIRST_NEG, "The first operand has `neg`. Those of the next four follow."),
    ("UNUSUAL", 14, "It has a high half, a 64-bit literal, or something else that the core has no step for."),
    ("NO_SCALARS", 15, "No operand is a scalar register or a literal. The flags for one to five of them follow."),
    ("DIALECT", 21, "The first of ten flags that say which generation packed its immediate."),
    ("ALWAYS", 31, "Every instruction has it, so a row that declines it is left to the longer path."),
    ("REQUIREMENT", FIRST_REQUIREMENT, "The first of the flags that stand for what a row requires of a target."),
];

/// Returns the smallest and the largest number of SGPRs among the generations.
pub fn sgpr_counts(isa: &Isa) -> (u8, u8) {
    let counts = || isa.generations.iter().map(|generation| generation.sgprs);
    (counts().min().unwrap_or(0), counts().max().unwrap_or(0))
}

/// Returns the newest generation. An `Instruction` stores that generation's selectors for trap registers.
pub fn newest<'i, 's>(isa: &'i Isa<'s>) -> &'i Generation<'s> {
    isa.generations.last().expect("a spec has a generation")
}

/// Whether the stored selectors of registers that set `HIGH_SCALAR` are all valid on this generation.
pub fn has_high_scalars(isa: &Isa, generation: &Generation) -> bool {
    let newest = newest(isa);
    (generation.sgprs, generation.first_ttmp, generation.ttmps) == (sgpr_counts(isa).1, newest.first_ttmp, newest.ttmps)
        && generation.sgprs <= newest.first_ttmp
}

/// Whether the stored selectors of registers that set `RENUMBERED` are all valid on this generation.
pub fn has_newest_selectors(isa: &Isa, generation: &Generation) -> bool {
    let mut common = super::lanes::common_registers(isa);
    common.all(|register| register.codes[generation.index] == super::lanes::stored_code(register))
}
