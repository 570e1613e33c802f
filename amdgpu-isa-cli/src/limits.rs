//! The sizes past which input is refused. `docs/cli.md` lists them for users.

/// Bytes in one line of text. Mangled kernel names reach tens of kilobytes.
pub const LINE_BYTES: usize = 1 << 20;

/// Bytes in anything that is held in memory whole: a source file, raw code or one code object.
pub const WHOLE_BYTES: u64 = 1 << 30;

/// Bytes that one compressed bundle expands to.
pub const DECOMPRESSED_BYTES: u64 = 4 << 30;

/// Bytes of a stream that are kept in memory. A longer one moves to a temporary file.
pub const SPOOL_BYTES: usize = 64 << 20;
