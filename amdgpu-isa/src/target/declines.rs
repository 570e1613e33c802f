//! Which flags of an instruction's class bits the fast core must not pass on a target.
//!
//! Rows are the same for every chip of a generation. What differs between chips, custom ones too, is all in this mask.

use super::Target;
use crate::isa::{CORE_LIMITS, Feature, Features, FullRow, Generation, flag};

impl Target {
    /// For the longer paths: whether operands with these flags are legal here in the row's shape.
    #[inline(always)]
    pub(crate) const fn passes(&self, flags: u64, row: &FullRow) -> bool {
        let doubts = flags & (flag::ODD_TUPLE | flag::HIGH_SCALAR | flag::LITERAL) & self.declines & row.row.declines;
        (doubts == 0) & (row.requires.unmet(self.features).0 == 0)
    }
}

pub(super) const fn of(generation: Generation, column: usize, features: Features) -> u64 {
    let limits = &CORE_LIMITS[column];
    let mut declines = (flag::REQUIREMENT - 1) & !dialect_flags(generation as u8);
    if !features.meets(Features::of(&[Feature::NeedsAlignedVGPRs])) {
        declines &= !flag::ODD_TUPLE;
    }
    if limits.has_high_scalars {
        declines &= !flag::HIGH_SCALAR;
    }
    if limits.has_stored_selectors {
        declines &= !flag::RENUMBERED;
    }
    each!(&(requirement, distance) in limits.requirements => {
        if requirement.get().unmet(features).0 != 0 {
            declines |= flag::REQUIREMENT << distance;
        }
    });
    declines
}

/// The flags of an immediate that the generation with this number packed: the number's five bits, and
/// then their opposites. So each generation has a flag that any other lacks.
#[inline(always)]
pub(crate) const fn dialect_flags(generation: u8) -> u64 {
    (generation as u64 | (!generation as u64 & 0x1f) << 5) * flag::DIALECT
}
