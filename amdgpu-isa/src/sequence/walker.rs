//! One pass over a basic block. It finds what must be inserted for each instruction, and continues as if it had been.
//!
//! Checking and mending use the same walk. An inserted instruction runs on the `Machine` like any other, so mended code
//! is clean by construction, and a check reports each missing wait only once.

use alloc::vec::Vec;
use core::{mem, ops::Range};

use super::{
    access::{FIRST_VGPR, Slots, flag},
    addresses,
    finding::Severity,
    flow::Flow,
    last_vgprs::LastVgprs,
    machine::{Machine, Relevant},
    outlook,
    program::{Program, Role, StepId},
    remedies,
    rules::{Place, Rule, RuleSet, group, positions},
    violation::{Conflict, Doubt, Need, Violation},
    waits::{self, Limits},
};
use crate::{abi, instruction::Instruction, operand::int};

/// The recursion limit for remedies that need remedies of their own.
const MAX_DEPTH: u8 = 4;
/// How many steps ahead to search for a wait that must follow an instruction.
const LOOKAHEAD: StepId = 128;

/// An instruction of the mended block.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub step: StepId,
    /// The original instruction that this line is or replaces. `None` for an inserted one.
    pub original: Option<StepId>,
}

pub(super) struct Walker<'w, 's> {
    pub program: &'w mut Program<'s>,
    pub machine: Machine,
    pub lines: Vec<Line>,
    /// When checking, the violations found. When mending, those that could not be mended.
    pub reports: Vec<(StepId, Violation)>,
    /// The remedies to insert at the start of a kernel, each as the kernel's entry step and a rule's index.
    pub prologues: Vec<(StepId, u8)>,
    last_vgprs: LastVgprs,
    outlooks: Vec<RuleSet>,
    /// The original instruction that the walk has reached.
    at: StepId,
    /// A wait that must follow the last instruction, and that `pay` has yet to insert.
    owed: Limits,
    depth: u8,
    found: Vec<Violation>,
}

impl<'w, 's> Walker<'w, 's> {
    pub fn new(program: &'w mut Program<'s>, flow: &Flow) -> Self {
        let relevant = Relevant::new(program);
        let needs_last_vgprs = positions(relevant.rules).any(|rule| program.model.tables.rules[rule].last_vgpr != 0);
        Self {
            last_vgprs: if needs_last_vgprs { LastVgprs::new(program) } else { LastVgprs::default() },
            outlooks: outlook::after_each_step(program, flow),
            program,
            machine: Machine::new(relevant),
            lines: Vec::new(),
            reports: Vec::new(),
            prologues: Vec::new(),
            at: 0,
            owed: Limits::NONE,
            depth: 0,
            found: Vec::new(),
        }
    }

    pub fn walk(&mut self, steps: Range<StepId>) {
        self.lines.clear();
        self.reports.clear();
        let is_mending = self.program.model.is_mending;
        let mut next = steps.start;
        while next < steps.end {
            self.at = next;
            let (role, class) = (self.program.step(next).role, self.program.class(next));
            next = match role {
                Role::Entry => self.enter(next),
                Role::Gap => next + 1,
                Role::Padding if is_mending => next + 1,
                _ if is_mending && (class.is(group::HARD_CLAUSE) || class.is(group::READS_PC)) => {
                    self.issue_together(next, steps.end)
                }
                _ => {
                    self.issue(next, Some(next));
                    next + 1
                }
            };
        }
        self.pay();
    }

    fn enter(&mut self, entry: StepId) -> StepId {
        self.machine.advance(&self.program.model, self.program.view(entry), entry, RuleSet::MAX);
        let rules: Vec<_> = self.prologues.iter().filter(|it| it.0 == entry).map(|it| it.1).collect();
        for rule in rules {
            let remedy = remedies::of_rule(self.program.model.rule(rule), None);
            remedy.iter().flatten().for_each(|instruction| _ = self.insert(instruction));
        }
        entry + 1
    }

