//! Looks for what is well formed but cannot work. Once these pass, `emit` cannot fail.
//!
//! They also run after `resolve` has reported errors, so that one run shows them all.

mod encodings;
mod names;
mod references;
mod reserved;
mod unused;
mod values;

use crate::{report::Report, resolve::Isa};

pub fn check(isa: &Isa, report: &Report) {
    names::check(isa, report);
    references::check(isa.spec, report);
    values::check(isa, report);
    encodings::check(isa, report);
    unused::check(isa.spec, report);
}
