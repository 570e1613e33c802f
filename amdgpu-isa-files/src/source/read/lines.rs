//! Splits a text into lines, and strips their comments.

use std::ops::Range;

use memchr::{memchr2, memmem};

use super::cursor::quoted_length;
use crate::source::fault::{Fault, Result};
use crate::source::limits::LINE_BYTES;

/// The language of a line, which decides what a single quote means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// A single quote starts a character constant.
    Assembly,
    /// A single quote starts a string.
    Yaml,
}

#[derive(Clone)]
pub struct Lines<'a> {
    text: &'a str,
    /// The start of the next line.
    at: usize,
    /// The offset of the next `;` or `/`, which may start a comment. Caching it saves a search on each line before it.
    mark: usize,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0, mark: find_mark(text, 0) }
    }

    pub fn text(&self) -> &'a str {
        self.text
    }

    /// The lines that have not been read.
    pub fn rest(&self) -> &'a str {
        &self.text[self.at.min(self.text.len())..]
    }

    #[inline]
    pub fn is_at_end(&self) -> bool {
        self.at >= self.text.len()
    }

    /// Returns the next line. The ranges of any `/* */` comments between its tokens are added to `inner`.
    #[inline(always)]
    pub fn next(&mut self, syntax: Syntax, inner: &mut Vec<Range<usize>>) -> Result<'a, &'a str> {
        let (start, end) = (self.at, line_end(self.text, self.at));
        if end - start > LINE_BYTES {
            let message = format_args!("this line is over the limit of {LINE_BYTES} bytes");
            return Err(Fault::new(&self.text[start..start], message).fatal());
        }
        if self.mark < end {
            return self.without_comments(end, syntax, inner);
        }
        self.at = end + 1;
        Ok(&self.text[start..end])
    }

    #[inline(never)]
    fn without_comments(
        &mut self,
        mut end: usize,
        syntax: Syntax,
        inner: &mut Vec<Range<usize>>,
    ) -> Result<'a, &'a str> {
        let (text, bytes) = (self.text, self.text.as_bytes());
        let mut start = self.at;
        let before_mark = &bytes[start..self.mark];
        let mut at = start + memchr2(b'"', b'\'', before_mark).unwrap_or(before_mark.len());
        let mut has_words = !bytes[start..at].trim_ascii_start().is_empty();
        if bytes[start..end].trim_ascii_start().starts_with(b"#") {
            at = start;
        } else {
            loop {
                match bytes[at..end] {
                    [] | [b';', ..] | [b'/', b'/', ..] => break,
                    [b'/', b'*', ..] => {
                        let unclosed = || Fault::new(&text[at..at + 2], "this comment has no closing `*/`").fatal();
                        let after = at + "/**/".len() + memmem::find(&bytes[at + 2..], b"*/").ok_or_else(unclosed)?;
                        if has_words {
                            inner.push(at - start..after - start);
                        } else {
                            start = after;
                        }
                        if after > end {
                            end = line_end(text, after);
                        }
                        at = after;
                    }
                    [byte, ..] => {
                        has_words |= !byte.is_ascii_whitespace();
                        at += token_length(&bytes[at..end], syntax);
                    }
                }
            }
        }
        self.at = end + 1;
        self.mark = find_mark(text, end);
        let mut line = text[start..at].trim_ascii_end();
        while let Some(last) = inner.pop_if(|comment| comment.end == line.len()) {
            line = line[..last.start].trim_ascii_end();
        }
        Ok(line)
    }
}

#[inline(always)]
fn line_end(text: &str, from: usize) -> usize {
    memchr2(b'\n', b'\r', &text.as_bytes()[from..]).map_or(text.len(), |at| from + at)
}

fn find_mark(text: &str, from: usize) -> usize {
    memchr2(b';', b'/', &text.as_bytes()[from..]).map_or(text.len(), |at| from + at)
}

/// Returns the length of the quoted string or character that `bytes` starts with, or 1 if there is none.
fn token_length(bytes: &[u8], syntax: Syntax) -> usize {
    match bytes {
        [b'"', ..] => quoted_length(bytes).unwrap_or(bytes.len()),
        [b'\'', rest @ ..] if syntax == Syntax::Yaml => memchr::memchr(b'\'', rest).map_or(1, |inside| inside + 2),
        [b'\'', b'\\', _, b'\'', ..] => 4,
        [b'\'', _, b'\'', ..] => 3,
        _ => 1,
    }
}
