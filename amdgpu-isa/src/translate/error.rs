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
        /// That of the instruction's own target.
        from: WaveSize,
        /// That of the other target.
        to: WaveSize,
    },
    /// The instruction is not legal on its own target.
    #[non_exhaustive]
    Illegal {
        /// The rule that it breaks.
        error: EncodeError,
    },
    /// The other target cannot encode it, or anything that is known to mean the same.
    #[non_exhaustive]
    NoEncoding {
        /// The rule that it would break there.
        error: EncodeError,
    },
    /// It means something else on the other target.
    #[non_exhaustive]
    Meaning {
        /// The operation.
        opcode: Opcode,
        /// The instruction's own chip.
        from: Chip,
        /// What it does there.
        does: &'static str,
        /// The other chip.
        to: Chip,
        /// What it would do there.
        would_do: &'static str,
    },
    /// It depends on or changes a register that no operand names, on only one of the targets.
    #[non_exhaustive]
    ImplicitRegister {
        /// The operation.
        opcode: Opcode,
        /// The instruction's own chip.
        from: Chip,
        /// The other chip.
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
