//! Builds ELF files, bundles and archives, from the formats' descriptions.

use std::io::Write;

use md5::{Digest, Md5};
use rmpv::Value;

/// `v_add_f32_e32 v0, s1, v2` on gfx1100.
pub const ADD: u32 = 0x0600_0401;
/// `s_endpgm` on gfx1100.
pub const END: u32 = 0xbfb0_0000;
/// `s_nop 0`.
pub const NOP: u32 = 0xbf80_0000;
/// `v_cmp_eq_u32_e32` on gfx1100, whose destination shows the wave size.
pub const COMPARE: u32 = 0x7c94_0300;
/// A word that does not decode on any chip.
pub const INVALID: u32 = 0xffff_ffff;

pub const GFX900: u32 = 0x2c;
pub const GFX1100: u32 = 0x41;

pub fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// Xorshift, for input that is the same on every run.
pub fn random_words(seed: u32) -> impl Iterator<Item = u32> {
    let next = |&state: &u32| {
        let state = state ^ state << 13;
        let state = state ^ state >> 17;
        Some(state ^ state << 5)
    };
    std::iter::successors(Some(seed), next).skip(8)
}

/// Appends little-endian fields, each a value and its size in bytes.
fn put(bytes: &mut Vec<u8>, fields: &[(usize, usize)]) {
    for &(value, size) in fields {
        bytes.extend(&(value as u64).to_le_bytes()[..size]);
    }
}

struct Section<'a> {
    name: &'a str,
    kind: usize,
    flags: usize,
    address: usize,
    link: usize,
    info: usize,
    bytes: &'a [u8],
}

fn section<'a>(name: &'a str, kind: usize, bytes: &'a [u8]) -> Section<'a> {
    Section { name, kind, flags: 0, address: 0, link: 0, info: 0, bytes }
}

const PROGBITS: usize = 1;
const SYMTAB: usize = 2;
const STRTAB: usize = 3;
const RELA: usize = 4;
const NOTE: usize = 7;

fn elf(file_type: usize, machine: usize, flags: u32, sections: &[Section]) -> Vec<u8> {
    let mut names = b"\0.shstrtab\0".to_vec();
    let mut name_offsets = Vec::new();
    for section in sections {
        name_offsets.push(names.len());
        names.extend(section.name.bytes().chain([0]));
    }
    name_offsets.push(1);
    let names = section(".shstrtab", STRTAB, &names);

    let (mut body, mut table) = (Vec::new(), vec![0; 64]);
    for (section, name) in sections.iter().chain([&names]).zip(name_offsets) {
        put(&mut table, &[(name, 4), (section.kind, 4)]);
        put(&mut table, &[(section.flags, 8), (section.address, 8)]);
        put(&mut table, &[(64 + body.len(), 8), (section.bytes.len(), 8)]);
        put(&mut table, &[(section.link, 4), (section.info, 4), (1, 8), (0, 8)]);
        body.extend(section.bytes);
    }
    let mut file = b"\x7fELF\x02\x01\x01\x40\x03\0\0\0\0\0\0\0".to_vec();
    put(&mut file, &[(file_type, 2), (machine, 2), (1, 4), (0, 8)]);
    put(&mut file, &[(0, 8), (64 + body.len(), 8), (flags as usize, 4)]);
    put(&mut file, &[(64, 2), (0, 2), (0, 2), (64, 2)]);
    put(&mut file, &[(sections.len() + 2, 2), (sections.len() + 1, 2)]);
    [file, body, table].concat()
}

/// A code object under construction.
#[derive(Default)]
pub struct CodeObject {
    flags: u32,
    /// The address of `.text`, which is 0 in a relocatable file.
    address: usize,
    text: Vec<u8>,
    descriptors: Vec<u8>,
    symbols: Vec<u8>,
    names: Vec<u8>,
    notes: Vec<u8>,
    relocations: Vec<u8>,
}

impl CodeObject {
    pub fn linked(flags: u32) -> Self {
        Self { address: 0x1000, ..Self::relocatable(flags) }
    }

    pub fn relocatable(flags: u32) -> Self {
        Self { flags, symbols: vec![0; 24], names: vec![0], ..Self::default() }
    }

    fn symbol(&mut self, name: &str, kind: usize, section: usize, value: usize, size: usize) {
        let fields = [(self.names.len(), 4), (0x10 | kind, 2), (section, 2)];
        put(&mut self.symbols, &fields);
        put(&mut self.symbols, &[(value, 8), (size, 8)]);
        self.names.extend(name.bytes().chain([0]));
    }

    /// Appends `code` under a symbol with the ELF type `kind` and the declared `size`.
    pub fn named(mut self, name: &str, kind: usize, size: usize, code: &[u32]) -> Self {
        self.symbol(name, kind, 1, self.address + self.text.len(), size);
        self.padding(code)
    }

