//! Tests that need the crate's private parts.

mod coverage;
mod fast_paths;
pub(crate) mod samples;
