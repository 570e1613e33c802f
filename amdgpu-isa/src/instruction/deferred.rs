//! Constants of 32 bits or fewer whose encoding a builder cannot yet know.
//!
//! A *mixed* source, as in `v_fma_mix_f32`, gets its type from `op_sel_hi`, which is set later. Generations also differ
//! in what `v_pk_fmac_f16` reads from an inline float. An instruction stores such a number in its two words: an integer
//! in the low word with zero above, and a float as an `f64`.

use super::{
    ModifierValues,
    constant::{Constant, inline_integer},
};
use crate::{
    isa::{InlineFloat, Modifier, Number, OperandName, Place},
    operand::{Float, Value},
};

impl Number {
    /// For a mixed source, its type when it is read as 16 bits.
    #[inline(always)]
    pub const fn mixed_half(self) -> Option<Self> {
        match self {
            Self::MixedFloat16 => Some(Self::Float16),
            Self::MixedBfloat16 => Some(Self::Bfloat16),
            _ => None,
        }
    }
}

/// Converts an integer for a mixed source.
#[inline(always)]
pub(crate) const fn integer(value: i64) -> Constant {
    match (Number::Int32.integer(value), Number::Int32.pattern_of_integer(value)) {
        (Constant::Inline(code), _) if inline_integer(code).is_some() => Constant::Inline(code),
        (_, Some(word)) => Constant::Wide(word),
        (_, None) => Constant::Unfit,
    }
}

/// Converts a float for a mixed source.
#[inline]
pub(crate) const fn float(value: f64) -> Constant {
    match Number::Float32.float(value) {
        Constant::Unfit => Constant::Unfit,
        // The hardware supplies an inline float in whichever type is read.
        inline if inline.is_inline_float() || value.to_bits() == 0 => inline,
        _ => Constant::Wide(value.to_bits()),
    }
}

/// Recovers the value that an operand of type `number` was given, from the two words.
pub(crate) const fn value(number: Number, words: u64) -> Value {
    if number.bits() == 64 || words >> 32 == 0 {
        Value::Bits(words)
    } else {
        Value::Float(Float::new(f64::from_bits(words)))
    }
}

/// How an operand reads a constant, once the modifiers are known.
#[derive(Clone, Copy)]
pub(crate) struct Reading {
    pub number: Number,
    /// The operand reads the high half of a literal.
    is_high: bool,
}

impl Reading {
    pub const fn new(place: &Place, modifiers: &ModifierValues) -> Self {
        let Some(half) = place.number.mixed_half() else { return Self { number: place.number, is_high: false } };
        if is_picked(place, modifiers.get(Modifier::OpSelHi)) {
            Self { number: half, is_high: is_picked(place, modifiers.get(Modifier::OpSel)) }
        } else {
            Self { number: Number::Float32, is_high: false }
        }
    }

    /// Chooses the inline constant or the literal for the deferred value in `words`.
    pub const fn settle(self, words: u64) -> Constant {
        let (is_float, word) = (words >> 32 != 0, words as u32);
        let constant = match is_float {
            true if self.is_high => Constant::Unfit,
            true => self.number.float(f64::from_bits(words)),
            false if self.is_high => Constant::Literal(word),
            false => self.number.integer(word as i32 as i64),
        };
        match constant {
            Constant::Unfit if is_float => self.literal(f64::from_bits(words)),
            // The value does not fit in the half that is read, so the whole word becomes the literal.
            Constant::Unfit => Constant::Literal(word),
            _ => constant,
        }
    }

    /// The literal from which the operand reads the same value as from this inline float.
    pub const fn pattern(self, float: &InlineFloat) -> u64 {
        self.number.pattern(float) << (16 * self.is_high as u32)
    }

    pub const fn literal(self, value: f64) -> Constant {
        match self.number.pattern_of_float(value) {
            Some(pattern) => Constant::Literal((pattern as u32) << (16 * self.is_high as u32)),
            None => Constant::Unfit,
        }
    }
}

/// Whether this source's element is set in a list modifier such as `op_sel`.
const fn is_picked(place: &Place, list: Option<i64>) -> bool {
    let index = match place.name {
        OperandName::Src0 => 0,
        OperandName::Src1 => 1,
        _ => 2,
    };
    matches!(list, Some(list) if list >> index & 1 == 1)
}
