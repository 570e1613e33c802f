//! Escapes text that comes from an input file, so that it cannot control the terminal or start a new line.

use std::fmt::{self, Display, Write};

/// Whether a character moves the cursor, starts an escape sequence or reorders what follows it.
pub fn is_active(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Displays a value on one line, with active characters as Rust escapes.
pub struct Inert<T>(pub T);

impl<T: Display> Display for Inert<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for character in format!("{:#}", self.0).chars() {
            if is_active(character) {
                write!(formatter, "{}", character.escape_default())?;
            } else {
                formatter.write_char(character)?;
            }
        }
        Ok(())
    }
}
