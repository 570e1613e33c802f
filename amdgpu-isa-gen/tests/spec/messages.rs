//! Snapshots of the generator's messages. `messages/NAME.txt` lists mistakes, each followed by its message.
//!
//! A case is a line `=== what is wrong`, an overlay on the small spec, and a line `---`. The test adds `version = 1` as
//! the overlay's first line, or `version = 2` if the case starts with `=== version 2:`. With `=== file:` it adds
//! nothing, and with `=== spec:` the text is a whole spec instead of an overlay.

use std::fs;

use expect_test::{expect, expect_file};

use crate::{SMALL, layers, overlaid};

fn check(name: &str) {
    let path = format!("{}/tests/spec/messages/{name}.txt", env!("CARGO_MANIFEST_DIR"));
    let mut shown = Vec::new();
    for case in format!("\n{}", fs::read_to_string(&path).unwrap().replace("\r\n", "\n")).split("\n=== ").skip(1) {
        let (input, _) = case.split_once("\n---").unwrap();
        let (title, text) = input.split_once('\n').unwrap();
        let generator = match title.split_once(": ") {
            Some(("file", _)) => layers(&[SMALL, text]),
            Some(("spec", _)) => layers(&[text]),
            Some(("version 2", _)) => layers(&[SMALL, &format!("version = 2\n{text}")]),
            _ => overlaid(text),
        };
        shown.push(format!("=== {input}\n---\n{}\n", generator.check().expect_err(title)));
    }
    assert!(!shown.is_empty());
    expect_file![path].assert_eq(&shown.join("\n"));
}

macro_rules! snapshots {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            check(stringify!($name));
        }
    )*};
}

snapshots!(reading merging references instructions formats encodings operands symbols targets names rules sequences);
snapshots!(shorthands selectors overlaps spellings ranges incomplete idioms);

#[test]
fn an_entry_in_two_files_of_one_layer() {
    let mut generator = layers(&[SMALL]);
    generator.add_files(["a.toml", "b.toml"].map(|name| (name, "version = 1\nchips.gfx100.elf = 1"))).unwrap();
    expect![[r#"
        error: `gfx100` is defined twice
         --> b.toml:2:7
          |
        2 | chips.gfx100.elf = 1
          |       ^^^^^^
          |
         ::: a.toml:2:7
          |
        2 | chips.gfx100.elf = 1
          |       ------ first defined here
    "#]]
    .assert_eq(&format!("{}\n", generator.check().unwrap_err()));
}
