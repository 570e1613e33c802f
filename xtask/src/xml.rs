//! Compares opcode names and numbers with AMD's machine-readable ISA.
//!
//! It reads the tables that tinygrad generates from AMD's XML. Our numbers are read from the machine code of the test
//! vectors, so they are the numbers that users get.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use amdgpu_isa::{Opcode, Target, facts::FieldUse};
use anyhow::{Context, Result, ensure};
use regex_lite::Regex;

use crate::{
    diff::statement::{mnemonic, split_suffix},
    vector_format::{self, Section},
    workspace,
};

/// Each folder of tables, and the processor that its XML describes.
const TABLES: [(&str, &str); 3] = [("cdna", "gfx950"), ("rdna3", "gfx1150"), ("rdna4", "gfx1200")];

/// The known differences: a regular expression for the processor, a space and the mnemonic, and then the reason.
const EXPLAINED: &[(&str, &str)] = &[
    (" v_(nop|clrexcp|pipeflush)$", "the vectors have no 64-bit form of an instruction with no operands"),
    (" v_illegal$", "it is LLVM's name for a word of zeros"),
    ("^gfx950 v_accvgpr_(read|write)", "LLVM adds `_b32` to the name"),
    ("^gfx950 v_(mad|fma)_mix", "LLVM names the same numbers as fused"),
    ("^gfx950 ds_gws_(init|barrier|sema_br)$", "the tables lack them, and have the other GWS instructions"),
    ("^gfx950 v_mfma_.*_xf32$", "they are CDNA 3's, whose instructions the tables include"),
    ("^gfx1150 flat_atomic_csub_u32$", "LLVM has it only as a global access"),
];

/// The opcode numbers of each mnemonic, one for each of its formats.
type Numbers = BTreeMap<String, BTreeSet<u32>>;

#[derive(clap::Args)]
pub struct Options {
    /// The folder tinygrad/runtime/autogen/amd of the Python package tinygrad
    tables: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    let mut sections = vector_format::read(&workspace::path("tests/vectors"))?;
    sections.extend(vector_format::read(&workspace::path("tests/vectors/newer"))?);
    let explained: Vec<_> =
        EXPLAINED.iter().map(|(pattern, why)| Ok((Regex::new(pattern)?, why))).collect::<Result<_>>()?;
    let mut unexplained = 0;
    for (folder, processor) in TABLES {
        let theirs = read_table(&options.tables.join(folder).join("enum.py"))?;
        let ours = our_numbers(processor, &sections)?;
        let names: BTreeSet<&String> = theirs.keys().chain(ours.keys()).collect();
        let (same, different): (Vec<_>, Vec<_>) =
            names.into_iter().partition(|&name| theirs.get(name) == ours.get(name));
        println!("{processor}: {} names agree, and {} differ", same.len(), different.len());
        for name in different {
            let why = explained.iter().find(|(pattern, _)| pattern.is_match(&format!("{processor} {name}")));
            unexplained += usize::from(why.is_none());
            let [theirs, ours] = [&theirs, &ours].map(|side| side.get(name).cloned().unwrap_or_default());
            println!("  {name}: AMD {theirs:?}, ours {ours:?}: {}", why.map_or("UNEXPLAINED", |(_, why)| why));
        }
    }
    ensure!(unexplained == 0, "{unexplained} differences are unexplained");
    Ok(())
}

fn read_table(path: &Path) -> Result<Numbers> {
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let numbers = opcodes_in(&text);
    ensure!(!numbers.is_empty(), "{} has no opcodes", path.display());
    Ok(numbers)
}

/// Reads the members of the Python classes whose names end in `Op`.
fn opcodes_in(python: &str) -> Numbers {
    let (mut numbers, mut is_opcode) = (Numbers::new(), false);
    for line in python.lines() {
        if let Some(class) = line.strip_prefix("class ") {
            is_opcode = class.contains("Op(");
        } else if let (Some((name, number)), true) = (line.trim().split_once(" = "), is_opcode)
            && let Ok(number) = number.parse()
        {
            numbers.entry(split_suffix(&name.to_lowercase()).0.into()).or_default().insert(number);
        }
    }
    numbers
}

fn our_numbers(processor: &str, sections: &[Section]) -> Result<Numbers> {
    let (mut numbers, mut seen) = (Numbers::new(), BTreeSet::new());
    for section in sections {
        let Some(listed) = section.processors.iter().find(|it| it.name == processor) else { continue };
        let target = listed.target().map_err(anyhow::Error::msg)?;
        for instruction in section.rows.iter().filter_map(|row| target.parse(&row.text).ok()) {
            let fields = target.facts(&instruction)?.fields().filter(|field| field.usage() == FieldUse::Opcode);
            let mut values: Vec<u32> = fields.map(|field| field.value()).collect();
            // The opcode field of a pair's second half is in lower bits, so it is listed first.
            values.reverse();
            let text = target.display(&instruction).to_string();
            for (half, text) in text.split(" :: ").enumerate() {
                let number = values.get(half).copied().unwrap_or(0);
                numbers.entry(split_suffix(mnemonic(text)).0.into()).or_default().insert(number);
            }
            seen.extend([Some(instruction.opcode()), instruction.partner()].into_iter().flatten());
        }
    }
    let target: Target = processor.parse()?;
    let missing: Vec<_> = Opcode::ALL.iter().filter(|&it| target.supports(*it) && !seen.contains(it)).collect();
    ensure!(missing.is_empty(), "no vector of {processor} has {missing:?}");
    Ok(numbers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_numbered_members_of_opcode_classes_are_read() {
        let python =
            "class AOp(E):\n  V_X_E32 = 1\n  V_X = V_X_E32\nclass HWREG(E):\n  R = 2\nclass BOp(E):\n  V_X_E64 = 9\n";
        assert_eq!(opcodes_in(python), [("v_x".to_owned(), [1, 9].into())].into());
    }
}
