//! The code, decoded into the compact *steps* that the analysis works on.
//!
//! A step is one instruction, or a marker for an entry point or for bytes that are not code.

use alloc::{collections::BTreeMap, rc::Rc, vec, vec::Vec};
use core::{cell::OnceCell, ops::Range};

use super::{
    Sequence,
    access::{Access, Profiles, Slots, file, flag},
    classes::{Class, ClassId, Classes},
    conditions::Candidate,
    model::Model,
    rules::{Group, group},
    waits::{self, Limits},
};
use crate::{
    abi,
    instruction::Instruction,
    isa::{Opcode, OperandName},
};

pub(super) const WORD: usize = 4;
/// The bits of a `hwreg` immediate that hold the hardware register's ID.
const HWREG_ID: u32 = 0x3f;

/// An index into [`Program::steps`].
pub(super) type StepId = u32;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Instruction,
    /// Alignment padding, which changes when code moves.
    Padding,
    /// The start of a kernel or a function. It occupies no bytes.
    Entry,
    /// Data, or words that do not decode.
    Gap,
}

#[derive(Clone, Copy)]
pub(super) struct Step {
    /// The byte offset in the code. For an instruction that mending made, this is its index in `Program::made`.
    pub offset: u32,
    pub class: ClassId,
    first_access: u32,
    /// An index into [`Program::limits`], or 0 if the step waits for nothing.
    limits: u32,
    pub opcode: Option<Opcode>,
    access_count: u8,
    pub size: u8,
    pub wait_states: u8,
    pub role: Role,
    /// Whether a VGPR bank or indexing mode is in effect for its VGPR operands.
    pub is_remapped: bool,
}

pub(super) struct Program<'s> {
    pub model: Model,
    pub sequence: &'s Sequence<'s>,
    /// The steps of the original code in order, followed by the instructions that mending made.
    pub steps: Vec<Step>,
    /// The number of steps that belong to the original code.
    pub len: usize,
    pub classes: Classes,
    accesses: Vec<Access>,
    limits: Vec<Limits>,
    made: Vec<Instruction>,
    /// The steps of `made`, keyed by their machine code.
    made_by_words: BTreeMap<u128, StepId>,
    made_waits: BTreeMap<u128, Rc<[StepId]>>,
}

impl<'s> Program<'s> {
    pub fn new(model: Model, sequence: &'s Sequence<'s>) -> Self {
        let estimate = sequence.bytes.len() / 5 + 16;
        let mut program = Self {
            classes: Classes::new(&model),
            model,
            sequence,
            steps: Vec::with_capacity(estimate),
            len: 0,
            accesses: Vec::with_capacity(4 * estimate),
            limits: vec![Limits::NONE],
            made: Vec::new(),
            made_by_words: BTreeMap::new(),
            made_waits: BTreeMap::new(),
        };
        program.decode();
        program.len = program.steps.len();
        program
    }

    fn decode(&mut self) {
        let sequence = self.sequence;
        let size = sequence.bytes.len();
        let mut entries = sequence.sorted_entries(&self.model.options).into_iter().peekable();
        let [mut data, mut padding] = [&sequence.data, &sequence.padding].map(|it| sorted(it).into_iter().peekable());
        let mut offset = 0;
        while offset < size {
            while let Some((_, group)) = entries.next_if(|&(start, _)| start <= offset) {
                let class = self.classes.extend(&self.model, Classes::EMPTY, group);
                self.push_mark(offset, Role::Entry, class);
            }
            while data.next_if(|range| range.end <= offset).is_some() {}
            while padding.next_if(|range| range.end <= offset).is_some() {}
            let next_entry = entries.peek().map_or(size, |&(start, _)| start.min(size));
            let [data, padding] = [&mut data, &mut padding].map(|it| it.peek().cloned().unwrap_or(size..size));

            let end = if data.start <= offset {
                self.push_gap(offset);
                data.end.min(next_entry)
            } else {
                let is_padding = padding.start <= offset;
                let end = next_entry.min(data.start).min(if is_padding { padding.end } else { padding.start });
                self.decode_run(offset..end, if is_padding { Role::Padding } else { Role::Instruction });
                end
            };
            offset = end;
        }
    }

