//! The assembler's options: the target, the output format and other settings.

use std::path::PathBuf;

use amdgpu_isa::{Target, WaveSize, sequence};

/// The format of the assembler's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// The machine code alone, with no ELF file around it.
    Raw,
    /// A relocatable ELF object, for `ld.lld`.
    Object,
    /// A linked ELF code object, which ROCm loads.
    CodeObject,
}

/// The settings of [`assemble`](super::assemble).
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    pub(super) format: Format,
    pub(super) is_raw_if_plain: bool,
    pub(super) target: Option<Target>,
    pub(super) wave_size: Option<WaveSize>,
    pub(super) include_folders: Vec<PathBuf>,
    pub(super) definitions: Vec<(String, i64)>,
    pub(super) has_statements: bool,
    pub(super) mending: Option<sequence::Options>,
}

impl Options {
    /// Assembles into `format`, for the target that the source's `.amdgcn_target` names.
    pub fn new(format: Format) -> Self {
        Self {
            format,
            is_raw_if_plain: false,
            target: None,
            wave_size: None,
            include_folders: Vec::new(),
            definitions: Vec::new(),
            has_statements: false,
            mending: None,
        }
    }

    /// Outputs [`Format::Raw`] instead of the chosen format if the source is plain code. Plain code has no section
    /// other than `.text`, no `@` relocation, and no directive for symbol attributes, kernels or the target.
    pub fn raw_if_plain(self) -> Self {
        Self { is_raw_if_plain: true, ..self }
    }

    /// Assembles for this target. An `.amdgcn_target` must agree, and may add `xnack` and `sramecc` settings.
    pub fn target(self, target: Target) -> Self {
        Self { target: Some(target), ..self }
    }

    /// Assembles for this wave size instead of the target's. A kernel's descriptor may still specify the other size.
    pub fn wave_size(self, wave_size: WaveSize) -> Self {
        Self { wave_size: Some(wave_size), ..self }
    }

    /// Adds a folder for `.include` and `.incbin` to search. If none is added, the source cannot read any file.
    pub fn include_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.include_folders.push(folder.into());
        self
    }

    /// Defines a symbol before the first line, as `--defsym` does.
    pub fn define(mut self, name: impl Into<String>, value: i64) -> Self {
        self.definitions.push((name.into(), value));
        self
    }

    /// Records [`Assembly::sections`](super::Assembly::sections), with the statement that each byte came from.
    pub fn with_statements(self) -> Self {
        Self { has_statements: true, ..self }
    }

    /// Inserts the waits and no-ops that the code lacks. A problem that cannot be fixed this way produces a warning.
    pub fn mend(self, options: sequence::Options) -> Self {
        Self { mending: Some(options), ..self }
    }

    pub(super) fn needs_records(&self) -> bool {
        self.has_statements || self.mending.is_some()
    }
}
