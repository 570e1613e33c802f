//! What code is encoded for: a chip, a wave size and a set of features.

mod declines;
mod error;
mod id;
mod symbols;

pub(crate) use declines::dialect_flags;
pub use error::TargetError;
pub(crate) use symbols::symbol_for;

use crate::isa::{
    self, Chip, ChipInfo, Entries, Entry, FILLER_REQUIREMENT, Feature, Features, Form, Generation, Opcode,
    RequirementId, STORED_ENTRIES, Shape, WaveSize,
};

/// What code is encoded for: a chip, a wave size and a set of features.
///
/// ```
/// use amdgpu_isa::{Feature, Target, WaveSize};
///
/// let target = "gfx1030".parse::<Target>()?.with_wave_size(WaveSize::Wave64)?;
/// assert!(target.has(Feature::HasSDWA));
///
/// let custom = Target::GFX1010.with_feature(Feature::HasDot1Insts);
/// assert!(custom.supports(amdgpu_isa::Opcode::VDot4I32I8));
/// # Ok::<(), amdgpu_isa::TargetError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Target {
    pub(crate) features: Features,
    chip: Chip,
    generation: Generation,
    /// The generation's index among the enabled generations, which is its column in the generated tables.
    column: u8,
    xnack: Option<bool>,
    sramecc: Option<bool>,
    /// The class-bit flags that can make the core leave an instruction to a slower path on this target.
    pub(crate) declines: u64,
    /// A copy of the wave64 bit in `features`, which can be used directly as an index into a row's masks.
    pub(crate) is_wave64: bool,
    /// Whether unused source fields are encoded as the inline constant 0 (`FillsUnusedSources`), and not as `s0`.
    pub(crate) fills: bool,
}

impl Target {
    /// A target with the chip's standard features and default wave size.
    pub const fn new(chip: Chip) -> Self {
        let ChipInfo { generation, features, .. } = *chip.info();
        let Some(column) = generation.info().column else { unreachable!() };
        Self {
            features,
            chip,
            generation,
            column,
            xnack: None,
            sramecc: None,
            declines: 0,
            is_wave64: false,
            fills: false,
        }
        .in_wave(generation.info().waves[0])
    }

    /// The chip that the target is based on, whatever features were added or removed.
    #[inline]
    pub const fn chip(self) -> Chip {
        self.chip
    }

    /// The chip's generation.
    #[inline]
    pub const fn generation(self) -> Generation {
        self.generation
    }

    /// The wave size, which is 32 by default wherever a chip has it.
    #[inline]
    pub const fn wave_size(self) -> WaveSize {
        if self.features.meets(Features::WAVE64) { WaveSize::Wave64 } else { WaveSize::Wave32 }
    }

    /// The same target in another wave size.
    ///
    /// # Errors
    /// If the chip does not have that size.
    pub const fn with_wave_size(self, wave_size: WaveSize) -> Result<Self, TargetError> {
        each!(&size in self.generation.info().waves => {
            if size as u8 == wave_size as u8 {
                return Ok(self.in_wave(size));
            }
        });
        Err(TargetError::WaveSize { chip: self.chip, wave_size })
    }

    const fn in_wave(self, size: WaveSize) -> Self {
        let wave64 = if matches!(size, WaveSize::Wave64) { Features::WAVE64 } else { Features::NONE };
        self.with_features(self.features.minus(Features::WAVE64).union(wave64))
    }

    const fn with_features(self, features: Features) -> Self {
        let declines = declines::of(self.generation, self.column(), features);
        let fills = matches!(FILLER_REQUIREMENT, Some(it) if it.get().unmet(features).0 == 0);
        Self { features, declines, fills, is_wave64: features.meets(Features::WAVE64), ..self }
    }

    /// Whether it has the feature.
    #[inline]
    pub const fn has(self, feature: Feature) -> bool {
        self.features.meets(Features::of(&[feature]))
    }

