//! Messages on standard error, in colour on a terminal.

use std::fmt::Display;
use std::io::Write;

use clap::builder::styling::AnsiColor;

use crate::escape::Inert;

/// Prints an error, which says why the run failed.
pub fn error(message: impl Display) {
    print("error", AnsiColor::Red, message);
}

/// Prints a warning, such as that the output is incomplete.
pub fn warning(message: impl Display) {
    print("warning", AnsiColor::Yellow, message);
}

fn print(level: &str, colour: AnsiColor, message: impl Display) {
    let style = colour.on_default().bold();
    let line = format!("{style}{level}{style:#}: {}\n", Inert(message));
    // A failure to write to standard error has nowhere to be reported.
    let _ = anstream::stderr().write_all(line.as_bytes());
}

/// A number with its noun: "1 word", "2 words".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
