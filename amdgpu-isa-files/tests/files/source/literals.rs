//! An operand that refers to a label or a later symbol must be encoded so that it has exactly that value.

use amdgpu_isa_files::source::Format;

use super::{assert_one_error, options, words};

#[test]
fn a_distance_must_fit_its_literal() {
    for (target, source, cause) in [
        (
            "gfx1200",
            "a: s_add_nc_u64 s[0:1], s[0:1], a - b\nb:",
            "-8 does not fit in 32 bits that this operand extends with zeros",
        ),
        ("gfx1200", "a: .zero 100\nb: d = a - b\ns_add_nc_u64 s[0:1], s[0:1], d", "-100 does not fit"),
        ("gfx1200", "a: s_add_nc_u64 s[0:1], s[0:1], a", "-4 does not fit"),
        ("gfx1200", ".globl a\na: s_add_nc_u64 s[0:1], s[0:1], a", "-4 does not fit"),
        ("gfx900", "a: v_add_u16 v0, a - b, v1\n.zero 80000\nb:", "-80008 does not fit in 16 bits"),
        ("gfx900", "a: v_add_f16 v0, b - a, v1\n.zero 65528\nb:", "65536 does not fit in 16 bits"),
        ("gfx900", "v_add_u16 v0, u@abs32@lo, v1", "does not fit in 16 bits"),
        ("gfx900", "a: s_ashr_i64 s[0:1], (b - a) << 28, 1\nb:", "extends with their sign"),
        ("gfx900", "v_mov_b32 v0, v1 + later\nlater = 1", "a.s:1:20"),
        ("gfx900", "s_mov_b32 s0, u@rel64", "does not fit in 32 bits"),
    ] {
        assert_one_error(source, &options(Format::Object, target), cause);
    }
}

#[test]
fn a_distance_that_fits_is_a_literal() {
    assert_eq!(words("gfx1200", "a: s_add_nc_u64 s[0:1], s[0:1], b - a\nb:"), [0xa980_ff00, 8]);
    assert_eq!(words("gfx900", "a: s_ashr_i64 s[0:1], a - b, 1\nb:"), [0x9080_81ff, 0xffff_fff8]);
    assert_eq!(words("gfx900", "a: v_add_u16 v0, b - a, v1\nb:"), [0x4c00_02ff, 8]);
    assert_eq!(words("gfx900", "a: s_nop 0\nd = . - a\ns_mov_b32 s0, d"), [0xbf80_0000, 0xbe80_0084]);
    assert_eq!(words("gfx900", "a: s_nop 0\nd = a - .\nv_add_f32 v0, -d, v0"), [0xbf80_0000, 0x0200_0084]);
    assert_eq!(words("gfx900", "a: s_nop 0\nd = (. - a) / 4\ns_branch d"), [0xbf80_0000, 0xbf82_0001]);
}

#[test]
fn a_variable_means_the_same_before_and_after_it_is_set() {
    for (target, instruction, value, expected) in [
        ("gfx900", "s_mov_b64 s[0:1], K", -1, &[0xbe80_01c1][..]),
        ("gfx1200", "s_mov_b64 s[0:1], K", -16, &[0xbe80_01d0]),
        ("gfx900", "s_mov_b64 s[0:1], K", 100, &[0xbe80_01ff, 100]),
        ("gfx900", "v_rcp_f64 v[0:1], K", 1, &[0x7e00_4a81]),
    ] {
        // The branch offset checks that the code after the instruction moves when the instruction shrinks.
        let expected =
            [&[0xbf82_0000 + expected.len() as u32 + if target == "gfx1200" { 0x1e_0000 } else { 0 }], expected]
                .concat();
        let (set, code) = (format!(".set K, {value}\n"), format!("s_branch end\n{instruction}\nend:\n"));
        assert_eq!(words(target, &format!("{set}{code}")), expected, "{instruction}");
        assert_eq!(words(target, &format!("{code}{set}")), expected, "{instruction}");
    }
}

#[test]
fn raw_code_has_the_distances_that_lie_within_it() {
    let source =
        ".globl f\ns_getpc_b64 s[0:1]\ns_add_u32 s0, s0, f@rel32@lo+4\ns_addc_u32 s1, s1, f@rel32@hi+12\nf: s_branch f";
    assert_eq!(words("gfx900", source), [0xbe80_1c00, 0x8000_ff00, 16, 0x8201_ff01, 0, 0xbf82_ffff]);
    for (source, cause) in [
        ("s_mov_b32 s0, d@rel32@lo\n.section .d\nd:", "raw code has no addresses"),
        ("f: s_mov_b32 s0, f@gotpcrel32@lo", "raw code has no addresses"),
        ("s_nop 0\n.section .text.f\ns_nop 0", "code in both `.text` and `.text.f`"),
    ] {
        assert_one_error(source, &options(Format::Raw, "gfx900"), cause);
    }
}
