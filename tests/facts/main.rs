//! What the library says that instructions do.
#![cfg(all(feature = "text", feature = "all-generations"))]

mod commute;
mod every_form;
mod forms;
mod registers;

#[allow(dead_code, reason = "the vector tests use the rest")]
#[path = "../vectors/format.rs"]
mod format;

use amdgpu_isa::{Instruction, Target, facts::Facts};

/// Reads `gfx1100` or `gfx1100/wave64`.
fn target(label: &str) -> Target {
    format::Processor::from(label).target().unwrap()
}

/// Reads a target's label, a space, and an instruction.
#[track_caller]
fn parse(line: &str) -> (Target, Instruction) {
    let (label, text) = line.split_once(' ').unwrap();
    (target(label), target(label).parse(text).unwrap_or_else(|error| panic!("{line}: {error}")))
}

#[track_caller]
fn facts(line: &str) -> Facts {
    let (target, instruction) = parse(line);
    target.facts(&instruction).unwrap_or_else(|error| panic!("{line}: {error}"))
}

fn spaced(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(" ")
}

/// Checks each `INPUT => ANSWER` line of a table, and reports all that fail.
#[track_caller]
fn check(table: &str, answer: impl Fn(&str) -> String) {
    let rows = table.lines().map(str::trim).filter(|row| !row.is_empty());
    let failures = rows.filter_map(|row| {
        let (input, expected) = row.split_once("=>").unwrap();
        let got = answer(input.trim());
        (got.trim() != expected.trim()).then(|| format!("{row}\n    got {got}"))
    });
    let failures: Vec<String> = failures.collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
