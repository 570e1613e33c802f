//! Tells formats apart by their first bytes.

use anyhow::Result;
use object::FileKind;

use super::window::Window;
use super::{bundle, compressed, kpack, offload};

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    CodeObject,
    /// An ELF, PE or COFF file for a CPU.
    Host,
    Archive,
    Bundle,
    CompressedBundle,
    OffloadBinary,
    KernelPack,
    /// A format that is recognized but not read, with its description.
    Foreign(&'static str),
    Text,
    Unknown,
}

/// Each magic number is long enough that raw code is unlikely to start with it.
const MAGIC_NUMBERS: &[(&[u8], Format)] = &[
    (bundle::MAGIC, Format::Bundle),
    (compressed::MAGIC, Format::CompressedBundle),
    (offload::MAGIC, Format::OffloadBinary),
    (kpack::MAGIC, Format::KernelPack),
    (b"!<arch>\ndebian-binary", Format::Foreign("a Debian package")),
    (b"!<arch>\n", Format::Archive),
    (b"!<thin>\n", Format::Foreign("a thin archive, which only names its members")),
    (b"BC\xc0\xde", Format::Foreign("LLVM bitcode")),
    (b"\xde\xc0\x17\x0b", Format::Foreign("LLVM bitcode")),
    (b"\x03\x02\x23\x07", Format::Foreign("SPIR-V")),
    (b"DXBC", Format::Foreign("a DirectX shader")),
    (b"\x50\xed\x55\xba", Format::Foreign("a CUDA fat binary")),
    (b"\xcf\xfa\xed\xfe", Format::Foreign("a Mach-O file")),
    (b"\0\0\xff\xff\0\0", Format::Foreign("a DLL's import record")),
    (b"PK\x03\x04", Format::Foreign("a zip file")),
    (b"\x1f\x8b\x08\0", Format::Foreign("a gzip file")),
    (b"\x1f\x8b\x08\x08", Format::Foreign("a gzip file")),
    (b"\xfd7zXZ\0", Format::Foreign("an xz file")),
    (b"\x28\xb5\x2f\xfd", Format::Foreign("a zstd file")),
];

impl Format {
    pub fn of(window: &mut Window) -> Result<Self> {
        const HEAD_BYTES: u64 = 1024;
        const E_MACHINE: std::ops::Range<usize> = 18..20;
        let head = window.bytes(0, window.size.min(HEAD_BYTES), "the header")?;
        if head.starts_with(b"\x7fELF") {
            return Ok(match head.get(E_MACHINE) {
                Some(machine) if machine != object::elf::EM_AMDGPU.0.to_le_bytes() => Self::Host,
                _ => Self::CodeObject,
            });
        }
        Ok(match MAGIC_NUMBERS.iter().find(|(magic, _)| head.starts_with(magic)) {
            Some(&(_, format)) => format,
            None if is_for_windows(&head) => Self::Host,
            None if is_text(&head) => Self::Text,
            None => Self::Unknown,
        })
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::CodeObject => "a code object",
            Self::Host => "code for another processor",
            Self::Archive => "an archive",
            Self::Bundle | Self::CompressedBundle => "an offload bundle",
            Self::OffloadBinary => "an offload binary",
            Self::KernelPack => "a kernel pack",
            Self::Foreign(what) => what,
            Self::Text => "text",
            Self::Unknown => "data in no known format",
        }
    }
}

fn is_for_windows(head: &[u8]) -> bool {
    const SIZE_OF_OPTIONAL_HEADER: std::ops::Range<usize> = 16..18;
    const E_LFANEW: usize = 60;
    if head.starts_with(b"MZ") {
        let offset = head.get(E_LFANEW..).and_then(<[u8]>::first_chunk).map(|&bytes| u32::from_le_bytes(bytes));
        return offset.and_then(|offset| head.get(offset as usize..)).is_some_and(|rest| rest.starts_with(b"PE\0\0"));
    }
    match FileKind::parse(head) {
        Ok(FileKind::CoffBig) => true,
        // COFF's magic number is only two bytes, which could also start an instruction, so check more of the header.
        Ok(FileKind::Coff) => head.get(SIZE_OF_OPTIONAL_HEADER) == Some(&[0, 0]) && head[3] == 0,
        _ => false,
    }
}

/// Guesses whether a file is text.
/// Machine code has control characters in nearly every instruction, and many non-ASCII bytes.
fn is_text(head: &[u8]) -> bool {
    let is_printable = |byte: &u8| !byte.is_ascii_control() || byte.is_ascii_whitespace();
    if let [0xff, 0xfe, first, 0, second, 0, ..] | [0xfe, 0xff, 0, first, 0, second, ..] = head {
        return [first, second].into_iter().all(|byte| byte.is_ascii() && is_printable(byte));
    }
    // `head` may end in the middle of a UTF-8 character.
    let is_utf8 = str::from_utf8(head).err().is_none_or(|error| error.error_len().is_none() && head.len() > 16);
    let is_mostly_ascii = head.iter().filter(|byte| !byte.is_ascii()).count() <= head.len() / 10;
    !head.is_empty() && head.iter().all(is_printable) && (is_utf8 || is_mostly_ascii)
}
