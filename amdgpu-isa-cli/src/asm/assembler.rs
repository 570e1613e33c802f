//! Assembles in one pass, and then fills in the branches, literals and data that name later symbols.

use std::ops::Range;

use amdgpu_isa::text::Symbol;
use amdgpu_isa::{Encoded, Instruction, Target};

use super::literal::LateLiteral;
use super::source::{self, Fragment, name_length};
use super::symbols::{Position, Symbols, Value};
use super::{Diagnostic, Program};
use crate::WORD;
use crate::limits;

pub struct Assembler<'a> {
    pub(super) target: Target,
    text: &'a str,
    listing: bool,
    pub(super) program: Program,
    pub(super) symbols: Symbols<'a>,
    pub(super) late_data: Vec<LateData<'a>>,
    pub(super) late_literals: Vec<LateLiteral<'a>>,
    branches: Vec<Branch<'a>>,
    errors: Vec<Diagnostic>,
}

/// A value of a data directive that could not be evaluated where it stood.
pub struct LateData<'a> {
    pub expression: Fragment<'a>,
    pub bytes: Range<usize>,
}

/// A branch to a name, which was emitted with an offset of 0.
struct Branch<'a> {
    instruction: Instruction,
    label: Fragment<'a>,
    bytes: Range<usize>,
}

impl<'a> Assembler<'a> {
    /// `text` has been through [`source::prepare`].
    pub fn new(target: Target, text: &'a str, listing: bool) -> Self {
        Self {
            target,
            text,
            listing,
            program: Program { bytes: Vec::new(), statements: Vec::new() },
            symbols: Symbols::default(),
            late_data: Vec::new(),
            late_literals: Vec::new(),
            branches: Vec::new(),
            errors: Vec::new(),
        }
    }

    /// The program, or its errors in source order.
    pub fn run(mut self) -> Result<Program, Vec<Diagnostic>> {
        for line in source::statements(self.text) {
            if let Err(error) = self.line(line) {
                self.errors.push(error);
            }
            if self.offset() > limits::ASSEMBLED_BYTES {
                let most = limits::ASSEMBLED_BYTES;
                let message = format!("the output passes the limit of {most} bytes here");
                self.errors.push(line.error(message));
                return Err(self.errors);
            }
        }
        for branch in std::mem::take(&mut self.branches) {
            let resolved = self.resolve_branch(branch);
            self.errors.extend(resolved.err());
        }
        for literal in std::mem::take(&mut self.late_literals) {
            let resolved = self.resolve_literal(literal);
            self.errors.extend(resolved.err());
        }
        for data in std::mem::take(&mut self.late_data) {
            let stored = self
                .symbols
                .constant(data.expression, data.bytes.start)
                .and_then(|value| self.store(value, data.expression, data.bytes));
            self.errors.extend(stored.err());
        }
        if self.errors.is_empty() {
            return Ok(self.program);
        }
        self.errors.sort_by_key(|error| error.span.start);
        Err(self.errors)
    }

    /// The offset of the next byte of output.
    pub(super) fn offset(&self) -> usize {
        self.program.bytes.len()
    }

    /// Any labels, then an assignment, a directive, an instruction or nothing.
    fn line(&mut self, mut statement: Fragment<'a>) -> Result<(), Diagnostic> {
        let (name, rest) = loop {
            let (name, rest) = statement.split_at(leading_name_length(statement.text));
            let is_label = rest.text.starts_with(':') && !rest.text.starts_with("::");
            if !is_label || name.text.is_empty() {
                break (name, rest);
            }
            let defined = self.symbols.define_label(name, self.offset());
            self.errors.extend(defined.err());
            statement = rest.split_at(1).1;
        };
        let start = self.offset();
        match (statement.text.bytes().next(), rest.text.bytes().next()) {
            (None, _) => {}
            (Some(b'0'..=b'9'), _) => {
                return Err(statement.error("a mnemonic or a label cannot start with a digit"));
            }
            (_, Some(b'=')) => self.assign(name, rest.split_at(1).1)?,
            (Some(b'.'), _) => self.directive(name, rest)?,
            _ => self.instruction(statement)?,
        }
        if self.listing {
            let ranges = (statement.start..statement.end(), start..self.offset());
            self.program.statements.push(ranges);
        }
        Ok(())
    }

