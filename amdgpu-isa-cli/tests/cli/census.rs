//! `census`.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::run::{run, run_in};

/// `v_add_f32_e64 v0, s1, v2` on gfx1100.
const LONG_ADD: [u32; 2] = [0xd503_0000, 0x0002_0401];

fn three_kernels() -> Vec<u8> {
    CodeObject::linked(GFX1100)
        .kernel("a", 32, &[ADD, ADD, END])
        .padding(&[INVALID, NOP])
        .kernel("b", 32, &[LONG_ADD[0], LONG_ADD[1], END])
        .function("callee", &[COMPARE])
        .kernel("c", 32, &[END])
        .build()
}

#[test]
fn mnemonics_are_ranked_by_the_share_of_kernels() {
    let expected = "\
# Instructions seen (3 kernels examined, 4 unique instructions)

s_endpgm     100.00%
v_add_f32    66.67%
v_cmp_eq_u32 0.00%
";
    let outcome = run("census -", three_kernels());
    assert_eq!((outcome.text(), outcome.stderr.as_str()), (expected, ""));
}

#[test]
fn counts_and_forms() {
    let outcome = run("census - --counts --forms -k a -k b", three_kernels());
    let expected = "\
s_endpgm      100.00%          2
v_add_f32_e32 50.00%           2
v_add_f32_e64 50.00%           1
";
    assert_eq!(outcome.text().split_once("\n\n").unwrap().1, expected);
}

#[test]
fn both_halves_of_a_dual_instruction_count() {
    let outcome = run("census - -t gfx1100", words(&[0xca08_0101, 0x702]));
    let expected = "v_dual_add_f32 100.00%\nv_dual_mov_b32 100.00%\n";
    assert_eq!(outcome.text().split_once("\n\n").unwrap().1, expected);
}

#[test]
fn json_reports_each_target_of_several_files() {
    let folder = tempfile::tempdir().unwrap();
    let old = CodeObject::linked(GFX900).kernel("k", 64, &[NOP, INVALID, NOP]);
    std::fs::write(folder.path().join("old"), old.build()).unwrap();
    let census = |options: &str| {
        let arguments = format!("census - old old {options}");
        run_in(&folder, &arguments, three_kernels())
    };

    let outcome = census("--json --by-target");
    let reports: Value = serde_json::from_slice(outcome.bytes()).unwrap();
    let gfx900 = json!({
        "target": "gfx900", "kernels": 2, "other_functions": 0,
        "instructions": 4, "unique_instructions": 1, "undecodable_words": 2,
        "mnemonics": [{ "mnemonic": "s_nop", "kernels": 2, "percent": 100.0, "count": 4 }],
    });
    assert_eq!(reports[0], gfx900);
    assert_eq!(reports[1]["target"], "gfx1100");
    assert_eq!(reports[1]["other_functions"], 1);
    let warning = "2 undecodable words inside functions; one is in old, at address 0x1004";
    assert_eq!(outcome.stderr, format!("warning: {warning}\n"));

    let total: Value = serde_json::from_slice(census("--json").bytes()).unwrap();
    assert_eq!(total["kernels"], 5);
    assert_eq!(total["unique_instructions"], 5);
    let heading = "\n\n# Instructions seen on gfx1100 (3 kernels examined";
    assert!(census("--by-target").text().contains(heading));
}
