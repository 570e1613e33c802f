//! What the spec says of generations, features, chips and registers.

use core::fmt;

use super::{
    Classes, FEATURES, FORMS, Feature, Form, GENERATIONS, Generation, NamedRegister, REGISTERS, RequirementId,
};
use crate::WaveSize;

/// A set of generations.
pub(crate) type Generations = u32;

pub(crate) const EVERY_GENERATION: Generations = Generations::MAX;

pub(crate) struct GenerationInfo {
    pub name: &'static str,
    pub title: &'static str,
    /// Its position among those that are enabled.
    pub column: Option<u8>,
    pub sgprs: u8,
    pub ttmps: u8,
    pub first_ttmp: u8,
    pub constant_bus: u8,
    /// The default comes first.
    pub waves: &'static [WaveSize],
}

impl Generation {
    /// Its name, which is also that of its cargo feature: `gfx11`.
    pub const fn name(self) -> &'static str {
        self.info().name
    }

    /// What people call it: `GFX11 (RDNA 3 and 3.5)`.
    pub const fn title(self) -> &'static str {
        self.info().title
    }

    #[inline(always)]
    pub(crate) const fn info(self) -> &'static GenerationInfo {
        &GENERATIONS[self as usize]
    }

    pub(crate) const fn bit(self) -> Generations {
        1 << self as u32
    }
}

/// A set of features, in which wave64 counts as one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Features(pub u128);

impl Features {
    pub const NONE: Self = Self(0);
    pub const WAVE64: Self = Self(1 << 127);

    #[inline]
    pub const fn of(features: &[Feature]) -> Self {
        let mut set = 0;
        each!(feature in features => { set |= 1 << *feature as u32 });
        Self(set)
    }

    #[inline]
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    pub const fn minus(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    #[inline]
    pub const fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub const fn first(self) -> Option<Feature> {
        let index = self.0.trailing_zeros() as usize;
        if index < Feature::ALL.len() { Some(Feature::ALL[index]) } else { None }
    }
}

pub(crate) struct Requirement {
    pub with: Features,
    pub without: Features,
}

impl RequirementId {
    /// The features that are missing or in the way.
    #[inline]
    pub(crate) const fn unmet(self, features: Features) -> Features {
        let Requirement { with, without } = self.get();
        Features(with.0 & !features.0 | without.0 & features.0)
    }
}

impl Feature {
    /// Its name, as in `HasSDWA`.
    pub const fn name(self) -> &'static str {
        FEATURES[self as usize].0
    }

    /// A sentence about it.
    pub const fn description(self) -> &'static str {
        FEATURES[self as usize].1
    }
}

pub(crate) struct ChipInfo {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub generation: Generation,
    pub elf_machine: u16,
    pub features: Features,
}

#[cfg_attr(not(feature = "text"), allow(dead_code))]
pub(crate) struct FormInfo {
    pub name: &'static str,
    pub suffix: &'static str,
    /// The suffix that selects it, whether or not it prints one.
    pub answers_to: &'static str,
    /// What its mnemonics start with, if it holds two operations.
    pub dual: Option<&'static str>,
    pub requires: RequirementId,
}

impl Form {
    /// Its name, as in `e64_dpp16`.
    pub const fn name(self) -> &'static str {
        self.info().name
    }

    pub(crate) const fn info(self) -> &'static FormInfo {
        &FORMS[self as usize]
    }
}

#[cfg_attr(not(feature = "text"), allow(dead_code))]
pub(crate) struct RegisterInfo {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub class: Classes,
    /// 0 fits an operand of any width.
    pub dwords: u8,
    pub requires: RequirementId,
    /// Its selector on each generation.
    pub codes: [Option<u8>; GENERATIONS.len()],
}

impl NamedRegister {
    /// Its name in assembly.
    pub const fn name(self) -> &'static str {
        self.info().name
    }

    #[inline(always)]
    pub(crate) const fn info(self) -> &'static RegisterInfo {
        &REGISTERS[self as usize]
    }
}

#[cfg_attr(not(feature = "text"), allow(dead_code))]
pub(crate) struct InlineFloat {
    pub text: &'static str,
    /// How it is printed for an operand of less than 64 bits.
    pub short: &'static str,
    pub code: u16,
    pub f16: u16,
    pub bf16: u16,
    pub f32: u32,
    pub f64: u64,
    pub requires: RequirementId,
}

macro_rules! display_as_name {
    ($($type:ty),*) => {$(
        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }
    )*};
}

display_as_name!(Generation, Feature, Form, NamedRegister);
display_as_name!(crate::Chip, crate::Modifier, crate::Opcode, crate::OperandName);
