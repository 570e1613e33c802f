//! The sizes past which a binary file is refused. `docs/files.md` lists them for users.

/// Bytes in raw code or in one code object, which are held in memory whole.
pub const WHOLE_BYTES: u64 = 1 << 30;

/// Bytes that one compressed bundle expands to.
pub const DECOMPRESSED_BYTES: u64 = 4 << 30;

/// Bytes of a decompressed bundle that are kept in memory. A longer one moves to a temporary file.
pub const SPOOL_BYTES: usize = 64 << 20;

/// Archives inside archives.
pub(crate) const ARCHIVE_DEPTH: usize = 8;

/// Bytes of MessagePack in a code object's metadata or in a kernel pack's index. Each may become a whole value.
pub(crate) const METADATA_BYTES: usize = 64 << 20;

/// Maps and lists inside each other, in metadata.
pub(crate) const METADATA_DEPTH: usize = 32;
