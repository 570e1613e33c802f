//! A shape, boiled down to masks and rotations.

use super::{
    class::{Lanes, Traits, UNKNOWN},
    selectors,
};
use crate::{
    Form,
    isa::{Bit, FrameId, RequirementId},
};

pub(super) const MAX_OPERANDS: usize = 5;
pub(super) const MAX_MOVES: usize = 6;

/// Some bits of an instruction's stored modifiers, and where they go.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub from: u8,
    pub at: u8,
    pub mask: u8,
}

/// A number with a range: the immediate, or the `offset` modifier.
#[derive(Clone, Copy)]
pub(super) struct Ranged {
    pub min: i32,
    pub max: i32,
    pub ones: u32,
    pub at: u8,
}

impl Ranged {
    const NONE: Self = Self { min: 0, max: 0, ones: 0, at: 0 };
}

/// Where a slot's code goes.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    /// Where its selectors start in the decoder's table.
    pub table: u16,
    /// The bits of the code that are encoded, and how far to rotate them.
    pub mask: u16,
    pub rotation: u8,
}

impl Spot {
    pub const NONE: Self = Self { table: selectors::EMPTY, mask: 0, rotation: 0 };

    #[inline(always)]
    pub const fn put(&self, code: u16) -> u64 {
        ((code & self.mask) as u64).rotate_left(self.rotation as u32)
    }

    /// The same in plain shifts, which is how a constant rotation is best done.
    #[inline(always)]
    pub const fn shift(&self, code: u16) -> u64 {
        let code = (code & self.mask) as u64;
        if self.mask.trailing_zeros() + self.rotation as u32 >= 64 {
            code.wrapping_shr(64 - self.rotation as u32)
        } else {
            code << self.rotation
        }
    }

    #[inline(always)]
    pub const fn get(&self, bits: u64) -> u16 {
        bits.rotate_right(self.rotation as u32) as u16 & self.mask
    }
}

/// What the cores read comes first, to keep it within two cache lines.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Plan {
    /// The first two words with no opcode number, no operand, and each modifier at its default.
    pub bits: u64,
    /// Where those words must agree with `bits`, unless there are modifiers to decode.
    pub settled: u64,
    /// The bits of the fields that may ask for a literal.
    pub sources: u64,
    /// The features that it needs.
    pub needs: [u64; 2],
    /// The scalar trait of each of the first four slots that uses the constant bus.
    pub bus: Lanes,
    /// The traits with which the first four slots' codes cannot go in as they are.
    pub awkward: Lanes,
    /// For each slot, the traits that the shape refuses.
    pub rejects: [Traits; MAX_OPERANDS],
    pub spots: [Spot; MAX_OPERANDS],
    pub op_scale: u32,
    pub immediate: Ranged,
    pub bus_limit: u8,
    pub words: u8,
    pub form: Form,
    /// All ones if the immediate is packed in a generation's own way.
    pub dialect_mask: u8,
    /// Even with no modifier there is more to it than the cores do.
    pub has_extras: bool,

    pub is_second_half: bool,
    pub fifth_uses_bus: bool,
    /// The slot that goes in the third word, if one does.
    pub third_slot: u8,
    pub third: Spot,
    pub next: u16,
    /// The stored modifiers that the shape has, those that must be set, and those that the plan can encode.
    pub modifiers: u64,
    pub required: u64,
    pub movable: u64,
    pub offset: Ranged,
    pub moves: [Move; MAX_MOVES],
    /// For each of the first four slots, its bit for a high half.
    pub halves: [Bit; 4],
    pub frame: FrameId,
    /// What it requires, if that is more than `needs` can say.
    pub requires: RequirementId,
}

impl Plan {
    /// Unsure of everything.
    pub const NONE: Self = Self {
        bits: 0,
        settled: 0,
        sources: 0,
        needs: [u64::MAX; 2],
        bus: 0,
        awkward: Lanes::MAX,
        rejects: [UNKNOWN; MAX_OPERANDS],
        spots: [Spot::NONE; MAX_OPERANDS],
        op_scale: 0,
        immediate: Ranged::NONE,
        bus_limit: u8::MAX,
        words: 0,
        form: Form::Standard,
        dialect_mask: 0,
        has_extras: false,
        is_second_half: false,
        fifth_uses_bus: false,
        third_slot: u8::MAX,
        third: Spot::NONE,
        next: 0,
        modifiers: 0,
        required: 0,
        movable: 0,
        offset: Ranged::NONE,
        moves: [Move { from: 0, at: 0, mask: 0 }; MAX_MOVES],
        halves: [Bit::NONE; 4],
        frame: FrameId::None,
        requires: RequirementId::None,
    };

    /// Its bits with the opcode's number.
    #[inline(always)]
    pub const fn bits_with(&self, op: u16) -> u64 {
        self.bits + (op as u32).wrapping_mul(self.op_scale) as u64
    }
}
