//! Why some bytes are not an instruction.

use core::fmt;

use crate::isa::{Modifier, Opcode, OperandName};

/// Why some bytes are not an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DecodeError {
    /// The bytes end before the instruction does.
    #[non_exhaustive]
    Truncated {
        /// The instruction's minimum size in bytes.
        needs: u8,
    },
    /// No instruction of the target starts with this `word`.
    #[non_exhaustive]
    UnknownOpcode {
        /// The first word.
        word: u32,
    },
    /// An `operand`'s field has a value that means nothing there.
    #[non_exhaustive]
    ReservedOperand {
        /// The instruction's opcode.
        opcode: Opcode,
        /// The operand's name.
        operand: OperandName,
    },
    /// A `modifier`'s field has a value that means nothing there.
    #[non_exhaustive]
    ReservedModifier {
        /// The instruction's opcode.
        opcode: Opcode,
        /// The modifier.
        modifier: Modifier,
    },
    /// A `bit` is set that the instruction does not use, and that the hardware might not ignore.
    #[non_exhaustive]
    ReservedBit {
        /// The instruction's opcode.
        opcode: Opcode,
        /// The bit's position, counted from the lowest bit of the first word.
        bit: u8,
    },
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Truncated { needs } => write!(f, "truncated instruction: it needs at least {needs} bytes"),
            Self::UnknownOpcode { word } => write!(f, "no instruction of the target starts with {word:#010x}"),
            Self::ReservedOperand { opcode, operand } => write!(f, "{opcode} has a reserved value in {operand}"),
            Self::ReservedModifier { opcode, modifier } => write!(f, "{opcode} has a reserved value in {modifier}"),
            Self::ReservedBit { opcode, bit } => write!(f, "{opcode} has its reserved bit {bit} set"),
        }
    }
}

impl core::error::Error for DecodeError {}
