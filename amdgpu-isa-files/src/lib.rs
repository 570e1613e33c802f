//! Whole files of AMD GPU code: code objects, the containers that hold them, and assembly source.
//!
//! [`amdgpu_isa`] works on instructions and needs no `std`. This crate is the layer above it.
//!
//! | To | Start with |
//! |---|---|
//! | Find the code objects of a library, an archive or a bundle | [`container::open`] |
//! | Read a code object's kernels, descriptors, arguments, metadata and code | [`CodeObject`] |
//! | Change its instructions, or print it as source | [`edit::Program`] |
//!
//! ```no_run
//! use amdgpu_isa_files::{CodeObject, container};
//!
//! for entry in container::open("librocrand.so")? {
//!     let Some(bytes) = entry.code_object() else { continue };
//!     for kernel in CodeObject::parse(bytes)?.kernels()? {
//!         println!("{} for {}", kernel.name.escape_ascii(), kernel.target);
//!     }
//! }
//! # Ok::<(), amdgpu_isa_files::Error>(())
//! ```

#![forbid(unsafe_code)]
#![warn(missing_docs)]

pub mod code_object;
pub mod container;
pub mod edit;
mod error;
pub mod limits;
mod metadata;
pub mod source;

pub use code_object::CodeObject;
pub use error::Error;
pub use metadata::Metadata;

#[cfg(doctest)]
#[doc = include_str!("../../docs/files.md")]
struct Manual;
