//! Finds entries that are well formed but cannot work. Once these checks pass, `emit` cannot fail.
//!
//! The checks run even if `resolve` has reported errors, so that one run shows every mistake.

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

/// Warns about something that works but is probably a mistake. Files in format 1 get no such warning, because the
/// `check` command fails on warnings and must keep accepting the files that it used to accept.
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
