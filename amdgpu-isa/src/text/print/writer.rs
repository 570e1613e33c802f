//! Gathers a line on the stack, since each call into `core::fmt` costs more than a word of text does.

use core::fmt;

const CAPACITY: usize = 128;

pub(super) struct Writer<'a, 'f> {
    out: &'a mut fmt::Formatter<'f>,
    bytes: [u8; CAPACITY],
    len: usize,
    result: fmt::Result,
}

impl<'a, 'f> Writer<'a, 'f> {
    pub fn new(out: &'a mut fmt::Formatter<'f>) -> Self {
        Self { out, bytes: [0; CAPACITY], len: 0, result: Ok(()) }
    }

    pub fn flush(&mut self) -> fmt::Result {
        let text = core::str::from_utf8(&self.bytes[..core::mem::take(&mut self.len)]).map_err(|_| fmt::Error);
        self.result = self.result.and(text).and_then(|text| self.out.write_str(text));
        self.result
    }

    #[inline(always)]
    pub fn text(&mut self, text: &str) -> &mut Self {
        match self.bytes.get_mut(self.len..).and_then(|free| free.get_mut(..text.len())) {
            Some(room) => {
                room.copy_from_slice(text.as_bytes());
                self.len += text.len();
            }
            None => self.overflow(text),
        }
        self
    }

    #[cold]
    fn overflow(&mut self, text: &str) {
        self.result = self.flush().and_then(|()| self.out.write_str(text));
    }

    #[inline(always)]
    fn room<const N: usize>(&mut self) -> &mut [u8] {
        if self.len > CAPACITY - N {
            self.result = self.flush();
        }
        &mut self.bytes[self.len..][..N]
    }

    /// A register's number, with no branch on its length.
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
        self.text("0x").digits::<16>(number.into())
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

    /// `count` elements of `bits` each, with the first in the lowest bits.
    pub fn elements(&mut self, packed: u32, count: u32, bits: u32) -> &mut Self {
        for index in 0..count {
            self.text(if index == 0 { "" } else { "," }).small((packed >> (index * bits) & ((1 << bits) - 1)) as u8);
        }
        self
    }
}
