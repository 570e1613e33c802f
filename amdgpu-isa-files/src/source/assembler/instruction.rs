//! Instructions, and the symbols in their operands.

use amdgpu_isa::text::{ParseErrorKind, Symbol};
use amdgpu_isa::{EncodeError, Instruction, ModifierRule, ParseError, Target, WaveSize};

use super::Assembler;
use super::fixup::FixupKind;
use super::literal::Literal;
use crate::source::expression::Expression;
use crate::source::expression::evaluate::Stop;
use crate::source::fault::{Fault, Result};
use crate::source::read::cursor::{Cursor, name_length};
use crate::source::read::locate::offset_in;
use crate::source::section::Content;

/// Terms of one instruction that only this crate can read, such as calls of `alignto`.
const MOST_REWRITES: usize = 16;

/// An instruction, and the operand of it that is filled in later.
pub struct Parsed<'a> {
    instruction: Instruction,
    late: Option<(Expression<'a>, FixupKind<'a>)>,
}

/// The text of an instruction, with numbers in place of some parts.
#[derive(Clone)]
pub struct Rewritten<'a> {
    original: &'a str,
    /// In order.
    changes: Vec<(&'a str, i64)>,
}

impl<'a> Rewritten<'a> {
    pub fn with(&self, parts: &[&'a str], value: i64) -> Self {
        let mut changes = self.changes.clone();
        changes.retain(|(inner, _)| !parts.iter().any(|outer| is_inside(inner, outer)));
        changes.extend(parts.iter().map(|&part| (part, value)));
        changes.sort_by_key(|(part, _)| part.as_ptr());
        Self { changes, ..*self }
    }

    fn text(&self) -> String {
        let (mut text, mut copied) = (String::new(), 0);
        for (part, value) in &self.changes {
            let start = offset_in(self.original, part).max(copied);
            text.extend([&self.original[copied..start], &value.to_string()]);
            copied = (start + part.len()).min(self.original.len());
        }
        text + self.original.get(copied..).unwrap_or("")
    }

    /// The offset in the original text. One inside a number goes to the end of what that stands for.
    fn original_offset(&self, mut offset: usize) -> usize {
        for (part, value) in &self.changes {
            let (start, length) = (offset_in(self.original, part), value.to_string().len());
            if offset > start {
                offset = offset.saturating_sub(length).max(start) + part.len();
            }
        }
        self.original.floor_char_boundary(offset)
    }

    /// The part of the original text that `error` is about.
    fn blame(&self, error: &ParseError) -> &'a str {
        let [start, end] = [error.span().start, error.span().end].map(|offset| self.original_offset(offset));
        &self.original[start..end.max(start)]
    }
}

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
            // Whether there is one word or two cannot be predicted, so two are written.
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

    fn parse_fully(&mut self, target: Target, text: &'a str) -> Result<'a, Parsed<'a>> {
        let mut rewritten = Rewritten { original: text, changes: Vec::new() };
        let mut distance = None;
        for _ in 0..MOST_REWRITES {
            let error = match self.parse_rewritten(target, &rewritten) {
                Ok(instruction) => return Ok(self.with_distance_checked(target, instruction, &rewritten, distance)),
                Err(error) => error,
            };
            let at = rewritten.blame(&error);
            let fault = Fault::new(at, &error);
            let mut cursor = Cursor::new(&text[offset_in(text, at)..]);
            // A label may have the name of another instruction's modifier, as `done` has.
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
            match self.symbols.try_evaluate(term) {
                Ok(value) if let Some(number) = value.as_number() => {
                    distance = distance.or(value.has_labels.then_some(term.text));
                    rewritten = rewritten.with(&[term.text], number);
                }
                Ok(_) => {
                    return self.parse_late(
                        target,
                        &rewritten,
                        term.text,
                        Fault::new(at, "expected a number, not a label"),
                    );
                }
                Err(Stop::Fault(cause)) => return Err(cause),
                Err(Stop::Undefined(missing)) => {
                    let cause = if is_variable {
                        Fault::undefined(at, self.symbols[missing].name.text)
                    } else {
                        if is_modifier { fault } else { fault.about(term.text) }
                    };
                    return self.parse_late(target, &rewritten, term.text, cause);
                }
            }
        }
        Err(Fault::new(
            text,
            format_args!("an instruction may have at most {MOST_REWRITES} calls, quoted names and distances"),
        ))
    }

    pub(super) fn parse_rewritten(
        &self,
        target: Target,
        rewritten: &Rewritten,
    ) -> std::result::Result<Instruction, ParseError> {
        target.parse_with(&rewritten.text(), |name| self.symbols.number(name).map(Symbol::Value))
    }

    /// A variable that holds a distance is written as any number is. If that makes a literal, the literal must hold it.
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

    /// Parses an instruction in which the operand that holds `term` has no value yet. `cause` is the error if it must have.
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

    /// The operand that holds `term`, and each place where the instruction has that operand.
    fn operand_around(&mut self, text: &'a str, term: &'a str) -> Option<(Expression<'a>, Vec<&'a str>)> {
        let mut cursor = *Literal::operand_starts(text).iter().rfind(|start| start.rest().as_ptr() <= term.as_ptr())?;
        let expression = self.expression(&mut cursor).ok()?;
        if !is_inside(term, expression.text) {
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

/// Whether `inner` starts within `outer`. Both are slices of one text.
fn is_inside(inner: &str, outer: &str) -> bool {
    outer.as_bytes().as_ptr_range().contains(&inner.as_ptr())
}
