//! What the spec says of opcodes and modifiers.

use core::fmt;

use super::{
    ENABLED_GENERATIONS, ENTRIES, GENERATIONS_OF, Generations, INTERFACES_OF, InterfaceId, MNEMONIC_STARTS, MNEMONICS,
    MODIFIER_NAMES, MODIFIERS, Modifier, Number, OPERAND_NAMES, Opcode, OperandName, RENAMES_OF, RowId, SHAPES_OF,
    ShapesByGenerationId, ShapesId, SyntaxId,
};

/// An entry for each opcode.
pub(crate) type Entries = [Entry; Opcode::ALL.len()];

// Each codegen unit that indexes a `const` at run time gets a copy of it, and these have just one.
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

/// Where a mnemonic is in the text of them all.
#[inline(always)]
pub(crate) const fn mnemonic_span(number: u16) -> core::ops::Range<usize> {
    MNEMONIC_STARTS[number as usize] as usize..MNEMONIC_STARTS[number as usize + 1] as usize - 1
}

pub(crate) const fn mnemonic(number: u16) -> &'static str {
    let span = mnemonic_span(number);
    MNEMONICS.split_at(span.end).0.split_at(span.start).1
}

/// A mnemonic's number, the opcode that it spells, whether as half of a pair, and where.
#[cfg(feature = "text")]
pub(crate) struct Spelling(pub u16, pub Opcode, pub bool, pub Generations);

/// What an opcode takes, on any generation and in any form.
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
    /// Their values when left out, as an instruction stores them.
    pub defaults: u128,
}

impl ModifierSet {
    #[inline(always)]
    pub const fn has(&self, modifier: Modifier) -> bool {
        self.present >> modifier as u32 & 1 != 0
    }

    /// One of its modifiers whose storage meets `bits`.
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
    /// It is never a register, and so never an inline constant.
    pub is_constant: bool,
    /// It is a 16-bit immediate whose sign the hardware extends.
    pub is_signed: bool,
    /// It can be a list of address registers.
    pub takes_list: bool,
    pub syntax: SyntaxId,
}

impl Opcode {
    /// The name of its builder in [`ops`](crate::ops). [`Target::mnemonic`](crate::Target::mnemonic)
    /// gives what a chip calls it.
    pub const fn name(self) -> &'static str {
        mnemonic(self as u16)
    }

    #[inline(always)]
    pub(crate) const fn interface(self) -> &'static Interface {
        STORED_INTERFACES[self as usize].get()
    }

    /// The same, for an opcode that is likely to be a constant.
    #[inline(always)]
    pub(crate) const fn folding_interface(self) -> &'static Interface {
        INTERFACES_OF[self as usize].folded()
    }

    /// Its shapes on the generation in this column.
    #[inline(always)]
    pub(crate) const fn shapes(self, column: usize) -> ShapesId {
        STORED_SHAPES[self as usize].get()[column]
    }

    /// The same, for an opcode that is likely to be a constant.
    #[inline(always)]
    pub(crate) const fn folding_shapes(self, column: usize) -> ShapesId {
        SHAPES_OF[self as usize].folded()[column]
    }

    /// The number of its mnemonic on the generation in this column.
    #[inline(always)]
    pub(crate) const fn mnemonic_number(self, column: usize) -> u16 {
        if let Some(number) = RENAMES_OF[self as usize].get()[column] { number } else { self as u16 }
    }

    /// Those that have it on some chip, enabled or not.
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
    /// Its lowest bit in an instruction's storage, which modifiers that never meet share.
    pub shift: u8,
    pub bits: u8,
    pub signed: bool,
    /// It cannot be left out. One more stored bit says that it has been.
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
