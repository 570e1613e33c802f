//! The analysis state at one point in the code, and how each instruction changes it.

use alloc::vec::Vec;

use super::{
    access::{Access, SCALAR_SLOTS, Slots, file, flag},
    in_flight::{InFlight, Summary},
    model::Model,
    program::{Program, Role, StepId, View},
    remedies,
    rules::{QueueSet, Rule, RuleSet, group, positions},
    spacing::Spacing,
    states::States,
    violation::Violation,
    waits::Limits,
};

/// The hazards, operations in flight and spec states that earlier instructions leave, merged over all paths.
#[derive(Clone, Default)]
pub(super) struct State {
    spacing: Spacing,
    in_flight: InFlight,
    states: States,
}

impl State {
    pub fn copy_from(&mut self, other: &Self) {
        self.spacing.copy_from(&other.spacing);
        self.in_flight.copy_from(&other.in_flight);
        self.states = other.states;
    }

    /// Sorts and deduplicates the state, as `join` and `is_like` require.
    pub fn normalize(&mut self) {
        self.spacing.normalize();
        self.in_flight.normalize();
    }

    /// Merges in the state of another path. Returns whether this state changed.
    pub fn join(&mut self, other: &Self) -> bool {
        self.spacing.join(&other.spacing) | self.in_flight.join(&other.in_flight) | self.states.join(&other.states)
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.states == other.states && self.spacing.is_like(&other.spacing) && self.in_flight.is_like(&other.in_flight)
    }
}

/// The rules that some instruction in the code could break, and the queues and states that must be tracked for them.
#[derive(Clone, Copy)]
pub(super) struct Relevant {
    pub rules: RuleSet,
    /// The subset of `rules` that have no producer.
    pub lone_rules: RuleSet,
    queues: QueueSet,
    states: u8,
}

impl Relevant {
    pub fn new(program: &mut Program) -> Self {
        // Iterate to a fixed point, because a remedy may itself be the consumer of a rule that has other remedies.
        let mut rules = 0;
        loop {
            let states = program.classes.all.iter().fold(0, |all, class| all | class.sets);
            let consumed = program.classes.all.iter().fold(0, |all, class| all | class.consumes);
            let has_unknown_code = program.has_any(group::FUNCTION_ENTRY) || program.has_any(group::CALL);
            let tables = program.model.tables;
            let may_hold = |state: u8| {
                let names_registers = tables.states[usize::from(state)].set_by.iter().any(|it| it.names_registers());
                states >> state & 1 != 0 || has_unknown_code && names_registers
            };
            let new = positions(consumed & !rules).filter(|&index| tables.rules[index].during.is_none_or(may_hold));
            let new = new.fold(0, |all, index| all | 1 << index);
            if new == 0 {
                return Self::of_rules(&program.model, rules);
            }
            positions(new).for_each(|index| remedies::make_samples(program, tables.rules[index]));
            rules |= new;
        }
    }

    fn of_rules(model: &Model, rules: RuleSet) -> Self {
        let mut relevant = Self { rules, lone_rules: 0, queues: 0, states: 0 };
        for index in positions(rules) {
            let rule = model.tables.rules[index];
            relevant.lone_rules |= RuleSet::from(rule.first.is_empty()) << index;
            relevant.states |= rule.during.map_or(0, |state| 1 << state);
            for queue in positions(rule.queues).map(|queue| model.tables.queues[queue]) {
                let implied = queue.implied_by.map_or(0, |counter| model.queues_of(counter));
                relevant.queues |= model.queues_of(queue.counter) | queue.with | queue.unless | implied;
            }
        }
        relevant
    }
}

/// Simulates instructions by updating a [`State`].
pub(super) struct Machine {
    pub state: State,
    pub relevant: Relevant,
    summary: Summary,
}

impl Machine {
    pub fn new(relevant: Relevant) -> Self {
        Self { state: State::default(), relevant, summary: Summary::EMPTY }
    }

    pub fn load(&mut self, model: &Model, state: &State) {
        self.state.copy_from(state);
        self.state.in_flight.summarize(model, &mut self.summary);
    }

