//! Turns source text into statements. It handles lines, comments, tokens, macros and included files.

pub mod arguments;
pub mod cursor;
pub mod lines;
pub mod locate;
pub mod reader;
pub mod template;
