//! Values that vary by generation.

use toml::de::DeValue;

use super::{
    Span, Word, Words,
    read::{Node, Read, Reader, is_edit},
};
use crate::order::sort_by_key;

/// One value, or one for each of some generations.
#[derive(Clone, Debug, Default)]
pub struct PerGen<T> {
    entries: Vec<Entry<T>>,
    pub span: Span,
    /// It was made by `+name` edits, with no list before them.
    pub is_only_edits: bool,
}

#[derive(Clone, Debug)]
struct Entry<T> {
    /// None holds wherever no other entry does.
    generation: Option<Word>,
    /// None is `false`.
    value: Option<T>,
    span: Span,
}

impl<T> PerGen<T> {
    fn find(&self, lineage: &[&str]) -> Option<&Entry<T>> {
        match self.entries.as_slice() {
            [] => return None,
            [only] if only.generation.is_none() => return Some(only),
            _ => {}
        }
        for name in lineage {
            for entry in &self.entries {
                if matches!(&entry.generation, Some(generation) if generation.text.as_bytes() == name.as_bytes()) {
                    return Some(entry);
                }
            }
        }
        self.entries.first().filter(|entry| entry.generation.is_none())
    }

    /// The entry that holds for a generation, whose `lineage` is its name and then its ancestors'.
    /// The inner `None` is `false`.
    pub fn entry(&self, lineage: &[&str]) -> Option<Option<&T>> {
        Some(self.find(lineage)?.value.as_ref())
    }

    pub fn at(&self, lineage: &[&str]) -> Option<&T> {
        self.find(lineage)?.value.as_ref()
    }

    /// Where the entry for a generation was written.
    pub fn span_at(&self, lineage: &[&str]) -> Span {
        self.find(lineage).map_or(self.span, |entry| entry.span)
    }

    /// Whether the key was written at all.
    pub fn is_given(&self) -> bool {
        !self.entries.is_empty()
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.entries.iter().filter_map(|entry| entry.value.as_ref())
    }

    pub fn generations(&self) -> impl Iterator<Item = &Word> {
        self.entries.iter().filter_map(|entry| entry.generation.as_ref())
    }

    fn put(&mut self, entry: Entry<T>) {
        self.entries.retain(|earlier| earlier.generation != entry.generation);
        self.entries.insert(if entry.generation.is_some() { self.entries.len() } else { 0 }, entry);
    }
}

impl PerGen<Words> {
    pub fn words(&self, lineage: &[&str]) -> &[Word] {
        match self.at(lineage) {
            Some(words) => words,
            None => &[],
        }
    }
}

/// An overlay's plain value replaces all that was there, and its table replaces only the
/// generations that it names.
impl<T: Read + Default + Clone> Read for PerGen<T> {
    fn read(&mut self, node: &Node, reader: &mut Reader) -> bool {
        self.span = reader.span(node.span());
        for (generation, node) in by_generation(node, reader) {
            let (mut value, span) = (T::default(), reader.span(node.span()));
            if value.as_list().is_some() && is_edit(node) {
                self.edit(generation, node, reader);
                continue;
            }
            let is_gone = matches!(node.get_ref(), DeValue::Boolean(false));
            if is_gone || value.read(node, reader) {
                if generation.is_none() {
                    self.entries.clear();
                }
                self.put(Entry { generation, value: if is_gone { None } else { Some(value) }, span });
            }
        }
        true
    }
}

impl<T: Read + Default + Clone> PerGen<T> {
    /// Edits the list of a generation and those of all its descendants.
    fn edit(&mut self, generation: Option<Word>, node: &Node, reader: &mut Reader) {
        self.is_only_edits |= self.entries.is_empty();
        let lineage: Vec<&str> = reader.lineage(generation.as_ref()).iter().map(String::as_str).collect();
        let (value, span) = (self.at(&lineage).cloned(), reader.span(node.span()));
        self.put(Entry { generation: generation.clone(), value, span });
        let mut lists = Vec::new();
        for entry in &mut self.entries {
            if generation.as_ref().is_none_or(|from| reader.lineage(entry.generation.as_ref()).contains(&from.text)) {
                lists.extend(entry.value.get_or_insert_default().as_list());
            }
        }
        reader.edit(node, &mut lists);
    }
}

/// Ancestors come first, since a descendant's edit builds on theirs.
fn by_generation<'n>(node: &'n Node<'n>, reader: &Reader) -> Vec<(Option<Word>, &'n Node<'n>)> {
    if !matches!(node.get_ref(), DeValue::Table(_)) {
        return vec![(None, node)];
    }
    let mut entries = Vec::new();
    for (generation, node) in reader.table(node).unwrap_or_default() {
        if reader.lineage(Some(&generation)).is_empty() {
            reader.report.unknown("generation", &generation, reader.lineages.iter().map(|it| it[0].as_str()));
        } else {
            entries.push((Some(generation), node));
        }
    }
    if entries.iter().any(|(_, node)| is_edit(node)) {
        sort_by_key(&mut entries, |(generation, _)| reader.lineage(generation.as_ref()).len());
    }
    entries
}
