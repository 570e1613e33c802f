//! Host (CPU) libraries, programs and objects whose sections hold GPU code.

use std::fmt;

use anyhow::{Context, Result, anyhow, ensure};
use object::{Architecture, BinaryFormat, Object, ObjectSection, ReadCache};

use super::window::{Window, short_name};
use super::{Visitor, bundle};

/// The names of the sections that hold bundles. A DLL truncates section names to eight bytes.
const BUNDLE_SECTIONS: [&str; 4] = [".hip_fatbin", ".hip_fat", ".llvm.offloading", ".llvm.of"];

/// The names of the marker section that ROCm leaves in a file whose GPU code it has moved to a kernel pack.
const KPACK_SECTIONS: [&str; 2] = [".rocm_kpack_ref", ".kpackrf"];

/// Describes a host file that contains no GPU code.
pub struct Plain {
    format: BinaryFormat,
    architecture: Architecture,
    uses_kernel_pack: bool,
}

impl fmt::Display for Plain {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.uses_kernel_pack {
            return formatter.write_str("its GPU code was moved to .kpack files, so read those");
        }
        let kind = match self.format {
            BinaryFormat::Pe => "Windows DLL or program",
            BinaryFormat::Coff => "COFF object",
            _ => "ELF file",
        };
        let architecture = self.architecture;
        write!(formatter, "this {kind} is for {architecture:?}, not for an AMD GPU, ")?;
        formatter.write_str("and has no .hip_fatbin or .llvm.offloading section")
    }
}

struct Section {
    name: String,
    /// The section's offset and size, or `None` if the file does not store its contents.
    range: Option<(u64, u64)>,
}

/// Reads the sections that hold GPU code. If the file has no GPU code, returns a description of it.
pub fn read(file: &mut Window, visit: &mut Visitor) -> Result<Option<Plain>> {
    let (plain, sections) = find_sections(file)?;
    if sections.is_empty() || plain.uses_kernel_pack {
        return Ok(Some(plain));
    }
    let place = file.place.clone();
    let mut total_size = 0;
    for Section { name, range } in sections {
        let (offset, size) =
            range.with_context(|| format!("{place}: the contents of {name} were stripped from this file"))?;
        file.check(offset, size, &name)?;
        total_size += size;
        ensure!(total_size <= file.size, "{place}: corrupt: its sections overlap");
        // With `-fgpu-rdc`, each entry of the bundle is a section of its own.
        match name.strip_prefix(bundle::SECTION_PREFIX) {
            Some(entry) => bundle::read_entry(&mut file.named_part(offset, size, entry)?, visit)?,
            None => bundle::read_run(&mut file.part(offset, size, &name)?, visit)?,
        }
    }
    Ok(None)
}

fn find_sections(file: &mut Window) -> Result<(Plain, Vec<Section>)> {
    let kind = if file.head()?.starts_with(b"\x7fELF") { "ELF" } else { "PE or COFF" };
    let corrupt = |error| anyhow!("{}: truncated or corrupt {kind} file: {error}", file.place);
    let cache = ReadCache::new(&mut *file.input);
    let host = object::File::parse(cache.range(file.start, file.size)).map_err(corrupt)?;
    let mut plain = Plain { format: host.format(), architecture: host.architecture(), uses_kernel_pack: false };
    let mut sections = Vec::new();
    for section in host.sections() {
        // The `object` crate rejects names of several kilobytes, which a per-function section may have.
        let Ok(name) = section.name_bytes().map(short_name) else { continue };
        plain.uses_kernel_pack |= KPACK_SECTIONS.contains(&&*name);
        let entry = name.strip_prefix(bundle::SECTION_PREFIX);
        if BUNDLE_SECTIONS.contains(&&*name) || entry.is_some_and(|entry| !bundle::is_for_host(entry)) {
            sections.push(Section { name, range: section.file_range() });
        }
    }
    Ok((plain, sections))
}
