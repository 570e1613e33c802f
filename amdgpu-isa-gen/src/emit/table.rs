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
    /// A pool for [`Self::table`]. Its first entry, `None`, keeps it from being empty.
    pub fn of_ids(none: K, value: TokenStream) -> Self {
        let mut pool = Self::of_constants();
        pool.entries.case = camel_text;
        pool.positions.insert(none, pool.entries.push("none", line(value)));
        pool
    }

    /// A pool for [`Self::constants`].
    pub fn of_constants() -> Self {
        let entries = Entries { uses_of_name: HashMap::new(), names: Vec::new(), values: Vec::new(), case: upper_text };
        Self { positions: HashMap::new(), entries }
    }

    /// `describe` gives a name to start from and the value, and is called only for a new key.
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

    pub fn constants(&self, r#type: TokenStream) -> Code {
        self.entries.constants(&line(r#type))
    }

    /// An enum of the names, whose `get` gives the value. An id is two bytes where a reference would
    /// be eight and a relocation.
    pub fn table(&self, id: &str, r#type: TokenStream) -> Code {
        self.entries.table(id, r#type, "static")
    }

    /// As [`Self::table`], for values that the optimizer must be able to read from another crate.
    pub fn foldable_table(&self, id: &str, r#type: TokenStream) -> Code {
        self.entries.table(id, r#type, "const")
    }
}

impl Entries {
    fn push(&mut self, name: &str, value: String) -> usize {
        let name = (self.case)(name);
        let uses = self.uses_of_name.entry(name.clone()).or_default();
        *uses += 1;
        // Neither case has two underscores in a row.
        self.names.push(if *uses == 1 { name } else { format!("{name}__{uses}") });
        self.values.push(value);
        self.names.len() - 1
    }

    fn constants(&self, r#type: &str) -> Code {
        let constant = |(name, value)| format!("const {name}: {type} = {value};\n");
        Code(self.names.iter().zip(&self.values).map(constant).collect())
    }

    fn table(&self, name: &str, r#type: TokenStream, item: &str) -> Code {
        let variants = block('{', &filled(&self.names, 1), '}');
        let rows: Vec<_> = self.names.iter().zip(&self.values).map(|(name, it)| format!("// {name}\n{it}")).collect();
        let (id, all) = (ident(name), ident(&format!("BY_{}", name.to_ascii_uppercase())));
        Code(format!("#[derive(Clone, Copy)]\npub(crate) enum {name} {variants}\n"))
            .items(quote::quote! {
                impl #id {
                    #[inline(always)]
                    pub(crate) const fn get(self) -> &'static #r#type {
                        &#all[self as usize]
                    }
                }
            })
            .table(&format!("pub(crate) {item} {all}: &[{}; {}]", line(r#type), rows.len()), &rows)
    }
}
