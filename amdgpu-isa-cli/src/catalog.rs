//! `targets` and `opcodes`: print tables of the chips and instructions that the library supports.

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use amdgpu_isa::{Chip, Opcode, Target, WaveSize};
use anyhow::Result;

use crate::arguments::Targets;

/// The number of lanes in a target's waves.
pub fn lanes(target: Target) -> u32 {
    if target.wave_size() == WaveSize::Wave64 { 64 } else { 32 }
}

/// Prints a row per chip, or one chip with its features explained.
pub fn targets(arguments: &Targets) -> Result<ExitCode> {
    const HEADING: [&str; 5] = ["TARGET", "GENERATION", "WAVES", "ALIASES", "FEATURES"];
    let Some(target) = arguments.target else {
        let rows = Chip::ALL.iter().map(|&chip| target_row(Target::new(chip)));
        return print_table(HEADING, rows);
    };
    let [name, _, waves, aliases, _] = target_row(target);
    let title = target.chip().generation().title();
    let summary = format!("{name}: {title}; waves: {waves}; aliases: {aliases}");
    writeln!(io::stdout(), "{summary}\n")?;
    let features = target.features().map(|feature| [feature.name(), feature.description()].map(str::to_owned));
    print_table(["FEATURE", "MEANING"], features)
}

fn target_row(target: Target) -> [String; 5] {
    let chip = target.chip();
    let waves = [(WaveSize::Wave32, "32"), (WaveSize::Wave64, "64")]
        .into_iter()
        .filter_map(|(size, lanes)| target.with_wave_size(size).is_ok().then_some(lanes));
    [
        chip.name().to_owned(),
        chip.generation().name().to_owned(),
        list(waves),
        list(chip.aliases().iter().copied()),
        list(target.features().map(|feature| feature.name())),
    ]
}

/// Prints a row per operation of `target`, sorted by mnemonic.
pub fn opcodes(target: Target) -> Result<ExitCode> {
    let mut rows: Vec<[String; 3]> = Opcode::ALL
        .iter()
        .filter(|&&opcode| target.supports(opcode))
        .filter_map(|&opcode| {
            Some([
                target.mnemonic(opcode)?.to_owned(),
                opcode.name().to_owned(),
                list(target.forms(opcode).map(|form| form.name())),
            ])
        })
        .collect();
    rows.sort();
    print_table(["MNEMONIC", "BUILDER", "FORMS"], rows.into_iter())
}

/// Joins the items with commas, or returns `-` if there are none, so that `awk` always sees one field.
fn list<'a>(items: impl Iterator<Item = &'a str>) -> String {
    let items: Vec<&str> = items.collect();
    if items.is_empty() { "-".to_owned() } else { items.join(",") }
}

fn print_table<const COLUMNS: usize>(
    heading: [&str; COLUMNS],
    body: impl Iterator<Item = [String; COLUMNS]>,
) -> Result<ExitCode> {
    let mut rows = vec![heading.map(str::to_owned)];
    rows.extend(body);
    let widths: [usize; COLUMNS] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    let mut output = BufWriter::new(io::stdout().lock());
    for row in &rows {
        for (cell, width) in row[..COLUMNS - 1].iter().zip(widths) {
            write!(output, "{cell:width$}  ")?;
        }
        writeln!(output, "{}", row[COLUMNS - 1])?;
    }
    output.flush()?;
    Ok(ExitCode::SUCCESS)
}
