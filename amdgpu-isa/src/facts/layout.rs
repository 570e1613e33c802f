//! What each bit of an encoded instruction is for.

use core::fmt;

use super::Facts;
use crate::{
    encode::MAX_WORDS,
    instruction::slot::Content,
    isa::{Field, Frame, Modifier, OperandName, Place, Shape},
};

/// A field of an encoded instruction: adjacent bits, within one 32-bit word, that have one purpose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BitField {
    usage: FieldUse,
    low: u8,
    width: u8,
    value: u32,
}

impl BitField {
    /// What the bits are for.
    pub const fn usage(self) -> FieldUse {
        self.usage
    }

    /// The position of its lowest bit in the whole instruction. Bit 32 is the first bit of the second word.
    pub const fn low(self) -> u32 {
        self.low as u32
    }

    /// How many bits it has.
    pub const fn width(self) -> u32 {
        self.width as u32
    }

    /// The value of its bits.
    pub const fn value(self) -> u32 {
        self.value
    }
}

/// What some bits of an instruction are for. It displays as a short label, such as `src0.neg`.
///
/// A variant that refers to an operand holds the operand's index, as for
/// [`Instruction::operand`](crate::Instruction::operand), and its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FieldUse {
    /// Fixed bits that identify the encoding.
    Encoding,
    /// The opcode's number. A pair has one for each half.
    Opcode,
    /// An operand.
    Operand(u8, OperandName),
    /// Negates an operand.
    Neg(u8, OperandName),
    /// Takes an operand's absolute value.
    Abs(u8, OperandName),
    /// Sign-extends an operand.
    Sext(u8, OperandName),
    /// Selects the high half of an operand.
    Half(u8, OperandName),
    /// Selects an operand's register file.
    File(u8, OperandName),
    /// A modifier.
    Modifier(Modifier),
    /// A word of the literal.
    Literal,
    /// Bits that this instruction does not use.
    Unused,
}

impl fmt::Display for FieldUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Encoding => f.write_str("encoding"),
            Self::Opcode => f.write_str("op"),
            Self::Operand(_, name) => write!(f, "{name}"),
            Self::Neg(_, name) => write!(f, "{name}.neg"),
            Self::Abs(_, name) => write!(f, "{name}.abs"),
            Self::Sext(_, name) => write!(f, "{name}.sext"),
            Self::Half(_, name) => write!(f, "{name}.half"),
            Self::File(_, name) => write!(f, "{name}.file"),
            Self::Modifier(modifier) => write!(f, "{modifier}"),
            Self::Literal => f.write_str("literal"),
            Self::Unused => f.write_str("unused"),
        }
    }
}

impl Facts {
    /// Every bit of its machine code, as fields from the lowest bit up.
    pub fn fields(&self) -> impl Iterator<Item = BitField> + Clone + use<> {
        let (bits, encoded, mut next) = (self.bit_uses(), self.encoded, 0);
        core::iter::from_fn(move || {
            let (low, word) = (next, *encoded.as_words().get(next / 32)?);
            let run = bits.0[low..(low / 32 + 1) * 32].iter().take_while(|&&bit| bit == bits.0[low]);
            let width = run.count();
            next += width;
            let value = word >> (low % 32) & u32::MAX >> (32 - width);
            Some(BitField { usage: bits.0[low].0, low: low as u8, width: width as u8, value })
        })
    }

    /// Finds the use of every bit. If a bit has two uses, the one that is marked last wins.
    fn bit_uses(&self) -> BitUses {
        let mut bits = BitUses([(FieldUse::Unused, 0); 32 * MAX_WORDS]);
        bits.0[32 * usize::from(self.shapes.0.frame.get().words)..].fill((FieldUse::Literal, 0));
        let shapes = || [Some(self.shapes.0), self.shapes.1].into_iter().flatten();
        shapes().for_each(|shape| bits.mark_frame(shape.frame.get()));
        if let Some(second) = self.shapes.1 {
            bits.mark_opcodes_of_pair([self.shapes.0, second]);
        }
        for place in shapes().flat_map(|shape| shape.modifiers.get().places) {
            bits.mark(&place.field, FieldUse::Modifier(place.modifier), 0);
        }
        for slot in 0..self.instruction.slots.len() {
            if let Some((place, content)) = self.operand(slot) {
                let entries = if let Content::List(len) = content { len } else { 1 };
                bits.mark_operand(place, self.instruction.index_of(slot) as u8, entries);
            }
        }
        bits
    }
}

/// Each bit's use, and a number that tells neighbouring entries of a list apart.
#[derive(Clone, Copy)]
struct BitUses([(FieldUse, u8); 32 * MAX_WORDS]);

impl BitUses {
    fn mark(&mut self, field: &Field, usage: FieldUse, entry: u8) {
        for piece in field.0 {
            self.0[usize::from(piece.at)..][..usize::from(piece.width)].fill((usage, entry));
        }
    }

    fn mark_mask(&mut self, mask: u128, usage: FieldUse, entry: u8) {
        (0..128).filter(|bit| mask >> bit & 1 != 0).for_each(|bit| self.0[bit] = (usage, entry));
    }

    fn mark_frame(&mut self, frame: &Frame) {
        self.mark_mask(frame.fixed, FieldUse::Encoding, 0);
        self.mark(&frame.op, FieldUse::Opcode, 0);
    }

    /// Marks the opcodes of a dual-issue pair. A half's opcode may be stored among its fixed bits, so it is taken to be
    /// the bits that this half fixes and the other does not.
    fn mark_opcodes_of_pair(&mut self, shapes: [&Shape; 2]) {
        let [x, y] = shapes.map(|shape| shape.frame.get().fixed | shape.frame.get().op.spread(u64::MAX));
        self.mark_mask(x & !y, FieldUse::Opcode, 0);
        self.mark_mask(y & !x, FieldUse::Opcode, 1);
    }

    fn mark_operand(&mut self, place: &Place, index: u8, entries: u8) {
        for (entry, field) in (0..entries).zip([&place.field].into_iter().chain(place.list)) {
            self.mark(field, FieldUse::Operand(index, place.name), entry);
        }
        let single = [
            (place.neg, FieldUse::Neg(index, place.name)),
            (place.abs, FieldUse::Abs(index, place.name)),
            (place.sext, FieldUse::Sext(index, place.name)),
            (place.half, FieldUse::Half(index, place.name)),
            (place.acc, FieldUse::File(index, place.name)),
            (place.scalar, FieldUse::File(index, place.name)),
        ];
        for (bit, usage) in single.into_iter().filter(|(bit, _)| bit.exists()) {
            self.0[usize::from(bit.0)] = (usage, 0);
        }
    }
}
