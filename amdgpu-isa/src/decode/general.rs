//! The general decoder: finds the opcode, then the first of its shapes that the bits fit.

use super::DecodeError;
use crate::{
    Feature, Instruction, Opcode, Target,
    encode::{MAX_WORDS, image::Address, register},
    instruction::{
        SECOND_HALF,
        constant::{Constant, inline_float, inline_integer},
        slot::Slot,
    },
    isa::{
        Alignment, DECODERS, ModifierPlace, Number, Place, Shape, Sizing, Words, class::*, rule, selector, symbol_for,
    },
    operand::{File, Half, NamedRegister, Register, RegisterList},
    packed::Dialect,
};

#[cold]
pub(crate) const fn decode(target: &Target, bytes: &[u8]) -> Result<(Instruction, usize), DecodeError> {
    let mut words = Words::ZERO;
    let (chunks, _) = bytes.as_chunks::<4>();
    let available = if chunks.len() < MAX_WORDS { chunks.len() } else { MAX_WORDS };
    each!(index < available => { words.0[index] = u32::from_le_bytes(chunks[index]) });
    if available == 0 {
        return Err(DecodeError::Truncated { needs: 4 });
    }
    let input = Input { target, words, available };
    let (first, shape, literal_words) = tri!(input.half(None));
    let (instruction, _, literal_words) =
        if shape.is_dual() { tri!(input.half(Some((first, literal_words)))) } else { (first, shape, literal_words) };
    Ok((instruction, 4 * (shape.frame.get().words as usize + literal_words)))
}

struct Input<'a> {
    target: &'a Target,
    /// Zero past those that are available.
    words: Words,
    available: usize,
}

/// An instruction so far, its last shape, and the words of its literal.
type Decoded = (Instruction, &'static Shape, usize);

impl Input<'_> {
    /// Decodes an instruction, or adds the second half to the first half of a pair.
    const fn half(&self, first: Option<(Instruction, usize)>) -> Result<Decoded, DecodeError> {
        let mut error = DecodeError::UnknownOpcode { word: self.words.0[0] };
        let Some(table) = DECODERS[self.target.column()].table(self.words.0[0], first.is_some()) else {
            return Err(error);
        };
        let key = table.key.get(&self.words) as usize;
        if key < table.opcodes.len()
            && let Some(opcode) = table.opcodes[key]
        {
            if let Some(decoded) = self.try_opcode(opcode, first, &mut error) {
                return Ok(decoded);
            }
            each!(&(its_key, rival) in table.rivals => {
                if its_key as usize == key && let Some(decoded) = self.try_opcode(rival, first, &mut error) {
                    return Ok(decoded);
                }
            });
        }
        Err(error)
    }

    const fn try_opcode(
        &self,
        opcode: Opcode,
        first: Option<(Instruction, usize)>,
        error: &mut DecodeError,
    ) -> Option<Decoded> {
        let (row, bits) = (self.target.row(opcode), self.words.bits());
        let known = if self.available < 4 { (1 << (32 * self.available)) - 1 } else { u128::MAX };
        each!(shape in row.shapes.get() => {
            let frame = shape.frame.get();
            if (bits ^ frame.bits) & frame.fixed & known != 0 || shape.has(rule::SECOND_HALF) != first.is_some() {
                continue;
            }
            let identity = frame.fixed | frame.op.spread(u64::MAX);
            if (bits ^ frame.bits_with(row.op)) & identity & known != 0 || !self.target.meets(shape.requires) {
                continue;
            }
            let (instruction, base, literal_words) = match first {
                Some((first, words)) => (Instruction { partner: Some(opcode), ..first }, SECOND_HALF, words),
                None => (Instruction::new(opcode).with_form(shape.form), 0, 0),
            };
            let unread = bits & !identity & !frame.ignored & (u128::MAX >> (128 - 32 * if frame.words < 4 { frame.words } else { 4 }));
            let mut unpacker = Unpacker { input: self, opcode, shape, instruction, unread, literal_words };
            match unpacker.unpack(base) {
                Ok(()) => return Some((unpacker.instruction, shape, unpacker.literal_words)),
                // A later shape is a more particular one, such as DPP, so its complaint is the apter.
                Err(_) if matches!(error, DecodeError::Truncated { .. }) => {}
                Err(latest) => *error = latest,
            }
        });
        None
    }
}

