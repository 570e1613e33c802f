//! Code objects, read as a loader reads them: by their segments and their dynamic tables.

use amdgpu_isa_files::source::{Format, Options};
use object::read::elf::{ElfFile64, ProgramHeader};
use object::{LittleEndian, Object, ObjectSegment, ObjectSymbol, ObjectSymbolTable, RelocationTarget, elf};

use super::{assembled, assert_one_error, descriptor, options};

const BASE: u64 = 0x7f00_0000_0000;
/// The address that the test's loader gives to every undefined symbol.
const ELSEWHERE: u64 = 0x1234_0000;

struct Loaded<'d> {
    file: ElfFile64<'d, LittleEndian>,
    memory: Vec<u8>,
}

impl<'d> Loaded<'d> {
    fn new(bytes: &'d [u8]) -> Self {
        let file = ElfFile64::<LittleEndian>::parse(bytes).unwrap();
        let mut memory = Vec::new();
        for segment in file.segments() {
            assert_eq!(segment.address() % segment.align(), segment.file_range().0 % segment.align());
            assert!(
                segment.address() >= (memory.len() as u64).next_multiple_of(segment.align()),
                "segments share a page"
            );
            memory.resize(segment.address() as usize, 0);
            memory.extend(segment.data().unwrap());
            memory.resize((segment.address() + segment.size()) as usize, 0);
        }
        for (site, relocation) in file.dynamic_relocations().unwrap() {
            let address = match relocation.target() {
                RelocationTarget::Symbol(index) => {
                    match file.dynamic_symbol_table().unwrap().symbol_by_index(index).unwrap() {
                        symbol if symbol.is_undefined() => ELSEWHERE,
                        symbol => BASE + symbol.address(),
                    }
                }
                _ => BASE,
            };
            memory[site as usize..][..8]
                .copy_from_slice(&address.wrapping_add_signed(relocation.addend()).to_le_bytes());
        }
        Self { file, memory }
    }

    fn address(&self, name: &str) -> u64 {
        BASE + self.file.symbol_by_name(name).unwrap().address()
    }

    fn read<const SIZE: usize>(&self, address: u64) -> [u8; SIZE] {
        *self.memory[(address - BASE) as usize..].first_chunk().unwrap()
    }

    fn pointer(&self, address: u64) -> u64 {
        u64::from_le_bytes(self.read(address))
    }

    /// Returns the address that the `s_getpc_b64` and the two additions at `label` compute.
    fn computed(&self, label: &str) -> u64 {
        let pc = self.address(label) + 4;
        let [low, high] = [pc + 4, pc + 12].map(|literal| u64::from(u32::from_le_bytes(self.read(literal))));
        pc.wrapping_add(high << 32 | low)
    }
}

const SOURCE: &str = r#"
.macro address label, symbol, kind
\label: s_getpc_b64 s[0:1]
    s_add_u32 s0, s0, \symbol@\kind@lo+4
    s_addc_u32 s1, s1, \symbol@\kind@hi+12
.endm
.globl k, shared, helper
.hidden helper
.p2align 8
k:  address to_helper, helper, rel32
    address to_table, table, rel32
    address to_zeros, zeros, rel32
    address to_common, common, rel32
    address got_shared, shared, gotpcrel32
    address got_table, table, gotpcrel32
    address got_outside, outside, gotpcrel32
jump: s_branch helper
.section .text.helper,"axG",@progbits,helper,comdat
.p2align 4
helper: s_endpgm
.section .rodata.table,"a"
table: .quad 42
.bss
zeros: .zero 100000
.comm common, 8, 3
.data
shared: .quad table + 8, shared, outside - 1
"#;

