//! Finds the instructions that wait for the portable counters, the entries of `[counters]`, on each generation.

use std::cmp::Reverse;

use super::{Context, Generation, Isa};
use crate::{
    load::{Word, schema},
    order::sort_by_key,
    report::Problem,
};

const IMMEDIATE_BITS: u8 = 16;

/// The lowest bit and the width of each piece of a field.
type Pieces = Vec<(u8, u8)>;

pub struct Wait<'s> {
    pub instruction: &'s Word,
    pub entry: &'s schema::Wait,
    pub fields: Vec<CounterField<'s>>,
}

/// A hardware counter's field in a wait's immediate.
pub struct CounterField<'s> {
    pub name: &'s Word,
    pub pieces: Pieces,
    /// The portable counters whose work this hardware counter counts.
    pub counters: Vec<&'s Word>,
}

pub(super) fn waits<'s>(cx: Context<'s>, isa: &Isa<'s>) -> Vec<Vec<Wait<'s>>> {
    let on = |generation: &Generation| {
        let mut waits: Vec<_> =
            cx.spec.waits.iter().filter_map(|(name, entry)| wait(cx, isa, generation, name, entry)).collect();
        sort_by_key(&mut waits, |wait| Reverse(wait.fields.len()));
        check_coverage(cx, generation, &waits);
        waits
    };
    isa.generations.iter().map(on).collect()
}

fn wait<'s>(
    cx: Context<'s>,
    isa: &Isa<'s>,
    generation: &Generation,
    instruction: &'s Word,
    entry: &'s schema::Wait,
) -> Option<Wait<'s>> {
    cx.instruction_row(instruction)?.op.at(&generation.lineage)?;
    if let Some(register) = &entry.register {
        cx.find(&cx.spec.registers, "register", register)?;
    }
    let field = |name: &'s Word, pieces| {
        let counted = cx.spec.counters.iter().filter(|(_, it)| it.counted_by.at(&generation.lineage) == Some(name));
        CounterField { name, pieces, counters: counted.map(|(name, _)| name).collect() }
    };
    let fields = if let Some(syntax) = &entry.syntax {
        cx.find(&cx.spec.syntaxes, "syntax", syntax)?;
        let parts = &isa.syntaxes.iter().find(|it| it.name == syntax)?.parts;
        parts.iter().map(|part| field(&part.entry.name, part.layouts[generation.index].clone())).collect()
    } else {
        let listed = cx.listed_counters(entry, &generation.lineage)?;
        listed.into_iter().map(|(name, pieces)| field(name, pieces)).collect::<Vec<_>>()
    };
    // Skip a wait unless all its counters are in use. GFX12 still has `s_waitcnt`, but lacks most of its counters.
    let is_current = !fields.is_empty() && fields.iter().all(|field| !field.counters.is_empty());
    is_current.then_some(Wait { instruction, entry, fields })
}

/// Checks that each counter can be waited for alone. Otherwise a request to wait for it would be dropped.
fn check_coverage(cx: Context, generation: &Generation, waits: &[Wait]) {
    let alone = waits.iter().filter(|wait| wait.entry.syntax.is_some() || wait.fields.len() == 1);
    let covered: Vec<_> = alone.flat_map(|wait| &wait.fields).flat_map(|field| &field.counters).collect();
    for (name, counter) in cx.spec.counters.iter().filter(|(name, _)| !covered.contains(&name)) {
        if let Some(hardware) = counter.counted_by.at(&generation.lineage) {
            let message = format!("nothing in [waits] waits for `{name}` alone on {}", generation.name);
            cx.report.add(Problem::new(hardware.span, message).follow_on());
        }
    }
}

impl<'s> Context<'s> {
    /// Returns the wait's `counters` that have bits on the generation whose lineage is `on`.
    pub(super) fn listed_counters(&self, wait: &'s schema::Wait, on: &[&str]) -> Option<Vec<(&'s Word, Pieces)>> {
        let present = wait.counters.iter().filter_map(|(name, bits)| Some((name, bits.at(on)?)));
        present.map(|(name, bits)| Some((name, self.bit_ranges([bits.clone()], IMMEDIATE_BITS)?))).collect()
    }

    /// Looks up an instruction's row in all families. Reports an error if there is none.
    pub(super) fn instruction_row(&self, name: &Word) -> Option<&'s schema::Instruction> {
        let families = || self.spec.instructions.values();
        let row = families().find_map(|rows| rows.get(name));
        if row.is_none() {
            self.report.unknown("instruction", name, families().flat_map(crate::load::names));
        }
        row
    }
}
