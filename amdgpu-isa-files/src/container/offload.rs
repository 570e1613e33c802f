//! LLVM's offload binaries, versions 1 and 2: images, each with a table of strings that names its target.

use anyhow::{Result, bail, ensure};

use super::window::{Window, short_name};
use super::{Visitor, leaf};

pub const MAGIC: &[u8] = b"\x10\xff\x10\xad";

const HEADER_BYTES: u64 = 32;
const ENTRY_BYTES: u64 = 40;

/// Reads the binary at the start of `window`, and returns its size.
pub fn read(window: &mut Window, visit: &mut Visitor) -> Result<u64> {
    let place = window.place.clone();
    let mut cursor = MAGIC.len() as u64;
    let version = window.field(&mut cursor, 4)?;
    let size = window.field(&mut cursor, 8)?;
    let table = window.field(&mut cursor, 8)?;
    let last_field = window.field(&mut cursor, 8)?;
    // The last field is the size of the only entry in version 1, and the number of entries in version 2.
    // Version 2 also adds a size field to each row of the string table.
    let (count, string_bytes) = match version {
        1 => (1, 16),
        2 => (last_field, 24),
        _ => bail!("{place}: unknown version {version} of offload binary; 1 and 2 are known"),
    };
    ensure!(size >= HEADER_BYTES, "{place}: corrupt: an offload binary cannot have {size} bytes");
    let mut binary = window.part(0, size, "the offload binary")?;
    binary.check(table, count.saturating_mul(ENTRY_BYTES), "the table of entries")?;

    let mut total_size = 0;
    for index in 0..count {
        // Skip the entry's kinds and flags. The image's own bytes identify its format.
        let mut cursor = table + index * ENTRY_BYTES + 8;
        let strings = binary.field(&mut cursor, 8)?;
        let string_count = binary.field(&mut cursor, 8)?;
        let offset = binary.field(&mut cursor, 8)?;
        let image_size = binary.field(&mut cursor, 8)?;
        let strings_size = string_count.saturating_mul(string_bytes);
        binary.check(strings, strings_size, "the table of strings")?;
        binary.check(offset, image_size, "the image")?;
        total_size += strings_size + image_size;
        ensure!(total_size <= size, "{place}: corrupt: its entries overlap");

        let name = target_name(&mut binary, (0..string_count).map(|index| strings + index * string_bytes))?;
        if image_size > 0 {
            visit(leaf(&mut binary.named_part(offset, image_size, &name)?)?)?;
        }
    }
    Ok(size)
}

/// Returns the triple and the processor, joined as in the name of a bundle entry.
/// `rows` are the offsets of the entry's key-value pairs.
fn target_name(binary: &mut Window, rows: impl Iterator<Item = u64>) -> Result<String> {
    let (mut triple, mut processor) = (String::new(), String::new());
    for mut cursor in rows {
        let key = binary.field(&mut cursor, 8)?;
        let value = binary.field(&mut cursor, 8)?;
        match &*string_at(binary, key)? {
            "triple" => triple = string_at(binary, value)?,
            "arch" => processor = string_at(binary, value)?,
            _ => {}
        }
    }
    Ok(format!("{triple}--{processor}"))
}

fn string_at(binary: &mut Window, offset: u64) -> Result<String> {
    let bytes = binary.bytes(offset, binary.size.saturating_sub(offset).min(256), "a string")?;
    Ok(short_name(bytes.split(|&byte| byte == 0).next().unwrap_or_default()))
}
