//! Reads one code object: its target, kernels, metadata and code.

pub(crate) mod elf;
mod kernel;
mod layout;
mod relocation;
mod shader;
mod symbols;

use std::fmt;

use amdgpu_isa::{Chip, Target};
use anyhow::{Context, ensure};
use object::read::elf::FileHeader;

use self::elf::{Header, LE, Tables};
pub(crate) use self::kernel::symbol_of;
pub use self::kernel::{Argument, Kernel};
pub use self::layout::{Part, Role, Section, Span};
pub(crate) use self::relocation::KindInfo;
pub use self::relocation::{Relocation, RelocationKind};
use crate::{Error, Metadata, limits};

/// The size of an instruction word in bytes.
pub(crate) const WORD: usize = 4;

/// An AMDGPU ELF file, linked or relocatable. Nothing is cached: each method parses what it needs from the bytes.
#[derive(Clone, Copy)]
pub struct CodeObject<'a> {
    bytes: &'a [u8],
    header: &'a Header,
    assumed: Option<Target>,
}

/// The runtime that a code object is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Abi {
    /// HSA, which ROCm uses. The number is the code object version, which is 2 or more.
    Hsa(u32),
    /// AMD's Platform Abstraction Library, which its Vulkan and DirectX drivers use.
    Pal,
    /// Mesa's drivers.
    Mesa,
    /// The ELF header names none of these ABIs.
    Unknown,
}

impl fmt::Display for Abi {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hsa(version) => write!(formatter, "HSA version {version}"),
            Self::Pal => formatter.write_str("PAL"),
            Self::Mesa => formatter.write_str("Mesa"),
            Self::Unknown => formatter.write_str("no ABI"),
        }
    }
}

impl<'a> CodeObject<'a> {
    /// Parses the ELF header. The rest of the file is not checked until a method needs it.
    ///
    /// # Errors
    /// Fails if the bytes do not start with the header of a 64-bit ELF file for an AMD GPU.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        Ok(Self { bytes, header: elf::header(bytes).map_err(Error::new)?, assumed: None })
    }

    /// Sets a fallback target. Its chip is used if [`machine`](Self::machine) is not a known processor, and its wave
    /// size is used for code whose wave size no kernel determines.
    #[must_use]
    pub fn assuming(self, target: Target) -> Self {
        Self { assumed: Some(target), ..self }
    }

    /// Returns the processor number from `e_flags`. Zero means that no processor is specified.
    pub fn machine(&self) -> u16 {
        (self.header.e_flags(LE).0 & 0xff) as u16
    }

    /// Returns the chip with the `xnack` and `sramecc` settings that the code needs. Each kernel has its own wave size.
    ///
    /// Returns `None` if the processor is unknown and [`assuming`](Self::assuming) has not set a fallback.
    pub fn target(&self) -> Option<Target> {
        let Some(chip) = Chip::from_elf_machine(self.machine()) else { return self.assumed };
        // Before version 4 each setting has one bit, which cannot tell "off" from "any".
        let has_settings = matches!(self.abi(), Abi::Hsa(4..));
        let setting = |shift: u32| match self.header.e_flags(LE).0 >> shift & 3 {
            2 if has_settings => Some(false),
            3 if has_settings => Some(true),
            _ => None,
        };
        // A setting that the chip does not support is ignored.
        let target = Target::new(chip);
        let target = target.with_xnack(setting(8)).unwrap_or(target);
        let target = target.with_sramecc(setting(10)).unwrap_or(target);
        Some(self.assumed.and_then(|assumed| target.with_wave_size(assumed.wave_size()).ok()).unwrap_or(target))
    }

    /// Returns the runtime that the code object is for.
    pub fn abi(&self) -> Abi {
        let identity = self.header.e_ident();
        match identity.os_abi.0 {
            64 => Abi::Hsa(u32::from(identity.abi_version) + 2),
            65 => Abi::Pal,
            66 => Abi::Mesa,
            _ => Abi::Unknown,
        }
    }

    /// Whether the code object is linked and ready to load, as opposed to relocatable.
    pub fn is_linked(&self) -> bool {
        self.header.e_type(LE) != object::elf::ET_REL
    }

    /// Returns the MessagePack metadata, if there is any. If linking left several notes, their lists are concatenated.
    ///
    /// # Errors
    /// Fails if the file or its metadata is corrupt, or exceeds a limit.
    pub fn metadata(&self) -> Result<Option<Metadata>, Error> {
        self.tables().and_then(|tables| metadata(&tables)).map_err(Error::new)
    }

    /// Returns the kernels and shaders, in the order of their code.
    ///
    /// # Errors
    /// Fails if the [`target`](Self::target) is unknown, or if the file or its metadata is corrupt.
    pub fn kernels(&self) -> Result<Vec<Kernel<'a>>, Error> {
        self.tables().and_then(|tables| kernel::list(&tables, self.known_target()?, self.abi())).map_err(Error::new)
    }

    /// Returns the executable sections, divided into functions.
    ///
    /// # Errors
    /// Fails if the [`target`](Self::target) is unknown, or if the file is corrupt.
    pub fn sections(&self) -> Result<Vec<Section<'a>>, Error> {
        let sections = self.tables().and_then(|tables| self.sections_of(&tables)).map_err(Error::new)?;
        Ok(sections.into_iter().map(|(_, section)| section).collect())
    }

    /// Like `sections`, but also returns each section's index.
    pub(crate) fn sections_of(&self, tables: &Tables<'a>) -> anyhow::Result<Vec<(usize, Section<'a>)>> {
        let target = self.known_target()?;
        layout::sections(tables, symbols::classify(tables, target, self.abi())?, target).map_err(elf::corrupt)
    }

    pub(crate) fn tables(&self) -> anyhow::Result<Tables<'a>> {
        Tables::read(self.header, self.bytes)
    }

    pub(crate) fn known_target(&self) -> anyhow::Result<Target> {
        self.target().with_context(|| format!("it is for an unknown processor ({:#x} in e_flags)", self.machine()))
    }
}

impl fmt::Debug for CodeObject<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("CodeObject").field("target", &self.target()).field("abi", &self.abi()).finish()
    }
}

pub(crate) fn metadata(tables: &Tables) -> anyhow::Result<Option<Metadata>> {
    const NT_AMDGPU_METADATA: u32 = 32;
    const MOST: usize = limits::METADATA_BYTES;
    let notes = tables.notes.iter().filter(|note| note.owner == b"AMDGPU" && note.kind == NT_AMDGPU_METADATA);
    let size: usize = notes.clone().map(|note| note.bytes.len()).sum();
    ensure!(size <= MOST, "its metadata has {size} bytes, over the limit of {MOST}");
    let notes = notes.map(|note| Metadata::parse(note.bytes).context("cannot read its metadata"));
    let mut notes = notes.collect::<anyhow::Result<Vec<_>>>()?;
    for key in ["amdhsa.kernels", "amdhsa.printf", "amdpal.pipelines"] {
        let mut items = Vec::new();
        for note in &mut notes {
            if let Some(Metadata::Array(more)) = note.get_mut(key) {
                items.append(more);
            }
        }
        match notes.first_mut() {
            Some(first) if first.get(key).is_some() && !items.is_empty() => {
                *first.get_mut(key).expect("it has the key") = Metadata::Array(items);
            }
            Some(Metadata::Map(entries)) if !items.is_empty() => {
                entries.push((Metadata::String(key.to_owned()), Metadata::Array(items)));
            }
            _ => {}
        }
    }
    Ok(notes.into_iter().next())
}
