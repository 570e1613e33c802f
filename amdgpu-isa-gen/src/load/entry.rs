//! Deserializes each entry on its own, so that one run finds every mistake.

use std::{mem, ops::Range};

use serde_core::de::{DeserializeOwned, IntoDeserializer};
use toml::de::{DeTable, DeValue, Error};

use super::{
    Table, Word,
    document::{Key, Node, word},
};
use crate::report::Report;

/// Deserializes a section. An unreadable entry is kept but left empty, so that references to it cause no more errors.
pub fn entries<T: DeserializeOwned + Default>(section: DeTable, report: &Report) -> Table<T> {
    let mut table = Table::default();
    for (key, mut node) in section {
        let entry = loop {
            match T::deserialize(node.clone().into_deserializer()) {
                Ok(entry) => break entry,
                Err(error) if recover(&mut node, &error, report) => {}
                Err(_) => break T::default(),
            }
        };
        table.push(word(&key), entry);
    }
    table
}

/// Deserializes a section whose entries are in named groups.
pub fn groups<T: DeserializeOwned + Default>(section: DeTable, report: &Report) -> Table<Table<T>> {
    let mut table = Table::default();
    for (key, group) in section {
        if let DeValue::Table(group) = group.into_inner() {
            table.push(word(&key), entries(group, report));
        }
    }
    table
}

/// Reports the error, and removes the key or value that caused it. Returns whether to try the entry again.
fn recover(entry: &mut Node, error: &Error, report: &Report) -> bool {
    let span = error.span().unwrap_or(entry.span());
    // A serde error can carry the known keys only in its message: "unknown field `a`, expected `b`, `c`".
    match error.message().strip_prefix("unknown field `").and_then(|rest| rest.rsplit_once("`, expected ")) {
        Some((key, known)) => {
            let key = Word { text: key.into(), span: span.clone().into() };
            report.unknown("key", &key, known.split('`').skip(1).step_by(2));
        }
        None => report.error(span.clone().into(), error.message()),
    }
    !report.is_full() && remove(entry, &span)
}

/// Removes the keys and values that were written at `span`. Returns whether there were any.
fn remove(node: &mut Node, span: &Range<usize>) -> bool {
    match node.get_mut() {
        DeValue::Table(table) => {
            let before = table.len();
            let is_sound = |(key, value): &(Key, Node)| key.span() != *span && value.span() != *span;
            *table = mem::take(table).into_iter().filter(is_sound).collect();
            table.len() < before || table.iter_mut().any(|(_, value)| remove(value, span))
        }
        DeValue::Array(items) if items.iter().any(|item| item.span() == *span) => {
            *items = items.iter().filter(|item| item.span() != *span).cloned().collect();
            true
        }
        DeValue::Array(items) => items.iter_mut().any(|item| remove(item, span)),
        _ => false,
    }
}
