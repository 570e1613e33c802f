//! The core: decodes a plain instruction with no branch on its opcode or its operands.

use super::{
    opcode_table::OpcodeTable,
    selectors::{self, Selected},
    window::Window,
};
use crate::{
    instruction::{ClassBits, Instruction, Plain, slot::Slot},
    isa::{DIALECT_FLAGS, LANE_BITS, LANES, SHIFT_AFTER_GATHER, SHIFT_BEFORE_GATHER, flag, lane},
    operand::packed::Dialect,
    target::Target,
};

/// The flags that matter only to encoding. Decoding reads the generation's own selectors, and does not check the
/// constant bus.
const ENCODING_ONLY: u64 = flag::RENUMBERED;
/// Masks out an absent literal. The optimizer would turn anything simpler than this table into a branch.
static LITERAL_MASKS: [u32; 2] = [0, u32::MAX];
const _: () = assert!(flag::LITERAL == 1);

#[inline(always)]
pub(crate) const fn decode(target: &Target, window: &Window) -> Option<(Instruction, usize)> {
    let bits = window.first_two_words();
    let (opcode, start) = some!(OpcodeTable::of(target, bits as u32).entry(bits));
    let (row, unpacker, wave, third) =
        (start.row.get(), start.unpacker.get(), target.is_wave64 as usize, window.word(2));
    let changed = bits ^ unpacker.bits[target.fills as usize];
    require!(changed & unpacker.settled | (third & unpacker.settled_third) as u64 == 0);

    let (codes, starts) = (unpacker.codes(bits, third), &start.selectors.get()[wave]);
    let (mut slots, mut lanes, mut all) = ([Slot::EMPTY; LANES], 0, Selected(0));
    unrolled!(slot in [0, 1, 2, 3, 4] => {
        let selected = selectors::get(starts[slot], codes[slot]);
        slots[slot] = selected.slot();
        lanes |= ((selected.0 & lane::ANYTHING as u32) as u64) << (slot * LANE_BITS);
        all.0 |= selected.0;
    });
    let mut flags = all.flags();
    let declined = (flags & !ENCODING_ONLY | !(flag::ALWAYS - 1)) & target.declines & row.declines;
    require!(declined | lanes & row.rejects[wave] == 0);

    let literal_words = (flags & flag::LITERAL) as usize;
    let size = 4 * (unpacker.words as usize + literal_words);
    let literal = window.word(unpacker.words) & LITERAL_MASKS[literal_words];
    let modifiers = (bits & unpacker.source_modifier_mask) >> SHIFT_BEFORE_GATHER;
    flags |= modifiers.wrapping_mul(unpacker.source_modifier_scale) >> SHIFT_AFTER_GATHER;
    flags |= !target.declines & DIALECT_FLAGS & unpacker.dialect_mask as u64;
    let dialect = Dialect(Dialect::of(target.generation()).0 & unpacker.dialect_mask as u8);
    let number = unpacker.number(window.at(unpacker.number_byte));
    let words = [literal, number as u32 & unpacker.immediate_mask];
    let classes = ClassBits::new(lanes, flags, unpacker.form_lane, number);
    Some((Plain { opcode, slots: &slots, words, classes }.finish(unpacker.form, dialect), size))
}
