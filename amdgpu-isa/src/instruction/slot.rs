//! An operand in sixteen bits.
//!
//! ```text
//!  15    14..12   11..9   8..0
//! rare    kind    size    code
//! ```
//!
//! For common operands the code is the hardware's selector, and the high byte determines the class bits. `rare` is the
//! top bit of the size.
//!
//! A VGPR or SGPR operand is *stray* if its number is out of range or misaligned. It then has a separate kind, which
//! differs from the normal one in one bit. Past number 255, the top bit of the code is flipped too. No other bit of the
//! high byte depends on the number, so the optimizer can classify `v(n)` without knowing `n`.

use crate::{
    isa::{COMMON_REGISTERS, MOST_SGPRS, STORED_FIRST_TTMP, STORED_TTMPS, selector},
    operand::{File, Half, NamedRegister, Register},
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Slot(pub u16);

pub(crate) mod kind {
    pub const OTHER: u16 = 0;
    pub const AGPR: u16 = 1;
    pub const VGPR: u16 = 2;
    /// VGPRs that extend past v255.
    pub const STRAY_VGPR: u16 = 3;
    pub const SGPR: u16 = 4;
    /// SGPRs that are misaligned, or beyond those that any chip has.
    pub const STRAY_SGPR: u16 = 5;
    pub const TTMP: u16 = 6;
    pub const NAMED: u16 = 7;
}

/// The number of registers for each value of `size`. The first eight are the common sizes, and include the two halves.
const WIDTHS: [u8; 16] = [1, 2, 3, 4, 8, 16, 1, 1, 5, 6, 7, 9, 10, 11, 12, 32];
pub(crate) const LOW_HALF: u16 = 6;
pub(crate) const HIGH_HALF: u16 = 7;
/// The `size` that marks an uncommon named register. Its code is its index in `NamedRegister::ALL`.
const UNCOMMON: u16 = 7;

const STRAY_BIT: u16 = Slot::new(kind::VGPR ^ kind::STRAY_VGPR, 0, 0).0;
/// The bit that distinguishes the high half of a VGPR from the low half.
pub(crate) const HIGH_HALF_BIT: u16 = Slot::new(0, LOW_HALF ^ HIGH_HALF, 0).0;

/// What a slot holds. Values that are too large for a slot go in the instruction's two `words`.
#[derive(Clone, Copy)]
pub(crate) enum Content {
    Empty,
    Off,
    Register(Register),
    Named(NamedRegister),
    /// The selector of an inline constant.
    Inline(u16),
    /// A 32-bit literal, in the word with this index.
    Literal(usize),
    /// A 64-bit literal, in both words.
    Literal64,
    /// A constant in both words, to be encoded as the shortest literal that the target allows.
    Wide,
    /// An immediate in the second word. If it does not fit in an `i32`, this holds its upper bits.
    Immediate(Option<i16>),
    Byte(u16),
    /// An address list of this length, held in the later slots and both words.
    List(u8),
    Invalid(Flaw),
}

/// Why an operand could not be stored.
#[derive(Clone, Copy)]
pub(crate) enum Flaw {
    Register,
    Number,
    /// The instruction already has all the literals that it can hold.
    NoRoom,
    /// The value is too large for a signed field, though it might fit as an unsigned one.
    Sign,
}

impl Slot {
    pub const EMPTY: Self = Self::new(kind::OTHER, 0, 0);
    pub const OFF: Self = Self::new(kind::OTHER, 1, 0);
    pub const INLINE: Self = Self::new(kind::OTHER, 2, 0);
    pub const LITERAL: Self = Self::new(kind::OTHER, 3, selector::LITERAL);
    pub const IMMEDIATE: Self = Self::new(kind::OTHER, 4, 0);
    pub const BYTE: Self = Self::new(kind::OTHER, 5, 0);
    /// An inline constant that some chips lack.
    pub const GATED_INLINE: Self = Self::new(kind::OTHER, 6, 0);
    pub const LIST: Self = Self::new(kind::OTHER, 7, 0);
    pub const SECOND_LITERAL: Self = Self::new(kind::OTHER, 8, 0);
    pub const LITERAL64: Self = Self::new(kind::OTHER, 9, selector::LITERAL64);
    pub const WIDE: Self = Self::new(kind::OTHER, 10, 0);
    pub const WIDE_IMMEDIATE: Self = Self::new(kind::OTHER, 11, 0);
    const INVALID: Self = Self::new(kind::OTHER, 12, 0);

    pub const CODE: u16 = 0x1ff;

    #[inline(always)]
    pub const fn new(kind: u16, size: u16, code: u16) -> Self {
        Self((size >> 3) << 15 | kind << 12 | (size & 7) << 9 | code)
    }

    #[inline(always)]
    pub const fn with_code(self, code: u16) -> Self {
        Self(self.0 | code)
    }

    #[inline(always)]
    pub const fn invalid(flaw: Flaw) -> Self {
        Self::INVALID.with_code(flaw as u16)
    }

    #[inline(always)]
    pub const fn code(self) -> u16 {
        self.0 & Self::CODE
    }

    #[inline(always)]
    pub const fn kind(self) -> u16 {
        self.0 >> 12 & 7
    }

    /// The number of registers. The slot must hold numbered registers.
    #[inline(always)]
    pub const fn width(self) -> u8 {
        WIDTHS[self.size() as usize]
    }

    #[inline(always)]
    pub const fn size(self) -> u16 {
        self.0 >> 15 << 3 | self.0 >> 9 & 7
    }

    #[inline(always)]
    pub const fn size_of(dwords: u32) -> Option<u16> {
        Some(match dwords {
            1..=4 => dwords as u16 - 1,
            8 => 4,
            16 => 5,
            5..=7 => dwords as u16 + 3,
            9..=12 => dwords as u16 + 2,
            32 => 15,
            _ => return None,
        })
    }

    /// Whether the register's slot would be [stray](Self::is_stray). This version folds to a range check.
    #[inline(always)]
    pub const fn strays(register: Register) -> bool {
        let (first, count) = (register.first(), register.count());
        match (register.file(), register.half(), Self::size_of(count)) {
            (File::Vgpr, None, Some(_)) | (File::Vgpr, Some(_), Some(0)) => first > 256 - count,
            (File::Sgpr, None, Some(_)) => !is_aligned_within(first, count, MOST_SGPRS),
            _ => false,
        }
    }

    #[inline(always)]
    pub const fn register(register: Register) -> Self {
        let (first, count) = (register.first(), register.count());
        let size = match (register.half(), Self::size_of(count), register.file()) {
            (None, Some(size), _) => size,
            (Some(half), Some(0), File::Vgpr) => LOW_HALF + half as u16,
            _ => return Self::invalid(Flaw::Register),
        };
        let (code, fits) = (first as u16 & 0xff, first <= 256 - count);
        match register.file() {
            File::Vgpr => {
                let starts_within = first < 256;
                Self::new(kind::VGPR | !fits as u16, size, code | (selector::FIRST_VGPR * starts_within as u16))
            }
            File::Sgpr => {
                let is_sound = is_aligned_within(first, count, MOST_SGPRS);
                Self::new(kind::SGPR | !is_sound as u16, size, code | (selector::FIRST_VGPR * !fits as u16))
            }
            File::Agpr if fits => Self::new(kind::AGPR, size, selector::FIRST_VGPR | code),
            File::Ttmp if count != 3 && is_aligned_within(first, count, STORED_TTMPS) => {
                Self::new(kind::TTMP, size, STORED_FIRST_TTMP as u16 + code)
            }
            File::Ttmp if fits => Self::new(kind::TTMP, size, selector::FIRST_VGPR | code),
            File::Agpr | File::Ttmp => Self::invalid(Flaw::Register),
        }
    }

    /// Whether it holds VGPRs that start past number 255, or SGPRs that go past it.
    #[inline(always)]
    pub const fn has_overflowed(self) -> bool {
        let has_top_bit = self.0 & selector::FIRST_VGPR != 0;
        self.is_in(kind::VGPR) & !has_top_bit | self.is_in(kind::SGPR) & has_top_bit
    }

    /// Whether the slot holds VGPRs or SGPRs whose number is illegal, or that only the general path can encode.
    #[inline(always)]
    pub const fn is_stray(self) -> bool {
        (self.kind() == kind::STRAY_VGPR) | (self.kind() == kind::STRAY_SGPR)
    }

    /// Returns the slot as it would be if it were not stray. It avoids branches, which would remain after inlining.
    #[inline(always)]
    pub const fn assumed_sound(self) -> Self {
        let (is_vgpr, is_sgpr) = (self.is_in(kind::VGPR), self.is_in(kind::SGPR));
        let varying = (is_vgpr | is_sgpr) as u16 * (STRAY_BIT | selector::FIRST_VGPR);
        Self(self.0 & !varying | (selector::FIRST_VGPR * is_vgpr as u16))
    }

    /// Whether the two slots have the same kind and size.
    #[inline(always)]
    pub const fn is_like(self, other: Self) -> bool {
        self.0 & !Self::CODE == other.0 & !Self::CODE
    }

    #[inline(always)]
    pub const fn is_high_half(self) -> bool {
        self.is_in(kind::VGPR) & (self.size() == HIGH_HALF)
    }

    /// Whether the slot has this kind, or the stray version of it.
    #[inline(always)]
    pub const fn is_in(self, kind: u16) -> bool {
        self.0 & 0x6000 == kind << 12
    }

    /// The slot of a named register. A common register's code is its selector on the newest generation that has it.
    #[inline(always)]
    pub const fn named(register: NamedRegister) -> Self {
        const SLOTS: [Slot; NamedRegister::ALL.len()] = {
            let mut slots = [Slot::EMPTY; NamedRegister::ALL.len()];
            each!(index < slots.len() => { slots[index] = Slot::new(kind::NAMED, UNCOMMON, index as u16) });
            each!(size, common in COMMON_REGISTERS => {
                slots[common.register as usize] = Slot::new(kind::NAMED, size as u16, common.code);
            });
            slots
        };
        SLOTS[register as usize]
    }

    #[inline]
    pub const fn content(self) -> Content {
        let (size, code) = (self.size(), self.code());
        let file = match self.kind() {
            _ if self.has_overflowed() => return Content::Invalid(Flaw::Register),
            kind::VGPR | kind::STRAY_VGPR => File::Vgpr,
            kind::SGPR | kind::STRAY_SGPR => File::Sgpr,
            kind::AGPR => File::Agpr,
            kind::TTMP => File::Ttmp,
            kind::NAMED if size == UNCOMMON => return Content::Named(NamedRegister::ALL[code as usize]),
            kind::NAMED => return Content::Named(COMMON_REGISTERS[size as usize].register),
            _ => return self.other_content(),
        };
        let half = match size {
            LOW_HALF => Some(Half::Low),
            HIGH_HALF => Some(Half::High),
            _ => None,
        };
        let is_stored_as_selector = matches!(file, File::Ttmp) && code < selector::FIRST_VGPR;
        let first =
            if is_stored_as_selector { (code as u32).wrapping_sub(STORED_FIRST_TTMP) } else { code as u32 & 0xff };
        Content::Register(Register::new(file, first, WIDTHS[size as usize] as u32).with_half(half))
    }

    #[inline]
    const fn other_content(self) -> Content {
        let code = self.code();
        if self.0 == Self::LITERAL.0 {
            return Content::Literal(0);
        } else if self.0 == Self::LITERAL64.0 {
            return Content::Literal64;
        }
        match Self(self.0 & !Self::CODE) {
            Self::EMPTY => Content::Empty,
            Self::OFF => Content::Off,
            Self::INLINE | Self::GATED_INLINE => Content::Inline(code),
            Self::IMMEDIATE => Content::Immediate(None),
            Self::WIDE_IMMEDIATE => Content::Immediate(Some((code << 7) as i16 >> 7)),
            Self::BYTE => Content::Byte(code),
            Self::LIST => Content::List(code as u8),
            Self::SECOND_LITERAL => Content::Literal(1),
            Self::WIDE => Content::Wide,
            _ => Content::Invalid([Flaw::Register, Flaw::Number, Flaw::NoRoom, Flaw::Sign][code as usize % 4]),
        }
    }

    /// A bit mask of which of the instruction's two words the slot uses.
    #[inline(always)]
    pub const fn words_used(self) -> u8 {
        if self.0 == Self::LITERAL.0 {
            return 0b01;
        } else if self.0 == Self::LITERAL64.0 {
            return 0b11;
        }
        match Self(self.0 & !Self::CODE) {
            Self::IMMEDIATE | Self::WIDE_IMMEDIATE | Self::SECOND_LITERAL => 0b10,
            Self::WIDE | Self::LIST => 0b11,
            _ => 0,
        }
    }
}

#[inline(always)]
const fn is_aligned_within(first: u32, count: u32, registers: u32) -> bool {
    (first & (scalar_alignment(count) - 1) == 0) & (first < (registers + 1).saturating_sub(count))
}

/// A scalar pair starts at an even register, and anything wider at a multiple of four.
#[inline(always)]
pub(crate) const fn scalar_alignment(count: u32) -> u32 {
    if count > 2 { 4 } else { count }
}
