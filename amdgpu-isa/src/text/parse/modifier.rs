//! Reads a modifier and its value.

use core::ops::Range;

use super::{ParseErrorKind, Parser, Result, mnemonic::Mnemonic};
use crate::{
    isa::{Detail, ModifierPlace, Part, Style, Symbol, Syntax},
    operand::packed::{join_format, spread},
    text::swizzle::{self, Swizzle},
};

/// One occurrence of a modifier in the text.
#[derive(Clone)]
pub(super) struct Mention {
    pub place: &'static ModifierPlace,
    pub value: i64,
    /// The value's symbol, if the text gave the value by name.
    pub symbol: Option<&'static Symbol>,
    pub position: Position,
    pub span: Range<usize>,
}

/// Where a modifier may appear. Older assemblers wrote a buffer's format as numbers, before the last operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Position {
    AfterOperands,
    BeforeLastOperand,
    Either,
}

fn keyword(symbol: &Symbol) -> &'static str {
    symbol.name.get().split_once(':').map_or(symbol.name.get(), |(keyword, _)| keyword)
}

/// Whether `word` is a name or keyword that introduces this modifier.
#[inline]
pub(super) fn answers_to(place: &ModifierPlace, word: &str) -> bool {
    let (name, syntax) = (place.modifier.name(), place.syntax);
    match syntax.style {
        Style::Choice => syntax.symbols.iter().any(|symbol| keyword(symbol) == word),
        Style::Flag => word == name || word.strip_prefix("no") == Some(name),
        Style::Unwritten => false,
        Style::Aliased => word == name || word == syntax.name,
        Style::BufferFormat => syntax.parts.iter().any(|part| part.name.is(word)),
        _ => word == name,
    }
}

impl Parser<'_, '_> {
    /// Reads a modifier. Returns `None` if the next word is not a modifier of any form that the mnemonic allows.
    pub(super) fn modifier(&mut self, mnemonic: &Mnemonic) -> Result<Option<Mention>> {
        let word = self.cursor.word();
        let shapes = self.target.shapes(mnemonic.opcode).iter().filter(|shape| mnemonic.allows(shape));
        let place = shapes.flat_map(|shape| shape.modifiers.get().places).find(|place| answers_to(place, word));
        place.map(|place| self.modifier_value(place, word)).transpose()
    }

    /// Reads a modifier that starts with `word`.
    pub(super) fn modifier_value(&mut self, place: &'static ModifierPlace, word: &str) -> Result<Mention> {
        let start = self.cursor.at;
        self.cursor.advance(word.len());
        let syntax = place.syntax;
        if !matches!(syntax.style, Style::Flag | Style::Keyword | Style::Choice) {
            self.cursor.expect(b':')?;
        }
        let position = match syntax.parts {
            _ if syntax.style != Style::BufferFormat || self.cursor.peek() == b'[' => Position::AfterOperands,
            _ if word != place.modifier.name() => Position::BeforeLastOperand,
            [.., unified] if unified.field(self.target).is_some() => Position::Either,
            _ => Position::AfterOperands,
        };
        let mut symbol = None;
        let value = match syntax.style {
            Style::Flag | Style::Keyword => (word == place.modifier.name()).into(),
            Style::Choice => self.choice(syntax, word, start)?,
            Style::Symbol | Style::SymbolOrNumber if !self.is_at_symbol() => self.cursor.expression()?,
            Style::Symbol | Style::SymbolOrNumber | Style::Dim | Style::Hint => {
                symbol.insert(self.symbol(syntax.symbols)?).number.into()
            }
            Style::List => self.elements(1..=4, 1)?,
            Style::Lanes => self.elements(8..=8, 3)?,
            // Both 0 and 1 set the bit, because older assemblers wrote `bound_ctrl:0` to set it.
            Style::BoundCtrl => self.cursor.expression_in(0..=1)? | 1,
            Style::Swizzle if self.cursor.eat_call(syntax.name) => self.swizzle(syntax)?,
            Style::BufferFormat if word != place.modifier.name() => self.format_numbers(syntax, word, start)?,
            Style::BufferFormat if self.cursor.eat(b'[') => self.format_names(syntax)?,
            _ => self.cursor.expression()?,
        };
        Ok(Mention { place, value, symbol, position, span: self.cursor.since(start) })
    }

    /// Reads a list such as `[a, b, c]`, and packs it with the first element in the lowest bits.
    fn elements(&mut self, count: core::ops::RangeInclusive<u32>, bits: u32) -> Result<i64> {
        self.cursor.expect(b'[')?;
        let mut packed = 0;
        for index in 0..*count.end() {
            if index >= *count.start() && self.cursor.peek() == b']' {
                break;
            } else if index > 0 {
                self.cursor.expect(b',')?;
            }
            packed |= self.cursor.expression_in(0..=(1 << bits) - 1)? << (index * bits);
        }
        self.cursor.expect(b']').map(|()| packed)
    }

