//! Batch mode.

use std::io::{BufRead, BufReader, Write};

use amdgpu_isa_cli::limits::LINE_BYTES;

use crate::run::{command, run};

/// The answers of a run in which some line fails, with each reason cut off.
#[track_caller]
fn answers(arguments: &str, input: impl AsRef<[u8]>) -> Vec<String> {
    let outcome = run(arguments, input);
    assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(1), ""));
    let text = String::from_utf8(outcome.stdout).unwrap();
    assert!(!text.contains(['\x1b', '\r', '\u{2028}']));
    let cut = |line: &str| match line.strip_prefix("error: ") {
        Some(reason) if !reason.is_empty() => "error".to_owned(),
        _ => line.to_owned(),
    };
    text.lines().map(cut).collect()
}

#[test]
fn asm_answers_every_line() {
    let input = "v_add_f32 v0, s1, v2\r\n\nno\x1b[2J\r\u{2028}pe\n\ts_mov_b32 s0, 0x12345678 ; é";
    assert_eq!(answers("asm --lines --target gfx1100", input), ["01040006", "error", "error", "ff0080be78563412"]);
}

#[test]
fn disasm_takes_exactly_one_instruction() {
    let input = b"0000B0BF\r\n0000b0bf0000b0bf\nff0080be\n0000b0b\n\xff\n\n00 00 80 bf\nffffffff\n";
    let mut expected = ["error"; 8];
    (expected[0], expected[6]) = ("s_endpgm", "s_nop 0");
    assert_eq!(answers("disasm --lines --mcpu gfx1100", input), expected);
}

#[test]
fn wave64_changes_the_lane_mask() {
    let text = |flag| run(&format!("disasm --lines -t gfx1100 {flag}"), "0003947c");
    assert_eq!(text("").text(), "v_cmp_eq_u32_e32 vcc_lo, v0, v1\n");
    assert_eq!(text("--wave64").text(), "v_cmp_eq_u32_e32 vcc, v0, v1\n");
}

#[test]
fn a_line_over_the_limit_costs_one_answer() {
    let line = |size: usize| format!("s_endpgm{}\n", " ".repeat(size - 8));
    let input = [LINE_BYTES, LINE_BYTES + 1, 2 * LINE_BYTES, 8].map(line);
    assert_eq!(answers("asm --lines -t gfx1100", input.concat()), ["0000b0bf", "error", "error", "0000b0bf"]);
}

#[test]
fn no_lines_get_no_answers() {
    assert_eq!(run("asm --lines -t gfx1100", "").text(), "");
}

#[test]
fn an_answer_comes_before_the_next_line() {
    let mut child = command("asm --lines -t gfx1100").spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap()).lines();
    for (text, hex) in [("s_endpgm", "0000b0bf"), ("s_nop 0", "000080bf")] {
        writeln!(input, "{text}").unwrap();
        assert_eq!(output.next().unwrap().unwrap(), hex);
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}
