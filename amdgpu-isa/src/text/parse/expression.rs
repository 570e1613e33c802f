//! Constant expressions, with the operators and precedence of LLVM's assembler.

use core::ops::RangeInclusive;

use super::{ParseError, ParseErrorKind, Result, cursor::Cursor};

/// How deep parentheses and unary operators may nest in an expression.
pub const MAX_NESTING: usize = 64;

/// The meaning of a name in assembly text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Symbol {
    /// A number.
    Value(i64),
    /// A label in the code. It is allowed only as the whole operand of a branch, which then gets an offset of 0.
    Label,
}

/// Evaluates a constant expression. `symbols` looks up the names in it.
///
/// Arithmetic is on 64 bits and wraps. As in LLVM, `|`, `^` and `&` bind tighter than `+`, and a
/// true comparison is -1.
///
/// # Errors
/// If the text is not exactly one expression, or has a name with no value.
///
/// ```
/// use amdgpu_isa::text::{Symbol, evaluate};
///
/// assert_eq!(evaluate("4 * (n + 1)", |name| (name == "n").then_some(Symbol::Value(2))), Ok(12));
/// ```
pub fn evaluate(text: &str, mut symbols: impl FnMut(&str) -> Option<Symbol>) -> Result<i64> {
    let mut cursor = Cursor::new(text, &mut symbols);
    let value = cursor.expression()?;
    if cursor.is_at_end() { Ok(value) } else { Err(cursor.expected("an operator, or the end of the expression")) }
}

type Operation = fn(i64, i64) -> Option<i64>;

impl Cursor<'_, '_> {
    pub fn expression(&mut self) -> Result<i64> {
        self.lone_integer().map_or_else(|| self.binary(1, 0), Ok)
    }

    /// Reads the next expression if it is just one decimal or hexadecimal number.
    pub fn lone_integer(&mut self) -> Option<i64> {
        let rest = self.rest();
        let sign = usize::from(self.peek() == b'-');
        let (radix, start) = match rest[sign..] {
            [b'0', b'x', ..] => (16, sign + 2),
            [b'0', b'0'..=b'9', ..] => return None,
            _ => (10, sign),
        };
        let (mut value, mut len) = (0, start);
        while let Some(digit) = rest.get(len).filter(|_| len < 16).and_then(|&byte| char::from(byte).to_digit(radix)) {
            (value, len) = (value * i64::from(radix) + i64::from(digit), len + 1);
        }
        let is_alone = matches!(rest[len..], [] | [b',' | b')' | b']' | b':', ..] | [b' ', b'a'..=b'z' | b':', ..]);
        (is_alone && len > start).then(|| {
            self.advance(len);
            if sign == 0 { value } else { -value }
        })
    }

    pub fn expression_in(&mut self, range: RangeInclusive<i64>) -> Result<i64> {
        let (start, value) = (self.at, self.expression()?);
        if !range.contains(&value) {
            return Err(self.error(start, ParseErrorKind::Range { min: *range.start(), max: *range.end() }));
        }
        Ok(value)
    }

    /// Reads an expression that has no binary operator outside parentheses, as between the bars of `|x|`.
    pub fn term(&mut self) -> Result<i64> {
        self.primary(0)
    }

    fn binary(&mut self, lowest: u8, depth: usize) -> Result<i64> {
        let (start, mut left) = (self.at, self.primary(depth)?);
        while let Some((len, precedence, operation)) = operator(self.rest()).filter(|found| found.1 >= lowest) {
            self.advance(len);
            let right = self.binary(precedence + 1, depth)?;
            left = operation(left, right).ok_or_else(|| self.error(start, ParseErrorKind::DivisionByZero))?;
        }
        Ok(left)
    }

