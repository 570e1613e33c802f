//! Divides the executable sections into instructions, data and padding.

use std::ops::Range;

use amdgpu_isa::Target;
use amdgpu_isa::abi::{DescriptorField, KernelDescriptor, values};
use anyhow::{Result, bail, ensure};
use rustc_hash::FxHashMap;

use super::Lifter;
use crate::code_object::{Part, Role, Section, Span, WORD};
use crate::edit::function::{Function, Slot};
use crate::edit::model::{Block, Contents, Place};

impl<'a> Lifter<'a> {
    pub(super) fn decode(&mut self, sections: &[(usize, Section<'a>)]) -> Result<()> {
        let kernels = self.image.kernels.iter().map(|kernel| (kernel.entry, kernel.descriptor));
        let descriptors: FxHashMap<_, _> = kernels.collect();
        for (index, section) in sections {
            let Some(&layout) = self.kept.get(index) else { bail!("a section that the linker makes holds code") };
            let mut blocks = Vec::new();
            for part in &section.parts {
                let start = Place { section: *index, offset: part.spans[0].range.start as u64 };
                let function = new_function(section, part, start, descriptors.get(&start).copied());
                let number = self.functions.len();
                let is_named = part.role != Role::Gap;
                let decoder = Decoder { bytes: section.bytes, function, number, is_named, blocks: &mut blocks };
                let function = decoder.run(part)?;
                self.functions.extend(Some(function).filter(|function| !function.slots.is_empty()));
            }
            self.image.sections[layout].blocks = blocks;
        }
        for kernel in &self.image.kernels {
            let function = self.function_at(kernel.entry).map(|index| &self.functions[index]);
            let is_start = function.is_some_and(|it| it.start == kernel.entry && it.descriptor.is_some());
            ensure!(is_start, "`{}` leads to the start of no function", self.image.symbols[kernel.symbol].name);
        }
        Ok(())
    }
}

fn new_function<'a>(
    section: &Section,
    part: &Part<'a>,
    start: Place,
    descriptor: Option<KernelDescriptor>,
) -> Function<'a> {
    let preloaded = descriptor.and_then(|descriptor| descriptor.get(DescriptorField::KernargPreloadLength));
    let header_bytes = u64::from(values::preload_header_bytes(part.target));
    Function {
        name: part.spans[0].names.first().filter(|_| part.role != Role::Gap).map_or(&[], |name| name),
        target: descriptor.map_or(part.target, |descriptor| descriptor.target()),
        start,
        section_address: section.address,
        descriptor,
        preloaded_entry: preloaded
            .filter(|&length| length > 0 && header_bytes > 0)
            .map(|_| start.offset + header_bytes),
        slots: Vec::new(),
        prologue: Vec::new(),
    }
}

/// Decodes one part of a section.
struct Decoder<'a, 'b> {
    bytes: &'a [u8],
    function: Function<'a>,
    /// The function's index in the program.
    number: usize,
    /// Whether a symbol says that the part is a function.
    is_named: bool,
    blocks: &'b mut Vec<Block>,
}

