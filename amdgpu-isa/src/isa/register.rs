//! The spec's data about named registers and inline floats.

use super::{Classes, GENERATIONS, NamedRegister, REGISTER_NAMES, REGISTERS, RequirementId};

pub(crate) struct RegisterInfo {
    pub class: Classes,
    /// The register's width. 0 means that it fits an operand of any width.
    pub dwords: u8,
    pub requires: RequirementId,
    /// Its selector on each generation.
    pub codes: [Option<u8>; GENERATIONS.len()],
}

impl NamedRegister {
    /// Its name in assembly.
    pub const fn name(self) -> &'static str {
        REGISTER_NAMES[self as usize].0
    }

    #[cfg(feature = "text")]
    pub(crate) const fn aliases(self) -> &'static [&'static str] {
        REGISTER_NAMES[self as usize].1
    }

    #[inline(always)]
    pub(crate) const fn info(self) -> &'static RegisterInfo {
        &REGISTERS[self as usize]
    }
}

#[cfg_attr(not(feature = "text"), allow(dead_code))]
pub(crate) struct InlineFloat {
    pub text: &'static str,
    /// The text that is printed for an operand narrower than 64 bits.
    pub short: &'static str,
    pub code: u16,
    pub f16: u16,
    pub bf16: u16,
    pub f32: u32,
    pub f64: u64,
    pub requires: RequirementId,
}

/// A named register that compilers use often, and that the fast paths therefore handle.
pub(crate) struct CommonRegister {
    pub register: NamedRegister,
    /// The selector that a slot stores for the register, which is that of the newest generation that has it.
    pub code: u16,
    /// The register's lane of class bits.
    pub lane: u16,
    pub flags: u64,
}
