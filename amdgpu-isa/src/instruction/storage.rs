//! Stores operands in an instruction's slots and words, and reads them back.

use super::{
    ABS, Fault, NEG, Parts, SECOND_HALF, SEXT,
    constant::{Constant, inline_float, inline_integer},
    deferred,
    slot::{Content, Flaw, Slot},
};
use crate::{
    isa::{Number, Parameter, RequirementId},
    operand::{
        Float, Operand, RegisterList, Value,
        packed::{Dialect, Packed},
    },
};

impl Parts {
    #[inline]
    pub const fn operand_count(&self) -> usize {
        let first = self.opcode.interface().parameters.len();
        match self.partner {
            Some(partner) => first + partner.interface().parameters.len(),
            None => first,
        }
    }

    #[inline]
    pub const fn operand(&self, index: usize) -> Option<Operand> {
        let slot = some!(self.slot_of(index));
        if self.slots[slot].0 == Slot::EMPTY.0 { None } else { Some(self.read(slot, self.parameter(slot))) }
    }

    pub const fn with_operand(mut self, index: usize, operand: Operand) -> Self {
        let Some(slot) = self.slot_of(index) else { return Self { fault: Fault::NoSuchOperand.stored(), ..self } };
        self.clear(slot);
        self.filling_any(slot, self.parameter(slot), operand)
    }

    #[inline(always)]
    pub const fn slot_of(&self, index: usize) -> Option<usize> {
        let first = self.opcode.interface().parameters.len();
        if index < first && (index < SECOND_HALF || self.partner.is_none()) {
            Some(index)
        } else if first <= index && index < self.operand_count() && index - first < SECOND_HALF {
            Some(SECOND_HALF + index - first)
        } else {
            None
        }
    }

    /// The inverse of `slot_of`.
    pub const fn index_of(&self, slot: usize) -> usize {
        if self.partner.is_some() && slot >= SECOND_HALF {
            self.opcode.interface().parameters.len() + slot - SECOND_HALF
        } else {
            slot
        }
    }

