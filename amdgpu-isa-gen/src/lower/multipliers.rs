//! Turns a layout into the multipliers of the core. A multiplication by a power of two is quicker
//! than a shift by a variable, and one by a sum of them moves several bits at once.

use super::{
    flags::{FIRST_ABS, FIRST_NEG, MULTIPLIED},
    lanes,
    layout::{CodeField, Layout},
    moves::{self, Moves},
};

/// The encoder works out its tail this many bits too high, so that it can also move a code down.
pub const TAIL_SHIFT: u8 = 1;
/// The decoder moves each code to this bit of a product, and the flags of `neg` and `abs` to the other.
pub const CODE_SHIFT: u8 = 51;
pub const GATHER_SHIFT: u8 = 50;
/// The decoder shifts the words down by this before it gathers `neg` and `abs`.
pub const SHIFT_BEFORE_GATHER: u8 = 8;
/// The decoder puts the third word's first byte here, in place of the first word's opcode.
pub const THIRD_WORD_AT: u8 = CODE_SHIFT;

/// How the core moves `neg` and `abs` between an instruction's flags and its words.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct SourceModifiers {
    /// The flags that it can move, and their bits in the words.
    pub flags: u64,
    pub bits: u64,
    pub scatter: u64,
    pub gather: u64,
}

/// What the encoder multiplies by. Each operand and the number have a mask and a shift.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Packer {
    pub words: u8,
    pub bits: u64,
    pub op_at: Option<u8>,
    /// The first four operands, and then the tail's.
    pub codes: [(u64, u8); lanes::COUNT],
    /// The tail is the one operand that is the fifth, moves down, or is in the third word.
    pub tail_slot: usize,
    pub is_tail_in_third_word: bool,
    /// It goes with the tail.
    pub number: (u64, u8),
    pub range: (i64, i64),
    pub source_modifiers: SourceModifiers,
}

/// What the decoder multiplies by, once it has swapped the two words that hold the operands.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Unpacker<'i> {
    pub form: &'i str,
    pub words: u8,
    pub bits: u64,
    /// Where the words must agree with `bits`, unless there are modifiers to move.
    pub settled: u128,
    pub codes: [(u64, u8); lanes::COUNT],
    pub has_third_word_operand: bool,
    pub number: CodeField,
    pub is_signed: bool,
    pub is_immediate: bool,
    pub is_packed: bool,
    pub source_modifiers: SourceModifiers,
}

/// The layout's operands, with their bits counted from the first word that holds one.
fn operands(layout: &Layout) -> impl Iterator<Item = (usize, CodeField)> {
    let present = layout.codes.into_iter().enumerate().filter(|(_, field)| field.width > 0);
    present.map(|(slot, field)| (slot, CodeField { at: field.at - 32 * layout.first_word(), ..field }))
}

impl Packer {
    /// None if the layout has more that is out of the ordinary than the tail can carry.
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
        // A number that its field holds divided comes here divided.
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
    /// None if an operand is out of a multiplication's reach, or if no mask says whether the number is in range.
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
    /// It moves nothing if the products would run into each other.
    pub fn new(moves: &Moves) -> Self {
        let mut pairs = Vec::new();
        for slot in 0..lanes::COUNT as u8 {
            for (stored, flag) in [(moves::NEG, FIRST_NEG), (moves::ABS, FIRST_ABS)] {
                pairs.extend(moves.destination(stored + slot).map(|at| (flag + slot, at)));
            }
        }
        if pairs.is_empty() { Self::default() } else { Self::of_pairs(&pairs).unwrap_or_default() }
    }

    /// Each pair is a flag and its bit in the words.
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

/// What to multiply by, so that each pair's first bit lands on its second. None unless the
/// `observed` bits of the product get nothing else, whichever of the `inputs` are set.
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
