//! The commands `check`, `emit` and `diff`.

use std::{fs, process::Command};

use expect_test::expect;
use tempfile::TempDir;

use crate::SMALL;

/// Runs the binary in a new folder with `spec/` and `overlay/`. Returns the folder, and the exit status and output.
fn run(overlay: &str, arguments: &str) -> (TempDir, String) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("spec", SMALL), ("overlay", &format!("version = 1\n{overlay}\n"))] {
        fs::create_dir(folder.path().join(name)).unwrap();
        fs::write(folder.path().join(name).join("a.toml"), text).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_amdgpu-isa-gen"));
    let output = command.args(arguments.split(' ')).current_dir(&folder).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (folder, format!("status {}\n{stdout}-- stderr\n{stderr}", output.status.code().unwrap()))
}

#[test]
fn check_is_silent_on_success_and_fails_on_a_warning() {
    assert_eq!(run("", "check spec overlay").1, "status 0\n-- stderr\n");
    expect![[r#"
        status 1
        -- stderr
        warning: the flag `Idle` is never used
         --> overlay/a.toml:2:7
          |
        2 | flags.Idle = 'Unused.'
          |       ^^^^
    "#]]
    .assert_eq(&run("flags.Idle = 'Unused.'", "check spec overlay").1);
}

#[test]
fn check_can_list_the_forms_that_miss_the_core() {
    assert_eq!(run("", "check --core spec").1, "status 0\n-- stderr\n");
    assert_eq!(
        run("encodings.long.rules = 'open_list'", "check --core spec overlay").1,
        "status 0\nthe e64 form has a rule across operands:\n  v_sqrt on gfx2\n-- stderr\n"
    );
}

#[test]
fn emit_writes_files_only_on_success() {
    let (folder, shown) = run("", "emit spec overlay out");
    assert_eq!(shown, "status 0\n-- stderr\n");
    assert!(fs::read_to_string(folder.path().join("out/ops.rs")).unwrap().contains("pub const fn s_add("));
    let (folder, shown) = run("chips.gfx100.elf = true", "emit spec overlay out");
    assert!(shown.starts_with("status 1\n-- stderr\nerror: ") && !folder.path().join("out").exists(), "{shown}");
}

#[test]
fn diff_lists_changes_by_chip() {
    assert_eq!(run("", "diff spec spec").1, "status 0\n-- stderr\n");
    let overlay = "chips.gfx201 = { like = 'gfx200', elf = 0x21 }
        encodings.long.modifiers = '-omod'
        [instructions.scalar]
        s_neg = { signature = 'unary', op = 9, requires = 'HasMul' }
        s_add = { op.gfx2 = 8, name.gfx2 = 's_plus' }
        s_not.op = { gfx1 = false, gfx2 = 3 }";
    expect![[r#"
        status 0
        gfx100
          removed     s_not

        gfx101
          added       s_neg
          removed     s_not

        gfx200
          re-encoded  s_add: opcode 0x1 is now 0x8
          respelled   s_add: s_add is now s_plus
          added       s_neg
          added       s_not
          re-encoded  v_sqrt: e64 has other modifiers

        gfx201
          new chip, with 6 instructions
        -- stderr
    "#]]
    .assert_eq(&run(overlay, "diff spec spec overlay").1);
}

#[test]
fn misuse_is_explained() {
    assert!(run("", "emit spec").1.starts_with("status 2\n-- stderr\nUsage: "));
    assert!(run("", "--help").1.starts_with("status 0\nUsage: "));
    assert!(run("", "check missing").1.starts_with("status 1\n-- stderr\nerror: missing: cannot read the folder"));
    assert!(run("", "check overlay").1.contains("an overlay goes after the spec that it corrects"));
}