    fn decode_run(&mut self, run: Range<usize>, role: Role) {
        let (target, bytes) = (self.model.target, &self.sequence.bytes[..run.end]);
        let (mut offset, exact) = (run.start, &self.sequence.exact);
        let mut exact = exact[exact.partition_point(|it| it.0 < run.start)..].iter().peekable();
        while offset < run.end {
            let Ok((decoded, size)) = target.decode(&bytes[offset..]) else {
                self.push_gap(offset);
                offset += WORD;
                continue;
            };
            while exact.next_if(|it| it.0 < offset).is_some() {}
            let instruction = exact.peek().filter(|it| it.0 == offset).map_or(&decoded, |it| &it.1);
            self.push(instruction, offset, size, role);
            offset += size;
        }
    }

    fn push_gap(&mut self, offset: usize) {
        if self.steps.last().is_none_or(|last| last.role != Role::Gap) {
            self.push_mark(offset, Role::Gap, Classes::EMPTY);
        }
    }

    fn push_mark(&mut self, offset: usize, role: Role, class: ClassId) {
        self.steps.push(Step {
            offset: offset as u32,
            class,
            first_access: 0,
            limits: 0,
            opcode: None,
            access_count: 0,
            size: 0,
            wait_states: 0,
            role,
            is_remapped: false,
        });
    }

    #[inline]
    fn push(&mut self, instruction: &Instruction, offset: usize, size: usize, role: Role) {
        let (model, start) = (&self.model, self.accesses.len());
        let profiles = Profiles::of(model.target, instruction);
        model.layout.add_accesses(instruction, profiles, &mut self.accesses);
        let candidate = Candidate { instruction, size, accesses: &self.accesses[start..], limits: OnceCell::new() };
        let id = self.classes.classify(model, profiles, &candidate);
        let class = &self.classes.all[id as usize];
        let mut limits = 0;
        if class.is(group::WAIT) || class.is(group::HAS_WAIT_MODIFIER) {
            limits = self.limits.len() as u32;
            self.limits.push(*candidate.limits(model));
        }
        refine_accesses(model, class, instruction, &mut self.accesses, start);
        let extra_states = match class.is(group::NOP) {
            true => waits::immediate(model.target, instruction).unwrap_or(0) % (1 << abi::nop_bits(model.target)),
            false => 0,
        };
        self.steps.push(Step {
            offset: offset as u32,
            class: id,
            first_access: start as u32,
            limits,
            opcode: Some(instruction.opcode()),
            access_count: (self.accesses.len() - start) as u8,
            size: size as u8,
            wait_states: 1 + extra_states as u8,
            role,
            is_remapped: false,
        });
    }

    /// Returns a step for an instruction that mending inserts, or `None` if it is not legal on the target.
    pub fn make(&mut self, instruction: &Instruction) -> Option<StepId> {
        let encoded = self.model.target.encode(instruction).ok()?;
        let words = encoded.as_words().iter().fold(0, |all: u128, &word| all.rotate_left(32) ^ u128::from(word));
        if let Some(&known) = self.made_by_words.get(&words) {
            return Some(known);
        }
        // Decoding makes the form explicit, and turns a plain number into a packed immediate where one applies.
        let bytes: Vec<u8> = encoded.as_words().iter().flat_map(|word| word.to_le_bytes()).collect();
        let (instruction, size) = self.model.target.decode(&bytes).ok()?;
        let step = self.steps.len() as StepId;
        self.push(&instruction, self.made.len(), size, Role::Instruction);
        self.made.push(instruction);
        self.made_by_words.insert(words, step);
        Some(step)
    }

    /// Returns the steps of the fewest instructions that perform the wait.
    pub fn make_wait(&mut self, wanted: Limits) -> Rc<[StepId]> {
        if let Some(known) = self.made_waits.get(&wanted.packed()) {
            return known.clone();
        }
        let steps: Rc<[_]> =
            waits::instructions(self.model.target, wanted).iter().filter_map(|it| self.make(it)).collect();
        self.made_waits.insert(wanted.packed(), steps.clone());
        steps
    }

    /// Finds the first original step at or after `offset`, by searching outwards from the step `near`.
    pub fn first_step_from(&self, offset: u32, near: StepId) -> usize {
        let (steps, near) = (&self.steps[..self.len], near as usize);
        let mut reach = 16;
        loop {
            let (start, end) = (near.saturating_sub(reach), steps.len().min(near + reach));
            let is_within =
                (start == 0 || steps[start].offset < offset) && steps.get(end).is_none_or(|it| it.offset >= offset);
            if is_within {
                return start + steps[start..end].partition_point(|step| step.offset < offset);
            }
            reach *= 8;
        }
    }

