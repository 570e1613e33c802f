//! Batch mode.

use std::io::{BufRead, BufReader, Write};

use amdgpu_isa_cli::limits::LINE_BYTES;

use crate::run::{command, run};

/// Returns the output lines of a run in which some line fails. Each error message is shortened to `error`.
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
fn hex_is_read_as_people_paste_it() {
    let input = [
        "[0xff,0x00,0x80,0xbe,0x78,0x56,0x34,0x12]",
        "0xFF 0x0 0x80 0xbe 0x78 0x56 0x34 0x12",
        "{0xbe8000ff, 0X12345678}",
        r"\xff\x00\x80\xbe\x78\x56\x34\x12",
        "ff,00,80,be,78,56,34,12",
        "// 000000001000: BE8000FF 12345678",
    ];
    let text = "s_mov_b32 s0, 0x12345678";
    assert_eq!(run("disasm --lines -t gfx1100", input.join("\n")).text(), format!("{text}\n").repeat(input.len()));
    for line in input {
        assert!(run("explain -t gfx1100", line).text().starts_with(text), "{line}");
    }
    assert_eq!(run("disasm --lines -t gfx1100", "0x6000401").text(), "v_add_f32_e32 v0, s1, v2\n");
    let bad = "0x0401 0x0600\n0x\n0x12345678be8000ff\n[0x01,0x04,0x00,0x06\n0xbe8000fg";
    assert_eq!(answers("disasm --lines -t gfx1100", bad), ["error"; 5]);
}

#[test]
fn bare_words_need_their_option_and_say_so() {
    let (words, text) = ("BE8000FF 12345678", "s_mov_b32 s0, 0x12345678");
    assert_eq!(run("disasm --lines --words -t gfx1100", words).text(), format!("{text}\n"));
    assert!(run(&format!("explain --words -t gfx1100 {words}"), "").text().starts_with(text));
    assert_eq!(answers("disasm --lines --words -t gfx1100", "00 00 80 bf"), ["error"]);

    let hint = format!("as words, with --words, it is `{text}`");
    assert!(String::from_utf8(run("disasm --lines -t gfx1100", words).stdout).unwrap().contains(&hint));
    run(&format!("explain -t gfx1100 {words}"), "").assert_refused_in_one_line(&hint);
    // These digits also decode as bytes in memory order, so the hint is only a warning.
    assert!(run("explain -t gfx1100 0600040A", "").stderr.contains("it is `v_add_f32_e32 v0, s10, v2`"));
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
