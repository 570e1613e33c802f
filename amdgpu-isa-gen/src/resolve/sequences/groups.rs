//! Groups of instructions.
//!
//! If membership of a group depends only on the opcode, it is computed here. A group that also depends on operands,
//! modifiers or the target becomes a [`Definition`], which the runtime evaluates.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Condition, Resolver};
use crate::{
    load::{self, Spec, Word},
    resolve::{
        MAX_DEPTH, Variant,
        pattern::fits,
        vocabulary::{EFFECTS, UNITS},
    },
};

/// The runtime stores a set of groups as a 512-bit mask.
const MAX_GROUPS: usize = 512;
/// The runtime stores the results of all definitions for one instruction as a 64-bit mask.
const MAX_DEFINITIONS: usize = 64;

/// The instructions that are in at least one group of `any`, in every group of `all`, and in no group of `none`.
#[derive(Clone, Default)]
pub struct Members {
    pub any: Vec<usize>,
    pub all: Vec<usize>,
    pub none: Vec<usize>,
}

pub struct Definition {
    pub group: usize,
    pub members: Members,
    pub conditions: Vec<Condition>,
}

/// The names and IDs of the groups, which all generations share.
pub(super) struct Catalog {
    pub names: Vec<String>,
    /// The ID of each group, keyed by its name or, for an unnamed group, by the words of its list.
    ids: HashMap<String, usize>,
    /// The indices of the operations that match each pattern.
    matches: HashMap<String, Vec<usize>>,
}

impl Catalog {
    pub fn new(spec: &Spec) -> Self {
        let names: Vec<String> = load::names(&spec.groups).map(String::from).collect();
        Self { ids: names.iter().cloned().zip(0..).collect(), names, matches: HashMap::new() }
    }
}

/// The groups that one generation has used so far.
#[derive(Default)]
pub(super) struct Groups {
    /// The members of each group, or `None` if membership depends on more than the opcode.
    known: BTreeMap<usize, Option<OperationSet>>,
    definitions: Vec<Definition>,
    /// The stack of groups that are being resolved, for detecting cycles.
    open: Vec<usize>,
    /// The operations that match each word such as `unit:vector`.
    traits: HashMap<String, OperationSet>,
}

/// A bit set, indexed like `Isa::operations`.
#[derive(Clone)]
struct OperationSet(Vec<u64>);

impl OperationSet {
    fn new(count: usize, members: impl Iterator<Item = usize>) -> Self {
        let mut words = vec![0; count.div_ceil(64)];
        members.for_each(|member| words[member / 64] |= 1 << (member % 64));
        Self(words)
    }

    fn combine(&mut self, other: &Self, operation: fn(u64, u64) -> u64) {
        self.0.iter_mut().zip(&other.0).for_each(|(ours, theirs)| *ours = operation(*ours, *theirs));
    }

    fn for_each(&self, mut visit: impl FnMut(usize)) {
        for (index, &word) in self.0.iter().enumerate() {
            let mut left = word;
            while left != 0 {
                visit(64 * index + left.trailing_zeros() as usize);
                left &= left - 1;
            }
        }
    }
}

impl Resolver<'_, '_> {
    /// Parses a list such as `vmem ds &store !gds`.
    pub(super) fn members(&mut self, words: &[Word]) -> Members {
        let mut members = Members::default();
        let (mut listed, mut excluded) = (Vec::new(), Vec::new());
        for word in words {
            let name = word.part(word.strip_prefix(['&', '!']).unwrap_or(word));
            let group = self.named_group(&name);
            match (word.chars().next(), group) {
                (Some('&'), _) => members.all.push(group.unwrap_or_else(|| self.listed_group(&[name]))),
                (Some('!'), Some(group)) => members.none.push(group),
                (Some('!'), None) => excluded.push(name),
                (_, Some(group)) => members.any.push(group),
                (_, None) => listed.push(name),
            }
        }
        members.any.extend((!listed.is_empty()).then(|| self.listed_group(&listed)));
        members.none.extend((!excluded.is_empty()).then(|| self.listed_group(&excluded)));
        members
    }

    fn named_group(&mut self, name: &Word) -> Option<usize> {
        let entry = self.cx.spec.groups.get(name)?;
        let id = self.catalog.ids[&name.text];
        if entry.from_flow && !self.groups.open.is_empty() {
            self.cx.report.error(name.span, format!("`{name}` comes from control flow, so no group can refer to it"));
        }
        if self.groups.known.contains_key(&id) {
            return Some(id);
        }
        if self.groups.open.contains(&id) || self.groups.open.len() == MAX_DEPTH {
            let message = format!("the group `{name}` contains itself, or is more than {MAX_DEPTH} levels deep");
            self.cx.report.error(name.span, message);
            self.groups.known.insert(id, Some(self.no_operations()));
            return Some(id);
        }
        self.groups.open.push(id);
        let members = self.members(entry.is.words(self.lineage()));
        self.groups.open.pop();

        let conditions = entry.when.as_ref().map_or(Some(Vec::new()), |when| self.conditions(when));
        let fixed = match conditions {
            // The group tests for something that this generation lacks, so it is empty.
            None => Some(self.no_operations()),
            Some(_) if members.any.is_empty() => Some(self.no_operations()),
            Some(conditions) => {
                let fixed = self.fixed_members(&members).filter(|_| conditions.is_empty());
                if fixed.is_none() {
                    self.groups.definitions.push(Definition { group: id, members, conditions });
                }
                fixed
            }
        };
        self.groups.known.insert(id, fixed);
        Some(id)
    }

