//! The spec's source files. They share one range of byte offsets, so an offset also identifies its file.
//!
//! A *layer* is one set of files: the spec itself, or one overlay.

use std::{
    fs::{self, File},
    io::{self, Read},
    ops::Range,
    path::Path,
};

use crate::{
    errors::{Errors, printable},
    order::sort_by_key,
};

const MAX_FILE_BYTES: usize = 4 << 20;
const MAX_LAYER_BYTES: usize = 32 << 20;
/// The most files and folders that one layer may contain, including those that are not TOML.
const MAX_PATHS: usize = 10_000;
const MAX_FOLDER_DEPTH: usize = 8;

/// A range of bytes in one file, in the offsets that all files share.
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

#[derive(Clone, Debug)]
pub struct Source {
    /// The path relative to the parent of the layer's folder, such as `spec/chips.toml`.
    pub name: String,
    pub text: String,
    pub start: usize,
    /// 0 for the spec, 1 for the first overlay, and so on.
    pub layer: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Sources {
    pub files: Vec<Source>,
}

/// The name and contents of each file.
type Files = Vec<(String, String)>;

impl Sources {
    pub fn add_layer(&mut self, mut files: Files) -> Result<(), Errors> {
        if files.is_empty() {
            return Err(Errors::plain("a spec or an overlay needs at least one file"));
        }
        let mut total = 0;
        for (name, text) in &files {
            check_size(name.as_ref(), text.len(), &mut total)?;
        }
        sort_by_key(&mut files, |(name, _)| name.clone());
        let layer = self.files.last().map_or(0, |last| last.layer + 1);
        for (name, text) in files {
            let start = self.files.last().map_or(0, |last| last.start + last.text.len() + 1);
            let text = text.strip_prefix('\u{feff}').unwrap_or(&text).replace("\r\n", "\n");
            self.files.push(Source { name: printable(&name), text, start, layer });
        }
        Ok(())
    }

    pub fn locate(&self, span: Span) -> (&Source, Range<usize>) {
        let file = &self.files[self.files.partition_point(|file| file.start <= span.start) - 1];
        let (start, end) = (span.start - file.start, span.end - file.start);
        (file, file.text.floor_char_boundary(start)..file.text.ceil_char_boundary(end))
    }
}

fn check_size(path: &Path, bytes: usize, total: &mut usize) -> Result<(), Errors> {
    *total += bytes;
    if bytes > MAX_FILE_BYTES {
        Err(Errors::about(path, format!("a file may have at most {} MiB", MAX_FILE_BYTES >> 20)))
    } else if *total > MAX_LAYER_BYTES {
        Err(Errors::about(path, format!("a spec or an overlay may have at most {} MiB", MAX_LAYER_BYTES >> 20)))
    } else {
        Ok(())
    }
}

pub fn read_folder(folder: &Path) -> Result<Files, Errors> {
    let mut walk = Walk { files: Vec::new(), paths: 0, bytes: 0 };
    walk.folder(folder, &folder.file_name().unwrap_or(".".as_ref()).to_string_lossy(), 0)?;
    if walk.files.is_empty() {
        return Err(Errors::about(folder, "the folder has no .toml files".into()));
    }
    Ok(walk.files)
}

struct Walk {
    files: Files,
    paths: usize,
    bytes: usize,
}

impl Walk {
    fn folder(&mut self, folder: &Path, name: &str, depth: usize) -> Result<(), Errors> {
        if depth > MAX_FOLDER_DEPTH {
            return Err(Errors::about(folder, format!("folders may be nested at most {MAX_FOLDER_DEPTH} deep")));
        }
        let failed = |error: io::Error| Errors::about(folder, format!("cannot read the folder: {error}"));
        for entry in fs::read_dir(folder).map_err(failed)? {
            let entry = entry.map_err(failed)?;
            self.paths += 1;
            if self.paths > MAX_PATHS {
                return Err(Errors::about(folder, format!("a spec or an overlay may have at most {MAX_PATHS} files")));
            }
            let (path, leaf) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            // Editors and macOS leave hidden files beside the real ones.
            if leaf.starts_with('.') {
                continue;
            }
            if path.is_dir() {
                self.folder(&path, &format!("{name}/{leaf}"), depth + 1)?;
            } else if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
                let text = self.file(&path)?;
                self.files.push((format!("{name}/{leaf}"), text));
            }
        }
        Ok(())
    }

    fn file(&mut self, path: &Path) -> Result<String, Errors> {
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
        read.map_err(|error| Errors::about(path, format!("cannot read it: {error}")))?;
        check_size(path, bytes.len(), &mut self.bytes)?;
        String::from_utf8(bytes).map_err(|error| {
            let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|byte| *byte == b'\n').count();
            Errors::about(path, format!("line {line} is not UTF-8, which TOML must be"))
        })
    }
}
