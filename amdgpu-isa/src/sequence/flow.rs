//! The control-flow graph.

use alloc::{vec, vec::Vec};
use core::ops::Range;

use super::{
    access::{Slots, flag},
    addresses,
    finding::Obstacle,
    program::{Program, Role, StepId},
    rules::group,
    subroutines::{self, Call},
};
use crate::abi;

/// An index into [`Flow::blocks`].
pub(super) type BlockId = u32;

/// A basic block: consecutive instructions that are entered only at the first, and left only after the last.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Block {
    range: Range<usize>,
    successors: Vec<usize>,
    is_complete: bool,
}

impl Block {
    /// The block's range of bytes in the code.
    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    /// The blocks that can run next, as indices into the result of [`Sequence::blocks`](super::Sequence::blocks).
    pub fn successors(&self) -> &[usize] {
        &self.successors
    }

    /// Whether all successors are known. They are not after an indirect jump, for example.
    pub const fn is_complete(&self) -> bool {
        self.is_complete
    }
}

pub(super) struct Node {
    /// Empty for the synthetic block through which a subroutine's returns lead to its callers.
    pub steps: Range<StepId>,
    pub successors: Vec<BlockId>,
    pub predecessor_count: u32,
}

pub(super) struct Flow {
    /// The blocks in order of offset, followed by the synthetic ones.
    pub blocks: Vec<Node>,
    /// The blocks that start with no operations in flight: entry points, and the starts of unreachable code.
    pub roots: Vec<BlockId>,
    pub obstacles: Vec<(StepId, Obstacle)>,
    /// The steps that branches and calls lead to.
    pub destinations: Vec<StepId>,
}

/// Where a branch or a call leads.
#[derive(Clone, Copy)]
enum Exit {
    /// To a step, or to the end of the code.
    To(StepId),
    /// To a function that follows the calling convention.
    Function,
    Stray,
    ByRegister,
}

impl Flow {
    pub fn new(program: &mut Program) -> Self {
        let (exits, starts) = find_exits(program);
        let destinations = exits.iter().filter_map(|(_, exit)| if let Exit::To(to) = *exit { Some(to) } else { None });
        let destinations = destinations.collect();
        let mut flow = Self { blocks: Vec::new(), roots: Vec::new(), obstacles: Vec::new(), destinations };
        let mut first = 0;
        for next in (1..=program.len as StepId).filter(|&step| starts[step as usize]) {
            flow.blocks.push(Node { steps: first..next, successors: Vec::new(), predecessor_count: 0 });
            first = next;
        }
        flow.connect(program, &exits);
        flow.find_roots(program);
        flow
    }

    /// Returns the block that starts at `step`, or `None` at the end of the code.
    fn block_at(&self, step: StepId) -> Option<BlockId> {
        self.blocks.binary_search_by_key(&step, |block| block.steps.start).ok().map(|block| block as BlockId)
    }

