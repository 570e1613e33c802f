//! Whole files of AMD GPU code: code objects, the containers that hold them, and assembly source.
//!
//! [`amdgpu_isa`] works on instructions and needs no `std`. This crate is the layer above it.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[expect(dead_code, reason = "editing will use the rest")]
pub mod code_object;
pub mod container;
mod error;
pub mod limits;
mod metadata;
pub mod source;

pub use code_object::CodeObject;
pub use error::Error;
pub use metadata::Metadata;
