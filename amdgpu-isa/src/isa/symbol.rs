//! The names that assembly has for the values of modifiers and immediates.
//!
//! ```
//! use amdgpu_isa::{Modifier, operand::v, ops::v_mov_b32, symbol::Select};
//!
//! let extract = v_mov_b32(v(0), v(1)).src0_sel(Select::Byte2);
//! assert_eq!(extract.modifier(Modifier::Src0Sel), Some(Select::Byte2.number().into()));
//! ```

generated!("symbols.rs");
