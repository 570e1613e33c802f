//! The error type for reading and editing files.

use std::fmt;

/// An error from reading a file or editing a code object. Its message gives the location and the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    /// Flattens the chain of causes into one string, so that `anyhow` stays out of the public API.
    pub(crate) fn new(error: anyhow::Error) -> Self {
        Self(format!("{error:#}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
