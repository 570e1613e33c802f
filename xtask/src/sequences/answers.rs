//! LLVM's answers for the tests, which run without it.

use std::{collections::BTreeMap, fmt::Write, fs};

use amdgpu_isa::{
    Target,
    sequence::{Kind, Options},
};
use anyhow::Result;

use super::{llvm::Llvm, random::Generator, text};
use crate::workspace;

const PATH: &str = "tests/backend/sequences/answers.tsv";
const HEADING: &str =
    "# Made by `cargo xtask sequences --write`: target, wave, kind, rule, a sequence, and LLVM 22's result.\n";
const CANDIDATES: usize = 8_000;
/// For each rule on each target.
const ASKED: usize = 6;

/// Keeps, for each rule and each distinct result of its, a short sequence that LLVM mends as we do.
pub fn write(llvm: &Llvm, targets: &[Target], seed: u64) -> Result<()> {
    let mut table = String::from(HEADING);
    for &target in targets {
        let mut generator = Generator::new(target, seed);
        let candidates: Vec<_> = (0..CANDIDATES).map(|index| generator.sequence(3 + index % 3)).collect();
        for (kind, name) in [(Kind::Hazards, "hazards"), (Kind::Waits, "waits")] {
            let (rules, asked) = shortest_of_each_rule(target, kind, &candidates)?;
            let mut last_rule = "";
            for ((rule, given), theirs) in rules.iter().zip(&asked).zip(llvm.mend(target, Some(kind), &asked)?) {
                let mut ours = text::assemble(target, given);
                ours.mend(&Options::new().only(kind))?;
                if *rule != last_rule && ours.finish()?.as_words() == theirs.as_words() {
                    let (chip, lanes, theirs) = (target.chip().name(), target.wave_size().lanes(), text::show(&theirs));
                    writeln!(table, "{chip}\t{lanes}\t{name}\t{rule}\t{given}\t{theirs}")?;
                    last_rule = rule;
                }
            }
        }
    }
    println!("{PATH}: {} rows", table.lines().count() - 1);
    Ok(fs::write(workspace::path(PATH), table)?)
}

fn shortest_of_each_rule(
    target: Target,
    kind: Kind,
    candidates: &[String],
) -> Result<(Vec<&'static str>, Vec<String>)> {
    let mut by_rule: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for candidate in candidates {
        let code = text::assemble(target, candidate).finish()?;
        if let [only] = &code.check(&Options::new().only(kind))[..] {
            by_rule.entry(only.rule()).or_default().push(code);
        }
    }
    by_rule.values_mut().for_each(|codes| codes.sort_by_key(|code| code.size()));
    Ok(by_rule.iter().flat_map(|(rule, codes)| codes.iter().take(ASKED).map(|code| (*rule, text::show(code)))).unzip())
}
