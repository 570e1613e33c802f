//! Where a finding's instructions stand in a file.

use amdgpu_isa::Target;
use serde::Serialize;

pub struct Located {
    pub target: Target,
    pub later: Site,
    pub earlier: Option<Site>,
}

/// One instruction.
#[derive(Serialize)]
pub struct Site {
    /// The file, and the code object within it.
    pub file: String,
    pub function: Option<String>,
    /// In bytes, from the start of its section.
    pub offset: usize,
    /// Only in a code object.
    pub address: Option<u64>,
    /// Only in source.
    pub line: Option<usize>,
    pub column: Option<usize>,
    /// None for bytes that are not an instruction.
    pub instruction: Option<String>,
    /// The macro calls and includes that led here, from the innermost.
    pub callers: Vec<String>,
}
