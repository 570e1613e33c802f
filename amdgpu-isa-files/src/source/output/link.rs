//! Links one module into a code object, as `ld.lld -shared` would.

use object::elf;
use rustc_hash::FxHashMap;

use super::dynamic::{GOT_ENTRY_BYTES, Plan, Table};
use super::elf_file::{self, Part, SymbolTable};
use super::relocation::{Relocation, RelocationKind};
use super::{Home, Module, ModuleSymbol, layout};
use crate::source::expression::value::Place;
use crate::source::fault::{Fault, Result};
use crate::source::section::{OpenSection, SectionKind, family};

/// Data that only the loader writes.
const RELOCATED_CONSTANTS: &str = ".data.rel.ro";

/// A section of the code object.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Output<'a> {
    Table(Table),
    /// The concatenation of the source's sections that have this output name, type and permissions.
    Merged(&'a str, u32, u64),
}

/// How the linker handles a relocation.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Treatment {
    Applied,
    ThroughGot,
    /// It becomes a dynamic relocation.
    LeftToLoader,
}

struct Linker<'a> {
    module: Module<'a>,
    parts: Vec<Part>,
    /// The index in `parts` of each output section.
    outputs: FxHashMap<Output<'a>, usize>,
    /// The output section and offset of each section of the source, or `None` if it was left out.
    homes: Vec<Option<(Output<'a>, u64)>>,
    /// The position in the global offset table of each symbol that has one.
    got: FxHashMap<usize, usize>,
}

pub fn write<'a>(mut module: Module<'a>, faults: &mut Vec<Fault<'a>>) -> Vec<u8> {
    allocate_commons(&mut module);
    let (merged, homes) = merge(&mut module);
    let mut linker =
        Linker { module, parts: Vec::new(), outputs: FxHashMap::default(), homes, got: FxHashMap::default() };
    let relocations = linker.sort_relocations(faults);
    let exported: Vec<usize> =
        (0..linker.module.symbols.len()).filter(|&id| is_exported(&linker.module.symbols[id])).collect();
    let plan = Plan {
        names: exported.iter().map(|&id| linker.module.symbols[id].name).collect(),
        relocations: linker.got.keys().filter(|&&id| linker.needs_loader(id)).count()
            + relocations.iter().filter(|it| it.2 == Treatment::LeftToLoader).count(),
        got_entries: linker.got.len(),
    };

    let mut parts: Vec<_> =
        plan.parts().into_iter().map(|(table, part)| (Output::Table(table), part)).chain(merged).collect();
    parts.sort_by_key(|(_, part)| (layout::rank(part.kind()), part.name != RELOCATED_CONSTANTS));
    linker.outputs = parts.iter().enumerate().map(|(index, (output, _))| (*output, index)).collect();
    linker.parts = parts.into_iter().map(|(_, part)| part).collect();
    let segments = layout::place(&mut linker.parts);

    let mut dynamic_symbols = SymbolTable::new();
    let indices =
        exported.iter().map(|&id| (id, linker.add_symbol(&mut dynamic_symbols, linker.module.symbols[id]))).collect();
    let dynamic_relocations = linker.relocate(&relocations, &indices, faults);
    plan.fill(&mut linker.parts, |table| linker.outputs[&Output::Table(table)], dynamic_symbols, dynamic_relocations);
    linker.symbol_table().append_to(&mut linker.parts);
    elf_file::write(linker.module.target, linker.module.version, elf::ET_DYN, linker.parts, &segments)
}

/// Whether other files can see the symbol.
fn is_exported(symbol: &ModuleSymbol) -> bool {
    let is_visible = symbol.visibility == elf::STV_DEFAULT || symbol.visibility == elf::STV_PROTECTED;
    symbol.is_listed && symbol.binding != elf::STB_LOCAL && is_visible
}

/// Whether the loader may take the symbol from another file.
fn is_preemptible(symbol: &ModuleSymbol) -> bool {
    symbol.binding != elf::STB_LOCAL && symbol.visibility == elf::STV_DEFAULT
}

