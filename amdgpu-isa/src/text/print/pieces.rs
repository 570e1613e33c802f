//! Precomputed text for the common registers and inline constants.
//!
//! An operand's text is two *pieces*: a head, such as `, v[4:` or `, 0.5`, and a tail, such as `7]` or nothing.

use crate::{
    instruction::{
        constant::inline_integer,
        slot::{Content, Slot, kind},
    },
    isa::{COMMON_REGISTERS, CommonRegister, INLINE_FLOATS, MOST_SGPRS, RequirementId, selector},
    operand::{Half, Register, RegisterFile},
};

/// Bit flags for the properties of an operand that may require the general printer.
pub(super) type Quirks = u8;
/// Set for every operand, so that a mask of all ones always stops the fast path.
const ANY: Quirks = 1;
pub(super) const NO_PIECES: Quirks = 1 << 1;
/// A VGPR without `.l` or `.h`. A 16-bit operand must print it with one of them.
pub(super) const WHOLE_VGPR: Quirks = 1 << 2;
/// An inline constant, which some operand types print differently.
pub(super) const INLINE: Quirks = 1 << 3;
/// The high half of a VGPR, which is also printed in `op_sel`.
pub(super) const HIGH_HALF: Quirks = 1 << 4;

/// A short ASCII string, with its length in the last byte. `N` is a power of two.
#[derive(Clone, Copy)]
pub(super) struct Piece<const N: usize>(pub [u8; N]);

impl<const N: usize> Piece<N> {
    pub const EMPTY: Self = Self([0; N]);

    #[inline(always)]
    pub const fn len(&self) -> usize {
        self.0[N - 1] as usize % N
    }

    /// Appends `text`. Returns `None` if it does not fit or is not ASCII.
    pub const fn with_text(mut self, text: &str) -> Option<Self> {
        let (start, end) = (self.len(), self.len() + text.len());
        if end >= N || !text.is_ascii() {
            return None;
        }
        self.0.split_at_mut(end).0.split_at_mut(start).1.copy_from_slice(text.as_bytes());
        self.0[N - 1] = end as u8;
        Some(self)
    }

    const fn text(self, text: &str) -> Self {
        self.with_text(text).expect("a number and its punctuation fit")
    }

    const fn number(mut self, number: i64) -> Self {
        match number {
            ..0 => self.text("-").number(-number),
            0..10 => {
                self.0[self.len()] = b'0' + number as u8;
                self.0[N - 1] += 1;
                self
            }
            _ => self.number(number / 10).number(number % 10),
        }
    }
}

/// How to find the pieces for the slots of one kind and size.
#[derive(Clone, Copy)]
#[repr(align(8))]
struct Class {
    /// Added to the slot's code to get an index into `heads`.
    head: u16,
    /// Added to the slot's code, after masking it with `tail_mask`, to get an index into `tails`.
    tail: u16,
    tail_mask: u8,
    quirks: Quirks,
}

const CODES: usize = Slot::CODE as usize + 1;
/// The index in `heads` at which the heads of tuples start.
const TUPLES: u16 = CODES as u16;
/// The index of the empty tail. The tails that close a tuple come before it, and `.l` and `.h` come after it.
const NO_TAIL: u16 = 256;
const COMMA: Piece<16> = Piece::EMPTY.text(", ");

struct Pieces {
    classes: [Class; 256],
    heads: [Piece<16>; 2 * CODES],
    tails: [Piece<8>; CODES],
}

static PIECES: Pieces = {
    let mut pieces = Pieces {
        classes: [Class { head: 0, tail: NO_TAIL, tail_mask: 0, quirks: ANY | NO_PIECES }; _],
        heads: [COMMA; _],
        tails: [Piece::EMPTY; _],
    };
    pieces.add_numbered();
    pieces.add_named();
    pieces.add_constants();
    pieces
};

#[inline(always)]
pub(super) fn of(slot: Slot) -> (&'static Piece<16>, &'static Piece<8>, Quirks) {
    let (class, code) = (&PIECES.classes[usize::from(slot.0 >> 8)], usize::from(slot.code()));
    let (head, tail) =
        (usize::from(class.head) + code, usize::from(class.tail) + (code & usize::from(class.tail_mask)));
    (&PIECES.heads[head % PIECES.heads.len()], &PIECES.tails[tail % PIECES.tails.len()], class.quirks)
}

impl Pieces {
    const fn class(&mut self, slot: Slot) -> &mut Class {
        &mut self.classes[slot.0 as usize >> 8]
    }

    const fn add_numbered(&mut self) {
        each!(number < 256 => {
            self.tails[number] = Piece::EMPTY.number(number as i64).text("]");
            each!(&file in &[RegisterFile::Vgpr, RegisterFile::Sgpr] => {
                if matches!(file, RegisterFile::Vgpr) || number < MOST_SGPRS as usize {
                    let code = Slot::register(Register::new(file, number as u32, 1)).code() as usize;
                    let prefix = COMMA.text(file.prefix());
                    self.heads[code] = prefix.number(number as i64);
                    self.heads[TUPLES as usize + code] = prefix.text("[").number(number as i64).text(":");
                }
            });
        });
        self.tails[NO_TAIL as usize + 1] = Piece::EMPTY.text(".l");
        self.tails[NO_TAIL as usize + 2] = Piece::EMPTY.text(".h");
        each!(index < 2 * 8 => {
            let (kind, code) = [(kind::VGPR, selector::FIRST_VGPR), (kind::SGPR, 0)][index / 8];
            let slot = Slot::new(kind, index as u16 % 8, code);
            let (Content::Register(register), class) = (slot.content(), self.class(slot)) else { continue };
            if register.count() > 1 {
                (class.head, class.tail, class.tail_mask) = (TUPLES, register.count() as u16 - 1, u8::MAX);
            }
            match register.half() {
                Some(Half::Low) => (class.tail, class.quirks) = (NO_TAIL + 1, ANY),
                Some(Half::High) => (class.tail, class.quirks) = (NO_TAIL + 2, ANY | HIGH_HALF),
                None => class.quirks = ANY | (WHOLE_VGPR * matches!(register.file(), RegisterFile::Vgpr) as u8),
            }
        });
    }

    const fn add_named(&mut self) {
        each!(&CommonRegister { register, .. } in COMMON_REGISTERS => {
            let (slot, head) = (Slot::named(register), TUPLES * (register.info().dwords > 1) as u16);
            let piece = &mut self.heads[(head + slot.code()) as usize];
            if piece.len() == COMMA.len() && let Some(name) = COMMA.with_text(register.name()) {
                *piece = name;
                (self.class(slot).head, self.class(slot).quirks) = (head, ANY);
            }
        });
    }

    const fn add_constants(&mut self) {
        each!(code < selector::FIRST_VGPR => {
            if let Some(integer) = inline_integer(code) {
                self.heads[code as usize] = COMMA.number(integer);
            }
        });
        each!(float in INLINE_FLOATS => {
            match COMMA.with_text(float.text) {
                // A float that some chips lack has a different slot class, so it needs no text here.
                _ if !matches!(float.requires, RequirementId::None) => {}
                Some(text) if float.text.eq_ignore_ascii_case(float.short) => self.heads[float.code as usize] = text,
                _ => return,
            }
        });
        self.class(Slot::INLINE).quirks = ANY | INLINE;
    }
}
