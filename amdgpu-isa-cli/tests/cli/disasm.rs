//! The listing that `disasm` prints.

use crate::fixtures::*;
use crate::run::run;

#[test]
fn a_listing_has_symbols_labels_addresses_and_words() {
    let code = [0xbe80_00ff, 0x1234_5678, 0xbfa2_fffd, END];
    let object = CodeObject::linked(GFX1100).kernel("main", 32, &code);
    let expected = "
// <stdin>: gfx1100, section .text

// kernel, wave32
main:
.L1000:
\ts_mov_b32 s0, 0x12345678                                   // 000000001000: BE8000FF 12345678
\ts_cbranch_scc1 .L1000                                      // 000000001008: BFA2FFFD
\ts_endpgm                                                   // 00000000100C: BFB00000
";
    let outcome = run("disasm -", object.build());
    assert_eq!((outcome.text(), outcome.stderr.as_str()), (expected, ""));
}

#[test]
fn a_repeated_instruction_has_its_own_address_and_relocation() {
    let code = [[0xbe80_00ff, 0]; 4].concat();
    let object = CodeObject::relocatable(GFX1100).function("f", &code).relocation(20, 1, "g", 0);
    let outcome = run("disasm -", object.build());
    let comments = Vec::from_iter(outcome.text().lines().filter_map(|line| Some(line.split_once(" // 0000000000")?.1)));
    let relocated = "10: BE8000FF 00000000 R_AMDGPU_ABS32_LO g";
    assert_eq!(comments, ["00: BE8000FF 00000000", "08: BE8000FF 00000000", relocated, "18: BE8000FF 00000000"]);
}

#[test]
fn a_branch_to_no_line_keeps_its_number() {
    let code = [0xbfa0_0001, 0xbe80_00ff, 0x1234_5678, 0xbfa0_8000, 0xbfa0_0000];
    let outcome = run("disasm - -t gfx1100", words(&code));
    let expected = ["\ts_branch 1", "\ts_mov_b32 s0, 0x12345678", "\ts_branch 32768", "\ts_branch 0"];
    assert_eq!(outcome.code(), expected);
}

#[test]
fn each_kernel_has_the_wave_size_of_its_descriptor() {
    let (narrow, wide) = ("\tv_cmp_eq_u32_e32 vcc_lo, v0, v1", "\tv_cmp_eq_u32_e32 vcc, v0, v1");
    for start in [CodeObject::linked, CodeObject::relocatable] {
        let mixed = start(GFX1100).kernel("a", 32, &[COMPARE]).kernel("b", 64, &[COMPARE; 2]);
        let outcome = run("disasm -", mixed.build());
        assert_eq!(outcome.code(), ["a:", narrow, "b:", wide, wide]);
    }
    let alone = CodeObject::linked(GFX1100).function("f", &[COMPARE]);
    assert_eq!(run("disasm -", alone.build()).code()[1], narrow);
    assert_eq!(run("disasm - --wave64", alone.build()).code()[1], wide);
    let called = alone.kernel("k", 64, &[END]);
    assert_eq!(run("disasm -", called.build()).code()[1], wide);
}

#[test]
fn undecodable_words_are_counted_and_decoding_goes_on() {
    let outcome = run("disasm - -t gfx1100", words(&[INVALID, END, 0xbe80_00ff]));
    let expected = ["\t.long 0xffffffff", "\ts_endpgm", "\t.long 0xbe8000ff"];
    assert_eq!(outcome.code(), expected);
    let warning = "warning: 2 undecodable words printed as .long\n";
    assert_eq!(outcome.stderr, warning);
}

#[test]
fn exact_keeps_the_words_of_what_would_not_assemble() {
    // This instruction reads two scalar registers, and gfx900 allows only one.
    let (code, text) = (words(&[0xd101_0000, 0x401]), "v_add_f32_e64 v0, s1, s2");
    let plain = run("disasm - -t gfx900", &code);
    assert_eq!(plain.code(), [format!("\t{text}")]);
    let exact = run("disasm - -t gfx900 --exact", &code);
    assert_eq!(exact.code(), ["\t.long 0xd1010000, 0x00000401"]);
    assert!(exact.text().ends_with(&format!("00000401 {text}\n")));
    assert!(exact.stderr.contains("1 instruction printed as .long"));
}

