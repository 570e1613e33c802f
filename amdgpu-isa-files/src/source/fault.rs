//! The assembler's internal form of a diagnostic.
//!
//! A `Fault` here is any error, warning or `.print` output, and not a hazard or a missing wait. Its position, `at`, is
//! a slice of the source text, which is converted to a line and column only when the message is shown.

use rustc_hash::FxHashSet;

use super::diagnostic::{Diagnostic, Location, Severity};
use super::read::locate::Locator;

pub type Result<'a, T = ()> = std::result::Result<T, Fault<'a>>;

#[derive(Clone, Debug)]
pub struct Fault<'a> {
    pub at: &'a str,
    pub message: Box<str>,
    pub kind: FaultKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    Error,
    /// An error that stops assembly, because continuing would only cause further errors.
    Fatal,
    /// An error that may appear in many places, such as an undefined symbol. Only the first is reported.
    Widespread,
    /// A consequence of an error that has already been reported. It is not shown.
    Echo,
    Warning,
    Print,
}

impl<'a> Fault<'a> {
    #[cold]
    pub fn new(at: &'a str, message: impl ToString) -> Self {
        Self { at, message: message.to_string().into(), kind: FaultKind::Error }
    }

    pub fn echo(at: &'a str) -> Self {
        Self::new(at, "").of_kind(FaultKind::Echo)
    }

    pub fn undefined(at: &'a str, name: &str) -> Self {
        Self::new(at, format_args!("`{name}` is not defined")).of_kind(FaultKind::Widespread)
    }

    pub fn of_kind(self, kind: FaultKind) -> Self {
        Self { kind, ..self }
    }

    /// Prefixes the message with `name`, and makes the error one that is reported only once for that name.
    pub fn about(self, name: &str) -> Self {
        Self { message: format!("`{name}`: {}", self.message).into(), kind: FaultKind::Widespread, ..self }
    }

    pub fn fatal(self) -> Self {
        self.of_kind(FaultKind::Fatal)
    }

    pub fn severity(&self) -> Severity {
        match self.kind {
            FaultKind::Warning => Severity::Warning,
            FaultKind::Print => Severity::Print,
            _ => Severity::Error,
        }
    }
}

/// Converts faults to diagnostics, keeping one for each mistake however often its line was expanded. Errors come last.
pub fn diagnostics<'a>(faults: Vec<Fault<'a>>, locator: &mut Locator<'a, '_>) -> Vec<Diagnostic> {
    let mut seen = FxHashSet::default();
    let mut diagnostics = Vec::new();
    for fault in faults {
        // Test the message and not the kind, so that an `Echo` that was made fatal is skipped too.
        if fault.message.is_empty() && fault.severity() == Severity::Error {
            continue;
        }
        let line = (fault.kind != FaultKind::Widespread).then(|| locator.line(fault.at));
        if fault.kind == FaultKind::Print || seen.insert((line, fault.message.clone())) {
            let (severity, location) = (fault.severity(), locator.locate(fault.at));
            diagnostics.push(Diagnostic { severity, message: fault.message.into(), location });
        }
    }
    diagnostics.sort_by_cached_key(|it| (it.severity == Severity::Error).then(|| reading_order(&it.location)));
    diagnostics
}

fn reading_order(location: &Location) -> Vec<(usize, usize)> {
    let chain = std::iter::once(location).chain(location.callers().map(|(_, caller)| caller));
    let mut places: Vec<_> = chain.map(|it| (it.line, it.column)).collect();
    places.reverse();
    places
}
