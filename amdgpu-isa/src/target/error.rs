//! Why a target cannot be created.

use core::fmt;

use crate::isa::{Chip, Feature, Generation, WaveSize};

/// Why a target cannot be created.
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
    /// A target ID has an `xnack` or `sramecc` setting that is malformed or repeated, or has an unknown setting.
    Setting,
    /// A target ID has a setting that the chip lacks.
    #[non_exhaustive]
    UnsupportedSetting {
        /// The target's chip.
        chip: Chip,
        /// The feature that the setting needs.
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
