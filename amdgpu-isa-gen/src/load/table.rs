//! A table whose keys have source locations.

use std::{
    borrow::Borrow,
    collections::{BTreeMap, btree_map},
    ops::Index,
};

use serde_core::{Deserialize, Deserializer, de::Error};

use super::{Word, value::Value};

/// A map that iterates in key order. The `BTreeMap` holds only indices, so it is compiled once and not for each `T`.
pub struct Table<T> {
    positions: BTreeMap<Word, usize>,
    values: Vec<T>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { positions: BTreeMap::new(), values: Vec::new() }
    }
}

impl<T> Table<T> {
    /// Adds an entry. The key must not be in the table yet.
    pub(super) fn push(&mut self, key: Word, value: T) {
        self.positions.insert(key, self.values.len());
        self.values.push(value);
    }

    pub fn get_key_value(&self, key: &str) -> Option<(&Word, &T)> {
        let (key, position) = self.positions.get_key_value(key)?;
        Some((key, &self.values[*position]))
    }

    pub fn get(&self, key: &str) -> Option<&T> {
        Some(self.get_key_value(key)?.1)
    }

    pub fn contains_key(&self, key: &str) -> bool {
        self.positions.contains_key(key)
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn iter(&self) -> Iter<'_, T> {
        Iter { positions: self.positions.iter(), values: &self.values }
    }

    pub fn keys(&self) -> btree_map::Keys<'_, Word, usize> {
        self.positions.keys()
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.iter().map(|(_, value)| value)
    }
}

impl<T, K: Borrow<str> + ?Sized> Index<&K> for Table<T> {
    type Output = T;

    fn index(&self, key: &K) -> &T {
        &self.values[self.positions[key.borrow()]]
    }
}

pub struct Iter<'t, T> {
    positions: btree_map::Iter<'t, Word, usize>,
    values: &'t [T],
}

impl<'t, T> Iterator for Iter<'t, T> {
    type Item = (&'t Word, &'t T);

    fn next(&mut self) -> Option<Self::Item> {
        let (key, position) = self.positions.next()?;
        Some((key, &self.values[*position]))
    }
}

impl<'t, T> IntoIterator for &'t Table<T> {
    type Item = (&'t Word, &'t T);
    type IntoIter = Iter<'t, T>;

    fn into_iter(self) -> Iter<'t, T> {
        self.iter()
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Table<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut table = Self::default();
        match Value::deserialize(deserializer)? {
            Value::Plain(written) => return Err(Error::invalid_type(written.unexpected(), &"a table")),
            Value::Table(pairs) => pairs.into_iter().for_each(|(key, value)| table.push(key, value)),
        }
        Ok(table)
    }
}
