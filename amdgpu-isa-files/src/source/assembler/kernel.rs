//! The blocks that describe kernels: `.amdhsa_kernel` and `.amdgpu_metadata`.

use amdgpu_isa::abi::{DescriptorField, KernelDescriptor, values as abi};
use amdgpu_isa::{Chip, Target, WaveSize};
use object::elf;

use super::Assembler;
use crate::source::descriptor::{self, Key};
use crate::source::expression::Expression;
use crate::source::expression::symbols::{Definition, SymbolId};
use crate::source::fault::{Fault, Result};
use crate::source::metadata;
use crate::source::options::Format;
use crate::source::output::relocation::{Relocation, RelocationKind};
use crate::source::read::cursor::{Cursor, Name, name_length};
use crate::source::section::{SectionKind, WORD};

const END_KERNEL: &str = ".end_amdhsa_kernel";
const END_METADATA: &str = ".end_amdgpu_metadata";

/// An `.amdhsa_kernel` block. It is evaluated at the end of the pass, since its values may refer to later symbols.
pub struct Kernel<'a> {
    pub code: SymbolId,
    descriptor: SymbolId,
    at: &'a str,
    section: usize,
    offset: usize,
    settings: Vec<(Key, Expression<'a>)>,
    has_errors: bool,
    /// Known once the descriptor is written.
    pub wave_size: Option<WaveSize>,
}