    /// Returns `None` for a step that is not an instruction.
    pub fn instruction(&self, id: StepId) -> Option<Instruction> {
        let step = self.step(id);
        let offset = step.offset as usize;
        step.opcode?;
        if id as usize >= self.len {
            return Some(self.made[offset]);
        }
        let decoded = || Some(self.model.target.decode(&self.sequence.bytes[offset..]).ok()?.0);
        self.sequence.exact_at(offset).copied().or_else(decoded)
    }

    #[inline]
    pub fn step(&self, id: StepId) -> &Step {
        &self.steps[id as usize]
    }

    #[inline]
    pub fn class(&self, id: StepId) -> &Class {
        &self.classes.all[self.step(id).class as usize]
    }

    #[inline]
    pub fn accesses(&self, id: StepId) -> &[Access] {
        &self.accesses[self.step(id).access_range()]
    }

    pub fn accesses_mut(&mut self, id: StepId) -> &mut [Access] {
        let range = self.step(id).access_range();
        &mut self.accesses[range]
    }

    #[inline]
    pub fn limits(&self, id: StepId) -> Option<&Limits> {
        let position = self.step(id).limits as usize;
        (position != 0).then(|| &self.limits[position])
    }

    /// Adds a step to a group that depends on control flow, such as calls or returns.
    pub fn add_to_group(&mut self, id: StepId, group: Group) {
        let step = &mut self.steps[id as usize];
        step.class = self.classes.extend(&self.model, step.class, group);
    }

    /// Whether any instruction of the code is in the group.
    pub fn has_any(&self, group: Group) -> bool {
        self.classes.all.iter().any(|class| class.is(group))
    }

    /// Returns a step together with its class and its register accesses.
    #[inline]
    pub fn view(&self, id: StepId) -> View<'_> {
        let step = self.step(id);
        View { step, class: &self.classes.all[step.class as usize], accesses: &self.accesses[step.access_range()] }
    }
}

#[derive(Clone, Copy)]
pub(super) struct View<'p> {
    pub step: &'p Step,
    pub class: &'p Class,
    pub accesses: &'p [Access],
}

impl Step {
    #[inline]
    fn access_range(&self) -> Range<usize> {
        self.first_access as usize..self.first_access as usize + usize::from(self.access_count)
    }

    pub fn end(&self) -> usize {
        self.offset as usize + usize::from(self.size)
    }
}

fn sorted(ranges: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut ranges: Vec<_> = ranges.iter().filter(|range| !range.is_empty()).cloned().collect();
    ranges.sort_unstable_by_key(|range| range.start);
    ranges
}

/// Adjusts an instruction's accesses for the groups that imply more: a result that is also read, half of a register, or
/// a hardware register.
#[inline]
fn refine_accesses(model: &Model, class: &Class, instruction: &Instruction, accesses: &mut Vec<Access>, start: usize) {
    let mut mark = |names: &[OperandName], flags: u8| {
        let is_named = |access: &&mut Access| access.operand.is_some_and(|name| names.contains(&name));
        accesses[start..].iter_mut().filter(is_named).for_each(|access| access.flags |= flags);
    };
    const DATA: &[OperandName] = &[OperandName::Vdst, OperandName::Vdata, OperandName::Data0];
    if class.is(group::READS_ITS_RESULT) {
        mark(&[OperandName::Vdst], flag::READ);
    } else if class.is(group::MOVES_LOW_HALF) {
        mark(DATA, flag::LOW_HALF_ONLY);
    } else if class.is(group::MOVES_HIGH_HALF) {
        mark(DATA, flag::HIGH_HALF_ONLY);
    } else if class.is(group::READS_HWREG) || class.is(group::WRITES_HWREG) {
        let id = waits::immediate(model.target, instruction).unwrap_or(0) & HWREG_ID;
        let flags = if class.is(group::READS_HWREG) { flag::READ } else { flag::WRITE };
        accesses.push(Access { slots: Slots::of_hwreg(id as u16), file: file::HWREG, flags, operand: None });
    }
}