    /// Runs one instruction, after inserting the waits and no-ops that it needs.
    #[inline]
    fn issue(&mut self, mut step: StepId, original: Option<StepId>) {
        if self.owed != Limits::NONE && !self.program.class(step).is(group::WAIT) {
            self.pay();
        }
        if let Some(limits) = self.program.limits(step) {
            self.machine.wait(&self.program.model, limits);
        }
        let is_checking = !self.program.model.is_mending;
        self.examine(step, |it| is_checking && it.severity == Severity::Warning);
        let mut afterwards = Afterwards::default();
        if !self.found.is_empty() {
            step = self.resolve(step, Some(&mut afterwards));
        }
        let outlook = original.map_or(RuleSet::MAX, |original| self.outlooks[original as usize]);
        self.machine.advance(&self.program.model, self.program.view(step), self.at, outlook);
        self.lines.push(Line { step, original });
        if let Some(limits) = afterwards.wait {
            self.owed = self.owed.and(limits);
        }
        afterwards.instructions.iter().for_each(|instruction| _ = self.insert(instruction));
    }

    /// Fills `found` with the violations that the instruction would cause if it ran next.
    #[inline]
    fn examine(&mut self, step: StepId, forget: impl Fn(&Violation) -> bool) {
        let (model, view) = (&self.program.model, self.program.view(step));
        self.found.clear();
        self.machine.examine(model, view, &mut self.found, forget);
        for index in positions(view.class.consumes & self.machine.relevant.lone_rules) {
            let rule = model.tables.rules[index];
            let counts = |access: &_| rule.last_vgpr == 0 || self.last_vgprs.ends_wave(self.at, access, rule.last_vgpr);
            let need = if rule.swap_with.is_some() { Need::Swap } else { Need::Advice };
            let conflict = Conflict::find(rule, Slots::NONE, 0, view, counts);
            self.found.extend(conflict.map(|it| Violation::new((index as u8, rule), None, it, Doubt::None, need)));
        }
    }

    /// Mends or reports every violation in `found`. Returns the instruction's step, which a remedy may have replaced.
    ///
    /// `afterwards` is `None` if the instruction runs later than next. It is then not replaced, and only the violations
    /// that an insertion at this point can mend are handled.
    #[cold]
    fn resolve(&mut self, mut step: StepId, mut afterwards: Option<&mut Afterwards>) -> StepId {
        let is_mending = self.program.model.is_mending;
        // The rules that need no more handling here, although their hazards may remain.
        let mut settled = 0u128;
        let mut last_try = None;
        for round in 0.. {
            let mut found = mem::take(&mut self.found);
            found.retain(|it| settled >> it.rule & 1 == 0 && !self.is_followed_by_wait(step, it));
            found.retain(|it| afterwards.is_some() || self.can_hoist(it));
            if !is_mending && round == 0 && self.depth == 0 {
                self.reports.extend(found.iter().map(|&violation| (self.at, violation)));
            }
            found.retain(|violation| is_mending || violation.severity != Severity::Warning);
            let Some(next) = most_urgent(&found) else {
                self.found = found;
                break;
            };
            let rule = self.program.model.rule(next.rule);
            let is_stuck = last_try.replace((next.rule, next.need)) == Some((next.rule, next.need));
            let outcome = match (rule.place, next.need, afterwards.as_deref_mut()) {
                _ if is_stuck || self.depth >= MAX_DEPTH => Outcome::Failed,
                (Place::Start, ..) => self.request_prologue(&next),
                (Place::After, need, Some(afterwards)) => {
                    afterwards.wait = need.limits().map(|limits| limits.and(afterwards.wait.unwrap_or(Limits::NONE)));
                    Outcome::Settled
                }
                (_, Need::Wait(_) | Need::ImpliedWait(_), Some(_)) => {
                    step = self.wait_before(step, self.wait_for(&found, &next));
                    Outcome::Changed
                }
                (_, Need::Wait(_) | Need::ImpliedWait(_), None) => {
                    self.add_wait(self.wait_for(&found, &next));
                    Outcome::Changed
                }
                (_, Need::WaitStates(wait_states), _) => self.add_wait_states(wait_states),
                (_, Need::Remedy(_), _) => self.add_remedy(step, rule),
                (_, Need::Swap, Some(afterwards)) => self.swap_away(&mut step, rule, next.slots, afterwards),
                (_, Need::Swap | Need::Advice, _) => Outcome::Failed,
            };
            if outcome == Outcome::Failed && is_mending {
                self.reports.push((self.at, next));
            }
            if outcome != Outcome::Changed {
                settled |= 1 << next.rule;
            }
            self.found = found;
            let tables = self.program.model.tables;
            let is_over = |it: &Violation| tables.rules[usize::from(it.rule)].place != Place::After;
            self.examine(step, |it| settled >> it.rule & 1 != 0 && is_over(it));
        }
        step
    }