    #[inline]
    fn instruction(&mut self, statement: Fragment<'a>) -> Result<(), Diagnostic> {
        let at = Position { source: statement.start, output: self.offset() };
        let mut label = None;
        let parsed = self.target.parse_with(statement.text, |name| {
            if let Some(Value::Constant(value)) = self.symbols.get(name, at) {
                return Some(Symbol::Value(value));
            }
            // A name that is not defined yet may be a label further on.
            label = find_name(statement, name);
            label.map(|_| Symbol::Label)
        });
        let instruction = match (parsed, label) {
            (Ok(instruction), None) => instruction,
            (Err(error), None) => return Err(statement.parse_error(&error)),
            (Ok(instruction), Some(label)) if instruction.branch_offset().is_some() => {
                let size = self.encode(&instruction, statement)?.size();
                self.branches.push(Branch { instruction, label, bytes: at.output..at.output + size });
                instruction
            }
            (_, Some(name)) => self
                .parse_without_later_labels(statement, at)
                .or_else(|error| self.defer_literal(statement, name, at, error))?,
        };
        for word in self.encode(&instruction, statement)?.as_words() {
            self.program.bytes.extend_from_slice(&word.to_le_bytes());
        }
        Ok(())
    }

    /// Parses what is not a branch, so that an unknown name is reported as such.
    #[cold]
    fn parse_without_later_labels(&self, statement: Fragment, at: Position) -> Result<Instruction, Diagnostic> {
        let parsed = self.target.parse_with(statement.text, |name| {
            Some(match self.symbols.get(name, at)? {
                Value::Constant(value) => Symbol::Value(value),
                Value::Place(_) => Symbol::Label,
            })
        });
        parsed.map_err(|error| statement.parse_error(&error))
    }

    #[inline]
    fn encode(&self, instruction: &Instruction, blame: Fragment) -> Result<Encoded, Diagnostic> {
        let encoded = self.target.encode(instruction);
        encoded.map_err(|error| blame.error(error))
    }

    fn resolve_branch(&mut self, branch: Branch) -> Result<(), Diagnostic> {
        let Branch { label, bytes, .. } = branch;
        let problem = |what: &str| label.error(format_args!("`{}` {what}", label.text));
        let at = Position { source: label.start, output: bytes.start };
        let distance = match self.symbols.get(label.text, at) {
            Some(Value::Place(offset)) => offset.saturating_sub(bytes.end as i64),
            Some(Value::Constant(_)) => return Err(problem("must be set before it is used")),
            None => return Err(problem("is not defined")),
        };
        if distance % WORD as i64 != 0 {
            return Err(problem("is not a whole number of words away"));
        }
        let words = distance / WORD as i64;
        let offset = i16::try_from(words).map_err(|_| {
            let reach = format!("a branch reaches from {} to {}", i16::MIN, i16::MAX);
            problem(&format!("is {words} words away, and {reach}"))
        })?;
        let encoded = self.encode(&branch.instruction.with_branch_offset(offset), label)?;
        for (byte, new) in self.program.bytes[bytes].iter_mut().zip(encoded.bytes()) {
            *byte = new;
        }
        Ok(())
    }
}

/// The length of a leading name, which may be in quotes as `disasm` prints unusual symbols.
#[inline]
fn leading_name_length(text: &str) -> usize {
    match text.strip_prefix('"') {
        Some(rest) => rest.find('"').map_or(0, |inside| inside + 2),
        None => name_length(text.as_bytes()),
    }
}

/// Where `name`, which the parser cut from `statement`, lies in the source.
fn find_name<'a>(statement: Fragment<'a>, name: &str) -> Option<Fragment<'a>> {
    let offset = name.as_ptr().addr().checked_sub(statement.text.as_ptr().addr())?;
    Some(Fragment { text: statement.text.get(offset..offset + name.len())?, start: statement.start + offset })
}
