//! The error of reading and editing.

use std::fmt;

/// Why a file cannot be read, or a code object cannot be edited. Its text names the place and the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    /// Joins the causes, so that `anyhow` stays out of the public API.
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
