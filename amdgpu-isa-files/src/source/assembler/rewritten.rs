//! Hands the parser of instructions a number where the source has something that only this crate can read.

use amdgpu_isa::ParseError;

use crate::source::read::locate::{is_inside, offset_in};

/// The text of an instruction, with numbers in place of some parts.
#[derive(Clone)]
pub struct Rewritten<'a> {
    pub original: &'a str,
    /// In order.
    changes: Vec<(&'a str, i64)>,
}

impl<'a> Rewritten<'a> {
    pub fn new(original: &'a str) -> Self {
        Self { original, changes: Vec::new() }
    }

    /// The same with `value` in place of each of `parts`.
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

    /// The offset in the original text. One inside a number goes to the end of what that stands for.
    fn original_offset(&self, mut offset: usize) -> usize {
        for (part, value) in &self.changes {
            let (start, length) = (offset_in(self.original, part), written(*value).len());
            if offset > start {
                offset = offset.saturating_sub(length).max(start) + part.len();
            }
        }
        self.original.floor_char_boundary(offset)
    }

    /// The part of the original text that `error` is about.
    pub fn blame(&self, error: &ParseError) -> &'a str {
        let [start, end] = [error.span().start, error.span().end].map(|offset| self.original_offset(offset));
        &self.original[start..end.max(start)]
    }
}

/// In parentheses, a negative number can follow a minus.
fn written(value: i64) -> String {
    if value < 0 { format!("({value})") } else { value.to_string() }
}
