//! Texts that people write and no disassembler prints.

mod memory;
mod vector;

use super::assemble;

const REFUSED: &str = "refused";

fn check(rows: &[(&str, &str, &str)]) {
    for &(chip, text, expected) in rows {
        let got = assemble(chip.parse().unwrap(), text);
        assert_eq!(got.as_deref().unwrap_or(REFUSED), expected, "{chip}: {text}: {got:?}");
    }
}
