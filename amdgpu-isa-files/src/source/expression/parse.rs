//! Parses expressions, folding constant subexpressions as it goes.

use super::functions::Function;
use super::operator::{Binary, Unary};
use super::symbols::{Definition, Symbols};
use super::value::{Place, Specifier};
use super::{Expression, Form, Step};
use crate::source::fault::{Fault, Result};
use crate::source::limits::NESTING;
use crate::source::read::cursor::{Cursor, name_length};

struct Parser<'a, 'p> {
    symbols: &'p mut Symbols<'a>,
    cursor: &'p mut Cursor<'a>,
    /// What `.` stands for.
    here: Place,
}

impl<'a> Symbols<'a> {
    /// Reads the longest expression at the cursor.
    pub fn parse(&mut self, cursor: &mut Cursor<'a>, here: Place) -> Result<'a, Expression<'a>> {
        self.parse_from(cursor, here, 1)
    }

    /// Reads an expression with no binary operator outside parentheses.
    pub fn parse_term(&mut self, cursor: &mut Cursor<'a>, here: Place) -> Result<'a, Expression<'a>> {
        self.parse_from(cursor, here, u8::MAX)
    }

    fn parse_from(&mut self, cursor: &mut Cursor<'a>, here: Place, lowest: u8) -> Result<'a, Expression<'a>> {
        let start = *cursor;
        self.steps.clear();
        Parser { symbols: self, cursor, here }.binary(lowest, 0)?;
        let form = match self.steps[..] {
            [Step::Number(value)] => Form::Number(value),
            _ => Form::Steps(self.arena.alloc_slice_copy(&self.steps)),
        };
        Ok(Expression { text: cursor.since(start), form })
    }
}

