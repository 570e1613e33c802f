//! Reads the spec's TOML into entries, with overlays merged in.

pub mod schema;
mod sources;
mod value;

use std::{collections::BTreeMap, ops::Range};

use serde::de::DeserializeOwned;
pub use sources::{Sources, Span};
use toml::{
    Spanned,
    de::{DeTable, DeValue, ValueDeserializer},
};
use value::NamesGenerations;
pub use value::{Constant, PerGen, Table, Word, Words};

use crate::report::Report;

/// The newest format that this generator reads.
const VERSION: i64 = 1;

pub struct Spec {
    pub generations: Table<schema::Generation>,
    pub features: Table<Word>,
    pub chips: Table<schema::Chip>,
    pub registers: Table<schema::Register>,
    pub selectors: Table<u16>,
    pub floats: Table<schema::Float>,
    pub classes: Table<PerGen<Words>>,
    pub operands: Table<schema::Operand>,
    pub types: Table<schema::Type>,
    pub modifiers: Table<schema::Modifier>,
    pub syntaxes: Table<schema::Syntax>,
    pub symbols: Table<Table<schema::Symbol>>,
    pub formats: Table<schema::Format>,
    pub forms: Table<schema::Form>,
    pub flags: Table<Word>,
    pub counters: Table<schema::Counter>,
    pub waits: Table<schema::Wait>,
    pub abi: Table<schema::AbiValue>,
    pub descriptor: Table<schema::DescriptorField>,
    pub inputs: Table<schema::Input>,
    pub hidden_arguments: Table<schema::HiddenArgument>,
    pub families: Table<schema::Family>,
    pub encodings: Table<schema::Encoding>,
    pub signatures: Table<schema::Signature>,
    /// By family.
    pub instructions: Table<Table<schema::Instruction>>,
}

type Value<'s> = Spanned<DeValue<'s>>;

/// Sections whose entries are one level further down.
const GROUPED: [&str; 2] = ["symbols", "instructions"];

pub fn load(sources: &Sources, report: &Report) -> Spec {
    let mut loader = Loader { sections: BTreeMap::new(), known: Vec::new(), generations: Vec::new(), report };
    for file in &sources.files {
        loader.add_file(&file.text, file.start);
    }
    let spec = Spec {
        generations: loader.section("generations"),
        features: loader.section("features"),
        chips: loader.section("chips"),
        registers: loader.section("registers"),
        selectors: loader.section("selectors"),
        floats: loader.section("floats"),
        classes: loader.section("classes"),
        operands: loader.section("operands"),
        types: loader.section("types"),
        modifiers: loader.section("modifiers"),
        syntaxes: loader.section("syntaxes"),
        symbols: loader.groups("symbols", expand_symbol),
        formats: loader.section("formats"),
        forms: loader.section("forms"),
        flags: loader.section("flags"),
        counters: loader.section("counters"),
        waits: loader.section("waits"),
        abi: loader.section("abi"),
        descriptor: loader.section("descriptor"),
        inputs: loader.section("inputs"),
        hidden_arguments: loader.section("hidden_arguments"),
        families: loader.section("families"),
        encodings: loader.section("encodings"),
        signatures: loader.section("signatures"),
        instructions: loader.groups("instructions", |row| row),
    };
    for name in loader.sections.keys() {
        report.unknown("section", name, loader.known.iter().copied());
    }
    for name in loader.generations.iter().filter(|name| !spec.generations.contains_key(*name)) {
        report.unknown("generation", name, names(&spec.generations));
    }
    spec
}

pub fn names<T>(table: &Table<T>) -> impl Iterator<Item = &str> {
    table.keys().map(|name| name.text.as_str())
}

/// A section's entries, by group. Most sections have one group, with no name.
type Section<'s> = Table<Table<Value<'s>>>;

struct Loader<'s> {
    sections: Table<Section<'s>>,
    known: Vec<&'static str>,
    /// Every generation that some value names.
    generations: Vec<Word>,
    report: &'s Report<'s>,
}