#[test]
fn exact_can_expect_the_filler_of_llvm_23() {
    let code = words(&[0xd503_0000, 0x0200_0401]);
    assert_eq!(run("disasm - -t gfx1100 --exact", &code).code(), ["\t.long 0xd5030000, 0x02000401"]);
    let listing = run("disasm - -t gfx1100 --exact --fill-unused", &code);
    assert_eq!(listing.code(), ["\tv_add_f32_e64 v0, s1, s2"]);
    assert!(run("asm - -o - -t gfx1100 --fill-unused", listing.bytes()).bytes() == code);
}

#[test]
fn exact_keeps_a_branch_that_an_assembler_would_pad() {
    let code = words(&[&[0xbf82_003f], &[NOP; 64][..]].concat());
    let listing = run("disasm - --exact -t gfx1010", &code);
    assert!(run("asm - -o - -t gfx1010", listing.bytes()).bytes() == code);
}

#[test]
fn random_bytes_come_back_from_an_exact_listing() {
    let targets = ["gfx600", "gfx900", "gfx950", "gfx1100 --wave64", "gfx1250"];
    for (seed, target) in (1..).zip(targets) {
        let code = words(&Vec::from_iter(random_words(seed).take(10_000)));
        let listing = run(&format!("disasm - --exact -t {target}"), &code);
        let assembled = run(&format!("asm - -o - -t {target}"), listing.bytes());
        assert!(assembled.bytes() == code, "{target}");
    }
}

#[test]
fn padding_and_data_are_not_taken_for_instructions() {
    let object = CodeObject::linked(GFX1100)
        .function("f", &[END])
        .padding(&[0, 0, 0, NOP])
        .named("table", 1, 6, &[ADD, 0x0403_0201])
        .named("sizeless", 2, 0, &[0, 0]);
    let outcome = run("disasm -", object.build());
    let expected = "f:|\ts_endpgm|.zero 12|\ts_nop 0|table:|\t.long 0x06000401|\
        \t.byte 0x01|\t.byte 0x02|\t.byte 0x03|\t.byte 0x04|sizeless:|\tv_illegal|\tv_illegal";
    assert_eq!(outcome.code().join("|"), expected);
    assert_eq!(outcome.stderr, "");
    let assembled = run("asm - -t gfx1100 -o -", outcome.bytes());
    assert_eq!(assembled.bytes(), object.text());
}

#[test]
fn a_version_2_kernel_starts_with_its_descriptor() {
    let code = [&[0; 64][..], &[0xbf81_0000]].concat();
    let object = CodeObject::linked(GFX900).named("old", 10, 260, &code);
    let outcome = run("disasm -", object.build());
    assert_eq!(outcome.code()[64..], ["\t.long 0x00000000", "\ts_endpgm"]);
}

#[test]
fn a_relocation_follows_the_words_that_it_changes() {
    let object = CodeObject::relocatable(GFX1100).function("f", &[0x8000_ff00, 0, 0x8201_ff01, 0, END]);
    let object = object.relocation(12, 11, "g\n", -12).relocation(4, 10, "table", 4);
    let outcome = run("disasm -", object.build());
    let comments = Vec::from_iter(outcome.text().lines().filter_map(|line| Some(line.split_once(" // ")?.1)));
    let expected = [
        "000000000000: 8000FF00 00000000 R_AMDGPU_REL32_LO table+0x4",
        "000000000008: 8201FF01 00000000 R_AMDGPU_REL32_HI g\\n-0xc",
        "000000000010: BFB00000",
    ];
    assert_eq!(comments, expected);
}

/// Sets the object's ELF OS ABI to `abi`, disassembles it, and returns the comment above each function.
fn headings(abi: u8, object: &CodeObject) -> String {
    let mut file = object.build();
    file[7..9].copy_from_slice(&[abi, 0]);
    let outcome = run("disasm -", file);
    Vec::from_iter(outcome.text().lines().filter_map(|line| line.strip_prefix("// ")).skip(1)).join("; ")
}

#[test]
fn a_pal_shader_is_a_kernel_in_the_wave_size_of_its_stage() {
    let stages = map([
        (".ps", map([(".entry_point_symbol", "pixel".into())])),
        (".cs", map([(".wavefront_size", 64.into())])),
        (".gs", map([(".entry_point", "geometry".into())])),
    ]);
    // SPI_PS_IN_CONTROL with PS_W32_EN, and VGT_SHADER_STAGES_EN with VS_W32_EN but not GS_W32_EN.
    let registers = rmpv::Value::Map(vec![(0xa1b6.into(), 0x8000.into()), (0xa2d5.into(), 0x80_0000.into())]);
    let pipeline = map([(".hardware_stages", stages), (".registers", registers)]);
    let mut object = CodeObject::relocatable(GFX1100).metadata(&map([("amdpal.pipelines", vec![pipeline].into())]));
    for name in ["pixel", "_amdgpu_cs_main", "geometry", "_amdgpu_vs_main", "helper"] {
        object = object.function(name, &[END]);
    }
    let expected = "kernel, wave32; kernel, wave64; kernel, wave64; kernel, wave32; function, wave32";
    assert_eq!(headings(65, &object), expected);
}

