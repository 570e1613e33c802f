//! Chips, and the targets that are made from them.

use core::{fmt, str::FromStr};

use crate::{
    Feature, Form, Generation, Opcode, Operand,
    fast::Tuning,
    isa::{self, CHIPS, ChipInfo, DISABLED_CHIPS, Features, ROWS, RequirementId, Row, Shape},
    operand::{EXEC, EXEC_LO, VCC, VCC_LO, kind::Scalar},
};

/// A processor that LLVM has a name for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Chip(u16);

impl Chip {
    #[allow(dead_code, reason = "there are no chips without a generation")]
    pub(crate) const fn at(index: u16) -> Self {
        Self(index)
    }

    #[inline(always)]
    const fn info(self) -> &'static ChipInfo {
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

    /// The generation whose encodings it has.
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

    /// As much of `vcc` as a lane mask takes: `vcc_lo` in wave32.
    pub const fn vcc(self) -> Operand<Scalar> {
        if matches!(self, Self::Wave64) { VCC } else { VCC_LO }
    }

    /// As much of `exec` as a lane mask takes: `exec_lo` in wave32.
    pub const fn exec(self) -> Operand<Scalar> {
        if matches!(self, Self::Wave64) { EXEC } else { EXEC_LO }
    }
}

impl fmt::Display for WaveSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "wave{}", self.lanes())
    }
}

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
    /// The generation's position among those that are enabled.
    column: u8,
    xnack: Option<bool>,
    sramecc: Option<bool>,
    pub(crate) tuning: Tuning,
}

impl Target {
    /// The chip with its own features, in its default wave size.
    pub const fn new(chip: Chip) -> Self {
        let ChipInfo { generation, features, .. } = *chip.info();
        let Some(column) = generation.info().column else { unreachable!() };
        let tuning = Tuning::new(generation, features);
        Self { features, chip, generation, column, xnack: None, sramecc: None, tuning }
            .in_wave(generation.info().waves[0])
    }

    /// The chip that it started from.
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
        Self { features, tuning: Tuning::new(self.generation, features), ..self }
    }

    /// Whether it has the feature.
    #[inline]
    pub const fn has(self, feature: Feature) -> bool {
        self.features.meets(Features::of(&[feature]))
    }

    /// Adds a feature. It brings only what the chip's generation has an encoding for.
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

    /// What it calls the opcode, if it has it.
    pub const fn mnemonic(self, opcode: Opcode) -> Option<&'static str> {
        if self.supports(opcode) { Some(isa::mnemonic(self.row(opcode).name)) } else { None }
    }

    /// The forms that the opcode has here, in the order in which encoding tries them.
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
    pub(crate) const fn row(&self, opcode: Opcode) -> &'static Row {
        &ROWS[opcode as usize][self.column()]
    }

    /// The opcode's shapes on the generation, whatever features they need.
    #[inline]
    pub(crate) const fn shapes(&self, opcode: Opcode) -> &'static [Shape] {
        self.row(opcode).shapes.get()
    }

    #[inline]
    pub(crate) const fn meets(&self, requirement: RequirementId) -> bool {
        requirement.unmet(self.features).0 == 0
    }

    fn with_setting(self, setting: &str) -> Result<Self, TargetError> {
        let (name, is_on) = match setting.split_at_checked(setting.len().wrapping_sub(1)) {
            Some((name, sign @ ("+" | "-"))) => (name, sign == "+"),
            _ => return Err(TargetError::Setting),
        };
        match (self.xnack, self.sramecc) {
            (None, _) if name.eq_ignore_ascii_case("xnack") => self.with_xnack(Some(is_on)),
            (_, None) if name.eq_ignore_ascii_case("sramecc") => self.with_sramecc(Some(is_on)),
            _ => Err(TargetError::Setting),
        }
    }
}

impl From<Chip> for Target {
    fn from(chip: Chip) -> Self {
        Self::new(chip)
    }
}

impl FromStr for Chip {
    type Err = TargetError;

    fn from_str(name: &str) -> Result<Self, TargetError> {
        let is_it = |known: &&str| known.eq_ignore_ascii_case(name);
        let chip = Self::ALL.iter().find(|chip| is_it(&chip.name()) || chip.aliases().iter().any(is_it));
        chip.copied().ok_or_else(|| match DISABLED_CHIPS.iter().find(|(known, _)| is_it(known)) {
            Some(&(_, generation)) => TargetError::GenerationDisabled { generation },
            None => TargetError::UnknownChip,
        })
    }
}

/// Takes a chip's name in any letter case, or a target ID such as `gfx90a:sramecc+:xnack-`.
impl FromStr for Target {
    type Err = TargetError;

    fn from_str(id: &str) -> Result<Self, TargetError> {
        let mut parts = id.split(':');
        let chip = parts.next().unwrap_or_default().parse()?;
        parts.try_fold(Self::new(chip), Self::with_setting)
    }
}

/// Prints its target ID, which leaves out the wave size and any change of features.
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if (self.sramecc, self.xnack) == (None, None) {
            return f.pad(self.chip.name());
        }
        f.write_str(self.chip.name())?;
        let settings = [("sramecc", self.sramecc), ("xnack", self.xnack)];
        let mut stated = settings.into_iter().filter_map(|(name, is_on)| Some((name, if is_on? { '+' } else { '-' })));
        stated.try_for_each(|(name, sign)| write!(f, ":{name}{sign}"))
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} {}", self.wave_size())?;
        let mut changed = Feature::ALL.iter().filter(|&&it| self.has(it) != Self::new(self.chip).has(it));
        changed.try_for_each(|&feature| write!(f, " {}{feature}", if self.has(feature) { '+' } else { '-' }))
    }
}

/// Why there is no such target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TargetError {
    /// No chip has that name.
    UnknownChip,
    /// The chip's generation was left out of this build.
    #[non_exhaustive]
    GenerationDisabled {
        /// The generation, which names the cargo feature.
        generation: Generation,
    },
    /// A target ID has a setting that is malformed or repeated.
    Setting,
    /// A target ID has a setting that the chip lacks.
    #[non_exhaustive]
    UnsupportedSetting {
        /// The target's chip.
        chip: Chip,
        /// The feature.
        feature: Feature,
    },
    /// The chip does not have that wave size.
    #[non_exhaustive]
    WaveSize {
        /// The target's chip.
        chip: Chip,
        /// The size that was asked for.
        wave_size: WaveSize,
    },
}

impl fmt::Display for TargetError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownChip => f.write_str("no chip has that name; names look like gfx90a or gfx1100"),
            Self::GenerationDisabled { generation } => {
                write!(f, "that chip needs the cargo feature `{generation}` of amdgpu-isa")
            }
            Self::Setting => f.write_str("a target ID may set `sramecc` and `xnack` once each, as in gfx90a:xnack-"),
            Self::UnsupportedSetting { chip, feature } => {
                write!(f, "{chip} lacks {feature}, so it has no such setting")
            }
            Self::WaveSize { chip, wave_size } => write!(f, "{chip} has no {wave_size}"),
        }
    }
}

impl core::error::Error for TargetError {}
