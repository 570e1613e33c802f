//! Values that vary by generation.

use serde_core::{Deserialize, Deserializer, de::Error};
use toml::Spanned;

use super::{
    Span, Word, Words,
    document::is_generation,
    value::{Plain, Value, Written, written},
};

/// Either one value for all generations, or a table of values by generation.
#[derive(Clone, Debug)]
pub struct PerGen<T> {
    entries: Vec<Entry<T>>,
    pub span: Span,
}

#[derive(Clone, Debug)]
struct Entry<T> {
    /// `None` for a plain value, which applies to all generations.
    generation: Option<Word>,
    /// `None` if the spec says `false`.
    value: Option<T>,
    span: Span,
}

impl<T> Default for PerGen<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), span: Span::default() }
    }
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
        None
    }

    /// Returns the entry that applies to a generation, or `Some(None)` if that entry is `false`. `lineage` is the
    /// generation's name, followed by those of its ancestors.
    pub fn entry(&self, lineage: &[&str]) -> Option<Option<&T>> {
        Some(self.find(lineage)?.value.as_ref())
    }

    pub fn at(&self, lineage: &[&str]) -> Option<&T> {
        self.find(lineage)?.value.as_ref()
    }

    /// Returns the span of the entry that applies to a generation, or else that of the whole value.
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
}

impl PerGen<Words> {
    pub fn words(&self, lineage: &[&str]) -> &[Word] {
        match self.at(lineage) {
            Some(words) => words,
            None => &[],
        }
    }
}

impl<'de, T: Plain> Deserialize<'de> for PerGen<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Spanned::<Value<Generation, Entry<T>>>::deserialize(deserializer)?;
        let span = value.span().into();
        let entries = match value.into_inner() {
            Value::Plain(written) => vec![Entry::new(&written, span)?],
            Value::Table(pairs) => {
                let mut entries = Vec::with_capacity(pairs.len());
                for (Generation(name), entry) in pairs {
                    entries.push(Entry { generation: Some(name), ..entry });
                }
                entries
            }
        };
        Ok(Self { entries, span })
    }
}

impl<T: Plain> Entry<T> {
    fn new<E: Error>(written: &Written, span: Span) -> Result<Self, E> {
        let value = if matches!(written, Written::Flag(false)) { None } else { Some(written.to(span)?) };
        Ok(Self { generation: None, value, span })
    }
}

impl<'de, T: Plain> Deserialize<'de> for Entry<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (written, span) = written(deserializer, T::EXPECTED)?;
        Self::new(&written, span)
    }
}

/// A key in a table of generations. `merge` has already rejected unknown names that look like a generation's.
struct Generation(Word);

impl<'de> Deserialize<'de> for Generation {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = Word::deserialize(deserializer)?;
        if !is_generation(&name) {
            return Err(Error::custom(format!("expected a generation, found `{name}`")));
        }
        Ok(Self(name))
    }
}