    fn connect(&mut self, program: &mut Program, exits: &[(StepId, Exit)]) {
        let (mut calls, mut jumps) = (Vec::new(), Vec::new());
        let mut exits = exits.iter().peekable();
        let mut is_in_function = false;
        for index in 0..self.blocks.len() {
            let (block, last) = (index as BlockId, self.blocks[index].steps.end - 1);
            let (role, class) = (program.step(last).role, program.class(last));
            if role == Role::Entry {
                is_in_function = class.is(group::FUNCTION_ENTRY);
            }
            let is_call = class.is(group::SAVES_PC);
            let falls_through = role != Role::Gap && !class.is(group::NEVER_FALLS_THROUGH);
            // Control never falls through into the next kernel or function.
            let has_next =
                self.blocks.get(index + 1).is_some_and(|it| program.step(it.steps.start).role != Role::Entry);
            let mut next = (falls_through && has_next).then_some(block + 1);
            let mut taken = None;
            match exits.next_if(|exit| exit.0 == last).map(|exit| exit.1) {
                None => {}
                Some(Exit::To(step)) => {
                    taken = self.block_at(step);
                    if let Some(callee) = taken.filter(|_| is_call) {
                        calls.push(Call {
                            block,
                            callee,
                            next: next.take(),
                            link: register(program, last, flag::WRITE),
                        });
                    }
                }
                Some(Exit::Function) => program.add_to_group(last, group::CALL),
                Some(Exit::Stray | Exit::ByRegister) if is_call => {
                    program.add_to_group(last, group::CALL);
                    // In a code object, this is the normal way to call a function. In raw code, it could do anything.
                    if program.sequence.entries.is_empty() {
                        self.obstacles.push((last, Obstacle::UnknownCallee));
                    }
                }
                Some(Exit::Stray) => self.give_up(program, last, Obstacle::StrayBranch),
                Some(Exit::ByRegister) => jumps.push((block, register(program, last, flag::READ), is_in_function)),
            }
            self.blocks[index].successors.extend(next.into_iter().chain(taken.filter(|&it| Some(it) != next)));
        }

        let entries = self.entries(program);
        let links: Vec<_> = jumps.iter().map(|&(block, link, _)| (block, link)).collect();
        let are_returns = subroutines::connect_returns(&mut self.blocks, &entries, &calls, &links);
        let return_address = Slots::new(abi::return_address_sgpr(program.model.target) as u16, 2);
        for (&(block, link, is_in_function), _) in jumps.iter().zip(are_returns).filter(|(_, is_return)| !is_return) {
            let last = self.blocks[block as usize].steps.end - 1;
            match is_in_function && link == return_address {
                true => program.add_to_group(last, group::RETURN),
                false => self.give_up(program, last, Obstacle::IndirectJump),
            }
        }
    }

    fn give_up(&mut self, program: &mut Program, step: StepId, obstacle: Obstacle) {
        program.add_to_group(step, group::UNKNOWN_JUMP);
        self.obstacles.push((step, obstacle));
    }

    fn entries(&self, program: &Program) -> Vec<BlockId> {
        let is_entry = |node: &Node| !node.steps.is_empty() && program.step(node.steps.start).role == Role::Entry;
        (0..).zip(&self.blocks).filter(|(_, node)| is_entry(node)).map(|(block, _)| block).collect()
    }

    fn find_roots(&mut self, program: &Program) {
        let mut is_reached = vec![false; self.blocks.len()];
        self.roots = self.entries(program);
        self.roots.iter().for_each(|&root| self.reach(root, &mut is_reached));
        for (node, _) in self.blocks.iter().zip(&is_reached).filter(|(node, is)| **is && !node.steps.is_empty()) {
            if program.step(node.steps.start).role == Role::Gap {
                self.obstacles.push((node.steps.start, Obstacle::NotCode));
            }
        }
        // Code that seems unreachable may be reached in ways that are not known, so it is analysed too.
        for block in 0..self.blocks.len() as BlockId {
            if !is_reached[block as usize] {
                self.roots.push(block);
                self.reach(block, &mut is_reached);
            }
        }
        for index in 0..self.blocks.len() {
            for position in 0..self.blocks[index].successors.len() {
                let successor = self.blocks[index].successors[position];
                self.blocks[successor as usize].predecessor_count += 1;
            }
        }
        self.roots.iter().for_each(|&root| self.blocks[root as usize].predecessor_count += 1);
    }

    fn reach(&self, root: BlockId, is_reached: &mut [bool]) {
        let mut pending = vec![root];
        while let Some(block) = pending.pop() {
            if !core::mem::replace(&mut is_reached[block as usize], true) {
                pending.extend(&self.blocks[block as usize].successors);
            }
        }
    }

    /// Converts the blocks that contain instructions to the public type.
    pub fn public_blocks(&self, program: &Program) -> Vec<Block> {
        let has_code = |node: &Node| !node.steps.is_empty() && program.step(node.steps.start).opcode.is_some();
        let mut positions = vec![None; self.blocks.len()];
        let with_code = self.blocks.iter().enumerate().filter(|(_, node)| has_code(node));
        with_code.clone().enumerate().for_each(|(position, (block, _))| positions[block] = Some(position));
        let public = with_code.map(|(_, node)| {
            let successors = node.successors.iter().flat_map(|next| match &self.blocks[*next as usize] {
                returns if returns.steps.is_empty() => &returns.successors[..],
                _ => core::slice::from_ref(next),
            });
            let successors: Vec<_> = successors.map(|&next| positions[next as usize]).collect();
            let last = node.steps.end - 1;
            Block {
                range: program.step(node.steps.start).offset as usize..program.step(last).end(),
                is_complete: !program.class(last).is(group::UNKNOWN_JUMP) && !successors.contains(&None),
                successors: successors.into_iter().flatten().collect(),
            }
        });
        public.collect()
    }
}

