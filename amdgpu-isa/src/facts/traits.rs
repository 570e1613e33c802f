//! The properties that the spec gives an opcode, apart from its encoding. Only `facts` refers to these tables, so a
//! program that asks for no facts does not link them.

use core::fmt;

pub use generated::Flag;
use generated::{FLAG_NAMES, HISTORIES};
pub(super) use generated::{register_traits, reversed};

use super::{CounterSet, FlagSet};
use crate::{
    isa::{Counter, Modifier, Opcode, Shape, rule},
    target::Target,
};

/// The part of the chip that an instruction is issued to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Unit {
    /// The scalar ALU.
    Scalar,
    /// The sequencer: branches, waits and messages with no operand but an immediate.
    Control,
    /// The scalar cache.
    ScalarMemory,
    /// The vector ALU.
    Vector,
    /// The matrix core.
    Matrix,
    /// LDS and GDS.
    DataShare,
    /// Buffers, images, and flat, global and scratch memory.
    VectorMemory,
    /// Export to the graphics pipeline.
    Export,
}

impl Unit {
    /// Its name, as in `vector_memory`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Scalar => "scalar",
            Self::Control => "control",
            Self::ScalarMemory => "scalar_memory",
            Self::Vector => "vector",
            Self::Matrix => "matrix",
            Self::DataShare => "data_share",
            Self::VectorMemory => "vector_memory",
            Self::Export => "export",
        }
    }
}

impl Flag {
    /// Its name, as in `MayLoad`.
    pub const fn name(self) -> &'static str {
        FLAG_NAMES[self as usize]
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Mask bits for the registers that an instruction can use without naming them in an operand.
pub(super) mod implicit {
    pub const EXEC: u8 = 1;
    pub const VCC: u8 = 1 << 1;
    pub const SCC: u8 = 1 << 2;
    pub const M0: u8 = 1 << 3;
    pub const MODE: u8 = 1 << 4;
    pub const FLAT_SCRATCH: u8 = 1 << 5;
}

/// Mask bits for effects that the operands' roles do not describe. `docs/spec-reference.md` lists them.
#[allow(dead_code, reason = "not every generation or feature needs each")]
pub(super) mod effect {
    pub const INDEXED_READS: u16 = 1;
    pub const INDEXED_WRITES: u16 = 1 << 1;
    pub const REMAPS_VGPRS: u16 = 1 << 2;
    pub const RETURNS_HALF: u16 = 1 << 3;
    pub const RETURNS_RAY: u16 = 1 << 4;
    pub const EXEC_AS_RESULT: u16 = 1 << 5;
    pub const ADDS_TO_PC: u16 = 1 << 6;
    pub const KEEPS_RESULT: u16 = 1 << 7;
    pub const ACCESSES_SCRATCH: u16 = 1 << 8;
    pub const EARLY_CLOBBER: u16 = 1 << 9;
    pub const EARLY_CLOBBER_IF_WIDE: u16 = 1 << 10;
}

/// The facts that an opcode, a form, a modifier or a named source register contributes to an instruction.
#[derive(Clone, Copy)]
pub(crate) struct Traits {
    pub flags: FlagSet,
    pub counters: CounterSet,
    pub uses: u8,
    pub defs: u8,
    pub effects: u16,
}

impl Traits {
    pub const NONE: Self = Self { flags: FlagSet(0), counters: CounterSet(0), uses: 0, defs: 0, effects: 0 };

    /// The traits of an opcode in a shape, including those of the modifiers that the shape requires.
    pub const fn of(target: &Target, opcode: Opcode, shape: &Shape) -> Self {
        let mut traits = entry(target, opcode).1.and(generated::form_traits(shape.form));
        if shape.has(rule::DPP) || shape.is_dual() {
            traits.flags = traits.flags.without(Flag::Commutable);
        }
        each!(place in shape.modifiers.get().places => {
            if let Some(true) = place.pin {
                traits = traits.with_modifier(place.modifier);
            }
        });
        traits
    }

    pub const fn with_modifier(self, modifier: Modifier) -> Self {
        self.and(generated::modifier_traits(modifier))
    }

    pub const fn and(self, other: Self) -> Self {
        Self {
            flags: self.flags.union(other.flags),
            counters: self.counters.union(other.counters),
            uses: self.uses | other.uses,
            defs: self.defs | other.defs,
            effects: self.effects | other.effects,
        }
    }

    pub const fn has(&self, effects: u16) -> bool {
        self.effects & effects != 0
    }

    /// The counters, without those that the target lacks.
    pub const fn counters_on(&self, target: &Target) -> CounterSet {
        let mut counters = self.counters;
        each!(&counter in Counter::ALL => {
            if !target.has_counter(counter) {
                counters = counters.without(counter);
            }
        });
        counters
    }
}

/// The opcode's unit and traits on the target's generation, which apply to all its forms.
pub(super) const fn entry(target: &Target, opcode: Opcode) -> &'static (Unit, Traits) {
    HISTORIES[opcode as usize].get()[target.column()].get()
}

// Some of these items are unused when only a few generations are enabled.
#[allow(dead_code, unused_doc_comments, unused_imports, unused_variables, non_camel_case_types, clippy::all)]
mod generated {
    use super::{effect::*, implicit::*, *};
    use crate::{
        isa::{ENABLED_GENERATIONS, Form, Generation},
        operand::NamedRegister,
    };

    generated!("facts.rs");
}
