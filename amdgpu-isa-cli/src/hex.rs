//! Bytes to hexadecimal text and back.

use anyhow::{Result, bail, ensure};

/// Appends `bytes` as lower-case hex in memory order.
pub fn push_bytes(text: &mut String, bytes: impl IntoIterator<Item = u8>) {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    for byte in bytes {
        text.push(char::from(DIGITS[usize::from(byte >> 4)]));
        text.push(char::from(DIGITS[usize::from(byte & 15)]));
    }
}

/// Replaces `bytes` with what `text` spells in memory order. Blanks may separate the bytes.
pub fn parse_bytes(text: &str, bytes: &mut Vec<u8>) -> Result<()> {
    bytes.clear();
    for group in text.split_ascii_whitespace() {
        let mut high = None;
        for character in group.chars() {
            let Some(digit) = character.to_digit(16) else {
                bail!("`{character}` is not a hex digit");
            };
            match high.take() {
                None => high = Some(digit),
                Some(high) => bytes.push((high << 4 | digit) as u8),
            }
        }
        ensure!(high.is_none(), "odd number of hex digits");
    }
    Ok(())
}