fn register(program: &Program, step: StepId, role: u8) -> Slots {
    program.accesses(step).iter().find(|access| access.is(role)).map_or(Slots::NONE, |access| access.slots)
}

/// Returns each branch and call with its destination, in order, and for each step whether a block starts there.
fn find_exits(program: &Program) -> (Vec<(StepId, Exit)>, Vec<bool>) {
    let mut starts = vec![false; program.len + 1];
    let mut exits = Vec::new();
    starts[program.len] = true;
    for step in 0..program.len as StepId {
        let class = program.class(step);
        let is_mark = program.step(step).opcode.is_none();
        let leaves = class.is(group::BRANCH) || class.is(group::SAVES_PC);
        starts[step as usize] |= is_mark;
        starts[step as usize + 1] |= is_mark || leaves || class.is(group::ENDS_PROGRAM);
        if leaves {
            let exit = direct_destination(program, step).map_or(Exit::ByRegister, |it| exit_to(program, step, it));
            exits.push((step, exit));
        }
    }
    mark_destinations(&exits, &mut starts);
    for (jump, exit) in exits.iter_mut().filter(|(_, exit)| matches!(exit, Exit::ByRegister)) {
        let earliest = jump.saturating_sub(addresses::REACH);
        let start = (earliest..=*jump).rfind(|&step| starts[step as usize]).unwrap_or(earliest);
        if let Some(offset) = addresses::destination(program, start, *jump) {
            *exit = exit_to(program, *jump, offset);
        }
    }
    mark_destinations(&exits, &mut starts);
    (exits, starts)
}

fn mark_destinations(exits: &[(StepId, Exit)], starts: &mut [bool]) {
    for (_, exit) in exits {
        if let Exit::To(step) = *exit {
            starts[step as usize] = true;
        }
    }
}

fn direct_destination(program: &Program, step: StepId) -> Option<i64> {
    let instruction = program.instruction(step)?;
    match instruction.branch_offset() {
        Some(words) => Some(program.step(step).end() as i64 + 4 * i64::from(words)),
        None => {
            let facts = program.model.target.facts(&instruction).ok()?;
            facts.branch_target(program.step(step).offset.into()).map(u64::cast_signed)
        }
    }
}

fn exit_to(program: &Program, from: StepId, offset: i64) -> Exit {
    let (steps, class) = (&program.steps[..program.len], program.class(from));
    // An unconditional jump through a register can be a tail call.
    let is_by_register = program.accesses(from).iter().any(|access| access.operand.is_some());
    let may_be_call = class.is(group::SAVES_PC) || class.is(group::NEVER_FALLS_THROUGH) && is_by_register;
    // In a code object, a call to a place outside the known instructions is assumed to reach a function.
    let elsewhere = if may_be_call && !program.sequence.entries.is_empty() { Exit::Function } else { Exit::Stray };
    let Some(offset) = u32::try_from(offset).ok().filter(|&it| it as usize <= program.sequence.bytes.len()) else {
        return elsewhere;
    };
    let first = program.first_step_from(offset, from);
    let is_entry = steps.get(first).is_some_and(|step| step.role == Role::Entry && step.offset == offset);
    let position = first + usize::from(is_entry);
    match steps.get(position) {
        Some(_) if is_entry && may_be_call && program.class(first as StepId).is(group::FUNCTION_ENTRY) => {
            Exit::Function
        }
        Some(step) if step.offset == offset && step.role != Role::Gap => Exit::To(position as StepId),
        None if offset as usize == program.sequence.bytes.len() => Exit::To(program.len as StepId),
        _ => elsewhere,
    }
}
