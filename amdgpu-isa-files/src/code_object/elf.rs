//! Reads the sections, symbols, relocations and notes of an AMDGPU ELF file into plain tables.

use anyhow::{Context, Result, anyhow, bail, ensure};
use object::elf::{self, FileHeader64};
use object::read::elf::{Crel, FileHeader, SectionHeader as _, SectionTable, Sym};
use object::{LittleEndian, SectionIndex};

use super::RelocationKind;

pub const LE: LittleEndian = LittleEndian;
pub type Header = FileHeader64<LittleEndian>;

/// The parts of an ELF file that the rest of the crate needs. `sections` is indexed by ELF section number.
#[derive(Clone)]
pub struct Tables<'a> {
    pub is_linked: bool,
    pub sections: Vec<SectionHeader<'a>>,
    /// The symbols of `.symtab`, or of `.dynsym` if there are none.
    pub symbols: Vec<Symbol<'a>>,
    pub notes: Vec<Note<'a>>,
    /// The indices of the non-empty `SHF_ALLOC` sections, sorted by address.
    by_address: Vec<usize>,
}

#[derive(Clone)]
pub struct SectionHeader<'a> {
    pub name: &'a [u8],
    pub kind: elf::SectionType,
    flags: u64,
    pub address: u64,
    pub size: u64,
    pub alignment: u64,
    /// Empty for a section with no contents in the file, such as `.bss`.
    pub bytes: &'a [u8],
    /// The name of the signature symbol of the section's COMDAT group.
    pub group: Option<&'a [u8]>,
    /// Sorted by offset. A linked file has only its dynamic relocations here.
    pub relocations: Vec<Relocation<'a>>,
}

/// A position in the file: a section index, and an offset in that section.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub section: usize,
    pub offset: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Symbol<'a> {
    /// A section's symbol has the section's name.
    pub name: &'a [u8],
    /// `None` if the symbol is undefined, absolute or common.
    pub place: Option<Place>,
    pub section_number: elf::SymbolSection,
    pub value: u64,
    /// Zero where the source had no `.size`.
    pub size: u64,
    pub kind: elf::SymbolType,
    pub binding: elf::SymbolBind,
    pub visibility: elf::SymbolVisibility,
}

#[derive(Clone, Copy, Debug)]
pub struct Relocation<'a> {
    pub offset: u64,
    pub kind: RelocationKind,
    pub symbol: Option<Symbol<'a>>,
    pub addend: i64,
}

#[derive(Clone)]
pub struct Note<'a> {
    pub owner: &'a [u8],
    pub kind: u32,
    pub bytes: &'a [u8],
}

pub fn corrupt(error: impl std::fmt::Display) -> anyhow::Error {
    anyhow!("truncated or corrupt ELF file: {error}")
}

pub fn header(bytes: &[u8]) -> Result<&Header> {
    const EI_CLASS: usize = 4;
    ensure!(bytes.starts_with(b"\x7fELF"), "this is not an ELF file");
    ensure!(
        bytes.get(EI_CLASS) != Some(&1),
        "this is a 32-bit ELF file, as for R600 GPUs; only GCN and later are known"
    );
    let header = Header::parse(bytes).map_err(corrupt)?;
    header.endian().map_err(corrupt)?;
    ensure!(header.e_machine(LE) == elf::EM_AMDGPU, "this ELF file is not for an AMD GPU");
    Ok(header)
}

impl SectionHeader<'_> {
    pub fn has(&self, flag: elf::SectionFlags) -> bool {
        self.flags & flag.0 != 0
    }

    pub fn is_code(&self) -> bool {
        self.has(elf::SHF_EXECINSTR) && !self.bytes.is_empty()
    }
}

impl Symbol<'_> {
    /// Whether the symbol has a name from the source, unlike the section and file symbols that an assembler adds.
    pub fn is_named(&self) -> bool {
        !self.name.is_empty() && self.kind != elf::STT_SECTION && self.kind != elf::STT_FILE
    }
}

