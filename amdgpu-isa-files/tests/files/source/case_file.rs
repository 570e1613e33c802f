//! The files in `cases`: sources, each followed by the summary of the object that `llvm-mc` made of it.
//!
//! A case starts with `=== TARGET: title`, and its expected summary, the *answer*, starts with `>>>`.
//! `cargo xtask sources answers` records the answers again.

/// The answer of a case that the assembler rejects.
pub const REFUSED: &str = "refused\n";

/// Each case is assembled with this symbol, and with the folder `include`.
pub const DEFINITION: (&str, i64) = ("GIVEN", 5);

pub struct Case<'t> {
    pub target: &'t str,
    pub title: &'t str,
    pub source: &'t str,
    pub answer: &'t str,
}

pub fn cases(text: &str) -> impl Iterator<Item = Case<'_>> {
    text.split("=== ").skip(1).map(|case| {
        let (heading, rest) = case.split_once('\n').expect("a case has a heading");
        let (target, title) = heading.split_once(": ").expect("a heading has a target");
        let (source, answer) = rest.split_once(">>>\n").unwrap_or((rest, ""));
        Case { target, title, source, answer }
    })
}
