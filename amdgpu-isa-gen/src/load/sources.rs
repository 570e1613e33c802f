//! The spec's files, in one space of offsets.

use std::{
    fs, io,
    ops::Range,
    path::{Path, PathBuf},
};

use crate::Errors;

/// A stretch of one file. Each file has its own range of offsets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start, end: range.end }
    }
}

pub struct Source {
    /// The path from its folder's parent, such as `spec/chips.toml`.
    pub name: String,
    pub text: String,
    pub start: usize,
    /// 0 for the spec, and counting up through the overlays.
    pub layer: usize,
}

pub struct Sources {
    pub files: Vec<Source>,
}

impl Sources {
    pub fn read(folders: &[PathBuf]) -> Result<Self, Errors> {
        let failed = |path: &Path, error: io::Error| Errors(format!("error: cannot read {}: {error}", path.display()));
        let mut files = Vec::new();
        let mut start = 0;
        for (layer, folder) in folders.iter().enumerate() {
            for path in toml_files(folder).map_err(|error| failed(folder, error))? {
                let text = fs::read_to_string(&path).map_err(|error| failed(&path, error))?;
                let name = path.strip_prefix(folder.parent().unwrap_or(folder)).unwrap_or(&path);
                let name = name.to_string_lossy().replace('\\', "/");
                let next = start + text.len() + 1;
                files.push(Source { name, text, start, layer });
                start = next;
            }
        }
        Ok(Self { files })
    }

    pub fn locate(&self, span: Span) -> (&Source, Range<usize>) {
        let file = &self.files[self.files.partition_point(|file| file.start <= span.start) - 1];
        (file, span.start - file.start..span.end - file.start)
    }
}

fn toml_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(toml_files(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "toml") {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
