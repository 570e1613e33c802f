//! Splits an instruction's text into its parts, without using the parser that is under test.

use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub mnemonic: String,
    pub operands: Vec<String>,
    pub modifiers: Vec<String>,
}

impl Statement {
    /// Expects text in the style that LLVM prints.
    pub fn parse(text: &str) -> Self {
        let (mnemonic, rest) = text.split_once(' ').unwrap_or((text, ""));
        let mut operands = split_outside_brackets(rest, ',');
        let mut modifiers = split_outside_brackets(&operands.pop().unwrap_or_default(), ' ');
        if !modifiers.is_empty() {
            operands.push(modifiers.remove(0));
        }
        Self { mnemonic: mnemonic.to_owned(), operands, modifiers }
    }
}

impl fmt::Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts = [&self.mnemonic, &self.operands.join(", "), &self.modifiers.join(" ")];
        let parts: Vec<&str> = parts.into_iter().map(String::as_str).filter(|part| !part.is_empty()).collect();
        f.write_str(&parts.join(" "))
    }
}

fn split_outside_brackets(text: &str, separator: char) -> Vec<String> {
    let mut depth = 0;
    let parts = text.split(|character| {
        depth += i32::from("([".contains(character)) - i32::from(")]".contains(character));
        depth == 0 && character == separator
    });
    parts.map(str::trim).filter(|part| !part.is_empty()).map(String::from).collect()
}

pub fn mnemonic(text: &str) -> &str {
    text.split_whitespace().next().unwrap_or_default()
}

pub const FORM_SUFFIXES: [&str; 5] = ["_e64_dpp", "_e32", "_e64", "_dpp", "_sdwa"];

/// Splits a mnemonic before its form suffix, which may be empty.
pub fn split_suffix(mnemonic: &str) -> (&str, &str) {
    let stem = FORM_SUFFIXES.iter().find_map(|suffix| mnemonic.strip_suffix(suffix));
    mnemonic.split_at(stem.unwrap_or(mnemonic).len())
}

/// Returns a rough category for an instruction, such as `buffer_*` or `v_*_sdwa`. It is not a family of the spec.
pub fn family(text: &str) -> String {
    let mnemonic = mnemonic(text).to_lowercase();
    let (stem, suffix) = split_suffix(&mnemonic);
    let pair = if text.contains("::") { " :: *" } else { "" };
    format!("{}_*{suffix}{pair}", stem.split('_').next().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_keep_their_commas_and_spaces() {
        let text = "op v[0:1], [v2, v3], hwreg(1, 2, 3) op_sel:[0,1] glc";
        let statement = Statement::parse(text);
        assert_eq!(statement.operands, ["v[0:1]", "[v2, v3]", "hwreg(1, 2, 3)"]);
        assert_eq!(statement.modifiers, ["op_sel:[0,1]", "glc"]);
        assert_eq!(statement.to_string(), text);
        assert_eq!(Statement::parse("op").to_string(), "op");
    }
}
