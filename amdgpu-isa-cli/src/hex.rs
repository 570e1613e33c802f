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

/// The eight upper-case digits of a word, all computed at once.
#[inline]
pub fn word_digits(word: u32) -> [u8; 8] {
    const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
    let mut nibbles = u64::from(word);
    nibbles = (nibbles << 16 | nibbles) & 0x0000_ffff_0000_ffff;
    nibbles = (nibbles << 8 | nibbles) & 0x00ff_00ff_00ff_00ff;
    nibbles = (nibbles << 4 | nibbles) & (0x0f * EACH_BYTE);
    // Adding 6 carries into bit 4 exactly for the nibbles that are letters.
    let letters = (nibbles + 6 * EACH_BYTE) >> 4 & EACH_BYTE;
    (nibbles + u64::from(b'0') * EACH_BYTE + letters * u64::from(b'A' - b'9' - 1)).to_be_bytes()
}

#[cfg(test)]
mod tests {
    #[test]
    fn word_digits_match_the_standard_library() {
        for word in [0, 0x0123_4567, 0x89ab_cdef, 0xa9f0_9a0f, u32::MAX] {
            assert_eq!(super::word_digits(word), format!("{word:08X}").as_bytes());
        }
    }
}
