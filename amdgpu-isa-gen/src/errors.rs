//! The generator's error type, whose text is safe to print.

use std::{fmt, path::Path};

/// Whether a terminal or rustc would treat the character as a control code, such as a bidirectional override.
pub fn is_control(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn printable(text: &str) -> String {
    text.replace(is_control, "\u{fffd}")
}

/// All the errors or warnings for a spec, formatted for printing.
#[derive(Clone, PartialEq, Eq)]
pub struct Errors(pub(crate) String);

impl Errors {
    /// Creates an error that has no source location.
    pub(crate) fn plain(message: &str) -> Self {
        Self(format!("error: {}", printable(message)))
    }

    pub(crate) fn about(path: &Path, message: String) -> Self {
        Self::plain(&format!("{}: {message}", path.display()))
    }
}

impl fmt::Display for Errors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Prints the same text as `Display`, so that the error is readable from `unwrap` and when `main` returns it.
impl fmt::Debug for Errors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Errors {}