#[test]
fn calls_and_data_resolve_once_it_is_loaded() {
    let assembly = assembled(&format!("{SOURCE}{}", descriptor("k", "")), &options(Format::CodeObject, "gfx900"));
    let loaded = Loaded::new(assembly.bytes());
    let address = |name| loaded.address(name);
    for name in ["helper", "table", "zeros", "common"] {
        assert_eq!(loaded.computed(&format!("to_{name}")), address(name), "{name}");
    }
    assert_eq!(["table", "common"].map(|name| loaded.pointer(address(name))), [42, 0]);
    assert!(address("common") >= address("zeros") + 100_000);
    let through_got = ["got_shared", "got_table", "got_outside"].map(|label| loaded.pointer(loaded.computed(label)));
    assert_eq!(through_got, [address("shared"), address("table"), ELSEWHERE]);
    assert_eq!(
        [0, 8, 16].map(|at| loaded.pointer(address("shared") + at)),
        [address("table") + 8, address("shared"), ELSEWHERE - 1]
    );
    assert_eq!(
        address("jump") + 4 + 4 * u64::from(u16::from_le_bytes(loaded.read(address("jump")))),
        address("helper")
    );
    assert_eq!(address("k.kd").wrapping_add(loaded.pointer(address("k.kd") + 16)), address("k"));
    assert_eq!((address("k") % 256, address("k.kd") % 64), (0, 0));

    let mut exported: Vec<_> = loaded.file.dynamic_symbols().map(|symbol| symbol.name().unwrap()).collect();
    exported.sort_unstable();
    assert_eq!(exported, ["common", "k", "k.kd", "outside", "shared"]);
    let loads = loaded.file.elf_program_headers().iter().filter(|it| it.p_type(LittleEndian) == elf::PT_LOAD);
    let permissions: Vec<_> = loads.map(|it| it.p_flags(LittleEndian)).collect();
    assert_eq!(permissions, [elf::PF_R, elf::PF_R | elf::PF_X, elf::PF_R | elf::PF_W]);
}

#[test]
fn what_no_loader_could_fill_in_is_refused() {
    for (source, cause) in [
        ("s_mov_b32 s0, u@rel32@lo\ns_mov_b32 s0, u@rel32@hi", "a.s:1:15: `u` is not defined"),
        (".hidden u\ns_mov_b32 s0, u@gotpcrel32@lo", "`u` is not defined"),
        ("f: s_mov_b32 s0, f@abs32@lo", "`f` has no address until the code is loaded"),
        (".rodata\nf: .quad f", "`f` has no address until the code is loaded"),
        (".amdgpu_lds l, 4\ns_mov_b32 s0, l@abs32@lo", "`l` is in LDS"),
        ("s_branch f\n.zero 1 << 17\n.section .text.f\nf:", "its field cannot hold"),
        (&descriptor("k", ""), "`k` is not defined"),
    ] {
        assert_one_error(source, &options(Format::CodeObject, "gfx900"), cause);
    }
}

#[test]
fn a_kernel_that_a_runtime_could_not_launch_gives_a_warning() {
    for (code, cause) in [("k: s_endpgm\n", "`.globl k`"), (".globl k\ns_nop 0\nk: s_endpgm\n", "`.p2align 8`")] {
        let assembly = assembled(&format!("{code}{}", descriptor("k", "")), &options(Format::CodeObject, "gfx900"));
        let [warning] = assembly.diagnostics() else { panic!("{:?}", assembly.diagnostics()) };
        assert!(warning.message().contains(cause), "{warning}");
    }
}

#[test]
fn the_manuals_example_is_a_kernel_with_nothing_to_mend() {
    let manual = include_str!("../../../../docs/assembly.md");
    let (source, _) = manual.split_once("```asm\n").unwrap().1.split_once("```").unwrap();
    let assembly = assembled(source, &Options::new(Format::CodeObject));
    assert!(assembly.diagnostics().is_empty());
    let loaded = Loaded::new(assembly.bytes());
    assert_eq!(
        loaded.address("fill.kd").wrapping_add(loaded.pointer(loaded.address("fill.kd") + 16)),
        loaded.address("fill")
    );
    assert!(assembled(source, &Options::new(Format::CodeObject).mend(Default::default())).bytes() == assembly.bytes());
}
