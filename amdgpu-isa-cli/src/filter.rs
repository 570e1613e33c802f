//! What `--target` and `--kernel` keep, and what to say about the rest.

use std::collections::BTreeSet;

use amdgpu_isa::Target;
use amdgpu_isa_files::CodeObject;
use anyhow::{Result, bail, ensure};
use wildmatch::WildMatch;

use crate::report;

/// Picks code objects by processor.
#[derive(Default)]
pub struct TargetFilter {
    wanted: Option<Target>,
    /// The targets that it left out.
    others: BTreeSet<String>,
}

impl TargetFilter {
    pub fn new(wanted: Option<Target>) -> Self {
        Self { wanted, others: BTreeSet::new() }
    }

    pub fn keeps(&mut self, object: &CodeObject) -> bool {
        let is_kept = self.wanted.is_none_or(|wanted| object.target().is_some_and(|target| runs_on(target, wanted)));
        if !is_kept {
            self.others.insert(processor(object));
        }
        is_kept
    }

    /// For when nothing was kept: fails with what was left out, if anything was.
    pub fn explain_nothing(&self, files: &str) -> Result<()> {
        let Some(wanted) = self.wanted.filter(|_| !self.others.is_empty()) else { return Ok(()) };
        bail!("{files}: no code for {wanted}, only for {}", Vec::from_iter(self.others.iter().cloned()).join(", "))
    }
}

/// A setting that either leaves open matches any.
fn runs_on(code: Target, target: Target) -> bool {
    let agree = |ours: Option<bool>, theirs| ours.zip(theirs).is_none_or(|(a, b)| a == b);
    code.chip() == target.chip() && agree(code.sramecc(), target.sramecc()) && agree(code.xnack(), target.xnack())
}

/// What messages call an object's processor.
pub fn processor(object: &CodeObject) -> String {
    let unknown = || format!("an unknown processor ({:#x} in e_flags)", object.machine());
    object.target().map_or_else(unknown, |target| target.to_string())
}

/// Picks functions by name.
pub struct NameFilter {
    /// Each pattern, and whether it has matched.
    patterns: Vec<(WildMatch, bool)>,
}

impl NameFilter {
    pub fn new(patterns: &[String]) -> Self {
        Self { patterns: patterns.iter().map(|pattern| (WildMatch::new(pattern), false)).collect() }
    }

    pub fn keeps_all(&self) -> bool {
        self.patterns.is_empty()
    }

    pub fn keeps(&mut self, names: &[&[u8]]) -> bool {
        let mut is_kept = self.keeps_all();
        for name in names {
            let name = String::from_utf8_lossy(name);
            for (pattern, matched) in &mut self.patterns {
                if pattern.matches(&name) {
                    (*matched, is_kept) = (true, true);
                }
            }
        }
        is_kept
    }

    /// Fails if a pattern has matched no `noun`.
    pub fn finish(&self, files: &str, noun: &str) -> Result<()> {
        let Some((pattern, _)) = self.patterns.iter().find(|(_, matched)| !matched) else { return Ok(()) };
        bail!("{files}: no {noun} is named `{pattern}`; match part of a name as '*part*'")
    }
}

/// The members and entries that could not be read, gathered by what they are.
#[derive(Default)]
pub struct Skipped(BTreeSet<(String, String)>);

impl Skipped {
    pub fn add(&mut self, name: &str, what: impl Into<String>) {
        self.0.insert((what.into(), name.to_owned()));
    }

    fn descriptions(&self) -> Vec<String> {
        const MOST_NAMES: usize = 8;
        let all = Vec::from_iter(&self.0);
        let describe = |group: &[&(String, String)]| {
            let names = Vec::from_iter(group.iter().take(MOST_NAMES).map(|(_, name)| name.as_str())).join(", ");
            match group.len().saturating_sub(MOST_NAMES) {
                0 => format!("{}: {names}", group[0].0),
                more => format!("{}: {names} and {more} more, which `info` lists", group[0].0),
            }
        };
        all.chunk_by(|a, b| a.0 == b.0).map(describe).collect()
    }

    /// For when nothing was read: fails with what there was.
    pub fn explain_nothing(&self, files: &str) -> Result<()> {
        ensure!(!self.0.is_empty(), "{files}: no AMD GPU code");
        bail!("{files}: found only {}", self.descriptions().join("; "))
    }

    pub fn warn(&self) {
        for description in self.descriptions() {
            report::warning(format_args!("skipped {description}"));
        }
    }
}
