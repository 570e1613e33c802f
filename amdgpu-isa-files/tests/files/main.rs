//! Tests of the library, through its public API.

mod source;
