//! The dynamic tables, which a loader uses to find a code object's symbols and to relocate it.

use object::elf;
use object::write::elf::SectionHeader;

use super::elf_file::{Part, SymbolTable, TABLE_ALIGNMENT, encoder};
use crate::source::section::SectionKind;

pub const GOT_ENTRY_BYTES: usize = size_of::<u64>();

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Table {
    Symbols,
    Hash,
    Strings,
    Relocations,
    Dynamic,
    Got,
}

/// The contents of the dynamic tables as far as they determine their sizes, which are needed to assign addresses.
pub struct Plan<'a> {
    pub names: Vec<&'a str>,
    pub relocations: usize,
    pub got_entries: usize,
}

impl Plan<'_> {
    /// Returns the tables that are needed, at their final sizes and filled with zeros.
    pub fn parts(&self) -> Vec<(Table, Part)> {
        let encoder = encoder();
        let count = self.names.len() as u32 + 1;
        let strings = self.names.iter().map(|name| name.len() as u64 + 1).sum::<u64>() + 1;
        let relocations = SectionHeader { sh_flags: elf::SHF_ALLOC, ..encoder.relocation_section_header(true) };
        let got = Part::of_kind("", SectionKind::usual(".data"), TABLE_ALIGNMENT, Vec::new(), 0).header;
        let tables = [
            (Table::Symbols, ".dynsym", encoder.dynsym_section_header(0, 1), u64::from(count) * encoder.sym_size()),
            (Table::Hash, ".hash", encoder.hash_section_header(0), encoder.hash_size(count, count)),
            (Table::Strings, ".dynstr", encoder.dynstr_section_header(), strings),
            (Table::Relocations, ".rela.dyn", relocations, self.relocations as u64 * encoder.rel_size(true)),
            (
                Table::Dynamic,
                ".dynamic",
                encoder.dynamic_section_header(0),
                self.entries(|_| (0, 0)).len() as u64 * encoder.dyn_size(),
            ),
            (Table::Got, ".got", got, (self.got_entries * GOT_ENTRY_BYTES) as u64),
        ];
        let needed = tables.into_iter().filter(|table| table.3 > 0);
        needed.map(|(table, name, header, size)| (table, Part::new(name, header, vec![0; size as usize]))).collect()
    }

    /// Returns the entries of `.dynamic`. `extent` returns a table's address and size.
    fn entries(&self, extent: impl Fn(Table) -> (u64, u64)) -> Vec<(elf::DynamicTag, u64)> {
        let mut entries = Vec::new();
        if self.relocations > 0 {
            let (address, size) = extent(Table::Relocations);
            entries.extend([
                (elf::DT_RELA, address),
                (elf::DT_RELASZ, size),
                (elf::DT_RELAENT, encoder().rel_size(true)),
            ]);
        }
        entries.extend([
            (elf::DT_SYMTAB, extent(Table::Symbols).0),
            (elf::DT_SYMENT, encoder().sym_size()),
            (elf::DT_STRTAB, extent(Table::Strings).0),
            (elf::DT_STRSZ, extent(Table::Strings).1),
            (elf::DT_HASH, extent(Table::Hash).0),
            (elf::DT_NULL, 0),
        ]);
        entries
    }

    /// Fills in the tables once they have addresses. `find` returns the index in `parts` of a table that exists.
    pub fn fill(&self, parts: &mut [Part], find: impl Fn(Table) -> usize, symbols: SymbolTable, relocations: Vec<u8>) {
        let (mut hash, mut dynamic) = (Vec::new(), Vec::new());
        let hash_of = |index: u32| Some(elf::hash(self.names[index.checked_sub(1)? as usize].as_bytes()));
        encoder().hash_table(&mut hash, symbols.count, symbols.count, hash_of);
        for (tag, value) in self.entries(|table| (parts[find(table)].header.sh_addr, parts[find(table)].header.sh_size))
        {
            encoder().dynamic(&mut dynamic, tag, value).expect("a 64-bit file can hold any value");
        }
        let contents = [
            (Table::Symbols, symbols.bytes, Some(Table::Strings)),
            (Table::Hash, hash, Some(Table::Symbols)),
            (Table::Strings, symbols.strings.0, None),
            (Table::Relocations, relocations, Some(Table::Symbols)),
            (Table::Dynamic, dynamic, Some(Table::Strings)),
        ];
        for (table, bytes, link) in contents.into_iter().filter(|content| !content.1.is_empty()) {
            let part = &mut parts[find(table)];
            part.bytes.copy_from_slice(&bytes);
            part.header.sh_link = link.map_or(0, |link| find(link) as u32 + 1);
        }
    }
}
