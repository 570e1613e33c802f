//! Turns a layout into the multipliers of the core. A multiplication by a power of two is quicker
//! than a shift by a variable, and one by a sum of them moves several bits at once.

use super::{
    flags::{FIRST_ABS, FIRST_NEG, MULTIPLIED},
    lanes,
    layout::{CodeField, Layout},
    moves::{self, Moves},
};

/// The tail is worked out this many bits too high, so that it can also move a code down.
pub const TAIL_SHIFT: u8 = 1;
/// The decoder shifts the words down by this before it multiplies, and the product by the other.
pub const GATHER_SHIFTS: (u8, u8) = (8, 50);

/// How the core moves `neg` and `abs` between an instruction's flags and its words.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct SourceModifiers {
    /// The flags that it can move, and their bits in the words.
    pub flags: u64,
    pub bits: u64,
    pub scatter: u64,
    pub gather: u64,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Multipliers {
    pub words: u8,
    pub bits: u64,
    pub op_at: Option<u8>,
    /// The mask and the shift of each of the first four operands, and then of the tail's.
    pub codes: [(u64, u8); lanes::COUNT],
    /// The tail is the one operand that is the fifth, moves down, or is in the third word.
    pub tail_slot: usize,
    pub is_tail_in_third_word: bool,
    /// The mask and the shift of the number, which goes with the tail.
    pub number: (u64, u8),
    pub range: (i64, i64),
    pub source_modifiers: SourceModifiers,
}

impl Multipliers {
    /// None if the layout has more that is out of the ordinary than the tail can carry.
    pub fn new(layout: &Layout, source_modifiers: SourceModifiers) -> Option<Self> {
        const TAIL: usize = lanes::COUNT - 1;
        let Layout { words, bits, op_at, number, .. } = *layout;
        let range = (number.min, number.max);
        let mut all = Self { words, bits, op_at, range, source_modifiers, ..Self::default() };
        let mut tail = None;
        for (slot, field) in layout.codes.into_iter().enumerate().filter(|(_, field)| field.width > 0) {
            if slot < TAIL && field.from <= field.at && field.at < 64 {
                all.codes[slot] = (field.mask(), field.at - field.from);
            } else if tail.replace(field).is_none() {
                (all.codes[TAIL], all.tail_slot) = (in_tail(field)?, slot);
            } else {
                return None;
            }
        }
        let number = Some(number.field).filter(|field| field.width > 0);
        if let Some(field) = number {
            all.number = in_tail(field).filter(|_| field.from == 0)?;
        }
        let mut sides = [tail, number].into_iter().flatten().map(|field| field.at >= 64);
        all.is_tail_in_third_word = sides.next().unwrap_or(false);
        sides.all(|side| side == all.is_tail_in_third_word).then_some(all)
    }
}

fn in_tail(field: CodeField) -> Option<(u64, u8)> {
    let at = field.at % 64 + TAIL_SHIFT;
    (at + field.width <= 64).then_some((field.mask(), at.checked_sub(field.from)?))
}

impl SourceModifiers {
    /// It moves nothing if the products would run into each other.
    pub fn new(moves: &Moves) -> Self {
        let mut pairs = Vec::new();
        for slot in 0..lanes::COUNT as u8 {
            for (stored, flag) in [(moves::NEG, FIRST_NEG), (moves::ABS, FIRST_ABS)] {
                pairs.extend(moves.destination(stored + slot).map(|at| (flag + slot, at)));
            }
        }
        Self::of_pairs(&pairs).unwrap_or_default()
    }

    /// Each pair is a flag and its bit in the words.
    fn of_pairs(pairs: &[(u8, u8)]) -> Option<Self> {
        let (before, after) = GATHER_SHIFTS;
        let back: Vec<_> = pairs
            .iter()
            .map(|&(flag, at)| Some((at.checked_sub(before).filter(|_| at < 64)?, flag + after)))
            .collect::<Option<_>>()?;
        let (flags, bits) = pairs.iter().fold((0, 0), |(flags, bits), (flag, at)| (flags | 1 << flag, bits | 1 << at));
        let scatter = multiplier(pairs, (1 << MULTIPLIED) - 1, bits)?;
        let gather = multiplier(&back, bits >> before, u64::MAX << after)?;
        Some(Self { flags, bits, scatter, gather })
    }
}

/// What to multiply by, so that each pair's first bit lands on its second. None unless the
/// `observed` bits of the product get nothing else, whichever of the `inputs` are set.
fn multiplier(pairs: &[(u8, u8)], inputs: u64, observed: u64) -> Option<u64> {
    let mut multiplier = 0u64;
    for (from, to) in pairs {
        multiplier |= 1 << to.checked_sub(*from)?;
    }
    let mut landed = 0;
    for from in (0..64).filter(|from| inputs >> from & 1 != 0) {
        let product = multiplier << from;
        let meant = pairs.iter().find(|pair| pair.0 == from).map_or(0, |pair| 1 << pair.1);
        if product & landed != 0 || product & observed != meant {
            return None;
        }
        landed |= product;
    }
    Some(multiplier)
}
