//! `disasm`: a first pass finds the branch targets and splits the code into pieces, and a second
//! prints the pieces in parallel.

mod listing;
mod plan;
mod recent;
mod sizes;
mod source;
mod step;
mod text;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::Result;
use rayon::prelude::*;

use self::listing::Listing;
use self::plan::Plan;
use crate::arguments::Disasm;
use crate::hex::Bare;
use crate::lines;
use crate::report::{self, counted};
use crate::scan::{self, Code};

/// Prints the listing of a file.
pub fn run(arguments: &Disasm) -> Result<ExitCode> {
    if arguments.lines {
        return lines::disassemble(arguments.selection.required_target(), Bare::new(arguments.words));
    } else if arguments.source {
        return source::run(arguments);
    }
    let mut output = io::stdout().lock();
    // The progress bar and the listing would garble each other on one terminal.
    let allow_progress_bar = !output.is_terminal();
    let mut listings = Vec::new();
    scan::run(std::slice::from_ref(&arguments.file), &arguments.selection, allow_progress_bar, &mut |codes| {
        // With one thread, use a single buffer, so that it stays in the CPU's cache from one piece to the next.
        let buffers = (rayon::current_num_threads() - 1) * 16 + 1;
        listings.resize_with(buffers, || Listing::new(arguments.exact, arguments.fill_unused));
        Ok(print(codes, &mut listings, &mut output)?)
    })?;
    output.flush()?;

    let undecodable: u64 = listings.iter().map(|listing| listing.undecodable).sum();
    if undecodable > 0 {
        let words = counted(undecodable, "undecodable word");
        report::warning(format_args!("{words} printed as .long"));
    }
    let inexact: u64 = listings.iter().map(|listing| listing.inexact).sum();
    if inexact > 0 {
        let instructions = counted(inexact, "instruction");
        report::warning(format_args!("{instructions} printed as .long, since the text would not give back the bytes"));
    }
    Ok(ExitCode::SUCCESS)
}

fn print(codes: &[Code], listings: &mut [Listing], output: &mut impl Write) -> io::Result<()> {
    let plans: Vec<Plan> = codes
        .par_iter()
        .flat_map_iter(|code| (0..code.sections.len()).map(move |index| Plan::new(code, index)))
        .collect();
    let pieces: Vec<_> = plans.iter().flat_map(|plan| plan.pieces.iter().map(move |piece| (plan, piece))).collect();
    for round in pieces.chunks(listings.len()) {
        let listings = &mut listings[..round.len()];
        listings.par_iter_mut().zip(round).for_each(|(listing, (plan, piece))| listing.replace_with(plan, piece));
        for listing in listings {
            output.write_all(listing.text())?;
        }
    }
    Ok(())
}
