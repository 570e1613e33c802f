//! Encodes a dual-issue pair from the rows of its halves. It either succeeds or declines, and never reports an error.

use super::{
    Encoded,
    by_row::{Fields, bus_count, fits, lanes_of, place},
};
use crate::{
    instruction::{
        ABS, NEG, Parts, SECOND_HALF, SEXT,
        class_bits::{Operands, scalar_count},
        slot::{Slot, kind},
    },
    isa::{Entry, Form, LANES, PairHalf, RESULT_BANKS, flag},
    legality::banks::{share_a_bank, source_banks},
    target::Target,
};

/// The mask of the first half's stored modifiers. That half has only source modifiers.
const FIRST_HALF: u128 = (((1 << SECOND_HALF) - 1) * (NEG | ABS | SEXT)) as u128;

#[inline(always)]
pub(super) const fn encode<const FOLDS: bool>(target: &Target, parts: &Parts, entries: [Entry; 2]) -> Option<Encoded> {
    let firsts =
        [some!(entries[0].row().full::<FOLDS>(false)).pairing, some!(entries[1].row().full::<FOLDS>(false)).pairing];
    let form = match parts.form {
        None => some!(firsts[0].preferred) as usize % 2,
        Some(Form::Vopd) => 0,
        Some(Form::Vopd3) => 1,
        Some(_) => return None,
    };
    let (x_row, y_row) =
        (some!(firsts[0].rows[form][0].full::<FOLDS>(false)), some!(firsts[1].rows[form][1].full::<FOLDS>(false)));
    let [a, b, c, d, e, f, g, h] = parts.slots;
    let (x_slots, y_slots) = ([a, b, c, d, Slot::EMPTY], [e, f, g, h, Slot::EMPTY]);
    let (x, y) = (Operands::of::<false>(x_slots), Operands::of::<false>(y_slots));
    let (x_stored, y_stored) = (parts.modifier_bits() & FIRST_HALF, parts.modifier_bits() & !FIRST_HALF);
    require!(fits(target, x.lanes, x_stored, &x_row) & fits(target, y.lanes, y_stored, &y_row));
    require!((x.flags | y.flags) & flag::UNUSUAL == 0);
    require!(!share_banks((x_slots, some!(x_row.pairing.half)), (y_slots, some!(y_row.pairing.half))));

    let (x_sources, y_sources) = (x_row.sources, y_row.sources);
    let limit = if x_sources.limit < y_sources.limit { x_sources.limit } else { y_sources.limit };
    let scalars =
        scalar_count(x.lanes & lanes_of(x_sources.on_bus)) + scalar_count(y.lanes & lanes_of(y_sources.on_bus));
    let most_scalars = scalars as u8 + x_sources.implicit + y_sources.implicit;
    require!(most_scalars <= limit || bus_count(&[(x_slots, x_sources), (y_slots, y_sources)]) <= limit);

    let [low, high] = parts.modifiers;
    let x_fields = Fields { slots: x_slots, flags: x.flags, stored: [low & FIRST_HALF as u64, 0], number: 0 };
    let y_fields = Fields { slots: y_slots, flags: y.flags, stored: [low & !FIRST_HALF as u64, high], number: 0 };
    let [x_low, x_high] = some!(place::<FOLDS>(target, x_fields, entries[0].op(), &x_row));
    let [y_low, y_high] = some!(place::<FOLDS>(target, y_fields, entries[1].op(), &y_row));
    let has_literal = (x.flags | y.flags) & flag::LITERAL != 0;
    let literal = (parts.words[0] as u64 * has_literal as u64, has_literal as u32);
    Some(Encoded::with_literal([x_low | y_low, x_high | y_high], x_row.packer.words, literal))
}

#[inline(always)]
const fn share_banks((x, first): ([Slot; LANES], PairHalf), (y, second): ([Slot; LANES], PairHalf)) -> bool {
    let ((x_first, x_count), (y_first, y_count)) = (span(x[0]), span(y[0]));
    let mut is_shared = if second.is_wide {
        (x_first < y_first + y_count) & (y_first < x_first + x_count)
    } else {
        share_a_bank((x_first, 1), (y_first, 1), RESULT_BANKS)
    };
    unrolled!(port in [0, 1, 2] => {
        let (x, y) = (through(&x, first.ports[port]), through(&y, second.ports[port]));
        let is_exempt = first.has_free_banks & second.has_free_banks | second.shares_sources & (x.0 == y.0);
        let are_vgprs = x.is_in(kind::VGPR) & y.is_in(kind::VGPR);
        is_shared |= are_vgprs & !is_exempt & share_a_bank(span(x), span(y), source_banks(second.is_wide)[port]);
    });
    is_shared
}

/// The operand that is read through a port. An unused port maps to the last slot, which is empty in a half.
#[inline(always)]
const fn through(slots: &[Slot; LANES], port: Option<u8>) -> Slot {
    slots[if let Some(slot) = port { slot as usize % SECOND_HALF } else { LANES - 1 }]
}

/// The first register number and the width of a VGPR operand.
#[inline(always)]
const fn span(slot: Slot) -> (u32, u32) {
    (slot.0 as u8 as u32, slot.width() as u32)
}
