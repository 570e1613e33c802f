//! The values of the spec: words that know their place, and values that vary by generation.

use std::{borrow::Borrow, cmp::Ordering, collections::BTreeMap, fmt, ops::Deref};

use serde::{
    Deserialize, Deserializer,
    de::{self, MapAccess, SeqAccess, Visitor},
};
use toml::Spanned;

use super::Span;

/// Text, and where it was written. Only the text is compared.
#[derive(Clone, Debug, Default)]
pub struct Word {
    pub text: String,
    pub span: Span,
}

impl Word {
    fn new(text: String, mut span: Span) -> Self {
        // Narrow the span to the text, unless escapes make offsets within it unknown.
        let quotes = (span.end - span.start).saturating_sub(text.len());
        if let 2 | 6 | 7 = quotes {
            span = Span { start: span.start + quotes.div_ceil(2), end: span.end - quotes / 2 };
        }
        Self { text, span }
    }

    /// The word for `piece`, which is a slice of this one's text.
    pub fn part(&self, piece: &str) -> Word {
        let start = self.span.start + (piece.as_ptr().addr() - self.text.as_ptr().addr());
        let is_verbatim = self.span.end - self.span.start == self.text.len();
        Word { text: piece.into(), span: if is_verbatim { (start..start + piece.len()).into() } else { self.span } }
    }

    pub fn words(&self) -> impl Iterator<Item = Word> {
        self.text.split_whitespace().map(|piece| self.part(piece))
    }
}

impl Deref for Word {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl Borrow<str> for Word {
    fn borrow(&self) -> &str {
        &self.text
    }
}

impl PartialEq for Word {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Word {}

impl PartialOrd for Word {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Word {
    fn cmp(&self, other: &Self) -> Ordering {
        self.text.cmp(&other.text)
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl<'de> Deserialize<'de> for Word {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = Spanned::<String>::deserialize(deserializer)?;
        let span = text.span().into();
        Ok(Self::new(text.into_inner(), span))
    }
}

/// A list of names, written as an array or as one string.
pub type Words = Vec<Word>;

/// A table whose keys know their place.
pub type Table<T> = BTreeMap<Word, T>;

/// A number, or the name of a register.
#[derive(Clone, Debug)]
pub enum Constant {
    Number(i64),
    Register(Word),
}

/// One value, or one for each of some generations.
#[derive(Clone, Debug)]
pub struct PerGen<T> {
    /// A generation, or none for all; and a value, or none for `false`.
    entries: Vec<(Option<Word>, Option<T>)>,
    pub span: Span,
}

impl<T> Default for PerGen<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), span: Span::default() }
    }
}

impl<T> PerGen<T> {
    /// The entry that holds for a generation, whose `lineage` is its name and then its ancestors'.
    /// The inner `None` is `false`.
    pub fn entry(&self, lineage: &[&str]) -> Option<Option<&T>> {
        let found = match self.entries.as_slice() {
            [] => None,
            [only @ (None, _)] => Some(only),
            all => lineage.iter().find_map(|name| all.iter().find(|(key, _)| key.as_deref() == Some(name))),
        };
        found.map(|(_, value)| value.as_ref())
    }

    pub fn at(&self, lineage: &[&str]) -> Option<&T> {
        self.entry(lineage).flatten()
    }

    /// Whether the key was written at all.
    pub fn is_given(&self) -> bool {
        !self.entries.is_empty()
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.entries.iter().filter_map(|(_, value)| value.as_ref())
    }

    pub fn generations(&self) -> impl Iterator<Item = &Word> {
        self.entries.iter().filter_map(|(generation, _)| generation.as_ref())
    }
}

impl PerGen<Words> {
    pub fn words(&self, lineage: &[&str]) -> &[Word] {
        self.at(lineage).map_or(&[], Vec::as_slice)
    }
}

impl<'de, T: Plain> Deserialize<'de> for PerGen<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = |raw: Spanned<Raw>| match (raw.span().into(), raw.into_inner()) {
            (_, Raw::Bool(false)) => Ok(None),
            (span, raw) => T::from_raw(raw, span).map(Some).ok_or_else(|| de::Error::custom(expected::<T>())),
        };
        let raw = Spanned::<Raw>::deserialize(deserializer)?;
        let span = raw.span();
        let entries = match raw.into_inner() {
            Raw::Table(table) => {
                table.into_iter().map(|(key, raw)| Ok((Some(key), value(raw)?))).collect::<Result<_, _>>()?
            }
            plain => vec![(None, value(Spanned::new(span.clone(), plain))?)],
        };
        Ok(Self { entries, span: span.into() })
    }
}