impl<'a> Parser<'a, '_> {
    fn binary(&mut self, lowest: u8, depth: usize) -> Result<'a> {
        let start = *self.cursor;
        self.primary(depth)?;
        while let Some((operator, length, precedence)) = Binary::at(self.cursor.rest()).filter(|it| it.2 >= lowest) {
            self.cursor.take(length);
            self.binary(precedence + 1, depth)?;
            let steps = &mut self.symbols.steps;
            if let [.., Step::Number(left), Step::Number(right)] = &mut steps[..] {
                let by_zero = || Fault::new(self.cursor.since(start), "division by zero");
                *left = operator.apply(*left, *right).ok_or_else(by_zero)?;
                steps.pop();
            } else {
                steps.push(Step::Binary(operator));
            }
        }
        Ok(())
    }

    fn primary(&mut self, depth: usize) -> Result<'a> {
        if depth > NESTING {
            return Err(Fault::new(
                self.cursor.rest(),
                format_args!("the expression is nested more than {NESTING} deep"),
            ));
        }
        let step = match *self.cursor.rest().as_bytes() {
            [b'0'..=b'9', ..] => self.number()?,
            [opener @ (b'(' | b'['), ..] => {
                self.cursor.take(1);
                self.binary(1, depth + 1)?;
                return self.cursor.expect(if opener == b'(' { b')' } else { b']' });
            }
            [b'\'', b'\\', letter @ b' '..=b'~', b'\'', ..] => {
                self.cursor.take(4);
                let control = b"btn\0fr".iter().position(|known| *known == letter);
                Step::Number(control.map_or(letter.into(), |index| 8 + index as i64))
            }
            [b'\'', letter @ b' '..=b'~', b'\'', ..] => {
                self.cursor.take(3);
                Step::Number(letter.into())
            }
            [first, ..] if let Some(operator) = Unary::of(first) => {
                self.cursor.take(1);
                self.primary(depth + 1)?;
                let steps = &mut self.symbols.steps;
                match steps.pop_if(|last| matches!(last, Step::Number(_))) {
                    Some(Step::Number(value)) => Step::Number(operator.apply(value)),
                    _ => Step::Unary(operator),
                }
            }
            _ => self.symbol_or_call(depth)?,
        };
        self.symbols.steps.push(step);
        Ok(())
    }

    /// Reads an integer, a reference to a numbered label such as `1f`, or a float, which becomes the bits of a double.
    fn number(&mut self) -> Result<'a, Step> {
        let start = *self.cursor;
        let word = self.cursor.word();
        if let Ok(value) = amdgpu_isa::text::evaluate(word, |_| None) {
            return Ok(Step::Number(value));
        }
        let (digits, direction) = word.split_at(word.len() - 1);
        let label = match (digits.parse(), direction) {
            (Ok(number), "f") => self.symbols.following(number, word),
            (Ok(number), "b") => {
                let missing = || Fault::new(word, format_args!("no label `{number}:` comes before this"));
                self.symbols.preceding(number).ok_or_else(missing)?
            }
            _ => {
                *self.cursor = start;
                let value = float(self.cursor).filter(|_| word.contains(['.', 'e', 'E']) && !word.starts_with("0x"));
                let value: f64 = value.ok_or_else(|| start.expected("an integer of at most 64 bits"))?;
                return Ok(Step::Number(value.to_bits().cast_signed()));
            }
        };
        Ok(Step::Symbol(label, self.specifier()?))
    }

    fn symbol_or_call(&mut self, depth: usize) -> Result<'a, Step> {
        if self.cursor.peek() != b'"' && name_length(self.cursor.rest()) == 0 {
            return Err(self.cursor.expected("a number or a symbol"));
        }
        let name = self.cursor.name(self.symbols.arena)?;
        if self.cursor.peek() == b'('
            && let Some((function, arity)) = Function::named(name.at)
        {
            return self.call(name.at, function, arity, depth);
        }
        let id = match name.at {
            "." => self.symbols.anonymous(name.at, Definition::Label(self.here)),
            _ => self.symbols.intern(name),
        };
        Ok(match (self.symbols[id].definition, self.specifier()?) {
            (Definition::Number(value), None) => Step::Number(value),
            (_, specifier) => {
                self.symbols.capture(id);
                Step::Symbol(id, specifier)
            }
        })
    }

    fn call(&mut self, name: &'a str, function: Function, arity: Option<usize>, depth: usize) -> Result<'a, Step> {
        self.cursor.expect(b'(')?;
        let mut count = 0;
        while count == 0 || self.cursor.eat(b',') {
            self.binary(1, depth + 1)?;
            count += 1;
        }
        self.cursor.expect(b')')?;
        match arity {
            Some(arity) if arity != count => Err(Fault::new(name, format_args!("`{name}` takes {arity} arguments"))),
            _ => Ok(Step::Call(function, count)),
        }
    }

    fn specifier(&mut self) -> Result<'a, Option<Specifier>> {
        if self.cursor.peek() != b'@' {
            return Ok(None);
        }
        let length =
            self.cursor.rest().bytes().take_while(|&byte| byte == b'@' || byte.is_ascii_alphanumeric()).count();
        let text = self.cursor.take(length);
        let found = Specifier::NAMES.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
        let unknown =
            || Fault::new(text, format_args!("expected one of {}", Specifier::NAMES.map(|it| it.0).join(", ")));
        found.map(|(_, specifier)| Some(specifier)).ok_or_else(unknown)
    }
}

/// Reads a float without its sign: decimal, hexadecimal as in C, `inf` or `nan`.
pub fn float<T: std::str::FromStr>(cursor: &mut Cursor) -> Option<T> {
    let text = cursor.rest();
    let is_hex = matches!(text.as_bytes(), [b'0', b'x' | b'X', ..]);
    let mut length = name_length(text);
    let marks = if is_hex { ['p', 'P'] } else { ['e', 'E'] };
    if text[..length].ends_with(marks) && text[length..].starts_with(['+', '-']) {
        length += 1 + name_length(&text[length + 1..]);
    }
    let word = cursor.take(length);
    // 1100 decimal places print any double exactly, so parsing them as `T` rounds just as a direct conversion would.
    if is_hex { format!("{:.1100}", hex_float(&word[2..])?).parse().ok() } else { word.parse().ok() }
}

/// Parses a hexadecimal float without its `0x`, such as `1.8p3`.
fn hex_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let significand = u128::from_str_radix(&[whole, fraction].concat(), 16).ok()?;
    let exponent = (i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64).clamp(-2000, 2000) as i32;
    // Scale in two steps, because the whole power of two may be outside the range of a double.
    Some(significand as f64 * 2_f64.powi(exponent / 2) * 2_f64.powi(exponent - exponent / 2))
}
