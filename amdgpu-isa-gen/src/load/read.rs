//! Turns TOML values into the schema's types.
//!
//! A value is read onto what earlier layers left, which is all that an overlay needs. Unlike serde,
//! this goes on after a mistake, and keeps the place of every word.

use std::ops::Range;

use toml::{Spanned, de::DeValue};

use super::{Constant, Source, Span, Word, Words};
use crate::report::{Problem, Report, is_control};

pub type Node<'n> = Spanned<DeValue<'n>>;

const MAX_STRING_BYTES: usize = 4096;
const MAX_LIST_ITEMS: usize = 256;

pub trait Read {
    /// False if the node is of no use, which has then been reported.
    fn read(&mut self, node: &Node, reader: &mut Reader) -> bool;

    fn as_list(&mut self) -> Option<&mut Words> {
        None
    }
}

pub struct Reader<'s> {
    pub report: &'s Report<'s>,
    pub file: &'s Source,
    /// Each generation's name, and then its ancestors'.
    pub lineages: Vec<Vec<String>>,
    /// The key of the schema that is being read.
    pub key: &'static str,
    /// Every string and free key so far, with the key of the schema that it was under.
    pub mentions: Vec<(&'static str, String)>,
}

impl Reader<'_> {
    pub fn span(&self, range: Range<usize>) -> Span {
        Span { start: self.file.start + range.start, end: self.file.start + range.end }
    }

    pub fn lineage(&self, generation: Option<&Word>) -> &[String] {
        let Some(generation) = generation else { return &[] };
        self.lineages.iter().find(|lineage| lineage[0] == generation.text).map_or(&[], Vec::as_slice)
    }

    pub fn mention(&mut self, word: &Word) {
        self.mentions.push((self.key, word.text.clone()));
    }

    fn fail(&self, node: &Node, message: String) -> bool {
        self.report.error(self.span(node.span()), message);
        false
    }

    fn expected(&self, what: &str, node: &Node) -> bool {
        let found = node.get_ref().type_str();
        let article = if found.starts_with(['a', 'i']) { "an" } else { "a" };
        self.fail(node, format!("expected {what}, found {article} {found}"))
    }

    pub fn table<'n>(&self, node: &'n Node<'n>) -> Option<Vec<(Word, &'n Node<'n>)>> {
        let DeValue::Table(table) = node.get_ref() else {
            self.expected("a table", node);
            return None;
        };
        let mut entries = Vec::with_capacity(table.len());
        for (key, value) in table {
            entries.push((Word { text: String::from(&**key.get_ref()), span: self.span(key.span()) }, value));
        }
        Some(entries)
    }

    /// Reads a table whose keys are those of `fields`.
    pub fn entry(&mut self, node: &Node, fields: &mut [(&'static str, &mut dyn Read)]) -> bool {
        let Some(entries) = self.table(node) else { return false };
        let outer = self.key;
        for (key, node) in entries {
            match fields.iter_mut().find(|(name, _)| *name == key.text) {
                Some((name, field)) => {
                    self.key = name;
                    field.read(node, self);
                }
                None => self.report.unknown("key", &key, fields.iter().map(|(name, _)| *name)),
            }
        }
        self.key = outer;
        true
    }

    fn integer(&self, node: &Node, max: i64) -> Option<i64> {
        let DeValue::Integer(integer) = node.get_ref() else {
            self.expected("a number", node);
            return None;
        };
        let number = i64::from_str_radix(integer.as_str(), integer.radix()).ok().filter(|it| (0..=max).contains(it));
        if number.is_none() {
            self.fail(node, format!("expected a number from 0 to {max}"));
        }
        number
    }

    fn words(&mut self, node: &Node) -> Option<Words> {
        let mut words = Words::new();
        let mut word = Word::default();
        let is_read = match node.get_ref() {
            DeValue::String(_) => word.read(node, self),
            DeValue::Array(_) => read_items(&mut words, node, self),
            _ => self.expected("a string of words or an array of strings", node),
        };
        for piece in word.words() {
            words.push(piece);
        }
        is_read.then_some(words)
    }

    /// Applies `+name` and `-name` to each of the lists.
    pub fn edit(&mut self, node: &Node, lists: &mut [&mut Words]) {
        for edit in self.words(node).unwrap_or_default() {
            if let Some(name) = edit.strip_prefix('+') {
                let name = edit.part(name);
                lists.iter_mut().filter(|list| !list.contains(&name)).for_each(|list| list.push(name.clone()));
            } else if let Some(name) = edit.strip_prefix('-') {
                let name = edit.part(name);
                if !lists.iter().any(|list| list.contains(&name)) {
                    self.report.error(name.span, format!("the list has no `{name}` to remove"));
                }
                lists.iter_mut().for_each(|list| list.retain(|word| *word != name));
            } else {
                let problem = Problem::new(edit.span, "a list either replaces the earlier one or edits it");
                self.report.add(problem.help(format!("to add to it, write `+{edit}`")));
            }
        }
    }
}

/// Whether it is a list that has a `+name` or a `-name`.
pub fn is_edit(node: &Node) -> bool {
    let is_marked = |word: &str| matches!(word.as_bytes(), [b'+' | b'-', next, ..] if *next != b' ');
    match node.get_ref() {
        DeValue::String(text) => (text.contains('+') || text.contains('-')) && text.split_whitespace().any(is_marked),
        DeValue::Array(items) => items.iter().any(|item| item.get_ref().as_str().is_some_and(is_marked)),
        _ => false,
    }
}

/// Whether it is a plain value or a table of generations, as opposed to a table of keys.
pub fn is_bare_value(node: &Node) -> bool {
    node.get_ref().as_table().is_none_or(|table| table.keys().all(|key| key.get_ref().starts_with("gfx")))
}

impl Read for Word {
    fn read(&mut self, node: &Node, reader: &mut Reader) -> bool {
        let DeValue::String(text) = node.get_ref() else { return reader.expected("a string", node) };
        if text.len() > MAX_STRING_BYTES {
            return reader.fail(node, format!("a string may have at most {MAX_STRING_BYTES} bytes"));
        }
        let is_plain = text.as_bytes().iter().all(|byte| matches!(byte, b' '..=b'~'));
        let spaced = if is_plain { String::from(&**text) } else { text.replace(['\n', '\t'], " ") };
        if !is_plain && spaced.contains(is_control) {
            return reader.fail(node, "a string may not have control characters".into());
        }
        // Narrow the span to the text, unless escapes make offsets within it unknown.
        let (whole, written) = (node.span(), reader.file.text.get(node.span()).unwrap_or_default());
        let quotes = if written.starts_with("\"\"\"") || written.starts_with("'''") { 3 } else { 1 };
        let end = whole.end.saturating_sub(quotes);
        let inner = end.saturating_sub(text.len()).max(whole.start)..end;
        let is_verbatim = !text.is_empty() && reader.file.text.get(inner.clone()) == Some(text);
        *self = Word { text: spaced, span: reader.span(if is_verbatim { inner } else { whole }) };
        reader.mention(self);
        true
    }
}

impl Read for Words {
    fn read(&mut self, node: &Node, reader: &mut Reader) -> bool {
        if is_edit(node) {
            reader.edit(node, &mut [self]);
            return true;
        }
        reader.words(node).map(|words| *self = words).is_some()
    }

    fn as_list(&mut self) -> Option<&mut Words> {
        Some(self)
    }
}

/// What an array can hold, apart from words.
pub trait Item: Read + Default {}

impl Item for u8 {}

impl<T: Item> Read for Vec<T> {
    fn read(&mut self, node: &Node, reader: &mut Reader) -> bool {
        self.clear();
        read_items(self, node, reader)
    }
}

fn read_items<T: Read + Default>(list: &mut Vec<T>, node: &Node, reader: &mut Reader) -> bool {
    let DeValue::Array(items) = node.get_ref() else { return reader.expected("an array", node) };
    if items.len() > MAX_LIST_ITEMS {
        return reader.fail(node, format!("an array may have at most {MAX_LIST_ITEMS} items"));
    }
    for node in items.iter() {
        let mut item = T::default();
        if item.read(node, reader) {
            list.push(item);
        }
    }
    true
}

impl<T: Read + Default> Read for Option<T> {
    fn read(&mut self, node: &Node, reader: &mut Reader) -> bool {
        let mut value = self.take().unwrap_or_default();
        let is_read = value.read(node, reader);
        *self = is_read.then_some(value);
        is_read
    }
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl Read for $type {
            fn read(&mut self, node: &Node, reader: &mut Reader) -> bool {
                let Some(number) = reader.integer(node, Self::MAX.into()) else { return false };
                *self = number as Self;
                true
            }
        }
    )*};
}

numbers!(u8, u16, u32);

impl Read for bool {
    fn read(&mut self, node: &Node, reader: &mut Reader) -> bool {
        let DeValue::Boolean(value) = node.get_ref() else { return reader.expected("`true` or `false`", node) };
        *self = *value;
        true
    }
}

/// A table of generations deals with `false` itself.
impl Read for () {
    fn read(&mut self, node: &Node, reader: &mut Reader) -> bool {
        true.read(node, reader)
    }
}

impl Read for Constant {
    fn read(&mut self, node: &Node, reader: &mut Reader) -> bool {
        let mut name = Word::default();
        let constant = match node.get_ref() {
            DeValue::String(_) => name.read(node, reader).then_some(Self::Register(name)),
            _ => reader.integer(node, u32::MAX.into()).map(Self::Number),
        };
        constant.map(|constant| *self = constant).is_some()
    }
}
