//! Buffers a line on the stack, because a call into `core::fmt` costs more than copying a word of text.

use core::fmt;

use crate::isa::{Name, SYMBOL_NAMES};

const CAPACITY: usize = 160;
/// Nearly every line fits in this many bytes.
const USUAL: usize = 64;

pub(super) type Line = [u8; CAPACITY];

/// A line buffer. It holds only ASCII, so every prefix of it is valid UTF-8.
#[repr(C)]
pub(super) struct Writer<'a> {
    pub bytes: Line,
    pub len: usize,
    out: &'a mut dyn fmt::Write,
    result: fmt::Result,
}

impl<'a> Writer<'a> {
    #[inline(always)]
    pub fn new(out: &'a mut dyn fmt::Write) -> Self {
        Self { out, bytes: [0; CAPACITY], len: 0, result: Ok(()) }
    }

    #[inline(always)]
    pub fn finish(&mut self) -> fmt::Result {
        // Validating a fixed length as UTF-8 is cheaper than a mispredicted branch on the real length.
        let checked = if self.len <= USUAL { &self.bytes[..USUAL] } else { &self.bytes };
        let text = str::from_utf8(checked).ok().and_then(|text| text.get(..self.len)).ok_or(fmt::Error)?;
        self.result.and_then(|()| self.out.write_str(text))
    }

    #[cold]
    pub fn flush(&mut self) -> fmt::Result {
        (self.result, self.len) = (self.finish(), 0);
        self.result
    }

    /// Appends the first `len` bytes of `bytes`. Copying the whole array avoids a branch on the length.
    #[inline(always)]
    pub fn part_of<const N: usize>(&mut self, bytes: &[u8; N], len: usize) -> &mut Self {
        self.room::<N>().copy_from_slice(bytes);
        self.len += len;
        self
    }

    #[inline(always)]
    pub fn text(&mut self, text: &str) -> &mut Self {
        match self.bytes.get_mut(self.len..).and_then(|free| free.get_mut(..text.len())) {
            Some(room) => {
                room.copy_from_slice(text.as_bytes());
                self.len += text.len();
            }
            None => self.unbuffered(text),
        }
        self
    }

    /// Appends a name that is known only at run time. Most take four overlapping copies, with no branch on the length.
    #[inline(always)]
    pub fn name(&mut self, name: &str) -> &mut Self {
        let len = name.len();
        if !(4..=16).contains(&len) {
            return self.any_text(name);
        }
        let (room, step) = (self.room::<16>(), len.min(15) / 8 * 4);
        for at in [0, step.min(len - 4), (len - 4).saturating_sub(step), len - 4] {
            room[at..at + 4].copy_from_slice(&name.as_bytes()[at..at + 4]);
        }
        self.len += len;
        self
    }

    /// Appends the name of a symbol or a part. `SYMBOL_NAMES` is ASCII, and is padded to allow a fixed-size copy.
    #[inline(always)]
    pub fn symbol(&mut self, name: Name) -> &mut Self {
        match SYMBOL_NAMES.as_bytes().get(name.start as usize..).and_then(<[u8]>::first_chunk::<32>) {
            Some(bytes) if usize::from(name.len) <= bytes.len() => self.part_of(bytes, name.len.into()),
            _ => self.any_text(name.get()),
        }
    }

    #[inline(never)]
    fn any_text(&mut self, text: &str) -> &mut Self {
        self.text(text)
    }

    /// Flushes the buffer and writes `text` directly, so it may be of any length and need not be ASCII.
    #[cold]
    pub fn unbuffered(&mut self, text: &str) {
        self.result = self.flush().and_then(|()| self.out.write_str(text));
    }

    #[inline(always)]
    fn room<const N: usize>(&mut self) -> &mut [u8] {
        if self.len > CAPACITY - N {
            self.result = self.flush();
            self.len = 0;
        }
        &mut self.bytes[self.len..][..N]
    }

    /// Appends a small decimal number, such as a register's, with no branch on its length.
    #[inline(always)]
    pub fn small(&mut self, number: u8) -> &mut Self {
        let digits = u32::from_le_bytes([number / 100, number / 10 % 10, number % 10, 0]) | 0x30_3030;
        let skipped = usize::from(number < 100) + usize::from(number < 10);
        self.room::<4>().copy_from_slice(&(digits >> (8 * skipped)).to_le_bytes());
        self.len += 3 - skipped;
        self
    }

    pub fn decimal(&mut self, number: impl Into<i64>) -> &mut Self {
        let number = number.into();
        match u8::try_from(number) {
            Ok(small) => self.small(small),
            Err(_) if number < 0 => self.text("-").digits::<10>(number.unsigned_abs()),
            Err(_) => self.digits::<10>(number.unsigned_abs()),
        }
    }

    pub fn hex(&mut self, number: impl Into<u64>) -> &mut Self {
        let number = number.into();
        let Ok(word) = u32::try_from(number) else { return self.text("0x").digits::<16>(number) };
        // Spread the nibbles into one byte each, and then convert them all to ASCII digits and letters at once.
        let skipped = (word | 1).leading_zeros() / 4;
        let mut nibbles = u64::from(word << (4 * skipped));
        nibbles = (nibbles | nibbles << 16) & 0x0000_ffff_0000_ffff;
        nibbles = (nibbles | nibbles << 8) & 0x00ff_00ff_00ff_00ff;
        nibbles = (nibbles | nibbles << 4) & 0x0f0f_0f0f_0f0f_0f0f;
        let letters = (nibbles + 0x0606_0606_0606_0606) >> 4 & 0x0101_0101_0101_0101;
        let digits = nibbles + 0x3030_3030_3030_3030 + letters * u64::from(b'a' - b'9' - 1);
        self.text("0x").part_of(&digits.to_be_bytes(), 8 - skipped as usize)
    }

    pub fn signed_hex(&mut self, number: i64) -> &mut Self {
        self.text(if number < 0 { "-" } else { "" }).hex(number.unsigned_abs())
    }

    pub fn float(&mut self, number: f64) -> &mut Self {
        self.result = self.flush().and_then(|()| write!(self.out, "{number:?}"));
        self
    }

    fn digits<const BASE: u64>(&mut self, mut number: u64) -> &mut Self {
        let count = (number | 1).ilog(BASE) as usize + 1;
        for digit in self.room::<20>()[..count].iter_mut().rev() {
            *digit = b"0123456789abcdef"[(number % BASE) as usize];
            number /= BASE;
        }
        self.len += count;
        self
    }

    /// Appends `count` comma-separated elements of `packed`. Each is `bits` wide, and the first is in the lowest bits.
    pub fn elements(&mut self, packed: u32, count: u32, bits: u32) -> &mut Self {
        for index in 0..count {
            self.text(if index == 0 { "" } else { "," }).small((packed >> (index * bits) & ((1 << bits) - 1)) as u8);
        }
        self
    }
}
