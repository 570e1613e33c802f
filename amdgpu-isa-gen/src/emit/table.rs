//! Emits each distinct value once, under a readable name.

use std::{collections::HashMap, hash::Hash};

use proc_macro2::{Ident, TokenStream};

use super::{
    code::{Code, block, filled, line},
    names::ident,
};
use crate::case::{camel_text, upper_text};

/// A set of distinct named values, in the order in which they were added.
pub struct Pool<K> {
    positions: HashMap<K, usize>,
    entries: Entries,
}

/// The part of a pool that does not depend on the key type, and so is compiled only once.
struct Entries {
    uses_of_name: HashMap<String, usize>,
    names: Vec<String>,
    values: Vec<String>,
    case: fn(&str) -> String,
}

impl<K: Hash + Eq + Clone> Pool<K> {
    /// Creates a pool for [`Self::table`]. Its first entry is named `None`, and keeps the table from being empty.
    pub fn of_ids(none: K, value: &str) -> Self {
        let mut pool = Self::of_constants();
        pool.entries.case = camel_text;
        pool.positions.insert(none, pool.entries.push("none", value.into()));
        pool
    }

    /// Creates a pool for [`Self::constants`].
    pub fn of_constants() -> Self {
        let entries = Entries { uses_of_name: HashMap::new(), names: Vec::new(), values: Vec::new(), case: upper_text };
        Self { positions: HashMap::new(), entries }
    }

    /// Returns the name of the key's entry. `describe` returns a name and the value, and is called only for a new key.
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

    /// Replaces the value that was added last. This lets a value refer to its own name.
    pub fn set_latest(&mut self, value: String) {
        self.entries.values.pop();
        self.entries.values.push(value);
    }

    pub fn constants(&self, r#type: &str) -> Code {
        self.entries.constants(r#type)
    }

    /// Emits an ID enum of the names, whose `get` method returns the value. An ID takes two bytes and needs no bounds
    /// check, whereas a reference takes eight bytes and a relocation.
    pub fn table(&self, id: &str, r#type: &str) -> Code {
        self.entries.table(id, r#type, "table", "")
    }

    /// As [`Self::table`], with a `folded` method that the optimizer can constant-fold from another crate.
    pub fn foldable_table(&self, id: &str, r#type: &str) -> Code {
        self.entries.table(id, r#type, "foldable_table", "")
    }

    /// As [`Self::table`], but holds references to the values, so that a program can link one without the others.
    pub fn table_of_references(&self, id: &str, r#type: &str) -> Code {
        self.entries.table(id, r#type, "table_of_references", "&")
    }
}

impl Entries {
    fn push(&mut self, name: &str, value: String) -> usize {
        let name = (self.case)(name);
        let uses = self.uses_of_name.entry(name.clone()).or_default();
        *uses += 1;
        // Names come from instructions, so only an overlay can cause a clash. No converted name contains `__`.
        self.names.push(if *uses == 1 { name } else { format!("{name}__{uses}") });
        self.values.push(value);
        self.names.len() - 1
    }

    fn constants(&self, r#type: &str) -> Code {
        let constant = |(name, value)| format!("pub(crate) const {name}: {type} = {value};\n");
        Code(self.names.iter().zip(&self.values).map(constant).collect())
    }

    /// `kind` names the runtime's macro that defines the ID's methods.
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

/// Emits a fieldless enum with the given variants.
pub fn ids(name: &str, variants: &[String]) -> String {
    format!("#[derive(Clone, Copy)]\npub(crate) enum {name} {}\n", block('{', &filled(variants, 1), '}'))
}
