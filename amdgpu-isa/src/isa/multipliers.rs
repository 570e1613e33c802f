//! What the fast paths multiply by, to move each part of an instruction to its place in the words or back.
//!
//! A multiplication by a power of two is quicker than a shift by a variable, and one by a sum of them moves several bits.
#![allow(dead_code, reason = "not every generation needs each")]

use super::{CODE_SHIFT, Form, LANES, TAIL_SHIFT, THIRD_WORD_AT};

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct Packer {
    /// The first two words, with no opcode number, no operand, and each modifier at its default.
    pub bits: u64,
    /// For the first four slots, and then for the tail's.
    pub code_scales: [u64; LANES],
    /// The tail is one more operand and the number, which together go in the first two words or in the third.
    pub tail_mask: u64,
    pub number_scale: u64,
    pub literal_scale: u64,
    pub source_modifier_scale: u64,
    pub source_modifier_mask: u64,
    pub code_masks: [u32; LANES],
    pub op_scale: u32,
    /// The number is the immediate, or the modifiers that are stored where `offset` is.
    pub number_mask: u32,
    pub min: i32,
    pub span: u32,
    pub tail_slot: Lane,
    pub words: u8,
}

/// A slot that has class bits. As an enum it needs no bounds check.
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

    /// The fields of the operands and of the number, in two words and in the third.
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
    /// As the packer's: with zero in the unused fields, and with the filler.
    pub bits: [u64; 2],
    /// Where an instruction with no modifier but its number, `neg` and `abs` must agree with `bits`.
    pub settled: u64,
    pub code_scales: [u64; LANES],
    /// The bits that give way to an operand of the third word.
    pub third_word_mask: u64,
    /// The bits of `neg` and `abs`, and what gathers them into flags.
    pub source_modifier_mask: u64,
    pub source_modifier_scale: u64,
    pub code_masks: [u64; LANES],
    pub settled_third: u32,
    /// The number's bits from `number_byte` on, and the top one of them if it is a sign.
    pub number_mask: u32,
    pub sign: u32,
    /// All ones if the number is the immediate, and if that has a dialect.
    pub immediate_mask: u32,
    pub dialect_mask: u32,
    pub number_byte: u8,
    pub words: u8,
    pub form: Form,
    pub form_lane: u8,
}

/// Moves numbers to where the multiplications put a code. One shift down then gives an index that needs no bounds check.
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

    /// Each operand's code, at bit `CODE_SHIFT`. With the words swapped, every field lies below where its code is to go.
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

    /// What the number's field holds, given the word at `number_byte`.
    #[inline(always)]
    pub const fn number(&self, word: u32) -> i32 {
        (word & self.number_mask ^ self.sign).wrapping_sub(self.sign) as i32
    }
}