    #[inline(always)]
    pub const fn parameter(&self, slot: usize) -> &'static Parameter {
        match self.partner {
            Some(partner) if slot >= SECOND_HALF => &partner.interface().parameters[slot - SECOND_HALF],
            _ => &self.opcode.interface().parameters[slot],
        }
    }

    #[inline]
    const fn read(&self, slot: usize, parameter: &Parameter) -> Operand {
        let value = match self.slots[slot].content() {
            Content::Register(register) => Value::Register(register),
            Content::Named(register) => Value::Named(register),
            Content::Inline(code) => match (inline_integer(code), inline_float(code)) {
                (Some(integer), _) => Value::Int(integer),
                (_, Some(float)) => Value::Float(Float::new(f64::from_bits(float.f64))),
                _ => Value::Invalid,
            },
            Content::Literal(word) => Value::Literal(self.words[word]),
            Content::Literal64 => Value::Literal64(self.both_words()),
            Content::Wide => deferred::value(parameter.number, self.both_words()),
            Content::Immediate(_) if self.dialect.0 != Dialect::RAW.0 => {
                Value::Packed(Packed { syntax: parameter.syntax, dialect: self.dialect, bits: self.words[1] })
            }
            Content::Immediate(None) if parameter.is_signed && self.words[1] >> 16 == 0 => {
                Value::Int(self.words[1] as i16 as i64)
            }
            Content::Immediate(high) => Value::Int(self.immediate(high)),
            Content::Byte(byte) => Value::Int(byte as i64),
            Content::List(len) => Value::List(self.list(len)),
            Content::Off => Value::Off,
            Content::Empty | Content::Invalid(_) => Value::Invalid,
        };
        let mut operand = Operand::new(value);
        (operand.neg, operand.abs, operand.sext) = (self.is(NEG, slot), self.is(ABS, slot), self.is(SEXT, slot));
        operand
    }

    pub const fn both_words(&self) -> u64 {
        self.words[0] as u64 | (self.words[1] as u64) << 32
    }

    pub const fn immediate(&self, high: Option<i16>) -> i64 {
        match high {
            Some(high) => (high as i64) << 32 | self.words[1] as i64,
            None => self.words[1] as i32 as i64,
        }
    }

    pub const fn list(&self, len: u8) -> RegisterList {
        let mut bits = (self.both_words() as u128) << 64;
        each!(index < SECOND_HALF => { bits |= (self.slots[SECOND_HALF + index].0 as u128) << (16 * index) });
        RegisterList { bytes: bits.to_le_bytes(), len }
    }

    /// A bit mask of which of the two words the operands use.
    #[inline(always)]
    const fn words_used(&self) -> u8 {
        let [a, b, c, d, e, f, g, h] = self.slots;
        // An address list spills into the later slots, but then it uses both words anyway.
        let first = a.words_used() | b.words_used() | c.words_used() | d.words_used();
        first | e.words_used() | f.words_used() | g.words_used() | h.words_used()
    }

    /// Removes an operand and zeroes all that it used, so that equal instructions have equal bits.
    #[inline]
    const fn clear(&mut self, slot: usize) {
        let old = self.slots[slot];
        self.slots[slot] = Slot::EMPTY;
        self.modifiers[0] &= !((NEG | ABS | SEXT) << slot);
        if old.words_used() == 0 {
            return;
        }
        match old.content() {
            Content::List(_) => each!(index < SECOND_HALF => { self.slots[SECOND_HALF + index] = Slot::EMPTY }),
            Content::Immediate(_) => self.dialect = Dialect::RAW,
            _ => {}
        }
        let used = self.words_used();
        each!(word < 2 => { self.words[word] *= (used >> word & 1) as u32 });
        each!(other < self.slots.len() => {
            if used == 0b10 && self.slots[other].0 == Slot::SECOND_LITERAL.0 {
                (self.slots[other], self.words) = (Slot::LITERAL, [self.words[0] | self.words[1], 0]);
            }
        });
    }

    pub(super) const fn filling_from(
        mut self,
        slot: usize,
        parameter: &Parameter,
        source: &Self,
        source_slot: usize,
    ) -> Self {
        let old = source.slots[source_slot];
        if matches!(old.content(), Content::Empty | Content::Invalid(_)) {
            self.slots[slot] = if old.has_overflowed() { Slot::invalid(Flaw::Register) } else { old };
            return self;
        }
        self.filling_any(slot, parameter, source.read(source_slot, parameter))
    }

    /// A version of `filling` that is not inlined. For an operand of unknown kind nothing folds, and each inlined copy
    /// would take 14 KB.
    #[inline(never)]
    const fn filling_any(self, slot: usize, parameter: &Parameter, operand: Operand) -> Self {
        self.filling(slot, parameter, operand)
    }

    /// Puts an operand in a slot that is empty.
    #[inline(always)]
    pub const fn filling(mut self, slot: usize, parameter: &Parameter, operand: Operand) -> Self {
        self.slots[slot] = match operand.value() {
            Value::Register(register) => {
                self.has_flaw |= Slot::strays(register);
                Slot::register(register)
            }
            Value::Named(register) => Slot::named(register),
            Value::Off => Slot::OFF,
            Value::Int(value) if parameter.is_signed => self.store_signed(value),
            Value::Int(value) => self.store_integer(parameter, value),
            Value::Bits(bits) if bits >> 63 == 0 || parameter.number.bits() == 64 => {
                self.store_integer(parameter, bits as i64)
            }
            Value::Float(float) => self.store(parameter.float(float.get())),
            Value::Literal(word) => self.store(Constant::Literal(word)),
            Value::Literal64(words) => self.store_both(Slot::LITERAL64, words),
            Value::Packed(packed) if packed.syntax as u8 == parameter.syntax as u8 => {
                self.dialect = packed.dialect;
                self.store_immediate(packed.bits as i64)
            }
            Value::List(list) if parameter.takes_list && self.partner.is_none() => self.store_list(list),
            Value::List(_) => Slot::invalid(Flaw::Register),
            Value::Bits(_) | Value::Packed(_) | Value::Invalid => Slot::invalid(Flaw::Number),
        };
        self.set_source_modifiers(slot, operand.neg, operand.abs, operand.sext);
        self
    }

    #[inline(always)]
    const fn store_integer(&mut self, parameter: &Parameter, value: i64) -> Slot {
        match parameter.number {
            Number::Number => self.store_immediate(value),
            Number::Byte if value >> 8 == 0 => Slot::BYTE.with_code(value as u16),
            Number::Byte => Slot::invalid(Flaw::Number),
            _ => self.store(parameter.integer(value)),
        }
    }

    /// Stores a signed 16-bit immediate as its unsigned bits, which is how the decoder stores it.
    #[inline(always)]
    const fn store_signed(&mut self, value: i64) -> Slot {
        if value as i16 as i64 == value { self.store_immediate(value as u16 as i64) } else { Slot::invalid(Flaw::Sign) }
    }

    #[inline(always)]
    pub const fn store_immediate(&mut self, value: i64) -> Slot {
        if value << 23 >> 23 != value {
            return Slot::invalid(Flaw::Number);
        }
        self.words[1] = value as u32;
        if value as i32 as i64 == value {
            Slot::IMMEDIATE
        } else {
            Slot::WIDE_IMMEDIATE.with_code((value >> 32) as u16 & Slot::CODE)
        }
    }

    #[inline(always)]
    pub const fn store(&mut self, constant: Constant) -> Slot {
        match constant {
            Constant::Inline(code) => match inline_float(code) {
                Some(float) if !matches!(float.requires, RequirementId::None) => Slot::GATED_INLINE.with_code(code),
                _ => Slot::INLINE.with_code(code),
            },
            Constant::Literal(word) => {
                let used = self.words_used();
                if used & 0b01 == 0 || self.words[0] == word {
                    self.words[0] = word;
                    Slot::LITERAL
                } else if used & 0b10 == 0 {
                    self.words[1] = word;
                    Slot::SECOND_LITERAL
                } else {
                    Slot::invalid(Flaw::NoRoom)
                }
            }
            Constant::Wide(words) => self.store_both(Slot::WIDE, words),
            Constant::Unfit => Slot::invalid(Flaw::Number),
        }
    }

    pub const fn store_both(&mut self, slot: Slot, words: u64) -> Slot {
        if self.words_used() != 0 && self.both_words() != words {
            return Slot::invalid(Flaw::NoRoom);
        }
        self.words = [words as u32, (words >> 32) as u32];
        slot
    }

    /// Stores an address list. It spills into the later slots, so the instruction must have no operands there.
    pub const fn store_list(&mut self, list: RegisterList) -> Slot {
        let bits = u128::from_le_bytes(list.bytes);
        each!(index < SECOND_HALF => { self.slots[SECOND_HALF + index] = Slot((bits >> (16 * index)) as u16) });
        self.words = [(bits >> 64) as u32, (bits >> 96) as u32];
        self.has_flaw = self.finds_flaw();
        Slot::LIST.with_code(list.len as u16)
    }
}

