//! Tests of the library, through its public API.

mod editing;
mod source;
mod written;
