//! `census`: which instructions the kernels of some files use.

mod output;
mod tally;

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use amdgpu_isa::Chip;
use anyhow::Result;
use rayon::prelude::*;

use self::output::Report;
use self::tally::Tally;
use crate::arguments::Census;
use crate::report::{self, counted};
use crate::scan;

/// Prints the census of some files.
pub fn run(arguments: &Census) -> Result<ExitCode> {
    // With `--by-target` the key is the chip's index in `Chip::ALL`, which orders the reports. Otherwise it is `None`.
    let mut groups: BTreeMap<Option<usize>, Tally> = BTreeMap::new();
    scan::run(&arguments.files, &arguments.selection, true, &mut |codes| {
        let tallies: Vec<Tally> =
            codes.par_iter().with_max_len(1).map(|code| Tally::of(code, arguments.forms)).collect();
        for (code, tally) in codes.iter().zip(tallies) {
            let chip = Chip::ALL.iter().position(|&chip| chip == code.target.chip());
            let group = chip.filter(|_| arguments.by_target);
            groups.entry(group).or_default().merge(tally);
        }
        Ok(())
    })?;

    let reports: Vec<Report> =
        groups.iter().map(|(group, tally)| Report::new(group.map(|index| Chip::ALL[index]), tally)).collect();
    let mut output = BufWriter::new(io::stdout().lock());
    if arguments.json {
        output::write_json(&mut output, &reports, arguments.by_target)?;
    } else {
        output::write_text(&mut output, &reports, arguments.counts)?;
    }
    output.flush()?;

    if let Some(first) = groups.values().find_map(|t| t.first_undecodable.as_ref()) {
        let count = groups.values().map(|tally| tally.undecodable_words).sum();
        let words = counted(count, "undecodable word");
        report::warning(format_args!("{words} inside functions; one is in {first}"));
    }
    Ok(ExitCode::SUCCESS)
}
