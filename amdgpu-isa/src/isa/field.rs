//! Where a value's bits lie in an instruction.

/// An instruction's words. The longest has five; eight let any bit number index them.
#[derive(Clone, Copy)]
pub(crate) struct Words(pub [u32; 8]);

impl Words {
    pub const ZERO: Self = Self([0; 8]);

    pub const fn from_bits(bits: u128) -> Self {
        Self([bits as u32, (bits >> 32) as u32, (bits >> 64) as u32, (bits >> 96) as u32, 0, 0, 0, 0])
    }

    /// The first four words. Only an address list reaches past them.
    pub const fn bits(&self) -> u128 {
        self.0[0] as u128 | (self.0[1] as u128) << 32 | (self.0[2] as u128) << 64 | (self.0[3] as u128) << 96
    }
}

/// Neighbouring bits of a value that are neighbours within one word of the instruction.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    /// The lowest of them in the value.
    pub from: u8,
    /// The lowest of them in the instruction.
    pub at: u8,
    pub width: u8,
}

#[allow(dead_code, reason = "not every generation needs each")]
impl Piece {
    pub const fn new(offset: usize, bits: usize) -> Self {
        Self { from: 0, at: offset as u8, width: bits as u8 }
    }

    pub const fn bits(self, skipped: u8, width: u8) -> Self {
        Self { at: self.at + skipped, width, ..self }
    }

    pub const fn after_words(self, words: u8) -> Self {
        Self { at: self.at + 32 * words, ..self }
    }

    pub const fn holding_from(self, from: u8) -> Self {
        Self { from, ..self }
    }

    pub const fn ones(self) -> u64 {
        (1 << self.width) - 1
    }

    #[inline(always)]
    const fn of(self, word: u32) -> u32 {
        (word.unbounded_shr(self.at as u32) & self.ones() as u32) << self.from
    }

    #[inline(always)]
    const fn in_word(self, value: u32) -> u32 {
        (value >> self.from & self.ones() as u32).unbounded_shl(self.at as u32)
    }
}

/// Up to three pieces. The rest have no width.
#[derive(Clone, Copy)]
pub(crate) struct Field(pub [Piece; 3]);

impl Field {
    pub const fn new(pieces: &[Piece]) -> Self {
        let (mut field, mut count) = ([Piece::new(0, 0); 3], 0);
        each!(piece in pieces => {
            let last = &mut field[if count == 0 { 0 } else { count - 1 }];
            if count > 0 && piece.from == last.from + last.width && piece.at == last.at + last.width && !piece.at.is_multiple_of(32) {
                last.width += piece.width;
            } else {
                field[count] = *piece;
                count += 1;
            }
        });
        Self(field)
    }

    /// From the lowest bit and the width of each piece, least significant first.
    pub const fn joining(pieces: &[(u8, u8)]) -> Self {
        let (mut field, mut from) = ([Piece::new(0, 0); 3], 0);
        each!(index, &(at, width) in pieces => {
            field[index] = Piece { from, at, width };
            from += width;
        });
        Self(field)
    }

    pub const fn is_empty(&self) -> bool {
        self.0[0].width == 0
    }

    /// The bits of a value that it has room for.
    pub const fn room(&self) -> u64 {
        let [a, b, c] = self.0;
        a.ones() << a.from | b.ones() << b.from | c.ones() << c.from
    }

    /// The value is held divided by two to this power.
    pub const fn scale(&self) -> u8 {
        self.0[0].from
    }

    pub const fn put(&self, words: &mut Words, value: u64) {
        each!(piece in &self.0 => {
            if piece.width == 0 {
                break;
            }
            words.0[piece.at as usize / 32] |= ((value >> piece.from & piece.ones()) as u32) << (piece.at % 32);
        });
    }

    pub const fn get(&self, words: &Words) -> u64 {
        let mut value = 0;
        each!(piece in &self.0 => {
            if piece.width == 0 {
                break;
            }
            value |= ((words.0[piece.at as usize / 32] >> (piece.at % 32)) as u64 & piece.ones()) << piece.from;
        });
        value
    }

    /// The bits that stand for `value`, within the first four words.
    pub const fn spread(&self, value: u64) -> u128 {
        let mut words = Words::ZERO;
        self.put(&mut words, value);
        words.bits()
    }

    /// Reads the field out of a value that fits in one word.
    #[inline]
    pub const fn of(&self, word: u32) -> u32 {
        let [a, b, c] = &self.0;
        if b.width == 0 { a.of(word) } else { a.of(word) | b.of(word) | c.of(word) }
    }

    /// The inverse of [`of`](Self::of).
    #[inline]
    pub const fn in_word(&self, value: u32) -> u32 {
        let [a, b, c] = &self.0;
        if b.width == 0 { a.in_word(value) } else { a.in_word(value) | b.in_word(value) | c.in_word(value) }
    }

    /// The only bit of a one-bit field.
    pub const fn bit(&self) -> Bit {
        Bit(self.0[0].at)
    }

    /// Which bit of the value lies at `bit`, as a mask, or 0.
    pub const fn holds(&self, bit: Bit) -> u64 {
        let mut words = Words::ZERO;
        bit.put(&mut words, true);
        self.get(&words)
    }
}

/// One bit of an instruction, or none.
#[derive(Clone, Copy)]
pub(crate) struct Bit(pub u8);

impl Bit {
    /// It lies past every instruction, so it reads as clear.
    pub const NONE: Self = Self(u8::MAX);

    pub const fn exists(self) -> bool {
        self.0 != Self::NONE.0
    }

    pub const fn put(self, words: &mut Words, value: bool) {
        words.0[self.0 as usize / 32] |= (value as u32) << (self.0 % 32);
    }

    pub const fn get(self, words: &Words) -> bool {
        words.0[self.0 as usize / 32] >> (self.0 % 32) & 1 != 0
    }

    pub const fn clear(self, words: &mut Words) {
        words.0[self.0 as usize / 32] &= !(1 << (self.0 % 32));
    }
}
