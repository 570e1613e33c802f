//! Reads the header, sections, symbols and kernel descriptors of an AMDGPU ELF file.

use amdgpu_isa::{Chip, Target, WaveSize};
use anyhow::{Context, Result, anyhow, ensure};
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym};
use object::{LittleEndian, SectionIndex};
use rustc_hash::FxHashMap;

use super::layout::{self, Symbol, SymbolKind};
use super::{Section, TargetId};

const LE: LittleEndian = LittleEndian;
type Header = FileHeader64<LittleEndian>;

/// Code object version 2 marks a kernel by this symbol type, and puts its descriptor before it.
const STT_AMDGPU_HSA_KERNEL: u8 = 10;
const VERSION_2_DESCRIPTOR_BYTES: usize = 256;

/// An AMDGPU ELF file whose header has been read.
pub struct Elf<'a> {
    bytes: &'a [u8],
    header: &'a Header,
}

fn corrupt(error: impl std::fmt::Display) -> anyhow::Error {
    anyhow!("truncated or corrupt ELF file: {error}")
}

impl<'a> Elf<'a> {
    /// Reads the header.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        const EI_CLASS: usize = 4;
        ensure!(
            bytes.get(EI_CLASS) != Some(&1),
            "this is a 32-bit ELF file, as for R600 GPUs; only GCN and later are known"
        );
        let header = Header::parse(bytes).map_err(corrupt)?;
        header.endian().map_err(corrupt)?;
        Ok(Self { bytes, header })
    }

    /// The `EF_AMDGPU_MACH` field of `e_flags`. Zero names no processor.
    pub fn machine(&self) -> u16 {
        (self.header.e_flags(LE).0 & 0xff) as u16
    }

    /// The target that `e_flags` names, if we know its processor.
    pub fn target_id(&self) -> Option<TargetId> {
        const ELFOSABI_AMDGPU_HSA: u8 = 64;
        const ABI_VERSION_OF_CODE_OBJECT_4: u8 = 2;
        let identity = self.header.e_ident();
        // Earlier versions have one bit per setting, which cannot tell "off" from "any".
        let has_settings =
            identity.os_abi.0 == ELFOSABI_AMDGPU_HSA && identity.abi_version >= ABI_VERSION_OF_CODE_OBJECT_4;
        let setting = |shift: u32| match self.header.e_flags(LE).0 >> shift & 3 {
            2 if has_settings => Some(false),
            3 if has_settings => Some(true),
            _ => None,
        };
        Some(TargetId { chip: Chip::from_elf_machine(self.machine())?, xnack: setting(8), sramecc: setting(10) })
    }

    /// The executable sections. `target` has the wave size to assume where no descriptor gives one.
    pub fn sections(&self, target: Target) -> Result<Vec<Section<'a>>> {
        self.read_sections(target).map_err(corrupt)
    }

    fn read_sections(&self, target: Target) -> Result<Vec<Section<'a>>> {
        let table = self.header.sections(LE, self.bytes)?;
        ensure!(!table.is_empty(), "it has no section headers");
        // Names and sections may share bytes, so a small file could ask for any amount of work.
        let mut budget = self.bytes.len().saturating_mul(16);
        let mut spend = |size: usize| {
            budget = budget.checked_sub(size).context("its names or sections overlap")?;
            Ok(())
        };
        let mut symbols = self.read_symbols(&table, target, &mut spend)?;

        // A function that is not a kernel runs in the wave size of the kernels that call it.
        let mut kernels = symbols.values().flatten().filter_map(Symbol::kernel_target);
        let shared = kernels.next().filter(|first| kernels.all(|other| other.wave_size() == first.wave_size()));

        let mut sections = Vec::new();
        for (index, header) in table.enumerate() {
            if header.sh_flags(LE).0 & elf::SHF_EXECINSTR.0 == 0 {
                continue;
            }
            let name = table.section_name(LE, header)?;
            let bytes = header.data(LE, self.bytes)?;
            spend(name.len() + bytes.len())?;
            if bytes.is_empty() {
                continue;
            }
            let symbols = symbols.remove(&index).unwrap_or_default();
            sections.push(Section {
                name: Some(name),
                address: header.sh_addr(LE),
                bytes,
                parts: layout::divide(bytes.len(), symbols, shared.unwrap_or(target))?,
            });
        }
        Ok(sections)
    }

    /// The named symbols of each section.
    fn read_symbols(
        &self,
        sections: &SectionTable<'a, Header>,
        target: Target,
        spend: &mut dyn FnMut(usize) -> Result<()>,
    ) -> Result<FxHashMap<SectionIndex, Vec<Symbol<'a>>>> {
        let mut table = sections.symbols(LE, self.bytes, elf::SHT_SYMTAB)?;
        if table.is_empty() {
            table = sections.symbols(LE, self.bytes, elf::SHT_DYNSYM)?;
        }
        let is_relocatable = self.header.e_type(LE) == elf::ET_REL;
        let mut symbols: FxHashMap<_, Vec<Symbol>> = FxHashMap::default();
        let mut descriptors = FxHashMap::default();
        for (index, entry) in table.enumerate() {
            let Some(section_index) = table.symbol_section(LE, entry, index)? else {
                continue;
            };
            let name = table.symbol_name(LE, entry)?;
            spend(name.len())?;
            if name.is_empty() || entry.st_type() == elf::STT_SECTION {
                continue;
            }
            let section = sections.section(section_index)?;
            let base = if is_relocatable { 0 } else { section.sh_addr(LE) };
            let clamp = |value| usize::try_from(value).unwrap_or(usize::MAX);
            let offset = clamp(entry.st_value(LE).wrapping_sub(base));
            let described = || {
                let descriptor = section.data(LE, self.bytes)?.get(offset..);
                descriptor.and_then(|descriptor| in_described_wave_size(target, descriptor)).with_context(|| {
                    let name = name.escape_ascii();
                    format!("the kernel descriptor `{name}` runs past its section")
                })
            };
            let kind = if let Some(kernel) = name.strip_suffix(b".kd") {
                descriptors.insert(kernel, described()?);
                SymbolKind::Data
            } else if entry.st_type().0 == STT_AMDGPU_HSA_KERNEL {
                SymbolKind::Kernel { target: described()?, header_bytes: VERSION_2_DESCRIPTOR_BYTES }
            } else if entry.st_type() == elf::STT_FUNC {
                SymbolKind::Function
            } else if entry.st_type() == elf::STT_OBJECT {
                SymbolKind::Data
            } else {
                SymbolKind::Label
            };
            symbols.entry(section_index).or_default().push(Symbol {
                name,
                offset,
                size: clamp(entry.st_size(LE)),
                kind,
            });
        }
        for symbol in symbols.values_mut().flatten() {
            if let Some(&target) = descriptors.get(symbol.name) {
                symbol.kind = SymbolKind::Kernel { target, header_bytes: 0 };
            }
        }
        Ok(symbols)
    }
}

/// `target` in the wave size of a kernel descriptor, or nothing if that is cut short.
fn in_described_wave_size(target: Target, descriptor: &[u8]) -> Option<Target> {
    const KERNEL_CODE_PROPERTIES: usize = 56;
    const ENABLE_WAVEFRONT_SIZE32: u16 = 1 << 10;
    let properties = descriptor.get(KERNEL_CODE_PROPERTIES..)?.first_chunk()?;
    let size = if u16::from_le_bytes(*properties) & ENABLE_WAVEFRONT_SIZE32 == 0 {
        WaveSize::Wave64
    } else {
        WaveSize::Wave32
    };
    // A chip with one wave size ignores the bit.
    Some(target.with_wave_size(size).unwrap_or(target))
}
