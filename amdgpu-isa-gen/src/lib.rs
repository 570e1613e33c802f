//! Generates the Rust code of the `amdgpu-isa` crate from its TOML spec.
//!
//! The stages run in order: `load` reads the files, `resolve` derives each generation's encodings, `check` rejects
//! entries that cannot work, `lower` computes everything else that depends only on the spec, and `emit` writes Rust.
//!
//! The build script of `amdgpu-isa` calls this crate, and the two are versioned together. The crate also has a binary
//! with the commands `check`, `emit` and `diff`.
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

/// A spec and its overlays. The first set of files that you add is the spec, and each later set is an overlay on all
/// the earlier ones.
#[derive(Clone, Debug, Default)]
pub struct Generator {
    sources: Sources,
}

impl Generator {
    /// Creates a generator with no files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the `.toml` files in a folder and its subfolders.
    ///
    /// # Errors
    ///
    /// Fails if the folder has no such files, if a file cannot be read as UTF-8, or if the files are too large.
    pub fn add_folder(&mut self, folder: impl AsRef<Path>) -> Result<(), Errors> {
        self.sources.add_layer(sources::read_folder(folder.as_ref())?)
    }

    /// Adds files from memory, as pairs of a name and the contents.
    ///
    /// # Errors
    ///
    /// Fails if there are no files, or if they are too large.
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
    /// Fails if the spec has errors or warnings.
    pub fn check(&self) -> Result<(), Errors> {
        self.with_isa(&|_| true, |_, report| report.warnings().map_or(Ok(()), Err))?
    }

    /// Checks the generations whose names `is_enabled` accepts, and generates the runtime's files for them.
    ///
    /// # Errors
    ///
    /// Fails if the spec has errors.
    pub fn generate(&self, is_enabled: &dyn Fn(&str) -> bool) -> Result<Output, Errors> {
        self.with_isa(is_enabled, |isa, report| Output {
            files: emit::emit(isa, &lower::lower(isa)),
            warnings: report.warnings(),
        })
    }

    /// Lists the forms that the core (the fast path) cannot encode, grouped by reason. The text is meant for people.
    ///
    /// # Errors
    ///
    /// Fails if the spec has errors.
    pub fn forms_outside_the_core(&self) -> Result<String, Errors> {
        self.with_isa(&|_| true, |isa, _| lower::coverage::describe(isa, &lower::lower(isa)))
    }

    /// Lists, for each chip, the instructions that `new` adds, removes or encodes differently. The text is meant for
    /// people, and is empty if there are no differences.
    ///
    /// # Errors
    ///
    /// Fails if either spec has errors.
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

/// The generated Rust files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    files: Vec<(&'static str, String)>,
    warnings: Option<Errors>,
}

impl Output {
    /// Returns the name and contents of each file.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files.iter().map(|(name, text)| (*name, text.as_str()))
    }

    /// Returns the warnings about the spec, such as unused definitions, if there are any.
    pub fn warnings(&self) -> Option<&Errors> {
        self.warnings.as_ref()
    }

    /// Writes the files into a folder, and creates the folder if necessary.
    ///
    /// # Errors
    ///
    /// Fails if the folder cannot be created or a file cannot be written.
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
