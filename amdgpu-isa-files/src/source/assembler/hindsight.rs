//! What one pass over a source tells the next. Most sources need only one.

use amdgpu_isa::{Chip, Instruction, Target};
use rustc_hash::FxHashMap;

use crate::source::options::Options;

/// What to do at one statement.
#[derive(Default)]
pub struct Revision {
    /// The statement, which must be the same in the next pass.
    pub text: String,
    pub before: Vec<Instruction>,
    pub after: Vec<Instruction>,
    /// The value that its operand turned out to have, which no literal can hold.
    pub constant: Option<i64>,
}

pub struct Hindsight {
    /// None while the source is searched for its `.amdgcn_target`.
    pub target: Option<Target>,
    /// The source reads `.amdgcn.next_free_*`. Others are spared a look at each instruction's registers.
    pub counts_registers: bool,
    /// By the number of statements that made bytes before.
    pub revisions: FxHashMap<usize, Revision>,
    pub passes: usize,
    /// The present pass has learnt something that it should have known from the start.
    pub is_stale: bool,
}

impl Hindsight {
    pub fn new(options: &Options) -> Self {
        Self {
            target: options.target,
            counts_registers: false,
            revisions: FxHashMap::default(),
            passes: 0,
            is_stale: false,
        }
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