    fn choice(&mut self, syntax: &Syntax, word: &str, start: usize) -> Result<i64> {
        let target = self.target;
        let mut spellings = syntax.symbols.iter().filter(|symbol| keyword(symbol) == word && symbol.is_on(target));
        let unknown = ParseErrorKind::UnknownValue { chip: target.chip(), nearest: None };
        let first = spellings.clone().next().ok_or_else(|| self.cursor.error(start, unknown))?;
        if first.name.is(word) && matches!(first.detail, Detail::None) {
            return Ok(first.number.into());
        }
        self.cursor.expect(b':')?;
        let argument = match first.detail {
            Detail::Lanes(lanes) => self.elements(lanes.into()..=lanes.into(), lanes.ilog2())?,
            Detail::Argument { min, max, .. } => self.cursor.expression_in(min.into()..=max.into())?,
            _ => {
                let argument = self.cursor.expression()?;
                let found = spellings
                    .find(|symbol| symbol.name.get()[word.len()..].trim_start_matches(':').parse() == Ok(argument));
                return found.map(|symbol| symbol.number.into()).ok_or_else(|| self.cursor.error(start, unknown));
            }
        };
        Ok(i64::from(first.number) + argument)
    }

    fn swizzle(&mut self, syntax: &Syntax) -> Result<i64> {
        let symbol = self.symbol(syntax.symbols)?;
        self.cursor.expect(b',')?;
        let start = self.cursor.at;
        let arguments = if let [b'"', a, b, c, d, e, b'"', ..] = *self.cursor.rest() {
            self.cursor.advance(7);
            Swizzle::Mask([a, b, c, d, e])
        } else {
            let (mut numbers, mut count) = ([0; 4], 0);
            while count == 0 || count < numbers.len() && self.cursor.eat(b',') {
                numbers[count] = u8::try_from(self.cursor.expression()?).unwrap_or(u8::MAX);
                count += 1;
            }
            Swizzle::Numbers(numbers, count)
        };
        let Detail::Swizzle(mode, fields) = symbol.detail else { return Err(self.cursor.expected("a swizzle mode")) };
        let bits = swizzle::pack(mode, fields, arguments)
            .map_err(|what| self.cursor.error(start, ParseErrorKind::Expected { what }))?;
        self.cursor.expect(b')').map(|()| (u32::from(symbol.number) | bits).into())
    }

    /// Reads a buffer format in the older syntax, such as `dfmt:4, nfmt:7`. The first name has been read.
    fn format_numbers(&mut self, syntax: &Syntax, word: &str, start: usize) -> Result<i64> {
        let target = self.target;
        let parts = syntax.parts.iter().filter_map(|part| Some((part, part.field(target)?)));
        let unknown = ParseErrorKind::UnknownValue { chip: target.chip(), nearest: None };
        let first =
            parts.clone().find(|(part, _)| part.name.is(word)).ok_or_else(|| self.cursor.error(start, unknown))?;
        let mut bits = spread(first.1, self.cursor.expression_in(0..=first.1.room() as i64)? as u32);
        for (part, field) in parts.filter(|(part, _)| !part.name.is(word)) {
            self.cursor.eat(b',');
            let mut value = part.default.into();
            if self.cursor.word() == part.name.get() {
                self.cursor.take_word();
                self.cursor.expect(b':')?;
                value = self.cursor.expression_in(0..=field.room() as i64)?;
            }
            bits |= spread(field, value as u32);
        }
        Ok(bits.into())
    }

    /// Reads a unified format such as `[BUF_FMT_32_FLOAT]`, or a data format and a numeric format in either order. The
    /// opening bracket has been read.
    fn format_names(&mut self, syntax: &'static Syntax) -> Result<i64> {
        let [data, numeric, unified] = syntax.parts else { return Err(self.cursor.expected("a number")) };
        let (start, target) = (self.cursor.at, self.target);
        let has = |part: &Part, word| part.symbols.iter().any(|symbol| symbol.name.is(word));
        if !has(data, self.cursor.word()) && !has(numeric, self.cursor.word()) && unified.field(target).is_some() {
            let number = self.symbol(unified.symbols)?.number;
            return self.cursor.expect(b']').map(|()| number.into());
        }
        let mut given = [None; 2];
        while given == [None; 2] || self.cursor.eat(b',') {
            let (at, is_numeric) = (self.cursor.at, has(numeric, self.cursor.word()));
            let number = self.symbol(if is_numeric { numeric } else { data }.symbols)?.number;
            if given[usize::from(is_numeric)].replace(u32::from(number)).is_some() {
                return Err(self.cursor.error(at, ParseErrorKind::Repeated));
            }
        }
        let bits = join_format(
            syntax,
            given[0].unwrap_or(data.default.into()),
            given[1].unwrap_or(numeric.default.into()),
            target,
        );
        let bits = bits.ok_or_else(|| {
            self.cursor.error(start, ParseErrorKind::UnknownValue { chip: target.chip(), nearest: None })
        })?;
        self.cursor.expect(b']').map(|()| bits.into())
    }
}
