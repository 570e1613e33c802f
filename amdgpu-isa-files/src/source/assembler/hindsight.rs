//! The state that one pass over a source hands to the next. Most sources need only one pass.

use amdgpu_isa::{Chip, Instruction, Target};
use rustc_hash::FxHashMap;

use super::distances::{NumericBranch, PcUse};
use crate::source::options::Options;

/// The instructions that mending inserts at the entry of a kernel.
#[derive(Clone)]
pub struct Start {
    pub section: usize,
    pub kernel: String,
    pub instructions: Vec<Instruction>,
}

/// The changes that later passes make at one statement.
#[derive(Clone, Default)]
pub struct Revision {
    /// The statement's text, which must be the same in the next pass.
    pub text: String,
    pub start: Option<Start>,
    pub before: Vec<Instruction>,
    /// Replacement instructions, each with its byte offset in the statement.
    pub replacements: Vec<(usize, Instruction)>,
    pub after: Vec<Instruction>,
    /// The value that a forward-referencing operand turned out to have, if a literal cannot represent it.
    pub constant: Option<i64>,
}

/// What earlier passes have learnt.
/// A statement is identified by its *ordinal*: its position among the statements that emit bytes.
#[derive(Default)]
pub struct Hindsight {
    /// `None` while the source is being searched for its `.amdgcn_target`.
    pub target: Option<Target>,
    /// Whether the source reads `.amdgcn.next_free_*`. If not, the registers of each instruction need not be examined.
    pub counts_registers: bool,
    pub revisions: FxHashMap<usize, Revision>,
    /// Whether mending has already added its edits to `revisions`.
    pub is_mended: bool,
    /// Warnings about what could not be mended, as (section index, statement ordinal, message).
    pub unmended: Vec<(usize, usize, String)>,
    pub numeric_branches: Vec<NumericBranch>,
    pub pc_uses: FxHashMap<usize, PcUse>,
    pub passes: usize,
    /// Whether the current pass has learnt something that it needed from the start, so that another pass is required.
    pub is_stale: bool,
}

impl Hindsight {
    pub fn new(options: &Options) -> Self {
        Self { target: options.target, ..Self::default() }
    }

    /// Begins a pass, and returns its target. Until the real target is known, any chip serves to search for it.
    pub fn start_pass(&mut self) -> Target {
        self.passes += 1;
        self.is_stale = false;
        self.target.unwrap_or(Target::new(Chip::ALL[0]))
    }

    pub fn needs_watching(&self) -> bool {
        self.target.is_none() || self.counts_registers || !self.revisions.is_empty()
    }

    /// Returns the revision of a statement for the caller to fill in, and requests another pass to apply it.
    pub fn revise(&mut self, ordinal: usize, text: &str) -> &mut Revision {
        self.is_stale = true;
        self.revisions.entry(ordinal).or_insert_with(|| Revision { text: text.to_owned(), ..Revision::default() })
    }
}
