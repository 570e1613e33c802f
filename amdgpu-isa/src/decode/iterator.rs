//! Decodes a run of instructions.

use core::{fmt, iter::FusedIterator};

use super::DecodeError;
use crate::{instruction::Instruction, target::Target};

impl Target {
    /// Iterates over the instructions, each with its size in bytes. After an error it resumes at the next word.
    ///
    /// ```
    /// use amdgpu_isa::Target;
    ///
    /// let code = [0x00, 0x00, 0x80, 0xbf, 0x00, 0x00, 0x81, 0xbf];
    /// for decoded in Target::GFX900.instructions(&code) {
    ///     let (instruction, size) = decoded?;
    ///     println!("{} ({size} bytes)", Target::GFX900.display(&instruction));
    /// }
    /// # Ok::<(), amdgpu_isa::DecodeError>(())
    /// ```
    pub const fn instructions(self, bytes: &[u8]) -> Instructions<'_> {
        Instructions { target: self, rest: bytes, len: bytes.len() }
    }
}

/// The iterator of [`Target::instructions`].
#[derive(Clone)]
#[must_use]
pub struct Instructions<'a> {
    target: Target,
    rest: &'a [u8],
    len: usize,
}

impl Instructions<'_> {
    /// Where the next instruction starts, in bytes.
    pub const fn offset(&self) -> usize {
        self.len - self.rest.len()
    }

    /// Yields each instruction or error together with the byte offset where it starts.
    ///
    /// ```
    /// let code = [0x00, 0x00, 0x80, 0xbf, 0xff, 0xff, 0xff, 0xff];
    /// let mut decoded = amdgpu_isa::Target::GFX900.instructions(&code).with_offsets();
    /// assert_eq!(decoded.find_map(|(offset, result)| result.is_err().then_some(offset)), Some(4));
    /// ```
    pub fn with_offsets(mut self) -> impl Iterator<Item = (usize, <Self as Iterator>::Item)> + Clone {
        core::iter::from_fn(move || Some((self.offset(), self.next()?)))
    }
}

impl Iterator for Instructions<'_> {
    type Item = Result<(Instruction, usize), DecodeError>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.rest.is_empty() {
            return None;
        }
        let decoded = self.target.decode(self.rest);
        let size = decoded.as_ref().map_or(4, |&(_, size)| size);
        self.rest = self.rest.get(size..).unwrap_or_default();
        Some(decoded)
    }
}

impl FusedIterator for Instructions<'_> {}

impl fmt::Debug for Instructions<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Instructions")
            .field("target", &self.target)
            .field("offset", &self.offset())
            .finish_non_exhaustive()
    }
}
