//! The printer's fast path. It prints a mnemonic and its leading operands without branching on their kinds.
//!
//! It always writes the precomputed text of four operands, and then cuts the line at the first that was wrong.

use super::{
    pieces::{self, HIGH_HALF, INLINE, NO_PIECES, Piece, Quirks, WHOLE_VGPR},
    writer::Line,
};
use crate::{
    instruction::{ABS, NEG, Parts, SEXT},
    isa::{self, BY_OPERANDSID, Form, Number, Shape},
};

const SLOTS: usize = 4;

/// For each operand list and each position in it, the quirks that stop the fast path there.
static STOPS: [[Quirks; SLOTS]; BY_OPERANDSID.len()] = {
    let mut stops = [[Quirks::MAX; SLOTS]; BY_OPERANDSID.len()];
    each!(index, operands in &BY_OPERANDSID => {
        each!(slot, place in operands.places() => {
            let place = place.get();
            if slot == SLOTS || place.hidden || !place.comma {
                break;
            }
            let is_splat = matches!(place.number, Number::SplatFloat16);
            stops[index][slot] = NO_PIECES | (WHOLE_VGPR * place.half.exists() as u8) | (INLINE * is_splat as u8);
        });
    });
    stops
};

/// For each form, an empty piece and its suffix, indexed by `has_suffix`. `None` if any suffix is too long.
const SUFFIXES: &Option<[[Piece<16>; 2]; Form::ALL.len()]> = &suffixes();

const fn suffixes() -> Option<[[Piece<16>; 2]; Form::ALL.len()]> {
    let mut suffixes = [[Piece::EMPTY; 2]; Form::ALL.len()];
    each!(index, form in Form::ALL => { suffixes[index][1] = some!(Piece::EMPTY.with_text(form.info().suffix)) });
    Some(suffixes)
}

/// Writes a mnemonic at the start of `line`, and returns its length, or `None` if it is too long. This does not handle
/// the mnemonics of dual-issue pairs.
#[inline(always)]
pub(super) fn mnemonic(line: &mut Line, number: u16, shape: &Shape) -> Option<usize> {
    let (span, suffix) =
        (isa::mnemonic_span(number), &SUFFIXES.as_ref()?[shape.form as usize][usize::from(shape.has_suffix)]);
    let (name, len) = (isa::MNEMONICS.as_bytes().get(span.start..)?.first_chunk::<32>()?, span.end - span.start);
    if len > name.len() {
        return None;
    }
    line[..32].copy_from_slice(name);
    line[len..][..16].copy_from_slice(&suffix.0);
    Some(len + suffix.len())
}

/// The maximum length of the line before the operands.
pub(super) const MAX_START: usize = 63;

pub(super) struct Printed {
    pub len: usize,
    pub operands: usize,
    pub may_have_high_half: bool,
}

#[inline(always)]
pub(super) fn operands(line: &mut Line, start: usize, instruction: &Parts, shape: &Shape, base: usize) -> Printed {
    let (mut ends, mut len, mut quirks) = ([start; SLOTS + 1], start % (MAX_START + 1), 0);
    unrolled!(index in [0, 1, 2, 3] => {
        let (head, tail, its_quirks) = pieces::of(instruction.slots[base + index]);
        // The first operand has no comma before it.
        let skipped = usize::from(index == 0);
        line[len..][..16 - skipped].copy_from_slice(&head.0[skipped..]);
        len += head.len().wrapping_sub(skipped) % 16;
        line[len..][..8].copy_from_slice(&tail.0);
        len += tail.len();
        (ends[index + 1], quirks) = (len, quirks | u32::from(its_quirks) << (8 * index));
    });
    let stored = instruction.modifiers[0] >> base;
    let modified = (stored / NEG) | (stored / ABS) | (stored / SEXT) | 1 << SLOTS;
    let stopped = quirks & u32::from_le_bytes(STOPS[shape.operands as usize]);
    let operands = (stopped.trailing_zeros() / 8).min(modified.trailing_zeros()) as usize;
    Printed { len: ends[operands], operands, may_have_high_half: quirks & u32::from_le_bytes([HIGH_HALF; SLOTS]) != 0 }
}