impl<'a> Decoder<'a, '_> {
    fn run(mut self, part: &Part<'a>) -> Result<Function<'a>> {
        for span in &part.spans {
            match span.is_data {
                true => self.add(span.range.clone(), Contents::Data),
                false => self.decode(span)?,
            }
        }
        if let Some(entry) = self.function.preloaded_entry {
            let place = self.function.describe(entry);
            ensure!(self.function.slot_at(entry).is_some(), "{place}: no instruction starts where preloading enters");
        }
        Ok(self.function)
    }

    fn decode(&mut self, span: &Span<'a>) -> Result<()> {
        let (target, Range { start: mut offset, end }) = (self.function.target, span.range.clone());
        let is_padding = |word: &&[u8; WORD]| is_padding(target, **word);
        if !self.is_named && !self.is_reached(offset) {
            // Unreached bytes may be padding, either after data of odd length or before code whose symbol was stripped.
            let aligned = offset.next_multiple_of(WORD).min(end);
            let words = self.bytes[aligned..end].as_chunks().0;
            let padding = words.iter().take_while(is_padding).count();
            let padding = if span.names.is_empty() || padding == words.len() { padding } else { 0 };
            self.add(offset..aligned, Contents::Data);
            offset = aligned + padding * WORD;
            self.add(aligned..offset, Contents::Padding);
        }
        ensure!(offset == end || offset.is_multiple_of(WORD), "{}: it is not aligned", self.describe(offset));
        let (words, odd) = self.bytes[offset..end].as_chunks();
        let tail = if odd.is_empty() { end - words.iter().rev().take_while(is_padding).count() * WORD } else { end };

        while offset < end {
            if offset >= tail && !self.is_reached(offset) {
                self.add(offset..end, Contents::Padding);
                break;
            }
            offset = self.skip_preload_padding(offset, end);
            match target.decode(&self.bytes[offset..end]) {
                Ok((instruction, size)) => {
                    if self.function.slots.is_empty() {
                        self.function.start.offset = offset as u64;
                        self.function.name =
                            span.names.first().filter(|_| offset == span.range.start).map_or(&[], |it| it);
                    }
                    let (start, size) = (offset as u64, size as u8);
                    self.add_slot(Slot { offset: start, size, instruction, is_base: false, link: None, edit: None });
                    offset += usize::from(size);
                }
                Err(error) if self.is_reached(offset) => bail!("{}: {error}", self.describe(offset)),
                // Nothing falls through to these bytes, so treat them as data. A branch to them is rejected later.
                Err(_) => {
                    self.add(offset..end, Contents::Data);
                    break;
                }
            }
        }
        Ok(())
    }

    /// Whether the previous instruction falls through to `offset`, or a function with a symbol starts there.
    fn is_reached(&self, offset: usize) -> bool {
        let Some(last) = self.function.slots.last() else { return self.is_named };
        let falls_through = || self.function.target.facts(&last.instruction).ok().is_none_or(|it| it.falls_through());
        last.end() == offset as u64 && falls_through()
    }

    /// Skips the padding before the preload entry point. It belongs to no block, because it is regenerated to fit.
    fn skip_preload_padding(&self, offset: usize, end: usize) -> usize {
        let Some(entry) = self.function.preloaded_entry.map(|entry| entry as usize) else { return offset };
        let filler = self.function.target.padding_word().to_le_bytes();
        let is_padding = !self.function.slots.is_empty()
            && offset < entry
            && entry < end
            && self.bytes[offset..entry].chunks(WORD).all(|word| word == filler);
        if is_padding { entry } else { offset }
    }

    fn add_slot(&mut self, slot: Slot) {
        let index = self.function.slots.len();
        match self.blocks.last_mut() {
            Some(Block { range, contents: Contents::Code { slots, .. } }) if index > 0 && range.end == slot.offset => {
                range.end = slot.end();
                slots.end += 1;
            }
            _ => {
                let contents = Contents::Code { function: self.number, slots: index..index + 1 };
                self.blocks.push(Block { range: slot.offset..slot.end(), contents });
            }
        }
        self.function.slots.push(slot);
    }

    fn add(&mut self, range: Range<usize>, contents: Contents) {
        let range = range.start as u64..range.end as u64;
        match (self.blocks.last_mut(), &contents) {
            _ if range.is_empty() => {}
            (Some(last @ Block { contents: Contents::Data, .. }), Contents::Data)
            | (Some(last @ Block { contents: Contents::Padding, .. }), Contents::Padding) => last.range.end = range.end,
            _ => self.blocks.push(Block { range, contents }),
        }
    }

    fn describe(&self, offset: usize) -> String {
        self.function.describe(offset as u64)
    }
}

/// Whether `word` can be padding. Assemblers pad with an instruction, and linkers with zeros.
fn is_padding(target: Target, word: [u8; WORD]) -> bool {
    let is_tail = || {
        target.decode(&word).is_ok_and(|(it, _)| it.operand_count() == 0 && Some(it.opcode()) == values::tail(target))
    };
    word == [0; WORD] || word == target.padding_word().to_le_bytes() || is_tail()
}
