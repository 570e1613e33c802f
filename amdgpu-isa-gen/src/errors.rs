//! The generator's error type, whose text is safe to print.

use std::{fmt, path::Path};

/// Whether a terminal or rustc would take it for more than text.
pub fn is_control(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn printable(text: &str) -> String {
    text.replace(is_control, "\u{fffd}")
}

/// Everything that is wrong with a spec, ready to print.
#[derive(Clone, PartialEq, Eq)]
pub struct Errors(pub(crate) String);

impl Errors {
    /// An error that has no place within a file.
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

/// As `Display`, so that `unwrap` and `main` show it readably.
impl fmt::Debug for Errors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Errors {}
