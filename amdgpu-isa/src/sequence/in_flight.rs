//! Tracks the operations that hardware counters count (*work*), and the hazards that last until those finish.

use alloc::vec::Vec;

use super::{
    access::{Access, SlotSet, Slots, flag},
    classes::effect,
    model::Model,
    program::{StepId, View},
    rules::{Assumption, CounterId, QueueSet, Rule, RuleSet, positions},
    violation::{Conflict, Doubt, Need, Violation},
    waits::Limits,
    worklist::{self, Fact},
};

/// The identity of a piece of work. Where paths meet, entries with equal keys are merged.
#[derive(Clone, Copy)]
pub(super) struct Key {
    slots: Slots,
    flags: u8,
    queue: u8,
    rule: u8,
}

#[derive(Clone, Copy)]
pub(super) struct Work {
    key: Key,
    /// How many later operations its counter has counted. This is the minimum over all paths.
    age: u8,
    origin: StepId,
}

impl Fact for Work {
    type Key = u64;

    #[inline]
    fn key(&self) -> u64 {
        let Key { slots, flags, queue, rule } = self.key;
        u64::from(u32::from_le_bytes([flags, queue, rule, 0])) << 32 | u64::from(slots.packed())
    }

    fn age(&self) -> u8 {
        self.age
    }
}

#[derive(Clone, Default)]
pub(super) struct InFlight {
    work: Vec<Work>,
    /// The queues that have had work since their counter was last known to be 0.
    busy: QueueSet,
}

/// A summary of the work in flight, which quickly rules out most instructions. It may include finished work.
pub(super) struct Summary {
    rules: RuleSet,
    /// The registers that it may be wrong to read, and those that it may be wrong to write.
    unreadable: SlotSet,
    unwritable: SlotSet,
}

impl Summary {
    pub const EMPTY: Self = Self { rules: 0, unreadable: SlotSet::EMPTY, unwritable: SlotSet::EMPTY };

    #[inline]
    fn add(&mut self, rule: &Rule, key: &Key) {
        self.rules |= 1 << key.rule;
        self.unwritable.insert(key.slots);
        if rule.then.iter().any(|pattern| pattern.reads != 0) {
            self.unreadable.insert(key.slots);
        }
    }

    #[inline]
    pub fn may_concern(&self, view: View) -> bool {
        let is_touched = |access: &Access| match access.is(flag::WRITE) {
            true => self.unwritable.overlaps(access.slots),
            false => self.unreadable.overlaps(access.slots),
        };
        self.rules & view.class.consumes != 0
            && (self.rules & view.class.consumes_any != 0 || view.accesses.iter().any(is_touched))
    }
}

impl InFlight {
    pub fn copy_from(&mut self, other: &Self) {
        self.work.clone_from(&other.work);
        self.busy = other.busy;
    }

    pub fn normalize(&mut self) {
        worklist::normalize(&mut self.work);
    }

    pub fn join(&mut self, other: &Self) -> bool {
        let is_busier = other.busy & !self.busy != 0;
        self.busy |= other.busy;
        worklist::join(&mut self.work, &other.work) || is_busier
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.busy == other.busy && worklist::are_alike(&self.work, &other.work)
    }

    pub fn summarize(&self, model: &Model, summary: &mut Summary) {
        if summary.rules != 0 {
            *summary = Summary::EMPTY;
        }
        self.work.iter().for_each(|work| summary.add(model.rule(work.key.rule), &work.key));
    }

    /// Begins a hazard in each of `queues` that the rule tracks.
    #[inline]
    pub fn begin(
        &mut self,
        rule: (u8, &Rule),
        queues: QueueSet,
        access: (Slots, u8),
        origin: StepId,
        summary: &mut Summary,
    ) {
        for queue in positions(queues & rule.1.queues) {
            let flags = access.1 & (flag::UNCERTAIN | flag::ONE_HALF);
            let key = Key { rule: rule.0, queue: queue as u8, flags, slots: access.0 };
            let work = Work { key, age: 0, origin };
            match self.work.iter_mut().find(|known| known.key() == work.key()) {
                Some(known) => *known = work,
                None => self.work.push(work),
            }
            summary.add(rule.1, &key);
        }
    }

    pub fn wait(&mut self, model: &Model, limits: &Limits) {
        limits.iter().for_each(|(counter, count)| self.wait_for(model, counter, count));
    }

