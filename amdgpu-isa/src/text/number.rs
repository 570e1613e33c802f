//! How text reads a constant.

use crate::{
    isa::{Number, Place, Sizing},
    target::Target,
};

impl Place {
    /// How it reads a constant. An accumulator that wave64 halves is then no longer read as a 64-bit float.
    #[inline]
    pub(super) const fn number_on(&self, target: &Target) -> Number {
        match (self.number, self.sizing) {
            (Number::Float64, Sizing::Where(requirement, _)) if target.meets(requirement) => Number::Float32,
            (number, _) => number,
        }
    }
}
