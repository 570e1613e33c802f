//! What a generated encoder asks for each of its encoding's fields.
//!
//! An encoder names every modifier and operand that any of its shapes has. The shape at hand has some
//! of them, in the same order. The others give zero, and so leave their fields alone.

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
    /// The slot of an address list, once that has passed.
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

    /// The value of the opcode's field. Where that is among the shape's fixed bits, it is zero.
    #[inline]
    pub const fn op(&self) -> u64 {
        let frame = self.checker.shape.frame;
        if frame.op.is_empty() { 0 } else { self.op as u64 + frame.op_offset as u64 }
    }

    /// A modifier that is wrong does not stop the encoder, since an operand may have more to say.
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

    /// None if the shape does not fit, and then [`finish`](Self::finish) says why.
    #[inline(never)]
    pub const fn operand(&mut self, name: OperandName) -> Option<OperandBits> {
        const ABSENT: Option<OperandBits> = Some(OperandBits::new(0));
        let Some((_, [place, ..])) = self.checker.shape.places().split_at_checked(self.next_operand) else {
            return ABSENT;
        };
        if place.name as u8 != name as u8 {
            return ABSENT;
        }
        // A shape that lacks its modifier, such as DPP with no control, is not the one that was meant.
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
            // An operand's width may depend on the modifier that was wrong, but its class does not.
            Err(failure) if self.failure.is_some() && failure.depth % 2 == 1 => ABSENT,
            Err(failure) => {
                self.failure = Some(failure);
                None
            }
        }
    }

    /// The first register of a later entry of the address list, if there is one.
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

    /// The verdict on the shape, once its generated encoder has returned.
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
