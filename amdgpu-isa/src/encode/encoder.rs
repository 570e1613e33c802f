//! Supplies a generated encoder with the value of each field of its encoding.
//!
//! A generated encoder asks for every modifier and operand that any of its shapes has. The current shape has a subset
//! of them, in the same order. The others return zero, which leaves their fields unchanged.

use crate::{
    instruction::slot::Content,
    isa::{Encoding, LinkedShape, Modifier, OperandBits, OperandName},
    legality::{Checker, Failure, depth},
};

pub(super) struct Encoder<'a> {
    pub checker: Checker<'a>,
    /// The opcode's number on the target's generation.
    op: u16,
    next_modifier: usize,
    next_operand: usize,
    /// The slot of the address list, once that operand has been accepted.
    list: Option<usize>,
    failure: Option<Failure>,
}

impl<'a> Encoder<'a> {
    pub const fn new(checker: Checker<'a>, op: u16) -> Self {
        Self { checker, op, next_modifier: 0, next_operand: 0, list: None, failure: None }
    }

    pub const fn turn_to_second_half(&mut self, shape: &'a LinkedShape, op: u16) {
        self.checker.turn_to_second_half(shape);
        (self.op, self.next_modifier, self.next_operand) = (op, 0, 0);
    }

    #[inline]
    pub const fn encoding(&self) -> Encoding {
        self.checker.shape.shape.encoding
    }

    /// The value of the opcode field, or zero if the opcode is part of the shape's fixed bits.
    #[inline]
    pub const fn op(&self) -> u64 {
        let frame = self.checker.shape.frame;
        if frame.op.is_empty() { 0 } else { self.op as u64 + frame.op_offset as u64 }
    }

    /// Returns a modifier's field value. An illegal modifier does not stop the encoder, because an operand may have a
    /// more useful error.
    #[inline(never)]
    pub const fn modifier(&mut self, modifier: Modifier) -> u64 {
        let Some((_, [place, ..])) = self.checker.shape.modifiers.places.split_at_checked(self.next_modifier) else {
            return 0;
        };
        if place.modifier as u8 != modifier as u8 || self.failure.is_some() {
            return 0;
        }
        self.next_modifier += 1;
        match self.checker.check_modifier(place) {
            Ok(bits) => bits,
            Err(failure) => {
                self.failure = Some(failure);
                0
            }
        }
    }

    /// Returns an operand's field values, or `None` if the shape does not fit. [`finish`](Self::finish) then says why.
    #[inline(never)]
    pub const fn operand(&mut self, name: OperandName) -> Option<OperandBits> {
        const ABSENT: Option<OperandBits> = Some(OperandBits::new(0));
        let Some((_, [place, ..])) = self.checker.shape.places().split_at_checked(self.next_operand) else {
            return ABSENT;
        };
        if place.name as u8 != name as u8 {
            return ABSENT;
        }
        // If a required modifier is missing, such as the control of a DPP form, the user did not mean this shape.
        require!(!matches!(self.failure, Some(Failure { depth: depth::MODIFIER_PINS, .. })));
        let slot = self.checker.first_slot() + self.next_operand;
        self.next_operand += 1;
        match self.checker.check_operand(slot, place) {
            Ok(bits) => {
                if !place.list.is_empty() {
                    self.list = Some(slot);
                }
                Some(bits)
            }
            // Keep the modifier's error unless the operand's class is wrong. A wrong width may be the modifier's fault.
            Err(failure) if self.failure.is_some() && failure.depth % 2 == 1 => ABSENT,
            Err(failure) => {
                self.failure = Some(failure);
                None
            }
        }
    }

    /// The number of the first register in entry `index` of the address list, or 0 if there is no such entry.
    #[inline(never)]
    #[allow(dead_code, reason = "not every generation has address lists")]
    pub const fn list_entry(&self, index: usize) -> u64 {
        if let Some(slot) = self.list
            && let Content::List(len) = self.checker.parts.slots[slot].content()
            && let Some(entry) = self.checker.parts.list(len).get(index)
        {
            return entry.first() as u64;
        }
        0
    }

    /// Checks whether the shape fits, after its generated encoder has returned.
    pub const fn finish(&mut self) -> Result<(), Failure> {
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        let shape = self.checker.shape;
        let is_complete =
            self.next_modifier == shape.modifiers.places.len() && self.next_operand == shape.places().len();
        assert!(is_complete, "the generator gave a shape an encoder that lacks one of its fields");
        self.checker.check_across_operands()
    }
}
