//! The second pass, which prints a listing that `asm` can assemble.

use std::cell::RefCell;
use std::fmt::Write;

use amdgpu_isa::abi::values;
use amdgpu_isa::{Instruction, Target};
use amdgpu_isa_files::code_object::{Relocation, Role};

use super::plan::{Piece, Plan, Run};
use super::recent::Recent;
use super::step::{Step, branch_target, step};
use super::text::Text;
use crate::WORD;
use crate::arguments::filling;
use crate::catalog::lanes;
use crate::escape::Inert;

thread_local! {
    static RECENT: RefCell<Recent> = RefCell::new(Recent::new());
}

/// A reusable buffer for the text of one piece. Its counts accumulate over all the pieces that it has held.
pub struct Listing {
    exact: bool,
    fill_unused: bool,
    text: Text,
    label: String,
    pub undecodable: u64,
    pub inexact: u64,
}

impl Listing {
    /// Creates an empty listing. The arguments are the values of `--exact` and `--fill-unused`.
    pub fn new(exact: bool, fill_unused: bool) -> Self {
        Self { exact, fill_unused, text: Text::default(), label: String::new(), undecodable: 0, inexact: 0 }
    }

    /// The text of the last piece.
    pub fn text(&self) -> &[u8] {
        &self.text.0
    }

    /// Replaces the buffer's contents with the text of `piece`.
    pub fn replace_with(&mut self, plan: &Plan, piece: &Piece) {
        self.text.0.clear();
        for run in piece {
            if run.range.start == run.span.range.start {
                self.headings(plan, run);
            }
            RECENT.with_borrow_mut(|recent| self.lines(plan, run, recent));
        }
    }

    /// Prints the headings before a span: the code object, section and symbols that start there.
    fn headings(&mut self, plan: &Plan, run: &Run) {
        let section = plan.section();
        let wave = lanes(run.part.target);
        if run.range.start == section.parts[0].spans[0].range.start {
            let (place, id) = (Inert(plan.code.place), plan.code.target);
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
                _ => self.text.push("\n"),
            }
        }
        for name in &run.span.names {
            self.symbol(name);
        }
    }

    /// Prints a symbol as a label, in quotes and with escapes unless it is a plain name.
    fn symbol(&mut self, name: &[u8]) {
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.$".contains(byte);
        if name.iter().all(is_plain) && !name.first().is_some_and(u8::is_ascii_digit) {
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

    fn lines(&mut self, plan: &Plan, run: &Run, recent: &mut Recent) {
        let section = plan.section();
        let mut offset = run.range.start;
        let mut relocations = &section.relocations[section.relocations.partition_point(|it| it.offset < offset)..];
        // Cached lines skip the `--exact` check, and assume that the high 32 bits of the address are zero.
        let may_copy = !self.exact && section.address.saturating_add(run.range.end as u64) <= u32::MAX.into();
        recent.set_target(run.part.target);
        while offset < run.range.end {
            let mark = plan.mark(offset);
            if mark.has_label() {
                name_label(&mut self.label, plan, offset);
                self.text.push(&self.label);
                self.text.push(":\n");
            }
            let size = mark.plain_bytes();
            let is_relocated = relocations.first().is_some_and(|relocation| relocation.offset < offset + size);
            if may_copy
                && !is_relocated
                && let Some(line) = recent.line(&section.bytes[offset..], size)
            {
                let address_position = self.text.0.len() + usize::from(line.address_column);
                self.text.push_part(&line.text, line.length.into());
                self.text.set_address(address_position, section.address as u32 + offset as u32);
                offset += size;
                continue;
            }
            offset += self.line(plan, run, offset);
            while let Some(relocation) = relocations.first().filter(|relocation| relocation.offset < offset) {
                self.relocation(relocation);
                relocations = &relocations[1..];
            }
            self.text.push("\n");
        }
    }

    /// Prints the line at `offset` without a newline, and returns the number of bytes that it covers.
    #[inline(never)]
    fn line(&mut self, plan: &Plan, run: &Run, offset: usize) -> usize {
        let (section, target) = (plan.section(), run.part.target);
        let (step, size) = step(section.bytes, run.part, run.span, offset);
        let mut bytes = &section.bytes[offset..offset + size];
        let start = self.text.0.len();
        let mut as_comment = None;
        match &step {
            Step::Instruction(instruction) => {
                // Some chips mishandle one branch offset, and an assembler pads a branch to a label at that distance.
                // With `--exact`, print such an offset as a number.
                let is_faulty = |words: i16| words > 0 && words as u32 == values::faulty_branch_offset(target);
                let words = instruction.branch_offset().filter(|&words| !(self.exact && is_faulty(words)));
                let destination = words.and_then(|words| branch_target(words, offset + size));
                if !self.instruction(plan, target, instruction, bytes, destination) {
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
        self.text.comment(start, section.address.wrapping_add(offset as u64), bytes);
        if let Some(instruction) = as_comment {
            write!(self.text, " {}", target.display(instruction));
        }
        size
    }

    #[cold]
    fn relocation(&mut self, Relocation { kind, symbol, addend, .. }: &Relocation) {
        write!(self.text, " {kind} {}", symbol.escape_ascii());
        match addend {
            0 if !symbol.is_empty() => {}
            0.. => write!(self.text, "+{addend:#x}"),
            _ => write!(self.text, "-{:#x}", addend.unsigned_abs()),
        }
    }

    /// Prints an instruction. If it fails the `--exact` check, prints nothing and returns false.
    #[inline]
    fn instruction(
        &mut self,
        plan: &Plan,
        target: Target,
        instruction: &Instruction,
        bytes: &[u8],
        destination: Option<usize>,
    ) -> bool {
        let line = self.text.0.len();
        let labelled = destination.filter(|&to| plan.mark(to).has_label());
        if self.exact || labelled.is_none() {
            self.text.push("\t");
            let _ = target.display(instruction).write_to(&mut self.text);
        }
        if self.exact && !assembles_to(filling(target, self.fill_unused), &self.text.0[line + 1..], bytes) {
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
}

/// Replaces `label` with the name of the label at `offset`.
fn name_label(label: &mut String, plan: &Plan, offset: usize) {
    let address = plan.section().address.wrapping_add(offset as u64);
    label.clear();
    // The sections of a relocatable file all start at address 0, so the section's index keeps labels distinct.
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
