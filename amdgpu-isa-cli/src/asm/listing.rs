//! The hex listing of `asm`: each statement's offset, its bytes in memory order, and its text.

use std::fmt::Write as _;
use std::io::{self, BufWriter, Write};

use amdgpu_isa_files::source::{Assembly, Section};
use anyhow::Result;

use crate::escape::Inert;
use crate::hex;

/// Room for the longest instruction, so that only data takes more than one row.
const ROW_BYTES: usize = 32;
/// The column where the text starts, which leaves room for an instruction of three words.
const TEXT_COLUMN: usize = 36;

pub fn print(assembly: &Assembly) -> Result<()> {
    let mut output = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let sections: Vec<_> = assembly.sections().iter().filter(|section| !section.statements().is_empty()).collect();
    for section in &sections {
        if sections.len() > 1 || section.name() != ".text" {
            writeln!(output, "// section {}", Inert(section.name()))?;
        }
        print_section(section, &mut output)?;
    }
    Ok(output.flush()?)
}

fn print_section(section: &Section, output: &mut impl Write) -> Result<()> {
    let mut row = String::new();
    for statement in section.statements() {
        for (index, chunk) in section.bytes()[statement.range()].chunks(ROW_BYTES).enumerate() {
            row.clear();
            write!(row, "{:08x}: ", statement.range().start + index * ROW_BYTES)?;
            hex::push_bytes(&mut row, chunk.iter().copied());
            if index == 0 {
                let padding = TEXT_COLUMN.saturating_sub(row.len()).max(2);
                row.extend(std::iter::repeat_n(' ', padding));
                for word in statement.text().split_ascii_whitespace() {
                    write!(row, "{} ", Inert(word))?;
                }
                row.pop();
            }
            writeln!(output, "{row}")?;
        }
    }
    Ok(())
}
