//! Emits each distinct value once, under a readable name.

use std::{collections::HashMap, hash::Hash};

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::names::{camel_text, doc, ident, upper_text};

/// Distinct values in the order in which they were met.
pub struct Pool<K> {
    positions: HashMap<K, usize>,
    uses_of_name: HashMap<String, usize>,
    entries: Vec<(Ident, TokenStream)>,
    case: fn(&str) -> String,
}

impl<K: Hash + Eq + Clone> Pool<K> {
    /// A pool for [`Self::table`]. Its first entry, `None`, keeps it from being empty.
    pub fn of_ids(none: K, value: TokenStream) -> Self {
        let mut pool = Self { case: camel_text, ..Self::of_constants() };
        pool.add(&none, || ("none".into(), value));
        pool
    }

    /// A pool for [`Self::constants`].
    pub fn of_constants() -> Self {
        Self { positions: HashMap::new(), uses_of_name: HashMap::new(), entries: Vec::new(), case: upper_text }
    }

    /// `describe` gives a name to start from and the value, and is called only for a new key.
    pub fn add(&mut self, key: &K, describe: impl FnOnce() -> (String, TokenStream)) -> Ident {
        if let Some(&position) = self.positions.get(key) {
            return self.entries[position].0.clone();
        }
        let (name, value) = describe();
        let name = (self.case)(&name);
        let uses = self.uses_of_name.entry(name.clone()).or_default();
        *uses += 1;
        // No name from the spec has two underscores in a row.
        let name = ident(&if *uses == 1 { name } else { format!("{name}__{uses}") });
        self.positions.insert(key.clone(), self.entries.len());
        self.entries.push((name.clone(), value));
        name
    }

    pub fn constants(&self, r#type: TokenStream) -> TokenStream {
        self.entries.iter().map(|(name, value)| quote!(const #name: #r#type = #value;)).collect()
    }

    /// An enum of the names, whose `get` gives the value. An id is two bytes where a reference would
    /// be eight and a relocation.
    pub fn table(&self, id: &str, r#type: TokenStream) -> TokenStream {
        let (id, names) = (ident(id), self.entries.iter().map(|(name, _)| name));
        let values = self.entries.iter().map(|(name, value)| {
            let name = doc(&name.to_string());
            quote!(#name #value)
        });
        quote! {
            #[derive(Clone, Copy)]
            pub(crate) enum #id { #(#names),* }

            impl #id {
                #[inline(always)]
                pub(crate) const fn get(self) -> &'static #r#type {
                    &Self::ALL[self as usize]
                }

                const ALL: &[#r#type] = &[#(#values),*];
            }
        }
    }
}
