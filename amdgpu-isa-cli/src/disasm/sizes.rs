//! A cache of the sizes of recent instructions other than branches. It saves the first pass half of its decoding.

use amdgpu_isa::Target;

use crate::WORD;

const INDEX_BITS: u32 = 12;

/// Two direct-mapped hash tables, of one-word and of two-word instructions. An empty entry is zero.
pub struct Sizes {
    target: Option<Target>,
    short: Vec<u32>,
    long: Vec<u64>,
}

impl Sizes {
    pub const fn new() -> Self {
        Self { target: None, short: Vec::new(), long: Vec::new() }
    }

    /// Sets the target, and clears the cache if it has changed. Call this before any lookup.
    pub fn set_target(&mut self, target: Target) {
        if self.target != Some(target) {
            *self = Self { target: Some(target), short: vec![0; 1 << INDEX_BITS], long: vec![0; 1 << INDEX_BITS] };
        }
    }

    /// The size of the instruction at the start of `bytes`, if it is known.
    #[inline]
    pub fn get(&self, bytes: &[u8]) -> Option<usize> {
        let pair = u64::from_le_bytes(*bytes.first_chunk()?);
        let word = pair as u32;
        let is_short = self.short[index(word.into())] == word;
        let is_long = self.long[index(pair)] == pair;
        ((is_short | is_long) & (word != 0)).then_some(if is_short { WORD } else { 2 * WORD })
    }

    #[inline]
    pub fn insert(&mut self, instruction: &[u8]) {
        if let Ok(word) = instruction.try_into().map(u32::from_le_bytes) {
            self.short[index(word.into())] = word;
        } else if let Ok(pair) = instruction.try_into().map(u64::from_le_bytes) {
            self.long[index(pair)] = pair;
        }
    }
}

/// Multiplying by 2^64 over the golden ratio mixes every bit into the top ones.
fn index(key: u64) -> usize {
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - INDEX_BITS)) as usize
}
