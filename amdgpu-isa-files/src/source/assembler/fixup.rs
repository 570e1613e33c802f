//! Resolves *fixups*: the branches, literals and data that refer to labels or to symbols defined later.
//! Each is filled in at the end of the pass, or becomes a relocation.

use std::ops::Range;

use amdgpu_isa::Instruction;
use object::elf;

use super::Assembler;
use super::literal::Literal;
use crate::source::expression::Expression;
use crate::source::expression::symbols::{Definition, SymbolId, TEMPORARY_PREFIX};
use crate::source::expression::value::{Term, Value};
use crate::source::fault::{Fault, FaultKind, Result};
use crate::source::options::Format;
use crate::source::output::relocation::{Relocation, RelocationKind};

pub enum FixupKind<'a> {
    Data,
    Branch(Instruction),
    /// The fault is reported if the name is never defined, since it may be a typo such as a misspelt register.
    Literal(Literal, Option<Box<Fault<'a>>>),
}

pub struct Fixup<'a> {
    pub section: usize,
    /// The byte range of the data item, of the literal, or of the whole branch instruction.
    pub bytes: Range<usize>,
    pub expression: Expression<'a>,
    pub kind: FixupKind<'a>,
    pub statement: &'a str,
    pub ordinal: usize,
}

/// Writes `value` over `bytes`, if it fits as signed or as unsigned.
pub fn store<'a>(value: i64, bytes: &mut [u8], at: &'a str) -> Result<'a> {
    let bits = 8 * bytes.len();
    if !(-1_i128 << (bits - 1)..1 << bits).contains(&value.into()) {
        return Err(Fault::new(at, format_args!("{value} does not fit in {bits} bits")));
    }
    bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]);
    Ok(())
}

impl<'a> Assembler<'a> {
    /// Records that the bytes emitted since `start`, or just their literal, get the value of `expression` later.
    pub(super) fn add_fixup(
        &mut self,
        start: usize,
        expression: Expression<'a>,
        kind: FixupKind<'a>,
        statement: &'a str,
    ) {
        let end = self.sections.current().bytes.len();
        let start = if let FixupKind::Literal(literal, _) = kind { end - literal.size } else { start };
        self.is_plain &= !expression.has_specifier();
        let (section, ordinal) = (self.sections.index(), self.ordinal);
        self.fixups.push(Fixup { section, bytes: start..end, expression, kind, statement, ordinal });
    }

    pub(super) fn resolve_fixups(&mut self) {
        let fixups = std::mem::take(&mut self.fixups);
        for fixup in &fixups {
            let Err(fault) = self.resolve(fixup) else { continue };
            self.report(match &fixup.kind {
                FixupKind::Literal(_, Some(slip)) if fault.kind == FaultKind::Widespread && slip.kind == fault.kind => {
                    Fault::clone(slip)
                }
                _ => fault,
            });
        }
        self.fixups = fixups;
    }

