//! The rows of the fast core: a common shape, boiled down by the generator to masks and multipliers.
//!
//! An instruction has class bits (see [`lane`] and [`flag`]), and a row has masks of those that it cannot take.
#![allow(dead_code, reason = "not every generation needs each")]

use super::{
    Bit, DETAILS, Form, LayoutId, MovesId, Packer, PackerId, PairingId, Requirement, RequirementId, RowId, SelectorsId,
    SourcesId, SyntaxId, UnpackerId, flag, lane,
};

/// The operands that have class bits.
pub(crate) const LANES: usize = 5;
pub(crate) const LANE_BITS: usize = lane::ANYTHING.count_ones() as usize;
/// One for each value of a nine-bit field.
pub(crate) const SELECTORS_PER_TABLE: usize = 512;
/// The flags of `abs` and `neg` on each of the operands.
pub(crate) const SOURCE_MODIFIER_FLAGS: u64 = ((1 << LANES) - 1) * (flag::ABS | flag::NEG);
pub(crate) const SCALAR_COUNT_FLAGS: u64 = flag::DIALECT - flag::NO_SCALARS;
pub(crate) const DIALECT_FLAGS: u64 = flag::ALWAYS - flag::DIALECT;

/// The class bits, above the lanes, of an instruction that insists on a form. A rare form has those of all the others.
#[inline(always)]
pub(crate) const fn form_lane(form: Option<Form>) -> u8 {
    const BITS: &[u8; Form::ALL.len() + 1] = &{
        let mut bits = [0b111; Form::ALL.len() + 1];
        bits[Form::Standard as usize] = 0b001;
        bits[Form::E32 as usize] = 0b010;
        bits[Form::E64 as usize] = 0b100;
        bits[Form::ALL.len()] = 0;
        bits
    };
    let index = if let Some(form) = form { form as usize } else { Form::ALL.len() };
    BITS[index]
}

#[inline(always)]
pub(crate) const fn form_bits(form_lane: u8) -> u64 {
    (form_lane as u64) << (LANES * LANE_BITS)
}

pub(crate) const FORM_BITS: u64 = form_bits(0b111);

/// The lanes that a row rejects, given its form and what each of its operands may have.
pub(crate) const fn all_but(form: Form, operands: &[u16]) -> u64 {
    let mut rejects = FORM_BITS & !form_bits(form_lane(Some(form)));
    each!(slot, takes in operands => { rejects |= ((lane::ANYTHING & !*takes) as u64) << (slot * LANE_BITS) });
    rejects
}

/// The flags that every row declines, but for those of the source modifiers that it can move.
pub(crate) const fn all_but_source_modifiers(movable: u64) -> u64 {
    flag::ODD_TUPLE
        | flag::HIGH_SCALAR
        | flag::RENUMBERED
        | flag::UNUSUAL
        | DIALECT_FLAGS
        | SOURCE_MODIFIER_FLAGS & !movable
}

pub(crate) const fn more_scalars_than(most: u32) -> u64 {
    (flag::DIALECT - 1) & !((flag::NO_SCALARS << (most + 1)) - 1)
}

/// Which flags a generation has to decline, whatever its chips' features.
pub(crate) struct CoreLimits {
    pub has_high_scalars: bool,
    pub has_stored_selectors: bool,
    /// Those of its rows, each with its flag's distance from `flag::REQUIREMENT`.
    pub requirements: &'static [(RequirementId, u8)],
}

/// All that the encoder's core needs of a row. The rest is in its [`Details`].
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub(crate) struct Row {
    /// In wave32 and in wave64, the bits of the lanes and of the form with which the next row is to be tried.
    pub rejects: [u64; 2],
    /// The flags with which the core leaves the instruction to a longer path, if the target declines them too.
    pub declines: u64,
    /// Indexing this with a test's result picks a row with no branch.
    pub own_and_next: [RowId; 2],
    /// With zero in the unused fields, and with the filler.
    pub packers: [PackerId; 2],
}

impl Row {
    /// It ends every chain, and takes nothing.
    pub const NONE: Self =
        Self { rejects: [0; 2], declines: u64::MAX, own_and_next: [RowId::None; 2], packers: [PackerId::None; 2] };

