//! Builds ELF files, bundles and archives, from the formats' descriptions.

use std::io::Write;

use md5::{Digest, Md5};

/// `v_add_f32_e32 v0, s1, v2` on gfx1100.
pub const ADD: u32 = 0x0600_0401;
/// `s_endpgm` on gfx1100.
pub const END: u32 = 0xbfb0_0000;
/// `s_nop 0`.
pub const NOP: u32 = 0xbf80_0000;
/// `v_cmp_eq_u32_e32` on gfx1100, whose destination shows the wave size.
pub const COMPARE: u32 = 0x7c94_0300;
/// No instruction on any chip.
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
    bytes: &'a [u8],
}

fn section<'a>(name: &'a str, kind: usize, bytes: &'a [u8]) -> Section<'a> {
    Section { name, kind, flags: 0, address: 0, link: 0, bytes }
}

const PROGBITS: usize = 1;
const SYMTAB: usize = 2;
const STRTAB: usize = 3;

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
        put(&mut table, &[(section.link, 4), (0, 4), (1, 8), (0, 8)]);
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

    /// Adds words under a symbol of an ELF type, which states `size`.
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

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    pub fn build(&self) -> Vec<u8> {
        let sections = [
            Section { flags: 6, address: self.address, ..section(".text", PROGBITS, &self.text) },
            section(".rodata", PROGBITS, &self.descriptors),
            Section { link: 4, ..section(".symtab", SYMTAB, &self.symbols) },
            section(".strtab", STRTAB, &self.names),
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
