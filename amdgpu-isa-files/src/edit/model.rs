//! A code object in terms of named places, which is what lifting makes and printing reads.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use amdgpu_isa::Target;
use amdgpu_isa::abi::KernelDescriptor;

use crate::Metadata;
pub use crate::code_object::elf::Place;
use crate::code_object::elf::{Symbol, Tables};

/// All of a program but its instructions.
#[derive(Clone)]
pub struct Image<'a> {
    pub target: Target,
    /// The version of the code object, if it states one.
    pub version: Option<u32>,
    pub tables: Tables<'a>,
    /// The sections that are kept, with those of code first.
    pub sections: Vec<Layout>,
    pub symbols: Vec<Named<'a>>,
    /// The places that need a local label.
    pub labels: BTreeSet<Place>,
    /// What is more than bytes in the data. None of them overlap.
    pub data: BTreeMap<Place, Datum>,
    pub kernels: Vec<Kernel>,
    pub metadata: Option<Metadata>,
    /// The names of the sections whose contents are left out.
    pub dropped: Vec<&'a [u8]>,
}

/// A section, divided by what it holds.
#[derive(Clone)]
pub struct Layout {
    pub section: usize,
    /// In order.
    pub blocks: Vec<Block>,
}

#[derive(Clone)]
pub struct Block {
    pub range: Range<u64>,
    pub contents: Contents,
}

#[derive(Clone)]
pub enum Contents {
    /// Some of the instructions of a function.
    Code {
        function: usize,
        slots: Range<usize>,
    },
    Data,
    /// Words between functions, which are there for alignment or for the instruction prefetcher.
    Padding,
}

/// A symbol, with a name that no other has.
#[derive(Clone)]
pub struct Named<'a> {
    pub symbol: Symbol<'a>,
    pub name: String,
    /// Whether it spans instructions, so that its size has to be measured anew.
    pub is_measured: bool,
}

/// What an address counts from.
#[derive(Clone, Copy, PartialEq)]
pub enum Anchor {
    Label(Place),
    /// An index into [`Image::symbols`].
    Symbol(usize),
}

/// An address in a form that a relocation can take: `anchor@specifier+addend`.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub anchor: Anchor,
    pub specifier: &'static str,
    pub addend: i64,
}

#[derive(Clone, Copy)]
pub enum Datum {
    Pointer {
        pointer: Pointer,
        size: u64,
    },
    /// An index into [`Image::kernels`].
    Descriptor(usize),
}

impl Datum {
    pub fn size(self) -> u64 {
        match self {
            Self::Pointer { size, .. } => size,
            Self::Descriptor(_) => KernelDescriptor::SIZE as u64,
        }
    }
}

#[derive(Clone)]
pub struct Kernel {
    /// The descriptor's symbol, in [`Image::symbols`].
    pub symbol: usize,
    pub descriptor: KernelDescriptor,
    pub entry: Place,
    /// What the descriptor's entry offset leads to.
    pub anchor: Anchor,
}

/// What an instruction points to.
#[derive(Clone, Copy)]
pub enum Link {
    /// A branch to a label.
    Branch(Place),
    /// A branch within a function to its first instruction, which does not enter the function again.
    Loop,
    /// The operand of this index stands for a value.
    Operand(usize, Symbolic),
}

/// The value of an operand. Each `base` is the end of an instruction that reads the program counter.
#[derive(Clone, Copy)]
pub enum Symbolic {
    Absolute(Pointer),
    /// The distance to a pointer, by a relocation.
    Relative {
        pointer: Pointer,
        base: Place,
    },
    /// The distance to a label of the same section, perhaps negated, less `bias`.
    Distance {
        to: Place,
        base: Place,
        is_negated: bool,
        bias: i64,
    },
    /// The upper half of such a distance.
    UpperDistance {
        to: Place,
        base: Place,
    },
}

impl Image<'_> {
    /// The datum that a place lies in or starts, and where that starts.
    pub fn datum_at(&self, place: Place) -> Option<(Place, Datum)> {
        let (&start, &datum) = self.data.range(..=place).next_back()?;
        (start.section == place.section && place.offset - start.offset < datum.size()).then_some((start, datum))
    }

    /// How messages name a place.
    pub fn describe(&self, place: Place) -> String {
        let address = self.tables.address_of(place);
        format!("{address:#x} in {}", self.tables.sections[place.section].name.escape_ascii())
    }
}
