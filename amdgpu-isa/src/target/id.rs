//! Target IDs, such as `gfx90a:xnack-`.

use core::{fmt, str::FromStr};

use super::{Target, TargetError};
use crate::isa::{Chip, DISABLED_CHIPS, Feature};

impl Target {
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

/// Parses a chip's name in any letter case, or a target ID such as `gfx90a:sramecc+:xnack-`.
impl FromStr for Target {
    type Err = TargetError;

    fn from_str(id: &str) -> Result<Self, TargetError> {
        let mut parts = id.split(':');
        let chip = parts.next().unwrap_or_default().parse()?;
        parts.try_fold(Self::new(chip), Self::with_setting)
    }
}

/// Prints the target ID, which omits the wave size and any features that were added or removed.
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
