//! The ELF writing that relocatable and linked objects share: symbol tables, headers and the layout of the file.

use amdgpu_isa::Target;
use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, ProgramHeader, Rel, SectionHeader, Sym};
use object::{LittleEndian, elf};

use super::ModuleSymbol;
use super::relocation::RelocationKind;
use crate::source::section::SectionKind;

const ELFOSABI_AMDGPU_HSA: elf::OsAbi = elf::OsAbi(64);
/// The alignment of ELF's own tables.
pub const TABLE_ALIGNMENT: u64 = 8;

pub fn encoder() -> Encoder<LittleEndian> {
    Encoder::new(LittleEndian, true, elf::EM_AMDGPU)
}

/// A section of the output file. Its ELF section index is one more than its index in the list of parts.
pub struct Part {
    pub name: String,
    pub header: SectionHeader,
    pub bytes: Vec<u8>,
}

impl Part {
    pub fn new(name: &str, header: SectionHeader, bytes: Vec<u8>) -> Self {
        Self { name: name.to_owned(), header: SectionHeader { sh_size: bytes.len() as u64, ..header }, bytes }
    }

    /// Makes a section of `size` bytes. `bytes` is ignored if the section is `SHT_NOBITS`.
    pub fn of_kind(name: &str, kind: SectionKind, alignment: u64, bytes: Vec<u8>, size: u64) -> Self {
        let header = SectionHeader {
            sh_type: kind.sh_type,
            sh_flags: kind.flags,
            sh_size: size,
            sh_addralign: alignment,
            sh_entsize: kind.entry_size,
            ..SectionHeader::default()
        };
        Self { name: name.to_owned(), header, bytes: if kind.has_bits() { bytes } else { Vec::new() } }
    }

    pub fn kind(&self) -> SectionKind {
        SectionKind { sh_type: self.header.sh_type, flags: self.header.sh_flags, entry_size: self.header.sh_entsize }
    }
}

pub struct Strings(pub Vec<u8>);

impl Strings {
    pub fn new() -> Self {
        Self(vec![0])
    }

    fn add(&mut self, text: &str) -> u32 {
        if text.is_empty() {
            return 0;
        }
        let offset = self.0.len() as u32;
        self.0.extend(text.bytes().chain([0]));
        offset
    }
}

/// A symbol table and its strings. The local symbols must be added first.
pub struct SymbolTable {
    pub bytes: Vec<u8>,
    pub strings: Strings,
    pub count: u32,
    pub locals: u32,
}

impl SymbolTable {
    pub fn new() -> Self {
        let mut bytes = Vec::new();
        encoder().null_symbol(&mut bytes);
        Self { bytes, strings: Strings::new(), count: 1, locals: 1 }
    }

    /// Adds a symbol, and returns its index.
    pub fn add(&mut self, symbol: &ModuleSymbol, section: elf::SymbolSection, value: u64) -> u32 {
        let entry = Sym {
            section: None,
            st_name: self.strings.add(symbol.name),
            st_info: elf::SymbolInfo::new(symbol.binding, symbol.kind),
            st_other: elf::SymbolOther(0).with_visibility(symbol.visibility),
            st_shndx: section,
            st_value: value,
            st_size: symbol.size,
        };
        encoder().symbol(&mut self.bytes, &entry);
        self.locals += u32::from(symbol.binding == elf::STB_LOCAL);
        self.count += 1;
        self.count - 1
    }

    /// Adds `.symtab` and `.strtab`.
    pub fn append_to(self, parts: &mut Vec<Part>) {
        let strings = parts.len() as u32 + 2;
        parts.push(Part::new(".symtab", encoder().symtab_section_header(strings, self.locals), self.bytes));
        parts.push(Part::new(".strtab", encoder().strtab_section_header(), self.strings.0));
    }
}

pub fn write_relocation(bytes: &mut Vec<u8>, offset: u64, kind: RelocationKind, symbol: u32, addend: i64) {
    let entry = Rel { r_offset: offset, r_sym: symbol, r_type: elf::RelocationType(kind as u32), r_addend: addend };
    encoder().relocation(bytes, true, &entry);
}

/// Returns the bytes of the whole file. A part that has no file offset yet is placed after the parts before it.
pub fn write(
    target: Target,
    version: u8,
    e_type: elf::FileType,
    mut parts: Vec<Part>,
    segments: &[ProgramHeader],
) -> Vec<u8> {
    let encoder = encoder();
    let mut names = Strings::new();
    parts.push(Part::new(".shstrtab", encoder.strtab_section_header(), Vec::new()));
    parts.iter_mut().for_each(|part| part.header.sh_name = names.add(&part.name));
    if let Some(last) = parts.last_mut() {
        *last = Part::new(&last.name, last.header.clone(), names.0);
    }
    let mut end = encoder.file_header_size() + segments.len() as u64 * encoder.program_header_size();
    for Part { header, bytes, .. } in &mut parts {
        if header.sh_offset == 0 {
            header.sh_offset = end.next_multiple_of(header.sh_addralign.max(1));
        }
        end = end.max(header.sh_offset + bytes.len() as u64);
    }
    let layout = FileHeaderLayout {
        e_phoff: if segments.is_empty() { 0 } else { encoder.file_header_size() },
        segment_num: segments.len() as u32,
        e_shoff: end.next_multiple_of(TABLE_ALIGNMENT),
        section_num: parts.len() as u32 + 1,
        shstrtab_index: parts.len() as u32,
    };
    // Version 2 was the first code object version, so its ABI version is 0.
    let abi_version = version - 2;
    let e_flags = elf::FileFlags(target.elf_flags());
    let header =
        FileHeader { os_abi: ELFOSABI_AMDGPU_HSA, abi_version, e_type, e_machine: elf::EM_AMDGPU, e_entry: 0, e_flags };

    let mut file =
        Vec::with_capacity((layout.e_shoff + u64::from(layout.section_num) * encoder.section_header_size()) as usize);
    encoder.file_header(&mut file, &header, &layout).expect("a 64-bit file with sections can hold any counts");
    segments.iter().for_each(|segment| encoder.program_header(&mut file, segment));
    for part in parts.iter().filter(|part| !part.bytes.is_empty()) {
        file.resize(part.header.sh_offset as usize, 0);
        file.extend_from_slice(&part.bytes);
    }
    file.resize(layout.e_shoff as usize, 0);
    encoder.null_section_header(&mut file, &layout);
    parts.iter().for_each(|part| encoder.section_header(&mut file, &part.header));
    file
}
