//! An operand that names labels or later symbols, as in `s_add_u32 s0, s0, target - here`.
//!
//! The instruction's size cannot wait for the value, so the operand is always a 32-bit literal.

use amdgpu_isa::Instruction;
use amdgpu_isa::text::Symbol;

use super::Diagnostic;
use super::assembler::Assembler;
use super::source::{Fragment, name_length};
use super::symbols::{Position, Value};
use crate::WORD;

/// No inline constant, too wide for 16 bits, and negative, so that a 64-bit literal shows.
const STAND_IN: i32 = -0x1234_5678;

/// A literal that was emitted as [`STAND_IN`].
pub struct LateLiteral<'a> {
    expression: Fragment<'a>,
    /// The first name in it that had no constant value.
    name: Fragment<'a>,
    instruction_start: Position,
    instruction_end: usize,
    /// What to report if `name` was a slip, such as a misspelt modifier.
    error: Diagnostic,
}

impl<'a> Assembler<'a> {
    /// Parses `statement` with a literal for the operand that holds `name`, or else gives `error` back.
    #[cold]
    pub(super) fn defer_literal(
        &mut self,
        statement: Fragment<'a>,
        name: Fragment<'a>,
        at: Position,
        error: Diagnostic,
    ) -> Result<Instruction, Diagnostic> {
        let (_, operands) = statement.split_at(name_length(statement.text.as_bytes()));
        let operand = operands.arguments().find(|operand| (operand.start..operand.end()).contains(&name.start));
        let found = operand.and_then(|operand| Some((operand, self.with_stand_in(statement, operand, at)?)));
        let Some((expression, (instruction, size))) = found else { return Err(error) };
        let instruction_end = at.output + size;
        self.late_literals.push(LateLiteral { expression, name, instruction_start: at, instruction_end, error });
        Ok(instruction)
    }

    /// The instruction and its size, if the operand can be its last word.
    fn with_stand_in(&self, statement: Fragment, operand: Fragment, at: Position) -> Option<(Instruction, usize)> {
        let before = &statement.text[..operand.start - statement.start];
        let after = &statement.text[operand.end() - statement.start..];
        let constants = &mut |name: &str| match self.symbols.get(name, at)? {
            Value::Constant(value) => Some(Symbol::Value(value)),
            Value::Place(_) => None,
        };
        let instruction = self.target.parse_with(&format!("{before}{STAND_IN}{after}"), constants).ok()?;
        let encoded = self.target.encode(&instruction).ok()?;
        (encoded.as_words().last() == Some(&STAND_IN.cast_unsigned())).then_some((instruction, encoded.size()))
    }

    pub(super) fn resolve_literal(&mut self, literal: LateLiteral) -> Result<(), Diagnostic> {
        let LateLiteral { expression, name, instruction_start: start, instruction_end: end, error } = literal;
        match self.symbols.constant(expression, start.output) {
            Ok(value) => self.store(value, expression, end - WORD..end),
            Err(cause) if matches!(self.symbols.get(name.text, start), Some(Value::Place(_))) => Err(cause),
            Err(_) => Err(error),
        }
    }
}
