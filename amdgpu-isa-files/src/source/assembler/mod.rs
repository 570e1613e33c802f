//! One pass over a source: executes each statement, and then resolves the forward references.

mod branch;
mod conditions;
mod data;
mod describe;
mod directives;
mod distances;
mod finish;
mod fixup;
mod hindsight;
mod include;
mod instruction;
mod kernel;
mod literal;
mod macros;
mod mend;
mod operands;
mod records;
mod rewritten;
mod sections;
mod symbols;
mod target;

use std::ops::RangeInclusive;
use std::rc::Rc;

use amdgpu_isa::Target;
use bumpalo::Bump;
use rustc_hash::FxHashMap;

use self::conditions::Condition;
use self::fixup::Fixup;
pub use self::hindsight::Hindsight;
use self::kernel::Kernel;
use self::macros::Macro;
use self::sections::Sections;
use super::assembly::Assembly;
use super::diagnostic::Errors;
use super::expression::Expression;
use super::expression::symbols::{Definition, SymbolId, Symbols};
use super::expression::value::Place;
use super::fault::{Fault, FaultKind, Result};
use super::limits::{REFERENCES, REPEATED_MESSAGES};
use super::options::Options;
use super::read::cursor::{Cursor, Name};
use super::read::reader::Reader;

pub struct Assembler<'a> {
    arena: &'a Bump,
    options: &'a Options,
    hindsight: &'a mut Hindsight,
    target: Target,
    /// The whole of the main file.
    text: &'a str,
    reader: Reader<'a>,
    symbols: Symbols<'a>,
    sections: Sections<'a>,
    macros: FxHashMap<&'a str, Rc<Macro<'a>>>,
    macro_calls: usize,
    is_altmacro: bool,
    conditions: Vec<Condition<'a>>,
    fixups: Vec<Fixup<'a>>,
    kernels: Vec<Kernel<'a>>,
    /// The version of the code object format.
    version: Option<u8>,
    /// The symbols of `.addrsig_sym`, if there was an `.addrsig`.
    significant_addresses: Option<Vec<SymbolId>>,
    /// How many statements have emitted bytes so far, which is the ordinal of the latest one.
    ordinal: usize,
    /// The last kernel entry at which mending inserted code: the ordinal of the statement before it, and its place.
    kernel_entry: Option<(usize, Place)>,
    /// Whether instructions need the slow path, which keeps records, applies revisions or searches for the target.
    is_watching: bool,
    /// Whether the source has so far used nothing that only an ELF file can represent.
    is_plain: bool,
    has_dropped_debug_information: bool,
    faults: Vec<Fault<'a>>,
    /// Errors in instructions that are legal in the other wave size.
    /// They are dropped if a kernel turns out to use that size.
    wave_size_faults: Vec<Fault<'a>>,
    repeated_messages: usize,
    is_stopped: bool,
}

impl<'a> Assembler<'a> {
    pub fn new(
        arena: &'a Bump,
        name: &'a str,
        text: &'a str,
        options: &'a Options,
        hindsight: &'a mut Hindsight,
    ) -> Self {
        let target = hindsight.start_pass();
        Self {
            arena,
            options,
            is_watching: options.needs_records() || hindsight.needs_watching(),
            hindsight,
            target,
            text,
            reader: Reader::new(arena, name, text),
            symbols: Symbols::new(arena, target),
            sections: Sections::new(&text[..0]),
            macros: FxHashMap::default(),
            macro_calls: 0,
            is_altmacro: false,
            conditions: Vec::new(),
            fixups: Vec::new(),
            kernels: Vec::new(),
            version: None,
            significant_addresses: None,
            ordinal: 0,
            kernel_entry: None,
            is_plain: true,
            has_dropped_debug_information: false,
            faults: Vec::new(),
            wave_size_faults: Vec::new(),
            repeated_messages: 0,
            is_stopped: false,
        }
    }

    /// Runs the pass. Returns `None` if it has learnt something that requires another pass.
    pub fn run(mut self) -> Option<std::result::Result<Assembly, Errors>> {
        if let Err(fault) = self.begin() {
            self.report(fault.fatal());
        }
        loop {
            let outcome = match self.reader.statement() {
                Ok(Some(statement)) => self.statement(statement),
                Ok(None) => return self.finish(),
                Err(fault) => Err(fault),
            };
            if let Err(fault) = outcome {
                self.report(fault);
            }
        }
    }

