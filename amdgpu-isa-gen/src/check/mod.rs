//! Looks for what is well formed but cannot work. Once these pass, `emit` cannot fail.
//!
//! They also run after `resolve` has reported errors, so that one run shows them all.

mod encodings;
mod incomplete;
mod names;
mod overlaps;
mod ranges;
mod references;
mod reserved;
mod selectors;
mod spellings;
mod unused;
mod values;

use crate::{
    report::{Problem, Report},
    resolve::Isa,
};

pub fn check(isa: &Isa, report: &Report) {
    names::check(isa, report);
    references::check(isa.spec, report);
    values::check(isa, report);
    encodings::check(isa, report);
    ranges::check(isa, report);
    selectors::check(isa, report);
    overlaps::check(isa, report);
    spellings::check(isa, report);
    incomplete::check(isa, report);
    unused::check(isa.spec, report);
}

/// Warns of something that works, but is likely a mistake. The `check` command fails on a warning, and must keep
/// passing the files that it passed, so one in format 1 gets none of these.
fn warn_from_format2(isa: &Isa, report: &Report, problem: Problem) {
    if isa.spec.history.version(problem.span()) >= 2 {
        report.add(problem.warning());
    }
}

/// Reports a mistake that spoils only its own entry, and that format 1 allows. A file in that format must still build,
/// so there it is a warning, which only the `check` command fails on.
fn refuse_from_format2(isa: &Isa, report: &Report, problem: Problem) {
    report.add(if isa.spec.history.version(problem.span()) >= 2 { problem } else { problem.warning() });
}
