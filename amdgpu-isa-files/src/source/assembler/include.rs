//! The `.include` and `.incbin` directives.

use std::fs;
use std::path::{Path, PathBuf};

use super::Assembler;
use crate::source::fault::{Fault, Result};
use crate::source::read::cursor::Cursor;
use crate::source::read::locate::Origin;
use crate::source::read::reader::FrameKind;

/// The bytes that opening a file counts toward the limit on expanded text, in addition to the file's size.
const OPENING_BYTES: usize = 1024;

impl<'a> Assembler<'a> {
    /// `.include "file"`. An error is fatal, since every use of the file's definitions would cause another error.
    pub(super) fn include(&mut self, at: &'a str, cursor: &mut Cursor<'a>) -> Result<'a> {
        let (path, bytes) = self.read_file(cursor).map_err(Fault::fatal)?;
        let name = self.arena.alloc_str(&path.strip_prefix(".").unwrap_or(&path).to_string_lossy());
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let text = self.reader.keep(&mut text.into_owned(), Origin::File { name, included_at: Some(at) });
        self.reader.enter(text, FrameKind::File { folder: path.parent().map(Path::to_owned) }, at)?;
        self.inspect_file(text)
    }

    /// `.incbin "file"[, skip[, count]]`
    pub(super) fn include_bytes(&mut self, cursor: &mut Cursor<'a>) -> Result<'a> {
        let (_, bytes) = self.read_file(cursor)?;
        let has_skip = cursor.eat(b',') && cursor.peek() != b',';
        let skip = if has_skip { self.bounded(cursor, "the offset", 0..=bytes.len() as i64)? } else { 0 };
        let count = if cursor.eat(b',') { self.bounded(cursor, "the count", 0..=i64::MAX)? } else { i64::MAX };
        let rest = &bytes[skip as usize..];
        self.sections.current_mut().bytes.extend(&rest[..count.min(rest.len() as i64) as usize]);
        Ok(())
    }

    fn read_file(&mut self, cursor: &mut Cursor<'a>) -> Result<'a, (PathBuf, Vec<u8>)> {
        let start = *cursor;
        let name = String::from_utf8_lossy(&cursor.string()?).into_owned();
        let at = cursor.since(start);
        let folders: Vec<_> = self.options.include_folders.iter().chain(self.reader.folder()).collect();
        // Accept only regular files, because a device or a pipe might never end.
        let found = folders
            .iter()
            .map(|folder| folder.join(&name))
            .find_map(|path| Some((fs::metadata(&path).ok().filter(fs::Metadata::is_file)?.len(), path)));
        let Some((size, path)) = found else {
            let searched: Vec<_> = folders.iter().map(|folder| folder.to_string_lossy()).collect();
            let searched = if searched.is_empty() {
                "no folder was given".to_owned()
            } else {
                format!("it is not in {}", searched.join(", "))
            };
            return Err(Fault::new(at, format_args!("cannot find the file {name}: {searched}")));
        };
        self.reader.charge(usize::try_from(size).unwrap_or(usize::MAX).saturating_add(OPENING_BYTES), at)?;
        let bytes =
            fs::read(&path).map_err(|error| Fault::new(at, format_args!("cannot read {}: {error}", path.display())))?;
        Ok((path, bytes))
    }

    /// Scans a file for zero bytes and for uses of the register counters, before its first statement is read.
    pub(super) fn inspect_file(&mut self, text: &'a str) -> Result<'a> {
        if let Some(at) = memchr::memchr(0, text.as_bytes()) {
            return Err(Fault::new(&text[at..=at], "this is not text: it has a zero byte").fatal());
        }
        self.count_registers_if_read(text);
        Ok(())
    }
}
