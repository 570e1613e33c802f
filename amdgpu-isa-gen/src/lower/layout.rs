//! The bit positions of a common shape's operands, and of its immediate or offset.

use super::{Miss, constant_bits, covered, lanes, reserved_bits, room, spread};
use crate::resolve::{Isa, Place, Run, Shape};

/// The fast paths handle at most three words.
const MAX_BYTES: u8 = 12;
const MAX_CODE: u64 = 0x1ff;

/// A contiguous field that holds an operand's *code*: its selector or register number.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct CodeField {
    /// The field holds the code's bits from bit `from` up, and starts at bit `at` of the instruction.
    pub from: u8,
    pub at: u8,
    pub width: u8,
}

impl CodeField {
    pub fn ones(self) -> u64 {
        (1 << self.width) - 1
    }

    pub fn mask(self) -> u64 {
        self.ones() << self.from
    }
}

/// A shape's *number*: its immediate, or else the modifiers that an `Instruction` stores in the bits of `offset`. The
/// field starts at a byte boundary.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Number<'i> {
    pub field: CodeField,
    pub min: i64,
    pub max: i64,
    /// A mask of the bits of the stored `offset` that the number uses. It is zero for an immediate.
    pub stored: u32,
    /// The immediate's syntax, if generations pack it differently.
    pub packing: Option<&'i str>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Layout<'i> {
    pub words: u8,
    /// The first two words, with no opcode number, no operand, and each modifier at its default.
    pub bits: u64,
    /// A mask of the bits that distinguish this shape from the opcode's other shapes.
    pub fixed: u64,
    /// A mask of the bits that must equal `bits` in an instruction that has no modifier other than its number.
    pub settled: u128,
    /// The bits that targets with `FillsUnusedSources` set in the unused fields.
    pub filler: u64,
    /// The position of the opcode field, or `None` if the opcode is among the fixed bits.
    pub op_at: Option<u8>,
    pub codes: [CodeField; lanes::COUNT],
    /// For each operand, the position of the bit that selects the high half of a VGPR.
    pub halves: [Option<u8>; lanes::COUNT],
    pub number: Number<'i>,
}

impl<'i> Layout<'i> {
    /// Uses the shape's immediate as the number. If there is none, `set_number` can later use a modifier.
    pub fn new(isa: &Isa, shape: &'i Shape) -> Result<Self, Miss> {
        let frame = &shape.frame;
        let (fixed, fixed_bits) = constant_bits(&frame.fixed);
        let mut bits = fixed_bits | constant_bits(&frame.usual).1 | spread(&frame.op, frame.op_offset.into());
        let (filled, filler) = constant_bits(&frame.filler);
        let mut settled = reserved_bits(shape) | fixed | filled;
        for place in shape.modifiers.iter() {
            bits |= spread(&place.field, place.default.into());
            settled |= covered(&place.field);
        }
        if frame.size > MAX_BYTES || (bits | fixed) >> 64 != 0 || shape.operands.len() > lanes::COUNT {
            return Err("has more than three words or five operands");
        }
        let op_at = match frame.op.runs[..] {
            [] => None,
            [Run { from: 0, at: at @ ..32, .. }] => Some(at),
            _ => return Err("has its opcode in pieces, or past the first word"),
        };
        let mut layout = Self {
            words: frame.size / 4,
            bits: bits as u64,
            fixed: fixed as u64,
            settled,
            op_at,
            filler: filler as u64,
            ..Self::default()
        };
        for (index, place) in shape.operands.iter().enumerate() {
            layout.add_operand(isa, index, place)?;
        }
        Ok(layout)
    }

    fn add_operand(&mut self, isa: &Isa, index: usize, place: &'i Place) -> Result<(), Miss> {
        let field = match place.field.runs[..] {
            [] => CodeField::default(),
            [Run { from, at, width, .. }] => CodeField { from, at, width },
            _ => return Err("has an operand in pieces"),
        };
        for (key, bit) in &place.bits {
            self.settled |= if *key == "half" && lanes::has_half_in_field(place) { 0 } else { covered(bit) };
        }
        if place.accepts.contains("immediate") {
            return self.add_immediate(isa, field, place);
        }
        let is_vector = place.accepts.contains("vgpr") || place.accepts.contains("agpr");
        let has_scalars = place.accepts.iter().any(|class| !matches!(*class, "vgpr" | "agpr"));
        self.halves[index] = lanes::bit_of(place, "half");
        let has_odd_half = lanes::has_half_in_field(place) && self.halves[index] != Some(field.at + 7 - field.from);
        if room(&place.field) > MAX_CODE
            || is_vector && has_scalars && room(&place.field) < MAX_CODE
            || field.width > 0 && place.accepts.contains("off")
            || lanes::bit_of(place, "scalar").is_some()
            || place.alignment == Some("even")
            || has_odd_half
        {
            return Err("has an operand that is not a plain selector or register number");
        }
        self.codes[index] = field;
        Ok(())
    }

    fn add_immediate(&mut self, isa: &Isa, field: CodeField, place: &'i Place) -> Result<(), Miss> {
        let syntax = isa.syntaxes.iter().find(|syntax| Some(&**syntax.name) == place.syntax);
        let (min, max) = place.range.unwrap_or_default();
        let is_plain =
            place.value == "number" && place.accepts.len() == 1 && !syntax.is_some_and(|it| it.needs_symbol());
        let packing = place.syntax.filter(|_| syntax.is_some_and(|syntax| syntax.has_dialects()));
        if is_plain && self.set_number(Number { field, min, max, stored: 0, packing }) {
            Ok(())
        } else {
            Err("has an immediate that needs more than a range check")
        }
    }

    /// Returns the index of the first of two consecutive words that hold all the operands, or all but one.
    pub fn first_word(&self) -> u8 {
        let is_late = |field: &CodeField| field.width == 0 || field.at >= 32;
        u8::from(self.codes.iter().filter(|field| field.at >= 64).count() > 1 && self.codes.iter().all(is_late))
    }

    /// Sets the number and returns true, unless there already is one or the core cannot handle its field.
    pub fn set_number(&mut self, number: Number<'i>) -> bool {
        let CodeField { from, at, width } = number.field;
        let has_room = self.number.field.width == 0 && at % 8 == 0 && width > 0 && from + width < 31;
        if has_room {
            self.number = number;
            self.settled &= !(((1 << width) - 1) << at);
        }
        has_room
    }
}
