//! The instructions that depend on the position of other code, and so matter when code moves.

use alloc::vec::Vec;

use super::{
    addresses,
    finding::Obstacle,
    flow::Flow,
    program::{Program, StepId},
    rules::group,
};

/// The branches and PC-relative addresses in some code. Every field is a list of byte offsets.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Jumps {
    /// The instructions that add a constant to the program counter.
    pub distances: Vec<usize>,
    /// The branches and calls.
    pub branches: Vec<usize>,
    /// The known destinations of the branches and calls.
    pub destinations: Vec<usize>,
    /// The instructions that the analysis could not follow, such as indirect jumps. Their destinations are not listed.
    pub unfollowed: Vec<usize>,
}

impl Jumps {
    pub(super) fn of(program: &Program, flow: &Flow) -> Self {
        let offset = |step: StepId| match step as usize {
            end if end == program.len => program.sequence.bytes.len(),
            _ => program.step(step).offset as usize,
        };
        let ends = flow.blocks.iter().filter_map(|node| node.steps.clone().next_back());
        let leaves = |&step: &StepId| program.class(step).is(group::BRANCH) || program.class(step).is(group::SAVES_PC);
        let obstacles = flow.obstacles.iter().filter(|(_, obstacle)| !matches!(obstacle, Obstacle::NotCode));
        Self {
            distances: addresses::distances(program).map(offset).collect(),
            branches: ends.filter(leaves).map(offset).collect(),
            destinations: flow.destinations.iter().copied().map(offset).collect(),
            unfollowed: obstacles.map(|&(step, _)| offset(step)).collect(),
        }
    }
}
