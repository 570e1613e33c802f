//! Turns a layout into the multipliers with which the core moves fields. Multiplying by a power of two is faster than
//! shifting by a variable, and multiplying by a sum of such powers moves several bits at once.

use super::{
    flags::{FIRST_ABS, FIRST_NEG, MULTIPLIED},
    lanes,
    layout::{CodeField, Layout},
    moves::{self, Moves},
};

/// The encoder computes the tail (see `Packer`) this many bits too high and then shifts it back, so that a
/// multiplication can also move a code to a lower position.
pub const TAIL_SHIFT: u8 = 1;
/// The decoder's multiplications move each code to bit `CODE_SHIFT`, and the `neg` and `abs` flags to `GATHER_SHIFT`.
pub const CODE_SHIFT: u8 = 51;
pub const GATHER_SHIFT: u8 = 50;
/// The decoder shifts the words right by this many bits before it gathers `neg` and `abs`.
pub const SHIFT_BEFORE_GATHER: u8 = 8;
/// The decoder copies the third word's first byte to this bit position, overwriting the first word's opcode.
pub const THIRD_WORD_AT: u8 = CODE_SHIFT;

/// The masks and multipliers that move `neg` and `abs` between an instruction's flags and its machine code.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct SourceModifiers {
    /// A mask of the flags that can be moved, and a mask of their bits in the machine code.
    pub flags: u64,
    pub bits: u64,
    pub scatter: u64,
    pub gather: u64,
}

/// The encoder's multipliers. Each operand and the number have a mask and a shift.
///
/// The *tail* is the one operand that needs extra steps, because it is the fifth, must be shifted right, or lies in the
/// third word.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Packer {
    pub words: u8,
    pub bits: u64,
    pub op_at: Option<u8>,
    /// The mask and shift of the first four operands, and then of the tail.
    pub codes: [(u64, u8); lanes::COUNT],
    pub tail_slot: usize,
    pub is_tail_in_third_word: bool,
    /// The number is added to the tail, so both must be in the first two words or both in the third.
    pub number: (u64, u8),
    pub range: (i64, i64),
    pub source_modifiers: SourceModifiers,
}

/// The decoder's multipliers. They apply after it has swapped the two words that hold the operands.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Unpacker<'i> {
    pub form: &'i str,
    pub words: u8,
    pub bits: u64,
    /// A mask of the bits that must equal `bits`, unless there are modifiers to move.
    pub settled: u128,
    pub codes: [(u64, u8); lanes::COUNT],
    pub has_third_word_operand: bool,
    pub number: CodeField,
    pub is_signed: bool,
    pub is_immediate: bool,
    pub is_packed: bool,
    pub source_modifiers: SourceModifiers,
}

/// Returns the slot and field of each encoded operand, with bit positions relative to `Layout::first_word`.
fn operands(layout: &Layout) -> impl Iterator<Item = (usize, CodeField)> {
    let present = layout.codes.into_iter().enumerate().filter(|(_, field)| field.width > 0);
    present.map(|(slot, field)| (slot, CodeField { at: field.at - 32 * layout.first_word(), ..field }))
}

