//! Finds missing waits and unresolved hazards in machine code, and *mends* them by inserting what is missing.
//!
//! Encoding checks each instruction on its own, but the hardware also has rules for sequences. A wave must wait for a
//! load before it uses the result, and some instructions need an `s_nop` or an `s_wait_alu` between them. Code that
//! breaks such a rule has a *fault*, and silently computes wrong results. The rules are based on LLVM 22 and AMD's
//! manuals. **None of this has run on a GPU.**
//!
//! | To | Use |
//! |---|---|
//! | Leave the waits and no-ops of a backend to the library | [`Assembler::mend`](crate::Assembler::mend) |
//! | List the faults in finished code | [`Sequence::check`] |
//! | Learn what to insert where, in an assembler of your own | [`Sequence::mend`] |
//! | Get the control-flow graph | [`Sequence::blocks`] |
//!
//! ```
//! use amdgpu_isa::{Assembler, Target, operand::{s_range, v}, ops::*, sequence::{Options, Sequence}};
//!
//! let mut asm = Assembler::new(Target::GFX1100);
//! asm.emit(global_load_b32(v(1), v(0), s_range(0, 1)))?;
//! asm.emit(v_add_f32(v(2), v(1), v(1)))?;
//! let bytes = asm.finish()?.to_bytes();
//!
//! let findings = Sequence::new(Target::GFX1100, &bytes).check(&Options::new());
//! assert_eq!((findings[0].rule(), findings[0].offset()), ("plain_load_result", 8));
//! assert_eq!(Target::GFX1100.display(&findings[0].remedy()[0]).to_string(), "s_waitcnt vmcnt(0)");
//! # Ok::<(), amdgpu_isa::AssembleError>(())
//! ```
//!
//! The repository's `docs/hazards.md` lists the rules, the policies and the limits.

// Decoding the code, and classifying its instructions by the spec's rules.
mod access;
mod classes;
mod conditions;
mod model;
mod program;
mod rules;
mod waits;

// Control flow.
mod addresses;
mod banks;
mod flow;
mod jumps;
mod last_vgprs;
mod subroutines;

// The analysis.
mod delays;
mod in_flight;
mod machine;
mod outlook;
mod remedies;
mod solver;
mod spacing;
mod states;
mod violation;
mod walker;
mod worklist;

// The public options and results.
mod edit;
mod finding;
mod options;
mod report;

use alloc::{vec, vec::Vec};
use core::ops::Range;

pub use edit::{Edit, Mending, Placement};
pub use finding::{Finding, Severity};
pub use flow::Block;
pub(crate) use jumps::Jumps;
pub use options::{Kind, Options};

use self::{
    finding::Obstacle,
    flow::Flow,
    model::Model,
    program::Program,
    rules::{Group, group},
};
use crate::{instruction::Instruction, target::Target};

/// The largest code that is analysed. The limit lets offsets and counts be stored in 32 bits.
const MAX_BYTES: usize = 1 << 30;

/// Machine code for one target, with what is known about its layout: entry points, data and padding.
///
/// If no kernel or function is added, the code is treated as one kernel that starts at the first byte with no
/// operations in flight. It need not end with `s_endpgm`. Offsets are in bytes, and any past the end are ignored.
#[derive(Clone, Debug)]
pub struct Sequence<'a> {
    target: Target,
    bytes: &'a [u8],
    entries: Vec<(usize, Group)>,
    data: Vec<Range<usize>>,
    padding: Vec<Range<usize>>,
    /// Instructions that decoding cannot fully recover, sorted by offset.
    exact: Vec<(usize, Instruction)>,
}

impl<'a> Sequence<'a> {
    /// Wraps machine code whose branch offsets are already resolved.
    pub const fn new(target: Target, bytes: &'a [u8]) -> Self {
        Self { target, bytes, entries: Vec::new(), data: Vec::new(), padding: Vec::new(), exact: Vec::new() }
    }

    /// Declares that a kernel or a shader starts at `offset`.
    pub fn add_kernel(&mut self, offset: usize) {
        self.entries.push((offset, group::KERNEL_ENTRY));
    }

    /// Declares that a function starts at `offset`. It must follow LLVM's calling convention: on entry it waits for its
    /// caller's operations other than stores, and it waits for its own loads before it returns through `s[30:31]`.
    pub fn add_function(&mut self, offset: usize) {
        self.entries.push((offset, group::FUNCTION_ENTRY));
    }

    /// Declares that a range of bytes is data.
    pub fn add_data(&mut self, range: Range<usize>) {
        self.data.push(range);
    }

    /// Declares that a range of instructions is alignment padding. Mending does not count these as wait states, because
    /// padding changes when code moves.
    pub fn add_padding(&mut self, range: Range<usize>) {
        self.padding.push(range);
    }

    /// Supplies the original instruction at `offset`, to use instead of the decoded one. Call it in order of offset.
    pub(crate) fn add_exact(&mut self, offset: usize, instruction: Instruction) {
        self.exact.push((offset, instruction));
    }

    /// Returns the faults and the places that the analysis cannot follow, in order of offset. The code is *clean* if
    /// every finding is a warning.
    #[must_use]
    pub fn check(&self, options: &Options) -> Vec<Finding> {
        self.solve(options, false).unmended
    }

    /// Computes the edits that make the code clean. They also resolve each warning that an inserted instruction can.
    ///
    /// Each new wait is the weakest that is sufficient, and is merged into a wait that comes just before it. No wait is
    /// removed or weakened. Mending the result again changes nothing.
    pub fn mend(&self, options: &Options) -> Mending {
        self.solve(options, true)
    }

    /// Returns the basic blocks in order of offset.
    ///
    /// A call ends a block. If it calls a subroutine within the code, its successor is that subroutine, whose returns
    /// lead back to the callers. If it calls a function, its successor is the next block.
    #[must_use]
    pub fn blocks(&self) -> Vec<Block> {
        let Some(mut program) = self.program(&Options::new(), false) else { return Vec::new() };
        Flow::new(&mut program).public_blocks(&program)
    }

    /// Returns `None` if the code is too large to analyse.
    pub(crate) fn jumps(&self) -> Option<Jumps> {
        let mut program = self.program(&Options::new(), false)?;
        let flow = Flow::new(&mut program);
        Some(Jumps::of(&program, &flow))
    }

    fn solve(&self, options: &Options, is_mending: bool) -> Mending {
        match self.program(options, is_mending) {
            Some(mut program) => solver::solve(&mut program),
            None => Mending { unmended: vec![Obstacle::TooLarge.finding(self.target, 0, None)], ..Mending::default() },
        }
    }

    fn program(&self, options: &Options, is_mending: bool) -> Option<Program<'_>> {
        (self.bytes.len() <= MAX_BYTES).then(|| Program::new(Model::new(self.target, *options, is_mending), self))
    }

    fn sorted_entries(&self, options: &Options) -> Vec<(usize, Group)> {
        let mut entries = self.entries.clone();
        if entries.is_empty() {
            entries.push((0, if options.is_function { group::FUNCTION_ENTRY } else { group::KERNEL_ENTRY }));
        }
        // An offset that is declared as both a kernel and a function counts as a kernel.
        entries.sort_unstable_by_key(|&(offset, group)| (offset, group != group::KERNEL_ENTRY));
        entries.dedup_by_key(|entry| entry.0);
        entries
    }

    #[inline]
    fn exact_at(&self, offset: usize) -> Option<&Instruction> {
        let position = self.exact.binary_search_by_key(&offset, |entry| entry.0).ok()?;
        Some(&self.exact[position].1)
    }
}
