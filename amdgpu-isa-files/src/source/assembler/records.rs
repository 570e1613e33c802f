//! The extra work around a statement that emits bytes: recording it, and applying the revisions from earlier passes.

use amdgpu_isa::Instruction;

use super::Assembler;
use crate::source::expression::value::Place;
use crate::source::fault::{Fault, Result};
use crate::source::section::{Content, Record};

impl<'a> Assembler<'a> {
    /// Calls `emit` for the statement `text`, and applies the insertions and replacements that an earlier pass planned.
    pub(super) fn emitting(
        &mut self,
        text: &'a str,
        content: Content,
        emit: impl FnOnce(&mut Self) -> Result<'a>,
    ) -> Result<'a> {
        let revision = self.is_watching.then(|| self.hindsight.revisions.get(&(self.ordinal + 1)).cloned()).flatten();
        let Some(revision) = revision else {
            self.ordinal += 1;
            return self.recording(text, content, emit);
        };
        if revision.text != text {
            return Err(
                Fault::new(text, "code has to move here, but what is assembled depends on where it lies").fatal()
            );
        }
        self.label_place("", text)?;
        self.ordinal += 1;
        self.add_instructions(&revision.before, text)?;
        let start = self.sections.current().bytes.len();
        self.recording(text, content, emit)?;
        for (offset, instruction) in revision.replacements {
            let encoded = self.target.encode(&instruction).map_err(|error| Fault::new(text, error))?;
            self.sections.current_mut().replace(start + offset, instruction, &encoded);
        }
        self.add_instructions(&revision.after, text)
    }

    /// Returns the place of the label `name`, after emitting any code that mending inserts at a kernel's entry here.
    /// That code goes after the kernel's own label, and before all other labels.
    pub(super) fn label_place(&mut self, name: &str, at: &'a str) -> Result<'a, Place> {
        let revision = self.is_watching.then(|| self.hindsight.revisions.get(&(self.ordinal + 1))).flatten();
        let Some(start) =
            revision.and_then(|it| it.start.clone()).filter(|start| start.section == self.sections.index())
        else {
            return Ok(self.here());
        };
        let entry = match self.kernel_entry {
            Some((ordinal, entry)) if ordinal == self.ordinal => entry,
            _ => {
                let entry = self.here();
                self.kernel_entry = Some((self.ordinal, entry));
                self.add_instructions(&start.instructions, at)?;
                entry
            }
        };
        Ok(if name == start.kernel { entry } else { self.here() })
    }

    fn add_instructions(&mut self, instructions: &[Instruction], text: &'a str) -> Result<'a> {
        let mut add = |&instruction| {
            self.recording(text, Content::Added(instruction), |this| this.append(this.target, &instruction, text))
        };
        instructions.iter().try_for_each(&mut add)
    }

    fn recording(&mut self, text: &'a str, content: Content, emit: impl FnOnce(&mut Self) -> Result<'a>) -> Result<'a> {
        let start = self.sections.current().bytes.len();
        emit(self)?;
        let section = self.sections.current_mut();
        let bytes = start..section.bytes.len();
        if self.options.needs_records() && !bytes.is_empty() {
            section.records.push(Record { ordinal: self.ordinal, text, bytes, content });
        }
        Ok(())
    }
}
