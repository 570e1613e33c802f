//! The longer path through the core's rows, for modifiers, high halves and the like.
//!
//! It answers or declines, and never reports an error. With `FOLDS`, its row is a constant.

use super::{Encoded, pair};
use crate::{
    instruction::{
        ClassBits, Parts,
        class_bits::{of_slot, offset_bits, offset_in, scalar_count},
        slot::{Slot, kind},
    },
    isa::{COMMON_REGISTERS, DIALECT_FLAGS, Feature, FullRow, LANE_BITS, LANES, NamedRegister, Sources, flag, lane},
    operand::packed::translate,
    target::Target,
};

/// What a row makes of an instruction.
pub(super) enum Verdict {
    Encoded(Encoded),
    /// The generated encoder would refuse the row's shape too, so the next may be tried.
    Refused,
    Unsure,
}

#[inline(always)]
pub(crate) const fn encode(target: &Target, parts: &Parts) -> Option<Encoded> {
    require!(parts.fault.is_none());
    let entry = target.entry(parts.opcode);
    if let Some(partner) = parts.partner {
        return pair::encode::<false>(target, parts, [entry, target.entry(partner)]);
    }
    let (classes, mut id) = (ClassBits::of::<false>(parts), entry.row);
    loop {
        let row = some!(id.full::<false>());
        match apply::<false>(target, parts, &classes, entry.op, &row) {
            Verdict::Encoded(encoded) => return Some(encoded),
            Verdict::Refused => id = row.row.next(),
            Verdict::Unsure => return None,
        }
    }
}

#[inline(always)]
pub(super) const fn apply<const FOLDS: bool>(
    target: &Target,
    parts: &Parts,
    classes: &ClassBits,
    op: u16,
    row: &FullRow,
) -> Verdict {
    if row.pairing.half.is_some() {
        return Verdict::Unsure;
    } else if !fits(target, classes.lanes, parts.modifier_bits(), row) {
        return Verdict::Refused;
    }
    match encode_fitting::<FOLDS>(target, parts, classes, op, row) {
        Some(encoded) => Verdict::Encoded(encoded),
        None => Verdict::Unsure,
    }
}

/// Whether the row's shape has a place for operands of these classes, and for these stored modifiers.
#[inline(always)]
pub(super) const fn fits(target: &Target, lanes: u64, stored: u128, row: &FullRow) -> bool {
    let misplaced = stored & !row.moves.allowed | !stored & row.moves.required;
    (lanes & row.row.rejects[target.is_wave64 as usize] == 0) & (misplaced == 0)
}

#[inline(always)]
const fn encode_fitting<const FOLDS: bool>(
    target: &Target,
    parts: &Parts,
    classes: &ClassBits,
    op: u16,
    row: &FullRow,
) -> Option<Encoded> {
    let ([a, b, c, d, e, ..], flags, stored) = (parts.slots, classes.flags(), parts.modifier_bits());
    let (slots, layout, sources) = ([a, b, c, d, e], row.layout, row.sources);
    let most_scalars = scalar_count(classes.lanes & lanes_of(sources.on_bus)) as u8 + sources.implicit;
    require!(most_scalars <= sources.limit || !FOLDS && bus_count(&[(slots, sources)]) <= sources.limit);

    let mut number = offset_in(stored & offset_bits(layout.number.stored as i32));
    number += (parts.words[1] & layout.number.immediate) as i32;
    if let Some(syntax) = layout.number.packing
        && flags & target.declines & DIALECT_FLAGS != 0
    {
        require!(number >= 0);
        number = some!(translate(syntax.get(), number as u32, parts.dialect, target)) as i32;
    }
    require!(layout.number.holds(number) & (number & ((1 << layout.number.scale) - 1) == 0));
    let number = ((number >> layout.number.scale) as u32 & layout.number.mask) as u128;

    let bits = some!(place::<FOLDS>(target, slots, flags, stored, op, row)) | number << (8 * layout.number.byte);
    let (literal, literal_words) = some!(literal(target, parts, flags, sources));
    Some(Encoded::from_bits(bits | (literal as u128) << (32 * layout.words), layout.words as u32 + literal_words))
}

