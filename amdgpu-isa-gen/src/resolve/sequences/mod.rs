//! Resolves each generation's hazards, wait counters and queues of outstanding work.

mod conditions;
mod counters;
mod groups;
mod hazards;
mod patterns;
mod remedies;

pub use conditions::{Condition, Subject};
pub use counters::{Queue, WaitField, Waiter};
pub use groups::{Definition, Members};
pub use hazards::{Distance, Hazard};
pub use patterns::{Operands, Pattern};
pub use remedies::{Argument, Template};

use self::groups::{Catalog, Groups};
use super::{Context, Generation, Isa, Requirement};
use crate::load::{PerGen, Table, Word, schema::sequences as schema};

/// The data that the runtime needs to analyse waits and hazards.
#[derive(Default)]
pub struct Sequences<'s> {
    /// The name of each group, indexed by ID. An unnamed group gets a generated name that contains `__`.
    pub groups: Vec<String>,
    /// The rules of each generation, or `None` if it is not enabled.
    pub generations: Vec<Option<Rules<'s>>>,
}

/// The rules of one generation.
pub struct Rules<'s> {
    /// For each operation, the groups that it is in regardless of its operands.
    pub memberships: Vec<Vec<usize>>,
    /// The groups that are evaluated at run time. Each comes after the groups that it refers to.
    pub definitions: Vec<Definition>,
    pub counters: Vec<(String, u32)>,
    pub waiters: Vec<Waiter<'s>>,
    /// Each modifier that acts as a wait, with the index of its counter.
    pub wait_modifiers: Vec<(&'s Word, usize)>,
    pub queues: Vec<Queue<'s>>,
    /// For each entry of `[states]`, the patterns that set the state and the instructions that clear it.
    pub states: Vec<(Vec<Pattern>, Members)>,
    pub passes: Vec<(Members, u8, Requirement)>,
    /// For each entry of `[banks]`, its instructions and the operands that count as `src0`, `src1`, `src2` and `dst`.
    pub banks: Vec<(Members, [&'s [Word]; 4])>,
    pub hazards: Vec<Hazard<'s>>,
}

/// The runtime keeps a set of scalar registers for each state.
const MAX_STATES: usize = 8;

/// The state for resolving the rules of one generation.
struct Resolver<'s, 'i> {
    cx: Context<'s>,
    isa: &'i Isa<'s>,
    generation: &'i Generation<'s>,
    catalog: &'i mut Catalog,
    groups: Groups,
    /// The hardware counters, each with the largest count that a wait can specify.
    counters: Vec<(String, u32)>,
}

pub(super) fn sequences<'s>(cx: Context<'s>, isa: &Isa<'s>) -> Sequences<'s> {
    let spec = cx.spec;
    let names = spec.groups.keys().chain(spec.hazards.keys()).chain(spec.queues.keys()).chain(spec.states.keys());
    for name in names.filter(|name| !is_plain_name(name)) {
        cx.report.error(name.span, "a name has small letters, digits and single underscores, with a letter first");
    }
    if let Some(extra) = spec.states.keys().nth(MAX_STATES) {
        cx.report.error(extra.span, format!("there may be at most {MAX_STATES} states"));
    }
    let mut catalog = Catalog::new(spec);
    let mut resolve = |generation| {
        let groups = Groups::default();
        Resolver { cx, isa, generation, catalog: &mut catalog, groups, counters: Vec::new() }.rules()
    };
    let generations = isa.generations.iter().map(|it| it.is_enabled.then(|| resolve(it))).collect();
    Sequences { generations, groups: catalog.names }
}

fn is_plain_name(name: &str) -> bool {
    let is_allowed = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
    name.starts_with(|first: char| first.is_ascii_lowercase())
        && name.split('_').all(|part| !part.is_empty() && part.chars().all(is_allowed))
}

impl<'s, 'i> Resolver<'s, 'i> {
    fn rules(mut self) -> Rules<'s> {
        let spec = self.cx.spec;
        let waiters = self.waiters();
        let wait_modifiers = self.wait_modifiers();
        let queues = self.queues();
        let hazards = self.hazards(&queues);
        let states = spec.states.values().map(|it| (self.patterns(&it.set_by), self.members(&it.cleared_by))).collect();
        let passes = spec.passes.values().filter_map(|row| self.passes(row)).collect();
        let banks = spec.banks.values().map(|row| self.banks(row)).collect();
        let (memberships, definitions) = self.finish_groups();
        let counters = self.counters;
        Rules { memberships, definitions, counters, waiters, wait_modifiers, queues, states, passes, banks, hazards }
    }

    fn passes(&mut self, row: &'s schema::Passes) -> Option<(Members, u8, Requirement)> {
        let passes = *row.passes.at(self.lineage())?;
        Some((self.members(&row.is), passes, self.cx.requirement(&row.requires)))
    }

    fn banks(&mut self, row: &'s schema::Banks) -> (Members, [&'s [Word]; 4]) {
        let banks = [&row.src0, &row.src1, &row.src2, &row.dst].map(|names| names.as_slice());
        for name in banks.into_iter().flatten() {
            self.cx.find(&self.cx.spec.operands, "operand", name);
        }
        (self.members(&row.is), banks)
    }

    fn lineage(&self) -> &'i [&'s str] {
        &self.generation.lineage
    }

    /// Returns an entry, with the keys that it inherits through `like`.
    fn inherited<T>(
        &self,
        table: &'s Table<T>,
        what: &str,
        name: &Word,
        like: fn(&T) -> &Option<Word>,
    ) -> Option<Inherited<'s, 'i, T>> {
        Some(Inherited { chain: self.cx.ancestry(table, what, name, like)?, lineage: self.lineage() })
    }

    /// Returns the choice that `word` names. The first choice is the default.
    fn choice(&self, word: Option<&Word>, what: &str, choices: &[&'static str]) -> &'static str {
        let Some(word) = word else { return choices[0] };
        let found = choices.iter().find(|choice| **choice == &**word);
        found.copied().unwrap_or_else(|| {
            self.cx.report.unknown(what, word, choices.iter().copied());
            choices[0]
        })
    }
}

struct Inherited<'s, 'i, T> {
    chain: Vec<(&'s Word, &'s T)>,
    lineage: &'i [&'s str],
}

impl<'s, T> Inherited<'s, '_, T> {
    fn get<V>(&self, key: fn(&T) -> &Option<V>) -> Option<&'s V> {
        self.chain.iter().find_map(|(_, entry)| key(entry).as_ref())
    }

    fn flag(&self, key: fn(&T) -> &Option<bool>) -> bool {
        self.get(key) == Some(&true)
    }

    fn given<V>(&self, key: fn(&T) -> &PerGen<V>) -> Option<&'s PerGen<V>> {
        self.chain.iter().map(|(_, entry)| key(entry)).find(|value| value.is_given())
    }

    fn at<V>(&self, key: fn(&T) -> &PerGen<V>) -> Option<&'s V> {
        self.given(key)?.at(self.lineage)
    }

    fn words(&self, key: fn(&T) -> &PerGen<crate::load::Words>) -> &'s [Word] {
        self.at(key).map_or(&[], |words| words)
    }

    /// Whether the key is given, but not for this generation.
    fn is_elsewhere<V>(&self, key: fn(&T) -> &PerGen<V>) -> bool {
        self.given(key).is_some() && self.at(key).is_none()
    }
}

/// Parses a decimal or hexadecimal number.
pub(super) fn number(text: &str) -> Option<i64> {
    match text.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}
