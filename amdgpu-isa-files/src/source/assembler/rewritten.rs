//! Substitutes numbers for the terms that only this crate can read, so that the instruction parser accepts the text.

use amdgpu_isa::ParseError;

use crate::source::read::locate::{is_inside, offset_in};

/// The text of an instruction, with numbers in place of some parts.
#[derive(Clone)]
pub struct Rewritten<'a> {
    pub original: &'a str,
    /// Each replaced slice of `original` with its value, sorted by position.
    changes: Vec<(&'a str, i64)>,
}

impl<'a> Rewritten<'a> {
    pub fn new(original: &'a str) -> Self {
        Self { original, changes: Vec::new() }
    }

    /// Returns a copy with `value` in place of each of `parts`.
    pub fn with(&self, parts: &[&'a str], value: i64) -> Self {
        let mut changes = self.changes.clone();
        changes.retain(|(inner, _)| !parts.iter().any(|outer| is_inside(inner, outer)));
        changes.extend(parts.iter().map(|&part| (part, value)));
        changes.sort_by_key(|(part, _)| part.as_ptr());
        Self { changes, ..*self }
    }

    pub fn text(&self) -> String {
        let (mut text, mut copied) = (String::new(), 0);
        for (part, value) in &self.changes {
            let start = offset_in(self.original, part).max(copied);
            text.extend([&self.original[copied..start], &written(*value)]);
            copied = (start + part.len()).min(self.original.len());
        }
        text + self.original.get(copied..).unwrap_or("")
    }

    /// Maps an offset in the rewritten text to the original.
    /// An offset inside a number maps to the end of the replaced part.
    fn original_offset(&self, mut offset: usize) -> usize {
        for (part, value) in &self.changes {
            let (start, length) = (offset_in(self.original, part), written(*value).len());
            if offset > start {
                offset = offset.saturating_sub(length).max(start) + part.len();
            }
        }
        self.original.floor_char_boundary(offset)
    }

    /// Returns the part of the original text that `error` refers to.
    pub fn blame(&self, error: &ParseError) -> &'a str {
        let [start, end] = [error.span().start, error.span().end].map(|offset| self.original_offset(offset));
        &self.original[start..end.max(start)]
    }
}

/// Formats a value. A negative one gets parentheses, so that it can follow a minus sign.
fn written(value: i64) -> String {
    if value < 0 { format!("({value})") } else { value.to_string() }
}
