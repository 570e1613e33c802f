//! Opening inputs and replacing outputs, with `-` for the standard streams.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use same_file::Handle;
use tempfile::SpooledTempFile;

use crate::limits;

/// A file, or a copy of a stream.
pub trait Input: Read + Seek {}

impl<T: Read + Seek> Input for T {}

fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Returns the name of an input for use in messages.
pub fn name(path: &Path) -> String {
    if is_standard_stream(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

/// Opens an input for random access. A pipe is copied first, because an ELF file's section table is at its end.
pub fn open(path: &Path) -> Result<Box<dyn Input>> {
    if is_standard_stream(path) {
        return spool(io::stdin().lock());
    }
    let file = File::open(path)?;
    if file.metadata()?.is_file() { Ok(Box::new(file)) } else { spool(file) }
}

fn spool(stream: impl Read) -> Result<Box<dyn Input>> {
    const MOST: u64 = limits::DECOMPRESSED_BYTES;
    let mut copy = SpooledTempFile::new(limits::SPOOL_BYTES);
    let size = io::copy(&mut stream.take(MOST + 1), &mut copy)?;
    ensure!(size <= MOST, "a stream may hold at most {MOST} bytes; save it to a file first");
    copy.rewind()?;
    Ok(Box::new(copy))
}

/// Reads a whole input, which must not be empty.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    const MOST: u64 = limits::WHOLE_BYTES;
    let check = |size: u64| {
        ensure!(size <= MOST, "the file is over the limit of {MOST} bytes");
        Ok(())
    };
    let mut bytes = Vec::new();
    if is_standard_stream(path) {
        io::stdin().lock().take(MOST + 1).read_to_end(&mut bytes)?;
    } else {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        check(size)?;
        bytes.reserve(size as usize);
        file.take(MOST + 1).read_to_end(&mut bytes)?;
    }
    check(bytes.len() as u64)?;
    ensure!(!bytes.is_empty(), "the file is empty");
    Ok(bytes)
}

/// Whether writing `output` would damage the file `input`. Either may be a redirected standard stream.
pub fn overwrites(output: &Path, input: &Path) -> bool {
    let identify = |path: &Path, stream: fn() -> io::Result<Handle>| {
        // Opening a pipe would wait for its other end.
        let handle = if is_standard_stream(path) {
            stream().ok()
        } else {
            path.is_file().then(|| Handle::from_path(path).ok())?
        };
        handle.filter(|handle| handle.as_file().metadata().is_ok_and(|metadata| metadata.is_file()))
    };
    identify(output, Handle::stdout).is_some_and(|output| identify(input, Handle::stdin) == Some(output))
}

/// Returns the file descriptor that `path` refers to, if it is a path such as `/dev/stdout` or `/dev/fd/3`.
fn descriptor(path: &Path) -> Option<u32> {
    const MOST_LINKS: usize = 40;
    let descriptors = fs::canonicalize("/dev/fd").ok()?;
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    let mut links = std::iter::successors(std::path::absolute(path).ok(), follow).take(MOST_LINKS);
    let entry = links
        .find(|link| link.parent().and_then(|folder| fs::canonicalize(folder).ok()).as_ref() == Some(&descriptors))?;
    entry.file_name()?.to_str()?.parse().ok()
}

/// Whether an output is `-`, or another name for standard output.
pub fn is_standard_output(path: &Path) -> bool {
    is_standard_stream(path) || descriptor(path) == Some(1)
}

/// Writes an output. A regular file is replaced in one step, so a failure leaves it as it was.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if is_standard_output(path) {
        let mut output = io::stdout().lock();
        output.write_all(bytes)?;
        return output.flush();
    }
    // Append to an inherited descriptor. Whoever opened it has already truncated it, or wants to keep its contents.
    if descriptor(path).is_some() {
        return File::options().append(true).open(path)?.write_all(bytes);
    }
    let existing = fs::metadata(path).ok();
    let path = match &existing {
        // Renaming over a device or a pipe would replace it with a file.
        Some(metadata) if !metadata.is_file() => return fs::write(path, bytes),
        Some(_) => fs::canonicalize(path)?,
        None => std::path::absolute(path)?,
    };
    let folder = path.parent().unwrap_or(&path);
    // By default, `tempfile` would create the file with permissions for its owner only.
    let mut replacement = tempfile::Builder::new().make_in(folder, |at| File::create_new(at))?;
    replacement.write_all(bytes)?;
    if let Some(metadata) = existing {
        replacement.as_file().set_permissions(metadata.permissions())?;
    }
    replacement.persist(&path)?;
    Ok(())
}
