//! Mends hazards and missing waits. One pass finds the edits and the next applies them, which updates labels and sizes.

use amdgpu_isa::sequence::{self, Edit, Placement};

use super::Assembler;
use super::hindsight::Start;
use crate::source::assembly::Section;
use crate::source::fault::Fault;
use crate::source::output::ModuleSymbol;
use crate::source::section::Content;

impl<'a> Assembler<'a> {
    /// Called at the end of each pass that has no errors and has not already requested another pass.
    pub(super) fn mend(&mut self, options: &sequence::Options, symbols: &[ModuleSymbol]) {
        if !std::mem::replace(&mut self.hindsight.is_mended, true) {
            for (index, section) in self.outlines(symbols).iter().enumerate() {
                self.plan_edits(index, section, options);
            }
        }
        if self.hindsight.is_stale {
            return;
        }
        for (section, ordinal, message) in self.hindsight.unmended.clone() {
            if let Some(record) = self.sections.all.get(section).and_then(|section| section.statement(ordinal)) {
                self.warn(record.text, message);
            }
        }
    }

    fn plan_edits(&mut self, index: usize, section: &Section, options: &sequence::Options) {
        let mut has_insertions = false;
        for sequence in section.sequences() {
            let mending = sequence.mend(options);
            for edit in mending.edits() {
                has_insertions |= edit.placement() != Placement::Replace;
                self.plan_edit(index, section, edit);
            }
            for finding in mending.unmended() {
                self.leave_unmended(index, finding.offset(), format!("not mended: {finding}"));
            }
        }
        if has_insertions {
            self.note_distances(index, section);
        }
    }

    pub(super) fn leave_unmended(&mut self, section: usize, offset: usize, message: String) {
        let open = &self.sections.all[section];
        if let Some(record) = open.record_at(offset).or(open.records.last()) {
            self.hindsight.unmended.push((section, record.ordinal, message));
        }
    }

    fn plan_edit(&mut self, index: usize, section: &Section, edit: &Edit) {
        let (offset, instruction) = (edit.offset(), edit.instruction());
        let Some(record) = self.sections.all[index].record_at(offset).filter(|it| it.bytes.contains(&offset)).cloned()
        else {
            return;
        };
        let size = self.target.decode(&section.bytes[offset..]).map_or(0, |(_, size)| size);
        let is_at_edge = match edit.placement() {
            Placement::Start | Placement::Before => offset == record.bytes.start,
            Placement::After => offset + size == record.bytes.end,
            Placement::Replace => offset + size <= record.bytes.end,
        };
        if !is_at_edge {
            let instruction = self.target.display(&instruction);
            let message = format_args!(
                "`{instruction}` has to go between instructions that are written as data; write them as text"
            );
            return self.report(Fault::new(record.text, message));
        }
        let revision = self.hindsight.revise(record.ordinal, record.text);
        match edit.placement() {
            _ if matches!(record.content, Content::Added(_)) => revision.after.push(instruction),
            Placement::Start => {
                let kernel = section.functions.iter().find(|function| function.bytes.start == offset);
                let kernel = kernel.map(|kernel| kernel.name.clone()).unwrap_or_default();
                revision
                    .start
                    .get_or_insert(Start { section: index, kernel, instructions: Vec::new() })
                    .instructions
                    .push(instruction);
            }
            Placement::Before => revision.before.push(instruction),
            Placement::Replace => revision.replacements.push((offset - record.bytes.start, instruction)),
            Placement::After => revision.after.push(instruction),
        }
    }
}
