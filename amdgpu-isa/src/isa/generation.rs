//! The spec's data about generations, features and forms.

use super::{
    FEATURE_DESCRIPTIONS, FEATURE_NAMES, FORMS, Feature, Form, GENERATION_NAMES, GENERATIONS, Generation,
    RequirementId, WaveSize,
};

/// A set of generations, as a bit mask.
pub(crate) type Generations = u32;

pub(crate) const EVERY_GENERATION: Generations = Generations::MAX;

pub(crate) struct GenerationInfo {
    /// The generation's index among the enabled ones, which is its *column* in the generated tables.
    pub column: Option<u8>,
    pub sgprs: u8,
    pub ttmps: u8,
    pub first_ttmp: u8,
    pub constant_bus: u8,
    /// The supported wave sizes, with the default first.
    pub waves: &'static [WaveSize],
}

impl Generation {
    /// Its name, which is also that of its cargo feature: `gfx11`.
    pub const fn name(self) -> &'static str {
        GENERATION_NAMES[self as usize].0
    }

    /// Its name for use in prose: `GFX11 (RDNA 3 and 3.5)`.
    pub const fn title(self) -> &'static str {
        GENERATION_NAMES[self as usize].1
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

#[derive(Clone, Copy)]
pub(crate) struct Requirement {
    pub with: Features,
    pub without: Features,
}

impl Requirement {
    /// Returns the required features that `features` lacks, and the forbidden ones that it has.
    #[inline(always)]
    pub const fn unmet(&self, features: Features) -> Features {
        let Self { with, without } = self;
        Features(with.0 & !features.0 | without.0 & features.0)
    }
}

impl Feature {
    /// Its name, as in `HasSDWA`.
    pub const fn name(self) -> &'static str {
        FEATURE_NAMES[self as usize]
    }

    /// A one-sentence description of the feature.
    pub const fn description(self) -> &'static str {
        FEATURE_DESCRIPTIONS[self as usize]
    }
}

#[cfg_attr(not(feature = "text"), allow(dead_code))]
pub(crate) struct FormInfo {
    pub name: &'static str,
    pub suffix: &'static str,
    /// The suffix that selects this form when parsing, even if the form prints no suffix.
    pub answers_to: &'static str,
    /// For a dual-issue form, the prefix of its mnemonics.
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