    pub fn function(self, name: &str, code: &[u32]) -> Self {
        self.named(name, 2, 4 * code.len(), code)
    }

    pub fn kernel(mut self, name: &str, lanes: u32, code: &[u32]) -> Self {
        self.symbol(&format!("{name}.kd"), 1, 2, self.descriptors.len(), 64);
        let mut descriptor = [0; 16];
        descriptor[14] = u32::from(lanes == 32) << 10;
        self.descriptors.extend(words(&descriptor));
        self.function(name, code)
    }

    pub fn padding(mut self, code: &[u32]) -> Self {
        self.text.extend(words(code));
        self
    }

    pub fn metadata(mut self, metadata: &Value) -> Self {
        let bytes = message_pack(metadata);
        put(&mut self.notes, &[(7, 4), (bytes.len(), 4), (32, 4)]);
        self.notes.extend(b"AMDGPU\0\0".iter().chain(&bytes));
        self.notes.resize(self.notes.len().next_multiple_of(4), 0);
        self
    }

    /// Adds a relocation of `.text` against an undefined symbol.
    pub fn relocation(mut self, offset: usize, kind: usize, name: &str, addend: isize) -> Self {
        put(&mut self.relocations, &[(offset, 8), (kind, 4), (self.symbols.len() / 24, 4), (addend as usize, 8)]);
        self.symbol(name, 0, 0, 0, 0);
        self
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    pub fn build(&self) -> Vec<u8> {
        let sections = [
            Section { flags: 6, address: self.address, ..section(".text", PROGBITS, &self.text) },
            section(".rodata", PROGBITS, &self.descriptors),
            Section { link: 4, ..section(".symtab", SYMTAB, &self.symbols) },
            section(".strtab", STRTAB, &self.names),
            section(".note", NOTE, &self.notes),
            Section { link: 3, info: 1, ..section(".rela.text", RELA, &self.relocations) },
        ];
        let file_type = if self.address == 0 { 1 } else { 3 };
        elf(file_type, 224, self.flags, &sections)
    }
}

/// A gfx1100 code object with one kernel of two instructions.
pub fn small_object(name: &str) -> Vec<u8> {
    let object = CodeObject::linked(GFX1100).kernel(name, 32, &[ADD, END]);
    object.build()
}

/// An x86-64 library with one section.
pub fn host(name: &str, contents: &[u8]) -> Vec<u8> {
    elf(3, 62, 0, &[section(name, PROGBITS, contents)])
}

/// An x86-64 COFF object with one section, whose name is in the string table.
pub fn coff(name: &str, contents: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    put(&mut file, &[(0x8664, 2), (1, 2), (0, 4), (60 + contents.len(), 4), (0, 4), (0, 4)]);
    coff_section(&mut file, "/4", contents);
    put(&mut file, &[(4 + name.len() + 1, 4)]);
    file.extend(name.bytes().chain([0]));
    file
}

/// An x86-64 DLL with one section, whose name is cut to eight bytes.
pub fn dll(name: &str, contents: &[u8]) -> Vec<u8> {
    const OPTIONAL_HEADER_BYTES: usize = 112;
    let mut file = b"MZ".to_vec();
    file.resize(60, 0);
    put(&mut file, &[(64, 4), (0x4550, 4), (0x8664, 2), (1, 2), (0, 8), (0, 4)]);
    put(&mut file, &[(OPTIONAL_HEADER_BYTES, 2), (0x2022, 2), (0x20b, 2)]);
    file.resize(file.len() - 2 + OPTIONAL_HEADER_BYTES, 0);
    coff_section(&mut file, name, contents);
    file
}

/// Appends the header of a file's only section, and its contents.
fn coff_section(file: &mut Vec<u8>, name: &str, contents: &[u8]) {
    let offset = file.len() + 40;
    file.extend(name.bytes().chain([0; 8]).take(8));
    put(file, &[(contents.len(), 4), (0x1000, 4), (contents.len(), 4), (offset, 4), (0, 8), (0, 4), (0x4000_0040, 4)]);
    file.extend(contents);
}

/// An LLVM offload binary with one image for gfx1100.
pub fn offload_binary(version: usize, image: &[u8]) -> Vec<u8> {
    const STRINGS: &[u8] = b"arch\0gfx1100\0";
    let mut file = b"\x10\xff\x10\xad".to_vec();
    let start = 96 + STRINGS.len();
    put(&mut file, &[(version, 4), (start + image.len(), 8), (32, 8), (if version == 1 { 40 } else { 1 }, 8)]);
    put(&mut file, &[(1, 2), (1, 2), (0, 4), (72, 8), (1, 8), (start, 8), (image.len(), 8)]);
    put(&mut file, &[(96, 8), (101, 8), (7, 8)]);
    [&file, STRINGS, image].concat()
}

pub fn map<const N: usize>(entries: [(&str, Value); N]) -> Value {
    Value::Map(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
}

fn message_pack(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, value).unwrap();
    bytes
}

/// A ROCm kernel pack with one code object for gfx1100.
pub fn kernel_pack(is_compressed: bool, object: &[u8]) -> Vec<u8> {
    let mut blobs = Vec::new();
    if is_compressed {
        let frame = zstd::encode_all(object, 1).unwrap();
        put(&mut blobs, &[(1, 4), (frame.len(), 4)]);
        blobs.extend(frame);
    } else {
        blobs.extend(object);
    }
    let index = map([
        ("toc", map([("lib/libk.so", map([("gfx1100", map([("ordinal", 0.into())]))]))])),
        ("compression_scheme", if is_compressed { "zstd-per-kernel" } else { "none" }.into()),
        ("blobs", vec![map([("offset", 16.into()), ("size", blobs.len().into())])].into()),
        ("zstd_offset", 16.into()),
        ("zstd_size", blobs.len().into()),
    ]);
    let mut file = b"KPAK".to_vec();
    put(&mut file, &[(1, 4), (16 + blobs.len(), 8)]);
    [file, blobs, message_pack(&index)].concat()
}

/// A file of each format. Each holds the one kernel `k`, for gfx1100.
pub fn samples() -> Vec<Vec<u8>> {
    let object = small_object("k");
    let plain = bundle(&[("gfx1100", &object)]);
    let library = host(".hip_fatbin", &plain);
    let mut samples = vec![
        archive(&[("k.o", &library)]),
        archive(&[("inner.a", &archive(&[("k.obj", &coff(".hip_fatbin", &plain))]))]),
        dll(".hip_fatbin", &plain),
        host("__CLANG_OFFLOAD_BUNDLE__hipv4-amdgcn-amd-amdhsa--gfx1100", &object),
        host(".llvm.offloading", &offload_binary(1, &object)),
        offload_binary(2, &object),
        kernel_pack(false, &object),
        kernel_pack(true, &object),
    ];
    for version in 1..=3 {
        samples.extend([ZLIB, ZSTD].map(|method| compressed(version, method, &plain)));
    }
    samples.extend([object, library, plain]);
    samples
}

/// An offload bundle: the empty host entry, and then each processor's entry.
pub fn bundle(entries: &[(&str, &[u8])]) -> Vec<u8> {
    const TABLE_ROOM: usize = 512;
    let mut table = b"__CLANG_OFFLOAD_BUNDLE__".to_vec();
    put(&mut table, &[(entries.len() + 1, 8)]);
    let mut body: Vec<u8> = Vec::new();
    let mut add = |name: &str, bytes: &[u8]| {
        let offset = TABLE_ROOM + body.len();
        put(&mut table, &[(offset, 8), (bytes.len(), 8), (name.len(), 8)]);
        table.extend(name.bytes());
        body.extend(bytes);
    };
    add("host-x86_64-unknown-linux", &[]);
    for (processor, bytes) in entries {
        add(&format!("hipv4-amdgcn-amd-amdhsa--{processor}"), bytes);
    }
    table.resize(TABLE_ROOM, 0);
    [table, body].concat()
}

pub const ZLIB: usize = 0;
pub const ZSTD: usize = 1;

pub fn compressed(version: usize, method: usize, bundle: &[u8]) -> Vec<u8> {
    let stream = if method == ZSTD {
        zstd::encode_all(bundle, 1).unwrap()
    } else {
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
        encoder.write_all(bundle).unwrap();
        encoder.finish().unwrap()
    };
    let mut file = b"CCOB".to_vec();
    put(&mut file, &[(version, 2), (method, 2)]);
    match version {
        1 => put(&mut file, &[(bundle.len(), 4)]),
        2 => put(&mut file, &[(24 + stream.len(), 4), (bundle.len(), 4)]),
        _ => put(&mut file, &[(32 + stream.len(), 8), (bundle.len(), 8)]),
    }
    file.extend(&Md5::digest(bundle)[..8]);
    [file, stream].concat()
}

pub fn archive(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut file = b"!<arch>\n".to_vec();
    for (name, bytes) in members {
        let (name, size) = (format!("{name}/"), bytes.len());
        writeln!(file, "{name:16}{:<12}{0:<6}{0:<6}644     {size:<10}`", 0).unwrap();
        file.extend(*bytes);
        file.resize(file.len().next_multiple_of(2), b'\n');
    }
    file
}
