//! From bytes to an [`Instruction`].

pub(crate) mod general;
mod iterator;

use core::fmt;

pub use iterator::Instructions;

use crate::{Instruction, Modifier, Opcode, OperandName, Target, fast};

impl Target {
    /// Decodes the instruction at the start of `bytes`, and gives its size in bytes.
    ///
    /// It checks each field, but not the rules across operands. The instruction keeps its form and
    /// its literal, so encoding it gives the same bytes, or the rule that they broke. Only bits that
    /// the hardware ignores may come back in their usual value.
    ///
    /// # Errors
    /// If the bytes end too soon, or are no instruction of this target.
    ///
    /// ```
    /// use amdgpu_isa::{Opcode, Target};
    ///
    /// let (instruction, size) = Target::GFX1100.decode(&[0x01, 0x04, 0x00, 0x06])?;
    /// assert_eq!((instruction.opcode(), size), (Opcode::VAddF32, 4));
    /// # Ok::<(), amdgpu_isa::DecodeError>(())
    /// ```
    #[inline(always)]
    pub const fn decode(&self, bytes: &[u8]) -> Result<(Instruction, usize), DecodeError> {
        let mut instruction = Instruction::new(Opcode::ALL[0]);
        let size = tri!(self.decode_into(bytes, &mut instruction));
        Ok((instruction.in_registers(), size as usize))
    }

    #[inline(always)]
    const fn decode_into(&self, bytes: &[u8], instruction: &mut Instruction) -> Result<u8, DecodeError> {
        match fast::decode::decode(self, bytes, instruction) {
            0 => self.decode_generally(bytes, instruction),
            size => Ok(size as u8),
        }
    }

    #[cold]
    #[inline(never)]
    const fn decode_generally(&self, bytes: &[u8], instruction: &mut Instruction) -> Result<u8, DecodeError> {
        let (decoded, size) = tri!(general::decode(self, bytes));
        *instruction = decoded;
        Ok(size as u8)
    }
}

/// Why some bytes are not an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DecodeError {
    /// The bytes end before the instruction does. It `needs` at least this many.
    #[non_exhaustive]
    Truncated {
        /// The least size in bytes.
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
    /// A `bit` is set for which the instruction has no use, and which the hardware may not ignore.
    #[non_exhaustive]
    ReservedBit {
        /// The instruction's opcode.
        opcode: Opcode,
        /// Its number, counting on through the words.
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
