//! Writes the ELF shared object that contains the code, the descriptors and the metadata note.
//!
//! Like a linker's output, it has three loadable segments: read-only data, code, and the dynamic section.

use alloc::{format, string::String, vec::Vec};
use core::ops::Range;

use object::{
    Endianness, elf,
    write::{
        StringId,
        elf::{FileHeader, ProgramHeader, SectionHeader, SectionIndex, Sym, Writer},
    },
};

use super::{CodeObject, Version, WORD, descriptor, metadata};
use crate::abi::KernelDescriptor;

const ELFOSABI_AMDGPU_HSA: elf::OsAbi = elf::OsAbi(64);
const NT_AMDGPU_METADATA: u32 = 32;
const NOTE_OWNER: &[u8] = b"AMDGPU\0";

const PAGE: u64 = 4096;
/// How far the text and dynamic segments' addresses are above their file offsets, so that no two segments share a page.
const TEXT_SHIFT: u64 = PAGE;
const DYNAMIC_SHIFT: u64 = 2 * PAGE;

const SEGMENTS: u32 = 6;
const DYNAMIC_ENTRIES: usize = 6;
const FILE_HEADER_BYTES: u64 = size_of::<elf::FileHeader64<Endianness>>() as u64;
const SEGMENT_BYTES: u64 = size_of::<elf::ProgramHeader64<Endianness>>() as u64;
const SYMBOL_BYTES: u64 = size_of::<elf::Sym64<Endianness>>() as u64;

/// A range of bytes in the file, and its alignment.
#[derive(Clone, Copy)]
struct Extent {
    offset: u64,
    size: u64,
    alignment: u64,
}

/// A section for which the `object` crate's writer has no dedicated methods.
struct Section {
    name: StringId,
    index: SectionIndex,
}

/// The layout of the file. The parts must be written in the order in which they were reserved.
struct Plan {
    note: (Section, Extent),
    rodata: (Section, Extent),
    text: (Section, Extent),
    dynsym: u64,
    hash: u64,
    dynstr: u64,
    dynamic: Extent,
    /// Each symbol's name in the dynamic and the static string table.
    names: Vec<(StringId, StringId)>,
    /// The symbol name of each run of constant data, and its byte range in `.text`.
    constants: Vec<(StringId, Range<usize>)>,
}

pub(super) fn write(object: &CodeObject) -> Vec<u8> {
    let symbols: Vec<String> = object.entries.iter().flat_map(|entry| entry.kernel.symbols()).collect();
    let (note, text) = (note(&metadata::encode(object)), object.padded_text());
    let constants = constants(object);
    let mut bytes = Vec::new();
    let mut writer = Writer::new(Endianness::Little, true, &mut bytes);
    let written = Plan::reserve(&mut writer, object, &symbols, &constants, note.len(), text.len())
        .and_then(|plan| plan.write(&mut writer, object, &symbols, &note, &text));
    written.expect("the names have no NUL, and fit in memory");
    bytes
}

fn constants(object: &CodeObject) -> Vec<(String, Range<usize>)> {
    let named = object.entries.iter().flat_map(|entry| {
        let runs = entry.constants.iter().cloned().enumerate();
        runs.map(|(index, run)| (format!("{}.constants.{index}", entry.kernel.name()), run))
    });
    named.collect()
}

fn note(metadata: &[u8]) -> Vec<u8> {
    let mut note = [NOTE_OWNER.len() as u32, metadata.len() as u32, NT_AMDGPU_METADATA].map(u32::to_le_bytes).concat();
    for part in [NOTE_OWNER, metadata] {
        note.extend_from_slice(part);
        note.resize(note.len().next_multiple_of(WORD), 0);
    }
    note
}

fn file_header(object: &CodeObject) -> FileHeader {
    FileHeader {
        os_abi: ELFOSABI_AMDGPU_HSA,
        abi_version: match object.version {
            Version::V5 => 3,
            Version::V6 => 4,
        },
        e_type: elf::ET_DYN,
        e_machine: elf::EM_AMDGPU,
        e_entry: 0,
        e_flags: elf::FileFlags(object.target.elf_flags()),
    }
}

