//! Compressed offload bundles (`CCOB`), versions 1 to 3.

use std::io::{self, BufRead, BufReader, Read, Write};

use anyhow::{Context, Result, bail, ensure};
use md5::{Digest, Md5};
use tempfile::SpooledTempFile;

use super::window::Window;
use crate::limits;

pub const MAGIC: &[u8] = b"CCOB";

const ZLIB: u64 = 0;
const ZSTD: u64 = 1;

/// A decompressed bundle.
pub struct Expanded {
    pub data: SpooledTempFile,
    pub size: u64,
    /// The size of the compressed bundle in the input, including its header.
    pub compressed_size: u64,
}

/// Decompresses the bundle at the start of `bundle`.
pub fn expand(bundle: &mut Window) -> Result<Expanded> {
    let place = bundle.place.clone();
    let mut cursor = MAGIC.len() as u64;
    let version = bundle.field(&mut cursor, 2)?;
    let method = bundle.field(&mut cursor, 2)?;
    let (stated_size, size) = match version {
        1 => (None, bundle.field(&mut cursor, 4)?),
        2 | 3 => {
            let width = if version == 2 { 4 } else { 8 };
            let stated_size = bundle.field(&mut cursor, width)?;
            (Some(stated_size), bundle.field(&mut cursor, width)?)
        }
        _ => bail!("{place}: unknown version {version} of compressed bundle; 1 to 3 are known"),
    };
    let hash = bundle.field(&mut cursor, 8)?;
    ensure!(
        size <= limits::DECOMPRESSED_BYTES,
        "{place}: it decompresses to {size} bytes, over the limit of {}",
        limits::DECOMPRESSED_BYTES
    );

    let available = stated_size.unwrap_or(bundle.size);
    let mut whole = bundle.part(0, available, "the compressed bundle")?;
    let mut stream = BufReader::new(whole.reader(cursor)?);
    let data = decompress(&mut stream, method, size, hash).with_context(|| format!("{place}: cannot decompress"))?;
    // Version 1 has no size field: the bundle ends where its stream does.
    let unread = stream.get_ref().limit() + stream.buffer().len() as u64;
    Ok(Expanded { data, size, compressed_size: stated_size.unwrap_or(available - unread) })
}

fn decompress(stream: impl BufRead, method: u64, size: u64, hash: u64) -> Result<SpooledTempFile> {
    let decoder: Box<dyn Read> = match method {
        ZLIB => Box::new(flate2::bufread::ZlibDecoder::new(stream)),
        ZSTD => Box::new(zstd::Decoder::with_buffer(stream)?.single_frame()),
        _ => bail!("unknown method {method}; zlib (0) and zstd (1) are known"),
    };
    let mut sink = Hashed { data: SpooledTempFile::new(limits::SPOOL_BYTES), digest: Md5::new() };
    let found = io::copy(&mut decoder.take(size + 1), &mut sink)?;
    ensure!(found == size, "the data is not the {size} bytes that the header states");
    // Clang writes zstd frames without a checksum, so only this hash detects corruption. A hash of 0 means none.
    ensure!(
        hash == 0 || sink.digest.finalize().starts_with(&hash.to_le_bytes()),
        "the data is corrupt: it does not match the header's hash"
    );
    Ok(sink.data)
}

struct Hashed {
    data: SpooledTempFile,
    digest: Md5,
}

impl Write for Hashed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.data.write(bytes)?;
        self.digest.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.data.flush()
    }
}
