//! How immediates and modifier values are written, and which values have names.
#![allow(dead_code, reason = "much of this serves only the `text` feature, or some generations")]

use super::{Field, GENERATIONS, Generations, RequirementId, SYMBOL_NAMES, SYNTAXES, SyntaxId};

pub(crate) struct Syntax {
    pub name: &'static str,
    pub style: Style,
    pub symbols: &'static [Symbol],
    pub parts: &'static [Part],
}

impl SyntaxId {
    #[inline(always)]
    pub(crate) const fn get(self) -> &'static Syntax {
        SYNTAXES[self as usize]
    }
}

impl Syntax {
    /// Whether generations differ in how they pack the parts or number the symbols. Each such packing is a *dialect*.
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
    /// A value that the instruction stores, but that is neither printed nor parsed.
    Unwritten,
    Decimal,
    /// A decimal modifier that can also be written with the name of its syntax.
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

/// The name of a part or a symbol, as a range of `SYMBOL_NAMES`. Unlike a `&str`, it links the text into the program
/// only if the program reads it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Name {
    pub start: u32,
    pub len: u16,
}

impl Name {
    #[inline]
    pub const fn get(self) -> &'static str {
        SYMBOL_NAMES.split_at(self.start as usize).1.split_at(self.len as usize).0
    }

    /// Compares the lengths first, which rejects most names without reading their text.
    #[inline]
    pub fn is(self, text: &str) -> bool {
        usize::from(self.len) == text.len() && self.get() == text
    }
}

/// A field of a packed immediate.
pub(crate) struct Part {
    pub name: Name,
    pub symbols: &'static [Symbol],
    /// The written value that is encoded as 0.
    pub first: u8,
    pub default: u8,
    pub requires: RequirementId,
    /// The part's field on each generation. The field is empty on a generation that lacks the part.
    pub fields: [Field; GENERATIONS.len()],
    /// The bit mask of each of `fields`.
    pub masks: [u32; GENERATIONS.len()],
    /// The part's field in the portable packing, which is independent of the generation.
    pub portable: Field,
}

pub(crate) struct Symbol {
    pub name: Name,
    pub number: u16,
    /// Identifies the symbol's meaning. It is the same for all aliases, and on every generation.
    pub id: u8,
    /// This is the name that is printed, and not an alias.
    pub printed: bool,
    pub generations: Generations,
    pub requires: RequirementId,
    pub detail: Detail,
}

impl Symbol {
    /// Whether `value` can be written with this symbol, possibly with an argument.
    pub const fn covers(&self, value: u32) -> bool {
        let above = value.wrapping_sub(self.number as u32);
        match self.detail {
            Detail::Argument { min, max, .. } => min as u32 <= above && above <= max as u32,
            Detail::Lanes(lanes) => above < (lanes as u32).pow(lanes as u32),
            _ => above == 0,
        }
    }

    /// Whether the symbol is valid with `context`, which is the scope for a hint, or the message for an operation.
    pub const fn goes_with(&self, context: u32) -> bool {
        match self.detail {
            Detail::Scopes(set) | Detail::Operation { messages: set, .. } => context < 32 && set >> context & 1 != 0,
            _ => true,
        }
    }
}

/// Extra data that some styles need about a symbol. `spec/symbols.toml` explains each variant.
#[derive(Clone, Copy)]
pub(crate) enum Detail {
    None,
    Operation {
        messages: u32,
        stream: bool,
    },
    Dim {
        coordinates: u8,
        gradients: u8,
        msaa: bool,
    },
    Split {
        data: u8,
        numeric: u8,
    },
    Scopes(u32),
    Argument {
        min: u8,
        max: u8,
        wide: bool,
    },
    Lanes(u8),
    /// A mode, and the fields of its arguments, each as its lowest bit and its width.
    Swizzle(SwizzleMode, [(u8, u8); 4]),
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
