//! Emits each distinct value once, under a readable name.

use std::{collections::HashMap, hash::Hash};

use proc_macro2::{Ident, TokenStream};

use super::{
    code::{Code, block, filled, line},
    names::ident,
};
use crate::case::{camel_text, upper_text};

/// Distinct values in the order in which they were met.
pub struct Pool<K> {
    positions: HashMap<K, usize>,
    entries: Entries,
}

/// The part of a pool that is compiled once.
struct Entries {
    uses_of_name: HashMap<String, usize>,
    names: Vec<String>,
    values: Vec<String>,
    case: fn(&str) -> String,
}

impl<K: Hash + Eq + Clone> Pool<K> {
    /// A pool for a table. Its first entry, `None`, keeps it from being empty.
    pub fn of_ids(none: K, value: &str) -> Self {
        let mut pool = Self::of_constants();
        pool.entries.case = camel_text;
        pool.positions.insert(none, pool.entries.push("none", value.into()));
        pool
    }

    /// A pool for [`Self::constants`].
    pub fn of_constants() -> Self {
        let entries = Entries { uses_of_name: HashMap::new(), names: Vec::new(), values: Vec::new(), case: upper_text };
        Self { positions: HashMap::new(), entries }
    }

    /// `describe` gives a name and the value, and is called only for a new key.
    pub fn add(&mut self, key: &K, describe: impl FnOnce() -> (String, TokenStream)) -> Ident {
        ident(self.add_text(key, || {
            let (name, value) = describe();
            (name, line(value))
        }))
    }

    /// As [`Self::add`], for a value that is already text.
    pub fn add_text(&mut self, key: &K, describe: impl FnOnce() -> (String, String)) -> &str {
        if let Some(&position) = self.positions.get(key) {
            return &self.entries.names[position];
        }
        let (name, value) = describe();
        let position = self.entries.push(&name, value);
        self.positions.insert(key.clone(), position);
        &self.entries.names[position]
    }

    /// Replaces the value that was added last, for one that has its own name in it.
    pub fn set_latest(&mut self, value: String) {
        self.entries.values.pop();
        self.entries.values.push(value);
    }

    pub fn constants(&self, r#type: &str) -> Code {
        self.entries.constants(r#type)
    }

    /// An enum of the names, whose `get` gives the value. An id is two bytes where a reference would
    /// be eight and a relocation, and needs no bounds check.
    pub fn table(&self, id: &str, r#type: &str) -> Code {
        self.entries.table(id, r#type, "table", "")
    }

    /// As [`Self::table`], with a `folded` that the optimizer can see through from another crate.
    pub fn foldable_table(&self, id: &str, r#type: &str) -> Code {
        self.entries.table(id, r#type, "foldable_table", "")
    }

    /// As [`Self::table`], with each value on its own, so that a program can link one without the others.
    pub fn table_of_references(&self, id: &str, r#type: &str) -> Code {
        self.entries.table(id, r#type, "table_of_references", "&")
    }
}

impl Entries {
    fn push(&mut self, name: &str, value: String) -> usize {
        let name = (self.case)(name);
        let uses = self.uses_of_name.entry(name.clone()).or_default();
        *uses += 1;
        // Names come from instructions, so only an overlay's can clash. Neither case has two underscores in a row.
        self.names.push(if *uses == 1 { name } else { format!("{name}__{uses}") });
        self.values.push(value);
        self.names.len() - 1
    }

    fn constants(&self, r#type: &str) -> Code {
        let constant = |(name, value)| format!("pub(crate) const {name}: {type} = {value};\n");
        Code(self.names.iter().zip(&self.values).map(constant).collect())
    }

    /// `kind` is the runtime's macro that gives the id its methods.
    fn table(&self, id: &str, r#type: &str, kind: &str, reference: &str) -> Code {
        let row = |(name, value)| format!("// {name}\n{reference}{value}");
        let rows: Vec<_> = self.names.iter().zip(&self.values).map(row).collect();
        let (all, count) = (format!("BY_{}", id.to_ascii_uppercase()), rows.len());
        let (item, borrow) = if kind == "foldable_table" { ("const", "&") } else { ("static", "") };
        Code(format!(
            "{}\n{kind}!({id}, {type}, {all}, {count});\n\npub(crate) {item} {all}: {borrow}[{reference}{type}; {count}] = {borrow}{};\n",
            ids(id, &self.names),
            block('[', &rows, ']'),
        ))
    }
}

/// An enum that only names things.
pub fn ids(name: &str, variants: &[String]) -> String {
    format!("#[derive(Clone, Copy)]\npub(crate) enum {name} {}\n", block('{', &filled(variants, 1), '}'))
}
