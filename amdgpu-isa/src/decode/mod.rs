//! From bytes to an [`Instruction`].

pub(crate) mod general;

use core::{fmt, iter::FusedIterator};

use crate::{Instruction, Modifier, Opcode, OperandName, Target};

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
    #[inline]
    pub const fn decode(&self, bytes: &[u8]) -> Result<(Instruction, usize), DecodeError> {
        crate::fast::decode::decode(self, bytes)
    }

    /// Decodes one instruction after another, each with its size in bytes. After an error it goes
    /// on at the next word.
    pub const fn instructions(self, bytes: &[u8]) -> Instructions<'_> {
        Instructions { target: self, bytes, offset: 0 }
    }
}

/// The iterator of [`Target::instructions`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Instructions<'a> {
    target: Target,
    bytes: &'a [u8],
    offset: usize,
}

impl Instructions<'_> {
    /// Where the next instruction starts, in bytes.
    pub const fn offset(&self) -> usize {
        self.offset
    }
}

impl Iterator for Instructions<'_> {
    type Item = Result<(Instruction, usize), DecodeError>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let rest = self.bytes.get(self.offset..).filter(|rest| !rest.is_empty())?;
        let decoded = self.target.decode(rest);
        self.offset += decoded.as_ref().map_or(rest.len().min(4), |(_, size)| *size);
        Some(decoded)
    }
}

impl FusedIterator for Instructions<'_> {}

/// Why some bytes are not an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's text explains its fields")]
pub enum DecodeError {
    /// The bytes end before the instruction does. It `needs` at least this many.
    #[non_exhaustive]
    Truncated { needs: u8 },
    /// No instruction of the target starts with this `word`.
    #[non_exhaustive]
    UnknownOpcode { word: u32 },
    /// An `operand`'s field has a value that means nothing there.
    #[non_exhaustive]
    ReservedOperand { opcode: Opcode, operand: OperandName },
    /// A `modifier`'s field has a value that means nothing there.
    #[non_exhaustive]
    ReservedModifier { opcode: Opcode, modifier: Modifier },
    /// A `bit` is set for which the instruction has no use, and which the hardware may not ignore.
    #[non_exhaustive]
    ReservedBit { opcode: Opcode, bit: u8 },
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
