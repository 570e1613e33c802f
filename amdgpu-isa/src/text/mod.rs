//! Printing and parsing in LLVM's syntax, with no allocation.
//!
//! ```
//! use amdgpu_isa::Target;
//!
//! let wait = Target::GFX900.parse("s_waitcnt vmcnt(2 * 4)")?;
//! assert_eq!(Target::GFX1100.display(&wait).to_string(), "s_waitcnt vmcnt(8)");
//! # Ok::<(), amdgpu_isa::ParseError>(())
//! ```

mod number;
mod parse;
mod print;
mod swizzle;

pub use parse::{MAX_NESTING, ParseError, ParseErrorKind, Symbol, evaluate};
pub use print::Display;
