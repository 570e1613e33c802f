//! The bytes at the start of an instruction, from which the fast paths read fields with no bounds check.

/// Long enough to read a word at any byte offset within the first four words.
pub(super) const SIZE: usize = 20;

#[derive(Clone, Copy)]
pub(crate) struct Window<'a>(pub &'a [u8; SIZE]);

impl Window<'_> {
    #[inline(always)]
    pub const fn at(&self, byte: u8) -> u32 {
        let Some(&bytes) = self.0.split_at(byte as usize % 16).1.first_chunk() else { unreachable!() };
        u32::from_le_bytes(bytes)
    }

    #[inline(always)]
    pub const fn word(&self, index: u8) -> u32 {
        self.at(4 * (index % 4))
    }

    #[inline(always)]
    pub const fn first_two_words(&self) -> u64 {
        u64::from_le_bytes(self.0.as_chunks().0[0])
    }
}
