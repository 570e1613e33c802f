//! Clang's offload bundles: a table of entries, each a code object for one target.

use std::io::{BufRead, BufReader};

use anyhow::{Context, Result, bail, ensure};

use super::window::{Window, short_name};
use super::{Format, Item, Kind, Visitor, compressed, format_of};

pub const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";

/// Reads a run of bundles. The linker leaves one per translation unit, with zeros between them.
pub fn read_all(bundles: &mut Window, visit: &mut Visitor) -> Result<()> {
    let mut offset = 0;
    while let Some(start) = next_nonzero(bundles, offset)? {
        let name = format!("bundle at {:#x}", bundles.start + start);
        let mut bundle = bundles.named_part(start, bundles.size - start, &name)?;
        let size = if bundle.head()?.starts_with(compressed::MAGIC) {
            read_compressed(&mut bundle, visit)?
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
    read_plain(&mut plain, &mut |item| visit(Item { progress, ..item }))?;
    Ok(expanded.compressed_size)
}

/// Reads the plain bundle at the start of `bundle`, and returns its size.
fn read_plain(bundle: &mut Window, visit: &mut Visitor) -> Result<u64> {
    let (entries, size) = read_table(bundle)?;
    for Entry { offset, size, name } in entries {
        let mut entry = bundle.named_part(offset, size, &name)?;
        let place = entry.place.clone();
        let kind = match format_of(&mut entry)? {
            Format::CodeObject => Kind::CodeObject,
            // SPIR-V entries name `amdgcnspirv` as their processor.
            Format::Unknown if name.contains("-amdgcn-") && !name.contains("spirv") => {
                bail!("{place}: corrupt: the entry is neither an ELF file nor bitcode")
            }
            _ => Kind::Foreign,
        };
        visit(entry.item(kind)?)?;
    }
    Ok(size)
}

struct Entry {
    offset: u64,
    size: u64,
    name: String,
}

/// The device entries that hold something, and the bundle's size.
fn read_table(bundle: &mut Window) -> Result<(Vec<Entry>, u64)> {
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
        bundle.part(offset, size, &name)?;
        end = end.max(offset + size);
        total_size = total_size.saturating_add(size);
        if !name.starts_with("host-") {
            entries.push(Entry { offset, size, name });
        }
    }
    // Entries that share bytes would let a small file ask for any amount of work.
    ensure!(total_size <= end, "{place}: corrupt: its entries overlap");
    Ok((entries, end.max(cursor)))
}
