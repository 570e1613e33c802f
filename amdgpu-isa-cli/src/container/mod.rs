//! Finds the GPU code in a file, and reads it one code object at a time.
//!
//! The layers nest: an archive holds host objects, whose `.hip_fatbin` section holds offload
//! bundles, which may be compressed, and which hold code objects. A file may start at any layer.

mod bundle;
mod compressed;
mod window;

use std::io::{Read, Seek, SeekFrom};

use anyhow::{Context, Result, anyhow, bail, ensure};
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ReadCache};

use self::window::Window;

/// A file, or bytes in memory.
pub trait Input: Read + Seek {}

impl<T: Read + Seek> Input for T {}

/// What the bytes of an [`Item`] are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An AMDGPU ELF file.
    CodeObject,
    /// A whole input in no known format.
    Raw,
    /// A bundle's entry that is not AMDGPU machine code, such as LLVM bitcode. It is left unread.
    Foreign,
}

/// One piece of device code.
#[derive(Debug)]
pub struct Item {
    /// The file's name, followed by the archive member, bundle and entry where there are any.
    pub place: String,
    /// What the bytes are.
    pub kind: Kind,
    /// The contents.
    pub bytes: Vec<u8>,
    /// How far into the input reading has come.
    pub progress: u64,
}

/// Receives each item. An error from it ends the reading, and is returned as it is.
pub type Visitor<'a> = dyn FnMut(Item) -> Result<()> + 'a;

const ELF_MAGIC: &[u8] = b"\x7fELF";
const FAT_BINARY_SECTION: &str = ".hip_fatbin";

#[derive(PartialEq)]
enum Format {
    CodeObject,
    OtherElf,
    Bundles,
    Archive,
    Bitcode,
    Unknown,
}

fn format_of(window: &mut Window) -> Result<Format> {
    const E_MACHINE: std::ops::Range<usize> = 18..20;
    let head = window.head()?;
    Ok(if head.starts_with(ELF_MAGIC) {
        match head.get(E_MACHINE) {
            Some(machine) if machine != object::elf::EM_AMDGPU.0.to_le_bytes() => Format::OtherElf,
            _ => Format::CodeObject,
        }
    } else if head.starts_with(bundle::MAGIC) || head.starts_with(compressed::MAGIC) {
        Format::Bundles
    } else if head.starts_with(&object::archive::MAGIC) {
        Format::Archive
    } else if head.starts_with(b"BC\xc0\xde") {
        Format::Bitcode
    } else {
        Format::Unknown
    })
}

/// Calls `visit` on each item of `input`, in file order. Errors start with `name`.
pub fn read(input: &mut dyn Input, name: &str, visit: &mut Visitor) -> Result<()> {
    let mut file = open(input, name)?;
    match format_of(&mut file)? {
        Format::CodeObject => visit(file.item(Kind::CodeObject)?),
        Format::Unknown => visit(file.item(Kind::Raw)?),
        Format::Bundles => bundle::read_all(&mut file, visit),
        Format::Archive => read_archive(&mut file, visit),
        Format::Bitcode => bail!("{name}: this is LLVM bitcode, not machine code"),
        Format::OtherElf => match find_fat_binary(&mut file)? {
            Host::Fat { offset, size } => read_fat_binary(&mut file, offset, size, visit),
            Host::Plain(architecture) => bail!(
                "{name}: this ELF file is for {architecture:?}, not for an AMD GPU, \
                 and has no {FAT_BINARY_SECTION} section"
            ),
        },
    }
}

/// Reads all of `input` as one raw item, whatever it starts with.
pub fn read_raw(input: &mut dyn Input, name: &str) -> Result<Item> {
    open(input, name)?.item(Kind::Raw)
}

fn open<'a>(input: &'a mut dyn Input, name: &str) -> Result<Window<'a>> {
    let size = input.seek(SeekFrom::End(0)).context(name.to_owned())?;
    ensure!(size > 0, "{name}: the file is empty");
    Ok(Window::new(input, size, name.to_owned()))
}

enum Host {
    Fat { offset: u64, size: u64 },
    Plain(object::Architecture),
}

fn find_fat_binary(file: &mut Window) -> Result<Host> {
    let place = file.place.clone();
    let (start, size) = (file.start, file.size);
    let cache = ReadCache::new(&mut *file.input);
    let elf = object::File::parse(cache.range(start, size))
        .map_err(|error| anyhow!("{place}: truncated or corrupt ELF file: {error}"))?;
    let Some(section) = elf.section_by_name(FAT_BINARY_SECTION) else {
        return Ok(Host::Plain(elf.architecture()));
    };
    let (offset, size) = section
        .file_range()
        .with_context(|| format!("{place}: the contents of {FAT_BINARY_SECTION} were stripped from this file"))?;
    Ok(Host::Fat { offset, size })
}

fn read_fat_binary(file: &mut Window, offset: u64, size: u64, visit: &mut Visitor) -> Result<()> {
    bundle::read_all(&mut file.part(offset, size, FAT_BINARY_SECTION)?, visit)
}

fn read_archive(file: &mut Window, visit: &mut Visitor) -> Result<()> {
    let members = archive_members(file.input)
        .map_err(|error| anyhow!("{}: truncated or corrupt archive: {error}", file.place))?;
    for (name, (offset, size)) in members {
        let mut member = file.named_part(offset, size, &name)?;
        match format_of(&mut member)? {
            Format::CodeObject => visit(member.item(Kind::CodeObject)?)?,
            Format::Bundles => bundle::read_all(&mut member, visit)?,
            Format::OtherElf => {
                if let Host::Fat { offset, size } = find_fat_binary(&mut member)? {
                    read_fat_binary(&mut member, offset, size, visit)?;
                }
            }
            Format::Archive | Format::Bitcode | Format::Unknown => {}
        }
    }
    Ok(())
}

fn archive_members(input: &mut dyn Input) -> object::Result<Vec<(String, (u64, u64))>> {
    let cache = ReadCache::new(input);
    ArchiveFile::parse(&cache)?
        .members()
        .map(|member| member.map(|member| (window::short_name(member.name()), member.file_range())))
        .collect()
}
