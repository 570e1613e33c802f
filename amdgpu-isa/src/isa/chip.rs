//! Chips and wave sizes.

use core::fmt;

use super::{CHIPS, Features, Generation};

pub(crate) struct ChipInfo {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub generation: Generation,
    pub elf_machine: u16,
    pub features: Features,
}

/// A processor that LLVM has a name for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Chip(u16);

impl Chip {
    #[allow(dead_code, reason = "there are no chips without a generation")]
    pub(crate) const fn at(index: u16) -> Self {
        Self(index)
    }

    #[inline(always)]
    pub(crate) const fn info(self) -> &'static ChipInfo {
        &CHIPS[self.0 as usize]
    }

    /// Its name, as in `gfx1100`.
    pub const fn name(self) -> &'static str {
        self.info().name
    }

    /// Its other names, as in `fiji`.
    pub const fn aliases(self) -> &'static [&'static str] {
        self.info().aliases
    }

    /// The generation whose encodings the chip uses.
    pub const fn generation(self) -> Generation {
        self.info().generation
    }

    /// Its `EF_AMDGPU_MACH` number: the low byte of a code object's `e_flags`.
    pub const fn elf_machine(self) -> u16 {
        self.info().elf_machine
    }

    /// The chip with that `EF_AMDGPU_MACH` number.
    pub const fn from_elf_machine(number: u16) -> Option<Self> {
        each!(&chip in Self::ALL => {
            if chip.elf_machine() == number {
                return Some(chip);
            }
        });
        None
    }
}

impl fmt::Debug for Chip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The number of lanes in a wave, which is also the width of a lane mask in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum WaveSize {
    /// 32 lanes.
    Wave32,
    /// 64 lanes.
    Wave64,
}

impl WaveSize {
    /// 32 or 64.
    pub const fn lanes(self) -> u32 {
        32 << self as u32
    }
}

impl fmt::Display for WaveSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "wave{}", self.lanes())
    }
}
