//! An instruction as data, independent of any target's encoding.

pub(crate) mod build;
pub(crate) mod class_bits;
pub(crate) mod constant;
pub(crate) mod deferred;
mod fault;
mod hint;
mod modifiers;
mod operands;
mod parts;
pub(crate) mod slot;
mod storage;

use core::fmt;

pub(crate) use class_bits::ClassBits;
pub(crate) use fault::{Fault, StoredFault};
pub(crate) use modifiers::{ABS, ModifierValues, NAMED_MODIFIERS, NEG, SEXT};
pub(crate) use parts::Parts;
use slot::Slot;

use crate::{
    isa::{Form, LANES, Opcode},
    operand::packed::Dialect,
};

/// The first slot of a pair's second half.
pub(crate) const SECOND_HALF: usize = 4;

/// An opcode with its operands and modifiers. It is `Copy`, and 48 bytes.
///
/// It stores registers such as `m0` by name, and not by one chip's operand code. It can therefore be encoded for any
/// target that has the opcode, though it may [mean something else](crate::translate) there. Nothing is checked until it
/// is encoded. Make one with a builder from [`ops`](crate::ops), by [decoding](crate::Target::decode), or from its
/// parts:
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
    opcode: Opcode,
    form: Option<Form>,
    dialect: Dialect,
    fault: StoredFault,
    has_flaw: bool,
    slots: [Slot; LANES],
    words: [u32; 2],
    rest: Rest,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Rest {
    /// Most instructions are *plain*: they are not pairs, and have at most five operands and no modifier but `neg`,
    /// `abs` and `offset`. That leaves room for class bits.
    Plain(ClassBits),
    Other {
        partner: Option<Opcode>,
        slots: [Slot; 3],
        modifiers: [u64; 2],
    },
}

/// The contents of a plain instruction, which is one that has class bits. The core works on these.
#[derive(Clone, Copy)]
pub(crate) struct Plain<'a> {
    pub opcode: Opcode,
    pub slots: &'a [Slot; LANES],
    pub words: [u32; 2],
    pub classes: ClassBits,
}

impl<'a> Plain<'a> {
    #[inline(always)]
    pub const fn of(instruction: &'a Instruction) -> Option<Self> {
        let Rest::Plain(classes) = instruction.rest else { return None };
        Some(Self { opcode: instruction.opcode, slots: &instruction.slots, words: instruction.words, classes })
    }

    /// Builds the instruction. The class bits must equal those that [`Parts::finish`] would compute.
    #[inline(always)]
    pub const fn finish(self, form: Form, dialect: Dialect) -> Instruction {
        let Self { opcode, slots: &[a, b, c, d, e], words, classes } = self;
        let (form, fault) = (Some(form), Fault::None.stored());
        Instruction {
            opcode,
            form,
            dialect,
            fault,
            has_flaw: false,
            slots: [a, b, c, d, e],
            words,
            rest: Rest::Plain(classes),
        }
    }
}

#[inline(always)]
const fn with_form(instruction: Instruction, form: Option<Form>) -> Instruction {
    let rest = match instruction.rest {
        Rest::Plain(classes) => Rest::Plain(classes.with_form(form)),
        other => other,
    };
    Instruction { form, rest, ..instruction }
}

/// Copies an instruction field by field. If one branch returns this copy and another builds an instruction, both can
/// stay in CPU registers. An ordinary copy would send both through memory, and the caller's wide loads would stall on
/// the narrow stores.
#[inline(always)]
pub(crate) const fn copied(instruction: &Instruction) -> Instruction {
    let Instruction { opcode, form, dialect, fault, has_flaw, slots: [a, b, c, d, e], words: [first, second], .. } =
        *instruction;
    let rest = match instruction.rest {
        Rest::Plain(classes) => Rest::Plain(classes),
        Rest::Other { partner, slots: [f, g, h], modifiers: [low, high] } => {
            Rest::Other { partner, slots: [f, g, h], modifiers: [low, high] }
        }
    };
    Instruction { opcode, form, dialect, fault, has_flaw, slots: [a, b, c, d, e], words: [first, second], rest }
}

const _: () = assert!(size_of::<Instruction>() == 48);

// Each modifier becomes a method, and an overlay's modifier may use any name that is free here. So never add a method
// to this type, public or private: put it on `Target` or `Parts`. The generator's `methods` tests enforce this.
impl Instruction {
    /// An instruction whose operands are yet to be set.
    #[inline(always)]
    pub const fn new(opcode: Opcode) -> Self {
        Parts::new(opcode).finish_inline()
    }

    /// The opcode. For a dual-issue pair, this is the opcode of the first half.
    #[inline]
    pub const fn opcode(&self) -> Opcode {
        self.opcode
    }

    /// The opcode of the second half, if this is a dual-issue pair.
    #[inline]
    pub const fn partner(&self) -> Option<Opcode> {
        if let Rest::Other { partner, .. } = self.rest { partner } else { None }
    }

    /// The form that it must be encoded in. Decoding and parsing set one. With none, encoding picks
    /// the shortest legal form.
    #[inline]
    pub const fn form(&self) -> Option<Form> {
        self.form
    }

    /// Requires the instruction to be encoded in this form.
    #[inline(always)]
    pub const fn with_form(self, form: Form) -> Self {
        with_form(self, Some(form))
    }

    /// Lets encoding pick the form. Use it after changing a decoded instruction's operands or target.
    #[doc(alias = "without_form")]
    #[inline(always)]
    pub const fn in_any_form(self) -> Self {
        with_form(self, None)
    }

    /// The two operations of a dual-issue pair, each as an instruction of its own.
    pub const fn halves(&self) -> Option<(Self, Self)> {
        let (x, y) = some!(Parts::of(self).halves());
        Some((x.finish(), y.finish()))
    }

    /// For a branch or call with an immediate target, its distance in words from the next instruction.
    pub const fn branch_offset(&self) -> Option<i16> {
        Parts::of(self).branch_offset()
    }

    /// Sets a branch's target to `offset` words from the next instruction. If the instruction has no immediate
    /// branch target, the result fails to encode.
    pub const fn with_branch_offset(self, offset: i16) -> Self {
        Parts::of(&self).with_branch_offset(offset).finish()
    }
}

impl fmt::Debug for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct(self.opcode.name());
        if let Some(partner) = self.partner() {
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
