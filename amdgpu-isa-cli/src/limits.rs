//! Limits on the size of input. `docs/cli.md` lists them for users.

/// The maximum length of a line of text. Mangled kernel names reach tens of kilobytes.
pub const LINE_BYTES: usize = 1 << 20;

/// The maximum size of anything that is held in memory whole: a source file, raw code or one code object.
pub const WHOLE_BYTES: u64 = 1 << 30;

/// The maximum size of one compressed bundle after decompression, and of input from a pipe that is spooled.
pub const DECOMPRESSED_BYTES: u64 = 4 << 30;

/// How much of a stream is kept in memory. A longer stream moves to a temporary file.
pub const SPOOL_BYTES: usize = 64 << 20;
