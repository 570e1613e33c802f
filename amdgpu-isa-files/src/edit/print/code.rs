//! Prints instructions.

use std::ops::Range;

use amdgpu_isa::abi::values;
use amdgpu_isa::operand::{Value, literal};
use amdgpu_isa::{Instruction, Target};
use anyhow::{Context, Result, ensure};

use super::Printer;
use crate::code_object::WORD;
use crate::edit::function::{Function, Slot};
use crate::edit::model::{Link, Place, Symbolic};

/// A literal that marks where an expression goes in an instruction's text. No other number in the text is this large.
const PLACEHOLDER: u32 = 0x7ea5_c0de;

/// Returns the text of an instruction, split at each position where the operand at index `operand` is printed.
pub fn template(target: Target, instruction: &Instruction, operand: usize) -> Result<Vec<String>> {
    let constant = instruction.operand(operand).map(|operand| operand.value());
    let is_literal = matches!(constant, Some(Value::Literal(_) | Value::Literal64(_)));
    let mut marked = *instruction;
    for (index, other) in instruction.operands().enumerate() {
        // Operands may share the instruction's one literal.
        if index == operand || is_literal && Some(other.value()) == constant {
            marked = marked.with_operand(index, literal(PLACEHOLDER));
        }
    }
    let text = target.display(&marked).to_string();
    let pieces = Vec::from_iter(text.split(&format!("{PLACEHOLDER:#x}")).map(str::to_owned));
    ensure!(pieces.len() > 1 && target.encode(&marked).is_ok(), "its operand cannot be a symbol");
    Ok(pieces)
}

impl Printer<'_> {
    pub(super) fn code(&mut self, function: &Function, slots: Range<usize>) -> Result<()> {
        for slot in &function.slots[slots] {
            let place = function.place(slot.offset);
            if place == function.start {
                self.function_start(function)?;
            } else if function.preloaded_entry == Some(slot.offset) {
                self.preloaded_entry(function, slot.offset)?;
            }
            self.marks_at(place);
            self.slot(function, slot).with_context(|| function.describe(slot.offset))?;
        }
        Ok(())
    }

    fn function_start(&mut self, function: &Function) -> Result<()> {
        self.ends_at(function.start);
        let role = if function.descriptor.is_some() { "kernel" } else { "function" };
        writeln!(self.out, "\n// {role}, {}", function.target.wave_size());
        if function.descriptor.is_some() {
            writeln!(self.out, "\t.p2align {}", values::entry_alignment(function.target).ilog2());
        }
        self.marks_at(function.start);
        self.new_instructions(function.target, &function.prologue)?;
        if function.slots.iter().any(|slot| matches!(slot.link.as_deref(), Some(Link::Loop))) {
            let label = self.label(function.start);
            writeln!(self.out, "{label}_loop:");
        }
        Ok(())
    }

    fn preloaded_entry(&mut self, function: &Function, offset: u64) -> Result<()> {
        let skipped = function.slots.iter().take_while(|slot| slot.offset < offset).flat_map(Slot::edited);
        let size: usize = skipped.filter_map(|it| function.target.encode(it).ok()).map(|encoded| encoded.size()).sum();
        let place = function.describe(function.start.offset);
        let header_bytes = values::preload_header_bytes(function.target) as usize;
        ensure!(
            (1..=header_bytes).contains(&size),
            "{place}: preloading skips {header_bytes} bytes, but the code for that would have {size}"
        );
        writeln!(self.out, "\t// With its arguments preloaded, the kernel starts {header_bytes} bytes in.");
        writeln!(self.out, "\t.p2align {}", header_bytes.ilog2());
        Ok(())
    }

    fn slot(&mut self, function: &Function, slot: &Slot) -> Result<()> {
        let (target, edit) = (function.target, slot.edit.as_deref());
        let base = Some(function.place(slot.end())).filter(|_| slot.is_base);
        self.new_instructions(target, edit.map_or(&[], |edit| &edit.before))?;
        match (edit.and_then(|edit| edit.replacement.as_ref()), slot.link.as_deref()) {
            (None, Some(&link)) => self.linked(function, &slot.instruction, link).map(|()| self.base_label(base))?,
            (None, None) => {
                let bytes = &self.image.tables.bytes_from(function.place(slot.offset))[..slot.size.into()];
                self.instruction(target, &slot.instruction, bytes);
                self.base_label(base);
            }
            (Some(replacement), _) => {
                let (index, link) = replacement.heir.unwrap_or((replacement.instructions.len(), None));
                let (before, rest) = replacement.instructions.split_at(index);
                let (heir, after) = rest.split_at(rest.len().min(1));
                self.new_instructions(target, before)?;
                match link {
                    Some(link) => self.linked(function, &heir[0], link)?,
                    None => self.new_instructions(target, heir)?,
                }
                self.base_label(base);
                self.new_instructions(target, after)?;
            }
        }
        self.new_instructions(target, edit.map_or(&[], |edit| &edit.after))
    }

    fn base_label(&mut self, base: Option<Place>) {
        if let Some(label) = base.map(|base| self.label(base)) {
            writeln!(self.out, "{label}_pc:");
        }
    }

    fn new_instructions(&mut self, target: Target, instructions: &[Instruction]) -> Result<()> {
        for instruction in instructions {
            self.instruction(target, instruction, &Vec::from_iter(target.encode(instruction)?.bytes()));
        }
        Ok(())
    }

    /// Prints an instruction as text, or as `.long` words if the text would not assemble to `bytes`, as when it is for
    /// another wave size.
    fn instruction(&mut self, target: Target, instruction: &Instruction, bytes: &[u8]) {
        let line = self.out.0.len();
        self.out.0.push('\t');
        let _ = target.display(instruction).write_to(&mut self.out.0);
        let encoded = self.target.parse(&self.out.0[line + 1..]).ok().and_then(|it| self.target.encode(&it).ok());
        if !encoded.is_some_and(|encoded| encoded.bytes().eq(bytes.iter().copied())) {
            self.out.0.truncate(line);
            self.words(bytes);
            write!(self.out, " // {}", target.display(instruction));
        }
        self.out.0.push('\n');
    }

    fn linked(&mut self, function: &Function, instruction: &Instruction, link: Link) -> Result<()> {
        let with_label = |label: String| function.target.display(instruction).with_label(&label).to_string();
        let text = match link {
            Link::Branch(to) => with_label(self.label(to)),
            Link::Loop => with_label(self.label(function.start) + "_loop"),
            Link::Operand(index, value) => template(function.target, instruction, index)?.join(&self.expression(value)),
        };
        writeln!(self.out, "\t{text}");
        Ok(())
    }

    fn expression(&self, value: Symbolic) -> String {
        let labels = |to, base| (self.label(to), self.label(base) + "_pc");
        match value {
            Symbolic::Absolute(pointer) => self.pointer(pointer, ""),
            // A relocation is relative to the literal, which is one word into a scalar instruction. Compilers write the
            // distance from the base as a number, which would be wrong if a line were inserted between them.
            Symbolic::Relative { pointer, base } => {
                self.pointer(pointer, &format!("+(.-{}_pc+{WORD})", self.label(base)))
            }
            Symbolic::Distance { to, base, is_negated, bias } => {
                let (to, base) = labels(to, base);
                let distance = if is_negated { format!("{base}-{to}") } else { format!("{to}-{base}") };
                if bias == 0 { distance } else { format!("{distance}{:+}", bias.wrapping_neg()) }
            }
            Symbolic::UpperDistance { to, base } => {
                let (to, base) = labels(to, base);
                format!("({to}-{base})>>32")
            }
        }
    }
}
