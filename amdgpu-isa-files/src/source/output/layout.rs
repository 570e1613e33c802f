//! Gives the sections of a code object their addresses, and gathers them into segments.

use object::elf;
use object::write::elf::{ProgramHeader, SectionHeader};

use super::elf_file::{Part, TABLE_ALIGNMENT, encoder};
use crate::source::section::SectionKind;

const PAGE: u64 = 4096;

/// Returns a section's sort key, which groups sections with the same permissions and puts `SHT_NOBITS` after the other
/// loaded sections.
pub fn rank(kind: SectionKind) -> impl Ord {
    (!kind.is_loaded(), !kind.has_bits(), kind.has(elf::SHF_WRITE), kind.is_code(), kind.sh_type != elf::SHT_NOTE)
}

fn permissions(kind: SectionKind) -> elf::ProgramFlags {
    let read_write = if kind.has(elf::SHF_WRITE) { elf::PF_R | elf::PF_W } else { elf::PF_R };
    if kind.is_code() { read_write | elf::PF_X } else { read_write }
}

fn segment(p_type: elf::ProgramType, p_flags: elf::ProgramFlags, header: &SectionHeader) -> ProgramHeader {
    let (p_offset, p_vaddr, size) = (header.sh_offset, header.sh_addr, header.sh_size);
    ProgramHeader {
        p_type,
        p_flags,
        p_offset,
        p_vaddr,
        p_paddr: p_vaddr,
        p_filesz: size,
        p_memsz: size,
        p_align: header.sh_addralign,
    }
}

/// Assigns addresses to the loaded `parts`, which must be sorted by [`rank`], and returns the program headers.
pub fn place(parts: &mut [Part]) -> Vec<ProgramHeader> {
    // The program headers precede the sections in the file, so a trial layout first finds how many there are.
    let count = place_after_headers(parts, 0).len();
    place_after_headers(parts, count)
}

fn place_after_headers(parts: &mut [Part], count: usize) -> Vec<ProgramHeader> {
    let (start, size) = (encoder().file_header_size(), count as u64 * encoder().program_header_size());
    let headers = SectionHeader {
        sh_offset: start,
        sh_addr: start,
        sh_size: size,
        sh_addralign: TABLE_ALIGNMENT,
        ..SectionHeader::default()
    };
    let page = parts.iter().map(|part| part.header.sh_addralign).fold(PAGE, u64::max);
    let mut segments = vec![segment(elf::PT_PHDR, elf::PF_R, &headers)];
    let mut load = segment(
        elf::PT_LOAD,
        elf::PF_R,
        &SectionHeader { sh_size: start + size, sh_addralign: page, ..SectionHeader::default() },
    );
    let mut others = Vec::new();
    for part in parts.iter_mut().filter(|part| part.kind().is_loaded()) {
        let (kind, header) = (part.kind(), &mut part.header);
        let alignment = header.sh_addralign.max(1);
        if permissions(kind) != load.p_flags {
            // No two segments share a page, and each address equals its file offset modulo the page size.
            let sh_offset = (load.p_offset + load.p_filesz).next_multiple_of(alignment);
            let sh_addr = (load.p_vaddr + load.p_memsz).next_multiple_of(page) + sh_offset % page;
            let empty = SectionHeader { sh_offset, sh_addr, sh_addralign: page, ..SectionHeader::default() };
            segments.push(std::mem::replace(&mut load, segment(elf::PT_LOAD, permissions(kind), &empty)));
        }
        header.sh_addr = (load.p_vaddr + load.p_memsz).next_multiple_of(alignment);
        load.p_memsz = header.sh_addr + header.sh_size - load.p_vaddr;
        header.sh_offset = load.p_offset + if kind.has_bits() { header.sh_addr - load.p_vaddr } else { load.p_filesz };
        if kind.has_bits() {
            load.p_filesz = load.p_memsz;
        }
        match kind.sh_type {
            elf::SHT_DYNAMIC => others.insert(0, segment(elf::PT_DYNAMIC, load.p_flags, header)),
            elf::SHT_NOTE => others.push(segment(elf::PT_NOTE, elf::PF_R, header)),
            _ => {}
        }
    }
    segments.push(load);
    segments.extend(others);
    segments
}
