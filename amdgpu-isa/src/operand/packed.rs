//! Immediates with named parts, which each generation packs in its own way.
//!
//! Such a value records its *dialect*: which generation's packing it uses. Encoding it for another generation moves
//! each part to that generation's field, and renumbers each symbol.

use core::fmt;

use crate::{
    isa::{Detail, Field, Generation, Part, Style, Symbol, Syntax, SyntaxId},
    target::{Target, symbol_for},
};

/// The packing that a value uses: one generation's, or one of the constants below.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Dialect(pub u8);

impl Dialect {
    /// A plain number, which every target encodes unchanged.
    pub const RAW: Self = Self(0);
    /// A packing that belongs to no generation. Each part is in its `portable` field, and a symbol is its id plus one.
    pub const PORTABLE: Self = Self(u8::MAX);
    /// `FILLED` and `UNFILLED` record that a decoded instruction's unused fields held the filler, or zero, where the
    /// target would write the other. They can use the dialect because an instruction with a filler has no immediate.
    pub const FILLED: Self = Self(u8::MAX - 1);
    pub const UNFILLED: Self = Self(u8::MAX - 2);

    /// Whether an instruction's unused fields get the filler.
    #[inline(always)]
    pub const fn is_filled(self, target: &Target) -> bool {
        (self.0 == Self::FILLED.0) | target.fills & (self.0 != Self::UNFILLED.0)
    }

    #[inline(always)]
    pub const fn of(generation: Generation) -> Self {
        Self(generation as u8 + 1)
    }
}

/// An immediate with named parts, such as the counters of a wait.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Packed {
    pub(crate) syntax: SyntaxId,
    pub(crate) dialect: Dialect,
    pub(crate) bits: u32,
}

impl Packed {
    /// Returns a portable value with every part at its default.
    pub(super) const fn portable(id: SyntaxId, syntax: &Syntax) -> Self {
        let mut bits = 0;
        each!(part in syntax.parts => { bits |= spread(&part.portable, default(syntax, part)) });
        Self { syntax: id, dialect: Dialect::PORTABLE, bits }
    }

    /// Sets a part. A number that is too large for every generation is clamped to one that is still too large, so that
    /// the encoding error can name the part.
    pub(super) const fn with_part(self, part: &Part, value: u32) -> Self {
        let (stored, room) = (value.wrapping_sub(part.first as u32), part.portable.room() as u32);
        let stored = if part.symbols.is_empty() && stored > room / 2 { room / 2 + 1 } else { stored };
        Self { bits: self.bits & !spread(&part.portable, room) | spread(&part.portable, stored), ..self }
    }

    /// The value of the part at `index` on the target, as it is written in assembly.
    pub(crate) fn part(self, index: usize, target: Target) -> Option<u32> {
        let part = self.syntax.get().parts.get(index)?;
        Some(part.field(&target)?.of(self.bits_for(target)?) + u32::from(part.first))
    }

    /// The immediate as the target encodes it. `None` if a part does not fit, or if the target lacks a symbol.
    pub const fn bits_for(self, target: Target) -> Option<u32> {
        translate(self.syntax.get(), self.bits, self.dialect, &target)
    }
}

impl fmt::Debug for Packed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}({:#x})", self.syntax.get().name, self.bits)
    }
}

pub(crate) const fn spread(field: &Field, value: u32) -> u32 {
    field.in_word(value)
}

/// Whether the parts are wait counters. An omitted counter is all ones, which waits for nothing.
const fn counts(syntax: &Syntax) -> bool {
    matches!(syntax.style, Style::Counters | Style::Dependencies)
}

const fn default(syntax: &Syntax, part: &Part) -> u32 {
    if counts(syntax) { part.portable.room() as u32 } else { (part.default - part.first) as u32 }
}

/// Converts `bits` from `dialect` to the target's packing.
pub(crate) const fn translate(syntax: &Syntax, bits: u32, dialect: Dialect, target: &Target) -> Option<u32> {
    if matches!(dialect, Dialect::RAW | Dialect::FILLED | Dialect::UNFILLED)
        || dialect.0 == Dialect::of(target.generation()).0
        || !syntax.has_dialects()
    {
        return Some(bits);
    }
    let source = if dialect.0 == Dialect::PORTABLE.0 { None } else { Some(Generation::ALL[dialect.0 as usize - 1]) };
    if let Style::BufferFormat = syntax.style {
        let (data, numeric) = some!(split_format(syntax, bits, source));
        return join_format(syntax, data, numeric, target);
    }
    let portable = match source {
        Some(source) => some!(to_portable(syntax, bits, source)),
        None => bits,
    };
    from_portable(syntax, portable, target)
}