    #[inline(always)]
    pub const fn next(&self) -> RowId {
        self.own_and_next[1]
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Details {
    pub unpacker: UnpackerId,
    pub selectors: SelectorsId,
    pub layout: LayoutId,
    pub moves: MovesId,
    pub sources: SourcesId,
    pub pairing: PairingId,
    pub requires: RequirementId,
}

impl Details {
    pub const NONE: Self = Self {
        unpacker: UnpackerId::None,
        selectors: SelectorsId::None,
        layout: LayoutId::None,
        moves: MovesId::None,
        sources: SourcesId::None,
        pairing: PairingId::None,
        requires: RequirementId::None,
    };
}

/// A row with what its ids stand for.
#[derive(Clone, Copy)]
pub(crate) struct FullRow {
    pub row: &'static Row,
    pub packer: &'static Packer,
    pub layout: &'static Layout,
    pub moves: &'static Moves,
    pub sources: &'static Sources,
    pub pairing: &'static Pairing,
    pub requires: &'static Requirement,
}

impl RowId {
    #[inline(always)]
    pub(crate) const fn details(self) -> &'static Details {
        static STORED: [Details; DETAILS.len()] = *DETAILS;
        &STORED[self as usize]
    }

    /// With `FOLDS`, a constant id gives constants, and links no table.
    #[inline(always)]
    pub(crate) const fn full<const FOLDS: bool>(self, is_filled: bool) -> Option<FullRow> {
        macro_rules! by {
            ($get:ident, $details:expr) => {{
                let (row, it) = (self.$get(), $details);
                let (packer, layout, moves) =
                    (row.packers[is_filled as usize].$get(), it.layout.$get(), it.moves.$get());
                let (sources, pairing, requires) = (it.sources.$get(), it.pairing.$get(), it.requires.$get());
                FullRow { row, packer, layout, moves, sources, pairing, requires }
            }};
        }
        require!(!matches!(self, Self::None));
        Some(if FOLDS { by!(folded, &DETAILS[self as usize]) } else { by!(get, self.details()) })
    }
}

/// What the longer paths need to know about a shape's fields, beyond its multipliers.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    /// The bits of the first two words that tell the shape from the opcode's others.
    pub fixed: u64,
    /// The multipliers count an operand's bits from this word, which is 0 or 1.
    pub first_word: u8,
    pub halves: [Bit; LANES],
    /// The number's bits among those that store `offset`. There are none if it is the immediate.
    pub stored_number: u32,
    /// Its field holds it divided by two to this power.
    pub number_scale: u8,
    /// The immediate's syntax, if generations pack it differently.
    pub packing: Option<SyntaxId>,
}

impl Layout {
    pub const NONE: Self =
        Self { fixed: 0, first_word: 0, halves: [Bit::NONE; LANES], stored_number: 0, number_scale: 0, packing: None };
}

/// How modifiers get from an instruction's storage to its words. Each mask is of stored bits.
#[derive(Clone, Copy)]
pub(crate) struct Moves {
    /// The shape has a place for these.
    pub allowed: u128,
    /// These must be set, and are among the shape's fixed bits.
    pub required: u128,
    /// The moves or the layout's number take care of these.
    pub movable: u128,
    pub moves: &'static [Move],
}

impl Moves {
    pub const NONE: Self = Self { allowed: 0, required: 0, movable: 0, moves: &[] };
}

/// Bits that all go the same distance, from one half of the storage to one half of the words.
pub(crate) struct Move {
    mask: u64,
    rotation: u8,
    is_from_high_half: bool,
    is_to_high_half: bool,
}

/// The bits of `mask`, from bit `from` of the storage to bit `at` of the words.
pub(crate) const fn moving(mask: u64, from: u8, at: u8) -> Move {
    let rotation = at.wrapping_sub(from) % 64;
    Move { mask: mask << (from % 64), rotation, is_from_high_half: from >= 64, is_to_high_half: at >= 64 }
}

impl Move {
    #[inline(always)]
    pub const fn to_words(&self, stored: &[u64; 2], words: &mut [u64; 2]) {
        let moved = (stored[self.is_from_high_half as usize] & self.mask).rotate_left(self.rotation as u32);
        if self.is_to_high_half { words[1] ^= moved } else { words[0] ^= moved }
    }

    /// Takes its bits out of the words.
    #[inline(always)]
    pub const fn to_storage(&self, words: &mut [u64; 2], stored: &mut [u64; 2]) {
        let half = &mut words[self.is_to_high_half as usize];
        let moved = half.rotate_right(self.rotation as u32) & self.mask;
        *half ^= moved.rotate_left(self.rotation as u32);
        stored[self.is_from_high_half as usize] |= moved;
    }
}

/// What the constant bus and a literal's size depend on. Each mask has a bit for each operand.
#[derive(Clone, Copy)]
pub(crate) struct Sources {
    /// How many scalar values the instruction may read, and how many it reads that no operand names.
    pub limit: u8,
    pub implicit: u8,
    pub on_bus: u8,
    /// Those that the encoding implies, and those that are wider than a register.
    pub implied: u8,
    pub wide: u8,
    /// Those that can be a 64-bit literal.
    pub long_literals: u8,
}

impl Sources {
    pub const NONE: Self = Self { limit: u8::MAX, implicit: 0, on_bus: 0, implied: 0, wide: 0, long_literals: 0 };
}

/// What a row has to do with dual issue.
#[derive(Clone, Copy)]
pub(crate) struct Pairing {
    /// Whether the row is itself half of a pair.
    pub half: Option<PairHalf>,
    /// In an opcode's first row, its rows as the first half and as the second, in VOPD and then in VOPD3.
    pub rows: [[RowId; 2]; 2],
    /// Which of the two forms it is first tried in.
    pub preferred: Option<u8>,
}

impl Pairing {
    pub const NONE: Self = Self { half: None, rows: [[RowId::None; 2]; 2], preferred: None };
}

/// What the bank rules need to know about half of a pair.
#[derive(Clone, Copy)]
pub(crate) struct PairHalf {
    /// The operand that is read through each port.
    pub ports: [Option<u8>; 3],
    pub is_wide: bool,
    pub shares_sources: bool,
    pub has_free_banks: bool,
}
