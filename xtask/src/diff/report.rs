//! Counts verdicts, and groups disagreements that are likely to share a cause.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    fs::File,
    io::{BufWriter, Write},
    mem,
    path::Path,
    sync::LazyLock,
};

use anyhow::{Context, Result, ensure};
use regex_lite::Regex;

use super::{
    compare::Verdict,
    disagreement::{Disagreement, Kind},
    explained::explanation,
    statement::{family, mnemonic},
};
use crate::vector_format::Processor;

const NAMES_SHOWN: usize = 8;

#[derive(Default)]
struct Counts {
    inputs: usize,
    legal: usize,
    llvm_crashes: usize,
    explained: usize,
    unexplained: usize,
}

type Tally = BTreeMap<String, usize>;

#[derive(Default)]
struct Group {
    count: usize,
    processors: Tally,
    mnemonics: Tally,
    /// The shortest examples, which are the easiest to read.
    examples: Vec<Disagreement>,
}

#[derive(Default)]
pub struct Report {
    examples_per_group: usize,
    log: Option<BufWriter<File>>,
    current: Counts,
    explained: Tally,
    /// The unexplained disagreements, keyed by kind, cause and instruction family.
    groups: BTreeMap<(Kind, String, String), Group>,
}

impl Report {
    pub fn new(examples_per_group: usize, log: Option<&Path>) -> Result<Self> {
        let create = |path: &Path| File::create(path).with_context(|| format!("cannot create {}", path.display()));
        let log = log.map(create).transpose()?.map(BufWriter::new);
        Ok(Self { examples_per_group, log, ..Self::default() })
    }

    pub fn add(&mut self, verdict: Verdict) -> Result<()> {
        self.current.inputs += 1;
        self.current.legal += usize::from(verdict.legal.is_some());
        self.current.llvm_crashes += usize::from(verdict.llvm_crashed);
        verdict.disagreement.map_or(Ok(()), |found| self.add_disagreement(found))
    }

    pub fn add_disagreement(&mut self, found: Disagreement) -> Result<()> {
        let name = explanation(&found);
        if let Some(log) = &mut self.log {
            let fields: Vec<String> = found.lines().iter().map(|line| line.replace('\t', "\\t")).collect();
            writeln!(log, "{}\t{:?}\t{}", name.unwrap_or("unexplained"), found.kind, fields.join("\t"))?;
        }
        if let Some(name) = name {
            self.current.explained += 1;
            *self.explained.entry(name.into()).or_default() += 1;
            return Ok(());
        }
        self.current.unexplained += 1;
        let key = (found.kind, without_particulars(found.cause()), family(&found.text));
        let group = self.groups.entry(key).or_default();
        group.count += 1;
        *group.processors.entry(found.processor.to_string()).or_default() += 1;
        *group.mnemonics.entry(mnemonic(&found.text).to_lowercase()).or_default() += 1;
        if group.examples.iter().all(|example| example.input != found.input) {
            group.examples.push(found);
            group.examples.sort_by_key(|example| example.text.len());
            group.examples.truncate(self.examples_per_group);
        }
        Ok(())
    }

    /// Prints the counts since the last call.
    pub fn close_processor(&mut self, processor: &Processor) {
        let Counts { inputs, legal, llvm_crashes, explained, unexplained } = mem::take(&mut self.current);
        println!(
            "{processor:<16}{inputs:>8} inputs,{legal:>7} legal in LLVM,{llvm_crashes:>4} crash it;\
             {explained:>6} deliberate differences,{unexplained:>6} unexplained"
        );
    }

    /// Prints the largest groups, and fails if there are any.
    pub fn finish(self, groups_shown: usize) -> Result<()> {
        self.log.map_or(Ok(()), |mut log| log.flush())?;
        for (name, count) in &self.explained {
            println!("{count:>8}  deliberate: {name}");
        }
        let mut groups: Vec<_> = self.groups.iter().collect();
        groups.sort_by_key(|((kind, ..), group)| (*kind != Kind::Panic, Reverse(group.count)));
        for ((kind, cause, family), group) in groups.iter().take(groups_shown) {
            println!("\n== {}  {kind}  [{family}]  {cause}", group.count);
            println!("   on {}\n   in {}", commonest(&group.processors), commonest(&group.mnemonics));
            for example in &group.examples {
                println!("   {}", example.lines().join("\n       "));
            }
        }

        let mut by_kind = BTreeMap::<Kind, usize>::new();
        for ((kind, ..), group) in &groups {
            *by_kind.entry(*kind).or_default() += group.count;
        }
        println!();
        for (kind, count) in &by_kind {
            println!("{count:>8}  {kind}");
        }
        let total: usize = by_kind.values().sum();
        ensure!(total == 0, "{total} unexplained disagreements in {} groups", groups.len());
        println!("no unexplained disagreement");
        Ok(())
    }
}

fn commonest(tally: &Tally) -> String {
    let mut entries: Vec<_> = tally.iter().collect();
    entries.sort_by_key(|(_, count)| Reverse(**count));
    let shown = entries.iter().take(NAMES_SHOWN).map(|(name, count)| format!("{name} ({count})"));
    let rest = entries.len().saturating_sub(NAMES_SHOWN);
    shown.chain((rest > 0).then(|| format!("and {rest} more"))).collect::<Vec<_>>().join(", ")
}

/// Replaces a message's quotations, names and numbers with `_`, so that messages about the same rule are equal.
fn without_particulars(message: &str) -> String {
    static PARTICULAR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"`[^`]*`|, did you mean.*|[-|]*[\w.\[:]*[\d_][\w.\[\]|]*(:\d+\])?").unwrap());
    PARTICULAR.replace_all(message, "_").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_that_differ_only_in_particulars_share_a_group() {
        let group = without_particulars("src1: s[4:5] is a second scalar source on gfx900, after `vcc`");
        assert_eq!(group, without_particulars("src2: -|s7| is a second scalar source on gfx90a, after `m0`"));
        assert_ne!(group, without_particulars("src1: s[4:5] is misaligned"));
    }
}
