//! Reads the tokens of one line. The cursor skips white space, so it is always at a token or at the end.

use core::ops::Range;

use super::{ParseError, ParseErrorKind, Result, Symbol};

pub(super) struct Cursor<'t, 's> {
    text: &'t str,
    pub at: usize,
    /// Where the last token ended.
    pub end: usize,
    pub symbols: &'s mut dyn FnMut(&str) -> Option<Symbol>,
}

/// For each byte value, whether it can be part of a name.
const IN_NAMES: [bool; 256] = {
    let mut table = [false; 256];
    each!(byte < 256 => { table[byte] = (byte as u8).is_ascii_alphanumeric() || matches!(byte as u8, b'_' | b'.' | b'$' | b'@' | b'?') });
    table
};

impl<'t, 's> Cursor<'t, 's> {
    #[inline(always)]
    pub fn new(text: &'t str, symbols: &'s mut dyn FnMut(&str) -> Option<Symbol>) -> Self {
        let mut cursor = Self { text, at: 0, end: 0, symbols };
        cursor.advance(0);
        cursor
    }

    #[inline(always)]
    pub fn rest(&self) -> &'t [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// The next byte, or 0 at the end.
    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.text.as_bytes().get(self.at).copied().unwrap_or(0)
    }

    /// Returns the eight bytes from `at`, padded with zeros past the end. Returns 0 if the whole
    /// text is shorter than eight bytes.
    #[inline(always)]
    pub fn window(&self, at: usize) -> u64 {
        let start = at.min(self.text.len().wrapping_sub(8));
        let Some(&bytes) = self.text.as_bytes().get(start..).and_then(<[u8]>::first_chunk) else { return 0 };
        u64::from_le_bytes(bytes).unbounded_shr(8 * (at - start) as u32)
    }

    /// Moves past an operand that ends at `end`, and returns whether a comma follows it. Returns `None` unless the
    /// operand is followed by the end of the text, or by `", "` or `" "` and then another token.
    #[inline(always)]
    pub fn pass_separator(&mut self, end: usize) -> Option<bool> {
        let [first, second, third, ..] = self.window(end).to_le_bytes();
        let has_comma = ([first, second] == *b", ") & (third > b' ');
        let has_space = (first == b' ') & (second > b' ') & (second != b',');
        (has_comma | has_space | (end == self.text.len())).then(|| {
            (self.end, self.at) = (end, end + 2 * usize::from(has_comma) + usize::from(has_space));
            has_comma
        })
    }

    /// Consumes printable ASCII up to the next space, scanning eight bytes at a time.
    #[inline(always)]
    pub fn take_until_space(&mut self) -> Option<&'t str> {
        let (start, mut len) = (self.at, 0);
        if self.text.len() < 8 {
            return Some(self.take_word());
        }
        loop {
            let window = self.window(start + len);
            let blanks =
                (window.wrapping_sub(each_byte(b' ' + 1)) | window.wrapping_add(each_byte(1))) & each_byte(0x80);
            len += blanks.trailing_zeros() as usize / 8;
            if blanks != 0 {
                self.advance(len);
                return self.text.get(start..start + len);
            }
        }
    }

    #[inline(always)]
    pub fn is_at_end(&self) -> bool {
        self.at == self.text.len()
    }

    /// Skips `len` bytes and any white space after them.
    #[inline(always)]
    pub fn advance(&mut self, len: usize) {
        self.at += len;
        self.end = self.at;
        while self.peek().is_ascii_whitespace() {
            self.at += 1;
        }
    }

    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        let is_there = self.peek() == byte;
        if is_there {
            self.advance(1);
        }
        is_there
    }

    pub fn expect(&mut self, byte: u8) -> Result<()> {
        let what = match byte {
            b'(' => "`(`",
            b')' => "`)`",
            b'[' => "`[`",
            b']' => "`]`",
            b'|' => "`|`",
            b':' => "`:`",
            _ => "`,`",
        };
        if self.eat(byte) { Ok(()) } else { Err(self.expected(what)) }
    }

    /// The run of letters, digits and name punctuation that comes next. It may be empty.
    #[inline(always)]
    pub fn word(&self) -> &'t str {
        let len = self.rest().iter().position(|&byte| !is_in_names(byte)).unwrap_or(self.rest().len());
        &self.text[self.at..self.at + len]
    }

    pub fn take_word(&mut self) -> &'t str {
        let word = self.word();
        self.advance(word.len());
        word
    }

    /// Returns the first byte that is not white space after the next `len` bytes, or 0 at the end.
    pub fn after(&self, len: usize) -> u8 {
        self.rest()[len..].iter().copied().find(|byte| !byte.is_ascii_whitespace()).unwrap_or(0)
    }

    /// Consumes `name(` if it comes next, and returns whether it did.
    pub fn eat_call(&mut self, name: &str) -> bool {
        let is_there = self.rest().starts_with(name.as_bytes()) && self.after(name.len()) == b'(';
        if is_there {
            self.advance(name.len());
            self.advance(1);
        }
        is_there
    }

    /// The span from `start` to the end of the last token.
    pub fn since(&self, start: usize) -> Range<usize> {
        start..self.end.max(start)
    }

    /// The span of the next token.
    pub fn here(&self) -> Range<usize> {
        let first = self.text[self.at..].chars().next().map_or(0, char::len_utf8);
        self.at..self.at + self.word().len().max(first)
    }

    pub fn expected(&self, what: &'static str) -> ParseError {
        ParseError { kind: ParseErrorKind::Expected { what }, span: self.here() }
    }

    /// Returns an error whose span is everything read since `start`.
    pub fn error(&self, start: usize, kind: ParseErrorKind) -> ParseError {
        ParseError { kind, span: self.since(start) }
    }

    /// Reads a float, with its sign, if one comes next.
    pub fn float(&mut self) -> Option<f64> {
        let (start, end) = (self.at, self.end);
        let sign = if self.eat(b'-') { -1.0 } else { 1.0 };
        let rest = self.rest();
        let is_hex = matches!(rest, [b'0', b'x' | b'X', ..]);
        let marks = if is_hex { b"pP" } else { b"eE" };
        let is_part = |at: &usize| {
            is_in_names(rest[*at]) || matches!(rest[*at], b'+' | b'-') && *at > 0 && marks.contains(&rest[at - 1])
        };
        let token = &self.text[self.at..][..(0..rest.len()).take_while(is_part).count()];
        let is_float =
            matches!(rest, [b'0'..=b'9' | b'.', ..]) && token.bytes().any(|byte| byte == b'.' || marks.contains(&byte));
        let is_octal = matches!(rest, [b'0', b'0'..=b'9', ..]);
        let value = if !is_float || is_octal {
            None
        } else if is_hex {
            hex_float(&token[2..])
        } else {
            token.parse::<f64>().ok()
        };
        match value {
            Some(_) => self.advance(token.len()),
            None => (self.at, self.end) = (start, end),
        }
        value.map(|value| sign * value)
    }
}

