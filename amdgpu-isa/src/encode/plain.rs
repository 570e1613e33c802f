//! The core: encodes a plain instruction with no branch on its opcode or its operands.
//!
//! Real code is an unpredictable mix of instructions, and one mispredicted branch costs as much as encoding a whole
//! instruction should. So masks do all the checking, and multiplications move every value to its field.

use super::Encoded;
use crate::{
    instruction::{Instruction, Plain, slot::Slot},
    isa::{Entries, LANES, Packer, flag},
    target::Target,
};

/// The core's result, which has up to three words.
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

/// `entries` must be the target's. It is a parameter so that a loop can look it up only once.
#[inline(always)]
pub(crate) const fn encode(target: &Target, entries: &Entries, instruction: &Instruction) -> Option<PlainWords> {
    let Plain { opcode, slots, words: [literal, _], classes } = some!(Plain::of(instruction));
    let (entry, wave, flags) = (entries[opcode as usize], target.is_wave64 as usize, classes.flags());
    let first = entry.row().get();
    let row = first.own_and_next[(classes.lanes & first.rejects[wave] != 0) as usize].get();
    let packer = row.packers[target.fills as usize].get();
    require!(classes.lanes & row.rejects[wave] | flags & target.declines & row.declines == 0);
    require!(packer.holds(classes.number));

    let (fields, third) = packer.fields(codes(slots, packer), classes.number);
    let modifiers = (flags as u16 as u64).wrapping_mul(packer.source_modifier_scale) & packer.source_modifier_mask;
    let first_two = packer.frame(entry.op()) + fields + modifiers + literal as u64 * packer.literal_scale;
    let len = packer.words as u32 + (flags & flag::LITERAL != 0) as u32;
    Some(PlainWords { first_two, third: literal | third, len })
}

/// The slots in the order in which the packer takes them.
#[inline(always)]
pub(super) const fn codes(slots: &[Slot; LANES], packer: &Packer) -> [u16; LANES] {
    [slots[0].0, slots[1].0, slots[2].0, slots[3].0, slots[packer.tail_slot as usize].0]
}
