//! The size limits for assembly source. `docs/assembly.md` lists them for users.

/// The maximum length of a line in bytes. Mangled kernel names reach tens of kilobytes.
pub const LINE_BYTES: usize = 1 << 20;

/// The maximum nesting depth of macros and repetitions.
pub const MACRO_DEPTH: usize = 256;

/// The maximum nesting depth of included files.
pub const INCLUDE_DEPTH: usize = 64;

/// The maximum count of one `.rept`.
pub const REPETITIONS: i64 = 1 << 24;

/// The maximum total size of the text of macro expansions, repetitions and included files.
pub const EXPANDED_BYTES: usize = 64 << 20;

/// The maximum nesting depth of parentheses and unary operators in an expression, and of collections in metadata.
pub const NESTING: usize = 64;

/// The maximum length of a chain of variables that each refer to one defined later.
pub const DEFERRAL_DEPTH: usize = 256;

/// The largest exponent of an alignment.
pub const ALIGNMENT_EXPONENT: i64 = 16;

/// The maximum total size of all sections, except those that take no room in the file.
pub const ASSEMBLED_BYTES: usize = 256 << 20;

/// The maximum size of a section that takes no room in the file, such as `.bss`.
pub const RESERVED_BYTES: i64 = 1 << 40;

/// The maximum total number of symbols and fixups.
pub const REFERENCES: usize = 1 << 23;

/// The maximum number of sections in one source.
pub const SECTIONS: usize = 30_000;

/// The maximum number of errors, warnings and printed lines from macros and repetitions.
pub const REPEATED_MESSAGES: usize = 10_000;

/// The maximum number of passes. Another pass is needed when an instruction's size depends on what follows it.
pub const PASSES: usize = 32;
