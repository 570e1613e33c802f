//! The keys `before` and `since`, which record that a generation renamed an instruction or a symbol.
//!
//! They are expanded to `name` and `aliases` as the entry is read, so an overlay can correct those two keys as usual.

use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::{
    Span, Word,
    document::{Node, word},
    merge::Merger,
};
use crate::{order::sort_by_key, report::Problem};

pub const KEYS: [&str; 2] = ["before", "since"];

/// The generation that made a rename, with the old name for `before` or the new name for `since`.
struct Rename {
    generation: Word,
    name: Word,
}

/// The renames of one entry. In each list, ancestors come before their descendants.
pub struct Renames {
    before: Vec<Rename>,
    since: Vec<Rename>,
    /// The key that determines which generations have the entry: `op` or `value`.
    number_key: &'static str,
}

impl Merger<'_> {
    pub fn take_renames(&self, entry: &mut Node, number_key: &'static str) -> Renames {
        let [before, since] = KEYS.map(|key| match entry.get_mut() {
            DeValue::Table(entry) => self.take(entry, key),
            _ => Vec::new(),
        });
        Renames { before, since, number_key }
    }

    fn take(&self, entry: &mut DeTable, key: &str) -> Vec<Rename> {
        let mut renames = Vec::new();
        let Some((key, node)) = entry.remove_entry(key) else { return renames };
        self.needs_version2(key.span().into(), &format!("`{key}`"));
        if let Some((name, _)) = entry.get_key_value("name") {
            let problem = Problem::new(key.span().into(), format!("an entry cannot have both `{key}` and `name`"));
            let problem = problem.related(name.span().into(), "this also says what it is called");
            self.report.add(problem.help("say it all with `name` and `aliases`"));
            return renames;
        }
        let Some(table) = node.get_ref().as_table() else {
            let problem = Problem::new(node.span().into(), "a rename needs the generation that made it");
            self.report.add(problem.help(format!("write `{key}.GENERATION = \"NAME\"`")));
            return renames;
        };
        for (generation, name) in table {
            let (generation, span) = (word(generation), name.span().into());
            match name.get_ref().as_str() {
                _ if !self.lineages.contains_key(&*generation) => {
                    self.report.unknown("generation", &generation, self.lineages.keys().map(String::as_str));
                }
                Some(text) if text.starts_with(char::is_alphanumeric) && !text.contains(' ') => {
                    renames.push(Rename { generation, name: Word { text: text.into(), span } });
                }
                _ => self.report.error(span, "expected one name"),
            }
        }
        sort_by_key(&mut renames, |rename| self.lineage(&rename.generation).len());
        renames
    }

    /// Expands the renames into `name` and `aliases`. `entry` must already have its other keys, from all layers so far.
    pub fn rename(&mut self, key: &Word, entry: &mut DeTable, renames: Renames) {
        self.name_before(key, entry, &renames);
        for Rename { generation, name } in &renames.since {
            let old = self.value_on(entry.get("name"), generation).and_then(DeValue::as_str).unwrap_or(key).to_owned();
            self.set(entry, "name", generation, text(name.text.clone()), name.span);
            self.set(entry, "aliases", generation, text(format!("+{old}")), name.span);
        }
    }

    fn name_before(&mut self, key: &Word, entry: &mut DeTable, Renames { before, number_key, .. }: &Renames) {
        let Some(Rename { generation, name: old }) = before.first() else { return };
        if let Some(other) = before.iter().find(|rename| rename.name != *old) {
            let problem = Problem::new(other.name.span, "`before` can give only one earlier name");
            let problem = problem.related(old.span, "this is another");
            return self.report.add(problem.help("tell a longer history with `name` and `aliases`"));
        }
        let mut firsts = self.first_generations(entry.get(*number_key));
        firsts.retain(|first| before.iter().all(|rename| !self.lineage(first).contains(&rename.generation.text)));
        if firsts.is_empty() {
            let problem = Problem::new(generation.span, format!("`{key}` has no `{number_key}` before {generation}"));
            return self.report.add(problem.help("a name that is only parsed goes in `aliases`").follow_on());
        }
        for first in firsts {
            self.set(entry, "name", &Word { text: first, span: old.span }, text(old.text.clone()), old.span);
        }
        for Rename { generation, name } in before {
            self.set(entry, "name", generation, DeValue::Boolean(false), name.span);
            self.set(entry, "aliases", generation, text(format!("+{name}")), name.span);
        }
    }

    /// Returns the generations that have a value while none of their ancestors does.
    fn first_generations(&self, node: Option<&Node>) -> Vec<String> {
        let has_value = |generation: &String| self.value_on(node, generation).is_some();
        let firsts = self.lineages.iter().filter(|(name, all)| has_value(name) && !all[1..].iter().any(has_value));
        firsts.map(|(name, _)| name.clone()).collect()
    }

    /// Returns an empty lineage for an undefined parent, which is reported later.
    fn lineage(&self, generation: &str) -> &[String] {
        self.lineages.get(generation).map_or(&[], Vec::as_slice)
    }

    /// Returns the value for one generation, from either a plain value or a table of generations.
    fn value_on<'n, 's>(&self, node: Option<&'n Node<'s>>, generation: &str) -> Option<&'n DeValue<'s>> {
        let value = match node?.get_ref() {
            DeValue::Table(table) => self.lineage(generation).iter().find_map(|name| table.get(&**name))?.get_ref(),
            plain => plain,
        };
        Some(value).filter(|value| value.as_bool() != Some(false))
    }

    /// Has the same effect as `key.generation = value` in an overlay.
    fn set<'s>(&mut self, entry: &mut DeTable<'s>, key: &'s str, generation: &Word, value: DeValue<'s>, span: Span) {
        let (at, span) = (generation.span.start..generation.span.end, span.start..span.end);
        let change = (Spanned::new(at.clone(), generation.text.clone().into()), Spanned::new(span.clone(), value));
        let changes = Spanned::new(span, DeValue::Table([change].into_iter().collect()));
        self.insert(entry, Spanned::new(at, key.into()), changes);
    }
}

fn text(text: String) -> DeValue<'static> {
    DeValue::String(text.into())
}
