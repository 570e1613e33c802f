//! Encodes many instructions in one call.

use alloc::vec::Vec;
use core::{error::Error, fmt};

use super::{Encoded, MAX_WORDS, encode_declined, plain};
use crate::{instruction::Instruction, legality::EncodeError, target::Target};

/// Words are collected on the stack, which needs no capacity checks, and are appended to the vector in batches.
const BATCH_WORDS: usize = 256;

impl Target {
    /// Encodes instructions onto the end of `words`, with the checks of [`encode`](Self::encode).
    ///
    /// # Errors
    /// If an instruction is illegal. The error identifies the first one, and `words` is left unchanged.
    ///
    /// ```
    /// use amdgpu_isa::{Target, operand::{s, v}, ops::{s_mov_b32, v_mov_b32}};
    ///
    /// let mut words = Vec::new();
    /// Target::GFX900.encode_slice(&[s_mov_b32(s(0), s(1)), v_mov_b32(v(0), s(0))], &mut words)?;
    /// assert_eq!(words, [0xbe80_0001, 0x7e00_0200]);
    /// # Ok::<(), amdgpu_isa::SliceError>(())
    /// ```
    pub fn encode_slice(&self, instructions: &[Instruction], words: &mut Vec<u32>) -> Result<(), SliceError> {
        const BATCH: usize = BATCH_WORDS / MAX_WORDS;
        let (start, entries, mut batch) = (words.len(), self.entries(), [0; BATCH_WORDS + MAX_WORDS]);
        for chunk in instructions.chunks(BATCH) {
            let mut len = 0;
            for instruction in chunk {
                let room = &mut batch[len % BATCH_WORDS..][..MAX_WORDS];
                if let Some(plain) = plain::encode(self, entries, instruction) {
                    room[..3].copy_from_slice(&plain.encoded().words[..3]);
                    len += plain.len as usize;
                    continue;
                }
                let encoded = Encoded::from_pairs(encode_declined(self, instruction).map_err(|error| {
                    words.truncate(start);
                    let index = instructions.element_offset(instruction).expect("it is one of them");
                    SliceError { index, error }
                })?);
                room.copy_from_slice(&encoded.words);
                len += encoded.len as usize;
            }
            words.extend_from_slice(&batch[..len]);
        }
        Ok(())
    }
}

/// The error of [`Target::encode_slice`]: which instruction is illegal, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SliceError {
    index: usize,
    error: EncodeError,
}

impl SliceError {
    /// The instruction's index in the slice.
    pub const fn index(&self) -> usize {
        self.index
    }

    /// Why the instruction is illegal.
    pub const fn error(&self) -> EncodeError {
        self.error
    }
}

impl fmt::Display for SliceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "instruction {}: {}", self.index, self.error)
    }
}

impl Error for SliceError {}
