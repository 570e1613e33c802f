//! Strings from the spec, with their source locations.

use std::{borrow::Borrow, cmp::Ordering, fmt, ops::Deref, slice};

use crate::sources::Span;

/// A string and its source location. Comparisons ignore the location.
#[derive(Clone, Debug, Default)]
pub struct Word {
    pub text: String,
    pub span: Span,
}

impl Word {
    /// Returns `piece` with its own span, where that is known. `piece` must be a slice of this word's text.
    pub fn part(&self, piece: &str) -> Word {
        let start = self.span.start + (piece.as_ptr().addr() - self.text.as_ptr().addr());
        let is_verbatim = self.span.end - self.span.start == self.text.len();
        Word { text: piece.into(), span: if is_verbatim { (start..start + piece.len()).into() } else { self.span } }
    }

    pub fn words(&self) -> impl Iterator<Item = Word> {
        self.text.split_whitespace().map(|piece| self.part(piece))
    }
}

impl Deref for Word {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl Borrow<str> for Word {
    fn borrow(&self) -> &str {
        &self.text
    }
}

impl PartialEq for Word {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Word {}

impl PartialOrd for Word {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Word {
    fn cmp(&self, other: &Self) -> Ordering {
        self.text.cmp(&other.text)
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// A list of names, written as an array or as one string.
#[derive(Clone, Debug, Default)]
pub struct Words(pub Vec<Word>);

impl Words {
    pub fn as_slice(&self) -> &[Word] {
        &self.0
    }
}

impl Deref for Words {
    type Target = [Word];

    fn deref(&self) -> &[Word] {
        &self.0
    }
}

impl<'w> IntoIterator for &'w Words {
    type Item = &'w Word;
    type IntoIter = slice::Iter<'w, Word>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// A number, or the name of a register.
#[derive(Clone, Debug)]
pub enum Constant {
    Number(u32),
    Register(Word),
}
