//! The hardware counters, the instructions that wait for them, and the queues of work that they count.

use super::{Members, Resolver};
use crate::{
    load::{self, PerGen, Word, schema},
    order::sort_by_key,
    resolve::Requirement,
};

/// The runtime stores a set of queues as a 32-bit mask, and the counts of a wait in 16 bytes.
const MAX_QUEUES: usize = 32;
const MAX_COUNTERS: usize = 16;

/// A wait instruction, such as `s_waitcnt`.
pub struct Waiter<'s> {
    pub instruction: &'s Word,
    pub register: Option<&'s Word>,
    pub may_leave_out: bool,
    pub fields: Vec<WaitField>,
}

pub struct WaitField {
    pub counter: usize,
    /// The lowest bit and the width of each piece, starting with the least significant.
    pub pieces: Vec<(u8, u8)>,
    pub requires: Requirement,
}

pub struct Queue<'s> {
    pub name: &'s Word,
    pub counter: usize,
    pub members: Members,
    pub is_ordered: bool,
    pub stalls_when_full: bool,
    pub with: Option<usize>,
    pub implied_by: Option<usize>,
    pub unless: Option<usize>,
    pub drained_by: Members,
}

impl<'s> Resolver<'s, '_> {
    /// Returns the generation's wait instructions, and adds the counters that they wait for to `self.counters`.
    pub(super) fn waiters(&mut self) -> Vec<Waiter<'s>> {
        let waits = self.cx.spec.waits.iter();
        let mut waiters: Vec<_> = waits.filter_map(|(name, entry)| self.waiter(name, entry)).collect();
        sort_by_key(&mut waiters, |waiter| std::cmp::Reverse(waiter.fields.len()));
        if let Some(waiter) = waiters.iter().find(|it| it.fields.iter().any(|field| field.counter >= MAX_COUNTERS)) {
            let message = format!("a generation may have at most {MAX_COUNTERS} hardware counters");
            self.cx.report.error(waiter.instruction.span, message);
        }
        waiters
    }

    fn waiter(&mut self, instruction: &'s Word, entry: &'s schema::Wait) -> Option<Waiter<'s>> {
        let written = self.fields(instruction, entry)?;
        // Skip a wait that names an obsolete counter. GFX12 still has `s_waitcnt`, but lacks most of its counters.
        let is_counted = |name: &str, is_now: bool| {
            let mut counters = self.cx.spec.counters.values().map(|it| &it.counted_by);
            match is_now {
                true => counters.any(|it| it.at(self.lineage()).is_some_and(|it| **it == *name)),
                false => counters.any(|it| it.values().any(|it| **it == *name)),
            }
        };
        if written.iter().any(|(name, ..)| is_counted(name, false) && !is_counted(name, true)) {
            return None;
        }
        let mut fields = Vec::new();
        for (name, pieces, requires) in written.into_iter().filter(|(_, pieces, _)| !pieces.is_empty()) {
            let counter = self.counters.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
                let bits: u32 = pieces.iter().map(|&(_, width)| u32::from(width)).sum();
                self.counters.push((name.into(), (1 << bits.min(7)) - 1));
                self.counters.len() - 1
            });
            fields.push(WaitField { counter, pieces, requires });
        }
        Some(Waiter { instruction, register: entry.register.as_ref(), may_leave_out: entry.syntax.is_some(), fields })
    }

    /// Returns the counters that an entry of `[waits]` names, or `None` if the generation lacks the instruction.
    #[allow(clippy::type_complexity)]
    fn fields(
        &self,
        instruction: &Word,
        entry: &'s schema::Wait,
    ) -> Option<Vec<(&'s str, Vec<(u8, u8)>, Requirement)>> {
        self.cx.instruction_row(instruction)?.op.at(self.lineage())?;
        let Some(name) = &entry.syntax else {
            let listed = self.cx.listed_counters(entry, self.lineage()).filter(|listed| !listed.is_empty())?;
            return Some(listed.into_iter().map(|(name, pieces)| (&**name, pieces, Requirement::default())).collect());
        };
        let syntax = self.isa.syntaxes.iter().find(|syntax| syntax.name == name)?;
        let fields = syntax.parts.iter().map(|part| {
            (self.part_name(name, &part.entry.name), part.layouts[self.generation.index].clone(), part.requires.clone())
        });
        Some(fields.collect())
    }

    /// Strips the syntax's name from a part's name, so that `depctr_va_vdst` becomes `va_vdst`.
    fn part_name(&self, syntax: &str, part: &'s str) -> &'s str {
        part.strip_prefix(syntax).and_then(|rest| rest.strip_prefix('_')).unwrap_or(part)
    }

    /// Returns a counter's index, or `None` if this generation lacks it. Reports an error if no generation has it.
    pub(super) fn counter(&self, name: &Word) -> Option<usize> {
        let found = self.counters.iter().position(|(known, _)| *known == name.text);
        if found.is_none() {
            let spec = self.cx.spec;
            let mut known: Vec<&str> = spec.waits.values().flat_map(|wait| load::names(&wait.counters)).collect();
            for (syntax, entry) in spec.waits.values().filter_map(|it| spec.syntaxes.get_key_value(it.syntax.as_ref()?))
            {
                known.extend(entry.parts.iter().map(|part| self.part_name(syntax, &part.name)));
            }
            if !known.contains(&&**name) {
                self.cx.report.unknown("hardware counter", name, known);
            }
        }
        found
    }

    pub(super) fn wait_modifiers(&self) -> Vec<(&'s Word, usize)> {
        let resolve = |(name, counter): (_, &PerGen<Word>)| {
            Some((self.modifier(name)?, self.counter(counter.at(self.lineage())?)?))
        };
        self.cx.spec.wait_modifiers.iter().filter_map(resolve).collect()
    }

    pub(super) fn queues(&mut self) -> Vec<Queue<'s>> {
        let table = &self.cx.spec.queues;
        let present = table.keys().filter_map(|name| {
            let row = self.inherited(table, "queue", name, |it| &it.like)?;
            self.cx.need(row.given(|it| &it.counter), name, "counter")?;
            Some((name, self.counter(row.at(|it| &it.counter)?)?, row))
        });
        let present: Vec<_> = present.collect();
        if let Some((extra, ..)) = present.get(MAX_QUEUES) {
            self.cx.report.error(extra.span, format!("a generation may have at most {MAX_QUEUES} queues"));
        }
        let cx = self.cx;
        let position = |name: Option<&Word>| {
            let (name, _) = cx.find(table, "queue", name?)?;
            present.iter().position(|(other, ..)| *other == name)
        };
        let queues = present.iter().map(|(name, counter, row)| Queue {
            name,
            counter: *counter,
            members: self.members(row.words(|it| &it.is)),
            is_ordered: self.choice(row.get(|it| &it.order), "order", &["issue", "none"]) == "issue",
            stalls_when_full: row.flag(|it| &it.stalls_when_full),
            with: position(row.get(|it| &it.with)),
            implied_by: row.get(|it| &it.implied_by).and_then(|name| self.counter(name)),
            unless: position(row.get(|it| &it.unless)),
            drained_by: self.members(row.words(|it| &it.drained_by)),
        });
        queues.collect()
    }
}