    pub fn wait(&mut self, model: &Model, limits: &Limits) {
        self.state.spacing.wait(model, limits);
        self.state.in_flight.wait(model, limits);
        self.state.in_flight.summarize(model, &mut self.summary);
    }

    /// Applies a stronger version of a wait that has already run, without counting another wait state.
    pub fn strengthen(&mut self, program: &Program, wait: StepId, origin: StepId) {
        program.limits(wait).into_iter().for_each(|limits| self.wait(&program.model, limits));
        let view = program.view(wait);
        self.state.spacing.end_by(&program.model, view, &self.state.states);
        self.begin_all(&program.model, view, origin, RuleSet::MAX);
        self.state.states.clear(view.class.clears);
    }

    pub fn lengthen(&mut self, wait_states: u8) {
        self.state.spacing.lengthen(wait_states);
    }

    /// Appends to `found` the violations that an instruction would cause. Drops each hazard for which `forget` is true.
    #[inline]
    pub fn examine(
        &mut self,
        model: &Model,
        view: View,
        found: &mut Vec<Violation>,
        forget: impl Fn(&Violation) -> bool,
    ) {
        let mut note = |violation: Violation| {
            found.push(violation);
            forget(&violation)
        };
        if self.state.spacing.may_concern(view) {
            self.state.spacing.examine(model, view, &mut note);
        }
        if self.summary.may_concern(view) {
            self.state.in_flight.examine(model, view, &mut note);
        }
    }

    /// Runs an instruction whose position in the code is `origin`. It begins hazards only for the rules in `outlook`.
    #[inline]
    pub fn advance(&mut self, model: &Model, view: View, origin: StepId, outlook: RuleSet) {
        let (State { spacing, in_flight, states }, class) = (&mut self.state, view.class);
        if class.is(group::CALL) || view.step.role == Role::Entry && class.is(group::FUNCTION_ENTRY) {
            in_flight.finish_all();
            states.assume_unknown_code(model);
        }
        in_flight.advance(model, view, class.queues & self.relevant.queues, &self.summary);
        spacing.advance(model, view, states, |rule| {
            in_flight.begin((rule, model.rule(rule)), class.queues, (Slots::NONE, 0), origin, &mut self.summary);
        });
        states.set(model, class.sets & self.relevant.states, view);
        self.begin_all(model, view, origin, outlook);
        self.state.states.clear(class.clears & self.relevant.states);
    }

    #[inline]
    fn begin_all(&mut self, model: &Model, view: View, origin: StepId, outlook: RuleSet) {
        for index in positions(view.class.produces & self.relevant.rules & outlook) {
            let rule = model.tables.rules[index];
            for pattern in rule.first.iter().filter(|pattern| rule.first.len() == 1 || view.class.fits(pattern)) {
                if !pattern.names_registers() && self.state.states.allow(rule, None) {
                    self.begin((index as u8, rule), view, (Slots::NONE, 0), origin);
                }
                for access in view.accesses.iter().filter(|access| access.fits(pattern)) {
                    if self.state.states.allow(rule, Some(access)) {
                        self.begin_over((index as u8, rule), view, access, origin);
                    }
                }
            }
        }
    }

    #[inline]
    fn begin_over(&mut self, rule: (u8, &Rule), view: View, access: &Access, origin: StepId) {
        // Track each register separately, because the halves of a lane mask can be overwritten separately.
        let is_split = access.file & file::SCALAR != 0 && !rule.1.overwritten_by.any.is_empty();
        if is_split && access.slots.end <= SCALAR_SLOTS && !access.is(flag::UNCERTAIN) {
            for slot in access.slots.first..access.slots.end {
                self.begin(rule, view, (Slots::new(slot, 1), access.flags), origin);
            }
        } else if !access.slots.is_empty() {
            self.begin(rule, view, (access.slots, access.flags), origin);
        }
    }

    #[inline]
    fn begin(&mut self, rule: (u8, &Rule), view: View, access: (Slots, u8), origin: StepId) {
        match rule.1.queues != 0 && rule.1.via.is_empty() {
            true => self.state.in_flight.begin(rule, view.class.queues, access, origin, &mut self.summary),
            false => self.state.spacing.begin(rule, view, access.0, access.1, origin),
        }
    }
}
