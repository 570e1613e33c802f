//! *Lifts* a code object: turns it into a `Program`, in which symbols and labels replace all addresses and distances.

mod code;
mod links;
mod pointers;
mod symbols;

use amdgpu_isa::abi::KernelDescriptor;
use anyhow::{Context, Result, bail, ensure};
use object::elf;
use rustc_hash::FxHashMap;

use self::symbols::Names;
use super::Program;
use super::function::Function;
use super::model::{Anchor, Block, Contents, Datum, Image, Kernel, Layout, Place};
use crate::code_object::elf::SectionHeader;
use crate::code_object::{Abi, WORD, metadata, symbol_of};
use crate::{CodeObject, Metadata};

struct Lifter<'a> {
    image: Image<'a>,
    functions: Vec<Function<'a>>,
    names: Names<'a>,
    /// Maps the ELF index of each kept section to its index in `image.sections`.
    kept: FxHashMap<usize, usize>,
}

pub fn lift<'a>(object: &CodeObject<'a>) -> Result<Program<'a>> {
    let version = match object.abi() {
        Abi::Hsa(version @ 4..) => Some(version),
        Abi::Unknown => None,
        abi => bail!("it is for {abi}, and only code objects of HSA version 4 and later can be written"),
    };
    let tables = object.tables()?;
    let code = object.sections_of(&tables)?;
    let image = Image {
        target: object.known_target()?,
        version,
        metadata: metadata(&tables)?,
        tables,
        sections: Vec::new(),
        symbols: Vec::new(),
        labels: Default::default(),
        data: Default::default(),
        kernels: Vec::new(),
        dropped: Vec::new(),
    };
    let mut lifter = Lifter { image, functions: Vec::new(), names: Names::default(), kept: FxHashMap::default() };
    lifter.check_metadata()?;
    lifter.choose_sections()?;
    lifter.name_symbols()?;
    lifter.find_kernels()?;
    lifter.decode(&code)?;
    lifter.lift_data()?;
    lifter.link_functions()?;
    lifter.check_places()?;
    Ok(Program { image: lifter.image, functions: lifter.functions })
}

/// What happens to a section when the program is written back.
enum Fate {
    Kept,
    /// The assembler or the linker regenerates the section.
    Remade,
    /// The section is left out, because it describes the old code or the loader does not need it.
    Dropped,
}

fn fate(section: &SectionHeader) -> Result<Fate> {
    const REMADE: [elf::SectionType; 8] = [
        elf::SHT_NOTE,
        elf::SHT_DYNSYM,
        elf::SHT_STRTAB,
        elf::SHT_HASH,
        elf::SHT_GNU_HASH,
        elf::SHT_DYNAMIC,
        elf::SHT_RELA,
        elf::SHT_REL,
    ];
    const KEPT: [elf::SectionType; 4] = [elf::SHT_PROGBITS, elf::SHT_NOBITS, elf::SHT_INIT_ARRAY, elf::SHT_FINI_ARRAY];
    let name = section.name.escape_ascii();
    Ok(match section.name {
        b".got" | b".relro_padding" | b".comment" => Fate::Remade,
        b".eh_frame" | b".eh_frame_hdr" => Fate::Dropped,
        b".AMDGPU.config" => bail!("it is for Mesa, whose register counts cannot be kept true"),
        _ if !section.has(elf::SHF_ALLOC) && !section.is_code() => {
            if section.kind == elf::SHT_PROGBITS && section.size > 0 { Fate::Dropped } else { Fate::Remade }
        }
        _ if KEPT.contains(&section.kind) => Fate::Kept,
        _ if REMADE.contains(&section.kind) && !section.is_code() => Fate::Remade,
        _ => bail!("the section {name} is of a type that cannot be written ({:#x})", section.kind.0),
    })
}