impl<'a> Assembler<'a> {
    pub(super) fn kernel(&mut self, at: &'a str, cursor: &mut Cursor<'a>) -> Result<'a> {
        let name = cursor.name(self.arena).map_err(Fault::fatal)?;
        let (mut settings, mut has_errors) = (Vec::new(), false);
        loop {
            let unclosed = || Fault::new(at, format_args!("this has no matching `{END_KERNEL}`")).fatal();
            let mut line = Cursor::new(self.reader.statement()?.ok_or_else(unclosed)?);
            let key = line.word();
            if key.eq_ignore_ascii_case(END_KERNEL) {
                break;
            } else if !key.get(..".amdhsa_".len()).is_some_and(|prefix| prefix.eq_ignore_ascii_case(".amdhsa_")) {
                return Err(Fault::new(key, format_args!("expected an `.amdhsa_` key or `{END_KERNEL}`")).fatal());
            }
            match self.setting(key, line, &settings) {
                Ok(setting) => settings.push(setting),
                Err(fault) => {
                    has_errors = true;
                    self.report(fault);
                }
            }
        }
        let (code, descriptor) = self.describe_kernel(name)?;
        let (section, offset) = (self.sections.index(), self.sections.current().bytes.len());
        self.sections.current_mut().bytes.extend([0; KernelDescriptor::SIZE]);
        self.kernels.push(Kernel {
            code,
            descriptor,
            at: name.at,
            section,
            offset,
            settings,
            has_errors,
            wave_size: None,
        });
        self.sections.check_size(0, at)
    }

    fn setting(
        &mut self,
        name: &'a str,
        mut cursor: Cursor<'a>,
        earlier: &[(Key, Expression)],
    ) -> Result<'a, (Key, Expression<'a>)> {
        let find = |target| Key::all(target).find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, key)| key);
        let Some(key) = find(self.target) else {
            let exists = Chip::ALL.iter().any(|&chip| find(Target::new(chip)).is_some());
            let owner = if exists { self.target.chip().name() } else { "a kernel descriptor" };
            return Err(Fault::new(name, format_args!("{owner} has no `{name}`")));
        };
        if earlier.iter().any(|setting| setting.0 == key) {
            return Err(Fault::new(name, "this is given twice"));
        }
        let value = self.expression(&mut cursor)?;
        cursor.expect_end().map(|()| (key, value))
    }

    /// Defines the descriptor's symbol, with the binding and visibility that the kernel's symbol has at this point.
    /// Returns the kernel's symbol and the descriptor's.
    fn describe_kernel(&mut self, name: Name<'a>) -> Result<'a, (SymbolId, SymbolId)> {
        let code = self.symbols.intern(name);
        self.symbols.capture(code);
        let text = self.arena.alloc_str(&format!("{}.kd", name.text));
        let id = self.symbols.define(Name { text, ..name }, Definition::Label(self.here()))?;
        self.describe_object(id, KernelDescriptor::SIZE as i64);
        let (binding, visibility) = (self.symbols[code].binding(), self.symbols[code].attributes.visibility);
        self.symbols[id].attributes.binding = Some(binding);
        self.symbols[id].attributes.visibility = visibility;
        // The descriptor holds the distance to the code, so the kernel's symbol must not be preemptible.
        if visibility == elf::STV_DEFAULT {
            self.symbols[code].attributes.visibility = elf::STV_PROTECTED;
        }
        Ok((code, id))
    }

    pub(super) fn write_descriptors(&mut self) {
        let mut kernels = std::mem::take(&mut self.kernels);
        for kernel in kernels.iter_mut().filter(|kernel| !kernel.has_errors) {
            match self.write_descriptor(kernel) {
                Ok(wave_size) => kernel.wave_size = Some(wave_size),
                Err(fault) => self.report(fault),
            }
        }
        if kernels.iter().all(|kernel| kernel.wave_size == Some(self.target.wave_size())) {
            self.faults.append(&mut self.wave_size_faults);
        }
        self.kernels = kernels;
    }

    fn write_descriptor(&mut self, kernel: &Kernel<'a>) -> Result<'a, WaveSize> {
        let values = kernel.settings.iter().map(|&(key, value)| Ok((key, self.symbols.constant(value)?)));
        let values = values.collect::<Result<Vec<_>>>()?;
        let descriptor = descriptor::build(self.target, &values).map_err(|(key, message)| {
            let setting = kernel.settings.iter().find(|setting| setting.0 == key);
            Fault::new(setting.map_or(kernel.at, |(_, value)| value.text), message)
        })?;
        let section = &mut self.sections.all[kernel.section];
        section.bytes[kernel.offset..][..KernelDescriptor::SIZE].copy_from_slice(&descriptor.to_bytes());
        // The relocation is relative to the field, but the field's value is relative to the start of the descriptor.
        let field = DescriptorField::EntryOffsetLow.word_offset();
        let (offset, addend) = (kernel.offset + field, field as i64);
        section.relocations.push(Relocation {
            offset,
            kind: RelocationKind::Rel64,
            symbol: kernel.code,
            addend,
            at: kernel.at,
        });
        self.prepare_for_launch(kernel);
        Ok(descriptor.wave_size())
    }

    /// Warns about mistakes that LLVM's tools accept silently but that make the kernel fail on the GPU.
    fn prepare_for_launch(&mut self, kernel: &Kernel<'a>) {
        let Definition::Label(place) = self.symbols[kernel.code].definition else { return };
        if self.format() != Format::CodeObject {
            return;
        }
        let alignment = abi::entry_alignment(self.target);
        if self.symbols[kernel.descriptor].binding() == elf::STB_LOCAL {
            self.warn(
                kernel.at,
                format_args!("a runtime will not find this kernel; put `.globl {}` before this", kernel.at),
            );
        }
        if place.offset % i64::from(alignment) != 0 {
            self.warn(
                kernel.at,
                format_args!("the kernel's code is not aligned; put `.p2align {}` before it", alignment.ilog2()),
            );
        }
        // Raise the sections' alignments, so that an aligned offset in a section is also an aligned address.
        for (section, least) in [(place.section, alignment.into()), (kernel.section, KernelDescriptor::SIZE as u64)] {
            let section = &mut self.sections.all[section];
            section.alignment = section.alignment.max(least);
        }
    }

    pub(super) fn metadata(&mut self, at: &'a str) -> Result<'a> {
        let mut lines = Vec::new();
        loop {
            let unclosed = || Fault::new(at, format_args!("this has no matching `{END_METADATA}`")).fatal();
            let line = self.reader.yaml_line()?.ok_or_else(unclosed)?;
            let words = line.trim_ascii_start();
            if words[..name_length(words)].eq_ignore_ascii_case(END_METADATA) {
                break;
            }
            lines.push(line);
        }
        let note = metadata::note(&lines, at)?;
        let kind = SectionKind { sh_type: elf::SHT_NOTE, flags: elf::SHF_ALLOC, entry_size: 0 };
        self.in_section(".note", kind, at, |this| {
            let section = this.sections.current_mut();
            section.alignment = section.alignment.max(WORD as u64);
            section.bytes.resize(section.bytes.len().next_multiple_of(WORD), 0);
            section.bytes.extend(note);
            Ok(())
        })
    }
}
