//! `asm` on whole files.

use std::fs;

use amdgpu_isa_cli::limits::LINE_BYTES;

use crate::fixtures::{ADD, END, NOP, words};
use crate::run::{Outcome, run, run_in};

fn assemble(source: impl AsRef<[u8]>) -> Outcome {
    run("asm - --target gfx1100 -o -", source)
}

const LOOP: &str = "\
.text
.set STEP, 3 * 4
top: s_mov_b32 s0, STEP ; one
  s_branch .Lnext // two
  v_add_f32 v0, /* three */ s1, v2
.Lnext:
  s_cbranch_scc1 top
  s_endpgm
";
const LOOP_WORDS: [u32; 5] = [0xbe80_008c, 0xbfa0_0001, ADD, 0xbfa2_fffc, END];

#[test]
fn labels_constants_and_comments() {
    assert_eq!(assemble(LOOP).bytes(), words(&LOOP_WORDS));
}

#[test]
fn a_file_as_people_save_it_assembles_as_the_clean_one() {
    let utf16 = format!("\u{feff}{LOOP}");
    let variants = [
        LOOP.replace('\n', "\r\n").into_bytes(),
        LOOP.replace('\n', "\r").into_bytes(),
        LOOP.replace(' ', "\t").into_bytes(),
        LOOP.replace('\n', "  \t\n\n").into_bytes(),
        LOOP.trim_end().into(),
        LOOP.replace("one", "größer → 大").into_bytes(),
        LOOP.replace("three", "größer → 大").into_bytes(),
        LOOP.replace(".set", ".SET").into_bytes(),
        [b"; Latin-1: \xe9\n", LOOP.as_bytes()].concat(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        utf16.into_bytes(),
    ];
    for (index, variant) in variants.iter().enumerate() {
        assert_eq!(assemble(variant).bytes(), words(&LOOP_WORDS), "{index}");
    }
}

#[test]
fn one_kind_of_comment_hides_another() {
    let source = "; /*\ns_nop 0 // /*\n# /*\n/* ; // \n s_nop 1 */ s_nop /*\n*/ 0\n//*\ns_endpgm";
    assert_eq!(assemble(source).bytes(), words(&[NOP, NOP, END]));
    assemble("s_nop 0\n/* s_endpgm").assert_refused("no closing `*/`");
}

#[test]
fn data_directives() {
    let source = ".byte 1, -1\n.short 0x302\n.long 8/2, -2\n.quad 1 << 32\n.zero 4";
    let expected = [0x0302_ff01, 4, 0xffff_fffe, 0, 1, 0];
    assert_eq!(assemble(source).bytes(), words(&expected));
    assemble(".byte 256").assert_refused("256 does not fit in 8 bits");
    assemble(".long -0x80000001").assert_refused("does not fit in 32 bits");
}

#[test]
fn a_variable_has_its_value_of_the_moment() {
    let source = "x = 1\na: .long x + b - a\nx = x + 1\n.long x, later\nb:\n.equ later, b - a";
    assert_eq!(assemble(source).bytes(), words(&[13, 2, 12]));
}

#[test]
fn an_operand_with_labels_or_later_symbols_is_a_literal() {
    let source =
        "a: s_getpc_b64 s[0:1]\nb: s_add_u32 s0, s0, e - b\ns_add_u32 s0, s0, a - .\ns_mov_b32 s0, N\ne: N = 5";
    let code = [0xbe80_4700, 0x8000_ff00, 0x18, 0x8000_ff00, 0xffff_fff4, 0xbe80_00ff, 5];
    assert_eq!(assemble(source).bytes(), words(&code));

    assemble("s_mov_b32 s0, N\nN = 1 << 32").assert_refused("does not fit in 32 bits");
    for source in ["s_movk_i32 s0, N\nN = 1", "v_add_f32 v0, v1, v2 clmp"] {
        assemble(source).assert_refused("or a defined symbol");
    }
}

#[test]
fn a_name_set_to_a_label_is_a_branch_target() {
    let source = "a: s_nop 0\nb = a + 4\ns_branch b\ns_branch .";
    let expected = [NOP, 0xbfa0_ffff, 0xbfa0_ffff];
    assert_eq!(assemble(source).bytes(), words(&expected));
}

#[test]
fn alignment_pads_with_no_ops_or_the_fill() {
    for (directive, expected) in [
        (".p2align 4", &[END, NOP, NOP, NOP][..]),
        (".p2align 3, 7", &[END, 0x0707_0707]),
        (".p2align 4,, 8", &[END]),
        (".p2align 2", &[END]),
        (".byte 1\n.p2align 4", &[END, 1, NOP, NOP]),
    ] {
        let outcome = assemble(format!("s_endpgm\n{directive}"));
        assert_eq!(outcome.bytes(), words(expected), "{directive}");
    }
}

#[test]
fn a_branch_reaches_as_far_as_its_field() {
    let forward = |words: usize| assemble(format!("s_branch a\n.zero 4 * {words}\na:"));
    assert_eq!(forward(32767).bytes()[..4], words(&[0xbfa0_7fff]));
    forward(32768).assert_refused("32768 words away");
    let backward = |words: usize| assemble(format!("a: .zero 4 * {words}\ns_branch a"));
    assert!(backward(32767).bytes().ends_with(&words(&[0xbfa0_8000])));
    backward(32768).assert_refused("-32769 words away");
}

#[test]
fn misused_symbols_are_refused() {
    for (source, cause) in [
        ("s_branch nowhere", "`nowhere` is not defined"),
        ("a:\na:", "`a` is already defined"),
        ("a:\na = 1", "`a` is already a label"),
        ("s_branch x\nx = 1", "must be set before it is used"),
        ("s_branch a\n.byte 0\na:", "whole number of words"),
        ("a: .long a", "raw code has no addresses"),
        ("a: .long a >> 32", "needs an address"),
        ("a: s_mov_b32 s0, a@abs32@lo", "raw code has no addresses"),
        ("a: s_branch a + 4", "<stdin>:1:"),
        ("s_mov_b32 s0, missing", "<stdin>:1:15"),
        (".long missing", "<stdin>:1:7"),
        ("1x: s_nop 0", "cannot start with a digit"),
        (".set x", "expected a name, a comma and a value"),
        (".set 1x, 2", "expected the name of a symbol"),
        (".text 1", "expected the end of the statement"),
    ] {
        assemble(source).assert_refused(cause);
    }
}

#[test]
fn all_errors_are_shown_in_order_under_their_lines() {
    let outcome = assemble("s_branch gone\r\ns_nop 0\r\n  .no_such_thing k\r\nv_nope v0\r\n");
    outcome.assert_refused("3 errors");
    let mut rest = outcome.stderr.as_str();
    for expected in [
        "<stdin>:1:10",
        "1 | s_branch gone\n  |          ^^^^\n",
        "unsupported directive `.no_such_thing`",
        "3 |   .no_such_thing k\n  |   ^^^^^^^^^^^^^^\n",
        "4 | v_nope v0\n  | ^^^^^^",
    ] {
        rest = rest.split_once(expected).expect(&outcome.stderr).1;
    }
}

#[test]
fn source_text_cannot_act_on_the_terminal() {
    let outcome = assemble("é\x1b[2J\u{9b}1m é\n.long é\u{202e}");
    outcome.assert_refused("2 errors");
    assert!(!outcome.stderr.contains(['\x1b', '\u{9b}', '\u{202e}']));
    let listing = run("asm - -t gfx1100", "s_nop /* \x1b[2J */ 0");
    assert!(!listing.text().contains('\x1b'));
}

#[test]
fn limits_are_refused_briefly() {
    let comment = |size: usize| format!("s_nop 0\n;{}\n", "x".repeat(size - 1));
    assert_eq!(assemble(comment(LINE_BYTES)).bytes(), words(&[NOP]));
    let nested = format!(".long {}1{}", "(".repeat(100_000), ")".repeat(100_000));
    for (source, cause) in [
        (comment(LINE_BYTES + 1), "over the limit"),
        (nested, "64"),
        (format!(".long {}x", "1, ".repeat(1000)), "<stdin>:1:3007"),
        (".p2align 17".into(), "limits of 0 to 16"),
        (".p2align -1".into(), "limits of 0 to 16"),
        (".zero 1 << 40".into(), "outside the limits"),
    ] {
        let outcome = assemble(source);
        outcome.assert_refused(cause);
        assert!(outcome.stderr.len() < 2000);
    }
}

#[test]
fn what_is_not_source_gets_one_message() {
    assemble("").assert_refused_in_one_line("the file is empty");
    assemble(words(&[NOP, END])).assert_refused_in_one_line("not text");
}

#[test]
fn the_listing_has_offsets_bytes_and_text() {
    let outcome = run("asm - -t gfx1100", "a:\ts_nop 0 ; x\ns_branch a");
    let expected = "\
00000000: 000080bf                  s_nop 0
00000004: feffa0bf                  s_branch a
";
    assert_eq!(outcome.text(), expected);
}

#[test]
fn only_a_good_run_replaces_the_output() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out");
    fs::write(&output, "s_nop 0").unwrap();
    run_in(&folder, "asm - -t gfx1100 -o out", "s_endpgm\nnope").assert_refused("1 error");
    run_in(&folder, "asm out -t gfx1100 -o ./out", "").assert_refused("replace the source");
    assert_eq!(fs::read(&output).unwrap(), b"s_nop 0");

    let outcome = run_in(&folder, "asm - -t gfx1100 -o out", "s_endpgm");
    assert_eq!(outcome.text(), "");
    assert_eq!(fs::read(&output).unwrap(), words(&[END]));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    run_in(&folder, "asm - -t gfx1100 -o no/out", "s_endpgm").assert_refused("cannot write no");
}

#[cfg(unix)]
#[test]
fn a_replaced_output_keeps_its_link_and_mode() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let real = folder.path().join("real");
    fs::write(&real, "old").unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o751)).unwrap();
    symlink(&real, folder.path().join("link")).unwrap();
    run_in(&folder, "asm - -t gfx1100 -o link", "s_endpgm").bytes();
    assert_eq!(fs::read(&real).unwrap(), words(&[END]));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o751);
}
