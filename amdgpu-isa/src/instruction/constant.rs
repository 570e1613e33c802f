//! Converts a number to an inline constant or a literal, according to its operand's type.

use crate::isa::{INLINE_FLOATS, InlineFloat, Number, selector};

#[derive(Clone, Copy)]
pub(crate) enum Constant {
    /// The selector of an inline constant.
    Inline(u16),
    Literal(u32),
    /// A 64-bit or [deferred](super::deferred) value, whose encoding depends on the target or on modifiers.
    Wide(u64),
    Unfit,
}

impl Constant {
    #[inline(always)]
    pub const fn is_inline_float(self) -> bool {
        matches!(self, Self::Inline(code) if inline_integer(code).is_none())
    }
}

impl Number {
    #[inline(always)]
    pub const fn bits(self) -> u32 {
        match self {
            Self::Int16 | Self::Float16 | Self::Bfloat16 => 16,
            Self::Uint64 | Self::Int64 | Self::Float64 => 64,
            _ => 32,
        }
    }

    /// The bit pattern that an operand of this type reads from an inline float.
    #[inline(always)]
    pub const fn pattern(self, float: &InlineFloat) -> u64 {
        match self {
            Self::Float16 | Self::PackedFloat16 => float.f16 as u64,
            Self::Bfloat16 | Self::PackedBfloat16 => float.bf16 as u64,
            Self::SplatFloat16 => float.f16 as u64 * 0x1_0001,
            Self::Uint64 | Self::Int64 | Self::Float64 => float.f64,
            _ => float.f32 as u64,
        }
    }

    /// Returns an inline constant as an instruction stores it. A float that fills both halves is stored as its bits.
    pub const fn inline(self, code: u16) -> Constant {
        match (self, inline_float(code)) {
            (Self::SplatFloat16, Some(float)) => Constant::Wide(self.pattern(float)),
            _ => Constant::Inline(code),
        }
    }

    /// Converts an integer, or a bit pattern as wide as the type.
    #[inline(always)]
    pub const fn integer(self, value: i64) -> Constant {
        let Some(pattern) = self.pattern_of_integer(value) else { return Constant::Unfit };
        let signed = match self {
            Self::Int16 | Self::Uint64 | Self::Int64 | Self::Float64 => value,
            Self::Float16 | Self::Bfloat16 => value as i16 as i64,
            _ => value as i32 as i64,
        };
        match signed {
            0..=64 => Constant::Inline(selector::ZERO + signed as u16),
            -16..=-1 => Constant::Inline(selector::MINUS_ONE + (-1 - signed) as u16),
            _ => self.inline_float_or_literal(pattern),
        }
    }

    /// The bit pattern of `value` in this type, or `None` if it fits as neither a signed nor an unsigned number.
    #[inline(always)]
    pub const fn pattern_of_integer(self, value: i64) -> Option<u64> {
        let bits = self.bits();
        if bits < 64 && (value >> bits != 0 && value >> (bits - 1) != -1) {
            return None;
        }
        Some(match self {
            Self::Float16 | Self::Bfloat16 => value as u16 as u64,
            _ if bits == 64 => value as u64,
            _ => value as u32 as u64,
        })
    }

    #[inline(always)]
    const fn inline_float_or_literal(self, pattern: u64) -> Constant {
        each!(float in INLINE_FLOATS => {
            if self.pattern(float) == pattern {
                return Constant::Inline(float.code);
            }
        });
        self.literal(pattern)
    }

    #[inline(always)]
    pub const fn literal(self, pattern: u64) -> Constant {
        match self {
            Self::Float64 if pattern as u32 == 0 => Constant::Literal((pattern >> 32) as u32),
            Self::Float64 => Constant::Wide(pattern),
            Self::Uint64 | Self::Int64 if pattern >> 31 != 0 => Constant::Wide(pattern),
            _ => Constant::Literal(pattern as u32),
        }
    }

