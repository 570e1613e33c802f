//! A relocatable object, with the symbols and relocations that LLVM would give it.

use object::elf;
use object::write::elf::SectionHeader;
use rustc_hash::FxHashMap;

use super::elf_file::{self, Part, SymbolTable, encoder};
use super::relocation::Relocation;
use super::{Home, Module, ModuleSymbol};
use crate::source::expression::value::Place;
use crate::source::section::Group;

const SHN_AMDGPU_LDS: elf::SymbolSection = elf::SymbolSection(0xff00);
const SHT_LLVM_ADDRSIG: elf::SectionType = elf::SectionType(0x6fff_4c03);
const GRP_COMDAT: u32 = 1;

/// The ELF section indices in the output, whose order is: groups, contents, relocations and tables.
struct Indices {
    /// The groups in order, each with the module's indices of its member sections.
    groups: Vec<(Group, Vec<usize>)>,
    sections: Vec<u32>,
    /// The index of each section's relocation section, if it has one.
    relocations: Vec<Option<u32>>,
    symbol_table: u32,
}

impl Indices {
    fn new(module: &Module) -> Self {
        let (mut groups, mut positions) = (Vec::new(), FxHashMap::default());
        for (index, section) in module.sections.iter().enumerate().filter(|(_, section)| !section.is_dropped) {
            let Some(group) = section.group else { continue };
            let position = *positions.entry(group.signature).or_insert(groups.len());
            if position == groups.len() {
                groups.push((group, Vec::new()));
            }
            groups[position].1.push(index);
        }
        let mut last = groups.len() as u32;
        let mut next_if = |is_there: bool| {
            last += u32::from(is_there);
            is_there.then_some(last)
        };
        let sections = module.sections.iter().map(|section| next_if(!section.is_dropped).unwrap_or(0)).collect();
        let relocations =
            module.sections.iter().map(|it| next_if(!it.is_dropped && !it.relocations.is_empty())).collect();
        Self { groups, sections, relocations, symbol_table: last + 1 }
    }
}

/// The symbol table, with the index in it of each symbol and of each section's `STT_SECTION` symbol.
struct Table {
    table: SymbolTable,
    symbols: Vec<Option<u32>>,
    sections: Vec<Option<u32>>,
}

/// Returns the place of the relocation's symbol, if the relocation should refer to the section's symbol instead.
fn local_place(module: &Module, relocation: &Relocation) -> Option<Place> {
    let symbol = &module.symbols[relocation.symbol.0];
    let Home::Section(place) = symbol.home else { return None };
    // A linker may move the entries of an `SHF_MERGE` section apart, so keep the symbol if there is an addend.
    let is_merged = module.sections[place.section].kind.has(elf::SHF_MERGE) && relocation.addend != 0;
    (symbol.binding == elf::STB_LOCAL && !relocation.kind.uses_got() && !is_merged).then_some(place)
}

impl Table {
    fn new(module: &Module, indices: &Indices) -> Self {
        let mut symbols = module.symbols.clone();
        let mut this = Self {
            table: SymbolTable::new(),
            symbols: vec![None; symbols.len()],
            sections: vec![None; module.sections.len()],
        };
        let section_of = |place: Place| elf::SymbolSection(indices.sections[place.section] as u16);
        for relocation in module.sections.iter().flat_map(|section| &section.relocations) {
            let Some(place) = local_place(module, relocation) else {
                symbols[relocation.symbol.0].is_listed = true;
                continue;
            };
            let symbol = ModuleSymbol {
                name: "",
                size: 0,
                kind: elf::STT_SECTION,
                visibility: elf::STV_DEFAULT,
                ..symbols[relocation.symbol.0]
            };
            this.sections[place.section].get_or_insert_with(|| this.table.add(&symbol, section_of(place), 0));
        }
        // A group signature that the source does not define becomes a local symbol in the group's own section.
        let mut signatures = FxHashMap::default();
        for ((group, _), index) in indices.groups.iter().zip(1..) {
            let symbol = &mut symbols[group.signature.0];
            if !std::mem::replace(&mut symbol.is_listed, true) && matches!(symbol.home, Home::Undefined) {
                symbol.binding = elf::STB_LOCAL;
                signatures.insert(group.signature.0, elf::SymbolSection(index));
            }
        }
        let listed = symbols.iter().enumerate().filter(|(_, symbol)| symbol.is_listed);
        let (locals, globals): (Vec<_>, Vec<_>) = listed.partition(|(_, symbol)| symbol.binding == elf::STB_LOCAL);
        for (id, symbol) in locals.into_iter().chain(globals) {
            let (section, value) = match symbol.home {
                Home::Undefined => (signatures.get(&id).copied().unwrap_or(elf::SHN_UNDEF), 0),
                Home::Absolute(value) => (elf::SHN_ABS, value.cast_unsigned()),
                Home::Section(place) => (section_of(place), place.offset.cast_unsigned()),
                Home::Common { alignment, is_lds } => {
                    (if is_lds { SHN_AMDGPU_LDS } else { elf::SHN_COMMON }, alignment)
                }
            };
            this.symbols[id] = Some(this.table.add(symbol, section, value));
        }
        this
    }
}

