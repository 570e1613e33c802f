//! Classifies each symbol in the code as a kernel, a function, data or a plain label.

use amdgpu_isa::Target;
use amdgpu_isa::abi::KernelDescriptor;
use anyhow::{Context, Result};
use object::elf;
use rustc_hash::FxHashMap;

use super::elf::{Place, Symbol, Tables, corrupt};
use super::{Abi, shader};

/// Code object version 2 and Mesa mark a kernel by this symbol type, and put a header before its code.
const STT_AMDGPU_HSA_KERNEL: u8 = 10;
const KERNEL_HEADER_BYTES: usize = 256;

/// A symbol in an executable section.
pub struct CodeSymbol<'a> {
    pub name: &'a [u8],
    pub section: usize,
    pub offset: usize,
    /// Zero where the source had no `.size`.
    pub size: usize,
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Kernel { target: Target, header_bytes: usize, descriptor: Option<KernelDescriptor> },
    Function,
    Data,
    Label,
}

impl<'a> CodeSymbol<'a> {
    fn new(name: &'a [u8], place: Place, size: u64, kind: Kind) -> Self {
        let clamp = |value| usize::try_from(value).unwrap_or(usize::MAX);
        Self { name, section: place.section, offset: clamp(place.offset), size: clamp(size), kind }
    }

    /// Returns the kernel's target, with its wave size, or `None` if the symbol is not a kernel.
    pub fn kernel_target(&self) -> Option<Target> {
        match self.kind {
            Kind::Kernel { target, .. } => Some(target),
            _ => None,
        }
    }

    pub fn is_function(&self) -> bool {
        matches!(self.kind, Kind::Kernel { .. } | Kind::Function)
    }
}

/// Returns the symbols of the executable sections, sorted by section and offset.
pub fn classify<'a>(tables: &Tables<'a>, target: Target, abi: Abi) -> Result<Vec<CodeSymbol<'a>>> {
    let describe = |symbol: &Symbol, place| {
        let message = || format!("the kernel descriptor `{}` runs past its section", symbol.name.escape_ascii());
        tables
            .bytes_from(place)
            .first_chunk()
            .map(|bytes| KernelDescriptor::from_bytes(target, bytes))
            .with_context(message)
            .map_err(corrupt)
    };
    let kernel = |it: KernelDescriptor| Kind::Kernel { target: it.target(), header_bytes: 0, descriptor: Some(it) };
    let mut symbols = Vec::new();
    let mut descriptors = FxHashMap::default();
    for symbol in tables.symbols.iter().filter(|symbol| symbol.is_named()) {
        let Some(place) = symbol.place else { continue };
        let kind = if let Some(kernel) = symbol.name.strip_suffix(b".kd") {
            descriptors.insert(kernel, (place, describe(symbol, place)?));
            Kind::Data
        } else if symbol.kind.0 == STT_AMDGPU_HSA_KERNEL {
            // The header stores the wave size at the same position as a kernel descriptor does.
            let target = describe(symbol, place)?.target();
            Kind::Kernel { target, header_bytes: KERNEL_HEADER_BYTES, descriptor: None }
        } else if symbol.kind == elf::STT_FUNC {
            Kind::Function
        } else if symbol.kind == elf::STT_OBJECT {
            Kind::Data
        } else {
            Kind::Label
        };
        if tables.sections[place.section].is_code() {
            symbols.push(CodeSymbol::new(symbol.name, place, symbol.size, kind));
        }
    }
    for symbol in &mut symbols {
        if let Some((_, descriptor)) = descriptors.remove(symbol.name) {
            symbol.kind = kernel(descriptor);
        }
    }
    // The runtime needs only the descriptor's symbol, so a stripped file may lack the symbol of the kernel's code.
    for (name, (place, descriptor)) in descriptors.into_iter().filter(|_| tables.is_linked) {
        let entry = tables.place_of(tables.address_of(place).wrapping_add_signed(descriptor.entry_offset()));
        let entry = entry.filter(|entry| tables.sections[entry.section].is_code());
        symbols.extend(entry.map(|entry| CodeSymbol::new(name, entry, 0, kernel(descriptor))));
    }
    symbols.sort_by_key(|symbol| (symbol.section, symbol.offset));
    shader::mark(tables, target, abi, &mut symbols)?;
    Ok(symbols)
}