    /// Adds a feature. This enables only the instructions that the chip's generation has an encoding for.
    #[must_use]
    pub const fn with_feature(self, feature: Feature) -> Self {
        self.with_features(self.features.union(Features::of(&[feature])))
    }

    /// Takes a feature away, and with it the instructions that need it.
    #[must_use]
    pub const fn without_feature(self, feature: Feature) -> Self {
        self.with_features(self.features.minus(Features::of(&[feature])))
    }

    /// The features that it has.
    pub fn features(self) -> impl Iterator<Item = Feature> + Clone {
        Feature::ALL.iter().copied().filter(move |&feature| self.has(feature))
    }

    /// Whether its target ID turns XNACK on or off. None means that the code runs either way.
    pub const fn xnack(self) -> Option<bool> {
        self.xnack
    }

    /// Whether its target ID turns SRAM ECC on or off. None means that the code runs either way.
    pub const fn sramecc(self) -> Option<bool> {
        self.sramecc
    }

    /// The same target with another [`xnack`](Self::xnack) setting.
    ///
    /// # Errors
    /// If it turns XNACK on or off, and the chip has no such setting.
    pub const fn with_xnack(self, xnack: Option<bool>) -> Result<Self, TargetError> {
        tri!(self.check_setting(xnack, Feature::SupportsXNACK));
        Ok(Self { xnack, ..self })
    }

    /// The same target with another [`sramecc`](Self::sramecc) setting.
    ///
    /// # Errors
    /// If it turns SRAM ECC on or off, and the chip has no such setting.
    pub const fn with_sramecc(self, sramecc: Option<bool>) -> Result<Self, TargetError> {
        tri!(self.check_setting(sramecc, Feature::SupportsSRAMECC));
        Ok(Self { sramecc, ..self })
    }

    const fn check_setting(self, setting: Option<bool>, feature: Feature) -> Result<(), TargetError> {
        if setting.is_some() && !self.has(feature) {
            return Err(TargetError::UnsupportedSetting { chip: self.chip, feature });
        }
        Ok(())
    }

    /// Whether it has the opcode in some form.
    pub const fn supports(self, opcode: Opcode) -> bool {
        each!(shape in self.shapes(opcode) => {
            if self.meets(shape.requires) {
                return true;
            }
        });
        false
    }

    /// The opcode's mnemonic on this target, or `None` if the target lacks the opcode.
    pub const fn mnemonic(self, opcode: Opcode) -> Option<&'static str> {
        if self.supports(opcode) { Some(isa::mnemonic(opcode.mnemonic_number(self.column()))) } else { None }
    }

    /// The opcode's forms on this target, in the order in which encoding tries them.
    pub fn forms(self, opcode: Opcode) -> impl Iterator<Item = Form> + Clone {
        let available = move || self.shapes(opcode).iter().filter(move |it| self.meets(it.requires)).map(|it| it.form);
        let is_new = move |&(index, form): &(usize, Form)| available().take(index).all(|earlier| earlier != form);
        available().enumerate().filter(is_new).map(|(_, form)| form)
    }

    #[inline(always)]
    pub(crate) const fn column(&self) -> usize {
        self.column as usize
    }

    #[inline(always)]
    pub(crate) const fn entries(&self) -> &'static Entries {
        &STORED_ENTRIES[self.column()]
    }

    #[inline(always)]
    pub(crate) const fn entry(&self, opcode: Opcode) -> Entry {
        self.entries()[opcode as usize]
    }

    /// All of the opcode's shapes on this generation, including those that need features that the target lacks.
    #[inline]
    pub(crate) const fn shapes(&self, opcode: Opcode) -> &'static [Shape] {
        opcode.shapes(self.column()).get()
    }

    #[inline]
    pub(crate) const fn meets(&self, requirement: RequirementId) -> bool {
        requirement.get().unmet(self.features).0 == 0
    }
}

impl From<Chip> for Target {
    fn from(chip: Chip) -> Self {
        Self::new(chip)
    }
}

generated!("target_constants.rs");
