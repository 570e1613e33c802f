//! The second pass: the text of a listing, which `asm` can read back.

use std::fmt::{self, Write};

use amdgpu_isa::{Instruction, Target};

use super::plan::{Piece, Plan, Run};
use super::step::{Step, branch_target, step};
use crate::asm::name_length;
use crate::catalog::lanes;
use crate::code_object::{Role, WORD};
use crate::escape::Inert;
use crate::hex;

/// The width of a line before its comment, counting the tab as one. `llvm-objdump` uses the same.
const TEXT_WIDTH: usize = 59;

/// A reusable buffer for the text of one piece, with counts over all that it has held.
pub struct Listing {
    exact: bool,
    text: Text,
    label: String,
    pub undecodable: u64,
    pub inexact: u64,
}

/// UTF-8 kept as bytes, so that digits can be appended in blocks without validation.
struct Text(Vec<u8>);

impl Text {
    #[inline]
    fn push(&mut self, text: &str) {
        self.0.extend_from_slice(text.as_bytes());
    }

    /// The target of `write!`, which cannot fail on memory.
    #[inline]
    fn write_fmt(&mut self, arguments: fmt::Arguments) {
        let _ = Write::write_fmt(self, arguments);
    }
}

impl Write for Text {
    #[inline]
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text);
        Ok(())
    }
}

impl Listing {
    /// An empty listing. `exact` is the option of that name.
    pub fn new(exact: bool) -> Self {
        Self { exact, text: Text(Vec::new()), label: String::new(), undecodable: 0, inexact: 0 }
    }

    /// The text of the last piece.
    pub fn text(&self) -> &[u8] {
        &self.text.0
    }

    /// Prints a piece in place of the last one.
    pub fn replace_with(&mut self, plan: &Plan, piece: &Piece) {
        self.text.0.clear();
        for run in piece {
            if run.range.start == run.span.range.start {
                self.headings(plan, run);
            }
            self.lines(plan, run);
        }
    }

    /// What comes before a span: the object, the section and the symbols that start with it.
    fn headings(&mut self, plan: &Plan, run: &Run) {
        let section = plan.section();
        let wave = lanes(run.part.target);
        if run.range.start == section.parts[0].spans[0].range.start {
            let (place, id) = (Inert(plan.code.place), plan.code.id);
            match section.name.map(<[u8]>::escape_ascii) {
                Some(name) => writeln!(self.text, "\n// {place}: {id}, section {name}"),
                None => writeln!(self.text, "// {place}: {id}, wave{wave}"),
            }
        }
        let starts_part = run.range.start == run.part.spans[0].range.start;
        if starts_part && !run.span.names.is_empty() {
            match run.part.role {
                Role::Kernel => writeln!(self.text, "\n// kernel, wave{wave}"),
                Role::Function => writeln!(self.text, "\n// function, wave{wave}"),
                Role::Gap => self.text.push("\n"),
            }
        }
        for name in &run.span.names {
            self.symbol(name);
        }
    }

    /// Prints a symbol as a label, in quotes and with escapes unless it is a plain name.
    fn symbol(&mut self, name: &[u8]) {
        if name_length(name) == name.len() {
            self.text.0.extend_from_slice(name);
            return self.text.push(":\n");
        }
        self.text.push("\"");
        for &byte in name {
            if (b' '..=b'~').contains(&byte) && !b"\"\\;/".contains(&byte) {
                self.text.0.push(byte);
            } else {
                write!(self.text, "\\x{byte:02x}");
            }
        }
        self.text.push("\":\n");
    }

