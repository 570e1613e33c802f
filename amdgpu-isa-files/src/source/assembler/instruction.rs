//! Assembles instructions. Most have operands with known values, and take the inlined fast path.

use amdgpu_isa::text::{ParseErrorKind, Symbol};
use amdgpu_isa::{Instruction, Target, WaveSize};

use super::Assembler;
use super::fixup::FixupKind;
use super::operands::Parsed;
use crate::source::fault::{Fault, Result};
use crate::source::read::cursor::Cursor;
use crate::source::read::locate::offset_in;
use crate::source::section::Content;

impl<'a> Assembler<'a> {
    #[inline(always)]
    pub(super) fn instruction(&mut self, text: &'a str) -> Result<'a> {
        if self.is_watching {
            return self.watched_instruction(text);
        }
        self.ordinal += 1;
        self.emit_instruction(text)
    }

    #[inline(never)]
    pub(super) fn outlined_instruction(&mut self, text: &'a str) -> Result<'a> {
        self.instruction(text)
    }

    #[inline(never)]
    fn watched_instruction(&mut self, text: &'a str) -> Result<'a> {
        if self.hindsight.target.is_none() {
            return Ok(());
        }
        self.emitting(text, Content::Instruction, |this| this.emit_instruction(text))
    }

    #[inline(always)]
    fn emit_instruction(&mut self, text: &'a str) -> Result<'a> {
        let mut label = None;
        let parsed = self.target.parse_with(text, |name| {
            Some(self.symbols.number(name).map_or_else(
                || {
                    label = Some(offset_in(text, name));
                    Symbol::Label
                },
                Symbol::Value,
            ))
        });
        match (&parsed, label) {
            (Ok(instruction), None) => self.append(self.target, instruction, text),
            (Ok(instruction), Some(label)) if instruction.branch_offset().is_some() => {
                self.branch(instruction, text, label)
            }
            (Err(error), _) if matches!(error.kind(), ParseErrorKind::UnknownMnemonic { .. }) => {
                Err(Fault::new(text.get(error.span()).unwrap_or(text), error))
            }
            _ => self.unusual_instruction(text),
        }
    }

    #[inline(always)]
    pub(super) fn append(&mut self, target: Target, instruction: &Instruction, text: &'a str) -> Result<'a> {
        let encoded = target.encode(instruction).map_err(|error| Fault::new(text, error))?;
        let bytes = &mut self.sections.current_mut().bytes;
        let words = encoded.as_words();
        if let (Some(&first), Some(&last), ..=2) = (words.first(), words.last(), words.len()) {
            // A branch on whether there are one or two words would be mispredicted, so write two and then truncate.
            let end = bytes.len() + size_of_val(words);
            bytes.extend_from_slice(&(u64::from(last) << u32::BITS | u64::from(first)).to_le_bytes());
            bytes.truncate(end);
        } else {
            bytes.extend(encoded.bytes());
        }
        if self.hindsight.counts_registers {
            self.count_registers(instruction);
        }
        Ok(())
    }

    #[inline(never)]
    fn branch(&mut self, instruction: &Instruction, text: &'a str, label: usize) -> Result<'a> {
        let mut cursor = Cursor::new(&text[label..]);
        let expression = self.expression(&mut cursor)?;
        match expression.lone_symbol() {
            Some(id) if cursor.is_at_end() && !self.symbols[id].is_variable() => {
                let late = Some((expression, FixupKind::Branch(*instruction)));
                self.emit_parsed(self.target, Parsed { instruction: *instruction, late }, text)
            }
            _ => self.unusual_instruction(text),
        }
    }

    #[cold]
    fn unusual_instruction(&mut self, text: &'a str) -> Result<'a> {
        let fault = match self.parse_fully(self.target, text) {
            Ok(parsed) => return self.emit_parsed(self.target, parsed, text),
            Err(fault) => fault,
        };
        let other_size = if self.target.wave_size() == WaveSize::Wave32 { WaveSize::Wave64 } else { WaveSize::Wave32 };
        let Ok(other) = self.target.with_wave_size(other_size) else { return Err(fault) };
        let Ok(parsed) = self.parse_fully(other, text) else { return Err(fault) };
        self.note_wave_size_fault(fault);
        self.emit_parsed(other, parsed, text)
    }

    fn emit_parsed(&mut self, target: Target, parsed: Parsed<'a>, text: &'a str) -> Result<'a> {
        let start = self.sections.current().bytes.len();
        self.append(target, &parsed.instruction, text)?;
        if let Some((expression, kind)) = parsed.late {
            self.add_fixup(start, expression, kind, text);
        }
        Ok(())
    }
}