    /// Combines the waits of all violations that can be mended together with the most urgent one.
    fn wait_for(&self, found: &[Violation], urgent: &Violation) -> Limits {
        let is_alike = |it: &&Violation| {
            mem::discriminant(&it.need) == mem::discriminant(&urgent.need)
                && self.program.model.rule(it.rule).place == Place::Before
        };
        found.iter().filter(is_alike).filter_map(|it| it.need.limits()).fold(Limits::NONE, Limits::and)
    }

    /// Whether the rule wants its wait after the instruction, and the code has that wait before the result is read.
    fn is_followed_by_wait(&self, step: StepId, violation: &Violation) -> bool {
        let program = &*self.program;
        let Some(needed) = violation.need.limits().filter(|_| program.model.rule(violation.rule).place == Place::After)
        else {
            return false;
        };
        let results =
            || program.accesses(step).iter().filter(|it| it.is(flag::WRITE) && it.slots.overlaps(violation.slots));
        for next in self.at + 1..(program.len as StepId).min(self.at + LOOKAHEAD) {
            if program.limits(next).is_some_and(|limits| limits.satisfies(&needed)) {
                return true;
            }
            let class = program.class(next);
            let mut reads = program.accesses(next).iter().filter(|access| access.is(flag::READ));
            let is_too_late = match violation.slots.is_empty() {
                true => !self.is_idle(next),
                false => reads.any(|read| results().any(|result| result.slots.overlaps(read.slots))),
            };
            let leaves = [group::BRANCH, group::SAVES_PC, group::ENDS_PROGRAM].into_iter().any(|it| class.is(it));
            if is_too_late || leaves || program.step(next).opcode.is_none() {
                break;
            }
        }
        false
    }

    /// Whether an instruction only lets time pass, so that a wait or a no-op can be moved across it.
    fn is_idle(&self, step: StepId) -> bool {
        let class = self.program.class(step);
        class.is(group::WAIT) || class.is(group::NOP) || class.is(group::DELAY_HINT)
    }

    /// Whether an instruction starts a hazard that is mended by a wait between it and the consumer.
    fn needs_later_wait(&self, step: StepId) -> bool {
        let mut rules =
            positions(self.program.class(step).produces).map(|index| self.program.model.tables.rules[index]);
        rules.any(|rule| rule.place == Place::Before && !rule.wait.is_empty())
    }

    /// The indices of the lines at the end of `lines` that a wait can be moved across, last first.
    fn idle_lines(&self) -> impl Iterator<Item = usize> + use<> {
        const MOST: usize = 16;
        let is_passable = |line: &&Line| self.is_idle(line.step) && !self.needs_later_wait(line.step);
        let count = self.lines.iter().rev().take(MOST).take_while(is_passable).count();
        (self.lines.len() - count..self.lines.len()).rev()
    }

    /// Returns false if the instruction is not legal on the target.
    fn insert(&mut self, instruction: &Instruction) -> bool {
        self.program.make(instruction).map(|step| self.insert_step(step)).is_some()
    }

    fn insert_step(&mut self, step: StepId) {
        self.depth += 1;
        self.issue(step, None);
        self.depth -= 1;
    }

    fn pay(&mut self) {
        if self.owed != Limits::NONE {
            let owed = mem::replace(&mut self.owed, Limits::NONE);
            self.add_wait(owed);
        }
    }

