//! Messages about a source, and the places that they are about.

use std::fmt::{self, Display};
use std::ops::Range;
use std::sync::Arc;

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// There is no output.
    Error,
    /// The output may not be what was meant.
    Warning,
    /// The text of a `.print`.
    Print,
}

/// A message about a place in a source. Its text may hold whatever the source did, control characters too.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub(super) severity: Severity,
    pub(super) message: String,
    pub(super) location: Location,
}

impl Diagnostic {
    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// What it says, without the place.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What it is about.
    pub fn location(&self) -> &Location {
        &self.location
    }
}

/// Prints the place and the message, and a line for each macro or included file that led there.
impl Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.location, self.message)?;
        self.location.callers().try_for_each(|(how, location)| write!(f, "\n{location}: {how}"))
    }
}

/// A place in a source.
#[derive(Clone, Debug)]
pub struct Location {
    pub(super) file: Arc<str>,
    pub(super) line: usize,
    pub(super) column: usize,
    pub(super) excerpt: Box<str>,
    pub(super) span: Range<usize>,
    pub(super) caller: Option<Arc<(String, Location)>>,
}

impl Location {
    /// The name of the file in which the line is written.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The number of the line, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column, from 1. In a macro it counts in the line as it was expanded.
    pub fn column(&self) -> usize {
        self.column
    }

    /// The line with any macro's arguments filled in, cut short if it is long, and the place's bytes in that text.
    pub fn excerpt(&self) -> (&str, Range<usize>) {
        (&self.excerpt, self.span.clone())
    }

    /// The macro calls and `.include`s that led here, from the innermost, each with words such as "in the macro `m`".
    pub fn callers(&self) -> impl Iterator<Item = (&str, &Location)> + Clone {
        let callers = std::iter::successors(self.caller.as_deref(), |(_, location)| location.caller.as_deref());
        callers.map(|(how, location)| (how.as_str(), location))
    }
}

/// Prints `file:line:column`.
impl Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// Why a source was refused.
#[derive(Clone, Debug)]
pub struct Errors(pub(super) Vec<Diagnostic>);

impl Errors {
    /// Any warnings and printed lines, and then at least one error, in the order of the source.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }
}

/// Prints each error on lines of its own.
impl Display for Errors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let errors = self.0.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
        errors.enumerate().try_for_each(|(index, error)| write!(f, "{}{error}", if index == 0 { "" } else { "\n" }))
    }
}

impl std::error::Error for Errors {}
