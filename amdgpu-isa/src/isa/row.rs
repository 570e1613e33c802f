//! The rows of the fast core: a common shape, boiled down by the generator to masks and multipliers.
//!
//! An instruction has class bits (see [`lane`] and [`flag`]), and a row has masks of those that it cannot take.
#![allow(dead_code, reason = "not every generation needs each")]

use super::{
    Bit, Form, LayoutId, MovesId, MultipliersId, PairingId, Requirement, RequirementId, RowId, SelectorsId, SourcesId,
    SyntaxId, flag, lane,
};

/// The operands that have class bits.
pub(crate) const LANES: usize = 5;
pub(crate) const LANE_BITS: usize = lane::ANYTHING.count_ones() as usize;
/// One for each value of a nine-bit field.
pub(crate) const SELECTORS_PER_TABLE: usize = 512;
/// The flags of `abs` and `neg` on each of the operands.
pub(crate) const SOURCE_MODIFIER_FLAGS: u64 = ((1 << LANES) - 1) * (flag::ABS | flag::NEG);
pub(crate) const DIALECT_FLAGS: u64 = flag::ALWAYS - flag::DIALECT;

/// The class bits, above the lanes, of an instruction that insists on a form. A rare form has those of all the others.
#[inline(always)]
pub(crate) const fn form_bits(form: Option<Form>) -> u64 {
    const BITS: &[u8; Form::ALL.len() + 1] = &{
        let mut bits = [0b111; Form::ALL.len() + 1];
        bits[Form::Standard as usize] = 0b001;
        bits[Form::E32 as usize] = 0b010;
        bits[Form::E64 as usize] = 0b100;
        bits[Form::ALL.len()] = 0;
        bits
    };
    let index = if let Some(form) = form { form as usize } else { Form::ALL.len() };
    (BITS[index] as u64) << (LANES * LANE_BITS)
}

pub(crate) const FORM_BITS: u64 = 0b111 << (LANES * LANE_BITS);

/// The lanes that a row rejects, given its form and what each of its operands may have.
pub(crate) const fn all_but(form: Form, operands: &[u16]) -> u64 {
    let mut rejects = FORM_BITS & !form_bits(Some(form));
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

#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub(crate) struct Row {
    /// In wave32 and in wave64, the bits of the lanes and of the form with which the next row is to be tried.
    pub rejects: [u64; 2],
    /// The flags with which the core leaves the instruction to a longer path, if the target declines them too.
    pub declines: u64,
    /// Indexing this with a test's result picks a row with no branch.
    pub own_and_next: [RowId; 2],
    pub multipliers: MultipliersId,
    pub layout: LayoutId,
    pub selectors: SelectorsId,
    pub moves: MovesId,
    pub sources: SourcesId,
    pub pairing: PairingId,
    pub form: Form,
    pub requires: RequirementId,
}

impl Row {
    /// It ends every chain, and takes nothing.
    pub const NONE: Self = Self {
        rejects: [0; 2],
        declines: u64::MAX,
        own_and_next: [RowId::None; 2],
        multipliers: MultipliersId::None,
        layout: LayoutId::None,
        selectors: SelectorsId::None,
        moves: MovesId::None,
        sources: SourcesId::None,
        pairing: PairingId::None,
        form: Form::Standard,
        requires: RequirementId::None,
    };

    #[inline(always)]
    pub const fn next(&self) -> RowId {
        self.own_and_next[1]
    }
}

/// A row with what its ids stand for.
#[derive(Clone, Copy)]
pub(crate) struct FullRow {
    pub row: &'static Row,
    pub layout: &'static Layout,
    pub moves: &'static Moves,
    pub sources: &'static Sources,
    pub pairing: &'static Pairing,
    pub requires: &'static Requirement,
}

impl RowId {
    /// With `FOLDS`, a constant id gives constants, and links no table.
    #[inline(always)]
    pub(crate) const fn full<const FOLDS: bool>(self) -> Option<FullRow> {
        macro_rules! by {
            ($get:ident) => {{
                let row = self.$get();
                let (layout, moves, sources) = (row.layout.$get(), row.moves.$get(), row.sources.$get());
                FullRow { row, layout, moves, sources, pairing: row.pairing.$get(), requires: row.requires.$get() }
            }};
        }
        require!(!matches!(self, Self::None));
        Some(if FOLDS { by!(folded) } else { by!(get) })
    }
}

