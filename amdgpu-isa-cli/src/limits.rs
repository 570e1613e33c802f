//! The sizes past which input is refused. `docs/cli.md` lists them for users.

/// Bytes in one line of text. Mangled kernel names reach tens of kilobytes.
pub const LINE_BYTES: usize = 1 << 20;
