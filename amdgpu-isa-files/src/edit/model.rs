//! The symbolic model of a code object, which `lift` builds and `print` reads.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use amdgpu_isa::Target;
use amdgpu_isa::abi::KernelDescriptor;

use crate::Metadata;
pub use crate::code_object::elf::Place;
use crate::code_object::elf::{Symbol, Tables};

/// Everything in a program except its instructions.
#[derive(Clone)]
pub struct Image<'a> {
    pub target: Target,
    /// The code object version, if the header states one.
    pub version: Option<u32>,
    pub tables: Tables<'a>,
    /// The sections that are kept, with the executable ones first.
    pub sections: Vec<Layout>,
    pub symbols: Vec<Named<'a>>,
    /// The places that need a local label.
    pub labels: BTreeSet<Place>,
    /// The pointers and kernel descriptors in the data, which cannot be copied as plain bytes. They do not overlap.
    pub data: BTreeMap<Place, Datum>,
    pub kernels: Vec<Kernel>,
    pub metadata: Option<Metadata>,
    /// The names of the sections whose contents are left out.
    pub dropped: Vec<&'a [u8]>,
}

/// A section, divided into blocks of code, data and padding.
#[derive(Clone)]
pub struct Layout {
    pub section: usize,
    /// Sorted by offset.
    pub blocks: Vec<Block>,
}

#[derive(Clone)]
pub struct Block {
    pub range: Range<u64>,
    pub contents: Contents,
}

#[derive(Clone)]
pub enum Contents {
    /// A run of consecutive instructions of one function.
    Code {
        function: usize,
        slots: Range<usize>,
    },
    Data,
    /// Words between functions, which are there for alignment or for the instruction prefetcher.
    Padding,
}

/// A symbol, with the unique name that it has in the printed source.
#[derive(Clone)]
pub struct Named<'a> {
    pub symbol: Symbol<'a>,
    pub name: String,
    /// Whether the symbol covers instructions, so that its size must be recomputed after edits.
    pub is_measured: bool,
}

/// The label or symbol that an address is relative to.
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
    /// The index of the descriptor's symbol in [`Image::symbols`].
    pub symbol: usize,
    pub descriptor: KernelDescriptor,
    pub entry: Place,
    /// The label or symbol that the descriptor's entry offset points to.
    pub anchor: Anchor,
}

/// An instruction's reference to a place, which must be updated when code moves.
#[derive(Clone, Copy)]
pub enum Link {
    /// A branch to a label.
    Branch(Place),
    /// A branch from within a function to its first instruction. It skips the code that `Function::prepend` adds.
    Loop,
    /// The operand at this index has this symbolic value.
    Operand(usize, Symbolic),
}

/// The symbolic value of an operand. Each `base` is the end of an instruction that reads the program counter.
#[derive(Clone, Copy)]
pub enum Symbolic {
    Absolute(Pointer),
    /// The distance from `base` to `pointer`, written as a PC-relative relocation.
    Relative {
        pointer: Pointer,
        base: Place,
    },
    /// The distance from `base` to a label in the same section, negated if `is_negated`, minus `bias`.
    Distance {
        to: Place,
        base: Place,
        is_negated: bool,
        bias: i64,
    },
    /// The high 32 bits of the distance from `base` to a label in the same section.
    UpperDistance {
        to: Place,
        base: Place,
    },
}

impl Image<'_> {
    /// Returns the datum that contains `place`, with the place where it starts.
    pub fn datum_at(&self, place: Place) -> Option<(Place, Datum)> {
        let (&start, &datum) = self.data.range(..=place).next_back()?;
        (start.section == place.section && place.offset - start.offset < datum.size()).then_some((start, datum))
    }

    /// Formats a place for an error message.
    pub fn describe(&self, place: Place) -> String {
        let address = self.tables.address_of(place);
        format!("{address:#x} in {}", self.tables.sections[place.section].name.escape_ascii())
    }
}
