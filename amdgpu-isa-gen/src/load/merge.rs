//! Merges each file's entries into those of the earlier files, before they are deserialized.
//!
//! Tables merge key by key, a list that starts with `+name` or `-name` edits the earlier one, and
//! any other value replaces it.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_core::{Deserialize, de::IntoDeserializer};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::{
    Span, Word, Words,
    document::{Key, Node, is_generation, word},
};
use crate::{
    order::sort_by_key,
    report::{Problem, Report},
};

/// Information about the source files that merging would otherwise lose.
#[derive(Default)]
pub struct History {
    /// The spans of edits, such as `+name`, that had no earlier list to apply to.
    pub edits_of_nothing: HashSet<Span>,
    /// Maps the span of a key that an overlay repeats to the span where the key was first written.
    origins: HashMap<Span, Span>,
    /// The start offset and the format version of each file.
    pub(super) versions: Vec<(usize, i64)>,
}

impl History {
    pub fn origin(&self, key: Span) -> Span {
        *self.origins.get(&key).unwrap_or(&key)
    }

    /// Returns the format version of the file that contains the span.
    pub fn version(&self, text: Span) -> i64 {
        self.versions[self.versions.partition_point(|(start, _)| *start <= text.start) - 1].1
    }
}

pub struct Merger<'m> {
    pub report: &'m Report<'m>,
    /// The lineage of each generation: its own name, followed by those of its ancestors.
    pub lineages: BTreeMap<String, Vec<String>>,
    /// The span of each entry, keyed by its layer and its path of keys.
    defined: HashMap<String, Span>,
    /// An estimate of how many bytes of defaults have been copied into rows.
    pub copied_bytes: usize,
    pub history: History,
}

impl<'m> Merger<'m> {
    pub fn new(report: &'m Report<'m>) -> Self {
        Self {
            report,
            lineages: BTreeMap::new(),
            defined: HashMap::new(),
            copied_bytes: 0,
            history: History::default(),
        }
    }

