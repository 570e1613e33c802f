//! The lines of recent instructions. About half of a compiler's instructions repeat one that came shortly
//! before, and copying a line is far quicker than decoding and printing it.

use amdgpu_isa::Target;

/// The entries take 256 KiB, which fits in a core's cache beside the text of a piece.
const INDEX_BITS: u32 = 11;

/// What an entry of 128 bytes has room for.
pub const LINE_BYTES: usize = 114;

/// The bytes of an instruction of one or two words. Its first word says which, so zeros can fill the rest.
pub type Key = u64;

pub struct Recent {
    lines: Box<[Line; 1 << INDEX_BITS]>,
    target: Option<Target>,
    /// Counts the changes of target, each of which makes all the lines stale.
    epoch: u32,
}

#[derive(Clone, Copy)]
pub struct Line {
    key: Key,
    epoch: u32,
    pub length: u8,
    /// Where the low eight digits of its address start.
    pub address_column: u8,
    pub text: [u8; LINE_BYTES],
}

impl Recent {
    pub fn new() -> Self {
        let blank = Line { key: 0, epoch: 0, length: 0, address_column: 0, text: [0; _] };
        let lines = vec![blank; 1 << INDEX_BITS].into_boxed_slice().try_into().ok();
        Self { lines: lines.expect("it has that length"), target: None, epoch: 0 }
    }

    /// Must come before any lookup.
    pub fn set_target(&mut self, target: Target) {
        if self.target != Some(target) {
            self.target = Some(target);
            self.epoch += 1;
        }
    }

    #[inline]
    pub fn get(&self, key: Key) -> Option<&Line> {
        Some(&self.lines[index(key)]).filter(|line| line.key == key && line.epoch == self.epoch)
    }

    /// Remembers the first `length` bytes of `text`, in place of some other line.
    #[inline]
    pub fn insert(&mut self, key: Key, text: &[u8; LINE_BYTES], length: u8, address_column: u8) {
        self.lines[index(key)] = Line { key, epoch: self.epoch, length, address_column, text: *text };
    }
}

/// Multiplying by 2^64 over the golden ratio mixes every bit into the top ones.
fn index(key: Key) -> usize {
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (Key::BITS - INDEX_BITS)) as usize
}
