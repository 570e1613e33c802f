//! What is legal on a target: operand classes, widths, modifiers, the constant bus, banks and images.
//!
//! The generated encoders call these checks, and together they produce every [`EncodeError`]. Code here does not know
//! where a field is. It never looks up an id in a table of opcodes or shapes, since that would link the table.

pub(crate) mod banks;
mod bus;
mod error;
mod explain;
pub(crate) mod image;
mod modifier;
mod operand;
pub(crate) mod register;
mod rules;

use bus::Bus;
pub use error::{EncodeError, ModifierRule, OperandClasses, OperandRule, PartName};
pub(crate) use register::Widths;

use crate::{
    instruction::{ModifierValues, Parts, SECOND_HALF, slot::Content},
    isa::{Features, LinkedShape, Modifier, ModifierSet, Opcode, Place, RequirementId, WaveSize, Words},
    target::Target,
};

/// How far the checks of a shape got before one failed. If no shape fits, the deepest failure is the most useful error.
pub(crate) mod depth {
    pub const MODIFIER_SET: u8 = 1;
    pub const MODIFIER_PINS: u8 = 2;
    pub const FEATURES: u8 = 3;
    /// An operand's depth is this plus twice its slot index, plus one if the operand's class was accepted.
    pub const OPERANDS: u8 = 10;
    pub const MODIFIER_VALUES: u8 = 30;
    pub const RULES: u8 = 31;
}

#[derive(Clone, Copy)]
pub(crate) struct Failure {
    pub depth: u8,
    pub error: EncodeError,
}

impl Failure {
    /// Stores this failure in `furthest` if it is deeper. In a tie, the earlier failure is kept.
    pub const fn keep_furthest(self, furthest: &mut Option<Self>) {
        if !matches!(furthest, Some(other) if other.depth >= self.depth) {
            *furthest = Some(self);
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Literal {
    pub value: u64,
    pub words: u8,
}

/// Checks an instruction against one shape, or against the shapes of a pair's halves in turn.
pub(crate) struct Checker<'a> {
    target: &'a Target,
    pub parts: &'a Parts,
    modifiers: ModifierValues<'a>,
    pub shape: &'a LinkedShape,
    /// The shape of a pair's first half, once that half has been checked.
    first_half: Option<&'a LinkedShape>,
    /// The `acc` bits that VGPRs need to be clear, and that AGPRs need to be set.
    acc_bits: [Words; 2],
    bus: Bus,
    pub literal: Option<Literal>,
}

impl<'a> Checker<'a> {
    /// `modifiers` is the opcode's modifier set, or for a pair that of the second opcode.
    pub const fn new(target: &'a Target, parts: &'a Parts, modifiers: &'a ModifierSet, shape: &'a LinkedShape) -> Self {
        let (modifiers, acc_bits) = (parts.modifier_values(modifiers), [Words::ZERO; 2]);
        Self { target, parts, modifiers, shape, first_half: None, acc_bits, bus: Bus::new(), literal: None }
    }

    pub const fn turn_to_second_half(&mut self, shape: &'a LinkedShape) {
        (self.first_half, self.shape) = (Some(self.shape), shape);
    }

    /// The slot of the shape's first operand.
    pub const fn first_slot(&self) -> usize {
        if self.first_half.is_some() { SECOND_HALF } else { 0 }
    }

    pub const fn check_shape_features(&self) -> Result<(), Failure> {
        let opcode = if self.first_half.is_some() { self.parts.last_opcode() } else { self.parts.opcode };
        match check_features(self.target, opcode, self.shape.shape.requires) {
            Ok(()) => Ok(()),
            Err(error) => Err(Failure { depth: depth::FEATURES, error }),
        }
    }

    /// Runs the checks that remain after each modifier and operand has been checked separately.
    pub const fn check_across_operands(&mut self) -> Result<(), Failure> {
        tri!(self.check_rules());
        tri!(self.count_scalar_sources());
        match self.first_half {
            Some(first) => self.check_banks(first),
            None => Ok(()),
        }
    }

    const fn widths(&self) -> Widths<'a> {
        Widths { target: self.target, modifiers: self.modifiers, rules: self.shape.rules, places: self.shape.modifiers }
    }

    const fn content(&self, slot: usize) -> Content {
        self.parts.slots[slot].content()
    }

    #[cold]
    const fn modifier_failure(&self, depth: u8, modifier: Modifier, rule: ModifierRule) -> Failure {
        Failure { depth, error: EncodeError::Modifier { chip: self.target.chip(), modifier, rule } }
    }

    #[cold]
    const fn operand_failure(&self, depth: u8, slot: usize, rule: OperandRule) -> Failure {
        let register = match self.content(slot) {
            Content::Register(register) => Some(register),
            _ => None,
        };
        let index = match self.first_half {
            Some(first) if slot >= SECOND_HALF => first.places().len() + slot - SECOND_HALF,
            _ => slot,
        };
        let (chip, index, name) = (self.target.chip(), index as u8, self.place(slot).name);
        Failure { depth, error: EncodeError::Operand { chip, index, name, register, rule } }
    }

    const fn place(&self, slot: usize) -> &'static Place {
        match self.first_half {
            Some(first) if slot < SECOND_HALF => first.places()[slot],
            _ => self.shape.places()[slot - self.first_slot()],
        }
    }
}

pub(crate) const fn check_features(
    target: &Target,
    opcode: Opcode,
    requirement: RequirementId,
) -> Result<(), EncodeError> {
    let (chip, unmet) = (target.chip(), requirement.get().unmet(target.features));
    match unmet.first() {
        Some(feature) if target.has(feature) => Err(EncodeError::ExcludedByFeature { chip, opcode, feature }),
        Some(feature) => Err(EncodeError::MissingFeature { chip, opcode, feature }),
        None if !unmet.meets(Features::WAVE64) => Ok(()),
        None if target.features.meets(Features::WAVE64) => {
            Err(EncodeError::WaveSize { opcode, needs: WaveSize::Wave32 })
        }
        None => Err(EncodeError::WaveSize { opcode, needs: WaveSize::Wave64 }),
    }
}
