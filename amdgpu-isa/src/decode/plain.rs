//! The core: decodes a plain instruction with no branch on its opcode or its operands.

use super::{generated::FORMATS, selectors, window::Window};
use crate::{
    instruction::{ClassBits, Instruction, Plain, slot::Slot},
    isa::{DIALECT_FLAGS, LANE_BITS, LANES, SHIFT_AFTER_GATHER, SHIFT_BEFORE_GATHER, SOURCE_MODIFIER_FLAGS, flag},
    operand::packed::Dialect,
    target::Target,
};

/// The flags that matter only to encoding. The selectors are the generation's own, and nothing counts the constant bus.
const ENCODING_ONLY: u64 = flag::RENUMBERED;

#[inline(always)]
pub(crate) const fn decode(target: &Target, window: &Window) -> Option<(Instruction, usize)> {
    let bits = window.first_two_words();
    let table = some!(FORMATS[target.column()].table(bits as u32, false));
    // The size is all that the next instruction waits for, so it comes from the format, by the shortest chain of loads.
    let has_literal = table.literal_finder.finds_one(bits);
    let size = 4 * (table.words as usize + has_literal as usize);

    let (opcode, first) = some!(table.entry(bits as u32));
    let first = first.get();
    let row = first.own_and_next[!first.layout.get().has_fixed_bits(bits) as usize].get();
    let (layout, wave) = (row.layout.get(), target.is_wave64 as usize);
    let starts = &row.selectors.get()[wave];
    let (mut slots, mut lanes, mut all_traits) = ([Slot::EMPTY; LANES], 0, 0);
    unrolled!(slot in [0, 1, 2, 3, 4] => {
        let selected = some!(selectors::get(starts[slot], window.code(layout.codes[slot])));
        slots[slot] = selected.slot;
        lanes |= (selected.lane() as u64) << (slot * LANE_BITS);
        all_traits |= selected.traits;
    });
    let mut flags = selectors::flags(all_traits);
    let number = window.number(&layout.number);

    let unsettled = (bits ^ layout.bits) & layout.settled | (window.word(2) & layout.settled_third) as u64;
    let declined = (flags & !ENCODING_ONLY | !(flag::ALWAYS - 1)) & target.declines & row.declines;
    let is_size_right = (flags & flag::LITERAL != 0) == has_literal && layout.words == table.words;
    require!(unsettled | declined | lanes & row.rejects[wave] == 0 && is_size_right && layout.number.holds(number));

    let gathered =
        ((bits & layout.source_modifier_mask) >> SHIFT_BEFORE_GATHER).wrapping_mul(layout.source_modifier_scale);
    flags |= gathered >> SHIFT_AFTER_GATHER & SOURCE_MODIFIER_FLAGS;
    let is_packed = layout.number.packing.is_some();
    flags |= (!target.declines & DIALECT_FLAGS) * is_packed as u64;
    let dialect = Dialect(Dialect::of(target.generation()).0 * is_packed as u8);
    let words = [window.word(table.words) * has_literal as u32, number as u32 & layout.number.immediate];
    let classes = ClassBits::new(lanes, flags, Some(row.form), number);
    Some((Plain { opcode, slots: &slots, words, classes }.finish(row.form, dialect), size))
}