impl Plan {
    fn reserve<'a>(
        writer: &mut Writer<'a>,
        object: &CodeObject,
        symbols: &'a [String],
        constants: &'a [(String, Range<usize>)],
        note_bytes: usize,
        text_bytes: usize,
    ) -> object::write::Result<Self> {
        let section = |writer: &mut Writer<'a>, name: &'a [u8]| Section {
            name: writer.add_section_name(name),
            index: writer.reserve_section_index(),
        };
        writer.reserve_null_section_index();
        let note = section(writer, b".note");
        writer.reserve_dynsym_section_index();
        writer.reserve_hash_section_index();
        writer.reserve_dynstr_section_index();
        let (rodata, text) = (section(writer, b".rodata"), section(writer, b".text"));
        writer.reserve_dynamic_section_index();
        writer.reserve_symtab_section_index();
        writer.reserve_strtab_section_index();
        writer.reserve_shstrtab_section_index();

        writer.require_dynstr();
        writer.require_strtab();
        writer.reserve_null_dynamic_symbol_index();
        writer.reserve_null_symbol_index();
        let local = |(name, run): &'a (String, Range<usize>)| {
            writer.reserve_symbol_index(None);
            (writer.add_string(name.as_bytes()), run.clone())
        };
        let constants = constants.iter().map(local).collect();
        let mut names = Vec::new();
        for symbol in symbols {
            writer.reserve_dynamic_symbol_index();
            writer.reserve_symbol_index(None);
            names.push((writer.add_dynamic_string(symbol.as_bytes()), writer.add_string(symbol.as_bytes())));
        }

        let extent = |writer: &mut Writer<'a>, size: usize, alignment: usize| {
            let (size, alignment) = (size as u64, alignment as u64);
            // Even an empty section starts at its alignment.
            writer.reserve_until(writer.reserved_len().next_multiple_of(alignment));
            Extent { offset: writer.reserve(size, alignment), size, alignment }
        };
        writer.reserve_file_header();
        writer.reserve_program_headers(SEGMENTS);
        let note = (note, extent(writer, note_bytes, WORD));
        let dynsym = writer.reserve_dynsym();
        let count = writer.dynamic_symbol_count();
        let hash = writer.reserve_hash(count, count);
        let dynstr = writer.reserve_dynstr()?;
        let rodata = (rodata, extent(writer, KernelDescriptor::SIZE * object.entries.len(), KernelDescriptor::SIZE));
        let text = (text, extent(writer, text_bytes, object.text_alignment));
        let offset = writer.reserve_dynamic(DYNAMIC_ENTRIES);
        let dynamic = Extent { offset, size: writer.reserved_len() - offset, alignment: 8 };
        writer.reserve_symtab();
        writer.reserve_strtab()?;
        writer.reserve_shstrtab()?;
        writer.reserve_section_headers();
        Ok(Self { note, rodata, text, dynsym, hash, dynstr, dynamic, names, constants })
    }

    fn write(
        &self,
        writer: &mut Writer,
        object: &CodeObject,
        symbols: &[String],
        note: &[u8],
        text: &[u8],
    ) -> object::write::Result<()> {
        writer.write_file_header(&file_header(object))?;
        writer.write_align_program_headers();
        self.segments().iter().for_each(|segment| writer.write_program_header(segment));
        writer.pad_until(self.note.1.offset);
        writer.write(note);

        writer.write_null_dynamic_symbol();
        for (symbol, &(name, _)) in self.symbols(object).zip(&self.names) {
            writer.write_dynamic_symbol(&Sym { st_name: writer.dynamic_string_offset(Some(name)), ..symbol });
        }
        let count = symbols.len() as u32 + 1;
        writer.write_hash(count, count, |index| Some(elf::hash(symbols[index.checked_sub(1)? as usize].as_bytes())));
        writer.write_dynstr();

        writer.pad_until(self.rodata.1.offset);
        for (entry, (code, descriptor)) in object.entries.iter().zip(self.addresses(object)) {
            let descriptor = descriptor::descriptor(&entry.kernel, entry.resources, code - descriptor);
            writer.write(&descriptor.to_bytes());
        }
        writer.pad_until(self.text.1.offset);
        writer.write(text);

        writer.write_align_dynamic();
        let entries: [_; DYNAMIC_ENTRIES] = [
            (elf::DT_SYMTAB, self.dynsym),
            (elf::DT_SYMENT, SYMBOL_BYTES),
            (elf::DT_STRTAB, self.dynstr),
            (elf::DT_STRSZ, writer.dynstr_len().into()),
            (elf::DT_HASH, self.hash),
            (elf::DT_NULL, 0),
        ];
        entries.into_iter().try_for_each(|(tag, value)| writer.write_dynamic(tag, value))?;

        writer.write_null_symbol();
        for (name, run) in &self.constants {
            writer.write_symbol(&Sym {
                section: Some(self.text.0.index.0),
                st_name: writer.string_offset(Some(*name)),
                st_info: elf::SymbolInfo::new(elf::STB_LOCAL, elf::STT_OBJECT),
                st_other: elf::SymbolOther(0),
                st_shndx: elf::SHN_UNDEF,
                st_value: TEXT_SHIFT + self.text.1.offset + run.start as u64,
                st_size: run.len() as u64,
            });
        }
        for (symbol, &(_, name)) in self.symbols(object).zip(&self.names) {
            writer.write_symbol(&Sym { st_name: writer.string_offset(Some(name)), ..symbol });
        }
        writer.write_strtab();
        writer.write_shstrtab();
        self.write_section_headers(writer);
        Ok(())
    }

    fn segments(&self) -> [ProgramHeader; SEGMENTS as usize] {
        let segment = |p_type, p_flags, extent: Extent, shift: u64| ProgramHeader {
            p_type,
            p_flags,
            p_offset: extent.offset,
            p_vaddr: extent.offset + shift,
            p_paddr: extent.offset + shift,
            p_filesz: extent.size,
            p_memsz: extent.size,
            p_align: if p_type == elf::PT_LOAD { PAGE } else { extent.alignment },
        };
        let headers = Extent { offset: FILE_HEADER_BYTES, size: u64::from(SEGMENTS) * SEGMENT_BYTES, alignment: 8 };
        let read_only = Extent { offset: 0, size: self.rodata.1.offset + self.rodata.1.size, alignment: PAGE };
        [
            segment(elf::PT_PHDR, elf::PF_R, headers, 0),
            segment(elf::PT_LOAD, elf::PF_R, read_only, 0),
            segment(elf::PT_LOAD, elf::PF_R | elf::PF_X, self.text.1, TEXT_SHIFT),
            segment(elf::PT_LOAD, elf::PF_R | elf::PF_W, self.dynamic, DYNAMIC_SHIFT),
            segment(elf::PT_DYNAMIC, elf::PF_R | elf::PF_W, self.dynamic, DYNAMIC_SHIFT),
            segment(elf::PT_NOTE, elf::PF_R, self.note.1, 0),
        ]
    }

    /// The addresses of each kernel's code and descriptor.
    fn addresses(&self, object: &CodeObject) -> impl Iterator<Item = (u64, u64)> {
        let code = object.entries.iter().map(|entry| TEXT_SHIFT + self.text.1.offset + entry.code.start as u64);
        code.zip((self.rodata.1.offset..).step_by(KernelDescriptor::SIZE))
    }

    /// The symbols of each kernel's code and descriptor, in the order of `names`. The caller fills in `st_name`.
    fn symbols(&self, object: &CodeObject) -> impl Iterator<Item = Sym> {
        let symbol = |section: &Section, kind, address, size: usize| Sym {
            section: Some(section.index.0),
            st_name: 0,
            st_info: elf::SymbolInfo::new(elf::STB_GLOBAL, kind),
            st_other: elf::SymbolOther(0).with_visibility(elf::STV_PROTECTED),
            st_shndx: elf::SHN_UNDEF,
            st_value: address,
            st_size: size as u64,
        };
        object.entries.iter().zip(self.addresses(object)).flat_map(move |(entry, (code, descriptor))| {
            [
                symbol(&self.text.0, elf::STT_FUNC, code, entry.code.len()),
                symbol(&self.rodata.0, elf::STT_OBJECT, descriptor, KernelDescriptor::SIZE),
            ]
        })
    }

    fn write_section_headers(&self, writer: &mut Writer) {
        let write = |writer: &mut Writer, (section, extent): &(Section, Extent), sh_type, sh_flags, shift: u64| {
            writer.write_section_header(&SectionHeader {
                sh_name: writer.section_name_offset(Some(section.name)),
                sh_type,
                sh_flags,
                sh_addr: extent.offset + shift,
                sh_offset: extent.offset,
                sh_size: extent.size,
                sh_link: 0,
                sh_info: 0,
                sh_addralign: extent.alignment,
                sh_entsize: 0,
            });
        };
        // The null symbol counts as a local one.
        let locals = 1;
        writer.write_null_section_header();
        write(writer, &self.note, elf::SHT_NOTE, elf::SHF_ALLOC, 0);
        writer.write_dynsym_section_header(self.dynsym, locals);
        writer.write_hash_section_header(self.hash);
        writer.write_dynstr_section_header(self.dynstr);
        write(writer, &self.rodata, elf::SHT_PROGBITS, elf::SHF_ALLOC, 0);
        write(writer, &self.text, elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR, TEXT_SHIFT);
        writer.write_dynamic_section_header(self.dynamic.offset + DYNAMIC_SHIFT);
        writer.write_symtab_section_header(locals + self.constants.len() as u32);
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
    }
}
