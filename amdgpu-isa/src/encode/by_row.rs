//! The second fast path. It uses the core's rows for instructions with modifiers, high halves and the like.
//!
//! It either encodes the instruction or declines, and never reports an error. `FOLDS` means that the row is a
//! compile-time constant.

use super::{Encoded, pair, plain::codes};
use crate::{
    instruction::{
        ClassBits, Instruction, Parts, Plain,
        class_bits::{of_slot, offset_bits, offset_in, scalar_count},
        slot::{Slot, kind},
    },
    isa::{
        COMMON_REGISTERS, DIALECT_FLAGS, Feature, FullRow, LANE_BITS, LANES, NamedRegister, SCALAR_COUNT_FLAGS,
        Sources, flag, lane,
    },
    operand::packed::translate,
    target::Target,
};

/// The result of applying one row to an instruction.
pub(super) enum Verdict {
    Encoded(Encoded),
    /// The generated encoder would refuse the row's shape too, so the next may be tried.
    Refused,
    Unsure,
}

#[inline(always)]
pub(crate) const fn encode(target: &Target, instruction: &Instruction) -> Option<Encoded> {
    let parts = &Parts::of(instruction);
    require!(!parts.has_flaw);
    let entry = target.entry(parts.opcode);
    if let Some(partner) = parts.partner {
        return pair::encode::<false>(target, parts, [entry, target.entry(partner)]);
    }
    let classes = if let Some(plain) = Plain::of(instruction) { plain.classes } else { ClassBits::of::<false>(parts) };
    let (is_filled, mut id) = (parts.dialect.is_filled(target), entry.row());
    loop {
        let row = some!(id.full::<false>(is_filled));
        match apply::<false>(target, parts, &classes, entry.op(), &row) {
            Verdict::Encoded(encoded) => return Some(encoded),
            Verdict::Refused => id = row.row.next(),
            Verdict::Unsure => return None,
        }
    }
}

/// Tries to encode the instruction with one row. No slot may be stray (see `instruction::slot`).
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

/// Whether the row's shape accepts operands of these classes, and these stored modifiers.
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
    let ([a, b, c, d, e, ..], flags) = (parts.slots, classes.flags());
    let (slots, FullRow { packer, layout, sources, .. }) = ([a, b, c, d, e], row);
    require!(if FOLDS {
        scalar_count(classes.lanes & lanes_of(sources.on_bus)) as u8 + sources.implicit <= sources.limit
    } else {
        flags & row.row.declines & SCALAR_COUNT_FLAGS == 0 || bus_count(&[(slots, sources)]) <= sources.limit
    });

    let mut number = offset_in(parts.modifier_bits() & offset_bits(layout.stored_number as i32));
    if layout.stored_number == 0 && packer.number_mask != 0 {
        number = parts.words[1] as i32;
    }
    if let Some(syntax) = layout.packing
        && flags & target.declines & DIALECT_FLAGS != 0
    {
        require!(number >= 0);
        number = some!(translate(syntax.get(), number as u32, parts.dialect, target)) as i32;
    }
    require!(packer.holds(number) & (number & ((1 << layout.number_scale) - 1) == 0));
    let fields = Fields { slots, flags, stored: parts.modifiers, number: number >> layout.number_scale };
    let bits = some!(place::<FOLDS>(target, fields, op, row));
    Some(Encoded::with_literal(bits, packer.words, some!(literal(target, parts, flags, sources))))
}

/// The values for the fields of an instruction, or of half of a pair.
#[derive(Clone, Copy)]
pub(super) struct Fields {
    pub slots: [Slot; LANES],
    /// The flags of the slots' class bits.
    pub flags: u64,
    /// The modifiers, as the instruction stores them.
    pub stored: [u64; 2],
    pub number: i32,
}

/// Moves each value to its field, and returns the instruction's words without the literal.
#[inline(always)]
pub(super) const fn place<const FOLDS: bool>(
    target: &Target,
    fields: Fields,
    op: u16,
    row: &FullRow,
) -> Option<[u64; 2]> {
    let (Fields { mut slots, flags, stored, number }, FullRow { packer, layout, moves, .. }) = (fields, row);
    let all_stored = stored[0] as u128 | (stored[1] as u128) << 64;
    require!(target.passes(flags, row) & (all_stored & !moves.movable & !moves.required == 0));
    if flags & target.declines & flag::RENUMBERED != 0 {
        unrolled!(slot in [0, 1, 2, 3, 4] => { slots[slot] = some!(renumbered(slots[slot], target)) });
    }
    let (two, third) = packer.fields(codes(&slots, packer), number);
    let mut words = if layout.first_word == 0 { [two, third as u64] } else { [two << 32, two >> 32] };
    words[0] += packer.frame(op);
    if flags & flag::UNUSUAL != 0 {
        unrolled!(slot in [0, 1, 2, 3, 4] => {
            if slots[slot].is_high_half() {
                let bit = layout.halves[slot].0;
                words[bit as usize / 64 % 2] |= 1 << (bit % 64);
            }
        });
    }
    if FOLDS || all_stored != 0 {
        each!(it in moves.moves => { it.to_words(&stored, &mut words) });
    }
    Some(words)
}

/// If the slot is a common named register, replaces its selector with the target's.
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

/// Expands a mask with one bit per operand into a mask of those operands' whole lanes.
#[inline(always)]
pub(super) const fn lanes_of(operands: u8) -> u64 {
    let mut lanes = 0;
    unrolled!(slot in [0, 1, 2, 3, 4] => { lanes |= (operands as u64 >> slot & 1) << (slot * LANE_BITS) });
    lanes * lane::ANYTHING as u64
}

/// Counts the distinct scalar values that an instruction or a pair reads. It may overcount, but never undercounts.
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
