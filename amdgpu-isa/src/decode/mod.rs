//! Decodes bytes into an [`Instruction`].
//!
//! The generated decoders define what the bits mean, and produce every error. As in encoding, two fast paths are tried
//! first: the core ([`plain`]), and [`by_row`], which uses the same rows. Each either returns the same result or
//! *declines*, which leaves the bytes to the next path.

pub(crate) mod by_row;
mod decoder;
mod error;
pub(crate) mod general;
mod iterator;
mod opcode_table;
pub(crate) mod plain;
mod selectors;
pub(crate) mod window;

pub use error::DecodeError;
pub use iterator::Instructions;
use window::Window;

use crate::{
    instruction::{Instruction, copied},
    target::Target,
};

#[allow(dead_code, unused, clippy::all)]
mod generated {
    use super::{decoder::Decoder, opcode_table::*};
    use crate::isa::*;

    generated!("opcode_tables.rs", "decoders.rs");
}

impl Target {
    /// Decodes the instruction at the start of `bytes`, and returns it with its size in bytes.
    ///
    /// This checks each field, but not the rules that involve several operands. The instruction keeps its form and its
    /// literal, so encoding it returns the same bytes, or an error for the rule that they break. Only bits that the
    /// hardware ignores may be reset to their usual value.
    ///
    /// # Errors
    /// If the bytes end too soon, or are not an instruction of this target.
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
        if let Some(window) = bytes.first_chunk()
            && let Some(decoded) = plain::decode(self, &Window(window))
        {
            return Ok(decoded);
        }
        match &decode_declined(self, bytes) {
            Ok((instruction, size)) => Ok((copied(instruction), *size)),
            Err(error) => Err(*error),
        }
    }
}

/// Decodes an instruction that the core declined, or that is too near the end of `bytes` to fill a `Window`.
#[inline(never)]
const fn decode_declined(target: &Target, bytes: &[u8]) -> Result<(Instruction, usize), DecodeError> {
    let mut padded = [0; window::SIZE];
    let window = if let Some(window) = bytes.first_chunk() {
        Window(window)
    } else {
        padded.split_at_mut(bytes.len()).0.copy_from_slice(bytes);
        if let Some((instruction, size)) = plain::decode(target, &Window(&padded))
            && size <= bytes.len()
        {
            return Ok((instruction, size));
        }
        Window(&padded)
    };
    let (parts, size) = match by_row::decode(target, &window) {
        Some((parts, size)) if size <= bytes.len() => (parts, size),
        _ => tri!(general::decode(target, bytes)),
    };
    Ok((parts.finish(), size))
}
