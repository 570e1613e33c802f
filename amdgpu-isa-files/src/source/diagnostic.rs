//! Errors, warnings and other messages about a source, and their locations.

use std::fmt::{self, Display};
use std::ops::Range;
use std::sync::Arc;

/// The severity of a [`Diagnostic`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// Assembly failed, and there is no output.
    Error,
    /// Assembly succeeded, but the output may not be what was intended.
    Warning,
    /// The text of a `.print`.
    Print,
}

/// A message about a location in a source. It may quote the source unescaped, including control characters.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub(super) severity: Severity,
    pub(super) message: String,
    pub(super) location: Location,
}

impl Diagnostic {
    /// Returns the severity.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// Returns the text of the message, without the location.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Returns the location that the message refers to.
    pub fn location(&self) -> &Location {
        &self.location
    }
}

/// Prints the location and the message, and then a line for each macro call or `.include` that led there.
impl Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.location, self.message)?;
        self.location.callers().try_for_each(|(how, location)| write!(f, "\n{location}: {how}"))
    }
}

/// A location in a source file.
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
    /// Returns the name of the file in which the line is written.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// Returns the line number, counting from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// Returns the column, counting from 1. In a macro, this is the column in the expanded line.
    pub fn column(&self) -> usize {
        self.column
    }

    /// Returns the text of the line, and the location's byte range in that text.
    /// Macro arguments are substituted, and a long line is truncated.
    pub fn excerpt(&self) -> (&str, Range<usize>) {
        (&self.excerpt, self.span.clone())
    }

    /// Returns the macro calls and `.include`s that led here, innermost first.
    /// Each has a description, such as "in the expansion of `m`".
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

/// The diagnostics of a source that failed to assemble.
#[derive(Clone, Debug)]
pub struct Errors(pub(super) Vec<Diagnostic>);

impl Errors {
    /// Returns any warnings and `.print` output, followed by at least one error. The errors are in source order.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }
}

/// Prints the errors, each starting on a new line. Warnings and `.print` output are left out.
impl Display for Errors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let errors = self.0.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
        errors.enumerate().try_for_each(|(index, error)| write!(f, "{}{error}", if index == 0 { "" } else { "\n" }))
    }
}

impl std::error::Error for Errors {}
