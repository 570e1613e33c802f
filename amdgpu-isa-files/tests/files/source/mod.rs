//! Assembling whole source files.

mod case_file;
mod directives;
mod summary;
