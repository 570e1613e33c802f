//! Tests of `asm`'s options for source files: output formats, include paths and `--fix`.

use std::fs::{self, File};

use crate::fixtures::{END, NOP, words};
use crate::run::{command, run, run_in};

const KERNEL: &str = r#"
.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
.globl k
k: s_endpgm
.rodata
.amdhsa_kernel k
  .amdhsa_next_free_vgpr 1
  .amdhsa_next_free_sgpr 1
.end_amdhsa_kernel
"#;

fn kind_of(bytes: &[u8]) -> &str {
    match (bytes.starts_with(b"\x7fELF"), bytes.get(16)) {
        (true, Some(1)) => "obj",
        (true, Some(3)) => "hsaco",
        _ => "raw",
    }
}

#[test]
fn the_option_or_else_the_name_says_what_to_write() {
    let folder = tempfile::tempdir().unwrap();
    for (source, options, output, kind, warning) in [
        (KERNEL, "", "k.o", "obj", ""),
        (KERNEL, "", "k.HSACO", "hsaco", ""),
        (KERNEL, "", "k.co", "hsaco", ""),
        (KERNEL, "", "k.bin", "raw", "leaves out `.rodata`"),
        (KERNEL, "--emit hsaco", "k.o", "hsaco", ""),
        (KERNEL, "--emit raw", "k.hsaco", "raw", "gets raw bytes"),
        ("s_endpgm", "-t gfx1100", "k.o", "raw", "takes --emit obj"),
        ("s_endpgm", "-t gfx1100", "k.hsaco", "raw", "gets raw bytes"),
        ("s_endpgm", "-t gfx1100 --emit obj", "k", "obj", ""),
        (".globl f\nf: s_endpgm", "-t gfx1100", "k.o", "obj", ""),
        (".globl f\nf: s_endpgm", "-t gfx1100", "k", "raw", ""),
    ] {
        let outcome = run_in(&folder, &format!("asm - {options} -o {output}"), source);
        assert_eq!(outcome.text(), "");
        assert!(
            outcome.stderr.contains(warning) && outcome.stderr.is_empty() == warning.is_empty(),
            "{}",
            outcome.stderr
        );
        assert_eq!(kind_of(&fs::read(folder.path().join(output)).unwrap()), kind, "{options} {output}");
    }
    run("asm - -o -", KERNEL).assert_refused_in_one_line("add --emit");
    run("asm - -o -", "s_endpgm").assert_refused("no target was given");
}

#[test]
fn a_listing_names_its_sections() {
    let outcome = run("asm -", KERNEL);
    let lines: Vec<_> = outcome.text().lines().take(3).collect();
    assert_eq!(lines, ["// section .text", "00000000: 0000b0bf                  s_endpgm", "// section .rodata"]);
}

#[test]
fn included_files_and_symbols_come_from_the_options() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("src/k.s", ".include \"nops.inc\"\n.include \"end.inc\"\n.print \"done\""),
        ("src/end.inc", "s_endpgm"),
        ("src/nops.inc", ".err"),
        ("lib/nops.inc", ".rept N + M\ns_nop 0\n.endr"),
    ] {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let arguments = "asm src/k.s -t gfx1100 -Ilib --defsym N=0x3 --defsym=M=-1 -o";
    let outcome = run_in(&folder, &format!("{arguments} -"), "");
    assert_eq!((outcome.bytes(), &*outcome.stderr), (&*words(&[NOP, NOP, END]), "done\n"));
    assert_eq!(run_in(&folder, &format!("{arguments} out"), "").text(), "done\n");
    let outcome = run_in(&folder, "asm src/k.s -t gfx1100 -o out", "");
    assert!(
        outcome.status == Some(1) && outcome.stderr.contains("note: in the included file src"),
        "{}",
        outcome.stderr
    );
    assert_eq!(run("asm - -t gfx1100 --defsym N", "").status, Some(2));
}

#[test]
fn names_and_messages_cannot_act_on_the_terminal() {
    let source =
        ".section \"\x1b[2J\"\n.macro \"m\x1b\"\n.warning \"\x1b[1m\"\n.print \"\u{9b}\"\n.endm\n\"m\x1b\"\n.byte 1";
    let outcome = run("asm - -t gfx1100", source);
    assert!(outcome.stderr.contains("warning: ") && outcome.text().contains("// section "));
    assert!(![outcome.text(), &outcome.stderr].concat().contains(['\x1b', '\u{9b}']));
}

#[test]
fn a_long_chain_of_macros_is_cut_short() {
    let outcome = run("asm - -t gfx1100", ".macro m\nm\n.endm\nm");
    outcome.assert_refused("and in 248 more");
    assert!(outcome.stderr.len() < 2000);
}

#[test]
fn fix_mends_the_kind_that_it_is_asked_to() {
    let source = "ds_read_b32 v1, v0\nv_add_f32 v1, v1, v1\nv_mov_b32 v0, v1 row_shr:1\ns_endpgm";
    for (option, has_wait, has_nop) in
        [("", false, false), ("--fix", true, true), ("--fix=waits", true, false), ("--fix=hazards", false, true)]
    {
        let outcome = run(&format!("asm {option} - -t gfx900"), source);
        let listing = outcome.text();
        assert_eq!(
            (listing.contains("s_waitcnt lgkmcnt(0)"), listing.contains("s_nop 1")),
            (has_wait, has_nop),
            "{listing}"
        );
    }
}

#[test]
fn a_source_on_standard_input_is_not_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("k.s");
    fs::write(&path, "s_endpgm").unwrap();
    let redirected = command("asm - -t gfx1100 -o k.s").current_dir(&folder).stdin(File::open(&path).unwrap()).output();
    let appending = File::options().append(true).open(&path).unwrap();
    let appended = command("asm k.s -t gfx1100 -o -").current_dir(&folder).stdout(appending).output();
    for done in [redirected.unwrap(), appended.unwrap()] {
        assert_eq!(done.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&done.stderr).contains("would replace the source"));
    }
    assert_eq!(fs::read(&path).unwrap(), b"s_endpgm");
}

#[cfg(unix)]
#[test]
fn a_stream_that_is_named_as_a_file_is_added_to() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    fs::write(folder.path().join("k.s"), "s_endpgm").unwrap();
    for name in ["/dev/stdout", "/dev/fd/1", "/dev/stderr"] {
        fs::write(&log, "kept").unwrap();
        let open = || File::options().append(true).open(&log).unwrap();
        let mut command = command(&format!("asm k.s -t gfx1100 -o {name}"));
        assert!(command.current_dir(&folder).stdout(open()).stderr(open()).status().unwrap().success());
        assert_eq!(fs::read(&log).unwrap(), [b"kept".as_slice(), &words(&[END])].concat(), "{name}");
    }
}
