//! The fast paths, which handle the instructions that most code is made of.
//!
//! A mispredicted branch costs as much as a whole instruction should, and real code is an
//! unpredictable mix. So each common shape is boiled down to a [`Plan`] of masks and rotations,
//! and one run of straight-line code applies any plan. That `core` covers nine instructions in
//! ten. `exact` applies the same plans with branches, for modifiers, a fifth operand or a pair.
//!
//! Neither reports an error. Whatever they are not sure of goes to the general paths, whose
//! answers they must match.

pub(crate) mod decode;
pub(crate) mod encode;
mod plan;
#[cfg(test)]
mod tests;

use generated::{PLANS, PLANS_ASSUME_ALIGNMENT, ROUTES};
use plan::Plan;

use crate::{
    Feature, Opcode, Target,
    instruction::slot::Slot,
    isa::{ENABLED_GENERATIONS, Features},
};

#[allow(unused_doc_comments, unused_imports, long_running_const_eval)]
mod generated {
    use super::{NO_ROUTE, Plan, Route};
    use crate::{Generation, Opcode, isa::ENABLED_GENERATIONS};

    generated!("plans.rs");
}

/// An opcode's number on one generation, and its first plan in any form, in the 64-bit form, and in a pair.
#[derive(Clone, Copy)]
struct Route(u16, [u16; 3]);

#[allow(dead_code, reason = "there are no routes without a generation")]
const NO_ROUTE: Route = Route(0, [0; 3]);
const IN_A_PAIR: usize = 2;

/// What a target's choice of plans depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Tuning {
    /// All ones, or zero for a custom target that the plans were not made for.
    id_mask: u16,
    is_wave64: u16,
}

impl Tuning {
    pub const fn new(column: usize, features: Features) -> Self {
        let needs_alignment = features.meets(Features::of(&[Feature::NeedsAlignedVGPRs]));
        let is_usual = column < ENABLED_GENERATIONS && PLANS_ASSUME_ALIGNMENT[column] == needs_alignment;
        Self { id_mask: if is_usual { u16::MAX } else { 0 }, is_wave64: features.meets(Features::WAVE64) as u16 }
    }
}

impl Target {
    #[inline(always)]
    const fn route(&self, opcode: Opcode) -> &'static Route {
        &ROUTES[self.column()][opcode as usize]
    }

    /// An id is twice a plan's index, plus one if a wave64 twin follows it.
    #[inline(always)]
    const fn plan(&self, id: u16) -> &'static Plan {
        &PLANS[((id & self.tuning.id_mask) as usize + self.tuning.is_wave64 as usize) / 2]
    }
}

/// Four slots side by side, so that one operation tests them all.
type Lanes = u64;

const EACH_LANE: Lanes = 0x0001_0001_0001_0001;
const RARE_LANES: Lanes = EACH_LANE << 15;
/// Every kind of scalar register has this bit, and nothing else does.
const SCALAR_BIT: u32 = 14;

#[inline(always)]
const fn lanes(slots: &[Slot; 8], base: usize) -> Lanes {
    slots[base].0 as u64
        | (slots[base + 1].0 as u64) << 16
        | (slots[base + 2].0 as u64) << 32
        | (slots[base + 3].0 as u64) << 48
}

/// No lane may be rare. Then only a lane of zero can borrow.
#[inline(always)]
const fn has_literal(lanes: Lanes) -> bool {
    (lanes ^ (Slot::LITERAL.0 as u64 * EACH_LANE)).wrapping_sub(EACH_LANE) & RARE_LANES != 0
}

/// What a plan makes of an instruction, or of some bits.
enum Verdict<T> {
    Done(T),
    /// The general path would refuse the plan's shape too, so the next may be tried.
    Misfit,
    Unsure,
}
