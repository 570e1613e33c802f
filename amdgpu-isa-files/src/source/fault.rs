//! Messages while a source is being read. A place is a slice of the text, and is located only to be shown.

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
    /// Reading on would only give errors that follow from it.
    Fatal,
    /// A mistake that shows in many places, of which the first is reported.
    Widespread,
    /// It follows from an error that has been reported.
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

    /// The same error, which is given once for each `name` that causes it.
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

/// Locates the faults, and keeps one for each mistake, however often its line was expanded. Errors come last.
pub fn diagnostics<'a>(faults: Vec<Fault<'a>>, locator: &mut Locator<'a, '_>) -> Vec<Diagnostic> {
    let mut seen = FxHashSet::default();
    let mut diagnostics = Vec::new();
    for fault in faults {
        // An echo that was made fatal has no message either.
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
