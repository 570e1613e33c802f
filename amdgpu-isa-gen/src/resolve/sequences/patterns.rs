//! Patterns such as `valu writes vgpr in vdst`.

use super::{Members, Resolver};
use crate::load::Word;

/// Matches the instructions of some groups, and selects which of their registers a hazard concerns.
pub struct Pattern {
    pub members: Members,
    /// The register files whose reads are selected. This and `writes` are empty if the pattern selects no registers.
    pub reads: Vec<&'static str>,
    pub writes: Vec<&'static str>,
    pub operands: Operands,
}

pub enum Operands {
    /// All operands, and also the implicit registers.
    All,
    Explicit,
    SecondHalf,
    Named(Vec<String>),
}

const FILES: &[&str] = &["vgpr", "agpr", "sgpr", "vcc", "exec", "m0", "scc", "hwreg", "vector", "scalar", "all"];

impl Resolver<'_, '_> {
    /// Parses patterns that are joined by `or`.
    pub(super) fn patterns(&mut self, text: &Word) -> Vec<Pattern> {
        let words: Vec<_> = text.words().collect();
        words.split(|word| **word == *"or").map(|words| self.pattern(text, words)).collect()
    }

    fn pattern(&mut self, text: &Word, words: &[Word]) -> Pattern {
        let (groups, verb, rest) = split(words, &["reads", "writes", "touches"]);
        let (files, within, operands) = split(rest, &["in"]);
        if groups.is_empty() || verb.is_some() && files.is_empty() || within.is_some() && operands.is_empty() {
            self.cx.report.error(text.span, "expected `GROUPS [reads|writes|touches FILES [in OPERANDS]]`");
        }
        let files: Vec<_> = files.iter().map(|file| self.choice(Some(file), "register file", FILES)).collect();
        let unless = |other| if verb == Some(other) { Vec::new() } else { files.clone() };
        let operands = match operands {
            [] => Operands::All,
            [only] if **only == *"operands" => Operands::Explicit,
            [only] if **only == *"second_half" => Operands::SecondHalf,
            names => {
                let found = names.iter().filter_map(|name| self.cx.find(&self.cx.spec.operands, "operand", name));
                Operands::Named(found.map(|(name, _)| name.text.clone()).collect())
            }
        };
        Pattern { members: self.members(groups), reads: unless("writes"), writes: unless("reads"), operands }
    }
}

/// Splits a list into the words before the first keyword, that keyword, and the words after it.
fn split<'w>(words: &'w [Word], keywords: &[&str]) -> (&'w [Word], Option<&'w str>, &'w [Word]) {
    match words.iter().position(|word| keywords.contains(&&**word)) {
        Some(position) => (&words[..position], Some(&words[position]), &words[position + 1..]),
        None => (words, None, &[]),
    }
}