impl Lifter<'_> {
    fn check_metadata(&self) -> Result<()> {
        let Some(metadata) = &self.image.metadata else { return Ok(()) };
        ensure!(metadata.is_text(), "its metadata has a string that is not UTF-8");
        let is_named = |kernel: &Metadata| symbol_of(kernel).is_some();
        ensure!(metadata.list("amdhsa.kernels").iter().all(is_named), "a kernel's .symbol does not end in .kd");
        Ok(())
    }

    fn choose_sections(&mut self) -> Result<()> {
        let Image { tables, sections, dropped, .. } = &mut self.image;
        for (section, header) in tables.sections.iter().enumerate() {
            match fate(header)? {
                Fate::Kept => {
                    for name in [Some(header.name), header.group].into_iter().flatten() {
                        symbols::as_text(name)?;
                    }
                    let is_sound = header.alignment == 0 || header.alignment.is_power_of_two();
                    ensure!(is_sound, "the alignment of {} is not a power of two", header.name.escape_ascii());
                    let whole = Block { range: 0..header.size, contents: Contents::Data };
                    sections.push(Layout { section, blocks: vec![whole] });
                }
                Fate::Dropped => dropped.push(header.name),
                Fate::Remade => {}
            }
        }
        // Code goes first, because a descriptor's symbol copies the binding and visibility that its kernel has so far.
        sections.sort_by_key(|layout| !tables.sections[layout.section].is_code());
        self.kept = sections.iter().enumerate().map(|(index, layout)| (layout.section, index)).collect();
        Ok(())
    }

    fn find_kernels(&mut self) -> Result<()> {
        for symbol in 0..self.image.symbols.len() {
            let named = self.image.symbols[symbol].symbol;
            let Some(place) = named.place.filter(|_| named.name.ends_with(b".kd")) else { continue };
            let what = || format!("the kernel descriptor `{}`", named.name.escape_ascii());
            let bytes = self.image.tables.bytes_from(place).first_chunk().with_context(what)?;
            let descriptor = KernelDescriptor::from_bytes(self.image.target, bytes);
            let entry = self.entry_of(place, &descriptor).with_context(|| format!("{} leads to no code", what()))?;
            let kernel = self.image.kernels.len();
            self.add_datum(place, Datum::Descriptor(kernel))?;
            self.image.kernels.push(Kernel { symbol, descriptor, entry, anchor: Anchor::Label(entry) });
        }
        Ok(())
    }

    fn add_datum(&mut self, place: Place, datum: Datum) -> Result<()> {
        let image = &mut self.image;
        let fits = datum.size() <= image.tables.bytes_from(place).len() as u64;
        ensure!(fits, "the relocation at {} runs past its section", image.describe(place));
        let end = Place { offset: place.offset + datum.size(), ..place };
        let is_free = image.datum_at(place).is_none() && image.data.range(place..end).next().is_none();
        ensure!(is_free, "relocations or kernel descriptors overlap at {}", image.describe(place));
        image.data.insert(place, datum);
        Ok(())
    }

    fn block_at(&self, place: Place) -> Option<&Block> {
        let blocks = &self.image.sections[*self.kept.get(&place.section)?].blocks;
        let block = blocks.get(blocks.partition_point(|block| block.range.end <= place.offset))?;
        Some(block).filter(|block| block.range.start <= place.offset)
    }

    /// Returns the index of the function whose instructions cover `place`.
    fn function_at(&self, place: Place) -> Option<usize> {
        if let Contents::Code { function, .. } = self.block_at(place)?.contents { Some(function) } else { None }
    }

    /// Checks that every symbol and label falls between two statements of the source that will be printed.
    fn check_places(&self) -> Result<()> {
        let image = &self.image;
        let is_boundary = |place: Place| match self.block_at(place).map(|block| &block.contents) {
            Some(Contents::Code { function, .. }) => self.functions[*function].slot_at(place.offset).is_some(),
            Some(Contents::Padding) => place.offset.is_multiple_of(WORD as u64),
            Some(Contents::Data) => image.datum_at(place).is_none_or(|(start, _)| start == place),
            None => self.kept.contains_key(&place.section) && place.offset == image.tables.sections[place.section].size,
        };
        for named in &image.symbols {
            let Some(start) = named.symbol.place else { continue };
            let size = if named.is_measured { named.symbol.size } else { 0 };
            let end = Place { offset: start.offset.saturating_add(size), ..start };
            let name = &named.name;
            ensure!(is_boundary(start) && is_boundary(end), "`{name}` starts or ends where no statement can");
        }
        match image.labels.iter().find(|&&place| !is_boundary(place)) {
            Some(&place) => bail!("something points to {}, where no statement starts", image.describe(place)),
            None => Ok(()),
        }
    }
}
