//! Counts the findings, and prints them as they come.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Write};

use amdgpu_isa::sequence::{Finding, Severity};
use anyhow::Result;

use super::arguments::Check;
use super::located::Located;
use super::{json, readable};

/// How many warnings of each rule are shown by default. Compiled code can trigger one rule thousands of times.
pub const WARNINGS_SHOWN: u64 = 3;
const BUFFER_BYTES: usize = 1 << 16;

/// The number of findings for each rule, least severe first.
pub type Counts = BTreeMap<(Severity, &'static str), u64>;

pub struct Output {
    is_json: bool,
    shows_all_warnings: bool,
    counts: Counts,
    buffer: Vec<u8>,
    /// Whether the output pipe has closed. Checking continues, because the exit status must cover all the code.
    is_closed: bool,
}

impl Output {
    pub fn new(arguments: &Check) -> Self {
        let (is_json, shows_all_warnings) = (arguments.json, arguments.json || arguments.all_warnings);
        Self { is_json, shows_all_warnings, counts: Counts::new(), buffer: Vec::new(), is_closed: false }
    }

    pub fn add(&mut self, finding: &Finding, locate: impl FnOnce() -> Located) -> Result<()> {
        let is_first = self.counts.is_empty();
        let count = self.counts.entry((finding.severity(), finding.rule())).or_default();
        *count += 1;
        if self.is_closed || finding.is_warning() && *count > WARNINGS_SHOWN && !self.shows_all_warnings {
            return Ok(());
        }
        match self.is_json {
            true => json::write_finding(&mut self.buffer, finding, &locate(), is_first)?,
            false => readable::write_finding(&mut self.buffer, finding, &locate())?,
        }
        if self.buffer.len() >= BUFFER_BYTES { self.flush() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> Result<()> {
        let written = match self.is_json {
            true => io::stdout().write_all(&self.buffer),
            false => anstream::stdout().write_all(&self.buffer),
        };
        self.buffer.clear();
        match written.and_then(|()| io::stdout().flush()) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => self.is_closed = true,
            other => other?,
        }
        Ok(())
    }

    /// Ends the output of a run that could not read all its input, and so has no verdict.
    pub fn abandon(mut self) -> Result<()> {
        if self.is_json {
            json::write_end(&mut self.buffer, &self.counts, false)?;
        }
        self.flush()
    }

    /// Prints the summary, and returns whether the code is clean.
    pub fn finish(mut self) -> Result<bool> {
        let is_clean = self.counts.keys().all(|&(severity, _)| severity == Severity::Warning);
        match self.is_json {
            true => json::write_end(&mut self.buffer, &self.counts, is_clean)?,
            false => readable::write_summary(&mut self.buffer, &self.counts, self.shows_all_warnings)?,
        }
        self.flush()?;
        Ok(is_clean)
    }
}

pub fn total(counts: &Counts, severity: Severity) -> u64 {
    counts.iter().filter(|((other, _), _)| *other == severity).map(|(_, count)| count).sum()
}
