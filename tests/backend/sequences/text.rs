//! Sequences as one line of text, with ` ; ` between statements. A label starts with `L`.

use std::collections::HashMap;

use amdgpu_isa::{Assembler, Code, Target};

pub const SEPARATOR: &str = " ; ";

/// # Panics
/// If the text is not legal on the target.
pub fn assemble(target: Target, sequence: &str) -> Assembler {
    let mut asm = Assembler::new(target);
    let mut labels = HashMap::new();
    let parse = |text: &str| target.parse(text).unwrap_or_else(|error| panic!("{target:?} `{text}`: {error}"));
    for statement in sequence.split(SEPARATOR) {
        let mut label = |name| *labels.entry(name).or_insert_with(|| asm.label(String::from(name)));
        let outcome = match (statement.strip_suffix(':'), statement.rsplit_once(' ')) {
            (Some(name), _) => {
                let label = label(name);
                asm.bind(label)
            }
            (None, Some((branch, name))) if name.starts_with('L') => {
                let label = label(name);
                asm.emit_branch(parse(&format!("{branch} 0")), label)
            }
            _ => asm.emit(parse(statement)).map_err(Into::into),
        };
        outcome.unwrap_or_else(|error| panic!("{target:?} `{statement}`: {error}"));
    }
    asm
}

/// The labels that branches lead to are numbered in the order in which they stand.
pub fn show(code: &Code) -> String {
    let listing = code.to_string();
    let labels: Vec<_> = listing.lines().filter_map(|line| line.strip_suffix(':')).collect();
    let rename = |word: &str| match labels.iter().position(|label| *label == word.trim_end_matches(':')) {
        Some(position) => word.replace(labels[position], &format!("L{}", position + 1)),
        None => word.into(),
    };
    let statements = listing.lines().map(|line| line.split_whitespace().map(rename).collect::<Vec<_>>().join(" "));
    statements.collect::<Vec<_>>().join(SEPARATOR)
}
