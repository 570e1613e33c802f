//! `check`: finds missing waits and hazards in machine code or assembly source.

pub mod arguments;
mod json;
mod located;
mod objects;
mod output;
mod readable;
mod sources;

use std::cell::{Cell, RefCell};
use std::process::ExitCode;

use anyhow::Result;
use rayon::prelude::*;

use self::arguments::Check;
use self::output::Output;
use crate::filter::NameFilter;
use crate::{BAD_INPUT, scan};

/// The exit status for code that is not clean.
const FINDINGS: u8 = 3;

pub fn run(arguments: &Check) -> Result<ExitCode> {
    let options = arguments.options();
    let output = RefCell::new(Output::new(arguments));
    let has_bad_source = Cell::new(false);
    let mut check_codes = |codes: &[scan::Code]| {
        let findings: Vec<_> = codes.par_iter().with_max_len(1).map(|code| objects::check(code, &options)).collect();
        let mut output = output.borrow_mut();
        for (code, findings) in codes.iter().zip(findings) {
            for (section, finding) in findings {
                output.add(&finding, || objects::locate(code, section, &finding))?;
            }
        }
        output.flush()
    };
    let mut check_source = |name: &str, bytes: Vec<u8>, names: &mut NameFilter| {
        let is_assembled = sources::check(arguments, name, &bytes, names, &mut output.borrow_mut())?;
        has_bad_source.set(has_bad_source.get() || !is_assembled);
        Ok(())
    };
    scan::run_with_text(&arguments.files, &arguments.selection, true, &mut check_codes, &mut check_source)?;

    let output = output.into_inner();
    if has_bad_source.get() {
        return output.abandon().map(|()| ExitCode::from(BAD_INPUT));
    }
    Ok(if output.finish()? { ExitCode::SUCCESS } else { ExitCode::from(FINDINGS) })
}
