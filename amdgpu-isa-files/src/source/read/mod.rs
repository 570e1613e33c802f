//! From text to statements: lines, comments, words, macros and included files.

pub mod arguments;
pub mod cursor;
pub mod lines;
pub mod locate;
pub mod reader;
pub mod template;
