//! The generated code is the same however the spec is formatted or saved.

use std::fs;

use amdgpu_isa_gen::Generator;
use toml::{Table, Value};

use crate::{SMALL, assert_same, generate, layers, real_files};

/// Writes a value with every table inline and the keys in reverse order.
fn inline(value: &Value) -> String {
    match value {
        Value::Table(table) => format!("{{ {} }}", pairs(table).join(", ")),
        Value::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        plain => plain.to_string(),
    }
}

fn pairs(table: &Table) -> Vec<String> {
    table.iter().rev().map(|(key, value)| format!("{key:?} = {}", inline(value))).collect()
}

fn with_inline_tables(text: &str) -> String {
    pairs(&text.parse().unwrap()).join("\n")
}

fn with_headings(text: &str) -> String {
    text.parse::<Table>().unwrap().to_string()
}

fn as_notepad_saves_it(text: &str) -> String {
    format!("\u{feff}# Größe, 指令 🙂\n\n{}", text.replace(" = ", "\t=\t")).replace('\n', "\r\n")
}

const STYLES: [fn(&str) -> String; 3] = [with_inline_tables, with_headings, as_notepad_saves_it];

#[test]
fn each_style_gives_the_same_output() {
    let expected = generate(&layers(&[SMALL]));
    for style in STYLES {
        assert_ne!(style(SMALL), SMALL);
        assert_same(&generate(&layers(&[&style(SMALL)])), &expected);
    }
}

/// This also catches any dependence on hash order, since each run's hash maps have different seeds.
#[test]
fn the_real_spec_gives_the_same_bytes_twice_whatever_its_style() {
    let (mut plain, mut restyled) = (Generator::new(), Generator::new());
    plain.add_files(real_files()).unwrap();
    let files = real_files().into_iter().rev().zip(STYLES.iter().cycle());
    restyled.add_files(files.map(|((name, text), style)| (name, style(&text)))).unwrap();
    let output = generate(&plain);
    assert_eq!(output.warnings(), None);
    assert_same(&generate(&restyled), &output);
}

#[test]
fn a_list_may_be_an_array_or_a_string_on_several_lines() {
    let with = |list: &str| generate(&layers(&[&SMALL.replace("\"sgpr vcc m0\"", list)]));
    let expected = with("'sgpr vcc'");
    assert_ne!(expected, with("'sgpr vcc m0'"));
    assert_same(&with("['sgpr', 'vcc']"), &expected);
    assert_same(&with("'''\r\n\tsgpr\r\n\tvcc\r\n'''"), &expected);
}

#[test]
fn an_error_has_the_same_place_with_crlf_and_a_byte_order_mark() {
    let text = SMALL.replace("\"HasMul\", name", "\"HasMull\", name");
    let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(layers(&[&saved]).check().unwrap_err(), layers(&[&text]).check().unwrap_err());
}

#[test]
fn a_folder_may_have_hidden_files_other_files_and_capitals() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("SMALL.TOML", SMALL), ("._small.toml", "\0"), ("small.toml~", "["), ("README.md", "[")] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let mut generator = Generator::new();
    generator.add_folder(folder.path()).unwrap();
    generator.check().unwrap();
}
