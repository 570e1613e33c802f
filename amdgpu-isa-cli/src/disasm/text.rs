//! A buffer for the text of a listing, and the columns of its comments.

use std::fmt;

use crate::{WORD, hex};

/// The width of a line before its comment, counting the tab as one. `llvm-objdump` uses the same.
pub const TEXT_WIDTH: usize = 59;

/// UTF-8 kept as bytes, so that digits can be appended in blocks without validation.
#[derive(Default)]
pub struct Text(pub Vec<u8>);

impl Text {
    #[inline]
    pub fn push(&mut self, text: &str) {
        self.0.extend_from_slice(text.as_bytes());
    }

    /// Appends the first `length` bytes of `block`. Copying it all and truncating is faster than a variable-size copy.
    #[inline]
    pub fn push_part<const N: usize>(&mut self, block: &[u8; N], length: usize) {
        let end = self.0.len() + length;
        self.0.extend_from_slice(block);
        self.0.truncate(end);
    }

    /// Lets `write!` be used without a `Result`, since writing to memory cannot fail.
    #[inline]
    pub fn write_fmt(&mut self, arguments: fmt::Arguments) {
        let _ = fmt::Write::write_fmt(self, arguments);
    }

    /// Pads the line that starts at offset `line`, and appends a comment with its address and its words.
    pub fn comment(&mut self, line: usize, address: u64, bytes: &[u8]) {
        self.push_part(&[b' '; TEXT_WIDTH], (line + TEXT_WIDTH).saturating_sub(self.0.len()));
        match address >> 32 {
            0 => self.push(" // 0000"),
            high => write!(self, " // {high:0width$X}", width = if high >> 16 == 0 { 4 } else { 8 }),
        }
        self.0.extend_from_slice(&hex::word_digits(address as u32));
        self.0.push(b':');
        for &word in bytes.as_chunks::<WORD>().0 {
            self.0.push(b' ');
            self.0.extend_from_slice(&hex::word_digits(u32::from_le_bytes(word)));
        }
    }

    /// Overwrites the low eight digits of an address.
    #[inline]
    pub fn set_address(&mut self, position: usize, address: u32) {
        self.0[position..position + 8].copy_from_slice(&hex::word_digits(address));
    }
}

impl fmt::Write for Text {
    #[inline]
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text);
        Ok(())
    }
}