    #[inline]
    pub const fn float(self, value: f64) -> Constant {
        each!(float in INLINE_FLOATS => {
            if float.f64 == value.to_bits() {
                return Constant::Inline(float.code);
            }
        });
        let Some(pattern) = self.pattern_of_float(value) else { return Constant::Unfit };
        let constant = match self {
            // The float was rounded to an `f32`, whose bits may equal an inline integer.
            Self::Int16 => Self::Int32.integer(pattern as i64),
            Self::SplatFloat16 => Self::PackedFloat16.integer(pattern as i64),
            _ => self.integer(pattern as i64),
        };
        match (self, constant) {
            (_, Constant::Inline(_)) => constant,
            (Self::Uint64 | Self::Int64, _) => Constant::Unfit,
            _ => constant,
        }
    }

    /// The bit pattern of `value` rounded to this type, or `None` if the type cannot represent it.
    pub const fn pattern_of_float(self, value: f64) -> Option<u64> {
        match self {
            Self::Float16 | Self::PackedFloat16 | Self::SplatFloat16 => narrow(value, 5, 10),
            Self::Bfloat16 | Self::PackedBfloat16 => narrow(value, 8, 7),
            Self::Uint64 | Self::Int64 | Self::Float64 => Some(value.to_bits()),
            Self::Int16 if narrow(value, 5, 10).is_none() => None,
            Self::Number | Self::Byte => None,
            _ => narrow(value, 8, 23),
        }
    }

    /// The 32-bit literal that an operand of this type extends to `pattern`.
    pub const fn short_literal(self, pattern: u64) -> Option<u32> {
        match self {
            Self::Float64 if pattern as u32 == 0 => Some((pattern >> 32) as u32),
            Self::Uint64 if pattern >> 32 == 0 => Some(pattern as u32),
            Self::Int64 if pattern as i32 as u64 == pattern => Some(pattern as u32),
            _ => None,
        }
    }
}

pub(crate) const fn inline_integer(code: u16) -> Option<i64> {
    match code.wrapping_sub(selector::ZERO) {
        value @ 0..=64 => Some(value as i64),
        _ if code.wrapping_sub(selector::MINUS_ONE) < 16 => Some(-1 - (code - selector::MINUS_ONE) as i64),
        _ => None,
    }
}

#[inline]
pub(crate) const fn inline_float(code: u16) -> Option<&'static InlineFloat> {
    each!(float in INLINE_FLOATS => {
        if float.code == code {
            return Some(float);
        }
    });
    None
}

/// Rounds to the nearest float with these field widths, with ties to even. Returns `None` on overflow, or if the result
/// is below the normal range and inexact.
const fn narrow(value: f64, exponent_bits: u32, fraction_bits: u32) -> Option<u64> {
    let bits = value.to_bits();
    let sign = bits >> 63 << (exponent_bits + fraction_bits);
    let infinity = ((1 << exponent_bits) - 1) << fraction_bits;
    if value == 0.0 {
        return Some(sign);
    } else if !value.is_finite() {
        return Some(sign | infinity | (value.is_nan() as u64) << (fraction_bits - 1));
    }
    let exponent = (bits >> 52 & 0x7ff) as i64 - 1023 + (1 << (exponent_bits - 1)) - 1;
    let significand = bits & ((1 << 52) - 1) | 1 << 52;
    let dropped = 52 - fraction_bits as i64 + if exponent < 1 { 1 - exponent } else { 0 };
    if dropped > 53 {
        return None;
    }
    let (kept, rest, half) = (significand >> dropped, significand & ((1 << dropped) - 1), 1 << (dropped - 1));
    let rounded = kept + (rest > half || rest == half && kept & 1 == 1) as u64;
    // The addition carries the implicit leading bit, and any overflow from rounding, into the exponent.
    let magnitude = rounded + if exponent > 1 { (exponent as u64 - 1) << fraction_bits } else { 0 };
    if magnitude >= infinity || rest != 0 && magnitude >> fraction_bits == 0 { None } else { Some(sign | magnitude) }
}
