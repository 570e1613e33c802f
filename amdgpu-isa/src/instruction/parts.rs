//! An unpacked instruction, which can be read and changed.
//!
//! An [`Instruction`] caches class bits that are derived from its other fields. Only [`Parts::finish`] and the
//! decoder's core build one, so the class bits cannot go stale.

use core::fmt;

use super::{
    ClassBits, Fault, Instruction, NAMED_MODIFIERS, Rest, SECOND_HALF, StoredFault, class_bits::PLAIN_MODIFIERS,
    slot::Slot,
};
use crate::{
    isa::{Form, Opcode, Style, flag},
    operand::{Operand, Value, packed::Dialect},
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Parts {
    pub opcode: Opcode,
    pub partner: Option<Opcode>,
    pub form: Option<Form>,
    pub dialect: Dialect,
    pub fault: StoredFault,
    /// Whether there is a fault or a stray slot. For a typed builder this folds to its range checks.
    /// Only [`finish_inline`](Self::finish_inline) relies on it, and only the builders' methods keep it up to date.
    pub has_flaw: bool,
    pub slots: [Slot; 8],
    /// Each modifier XORed with its default, so that all defaults are zero. Two `u64`s keep the alignment at 8.
    pub modifiers: [u64; 2],
    /// Literals, and an immediate that is too large for its slot.
    pub words: [u32; 2],
}

impl Parts {
    #[inline(always)]
    pub const fn new(opcode: Opcode) -> Self {
        let (dialect, fault, slots) = (Dialect::RAW, Fault::None.stored(), [Slot::EMPTY; 8]);
        Self {
            opcode,
            partner: None,
            form: None,
            dialect,
            fault,
            has_flaw: false,
            slots,
            modifiers: [0; 2],
            words: [0; 2],
        }
    }

    /// Unpacks an instruction field by field, because wide loads would hide a builder's operands from the optimizer.
    #[inline(always)]
    pub const fn of(instruction: &Instruction) -> Self {
        let Instruction {
            opcode, form, dialect, fault, has_flaw, slots: [a, b, c, d, e], words: [first, second], ..
        } = *instruction;
        let (partner, [f, g, h], [low, high]) = match instruction.rest {
            Rest::Plain(classes) => {
                let modifiers = classes.modifier_bits(second);
                (None, [Slot::EMPTY; 3], [modifiers as u64, (modifiers >> 64) as u64])
            }
            Rest::Other { partner, slots, modifiers } => (partner, slots, modifiers),
        };
        let slots = [a, b, c, d, e, f, g, h];
        Self { opcode, partner, form, dialect, fault, has_flaw, slots, modifiers: [low, high], words: [first, second] }
    }

    /// Copies field by field, for the same reason as `of`.
    #[inline(always)]
    pub const fn copied(&self) -> Self {
        let ([a, b, c, d, e, f, g, h], [low, high], [first, second]) = (self.slots, self.modifiers, self.words);
        Self { slots: [a, b, c, d, e, f, g, h], modifiers: [low, high], words: [first, second], ..*self }
    }

    pub const fn finish(&self) -> Instruction {
        self.finish_with::<false>()
    }

    #[inline(never)]
    pub(super) const fn finds_flaw(&self) -> bool {
        let mut has_flaw = !self.fault.is_none();
        unrolled!(slot in [0, 1, 2, 3, 4, 5, 6, 7] => { has_flaw |= self.slots[slot].is_stray() });
        has_flaw
    }

    /// Like `finish`, but inlined, for operands whose kinds the optimizer is likely to know.
    #[inline(always)]
    pub const fn finish_inline(&self) -> Instruction {
        self.finish_with::<true>()
    }

    #[inline(always)]
    const fn finish_with<const FOLDS: bool>(&self) -> Instruction {
        let Self { opcode, partner, form, dialect, fault, slots: [a, b, c, d, e, f, g, h], modifiers, words, .. } =
            *self;
        let is_plain = partner.is_none() & (f.0 | g.0 | h.0 == 0) & (self.modifier_bits() & !PLAIN_MODIFIERS == 0);
        let rest = if is_plain {
            Rest::Plain(ClassBits::of::<FOLDS>(self))
        } else {
            Rest::Other { partner, slots: [f, g, h], modifiers }
        };
        let has_flaw = match rest {
            _ if FOLDS => self.has_flaw,
            Rest::Plain(classes) if classes.flags() & flag::UNUSUAL == 0 => false,
            _ => self.finds_flaw(),
        };
        Instruction { opcode, form, dialect, fault, has_flaw, slots: [a, b, c, d, e], words, rest }
    }

    pub const fn halves(&self) -> Option<(Self, Self)> {
        let (mut x, mut y) = (Self::new(self.opcode), Self::new(some!(self.partner)));
        each!(slot, parameter in x.opcode.interface().parameters => { x = x.filling_from(slot, parameter, self, slot) });
        each!(slot, parameter in y.opcode.interface().parameters => {
            y = y.filling_from(slot, parameter, self, SECOND_HALF + slot);
        });
        y.set_modifier_bits(y.modifier_bits() | self.modifier_bits() & NAMED_MODIFIERS);
        Some((x, y))
    }

    pub const fn branch_offset(&self) -> Option<i16> {
        match some!(self.operand(some!(self.branch_operand()))).value() {
            Value::Int(offset @ -0x8000..=0xffff) => Some(offset as i16),
            _ => None,
        }
    }

    pub const fn with_branch_offset(self, offset: i16) -> Self {
        match self.branch_operand() {
            Some(index) => self.with_operand(index, Operand::new(Value::Bits(offset as u16 as u64))),
            None => Self { fault: Fault::NoSuchOperand.stored(), ..self },
        }
    }

    #[inline]
    const fn branch_operand(&self) -> Option<usize> {
        let parameters = self.opcode.interface().parameters;
        match parameters.last() {
            Some(last) if matches!(last.syntax.get().style, Style::Branch) => Some(parameters.len() - 1),
            _ => None,
        }
    }
}

impl fmt::Debug for Parts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.finish().fmt(f)
    }
}