struct Unpacker<'a> {
    input: &'a Input<'a>,
    opcode: Opcode,
    shape: &'static Shape,
    instruction: Instruction,
    /// The set bits that nothing has yet accounted for.
    unread: u128,
    literal_words: usize,
}

impl Unpacker<'_> {
    const fn unpack(&mut self, base: usize) -> Result<(), DecodeError> {
        let (opcode, words) = (self.opcode, &self.input.words);
        tri!(self.check_size());
        // A VGPR keeps its own half, so `op_sel` is left with the bits of the other operands.
        let mut modifier_words = *words;
        each!(place in self.shape.places() => {
            if place.get().half.exists() && is_vector(place.get(), words) {
                place.get().half.clear(&mut modifier_words);
            }
        });
        each!(place in self.shape.modifiers.get().places => {
            if !self.read_modifier(place, &modifier_words) {
                return Err(DecodeError::ReservedModifier { opcode, modifier: place.modifier });
            }
        });
        each!(index, place in self.shape.places() => {
            let place = place.get();
            let Some(slot) = self.read_operand(place) else {
                return Err(DecodeError::ReservedOperand { opcode, operand: place.name });
            };
            self.instruction.slots[base + index] = slot;
            self.instruction.set_source_modifiers(base + index, place.neg.get(words), place.abs.get(words), place.sext.get(words));
            let mut used = Words::ZERO;
            place.field.put(&mut used, u64::MAX);
            each!(field in place.list => { field.put(&mut used, u64::MAX) });
            each!(bit in &[place.neg, place.abs, place.sext, place.acc, place.scalar] => { bit.put(&mut used, true) });
            place.half.put(&mut used, is_vector(place, words));
            self.unread &= !used.bits();
        });
        if self.unread != 0 {
            return Err(DecodeError::ReservedBit { opcode, bit: self.unread.trailing_zeros() as u8 });
        }
        self.check_size()
    }

    const fn check_size(&self) -> Result<(), DecodeError> {
        let words = self.shape.frame.get().words as usize + self.literal_words;
        if words > self.input.available { Err(DecodeError::Truncated { needs: 4 * words as u8 }) } else { Ok(()) }
    }

    const fn read_modifier(&mut self, place: &ModifierPlace, words: &Words) -> bool {
        let (target, syntax) = (self.input.target, place.syntax.get());
        let mut value =
            if place.field.is_empty() { matches!(place.pin, Some(true)) as i64 } else { place.field.get(words) as i64 };
        if place.min < 0 && value > place.max as i64 {
            value += 2 * place.min as i64;
        }
        self.unread &= !place.field.spread(u64::MAX);
        if value != place.default as i64 {
            self.instruction.set_modifier(place.modifier, value);
            if !target.meets(place.requires)
                || syntax.needs_symbol() && symbol_for(syntax.symbols, target, value as u32, None).is_none()
            {
                return false;
            }
        }
        if syntax.has_dialects() {
            self.instruction.dialect = Dialect::of(target.generation());
        }
        true
    }

    const fn read_operand(&mut self, place: &Place) -> Option<Slot> {
        let (target, words) = (self.input.target, &self.input.words);
        let dwords = register::width(target, &self.instruction, self.shape, place);
        let code = place.field.get(words);
        if place.field.is_empty() {
            return match register::implied(place, dwords) {
                Some(register) => Some(Slot::named(register)),
                None if place.accepts(LITERAL) => self.read_literal(place.number.bits() == 64),
                None => Some(Slot::OFF),
            };
        }
        if place.accepts(IMMEDIATE) {
            self.read_immediate(code as i64, place)
        } else if is_vector(place, words) {
            self.read_vector(code as u32 & 0xff, dwords, place)
        } else if place.accepts(OFF) {
            Some(Slot::OFF)
        } else {
            self.read_scalar(code as u16, dwords, place)
        }
    }

    const fn read_immediate(&mut self, mut value: i64, place: &Place) -> Option<Slot> {
        let syntax = place.syntax.get();
        if place.min < 0 && value > place.max {
            value += 2 * place.min as i64;
        }
        if syntax.needs_symbol() {
            some!(symbol_for(syntax.symbols, self.input.target, value as u32, None));
        } else if syntax.has_dialects() {
            self.instruction.dialect = Dialect::of(self.input.target.generation());
        }
        Some(if let Number::Byte = place.number {
            Slot::BYTE.with_code(value as u16)
        } else {
            self.instruction.store_immediate(value)
        })
    }

    const fn read_vector(&mut self, mut first: u32, dwords: u32, place: &Place) -> Option<Slot> {
        let words = &self.input.words;
        if place.accepts(LIST) && matches!(place.sizing, Sizing::ImageAddress | Sizing::Ray(_)) {
            let address = Address::of(self.input.target, &self.instruction, self.shape, place);
            if address.entries() > 1 || !place.accepts(VGPR) {
                return self.read_list(&address, place);
            }
        }
        if self.shape.has(rule::SECOND_HALF) && place.field.scale() == 1 {
            first |= !self.instruction.slots[0].code() as u32 & 1;
        }
        let half = match (place.half.exists(), place.half.get(words)) {
            (false, _) => None,
            (true, false) => Some(Half::Low),
            (true, true) => Some(Half::High),
        };
        first &= !(place.field.holds(place.half) as u32);
        let file = if place.acc.get(words) || !place.accepts(VGPR) { File::Agpr } else { File::Vgpr };
        self.checked(Register::new(file, first, dwords).with_half(half), place.alignment)
    }

    const fn read_list(&mut self, address: &Address, place: &Place) -> Option<Slot> {
        if !address.suits_list() {
            return None;
        }
        let mut entries = [Register::new(File::Vgpr, 0, 0); RegisterList::MAX_LEN];
        each!(index < address.entries() => {
            let field = if index == 0 { &place.field } else { &place.list[index - 1] };
            entries[index] = Register::new(File::Vgpr, field.get(&self.input.words) as u32, address.entry_width(index));
        });
        Some(self.instruction.store_list(some!(RegisterList::new(entries.split_at(address.entries()).0))))
    }

    const fn checked(&self, register: Register, alignment: Alignment) -> Option<Slot> {
        let is_legal = register::selector(self.input.target, register, alignment).is_ok()
            && Slot::size_of(register.count()).is_some();
        if is_legal { Some(Slot::register(register)) } else { None }
    }

    const fn read_scalar(&mut self, code: u16, dwords: u32, place: &Place) -> Option<Slot> {
        let (target, generation) = (self.input.target, self.input.target.generation().info());
        let ttmp = code.wrapping_sub(generation.first_ttmp as u16);
        if code < generation.sgprs as u16 || ttmp < generation.ttmps as u16 {
            let (file, first) = if code < generation.sgprs as u16 { (File::Sgpr, code) } else { (File::Ttmp, ttmp) };
            return if place.accepts(SGPR) {
                self.checked(Register::new(file, first as u32, dwords), place.alignment)
            } else {
                None
            };
        }
        if inline_integer(code).is_some() || matches!(inline_float(code), Some(float) if target.meets(float.requires)) {
            return if place.accepts(INLINE) { Some(self.instruction.store(Constant::Inline(code))) } else { None };
        }
        let is_long = code == selector::LITERAL64 && target.has(Feature::Has64BitLiterals);
        if code == selector::LITERAL || is_long {
            let fits = !is_long || self.shape.frame.get().literal == 64 && place.number.bits() == 64;
            return if place.accepts(LITERAL) && fits { self.read_literal(is_long) } else { None };
        }
        each!(&named in NamedRegister::ALL => {
            if place.accepts(named.info().class) && matches!(register::named_selector(target, named, register::named_width(place, dwords)), Ok(its) if its == code) {
                return Some(Slot::named(named));
            }
        });
        None
    }

    const fn read_literal(&mut self, is_long: bool) -> Option<Slot> {
        let (at, size) = (self.shape.frame.get().words as usize, 1 + is_long as usize);
        if self.literal_words != 0 && self.literal_words != size {
            return None;
        }
        self.literal_words = size;
        let (low, high) = (self.input.words.0[at], self.input.words.0[at + 1]);
        Some(if is_long {
            self.instruction.store_both(Slot::LITERAL64, low as u64 | (high as u64) << 32)
        } else {
            self.instruction.store(Constant::Literal(low))
        })
    }
}

/// A nine-bit field says so itself. A narrower one is a vector register wherever it can be one.
const fn is_vector(place: &Place, words: &Words) -> bool {
    let is_marked =
        place.field.room() < selector::FIRST_VGPR as u64 || place.field.get(words) >= selector::FIRST_VGPR as u64;
    place.accepts(VGPR | AGPR | LIST) && is_marked && !place.scalar.get(words)
}