impl<'a> Tables<'a> {
    pub fn read(header: &'a Header, bytes: &'a [u8]) -> Result<Self> {
        let table = header.sections(LE, bytes).map_err(corrupt)?;
        let is_linked = header.e_type(LE) != elf::ET_REL;
        let tables = Self { is_linked, sections: vec![], symbols: vec![], notes: vec![], by_address: vec![] };
        let budget = bytes.len().saturating_mul(64).saturating_add(1 << 20);
        Reader { bytes, table, budget, tables }.read().map_err(corrupt)
    }

    /// Converts an address in a linked file to a place.
    /// The end of a section belongs to it, unless another starts there.
    pub fn place_of(&self, address: u64) -> Option<Place> {
        let after = self.by_address.partition_point(|&index| self.sections[index].address <= address);
        let section = *self.by_address[..after].last()?;
        let offset = address - self.sections[section].address;
        (offset <= self.sections[section].size).then_some(Place { section, offset })
    }

    pub fn address_of(&self, place: Place) -> u64 {
        self.sections[place.section].address.wrapping_add(place.offset)
    }

    /// Returns the bytes from `place` to the end of its section.
    pub fn bytes_from(&self, place: Place) -> &'a [u8] {
        let rest = usize::try_from(place.offset).ok().and_then(|at| self.sections[place.section].bytes.get(at..));
        rest.unwrap_or_default()
    }

    /// Returns the relocations that start within the `size` bytes at `place`.
    pub fn relocations_in(&self, place: Place, size: u64) -> &[Relocation<'a>] {
        let all = &self.sections[place.section].relocations;
        let rest = &all[all.partition_point(|it| it.offset < place.offset)..];
        &rest[..rest.partition_point(|it| it.offset - place.offset < size)]
    }
}

struct Reader<'a> {
    bytes: &'a [u8],
    table: SectionTable<'a, Header>,
    /// How many more bytes of names may be read.
    /// Names can share bytes, so a small file could otherwise cause unbounded work.
    budget: usize,
    tables: Tables<'a>,
}

