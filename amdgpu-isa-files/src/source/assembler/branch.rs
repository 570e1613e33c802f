//! Resolves the offsets of branches to labels.

use amdgpu_isa::Instruction;
use amdgpu_isa::abi::values as abi;

use super::Assembler;
use super::fixup::Fixup;
use crate::source::expression::value::Value;
use crate::source::fault::{Fault, Result};
use crate::source::output::relocation::{Relocation, RelocationKind};
use crate::source::section::WORD;

/// Converts a distance in bytes to a branch offset in words.
/// The error is a phrase for the caller to put a subject before.
pub fn branch_offset(distance: i64) -> std::result::Result<i16, String> {
    if distance % WORD as i64 != 0 {
        return Err("is not a whole number of words away".to_owned());
    }
    let words = distance / WORD as i64;
    i16::try_from(words)
        .map_err(|_| format!("is {words} words away, and a branch reaches from {} to {}", i16::MIN, i16::MAX))
}

impl<'a> Assembler<'a> {
    pub(super) fn aim_branch(&mut self, fixup: &Fixup<'a>, instruction: Instruction, value: Value) -> Result<'a> {
        let label = fixup.expression.text;
        let problem = |what: &str| Fault::new(label, format_args!("`{label}` {what}"));
        let (Some(term), Some(place)) = (value.lone_term(), value.as_place()) else {
            return Err(match value.terms().next() {
                Some(term) if term.place.is_none() => Fault::undefined(label, self.symbols[term.symbol].name.text),
                Some(_) => problem("is not a place in the code"),
                None => problem("must be set before it is used"),
            });
        };
        let is_near = place.section == fixup.section;
        let distance = if is_near { place.offset.saturating_sub(fixup.bytes.end as i64) } else { 0 };
        let mut offset = branch_offset(distance).map_err(|why| problem(&why))?;
        if self.is_faulty(offset) {
            self.pad_after(fixup.ordinal, fixup.statement);
        }
        if !is_near || self.is_left_to_linker(term.symbol) {
            let (symbol, addend) = (term.symbol, value.number);
            let relocation =
                Relocation { offset: fixup.bytes.start, kind: RelocationKind::Rel16, symbol, addend, at: label };
            self.sections.all[fixup.section].relocations.push(relocation);
            // As in LLVM's output, the branch targets itself until it is linked.
            offset = -1;
        }
        let encoded =
            self.target.encode(&instruction.with_branch_offset(offset)).map_err(|error| Fault::new(label, error))?;
        let bytes = &mut self.sections.all[fixup.section].bytes[fixup.bytes.clone()];
        bytes.iter_mut().zip(encoded.bytes()).for_each(|(byte, new)| *byte = new);
        Ok(())
    }

    pub(super) fn is_faulty(&self, offset: i16) -> bool {
        offset > 0 && u32::from(offset.cast_unsigned()) == abi::faulty_branch_offset(self.target)
    }

    /// Makes the next pass insert a no-op after a branch, so that its offset is one more than the faulty value.
    pub(super) fn pad_after(&mut self, ordinal: usize, statement: &str) {
        let padding = self.target.decode(&self.target.padding_word().to_le_bytes());
        self.hindsight.revise(ordinal, statement).after.extend(padding.map(|(instruction, _)| instruction));
    }
}
