//! A census as text or as JSON.

use std::cmp::Reverse;
use std::io::{self, Write};

use amdgpu_isa::Chip;
use serde::Serialize;

use super::tally::Tally;

/// The census of one chip, or of all together.
#[derive(Serialize)]
pub struct Report<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<&'static str>,
    kernels: u64,
    other_functions: u64,
    instructions: u64,
    unique_instructions: u64,
    undecodable_words: u64,
    mnemonics: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    mnemonic: &'a str,
    kernels: u64,
    percent: f64,
    count: u64,
}

impl<'a> Report<'a> {
    /// Builds a report from a tally. Mnemonics are sorted by how many kernels use them, most first, and then by name.
    pub fn new(chip: Option<Chip>, tally: &'a Tally) -> Self {
        let rows = tally.mnemonics.iter().map(|(mnemonic, usage)| Row {
            mnemonic,
            kernels: usage.kernels,
            percent: 100.0 * usage.kernels as f64 / tally.kernels.max(1) as f64,
            count: usage.occurrences,
        });
        let mut mnemonics: Vec<Row> = rows.collect();
        mnemonics.sort_by_key(|row| (Reverse(row.kernels), row.mnemonic));
        Self {
            target: chip.map(|chip| chip.name()),
            kernels: tally.kernels,
            other_functions: tally.other_functions,
            instructions: tally.instructions,
            unique_instructions: tally.unique_instructions(),
            undecodable_words: tally.undecodable_words,
            mnemonics,
        }
    }
}

/// Writes a heading and a table for each report.
pub fn write_text(output: &mut impl Write, reports: &[Report], counts: bool) -> io::Result<()> {
    for (index, report) in reports.iter().enumerate() {
        if index > 0 {
            writeln!(output)?;
        }
        let on = report.target.map(|name| format!(" on {name}"));
        writeln!(
            output,
            "# Instructions seen{} ({} kernels examined, {} unique instructions)\n",
            on.unwrap_or_default(),
            report.kernels,
            report.unique_instructions
        )?;
        let rows = &report.mnemonics;
        let width = rows.iter().map(|row| row.mnemonic.len()).fold(8, usize::max);
        for row in rows {
            let (mnemonic, percent) = (row.mnemonic, format!("{:.2}%", row.percent));
            if counts {
                writeln!(output, "{mnemonic:width$} {percent:7} {:>10}", row.count)?;
            } else {
                writeln!(output, "{mnemonic:width$} {percent}")?;
            }
        }
    }
    Ok(())
}

/// Writes an array of reports if `by_target`, and otherwise the single report.
pub fn write_json(output: &mut impl Write, reports: &[Report], by_target: bool) -> io::Result<()> {
    match reports {
        [report] if !by_target => serde_json::to_writer_pretty(&mut *output, report)?,
        _ => serde_json::to_writer_pretty(&mut *output, reports)?,
    }
    writeln!(output)
}