fn allocate_commons(module: &mut Module) {
    let mut section = OpenSection::new(".bss", "", SectionKind::usual(".bss"), None);
    for symbol in &mut module.symbols {
        match symbol.home {
            Home::Common { alignment, is_lds: false } => {
                let offset = section.reserved.next_multiple_of(alignment);
                symbol.home = Home::Section(Place { section: module.sections.len(), offset: offset.cast_signed() });
                section.reserved = offset.saturating_add(symbol.size).min(i64::MAX.cast_unsigned() >> 1);
                section.alignment = section.alignment.max(alignment);
            }
            Home::Common { is_lds: true, .. } => symbol.is_listed = false,
            _ => {}
        }
    }
    if module.symbols.iter().any(|it| matches!(it.home, Home::Section(place) if place.section == module.sections.len()))
    {
        module.sections.push(section);
    }
}

/// Merges sections such as `.text.f` into `.text`. Returns the output sections, and where each input section went.
#[expect(clippy::type_complexity, reason = "the two lists are taken apart at once")]
fn merge<'a>(module: &mut Module<'a>) -> (Vec<(Output<'a>, Part)>, Vec<Option<(Output<'a>, u64)>>) {
    let (mut merged, mut positions) = (Vec::new(), FxHashMap::default());
    let join = |section: &mut OpenSection<'a>| {
        if section.is_dropped || section.kind.has(elf::SHF_EXCLUDE) || section.name == ".note.GNU-stack" {
            return None;
        }
        let name = match family(section.name) {
            _ if section.name.starts_with(RELOCATED_CONSTANTS) => RELOCATED_CONSTANTS,
            family @ (".text" | ".rodata" | ".data" | ".bss" | ".init_array" | ".fini_array") => family,
            _ => section.name,
        };
        let permissions =
            elf::SectionFlags(section.kind.flags.0 & (elf::SHF_ALLOC | elf::SHF_WRITE | elf::SHF_EXECINSTR).0);
        let kind = if section.kind.is_loaded() {
            SectionKind { flags: permissions, entry_size: 0, ..section.kind }
        } else {
            section.kind
        };
        let output = Output::Merged(name, kind.sh_type.0, permissions.0);
        let position = *positions.entry(output).or_insert(merged.len());
        if position == merged.len() {
            merged.push((output, Part::of_kind(name, kind, 1, Vec::new(), 0)));
        }
        let Part { header, bytes, .. } = &mut merged[position].1;
        let offset = header.sh_size.next_multiple_of(section.alignment);
        header.sh_size = offset + section.size();
        header.sh_addralign = header.sh_addralign.max(section.alignment);
        if kind.has_bits() {
            bytes.resize(offset as usize, 0);
            bytes.append(&mut section.bytes);
        }
        Some((output, offset))
    };
    let homes = module.sections.iter_mut().map(join).collect();
    (merged, homes)
}

impl<'a> Linker<'a> {
    /// Decides how to handle each relocation, and returns the valid ones with their section indices.
    fn sort_relocations(&mut self, faults: &mut Vec<Fault<'a>>) -> Vec<(usize, Relocation<'a>, Treatment)> {
        let mut sorted = Vec::new();
        for section in 0..self.module.sections.len() {
            let relocations = std::mem::take(&mut self.module.sections[section].relocations);
            for relocation in relocations.into_iter().filter(|_| self.homes[section].is_some()) {
                match self.treatment(self.module.sections[section].kind, &relocation) {
                    Ok(treatment) => sorted.push((section, relocation, treatment)),
                    Err(fault) => faults.push(fault),
                }
            }
        }
        for (_, Relocation { symbol, .. }, treatment) in &sorted {
            self.module.symbols[symbol.0].is_listed |= is_preemptible(&self.module.symbols[symbol.0]);
            if *treatment == Treatment::ThroughGot {
                let next = self.got.len();
                self.got.entry(symbol.0).or_insert(next);
            }
        }
        sorted
    }

