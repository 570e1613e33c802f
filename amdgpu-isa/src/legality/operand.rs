//! Checks one operand against its place in the shape, and computes its field values.

use super::{Checker, Failure, Literal, OperandClasses, OperandRule, PartName, depth, register};
use crate::{
    instruction::{
        ABS, NEG, SEXT,
        constant::{Constant, inline_float},
        deferred::Reading,
        slot::{Content, Flaw},
    },
    isa::{Alignment, Classes, Feature, Number, OperandBits, Place, Sizing, Style, class::*, rule, selector},
    operand::{
        File, Half, Register, RegisterList,
        packed::{translate, unfit_part},
    },
    target::symbol_for,
};

type Checked = Result<OperandBits, OperandRule>;

impl Checker<'_> {
    pub const fn check_operand(&mut self, slot: usize, place: &Place) -> Result<OperandBits, Failure> {
        let content = self.lowered(slot, place);
        let depth = depth::OPERANDS + 2 * slot as u8;
        if !place.accepts(class_of(content)) {
            return Err(self.class_failure(depth, slot, place));
        }
        let result = match self.check_content(content, slot, place) {
            Ok(bits) => self.with_source_modifiers(bits, slot, place),
            error => error,
        };
        match result {
            Ok(bits) => Ok(bits),
            Err(rule) => Err(self.operand_failure(depth + 1, slot, rule)),
        }
    }

    #[cold]
    const fn class_failure(&self, depth: u8, slot: usize, place: &Place) -> Failure {
        let accepts = OperandClasses(register::usable_classes(self.target, place, self.widths().of(place)));
        // If an atomic has a result but lacks the modifier that returns it, another shape has the better error.
        self.operand_failure(
            if place.is_absent_result() { depth::MODIFIER_SET } else { depth },
            slot,
            OperandRule::Class { accepts },
        )
    }

    /// Returns the slot's content as this target encodes it. An inline float that the target lacks becomes a literal,
    /// and a deferred constant may become inline.
    pub(super) const fn lowered(&self, slot: usize, place: &Place) -> Content {
        match self.content(slot) {
            Content::Inline(code) if matches!(inline_float(code), Some(float) if !self.target.meets(float.requires)) => {
                if let Number::Int16 = place.number {
                    Content::Invalid(Flaw::Number)
                } else {
                    Content::Wide
                }
            }
            Content::Wide if place.number.bits() != 64 => match self.settled(place) {
                Constant::Inline(code) if self.target.has_inline(code) => Content::Inline(code),
                Constant::Unfit => Content::Invalid(Flaw::Number),
                _ => Content::Wide,
            },
            content => content,
        }
    }

    const fn settled(&self, place: &Place) -> Constant {
        Reading::new(place, &self.modifiers).settle(self.parts.both_words())
    }

    const fn check_content(&mut self, content: Content, slot: usize, place: &Place) -> Checked {
        let code = match content {
            Content::Empty => return Err(OperandRule::Missing),
            Content::Invalid(Flaw::Register) => return Err(OperandRule::NoSuchRegister),
            Content::Invalid(Flaw::NoRoom) => return Err(OperandRule::SecondLiteral),
            Content::Invalid(Flaw::Sign) => {
                return Err(OperandRule::Range { min: i16::MIN as i32, max: i16::MAX as i64 });
            }
            Content::Invalid(Flaw::Number) if place.accepts(IMMEDIATE) => return Err(out_of_range(place)),
            Content::Invalid(Flaw::Number) => return Err(OperandRule::Unrepresentable),
            Content::Off => return Ok(OperandBits::new(0)),
            Content::Register(register) => return self.check_register(register, place),
            Content::List(len) => return self.check_list(&self.parts.list(len), place),
            Content::Immediate(high) => return self.check_immediate(self.parts.immediate(high), place),
            Content::Byte(byte) => return self.check_immediate(byte as i64, place),
            Content::Named(named) => {
                let dwords = self.widths().of(place);
                if matches!(register::implied(place, dwords), Some(implied) if implied as u8 != named as u8) {
                    return Err(OperandRule::Width { dwords: dwords as u8 });
                }
                tri!(register::named_selector(self.target, named, register::named_width(place, dwords)))
            }
            Content::Inline(code) => code,
            Content::Literal(word) => tri!(self.check_literal(self.parts.words[word], place)),
            Content::Literal64 => tri!(self.check_literal64(self.parts.both_words(), place)),
            Content::Wide => tri!(self.check_wide(slot, place)),
        };
        if place.field.is_empty() {
            return Ok(OperandBits::new(0).with_scalar(place.scalar.exists() as u64));
        } else if code as u64 & !place.field.room() != 0 {
            return Err(OperandRule::Class { accepts: OperandClasses(place.accepts & (VGPR | AGPR | SGPR)) });
        }
        Ok(OperandBits::new(code as u64).with_scalar(place.scalar.exists() as u64))
    }

    const fn check_register(&mut self, mut register: Register, place: &Place) -> Checked {
        let dwords = self.widths().of(place);
        // LLVM writes a 128-bit descriptor as the tuple of a full-size one, and so does the decoder.
        if register.count() != dwords
            && matches!(self.widths().short_descriptor(place), Some(count) if count == register.count())
        {
            register = Register::new(register.file(), register.first(), dwords);
        }
        if let Sizing::ImageAddress | Sizing::Ray(_) = place.sizing {
            tri!(self.widths().address(place).check_tuple(register.count()));
        } else if register.count() != dwords {
            return Err(OperandRule::Width { dwords: dwords as u8 });
        }
        let code = tri!(register::selector(self.target, register, place.alignment));
        let is_vector = code >= selector::FIRST_VGPR;
        // The field of a VOPD pair's second result omits the low bit, which the bank rule determines.
        let implied_bits = is_vector as u64 * (selector::FIRST_VGPR as u64 | self.shape.has(rule::SECOND_HALF) as u64);
        if code as u64 & !place.field.room() & !implied_bits != 0 {
            return Err(OperandRule::Alignment { multiple: 1 << place.field.scale() });
        }

        match register.half() {
            Some(_) if !place.half.exists() => return Err(OperandRule::Half),
            _ if is_vector && register.first() >= 128 && place.half.exists() && place.half_is_in_field() => {
                return Err(OperandRule::HalfOutOfRange);
            }
            Some(Half::Low) if self.is_set_by_modifier(place.half) => return Err(OperandRule::HalfConflict),
            _ => {}
        }
        let is_agpr = matches!(register.file(), File::Agpr);
        if place.acc.exists() {
            if place.acc.get(&self.acc_bits[!is_agpr as usize]) {
                return Err(OperandRule::MixedFiles);
            }
            place.acc.put(&mut self.acc_bits[is_agpr as usize], true);
        }
        let bits = OperandBits::new(code as u64).with_half(matches!(register.half(), Some(Half::High)) as u64);
        Ok(bits
            .with_acc((is_agpr && place.acc.exists()) as u64)
            .with_scalar((!is_vector && place.scalar.exists()) as u64))
    }

    /// Checks an address list, and returns the field values of its first entry.
    const fn check_list(&self, list: &RegisterList, place: &Place) -> Checked {
        let address = self.widths().address(place);
        tri!(address.check_list());
        let wrong_size = OperandRule::AddressList { entries: address.entries() as u8, dwords: address.dwords as u8 };
        if list.len() != address.entries() || !address.suits_list() {
            return Err(wrong_size);
        }
        each!(index < list.len() => {
            let Some(entry) = list.get(index) else { break };
            if entry.count() != address.entry_width(index) {
                return Err(wrong_size);
            }
            tri!(register::selector(self.target, entry, Alignment::Tuples));
        });
        Ok(OperandBits::new((selector::FIRST_VGPR + list.bytes[0] as u16) as u64))
    }

    const fn check_immediate(&self, mut value: i64, place: &Place) -> Checked {
        let syntax = place.syntax;
        if syntax.has_dialects() {
            let Some(bits) = translate(syntax, value as u32, self.parts.dialect, self.target) else {
                return Err(match unfit_part(syntax, value as u32, self.parts.dialect, self.target) {
                    Some((part, room)) => OperandRule::Part {
                        name: PartName(Some(part.name)),
                        min: part.first,
                        max: part.first as u16 + room,
                    },
                    None => OperandRule::NoSuchValue,
                });
            };
            value = value & !0xffff_ffff | bits as i64;
        }
        if value < place.min as i64 || value > place.max {
            return Err(out_of_range(place));
        } else if value.trailing_zeros() < place.field.scale() as u32 {
            return Err(OperandRule::Granularity { multiple: 1 << place.field.scale() });
        } else if syntax.needs_symbol() && symbol_for(syntax.symbols, self.target, value as u32, None).is_none() {
            return Err(OperandRule::NoSuchValue);
        }
        Ok(OperandBits::new(value as u64))
    }

    /// Picks the literal for a 64-bit or deferred value, or for an inline float that the target lacks.
    const fn check_wide(&mut self, slot: usize, place: &Place) -> Result<u16, OperandRule> {
        let constant = match self.content(slot) {
            Content::Inline(code) => Constant::Inline(code),
            _ if place.number.bits() == 64 => Constant::Wide(self.parts.both_words()),
            _ => self.settled(place),
        };
        let pattern = match constant {
            Constant::Inline(code) if let Some(float) = inline_float(code) => {
                Reading::new(place, &self.modifiers).pattern(float)
            }
            Constant::Literal(word) => word as u64,
            _ => self.parts.both_words(),
        };
        match (place.number.literal(pattern), place.number.short_literal(pattern)) {
            (Constant::Literal(word), _) => self.check_literal(word, place),
            (_, Some(word)) if !self.has_long_literals() => self.check_literal(word, place),
            _ => self.check_literal64(pattern, place),
        }
    }

    const fn has_long_literals(&self) -> bool {
        self.target.has(Feature::Has64BitLiterals) && self.shape.frame.literal == 64
    }

    const fn check_literal64(&mut self, value: u64, place: &Place) -> Result<u16, OperandRule> {
        if !self.has_long_literals() {
            return Err(OperandRule::Literal64);
        } else if place.number.bits() != 64 {
            return Err(OperandRule::Unrepresentable);
        }
        self.share_literal(Literal { value, words: 2 }, selector::LITERAL64)
    }

    /// If the opcode always has a 64-bit constant, the literal takes two words, even for a source that shares it.
    const fn check_literal(&mut self, word: u32, place: &Place) -> Result<u16, OperandRule> {
        if place.number.bits() == 64 && self.shape.has(rule::CONSTANT) {
            return self.share_literal(Literal { value: (word as u64) << 32, words: 2 }, selector::LITERAL64);
        }
        self.share_literal(Literal { value: word as u64, words: 1 }, selector::LITERAL)
    }

    const fn share_literal(&mut self, literal: Literal, code: u16) -> Result<u16, OperandRule> {
        if matches!(self.literal, Some(other) if other.value != literal.value || other.words != literal.words) {
            return Err(OperandRule::SecondLiteral);
        }
        self.literal = Some(literal);
        Ok(code)
    }

    const fn with_source_modifiers(&self, bits: OperandBits, slot: usize, place: &Place) -> Checked {
        let [neg, abs, sext] = [self.parts.is(NEG, slot), self.parts.is(ABS, slot), self.parts.is(SEXT, slot)];
        if neg && !place.neg.exists() || abs && !place.abs.exists() || sext && !place.sext.exists() {
            return Err(OperandRule::SourceModifier);
        }
        Ok(bits.with_neg(neg as u64).with_abs(abs as u64).with_sext(sext as u64))
    }
}

const fn out_of_range(place: &Place) -> OperandRule {
    match place.syntax.style {
        // Each attribute has four channels.
        Style::Attribute => OperandRule::Part { name: PartName(None), min: 0, max: place.max as u16 / 4 },
        _ => OperandRule::Range { min: place.min, max: place.max },
    }
}

/// A missing or invalid operand matches every class, so that its own error is reported instead of a class error.
const fn class_of(content: Content) -> Classes {
    match content {
        Content::Empty | Content::Invalid(_) => Classes::MAX,
        Content::Off => OFF,
        Content::Register(register) => register::class_of(register.file()),
        Content::Named(register) => register.info().class,
        Content::Inline(_) => INLINE,
        Content::Literal(_) | Content::Literal64 | Content::Wide => LITERAL,
        Content::Immediate(_) | Content::Byte(_) => IMMEDIATE,
        Content::List(_) => LIST,
    }
}
