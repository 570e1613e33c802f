//! Tracks the spec's `[states]`: conditions that earlier instructions set, and that some rules need in order to apply.

use super::{
    access::{Access, SCALAR_SLOTS},
    model::Model,
    program::View,
    rules::{Pattern, Rule, positions},
};

const MAX_STATES: usize = 8;

/// For each state, a bit mask of the scalar registers that it holds for. A state that names no registers has either all
/// bits set or none.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct States([u128; MAX_STATES]);

/// Returns an access's registers as a bit mask, rounded out to aligned pairs because states are tracked per pair.
fn pairs(access: &Access) -> u128 {
    let (first, end) = (access.slots.first & !1, access.slots.end.next_multiple_of(2));
    if end > SCALAR_SLOTS || first >= end { u128::MAX } else { u128::MAX >> (SCALAR_SLOTS - (end - first)) << first }
}

impl States {
    pub fn join(&mut self, other: &Self) -> bool {
        let before = *self;
        self.0.iter_mut().zip(other.0).for_each(|(ours, theirs)| *ours |= theirs);
        *self != before
    }

    #[inline]
    pub fn set(&mut self, model: &Model, states: u8, view: View) {
        for state in positions(states) {
            for pattern in model.tables.states[state].set_by.iter().filter(|pattern| view.class.fits(pattern)) {
                self.0[state] |= match pattern.names_registers() {
                    true => view.accesses.iter().filter(|it| it.fits(pattern)).fold(0, |all, it| all | pairs(it)),
                    false => u128::MAX,
                };
            }
        }
    }

    #[inline]
    pub fn clear(&mut self, states: u8) {
        positions(states).for_each(|state| self.0[state] = 0);
    }

    /// Sets each per-register state for all registers, because an unknown caller or callee may have used any of them.
    pub fn assume_unknown_code(&mut self, model: &Model) {
        for (registers, state) in self.0.iter_mut().zip(model.tables.states.iter()) {
            if state.set_by.iter().any(Pattern::names_registers) {
                *registers = u128::MAX;
            }
        }
    }

    /// Whether a rule's `during` state holds for the registers of `access` or, without one, for any register.
    #[inline]
    pub fn allow(&self, rule: &Rule, access: Option<&Access>) -> bool {
        rule.during.is_none_or(|state| self.0[usize::from(state)] & access.map_or(u128::MAX, pairs) != 0)
    }

    /// Whether an instruction matches one of `patterns`, counting only registers for which the rule's state holds.
    #[inline]
    pub fn has_match(&self, rule: &Rule, patterns: &[Pattern], view: View) -> bool {
        patterns.iter().filter(|pattern| view.class.fits(pattern)).any(|pattern| {
            !pattern.names_registers() || view.accesses.iter().any(|it| it.fits(pattern) && self.allow(rule, Some(it)))
        })
    }
}
