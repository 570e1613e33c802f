//! How immediates and modifier values are written, and which values have names.
#![allow(dead_code, reason = "much of this serves only the `text` feature, or some generations")]

use super::{Field, GENERATIONS, Generations, RequirementId, SYNTAXES, SyntaxId};
use crate::Target;

pub(crate) struct Syntax {
    pub name: &'static str,
    pub style: Style,
    pub symbols: &'static [Symbol],
    pub parts: &'static [Part],
}

impl SyntaxId {
    #[inline]
    pub(crate) const fn get(self) -> &'static Syntax {
        &SYNTAXES[self as usize]
    }
}

impl Syntax {
    /// Whether generations pack its parts, or number its symbols, differently.
    pub const fn has_dialects(&self) -> bool {
        !self.parts.is_empty() && !matches!(self.style, Style::Version)
    }

    /// Whether only values with a name are legal.
    pub const fn needs_symbol(&self) -> bool {
        matches!(self.style, Style::Symbol | Style::Dim | Style::SymbolOrNumber | Style::Hint | Style::Choice)
    }
}

/// The built-in grammars. `spec/syntaxes.toml` pairs them with symbols and parts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    Flag,
    /// A flag that cannot be turned off with `no`.
    Keyword,
    /// It is kept in the instruction, but is neither printed nor parsed.
    Unwritten,
    Decimal,
    /// A decimal modifier that also answers to its syntax's name.
    Aliased,
    Hex,
    SignedHex,
    Small,
    TruthTable,
    Branch,
    Optional,
    Word,
    List,
    Lanes,
    Attribute,
    BoundCtrl,
    Symbol,
    Dim,
    SymbolOrNumber,
    Hint,
    Choice,
    Set,
    Swizzle,
    Version,
    Counters,
    Dependencies,
    Delay,
    Hwreg,
    Sendmsg,
    BufferFormat,
}

/// A field of a packed immediate.
pub(crate) struct Part {
    pub name: &'static str,
    pub symbols: &'static [Symbol],
    /// The number that is stored as 0.
    pub first: u8,
    pub default: u8,
    pub requires: RequirementId,
    /// Empty on a generation that lacks it.
    pub fields: [Field; GENERATIONS.len()],
    /// Its place in a value that belongs to no generation.
    pub portable: Field,
}

impl Part {
    pub const fn field(&self, target: &Target) -> Option<&Field> {
        let field = &self.fields[target.generation() as usize];
        if field.is_empty() || !target.meets(self.requires) { None } else { Some(field) }
    }
}

pub(crate) struct Symbol {
    pub name: &'static str,
    pub number: u16,
    /// The same for every spelling of one meaning, on every generation.
    pub id: u8,
    /// It is not an alias.
    pub printed: bool,
    pub generations: Generations,
    pub requires: RequirementId,
    pub detail: Detail,
}

impl Symbol {
    pub const fn is_on(&self, target: &Target) -> bool {
        self.generations & target.generation().bit() != 0 && target.meets(self.requires)
    }

    /// Whether it spells `value`, perhaps with an argument.
    pub const fn covers(&self, value: u32) -> bool {
        let above = value.wrapping_sub(self.number as u32);
        match self.detail {
            Detail::Argument { min, max, .. } => min as u32 <= above && above <= max as u32,
            Detail::Lanes(lanes) => above < (lanes as u32).pow(lanes as u32),
            _ => above == 0,
        }
    }

    /// Whether it is a name in the context of another value: a hint's scope, or an operation's message.
    pub const fn goes_with(&self, context: u32) -> bool {
        match self.detail {
            Detail::Scopes(set) | Detail::Operation { messages: set, .. } => context < 32 && set >> context & 1 != 0,
            _ => true,
        }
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
    // Most lists are in order of number, with no gaps.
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

/// What some styles need to know about a symbol. `spec/symbols.toml` explains each.
#[derive(Clone, Copy)]
pub(crate) enum Detail {
    None,
    Operation { messages: u32, stream: bool },
    Dim { coordinates: u8, gradients: u8, msaa: bool },
    Split { data: u8, numeric: u8 },
    Scopes(u32),
    Argument { min: u8, max: u8, wide: bool },
    Lanes(u8),
    Swizzle(SwizzleMode),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SwizzleMode {
    Quad,
    Bitmask,
    Swap,
    Reverse,
    Broadcast,
    Fft,
    Rotate,
}

/// Whether every number below `end` has a name, whatever the target and the other modifiers.
pub(crate) const fn symbol_numbers_below(symbols: &[Symbol], end: u16) -> bool {
    let mut named = 0;
    each!(symbol in symbols => {
        let is_everywhere = symbol.generations == super::EVERY_GENERATION && matches!(symbol.requires, RequirementId::None);
        named += (is_everywhere && symbol.printed && symbol.number < end && matches!(symbol.detail, Detail::None)) as u16;
    });
    named == end
}