    /// Returns the matching operations, or `None` if membership depends on more than the opcode.
    fn fixed_members(&self, members: &Members) -> Option<OperationSet> {
        let mut set = self.no_operations();
        type Operation = fn(u64, u64) -> u64;
        let lists: [(_, Operation); 3] =
            [(&members.any, |a, b| a | b), (&members.all, |a, b| a & b), (&members.none, |a, b| a & !b)];
        for (groups, operation) in lists {
            for group in groups {
                set.combine(self.groups.known[group].as_ref()?, operation);
            }
        }
        Some(set)
    }

    /// Returns the ID of an unnamed group for a list of words that are not names of groups.
    fn listed_group(&mut self, words: &[Word]) -> usize {
        let key = words.iter().map(|word| &**word).collect::<Vec<_>>().join(" ");
        let names = &mut self.catalog.names;
        let id = *self.catalog.ids.entry(key).or_insert_with(|| {
            let parts = words[0].split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|part| !part.is_empty());
            names.push(format!("like_{}__{}", parts.collect::<Vec<_>>().join("_"), names.len()));
            names.len() - 1
        });
        if id >= MAX_GROUPS {
            self.cx.report.error(words[0].span, format!("there may be at most {MAX_GROUPS} groups and lists"));
        }
        if !self.groups.known.contains_key(&id) {
            let mut set = self.no_operations();
            words.iter().for_each(|word| set.combine(&self.operations_of(word), |a, b| a | b));
            self.groups.known.insert(id, Some(set));
        }
        id
    }

    fn no_operations(&self) -> OperationSet {
        OperationSet::new(self.isa.operations.len(), [].into_iter())
    }

    fn operations_of(&mut self, word: &Word) -> OperationSet {
        let (cx, operations) = (self.cx, &self.isa.operations);
        let Some((kind, name)) = word.split_once(':') else {
            let matches = self.catalog.matches.entry(word.text.clone()).or_insert_with(|| {
                // Operations are sorted by key, so those with the pattern's prefix are adjacent.
                let prefix = word.split('*').next().unwrap_or_default();
                let first = operations.partition_point(|it| **it.key < *prefix);
                let candidates = (first..operations.len()).take_while(|&it| operations[it].key.starts_with(prefix));
                let matches: Vec<_> = candidates.filter(|&it| fits(word, operations[it].key)).collect();
                // A wildcard pattern may match nothing, since it may be meant for instructions that an overlay adds.
                if matches.is_empty() && !word.contains('*') {
                    let known = operations.iter().map(|it| &**it.key).chain(load::names(&cx.spec.groups));
                    cx.report.unknown("instruction or group", word, known);
                }
                matches
            });
            return OperationSet::new(operations.len(), matches.iter().copied());
        };
        if let Some(known) = self.groups.traits.get(&word.text) {
            return known.clone();
        }
        let name = word.part(name);
        match self.choice(Some(&word.part(kind)), "kind of word", &["unit", "family", "flag", "counter", "effect"]) {
            "unit" => _ = cx.word(&UNITS, &name),
            "family" => _ = cx.find(&cx.spec.families, "family", &name),
            "flag" => _ = cx.find(&cx.spec.flags, "flag", &name),
            "counter" => _ = cx.find(&cx.spec.counters, "counter", &name),
            _ => _ = cx.word(&EFFECTS, &name),
        }
        let has: fn(&Variant, &str) -> bool = match kind {
            "unit" => |variant, name| variant.unit == name,
            "flag" => |variant, name| variant.traits.flags.contains(name),
            "counter" => |variant, name| variant.traits.counters.contains(name),
            "effect" => |variant, name| variant.traits.effects.contains(name),
            _ => |variant, name| variant.family == name,
        };
        let mut members = Vec::new();
        for (index, operation) in operations.iter().enumerate() {
            if matches!(&operation.variants[self.generation.index], Some(variant) if has(variant, &name.text)) {
                members.push(index);
            }
        }
        let set = OperationSet::new(operations.len(), members.into_iter());
        self.groups.traits.insert(word.text.clone(), set.clone());
        set
    }

    /// Returns the groups that each operation is always in, and the definitions of the other groups.
    pub(super) fn finish_groups(&mut self) -> (Vec<Vec<usize>>, Vec<Definition>) {
        let spec = self.cx.spec;
        let mut needed: BTreeSet<usize> = self.groups.known.keys().copied().collect();
        for (name, entry) in &spec.groups {
            let id = self.named_group(name);
            needed.extend(id.filter(|_| entry.built_in));
        }
        let mut definitions = std::mem::take(&mut self.groups.definitions);
        for definition in definitions.iter().rev() {
            let Members { any, all, none } = &definition.members;
            if needed.contains(&definition.group) {
                needed.extend(any.iter().chain(all).chain(none));
            }
        }
        definitions.retain(|definition| needed.contains(&definition.group));
        if let Some(extra) = definitions.get(MAX_DEFINITIONS) {
            let message = format!("at most {MAX_DEFINITIONS} groups of one generation may depend on a `when`");
            self.cx.report.error(spec.groups.keys().nth(extra.group).map(|it| it.span).unwrap_or_default(), message);
        }

        let mut memberships = vec![Vec::new(); self.isa.operations.len()];
        for group in needed {
            if let Some(set) = &self.groups.known[&group] {
                set.for_each(|operation| memberships[operation].push(group));
            }
        }
        (memberships, definitions)
    }
}
