//! Tracks the hazards that end after a certain distance, or at a certain instruction.

use alloc::vec::Vec;

use super::{
    access::{Access, Slots, flag},
    classes::effect,
    model::Model,
    program::{StepId, View},
    rules::{Assumption, Opcodes, Pattern, Place, Rule, RuleSet},
    states::States,
    violation::{Conflict, Doubt, Need, Violation},
    waits::Limits,
    worklist::{self, Fact},
};

/// The identity of a hazard. Where paths meet, hazards with equal keys are merged.
#[derive(Clone, Copy)]
pub(super) struct Key {
    rule: u8,
    /// How many of the rule's `via` and `second` instructions have been seen.
    stage: u8,
    /// The distance that ends the hazard, or 0 if none does.
    distance: u8,
    flags: u8,
    slots: Slots,
    /// The registers of the second producer, if the rule has a `second`.
    second: Slots,
    /// The producer's opcode if the rule compares opcodes, or its step if the remedy goes at the kernel's start.
    producer: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Hazard {
    key: Key,
    elapsed: u8,
    /// The value at which `elapsed` saturates, for a hazard that no distance ends.
    most_elapsed: u8,
    /// Whether `elapsed` counts wait states. Otherwise it counts instructions.
    counts_wait_states: bool,
    origin: StepId,
}

impl Fact for Hazard {
    type Key = u128;

    #[inline]
    fn key(&self) -> u128 {
        let Key { rule, stage, distance, flags, slots, second, producer } = self.key;
        let parts = [u32::from_be_bytes([rule, stage, distance, flags]), slots.packed(), second.packed(), producer];
        parts.into_iter().fold(0, |all, part| all << 32 | u128::from(part))
    }

    fn age(&self) -> u8 {
        self.elapsed
    }
}

#[derive(Clone, Default)]
pub(super) struct Spacing {
    hazards: Vec<Hazard>,
    /// A superset of the rules in `hazards`.
    rules: RuleSet,
}

fn last_stage(rule: &Rule) -> u8 {
    u8::from(!rule.via.is_empty()) + u8::from(!rule.second.is_empty())
}

impl Spacing {
    pub fn copy_from(&mut self, other: &Self) {
        self.hazards.clone_from(&other.hazards);
        self.rules = other.rules;
    }

    pub fn normalize(&mut self) {
        worklist::normalize(&mut self.hazards);
        self.rules = self.hazards.iter().fold(0, |rules, hazard| rules | 1 << hazard.key.rule);
    }

    pub fn join(&mut self, other: &Self) -> bool {
        self.rules |= other.rules;
        worklist::join(&mut self.hazards, &other.hazards)
    }

    pub fn is_like(&self, other: &Self) -> bool {
        worklist::are_alike(&self.hazards, &other.hazards)
    }

    /// Begins a hazard on the producer's registers in `slots`.
    #[inline]
    pub fn begin(&mut self, (index, rule): (u8, &Rule), view: View, slots: Slots, flags: u8, origin: StepId) {
        let Some(distance) = rule.distance.after(view.class.passes) else { return };
        let producer = match (rule.opcodes, rule.place) {
            (_, Place::Start) => origin,
            (Opcodes::Any, _) => 0,
            _ => view.step.opcode.map_or(u32::MAX, |opcode| opcode as u32),
        };
        let flags = flags & flag::UNCERTAIN;
        let key = Key { rule: index, stage: 0, distance, flags, slots, second: Slots::NONE, producer };
        let most_elapsed = if distance == 0 { rule.warns_beyond } else { u8::MAX };
        let hazard = Hazard { key, elapsed: 0, most_elapsed, counts_wait_states: rule.counts.is_empty(), origin };
        // A hazard that wait states end expires soon. Any other replaces its duplicate, so that they do not pile up.
        let may_last = distance == 0 || !rule.counts.is_empty();
        match self.hazards.iter_mut().filter(|_| may_last).find(|known| known.key() == hazard.key()) {
            Some(known) => *known = hazard,
            None => self.hazards.push(hazard),
        }
        self.rules |= 1 << index;
    }

    pub fn wait(&mut self, model: &Model, limits: &Limits) {
        self.hazards.retain(|hazard| {
            let rule = model.rule(hazard.key.rule);
            // LLVM 22 puts a `place = "after"` wait after every consumer. Earlier compilers let one wait serve all.
            let is_for_one_consumer = rule.place == Place::After && model.assumes(Assumption::LikeLlvm);
            is_for_one_consumer || hazard.wait(rule).is_none_or(|needed| !limits.satisfies(&needed))
        });
    }

    #[inline]
    pub fn may_concern(&self, view: View) -> bool {
        self.rules & view.class.consumes != 0
    }

    /// Calls `found` with each violation that an instruction would cause, and drops the hazard if it returns true.
    pub fn examine(&mut self, model: &Model, view: View, mut found: impl FnMut(Violation) -> bool) {
        let mut index = 0;
        while let Some(hazard) = self.hazards.get(index) {
            let is_consumed = view.class.effects[usize::from(hazard.key.rule)] & effect::CONSUMES != 0;
            match is_consumed && hazard.violation(model, view).is_some_and(&mut found) {
                true => _ = self.hazards.remove(index),
                false => index += 1,
            }
        }
    }

