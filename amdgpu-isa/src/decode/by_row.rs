//! The longer path through the core's rows, for modifiers, high halves, pairs and the like.
//!
//! It answers or declines, and never reports an error.

use super::{generated::FORMATS, selectors, window::Window};
use crate::{
    instruction::{
        Parts, SECOND_HALF,
        class_bits::{Operands, offset_bits},
        slot::{HIGH_HALF_BIT, LOW_HALF, Slot, kind},
    },
    isa::{Feature, FullRow, LANES, flag, selector},
    operand::packed::Dialect,
    target::Target,
};

#[inline(always)]
pub(crate) const fn decode(target: &Target, window: &Window) -> Option<(Parts, usize)> {
    let (bits, formats) = (window.first_two_words(), &FORMATS[target.column()]);
    let (opcode, mut id) = some!(some!(formats.table(bits as u32, false)).entry(bits as u32));
    while !id.get().layout.get().has_fixed_bits(bits) {
        id = id.get().next();
    }
    let row = some!(id.full::<false>());
    let mut parts = Parts { form: Some(row.row.form), ..Parts::new(opcode) };
    let mut flags = some!(read(target, window, &row, &mut parts, 0));
    if row.pairing.half.is_some() {
        let (partner, id) = some!(some!(formats.table(bits as u32, true)).entry(bits as u32));
        parts.partner = Some(partner);
        flags |= some!(read(target, window, &some!(id.full::<false>()), &mut parts, SECOND_HALF));
    }

    let (field, words) = (&row.layout.number, row.layout.words);
    let number = window.number(field) << field.scale;
    require!(field.holds(number));
    parts.set_modifier_bits(parts.modifier_bits() | offset_bits(number & field.stored as i32));
    parts.words[1] = number as u32 & field.immediate;
    if field.packing.is_some() {
        parts.dialect = Dialect::of(target.generation());
    }

    let (mut short, mut long) = (false, false);
    if flags & flag::LITERAL != 0 {
        each!(slot in &parts.slots => {
            short |= slot.0 == Slot::LITERAL.0;
            long |= slot.0 == Slot::LITERAL64.0;
        });
        require!(short != long && (short || field.immediate == 0));
        parts.words[0] = window.word(words);
        if long {
            parts.words[1] = window.word(words + 1);
        }
    }
    Some((parts, 4 * (words as usize + short as usize + 2 * long as usize)))
}

/// Reads the operands and the moved modifiers of an instruction or of half of a pair, and gives the operands' flags.
#[inline(always)]
const fn read(target: &Target, window: &Window, row: &FullRow, parts: &mut Parts, first_slot: usize) -> Option<u64> {
    let (layout, wave) = (row.layout, target.is_wave64 as usize);
    let first_two = (window.first_two_words() ^ layout.bits) & (layout.settled | layout.source_modifier_mask);
    let mut unread = first_two as u128 | ((window.word(2) & layout.settled_third) as u128) << 64;

    let (starts, mut slots) = (&row.row.selectors.get()[wave], [Slot::EMPTY; LANES]);
    unrolled!(slot in [0, 1, 2, 3, 4] => {
        let mut code = window.code(layout.codes[slot]);
        if slot == 0 && first_slot == SECOND_HALF {
            // Where the second result has no low bit, it has the opposite of the first's.
            code |= !parts.slots[0].0 & !layout.codes[0].mask & 1;
        }
        slots[slot] = some!(selectors::get(starts[slot], code)).slot;
        if row.sources.long_literals >> slot & 1 != 0 && code == selector::LITERAL64 {
            require!(target.has(Feature::Has64BitLiterals));
            slots[slot] = Slot::LITERAL64;
        }
    });

    let mut stored = row.moves.required;
    if unread != 0 {
        each!(it in row.moves.moves => {
            let changed = unread >> (it.at % 128) & it.mask as u128;
            stored |= changed << (it.from % 128);
            unread ^= changed << (it.at % 128);
        });
    }
    if unread != 0 {
        each!(slot, half in &layout.halves => {
            let is_half = slots[slot].is_in(kind::VGPR) && slots[slot].size() == LOW_HALF;
            if half.exists() && is_half && unread >> half.0 & 1 != 0 {
                slots[slot].0 |= HIGH_HALF_BIT;
                unread ^= 1 << half.0;
            }
        });
    }

    let Operands { lanes, flags } = Operands::of::<false>(slots);
    require!(unread == 0 && lanes & row.row.rejects[wave] == 0 && target.passes(flags, row));
    if flags & flag::UNUSUAL != 0 {
        each!(slot in &slots => { require!(!slot.is_stray()) });
    }
    each!(slot < LANES - first_slot / SECOND_HALF => { parts.slots[first_slot + slot] = slots[slot] });
    parts.set_modifier_bits(parts.modifier_bits() | stored);
    Some(flags)
}
