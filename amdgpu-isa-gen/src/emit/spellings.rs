//! Mnemonics: the text of each, and the parser's index of them.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::quote;

use super::{
    names::{camel, number},
    targets::generation_set,
};
use crate::resolve::Isa;

/// Every distinct name. An opcode's own name has the opcode's number.
pub struct Mnemonics {
    names: Vec<String>,
    ids: BTreeMap<String, usize>,
}

impl Mnemonics {
    pub fn new(isa: &Isa) -> Self {
        let mut mnemonics = Self { names: Vec::new(), ids: BTreeMap::new() };
        for operation in &isa.operations {
            mnemonics.id(operation.key);
        }
        mnemonics
    }

    pub fn id(&mut self, name: &str) -> usize {
        *self.ids.entry(name.into()).or_insert_with(|| {
            self.names.push(name.into());
            self.names.len() - 1
        })
    }

    /// One string and its offsets take half the room of a `&str` each.
    pub fn emit(&self) -> TokenStream {
        let text: String = self.names.iter().map(|name| format!("{name} ")).collect();
        let ends = self.names.iter().scan(0, |end, name| {
            *end += name.len() + 1;
            Some(number(*end))
        });
        quote! {
            pub(crate) const MNEMONICS: &str = #text;
            pub(crate) const MNEMONIC_STARTS: &[u32] = &[0, #(#ends),*];
        }
    }
}

const BUCKET_BITS: u32 = 12;

/// The runtime's `text::mnemonic` hashes the same way.
fn bucket(name: &str) -> usize {
    let hash = name.as_bytes().chunks(8).fold(0u64, |hash, chunk| {
        let word = chunk.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte));
        (hash.rotate_left(23) ^ (word | 0x2020_2020_2020_2020)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    });
    (hash >> (64 - BUCKET_BITS)) as usize
}

pub fn emit(isa: &Isa, mnemonics: &mut Mnemonics) -> TokenStream {
    // The generations on which each spelling means each opcode.
    let mut spellings = BTreeMap::<_, Vec<usize>>::new();
    for (index, operation) in isa.operations.iter().enumerate() {
        for (generation, variant) in operation.variants.iter().enumerate() {
            let Some(variant) = variant else { continue };
            let mut prefixes: Vec<_> = isa.shape_lists[variant.shapes]
                .shapes
                .iter()
                .map(|it| isa.spec.forms[it.form].dual.as_deref())
                .collect();
            prefixes.sort();
            prefixes.dedup();
            for prefix in &prefixes {
                // Half of a pair has no aliases.
                let aliases = variant.aliases.iter().filter(|_| prefix.is_none());
                for name in [variant.mnemonic].into_iter().chain(aliases) {
                    let stem = name.split_once('_').map_or(&**name, |(_, stem)| stem);
                    let text = prefix.map_or_else(|| name.text.clone(), |prefix| format!("{prefix}{stem}"));
                    spellings.entry((bucket(&text), text, index, prefix.is_some())).or_default().push(generation);
                }
            }
        }
    }
    let mut starts = vec![0; (1 << BUCKET_BITS) + 1];
    for (bucket, ..) in spellings.keys() {
        starts[bucket + 1] += 1;
    }
    let starts = starts.iter().scan(0, |sum, count| {
        *sum += count;
        Some(number(*sum))
    });
    let entries = spellings.iter().map(|((_, text, operation, is_dual), generations)| {
        let (name, opcode) = (number(mnemonics.id(text)), camel(isa.operations[*operation].key));
        let generations = generation_set(isa, generations);
        quote!(Spelling(#name, Opcode::#opcode, #is_dual, #generations))
    });
    let bits = number(BUCKET_BITS);
    quote! {
        pub(crate) const BUCKET_BITS: u32 = #bits;
        pub(crate) const BUCKET_STARTS: &[u16] = &[#(#starts),*];
        pub(crate) const SPELLINGS: &[Spelling] = &[#(#entries),*];
    }
}
