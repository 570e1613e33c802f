//! The size limits for reading binary files. `docs/files.md` lists them for users.

/// The maximum size in bytes of raw code or of one code object. Both are read into memory whole.
pub const WHOLE_BYTES: u64 = 1 << 30;

/// The maximum size in bytes of one compressed bundle after decompression.
pub const DECOMPRESSED_BYTES: u64 = 4 << 30;

/// The maximum size in bytes of a decompressed bundle that is kept in memory. A larger one goes to a temporary file.
pub const SPOOL_BYTES: usize = 64 << 20;

/// The maximum nesting depth of archives.
pub(crate) const ARCHIVE_DEPTH: usize = 8;

/// The maximum size in bytes of the MessagePack in a code object's metadata or a kernel pack's index.
/// Each byte may expand to a whole `Metadata` value in memory.
pub(crate) const METADATA_BYTES: usize = 64 << 20;

/// The maximum nesting depth of maps and lists in metadata.
pub(crate) const METADATA_DEPTH: usize = 32;
