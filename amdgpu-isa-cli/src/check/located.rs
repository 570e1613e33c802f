//! The locations in a file of the instructions that a finding refers to.

use amdgpu_isa::Target;
use serde::Serialize;

pub struct Located {
    pub target: Target,
    pub later: Site,
    pub earlier: Option<Site>,
}

/// One instruction and its location.
#[derive(Serialize)]
pub struct Site {
    /// The file, and the code object within it.
    pub file: String,
    pub function: Option<String>,
    /// The offset in bytes from the start of the section.
    pub offset: usize,
    /// `None` for assembly source.
    pub address: Option<u64>,
    /// `None` for machine code, as is `column`.
    pub line: Option<usize>,
    pub column: Option<usize>,
    /// The instruction's text, or `None` for bytes that are not an instruction.
    pub instruction: Option<String>,
    /// The macro calls and includes that led here, innermost first.
    pub callers: Vec<String>,
}
