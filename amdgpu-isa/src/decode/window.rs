//! The bytes at the start of an instruction, from which the fast paths read fields with no bounds check.

use crate::isa::{CodeField, Layout, NumberField};

/// A word can be read from any byte of the first four.
pub(super) const SIZE: usize = 20;

#[derive(Clone, Copy)]
pub(crate) struct Window<'a>(pub &'a [u8; SIZE]);

impl Window<'_> {
    #[inline(always)]
    const fn at(&self, byte: u8) -> u32 {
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

    #[inline(always)]
    pub const fn code(&self, field: CodeField) -> u16 {
        self.at(field.byte).rotate_right(field.rotation as u32) as u16 & field.mask
    }

    /// What the field holds, before it is scaled.
    #[inline(always)]
    pub const fn number(&self, field: &NumberField) -> i32 {
        (self.at(field.byte) & field.mask ^ field.sign).wrapping_sub(field.sign) as i32
    }
}

impl Layout {
    #[inline(always)]
    pub(super) const fn has_fixed_bits(&self, bits: u64) -> bool {
        (bits ^ self.bits) & self.fixed == 0
    }
}
