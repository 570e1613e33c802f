//! The type that an operand's constants have in assembly text.

use crate::{
    isa::{Number, Place, Sizing},
    target::Target,
};

impl Place {
    /// Returns the type of this operand's constants. An accumulator that is half as wide in wave64 is then read as a
    /// 32-bit float, not a 64-bit one.
    #[inline]
    pub(super) const fn number_on(&self, target: &Target) -> Number {
        match (self.number, self.sizing) {
            (Number::Float64, Sizing::Where(requirement, _)) if target.meets(requirement) => Number::Float32,
            (number, _) => number,
        }
    }
}
