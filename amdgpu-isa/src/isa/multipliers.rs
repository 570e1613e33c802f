//! The multipliers with which the fast paths move each part of an instruction to its field, and back.
//!
//! Multiplying by a power of two is faster than shifting by a variable amount, and multiplying by a sum of powers moves
//! several bits at once.
#![allow(dead_code, reason = "not every generation needs each")]

use super::{CODE_SHIFT, Form, LANES, TAIL_SHIFT, THIRD_WORD_AT};

/// The masks and multipliers that encode one shape.
///
/// An operand's *code* is the low nine bits of its slot. The *number* is the instruction's immediate, or the modifiers
/// that are stored in the bits of `offset`. The *tail* is the number together with one operand that needs special
/// placement, such as a fifth operand or one in the third word.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct Packer {
    /// The first two words, with zero in the opcode and operand fields, and each modifier at its default.
    pub bits: u64,
    /// The multipliers for the first four slots, and then for the tail's slot.
    pub code_scales: [u64; LANES],
    /// Selects whether the tail goes in the first two words or in the third.
    pub tail_mask: u64,
    pub number_scale: u64,
    pub literal_scale: u64,
    pub source_modifier_scale: u64,
    pub source_modifier_mask: u64,
    pub code_masks: [u32; LANES],
    pub op_scale: u32,
    /// The bits of the number that its field stores.
    pub number_mask: u32,
    pub min: i32,
    pub span: u32,
    pub tail_slot: Lane,
    pub words: u8,
}

/// The index of a slot that has class bits. It is an enum so that indexing needs no bounds check.
#[derive(Clone, Copy)]
pub(crate) enum Lane {
    First,
    Second,
    Third,
    Fourth,
    Fifth,
}

impl Packer {
    pub const NONE: Self = Self {
        bits: 0,
        code_scales: [0; LANES],
        tail_mask: 0,
        number_scale: 0,
        literal_scale: 0,
        source_modifier_scale: 0,
        source_modifier_mask: 0,
        code_masks: [0; LANES],
        op_scale: 0,
        number_mask: 0,
        min: 0,
        span: 0,
        tail_slot: Lane::First,
        words: 0,
    };

    #[inline(always)]
    pub const fn holds(&self, number: i32) -> bool {
        number.wrapping_sub(self.min) as u32 <= self.span
    }

    #[inline(always)]
    pub const fn frame(&self, op: u16) -> u64 {
        self.bits + (op as u32 * self.op_scale) as u64
    }

    /// Moves the operands and the number to their fields. Returns the first two words and the third.
    #[inline(always)]
    pub const fn fields(&self, codes: [u16; LANES], number: i32) -> (u64, u32) {
        let mut products = [0; LANES];
        unrolled!(index in [0, 1, 2, 3, 4] => {
            products[index] = (codes[index] as u32 & self.code_masks[index]) as u64 * self.code_scales[index];
        });
        let [a, b, c, d, tail] = products;
        let tail = (tail + (number as u32 & self.number_mask) as u64 * self.number_scale) >> TAIL_SHIFT;
        (a + b + c + d + (tail & self.tail_mask), (tail & !self.tail_mask) as u32)
    }
}

#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub(crate) struct Unpacker {
    /// As `Packer::bits`: first with zero in the unused fields, then with the filler.
    pub bits: [u64; 2],
    /// A mask of the bits that must equal `bits` if the only modifiers are the number, `neg` and `abs`.
    pub settled: u64,
    pub code_scales: [u64; LANES],
    /// The bits of the swapped words that `codes` replaces with an operand from the third word.
    pub third_word_mask: u64,
    /// The mask of the `neg` and `abs` bits, and the multiplier that gathers them into flags.
    pub source_modifier_mask: u64,
    pub source_modifier_scale: u64,
    pub code_masks: [u64; LANES],
    pub settled_third: u32,
    /// The mask of the number in the word read at `number_byte`, and its sign bit if it is signed.
    pub number_mask: u32,
    pub sign: u32,
    /// `immediate_mask` is all ones if the number is the immediate, and `dialect_mask` if that has a dialect.
    pub immediate_mask: u32,
    pub dialect_mask: u32,
    pub number_byte: u8,
    pub words: u8,
    pub form: Form,
    pub form_lane: u8,
}

/// Shifts each value up to `CODE_SHIFT`, where the multiplications put a code. Shifting down from there yields an index
/// that is too small to need a bounds check.
pub(crate) const fn in_place([a, b, c, d, e]: [u64; LANES]) -> [u64; LANES] {
    [a << CODE_SHIFT, b << CODE_SHIFT, c << CODE_SHIFT, d << CODE_SHIFT, e << CODE_SHIFT]
}

impl Unpacker {
    pub const NONE: Self = Self {
        bits: [0; 2],
        settled: 0,
        code_scales: [0; LANES],
        third_word_mask: 0,
        source_modifier_mask: 0,
        source_modifier_scale: 0,
        code_masks: [0; LANES],
        settled_third: 0,
        number_mask: 0,
        sign: 0,
        immediate_mask: 0,
        dialect_mask: 0,
        number_byte: 0,
        words: 0,
        form: Form::Standard,
        form_lane: 0,
    };

    /// Returns each operand's code, at bit `CODE_SHIFT`. A multiplication can only move bits up, so the two words are
    /// swapped first, which puts every field below that position.
    #[inline(always)]
    pub const fn codes(&self, two_words: u64, third: u32) -> [u64; LANES] {
        let swapped = two_words.rotate_left(32);
        let swapped = swapped ^ (swapped ^ (third as u64) << THIRD_WORD_AT) & self.third_word_mask;
        let mut codes = [0; LANES];
        unrolled!(slot in [0, 1, 2, 3, 4] => {
            codes[slot] = swapped.wrapping_mul(self.code_scales[slot]) & self.code_masks[slot];
        });
        codes
    }

    /// Extracts the number from `word`, which was read at `number_byte`, and sign-extends it if it is signed.
    #[inline(always)]
    pub const fn number(&self, word: u32) -> i32 {
        (word & self.number_mask ^ self.sign).wrapping_sub(self.sign) as i32
    }
}
