//! Generates the `amdgpu-isa` crate's Rust from its TOML spec.
//!
//! Data moves one way: `load` reads the files, `resolve` checks them and works out each
//! generation's encodings, and `emit` writes Rust.
//!
//! This crate serves `amdgpu-isa`'s build script, and their versions move together.

mod emit;
mod load;
mod report;
mod resolve;

use std::path::PathBuf;

pub use emit::File;
pub use report::Errors;

/// Where the spec is.
#[derive(Clone, Debug)]
pub struct Input {
    /// The spec's folder, then those of any overlays.
    pub folders: Vec<PathBuf>,
}

/// Generates the runtime's files for the generations that `is_enabled` picks by name.
pub fn generate(input: &Input, is_enabled: &dyn Fn(&str) -> bool) -> Result<Vec<File>, Errors> {
    let sources = load::Sources::read(&input.folders)?;
    let report = report::Report::new(&sources);
    let spec = load::load(&sources, &report);
    report.check()?;
    let isa = resolve::resolve(&spec, is_enabled, &report)?;
    Ok(emit::emit(&isa))
}