/// How the builders convert numbers. They are stricter than the parser, which follows LLVM.
impl Parameter {
    #[inline(always)]
    const fn integer(&self, value: i64) -> Constant {
        match (self.number.integer(value), self.number.pattern_of_integer(value)) {
            _ if self.number.mixed_half().is_some() => deferred::integer(value),
            (Constant::Inline(_), Some(pattern)) if self.is_constant => self.number.literal(pattern),
            (constant, Some(pattern)) if matches!(self.number, Number::SplatFloat16) => {
                // Generations differ in the bits that an inline float supplies here, so the choice is deferred.
                let low_half = Number::PackedFloat16.integer(value);
                if constant.is_inline_float() || low_half.is_inline_float() {
                    Constant::Wide(pattern)
                } else {
                    constant
                }
            }
            (constant, _) => constant,
        }
    }

    #[inline]
    const fn float(&self, value: f64) -> Constant {
        match (self.number.float(value), self.number.pattern_of_float(value)) {
            _ if self.number.mixed_half().is_some() => deferred::float(value),
            (_, Some(pattern)) if self.is_constant => self.number.literal(pattern),
            (_, Some(pattern)) if matches!(self.number, Number::SplatFloat16) => self.integer(pattern as i64),
            // The operand would read only the low half of an f32's bits.
            (Constant::Literal(_), _) if matches!(self.number, Number::Int16) => Constant::Unfit,
            (constant, _) => constant,
        }
    }
}
