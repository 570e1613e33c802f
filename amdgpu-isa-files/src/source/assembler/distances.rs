//! Adjusts the distances that a source writes as plain numbers, when mending moves its code.
//!
//! There are two kinds: the offset of a branch such as `s_branch 3`, and the 4 in `symbol@rel32@lo+4`, which is the
//! literal's distance from the end of an `s_getpc_b64`.

use std::ops::Range;

use amdgpu_isa::{Instruction, Opcode};

use super::Assembler;
use super::branch::branch_offset;
use super::fixup::{Fixup, FixupKind};
use crate::source::assembly::Section;
use crate::source::fault::{Fault, Result};
use crate::source::section::{Content, OpenSection, Record, WORD};

/// How many statements after an `s_getpc_b64` may still be adding to its result.
const PC_REACH: usize = 8;

/// A position in a section, expressed so that it moves with the code.
#[derive(Clone, Copy)]
enum Anchor {
    /// A byte offset into a statement. Offset 0 refers to the first instruction that was inserted before it, if any.
    Statement { ordinal: usize, offset: usize },
    /// A negative offset from the section's start.
    Before(i64),
    /// An offset from the section's end.
    After(i64),
}

#[derive(Clone, Copy)]
pub struct NumericBranch {
    section: usize,
    ordinal: usize,
    /// The branch's byte offset in its statement, which may be a data directive such as `.long`.
    offset: usize,
    instruction: Instruction,
    target: Anchor,
}

/// A PC-relative literal, as it was before mending moved the code.
#[derive(Clone, Copy)]
pub struct PcUse {
    /// The ordinal of the `s_getpc_b64`.
    origin: usize,
    distance: i64,
    addend: i64,
}

impl Anchor {
    fn new(section: &OpenSection, offset: i64) -> Self {
        let Ok(offset) = usize::try_from(offset) else { return Self::Before(offset) };
        // Padding may change size or vanish, so a branch into it is anchored to the next statement.
        let following = &section.records[section.records.partition_point(|record| record.bytes.end <= offset)..];
        match following.iter().find(|record| !matches!(record.content, Content::Padding | Content::Added(_))) {
            Some(record) => {
                Self::Statement { ordinal: record.ordinal, offset: offset.saturating_sub(record.bytes.start) }
            }
            None => Self::After(offset.saturating_sub(section.bytes.len()) as i64),
        }
    }

    fn offset(self, section: &OpenSection) -> Option<i64> {
        Some(match self {
            Self::Statement { ordinal, offset: 0 } => section.records_from(ordinal).first()?.bytes.start as i64,
            Self::Statement { ordinal, offset } => (section.statement(ordinal)?.bytes.start + offset) as i64,
            Self::Before(offset) => offset,
            Self::After(offset) => section.bytes.len() as i64 + offset,
        })
    }
}

impl<'a> Assembler<'a> {
    /// Records the numeric distances in a section, before mending moves its code.
    pub(super) fn note_distances(&mut self, index: usize, outline: &Section) {
        let (mut unknown, mut may_jump_there) = (None, false);
        for (record, bytes, instruction) in self.instructions_of(index, outline) {
            let following = &self.fixups[self.fixups.partition_point(|fixup| fixup.ordinal < record.ordinal)..];
            let within =
                |reach: usize| following.iter().take_while(move |fixup| fixup.ordinal <= record.ordinal + reach);
            let has_literal = |reach| within(reach).any(|fixup| matches!(fixup.kind, FixupKind::Literal(..)));
            match (instruction.opcode(), instruction.branch_offset()) {
                (_, Some(words)) if within(0).next().is_none() => {
                    let target =
                        Anchor::new(&self.sections.all[index], bytes.end as i64 + i64::from(words) * WORD as i64);
                    let (ordinal, offset) = (record.ordinal, bytes.start - record.bytes.start);
                    self.hindsight.numeric_branches.push(NumericBranch {
                        section: index,
                        ordinal,
                        offset,
                        instruction,
                        target,
                    });
                }
                (Opcode::SGetpcB64, _) if !has_literal(PC_REACH) => unknown = unknown.or(Some(record)),
                (Opcode::SAddPcI64, _) if !has_literal(0) => (unknown, may_jump_there) = (Some(record), true),
                (Opcode::SSetpcB64 | Opcode::SSwappcB64, _) => may_jump_there = true,
                _ => {}
            }
        }
        match unknown {
            Some(record) if may_jump_there => {
                let message = "code has to move, which would break a jump whose distance from here is a number; write it with a label";
                self.report(Fault::new(record.text, message));
            }
            Some(record) => {
                let message = "code has moved, and any distance from an address like this that is written as a number is as it was";
                self.leave_unmended(index, record.bytes.start, message.to_owned());
            }
            None => {}
        }
    }

