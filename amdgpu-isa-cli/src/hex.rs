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

/// How to interpret hex digits that have no `0x` prefix.
#[derive(Clone, Copy, PartialEq)]
pub enum Bare {
    /// Bytes in memory order.
    Bytes,
    /// Words of eight digits, as listings print them.
    Words,
}

impl Bare {
    /// Converts the value of `--words`.
    pub fn new(words: bool) -> Self {
        if words { Self::Words } else { Self::Bytes }
    }
}

const WORD_DIGITS: usize = 8;

/// Whether `text` is meant as hex. No mnemonic starts with a digit, bracket or backslash, or has only hex digits.
pub fn is_hex(text: &str) -> bool {
    let is_bare = |byte: u8| byte.is_ascii_hexdigit() || byte.is_ascii_whitespace() || byte == b',';
    text.starts_with(|first: char| first.is_ascii_digit() || "[{\\".contains(first))
        || listed_words(text).is_some()
        || !text.is_empty() && text.bytes().all(is_bare)
}

/// Parses hex `text` into `bytes`, replacing their contents. Spaces or commas separate groups of digits, and brackets
/// may enclose the whole.
pub fn parse_bytes(text: &str, bare: Bare, bytes: &mut Vec<u8>) -> Result<()> {
    bytes.clear();
    let (text, bare) = listed_words(text).map_or((text, bare), |words| (words, Bare::Words));
    let enclosed = |(open, close)| text.strip_prefix(open)?.strip_suffix(close);
    let text = [('[', ']'), ('{', '}')].into_iter().find_map(enclosed).unwrap_or(text);
    let groups = text.split([' ', '\t', ',', '\\']).filter(|group| !group.is_empty());
    // Leading zeros may be missing, so a short number beside a long one is a word too.
    let longest_number = groups.clone().filter_map(after_prefix).map(str::len).max().unwrap_or(0);
    for group in groups {
        let digits = after_prefix(group).unwrap_or(group);
        if let Some(character) = digits.chars().find(|character| !character.is_ascii_hexdigit()) {
            bail!("`{character}` is not a hex digit");
        }
        let (group_digits, size) = match (after_prefix(group), longest_number, bare) {
            (Some(""), ..) => bail!("`{group}` has no digits"),
            (Some(_), ..=2, Bare::Bytes) => (digits.len(), 1),
            (Some(_), 7..=WORD_DIGITS, _) | (Some(_), ..=WORD_DIGITS, Bare::Words) => (digits.len(), 4),
            (Some(_), ..) => bail!("a number with 0x is a byte or a word of 8 digits, but one has {longest_number}"),
            (None, _, Bare::Bytes) => (2, 1),
            (None, _, Bare::Words) => (WORD_DIGITS, 4),
        };
        let is_whole = digits.len().is_multiple_of(group_digits);
        ensure!(is_whole || size == 1, "a word has {WORD_DIGITS} hex digits, but `{group}` has {}", digits.len());
        ensure!(is_whole, "odd number of hex digits");
        for start in (0..digits.len()).step_by(group_digits) {
            let value = u32::from_str_radix(&digits[start..start + group_digits], 16)?;
            bytes.extend(&value.to_le_bytes()[..size]);
        }
    }
    Ok(())
}

/// Returns the digits after a `0x` prefix, or after the `x` of a `\x` escape.
fn after_prefix(group: &str) -> Option<&str> {
    ["0x", "0X", "x"].into_iter().find_map(|prefix| group.strip_prefix(prefix))
}

/// If `text` is the comment from a line of a listing, returns the words that follow its twelve-digit address.
fn listed_words(text: &str) -> Option<&str> {
    let (address, words) = text.trim_start_matches(['/', ' ']).split_once(':')?;
    (address.len() == 12 && address.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(words)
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
