//! Cuts source text into statements. Every offset stays that of the original, for diagnostics.

use std::borrow::Cow;

use memchr::{memchr2, memchr2_iter, memchr3, memmem, memrchr2};

use super::Diagnostic;
use crate::limits::LINE_BYTES;

/// A slice of the source, with its offset.
#[derive(Clone, Copy)]
pub struct Fragment<'a> {
    pub text: &'a str,
    pub start: usize,
}

impl<'a> Fragment<'a> {
    /// The offset that follows it.
    pub fn end(self) -> usize {
        self.start + self.text.len()
    }

    /// The first `size` bytes, and the rest without its leading blanks.
    #[inline]
    pub fn split_at(self, size: usize) -> (Self, Self) {
        let (text, rest) = self.text.split_at(size);
        let rest = rest.trim_ascii_start();
        let after = Self { text: rest, start: self.end() - rest.len() };
        (Self { text, ..self }, after)
    }

    #[inline]
    fn trimmed(text: &'a str, start: usize) -> Self {
        let text = text.trim_ascii_end();
        Self { text, start }.split_at(0).1
    }

    /// The comma-separated arguments of a directive.
    pub fn arguments(self) -> impl Iterator<Item = Self> {
        let mut next = self.start;
        let arguments = self.text.split(',').filter(move |_| !self.text.is_empty());
        arguments.map(move |text| {
            let argument = Self::trimmed(text, next);
            next += text.len() + 1;
            argument
        })
    }

    /// An error that underlines this fragment.
    pub fn error(self, message: impl ToString) -> Diagnostic {
        Diagnostic { span: self.start..self.end(), message: message.to_string() }
    }

    /// An error from parsing this fragment.
    pub fn parse_error(self, error: &amdgpu_isa::ParseError) -> Diagnostic {
        let offset = |inner: usize| self.start + inner.min(self.text.len());
        Diagnostic { span: offset(error.span().start)..offset(error.span().end), message: error.to_string() }
    }
}

/// The length of the symbol name or mnemonic that `text` starts with, which may be 0.
#[inline]
pub fn name_length(text: &[u8]) -> usize {
    const IN_NAME: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0_u8;
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$');
            byte += 1;
        }
        table
    };
    if text.first().is_some_and(u8::is_ascii_digit) {
        return 0;
    }
    let end = text.iter().position(|&byte| !IN_NAME[usize::from(byte)]);
    end.unwrap_or(text.len())
}

/// `line` up to a `;` or `//` comment. As in LLVM, `#` starts one at the start of a line.
#[inline]
pub fn without_line_comment(line: &str) -> &str {
    let bytes = line.as_bytes();
    if bytes.trim_ascii_start().starts_with(b"#") {
        return "";
    }
    memchr2_iter(b';', b'/', bytes)
        .find(|&at| bytes[at] == b';' || bytes.get(at + 1) == Some(&b'/'))
        .map_or(line, |at| &line[..at])
}

/// Checks the length of lines, and turns each `/* */` comment into as many spaces.
pub fn prepare(source: &str) -> Result<Cow<'_, str>, Diagnostic> {
    check_line_lengths(source.as_bytes())?;
    let bytes = source.as_bytes();
    let mut blanked = String::new();
    // No comment is open here. It is the start of a line, or follows a block comment.
    let mut from = 0;
    let opener = memmem::Finder::new("/*");
    while let Some(open) = opener.find(&bytes[from..]).map(|at| from + at) {
        let line = memrchr2(b'\n', b'\r', &bytes[from..open]).map_or(from, |at| from + at + 1);
        let before = &source[line..=open];
        if without_line_comment(before).len() < before.len() {
            from = memchr2(b'\n', b'\r', &bytes[open..]).map_or(bytes.len(), |at| open + at);
            continue;
        }
        let inside = memmem::find(&bytes[open + 2..], b"*/").ok_or_else(|| Diagnostic {
            span: open..open + 2,
            message: "this comment has no closing `*/`".to_owned(),
        })?;
        from = open + inside + "/**/".len();
        blanked.push_str(&source[blanked.len()..open]);
        blanked.extend(std::iter::repeat_n(' ', from - open));
    }
    if blanked.is_empty() {
        return Ok(Cow::Borrowed(source));
    }
    blanked.push_str(&source[blanked.len()..]);
    Ok(Cow::Owned(blanked))
}

fn check_line_lengths(source: &[u8]) -> Result<(), Diagnostic> {
    let mut start = 0;
    while let Some(window) = source.get(start..=start + LINE_BYTES) {
        let last_end = memrchr2(b'\n', b'\r', window).ok_or_else(|| Diagnostic {
            span: start..start,
            message: format!("this line is over the limit of {LINE_BYTES} bytes"),
        })?;
        start += last_end + 1;
    }
    Ok(())
}

/// The lines of prepared text that hold more than blanks and comments, without those.
pub fn statements(text: &str) -> impl Iterator<Item = Fragment<'_>> {
    let find_mark =
        |from: usize| memchr3(b';', b'/', b'#', &text.as_bytes()[from..]).map_or(text.len(), |at| from + at);
    // A search that runs on over many lines spares those a search each.
    let (mut start, mut mark) = (0, find_mark(0));
    memchr2_iter(b'\n', b'\r', text.as_bytes())
        .chain([text.len()])
        .map(move |end| {
            let mut line = &text[start..end];
            if mark < end {
                (line, mark) = (without_line_comment(line), find_mark(end));
            }
            let statement = Fragment::trimmed(line, start);
            start = end + 1;
            statement
        })
        .filter(|statement| !statement.text.is_empty())
}
