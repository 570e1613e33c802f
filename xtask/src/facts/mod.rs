//! Compares the library's facts about instructions with LLVM's instruction descriptions.

mod compare;
mod constraints;
mod explained;
pub mod waits;

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::PathBuf,
};

use amdgpu_isa::Target;
use anyhow::{Context, Result, ensure};
use regex_lite::Regex;

use self::{compare::Description, explained::EXPLAINED};
use crate::workspace;

#[derive(clap::Args)]
pub struct Options {
    /// A folder of TARGET.tsv.xz files, with a row for each of LLVM's opcodes
    folder: PathBuf,
    /// Instructions to print for each kind of difference
    #[arg(long, default_value_t = 5)]
    show: usize,
}

pub fn run(options: &Options) -> Result<()> {
    let patterns: Vec<Regex> = EXPLAINED.iter().map(|it| Regex::new(it.rows)).collect::<Result<_, _>>()?;
    let mut explained = vec![0; EXPLAINED.len()];
    // The first row that shows each difference, keyed by the difference and then by the mnemonic.
    let mut unexplained: BTreeMap<String, BTreeMap<String, String>> = BTreeMap::new();
    let (mut rows, mut targets) = (0, BTreeSet::new());
    for path in workspace::files(&options.folder, &["xz"])? {
        let name = path.file_name().and_then(|name| name.to_str()?.split('.').next()).unwrap_or_default();
        let target: Target = name.parse().with_context(|| path.display().to_string())?;
        let mut table = Vec::new();
        lzma_rs::xz_decompress(&mut &*fs::read(&path)?, &mut table)?;
        for line in str::from_utf8(&table)?.lines() {
            let description = Description::parse(line).with_context(|| format!("{name}: not a row: {line}"))?;
            let row = format!("{name} {}", description.text);
            for difference in description.differences(target) {
                let explains = |&index: &usize| {
                    EXPLAINED[index].differences.split(", ").any(|it| it == difference)
                        && patterns[index].is_match(&row)
                };
                if let Some(index) = (0..EXPLAINED.len()).find(explains) {
                    explained[index] += 1;
                } else {
                    let mnemonic = description.text.split(' ').next().unwrap_or_default();
                    unexplained.entry(difference).or_default().entry(mnemonic.to_owned()).or_insert(row.clone());
                }
            }
            rows += 1;
            targets.insert(target.chip());
        }
    }

    println!("{rows} rows on {} targets. + is ours alone, and - is LLVM's alone.", targets.len());
    for (it, count) in EXPLAINED.iter().zip(&explained) {
        println!("{count:6}  {}: {}", it.differences, it.reason);
    }
    for (difference, examples) in &unexplained {
        println!("UNEXPLAINED {difference}, in {} mnemonics", examples.len());
        examples.values().take(options.show).for_each(|row| println!("    {row}"));
    }
    ensure!(rows > 0, "{} holds no rows", options.folder.display());
    ensure!(unexplained.is_empty(), "{} kinds of difference have no reason", unexplained.len());
    ensure!(!explained.contains(&0), "a listed difference no longer occurs");
    Ok(())
}
