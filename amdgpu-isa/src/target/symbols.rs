//! Which symbols, and which parts of a packed immediate, a target has.

use super::Target;
use crate::isa::{Detail, Field, Part, Symbol};

impl Part {
    pub const fn field(&self, target: &Target) -> Option<&Field> {
        let field = &self.fields[target.generation() as usize];
        if field.is_empty() || !target.meets(self.requires) { None } else { Some(field) }
    }
}

impl Symbol {
    pub const fn is_on(&self, target: &Target) -> bool {
        self.generations & target.generation().bit() != 0 && target.meets(self.requires)
    }
}

/// The symbol that `value` prints as.
#[inline(always)]
pub(crate) const fn symbol_for(
    symbols: &'static [Symbol],
    target: &Target,
    value: u32,
    context: Option<u32>,
) -> Option<&'static Symbol> {
    // Most lists are sorted by number with no gaps, so try `value` as an index before searching.
    if let Some((_, [symbol, ..])) = symbols.split_at_checked(value as usize)
        && symbol.number as u32 == value
        && symbol.printed
        && matches!(symbol.detail, Detail::None)
        && symbol.is_on(target)
    {
        return Some(symbol);
    }
    search(symbols, target, value, context)
}

#[inline(never)]
const fn search(
    symbols: &'static [Symbol],
    target: &Target,
    value: u32,
    context: Option<u32>,
) -> Option<&'static Symbol> {
    each!(symbol in symbols => {
        let fits = match context {
            Some(context) => symbol.goes_with(context),
            None => true,
        };
        if symbol.covers(value) && symbol.printed && fits && symbol.is_on(target) {
            return Some(symbol);
        }
    });
    None
}