    fn begin(&mut self) -> Result<'a> {
        self.choose_wave_size()?;
        self.predefine_symbols()?;
        self.inspect_file(self.text)
    }

    #[cold]
    fn report(&mut self, fault: Fault<'a>) {
        let (at, kind) = (fault.at, fault.kind);
        self.faults.push(fault);
        self.repeated_messages += usize::from(self.reader.is_expanding());
        if kind == FaultKind::Fatal {
            self.stop();
        } else if self.repeated_messages > REPEATED_MESSAGES && !self.is_stopped {
            let message =
                format_args!("macros and repetitions have given over {REPEATED_MESSAGES} messages; reading stops here");
            self.report(Fault::new(at, message).fatal());
        }
    }

    fn warn(&mut self, at: &'a str, message: impl ToString) {
        self.report(Fault::new(at, message).of_kind(FaultKind::Warning));
    }

    fn stop(&mut self) {
        self.is_stopped = true;
        self.reader.stop();
    }

    #[inline(always)]
    fn statement(&mut self, text: &'a str) -> Result<'a> {
        if self.macros.is_empty() && starts_with_mnemonic(text) {
            self.instruction(text)
        } else {
            self.any_statement(text)
        }
    }

    /// Executes optional labels, and then an assignment, a macro call, a directive, an instruction or nothing.
    #[inline(never)]
    fn any_statement(&mut self, text: &'a str) -> Result<'a> {
        if self.symbols.all.len() + self.fixups.len() > REFERENCES {
            let message = format_args!("the symbols and their uses pass the limit of {REFERENCES} here");
            return Err(Fault::new(text, message).fatal());
        }
        let mut cursor = Cursor::new(text);
        loop {
            let text = cursor.rest();
            let name = match cursor.peek() {
                0 | b'#' => return Ok(()),
                b'0'..=b'9' => {
                    self.numbered_label(&mut cursor)?;
                    continue;
                }
                b'"' => cursor.name(self.arena)?,
                _ => {
                    let word = cursor.word();
                    Name { text: word, at: word }
                }
            };
            match cursor.rest().as_bytes() {
                _ if name.text.is_empty() => {}
                [b':', rest @ ..] if !rest.starts_with(b":") => {
                    cursor.take(1);
                    let place = self.label_place(name.text, name.at)?;
                    if let Err(fault) = self.symbols.define(name, Definition::Label(place)) {
                        self.report(fault);
                    }
                    continue;
                }
                [b'=', ..] => {
                    cursor.take(1);
                    return self.assign(name, &mut cursor);
                }
                _ if let Some(called) = self.macros.get(name.text) => {
                    return self.call(&called.clone(), name.at, cursor);
                }
                _ if name.at.starts_with('.') => return self.directive(name.at, text, cursor),
                _ => {}
            }
            return self.outlined_instruction(text);
        }
    }

    fn numbered_label(&mut self, cursor: &mut Cursor<'a>) -> Result<'a> {
        let (text, word) = (cursor.rest(), cursor.word());
        let number = word.parse().ok().filter(|_| cursor.eat(b':'));
        let number = number.ok_or_else(|| Fault::new(text, "a mnemonic or a name cannot start with a digit"))?;
        let place = self.label_place(word, word)?;
        self.symbols.define_numbered(number, word, place);
        Ok(())
    }

    /// Returns the place at which the next byte will be emitted.
    fn here(&self) -> Place {
        Place { section: self.sections.index(), offset: self.sections.current().size().cast_signed() }
    }

    fn expression(&mut self, cursor: &mut Cursor<'a>) -> Result<'a, Expression<'a>> {
        self.symbols.parse(cursor, self.here())
    }

    /// Reads an expression whose value must be known here.
    fn constant(&mut self, cursor: &mut Cursor<'a>) -> Result<'a, i64> {
        let expression = self.expression(cursor)?;
        self.symbols.constant(expression)
    }

    fn bounded(&mut self, cursor: &mut Cursor<'a>, what: &str, range: RangeInclusive<i64>) -> Result<'a, i64> {
        let start = *cursor;
        let value = self.constant(cursor)?;
        if range.contains(&value) {
            return Ok(value);
        }
        let (least, most) = range.into_inner();
        Err(Fault::new(cursor.since(start), format_args!("{what} is {value}, outside the limits of {least} to {most}")))
    }
}

/// Returns true only if `text` cannot be a label, an assignment or a directive. It scans eight bytes at a time.
#[inline(always)]
fn starts_with_mnemonic(text: &str) -> bool {
    const fn each(byte: u8) -> u64 {
        u64::from_le_bytes([byte; 8])
    }
    let bytes = text.as_bytes();
    let Some(last) = bytes.len().checked_sub(8) else { return false };
    let mut at = 0;
    while let Some(&chunk) = bytes[at..].first_chunk() {
        let chunk = u64::from_le_bytes(chunk);
        // Adding 6 maps `:`, `;`, `<` and `=` to 0x40..=0x43. No UTF-8 byte is large enough to carry into the next.
        let punctuation = chunk.wrapping_add(each(6)) & each(0x7c) ^ each(0x40);
        let ends = (chunk.wrapping_sub(each(b' ' + 1)) | punctuation.wrapping_sub(each(1))) & each(0x80);
        if ends != 0 {
            let end = at + ends.trailing_zeros() as usize / 8;
            let is_operand_next =
                matches!(bytes[end..], [b' ', next, ..] if next > b' ' && next != b':' && next != b'=');
            return is_operand_next && bytes[0].is_ascii_lowercase();
        } else if at == last {
            break;
        }
        at = last.min(at + 8);
    }
    false
}
