//! Prints a program as a source file.

mod code;
mod data;
mod symbols;

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use amdgpu_isa::Target;
use anyhow::Result;
use object::elf;

pub use self::code::template;
pub use self::data::ENTRY_OFFSET_BYTE;
use self::data::Form;
use self::symbols::{Marks, Quoted};
use super::Program;
use super::model::{Contents, Image, Layout, Place};
use super::registers;
use crate::code_object::elf::SectionHeader;

struct Printer<'p> {
    program: &'p Program<'p>,
    image: &'p Image<'p>,
    /// The target that the text has to assemble for.
    target: Target,
    out: Text,
    /// The symbols and labels that are yet to be printed.
    marks: BTreeMap<Place, Marks>,
    /// How each kernel's descriptor is written.
    descriptors: Vec<Form>,
    /// For each symbol, whether it is a kernel that its `.amdhsa_kernel` block already makes protected.
    is_protected_by_block: Vec<bool>,
}

/// A string for `write!` that returns no `Result`, since writing to memory cannot fail.
struct Text(String);

impl Text {
    fn write_fmt(&mut self, arguments: fmt::Arguments) {
        let _ = self.0.write_fmt(arguments);
    }
}

pub fn print(program: &Program) -> Result<String> {
    let image = &program.image;
    let counts = registers::update(program)?;
    let mut printer = Printer {
        program,
        image,
        target: program.source_target(),
        out: Text(String::new()),
        marks: symbols::marks(image),
        descriptors: Vec::new(),
        is_protected_by_block: vec![false; image.symbols.len()],
    };
    printer.choose_forms(&counts.descriptors);
    printer.header();
    for layout in &image.sections {
        printer.section(layout)?;
    }
    printer.foreign_symbols();
    printer.absolute_symbols(counts.have_grown);
    printer.comments();
    if let Some(metadata) = counts.metadata {
        writeln!(printer.out, "\n\t.amdgpu_metadata\n---\n{metadata}\n...\n\t.end_amdgpu_metadata");
    }
    Ok(printer.out.0)
}

impl Printer<'_> {
    fn header(&mut self) {
        let (target, chip) = (self.target, self.target.chip());
        let mut features = Vec::new();
        for (name, setting) in [("sramecc", target.sramecc()), ("xnack", target.xnack())] {
            features.extend(setting.map(|is_on| format!("{}{name}", if is_on { '+' } else { '-' })));
        }
        let is_unusual = target.wave_size() != Target::new(chip).wave_size();
        features.extend(is_unusual.then(|| "+wavefrontsize64".to_owned()));
        features.extend(target.parse("v_mov_b16 v0.l, v0.h").is_ok().then(|| "+real-true16".to_owned()));
        let features = if features.is_empty() { String::new() } else { format!(" -mattr={}", features.join(",")) };
        let (format, flag) =
            (if self.image.tables.is_linked { "hsaco" } else { "obj" }, if is_unusual { " --wave64" } else { "" });

        writeln!(self.out, "// {target}, {}. Either of these assembles it:", target.wave_size());
        writeln!(self.out, "//   amdgpu-isa asm FILE{flag} --emit {format} -o OUT");
        writeln!(self.out, "//   llvm-mc FILE -triple=amdgcn-amd-amdhsa -mcpu={chip}{features} -filetype=obj -o OUT");
        for name in &self.image.dropped {
            writeln!(self.out, "// The section {} is left out.", name.escape_ascii());
        }
        if let Some(version) = self.image.version {
            writeln!(self.out, "\t.amdhsa_code_object_version {version}");
        }
        writeln!(self.out, "\t.amdgcn_target \"amdgcn-amd-amdhsa--{target}\"");
    }

    fn section(&mut self, layout: &Layout) -> Result<()> {
        let header = &self.image.tables.sections[layout.section];
        self.section_directive(header);
        if header.alignment > 1 {
            writeln!(self.out, "\t.p2align {}", header.alignment.ilog2());
        }
        for (index, block) in layout.blocks.iter().enumerate() {
            let start = Place { section: layout.section, offset: block.range.start };
            match &block.contents {
                Contents::Code { function, slots } => self.code(&self.program.functions[*function], slots.clone())?,
                Contents::Data => self.data(start, block.range.end),
                Contents::Padding => self.padding(start, block.range.end, layout.blocks.get(index + 1)),
            }
        }
        self.marks_at(Place { section: layout.section, offset: header.size });
        Ok(())
    }

    fn section_directive(&mut self, header: &SectionHeader) {
        let letters = [(elf::SHF_ALLOC, 'a'), (elf::SHF_WRITE, 'w'), (elf::SHF_EXECINSTR, 'x')];
        let flags = String::from_iter(letters.into_iter().filter(|&(flag, _)| header.has(flag)).map(|(_, it)| it));
        let kind = match header.kind {
            elf::SHT_NOBITS => "nobits",
            elf::SHT_INIT_ARRAY => "init_array",
            elf::SHT_FINI_ARRAY => "fini_array",
            _ => "progbits",
        };
        let name = String::from_utf8_lossy(header.name);
        match header.group.map(String::from_utf8_lossy) {
            None if name == ".text" && flags == "ax" => writeln!(self.out, "\n\t.text"),
            None => writeln!(self.out, "\n\t.section {},\"{flags}\",@{kind}", Quoted(&name)),
            Some(group) => {
                writeln!(self.out, "\n\t.section {},\"{flags}G\",@{kind},{},comdat", Quoted(&name), Quoted(&group));
            }
        }
    }

    /// Prints `.ident` directives for the `.comment` section, which names the tools that made the file.
    fn comments(&mut self) {
        let sections = self.image.tables.sections.iter().filter(|section| section.name == b".comment");
        for comment in sections.flat_map(|section| section.bytes.split(|&byte| byte == 0)).filter(|it| !it.is_empty()) {
            write!(self.out, "\t.ident \"");
            for &byte in comment {
                match byte {
                    b' '..=b'~' if !b"\"\\".contains(&byte) => self.out.0.push(byte.into()),
                    _ => write!(self.out, "\\{byte:03o}"),
                }
            }
            writeln!(self.out, "\"");
        }
    }

    /// Returns the alignment that `place` has in the file and keeps when its section moves.
    fn alignment_of(&self, place: Place) -> u64 {
        let section_alignment = self.image.tables.sections[place.section].alignment.max(1);
        1 << (place.offset | section_alignment).trailing_zeros()
    }
}