    fn primary(&mut self, depth: usize) -> Result<i64> {
        if depth > MAX_NESTING {
            return Err(ParseError { kind: ParseErrorKind::TooDeep, span: self.here() });
        }
        let first = self.peek();
        match first {
            b'0'..=b'9' => {
                let value = integer(self.word()).ok_or_else(|| self.expected("an integer of at most 64 bits"))?;
                self.take_word();
                Ok(value as i64)
            }
            b'-' | b'+' | b'~' | b'!' => {
                self.advance(1);
                let value = self.primary(depth + 1)?;
                Ok(match first {
                    b'-' => value.wrapping_neg(),
                    b'~' => !value,
                    b'!' => (value == 0).into(),
                    _ => value,
                })
            }
            b'(' => {
                self.advance(1);
                let value = self.binary(1, depth + 1)?;
                self.expect(b')').map(|()| value)
            }
            b'\'' if let [_, letter @ (b' '..=b'[' | b']'..=b'~'), b'\'', ..] = *self.rest() => {
                self.advance(3);
                Ok(letter.into())
            }
            b'\'' if let [_, b'\\', letter @ b' '..=b'~', b'\'', ..] = *self.rest() => {
                self.advance(4);
                let control = b"btn\0fr".iter().position(|known| *known == letter);
                Ok(control.map_or(letter.into(), |index| 8 + index as i64))
            }
            _ if self.eat_call("max") => self.fold(i64::max, depth),
            _ if self.eat_call("or") => self.fold(|a, b| a | b, depth),
            _ if self.word().is_empty() => Err(self.expected("an operand or a number")),
            _ => {
                let (start, name) = (self.at, self.take_word());
                match (self.symbols)(name) {
                    Some(Symbol::Value(value)) => Ok(value),
                    Some(Symbol::Label) => {
                        Err(self.error(start, ParseErrorKind::Expected { what: "a number, not a label" }))
                    }
                    None => Err(self.error(start, ParseErrorKind::UnknownName)),
                }
            }
        }
    }

    fn fold(&mut self, operation: fn(i64, i64) -> i64, depth: usize) -> Result<i64> {
        let mut value = self.binary(1, depth + 1)?;
        while self.eat(b',') {
            value = operation(value, self.binary(1, depth + 1)?);
        }
        self.expect(b')').map(|()| value)
    }
}

/// Returns the length, precedence and function of the binary operator at the start of `text`.
#[inline]
fn operator(text: &[u8]) -> Option<(usize, u8, Operation)> {
    fn truth(holds: bool) -> Option<i64> {
        Some(-i64::from(holds))
    }
    Some(match text {
        [b'|', b'|', ..] => (2, 1, |a, b| Some((a != 0 || b != 0).into())),
        [b'&', b'&', ..] => (2, 2, |a, b| Some((a != 0 && b != 0).into())),
        [b'<', b'<', ..] => (2, 6, |a, b| Some(a.wrapping_shl(b as u32))),
        [b'>', b'>', ..] => (2, 6, |a, b| Some((a as u64).wrapping_shr(b as u32) as i64)),
        [b'=', b'=', ..] => (2, 3, |a, b| truth(a == b)),
        [b'!', b'=', ..] | [b'<', b'>', ..] => (2, 3, |a, b| truth(a != b)),
        [b'<', b'=', ..] => (2, 3, |a, b| truth(a <= b)),
        [b'>', b'=', ..] => (2, 3, |a, b| truth(a >= b)),
        [b'<', ..] => (1, 3, |a, b| truth(a < b)),
        [b'>', ..] => (1, 3, |a, b| truth(a > b)),
        [b'+', ..] => (1, 4, |a, b| Some(a.wrapping_add(b))),
        [b'-', ..] => (1, 4, |a, b| Some(a.wrapping_sub(b))),
        [b'|', ..] => (1, 5, |a, b| Some(a | b)),
        [b'!', ..] => (1, 5, |a, b| Some(a | !b)),
        [b'^', ..] => (1, 5, |a, b| Some(a ^ b)),
        [b'&', ..] => (1, 5, |a, b| Some(a & b)),
        [b'*', ..] => (1, 6, |a, b| Some(a.wrapping_mul(b))),
        [b'/', ..] => (1, 6, |a, b| (b != 0).then(|| a.wrapping_div(b))),
        [b'%', ..] => (1, 6, |a, b| (b != 0).then(|| a.wrapping_rem(b))),
        _ => return None,
    })
}

/// Parses an integer such as `10`, `0x1f`, `0b11` or `017`, and ignores a C suffix such as `u` or `ull`.
fn integer(word: &str) -> Option<u64> {
    let suffix = [['l', 'L'], ['l', 'L'], ['u', 'U']];
    let word = suffix.into_iter().fold(word, |word, letter| word.strip_suffix(letter).unwrap_or(word));
    let (digits, radix) = match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&word[2..], 16),
        [b'0', b'b' | b'B', ..] => (&word[2..], 2),
        [b'0', _, ..] => (word, 8),
        _ => (word, 10),
    };
    u64::from_str_radix(digits, radix).ok()
}