/// What the core multiplies each part of an instruction by, to put it in its place.
#[repr(C, align(64))]
pub(crate) struct Multipliers {
    /// The first two words, with no opcode number and no operand.
    pub bits: u64,
    /// For the first four slots, and then for the tail's.
    pub code_scales: [u64; LANES],
    /// The tail is one more operand and the number, which together go in the first two words or in the third.
    pub tail_mask: u64,
    pub number_scale: u64,
    pub literal_scale: u64,
    pub source_modifier_scale: u64,
    pub source_modifier_mask: u64,
    pub code_masks: [u32; LANES],
    pub op_scale: u32,
    pub number_mask: u32,
    /// The number's range.
    pub min: i32,
    pub span: u32,
    pub tail_slot: Lane,
    pub words: u8,
}

/// A slot that has class bits. As an enum it needs no bounds check.
#[derive(Clone, Copy)]
pub(crate) enum Lane {
    First,
    Second,
    Third,
    Fourth,
    Fifth,
}

impl Multipliers {
    pub const NONE: Self = Self {
        bits: 0,
        code_scales: [0; LANES],
        tail_mask: 0,
        number_scale: 0,
        literal_scale: 0,
        source_modifier_scale: 0,
        source_modifier_mask: 0,
        code_masks: [0; LANES],
        op_scale: 0,
        number_mask: 0,
        min: 0,
        span: 0,
        tail_slot: Lane::First,
        words: 0,
    };
}

/// Where a shape keeps its operands and its number.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    /// The first two words, with no opcode number, no operand, and each modifier at its default.
    pub bits: u64,
    /// Those of them that tell the shape from the opcode's others.
    pub fixed: u64,
    /// Where an instruction with no modifier but its number, `neg` and `abs` must agree with `bits`.
    pub settled: u64,
    pub settled_third: u32,
    /// The bits of `neg` and `abs`, and what gathers them into flags.
    pub source_modifier_mask: u64,
    pub source_modifier_scale: u64,
    pub codes: [CodeField; LANES],
    pub halves: [Bit; LANES],
    pub number: NumberField,
    /// The lowest bit of the opcode's number, unless that is among the fixed bits.
    pub op_at: Option<u8>,
    pub words: u8,
}

pub(crate) const NO_HALVES: [Bit; LANES] = [Bit::NONE; LANES];

impl Layout {
    pub const NONE: Self = Self {
        bits: 0,
        fixed: 0,
        settled: 0,
        settled_third: 0,
        source_modifier_mask: 0,
        source_modifier_scale: 0,
        codes: [NO_CODE; LANES],
        halves: NO_HALVES,
        number: NumberField::NONE,
        op_at: None,
        words: 0,
    };
}

/// Where an operand's code is: in the word that starts at `byte`, rotated to the left.
#[derive(Clone, Copy)]
pub(crate) struct CodeField {
    /// The bits of the code that are encoded.
    pub mask: u16,
    pub byte: u8,
    pub rotation: u8,
}

pub(crate) const NO_CODE: CodeField = CodeField { mask: 0, byte: 0, rotation: 0 };

/// A field of `width` bits at bit `at`, which holds a code from its bit `from` up.
pub(crate) const fn code_at(at: u8, width: u8, from: u8) -> CodeField {
    CodeField { mask: ((1 << width) - 1) << from, byte: at / 8, rotation: (at % 8).wrapping_sub(from) % 32 }
}

/// The immediate, or the modifiers that are stored where `offset` is.
#[derive(Clone, Copy)]
pub(crate) struct NumberField {
    /// The field's bits from `byte` on, and the top one of them if it is a sign.
    pub mask: u32,
    pub sign: u32,
    pub min: i32,
    pub span: u32,
    /// Its bits among those that store `offset`.
    pub stored: u32,
    /// All ones if it is the immediate.
    pub immediate: u32,
    pub byte: u8,
    /// The field holds it divided by two to this power.
    pub scale: u8,
    /// The immediate's syntax, if generations pack it differently.
    pub packing: Option<SyntaxId>,
}

impl NumberField {
    pub const NONE: Self =
        Self { mask: 0, sign: 0, min: 0, span: 0, stored: 0, immediate: 0, byte: 0, scale: 0, packing: None };

    #[inline(always)]
    pub const fn holds(&self, number: i32) -> bool {
        number.wrapping_sub(self.min) as u32 <= self.span
    }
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

/// Bits that all go the same distance: from bit `from` of the storage to bit `at` of the words.
pub(crate) struct Move {
    pub from: u8,
    pub at: u8,
    pub mask: u32,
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