    fn treatment(&self, section: SectionKind, relocation: &Relocation<'a>) -> Result<'a, Treatment> {
        let symbol = &self.module.symbols[relocation.symbol.0];
        let refuse = |why: &str| Err(Fault::new(relocation.at, format_args!("`{}` {why}", symbol.name)));
        let is_dynamic = relocation.kind.uses_got() || relocation.kind == RelocationKind::Abs64;
        match symbol.home {
            Home::Common { .. } => refuse("is in LDS, which a code object has no symbols for; give it a number"),
            Home::Section(place) if self.homes[place.section].is_none() => refuse("is in a section that is left out"),
            Home::Undefined if !is_dynamic || !is_preemptible(symbol) && symbol.binding != elf::STB_WEAK => {
                Err(Fault::undefined(relocation.at, symbol.name))
            }
            _ if relocation.kind.uses_got() => Ok(Treatment::ThroughGot),
            _ if !relocation.kind.is_absolute() || !section.is_loaded() || !self.needs_loader(relocation.symbol.0) => {
                Ok(Treatment::Applied)
            }
            _ if is_dynamic && section.has(elf::SHF_WRITE) => Ok(Treatment::LeftToLoader),
            _ => {
                refuse("has no address until the code is loaded; use @rel32@lo and @rel32@hi, or a `.quad` in `.data`")
            }
        }
    }

    /// Whether the symbol's address depends on where files are loaded.
    fn needs_loader(&self, id: usize) -> bool {
        matches!(self.module.symbols[id].home, Home::Section(_)) || is_preemptible(&self.module.symbols[id])
    }

    /// Returns the index in `parts` of the output section that holds an input section, and the offset in it.
    fn locate(&self, section: usize) -> Option<(usize, u64)> {
        let (output, offset) = self.homes[section]?;
        Some((self.outputs[&output], offset))
    }

    fn position(&self, home: Home) -> Option<(elf::SymbolSection, u64)> {
        match home {
            Home::Section(place) => {
                let (index, offset) = self.locate(place.section)?;
                let address = (self.parts[index].header.sh_addr + offset).wrapping_add_signed(place.offset);
                Some((elf::SymbolSection(index as u16 + 1), address))
            }
            Home::Absolute(value) => Some((elf::SHN_ABS, value.cast_unsigned())),
            Home::Undefined | Home::Common { .. } => None,
        }
    }

    fn address(&self, id: usize) -> u64 {
        self.position(self.module.symbols[id].home).map_or(0, |(_, address)| address)
    }

    /// Applies the static relocations, and returns the contents of `.rela.dyn`.
    /// `indices` maps symbol IDs to their indices in `.dynsym`.
    fn relocate(
        &mut self,
        relocations: &[(usize, Relocation<'a>, Treatment)],
        indices: &FxHashMap<usize, u32>,
        faults: &mut Vec<Fault<'a>>,
    ) -> Vec<u8> {
        let got = self.outputs.get(&Output::Table(Table::Got)).map_or(0, |&index| self.parts[index].header.sh_addr);
        let entry = |position: usize| got + (position * GOT_ENTRY_BYTES) as u64;
        let mut dynamic: Vec<_> = self
            .got
            .iter()
            .filter(|(id, _)| self.needs_loader(**id))
            .map(|(&id, &position)| (entry(position), id, 0))
            .collect();
        for &(section, relocation, treatment) in relocations {
            let Some((index, start)) = self.locate(section) else { continue };
            let (id, base) = (relocation.symbol.0, self.parts[index].header.sh_addr + start);
            let address = match treatment {
                Treatment::Applied => self.address(id),
                Treatment::ThroughGot => entry(self.got[&id]),
                Treatment::LeftToLoader => {
                    dynamic.push((base + relocation.offset as u64, id, relocation.addend));
                    continue;
                }
            };
            faults.extend(relocation.apply(&mut self.parts[index].bytes[start as usize..], base, address).err());
        }
        dynamic.sort_unstable();
        let mut bytes = Vec::new();
        for (site, id, addend) in dynamic {
            let (kind, symbol, addend) = match indices.get(&id).filter(|_| is_preemptible(&self.module.symbols[id])) {
                Some(&index) => (RelocationKind::Abs64, index, addend),
                None => (RelocationKind::Relative64, 0, addend.wrapping_add_unsigned(self.address(id))),
            };
            elf_file::write_relocation(&mut bytes, site, kind, symbol, addend);
        }
        bytes
    }

    fn add_symbol(&self, table: &mut SymbolTable, symbol: ModuleSymbol) -> u32 {
        let (section, address) = self.position(symbol.home).unwrap_or((elf::SHN_UNDEF, 0));
        table.add(&symbol, section, address)
    }

    fn symbol_table(&self) -> SymbolTable {
        let mut table = SymbolTable::new();
        let listed = self.module.symbols.iter().filter(|symbol| symbol.is_listed);
        let (exported, locals): (Vec<&ModuleSymbol>, Vec<_>) = listed.partition(|symbol| is_exported(symbol));
        for symbol in locals.into_iter().filter(|symbol| self.position(symbol.home).is_some()) {
            self.add_symbol(&mut table, ModuleSymbol { binding: elf::STB_LOCAL, ..*symbol });
        }
        for symbol in exported {
            self.add_symbol(&mut table, *symbol);
        }
        table
    }
}
