//! Encodes an instruction whose opcode and target are compile-time constants.
//!
//! Every table here is a `const`, and every function is inlined. The opcode's rows therefore fold into shifts and range
//! checks, and an instruction that they decline goes straight to the opcode's own generated encoders.

use super::{
    Encoded,
    by_row::{self, Verdict},
    generated::encode_in_family,
    pair,
    search::{Candidates, Request},
};
use crate::{
    instruction::{ClassBits, Fault, Parts},
    isa::{ENTRIES, Entry, LINKED_SHAPES, Opcode},
    legality::EncodeError,
    target::Target,
};

#[inline(always)]
pub(super) const fn encode(target: Target, parts: Parts) -> Result<Encoded, EncodeError> {
    if let Some(encoded) = by_rows(&target, &parts) {
        return Ok(encoded);
    }
    let (shapes, family) = LINKED_SHAPES[parts.opcode.folding_shapes(target.column()) as usize];
    let first = Candidates { op: entry(&target, parts.opcode).op(), shapes };
    let second = match parts.partner {
        Some(partner) => {
            let (shapes, _) = LINKED_SHAPES[partner.folding_shapes(target.column()) as usize];
            Candidates { op: entry(&target, partner).op(), shapes }
        }
        None => Candidates::NONE,
    };
    core::hint::cold_path();
    let modifiers = parts.last_opcode().folding_interface().modifiers;
    let request = Request { target, parts: parts.copied(), modifiers, first, second };
    match encode_in_family(family, &request) {
        Ok(pairs) => Ok(Encoded::from_pairs(pairs)),
        Err(failure) => Err(failure.error),
    }
}

#[inline(always)]
const fn entry(target: &Target, opcode: Opcode) -> Entry {
    ENTRIES[target.column()][opcode as usize]
}

/// Tries the first two rows with no loop, so that constants fold all the way through.
#[inline(always)]
pub(crate) const fn by_rows(target: &Target, parts: &Parts) -> Option<Encoded> {
    // This is the only condition that depends on register numbers, so the remaining checks fold to constants.
    require!(!parts.has_flaw);
    let mut sound = Parts { fault: Fault::None.stored(), ..parts.copied() };
    unrolled!(slot in [0, 1, 2, 3, 4, 5, 6, 7] => { sound.slots[slot] = parts.slots[slot].assumed_sound() });

    let first = entry(target, parts.opcode);
    if let Some(partner) = parts.partner {
        return pair::encode::<true>(target, &sound, [first, entry(target, partner)]);
    }
    let (classes, is_filled) = (ClassBits::of::<false>(&sound), parts.dialect.is_filled(target));
    let row = some!(first.row().full::<true>(is_filled));
    match by_row::apply::<true>(target, &sound, &classes, first.op(), &row) {
        Verdict::Encoded(encoded) => Some(encoded),
        Verdict::Unsure => None,
        Verdict::Refused => {
            match by_row::apply::<true>(
                target,
                &sound,
                &classes,
                first.op(),
                &some!(row.row.next().full::<true>(is_filled)),
            ) {
                Verdict::Encoded(encoded) => Some(encoded),
                _ => None,
            }
        }
    }
}
