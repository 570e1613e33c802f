//! The `--target` and `--kernel` filters, and the messages about code that was left out.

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
    /// The targets of the code objects that were rejected.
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

    /// Call this if no code was kept. Returns an error that lists the rejected targets, if there were any.
    pub fn explain_nothing(&self, files: &str) -> Result<()> {
        let Some(wanted) = self.wanted.filter(|_| !self.others.is_empty()) else { return Ok(()) };
        bail!("{files}: no code for {wanted}, only for {}", Vec::from_iter(self.others.iter().cloned()).join(", "))
    }
}

/// Whether the chips and their `sramecc` and `xnack` settings match. An unspecified setting matches either value.
fn runs_on(code: Target, target: Target) -> bool {
    let agree = |ours: Option<bool>, theirs| ours.zip(theirs).is_none_or(|(a, b)| a == b);
    code.chip() == target.chip() && agree(code.sramecc(), target.sramecc()) && agree(code.xnack(), target.xnack())
}

/// Returns the name of a code object's processor for use in messages.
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

    /// Call this if a file's names cannot be read, so that no pattern is reported as missing from it.
    pub fn assume_matched(&mut self) {
        self.patterns.iter_mut().for_each(|(_, matched)| *matched = true);
    }

    /// Fails if any pattern matched nothing. `noun` is the word for the missing item in the message, such as "kernel".
    pub fn finish(&self, files: &str, noun: &str) -> Result<()> {
        let Some((pattern, _)) = self.patterns.iter().find(|(_, matched)| !matched) else { return Ok(()) };
        bail!("{files}: no {noun} is named `{pattern}`; match part of a name as '*part*'")
    }
}

/// The archive members and bundle entries that were skipped, as pairs of a description and a name.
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

    /// Call this if no code was read. Always returns an error, which lists any entries that were skipped.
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
