//! The words of one instruction.

use core::{fmt, hash};

/// The longest instruction is an image access with 13 addresses.
pub(crate) const MAX_WORDS: usize = 5;

/// The machine code of one instruction: from one to five words.
///
/// It displays as lower-case hex in memory order.
#[derive(Clone, Copy, Eq)]
pub struct Encoded {
    /// The words past `len` are unspecified.
    pub(crate) words: [u32; MAX_WORDS],
    pub(crate) len: u32,
}

impl Encoded {
    /// Joins an instruction of one to three `words` and a literal of up to two words.
    #[inline(always)]
    pub(super) const fn with_literal([low, high]: [u64; 2], words: u8, (literal, literal_words): (u64, u32)) -> Self {
        let [low, high, last] = match words {
            1 => [low | literal << 32, literal >> 32, 0],
            2 => [low, literal, 0],
            _ => [low, high | literal << 32, literal >> 32],
        };
        Self::from_pairs([low, high, last | ((words as u32 + literal_words) as u64) << 32])
    }

    /// Packs the words and the length into three `u64`s. The slow paths return this type so that their result cannot
    /// share memory with the fast path's, which can then stay in CPU registers.
    pub(super) const fn to_pairs(self) -> [u64; 3] {
        let [a, b, c, d, e] = self.words;
        [a as u64 | (b as u64) << 32, c as u64 | (d as u64) << 32, e as u64 | (self.len as u64) << 32]
    }

    #[inline(always)]
    pub(super) const fn from_pairs([a, b, c]: [u64; 3]) -> Self {
        Self { words: [a as u32, (a >> 32) as u32, b as u32, (b >> 32) as u32, c as u32], len: (c >> 32) as u32 }
    }

    /// Its words. In memory each is little-endian.
    #[inline]
    pub const fn as_words(&self) -> &[u32] {
        self.words.split_at(self.len as usize).0
    }

    /// Its size in bytes.
    #[inline]
    pub const fn size(&self) -> usize {
        4 * self.len as usize
    }

    /// Its bytes in memory order.
    #[inline]
    pub fn bytes(&self) -> impl ExactSizeIterator<Item = u8> + DoubleEndedIterator + Clone + use<> {
        let words = self.words;
        (0..self.size()).map(move |index| words[index / 4].to_le_bytes()[index % 4])
    }

    /// Adds its words to the end of a buffer.
    #[cfg(feature = "alloc")]
    #[inline]
    pub fn append_to(&self, words: &mut alloc::vec::Vec<u32>) {
        // A copy of fixed size has no branch on the length to mispredict.
        let end = words.len() + self.len as usize;
        words.extend_from_slice(&self.words);
        words.truncate(end);
    }
}

impl PartialEq for Encoded {
    fn eq(&self, other: &Self) -> bool {
        self.as_words() == other.as_words()
    }
}

impl hash::Hash for Encoded {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.as_words().hash(state);
    }
}

impl AsRef<[u32]> for Encoded {
    fn as_ref(&self) -> &[u32] {
        self.as_words()
    }
}

impl fmt::Display for Encoded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_words().iter().try_for_each(|word| write!(f, "{:08x}", word.swap_bytes()))
    }
}

impl fmt::Debug for Encoded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Encoded({:08x?})", self.as_words())
    }
}
