//! The relocations in a code object, and their types.

use std::fmt;

/// An ELF relocation: a value that a linker or a loader writes into the code.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Relocation<'a> {
    /// The byte offset in the section at which the value is written.
    pub offset: usize,
    /// The relocation type, which says how the value is computed.
    pub kind: RelocationKind,
    /// The name of the symbol or section that the value refers to. Empty if there is none.
    pub symbol: &'a [u8],
    /// The constant that is added to the symbol's address.
    pub addend: i64,
}

/// The ELF type of a [`Relocation`]. It displays as its name, such as `R_AMDGPU_REL32_LO`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RelocationKind(pub u32);

/// The properties of one relocation type in the AMDGPU ABI.
pub(crate) struct KindInfo {
    number: u32,
    name: &'static str,
    /// The suffix on a symbol that requests this type in assembly source, such as `@rel32@lo`.
    pub specifier: &'static str,
    pub bytes: usize,
    /// Whether the value is relative to the address of the relocated field.
    pub is_relative: bool,
}

const fn kind(number: u32, name: &'static str, specifier: &'static str, bytes: usize, is_relative: bool) -> KindInfo {
    KindInfo { number, name, specifier, bytes, is_relative }
}

const KINDS: [KindInfo; 13] = [
    kind(1, "ABS32_LO", "@abs32@lo", 4, false),
    kind(2, "ABS32_HI", "@abs32@hi", 4, false),
    kind(3, "ABS64", "", 8, false),
    kind(4, "REL32", "@rel32", 4, true),
    kind(5, "REL64", "@rel64", 8, true),
    kind(6, "ABS32", "", 4, false),
    kind(7, "GOTPCREL", "@gotpcrel", 4, true),
    kind(8, "GOTPCREL32_LO", "@gotpcrel32@lo", 4, true),
    kind(9, "GOTPCREL32_HI", "@gotpcrel32@hi", 4, true),
    kind(10, "REL32_LO", "@rel32@lo", 4, true),
    kind(11, "REL32_HI", "@rel32@hi", 4, true),
    kind(13, "RELATIVE64", "", 8, false),
    kind(14, "REL16", "", 2, true),
];

impl RelocationKind {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const REL64: Self = Self(5);
    pub(crate) const RELATIVE64: Self = Self(13);

    pub(crate) fn info(self) -> Option<&'static KindInfo> {
        KINDS.iter().find(|info| info.number == self.0)
    }

    /// Reads the implicit addend from the relocated `bytes`, for tables such as `SHT_REL` that store no addends.
    pub(crate) fn addend_in(self, bytes: &[u8]) -> i64 {
        let addend = match self.info().map(|info| info.bytes) {
            Some(8) => bytes.first_chunk().map(|&bytes| i64::from_le_bytes(bytes)),
            Some(4) => bytes.first_chunk().map(|&bytes| i32::from_le_bytes(bytes).into()),
            _ => None,
        };
        addend.unwrap_or(0)
    }
}

impl fmt::Display for RelocationKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.info() {
            Some(info) => write!(formatter, "R_AMDGPU_{}", info.name),
            None => write!(formatter, "relocation type {}", self.0),
        }
    }
}
