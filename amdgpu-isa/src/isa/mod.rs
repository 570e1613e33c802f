//! The instruction set as constants: the types that the generated code uses, and the generated code itself.

mod chip;
mod field;
mod generation;
mod linked;
mod multipliers;
mod opcode;
pub mod raw;
mod register;
mod row;
mod shape;
pub mod symbol;
mod syntax;

pub(crate) use chip::ChipInfo;
pub use chip::{Chip, WaveSize};
pub(crate) use field::{Bit, Field, OperandBits, Piece, Words};
pub(crate) use generated::*;
pub use generated::{Counter, Feature, Form, Generation, Modifier, NamedRegister, Opcode, OperandName};
pub(crate) use generation::*;
pub(crate) use linked::*;
pub(crate) use multipliers::*;
pub(crate) use opcode::*;
pub(crate) use register::*;
pub(crate) use row::*;
pub(crate) use shape::*;
pub(crate) use syntax::*;

// When few generations are enabled, some of the generated items are unused.
#[allow(dead_code, unused_doc_comments, unused_imports, non_camel_case_types, clippy::all)]
mod generated {
    use super::{class::*, rule::*, *};

    generated!("targets.rs", "registers.rs", "modifiers.rs", "syntaxes.rs", "fields.rs", "shapes.rs");
    generated!("opcodes.rs", "entries.rs", "variants.rs", "mnemonics.rs", "counters.rs");
    generated!("class_bits.rs", "rule_numbers.rs");
    #[cfg(feature = "text")]
    generated!("spellings.rs");

    pub(crate) use rows::*;

    // The rows have their own module because some constants in `lane` have the same names as constants in `class`.
    mod rows {
        use super::{
            super::{multipliers::*, row::*},
            Bit, Form, RequirementId, SyntaxId, THIRD_WORD_AT, flag,
            lane::*,
        };

        generated!("rows.rs");
    }
}

macro_rules! display_as_name {
    ($($type:ty),*) => {$(
        impl core::fmt::Display for $type {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.pad(self.name())
            }
        }
    )*};
}

display_as_name!(Chip, Feature, Form, Generation, Modifier, NamedRegister, Opcode, OperandName);
