//! The edits that mending produces.

use alloc::vec::Vec;

use super::{finding::Finding, jumps::Jumps};
use crate::instruction::Instruction;

/// Where a new instruction goes, relative to an existing one. Edits at one offset are in the order of these variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Placement {
    /// At the start of a kernel: after the kernel's symbol, and before any label that is a branch target.
    Start,
    /// Before the instruction, and after its labels.
    Before,
    /// In place of the instruction. Both have the same size.
    Replace,
    /// After the instruction, and before any label that follows it.
    After,
}

/// One instruction to insert or to substitute. It is legal on the target, and is never a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub(super) offset: usize,
    pub(super) placement: Placement,
    pub(super) instruction: Instruction,
}

impl Edit {
    /// The byte offset, in the original code, of the instruction that the placement is relative to.
    pub const fn offset(&self) -> usize {
        self.offset
    }

    /// Where the new instruction goes, relative to the one at [`offset`](Self::offset).
    pub const fn placement(&self) -> Placement {
        self.placement
    }

    /// The new instruction.
    pub const fn instruction(&self) -> Instruction {
        self.instruction
    }
}

/// The edits that make a [`Sequence`](super::Sequence) safe. A caller that applies them must also move the labels.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct Mending {
    pub(super) edits: Vec<Edit>,
    pub(super) unmended: Vec<Finding>,
    /// Empty if there are no edits.
    pub(crate) jumps: Jumps,
}

impl Mending {
    /// The edits, in the order in which they appear in the mended code.
    pub fn edits(&self) -> &[Edit] {
        &self.edits
    }

    /// The places that cannot be followed, and the faults with no remedy. Offsets refer to the original code.
    pub fn unmended(&self) -> &[Finding] {
        &self.unmended
    }
}