    fn wait_for(&mut self, model: &Model, counter: CounterId, count: u8) {
        let is_telling = |counter| count == 0 || model.is_in_order(counter, self.busy);
        let mut queues = self.busy & model.queues_of(counter);
        for index in positions(self.busy) {
            let queue = model.tables.queues[index];
            if queue.implied_by == Some(counter) && self.busy & queue.unless == 0 && is_telling(queue.counter) {
                queues |= 1 << index;
            }
        }
        if queues != 0 && is_telling(counter) {
            self.finish(queues, count);
        }
    }

    /// Finishes the work in `queues`, except for the `count` most recent operations.
    fn finish(&mut self, queues: QueueSet, count: u8) {
        self.work.retain(|work| queues >> work.key.queue & 1 == 0 || work.age < count);
        if count == 0 {
            self.busy &= !queues;
        }
    }

    pub fn finish_all(&mut self) {
        self.finish(QueueSet::MAX, 0);
    }

    /// Calls `found` with each violation that an instruction would cause, and drops the hazard if it returns true.
    pub fn examine(&mut self, model: &Model, view: View, mut found: impl FnMut(Violation) -> bool) {
        let (busy, mut own_wait) = (self.busy, Limits::NONE);
        self.work.retain(|work| {
            let Some(violation) = work.violation(model, view, busy) else { return true };
            if model.rule(violation.rule).waits_by_itself.include(&view.class.groups) {
                own_wait = violation.need.limits().map_or(own_wait, |limits| limits.and(own_wait));
                return true;
            }
            !found(violation)
        });
        if own_wait != Limits::NONE {
            self.wait(model, &own_wait);
        }
    }

    /// Updates the work in flight for one instruction, which adds an operation to each of `queues`.
    #[inline]
    pub fn advance(&mut self, model: &Model, view: View, queues: QueueSet, summary: &Summary) {
        if self.busy & view.class.drains != 0 {
            self.finish(view.class.drains, 0);
        }
        if summary.rules & view.class.affects != 0 {
            self.work.retain(|work| view.class.effects[usize::from(work.key.rule)] & effect::ENDS == 0);
        }
        if queues != 0 {
            self.count(model, queues);
        }
    }

    fn count(&mut self, model: &Model, queues: QueueSet) {
        let joined = positions(queues).map(|queue| model.tables.queues[queue]);
        let counted = joined.clone().fold(0, |all, queue| all | model.queues_of(queue.counter));
        for work in &mut self.work {
            work.age = work.age.saturating_add((counted >> work.key.queue & 1) as u8);
        }
        for queue in joined.filter(|queue| queue.stalls_when_full) {
            self.finish(model.queues_of(queue.counter), model.tables.counters[usize::from(queue.counter)]);
        }
        self.busy |= queues;
    }
}

impl Work {
    #[inline]
    fn violation(&self, model: &Model, view: View, busy: QueueSet) -> Option<Violation> {
        let key = &self.key;
        let is_apart = !view.accesses.iter().any(|access| access.slots.overlaps(key.slots));
        if is_apart && view.class.consumes_any >> key.rule & 1 == 0 || view.class.consumes >> key.rule & 1 == 0 {
            return None;
        }
        let (rule, queue) = (model.rule(key.rule), model.tables.queues[usize::from(key.queue)]);
        let writes_in_order = rule.in_order_with.include(&view.class.groups);
        let shares_queue = view.class.queues >> key.queue & 1 != 0;
        let counts = |access: &Access| {
            // A load into one half of a register may rewrite the other half. It is therefore safe only if it is in the
            // same queue as the pending load of that half.
            let is_other_half = (access.flags | key.flags) & flag::ONE_HALF == flag::ONE_HALF;
            match access.is(flag::WRITE) {
                true => !(writes_in_order || is_other_half && shares_queue),
                false => !is_other_half,
            }
        };
        let conflict = Conflict::find(rule, key.slots, key.flags, view, counts)?;

        let most = model.tables.counters[usize::from(queue.counter)];
        let age = if model.is_in_order(queue.counter, busy) { self.age } else { 0 };
        // A field of all ones means no wait, so the largest usable count is one less.
        let limits = Limits::NONE.with(queue.counter, age.min(most.saturating_sub(1)));
        let need = if queue.implied_by.is_some() { Need::ImpliedWait(limits) } else { Need::Wait(limits) };
        let is_full = age >= most && !model.assumes(Assumption::LikeLlvm);
        let doubt = if is_full { Doubt::FullCounter } else { Doubt::None };
        Some(Violation::new((key.rule, rule), Some(self.origin), conflict, doubt, need))
    }
}
