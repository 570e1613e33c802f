//! The core: encodes a plain instruction with no branch on its opcode or its operands.
//!
//! Real code is an unpredictable mix, and a mispredicted branch costs as much as a whole instruction
//! should. So a few masks do all the checking, and multiplications do all the placing.

use super::Encoded;
use crate::{
    instruction::{Instruction, Plain},
    isa::{Entries, LANES, TAIL_SHIFT, flag},
    target::Target,
};

/// Up to three words.
#[derive(Clone, Copy)]
pub(crate) struct PlainWords {
    first_two: u64,
    third: u32,
    pub len: u32,
}

impl PlainWords {
    #[inline(always)]
    pub const fn encoded(self) -> Encoded {
        Encoded { words: [self.first_two as u32, (self.first_two >> 32) as u32, self.third, 0, 0], len: self.len }
    }
}

/// `entries` are the target's, which a loop looks up only once.
#[inline(always)]
pub(crate) const fn encode(target: &Target, entries: &Entries, instruction: &Instruction) -> Option<PlainWords> {
    let Plain { opcode, slots, words: [literal, _], classes } = some!(Plain::of(instruction));
    let (entry, wave, flags) = (&entries[opcode as usize], target.is_wave64 as usize, classes.flags());
    let first = entry.row.get();
    let row = first.own_and_next[(classes.lanes & first.rejects[wave] != 0) as usize].get();
    let by = row.multipliers.get();
    require!(classes.lanes & row.rejects[wave] | flags & target.declines & row.declines == 0);
    require!(classes.number.wrapping_sub(by.min) as u32 <= by.span);

    let mut bits = by.bits + (entry.op as u32 * by.op_scale) as u64;
    unrolled!(slot in [0, 1, 2, 3] => { bits += (slots[slot].0 as u32 & by.code_masks[slot]) as u64 * by.code_scales[slot] });
    bits += (flags as u16 as u64).wrapping_mul(by.source_modifier_scale) & by.source_modifier_mask;
    bits += literal as u64 * by.literal_scale;

    let code = (slots[by.tail_slot as usize].0 as u32 & by.code_masks[LANES - 1]) as u64 * by.code_scales[LANES - 1];
    let number = (classes.number as u32 & by.number_mask) as u64 * by.number_scale;
    let tail = (code + number) >> TAIL_SHIFT;
    let len = by.words as u32 + (flags & flag::LITERAL != 0) as u32;
    Some(PlainWords { first_two: bits + (tail & by.tail_mask), third: literal | (tail & !by.tail_mask) as u32, len })
}
