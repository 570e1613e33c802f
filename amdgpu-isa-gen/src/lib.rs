//! Generates the `amdgpu-isa` crate's Rust from its TOML spec.
//!
//! Data moves one way: `load` reads the files, `resolve` works out each generation's encodings,
//! `check` looks for what cannot work, `lower` does the work that depends only on the spec, and `emit` writes Rust.
//!
//! This crate serves `amdgpu-isa`'s build script, and their versions move together. Its binary has
//! the commands `check`, `emit` and `diff`.
//!
//! ```
//! let mut generator = amdgpu_isa_gen::Generator::new();
//! generator.add_folder("../spec")?;
//! generator.add_files([("mine.toml", "version = 1\n[chips.gfx1199]\nlike = 'gfx1100'\nelf = 0xf0")])?;
//! let output = generator.generate(&|generation| generation == "gfx11")?;
//! assert!(output.files().any(|(_, rust)| rust.contains("GFX1199")));
//! # Ok::<(), amdgpu_isa_gen::Errors>(())
//! ```
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod case;
mod check;
mod diff;
mod emit;
mod errors;
mod load;
mod lower;
mod order;
mod report;
mod resolve;
mod sources;
mod word;

use std::{fs, path::Path};

pub use errors::Errors;

use crate::{report::Report, resolve::Isa, sources::Sources};

/// A spec and its overlays. The first set of files that is added is the spec, and each later one
/// is an overlay on all before it.
#[derive(Clone, Debug, Default)]
pub struct Generator {
    sources: Sources,
}

impl Generator {
    /// One that has no files yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the `.toml` files in a folder and its subfolders.
    ///
    /// # Errors
    ///
    /// If it has none, if one cannot be read as UTF-8, or if they are too large.
    pub fn add_folder(&mut self, folder: impl AsRef<Path>) -> Result<(), Errors> {
        self.sources.add_layer(sources::read_folder(folder.as_ref())?)
    }

    /// Adds files from memory, each as its name and its text.
    ///
    /// # Errors
    ///
    /// If there are none, or if they are too large.
    pub fn add_files(
        &mut self,
        files: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Result<(), Errors> {
        self.sources.add_layer(files.into_iter().map(|(name, text)| (name.into(), text.into())).collect())
    }

    /// Checks every generation.
    ///
    /// # Errors
    ///
    /// If there is an error or a warning.
    pub fn check(&self) -> Result<(), Errors> {
        self.with_isa(&|_| true, |_, report| report.warnings().map_or(Ok(()), Err))?
    }

    /// Checks the generations that `is_enabled` picks by name, and generates the runtime's files for them.
    ///
    /// # Errors
    ///
    /// If the spec has errors.
    pub fn generate(&self, is_enabled: &dyn Fn(&str) -> bool) -> Result<Output, Errors> {
        self.with_isa(is_enabled, |isa, report| Output {
            files: emit::emit(isa, &lower::lower(isa)),
            warnings: report.warnings(),
        })
    }

    /// Lists the forms that the fast core leaves to the generated encoders, by the reason. The text is for people.
    ///
    /// # Errors
    ///
    /// If the spec has errors.
    pub fn forms_outside_the_core(&self) -> Result<String, Errors> {
        self.with_isa(&|_| true, |isa, _| lower::coverage::describe(isa, &lower::lower(isa)))
    }

    /// Lists, for each chip, the instructions that `new` adds, removes or encodes differently. The
    /// text is for people, and is empty if there are none.
    ///
    /// # Errors
    ///
    /// If either spec has errors.
    pub fn diff(&self, new: &Self) -> Result<String, Errors> {
        self.with_isa(&|_| true, |old, _| new.with_isa(&|_| true, |new, _| diff::diff(old, new)))?
    }

    fn with_isa<T>(
        &self,
        is_enabled: &dyn Fn(&str) -> bool,
        then: impl FnOnce(&Isa, &Report) -> T,
    ) -> Result<T, Errors> {
        let report = Report::new(&self.sources);
        let spec = load::load(&self.sources, &report)?;
        let cache = resolve::Cache::default();
        let isa = resolve::resolve(&spec, is_enabled, &report, &cache)?;
        check::check(&isa, &report);
        report.check()?;
        Ok(then(&isa, &report))
    }
}

/// The generated Rust.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    files: Vec<(&'static str, String)>,
    warnings: Option<Errors>,
}

impl Output {
    /// Each file's name and text.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files.iter().map(|(name, text)| (*name, text.as_str()))
    }

    /// What is amiss in the spec but does no harm, such as an unused definition.
    pub fn warnings(&self) -> Option<&Errors> {
        self.warnings.as_ref()
    }

    /// Writes the files into a folder, which is made if need be.
    ///
    /// # Errors
    ///
    /// If one cannot be written.
    pub fn write(&self, folder: impl AsRef<Path>) -> Result<(), Errors> {
        let folder = folder.as_ref();
        fs::create_dir_all(folder).map_err(|error| Errors::about(folder, format!("cannot make it: {error}")))?;
        for (name, text) in self.files() {
            let path = folder.join(name);
            fs::write(&path, text).map_err(|error| Errors::about(&path, format!("cannot write it: {error}")))?;
        }
        Ok(())
    }
}
