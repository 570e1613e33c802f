//! Builds an error's text in a `const fn`, where `core::fmt` cannot be used.

const CAPACITY: usize = 256;

/// A fixed-size buffer of ASCII text. Text that does not fit is dropped.
pub(crate) struct Message {
    bytes: [u8; CAPACITY],
    len: usize,
}

impl Message {
    pub const fn new() -> Self {
        Self { bytes: [0; CAPACITY], len: 0 }
    }

    pub const fn as_str(&self) -> &str {
        match core::str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => "",
        }
    }

    const fn byte(&mut self, byte: u8) -> &mut Self {
        if self.len < CAPACITY {
            self.bytes[self.len] = byte;
            self.len += 1;
        }
        self
    }

    #[inline(never)]
    pub const fn text(&mut self, text: &str) -> &mut Self {
        each!(&byte in text.as_bytes() => { self.byte(byte); });
        self
    }

    #[inline(never)]
    pub const fn number(&mut self, number: i64) -> &mut Self {
        if number < 0 {
            self.byte(b'-');
        }
        let (magnitude, mut power) = (number.unsigned_abs(), 1);
        while magnitude / power >= 10 {
            power *= 10;
        }
        while power > 0 {
            self.byte(b'0' + (magnitude / power % 10) as u8);
            power /= 10;
        }
        self
    }
}
