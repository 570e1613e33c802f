//! Where a value's bits lie in an instruction.

/// An instruction's words. The longest has five, but with eight any `u8` bit number is in bounds.
#[derive(Clone, Copy)]
pub(crate) struct Words(pub [u32; 8]);

impl Words {
    pub const ZERO: Self = Self([0; 8]);

    /// ORs in the bits of a format that starts at index `word`.
    #[inline]
    pub const fn with(mut self, word: usize, bits: u128) -> Self {
        unrolled!(index in [0, 1, 2, 3] => { self.0[word + index] |= (bits >> (32 * index)) as u32 });
        self
    }

    /// Returns the four words that start at index `word`.
    #[inline]
    pub const fn from(&self, word: usize) -> u128 {
        let mut bits = 0;
        unrolled!(index in [0, 1, 2, 3] => { bits |= (self.0[word + index] as u128) << (32 * index) });
        bits
    }

    /// The first four words. Only an address list reaches past them.
    pub const fn bits(&self) -> u128 {
        self.from(0)
    }
}

/// A run of consecutive bits of a value, stored consecutively within one word of the instruction.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    /// The position of the run's lowest bit in the value.
    pub from: u8,
    /// The position of the run's lowest bit in the instruction.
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

/// A field made of up to three pieces. Unused pieces have a width of zero.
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

    /// Builds a field from the position and width of each piece, starting with the least significant piece.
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

    /// A mask of the bits of a value that the field can store.
    pub const fn room(&self) -> u64 {
        let [a, b, c] = self.0;
        a.ones() << a.from | b.ones() << b.from | c.ones() << c.from
    }

    /// The field stores the value shifted right by this many bits.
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

    /// Returns the first four words of an instruction that has `value` in this field and zero elsewhere.
    pub const fn spread(&self, value: u64) -> u128 {
        let mut words = Words::ZERO;
        self.put(&mut words, value);
        words.bits()
    }

    /// Extracts the field from `word`. The field must lie within the first 32 bits.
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

    /// Like [`of`](Self::of), for a field that lies within the first 64 bits.
    pub const fn gather(&self, bits: u64) -> u64 {
        let [a, b, c] = self.0;
        (bits >> a.at & a.ones()) << a.from | (bits >> b.at & b.ones()) << b.from | (bits >> c.at & c.ones()) << c.from
    }

    /// The inverse of [`gather`](Self::gather).
    pub const fn scatter(&self, value: u64) -> u64 {
        let [a, b, c] = self.0;
        (value >> a.from & a.ones()) << a.at
            | (value >> b.from & b.ones()) << b.at
            | (value >> c.from & c.ones()) << c.at
    }

    /// The only bit of a one-bit field.
    pub const fn bit(&self) -> Bit {
        Bit(self.0[0].at)
    }

    /// Returns a mask of the value's bit that is stored at `bit`, or 0 if `bit` is not in this field.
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
    /// No bit. This position is past the end of every instruction, so it reads as 0.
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
}

/// The field values of one operand. The generated encoders and decoders know where the fields are.
#[derive(Clone, Copy)]
pub(crate) struct OperandBits(u64);

macro_rules! single_bits {
    ($($(#[$doc:meta])* $get:ident $with:ident $bit:literal)*) => {$(
        $(#[$doc])*
        #[inline]
        pub const fn $get(self) -> u64 {
            self.0 >> $bit & 1
        }

        #[inline]
        pub const fn $with(self, bit: u64) -> Self {
            Self(self.0 | bit << $bit)
        }
    )*};
}

#[allow(dead_code, reason = "not every generation needs each")]
impl OperandBits {
    const CODE: u64 = (1 << 48) - 1;

    /// `code` is a selector, a register's number or an immediate.
    #[inline]
    pub const fn new(code: u64) -> Self {
        Self(code & Self::CODE)
    }

    #[inline]
    pub const fn code(self) -> u64 {
        self.0 & Self::CODE
    }

    single_bits! {
        neg with_neg 48
        abs with_abs 49
        sext with_sext 50
        /// The operand is the high half of a VGPR.
        half with_half 51
        /// The operand is an AGPR.
        acc with_acc 52
        /// The operand is not a VGPR.
        scalar with_scalar 53
    }
}