#[inline(always)]
pub(super) fn is_in_names(byte: u8) -> bool {
    IN_NAMES[usize::from(byte)]
}

const fn each_byte(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// Returns the value and the length of the decimal number at the start of `window`. The length is 0 unless the number
/// has one to three digits and no leading zero.
#[inline(always)]
pub(super) fn leading_digits(window: u64) -> (u32, usize) {
    let digits = (window ^ each_byte(b'0')) as u32;
    let others = (digits.wrapping_add(each_byte(0x80 - 10) as u32) | digits) & each_byte(0x80) as u32;
    let len = others.trailing_zeros() / 8 % 4;
    let [hundreds, tens, ones, _] = (digits << (24 - 8 * len)).to_le_bytes().map(u32::from);
    let is_octal = (digits as u8 == 0) & (len > 1);
    (100 * hundreds + 10 * tens + ones, len as usize * usize::from(!is_octal))
}

/// Parses a C hexadecimal float without its `0x`, such as `1.8p3`.
fn hex_float(token: &str) -> Option<f64> {
    let (digits, exponent) = token.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut all = whole.chars().chain(fraction.chars()).peekable();
    all.peek()?;
    let significand = all.try_fold(0u128, |sum, digit| sum.checked_mul(16)?.checked_add(digit.to_digit(16)?.into()))?;
    let exponent = (i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64).clamp(-2000, 2000);
    // Scale in two steps, because the exponent may be out of range for a single `f64`.
    let power = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
    Some(significand as f64 * power(exponent / 2) * power(exponent - exponent / 2))
}
