//! The second fast path. It uses the core's rows for instructions with modifiers, high halves, pairs and the like.
//!
//! It either decodes the instruction or declines, and never reports an error.

use super::{
    opcode_table::{OpcodeTable, Start},
    selectors,
    window::Window,
};
use crate::{
    instruction::{
        Parts, SECOND_HALF,
        class_bits::{Operands, offset_bits},
        slot::{HIGH_HALF_BIT, LOW_HALF, Slot, kind},
    },
    isa::{CODE_SHIFT, Feature, LANES, RowId, Unpacker, flag, selector},
    operand::packed::Dialect,
    target::Target,
};

#[inline(always)]
pub(crate) const fn decode(target: &Target, window: &Window) -> Option<(Parts, usize)> {
    let (bits, table) = (window.first_two_words(), OpcodeTable::of(target, window.word(0)));
    let (opcode, &Start { row: mut id, .. }) = some!(table.entry(bits));
    while (bits ^ unpacker(id).bits[target.fills as usize]) & id.details().layout.get().fixed != 0 {
        id = id.get().next();
    }
    let (row, field) = (some!(id.full::<false>(target.fills)), unpacker(id));
    let mut parts = Parts { form: Some(field.form), ..Parts::new(opcode) };
    let mut flags = some!(read(target, window, id, &mut parts, 0));
    if row.pairing.half.is_some() {
        let (partner, &Start { row: id, .. }) = some!(table.second_half.get().entry(bits));
        parts.partner = Some(partner);
        flags |= some!(read(target, window, id, &mut parts, SECOND_HALF));
    }

    let (number, words) = (field.number(window.at(field.number_byte)) << row.layout.number_scale, field.words);
    parts.set_modifier_bits(parts.modifier_bits() | offset_bits(number & row.layout.stored_number as i32));
    parts.words[1] = number as u32 & field.immediate_mask;
    parts.dialect = Dialect(Dialect::of(target.generation()).0 & field.dialect_mask as u8);

    let (mut short, mut long) = (false, false);
    if flags & flag::LITERAL != 0 {
        each!(slot in &parts.slots => {
            short |= slot.0 == Slot::LITERAL.0;
            long |= slot.0 == Slot::LITERAL64.0;
        });
        require!(short != long && (short || field.immediate_mask == 0));
        parts.words[0] = window.word(words);
        if long {
            parts.words[1] = window.word(words + 1);
        }
    }
    Some((parts, 4 * (words as usize + short as usize + 2 * long as usize)))
}

#[inline(always)]
const fn unpacker(id: RowId) -> &'static Unpacker {
    id.details().unpacker.get()
}

/// Reads the operands and the movable modifiers of an instruction or half of a pair. Returns the operands' flags.
#[inline(always)]
const fn read(target: &Target, window: &Window, id: RowId, parts: &mut Parts, first_slot: usize) -> Option<u64> {
    let (row, unpacker, wave) = (some!(id.full::<false>(target.fills)), unpacker(id), target.is_wave64 as usize);
    let (first_two, third) = (window.first_two_words(), window.word(2));
    let changed =
        (first_two ^ unpacker.bits[target.fills as usize]) & (unpacker.settled | unpacker.source_modifier_mask);
    let mut unread = [changed, (third & unpacker.settled_third) as u64];

    let two_words = if row.layout.first_word == 0 { first_two } else { first_two >> 32 | (third as u64) << 32 };
    let (mut codes, mut slots) = (unpacker.codes(two_words, third), [Slot::EMPTY; LANES]);
    if first_slot == SECOND_HALF {
        // If the second result's field omits the low bit, that bit is the opposite of the first result's.
        codes[0] |= ((!parts.slots[0].0 & 1) as u64) << CODE_SHIFT & !unpacker.code_masks[0];
    }
    let starts = &id.details().selectors.get()[wave];
    unrolled!(slot in [0, 1, 2, 3, 4] => {
        slots[slot] = selectors::get(starts[slot], codes[slot]).slot();
        if codes[slot] == (selector::LITERAL64 as u64) << CODE_SHIFT && row.sources.long_literals >> slot & 1 != 0 {
            require!(target.has(Feature::Has64BitLiterals));
            slots[slot] = Slot::LITERAL64;
        }
    });

    parts.set_modifier_bits(parts.modifier_bits() | row.moves.required);
    if unread[0] | unread[1] != 0 {
        each!(it in row.moves.moves => { it.to_storage(&mut unread, &mut parts.modifiers) });
    }
    let mut unread = unread[0] as u128 | (unread[1] as u128) << 64;
    if unread != 0 {
        each!(slot, half in &row.layout.halves => {
            let is_half = slots[slot].is_in(kind::VGPR) && slots[slot].size() == LOW_HALF;
            if half.exists() && is_half && unread >> half.0 & 1 != 0 {
                slots[slot].0 |= HIGH_HALF_BIT;
                unread ^= 1 << half.0;
            }
        });
    }

    let Operands { lanes, flags } = Operands::of::<false>(slots);
    require!(unread == 0 && lanes & row.row.rejects[wave] == 0 && target.passes(flags, &row));
    if flags & flag::UNUSUAL != 0 {
        each!(slot in &slots => { require!(!slot.is_stray()) });
    }
    each!(slot < LANES - first_slot / SECOND_HALF => { parts.slots[first_slot + slot] = slots[slot] });
    Some(flags)
}
