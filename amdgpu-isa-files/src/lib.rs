//! Whole files of AMD GPU code: code objects, the containers that hold them, and assembly source.
//!
//! [`amdgpu_isa`] works on instructions and needs no `std`. This crate is the layer above it.

#![forbid(unsafe_code)]
#![warn(missing_docs)]
