//! Finds and mends missing waits and hazards in a run of machine code.
//!
//! Encoding checks one instruction. The hardware also has rules for sequences, and a wave that breaks one computes
//! wrong numbers in silence: it must wait for a load before it uses the result, and some pairs of instructions
//! need an `s_nop` or an `s_wait_alu` between them. The rules rest on LLVM 22 and AMD's manuals.
//! **None of this has run on a GPU.**
//!
//! | To | Use |
//! |---|---|
//! | Write no waits and no nops in a backend | [`Assembler::mend`](crate::Assembler::mend) |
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

// From bytes to steps.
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

// What callers give and get.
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

/// Offsets and counts are kept in 32 bits.
const MAX_BYTES: usize = 1 << 30;

/// A run of machine code for one target, and what is known of its layout.
///
/// Unless entries are added it is one kernel, which starts at its first byte with nothing in flight. It may end
/// without `s_endpgm`. Offsets are in bytes, and those past the end are ignored.
#[derive(Clone, Debug)]
pub struct Sequence<'a> {
    target: Target,
    bytes: &'a [u8],
    entries: Vec<(usize, Group)>,
    data: Vec<Range<usize>>,
    padding: Vec<Range<usize>>,
    /// By offset, the instructions that decoding would not give back whole.
    exact: Vec<(usize, Instruction)>,
}

impl<'a> Sequence<'a> {
    /// Code whose branches are resolved.
    pub const fn new(target: Target, bytes: &'a [u8]) -> Self {
        Self { target, bytes, entries: Vec::new(), data: Vec::new(), padding: Vec::new(), exact: Vec::new() }
    }

    /// Says that a kernel or a shader starts here.
    pub fn add_kernel(&mut self, offset: usize) {
        self.entries.push((offset, group::KERNEL_ENTRY));
    }

    /// Says that a function starts here which keeps LLVM's calling convention. It waits at its start for all that
    /// its caller has in flight, waits for its own loads before it returns, and returns by `s[30:31]`.
    pub fn add_function(&mut self, offset: usize) {
        self.entries.push((offset, group::FUNCTION_ENTRY));
    }

    /// Says that some bytes are not instructions.
    pub fn add_data(&mut self, range: Range<usize>) {
        self.data.push(range);
    }

    /// Says that some instructions only align what follows. Mending does not count on them, since they change when code moves.
    pub fn add_padding(&mut self, range: Range<usize>) {
        self.padding.push(range);
    }

    /// Gives an instruction as it was written. These come in the order of their offsets.
    pub(crate) fn add_exact(&mut self, offset: usize, instruction: Instruction) {
        self.exact.push((offset, instruction));
    }

    /// Its faults in order, and the places that cannot be followed. The code is clean if all are warnings.
    #[must_use]
    pub fn check(&self, options: &Options) -> Vec<Finding> {
        self.solve(options, false).unmended
    }

    /// What to insert so that it is clean, and has none of the warnings that an instruction can mend.
    ///
    /// Each wait is the weakest that is enough, and merges with one that it follows. No wait is removed or weakened.
    /// Mending the result again changes nothing.
    pub fn mend(&self, options: &Options) -> Mending {
        self.solve(options, true)
    }

    /// Its basic blocks in order. A call ends a block. One to a subroutine within the code leads there, and that
    /// subroutine's returns lead back; one to a function leads to the next block.
    #[must_use]
    pub fn blocks(&self) -> Vec<Block> {
        let Some(mut program) = self.program(&Options::new(), false) else { return Vec::new() };
        Flow::new(&mut program).public_blocks(&program)
    }

    /// None if the code is too large.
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
        // A kernel that is also named as a function is a kernel.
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
