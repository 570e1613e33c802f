//! Converts a number in the text to an inline constant or a literal for its operand, as LLVM does.

use super::operand::{Atom, Token};
use crate::{
    instruction::{
        Parts,
        constant::{Constant, inline_float},
        deferred,
        slot::{Flaw, Slot},
    },
    isa::{Feature, INLINE_FLOATS, Number, Place, Shape, class, rule},
    target::Target,
};

/// The operand that a number is for, with its shape and target.
pub(super) struct Site<'a> {
    pub target: &'a Target,
    pub shape: &'a Shape,
    pub place: &'a Place,
}

/// The shortest encoding of a number, and its bit pattern in case it must be a literal.
type Reading = (Constant, Option<u64>);

const UNFIT: Reading = (Constant::Unfit, None);

impl Site<'_> {
    /// Folds the token's source modifiers into its constant, if the form has no bits for them.
    pub fn absorb(&self, token: &Token) -> Token {
        let place = self.place;
        if token.sext {
            // Outside SDWA the whole operand is read, so `sext` has no effect and is dropped. A 16-bit float cannot
            // have `sext`, so there it is kept for the encoder to reject.
            return Token {
                sext: place.sext.exists() || matches!(place.number, Number::Float16 | Number::MixedFloat16),
                ..token.clone()
            };
        }
        let apply = |bits: u64, sign: u64| bits & !(sign * u64::from(token.abs)) ^ (sign * u64::from(token.neg));
        let bits = place.number.bits();
        // In a packed operand the modifiers apply to the sign of the low half, as they do when the text has a float.
        let is_packed = matches!(place.number, Number::PackedFloat16 | Number::PackedBfloat16 | Number::SplatFloat16);
        let sign = 1 << if is_packed { 15 } else { bits - 1 };
        let atom = match token.atom {
            _ if place.neg.exists() || !place.accepts(class::LITERAL) => None,
            _ if self.shape.frame.get().words > 1 && !self.shape.is_dual() => None,
            Atom::Float(value) => Some(Atom::Float(f64::from_bits(apply(value.to_bits(), 1 << 63)))),
            Atom::Integer(value) if bits < 64 => {
                place.number.pattern_of_integer(value).map(|it| Atom::Integer(apply(it, sign) as i64))
            }
            _ => None,
        };
        atom.map_or(token.clone(), |atom| Token { atom, neg: false, abs: false, ..token.clone() })
    }

    #[inline]
    pub fn store(&self, token: &Token, instruction: &mut Parts) -> Slot {
        let (place, number) = (self.place, self.place.number_on(self.target));
        if number.mixed_half().is_some() {
            let constant = self.mixed(token, instruction);
            return instruction.store(constant);
        }
        let (shortest, pattern) = match token.atom {
            Atom::Float(value) => self.float(value, token),
            Atom::Integer(value) => self.integer(value, token),
            _ => UNFIT,
        };
        // On a chip without 64-bit literals, `lit64()` on a 64-bit integer falls back to a 32-bit literal.
        let is_short = || matches!(number, Number::Uint64 | Number::Int64) && !self.has_long_literals();
        let must_be_literal = |code| {
            token.literal != 0
                || place.accepts & (class::INLINE | class::LITERAL) == class::LITERAL
                || inline_float(code).is_some_and(|float| !self.target.meets(float.requires))
        };
        match (shortest, pattern) {
            (Constant::Unfit, _) => Slot::invalid(Flaw::Number),
            (_, Some(pattern))
                if token.literal == 64 && !is_short() || number.bits() == 64 && place.field.is_empty() =>
            {
                instruction.store_both(Slot::LITERAL64, pattern)
            }
            (Constant::Inline(code), Some(pattern)) if must_be_literal(code) => match number.literal(pattern) {
                Constant::Wide(_) if token.literal == 32 => Slot::invalid(Flaw::Number),
                literal => instruction.store(literal),
            },
            (Constant::Wide(_), _) if token.literal == 32 => Slot::invalid(Flaw::Number),
            (Constant::Wide(pattern), _) if self.has_long_literals() => {
                instruction.store_both(Slot::LITERAL64, pattern)
            }
            (Constant::Literal(_), Some(pattern)) if number.bits() == 64 && self.shape.has(rule::CONSTANT) => {
                instruction.store_both(Slot::LITERAL64, pattern)
            }
            (Constant::Inline(code), _) => instruction.store(number.inline(code)),
            _ => instruction.store(shortest),
        }
    }

    /// Converts a constant for a mixed-precision source. Only a float in `lit()` depends on the instruction's
    /// modifiers, which are bound before its operands.
    fn mixed(&self, token: &Token, instruction: &Parts) -> Constant {
        let modifiers = instruction.modifier_values(instruction.modifier_set());
        match (token.atom, token.literal) {
            (Atom::Float(value), 0) => deferred::float(value),
            (Atom::Integer(value), 0) => deferred::integer(value),
            (Atom::Float(value), 32) => deferred::Reading::new(self.place, &modifiers).literal(value),
            (Atom::Integer(value), 32) => {
                Number::Int32.pattern_of_integer(value).map_or(Constant::Unfit, |word| Constant::Literal(word as u32))
            }
            _ => Constant::Unfit,
        }
    }

    fn has_long_literals(&self) -> bool {
        self.target.has(Feature::Has64BitLiterals)
    }

    /// Whether a 32-bit integer means the high word of a double here. It does not for an accumulator or in a dual-issue
    /// pair that cannot take a literal.
    fn takes_high_word(&self) -> bool {
        self.place.accepts(class::LITERAL) || self.place.accepts(class::SGPR) && !self.shape.is_dual()
    }

    fn float(&self, value: f64, token: &Token) -> Reading {
        let number = self.place.number_on(self.target);
        let pattern = number.pattern_of_float(value);
        match number {
            // The hardware's 1/(2*pi) is not the nearest bfloat16 to that value, so match it by its printed text.
            Number::Bfloat16 | Number::PackedBfloat16 => {
                let printed = INLINE_FLOATS.iter().find(|float| float.short.parse() == Ok(value));
                let pattern = printed.map(|float| number.pattern(float)).or(pattern);
                pattern.map_or(UNFIT, |pattern| (number.integer(pattern as i64), Some(pattern)))
            }
            // A float in the text sets only the low half, whereas an inline float would fill both halves.
            Number::SplatFloat16 => pattern.map_or(UNFIT, |pattern| (number.integer(pattern as i64), Some(pattern))),
            Number::Uint64 | Number::Int64 if token.literal != 0 => UNFIT,
            _ => (number.float(value), pattern),
        }
    }

    /// Converts an integer. For a 64-bit operand, a 32-bit value may mean the literal word and not the whole value.
    #[inline]
    fn integer(&self, value: i64, token: &Token) -> Reading {
        let (place, number) = (self.place, self.place.number_on(self.target));
        let (shortest, word) = (number.integer(value), Number::Int32.pattern_of_integer(value));
        match (number, word) {
            _ if matches!(shortest, Constant::Inline(_)) && token.literal == 0 && !place.field.is_empty() => {
                (shortest, number.pattern_of_integer(value))
            }
            // With `neg` or `abs`, the sign could be bit 31 or bit 63, so reject the integer. The exception is a NaN or
            // an infinity in `lit()`, since neither can be written as a float.
            (Number::Float64, _) if (token.neg || token.abs) && !(token.literal == 32 && is_not_finite(value)) => UNFIT,
            (Number::Float64, Some(word)) if token.literal == 32 || token.literal == 0 && self.takes_high_word() => {
                (number.integer((word << 32) as i64), Some(word << 32))
            }
            (Number::Uint64 | Number::Int64, Some(word))
                if token.literal == 32 || !self.has_long_literals() || self.shape.frame.get().literal < 64 =>
            {
                (Constant::Literal(word as u32), Some(word))
            }
            (Number::Float64 | Number::Uint64 | Number::Int64, None) if !self.has_long_literals() => UNFIT,
            // The built-in constant of an opcode such as `v_fmaak_f16` keeps all 32 bits, and so
            // does a source that shares the literal.
            (Number::Float16 | Number::Bfloat16, Some(word))
                if !matches!(shortest, Constant::Unfit) && self.shape.has(rule::CONSTANT) =>
            {
                (Constant::Literal(word as u32), Some(word))
            }
            _ => (shortest, number.pattern_of_integer(value)),
        }
    }
}

fn is_not_finite(high_word: i64) -> bool {
    !f64::from_bits((high_word as u64) << 32).is_finite()
}