impl<'s> Loader<'s> {
    fn add_file(&mut self, text: &'s str, start: usize) {
        let moved = |span: Range<usize>| Span::from(span.start + start..span.end + start);
        let document = match DeTable::parse(text) {
            Ok(document) => document,
            Err(error) => return self.report.error(moved(error.span().unwrap_or(0..0)), error.message()),
        };
        let span = document.span();
        let mut sections = self.entries(shift(Spanned::new(span, DeValue::Table(document.into_inner())), start));
        let Some(version) = sections.remove("version") else {
            return self.report.error(moved(0..0), format!("the file must start with `version = {VERSION}`"));
        };
        let span = version.span().into();
        match self.deserialize::<i64>(version) {
            Some(1..=VERSION) => {}
            Some(other) => {
                let message = format!("the file is in format {other}, and this amdgpu-isa reads up to {VERSION}");
                return self.report.error(span, message);
            }
            None => return,
        }
        for (section, value) in sections {
            let is_grouped = GROUPED.contains(&&*section);
            for (group, entries) in if is_grouped { self.entries(value) } else { [(Word::default(), value)].into() } {
                for (name, entry) in self.entries(entries) {
                    self.add_entry(&section, &group, name, entry);
                }
            }
        }
    }

    fn add_entry(&mut self, section: &Word, group: &Word, name: Word, entry: Value<'s>) {
        let layer = |span| self.report.sources().locate(span).0.layer;
        let entries = self.sections.entry(section.clone()).or_default().entry(group.clone()).or_default();
        let Some((earlier, base)) = entries.remove_entry(&name) else {
            entries.insert(name, entry);
            return;
        };
        if layer(earlier.span) == layer(name.span) {
            self.report.conflict(name.span, format!("`{name}` is defined twice"), earlier.span, "first defined here");
        }
        entries.insert(name, overlay(base, entry));
    }

    fn entries(&self, value: Value<'s>) -> Table<Value<'s>> {
        let span = value.span().into();
        let DeValue::Table(table) = value.into_inner() else {
            self.report.error(span, "expected a table");
            return Table::new();
        };
        let word = |key: Spanned<_>| Word { span: key.span().into(), text: String::from(key.into_inner()) };
        table.into_iter().map(|(key, value)| (word(key), value)).collect()
    }

    fn deserialize<T: DeserializeOwned>(&self, value: Value<'s>) -> Option<T> {
        let whole = value.span();
        let result = T::deserialize(ValueDeserializer::from(value));
        result.map_err(|error| self.report.error(error.span().unwrap_or(whole).into(), error.message())).ok()
    }

    fn section<T: DeserializeOwned + NamesGenerations>(&mut self, name: &'static str) -> Table<T> {
        self.groups(name, |entry| entry).into_values().flatten().collect()
    }

    /// Each entry is read by itself, so that one mistake does not hide the next.
    fn groups<T: DeserializeOwned + NamesGenerations>(
        &mut self,
        name: &'static str,
        expand: fn(Value<'s>) -> Value<'s>,
    ) -> Table<Table<T>> {
        self.known.push(name);
        let groups = self.sections.remove(name).unwrap_or_default();
        let read = |(name, value)| Some((name, self.deserialize(expand(value))?));
        let read_group = |(group, entries): (_, Table<_>)| (group, entries.into_iter().filter_map(read).collect());
        let groups: Table<Table<T>> = groups.into_iter().map(read_group).collect();
        groups.each_generation(&mut |generation| self.generations.push(generation.clone()));
        groups
    }
}

/// Moves every span from its file's offsets to those that all files share.
fn shift(value: Value<'_>, by: usize) -> Value<'_> {
    let moved = |span: Range<usize>| span.start + by..span.end + by;
    let span = moved(value.span());
    let value = match value.into_inner() {
        DeValue::Array(items) => DeValue::Array(items.into_iter().map(|item| shift(item, by)).collect()),
        DeValue::Table(table) => DeValue::Table(
            (table.into_iter())
                .map(|(key, value)| (Spanned::new(moved(key.span()), key.into_inner()), shift(value, by)))
                .collect(),
        ),
        plain => plain,
    };
    Spanned::new(span, value)
}

/// Tables merge key by key, and any other value replaces what was there.
fn overlay<'s>(base: Value<'s>, over: Value<'s>) -> Value<'s> {
    let span = over.span();
    let merged = match (base.into_inner(), over.into_inner()) {
        (DeValue::Table(mut base), DeValue::Table(over)) => {
            for (key, value) in over {
                let value = match base.remove(&key) {
                    Some(earlier) => overlay(earlier, value),
                    None => value,
                };
                base.insert(key, value);
            }
            DeValue::Table(base)
        }
        (_, over) => over,
    };
    Spanned::new(span, merged)
}

/// `NAME = 1` is short for `NAME = { value = 1 }`.
fn expand_symbol(symbol: Value<'_>) -> Value<'_> {
    if symbol.get_ref().get("value").is_some() {
        return symbol;
    }
    let span = symbol.span();
    let table = DeTable::from_iter([(Spanned::new(span.clone(), "value".into()), symbol)]);
    Spanned::new(span, DeValue::Table(table))
}
