//! Why an instruction has no translation.

use core::fmt;

use crate::{
    facts::Location,
    isa::{Chip, Opcode, WaveSize},
    legality::EncodeError,
};

/// Why an instruction has no translation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TranslateError {
    /// The two targets have different wave sizes.
    #[non_exhaustive]
    WaveSize {
        /// The wave size of the source target.
        from: WaveSize,
        /// The wave size of the destination target.
        to: WaveSize,
    },
    /// The instruction is not legal on the source target.
    #[non_exhaustive]
    Illegal {
        /// The rule that it breaks.
        error: EncodeError,
    },
    /// The destination target cannot encode the instruction, or any known equivalent.
    #[non_exhaustive]
    NoEncoding {
        /// The rule that it would break there.
        error: EncodeError,
    },
    /// The instruction has a different meaning on the destination target.
    #[non_exhaustive]
    Meaning {
        /// The operation.
        opcode: Opcode,
        /// The source chip.
        from: Chip,
        /// What the instruction does on the source chip.
        does: &'static str,
        /// The destination chip.
        to: Chip,
        /// What the instruction would do on the destination chip.
        would_do: &'static str,
    },
    /// The instruction writes an implicit register on only one of the targets, or reads one only on the destination.
    #[non_exhaustive]
    ImplicitRegister {
        /// The operation.
        opcode: Opcode,
        /// The source chip.
        from: Chip,
        /// The destination chip.
        to: Chip,
        /// The register.
        register: Location,
    },
}

impl fmt::Display for TranslateError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WaveSize { from, to } => write!(f, "code for {from} cannot be translated to {to}"),
            Self::Illegal { error } => write!(f, "the instruction is not legal on its own target: {error}"),
            Self::NoEncoding { error } => error.fmt(f),
            Self::Meaning { opcode, from, does, to, would_do } => {
                write!(f, "on {from} {opcode} {does}, but on {to} it {would_do}")
            }
            Self::ImplicitRegister { opcode, from, to, register } => {
                write!(f, "{opcode} uses {register} on only one of {from} and {to}")
            }
        }
    }
}

impl core::error::Error for TranslateError {}