/// The first numeric part that is too large for the target, and the most that its field holds.
pub(crate) const fn unfit_part(
    syntax: &'static Syntax,
    bits: u32,
    dialect: Dialect,
    target: &Target,
) -> Option<(&'static Part, u16)> {
    let portable = match dialect {
        Dialect::PORTABLE => bits,
        Dialect(number) => some!(to_portable(syntax, bits, Generation::ALL[number as usize - 1])),
    };
    each!(part in syntax.parts => {
        let (value, Some(field)) = (part.portable.of(portable), part.field(target)) else { continue };
        if part.symbols.is_empty() && value != default(syntax, part) && value as u64 > field.room() {
            return Some((part, field.room() as u16));
        }
    });
    None
}

const fn to_portable(syntax: &Syntax, bits: u32, source: Generation) -> Option<u32> {
    let (mut portable, mut unread) = (0, bits);
    let first = syntax.parts[0].fields[source as usize].of(bits);
    each!(index, part in syntax.parts => {
        let field = &part.fields[source as usize];
        let (value, room) = (field.of(bits), field.room() as u32);
        unread &= !spread(field, room);
        let value = if field.is_empty() || counts(syntax) && value == room {
            default(syntax, part)
        } else if part.symbols.is_empty() || index > 0 && value == 0 {
            value
        } else {
            some!(symbol_on(part.symbols, source, value, first)).id as u32 + 1
        };
        portable |= spread(&part.portable, value);
    });
    // Ignore the unused bits of a wait, because compilers differ in how they set them.
    if unread == 0 || counts(syntax) { Some(portable) } else { None }
}

const fn symbol_on(symbols: &[Symbol], generation: Generation, number: u32, context: u32) -> Option<&Symbol> {
    each!(symbol in symbols => {
        if symbol.number as u32 == number && symbol.generations & generation.bit() != 0 && symbol.goes_with(context) {
            return Some(symbol);
        }
    });
    None
}

const fn from_portable(syntax: &Syntax, portable: u32, target: &Target) -> Option<u32> {
    let (mut bits, mut first) = (0, 0);
    each!(index, part in syntax.parts => {
        let mut value = part.portable.of(portable);
        let is_default = value == default(syntax, part);
        let Some(field) = part.field(target) else {
            if is_default { continue } else { return None }
        };
        if is_default && counts(syntax) {
            value = field.room() as u32;
        } else if value > 0 && !part.symbols.is_empty() {
            value = some!(number_of(part.symbols, value as u8 - 1, first, target));
        }
        if value > field.room() as u32 {
            return None;
        }
        first = if index == 0 { value } else { first };
        bits |= spread(field, value);
    });
    Some(bits)
}

const fn number_of(symbols: &[Symbol], id: u8, context: u32, target: &Target) -> Option<u32> {
    each!(symbol in symbols => {
        if symbol.id == id && symbol.is_on(target) && symbol.goes_with(context) {
            return Some(symbol.number as u32);
        }
    });
    None
}

/// A portable buffer format has its data format in the low four bits, and its numeric format above.
pub(crate) const PORTABLE_NUMERIC_SHIFT: u32 = 4;

const fn split_format(syntax: &Syntax, bits: u32, source: Option<Generation>) -> Option<(u32, u32)> {
    let Some(source) = source else {
        return Some((bits & ((1 << PORTABLE_NUMERIC_SHIFT) - 1), bits >> PORTABLE_NUMERIC_SHIFT));
    };
    let [data, numeric, unified] = syntax.parts else { return None };
    if unified.fields[source as usize].is_empty() {
        return Some((data.fields[source as usize].of(bits), numeric.fields[source as usize].of(bits)));
    }
    match some!(symbol_on(unified.symbols, source, bits, 0)).detail {
        Detail::Split { data, numeric } => Some((data as u32, numeric as u32)),
        _ => None,
    }
}

/// The target's number for a data format and a numeric format.
pub(crate) const fn join_format(syntax: &Syntax, data: u32, numeric: u32, target: &Target) -> Option<u32> {
    let [data_part, numeric_part, unified] = syntax.parts else { return None };
    if let (Some(data_field), Some(numeric_field)) = (data_part.field(target), numeric_part.field(target)) {
        some!(symbol_for(numeric_part.symbols, target, numeric, None));
        return Some(spread(data_field, data) | spread(numeric_field, numeric));
    }
    each!(symbol in unified.symbols => {
        if let Detail::Split { data: its_data, numeric: its_numeric } = symbol.detail
            && its_data as u32 == data
            && its_numeric as u32 == numeric
            && symbol.is_on(target)
        {
            return Some(symbol.number as u32);
        }
    });
    None
}
