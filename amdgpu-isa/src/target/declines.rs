//! Computes `Target::declines`: the mask of class-bit flags that can make the core decline an instruction on a target,
//! and so leave it to a slower path.
//!
//! All chips of a generation share the core's rows. This mask holds every difference between them, including those of
//! custom targets.

use super::Target;
use crate::isa::{CORE_LIMITS, Feature, Features, FullRow, Generation, flag};

impl Target {
    /// For the `by_row` paths: whether this target supports the row, and allows operands with these flags in it.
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

/// The flags that record which generation packed an immediate: the five bits of the generation's number, followed by
/// their complement. For any two generations, each therefore has a flag that the other lacks.
#[inline(always)]
pub(crate) const fn dialect_flags(generation: u8) -> u64 {
    (generation as u64 | (!generation as u64 & 0x1f) << 5) * flag::DIALECT
}
