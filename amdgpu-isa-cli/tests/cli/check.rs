//! Tests of `check`. The expected remedies are the instructions that LLVM 22's passes insert.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::run::{Outcome, run};

/// `global_load_b32 v2, v0, s[0:1]`, whose result [`ADD`] reads.
const LOAD: [u32; 2] = [0xdc52_0000, 0x0200_0000];
/// `s_waitcnt vmcnt(0)`
const WAIT: u32 = 0xbf89_03f7;
/// `s_setpc_b64 s[30:31]`
const RETURN: u32 = 0xbe80_481e;
const FAULTY: &[u32] = &[LOAD[0], LOAD[1], ADD, END];
const SOUND: &[u32] = &[LOAD[0], LOAD[1], WAIT, ADD, END];

#[track_caller]
fn findings(outcome: &Outcome) -> &str {
    assert_eq!(outcome.status, Some(3), "{}", outcome.stderr);
    str::from_utf8(&outcome.stdout).unwrap()
}

fn rules(outcome: &Outcome) -> Vec<String> {
    let report: Value = serde_json::from_slice(&outcome.stdout).unwrap();
    report["findings"].as_array().unwrap().iter().map(|it| it["rule"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_finding_in_source_shows_both_lines() {
    let source = "v_mov_b32 v0, v1\r\n\r\n\tv_mov_b32_dpp v2, v0 row_shr:1 ; shift\r\ns_endpgm\r\n";
    let expected = "\
error[dpp_source]: DPP reads a VGPR too soon after it is written
 --> <stdin>:3:2 in .text for gfx900
  |
1 | v_mov_b32 v0, v1
  | ---------------- after this
3 | v_mov_b32_dpp v2, v0 row_shr:1
  | ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ on v0
  = help: insert `s_nop 1` before it

      1 error   dpp_source
1 error, 0 places that cannot be followed, 0 warnings
";
    assert_eq!(findings(&run("check - --target gfx900", source)), expected);
    let mended = run("asm - --target gfx900 --fix -o -", source);
    assert_eq!(run("check - --target gfx900 --raw", mended.bytes()).text(), "");
}

#[test]
fn json_names_the_kernel_both_instructions_and_the_remedy() {
    let object = CodeObject::linked(GFX1100).kernel("sound", 32, SOUND).kernel("faulty", 64, FAULTY).build();
    let report: Value = serde_json::from_str(findings(&run("check - --json", &object))).unwrap();
    assert_eq!((&report["errors"], &report["clean"]), (&json!(1), &json!(false)));
    let finding = &report["findings"][0];
    for (key, value) in [
        ("rule", json!("plain_load_result")),
        ("function", json!("faulty")),
        ("wave_size", json!(64)),
        ("offset", json!(28)),
        ("instruction", json!("v_add_f32_e32 v0, s1, v2")),
        ("register", json!("v2")),
        ("remedy", json!(["s_waitcnt vmcnt(0)"])),
        ("placement", json!("before")),
    ] {
        assert_eq!(finding[key], value, "{key}");
    }
    assert_eq!(finding["earlier"]["instruction"], "global_load_b32 v2, v0, s[0:1]");

    let report: Value = serde_json::from_slice(run("check - --json --kernel sound", &object).bytes()).unwrap();
    assert_eq!(report, json!({"findings": [], "errors": 0, "unknown": 0, "warnings": 0, "clean": true}));
}

#[test]
fn every_member_of_a_container_is_checked() {
    let [sound, faulty] = [SOUND, FAULTY].map(|code| CodeObject::linked(GFX1100).kernel("k", 32, code).build());
    let outcome = run("check -", archive(&[("sound.o", &sound), ("faulty.o", &faulty)]));
    assert!(findings(&outcome).contains("faulty.o") && !findings(&outcome).contains("sound.o"));
}

#[test]
fn a_function_keeps_the_calling_convention_and_raw_code_cannot_jump_by_register() {
    let object = CodeObject::linked(GFX1100).function("f", &[ADD, RETURN]).build();
    assert_eq!(rules(&run("check - --json", object)), ["function_start"]);
    let outcome = run("check - --json --target gfx1100", words(&[ADD, RETURN]));
    assert_eq!((outcome.status, rules(&outcome)), (Some(3), vec!["indirect_jump".into()]));
}

#[test]
fn only_keeps_one_kind() {
    assert_eq!(run("check - --target gfx1100 --only hazards", words(FAULTY)).text(), "");
    assert_eq!(rules(&run("check - --target gfx1100 --only waits --json", words(FAULTY))), ["plain_load_result"]);
}

#[test]
fn flat_accesses_may_go_to_lds_unless_the_caller_says_otherwise() {
    let source = "flat_load_dword v2, v[0:1]\ns_waitcnt vmcnt(0)\nv_mov_b32 v3, v2\n";
    assert!(findings(&run("check - --target gfx803", source)).contains("lgkmcnt(0)"));
    assert_eq!(run("check - --target gfx803 --assume flat-is-global", source).text(), "");
    let assemble = |options: &str| run(&format!("asm - --target gfx803 -o - {options}"), source).bytes().to_vec();
    assert_eq!(assemble("--fix --assume flat-is-global"), assemble(""));
    assert_ne!(assemble("--fix"), assemble(""));
}

#[test]
fn warnings_leave_the_status_at_zero_and_only_a_few_are_shown() {
    let source = "buffer_store_dwordx4 v[0:3], off, s[0:3], s4\nv_mov_b32 v0, 0\n".repeat(5);
    let shown = |options: &str| {
        let outcome = run(&format!("check - --target gfx942 {options}"), &source);
        outcome.text().matches("warning[wide_store_with_offset]").count()
    };
    assert_eq!((shown(""), shown("--all-warnings")), (3, 5));
}

#[test]
fn source_that_does_not_assemble_has_no_verdict() {
    run("check - --target gfx900", "v_mov_b32 v0\n").assert_refused("<stdin>:1");
}

#[test]
fn kernel_selects_a_function_of_a_source() {
    let source = ".type bad,@function\nbad: s_endpgm\n.type good,@function\ngood: s_waitcnt 0\ns_endpgm\n";
    assert!(findings(&run("check - --target gfx900 --kernel bad", source)).contains("function_start"));
    assert_eq!(run("check - --target gfx900 --kernel good", source).text(), "");
    run("check - --target gfx900 --kernel other", source).assert_refused("no function is named `other`");
    assert!(!run("check - --target gfx900 --kernel bad", "bad: v_mov_b32 v0\n").stderr.contains("no function"));
}
