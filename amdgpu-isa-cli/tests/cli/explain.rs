//! `explain`, readable and as JSON.

use serde_json::{Value, json};

use crate::run::run;

#[track_caller]
fn object(target: &str, line: &str) -> Value {
    serde_json::from_str(run(&format!("explain --lines --target {target}"), line).text()).unwrap()
}

const ADD: &str = "\
v_add_f32_e32 v0, s1, v2
01040006: 4 bytes in the e32 form, on gfx1100 in wave32

word 0  00000110000000000000010000000001            0x06000401
    31  0...............................  encoding  0x0
 30:25  .000011.........................  op        0x3
 24:17  .......00000000.................  vdst      0x0         v0
  16:9  ...............00000010.........  src1      0x2         v2
   8:0  .......................000000001  src0      0x1         s1

";

const ADD_FACTS: &str = "
builder   v_add_f32
unit      vector
flags     Commutable
requires  -
reads     s1, v2, exec_lo, mode
writes    v0
counters  -
commuted  v_add_f32_e64 v0, v2, s1
";

#[test]
fn text_and_bytes_give_the_same_diagram_and_facts() {
    let text = run("explain --target gfx1100 v_add_f32 v0, s1, v2", "");
    assert!(text.text().starts_with(ADD) && text.text().ends_with(ADD_FACTS), "{}", text.text());
    assert_eq!(run("explain --target gfx1100 01040006", "").text(), text.text());
    assert_eq!(run("explain 01 04 00 06 --target gfx1100", "").text(), text.text());
    assert_eq!(run("explain --target gfx1100", "\tv_add_f32 v0, s1, v2 ; sum\r\n").text().trim(), text.text().trim());
}

#[test]
fn an_object_has_the_promised_keys() {
    let line = "v_addc_co_u32_dpp v1, vcc, v2, v3, vcc row_shl:1 row_mask:0xf bank_mask:0xf bound_ctrl:1";
    let explained = object("gfx900", line);
    assert_eq!(explained["text"], line);
    assert_eq!(explained["bytes"], "fa060238020109ff");
    assert_eq!(explained["size"], 8);
    assert_eq!(explained["flags"], json!(["Convergent"]));
    assert_eq!(explained["requires"], json!(["HasDPP"]));
    assert_eq!(explained["defs"], json!(["v1", "vcc"]));
    assert_eq!(explained["uses"], json!(["v2", "v3", "vcc", "exec"]));
    assert_eq!(explained["operands"][1], json!({ "name": "sdst", "role": "def", "type": "b32", "value": "vcc" }));
    assert_eq!(explained, object("gfx900", "FA060238020109FF"));
}

#[test]
fn the_wave_size_decides_the_lane_masks() {
    assert_eq!(object("gfx1030", "s_cbranch_vccz 3")["uses"], json!(["vcc_lo"]));
    assert_eq!(object("gfx1030 --wave64", "s_cbranch_vccz 3")["uses"], json!(["vcc"]));
}

#[test]
fn a_branch_gives_its_distance() {
    assert_eq!(object("gfx900", "s_branch -3")["branch"], -8);
    assert!(run("explain --target gfx900 s_branch 2", "").text().contains("+12 bytes from this instruction"));
}

#[test]
fn only_bytes_leave_an_image_address_uncertain() {
    let text = object("gfx900", "image_load v0, v4, s[8:15] dmask:0x1");
    assert_eq!(text["uncertainty"], Value::Null);
    assert_eq!(object("gfx900", text["bytes"].as_str().unwrap())["uncertainty"], "image_address");
}

#[test]
fn each_entry_of_an_address_list_has_a_row() {
    let outcome = run("explain --target gfx1030 image_load v0, [v4, v7], s[8:15] dmask:1 dim:2D", "");
    let words = |line: &str| line.split_whitespace().skip(2).collect::<Vec<_>>().join(" ");
    let rows: Vec<String> = outcome.text().lines().map(words).filter(|row| row.starts_with("vaddr")).collect();
    assert_eq!(rows, ["vaddr 0x4 v4", "vaddr 0x7 v7"]);
}

#[test]
fn ignored_bits_are_shown_as_given() {
    // `v_add_f32_e64 v0, v1, v2` with 0x80 for its unused third source.
    let explained = object("gfx1100", "000003d501050202");
    assert_eq!(explained["bytes"], "000003d501050202");
    let unused = json!({ "name": "unused", "low": 50, "width": 9, "value": 0x80 });
    assert!(explained["fields"].as_array().unwrap().contains(&unused), "{explained}");
}

#[test]
fn every_line_gets_one_answer() {
    let outcome = run("explain --lines --target gfx900", "s_nop 0\n\nv_nope\n0000\n0x01\n000001d104040000\ns_endpgm");
    assert_eq!(outcome.status, Some(1));
    let text = String::from_utf8(outcome.stdout).unwrap();
    let starts: Vec<&str> = text.lines().map(|line| &line[..7]).collect();
    assert_eq!(starts, ["{\"text\"", "error: ", "error: ", "error: ", "error: ", "error: ", "{\"text\""]);
    assert!(text.contains("`v_add_f32_e64 v0, s4, s2` is not legal: src1: s2 is a second scalar source"), "{text}");
}

#[test]
fn a_bad_instruction_is_refused() {
    run("explain --target gfx900 v_add_f32 v0, s4, s5", "").assert_refused_in_one_line("second scalar source");
    run("explain --target gfx1100 0104000600000000", "").assert_refused_in_one_line("after 4 of the 8 bytes");
    assert_eq!(run("explain --lines --target gfx900 s_nop", "").status, Some(2));
}
