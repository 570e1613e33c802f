//! Reads the tokens of one statement. The cursor skips whitespace, so it is always at a token or at the end.

use bumpalo::Bump;

use super::locate::offset_in;
use crate::source::fault::{Fault, Result};

const IN_NAMES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0_u8;
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'?');
        byte += 1;
    }
    table
};

pub fn is_in_names(character: char) -> bool {
    character.is_ascii() && IN_NAMES[character as usize]
}

/// The length of the run of letters, digits and name punctuation that `text` starts with.
#[inline]
pub fn name_length(text: &str) -> usize {
    text.bytes().position(|byte| !IN_NAMES[usize::from(byte)]).unwrap_or(text.len())
}

/// Returns the length of the string that `bytes` starts with, including its quotes, or `None` if it is not closed.
pub fn quoted_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match bytes.get(at)? {
            b'"' => return Some(at + 1),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}

/// The name of a symbol or a section. `text` is the name itself, and `at` is how it was written, with any quotes.
#[derive(Clone, Copy)]
pub struct Name<'a> {
    pub text: &'a str,
    pub at: &'a str,
}

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    rest: &'a str,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(text: &'a str) -> Self {
        Self { rest: text.trim_ascii_start() }
    }

    #[inline]
    pub fn rest(self) -> &'a str {
        self.rest
    }

    #[inline]
    pub fn is_at_end(self) -> bool {
        self.rest.is_empty()
    }

    /// The next byte, or 0 at the end.
    #[inline]
    pub fn peek(self) -> u8 {
        self.rest.bytes().next().unwrap_or(0)
    }

    /// Consumes and returns `length` bytes, and skips the whitespace after them.
    #[inline]
    pub fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        *self = Self::new(rest);
        taken
    }

    pub fn take_rest(&mut self) -> &'a str {
        self.take(self.rest.len())
    }

    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let is_there = self.peek() == byte;
        if is_there {
            self.take(1);
        }
        is_there
    }

    pub fn expect(&mut self, byte: u8) -> Result<'a> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected(&format!("`{}`", char::from(byte)))) }
    }

    pub fn expect_end(self) -> Result<'a> {
        match self.peek() {
            0 => Ok(()),
            b',' => Err(Fault::new(self.rest, "too many arguments")),
            _ => Err(self.expected("the end of the statement")),
        }
    }

    /// Consumes and returns the next run of name characters, which may be empty.
    #[inline]
    pub fn word(&mut self) -> &'a str {
        self.take(name_length(self.rest))
    }

    /// Returns the text that has been consumed since `start`.
    pub fn since(self, start: Self) -> &'a str {
        start.rest[..offset_in(start.rest, self.rest)].trim_ascii_end()
    }

    pub fn expected(self, what: &str) -> Fault<'a> {
        let first = self.rest.chars().next();
        let at = &self.rest[..name_length(self.rest).max(first.map_or(0, char::len_utf8))];
        match first {
            Some(blank) if blank.is_whitespace() => {
                Fault::new(at, format_args!("U+{:04X} is not a plain space", u32::from(blank)))
            }
            _ => Fault::new(at, format_args!("expected {what}")),
        }
    }

    /// Reads a symbol's name. As in LLVM, a quoted name has only the escapes `\\` and `\"`.
    #[inline]
    pub fn name(&mut self, arena: &'a Bump) -> Result<'a, Name<'a>> {
        if self.peek() == b'"' {
            return self.quoted_name(arena);
        }
        if self.peek().is_ascii_digit() || !IN_NAMES[usize::from(self.peek())] {
            return Err(self.expected("the name of a symbol"));
        }
        let text = self.word();
        Ok(Name { text, at: text })
    }

    fn quoted_name(&mut self, arena: &'a Bump) -> Result<'a, Name<'a>> {
        let start = *self;
        let mut text = self.quoted()?;
        let at = self.since(start);
        if text.is_empty() {
            return Err(Fault::new(at, "a name cannot be empty"));
        }
        if text.contains('\\') {
            let parts: Vec<_> = text.split(r"\\").map(|part| part.replace("\\\"", "\"")).collect();
            text = arena.alloc_str(&parts.join(r"\"));
        }
        Ok(Name { text, at })
    }

    /// Reads a string in double quotes, and returns its contents without decoding escapes.
    pub fn quoted(&mut self) -> Result<'a, &'a str> {
        if self.peek() != b'"' {
            return Err(self.expected("a string in double quotes"));
        }
        let length = quoted_length(self.rest.as_bytes());
        let length = length.ok_or_else(|| Fault::new(self.rest, "this string has no closing quote"))?;
        Ok(&self.take(length)[1..length - 1])
    }

    /// Reads a string in double quotes, and returns its bytes with the escapes decoded.
    pub fn string(&mut self) -> Result<'a, Vec<u8>> {
        let mut rest = self.quoted()?;
        let mut bytes = Vec::with_capacity(rest.len());
        while let Some((before, after)) = rest.split_once('\\') {
            let unknown = || Fault::new(&rest[before.len()..=before.len()], "a string has no such escape");
            let (byte, length) = escape(after).ok_or_else(unknown)?;
            bytes.extend(before.bytes().chain([byte]));
            rest = &after[length..];
        }
        bytes.extend(rest.bytes());
        Ok(bytes)
    }
}

/// Decodes the escape that follows a backslash. Returns its byte, and how many bytes of `text` it takes.
fn escape(text: &str) -> Option<(u8, usize)> {
    let digits = |text: &str, radix| text.chars().take_while(|digit| digit.is_digit(radix)).count();
    let byte = match text.bytes().next()? {
        b'x' | b'X' => {
            // Any number of hex digits may follow, but only the last two are used.
            let end = 1 + digits(&text[1..], 16);
            return Some((u8::from_str_radix(&text[end.saturating_sub(2).max(1)..end], 16).ok()?, end));
        }
        b'0'..=b'7' => {
            let end = digits(text, 8).min(3);
            return Some((u8::from_str_radix(&text[..end], 8).ok()?, end));
        }
        b'b' => 8,
        b'f' => 12,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        byte @ (b'"' | b'\\') => byte,
        _ => return None,
    };
    Some((byte, 1))
}
