//! Decodes a run of instructions.

use core::{fmt, iter::FusedIterator};

use crate::{
    DecodeError, Instruction, Opcode, Target,
    fast::decode::{decode, sight},
};

/// Decoding this many ahead, in one loop, spreads the cost of a call and lets the stores settle.
const BATCH: usize = 32;

impl Target {
    /// Decodes one instruction after another, each with its size in bytes. After an error it goes
    /// on at the next word. On long runs it is faster than calls to [`decode`](Self::decode).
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
        let ahead = [const { Instruction::new(Opcode::ALL[0]) }; BATCH];
        Instructions { target: self, bytes, offset: 0, ahead, sizes: [0; BATCH], next: 0, len: 0 }
    }
}

/// The iterator of [`Target::instructions`].
#[derive(Clone)]
#[must_use]
pub struct Instructions<'a> {
    target: Target,
    bytes: &'a [u8],
    offset: usize,
    /// Those from `next` to `len` are yet to be given out.
    ahead: [Instruction; BATCH],
    sizes: [u8; BATCH],
    next: usize,
    len: usize,
}

impl Instructions<'_> {
    /// Where the next instruction starts, in bytes.
    pub const fn offset(&self) -> usize {
        self.offset
    }

    /// Gives each instruction, or error, with the offset in bytes where it starts.
    ///
    /// ```
    /// let code = [0x00, 0x00, 0x80, 0xbf, 0xff, 0xff, 0xff, 0xff];
    /// let mut decoded = amdgpu_isa::Target::GFX900.instructions(&code).with_offsets();
    /// assert_eq!(decoded.find_map(|(offset, result)| result.is_err().then_some(offset)), Some(4));
    /// ```
    pub fn with_offsets(mut self) -> impl Iterator<Item = (usize, <Self as Iterator>::Item)> + Clone {
        core::iter::from_fn(move || Some((self.offset, self.next()?)))
    }

    /// Stops short of an error, unless that comes first.
    #[inline(never)]
    fn decode_ahead(&mut self) -> Result<(), DecodeError> {
        let (target, mut rest) = (self.target, &self.bytes[self.offset..]);
        (self.next, self.len) = (0, BATCH);
        let mut next = sight(&target, rest);
        for (index, (instruction, kept)) in self.ahead.iter_mut().zip(&mut self.sizes).enumerate() {
            let (current, after) = (next, rest.get(next.likely_size..).unwrap_or_default());
            next = sight(&target, after);
            let mut size = decode(&target, rest, current, instruction);
            if size == current.likely_size && size != 0 {
                (*kept, rest) = (size as u8, after);
                continue;
            } else if size == 0 {
                match target.decode_generally(rest, instruction) {
                    Ok(its) => size = its.into(),
                    Err(error) => {
                        self.len = index;
                        return if index == 0 { Err(error) } else { Ok(()) };
                    }
                }
            }
            (*kept, rest) = (size as u8, &rest[size..]);
            next = sight(&target, rest);
        }
        Ok(())
    }
}

impl Iterator for Instructions<'_> {
    type Item = Result<(Instruction, usize), DecodeError>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.next == self.len {
            if self.offset == self.bytes.len() {
                return None;
            } else if let Err(error) = self.decode_ahead() {
                self.offset = self.bytes.len().min(self.offset + 4);
                return Some(Err(error));
            }
        }
        let (index, size) = (self.next % BATCH, usize::from(self.sizes[self.next % BATCH]));
        (self.next, self.offset) = (self.next + 1, self.offset + size);
        Some(Ok((self.ahead[index], size)))
    }
}

impl FusedIterator for Instructions<'_> {}

impl fmt::Debug for Instructions<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Instructions")
            .field("target", &self.target)
            .field("offset", &self.offset)
            .finish_non_exhaustive()
    }
}