fn expected<T: Plain>() -> String {
    format!("expected {}, or a table of generations with one each", T::EXPECTED)
}

/// What a [`PerGen`] can hold.
pub trait Plain: Sized {
    const EXPECTED: &str;

    fn from_raw(raw: Raw, span: Span) -> Option<Self>;
}

macro_rules! plain {
    ($($type:ty, $expected:literal, $span:pat => { $($raw:pat => $value:expr),* })*) => {$(
        impl Plain for $type {
            const EXPECTED: &str = $expected;

            fn from_raw(raw: Raw, $span: Span) -> Option<Self> {
                match raw {
                    $($raw => $value,)*
                    _ => None,
                }
            }
        }
    )*};
}

plain! {
    (), "`true` or `false`", _ => { Raw::Bool(true) => Some(()) }
    u8, "a number from 0 to 255", _ => { Raw::Number(number) => number.try_into().ok() }
    u16, "a number from 0 to 65535", _ => { Raw::Number(number) => number.try_into().ok() }
    u32, "a number from 0 to 4294967295", _ => { Raw::Number(number) => number.try_into().ok() }
    Vec<u8>, "an array of numbers from 0 to 255", _ => {
        Raw::Array(items) => items.into_iter().map(|item| u8::from_raw(item.into_inner(), Span::default())).collect()
    }
    Word, "a string", span => { Raw::Text(text) => Some(Word::new(text, span)) }
    Words, "a string of words or an array of strings", span => {
        Raw::Text(text) => Some(Word::new(text, span).words().collect()),
        Raw::Array(items) => items.into_iter().map(|item| {
            let span = item.span().into();
            Word::from_raw(item.into_inner(), span)
        }).collect()
    }
    Constant, "a number or a register's name", span => {
        Raw::Number(number) => Some(Constant::Number(number)),
        Raw::Text(text) => Some(Constant::Register(Word::new(text, span)))
    }
}

/// Any TOML value that the spec uses. Serde's untagged enums would lose the spans.
pub enum Raw {
    Bool(bool),
    Number(i64),
    Text(String),
    Array(Vec<Spanned<Raw>>),
    Table(Vec<(Word, Spanned<Raw>)>),
}

impl<'de> Deserialize<'de> for Raw {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(RawVisitor)
    }
}

struct RawVisitor;

impl<'de> Visitor<'de> for RawVisitor {
    type Value = Raw;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an integer, string, boolean, array or table")
    }

    fn visit_bool<E>(self, value: bool) -> Result<Raw, E> {
        Ok(Raw::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Raw, E> {
        Ok(Raw::Number(value))
    }

    fn visit_str<E>(self, value: &str) -> Result<Raw, E> {
        Ok(Raw::Text(value.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Raw, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Raw::Array)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Raw, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose()).collect::<Result<_, _>>().map(Raw::Table)
    }
}

/// Visits every generation that a value names, so that a misspelt one is found even where
/// nothing would ask for it.
pub trait NamesGenerations {
    fn each_generation(&self, _visit: &mut dyn FnMut(&Word)) {}
}

impl NamesGenerations for bool {}
impl NamesGenerations for u8 {}
impl NamesGenerations for u16 {}
impl NamesGenerations for u32 {}
impl NamesGenerations for Word {}

impl<T> NamesGenerations for PerGen<T> {
    fn each_generation(&self, visit: &mut dyn FnMut(&Word)) {
        self.generations().for_each(visit);
    }
}

impl<T: NamesGenerations> NamesGenerations for Option<T> {
    fn each_generation(&self, visit: &mut dyn FnMut(&Word)) {
        self.iter().for_each(|value| value.each_generation(visit));
    }
}

impl<T: NamesGenerations> NamesGenerations for Vec<T> {
    fn each_generation(&self, visit: &mut dyn FnMut(&Word)) {
        self.iter().for_each(|value| value.each_generation(visit));
    }
}

impl<T: NamesGenerations> NamesGenerations for Table<T> {
    fn each_generation(&self, visit: &mut dyn FnMut(&Word)) {
        self.values().for_each(|value| value.each_generation(visit));
    }
}
