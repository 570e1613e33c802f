//! Prints constants so that their text assembles to the same bytes.

use super::Printer;
use crate::{
    instruction::{
        constant::{Constant, inline_float, inline_integer},
        deferred::Reading,
    },
    isa::{Feature, Number, Place, Shape, Style, class, rule},
};

impl Printer<'_> {
    pub(super) fn inline(&mut self, code: u16, number: Number) {
        match (inline_integer(code), inline_float(code)) {
            (Some(integer), _) => self.out.decimal(integer),
            // Print the bits, because a float would be parsed as setting only the low half.
            (_, Some(float)) if matches!(number, Number::SplatFloat16) => self.out.hex(number.pattern(float)),
            (_, Some(float)) => self.out.text(if number.bits() == 64 { float.text } else { float.short }),
            _ => self.out.text("<invalid>"),
        };
    }

    /// Prints a 32-bit literal, in `lit()` if it would otherwise be parsed as an inline constant or a 64-bit literal.
    pub(super) fn literal(&mut self, word: u32, shape: &Shape, place: &Place) {
        if let Some(half) = place.number.mixed_half() {
            return self.mixed_literal(word, half);
        }
        let shown = if place.number.bits() == 16 { word & 0xffff } else { word };
        let value = if let Number::Float64 = place.number { i64::from(shown) << 32 } else { shown.into() };
        let is_misread = place.number.bits() == 64
            && match place.number {
                Number::Float64 => word <= 64,
                _ => word >> 31 != 0 && shape.frame.get().literal == 64 && self.target.has(Feature::Has64BitLiterals),
            };
        match place.number.integer(value) {
            _ if is_misread => _ = self.out.text("lit(").hex(shown).text(")"),
            Constant::Inline(code) if self.target.has_inline(code) && place.syntax.style == Style::Word => {
                self.inline(code, place.number)
            }
            Constant::Inline(code) if self.target.has_inline(code) && place.accepts(class::INLINE) => {
                _ = self.out.text("lit(").hex(shown).text(")")
            }
            Constant::Inline(code)
                if !place.field.is_empty()
                    && let Some(integer) = inline_integer(code) =>
            {
                _ = self.out.decimal(integer)
            }
            _ => _ = self.out.hex(shown),
        }
    }

    /// Prints all 32 bits of a mixed-precision source's literal, whichever part the modifiers select. LLVM prints it
    /// according to its low half.
    fn mixed_literal(&mut self, word: u32, half: Number) {
        let readings = [Number::Float32.integer(word.into()), half.integer((word & 0xffff).into())];
        let is_short = (word as i32).is_negative() && i16::try_from(word as i32).is_ok();
        if is_short || readings.iter().any(|reading| matches!(reading, Constant::Inline(_))) {
            self.out.text("lit(").hex(word).text(")");
        } else {
            self.out.hex(word);
        }
    }

    /// Prints a value that is stored in both literal words, as the constant or literal that the encoder would choose.
    pub(super) fn wide(&mut self, shape: &Shape, place: &Place) {
        let (number, words) = (place.number, self.instruction.both_words());
        let reading = Reading::new(place, &self.instruction.modifier_values(self.instruction.modifier_set()));
        let has_long_literals = shape.frame.get().literal == 64 && self.target.has(Feature::Has64BitLiterals);
        match (reading.settle(words), number.short_literal(words)) {
            (_, Some(word)) if !has_long_literals => self.literal(word, shape, place),
            _ if number.bits() == 64 => self.literal64(words, shape, place),
            (Constant::Inline(code), _) => self.inline(code, number),
            (Constant::Literal(word), _) => self.literal(word, shape, place),
            _ => _ = self.out.text("<invalid>"),
        }
    }

    /// Prints the literal of a 64-bit float that has `neg` or `abs`. The parser accepts those modifiers on a finite
    /// value only if it is written as a float.
    pub(super) fn modified_double(&mut self, word: u32) {
        let value = f64::from_bits(u64::from(word) << 32);
        if !value.is_finite() {
            self.out.text("lit(").hex(word).text(")");
        } else if matches!(Number::Float64.float(value), Constant::Inline(_)) {
            self.out.text("lit(").float(value).text(")");
        } else {
            self.out.float(value);
        }
    }

    /// Prints a 64-bit literal, in `lit64()` if it would otherwise be parsed as a shorter one.
    pub(super) fn literal64(&mut self, value: u64, shape: &Shape, place: &Place) {
        let is_always_long = shape.has(rule::CONSTANT);
        let as_integer = place.number.integer(value as i64);
        let as_word =
            matches!(place.number, Number::Float64) && Number::Int32.pattern_of_integer(value as i64).is_some();
        let is_inline = !place.field.is_empty() && matches!(as_integer, Constant::Inline(_));
        if value >> 32 == 0 || as_word || is_inline || !is_always_long && !matches!(as_integer, Constant::Wide(_)) {
            self.out.text("lit64(").hex(value).text(")");
        } else if is_always_long && value as u32 == 0 {
            // The high word alone denotes the float. In a source, a small one needs `lit()`, or it
            // would be parsed as an inline integer.
            if !place.field.is_empty() && matches!(place.number.integer((value >> 32) as i64), Constant::Inline(_)) {
                self.out.text("lit(").hex(value >> 32).text(")");
            } else {
                self.out.hex(value >> 32);
            }
        } else {
            self.out.hex(value);
        }
    }
}
