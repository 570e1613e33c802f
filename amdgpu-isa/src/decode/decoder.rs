//! Builds an instruction from the field values that a generated decoder extracts.
//!
//! A generated decoder passes in every modifier and operand that any of its shapes has. The current shape has a subset
//! of them, in the same order, and the others are ignored.

use super::DecodeError;
use crate::{
    instruction::{
        Parts, SECOND_HALF,
        constant::{Constant, inline_float, inline_integer},
        slot::Slot,
    },
    isa::{
        Alignment, Bit, Feature, Modifier, ModifierPlace, Number, OperandBits, OperandName, Place, Shape, Sizing,
        Words, class::*, rule, selector,
    },
    legality::{Widths, image::Address, register},
    operand::{File, Half, NamedRegister, Register, RegisterList, packed::Dialect},
    target::{Target, symbol_for},
};

pub(super) struct Decoder<'a> {
    target: &'a Target,
    words: &'a Words,
    pub shape: &'static Shape,
    /// The instruction so far. If it has a partner, `shape` is that of the second half.
    pub parts: Parts,
    pub literal_words: usize,
    next_modifier: usize,
    next_operand: usize,
    /// The reserved bits that are set, other than those that select the half of a VGPR.
    unread: u128,
    list: [u8; RegisterList::MAX_LEN],
    error: Option<DecodeError>,
}

impl<'a> Decoder<'a> {
    pub const fn new(
        target: &'a Target,
        words: &'a Words,
        shape: &'static Shape,
        parts: Parts,
        literal_words: usize,
    ) -> Self {
        let (unread, list) = (words.bits() & *shape.reserved.get(), [0; _]);
        Self {
            target,
            words,
            shape,
            parts,
            literal_words,
            next_modifier: 0,
            next_operand: 0,
            unread,
            list,
            error: None,
        }
    }

    /// Records a modifier. Returns `None` for a reserved value, which [`finish`](Self::finish) then reports.
    #[inline(never)]
    pub const fn modifier(&mut self, modifier: Modifier, bits: u64) -> Option<()> {
        if let Some((_, [place, ..])) = self.shape.modifiers.get().places.split_at_checked(self.next_modifier)
            && place.modifier as u8 == modifier as u8
        {
            self.next_modifier += 1;
            if !self.read_modifier(place, bits) {
                self.error = Some(DecodeError::ReservedModifier { opcode: self.parts.last_opcode(), modifier });
                return None;
            }
        }
        Some(())
    }

    /// Records entry `index` of the address list that is decoded next. The list may turn out to have fewer entries.
    #[inline]
    #[allow(dead_code, reason = "not every generation has address lists")]
    pub const fn list_entry(&mut self, index: usize, number: u64) {
        if index < self.list.len() {
            self.list[index] = number as u8;
        }
    }

    /// Records an operand. It fails in the same way as [`modifier`](Self::modifier).
    #[inline(never)]
    pub const fn operand(&mut self, name: OperandName, bits: OperandBits) -> Option<()> {
        let Some((_, [place, ..])) = self.shape.places().split_at_checked(self.next_operand) else { return Some(()) };
        let place = place.get();
        if place.name as u8 != name as u8 {
            return Some(());
        }
        let slot = self.next_operand + if self.parts.partner.is_some() { SECOND_HALF } else { 0 };
        self.next_operand += 1;
        let Some(operand) = self.read_operand(place, bits) else {
            self.error = Some(DecodeError::ReservedOperand { opcode: self.parts.last_opcode(), operand: name });
            return None;
        };
        self.parts.slots[slot] = operand;
        let (neg, abs) = (place.neg.exists() && bits.neg() != 0, place.abs.exists() && bits.abs() != 0);
        self.parts.set_source_modifiers(slot, neg, abs, place.sext.exists() && bits.sext() != 0);
        if place.half.exists() && bits.half() != 0 && is_vector(place, bits) {
            self.take_from_modifiers(place.half);
        }
        Some(())
    }

    /// Checks whether the bits fit the shape, after its generated decoder has returned.
    pub const fn finish(&self) -> Result<(), DecodeError> {
        if let Some(error) = self.error {
            Err(error)
        } else if self.unread != 0 {
            Err(DecodeError::ReservedBit { opcode: self.parts.last_opcode(), bit: self.unread.trailing_zeros() as u8 })
        } else {
            Ok(())
        }
    }

    /// Clears a VGPR's half bit from `op_sel`, because the operand itself records which half it is.
    const fn take_from_modifiers(&mut self, half: Bit) {
        self.unread &= !1u128.unbounded_shl(half.0 as u32);
        each!(place in self.shape.modifiers.get().places => {
            if let (element @ 1.., Some(value)) = (place.field.holds(half), self.parts.modifier(place.modifier)) {
                self.parts.set_modifier(place.modifier, value & !(element as i64));
            }
        });
    }

