//! Prints data, kernel descriptors and padding.

use amdgpu_isa::abi::{KernelDescriptor, values};
use object::elf;

use super::Printer;
use super::symbols::Quoted;
use crate::code_object::WORD;
use crate::edit::model::{Anchor, Block, Contents, Datum, Kernel, Place, Pointer};
use crate::source::descriptor_directives;

/// The byte offset of the field in a kernel descriptor that holds the distance to the kernel's code.
pub const ENTRY_OFFSET_BYTE: u64 = 16;

/// How a descriptor is written.
pub enum Form {
    /// As an `.amdhsa_kernel` block. The fields are the index of the kernel's symbol, and the block's keys and values.
    Block(usize, Vec<(&'static str, u32)>),
    Words(KernelDescriptor),
}

impl Printer<'_> {
    pub(super) fn choose_forms(&mut self, descriptors: &[KernelDescriptor]) {
        for (kernel, descriptor) in self.image.kernels.iter().zip(descriptors) {
            let Some((code, keys)) = self.symbol_for_block(kernel).zip(descriptor_directives(descriptor)) else {
                self.descriptors.push(Form::Words(*descriptor));
                continue;
            };
            // The block defines the descriptor's symbol.
            let symbol = &self.image.symbols[kernel.symbol].symbol;
            if let Some(marks) = symbol.place.and_then(|place| self.marks.get_mut(&place)) {
                marks.starts.retain(|&index| index != kernel.symbol);
            }
            self.is_protected_by_block[code] = symbol.visibility == elf::STV_DEFAULT;
            self.descriptors.push(Form::Block(code, keys));
        }
    }

    /// Returns the index of the kernel's symbol, if an `.amdhsa_kernel` block for it would recreate the descriptor's
    /// symbol exactly.
    fn symbol_for_block(&self, kernel: &Kernel) -> Option<usize> {
        let symbols = &self.image.symbols;
        let descriptor = &symbols[kernel.symbol];
        let name = descriptor.name.strip_suffix(".kd")?;
        let index = *self.marks.get(&kernel.entry)?.starts.iter().find(|&&index| symbols[index].name == name)?;
        let (code, descriptor) = (&symbols[index].symbol, &descriptor.symbol);
        let visibility =
            if descriptor.visibility == elf::STV_DEFAULT { elf::STV_PROTECTED } else { descriptor.visibility };
        let follows_code = !self.image.tables.sections[descriptor.place?.section].is_code();
        let is_usual = descriptor.kind == elf::STT_OBJECT && descriptor.size == KernelDescriptor::SIZE as u64;
        (follows_code && is_usual && code.binding == descriptor.binding && code.visibility == visibility)
            .then_some(index)
    }

    pub(super) fn data(&mut self, mut place: Place, end: u64) {
        let header = &self.image.tables.sections[place.section];
        self.ends_at(place);
        // Edits may change the length of the code before this data, so restore its alignment.
        if header.is_code() && place.offset > 0 && self.alignment_of(place) > WORD as u64 {
            writeln!(self.out, "\t.p2align {}", self.alignment_of(place).ilog2());
        }
        while place.offset < end {
            self.marks_at(place);
            if let Some(&datum) = self.image.data.get(&place) {
                self.datum(datum);
                place.offset += datum.size();
                continue;
            }
            let next_datum = self.image.data.range(place..Place { offset: end, ..place }).next();
            let stop = self.next_mark(place, next_datum.map_or(end, |(place, _)| place.offset));
            match header.bytes.get(place.offset as usize..stop as usize) {
                Some(bytes) => self.bytes(bytes),
                None => writeln!(self.out, "\t.zero {}", stop - place.offset),
            }
            place.offset = stop;
        }
    }

    fn datum(&mut self, datum: Datum) {
        let index = match datum {
            Datum::Pointer { pointer, size } => return self.pointer_directive(pointer, size),
            Datum::Descriptor(index) => index,
        };
        match &self.descriptors[index] {
            Form::Block(code, keys) => {
                writeln!(self.out, "\t.amdhsa_kernel {}", Quoted(&self.image.symbols[*code].name));
                keys.iter().for_each(|(key, value)| writeln!(self.out, "\t\t{key} {value}"));
                writeln!(self.out, "\t.end_amdhsa_kernel");
            }
            Form::Words(descriptor) => self.descriptor_words(*descriptor, self.image.kernels[index].anchor),
        }
    }

    fn descriptor_words(&mut self, descriptor: KernelDescriptor, anchor: Anchor) {
        let (bytes, entry) = (descriptor.to_bytes(), ENTRY_OFFSET_BYTE as usize);
        writeln!(self.out, "\t// No .amdhsa_kernel block gives this descriptor.");
        self.bytes(&bytes[..entry]);
        // The relocation is relative to the field, but the hardware measures from the start of the descriptor.
        self.pointer_directive(Pointer { anchor, specifier: "@rel64", addend: entry as i64 }, 8);
        self.bytes(&bytes[entry + 8..]);
    }

    fn pointer_directive(&mut self, pointer: Pointer, size: u64) {
        let expression = self.pointer(pointer, "");
        writeln!(self.out, "\t{} {expression}", if size == 8 { ".quad" } else { ".long" });
    }

    fn bytes(&mut self, mut bytes: &[u8]) {
        const ROW_BYTES: usize = 32;
        while !bytes.is_empty() {
            let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
            let row = &bytes[..bytes.len().min(ROW_BYTES)];
            let size = if zeros == bytes.len() || zeros >= ROW_BYTES {
                let size = if zeros == bytes.len() { zeros } else { zeros - zeros % WORD };
                writeln!(self.out, "\t.zero {size}");
                size
            } else if row.len() >= WORD {
                self.words(row);
                writeln!(self.out);
                row.len() - row.len() % WORD
            } else {
                writeln!(
                    self.out,
                    "\t.byte {}",
                    Vec::from_iter(row.iter().map(|byte| format!("{byte:#04x}"))).join(", ")
                );
                row.len()
            };
            bytes = &bytes[size..];
        }
    }

    /// Prints the whole words of `bytes` as a `.long` directive, without ending the line.
    pub(super) fn words(&mut self, bytes: &[u8]) {
        let mut lead = "\t.long ";
        for &word in bytes.as_chunks::<WORD>().0 {
            write!(self.out, "{lead}{:#010x}", u32::from_le_bytes(word));
            lead = ", ";
        }
    }

    /// Prints padding as the directives that would have produced it, so that it still works after the code moves.
    pub(super) fn padding(&mut self, mut place: Place, end: u64, next: Option<&Block>) {
        // A kernel or data that follows prints its own alignment directive.
        let next_alignment = next.and_then(|block| match block.contents {
            Contents::Code { function, .. } if self.program.functions[function].descriptor.is_some() => {
                Some(values::entry_alignment(self.target).into())
            }
            Contents::Code { .. } => Some(WORD as u64),
            Contents::Data => Some(self.alignment_of(Place { offset: end, ..place })),
            Contents::Padding => None,
        });
        while place.offset < end {
            self.marks_at(place);
            let most = (self.next_mark(place, end) - place.offset) as usize;
            let stretch = self.image.tables.bytes_from(place)[..most].as_chunks::<WORD>().0;
            for run in stretch.chunk_by(|a, b| a == b) {
                let size = (run.len() * WORD) as u64;
                place.offset += size;
                let next_alignment = next_alignment.filter(|_| place.offset == end);
                self.padding_run(u32::from_le_bytes(run[0]), size, self.alignment_of(place), next_alignment);
            }
        }
    }

    /// Prints `size` bytes of padding that repeat `word`. `alignment` is the alignment that the end of the run has, and
    /// `next_alignment` is the one that the code or data starting there requires.
    fn padding_run(&mut self, word: u32, size: u64, alignment: u64, next_alignment: Option<u64>) {
        let target = self.target;
        let (line, tail) = (u64::from(values::tail_alignment(target)), u64::from(values::tail_bytes(target)));
        let align = |bytes: u64| format!("\t.p2alignl {}, {word:#x}\n", bytes.ilog2());
        let fill = |bytes: u64| format!("\t.fill {}, {WORD}, {word:#x}\n", bytes / WORD as u64);
        let only_aligns = size < alignment && (word == 0 || word == target.padding_word());
        let text = match next_alignment {
            Some(next) if only_aligns && size < next && word != 0 => String::new(),
            Some(next) if only_aligns => align((size + 1).next_power_of_two().max(next).min(alignment)),
            // This is the padding after the last function, which instruction prefetch runs into.
            _ if tail > 0 && alignment >= line && (tail..tail + line).contains(&size) => align(line) + &fill(tail),
            _ if alignment.min(line) > WORD as u64 => fill(size) + &align(alignment.min(line)),
            _ => fill(size),
        };
        self.out.0.push_str(&text);
    }
}
