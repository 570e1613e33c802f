//! The sizes past which a source is refused. `docs/assembly.md` lists them for users.

/// Bytes in one line. Mangled kernel names reach tens of kilobytes.
pub const LINE_BYTES: usize = 1 << 20;

/// Macros and repetitions that are open at once.
pub const MACRO_DEPTH: usize = 256;

/// Included files that are open at once.
pub const INCLUDE_DEPTH: usize = 64;

/// The count of one `.rept`.
pub const REPETITIONS: i64 = 1 << 24;

/// Bytes of text that macros, repetitions and included files add up to.
pub const EXPANDED_BYTES: usize = 64 << 20;

/// Levels of parentheses and unary operators in an expression, and of collections in metadata.
pub const NESTING: usize = 64;

/// Symbols in a chain in which each is set to an expression over one that is defined later.
pub const DEFERRAL_DEPTH: usize = 256;

/// The largest exponent of an alignment.
pub const ALIGNMENT_EXPONENT: i64 = 16;

/// Bytes in all sections together, but for those that take no room in the file.
pub const ASSEMBLED_BYTES: usize = 256 << 20;

/// Bytes in a section that takes no room in the file, such as `.bss`.
pub const RESERVED_BYTES: i64 = 1 << 40;

/// Symbols, and values that are filled in later, together.
pub const REFERENCES: usize = 1 << 23;

/// Sections in one source.
pub const SECTIONS: usize = 30_000;

/// Errors, warnings and printed lines that come out of macros and repetitions.
pub const REPEATED_MESSAGES: usize = 10_000;

/// Times that a source is read, where what follows an instruction decides its size.
pub const PASSES: usize = 32;