    /// Adds a wait before an instruction. Returns the instruction's step, which is a new one if its own modifiers can
    /// do some of the waiting.
    fn wait_before(&mut self, mut step: StepId, mut wanted: Limits) -> StepId {
        if self.program.class(step).is(group::HAS_WAIT_MODIFIER) {
            let (target, instruction) = (self.program.model.target, self.program.instruction(step));
            let embedded = instruction.and_then(|instruction| waits::embed(target, &instruction, &mut wanted));
            step = embedded.and_then(|instruction| self.program.make(&instruction)).unwrap_or(step);
            self.program.limits(step).into_iter().for_each(|limits| self.machine.wait(&self.program.model, limits));
        }
        self.add_wait(wanted);
        step
    }

    fn add_wait(&mut self, mut wanted: Limits) {
        let target = self.program.model.target;
        for position in self.idle_lines() {
            let wait = self.program.instruction(self.lines[position].step);
            let merged = wait.and_then(|wait| waits::merge(target, &wait, &mut wanted));
            if let Some(merged) = merged.and_then(|merged| self.program.make(&merged)) {
                self.lines[position].step = merged;
                self.machine.strengthen(self.program, merged, self.at);
            }
        }
        self.program.make_wait(wanted).iter().for_each(|&wait| self.insert_step(wait));
    }

    fn add_wait_states(&mut self, mut wanted: u8) -> Outcome {
        let target = self.program.model.target;
        // Lengthen an `s_nop` only if it is the last line, because an earlier one might precede the producer.
        if let Some(last) = self.lines.last_mut().filter(|line| self.program.class(line.step).is(group::NOP)) {
            let present = self.program.step(last.step).wait_states;
            let more = wanted.min(remedies::longest_nop(target) - present);
            let longer = remedies::nop(target, present + more).filter(|_| more != 0);
            if let Some(longer) = longer.and_then(|longer| self.program.make(&longer)) {
                last.step = longer;
                self.machine.lengthen(more);
                wanted -= more;
            }
        }
        remedies::nops(target, wanted).for_each(|nop| _ = self.insert(&nop));
        Outcome::Changed
    }

    fn add_remedy(&mut self, step: StepId, rule: &Rule) -> Outcome {
        let copies_operand = rule.remedy.iter().any(|template| template.copies_operand());
        // In the remedy, the copied operand would select a different VGPR bank than it does in the consumer.
        if copies_operand && self.program.step(step).is_remapped {
            return Outcome::Failed;
        }
        let consumer = copies_operand.then(|| self.program.instruction(step)).flatten();
        match remedies::of_rule(rule, consumer.as_ref()).is_some_and(|all| all.iter().all(|it| self.insert(it))) {
            true => Outcome::Changed,
            false => Outcome::Failed,
        }
    }

    fn request_prologue(&mut self, violation: &Violation) -> Outcome {
        let Some(entry) = violation.origin.filter(|&it| self.program.step(it).role == Role::Entry) else {
            return Outcome::Failed;
        };
        if self.program.model.is_mending && !self.prologues.iter().rev().any(|&it| it == (entry, violation.rule)) {
            self.prologues.push((entry, violation.rule));
        }
        Outcome::Settled
    }

    fn swap_away(&mut self, step: &mut StepId, rule: &Rule, slots: Slots, afterwards: &mut Afterwards) -> Outcome {
        let instruction = self.program.instruction(*step).filter(|_| !self.program.step(*step).is_remapped);
        let vgpr = u32::from(slots.end - 1 - FIRST_VGPR);
        let swapped = instruction.zip(rule.swap_with).and_then(|(it, opcode)| remedies::swap_away(opcode, &it, vgpr));
        let Some((swaps, renamed)) = swapped.and_then(|(swaps, it)| Some((swaps, self.program.make(&it)?))) else {
            return Outcome::Failed;
        };
        swaps.iter().for_each(|swap| _ = self.insert(swap));
        afterwards.instructions = swaps;
        *step = renamed;
        Outcome::Changed
    }

