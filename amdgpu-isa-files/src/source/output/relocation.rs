//! The relocations of the AMDGPU ELF ABI.

use crate::source::expression::symbols::SymbolId;
use crate::source::expression::value::Specifier;
use crate::source::fault::{Fault, Result};
use crate::source::section::WORD;

/// Each discriminant is the ELF relocation type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RelocationKind {
    Abs32Lo = 1,
    Abs32Hi = 2,
    Abs64 = 3,
    Rel32 = 4,
    Rel64 = 5,
    Abs32 = 6,
    GotPcRel = 7,
    GotPcRel32Lo = 8,
    GotPcRel32Hi = 9,
    Rel32Lo = 10,
    Rel32Hi = 11,
    Relative64 = 13,
    Rel16 = 14,
}

impl RelocationKind {
    /// Chooses the relocation type for a field of `size` bytes. Returns `None` if the field is too small for it.
    pub fn of(specifier: Option<Specifier>, size: usize, is_relative: bool) -> Option<Self> {
        let kind = match specifier {
            Some(Specifier::Abs32Lo) => Self::Abs32Lo,
            Some(Specifier::Abs32Hi) => Self::Abs32Hi,
            Some(Specifier::Abs64) => Self::Abs64,
            Some(Specifier::Rel32Lo) => Self::Rel32Lo,
            Some(Specifier::Rel32Hi) => Self::Rel32Hi,
            Some(Specifier::Rel64) => Self::Rel64,
            Some(Specifier::GotPcRel) => Self::GotPcRel,
            Some(Specifier::GotPcRel32Lo) => Self::GotPcRel32Lo,
            Some(Specifier::GotPcRel32Hi) => Self::GotPcRel32Hi,
            None if is_relative && size > WORD => Self::Rel64,
            None if is_relative => Self::Rel32,
            None if size > WORD => Self::Abs64,
            None => Self::Abs32,
        };
        (kind.size() <= size).then_some(kind)
    }

    fn size(self) -> usize {
        match self {
            Self::Rel16 => 2,
            Self::Abs64 | Self::Rel64 | Self::Relative64 => 8,
            _ => 4,
        }
    }

    /// Whether the relocation refers to the symbol's entry in the global offset table.
    pub fn uses_got(self) -> bool {
        matches!(self, Self::GotPcRel | Self::GotPcRel32Lo | Self::GotPcRel32Hi)
    }

    pub fn is_absolute(self) -> bool {
        matches!(self, Self::Abs32Lo | Self::Abs32Hi | Self::Abs32 | Self::Abs64)
    }
}

#[derive(Clone, Copy)]
pub struct Relocation<'a> {
    pub offset: usize,
    pub kind: RelocationKind,
    pub symbol: SymbolId,
    pub addend: i64,
    /// The expression that it came from.
    pub at: &'a str,
}

impl<'a> Relocation<'a> {
    /// Applies the relocation to `section`, given the section's address `base` and the symbol's `address`.
    pub fn apply(&self, section: &mut [u8], base: u64, address: u64) -> Result<'a> {
        use RelocationKind::*;
        let from = if self.kind.is_absolute() { 0 } else { base + self.offset as u64 };
        let whole = address.wrapping_sub(from).cast_signed().wrapping_add(self.addend);
        let value = match self.kind {
            Abs32Hi | Rel32Hi | GotPcRel32Hi => Some(whole >> u32::BITS),
            Abs32 => u32::try_from(whole).ok().map(i64::from),
            Rel32 | GotPcRel => i32::try_from(whole).ok().map(i64::from),
            // A branch offset is in words, and is relative to the end of the branch.
            Rel16 => i16::try_from((whole >> 2) - 1).ok().filter(|_| whole % WORD as i64 == 0).map(i64::from),
            Abs32Lo | Rel32Lo | GotPcRel32Lo | Abs64 | Rel64 | Relative64 => Some(whole),
        };
        let value = value.ok_or_else(|| {
            Fault::new(self.at, format_args!("this comes to {whole} bytes, which its field cannot hold"))
        })?;
        let size = self.kind.size();
        section[self.offset..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
        Ok(())
    }
}
