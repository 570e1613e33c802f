//! The instruction set as constants: the types that the generator speaks in, and what it wrote.

mod field;
mod opcode;
mod shape;
mod syntax;
mod tables;
mod targets;

pub(crate) use field::{Bit, Field, Piece, Words};
pub(crate) use generated::*;
pub use generated::{Counter, Feature, Form, Generation, Modifier, NamedRegister, Opcode, OperandName};
pub(crate) use opcode::*;
pub(crate) use shape::*;
pub(crate) use syntax::*;
pub(crate) use tables::*;
pub(crate) use targets::*;

// With few generations enabled, some of what the spec defines has no use.
#[allow(dead_code, unused_doc_comments, unused_imports, non_camel_case_types, clippy::all)]
mod generated {
    use super::{class::*, rule::*, *};
    use crate::{Chip, Target, WaveSize, raw};

    generated!("targets.rs", "registers.rs", "modifiers.rs", "syntaxes.rs", "fields.rs", "shapes.rs");
    generated!("opcodes.rs", "mnemonics.rs", "decode.rs", "counters.rs");
    #[cfg(feature = "text")]
    generated!("spellings.rs");
}
