//! The spec's data about opcodes and modifiers.

use core::fmt;

use super::{
    ENABLED_GENERATIONS, ENTRIES, GENERATIONS_OF, Generations, INTERFACES_OF, InterfaceId, MNEMONIC_STARTS, MNEMONICS,
    MODIFIER_NAMES, MODIFIERS, Modifier, Number, OPERAND_NAMES, Opcode, OperandName, RENAMES_OF, RowId, SHAPES_OF,
    ShapesByGenerationId, ShapesId, SyntaxId,
};

/// One generation's entries, indexed by opcode.
pub(crate) type Entries = [Entry; Opcode::ALL.len()];

// Each codegen unit that indexes a `const` at run time gets its own copy of it. A `static` exists only once.
static STORED_INTERFACES: [InterfaceId; Opcode::ALL.len()] = *INTERFACES_OF;
static STORED_SHAPES: [ShapesByGenerationId; Opcode::ALL.len()] = *SHAPES_OF;
pub(crate) static STORED_ENTRIES: [Entries; ENABLED_GENERATIONS] = *ENTRIES;

/// An opcode's number on one generation, and the first of its rows.
#[derive(Clone, Copy)]
pub(crate) struct Entry(pub u16, pub RowId);

#[allow(dead_code, reason = "there are no entries without a generation")]
pub(crate) const ABSENT: Entry = Entry(0, RowId::None);

impl Entry {
    #[inline(always)]
    pub const fn op(self) -> u16 {
        self.0
    }

    #[inline(always)]
    pub const fn row(self) -> RowId {
        self.1
    }
}

/// The byte range of a mnemonic within `MNEMONICS`, the string that holds all of them.
#[inline(always)]
pub(crate) const fn mnemonic_span(number: u16) -> core::ops::Range<usize> {
    MNEMONIC_STARTS[number as usize] as usize..MNEMONIC_STARTS[number as usize + 1] as usize - 1
}

pub(crate) const fn mnemonic(number: u16) -> &'static str {
    let span = mnemonic_span(number);
    MNEMONICS.split_at(span.end).0.split_at(span.start).1
}

/// A mnemonic's index, its opcode, whether it names half of a dual-issue pair, and the generations that use it.
#[cfg(feature = "text")]
pub(crate) struct Spelling(pub u16, pub Opcode, pub bool, pub Generations);

/// The operands and modifiers of an opcode, across all generations and forms.
#[derive(Clone, Copy)]
pub(crate) struct Interface {
    pub parameters: &'static [Parameter],
    pub modifiers: ModifierSet,
    /// The syntax that names its temporal hints.
    pub hints: Option<SyntaxId>,
}

impl Interface {
    pub const fn new(parameters: &'static [Parameter], defaults: &[(Modifier, u32)]) -> Self {
        let mut modifiers = ModifierSet { present: 0, defaults: 0 };
        each!(&(modifier, default) in defaults => {
            modifiers.present |= 1 << modifier as u32;
            modifiers.defaults |= (default as u128) << modifier.info().shift;
        });
        Self { parameters, modifiers, hints: None }
    }

    #[allow(dead_code, reason = "older generations have no hints")]
    pub const fn with_hints(self, hints: SyntaxId) -> Self {
        Self { hints: Some(hints), ..self }
    }
}

/// The modifiers of an opcode.
#[derive(Clone, Copy)]
pub(crate) struct ModifierSet {
    /// A bit for each [`Modifier`].
    present: u128,
    /// The default values, in the bit positions where an instruction stores the modifiers.
    pub defaults: u128,
}

impl ModifierSet {
    #[inline(always)]
    pub const fn has(&self, modifier: Modifier) -> bool {
        self.present >> modifier as u32 & 1 != 0
    }

    /// Returns a modifier of this set whose stored bits overlap `bits`.
    pub const fn modifier_in(&self, bits: u128) -> Option<Modifier> {
        each!(&modifier in Modifier::ALL => {
            if self.has(modifier) && modifier.mask() & bits != 0 {
                return Some(modifier);
            }
        });
        None
    }
}

pub(crate) struct Parameter {
    pub name: OperandName,
    pub number: Number,
    /// The operand can only be a constant, so it is never encoded as a register or an inline constant.
    pub is_constant: bool,
    /// The operand is a 16-bit immediate that the hardware sign-extends.
    pub is_signed: bool,
    /// The operand can be a list of address registers.
    pub takes_list: bool,
    pub syntax: SyntaxId,
}

impl Opcode {
    /// The name of the opcode's builder in [`ops`](crate::ops). For its mnemonic on a particular chip, use
    /// [`Target::mnemonic`](crate::Target::mnemonic).
    pub const fn name(self) -> &'static str {
        mnemonic(self as u16)
    }

    #[inline(always)]
    pub(crate) const fn interface(self) -> &'static Interface {
        STORED_INTERFACES[self as usize].get()
    }

    /// Like `interface`, but reads a `const` table, so that the lookup folds if the opcode is a constant.
    #[inline(always)]
    pub(crate) const fn folding_interface(self) -> &'static Interface {
        INTERFACES_OF[self as usize].folded()
    }

    /// The opcode's shapes on one generation. `column` is the generation's index among the enabled ones.
    #[inline(always)]
    pub(crate) const fn shapes(self, column: usize) -> ShapesId {
        STORED_SHAPES[self as usize].get()[column]
    }

    /// Like `shapes`, but reads a `const` table, so that the lookup folds if the opcode is a constant.
    #[inline(always)]
    pub(crate) const fn folding_shapes(self, column: usize) -> ShapesId {
        SHAPES_OF[self as usize].folded()[column]
    }

    /// The index of the opcode's mnemonic on the generation at `column`.
    #[inline(always)]
    pub(crate) const fn mnemonic_number(self, column: usize) -> u16 {
        if let Some(number) = RENAMES_OF[self as usize].get()[column] { number } else { self as u16 }
    }

    /// The generations, enabled or not, in which some chip has the opcode.
    pub(crate) const fn generations(self) -> Generations {
        GENERATIONS_OF[self as usize]
    }
}

impl fmt::Debug for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl OperandName {
    /// Its name in the ISA manuals, as in `src0`.
    pub const fn name(self) -> &'static str {
        OPERAND_NAMES[self as usize]
    }
}

pub(crate) struct ModifierInfo {
    /// The modifier's lowest bit in an instruction's storage. Modifiers that never occur together share bits.
    pub shift: u8,
    pub bits: u8,
    pub signed: bool,
    /// The modifier has no default. An extra stored bit records that it has not been set.
    pub required: bool,
}

impl Modifier {
    /// Its name, as in `op_sel`.
    pub const fn name(self) -> &'static str {
        MODIFIER_NAMES[self as usize]
    }

    #[inline(always)]
    pub(crate) const fn info(self) -> &'static ModifierInfo {
        &MODIFIERS[self as usize]
    }

    #[inline(always)]
    pub(crate) const fn mask(self) -> u128 {
        let info = self.info();
        ((1 << (info.bits + info.required as u8)) - 1) << info.shift
    }
}
