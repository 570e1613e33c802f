//! Walks the basic blocks until the state at the start of each reaches a fixed point.

use alloc::vec::Vec;

use super::{
    banks, delays,
    edit::{Edit, Mending, Placement},
    flow::{BlockId, Flow},
    jumps::Jumps,
    machine::State,
    program::{Program, Role, StepId},
    report,
    rules::group,
    violation::Violation,
    walker::{Line, Walker},
    worklist::Worklist,
};

/// The result of the latest walk over a block.
#[derive(Default)]
struct Outcome {
    reports: Vec<(StepId, Violation)>,
    /// For each edit: the original step, the placement relative to it, and the new instruction's step.
    edits: Vec<(StepId, Placement, StepId)>,
}

/// Checks or mends the program. When checking, the result has no edits.
pub(super) fn solve(program: &mut Program) -> Mending {
    let mut flow = Flow::new(program);
    banks::resolve(program, &mut flow);
    let outcomes = walk_all(program, &flow);

    let mut mending = Mending::default();
    for &(step, obstacle) in &flow.obstacles {
        let offset = program.step(step).offset as usize;
        mending.unmended.push(obstacle.finding(program.model.target, offset, program.instruction(step)));
    }
    for outcome in &outcomes {
        report::add_findings(program, &outcome.reports, &mut mending.unmended);
        mending.edits.extend(outcome.edits.iter().filter_map(|&(beside, placement, made)| {
            Some(Edit {
                offset: program.step(beside).offset as usize,
                placement,
                instruction: program.instruction(made)?,
            })
        }));
    }
    if !mending.edits.is_empty() {
        mending.jumps = Jumps::of(program, &flow);
    }
    if !flow.obstacles.is_empty() {
        mending.unmended.sort_by_key(|finding| finding.offset);
    }
    mending
}

fn walk_all(program: &mut Program, flow: &Flow) -> Vec<Outcome> {
    let count = flow.blocks.len();
    let mut starts: Vec<Option<State>> = alloc::vec![None; count];
    let mut outcomes = Vec::new();
    outcomes.resize_with(count, Outcome::default);
    let mut worklist = Worklist::new(count);
    for &root in &flow.roots {
        starts[root as usize] = Some(State::default());
        worklist.push(root);
    }

    let mut walker = Walker::new(program, flow);
    while let Some(block) = worklist.pop() {
        let (node, Some(start)) = (&flow.blocks[block as usize], &starts[block as usize]) else { continue };
        let prologue_count = walker.prologues.len();
        walker.machine.load(&walker.program.model, start);
        walker.walk(node.steps.clone());
        record(&mut walker, node.steps.start, &mut outcomes[block as usize]);
        walker.prologues[prologue_count..].iter().for_each(|&(entry, _)| worklist.push(block_of(flow, entry)));

        let end = &mut walker.machine.state;
        end.normalize();
        for &next in &node.successors {
            if flow_into(&mut starts[next as usize], end, flow.blocks[next as usize].predecessor_count == 1) {
                worklist.push(next);
            }
        }
    }
    outcomes
}

/// Updates a block's start state from one predecessor. Returns whether the block must be walked again.
///
/// The walk is not monotonic: remedies end hazards, so more hazards at a block's start can mean fewer at its end. Where
/// paths meet, the state is therefore only allowed to grow. Every loop has such a block, so the analysis terminates.
fn flow_into(start: &mut Option<State>, incoming: &State, is_only_path: bool) -> bool {
    match start {
        None => *start = Some(incoming.clone()),
        Some(start) if !is_only_path => return start.join(incoming),
        Some(start) if start.is_like(incoming) => return false,
        Some(start) => start.copy_from(incoming),
    }
    true
}

fn block_of(flow: &Flow, step: StepId) -> BlockId {
    flow.blocks.partition_point(|node| !node.steps.is_empty() && node.steps.start < step) as BlockId
}

fn record(walker: &mut Walker, first: StepId, outcome: &mut Outcome) {
    outcome.reports.clone_from(&walker.reports);
    outcome.edits.clear();
    if !walker.program.model.is_mending || walker.lines.is_empty() {
        return;
    }
    if walker.program.model.options.adds_delay_hints {
        delays::add_hints(walker.program, &mut walker.lines);
    }
    let (program, edits) = (&*walker.program, &mut outcome.edits);
    let (mut inserted, mut last) = (0..0, first);
    for (position, &Line { step, original }) in walker.lines.iter().enumerate() {
        let Some(original) = original else {
            inserted.end = position + 1;
            continue;
        };
        edits.extend(walker.lines[inserted].iter().map(|line| (original, Placement::Before, line.step)));
        if step != original {
            edits.push((original, Placement::Replace, step));
        }
        inserted = position + 1..position + 1;
        last = original;
    }
    // A label right after `s_getpc_b64` must equal the address that it read, so insert after that label.
    let has_next = program.steps[..program.len].get(last as usize + 1).is_some_and(|it| it.role == Role::Instruction);
    let (beside, placement) = match program.step(last).role {
        Role::Entry => (last, Placement::Start),
        _ if has_next && program.class(last).is(group::READS_PC) => (last + 1, Placement::Before),
        _ => (last, Placement::After),
    };
    edits.extend(walker.lines[inserted].iter().map(|line| (beside, placement, line.step)));
}
