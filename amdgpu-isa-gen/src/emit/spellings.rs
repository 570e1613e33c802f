//! Emits the text of each mnemonic, and the hash table in which the parser looks mnemonics up.

use std::collections::HashMap;

use super::{
    code::{Code, filled},
    targets::GenerationSets,
};
use crate::{
    order::sort_by_key,
    resolve::{Isa, ShapeList},
};

/// Every distinct mnemonic. The ID of an opcode's own name equals the opcode's index.
pub struct Mnemonics {
    names: Vec<String>,
    ids: HashMap<String, usize>,
}

impl Mnemonics {
    pub fn new(isa: &Isa) -> Self {
        let mut mnemonics = Self { names: Vec::new(), ids: HashMap::new() };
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

    /// Emits one string and a table of offsets, which take half the space of a `&str` for each name.
    pub fn emit(&self) -> Code {
        let (mut text, mut starts, mut end) =
            (String::from("pub(crate) static MNEMONICS: &str = \"\\\n"), Vec::new(), 0);
        for name in &self.names {
            text += &format!("    {} \\\n", name.escape_default());
            starts.push(end.to_string());
            end += name.len() + 1;
        }
        starts.push(end.to_string());
        Code(text + "\";\n").table("pub(crate) static MNEMONIC_STARTS: &[u32]", &filled(&starts, 1))
    }
}

const BUCKET_BITS: u32 = 13;

/// Hashes a mnemonic. This must match the hash in the runtime's `text::mnemonic`.
fn bucket(name: &str) -> usize {
    let last = name.len().saturating_sub(8);
    let hash = [0, last / 2, last].into_iter().fold(0u64, |hash, at| {
        let word = name.bytes().skip(at).take(8).fold(0, |word, byte| word >> 8 | u64::from(byte) << 56);
        (hash.rotate_left(23) ^ (word | 0x2020_2020_2020_2020)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    });
    (hash >> (64 - BUCKET_BITS)) as usize
}

pub fn emit(isa: &Isa, mnemonics: &mut Mnemonics) -> Code {
    let prefixes: Vec<_> = isa.shape_lists.iter().map(|list| prefixes(isa, list)).collect();
    let mut spellings = Vec::new();
    for (index, operation) in isa.operations.iter().enumerate() {
        // The generations on which each spelling means this opcode.
        let mut own: Vec<(String, bool, u32)> = Vec::new();
        for (generation, variant) in operation.variants.iter().enumerate() {
            let Some(variant) = variant else { continue };
            for prefix in &prefixes[variant.shapes] {
                // Half of a pair has no aliases.
                let aliases = variant.aliases.iter().filter(|_| prefix.is_none());
                for name in [variant.mnemonic].into_iter().chain(aliases) {
                    let stem = name.split_once('_').map_or(&**name, |(_, stem)| stem);
                    let text = prefix.map_or_else(|| name.text.clone(), |prefix| format!("{prefix}{stem}"));
                    match own.iter_mut().find(|known| known.0 == text && known.1 == prefix.is_some()) {
                        Some(known) => known.2 |= 1 << generation,
                        None => own.push((text, prefix.is_some(), 1 << generation)),
                    }
                }
            }
        }
        spellings.extend(own.into_iter().map(|(text, is_dual, set)| (bucket(&text), text, index, is_dual, set)));
    }
    sort_by_key(&mut spellings, |spelling| spelling.0);

    let (mut starts, mut entries, mut sets) = (Vec::new(), Vec::new(), GenerationSets::default());
    for (bucket, text, operation, is_dual, generations) in &spellings {
        starts.resize(bucket + 1, entries.len().to_string());
        let (name, opcode) = (mnemonics.id(text), &isa.operations[*operation].opcode);
        entries.push(format!("Spelling({name}, Opcode::{opcode}, {is_dual}, {})", sets.text(isa, *generations)));
    }
    starts.resize((1 << BUCKET_BITS) + 1, entries.len().to_string());
    Code(format!("pub(crate) const BUCKET_BITS: u32 = {BUCKET_BITS};\n"))
        .table("pub(crate) static BUCKET_STARTS: &[u16]", &filled(&starts, 1))
        .table("pub(crate) static SPELLINGS: &[Spelling]", &entries)
}

/// Returns the mnemonic prefix of each of the list's dual-issue forms, and `None` if it has any other form.
fn prefixes<'s>(isa: &Isa<'s>, list: &ShapeList) -> Vec<Option<&'s str>> {
    let mut prefixes = Vec::new();
    for prefix in list.shapes.iter().map(|shape| isa.spec.forms[shape.form].dual.as_deref()) {
        if !prefixes.contains(&prefix) {
            prefixes.push(prefix);
        }
    }
    prefixes
}