impl<'a> Reader<'a> {
    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.budget = self.budget.checked_sub(bytes).context("its names or sections overlap")?;
        Ok(())
    }

    fn read(mut self) -> Result<Tables<'a>> {
        ensure!(!self.table.is_empty(), "it has no section headers");
        self.read_sections()?;
        let all = self.read_symbols(elf::SHT_SYMTAB)?;
        let dynamic = self.read_symbols(elf::SHT_DYNSYM)?;
        for (_, section) in self.table.enumerate() {
            if !self.tables.is_linked {
                self.read_relocations(section, &all)?;
                self.read_group(section, &all)?;
            } else if section.sh_flags(LE).0 & elf::SHF_ALLOC.0 != 0 {
                self.read_relocations(section, &dynamic)?;
            }
            for note in section.notes(LE, self.bytes)?.into_iter().flatten() {
                let note = note?;
                self.tables.notes.push(Note { owner: note.name(), kind: note.n_type(LE).0, bytes: note.desc() });
            }
        }
        for section in &mut self.tables.sections {
            section.relocations.sort_by_key(|relocation| relocation.offset);
        }
        self.tables.symbols = if all.is_empty() { dynamic } else { all };
        Ok(self.tables)
    }

    fn read_sections(&mut self) -> Result<()> {
        let mut total_size = 0;
        for header in self.table.iter() {
            let name = self.table.section_name(LE, header)?;
            let is_null = header.sh_type(LE) == elf::SHT_NULL;
            let bytes = if is_null { &[] } else { header.data(LE, self.bytes)? };
            self.spend(name.len())?;
            total_size += bytes.len();
            ensure!(total_size <= self.bytes.len(), "its sections overlap");
            self.tables.sections.push(SectionHeader {
                name,
                kind: header.sh_type(LE),
                flags: header.sh_flags(LE).0,
                address: header.sh_addr(LE),
                size: if is_null { 0 } else { header.sh_size(LE) },
                alignment: header.sh_addralign(LE),
                bytes,
                group: None,
                relocations: Vec::new(),
            });
        }
        let Tables { sections, by_address, .. } = &mut self.tables;
        by_address.extend((0..sections.len()).filter(|&it| sections[it].has(elf::SHF_ALLOC) && sections[it].size > 0));
        by_address.sort_by_key(|&index| sections[index].address);
        Ok(())
    }

    fn read_symbols(&mut self, kind: elf::SectionType) -> Result<Vec<Symbol<'a>>> {
        let table = self.table.symbols(LE, self.bytes, kind)?;
        let mut symbols = Vec::with_capacity(table.len());
        for (index, entry) in table.enumerate() {
            let mut name = table.symbol_name(LE, entry)?;
            let mut place = None;
            if let Some(SectionIndex(section)) = table.symbol_section(LE, entry, index)? {
                let header = self.tables.sections.get(section).context("a symbol is in no section")?;
                let base = if self.tables.is_linked { header.address } else { 0 };
                place = Some(Place { section, offset: entry.st_value(LE).wrapping_sub(base) });
                if entry.st_type() == elf::STT_SECTION {
                    name = header.name;
                }
            }
            self.spend(name.len())?;
            symbols.push(Symbol {
                name,
                place,
                section_number: entry.st_shndx(LE),
                value: entry.st_value(LE),
                size: entry.st_size(LE),
                kind: entry.st_type(),
                binding: entry.st_bind(),
                visibility: entry.st_visibility(),
            });
        }
        Ok(symbols)
    }

    fn read_relocations(&mut self, section: &elf::SectionHeader64<LittleEndian>, symbols: &[Symbol<'a>]) -> Result<()> {
        let (entries, has_addends): (Vec<Crel>, _) = if let Some((entries, _)) = section.rela(LE, self.bytes)? {
            (entries.iter().map(|entry| Crel::from_rela(entry, LE, false)).collect(), true)
        } else if let Some((entries, _)) = section.rel(LE, self.bytes)? {
            (entries.iter().map(|entry| Crel::from_rel(entry, LE)).collect(), false)
        } else if let Some((entries, _)) = section.crel(LE, self.bytes)? {
            let has_addends = entries.is_rela();
            (entries.take(self.bytes.len()).collect::<object::Result<_>>()?, has_addends)
        } else {
            return Ok(());
        };
        for entry in entries {
            let kind = RelocationKind(entry.r_type.0);
            if kind == RelocationKind::NONE {
                continue;
            }
            let place = match self.tables.is_linked {
                true => self.tables.place_of(entry.r_offset),
                false => Some(Place { section: section.sh_info(LE) as usize, offset: entry.r_offset }),
            };
            let Some(place) = place.filter(|place| place.section < self.tables.sections.len()) else {
                bail!("the relocation at {:#x} is in no section", entry.r_offset);
            };
            let symbol = match entry.symbol() {
                Some(index) => Some(*symbols.get(index.0).context("a relocation's symbol is not in the table")?),
                None => None,
            };
            self.spend(symbol.map_or(0, |symbol| symbol.name.len()))?;
            let addend = if has_addends { entry.r_addend } else { kind.addend_in(self.tables.bytes_from(place)) };
            let relocation = Relocation { offset: place.offset, kind, symbol, addend };
            self.tables.sections[place.section].relocations.push(relocation);
        }
        Ok(())
    }

    fn read_group(&mut self, section: &elf::SectionHeader64<LittleEndian>, symbols: &[Symbol<'a>]) -> Result<()> {
        let Some((_, members)) = section.group(LE, self.bytes)? else { return Ok(()) };
        let name = symbols.get(section.sh_info(LE) as usize).context("a group's symbol is not in the table")?.name;
        for member in members {
            self.spend(name.len())?;
            let member = self.tables.sections.get_mut(member.get(LE) as usize);
            member.context("a group has a section that is not in the table")?.group = Some(name);
        }
        Ok(())
    }
}