/// The bits of the opcode, the operands and the modifiers that are moved.
#[inline(always)]
pub(super) const fn place<const FOLDS: bool>(
    target: &Target,
    mut slots: [Slot; LANES],
    flags: u64,
    stored: u128,
    op: u16,
    row: &FullRow,
) -> Option<u128> {
    let (layout, moves) = (row.layout, row.moves);
    require!(target.passes(flags, row) & (stored & !moves.movable & !moves.required == 0));
    if flags & target.declines & flag::RENUMBERED != 0 {
        unrolled!(slot in [0, 1, 2, 3, 4] => { slots[slot] = some!(renumbered(slots[slot], target)) });
    }
    let op = if let Some(at) = layout.op_at { (op as u64) << at } else { 0 };
    let mut bits = (layout.bits + op) as u128;
    unrolled!(slot in [0, 1, 2, 3, 4] => {
        let field = layout.codes[slot];
        let in_word = ((slots[slot].0 & field.mask) as u32).rotate_left(field.rotation as u32);
        bits |= (in_word as u128) << (8 * field.byte % 128);
    });
    if flags & flag::UNUSUAL != 0 {
        unrolled!(slot in [0, 1, 2, 3, 4] => {
            require!(!slots[slot].is_stray());
            bits |= (slots[slot].is_high_half() as u128).wrapping_shl(layout.halves[slot].0 as u32);
        });
    }
    if FOLDS || stored != 0 {
        each!(it in moves.moves => { bits ^= (stored >> (it.from % 128) & it.mask as u128) << (it.at % 128) });
    }
    Some(bits)
}

/// The slot with the target's selector, if it is a common register.
#[inline(always)]
const fn renumbered(slot: Slot, target: &Target) -> Option<Slot> {
    if slot.kind() != kind::NAMED {
        return Some(slot);
    }
    let code = some!(COMMON_REGISTERS[slot.size() as usize].register.info().codes[target.generation() as usize]);
    Some(Slot(slot.0 & !Slot::CODE).with_code(code as u16))
}

/// The literal's bits and how many words it has.
#[inline(always)]
const fn literal(target: &Target, parts: &Parts, flags: u64, sources: &Sources) -> Option<(u64, u32)> {
    let (mut short, mut long) = (false, 0);
    if flags & flag::UNUSUAL != 0 {
        unrolled!(slot in [0, 1, 2, 3, 4] => {
            short |= parts.slots[slot].0 == Slot::LITERAL.0;
            long |= ((parts.slots[slot].0 == Slot::LITERAL64.0) as u8) << slot;
        });
    }
    if long == 0 {
        let has_literal = flags & flag::LITERAL != 0;
        return Some((parts.words[0] as u64 * has_literal as u64, has_literal as u32));
    }
    require!(!short && long & !sources.long_literals == 0 && target.has(Feature::Has64BitLiterals));
    Some((parts.both_words(), 2))
}

/// All the bits of the lanes whose operands are in the mask.
#[inline(always)]
pub(super) const fn lanes_of(operands: u8) -> u64 {
    let mut lanes = 0;
    unrolled!(slot in [0, 1, 2, 3, 4] => { lanes |= (operands as u64 >> slot & 1) << (slot * LANE_BITS) });
    lanes * lane::ANYTHING as u64
}

/// How many different scalar values some halves read. It may count too many, but never too few.
#[inline(never)]
pub(super) const fn bus_count(halves: &[([Slot; LANES], &Sources)]) -> u8 {
    let (mut seen, mut count, mut implicit) = ([Slot::EMPTY; 2 * LANES], 0, 0);
    each!((slots, sources) in halves => {
        implicit += sources.implicit;
        each!(index, &slot in slots => {
            let is_scalar = of_slot(slot).0 & (lane::SCALAR | lane::NULL) == lane::SCALAR;
            let value = match (sources.implied >> index & 1, sources.wide >> index & 1) {
                _ if !is_scalar || sources.on_bus >> index & 1 == 0 => continue,
                (1, _) => Slot::named(NamedRegister::Vcc),
                // One literal that is read at two widths is two values.
                (_, 1) if slot.0 == Slot::LITERAL.0 => Slot::WIDE,
                _ => slot,
            };
            let mut is_new = true;
            each!(earlier < count => { is_new &= seen[earlier].0 != value.0 });
            seen[count] = value;
            count += is_new as usize;
        });
    });
    count as u8 + implicit
}
