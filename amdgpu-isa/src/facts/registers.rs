//! Sets of the registers that an instruction reads or writes.

use core::fmt;

use super::traits::implicit;
use crate::operand::{NamedRegister, Register};

/// Something that an instruction reads or writes. It displays as in assembly.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Location {
    /// A numbered register, half of one, or a tuple.
    Register(Register),
    /// A register with a name. A lane mask is `exec_lo` or `vcc_lo` in wave32.
    Named(NamedRegister),
    /// The scalar condition code.
    Scc,
    /// The register that holds the rounding, denormal and indexing modes.
    Mode,
}

impl Location {
    /// Whether the two have a bit in common: `vcc` overlaps `vcc_hi`, and `v1.l` does not overlap `v1.h`.
    pub const fn overlaps(self, other: Self) -> bool {
        match (self, other) {
            (Self::Register(a), Self::Register(b)) => {
                a.overlaps(b) && !matches!((a.half(), b.half()), (Some(a), Some(b)) if a as u8 != b as u8)
            }
            (Self::Named(a), Self::Named(b)) => a as u8 == b as u8 || is_half_of(a, b) || is_half_of(b, a),
            _ => self.is(other),
        }
    }

    const fn is(self, other: Self) -> bool {
        match (self, other) {
            (Self::Register(a), Self::Register(b)) => {
                self.overlaps(other)
                    && (a.first() == b.first() && a.count() == b.count())
                    && a.half().is_some() == b.half().is_some()
            }
            (Self::Named(a), Self::Named(b)) => a as u8 == b as u8,
            (Self::Scc, Self::Scc) | (Self::Mode, Self::Mode) => true,
            _ => false,
        }
    }
}

/// Whether `half` is one half of `pair`. Generations reuse selectors for different registers, so the selectors must
/// match on every generation.
const fn is_half_of(half: NamedRegister, pair: NamedRegister) -> bool {
    let (half, pair) = (half.info(), pair.info());
    each!(generation < pair.codes.len() => {
        match (half.codes[generation], pair.codes[generation]) {
            (Some(half), Some(pair)) if half & !1 == pair => {}
            (None, None) => {}
            _ => return false,
        }
    });
    half.dwords == 1 && pair.dwords == 2
}

impl From<Register> for Location {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

impl From<NamedRegister> for Location {
    fn from(register: NamedRegister) -> Self {
        Self::Named(register)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Register(register) => fmt::Display::fmt(register, f),
            Self::Named(register) => f.pad(register.name()),
            Self::Scc => f.pad("scc"),
            Self::Mode => f.pad("mode"),
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Why an instruction's operands do not fully determine which registers it accesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Uncertainty {
    /// A run-time value selects a register: `m0` for an indexed move, or the depth of the branch stack.
    Indexed,
    /// Before GFX10, the encoding does not record an image address's width, so the address may be wider than listed.
    ImageAddress,
    /// The instruction changes which VGPRs the operands of later instructions refer to.
    RemapsVgprs,
}

impl Uncertainty {
    /// Its name, as in `image_address`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Indexed => "indexed",
            Self::ImageAddress => "image_address",
            Self::RemapsVgprs => "remaps_vgprs",
        }
    }
}

/// Prints a short explanation of the uncertainty.
impl fmt::Display for Uncertainty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Indexed => "a value at run time picks the register",
            Self::ImageAddress => "the image address may be wider, since its width is not encoded",
            Self::RemapsVgprs => "it changes which VGPRs later instructions name",
        })
    }
}

/// The registers that an instruction reads, or those that it writes: operands in order, and then
/// the implicit ones. None is listed twice, but tuples may overlap.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RegisterSet {
    locations: [Location; Self::CAPACITY],
    len: u8,
    pub(crate) uncertainty: Option<Uncertainty>,
}

impl RegisterSet {
    /// Enough for an address list of 13 entries, three other operands, and every implicit register.
    const CAPACITY: usize = 22;
    pub(crate) const EMPTY: Self = Self { locations: [Location::Scc; Self::CAPACITY], len: 0, uncertainty: None };

    /// The registers.
    pub const fn as_slice(&self) -> &[Location] {
        self.locations.split_at(self.len as usize).0
    }

    /// The registers.
    pub fn iter(&self) -> Locations {
        self.into_iter()
    }

    /// How many entries it lists. A tuple is one.
    pub const fn len(&self) -> usize {
        self.len as usize
    }

    /// Whether it lists nothing.
    pub const fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether it lists any part of `location`.
    pub const fn overlaps(&self, location: Location) -> bool {
        each!(listed in self.as_slice() => {
            if listed.overlaps(location) {
                return true;
            }
        });
        false
    }

    /// Whether any entry of one set overlaps an entry of the other. For example, an instruction depends on
    /// an earlier one if its reads intersect that one's writes.
    pub const fn intersects(&self, other: &Self) -> bool {
        each!(&location in other.as_slice() => {
            if self.overlaps(location) {
                return true;
            }
        });
        false
    }

    /// Why the list may be wrong or incomplete. `None` means that it is exact.
    pub const fn uncertainty(&self) -> Option<Uncertainty> {
        self.uncertainty
    }

    pub(crate) const fn add(&mut self, location: Location) {
        each!(listed in self.as_slice() => {
            if listed.is(location) {
                return;
            }
        });
        self.locations[self.len as usize] = location;
        self.len += 1;
    }

    /// Adds the implicit registers in the bit mask `registers`. `is_wide` selects the 64-bit `exec` and `vcc`.
    pub(super) const fn add_implicit(&mut self, registers: u8, is_wide: bool) {
        use NamedRegister::{Exec, ExecLo, FlatScratch, M0, Vcc, VccLo};
        let all = [
            (implicit::EXEC, Location::Named(if is_wide { Exec } else { ExecLo })),
            (implicit::VCC, Location::Named(if is_wide { Vcc } else { VccLo })),
            (implicit::SCC, Location::Scc),
            (implicit::M0, Location::Named(M0)),
            (implicit::MODE, Location::Mode),
            (implicit::FLAT_SCRATCH, Location::Named(FlatScratch)),
        ];
        each!(&(bit, location) in &all => {
            if registers & bit != 0 {
                self.add(location);
            }
        });
    }
}

impl IntoIterator for RegisterSet {
    type Item = Location;
    type IntoIter = Locations;

    fn into_iter(self) -> Self::IntoIter {
        Locations { set: self, next: 0 }
    }
}

impl IntoIterator for &RegisterSet {
    type Item = Location;
    type IntoIter = Locations;

    fn into_iter(self) -> Self::IntoIter {
        (*self).into_iter()
    }
}

impl fmt::Debug for RegisterSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self).entries(self.uncertainty).finish()
    }
}

/// The iterator over a [`RegisterSet`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Locations {
    set: RegisterSet,
    next: usize,
}

impl Iterator for Locations {
    type Item = Location;

    fn next(&mut self) -> Option<Location> {
        let location = *self.set.as_slice().get(self.next)?;
        self.next += 1;
        Some(location)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.set.as_slice().len() - self.next;
        (left, Some(left))
    }
}

impl ExactSizeIterator for Locations {}
impl core::iter::FusedIterator for Locations {}
