//! The bit layouts of each generation, with no legality checks.
//!
//! Each format is a [`bitfield`] struct whose `encoding` field is already set, and has an enum of its opcodes. The
//! crate's own encoders and decoders are built on these structs.
//!
//! ```
//! use amdgpu_isa::raw::gfx11::{Vop2, Vop2Op};
//!
//! let add = Vop2::new().with_op(Vop2Op::VAddF32.into_bits()).with_vdst(0).with_src0(1).with_vsrc1(2);
//! assert_eq!(add.into_bits(), 0x0600_0401);
//! ```
#![allow(dead_code, unused_imports, unused_macros)]

use bitfield_struct::bitfield;

use super::Piece;

/// Implements `Debug` as the opcode's number. Deriving it would repeat every opcode's name for each generation.
macro_rules! debug_as_bits {
    ($name:ident) => {
        impl core::fmt::Debug for $name {
            #[inline]
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                write!(f, concat!(stringify!($name), "({:#x})"), self.into_bits())
            }
        }
    };
}

/// Implements `Debug` with the same output as `#[bitfield]`'s, but as an inline function that is compiled only if used.
macro_rules! debug_as_fields {
    ($name:ident: $($field:ident)*) => {
        impl core::fmt::Debug for $name {
            #[inline]
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.debug_struct(stringify!($name))$(.field(stringify!($field), &self.$field()))*.finish()
            }
        }
    };
}

generated!("raw.rs");
