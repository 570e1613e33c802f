//! Summarizes an ELF file as text that does not depend on the order of its sections and symbols.
//!
//! `cargo xtask sources` shares this file.

use std::fmt::Write;

use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian as LE, SectionIndex, SymbolIndex};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const SHT_LLVM_ADDRSIG: elf::SectionType = elf::SectionType(0x6fff_4c03);
const ROW_BYTES: usize = 32;

struct File<'d> {
    data: &'d [u8],
    is_linked: bool,
    sections: SectionTable<'d, FileHeader64<LE>>,
    symbols: SymbolTable<'d, FileHeader64<LE>>,
}

/// For a linked file, the summary has only what a loader reads: the dynamic symbols, and the loaded sections other than
/// symbol, string, hash and dynamic tables.
pub fn summary(data: &[u8]) -> Result<String> {
    let header = FileHeader64::<LE>::parse(data)?;
    let is_linked = header.e_type(LE) == elf::ET_DYN;
    let sections = header.sections(LE, data)?;
    let symbols = sections.symbols(LE, data, if is_linked { elf::SHT_DYNSYM } else { elf::SHT_SYMTAB })?;
    let file = File { data, is_linked, sections, symbols };
    let mut blocks = Vec::new();
    for (index, section) in sections.enumerate().skip(1) {
        if !is_linked || section.sh_flags(LE).0 & elf::SHF_ALLOC.0 != 0 {
            blocks.push(file.section(index)?);
        }
    }
    for (index, symbol) in symbols.enumerate().skip(1).filter(|(_, symbol)| symbol.st_type() != elf::STT_SECTION) {
        let (name, home) = (file.symbol_name(index)?, file.home(index)?);
        let (value, size) = (symbol.st_value(LE), symbol.st_size(LE));
        let (info, other) = (symbol.st_info().0, symbol.st_other().0);
        blocks.push(format!("symbol {name} {home} {value:#x} size {size} info {info:#04x} other {other}\n"));
    }
    blocks.sort();
    let ident = header.e_ident();
    Ok(format!("abi {} {} flags {:#x}\n{}", ident.os_abi.0, ident.abi_version, header.e_flags(LE).0, blocks.concat()))
}

impl File<'_> {
    fn section_name(&self, index: SectionIndex) -> Result<String> {
        Ok(self.sections.section_name(LE, self.sections.section(index)?)?.escape_ascii().to_string())
    }

    fn symbol_name(&self, index: SymbolIndex) -> Result<String> {
        if index.0 == 0 {
            return Ok("none".to_owned());
        }
        let symbol = self.symbols.symbol(index)?;
        if symbol.st_type() == elf::STT_SECTION {
            return self.home(index);
        }
        Ok(self.symbols.symbol_name(LE, symbol)?.escape_ascii().to_string())
    }

    fn home(&self, index: SymbolIndex) -> Result<String> {
        let symbol = self.symbols.symbol(index)?;
        match self.symbols.symbol_section(LE, symbol, index)? {
            Some(section) => self.section_name(section),
            None => Ok(format!("#{:x}", symbol.st_shndx(LE).0)),
        }
    }

    fn section(&self, index: SectionIndex) -> Result<String> {
        let (section, name) = (self.sections.section(index)?, self.section_name(index)?);
        let mut lines = Vec::new();
        match section.sh_type(LE) {
            elf::SHT_SYMTAB | elf::SHT_STRTAB | elf::SHT_DYNSYM | elf::SHT_HASH | elf::SHT_DYNAMIC => {}
            elf::SHT_RELA => {
                for relocation in section.data_as_array::<elf::Rela64<LE>, _>(LE, self.data)? {
                    let symbol = self.symbol_name(SymbolIndex(relocation.r_sym(LE, false) as usize))?;
                    let (offset, kind) = (relocation.r_offset(LE), relocation.r_type(LE, false).0);
                    lines.push(format!("{name} {offset:#06x} type {kind} {symbol}{:+}\n", relocation.r_addend(LE)));
                }
                lines.sort();
            }
            elf::SHT_GROUP => {
                let signature = self.symbol_name(SymbolIndex(section.sh_info(LE) as usize))?;
                let (flags, members) = section.group(LE, self.data)?.ok_or("a group has no members")?;
                for member in members {
                    let member = self.section_name(SectionIndex(member.get(LE) as usize))?;
                    lines.push(format!("group {signature} {flags:?} has {member}\n"));
                }
                lines.sort();
            }
            SHT_LLVM_ADDRSIG => {
                let mut rest = section.data(LE, self.data)?;
                lines.push(format!("section {name}\n"));
                while !rest.is_empty() {
                    let index = SymbolIndex(leb128::read::unsigned(&mut rest)? as usize);
                    lines.push(format!("  {}\n", self.symbol_name(index)?));
                }
            }
            _ if name == ".text" && section.sh_size(LE) == 0 || name == ".relro_padding" => {}
            _ => return self.contents(section, &name),
        }
        Ok(lines.concat())
    }

    fn contents(&self, section: &elf::SectionHeader64<LE>, name: &str) -> Result<String> {
        let (kind, flags, size) = (section.sh_type(LE).0, section.sh_flags(LE).0, section.sh_size(LE));
        let (alignment, entry) = (section.sh_addralign(LE), section.sh_entsize(LE));
        // The flags that allow merging a section's entries have no meaning in a linked file.
        let mergeable = (elf::SHF_MERGE | elf::SHF_STRINGS).0;
        let (flags, entry) = if self.is_linked { (flags & !mergeable, 0) } else { (flags, entry) };
        let mut text =
            format!("section {name} type {kind} flags {flags:#x} align {alignment} entry {entry} size {size}\n");
        for row in section.data(LE, self.data)?.chunks(ROW_BYTES) {
            text.push(' ');
            row.chunks(4).try_for_each(|word| write!(text, " {}", hex::encode(word)))?;
            text.push('\n');
        }
        Ok(text)
    }
}
