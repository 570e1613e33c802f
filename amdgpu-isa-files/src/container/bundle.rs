//! Clang's offload bundles: a table of entries, each a code object for one target.

use std::io::{BufRead, BufReader};

use anyhow::{Context, Result, ensure};

use super::window::{Window, short_name};
use super::{Entry, Format, Visitor, compressed, leaf, offload};

/// The magic string that starts a bundle. It also prefixes the name of a section that holds one entry of a bundle.
pub const SECTION_PREFIX: &str = "__CLANG_OFFLOAD_BUNDLE__";
pub const MAGIC: &[u8] = SECTION_PREFIX.as_bytes();

/// Reads consecutive bundles and offload binaries. The linker leaves one per translation unit, with zeros between them.
pub fn read_run(bundles: &mut Window, visit: &mut Visitor) -> Result<()> {
    let mut offset = 0;
    while let Some(start) = next_nonzero(bundles, offset)? {
        let head = bundles.part(start, bundles.size - start, "a bundle")?.head()?;
        let kind = if head.starts_with(offload::MAGIC) { "offload binary" } else { "bundle" };
        let name = format!("{kind} at {:#x}", bundles.start + start);
        let mut bundle = bundles.named_part(start, bundles.size - start, &name)?;
        let size = if head.starts_with(compressed::MAGIC) {
            read_compressed(&mut bundle, visit)?
        } else if head.starts_with(offload::MAGIC) {
            offload::read(&mut bundle, visit)?
        } else {
            read_plain(&mut bundle, visit)?
        };
        offset = start + size;
    }
    Ok(())
}

fn next_nonzero(window: &mut Window, mut offset: u64) -> Result<Option<u64>> {
    let place = window.place.clone();
    let mut reader = BufReader::new(window.reader(offset)?);
    loop {
        let block = reader.fill_buf().with_context(|| place.clone())?;
        let size = block.len();
        match block.iter().position(|&byte| byte != 0) {
            Some(zeros) => return Ok(Some(offset + zeros as u64)),
            None if size == 0 => return Ok(None),
            None => reader.consume(size),
        }
        offset += size as u64;
    }
}

/// Reads the compressed bundle at the start of `bundle`, and returns its size.
fn read_compressed(bundle: &mut Window, visit: &mut Visitor) -> Result<u64> {
    let mut expanded = compressed::expand(bundle)?;
    let progress = bundle.start + expanded.compressed_size;
    let mut plain = Window::new(&mut expanded.data, expanded.size, bundle.place.clone());
    read_plain(&mut plain, &mut |entry| visit(Entry { progress, ..entry }))?;
    Ok(expanded.compressed_size)
}

/// Reads the plain bundle at the start of `bundle`, and returns its size.
fn read_plain(bundle: &mut Window, visit: &mut Visitor) -> Result<u64> {
    let (entries, size) = read_table(bundle)?;
    for Row { offset, size, name } in entries {
        read_entry(&mut bundle.named_part(offset, size, &name)?, visit)?;
    }
    Ok(size)
}

/// Reads one entry of a bundle. The entry's name identifies its target.
pub fn read_entry(entry: &mut Window, visit: &mut Visitor) -> Result<()> {
    // SPIR-V entries name `amdgcnspirv` as their processor.
    let is_for_us = entry.name.contains("-amdgcn-") && !entry.name.contains("spirv");
    let is_damaged = is_for_us && entry.size > 0 && Format::of(entry)? == Format::Unknown;
    ensure!(!is_damaged, "{}: corrupt: the entry is neither an ELF file nor bitcode", entry.place);
    visit(leaf(entry)?)
}

/// Whether `name` is that of the host (CPU) entry, which holds at most a placeholder.
pub fn is_for_host(name: &str) -> bool {
    name.starts_with("host-")
}

struct Row {
    offset: u64,
    size: u64,
    name: String,
}

/// Reads the bundle's table, and returns the non-empty device entries and the size of the bundle.
fn read_table(bundle: &mut Window) -> Result<(Vec<Row>, u64)> {
    const ENTRY_HEADER_BYTES: u64 = 24;
    let place = bundle.place.clone();
    ensure!(bundle.head()?.starts_with(MAGIC), "{place}: truncated or corrupt: no offload bundle starts here");
    let mut cursor = MAGIC.len() as u64;
    let count = bundle.field(&mut cursor, 8)?;
    ensure!(
        count <= (bundle.size - cursor) / ENTRY_HEADER_BYTES,
        "{place}: truncated or corrupt: a table of {count} entries does not fit"
    );
    let mut entries = Vec::new();
    let (mut end, mut total_size) = (0, 0_u64);
    for _ in 0..count {
        let offset = bundle.field(&mut cursor, 8)?;
        let size = bundle.field(&mut cursor, 8)?;
        let name_size = bundle.field(&mut cursor, 8)?;
        let name = short_name(&bundle.bytes(cursor, name_size, "an entry's name")?);
        cursor += name_size;
        if size == 0 {
            continue;
        }
        bundle.check(offset, size, &name)?;
        end = end.max(offset + size);
        total_size = total_size.saturating_add(size);
        if !is_for_host(&name) {
            entries.push(Row { offset, size, name });
        }
    }
    // Overlapping entries would let a small file cause unbounded work.
    ensure!(total_size <= end, "{place}: corrupt: its entries overlap");
    Ok((entries, end.max(cursor)))
}