    /// Decodes a section's code. Returns each instruction with the statement in which it starts, and its byte range.
    fn instructions_of(&self, index: usize, outline: &Section) -> Vec<(Record<'a>, Range<usize>, Instruction)> {
        let section = &self.sections.all[index];
        let mut data: Vec<_> = outline.data.iter().collect();
        data.sort_by_key(|range| range.start);
        let (mut data, mut offset, mut found) = (data.into_iter().peekable(), 0, Vec::new());
        while let Some(record) = section.record_at(offset) {
            if let Some(range) = data.next_if(|range| range.start <= offset) {
                offset = offset.max(range.end.next_multiple_of(WORD));
                continue;
            }
            // Skip bytes that have no record, such as those that `.amdgpu_metadata` or `.ident` put in the section.
            offset = offset.max(record.bytes.start);
            let decoded = self.target.decode(&section.bytes[offset..]).ok();
            let next = offset + decoded.map_or(WORD, |(_, size)| size);
            found.extend(decoded.map(|(instruction, _)| (record.clone(), offset..next, instruction)));
            // Decoding restarts at an instruction statement, even if the numbers before it decode past their end.
            let is_numbers = |record: &Record| record.content == Content::Numbers;
            let may_run_on = is_numbers(record) && section.record_at(record.bytes.end).is_some_and(is_numbers);
            offset = if may_run_on { next } else { next.min(record.bytes.end) };
        }
        found
    }

    pub(super) fn aim_numeric_branches(&mut self) {
        for branch in self.hindsight.numeric_branches.clone() {
            if let Err(fault) = self.aim_numeric_branch(branch) {
                self.report(fault);
            }
        }
    }

    fn aim_numeric_branch(&mut self, branch: NumericBranch) -> Result<'a> {
        let Some(section) = self.sections.all.get(branch.section) else { return Ok(()) };
        let (Some(record), Some(target)) = (section.statement(branch.ordinal).cloned(), branch.target.offset(section))
        else {
            return Ok(());
        };
        let encode = |instruction| self.target.encode(&instruction).map_err(|error| Fault::new(record.text, error));
        let start = record.bytes.start + branch.offset;
        let end = start + encode(branch.instruction)?.size();
        let offset = branch_offset(target - end as i64)
            .map_err(|why| Fault::new(record.text, format_args!("its target {why}")))?;
        if Some(offset) == branch.instruction.branch_offset() {
            return Ok(());
        } else if record.content == Content::Numbers {
            // The numbers could equally be a table, which must not be changed.
            return Err(Fault::new(
                record.text,
                "code has to move past a branch that is written as data; write it as text",
            ));
        }
        let instruction = branch.instruction.with_branch_offset(offset);
        let encoded = encode(instruction)?;
        self.sections.all[branch.section].replace(start, instruction, &encoded);
        if self.is_faulty(offset) {
            self.pad_after(record.ordinal, record.text);
        }
        Ok(())
    }

    /// Returns the addend that a PC-relative literal needs in order to reach the same target as before mending.
    pub(super) fn moved_addend(&mut self, fixup: &Fixup, addend: i64) -> i64 {
        let section = &self.sections.all[fixup.section];
        let distance = |origin: &Record| fixup.bytes.start as i64 - origin.bytes.end as i64;
        if !self.hindsight.is_mended {
            let earlier = &section.records[..section.records.partition_point(|record| record.ordinal < fixup.ordinal)];
            let is_origin = |record: &&Record| {
                self.target
                    .decode(&section.bytes[record.bytes.clone()])
                    .is_ok_and(|(it, _)| it.opcode() == Opcode::SGetpcB64)
            };
            if let Some(origin) = earlier.iter().rev().take(PC_REACH).find(is_origin) {
                self.hindsight
                    .pc_uses
                    .insert(fixup.ordinal, PcUse { origin: origin.ordinal, distance: distance(origin), addend });
            }
            return addend;
        }
        // An addend that has already changed was computed from labels, and needs no adjustment.
        let old = self.hindsight.pc_uses.get(&fixup.ordinal).filter(|old| old.addend == addend);
        let shift = old.and_then(|old| Some(distance(section.statement(old.origin)?) - old.distance));
        addend.wrapping_add(shift.unwrap_or(0))
    }
}