    /// Updates the hazards for one instruction. If the instruction is the `via` of a rule with queues, the hazard now
    /// lasts until it finishes, and the rule is handed over to `queued`.
    #[inline]
    pub fn advance(&mut self, model: &Model, view: View, states: &States, mut queued: impl FnMut(u8)) {
        if self.rules & view.class.affects == 0 {
            return;
        }
        let (count, mut kept) = (self.hazards.len(), 0);
        for index in 0..count {
            let mut hazard = self.hazards[index];
            let effects = view.class.effects[usize::from(hazard.key.rule)];
            if effects & !(effect::CONSUMES | effect::COUNTS) != 0 {
                let rule = model.rule(hazard.key.rule);
                if effects & effect::OVERWRITES != 0 && hazard.is_overwritten(view) {
                    continue;
                }
                if effects & effect::IS_SECOND != 0 && hazard.key.stage == 1 && hazard.elapsed < rule.second_within {
                    self.hazards.extend(hazard.with_second(rule.second, view));
                }
                if effects & effect::LEADS_ON != 0 && hazard.key.stage == 0 {
                    if rule.queues != 0 {
                        queued(hazard.key.rule);
                        continue;
                    }
                    hazard.key.stage = 1;
                } else if effects & effect::ENDS != 0 && states.has_match(rule, rule.until, view) {
                    continue;
                }
            }
            let passed = if hazard.counts_wait_states { view.step.wait_states } else { 1 };
            let lasts = hazard.count(passed * u8::from(effects & effect::COUNTS != 0));
            self.hazards[kept] = hazard;
            kept += usize::from(lasts);
        }
        if self.hazards.len() == count {
            self.hazards.truncate(kept);
        } else {
            self.hazards.drain(kept..count);
        }
        if self.hazards.is_empty() {
            self.rules = 0;
        }
    }

    /// Drops the hazards whose `until` the instruction matches, without counting it toward any distance.
    pub fn end_by(&mut self, model: &Model, view: View, states: &States) {
        self.hazards.retain(|hazard| {
            let rule = model.rule(hazard.key.rule);
            !states.has_match(rule, rule.until, view)
        });
    }

    /// Counts the extra wait states of an existing `s_nop` that was made longer.
    pub fn lengthen(&mut self, wait_states: u8) {
        self.hazards.retain_mut(|hazard| !hazard.counts_wait_states || hazard.count(wait_states));
    }
}

impl Hazard {
    /// Adds to the elapsed distance. Returns false if the hazard has now ended.
    #[inline]
    fn count(&mut self, passed: u8) -> bool {
        self.elapsed = self.elapsed.saturating_add(passed).min(self.most_elapsed);
        (self.key.distance == 0) | (self.elapsed < self.key.distance)
    }

    fn is_overwritten(&self, view: View) -> bool {
        let mut results = view.accesses.iter().filter(|it| it.is(flag::WRITE) && !it.is(flag::UNCERTAIN));
        results.any(|result| result.slots.covers(self.key.slots) || result.slots.covers(self.key.second))
    }

    fn with_second(self, patterns: &'static [Pattern], view: View) -> impl Iterator<Item = Self> {
        let fits = move |access: &&Access| patterns.iter().any(|it| view.class.fits(it) && access.fits(it));
        view.accesses.iter().filter(fits).map(move |access| {
            let flags = self.key.flags | access.flags & flag::UNCERTAIN;
            Self { key: Key { stage: 2, second: access.slots, flags, ..self.key }, elapsed: 0, ..self }
        })
    }

    /// The wait that ends the hazard, if the rule has one.
    fn wait(&self, rule: &Rule) -> Option<Limits> {
        let count = if rule.is_in_order { self.elapsed } else { 0 };
        (!rule.wait.is_empty()).then(|| rule.wait.iter().fold(Limits::NONE, |all, &counter| all.with(counter, count)))
    }

    #[inline]
    fn violation(&self, model: &Model, view: View) -> Option<Violation> {
        let (key, rule) = (&self.key, model.rule(self.key.rule));
        // Return early in the common case, in which the hazard is on other registers.
        let is_apart = !view.accesses.iter().any(|access| access.slots.overlaps(key.slots));
        if is_apart && view.class.consumes_any >> key.rule & 1 == 0 || key.stage != last_stage(rule) {
            return None;
        }
        let is_same_opcode = view.step.opcode.is_some_and(|opcode| opcode as u32 == key.producer);
        if rule.opcodes == if is_same_opcode { Opcodes::Other } else { Opcodes::Same } {
            return None;
        }
        let conflict = Conflict::find(rule, key.slots, key.flags, view, |_| true)?;
        let mut is_one_operand = false;
        if !rule.second.is_empty() {
            let second = Conflict::find(rule, key.second, key.flags, view, |access| access.slots != conflict.slots)?;
            let has_both = |access: &Access| access.slots.covers(conflict.slots) && access.slots.covers(second.slots);
            let has_either =
                |access: &&Access| access.slots.overlaps(conflict.slots) || access.slots.overlaps(second.slots);
            is_one_operand =
                view.accesses.iter().filter(|access| access.is(flag::READ)).filter(has_either).all(has_both);
        }

        let missing = key.distance.saturating_sub(self.elapsed);
        let need = match self.wait(rule) {
            Some(limits) => Need::Wait(limits),
            None if !rule.remedy.is_empty() => Need::Remedy(missing),
            None if missing != 0 && rule.counts.is_empty() => Need::WaitStates(missing),
            None => Need::Advice,
        };
        let is_far = rule.warns_beyond != 0 && self.elapsed >= rule.warns_beyond;
        let doubt = match (is_far, is_one_operand) {
            (true, _) => Doubt::BeyondLlvm,
            (_, true) => Doubt::OneOperand,
            _ => Doubt::None,
        };
        Some(Violation::new((key.rule, rule), Some(self.origin), conflict, doubt, need))
    }
}