    fn lines(&mut self, plan: &Plan, run: &Run) {
        let section = plan.section();
        let target = run.part.target;
        let mut offset = run.range.start;
        while offset < run.range.end {
            if plan.has_label(offset) {
                name_label(&mut self.label, plan, offset);
                self.text.push(&self.label);
                self.text.push(":\n");
            }
            let (step, size) = step(section.bytes, run.part, run.span, offset);
            let mut bytes = &section.bytes[offset..offset + size];
            let address = section.address.wrapping_add(offset as u64);
            offset += size;

            let line = self.text.0.len();
            let mut as_comment = None;
            match &step {
                Step::Instruction(instruction) => {
                    if !self.instruction(plan, target, instruction, bytes, offset) {
                        self.inexact += 1;
                        self.words(bytes);
                        as_comment = Some(instruction);
                    }
                }
                Step::Undecodable => {
                    self.undecodable += 1;
                    self.words(bytes);
                }
                Step::DataWord => self.words(bytes),
                Step::Byte => write!(self.text, "\t.byte {:#04x}", bytes[0]),
                Step::Zeros => {
                    write!(self.text, ".zero {size}");
                    bytes = &[];
                }
            }
            self.comment(line, address, bytes);
            if let Some(instruction) = as_comment {
                write!(self.text, " {}", target.display(instruction));
            }
            self.text.push("\n");
        }
    }

    /// Prints an instruction that ends at `next`. Prints nothing and is false if it fails `--exact`.
    #[inline]
    fn instruction(
        &mut self,
        plan: &Plan,
        target: Target,
        instruction: &Instruction,
        bytes: &[u8],
        next: usize,
    ) -> bool {
        let line = self.text.0.len();
        let labelled = branch_target(instruction, next).filter(|&to| plan.has_label(to));
        if self.exact || labelled.is_none() {
            self.text.push("\t");
            let _ = target.display(instruction).write_to(&mut self.text);
        }
        if self.exact && !assembles_to(target, &self.text.0[line + 1..], bytes) {
            self.text.0.truncate(line);
            return false;
        }
        if let Some(to) = labelled {
            self.text.0.truncate(line);
            name_label(&mut self.label, plan, to);
            let text = target.display(instruction).with_label(&self.label);
            write!(self.text, "\t{text}");
        }
        true
    }

    fn words(&mut self, bytes: &[u8]) {
        let mut lead = "\t.long ";
        for &word in bytes.as_chunks::<WORD>().0 {
            write!(self.text, "{lead}{:#010x}", u32::from_le_bytes(word));
            lead = ", ";
        }
    }

    /// Pads the line that starts at `line`, and adds its address and words.
    #[inline]
    fn comment(&mut self, line: usize, address: u64, bytes: &[u8]) {
        let text = &mut self.text.0;
        // A copy of fixed size, cut back, is faster than one of the right size.
        let padded = text.len().max(line + TEXT_WIDTH);
        text.extend_from_slice(&[b' '; TEXT_WIDTH]);
        text.truncate(padded);
        text.extend_from_slice(b" // ");
        let high = hex::word_digits((address >> 32) as u32);
        if address >> 48 != 0 {
            text.extend_from_slice(&high[..4]);
        }
        text.extend_from_slice(&high[4..]);
        text.extend_from_slice(&hex::word_digits(address as u32));
        text.push(b':');
        for &word in bytes.as_chunks::<WORD>().0 {
            text.push(b' ');
            text.extend_from_slice(&hex::word_digits(u32::from_le_bytes(word)));
        }
    }
}

/// Replaces `label` with the name of the label at `offset`.
fn name_label(label: &mut String, plan: &Plan, offset: usize) {
    let address = plan.section().address.wrapping_add(offset as u64);
    label.clear();
    // The sections of a relocatable file all start at address 0.
    let _ = match plan.section_index {
        0 => write!(label, ".L{address:x}"),
        index => write!(label, ".L{index}_{address:x}"),
    };
}

fn assembles_to(target: Target, text: &[u8], bytes: &[u8]) -> bool {
    let instruction = str::from_utf8(text).ok().and_then(|t| target.parse(t).ok());
    instruction
        .and_then(|instruction| target.encode(&instruction).ok())
        .is_some_and(|encoded| encoded.bytes().eq(bytes.iter().copied()))
}
