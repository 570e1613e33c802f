//! ROCm's kernel packs (`.kpack`), version 1: code objects, and then an index in MessagePack.

use std::io::{Cursor, Read};

use anyhow::{Context, Result, bail, ensure};

use super::window::{Window, short_name};
use super::{Entry, Visitor, leaf};
use crate::{Metadata, limits};

pub const MAGIC: &[u8] = b"KPAK";

/// The offset and the size of one stored code object.
type Blob = (u64, u64);

pub fn read(pack: &mut Window, visit: &mut Visitor) -> Result<()> {
    let place = pack.place.clone();
    let corrupt = || format!("{place}: truncated or corrupt kernel pack");
    let index = read_index(pack)?;
    let (blobs, is_compressed) = match index.text("compression_scheme").unwrap_or("none") {
        "none" => (plain_blobs(&index).with_context(corrupt)?, false),
        "zstd-per-kernel" => {
            let (offset, size) = index.number("zstd_offset").zip(index.number("zstd_size")).with_context(corrupt)?;
            (frames(pack, offset, size)?, true)
        }
        other => bail!("{place}: unknown compression `{}`; none and zstd-per-kernel are known", other.escape_default()),
    };

    let mut total_size = 0;
    for (name, ordinal) in contents(&index).with_context(corrupt)? {
        let (offset, size) = *blobs.get(ordinal).with_context(corrupt)?;
        pack.check(offset, size, &name)?;
        total_size += size;
        ensure!(total_size <= pack.size, "{place}: corrupt: its entries overlap");
        let mut blob = pack.named_part(offset, size, &name)?;
        visit(if is_compressed { expand(&mut blob) } else { leaf(&mut blob) }?)?;
    }
    Ok(())
}

fn read_index(pack: &mut Window) -> Result<Metadata> {
    let place = pack.place.clone();
    let mut cursor = MAGIC.len() as u64;
    let version = pack.field(&mut cursor, 4)?;
    ensure!(version == 1, "{place}: unknown version {version} of ROCm's kernel pack; 1 is known");
    let offset = pack.field(&mut cursor, 8)?;
    let bytes = pack.bytes(offset, pack.size.saturating_sub(offset), "the index")?;
    Metadata::parse(&bytes).with_context(|| format!("{place}: cannot read the index of this kernel pack"))
}

/// Returns each code object's name and blob index, sorted by that index.
fn contents(index: &Metadata) -> Option<Vec<(String, usize)>> {
    let mut contents = Vec::new();
    for (library, targets) in index.get("toc")?.entries() {
        for (target, entry) in targets.entries() {
            let [library, target] = [library.as_str()?, target.as_str()?].map(|name| short_name(name.as_bytes()));
            contents.push((format!("{library}: {target}"), entry.number("ordinal")?.try_into().ok()?));
        }
    }
    contents.sort_by_key(|&(_, ordinal)| ordinal);
    Some(contents)
}

fn plain_blobs(index: &Metadata) -> Option<Vec<Blob>> {
    index.list("blobs").iter().map(|blob| blob.number("offset").zip(blob.number("size"))).collect()
}

/// Locates the zstd frames. The area starts with their count, and each frame is preceded by its size.
fn frames(pack: &mut Window, offset: u64, size: u64) -> Result<Vec<Blob>> {
    let mut area = pack.part(offset, size, "the compressed code")?;
    let mut cursor = 0;
    let mut frames = Vec::new();
    for _ in 0..area.field(&mut cursor, 4)? {
        let size = area.field(&mut cursor, 4)?;
        area.check(cursor, size, "a frame")?;
        frames.push((offset + cursor, size));
        cursor += size;
    }
    Ok(frames)
}

fn expand(frame: &mut Window) -> Result<Entry> {
    const MOST: u64 = limits::WHOLE_BYTES;
    let (place, name, progress) = (frame.place.clone(), frame.name.clone(), frame.start + frame.size);
    let mut bytes = Vec::new();
    let read = zstd::Decoder::new(frame.reader(0)?).and_then(|decoder| decoder.take(MOST + 1).read_to_end(&mut bytes));
    let size = read.with_context(|| format!("{place}: cannot decompress"))? as u64;
    ensure!(size <= MOST, "{place}: it decompresses to over the limit of {MOST} bytes");
    let entry = leaf(&mut Window::new(&mut Cursor::new(bytes), size, place))?;
    Ok(Entry { name, progress, ..entry })
}
