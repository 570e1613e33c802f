//! Diagnostics: their locations, their chains of callers, and how many there are.

use std::fs;

use amdgpu_isa::WaveSize;
use amdgpu_isa_files::source::{Format, Options, Severity, assemble};

use super::{assembled, assert_one_error, descriptor, options, words};

#[test]
fn an_error_shows_the_macros_and_files_that_led_to_it() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("m.inc"),
        "\r\n.macro inner r\r\n /* two\r\nlines */\r\n  v_mov_b32 \\r, 0\r\n.endm\r\n outer\r\n",
    )
    .unwrap();
    let source = ".macro outer\n.irp r, v1, s1\n   inner \\r\n.endr\n.endm\n.include \"m.inc\"";
    let errors = assemble("a.s", source, &options(Format::Raw, "gfx900").include_folder(folder.path())).unwrap_err();
    let [error] = errors.diagnostics() else { panic!("{errors}") };
    let file = folder.path().join("m.inc").display().to_string();
    assert_eq!((error.location().file(), error.location().line()), (&*file, 5));
    assert_eq!(error.location().excerpt(), ("  v_mov_b32 s1, 0", 12..14));
    let chain: Vec<_> =
        error.location().callers().map(|(how, at)| format!("{at} {how}").replace(&file, "m.inc")).collect();
    let expected = [
        "a.s:3:4 in the expansion of `inner`",
        "a.s:2:1 in the expansion of `.irp`",
        "m.inc:7:2 in the expansion of `outer`",
        "a.s:6:1 in the included file m.inc",
    ];
    assert_eq!(chain, expected);
}

#[test]
fn one_mistake_gives_one_error() {
    let kernel = |more| format!("k: s_endpgm\n{}", descriptor("k", more));
    for (source, cause) in [
        (".long 1lll", "a.s:1:7: expected an integer"),
        (".rept 100\nv_nope v0\n.endr", "a.s:2:1: unknown instruction"),
        (".macro m\ns_mov_b32 v0, 0\n.endm\nm\nm", "a.s:2:11"),
        (".set x, 1 +\n.long x\nv_mov_b32 v[x], 0\n.if x\n.endif", "a.s:1:12: expected a number"),
        ("v_mov_b32 v[N], 0\nv_mov_b32 v[N + 1], 0", "a.s:1:13: `N`"),
        (".set a, N * 2\n.set b, a + 1\nv_mov_b32 v[b], 0\ns_movk_i32 s0, a", "a.s:3:13: `N` is not defined"),
        (".if N\nx = 1\n.endif\nv_mov_b32 v[x], 0", "`N` is not defined"),
        (".include \"gone.inc\"\nfrom_there 1", "cannot find the file gone.inc"),
        (".macro m a:optional\n.long \\a\n.endm\nm 1", "expected `req` or `vararg`"),
        ("s_branch done\n.error \"no\"\n.end\ndone:", "a.s:2:1: no"),
        (
            ".amdgcn_target \"amdgcn-amd-amdhsa--gfx1100\"\ns_delay_alu 0",
            "is for gfx1100, and is being assembled for gfx900",
        ),
        (".long\u{a0}1", "U+00A0 is not a plain space"),
        (".amd_kernel_code_t\nwavefront_size = 6\n.end_amd_kernel_code_t", "version 2"),
        ("s_nop /* a\nb */ 0,\t1", "a.s:2:9: too many operands"),
        ("s_add_u32 v0, s0, later\nlater:", "a.s:1:11"),
        (&kernel(".amdhsa_ieee_mod 1"), "a kernel descriptor has no `.amdhsa_ieee_mod`"),
        (&kernel(".amdhsa_accum_offset 4"), "gfx900 has no `.amdhsa_accum_offset`"),
        (&kernel(".amdhsa_ieee_mode 2"), "a.s:7:19: the value must be from 0 to 1"),
        (
            ".amdgpu_metadata\namdhsa.kernels: []\namdhsa.version: 1\n.end_amdgpu_metadata",
            "a.s:3:1: the metadata must have a list of 2",
        ),
    ] {
        assert_one_error(source, &options(Format::Object, "gfx900"), cause);
    }
}

#[test]
fn the_source_names_the_target_unless_one_is_given() {
    let named = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx90a:xnack-\"\n";
    let source = format!(".if .amdgcn.gfx_generation_number == 9\nv_accvgpr_mov_b32 a0, a1\n.endif\n{named}");
    for options in [Options::new(Format::Raw), options(Format::Raw, "gfx90a")] {
        let assembly = assembled(&source, &options);
        assert_eq!((assembly.target().to_string().as_str(), assembly.bytes().len()), ("gfx90a:xnack-", 4));
    }
    assert_one_error(named, &options(Format::Raw, "gfx90a:xnack+"), "is for gfx90a:xnack-");
    assert_one_error(named, &Options::new(Format::Raw).wave_size(WaveSize::Wave32), "gfx90a has no wave32");
    assert_one_error("v_nope\n.nope\ns_endpgm", &Options::new(Format::Raw), "no target was given");
    assert_one_error(".amdgcn_target \"amdgcn-amd-amdhsa--gfx1\"", &Options::new(Format::Raw), "no chip has that name");
}

#[test]
fn a_descriptor_may_name_the_other_wave_size() {
    let code = "k: v_cmp_eq_u32 s[0:1], 0, v0\n";
    assert_eq!(
        words("gfx1030", &format!("{code}{}", descriptor("k", ".amdhsa_wavefront_size32 0"))),
        [0xd4c2_0000, 0x0002_0080]
    );
    for rest in [String::new(), descriptor("k", "")] {
        assert_one_error(&format!("{code}{rest}"), &options(Format::Object, "gfx1030"), "a.s:1:");
    }
    assert_one_error(
        &descriptor("k", ".amdhsa_wavefront_size32 0"),
        &options(Format::Object, "gfx1250"),
        "has no wave64",
    );
}

#[test]
fn debug_information_is_dropped_with_one_warning() {
    let source = ".file \"a.c\"\n.file 1 \"d\" \"a.c\" md5 0x0\n.cfi_startproc\n.loc 1 2 3\ns_endpgm\n.cfi_endproc\n\
        .section .debug_info,\"\",@progbits\n.La: .uleb128 .Lb - .La\n.long .Lline_table_start0\n.Lb:\n.print \"done\"";
    let assembly = assembled(source, &options(Format::Object, "gfx900"));
    let messages: Vec<_> = assembly.diagnostics().iter().map(|it| (it.severity(), it.to_string())).collect();
    let expected = [
        (Severity::Warning, "a.s:2:1: debug information is dropped".into()),
        (Severity::Print, "a.s:11:1: done".into()),
    ];
    assert_eq!(messages, expected);
    assert_eq!(assembly.bytes(), assembled("s_endpgm", &options(Format::Object, "gfx900")).bytes());
}

#[test]
fn a_source_reads_no_file_unless_it_is_given_a_folder() {
    let manifest = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
    assert_one_error(&format!(".incbin {manifest:?}"), &options(Format::Raw, "gfx900"), "no folder was given");
}
