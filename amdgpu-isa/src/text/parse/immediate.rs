//! Reads the immediates that have a syntax of their own.

use super::{ParseErrorKind, Parser, Result, Symbol, advice::nearest};
use crate::{
    isa::{self, Detail, Field, Part, Style, Syntax},
    operand::packed::spread,
};

impl Parser<'_, '_> {
    /// Reads an immediate in its symbolic syntax. Returns `None` if an ordinary number or expression comes next.
    pub(super) fn symbolic_immediate(&mut self, syntax: &'static Syntax) -> Result<Option<i64>> {
        let is_call =
            |parser: &Self| matches!(parser.cursor.word().len(), len @ 1.. if parser.cursor.after(len) == b'(');
        let is_literal = |parser: &Self| {
            parser.cursor.peek() == b'l' && is_call(parser) && matches!(parser.cursor.word(), "lit" | "lit64")
        };
        let bits = match syntax.style {
            Style::Branch | Style::Optional | Style::Set | Style::Hwreg | Style::Sendmsg if is_literal(self) => {
                return Err(self.cursor.expected("a plain number: this immediate is never a literal"));
            }
            Style::Symbol => self.symbol(syntax.symbols)?.number.into(),
            Style::Attribute => self.attribute()?,
            Style::Branch if self.label() => 0,
            Style::Version if !is_literal(self) => return self.version(syntax).map(Some),
            Style::Counters | Style::Dependencies if is_call(self) => self.counters(syntax)?,
            Style::Delay if is_call(self) => self.delay(syntax)?,
            Style::Set if self.cursor.eat_call(syntax.name) => self.set(syntax)?,
            Style::Hwreg if self.cursor.eat_call(syntax.name) => self.hwreg(syntax)?,
            Style::Hwreg if self.cursor.eat(b'{') => self.named_parts(syntax)?,
            Style::Hex if !syntax.symbols.is_empty() && self.cursor.eat(b'{') => self.named_bits(syntax)?,
            Style::Sendmsg if self.cursor.eat_call(syntax.name) => self.sendmsg(syntax)?,
            _ => return Ok(None),
        };
        Ok(Some(bits.into()))
    }

