//! Gives each symbol a unique name that can be written in assembly source.

use anyhow::{Context, Result, ensure};
use object::elf;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lifter;
use crate::code_object::elf::Symbol;
use crate::edit::model::{Named, Place};

/// Lookup tables that map to indices in `Image::symbols`.
#[derive(Default)]
pub struct Names<'a> {
    by_identity: FxHashMap<(&'a [u8], Option<Place>), usize>,
    /// The preferred symbol at each place that has one. A symbol that cannot be preempted wins.
    by_place: FxHashMap<Place, usize>,
}

impl Names<'_> {
    pub fn index_of(&self, symbol: &Symbol) -> Option<usize> {
        self.by_identity.get(&(symbol.name, symbol.place)).copied()
    }

    pub fn at(&self, place: Place) -> Option<usize> {
        self.by_place.get(&place).copied()
    }
}

/// Whether no other object can preempt the symbol, so that its name always refers to this definition.
pub fn is_fixed(symbol: &Symbol) -> bool {
    symbol.binding == elf::STB_LOCAL || symbol.binding == elf::STB_GLOBAL && symbol.visibility != elf::STV_DEFAULT
}

/// Converts a name to text. A quoted name may hold nearly anything, but characters that could control a terminal cannot
/// be escaped in it, so they are rejected.
pub fn as_text(name: &[u8]) -> Result<&str> {
    let is_active = |it: char| it.is_control() || matches!(it, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let text = str::from_utf8(name).ok().filter(|text| !text.is_empty() && !text.contains(is_active));
    text.with_context(|| format!("the name `{}` cannot be written in source", name.escape_ascii()))
}

impl Lifter<'_> {
    pub(super) fn name_symbols(&mut self) -> Result<()> {
        let tables = &self.image.tables;
        let mut symbols = Vec::from_iter(tables.symbols.iter().filter(|symbol| symbol.is_named()));
        symbols.retain(|symbol| match symbol.place {
            Some(place) => self.kept.contains_key(&place.section),
            // The assembler's own variables start with a dot.
            None => symbol.binding != elf::STB_LOCAL || !symbol.name.starts_with(b"."),
        });
        // A linked file may have local symbols with duplicate names. Non-local symbols go first, to keep their names.
        symbols.sort_by_key(|symbol| symbol.binding == elf::STB_LOCAL);

        let mut taken = FxHashSet::default();
        for &symbol in symbols {
            let text = as_text(symbol.name)?;
            let index = self.image.symbols.len();
            let mut name = text.to_owned();
            while name.starts_with(".L") || name == "." || !taken.insert(name.clone()) {
                ensure!(symbol.binding == elf::STB_LOCAL, "the global symbol `{text}` cannot keep its name");
                name = format!("{}.{index}", name.trim_start_matches('.'));
            }
            self.names.by_identity.entry((symbol.name, symbol.place)).or_insert(index);
            if let Some(place) = symbol.place {
                let best = self.names.by_place.entry(place).or_insert(index);
                if *best != index && is_fixed(&symbol) && !is_fixed(&self.image.symbols[*best].symbol) {
                    *best = index;
                }
            }
            let is_in_code = symbol.place.is_some_and(|place| tables.sections[place.section].is_code());
            let is_measured = is_in_code && symbol.size > 0 && symbol.kind != elf::STT_OBJECT;
            self.image.symbols.push(Named { symbol, name, is_measured });
        }
        Ok(())
    }
}
