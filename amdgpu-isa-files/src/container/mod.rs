//! Finds the GPU code in a file, and reads it one code object at a time.
//!
//! The layers nest: an archive holds host objects, whose sections hold offload bundles, which may be
//! compressed, and which hold code objects. A file may start at any layer.

mod archive;
mod bundle;
mod compressed;
mod format;
mod host;
mod kpack;
mod offload;
mod window;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Context, anyhow, bail, ensure};

use self::format::Format;
use self::window::Window;
use crate::Error;

/// One item found in a file, such as a code object, or the whole file if it is not a container.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    /// The entry's path for messages: the names of the file, archive member, bundle and entry, joined by colons.
    pub place: String,
    /// The last name in `place`.
    pub name: String,
    /// The kind of the entry, with its bytes if it is a code object.
    pub contents: Contents,
    /// The offset in the input at which the entry ends, for showing progress.
    pub progress: u64,
}

/// The contents of an [`Entry`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Contents {
    /// An AMDGPU ELF file, for [`CodeObject::parse`](crate::CodeObject::parse).
    CodeObject(Vec<u8>),
    /// The whole input is in no known format, and may be raw code. Its bytes are not loaded.
    Unknown,
    /// The whole input is text, such as assembly source. Its bytes are not loaded.
    Text,
    /// An archive member or bundle entry with no AMD GPU machine code. The string describes it, as in "LLVM bitcode".
    Other(&'static str),
}

impl Entry {
    /// Returns the entry's bytes if it is a code object.
    pub fn code_object(&self) -> Option<&[u8]> {
        if let Contents::CodeObject(bytes) = &self.contents { Some(bytes) } else { None }
    }
}

/// Returns all the entries of a file, in file order. For a large library, [`read`] uses less memory.
///
/// # Errors
/// Fails if the file cannot be opened, and in the same cases as [`read`].
pub fn open(path: impl AsRef<Path>) -> Result<Vec<Entry>, Error> {
    let name = path.as_ref().display().to_string();
    let file = File::open(path).with_context(|| name.clone()).map_err(Error::new)?;
    let mut entries = Vec::new();
    read(file, &name, |entry| {
        entries.push(entry);
        Ok::<(), Error>(())
    })?;
    Ok(entries)
}

/// Calls `visit` on each entry of `input` in file order, holding only one entry in memory at a time.
/// `name` identifies the input in errors and in [`Entry::place`].
///
/// # Errors
/// Fails if the input is corrupt, exceeds a limit, or has a known format that holds no GPU code, such as a zip file or
/// a host-only library. An error from `visit` stops the reading, and is returned unchanged.
pub fn read<E: From<Error>>(
    mut input: impl Read + Seek,
    name: &str,
    mut visit: impl FnMut(Entry) -> Result<(), E>,
) -> Result<(), E> {
    let mut visitor_error = None;
    let outcome = read_file(&mut input, name, &mut |entry| {
        visitor_error = visit(entry).err();
        if visitor_error.is_some() { Err(anyhow!("stopped")) } else { Ok(()) }
    });
    outcome.map_err(|error| visitor_error.unwrap_or_else(|| Error::new(error).into()))
}

trait Input: Read + Seek {}

impl<T: Read + Seek> Input for T {}

type Visitor<'a> = dyn FnMut(Entry) -> anyhow::Result<()> + 'a;

fn read_file(input: &mut dyn Input, name: &str, visit: &mut Visitor) -> anyhow::Result<()> {
    let size = input.seek(SeekFrom::End(0)).context(name.to_owned())?;
    ensure!(size > 0, "{name}: the file is empty");
    let mut file = Window::new(input, size, name.to_owned());
    match Format::of(&mut file)? {
        Format::Unknown => visit(file.entry(Contents::Unknown)),
        Format::Text => visit(file.entry(Contents::Text)),
        Format::Foreign(what) => bail!("{name}: this is {what}, not AMD GPU machine code"),
        Format::Host => match host::read(&mut file, visit)? {
            None => Ok(()),
            Some(host) => bail!("{name}: {host}"),
        },
        _ => read_member(&mut file, 0, visit),
    }
}

/// Reads a file or archive member that may itself be a container. `depth` is the number of archives that enclose it.
fn read_member(member: &mut Window, depth: usize, visit: &mut Visitor) -> anyhow::Result<()> {
    match Format::of(member)? {
        Format::Archive => archive::read(member, depth, visit),
        Format::Bundle | Format::CompressedBundle | Format::OffloadBinary => bundle::read_run(member, visit),
        Format::KernelPack => kpack::read(member, visit),
        Format::Host => match host::read(member, visit)? {
            None => Ok(()),
            Some(_) => visit(member.entry(Contents::Other("code for the host"))),
        },
        _ => visit(leaf(member)?),
    }
}

/// Makes the entry for data that is not searched for nested containers.
fn leaf(window: &mut Window) -> anyhow::Result<Entry> {
    let contents = match Format::of(window)? {
        Format::CodeObject => Contents::CodeObject(window.bytes(0, window.size, "the code")?),
        other => Contents::Other(other.description()),
    };
    Ok(window.entry(contents))
}
