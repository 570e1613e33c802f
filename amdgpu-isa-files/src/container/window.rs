//! A bounds-checked view of part of an input, which carries its location for error messages.

use std::io::{Read, SeekFrom, Take};

use anyhow::{Context, Result, ensure};

use super::{Contents, Entry, Input};
use crate::limits;

/// A byte range of an input. The offsets that its methods take are relative to its start.
pub struct Window<'a> {
    pub input: &'a mut dyn Input,
    pub start: u64,
    pub size: u64,
    pub place: String,
    /// The last name in `place`, which lists the file and the containers that lead to this window.
    pub name: String,
}

/// Converts the name of a member or an entry to a string, truncated to a length that suits a message.
pub fn short_name(name: &[u8]) -> String {
    String::from_utf8_lossy(&name[..name.len().min(256)]).into_owned()
}

impl<'a> Window<'a> {
    /// Makes a window over the first `size` bytes of `input`.
    pub fn new(input: &'a mut dyn Input, size: u64, place: String) -> Self {
        Self { input, start: 0, size, name: place.clone(), place }
    }

    /// Returns a subrange of this window. `what` describes the range in the error if it is out of bounds.
    pub fn part(&mut self, offset: u64, size: u64, what: &str) -> Result<Window<'_>> {
        self.check(offset, size, what)?;
        let (place, name) = (self.place.clone(), self.name.clone());
        Ok(Window { input: self.input, start: self.start + offset, size, place, name })
    }

    /// Like `part`, but also appends `name` to the new window's `place`.
    pub fn named_part(&mut self, offset: u64, size: u64, name: &str) -> Result<Window<'_>> {
        let mut part = self.part(offset, size, name)?;
        part.place = format!("{}: {name}", part.place);
        part.name = name.to_owned();
        Ok(part)
    }

    /// Fails unless a range lies within this window.
    pub fn check(&self, offset: u64, size: u64, what: &str) -> Result<()> {
        ensure!(
            offset.checked_add(size).is_some_and(|end| end <= self.size),
            "{}: truncated or corrupt: {what} takes {size} bytes from offset {offset}, \
             but the data ends at {}",
            self.place,
            self.size
        );
        Ok(())
    }

    /// Returns a reader over the bytes from `offset` to the end of the window.
    pub fn reader(&mut self, offset: u64) -> Result<Take<&mut dyn Input>> {
        self.input.seek(SeekFrom::Start(self.start + offset)).with_context(|| self.place.clone())?;
        let input: &mut dyn Input = self.input;
        Ok(Read::take(input, self.size.saturating_sub(offset)))
    }

    /// Reads a range into memory.
    pub fn bytes(&mut self, offset: u64, size: u64, what: &str) -> Result<Vec<u8>> {
        self.check(offset, size, what)?;
        ensure!(
            size <= limits::WHOLE_BYTES,
            "{}: {what} has {size} bytes, over the limit of {}",
            self.place,
            limits::WHOLE_BYTES
        );
        let mut bytes = vec![0; size as usize];
        let read = self.reader(offset)?.read_exact(&mut bytes);
        read.with_context(|| self.place.clone())?;
        Ok(bytes)
    }

    /// Reads a little-endian header field of `size` bytes at `cursor`, and moves `cursor` past it.
    pub fn field(&mut self, cursor: &mut u64, size: u64) -> Result<u64> {
        let bytes = self.bytes(*cursor, size, "a header field")?;
        *cursor += size;
        Ok(bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    /// Reads enough of the window's first bytes to hold any magic number.
    pub fn head(&mut self) -> Result<Vec<u8>> {
        self.bytes(0, self.size.min(32), "the header")
    }

    /// Makes an entry that represents the whole window.
    pub fn entry(&self, contents: Contents) -> Entry {
        Entry { place: self.place.clone(), name: self.name.clone(), contents, progress: self.start + self.size }
    }
}
