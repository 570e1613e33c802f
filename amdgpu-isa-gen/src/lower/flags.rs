//! The class bits that are about a whole instruction. A row and a target each have a mask of them,
//! and the core declines an instruction that has a flag in both.

use crate::resolve::{Generation, Isa};

pub const FIRST_ABS: u8 = 4;
pub const FIRST_NEG: u8 = 9;
/// The core multiplies this many of the lowest flags to place `neg` and `abs`.
pub const MULTIPLIED: u8 = 16;
/// The flags from here up are set in every instruction, and stand for what rows require of a target.
pub const FIRST_REQUIREMENT: u8 = 32;

/// The name, the position and the meaning of each, or of the first of a run.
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

/// The numbers of scalar registers that every generation has, and that any has.
pub fn sgpr_counts(isa: &Isa) -> (u8, u8) {
    let counts = || isa.generations.iter().map(|generation| generation.sgprs);
    (counts().min().unwrap_or(0), counts().max().unwrap_or(0))
}

/// The generation whose selectors an instruction holds for trap registers.
pub fn newest<'i, 's>(isa: &'i Isa<'s>) -> &'i Generation<'s> {
    isa.generations.last().expect("a spec has a generation")
}

/// Whether a generation can take what has `HIGH_SCALAR` as it is.
pub fn has_high_scalars(isa: &Isa, generation: &Generation) -> bool {
    let newest = newest(isa);
    (generation.sgprs, generation.first_ttmp, generation.ttmps) == (sgpr_counts(isa).1, newest.first_ttmp, newest.ttmps)
        && generation.sgprs <= newest.first_ttmp
}

/// Whether a generation can take what has `RENUMBERED` as it is.
pub fn has_newest_selectors(isa: &Isa, generation: &Generation) -> bool {
    let mut common = super::lanes::common_registers(isa);
    common.all(|register| register.codes[generation.index] == super::lanes::stored_code(register))
}
