//! The tests that decide whether an instruction is in a group.

use core::cell::OnceCell;

use super::{
    access::{Access, Layout, Slots, file, flag},
    model::Model,
    rules::{Condition, Subject},
    waits::{self, Limits},
};
use crate::{
    instruction::{Instruction, Parts, slot::Slot},
    isa::{Modifier, OperandName},
    operand::{NamedRegister, Value},
};

const SOURCES: [OperandName; 3] = [OperandName::Src0, OperandName::Src1, OperandName::Src2];

/// An instruction whose groups are being determined.
pub(super) struct Candidate<'a> {
    pub instruction: &'a Instruction,
    pub size: usize,
    pub accesses: &'a [Access],
    pub limits: OnceCell<Limits>,
}

impl Condition {
    pub(super) fn holds(&self, model: &Model, candidate: &Candidate) -> bool {
        self.accepts(candidate.value(model, &self.subject))
    }

    /// Tests a subject's value. It is `None` if the instruction lacks the subject, such as a modifier or an operand.
    pub(super) fn accepts(&self, value: Option<u32>) -> bool {
        let is_accepted = value.map(|value| value & self.mask).is_some_and(|value| match self.values {
            [] => value != 0,
            ranges => ranges.iter().any(|&(least, most)| (least..=most).contains(&value)),
        });
        is_accepted != self.is_negated
    }
}

impl Candidate<'_> {
    pub fn limits(&self, model: &Model) -> &Limits {
        self.limits.get_or_init(|| model.limits(self.instruction))
    }

    fn value(&self, model: &Model, subject: &Subject) -> Option<u32> {
        let (target, instruction) = (model.target, self.instruction);
        let holds = match *subject {
            Subject::Size => return Some(self.size as u32),
            Subject::Immediate => return waits::immediate(target, instruction),
            Subject::Constant => return self.last_constant(),
            Subject::Modifier(modifier) => return instruction.modifier(modifier).map(|value| value as u32),
            Subject::Registers(name) => return self.registers(name),
            Subject::HasResult => self.accesses.iter().any(|access| access.is(flag::WRITE)),
            Subject::OverwritesSource => self.overwrites_source(),
            Subject::SelectsResult => self.selects_result(),
            Subject::SameParity => self.has_same_parity(),
            Subject::LowInlineFloat => self.has_low_inline_float(),
            Subject::Form(forms) => instruction.form().is_some_and(|form| forms.contains(&form)),
            Subject::Names(register) => self.names(register),
            Subject::Writes(register) => self.writes_named(&model.layout, register),
            Subject::WritesSgpr(number) => self.writes(Slots::new(number.into(), 1)),
            Subject::Waits(counter) => self.limits(model).get(counter) == Some(0),
            Subject::Has(feature) => target.has(feature),
            Subject::Assuming(assumption) => model.assumes(assumption),
        };
        Some(holds.into())
    }

    fn names(&self, register: NamedRegister) -> bool {
        let parts = Parts::of(self.instruction);
        (0..parts.operand_count())
            .filter_map(|index| parts.slot_of(index))
            .any(|it| parts.slots[it] == Slot::named(register))
    }

    fn last_constant(&self) -> Option<u32> {
        match self.instruction.operands().next_back()?.value() {
            Value::Int(number) => Some(number as u32),
            Value::Literal(word) => Some(word),
            _ => None,
        }
    }

    fn registers(&self, name: OperandName) -> Option<u32> {
        self.accesses.iter().find(|access| access.operand == Some(name)).map(|access| access.slots.len().into())
    }

    fn writes(&self, slots: Slots) -> bool {
        self.accesses.iter().any(|access| access.is(flag::WRITE) && access.slots.covers(slots))
    }

    fn writes_named(&self, layout: &Layout, register: NamedRegister) -> bool {
        layout.stored(register).is_some_and(|(_, slots)| self.writes(slots))
    }

    fn overwrites_source(&self) -> bool {
        let having = |role| self.accesses.iter().filter(move |it| it.is(role) && !it.is(flag::PAST_ADDRESS));
        having(flag::WRITE).any(|result| having(flag::READ).any(|source| source.slots.overlaps(result.slots)))
    }

    /// Whether `op_sel` selects part of the result. The bit for the result comes after those for the sources.
    fn selects_result(&self) -> bool {
        let Some(selects @ 1..) = self.instruction.modifier(Modifier::OpSel) else { return false };
        selects >> SOURCES.iter().filter(|&&name| self.instruction.operand_index(name).is_some()).count() != 0
    }

    /// Whether the halves of a pair read, in the same source, different VGPRs that are both even or both odd.
    fn has_same_parity(&self) -> bool {
        let vgpr = |name, is_second| {
            let is_it = |it: &&Access| it.operand == Some(name) && it.is(flag::SECOND_HALF) == is_second;
            self.accesses.iter().find(is_it).filter(|it| it.file == file::VGPR).map(|it| it.slots.first)
        };
        let mut pairs = SOURCES[..2].iter().filter_map(|&name| vgpr(name, true).zip(vgpr(name, false)));
        pairs.any(|(first, second)| first != second && first % 2 == second % 2)
    }

    fn has_low_inline_float(&self) -> bool {
        let selects = self.instruction.modifier(Modifier::OpSel).unwrap_or(0);
        SOURCES.iter().enumerate().any(|(position, &name)| {
            let source = self.instruction.operand_index(name).and_then(|index| self.instruction.operand(index));
            source.is_some_and(|source| matches!(source.value(), Value::Float(_))) && selects >> position & 1 == 0
        })
    }
}
