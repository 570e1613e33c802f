//! An instruction as data, independent of any target.

pub(crate) mod constant;
mod fault;
mod modifiers;
mod operands;
pub(crate) mod slot;

use core::fmt;

pub(crate) use fault::{Fault, StoredFault};
pub(crate) use modifiers::{ABS, NAMED_MODIFIERS, NEG, SEXT};
use slot::Slot;

use crate::{Form, Opcode, Operand, isa::Style, operand::Value, packed::Dialect};

/// The first slot of a pair's second half.
pub(crate) const SECOND_HALF: usize = 4;

/// An opcode with its operands and modifiers. It is `Copy`, and 48 bytes.
///
/// It names `m0`, not a selector, so one instruction can be encoded for any target that has it.
/// Nothing is checked until then. Make one with a builder from [`ops`](crate::ops), by
/// [decoding](crate::Target::decode), or from its parts:
///
/// ```
/// use amdgpu_isa::{Instruction, Opcode, Target, operand::{float, v}};
///
/// let half = Instruction::new(Opcode::VMulF32).with_operand(0, v(0)).with_operand(1, float(0.5)).with_operand(2, v(1));
/// assert_eq!(Target::GFX900.display(&half.clamp()).to_string(), "v_mul_f32_e64 v0, 0.5, v1 clamp");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[must_use]
#[repr(C)]
pub struct Instruction {
    pub(crate) opcode: Opcode,
    pub(crate) partner: Option<Opcode>,
    pub(crate) form: Option<Form>,
    pub(crate) dialect: Dialect,
    pub(crate) fault: StoredFault,
    /// A register starts past number 255. Its slot says so too, but the optimizer can turn a test of
    /// this back into a range check.
    pub(crate) has_overflow: bool,
    pub(crate) slots: [Slot; 8],
    /// Each one's difference from its default, so that none is zero. Two words keep the alignment at 8.
    pub(crate) modifiers: [u64; 2],
    /// Literals, and an immediate that its slot has no room for.
    pub(crate) words: [u32; 2],
}

const _: () = assert!(size_of::<Instruction>() == 48);

impl Instruction {
    /// An instruction whose operands are yet to be set.
    #[inline(always)]
    pub const fn new(opcode: Opcode) -> Self {
        let (dialect, fault) = (Dialect::RAW, Fault::None.stored());
        Self {
            opcode,
            partner: None,
            form: None,
            dialect,
            fault,
            has_overflow: false,
            slots: [Slot::EMPTY; 8],
            modifiers: [0; 2],
            words: [0; 2],
        }
    }

    /// A copy made field by field. One in wide loads would stall on the decoder's narrow stores, and
    /// would hide a builder's operands from the optimizer.
    #[inline(always)]
    pub(crate) const fn in_registers(&self) -> Self {
        let ([a, b, c, d, e, f, g, h], [low, high], [first, second]) = (self.slots, self.modifiers, self.words);
        Self { slots: [a, b, c, d, e, f, g, h], modifiers: [low, high], words: [first, second], ..*self }
    }

    /// Its operation, or the first of a dual-issue pair.
    #[inline]
    pub const fn opcode(&self) -> Opcode {
        self.opcode
    }

    /// The second operation of a dual-issue pair.
    #[inline]
    pub const fn partner(&self) -> Option<Opcode> {
        self.partner
    }

    /// The form that it must be encoded in. Decoding and parsing set one. With none, encoding picks
    /// the shortest legal form.
    #[inline]
    pub const fn form(&self) -> Option<Form> {
        self.form
    }

    /// Insists on a form.
    #[inline(always)]
    pub const fn with_form(self, form: Form) -> Self {
        Self { form: Some(form), ..self }
    }

    /// Lets encoding pick the form, as after changing a decoded instruction's operands or target.
    #[doc(alias = "without_form")]
    #[inline(always)]
    pub const fn in_any_form(self) -> Self {
        Self { form: None, ..self }
    }

    /// The two operations of a dual-issue pair, each as an instruction of its own.
    pub const fn halves(&self) -> Option<(Self, Self)> {
        let (mut x, mut y) = (Self::new(self.opcode), Self::new(some!(self.partner)));
        each!(index < x.operand_count() => { x = x.filling_from(index, self, index) });
        each!(index < y.operand_count() => { y = y.filling_from(index, self, SECOND_HALF + index) });
        y.set_modifier_bits(y.modifier_bits() | self.modifier_bits() & NAMED_MODIFIERS);
        Some((x, y))
    }

    pub(crate) const fn pair(x: &Self, y: &Self) -> Self {
        let mut pair = Self { partner: Some(y.opcode), ..Self::new(x.opcode) };
        if x.partner.is_some()
            || y.partner.is_some()
            || x.operand_count() > SECOND_HALF
            || y.operand_count() > SECOND_HALF
        {
            return Self { fault: Fault::NoSuchOperand.stored(), ..pair };
        }
        each!(index < x.operand_count() => { pair = pair.filling_from(index, x, index) });
        each!(index < y.operand_count() => { pair = pair.filling_from(SECOND_HALF + index, y, index) });
        pair.set_modifier_bits(pair.modifier_bits() | y.modifier_bits() & NAMED_MODIFIERS);
        // Only the second half has a place for a modifier.
        pair.fault = match x.opcode.interface().modifier_in(x.modifier_bits()) {
            Some(modifier) => Fault::NoSuchModifier(modifier).stored(),
            None if x.fault.is_none() => y.fault,
            None => x.fault,
        };
        pair
    }

    /// For a branch or call with an immediate target, its distance in words from the next instruction.
    pub const fn branch_offset(&self) -> Option<i16> {
        match some!(self.operand(some!(self.branch_operand()))).value() {
            Value::Int(offset @ -0x8000..=0xffff) => Some(offset as i16),
            _ => None,
        }
    }

    /// Aims a branch at `offset` words from the next instruction. Anything else then fails to encode.
    pub const fn with_branch_offset(self, offset: i16) -> Self {
        match self.branch_operand() {
            Some(index) => self.with_operand(index, Operand::new(Value::Int(offset as u16 as i64))),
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

impl fmt::Debug for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct(self.opcode.name());
        if let Some(partner) = self.partner {
            fields.field("partner", &partner);
        }
        for (name, operand) in (0..).map_while(|index| self.operand_name(index)).zip(self.operands()) {
            fields.field(name.name(), &operand);
        }
        for (modifier, value) in self.modifiers() {
            fields.field(modifier.name(), &value);
        }
        if let Some(form) = self.form {
            fields.field("form", &form);
        }
        fields.finish()
    }
}
