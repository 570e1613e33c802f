//! What mending changes.

use alloc::vec::Vec;

use super::{finding::Finding, jumps::Jumps};
use crate::instruction::Instruction;

/// Where an instruction goes, beside one of the code's. At one offset, edits come in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Placement {
    /// At the start of a kernel: after its own symbol, and before any label that a branch leads to.
    Start,
    /// Before the instruction, and after its labels.
    Before,
    /// In its place. The two have the same size.
    Replace,
    /// After it, and before any label that follows.
    After,
}

/// One instruction to insert or replace. It is legal on the target, and is never a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub(super) offset: usize,
    pub(super) placement: Placement,
    pub(super) instruction: Instruction,
}

impl Edit {
    /// Where the instruction that it goes beside starts, in the code as it was given.
    pub const fn offset(&self) -> usize {
        self.offset
    }

    /// Where it goes.
    pub const fn placement(&self) -> Placement {
        self.placement
    }

    /// The new instruction.
    pub const fn instruction(&self) -> Instruction {
        self.instruction
    }
}

/// The edits that make a [`Sequence`](super::Sequence) safe. Whoever applies them also moves the labels.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct Mending {
    pub(super) edits: Vec<Edit>,
    pub(super) unmended: Vec<Finding>,
    /// Empty if there are no edits.
    pub(crate) jumps: Jumps,
}

impl Mending {
    /// In the order of the mended code.
    pub fn edits(&self) -> &[Edit] {
        &self.edits
    }

    /// What it could not follow or has no remedy for, at the offsets of the code as it was given.
    pub fn unmended(&self) -> &[Finding] {
        &self.unmended
    }
}
