//! Whole files, read back as a loader would.

use amdgpu_isa::{
    Assembler, Target,
    code_object::{Argument, CodeObject, HiddenArgument, Kernel, Version},
    ops::s_endpgm,
};
use object::{
    LittleEndian, Object, ObjectSection, ObjectSegment, ObjectSymbol, elf,
    read::elf::{ElfFile64, VersionTable},
};

use crate::{code, target};

const NOP: u32 = 0xbf80_0000;
const CODE_END: u32 = 0xbf9f_0000;

fn parse(file: &[u8]) -> ElfFile64<'_, LittleEndian> {
    ElfFile64::parse(file).unwrap()
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

pub fn section(file: &[u8], name: &str) -> Vec<u32> {
    words(parse(file).section_by_name(name).unwrap().data().unwrap())
}

/// A symbol's address and contents, by way of the hash table and the loaded segments.
fn load(file: &[u8], name: &str) -> (u64, Vec<u32>) {
    let (elf, name_bytes) = (parse(file), name.as_bytes());
    let (table, _) = elf.elf_section_table().hash(LittleEndian, file).unwrap().unwrap();
    let (symbols, versions) = (elf.elf_dynamic_symbol_table(), VersionTable::default());
    let (_, symbol) = table.find(LittleEndian, name_bytes, elf::hash(name_bytes), None, symbols, &versions).unwrap();
    let (address, size) = (symbol.st_value.get(LittleEndian), symbol.st_size.get(LittleEndian));
    assert_eq!(elf.symbol_by_name(name).unwrap().address(), address);
    (address, words(elf.segments().find_map(|segment| segment.data_range(address, size).unwrap()).unwrap()))
}

fn with_one_kernel(mut object: CodeObject) -> Vec<u8> {
    let target = object.target();
    object.add(&Kernel::builder(target, "k").build().unwrap(), &code(target, "s_endpgm")).unwrap();
    object.to_bytes()
}

#[test]
fn each_descriptor_leads_to_its_own_aligned_code() {
    let mut object = CodeObject::new(Target::GFX1100);
    let mut kernels = Vec::new();
    for index in 0..40 {
        let (target, alignment) = (target(["gfx1100", "gfx1100 wave64"][index % 2]), 4 << (index % 11));
        let mut asm = Assembler::new(target);
        asm.align(alignment).unwrap();
        asm.emit(s_endpgm()).unwrap();
        asm.data(&vec![index as u32; 3 * index]);
        let (name, code) = (format!("kernel_ü{index}"), asm.finish().unwrap());
        object.add(&Kernel::builder(target, &name).build().unwrap(), &code).unwrap();
        kernels.push((name, code, alignment.max(256) as u64));
    }
    let file = object.to_bytes();
    for (index, (name, code, alignment)) in kernels.iter().enumerate() {
        let ((entry, loaded), (address, descriptor)) = (load(&file, name), load(&file, &format!("{name}.kd")));
        assert_eq!(loaded, code.as_words());
        assert_eq!((entry % alignment, address % 64, descriptor.len()), (0, 0, 16));
        assert_eq!((address + u64::from(descriptor[4]), descriptor[5]), (entry, 0));
        assert_eq!(descriptor[14], [0x408, 8][index % 2]);
    }
}

#[test]
fn the_tail_is_padded_for_prefetch() {
    for (name, filler, words) in [
        ("gfx803", NOP, 0),
        ("gfx908", NOP, 0),
        ("gfx90a", NOP, 15 + 256),
        ("gfx942", NOP, 15 + 256),
        ("gfx1030", CODE_END, 15 + 48),
        ("gfx1100", CODE_END, 31 + 96),
        ("gfx1250", CODE_END, 31 + 96),
    ] {
        let text = section(&with_one_kernel(CodeObject::new(target(name))), ".text");
        assert_eq!(text[1..], vec![filler; words], "{name}");
    }
}

#[test]
fn the_header_has_the_version_and_the_target_id() {
    for (name, version, abi_version, flags) in [
        ("gfx803", Version::V5, 3, 0x2a),
        ("gfx900", Version::V6, 4, 0x12c),
        ("gfx90a:sramecc+:xnack-", Version::V5, 3, 0xe3f),
        ("gfx942:xnack+:sramecc-", Version::V6, 4, 0xb4c),
        ("gfx9-4-generic", Version::V6, 4, 0x0100_055f),
        ("gfx11-generic", Version::V6, 4, 0x0100_0054),
    ] {
        let file = with_one_kernel(CodeObject::new(target(name)).with_version(version).unwrap());
        assert_eq!((file[7], file[8], words(&file[48..52])[0]), (64, abi_version, flags), "{name}");
    }
}

#[test]
fn the_note_is_llvms_byte_for_byte() {
    let target = target("gfx90a:xnack-");
    let kernel = Kernel::builder(target, "k")
        .arguments([Argument::value("", 1), Argument::dynamic_lds("tile", 8), Argument::aligned_value("pair", 20, 16)])
        .hidden_argument(HiddenArgument::GroupSizeX)
        .lds_bytes(512)
        .max_workgroup_size(256)
        .build()
        .unwrap();
    assert_eq!(kernel.arguments().map(|(offset, _)| offset).collect::<Vec<_>>(), [0, 4, 16]);
    assert_eq!(kernel.hidden_argument_offset(HiddenArgument::GroupSizeX), Some(52));
    assert_eq!(kernel.hidden_argument_offset(HiddenArgument::GroupSizeY), None);

    let mut object = CodeObject::new(target);
    object.add(&kernel, &code(target, "v_accvgpr_write_b32 a1, v4; s_endpgm")).unwrap();
    let expected =
        b"\x07\0\0\0\x30\x02\0\0\x20\0\0\0AMDGPU\0\0\x83\xaeamdhsa.kernels\x91\x8d\xab.agpr_count\x02\xa5.args\x94\
        \x83\xa7.offset\x00\xa5.size\x01\xab.value_kind\xa8by_value\
        \x86\xae.address_space\xa5local\xa5.name\xa4tile\xa7.offset\x04\xae.pointee_align\x08\xa5.size\x04\
        \xab.value_kind\xb6dynamic_shared_pointer\
        \x84\xa5.name\xa4pair\xa7.offset\x10\xa5.size\x14\xab.value_kind\xa8by_value\
        \x83\xa7.offset\x34\xa5.size\x02\xab.value_kind\xb3hidden_group_size_x\
        \xb9.group_segment_fixed_size\xcd\x02\x00\xb6.kernarg_segment_align\x10\xb5.kernarg_segment_size\xcd\x01\x28\
        \xb8.max_flat_workgroup_size\xcd\x01\x00\xa5.name\xa1k\xbb.private_segment_fixed_size\x00\xab.sgpr_count\x03\
        \xa7.symbol\xa4k.kd\xb3.uses_dynamic_stack\xc2\xab.vgpr_count\x0a\xaf.wavefront_size\x40\
        \xadamdhsa.target\xd9\x20amdgcn-amd-amdhsa--gfx90a:xnack-\xaeamdhsa.version\x92\x01\x02";
    assert_eq!(section(&object.to_bytes(), ".note"), words(expected));
}

#[test]
fn a_file_may_have_no_kernels() {
    let file = CodeObject::new(Target::GFX900).to_bytes();
    assert_eq!(parse(&file).dynamic_symbols().count(), 0);
}
