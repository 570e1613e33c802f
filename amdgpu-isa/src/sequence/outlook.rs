//! Computes each instruction's *outlook*: the rules that a later instruction could break. Hazards of other rules need
//! not be tracked.

use alloc::{vec, vec::Vec};
use core::{mem, ops::Range};

use super::{
    flow::Flow,
    program::{Program, Role, StepId},
    rules::RuleSet,
};

/// For each step, returns a superset of the rules that have a consumer reachable before the hazard is sure to end.
pub(super) fn after_each_step(program: &Program, flow: &Flow) -> Vec<RuleSet> {
    let by_remedies = consumed_by(program, program.len as StepId..program.steps.len() as StepId);
    // Blocks are visited once, in reverse. A backward branch therefore sees this estimate for its whole kernel.
    let mut before_block = by_kernel(program, flow);
    let mut after_step = vec![0; program.len];
    for (block, node) in flow.blocks.iter().enumerate().rev() {
        let mut rules = node.successors.iter().fold(0, |all, &next| all | before_block[next as usize]);
        for step in node.steps.clone().rev() {
            after_step[step as usize] = rules | by_remedies;
            let class = program.class(step);
            let ended = if program.step(step).role == Role::Instruction { class.surely_ends } else { 0 };
            rules = rules & !ended | class.consumes;
        }
        before_block[block] = rules;
    }
    after_step
}

/// Splits the code wherever no control-flow edge crosses, which usually separates kernels. For each block, returns the
/// rules that have a consumer in the same part.
fn by_kernel(program: &Program, flow: &Flow) -> Vec<RuleSet> {
    let mut last_linked: Vec<_> = (0..flow.blocks.len()).collect();
    for (block, node) in flow.blocks.iter().enumerate() {
        for next in node.successors.iter().map(|&next| next as usize) {
            last_linked[block.min(next)] = last_linked[block.min(next)].max(block.max(next));
        }
    }
    let (mut consumed, mut rules, mut last) = (Vec::with_capacity(last_linked.len()), 0, 0);
    for (block, node) in flow.blocks.iter().enumerate() {
        rules |= consumed_by(program, node.steps.clone());
        last = last_linked[block].max(last);
        if last == block {
            consumed.resize(block + 1, mem::take(&mut rules));
        }
    }
    consumed
}

fn consumed_by(program: &Program, steps: Range<StepId>) -> RuleSet {
    steps.fold(0, |all, step| all | program.class(step).consumes)
}
