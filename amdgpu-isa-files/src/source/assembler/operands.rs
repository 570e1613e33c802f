//! Operands that contain labels, later symbols, quoted names or function calls.
//!
//! The instruction parser cannot read these, and reports where it stopped.
//! The term at that position is evaluated and replaced by a number, and the instruction is parsed again.

use amdgpu_isa::text::{ParseErrorKind, Symbol};
use amdgpu_isa::{EncodeError, Instruction, ModifierRule, ParseError, Target};

use super::Assembler;
use super::fixup::FixupKind;
use super::literal::Literal;
use super::rewritten::Rewritten;
use crate::source::expression::Expression;
use crate::source::expression::evaluate::Stop;
use crate::source::fault::{Fault, Result};
use crate::source::read::cursor::{Cursor, is_in_names, name_length};
use crate::source::read::locate::{is_inside, offset_in};

/// The limit on the terms in one instruction that only this crate can read, such as calls of `alignto`.
const MOST_REWRITES: usize = 16;

/// A parsed instruction. `late` is the operand, if any, whose value is filled in at the end of the pass.
pub struct Parsed<'a> {
    pub instruction: Instruction,
    pub late: Option<(Expression<'a>, FixupKind<'a>)>,
}

impl<'a> Assembler<'a> {
    pub(super) fn parse_fully(&mut self, target: Target, text: &'a str) -> Result<'a, Parsed<'a>> {
        let mut rewritten = Rewritten::new(text);
        let mut distance = None;
        for _ in 0..MOST_REWRITES {
            let error = match self.parse_rewritten(target, &rewritten) {
                Ok(instruction) => return Ok(self.with_distance_checked(target, instruction, &rewritten, distance)),
                Err(error) => error,
            };
            let at = rewritten.blame(&error);
            let fault = Fault::new(at, &error);
            let mut cursor = Cursor::new(&text[offset_in(text, at)..]);
            // A label may have the same name as a modifier of some other instruction, such as `done`.
            let is_modifier = matches!(
                error.kind(),
                ParseErrorKind::Illegal(EncodeError::Modifier { rule: ModifierRule::NotAllowed, .. })
            );
            let is_name = error.kind() == ParseErrorKind::UnknownName || is_modifier && name_length(at) == at.len();
            if !is_name && !is_quoted_or_numbered(cursor) {
                return Err(fault);
            }
            let term = self.symbols.parse_term(&mut cursor, self.here())?;
            let is_variable = term.lone_symbol().is_some_and(|id| self.symbols[id].is_variable());
            let cause = match self.symbols.try_evaluate(term) {
                Ok(value) if let Some(number) = value.as_number() => {
                    distance = distance.or(value.has_labels.then_some(term.text));
                    rewritten = rewritten.with(&[term.text], number);
                    continue;
                }
                Err(Stop::Fault(cause)) => return Err(cause),
                Err(Stop::Undefined(missing)) if is_variable => Fault::undefined(at, self.symbols[missing].name.text),
                _ if is_modifier => fault,
                Err(Stop::Undefined(_)) => fault.about(term.text),
                Ok(_) => Fault::new(at, "expected a number, not a label"),
            };
            return self.parse_late(target, &rewritten, term.text, cause);
        }
        let message = format_args!("an instruction may have at most {MOST_REWRITES} calls, quoted names and distances");
        Err(Fault::new(text, message))
    }

    pub(super) fn parse_rewritten(
        &self,
        target: Target,
        rewritten: &Rewritten,
    ) -> std::result::Result<Instruction, ParseError> {
        target.parse_with(&rewritten.text(), |name| self.symbols.number(name).map(Symbol::Value))
    }

    /// A variable that holds a distance between labels is encoded like any number.
    /// If it becomes a literal, this adds a fixup, which checks that the literal can represent it.
    fn with_distance_checked(
        &mut self,
        target: Target,
        instruction: Instruction,
        rewritten: &Rewritten<'a>,
        distance: Option<&'a str>,
    ) -> Parsed<'a> {
        let size = |instruction: &Instruction| target.encode(instruction).map(|encoded| encoded.size());
        let late = distance.and_then(|term| {
            let (expression, places) = self.operand_around(rewritten.original, term)?;
            let (probe, literal) = self.find_literal(target, rewritten, &places)?;
            (size(&probe) == size(&instruction)).then_some((expression, FixupKind::Literal(literal, None)))
        });
        Parsed { instruction, late }
    }

    /// Parses an instruction in which the operand containing `term` has no value yet.
    /// `cause` is the error to return if that operand cannot be filled in later.
    fn parse_late(
        &mut self,
        target: Target,
        rewritten: &Rewritten<'a>,
        term: &'a str,
        cause: Fault<'a>,
    ) -> Result<'a, Parsed<'a>> {
        let Some((expression, places)) = self.operand_around(rewritten.original, term) else { return Err(cause) };
        if let Some(value) = self.hindsight.revisions.get(&self.ordinal).and_then(|revision| revision.constant) {
            let instruction = self.parse_rewritten(target, &rewritten.with(&places, value));
            return Ok(Parsed {
                instruction: instruction.map_err(|error| Fault::new(expression.text, error))?,
                late: None,
            });
        }
        if let Some((instruction, literal)) = self.find_literal(target, rewritten, &places) {
            let kind = FixupKind::Literal(literal, Some(Box::new(cause)));
            return Ok(Parsed { instruction, late: Some((expression, kind)) });
        }
        let zeroed = rewritten.with(&places, 0);
        match self.parse_rewritten(target, &zeroed) {
            Ok(instruction) if instruction.branch_offset().is_some() && expression.lone_symbol().is_some() => {
                Ok(Parsed { instruction, late: Some((expression, FixupKind::Branch(instruction))) })
            }
            // The mistake may lie in another operand.
            Err(error) if !is_inside(zeroed.blame(&error), expression.text) => {
                Err(Fault::new(zeroed.blame(&error), error))
            }
            _ => Err(cause),
        }
    }

    /// Returns the operand expression that contains `term`, and each occurrence of that operand in the instruction.
    fn operand_around(&mut self, text: &'a str, term: &'a str) -> Option<(Expression<'a>, Vec<&'a str>)> {
        let mut cursor = *Literal::operand_starts(text).iter().rfind(|start| start.rest().as_ptr() <= term.as_ptr())?;
        let expression = self.expression(&mut cursor).ok()?;
        // The parser accepted each name before `term`, so any that is not a variable is a register: `v1 + later`.
        let mut words = expression.text[..offset_in(expression.text, term)].split(|character| !is_in_names(character));
        let has_register = words.any(|word| self.symbols.find(word).is_some_and(|id| !self.symbols[id].is_variable()));
        if has_register || !is_inside(term, expression.text) {
            return None;
        }
        let is_same = |start: &Cursor<'a>| {
            let (same, rest) = start.rest().split_at_checked(expression.text.len())?;
            let is_whole =
                matches!(Cursor::new(rest).peek(), 0 | b',' | b':') || same.as_ptr() == expression.text.as_ptr();
            (same == expression.text && is_whole).then_some(same)
        };
        Some((expression, Literal::operand_starts(text).iter().filter_map(is_same).collect()))
    }
}

/// Whether a quoted name or a label such as `1f` comes next.
fn is_quoted_or_numbered(mut cursor: Cursor) -> bool {
    let is_quoted = cursor.peek() == b'"';
    is_quoted || cursor.word().strip_suffix(['b', 'f']).is_some_and(|digits| digits.parse::<u64>().is_ok())
}