impl Packer {
    /// Returns `None` if several operands would have to be the tail, or if the tail and the number do not fit.
    pub fn new(layout: &Layout, source_modifiers: SourceModifiers) -> Option<Self> {
        const TAIL: usize = lanes::COUNT - 1;
        let Layout { words, bits, op_at, number, .. } = *layout;
        let range = (number.min, number.max);
        let mut all = Self { words, bits, op_at, range, source_modifiers, ..Self::default() };
        let mut tail = None;
        for (slot, field) in operands(layout) {
            if slot < TAIL && field.from <= field.at && field.at < 64 {
                all.codes[slot] = (field.mask(), field.at - field.from);
            } else if tail.replace(field).is_none() && layout.first_word() == 0 {
                (all.codes[TAIL], all.tail_slot) = (in_tail(field)?, slot);
            } else {
                return None;
            }
        }
        // If the field omits the number's low bits, the runtime shifts them out before it multiplies.
        let number = Some(CodeField { from: 0, ..number.field }).filter(|field| field.width > 0);
        if let Some(field) = number {
            all.number = in_tail(field)?;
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

impl<'i> Unpacker<'i> {
    /// Returns `None` if no multiplication can move an operand into place, or no mask can check the number's range.
    pub fn new(form: &'i str, layout: &Layout, source_modifiers: SourceModifiers) -> Option<Self> {
        let (number, has_third_word_operand) = (layout.number, operands(layout).any(|(_, field)| field.at >= 64));
        let mut codes = [(0, 0); lanes::COUNT];
        for (slot, field) in operands(layout) {
            let at = match field.at {
                64.. if field.at + field.width <= 72 => THIRD_WORD_AT + (field.at - 64),
                64.. => return None,
                at if has_third_word_operand && (at ^ 32) + field.width > THIRD_WORD_AT => return None,
                at => at ^ 32,
            };
            codes[slot] = (field.mask(), (CODE_SHIFT + field.from).checked_sub(at)?);
        }
        let largest = (number.max >> number.field.from) as u64;
        let (is_signed, all) = (number.min < 0 && largest < number.field.ones(), number.field.ones());
        let fills_field = if is_signed { (number.min, largest) == (-1 - number.max, all / 2) } else { number.min <= 0 };
        (fills_field && largest & (largest + 1) == 0).then_some(())?;
        let too_large = if is_signed { 0 } else { u128::from(all & !largest) << number.field.at };
        Some(Self {
            form,
            words: layout.words,
            bits: layout.bits,
            settled: layout.settled & !u128::from(source_modifiers.bits) | too_large,
            codes,
            has_third_word_operand,
            number: number.field,
            is_signed,
            is_immediate: number.field.width > 0 && number.stored == 0,
            is_packed: number.packing.is_some(),
            source_modifiers,
        })
    }
}

impl SourceModifiers {
    /// The result moves no flags if the partial products of the multiplication would overlap.
    pub fn new(moves: &Moves) -> Self {
        let mut pairs = Vec::new();
        for slot in 0..lanes::COUNT as u8 {
            for (stored, flag) in [(moves::NEG, FIRST_NEG), (moves::ABS, FIRST_ABS)] {
                pairs.extend(moves.destination(stored + slot).map(|at| (flag + slot, at)));
            }
        }
        if pairs.is_empty() { Self::default() } else { Self::of_pairs(&pairs).unwrap_or_default() }
    }

    /// Each pair is the position of a flag and the position of its bit in the machine code.
    fn of_pairs(pairs: &[(u8, u8)]) -> Option<Self> {
        let (mut flags, mut bits, mut back) = (0, 0, Vec::new());
        for &(flag, at) in pairs {
            flags |= 1 << flag;
            bits |= 1u64.checked_shl(at.into())?;
            back.push((at.checked_sub(SHIFT_BEFORE_GATHER)?, flag + GATHER_SHIFT));
        }
        let scatter = multiplier(pairs, (1 << MULTIPLIED) - 1, bits)?;
        let gather = multiplier(&back, bits >> SHIFT_BEFORE_GATHER, u64::MAX << GATHER_SHIFT)?;
        Some(Self { flags, bits, scatter, gather })
    }
}

/// Returns a multiplier that moves each pair's first bit position to its second. Returns `None` if some combination of
/// the `inputs` bits could cause a carry, or set any other of the product's `observed` bits.
fn multiplier(pairs: &[(u8, u8)], mut inputs: u64, observed: u64) -> Option<u64> {
    let mut multiplier = 0u64;
    for (from, to) in pairs {
        multiplier |= 1 << to.checked_sub(*from)?;
    }
    let mut landed = 0;
    while inputs != 0 {
        let from = inputs.trailing_zeros() as u8;
        let product = multiplier << from;
        let meant = pairs.iter().find(|pair| pair.0 == from).map_or(0, |pair| 1 << pair.1);
        if product & landed != 0 || product & observed != meant {
            return None;
        }
        landed |= product;
        inputs &= inputs - 1;
    }
    Some(multiplier)
}
