//! Help, exit statuses, pipes and the listing commands.

use crate::fixtures::{NOP, words};
use crate::run::{command, finish, run};

#[test]
fn every_command_has_help_with_examples() {
    for name in ["", "asm", "disasm", "info", "extract", "census", "targets", "opcodes"] {
        let help = run(&format!("{name} --help"), "");
        let example = format!("Examples:\n  amdgpu-isa {name}");
        assert!(help.text().contains(&example), "{name}");
    }
    let version = concat!("amdgpu-isa ", env!("CARGO_PKG_VERSION"), "\n");
    assert_eq!(run("--version", "").text(), version);
}

#[test]
fn bad_usage_has_its_own_status() {
    for arguments in [
        "",
        "disasm",
        "census",
        "opcodes",
        "asm --target gfx900",
        "asm - --target gfx9999",
        "asm - --target gfx1250 --wave64",
        "asm --lines --target gfx900 -o out",
        "disasm --lines",
        "disasm file --lines --target gfx900",
        "disasm - --raw",
        "disasm - --words",
        "disasm - --threads 0",
    ] {
        let outcome = run(arguments, "");
        assert_eq!(outcome.status, Some(2), "{arguments}");
        assert!(!outcome.stderr.is_empty() && !outcome.stderr.contains('\x1b'));
    }
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let code = words(&[NOP; 1000]);
    for (arguments, input) in [
        ("disasm - -t gfx900", &code[..]),
        ("disasm --lines -t gfx900", b"000080bf\n"),
        ("asm - -t gfx900", b"s_nop 0"),
        ("asm - -t gfx900 -o -", b"s_nop 0"),
        ("census - -t gfx900", &code),
        ("census - -t gfx900 --json", &code),
        ("targets", b""),
        ("opcodes -t gfx900", b""),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let outcome = finish(command(arguments).stdout(writer).spawn().unwrap(), input);
        let ending = (outcome.status, outcome.stderr.as_str());
        assert_eq!(ending, (Some(0), ""), "{arguments}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let full = std::fs::File::options().write(true).open("/dev/full");
    let mut command = command("disasm - -t gfx900");
    let child = command.stdout(full.unwrap()).spawn().unwrap();
    finish(child, &words(&[NOP])).assert_refused_in_one_line("os error 28");
}

/// The fields of the row that starts with `name`.
fn row(arguments: &str, name: &str) -> Option<Vec<String>> {
    let outcome = run(arguments, "");
    let lines = outcome.text().lines();
    lines
        .map(|line| Vec::from_iter(line.split_whitespace().map(str::to_owned)))
        .find(|fields| fields.first().is_some_and(|first| first == name))
}

#[test]
fn targets_lists_chips_and_features() {
    let fiji = row("targets", "gfx803").unwrap();
    assert_eq!(fiji[1..3], ["gfx8", "64"]);
    assert!(fiji[3].contains("fiji") && fiji[4].contains("HasSDWA"));
    assert_eq!(row("targets", "gfx1100").unwrap()[2], "32,64");
    assert!(row("targets -t gfx1100", "HasVOPD").unwrap().len() > 1);
    assert_eq!(row("targets -t fiji", "HasVOPD"), None);
}

#[test]
fn opcodes_lists_what_one_chip_has() {
    let old = row("opcodes -t gfx900", "global_load_dword").unwrap();
    let new = row("opcodes -t gfx1100", "global_load_b32").unwrap();
    assert_eq!(old[1], new[1]);
    assert_eq!(row("opcodes -t gfx803", "global_load_dword"), None);
    let forms = &row("opcodes -t gfx900", "v_add_f32").unwrap()[2];
    assert!(forms.to_lowercase().contains("sdwa"), "{forms}");
}
