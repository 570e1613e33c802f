//! What goes on around a statement that makes bytes, when there is more to do than to add them.

use amdgpu_isa::Instruction;

use super::Assembler;
use crate::source::fault::{Fault, Result};
use crate::source::section::{Content, Record};

impl<'a> Assembler<'a> {
    /// Calls `emit` for the statement `text`, with what an earlier pass put before and after it.
    pub(super) fn emitting(
        &mut self,
        text: &'a str,
        content: Content,
        emit: impl FnOnce(&mut Self) -> Result<'a>,
    ) -> Result<'a> {
        self.ordinal += 1;
        if !self.is_watching {
            return emit(self);
        }
        let (before, after) = match self.hindsight.revisions.get(&self.ordinal) {
            None => Default::default(),
            Some(revision) if revision.text == text => (revision.before.clone(), revision.after.clone()),
            Some(_) => {
                let message = "code has to move here, but what is assembled depends on where it lies";
                return Err(Fault::new(text, message).fatal());
            }
        };
        self.add_instructions(&before, text)?;
        let start = self.sections.current().bytes.len();
        emit(self)?;
        self.record(text, start, content);
        self.add_instructions(&after, text)
    }

    fn add_instructions(&mut self, instructions: &[Instruction], text: &'a str) -> Result<'a> {
        for instruction in instructions {
            let start = self.sections.current().bytes.len();
            self.append(self.target, instruction, text)?;
            self.record(text, start, Content::Added(*instruction));
        }
        Ok(())
    }

    fn record(&mut self, text: &'a str, start: usize, content: Content) {
        let section = self.sections.current_mut();
        let bytes = start..section.bytes.len();
        if self.options.has_statements && !bytes.is_empty() {
            section.records.push(Record { ordinal: self.ordinal, text, bytes, content });
        }
    }
}
