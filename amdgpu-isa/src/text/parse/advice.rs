//! Improves parse errors: suggests names for misspellings, and points out causes that are hard to see.

use super::{Cursor, ParseError, ParseErrorKind};
use crate::isa::Modifier;

/// Longer than the name of any register or modifier.
const MAX_NAME: usize = 32;

/// Returns the known name with the smallest edit distance from `name`, if it is close enough to be a likely typo.
pub(super) fn nearest(name: &str, known: impl Iterator<Item = &'static str>) -> Option<&'static str> {
    let (mut most, mut best) = ((name.len() / 4).clamp(1, 3), None);
    for other in known {
        if let Some(edits) = edits_within(name.as_bytes(), other.as_bytes(), most)
            && best.is_none_or(|best| (edits, other) < best)
        {
            (most, best) = (edits, Some((edits, other)));
        }
    }
    best.map(|(_, name)| name)
}

/// Returns the edit distance, if it is at most `most`. The limit is small, so most names are ruled out quickly.
fn edits_within(mut typed: &[u8], mut known: &[u8], most: usize) -> Option<usize> {
    if typed.len().abs_diff(known.len()) > most {
        return None;
    }
    while let ([letter, rest @ ..], [other, others @ ..]) = (typed, known) {
        if !letter.eq_ignore_ascii_case(other) {
            let left = most.checked_sub(1)?;
            let ways = [(rest, others), (rest, known), (typed, others)].into_iter();
            return Some(1 + ways.filter_map(|(typed, known)| edits_within(typed, known, left)).min()?);
        }
        (typed, known) = (rest, others);
    }
    Some(typed.len() + known.len())
}

/// Replaces `error` with a clearer one if its real cause is an unprintable or non-ASCII character,
/// or a name in upper case.
#[cold]
pub(super) fn with_cause(text: &str, error: ParseError) -> ParseError {
    let is_foreign = |character: char| !character.is_ascii_graphic() && !character.is_ascii_whitespace();
    let mut reached = text.char_indices().take_while(|&(at, _)| at <= error.span.end);
    if let Some((at, character)) = reached.find(|&(_, character)| is_foreign(character)) {
        return ParseError { kind: ParseErrorKind::Character { character }, span: at..at + character.len_utf8() };
    }
    match in_lower_case(&text.as_bytes()[error.span.start..]) {
        Some(what) if error.kind == ParseErrorKind::UnknownName => {
            ParseError { kind: ParseErrorKind::Expected { what }, ..error }
        }
        _ => error,
    }
}

/// Describes the register or modifier that `text` would start with if it were in lower case.
fn in_lower_case(text: &[u8]) -> Option<&'static str> {
    let (mut buffer, len) = ([0; MAX_NAME], text.len().min(MAX_NAME));
    buffer[..len].copy_from_slice(&text[..len]);
    buffer.make_ascii_lowercase();
    let mut no_symbols = |_: &str| None;
    let mut cursor = Cursor::new(str::from_utf8(&buffer[..len]).ok()?, &mut no_symbols);
    let word = cursor.word();
    if text.starts_with(word.as_bytes()) {
        None
    } else if matches!(cursor.register(), Ok(Some(_))) {
        Some("this register in lower case")
    } else {
        Modifier::ALL.iter().any(|modifier| modifier.name() == word).then_some("this modifier in lower case")
    }
}
