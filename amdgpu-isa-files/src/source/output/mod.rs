//! Writes finished sections and symbols as raw code, a relocatable object or a loadable code object.

mod dynamic;
mod elf_file;
mod layout;
mod link;
mod object_file;
mod raw;
pub mod relocation;

use amdgpu_isa::Target;
use object::elf;

use super::expression::symbols::SymbolId;
use super::expression::value::Place;
use super::fault::Fault;
use super::options::Format;
use super::section::OpenSection;

/// Where a symbol is defined.
#[derive(Clone, Copy)]
pub enum Home {
    Undefined,
    Absolute(i64),
    Section(Place),
    Common { alignment: u64, is_lds: bool },
}

#[derive(Clone, Copy)]
pub struct ModuleSymbol<'a> {
    pub name: &'a str,
    pub home: Home,
    pub size: u64,
    pub binding: elf::SymbolBind,
    pub kind: elf::SymbolType,
    pub visibility: elf::SymbolVisibility,
    /// Whether the symbol is in the symbol table even if no relocation refers to it.
    pub is_listed: bool,
}

/// The finished sections and symbols of one source.
pub struct Module<'a> {
    pub target: Target,
    /// The code object version.
    pub version: u8,
    pub sections: Vec<OpenSection<'a>>,
    /// Indexed by [`SymbolId`].
    pub symbols: Vec<ModuleSymbol<'a>>,
    pub significant_addresses: Option<Vec<SymbolId>>,
}

/// Writes `module` in `format`. The returned bytes are meaningless if an error was added to `faults`.
pub fn write<'a>(module: Module<'a>, format: Format, faults: &mut Vec<Fault<'a>>) -> Vec<u8> {
    for relocation in module.sections.iter().flat_map(|section| &section.relocations) {
        if matches!(module.symbols[relocation.symbol.0].home, Home::Section(place) if module.sections[place.section].is_dropped)
        {
            faults.push(Fault::new(relocation.at, "this is a place in the debug information, which is dropped"));
            return Vec::new();
        }
    }
    match format {
        Format::Raw => raw::write(module, faults),
        Format::Object => object_file::write(module),
        Format::CodeObject => link::write(module, faults),
    }
}
