//! Checks one operand against its place, and puts it there.

use super::{
    OperandClasses, OperandRule,
    general::{Failure, Literal, Packer, depth},
    image::Address,
    register,
};
use crate::{
    Feature,
    instruction::{
        ABS, NEG, SEXT,
        constant::{Constant, inline_float},
        slot::{Content, Flaw},
    },
    isa::{Alignment, Classes, Number, Place, Sizing, class::*, rule, selector, symbol_for},
    operand::{File, Half, Register, RegisterList},
    packed::translate,
};

impl Packer<'_> {
    pub(super) const fn put_operand(&mut self, slot: usize, place: &Place) -> Result<(), Failure> {
        let content = self.lowered(slot, place);
        let depth = depth::OPERANDS + 2 * slot as u8;
        if !place.accepts(class_of(content)) {
            let accepts = OperandClasses(place.accepts);
            return Err(self.operand_failure(depth, slot, OperandRule::Class { accepts }));
        }
        let result = match self.put_content(content, slot, place) {
            Ok(()) => self.put_source_modifiers(slot, place),
            error => error,
        };
        match result {
            Ok(()) => Ok(()),
            Err(rule) => Err(self.operand_failure(depth + 1, slot, rule)),
        }
    }

    /// An inline float that the target lacks stands for a literal.
    pub(super) const fn lowered(&self, slot: usize, place: &Place) -> Content {
        match self.content(slot) {
            Content::Inline(code) if matches!(inline_float(code), Some(float) if !self.target.meets(float.requires)) => {
                if let Number::Int16 = place.number {
                    Content::Invalid(Flaw::Number)
                } else {
                    Content::Wide
                }
            }
            content => content,
        }
    }

    const fn put_content(&mut self, content: Content, slot: usize, place: &Place) -> Result<(), OperandRule> {
        let code = match content {
            Content::Empty => return Err(OperandRule::Missing),
            Content::Invalid(Flaw::Register) => return Err(OperandRule::NoSuchRegister),
            Content::Invalid(Flaw::NoRoom) => return Err(OperandRule::SecondLiteral),
            Content::Invalid(Flaw::Number) if place.accepts(IMMEDIATE) => return Err(out_of_range(place)),
            Content::Invalid(Flaw::Number) => return Err(OperandRule::Unrepresentable),
            Content::Off => return Ok(()),
            Content::Register(register) => return self.put_register(register, place),
            Content::List(len) => return self.put_list(&self.instruction.list(len), place),
            Content::Immediate(high) => return self.put_immediate(self.instruction.immediate(high), place),
            Content::Byte(byte) => return self.put_immediate(byte as i64, place),
            Content::Named(named) => {
                let dwords = register::width(self.target, self.instruction, self.shape, place);
                if matches!(register::implied(place, dwords), Some(implied) if implied as u8 != named as u8) {
                    return Err(OperandRule::Width { dwords: dwords as u8 });
                }
                tri!(register::named_selector(self.target, named, register::named_width(place, dwords)))
            }
            Content::Inline(code) => code,
            Content::Literal(word) => tri!(self.put_literal(self.instruction.words[word], place)),
            Content::Literal64 => tri!(self.put_literal64(self.instruction.both_words(), place)),
            Content::Wide => tri!(self.put_wide(slot, place)),
        };
        if !place.field.is_empty() && code as u64 & !place.field.room() != 0 {
            return Err(OperandRule::Class { accepts: OperandClasses(place.accepts & (VGPR | AGPR | SGPR)) });
        }
        place.field.put(&mut self.words, code as u64);
        place.scalar.put(&mut self.words, place.scalar.exists());
        Ok(())
    }

    const fn put_register(&mut self, register: Register, place: &Place) -> Result<(), OperandRule> {
        let dwords = register::width(self.target, self.instruction, self.shape, place);
        if let Sizing::ImageAddress | Sizing::Ray(_) = place.sizing {
            tri!(Address::of(self.target, self.instruction, self.shape, place).check_tuple(register.count()));
        } else if register.count() != dwords {
            return Err(OperandRule::Width { dwords: dwords as u8 });
        }
        let code = tri!(register::selector(self.target, register, place.alignment));
        let is_vector = code >= selector::FIRST_VGPR;
        // The second result of a VOPD pair leaves out its low bit, which the bank rule decides.
        let implied_bits = is_vector as u64 * (selector::FIRST_VGPR as u64 | self.shape.has(rule::SECOND_HALF) as u64);
        if code as u64 & !place.field.room() & !implied_bits != 0 {
            return Err(OperandRule::Alignment { multiple: 1 << place.field.scale() });
        }

        match register.half() {
            Some(_) if !place.half.exists() => return Err(OperandRule::Half),
            _ if is_vector && register.first() >= 128 && place.half.exists() && place.half_is_in_field() => {
                return Err(OperandRule::HalfOutOfRange);
            }
            Some(Half::Low) if place.half.get(&self.words) => return Err(OperandRule::HalfConflict),
            Some(Half::High) => place.half.put(&mut self.words, true),
            _ => {}
        }
        if place.acc.exists() {
            let is_agpr = matches!(register.file(), File::Agpr);
            if place.acc.get(if is_agpr { &self.vgpr_bits } else { &self.words }) {
                return Err(OperandRule::MixedFiles);
            }
            place.acc.put(if is_agpr { &mut self.words } else { &mut self.vgpr_bits }, true);
        }
        place.field.put(&mut self.words, code as u64);
        place.scalar.put(&mut self.words, !is_vector && place.scalar.exists());
        Ok(())
    }

    const fn put_list(&mut self, list: &RegisterList, place: &Place) -> Result<(), OperandRule> {
        let address = Address::of(self.target, self.instruction, self.shape, place);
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
            let code = tri!(register::selector(self.target, entry, Alignment::Tuples));
            (if index == 0 { &place.field } else { &place.list[index - 1] }).put(&mut self.words, code as u64);
        });
        Ok(())
    }

    const fn put_immediate(&mut self, mut value: i64, place: &Place) -> Result<(), OperandRule> {
        let syntax = place.syntax.get();
        if syntax.has_dialects() {
            let Some(bits) = translate(syntax, value as u32, self.instruction.dialect, self.target) else {
                return Err(OperandRule::NoSuchValue);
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
        place.field.put(&mut self.words, value as u64);
        Ok(())
    }

    /// Picks the literal for a value that is wider than one, or for an inline float that the target lacks.
    const fn put_wide(&mut self, slot: usize, place: &Place) -> Result<u16, OperandRule> {
        let pattern = match self.content(slot) {
            Content::Inline(code) if let Some(float) = inline_float(code) => place.number.pattern(float),
            _ => self.instruction.both_words(),
        };
        match (place.number.literal(pattern), place.number.short_literal(pattern)) {
            (Constant::Literal(word), _) => self.put_literal(word, place),
            (_, Some(word)) if !self.has_long_literals() => self.put_literal(word, place),
            _ => self.put_literal64(pattern, place),
        }
    }

    const fn has_long_literals(&self) -> bool {
        self.target.has(Feature::Has64BitLiterals) && self.shape.frame.get().literal == 64
    }

    const fn put_literal64(&mut self, value: u64, place: &Place) -> Result<u16, OperandRule> {
        if !self.has_long_literals() {
            return Err(OperandRule::Literal64);
        } else if place.number.bits() != 64 {
            return Err(OperandRule::Unrepresentable);
        }
        self.share_literal(Literal { value, words: 2 }, selector::LITERAL64)
    }

    /// A 64-bit constant that is part of the opcode always has both words, and so has a source that shares it.
    const fn put_literal(&mut self, word: u32, place: &Place) -> Result<u16, OperandRule> {
        if place.number.bits() == 64 && self.shape.constant().is_some() {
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

    const fn put_source_modifiers(&mut self, slot: usize, place: &Place) -> Result<(), OperandRule> {
        each!(&(modifier, bit) in &[(NEG, place.neg), (ABS, place.abs), (SEXT, place.sext)] => {
            if self.instruction.is(modifier, slot) {
                if !bit.exists() {
                    return Err(OperandRule::SourceModifier);
                }
                bit.put(&mut self.words, true);
            }
        });
        Ok(())
    }
}

const fn out_of_range(place: &Place) -> OperandRule {
    OperandRule::Range { min: place.min, max: place.max }
}

/// What cannot be stored passes as any class, so that its own flaw is the error.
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
