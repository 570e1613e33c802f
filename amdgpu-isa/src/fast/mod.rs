//! The fast paths, which handle the instructions that most code is made of.
//!
//! A mispredicted branch costs as much as a whole instruction should, and real code is an
//! unpredictable mix. So each common shape is boiled down to a [`Plan`] of masks and rotations,
//! and one run of straight-line code, the core, applies any plan. A longer path applies the same
//! plans to an instruction with modifiers, a fifth operand or a third word, and another to a pair.
//!
//! None reports an error. Whatever they are not sure of goes to the general paths, whose answers
//! they must match.

mod class;
pub(crate) mod decode;
pub(crate) mod encode;
mod heads;
mod plan;
mod planner;
mod seat;
mod selectors;
#[cfg(test)]
pub(crate) mod tests;

use generated::{PLAN_REQUESTS, PLANS_ASSUME_ALIGNMENT, ROUTES};
use plan::Plan;

use crate::{
    Feature, Form, Generation, Opcode, Target,
    instruction::slot::{HIGH_HALF, LOW_HALF, Slot},
    isa::{Features, RequirementId},
};

#[allow(unused_doc_comments, unused_imports)]
mod generated {
    use super::{NO_ROUTE, Route, planner::Request};
    use crate::{Generation, Opcode, isa::ENABLED_GENERATIONS};

    generated!("plans.rs");
}

#[allow(long_running_const_eval)]
const PLANS: &[Plan; PLAN_REQUESTS.len() + 1] = &planner::plans(PLAN_REQUESTS);

// Each codegen unit that indexes a `const` at run time gets a copy of it, and these have just one.
static STORED_PLANS: &[Plan; PLANS.len()] = PLANS;
static STORED_ROUTES: &[[Route; Opcode::ALL.len()]; ROUTES.len()] = ROUTES;

/// An opcode's number on one generation, and its first plan for each [`Way`].
#[derive(Clone, Copy)]
struct Route(u16, [u16; 3]);

#[allow(dead_code, reason = "there are no routes without a generation")]
const NO_ROUTE: Route = Route(0, [0; 3]);

/// Which of a route's plans to start from.
#[derive(Clone, Copy)]
enum Way {
    Any,
    E64,
    Pair,
}

impl Way {
    const fn of(form: Form) -> Option<Self> {
        match form {
            Form::E64 => Some(Self::E64),
            Form::Vopd => Some(Self::Pair),
            _ if form.info().dual.is_some() => None,
            _ => Some(Self::Any),
        }
    }
}

/// The low half's size and the high half's differ in this bit of a slot.
const HIGH_BIT: u16 = Slot::new(0, LOW_HALF ^ HIGH_HALF, 0).0;

/// What a target's choice of plans depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Tuning {
    /// All ones, or zero for a custom target that the plans were not made for.
    id_mask: u16,
    is_wave64: u16,
}

impl Tuning {
    pub const fn new(generation: Generation, features: Features) -> Self {
        let needs_alignment = features.meets(Features::of(&[Feature::NeedsAlignedVGPRs]));
        let column = generation.info().column;
        let is_usual = matches!(column, Some(column) if PLANS_ASSUME_ALIGNMENT[column as usize] == needs_alignment);
        Self { id_mask: if is_usual { u16::MAX } else { 0 }, is_wave64: features.meets(Features::WAVE64) as u16 }
    }
}

impl Target {
    #[inline(always)]
    const fn route(&self, opcode: Opcode) -> &'static Route {
        &STORED_ROUTES[self.column()][opcode as usize]
    }

    /// An id is twice a plan's index, plus one if a wave64 twin follows it.
    #[inline(always)]
    const fn plan_index(&self, id: u16) -> usize {
        (id & self.tuning.id_mask).wrapping_add(self.tuning.is_wave64) as usize / 2
    }

    #[inline(always)]
    const fn plan(&self, id: u16) -> &'static Plan {
        &STORED_PLANS[self.plan_index(id)]
    }

    /// The plan for one half of a pair. That of the second follows that of the first, if there is one.
    #[inline(always)]
    const fn half_plan(&self, opcode: Opcode, is_second: bool) -> &'static Plan {
        let id = self.route(opcode).1[Way::Pair as usize];
        let first = self.plan(id);
        let other = if is_second { first.next } else { 0 };
        self.plan(if first.is_second_half == is_second { id } else { other })
    }

    /// The features that the plan needs and the target lacks, run together.
    #[inline(always)]
    const fn lacks(&self, plan: &Plan) -> u64 {
        plan.needs[0] & !(self.features.0 as u64) | plan.needs[1] & !((self.features.0 >> 64) as u64)
    }

    #[inline(always)]
    const fn can_use(&self, plan: &Plan) -> bool {
        self.lacks(plan) == 0 && (matches!(plan.requires, RequirementId::None) || self.meets(plan.requires))
    }
}

/// What a plan makes of an instruction, or of some bits.
enum Verdict<T> {
    Done(T),
    /// The general path would refuse the plan's shape too, so the next may be tried.
    Misfit,
    Unsure,
}