    const fn widths(&self) -> Widths<'a> {
        Widths::new(self.target, &self.parts, self.shape)
    }

    const fn read_modifier(&mut self, place: &ModifierPlace, bits: u64) -> bool {
        let (target, syntax) = (self.target, place.syntax);
        let mut value = if place.field.is_empty() {
            matches!(place.pin, Some(true)) as i64
        } else {
            place.within.gather(bits) as i64
        };
        if place.min < 0 && value > place.max as i64 {
            value += 2 * place.min as i64;
        }
        if value != place.default as i64 {
            self.parts.set_modifier(place.modifier, value);
            if !target.meets(place.requires)
                || syntax.needs_symbol() && symbol_for(syntax.symbols, target, value as u32, None).is_none()
            {
                return false;
            }
        }
        if syntax.has_dialects() {
            self.parts.dialect = Dialect::of(target.generation());
        }
        true
    }

    const fn read_operand(&mut self, place: &Place, bits: OperandBits) -> Option<Slot> {
        let dwords = self.widths().of(place);
        if place.field.is_empty() {
            return match register::implied(place, dwords) {
                Some(register) => Some(Slot::named(register)),
                None if place.accepts(LITERAL) => self.read_literal(place.number.bits() == 64),
                None => Some(Slot::OFF),
            };
        }
        if place.accepts(IMMEDIATE) {
            self.read_immediate(bits.code() as i64, place)
        } else if is_vector(place, bits) {
            self.read_vector(bits, dwords, place)
        } else if place.accepts(OFF) {
            Some(Slot::OFF)
        } else {
            self.read_scalar(bits.code() as u16, dwords, place)
        }
    }

    const fn read_immediate(&mut self, mut value: i64, place: &Place) -> Option<Slot> {
        let syntax = place.syntax;
        if place.min < 0 && value > place.max {
            value += 2 * place.min as i64;
        }
        if syntax.needs_symbol() {
            some!(symbol_for(syntax.symbols, self.target, value as u32, None));
        } else if syntax.has_dialects() {
            self.parts.dialect = Dialect::of(self.target.generation());
        }
        Some(if let Number::Byte = place.number {
            Slot::BYTE.with_code(value as u16)
        } else {
            self.parts.store_immediate(value)
        })
    }

    const fn read_vector(&mut self, bits: OperandBits, dwords: u32, place: &Place) -> Option<Slot> {
        let mut first = bits.code() as u32 & 0xff;
        if place.accepts(LIST) && matches!(place.sizing, Sizing::ImageAddress | Sizing::Ray(_)) {
            let address = self.widths().address(place);
            if address.entries() > 1 || !place.accepts(VGPR) {
                return self.read_list(&address, first);
            }
        }
        if self.shape.has(rule::SECOND_HALF) && place.field.scale() == 1 {
            first |= !self.parts.slots[0].code() as u32 & 1;
        }
        let half = match (place.half.exists(), bits.half() != 0) {
            (false, _) => None,
            (true, false) => Some(Half::Low),
            (true, true) => Some(Half::High),
        };
        first &= !(place.field.holds(place.half) as u32);
        let file = if place.acc.exists() && bits.acc() != 0 || !place.accepts(VGPR) { File::Agpr } else { File::Vgpr };
        self.checked(Register::new(file, first, dwords).with_half(half), place.alignment)
    }

    const fn read_list(&mut self, address: &Address, first: u32) -> Option<Slot> {
        if !address.suits_list() || self.shape.places().len() > SECOND_HALF {
            return None;
        }
        let mut entries = [Register::new(File::Vgpr, 0, 0); RegisterList::MAX_LEN];
        each!(index < address.entries() => {
            let number = if index == 0 { first } else { self.list[index] as u32 };
            entries[index] = Register::new(File::Vgpr, number, address.entry_width(index));
        });
        Some(self.parts.store_list(some!(RegisterList::new(entries.split_at(address.entries()).0))))
    }

    const fn checked(&self, register: Register, alignment: Alignment) -> Option<Slot> {
        let is_legal =
            register::selector(self.target, register, alignment).is_ok() && Slot::size_of(register.count()).is_some();
        if is_legal { Some(Slot::register(register)) } else { None }
    }

    const fn read_scalar(&mut self, code: u16, dwords: u32, place: &Place) -> Option<Slot> {
        let (target, generation) = (self.target, self.target.generation().info());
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
            return if place.accepts(INLINE) { Some(self.parts.store(place.number.inline(code))) } else { None };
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
        let (low, high) = (self.words.0[at], self.words.0[at + 1]);
        Some(if is_long {
            self.parts.store_both(Slot::LITERAL64, low as u64 | (high as u64) << 32)
        } else {
            self.parts.store(Constant::Literal(low))
        })
    }
}

/// Whether the operand is a vector register. In a nine-bit field the top bit says so. A narrower field holds a vector
/// register if the place accepts one and the `scalar` bit is not set.
const fn is_vector(place: &Place, bits: OperandBits) -> bool {
    let is_marked = place.field.room() < selector::FIRST_VGPR as u64 || bits.code() >= selector::FIRST_VGPR as u64;
    place.accepts(VGPR | AGPR | LIST) && is_marked && !(place.scalar.exists() && bits.scalar() != 0)
}