#[test]
fn a_mesa_shader_is_a_kernel_in_the_wave_size_that_its_code_shows() {
    // `s_mov_b64 exec, s[0:1]`, `s_mov_b32 exec_lo, s0` and `s_setpc_b64 s[30:31]`.
    let (wide, narrow, back) = (0xbefe_0100, 0xbefe_0000, 0xbe80_481e);
    let object = CodeObject::relocatable(GFX1100).function("a", &[wide, END]).function("b", &[narrow]);
    assert_eq!(headings(66, &object.function("f", &[back])), "kernel, wave64; kernel, wave32; function, wave32");
}

#[test]
fn a_symbol_cannot_inject_lines_or_escapes() {
    let name = "a\n\ts_nop 0 ; \"\x1b[2J/*";
    let outcome = run("disasm -", small_object(name));
    let label = r#""a\x0a\x09s_nop 0 \x3b \x22\x1b[2J\x2f*":"#;
    assert_eq!(outcome.code()[0], label);
    let assembled = run("asm - -t gfx1100 -o -", outcome.bytes());
    assert_eq!(assembled.bytes(), words(&[ADD, END]));

    let entry = run("disasm -", bundle(&[(name, &small_object("k"))]));
    assert_eq!(entry.code().len(), 3);
    assert!(!entry.text().contains('\x1b'));
}

#[test]
fn kernel_selects_by_name_or_pattern() {
    let object = CodeObject::linked(GFX1100)
        .kernel("sum", 32, &[ADD])
        .kernel("sum_all", 32, &[NOP])
        .function("other", &[END])
        .build();
    let names = |options: &str| {
        let outcome = run(&format!("disasm - {options}"), &object);
        let labels = outcome.code().into_iter().filter(|l| l.ends_with(':'));
        labels.collect::<String>()
    };
    assert_eq!(names("--kernel sum"), "sum:");
    assert_eq!(names("--kernel sum*"), "sum:sum_all:");
    assert_eq!(names("-k other -k *all"), "sum_all:other:");
    run("disasm - -k su", &object).assert_refused_in_one_line("no function is named `su`");
}

#[test]
fn threads_do_not_change_the_listing() {
    let code = words(&Vec::from_iter(random_words(9).take(50_000)));
    let alone = run("disasm - -t gfx1100 --threads 1", &code);
    let shared = run("disasm - -t gfx1100 --threads 4", &code);
    assert!(alone.bytes() == shared.bytes());
    assert_eq!(alone.stderr, shared.stderr);
}

#[test]
fn raw_overrides_the_look_of_a_file() {
    let code = b"CCOB\0\0\x80\xbf";
    run("disasm - -t gfx1100", code).assert_refused_in_one_line("compressed bundle");
    assert_eq!(run("disasm - -t gfx1100 --raw", code).code()[1], "\ts_nop 0");
}

#[test]
fn source_assembles_to_the_same_code_after_an_insertion() {
    // `s_getpc_b64 s[0:1]`, and the additions that turn its result into the address of `f`.
    let address = |distance| [0xbe80_4700, 0x8000_ff00, distance, 0x8201_ff01, 0];
    let code = [&address(20)[..], &[END]].concat();
    let object = CodeObject::linked(GFX1100).function("caller", &code).function("f", &[END]);
    let source = run("disasm - --source", object.build()).text().replace("\ts_add_u32", "s_nop 0\n\ts_add_u32");
    let linked = run("asm - --emit hsaco -o -", source);
    let expected = ["\ts_nop 0", "\ts_add_u32 s0, s0, lit(0x18)"];
    assert_eq!(run("disasm -", linked.bytes()).code()[2..4], expected);
}

#[test]
fn source_says_what_it_cannot_print() {
    let object = small_object("k");
    let mut pal = object.clone();
    pal[7] = 65;
    for (file, cause) in [
        (bundle(&[("a", &object), ("b", &object)]), "this is a second code object"),
        (words(&[END]), "--source needs a code object"),
        (pal, "it is for PAL"),
        (small_object("k\n.end"), "cannot be written in source"),
    ] {
        run("disasm - --source -t gfx1100", file).assert_refused_in_one_line(cause);
    }
}