    /// Merges a table whose entries are `depth` levels down. `path` is its layer and its keys, separated by newlines.
    pub fn entries<'s>(&mut self, merged: &mut DeTable<'s>, path: &str, node: Node<'s>, depth: u8) {
        let span = node.span();
        match node.into_inner() {
            DeValue::Table(table) if depth > 1 => {
                for (key, node) in table {
                    let path = format!("{path}\n{key}");
                    let inner = merged.entry(key).or_insert(Spanned::new(node.span(), DeValue::Table(DeTable::new())));
                    if let DeValue::Table(inner) = inner.get_mut() {
                        self.entries(inner, &path, node, depth - 1);
                    }
                }
            }
            DeValue::Table(table) => {
                table.into_iter().for_each(|(key, node)| self.entry(merged, path, key, None, node))
            }
            DeValue::Array(blocks) if depth == 1 && section(path) == "instructions" => {
                self.needs_version2(span.into(), "a block of rows");
                blocks.into_iter().for_each(|block| self.block(merged, path, block));
            }
            _ => self.report.error(span.into(), "expected a table of entries"),
        }
    }

    /// Merges one entry, on top of any defaults.
    pub fn entry<'s>(
        &mut self,
        merged: &mut DeTable<'s>,
        path: &str,
        key: Key<'s>,
        defaults: Option<Node<'s>>,
        mut node: Node<'s>,
    ) {
        let (name, path) = (word(&key), format!("{path}\n{key}"));
        if let Some(earlier) = self.defined.get(&path) {
            return self.report.conflict(
                name.span,
                format!("`{name}` is defined twice"),
                *earlier,
                "first defined here",
            );
        }
        // For entries that can be renamed, the key that determines which generations have the entry.
        let number_key = match section(&path) {
            "instructions" => {
                self.report.note_row((name.span.start..end(&node)).into());
                Some("op")
            }
            "symbols" => {
                node = spell_out_symbol(node);
                Some("value")
            }
            _ => None,
        };
        self.defined.insert(path, name.span);
        let renames = number_key.map(|number_key| self.take_renames(&mut node, number_key));
        if let Some(defaults) = defaults {
            self.insert(merged, key.clone(), defaults);
        }
        self.insert(merged, key, node);
        if let (Some(renames), Some(DeValue::Table(entry))) = (renames, merged.get_mut(&*name).map(Node::get_mut)) {
            self.rename(&name, entry, renames);
        }
    }

    /// Reports a feature of format 2 in a file of format 1. If the file declares the right version, an older release
    /// can ask for an upgrade instead of reporting a mistake in the file.
    pub fn needs_version2(&self, span: Span, what: &str) {
        if self.history.version(span) < 2 {
            let problem = Problem::new(span, format!("format 1 does not have {what}"));
            self.report.add(problem.help("start the file with `version = 2`"));
        }
    }

    /// Merges `new` into the value of `key`. The key keeps its latest span, where a mistake is more likely to be.
    pub fn insert<'s>(&mut self, table: &mut DeTable<'s>, key: Key<'s>, new: Node<'s>) {
        let old = table.remove_entry(&key).map(|(earlier, old)| {
            let origin = self.history.origin(earlier.span().into());
            self.history.origins.insert(key.span().into(), origin);
            old
        });
        table.insert(key, self.merge(old, new));
    }

    fn merge<'s>(&mut self, old: Option<Node<'s>>, new: Node<'s>) -> Node<'s> {
        let is_partial = is_edit(&new) || new.get_ref().is_table();
        if is_by_generation(&new) || is_partial && old.as_ref().is_some_and(is_by_generation) {
            return self.by_generation(old, new);
        }
        let span = new.span();
        match old.map(Spanned::into_inner) {
            Some(DeValue::Table(old)) if !old.is_empty() && !old.keys().any(|key| is_generation(key.get_ref())) => {
                self.by_key(old, new)
            }
            _ if new.get_ref().is_table() => self.by_key(DeTable::new(), new),
            old if is_edit(&new) => {
                self.history.edits_of_nothing.extend(old.is_none().then(|| Span::from(span.clone())));
                let mut list = Spanned::new(span, old.unwrap_or(DeValue::Boolean(false)));
                self.edit(&new, vec![&mut list]);
                list
            }
            _ => match new.into_inner() {
                DeValue::Array(items) => {
                    let item = |it: Node<'s>| if it.get_ref().is_table() { self.merge(None, it) } else { it };
                    Spanned::new(span, DeValue::Array(items.into_iter().map(item).collect()))
                }
                value => Spanned::new(span, value),
            },
        }
    }

    fn by_key<'s>(&mut self, mut table: DeTable<'s>, new: Node<'s>) -> Node<'s> {
        let span = new.span();
        match new.into_inner() {
            DeValue::Table(new) => new.into_iter().for_each(|(key, node)| self.insert(&mut table, key, node)),
            _ => self.report.error(span.clone().into(), "expected a table, to correct the keys of the earlier one"),
        }
        Spanned::new(span, DeValue::Table(table))
    }

    /// Changes only the generations that `new` names. An edit of a list also applies to their descendants' lists.
    fn by_generation<'s>(&mut self, old: Option<Node<'s>>, new: Node<'s>) -> Node<'s> {
        let (span, mut table) = (new.span(), old.map(|old| self.spread(old)).unwrap_or_default());
        let mut changes: Vec<_> = self.spread(new).into_iter().collect();
        if changes.iter().any(|(_, node)| is_edit(node)) {
            // Ancestors come first, since a descendant's edit applies to the list that it inherits.
            sort_by_key(&mut changes, |(key, _)| self.lineages.get(&**key.get_ref()).map(Vec::len));
        }
        for (key, node) in changes {
            let Some(lineage) = self.lineages.get(&**key.get_ref()) else {
                self.report.unknown("generation", &word(&key), self.lineages.keys().map(String::as_str));
                continue;
            };
            if !is_edit(&node) {
                table.insert(key, node);
                continue;
            }
            self.history.edits_of_nothing.extend(table.is_empty().then(|| Span::from(span.clone())));
            let inherited = lineage.iter().find_map(|name| table.get(name.as_str())).map(|it| it.get_ref().clone());
            table.insert(key, Spanned::new(node.span(), inherited.unwrap_or(DeValue::Boolean(false))));
            let descends = |key: &Key| self.lineages.get(&**key.get_ref()).is_some_and(|it| it.contains(&lineage[0]));
            self.edit(&node, table.iter_mut().filter(|(key, _)| descends(key)).map(|(_, list)| list).collect());
        }
        Spanned::new(span, DeValue::Table(table))
    }

    /// Converts a plain value to a table that assigns it to the root generations, from which all others inherit.
    fn spread<'s>(&self, node: Node<'s>) -> DeTable<'s> {
        let span = node.span();
        let value = match node.into_inner() {
            DeValue::Table(table) => return table,
            value => Spanned::new(span.clone(), value),
        };
        let roots = self.lineages.values().filter(|lineage| lineage.len() == 1);
        roots.map(|root| (Spanned::new(span.clone(), root[0].clone().into()), value.clone())).collect()
    }

    /// Applies `+name` and `-name` to each of the nodes. A node that is `false` counts as an empty list.
    fn edit(&self, edits: &Node, nodes: Vec<&mut Node>) {
        let words = |node: &Node| match Words::deserialize(node.clone().into_deserializer()) {
            Ok(words) => words.to_vec(),
            Err(_) if node.get_ref().as_bool() == Some(false) => Vec::new(),
            Err(_) => {
                self.report.error(edits.span().into(), "only a list of words can be edited");
                Vec::new()
            }
        };
        let mut lists: Vec<Vec<Word>> = nodes.iter().map(|node| words(node)).collect();
        for edit in words(edits) {
            if let Some(name) = edit.strip_prefix('+').map(|name| edit.part(name)) {
                lists.iter_mut().filter(|list| !list.contains(&name)).for_each(|list| list.push(name.clone()));
            } else if let Some(name) = edit.strip_prefix('-').map(|name| edit.part(name)) {
                if !lists.iter().any(|list| list.contains(&name)) {
                    self.report.error(name.span, format!("the list has no `{name}` to remove"));
                }
                lists.iter_mut().for_each(|list| list.retain(|word| *word != name));
            } else {
                let problem = Problem::new(edit.span, "a list either replaces the earlier one or edits it");
                self.report.add(problem.help(format!("to add to it, write `+{edit}`")));
            }
        }
        let item = |word: Word| Spanned::new(word.span.start..word.span.end, DeValue::String(word.text.into()));
        for (node, list) in nodes.into_iter().zip(lists) {
            *node.get_mut() = DeValue::Array(list.into_iter().map(item).collect());
        }
    }
}

fn section(path: &str) -> &str {
    path.split('\n').nth(1).unwrap_or_default()
}

fn is_by_generation(node: &Node) -> bool {
    node.get_ref().as_table().is_some_and(|table| table.keys().any(|key| is_generation(key.get_ref())))
}

fn is_edit(node: &Node) -> bool {
    match node.get_ref() {
        DeValue::String(text) => matches!(text.trim_start().as_bytes(), [b'+' | b'-', b'!' | b'A'..=b'z', ..]),
        DeValue::Array(items) => items.first().is_some_and(is_edit),
        _ => false,
    }
}

/// Expands the shorthand `NAME = 3` to `NAME = { value = 3 }`.
fn spell_out_symbol(node: Node) -> Node {
    if node.get_ref().is_table() && !is_by_generation(&node) {
        return node;
    }
    let span = node.span();
    Spanned::new(span.clone(), DeValue::Table([(Spanned::new(span, "value".into()), node)].into_iter().collect()))
}

/// Returns the offset at which a node's contents end. The span of a `[table]` covers only its heading.
fn end(node: &Node) -> usize {
    let values = node.get_ref().as_table().into_iter().flat_map(DeTable::values);
    values.map(end).fold(node.span().end, usize::max)
}