pub fn write(mut module: Module) -> Vec<u8> {
    let indices = Indices::new(&module);
    let table = Table::new(&module, &indices);
    let mut parts: Vec<Part> =
        indices.groups.iter().map(|(group, members)| group_part(*group, members, &indices, &table)).collect();
    for section in module.sections.iter_mut().filter(|section| !section.is_dropped) {
        let size = section.size();
        parts.push(Part::of_kind(
            section.name,
            section.kind,
            section.alignment,
            std::mem::take(&mut section.bytes),
            size,
        ));
    }
    let relocated = (0..module.sections.len()).filter(|&index| indices.relocations[index].is_some());
    parts.extend(relocated.map(|index| relocation_part(&module, index, &indices, &table)));
    table.table.append_to(&mut parts);
    if let Some(significant) = &module.significant_addresses {
        let mut bytes = Vec::new();
        for index in significant.iter().filter_map(|id| table.symbols[id.0]) {
            leb128::write::unsigned(&mut bytes, index.into()).expect("writing to memory cannot fail");
        }
        let header = SectionHeader {
            sh_type: SHT_LLVM_ADDRSIG,
            sh_flags: elf::SHF_EXCLUDE,
            sh_link: indices.symbol_table,
            sh_addralign: 1,
            ..SectionHeader::default()
        };
        parts.push(Part::new(".llvm_addrsig", header, bytes));
    }
    elf_file::write(module.target, module.version, elf::ET_REL, parts, &[])
}

fn group_part(group: Group, members: &[usize], indices: &Indices, table: &Table) -> Part {
    let members =
        members.iter().flat_map(|&index| [Some(indices.sections[index]), indices.relocations[index]]).flatten();
    let words = std::iter::once(if group.is_comdat { GRP_COMDAT } else { 0 }).chain(members);
    let signature = table.symbols[group.signature.0].unwrap_or(0);
    let header =
        SectionHeader { sh_link: indices.symbol_table, sh_info: signature, ..encoder().comdat_section_header() };
    Part::new(".group", header, words.flat_map(u32::to_le_bytes).collect())
}

fn relocation_part(module: &Module, index: usize, indices: &Indices, table: &Table) -> Part {
    let section = &module.sections[index];
    let mut bytes = Vec::new();
    for relocation in &section.relocations {
        let (symbol, offset) = match local_place(module, relocation) {
            Some(place) => (table.sections[place.section], place.offset),
            None => (table.symbols[relocation.symbol.0], 0),
        };
        let addend = relocation.addend.wrapping_add(offset);
        elf_file::write_relocation(&mut bytes, relocation.offset as u64, relocation.kind, symbol.unwrap_or(0), addend);
    }
    let header = SectionHeader {
        sh_flags: if section.group.is_some() { elf::SHF_INFO_LINK | elf::SHF_GROUP } else { elf::SHF_INFO_LINK },
        sh_link: indices.symbol_table,
        sh_info: indices.sections[index],
        ..encoder().relocation_section_header(true)
    };
    Part::new(&format!(".rela{}", section.name), header, bytes)
}
