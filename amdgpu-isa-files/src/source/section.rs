//! A section while it is being filled.

use std::ops::Range;

use amdgpu_isa::{Encoded, Instruction};
use object::elf;

use super::expression::symbols::SymbolId;
use super::output::relocation::Relocation;

pub const WORD: usize = size_of::<u32>();

/// The type, flags and entry size that a `.section` directive specifies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SectionKind {
    pub sh_type: elf::SectionType,
    pub flags: elf::SectionFlags,
    pub entry_size: u64,
}

impl SectionKind {
    /// Returns the default kind for a section with this name.
    pub fn usual(name: &str) -> Self {
        let data = elf::SHF_ALLOC | elf::SHF_WRITE;
        let (sh_type, flags) = match family(name) {
            ".text" | ".init" | ".fini" => (elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR),
            ".rodata" | ".rodata1" => (elf::SHT_PROGBITS, elf::SHF_ALLOC),
            ".data" | ".data1" => (elf::SHT_PROGBITS, data),
            ".bss" => (elf::SHT_NOBITS, data),
            ".init_array" => (elf::SHT_INIT_ARRAY, data),
            ".fini_array" => (elf::SHT_FINI_ARRAY, data),
            ".note" => (elf::SHT_NOTE, elf::SectionFlags(0)),
            _ => (elf::SHT_PROGBITS, elf::SectionFlags(0)),
        };
        Self { sh_type, flags, entry_size: 0 }
    }

    pub fn has(self, flag: elf::SectionFlags) -> bool {
        self.flags.0 & flag.0 != 0
    }

    pub fn is_code(self) -> bool {
        self.has(elf::SHF_EXECINSTR)
    }

    pub fn is_loaded(self) -> bool {
        self.has(elf::SHF_ALLOC)
    }

    /// Whether it takes room in the file.
    pub fn has_bits(self) -> bool {
        self.sh_type != elf::SHT_NOBITS
    }
}

/// A section's name up to its second dot: `.text` for `.text.main`.
pub fn family(name: &str) -> &str {
    name.match_indices('.').find(|&(at, _)| at > 0).map_or(name, |(at, _)| &name[..at])
}

/// An ELF section group: sections that a linker keeps or drops together.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Group {
    pub signature: SymbolId,
    pub is_comdat: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Instruction,
    /// An instruction that the assembler inserted.
    Added(Instruction),
    /// An instruction that mending substituted for the source's.
    Replaced(Instruction),
    /// Integers, which in code may stand for instructions.
    Numbers,
    Data,
    Padding,
}

/// Records which statement emitted a range of bytes.
#[derive(Clone)]
pub struct Record<'a> {
    /// The statement's position among all statements that emit bytes, in any section.
    pub ordinal: usize,
    pub text: &'a str,
    pub bytes: Range<usize>,
    pub content: Content,
}

pub struct OpenSection<'a> {
    pub name: &'a str,
    /// Where the source first named the section.
    pub at: &'a str,
    pub kind: SectionKind,
    pub group: Option<Group>,
    pub alignment: u64,
    pub bytes: Vec<u8>,
    /// The number of zero bytes that are counted but not stored, in an `SHT_NOBITS` section.
    pub reserved: u64,
    pub relocations: Vec<Relocation<'a>>,
    pub records: Vec<Record<'a>>,
    /// Whether the section holds debug information, which is left out of the output.
    pub is_dropped: bool,
}

impl<'a> OpenSection<'a> {
    pub fn new(name: &'a str, at: &'a str, kind: SectionKind, group: Option<Group>) -> Self {
        Self {
            name,
            at,
            kind,
            group,
            alignment: 1,
            bytes: Vec::new(),
            reserved: 0,
            relocations: Vec::new(),
            records: Vec::new(),
            is_dropped: name.starts_with(".debug_"),
        }
    }

    /// Writes another instruction over the one at `offset`.
    pub fn replace(&mut self, offset: usize, instruction: Instruction, encoded: &Encoded) {
        self.bytes.iter_mut().skip(offset).zip(encoded.bytes()).for_each(|(byte, new)| *byte = new);
        let index = self.records.partition_point(|record| record.bytes.end <= offset);
        if let Some(record) = self.records.get_mut(index).filter(|record| record.content != Content::Numbers) {
            record.content = Content::Replaced(instruction);
        }
    }

    /// Returns the record that contains the byte at `offset`, or else the next record.
    pub fn record_at(&self, offset: usize) -> Option<&Record<'a>> {
        self.records.get(self.records.partition_point(|record| record.bytes.end <= offset))
    }

    /// Returns the records from the statement `ordinal` onward, starting with any instructions inserted before it.
    pub fn records_from(&self, ordinal: usize) -> &[Record<'a>] {
        &self.records[self.records.partition_point(|record| record.ordinal < ordinal)..]
    }

    /// Returns the record of the statement `ordinal` itself, and not of an instruction inserted next to it.
    pub fn statement(&self, ordinal: usize) -> Option<&Record<'a>> {
        let mut records = self.records_from(ordinal).iter().take_while(|record| record.ordinal == ordinal);
        records.find(|record| !matches!(record.content, Content::Added(_)))
    }

    pub fn size(&self) -> u64 {
        self.bytes.len() as u64 + self.reserved
    }
}
