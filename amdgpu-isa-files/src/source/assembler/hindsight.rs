//! What one pass over a source tells the next. Most sources need only one.

use amdgpu_isa::{Chip, Instruction, Target};
use rustc_hash::FxHashMap;

use super::distances::{NumericBranch, PcUse};
use crate::source::options::Options;

/// What goes at the start of a kernel.
#[derive(Clone)]
pub struct Start {
    pub section: usize,
    pub kernel: String,
    pub instructions: Vec<Instruction>,
}

/// What to do at one statement.
#[derive(Clone, Default)]
pub struct Revision {
    /// The statement, which must be the same in the next pass.
    pub text: String,
    pub start: Option<Start>,
    pub before: Vec<Instruction>,
    /// Each with its offset in the statement's bytes.
    pub replacements: Vec<(usize, Instruction)>,
    pub after: Vec<Instruction>,
    /// The value that its operand turned out to have, which no literal can hold.
    pub constant: Option<i64>,
}

/// Statements are known by their ordinals: each that makes bytes has the next.
#[derive(Default)]
pub struct Hindsight {
    /// None while the source is searched for its `.amdgcn_target`.
    pub target: Option<Target>,
    /// The source reads `.amdgcn.next_free_*`. Others are spared a look at each instruction's registers.
    pub counts_registers: bool,
    pub revisions: FxHashMap<usize, Revision>,
    /// The revisions include those of mending.
    pub is_mended: bool,
    /// Warnings, each with its section and its statement.
    pub unmended: Vec<(usize, usize, String)>,
    pub numeric_branches: Vec<NumericBranch>,
    pub pc_uses: FxHashMap<usize, PcUse>,
    pub passes: usize,
    /// The present pass has learnt something that it should have known from the start.
    pub is_stale: bool,
}

impl Hindsight {
    pub fn new(options: &Options) -> Self {
        Self { target: options.target, ..Self::default() }
    }

    /// The target to read the source for. Any will do to find the right one.
    pub fn start_pass(&mut self) -> Target {
        self.passes += 1;
        self.is_stale = false;
        self.target.unwrap_or(Target::new(Chip::ALL[0]))
    }

    pub fn needs_watching(&self) -> bool {
        self.target.is_none() || self.counts_registers || !self.revisions.is_empty()
    }

    /// The revision of a statement, for the next pass to carry out.
    pub fn revise(&mut self, ordinal: usize, text: &str) -> &mut Revision {
        self.is_stale = true;
        self.revisions.entry(ordinal).or_insert_with(|| Revision { text: text.to_owned(), ..Revision::default() })
    }
}
