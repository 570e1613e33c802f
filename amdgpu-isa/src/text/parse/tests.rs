//! The fast path must never disagree with the general parser.

use super::{Cursor, Parser, Symbol};
use crate::{instruction::Instruction, isa::Chip, target::Target};

/// Replacements for one word of a line. Each is, or closely resembles, something that the fast path reads.
const WORDS: &[&str] = &[
    "v1",
    "v255",
    "v256",
    "v01",
    "v1.l",
    "v200.h",
    "v1x",
    "s2",
    "s103",
    "s1.l",
    "v[2:3]",
    "v[3:2]",
    "v[2:2]",
    "s[010:011]",
    "s[4:7]",
    "v[2:3].l",
    "v[1]",
    "a1",
    "-v1",
    "|v1|",
    "sext(v1)",
    "vcc",
    "vcc_lo",
    "null",
    "off",
    "m0",
    "0",
    "-1",
    "65",
    "010",
    "0x10",
    "-0x10",
    "0xffffffff",
    "0x100000000",
    "1 + 2",
    "1.0",
    "-0.5",
    "neg(1)",
    "--1",
    "lit(1)",
    "n",
    "label",
    "glc",
    "clamp",
    "offset:4",
    "op_sel:[1,0]",
    "scope:SCOPE_SYS",
    "th:TH_LOAD_BYPASS",
    "::",
    ",",
    "",
    "\0",
    "é",
];

fn symbols(name: &str) -> Option<Symbol> {
    match name {
        "n" | "glc" => Some(Symbol::Value(4)),
        "label" => Some(Symbol::Label),
        _ => None,
    }
}

/// Compares the two parsers on `line`, and returns whether the fast path handled it.
fn check(target: &Target, line: &str) -> bool {
    let fast: Option<Instruction> = Parser { target, cursor: Cursor::new(line, &mut symbols) }.plain_line();
    if let Some(fast) = fast {
        assert_eq!(Ok(fast), target.parse_generally(line, &mut symbols), "{target:?} {line:?}");
    }
    fast.is_some()
}

#[test]
fn the_fast_path_agrees_with_the_general_parser() {
    let mut turn = 0;
    for chips in Chip::ALL.chunk_by(|a, b| a.generation() == b.generation()) {
        let target = Target::new(chips[chips.len() / 2]);
        let (mut lines, mut answered) = (0, 0);
        for instruction in crate::tests::samples::instructions(target) {
            let line = target.display(&instruction).to_string();
            (lines, answered) = (lines + 1, answered + usize::from(check(&target, &line)));
            let mut words: Vec<&str> = line.split(' ').collect();
            words.push("");
            for _ in 0..3 {
                turn += 1;
                let (mut changed, at) = (words.clone(), 1 + turn / WORDS.len() % (words.len() - 1));
                let word = WORDS[turn % WORDS.len()].to_owned() + if words[at].ends_with(',') { "," } else { "" };
                changed[at] = &word;
                check(&target, changed.join(" ").trim_end());
            }
        }
        assert!(answered > lines / 3, "{target:?}: {answered} of {lines}");
    }
}