    /// Runs instructions that must stay together: a hard clause, or the computation of a PC-relative address. Their
    /// remedies go before the first of them where that works. Returns the next step to run.
    fn issue_together(&mut self, head: StepId, end: StepId) -> StepId {
        let is_clause = self.program.class(head).is(group::HARD_CLAUSE);
        let members = match is_clause {
            true => head + 1..end.min(head + 1 + self.clause_length(head)),
            false => addresses::additions(self.program, head, end),
        };
        self.pay();
        let mut hoisted = head;
        loop {
            let (before, line_count) = (self.machine.state.clone(), self.lines.len());
            let report_count = self.reports.len();
            let last_lines = self.lines[line_count.saturating_sub(16)..].to_vec();
            self.at = head;
            self.issue(head, Some(head));
            let head_line = self.lines.len() - 1;
            let Some(needy) = members.clone().find(|&member| !self.issue_if_clear(member)) else { return members.end };

            let inside = self.machine.state.clone();
            self.machine.load(&self.program.model, &before);
            self.examine(needy, |_| false);
            if needy > hoisted && self.found.iter().any(|it| self.can_hoist(it)) {
                self.lines.truncate(line_count - last_lines.len());
                self.lines.extend(last_lines);
                self.reports.truncate(report_count);
                self.owed = Limits::NONE;
                self.resolve(needy, None);
                hoisted = needy;
                continue;
            }
            // The instruction depends on another member, so a remedy before the first one would not help.
            self.machine.load(&self.program.model, &inside);
            if is_clause {
                self.cut_clause(head_line, needy - members.start);
            }
            return needy;
        }
    }

    fn can_hoist(&self, violation: &Violation) -> bool {
        self.program.model.rule(violation.rule).place != Place::After && violation.need != Need::Swap
    }

    fn issue_if_clear(&mut self, step: StepId) -> bool {
        self.at = step;
        if self.program.step(step).role == Role::Padding {
            return true;
        }
        self.examine(step, |_| false);
        let is_clear = self.found.iter().all(|it| it.need == Need::Advice || self.is_followed_by_wait(step, it));
        if is_clear {
            self.issue(step, Some(step));
        }
        is_clear
    }

    fn clause_length(&self, head: StepId) -> StepId {
        let target = self.program.model.target;
        let bits = self.program.instruction(head).and_then(|clause| waits::immediate(target, &clause)).unwrap_or(0);
        bits % (1 << abi::clause_bits(target)) + 1
    }

    /// Shortens a clause to `length` instructions. Below the minimum of two, the `s_clause` becomes a no-op.
    fn cut_clause(&mut self, line: usize, length: StepId) {
        let (target, head) = (self.program.model.target, self.lines[line].step);
        let shorter = self.program.instruction(head).and_then(|clause| {
            let other_bits = waits::immediate(target, &clause)? >> abi::clause_bits(target) << abi::clause_bits(target);
            match length {
                0 | 1 => remedies::nop(target, 1),
                _ => Some(clause.with_operand(0, int((other_bits | (length - 1)).into()))),
            }
        });
        self.lines[line].step = shorter.and_then(|shorter| self.program.make(&shorter)).unwrap_or(head);
    }
}

/// The wait and the instructions to insert after an instruction.
#[derive(Default)]
struct Afterwards {
    wait: Option<Limits>,
    instructions: Vec<Instruction>,
}

#[derive(PartialEq)]
enum Outcome {
    /// Something was inserted, so the instruction must be examined again.
    Changed,
    /// The remedy goes after the instruction or at the start of the kernel.
    Settled,
    Failed,
}

/// Picks the violation to mend next. Waits come before no-ops, because every inserted instruction is also a wait state.
fn most_urgent(found: &[Violation]) -> Option<Violation> {
    let urgency = |violation: &&Violation| match violation.need {
        Need::Swap => (5, 0),
        Need::Wait(_) => (4, 0),
        Need::ImpliedWait(_) => (3, 0),
        Need::Remedy(missing) => (2, missing),
        Need::WaitStates(missing) => (1, missing),
        Need::Advice => (0, 0),
    };
    found.iter().max_by_key(urgency).copied()
}
