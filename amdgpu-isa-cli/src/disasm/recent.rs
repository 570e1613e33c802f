//! A cache of the lines of recently printed instructions. In compiled code, two in five instructions repeat a recent
//! one, and copying a line is much faster than decoding and printing it again.

use std::fmt;

use amdgpu_isa::Target;

use super::text::TEXT_WIDTH;
use crate::{WORD, hex};

/// The lines take 288 KiB, which fits in a core's cache beside the text of a piece.
const INDEX_BITS: u32 = 11;
const LINE_BYTES: usize = 128;

/// The template of the comment after a two-word instruction. A one-word instruction uses a prefix of it.
const COMMENT: &[u8; 36] = b" // 0000aaaaaaaa: 11111111 22222222\n";
const ADDRESS_COLUMN: usize = 8;
const WORD_COLUMNS: [usize; 2] = [18, 27];

/// The bytes of a one- or two-word instruction, zero-extended. The first word determines the size, so keys are unique.
type Key = u64;

pub struct Recent {
    lines: Box<[Line; 1 << INDEX_BITS]>,
    target: Option<Target>,
    /// Incremented when the target changes, which invalidates every line. Epoch 0 marks a line as invalid.
    epoch: u32,
}

/// A complete line of a listing, except for the low 32 bits of its address.
#[derive(Clone, Copy)]
pub struct Line {
    key: Key,
    epoch: u32,
    pub length: u8,
    pub address_column: u8,
    pub text: [u8; LINE_BYTES],
}

impl Recent {
    pub fn new() -> Self {
        let blank = Line { key: 0, epoch: 0, length: 0, address_column: 0, text: [0; _] };
        let lines = vec![blank; 1 << INDEX_BITS].into_boxed_slice().try_into().ok();
        Self { lines: lines.expect("it has that length"), target: None, epoch: 0 }
    }

    /// Sets the target, and invalidates the cache if it has changed. Call this before any lookup.
    pub fn set_target(&mut self, target: Target) {
        if self.target != Some(target) {
            self.target = Some(target);
            self.epoch += 1;
        }
    }

    /// Returns the line for the `size`-byte instruction at the start of `bytes`, and prints it on a cache miss. Returns
    /// `None` if the instruction or its text is too long to cache.
    #[inline]
    pub fn line(&mut self, bytes: &[u8], size: usize) -> Option<&Line> {
        let unused_bytes = size_of::<Key>().checked_sub(size).filter(|_| size > 0)?;
        let key = Key::from_le_bytes(*bytes.first_chunk()?) & Key::MAX >> (8 * unused_bytes);
        // Multiplying by 2^64 over the golden ratio mixes every bit into the top ones.
        let line = &mut self.lines[(key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (Key::BITS - INDEX_BITS)) as usize];
        if line.key != key || line.epoch != self.epoch {
            (line.key, line.epoch) = (key, 0);
            line.print(self.target.as_ref()?, bytes, size)?;
            line.epoch = self.epoch;
        }
        Some(line)
    }
}

impl Line {
    #[inline(never)]
    fn print(&mut self, target: &Target, bytes: &[u8], size: usize) -> Option<()> {
        let (instruction, _) = target.decode(bytes).ok()?;
        self.text[..TEXT_WIDTH].fill(b' ');
        self.text[0] = b'\t';
        self.length = 1;
        target.display(&instruction).write_to(self).ok()?;

        let start = usize::from(self.length).max(TEXT_WIDTH);
        let comment = self.text.get_mut(start..)?.first_chunk_mut()?;
        *comment = *COMMENT;
        for (column, word) in WORD_COLUMNS.into_iter().zip([self.key as u32, (self.key >> 32) as u32]) {
            comment[column..column + 8].copy_from_slice(&hex::word_digits(word));
        }
        let end = if size == WORD { WORD_COLUMNS[1] } else { COMMENT.len() };
        comment[end - 1] = b'\n';
        self.length = (start + end) as u8;
        self.address_column = (start + ADDRESS_COLUMN) as u8;
        Some(())
    }
}

impl fmt::Write for Line {
    #[inline]
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let start = usize::from(self.length);
        self.text.get_mut(start..start + text.len()).ok_or(fmt::Error)?.copy_from_slice(text.as_bytes());
        self.length += text.len() as u8;
        Ok(())
    }
}
