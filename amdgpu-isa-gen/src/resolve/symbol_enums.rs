//! The Rust enums that are generated for tables of symbols.

use super::{Isa, Symbol};
use crate::{case::camel_text, load::Word};

pub struct SymbolEnum<'i> {
    pub rust: &'i Word,
    /// The tables whose symbols are the variants. Tables with the same `rust` name share one enum.
    pub tables: Vec<&'i str>,
    pub variants: Vec<(&'i Symbol, String)>,
}

impl Isa<'_> {
    pub fn symbol_enums(&self) -> Vec<SymbolEnum<'_>> {
        let mut uses = Vec::new();
        for syntax in &self.syntaxes {
            let parts = syntax.parts.iter().map(|part| (&part.entry.rust, &part.entry.symbols));
            for (rust, table) in parts.chain([(&syntax.entry.rust, &syntax.entry.symbols)]) {
                uses.extend(rust.as_ref().zip(table.as_ref()));
            }
        }
        let mut enums: Vec<SymbolEnum> = Vec::new();
        for &(rust, _) in &uses {
            if enums.iter().any(|known| known.rust == rust) {
                continue;
            }
            let (mut tables, mut symbols) = (Vec::new(), Vec::new());
            for (name, table) in self.symbols.iter().filter(|(name, _)| uses.contains(&(rust, name))) {
                tables.push(name.text.as_str());
                symbols.extend(table);
            }
            let prefix = common_prefix(&symbols);
            let variants = symbols.into_iter().map(|symbol| (symbol, variant(symbol, prefix))).collect();
            enums.push(SymbolEnum { rust, tables, variants });
        }
        enums
    }
}

fn variant(symbol: &Symbol, prefix: usize) -> String {
    match (&symbol.rust, camel_text(&symbol.key[prefix..])) {
        (Some(rust), _) => rust.text.clone(),
        (None, derived) if derived.starts_with(|it: char| it.is_ascii_digit()) => format!("Bits{derived}"),
        (None, derived) => derived,
    }
}

/// Returns the length of the prefix of whole words that all keys share, such as `HW_REG_`.
fn common_prefix(symbols: &[&Symbol]) -> usize {
    let Some(first) = symbols.first() else { return 0 };
    let ends = first.key.match_indices('_').map(|(at, _)| at + 1);
    ends.take_while(|&end| symbols.iter().all(|symbol| symbol.key.starts_with(&first.key[..end]))).last().unwrap_or(0)
}
