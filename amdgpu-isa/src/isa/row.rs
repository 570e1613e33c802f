//! The rows of the core. The generator reduces each common shape to a row of masks and multipliers.
//!
//! An instruction has class bits (see [`lane`] and [`flag`]), and a row has masks of the bits that it cannot handle. An
//! opcode's rows form a chain. If a row *rejects* an instruction, the next row is tried. If it *declines* the
//! instruction, a slower path takes over.
#![allow(dead_code, reason = "not every generation needs each")]

use super::{
    Bit, DETAILS, Form, LayoutId, MovesId, Packer, PackerId, PairingId, Requirement, RequirementId, RowId, SelectorsId,
    SourcesId, SyntaxId, UnpackerId, flag, lane,
};

/// The number of operands that have class bits.
pub(crate) const LANES: usize = 5;
pub(crate) const LANE_BITS: usize = lane::ANYTHING.count_ones() as usize;
/// A selector table has one entry for each value of a nine-bit field.
pub(crate) const SELECTORS_PER_TABLE: usize = 512;
/// The `abs` and `neg` flags of all the operands.
pub(crate) const SOURCE_MODIFIER_FLAGS: u64 = ((1 << LANES) - 1) * (flag::ABS | flag::NEG);
pub(crate) const SCALAR_COUNT_FLAGS: u64 = flag::DIALECT - flag::NO_SCALARS;
pub(crate) const DIALECT_FLAGS: u64 = flag::ALWAYS - flag::DIALECT;

/// The three class bits, above the lanes, that record which form an instruction requires. A rare form sets all three,
/// so that the rows of the common forms reject it.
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

/// Returns the class bits that a row rejects, given its form and the lane bits that each operand may have.
pub(crate) const fn all_but(form: Form, operands: &[u16]) -> u64 {
    let mut rejects = FORM_BITS & !form_bits(form_lane(Some(form)));
    each!(slot, takes in operands => { rejects |= ((lane::ANYTHING & !*takes) as u64) << (slot * LANE_BITS) });
    rejects
}

/// Returns the flags that every row declines, except for the source modifiers in `movable`, which this row can encode.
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

/// The data that decides which flags a generation's targets decline.
pub(crate) struct CoreLimits {
    pub has_high_scalars: bool,
    pub has_stored_selectors: bool,
    /// The requirements of the generation's rows, each with the bit offset of its flag from `flag::REQUIREMENT`.
    pub requirements: &'static [(RequirementId, u8)],
}

/// The part of a row that the encoder's core needs. The rest is in the row's [`Details`].
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub(crate) struct Row {
    /// The lane and form bits that send an instruction on to the next row, for wave32 and for wave64.
    pub rejects: [u64; 2],
    /// The flags that make the core leave an instruction to a slower path, if the target declines them too.
    pub declines: u64,
    /// This row and the next in the chain. Indexing with the result of a test picks one without a branch.
    pub own_and_next: [RowId; 2],
    /// The packer that writes zero in unused fields, and the one that writes the filler (see `Frame`).
    pub packers: [PackerId; 2],
}

impl Row {
    /// The row that ends every chain. It declines every instruction.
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

/// A row whose ids have been resolved to references.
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

    /// Resolves the row's ids. With `FOLDS` it reads `const` tables, so a constant id folds and links no table.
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

/// What the `by_row` paths need to know about a shape's fields, in addition to its multipliers.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    /// A mask of the bits in the first two words that distinguish this shape from the opcode's other shapes.
    pub fixed: u64,
    /// The multipliers measure operand positions from the start of this word, which is 0 or 1.
    pub first_word: u8,
    pub halves: [Bit; LANES],
    /// The stored bits of `offset` that hold the number (see `Packer`), or 0 if the number is the immediate.
    pub stored_number: u32,
    /// The number's field stores it shifted right by this many bits.
    pub number_scale: u8,
    /// The immediate's syntax, if generations pack it differently.
    pub packing: Option<SyntaxId>,
}

impl Layout {
    pub const NONE: Self =
        Self { fixed: 0, first_word: 0, halves: [Bit::NONE; LANES], stored_number: 0, number_scale: 0, packing: None };
}

/// How modifiers move from an instruction's storage to the machine code. The masks select bits of the storage.
#[derive(Clone, Copy)]
pub(crate) struct Moves {
    /// The bits that the shape can encode.
    pub allowed: u128,
    /// The bits that must be set. The shape's fixed bits already encode them.
    pub required: u128,
    /// The bits that `moves` or the layout's number encodes.
    pub movable: u128,
    pub moves: &'static [Move],
}

impl Moves {
    pub const NONE: Self = Self { allowed: 0, required: 0, movable: 0, moves: &[] };
}

/// Bits that all move by the same distance, from one 64-bit half of the storage to one half of the machine code.
pub(crate) struct Move {
    mask: u64,
    rotation: u8,
    is_from_high_half: bool,
    is_to_high_half: bool,
}

/// Returns a move of the bits in `mask`, from bit `from` of the storage to bit `at` of the machine code.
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

    /// Copies the move's bits into `stored`, and clears them in `words`.
    #[inline(always)]
    pub const fn to_storage(&self, words: &mut [u64; 2], stored: &mut [u64; 2]) {
        let half = &mut words[self.is_to_high_half as usize];
        let moved = half.rotate_right(self.rotation as u32) & self.mask;
        *half ^= moved.rotate_left(self.rotation as u32);
        stored[self.is_from_high_half as usize] |= moved;
    }
}

/// The data for checking the constant bus and the size of a literal. Each mask has a bit for each operand.
#[derive(Clone, Copy)]
pub(crate) struct Sources {
    /// The instruction may read `limit` scalar values, and reads `implicit` of them without naming an operand.
    pub limit: u8,
    pub implicit: u8,
    pub on_bus: u8,
    /// `implied` marks the operands that the encoding implies, and `wide` marks those wider than one register.
    pub implied: u8,
    pub wide: u8,
    /// The operands that can be a 64-bit literal.
    pub long_literals: u8,
}

impl Sources {
    pub const NONE: Self = Self { limit: u8::MAX, implicit: 0, on_bus: 0, implied: 0, wide: 0, long_literals: 0 };
}

/// A row's data for dual issue.
#[derive(Clone, Copy)]
pub(crate) struct Pairing {
    /// Present if the row itself encodes half of a pair.
    pub half: Option<PairHalf>,
    /// The opcode's rows in a pair, indexed by form (VOPD, VOPD3) and then by half. Only its first row has them.
    pub rows: [[RowId; 2]; 2],
    /// The index of the form to try first.
    pub preferred: Option<u8>,
}

impl Pairing {
    pub const NONE: Self = Self { half: None, rows: [[RowId::None; 2]; 2], preferred: None };
}

/// What the bank rules need to know about half of a pair.
#[derive(Clone, Copy)]
pub(crate) struct PairHalf {
    /// For each read port of the register file, the index of the operand that uses it.
    pub ports: [Option<u8>; 3],
    pub is_wide: bool,
    pub shares_sources: bool,
    pub has_free_banks: bool,
}