    pub(super) fn symbol(&mut self, symbols: &'static [isa::Symbol]) -> Result<&'static isa::Symbol> {
        let (start, name) = (self.cursor.at, self.cursor.word());
        if name.is_empty() {
            return Err(self.cursor.expected("a name"));
        }
        self.cursor.advance(name.len());
        symbols.iter().find(|symbol| is_same(symbol.name.get(), name) && symbol.is_on(self.target)).ok_or_else(|| {
            let known = symbols.iter().filter(|symbol| symbol.is_on(self.target));
            let nearest = nearest(name, known.map(|symbol| symbol.name.get()));
            self.cursor.error(start, ParseErrorKind::UnknownValue { chip: self.target.chip(), nearest })
        })
    }

    /// Whether the next word is meant as the name of a value: it starts with a capital, and the
    /// caller has not defined it as a symbol.
    pub(super) fn is_at_symbol(&mut self) -> bool {
        let word = self.cursor.word();
        word.starts_with(|first: char| first.is_ascii_uppercase()) && (self.cursor.symbols)(word).is_none()
    }

    fn label(&mut self) -> bool {
        let word = self.cursor.word();
        let is_name = word.starts_with(|first: char| !first.is_ascii_digit());
        let is_label = is_name && (self.cursor.symbols)(word) == Some(Symbol::Label);
        if is_label {
            self.cursor.advance(word.len());
        }
        is_label
    }

    fn attribute(&mut self) -> Result<u32> {
        let parts = self.cursor.word().strip_prefix("attr").and_then(|rest| rest.split_once('.'));
        let value = parts.and_then(|(number, channel)| {
            Some(
                4 * u32::from(number.parse::<u8>().ok()?)
                    + ["x", "y", "z", "w"].iter().position(|it| *it == channel)? as u32,
            )
        });
        let value = value.ok_or_else(|| self.cursor.expected("an attribute and its channel, as in attr0.x"))?;
        self.cursor.take_word();
        Ok(value)
    }

    /// Reads the rest of the line as an expression, in which the syntax's version and flag names are defined.
    fn version(&mut self, syntax: &Syntax) -> Result<i64> {
        let (target, start) = (self.target, self.cursor.at);
        let text = self.cursor.rest();
        let outer = &mut *self.cursor.symbols;
        let mut symbols = |name: &str| {
            let own = syntax.parts.iter().find_map(|part| {
                Some(spread(
                    part.field(target)?,
                    part.symbols.iter().find(|symbol| symbol.name.is(name))?.number.into(),
                ))
            });
            own.map(|bits| Symbol::Value(bits.into())).or_else(|| outer(name))
        };
        let value = super::evaluate(core::str::from_utf8(text).unwrap_or_default(), &mut symbols);
        self.cursor.advance(text.trim_ascii_end().len());
        value.map_err(|error| super::ParseError { span: error.span.start + start..error.span.end + start, ..error })
    }

    /// Reads the name of a part (a bit field of the immediate) that the target has. Also returns
    /// whether the name ended in `suffix`.
    fn part(&mut self, syntax: &'static Syntax, suffix: &str) -> Result<(&'static Part, &'static Field, bool)> {
        let (start, word, target) = (self.cursor.at, self.cursor.take_word(), self.target);
        let name = word.strip_suffix(suffix).unwrap_or(word);
        let mut named = syntax.parts.iter().filter(|part| is_same(part.name.get(), name));
        named.find_map(|part| Some((part, part.field(target)?, name.len() != word.len()))).ok_or_else(|| {
            let nearest = nearest(name, self.fields(syntax).map(|(part, _)| part.name.get()));
            self.cursor.error(start, ParseErrorKind::UnknownValue { chip: target.chip(), nearest })
        })
    }

    fn fields(&self, syntax: &'static Syntax) -> impl Iterator<Item = (&'static Part, &'static Field)> {
        syntax.parts.iter().filter_map(|part| Some((part, part.field(self.target)?)))
    }

    /// Reads counters such as `vmcnt(0) & lgkmcnt(1)`. With the suffix `_sat`, a count that is too large is clamped to
    /// the maximum, which waits for nothing.
    fn counters(&mut self, syntax: &'static Syntax) -> Result<u32> {
        let mut bits = self.fields(syntax).map(|(_, field)| spread(field, u32::MAX)).sum();
        let (is_lenient, mut given) = (syntax.style == Style::Counters, 0);
        loop {
            let start = self.cursor.at;
            let (_, field, saturates) = self.part(syntax, if is_lenient { "_sat" } else { "" })?;
            let (mask, room) = (spread(field, u32::MAX), field.room() as i64);
            if given & mask != 0 && !is_lenient {
                return Err(self.cursor.error(start, ParseErrorKind::Repeated));
            }
            self.cursor.expect(b'(')?;
            let count = if saturates {
                (self.cursor.expression()? as u64).min(room as u64) as i64
            } else {
                self.cursor.expression_in(0..=room)?
            };
            self.cursor.expect(b')')?;
            (bits, given) = (bits & !mask | spread(field, count as u32), given | mask);
            if !(self.cursor.eat(b'&') || self.cursor.eat(b',')) && self.cursor.is_at_end() {
                return Ok(bits);
            }
        }
    }

    fn delay(&mut self, syntax: &'static Syntax) -> Result<u32> {
        let mut bits = 0;
        loop {
            let (part, field, _) = self.part(syntax, "")?;
            self.cursor.expect(b'(')?;
            bits |= spread(field, self.symbol(part.symbols)?.number.into());
            self.cursor.expect(b')')?;
            if !self.cursor.eat(b'|') {
                return Ok(bits);
            }
        }
    }

    fn set(&mut self, syntax: &Syntax) -> Result<u32> {
        let mut bits = 0;
        while !self.cursor.eat(b')') {
            if bits != 0 {
                self.cursor.expect(b',')?;
            }
            let (start, member) = (self.cursor.at, u32::from(self.symbol(syntax.symbols)?.number));
            if bits & member != 0 {
                return Err(self.cursor.error(start, ParseErrorKind::Repeated));
            }
            bits |= member;
        }
        Ok(bits)
    }

    /// Reads one part's value, as a name or a number. Returns the value to store, and the symbol if it was a name.
    fn part_value(&mut self, part: &Part) -> Result<(u32, Option<&'static isa::Symbol>)> {
        if !part.symbols.is_empty() && self.is_at_symbol() {
            return self.symbol(part.symbols).map(|symbol| (symbol.number.into(), Some(symbol)));
        }
        let (first, room) = (i64::from(part.first), self.field_or_former(part).map_or(0, Field::room));
        Ok(((self.cursor.expression_in(first..=first + room as i64)? - first) as u32, None))
    }

    fn with_part(&self, bits: u32, part: &Part, value: u32) -> u32 {
        part.field(self.target).map_or(bits, |field| bits & !spread(field, u32::MAX) | spread(field, value))
    }

    /// Returns the part's field. If this generation has dropped the part, returns its most recent field, since the text
    /// may still give it as a number.
    fn field_or_former<'p>(&self, part: &'p Part) -> Option<&'p Field> {
        part.fields[..=self.target.generation() as usize].iter().rfind(|field| !field.is_empty())
    }

    fn defaults(&self, syntax: &'static Syntax) -> u32 {
        self.fields(syntax).map(|(part, field)| spread(field, (part.default - part.first).into())).sum()
    }

    /// Reads the arguments of `hwreg(...)`: either the register alone, or the register and all the other parts.
    fn hwreg(&mut self, syntax: &'static Syntax) -> Result<u32> {
        let mut bits = self.defaults(syntax);
        for (index, part) in syntax.parts.iter().enumerate() {
            if index == 1 && self.cursor.peek() == b')' {
                break;
            } else if index > 0 {
                self.cursor.expect(b',')?;
            }
            let (value, _) = self.part_value(part)?;
            bits = self.with_part(bits, part, value);
        }
        self.cursor.expect(b')').map(|()| bits)
    }

    /// Reads the form `{id: 1, offset: 0, size: 32}`. The opening brace has been read.
    fn named_parts(&mut self, syntax: &'static Syntax) -> Result<u32> {
        let (mut bits, mut given) = (self.defaults(syntax), 0);
        while if given == 0 { self.cursor.peek() != b'}' } else { self.cursor.eat(b',') } {
            let (start, (part, field, _)) = (self.cursor.at, self.part(syntax, "")?);
            if given & spread(field, u32::MAX) != 0 {
                return Err(self.cursor.error(start, ParseErrorKind::Repeated));
            }
            self.cursor.expect(b':')?;
            let (value, _) = self.part_value(part)?;
            (bits, given) = (self.with_part(bits, part, value), given | spread(field, u32::MAX));
        }
        if self.cursor.eat(b'}') { Ok(bits) } else { Err(self.cursor.expected("`,` or `}`")) }
    }

    /// Reads the form `{ export_ready: 1 }`, in which each name is one bit. The opening brace has been read.
    fn named_bits(&mut self, syntax: &Syntax) -> Result<u32> {
        let (mut bits, mut given) = (0, 0);
        while if given == 0 { self.cursor.peek() != b'}' } else { self.cursor.eat(b',') } {
            let (start, bit) = (self.cursor.at, u32::from(self.symbol(syntax.symbols)?.number));
            if given & bit != 0 {
                return Err(self.cursor.error(start, ParseErrorKind::Repeated));
            }
            self.cursor.expect(b':')?;
            bits |= bit * self.cursor.expression_in(0..=1)? as u32;
            given |= bit;
        }
        if self.cursor.eat(b'}') { Ok(bits) } else { Err(self.cursor.expected("`,` or `}`")) }
    }

    /// Reads the arguments of `sendmsg(...)`. A message given by name must have an operation and a stream that are
    /// valid for it. A message given by number may have any that fit their fields.
    fn sendmsg(&mut self, syntax: &'static Syntax) -> Result<u32> {
        let [id, operation, stream] = syntax.parts else { return Err(self.cursor.expected("a number")) };
        let (message, named) = self.part_value(id)?;
        let (mut bits, is_strict, target) = (self.with_part(0, id, message), named.is_some(), self.target);
        let mut operations = operation.symbols.iter().filter(|it| it.is_on(target) && it.goes_with(message));
        if !self.cursor.eat(b',') {
            if is_strict && operations.next().is_some() {
                return Err(self.cursor.expected("`,` and the message's operation"));
            }
            return self.cursor.expect(b')').map(|()| bits);
        }
        let start = self.cursor.at;
        let (number, spelt) = self.part_value(operation)?;
        let known = operations.find(|it| u32::from(it.number) == number && spelt.is_none_or(|spelt| spelt.id == it.id));
        if known.is_none() && (is_strict || spelt.is_some()) {
            return Err(self
                .cursor
                .error(start, ParseErrorKind::Expected { what: "an operation that goes with the message" }));
        }
        bits |= self.field_or_former(operation).map_or(0, |field| spread(field, number));
        if (!is_strict || known.is_some_and(|it| matches!(it.detail, Detail::Operation { stream: true, .. })))
            && self.cursor.eat(b',')
        {
            let (number, _) = self.part_value(stream)?;
            bits |= self.field_or_former(stream).map_or(0, |field| spread(field, number));
        }
        self.cursor.expect(b')').map(|()| bits)
    }
}

/// Compares two names, last byte first. Names in one list mostly differ at the end, so this rejects them quickly.
#[inline(always)]
fn is_same(known: &str, name: &str) -> bool {
    (known.len(), known.as_bytes().last()) == (name.len(), name.as_bytes().last()) && known == name
}