    fn resolve(&mut self, fixup: &Fixup<'a>) -> Result<'a> {
        if self.sections.all[fixup.section].is_dropped {
            return Ok(());
        }
        let value = self.symbols.evaluate(fixup.expression)?;
        match (&fixup.kind, value.as_number()) {
            (&FixupKind::Branch(instruction), _) => self.aim_branch(fixup, instruction, value),
            (FixupKind::Literal(literal, _), Some(number))
                if !value.has_labels && !literal.stands_for(number) && i32::try_from(number).is_ok() =>
            {
                self.hindsight.revise(fixup.ordinal, fixup.statement).constant = Some(number);
                Ok(())
            }
            (_, Some(number)) => self.fill(fixup, number),
            (_, None) => self.relocate(fixup, value),
        }
    }

    fn fill(&mut self, fixup: &Fixup<'a>, number: i64) -> Result<'a> {
        let at = fixup.expression.text;
        if let FixupKind::Literal(literal, _) = fixup.kind
            && let (range, room) = literal.range()
            && !range.contains(&number)
        {
            return Err(Fault::new(at, format_args!("{number} does not fit in {room}")));
        }
        store(number, &mut self.sections.all[fixup.section].bytes[fixup.bytes.clone()], at)
    }

    fn relocate(&mut self, fixup: &Fixup<'a>, value: Value) -> Result<'a> {
        let (at, size) = (fixup.expression.text, fixup.bytes.len());
        if let Some(term) = value.terms().find(|term| self.is_missing(term.symbol)) {
            return Err(Fault::undefined(at, self.symbols[term.symbol].name.text));
        }
        let Some((term, mut addend, is_relative)) = as_address(fixup, value) else {
            return self.symbols.constant(fixup.expression).map(drop);
        };
        let kind = RelocationKind::of(term.specifier, size, is_relative);
        let literal = if let FixupKind::Literal(literal, _) = fixup.kind { Some(literal) } else { None };
        let counts_from_pc =
            literal.is_some() && value.terms().count() == 1 && kind.is_some_and(|kind| !kind.is_absolute());
        if counts_from_pc && self.options.mending.is_some() {
            addend = self.moved_addend(fixup, addend);
        }
        if let Some(distance) = distance_to(fixup, term).filter(|_| is_relative && term.specifier.is_none()) {
            let distance = distance.wrapping_add(addend);
            // A linker does not know how the operand extends its literal, so an unfit distance is reported here.
            let is_unfit = literal.is_some_and(|literal| !literal.range().0.contains(&distance));
            if is_unfit || !self.is_left_to_linker(term.symbol) {
                return self.fill(fixup, distance);
            }
        }
        let bits = literal.map_or(8 * size, Literal::bits);
        let kind = kind.filter(|_| bits >= u32::BITS as usize);
        let kind = kind.ok_or_else(|| Fault::new(at, format_args!("this address does not fit in {bits} bits")))?;
        let section = &mut self.sections.all[fixup.section];
        section.bytes[fixup.bytes.clone()].fill(0);
        section.relocations.push(Relocation { offset: fixup.bytes.start, kind, symbol: term.symbol, addend, at });
        Ok(())
    }

    /// Whether the symbol is undefined, and no linker could define it.
    fn is_missing(&self, id: SymbolId) -> bool {
        let symbol = &self.symbols[id];
        let is_internal = symbol.attributes.is_private || symbol.name.text.starts_with(TEMPORARY_PREFIX);
        matches!(symbol.definition, Definition::Undefined) && (is_internal || self.format() == Format::Raw)
    }

    /// Whether references to the symbol need relocations, because a linker might substitute another file's definition.
    pub(super) fn is_left_to_linker(&self, id: SymbolId) -> bool {
        self.format() == Format::Object && self.symbols[id].binding() != elf::STB_LOCAL
    }
}

/// Returns the distance in bytes from the fixup to the term's symbol, if they are in the same section.
fn distance_to(fixup: &Fixup, term: Term) -> Option<i64> {
    let place = term.place.filter(|place| place.section == fixup.section)?;
    Some(place.offset.wrapping_sub(fixup.bytes.start as i64))
}

/// Splits a value into a symbol, an addend, and whether it is relative to the fixup.
/// Returns `None` if no relocation can express it.
fn as_address(fixup: &Fixup, value: Value) -> Option<(Term, i64, bool)> {
    let mut terms: Vec<Term> = value.terms().collect();
    terms.sort_by_key(|term| term.factor);
    match terms[..] {
        [term @ Term { factor: 1, .. }] => {
            Some((term, value.number, matches!(fixup.kind, FixupKind::Literal(..)) && fixup.expression.is_relative()))
        }
        [from @ Term { factor: -1, specifier: None, .. }, term @ Term { factor: 1, specifier: None, .. }] => {
            Some((term, value.number.wrapping_sub(distance_to(fixup, from)?), true))
        }
        _ => None,
    }
}
