//! The general encoder: tries each of an opcode's shapes in turn, and knows every rule.

use super::{EncodeError, Encoded, MAX_WORDS, ModifierRule, OperandRule, bus::Bus, pair};
use crate::{
    Instruction, Modifier, Opcode, Target, WaveSize,
    instruction::{Fault, NAMED_MODIFIERS, SECOND_HALF, slot::Content},
    isa::{Features, ModifierPlace, Place, RequirementId, Shape, Words, rule::SECOND_HALF as IS_SECOND, symbol_for},
    packed::translate,
};

/// How far a shape got. When none fits, the one that got furthest has the most useful error.
pub(crate) mod depth {
    pub const MODIFIER_SET: u8 = 1;
    pub const MODIFIER_PINS: u8 = 2;
    pub const FEATURES: u8 = 3;
    /// Each slot adds two, and one more once its class is right.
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
    /// Of two that got equally far, the earlier stays.
    pub const fn keep_furthest(self, furthest: &mut Option<Self>) {
        if !matches!(furthest, Some(other) if other.depth >= self.depth) {
            *furthest = Some(self);
        }
    }
}

/// The shape of an instruction, and of its second half if it has one.
pub(crate) type Shapes = (&'static Shape, Option<&'static Shape>);

pub(crate) const fn encode(target: &Target, instruction: &Instruction) -> Result<(Encoded, Shapes), EncodeError> {
    let mut furthest = None;
    each!(shape in target.shapes(instruction.opcode) => {
        let is_wanted = !matches!(instruction.form, Some(form) if form as u8 != shape.form as u8);
        if !is_wanted || shape.is_dual() != instruction.partner.is_some() || shape.has(IS_SECOND) {
            continue;
        }
        let shapes = match instruction.partner {
            Some(partner) if let Some(second) = second_half(target, partner, shape) => (shape, Some(second)),
            Some(_) => continue,
            None => (shape, None),
        };
        match encode_in(target, instruction, shapes) {
            Ok(encoded) => return Ok((encoded, shapes)),
            Err(failure) => failure.keep_furthest(&mut furthest),
        }
    });
    Err(match furthest {
        Some(failure) => failure.error,
        None => no_shape(target, instruction),
    })
}

/// The shape in which `opcode` can follow `first` in a pair.
pub(crate) const fn second_half(target: &Target, opcode: Opcode, first: &Shape) -> Option<&'static Shape> {
    each!(shape in target.shapes(opcode) => {
        if shape.has(IS_SECOND) && shape.form as u8 == first.form as u8 {
            return Some(shape);
        }
    });
    None
}

/// Why there was not even a shape to try.
pub(crate) const fn no_shape(target: &Target, instruction: &Instruction) -> EncodeError {
    let (chip, opcode) = (target.chip(), instruction.opcode);
    let mut can_be_first = false;
    each!(shape in target.shapes(opcode) => {
        let is_wanted = !matches!(instruction.form, Some(form) if form as u8 != shape.form as u8);
        can_be_first |= shape.is_dual() && !shape.has(IS_SECOND) && is_wanted;
    });
    match (instruction.form, instruction.partner) {
        _ if target.shapes(opcode).is_empty() => EncodeError::Unsupported { chip, opcode },
        (Some(form), _) if let Err(error) = check_features(target, opcode, form.info().requires) => error,
        (_, Some(opcode)) if can_be_first => EncodeError::CannotPair { chip, opcode, is_second: true },
        (_, Some(_)) => EncodeError::CannotPair { chip, opcode, is_second: false },
        (Some(form), None) if form.info().dual.is_none() => EncodeError::NoSuchForm { chip, opcode, form },
        _ => EncodeError::NeedsPartner { opcode },
    }
}

const fn check_features(target: &Target, opcode: Opcode, requirement: RequirementId) -> Result<(), EncodeError> {
    let (chip, unmet) = (target.chip(), requirement.unmet(target.features));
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

/// Encodes in one shape, or one pair of them.
pub(crate) const fn encode_in(target: &Target, instruction: &Instruction, shapes: Shapes) -> Result<Encoded, Failure> {
    let (first, second) = shapes;
    let mut packer = Packer {
        target,
        instruction,
        shape: first,
        base: 0,
        words: Words::ZERO,
        vgpr_bits: Words::ZERO,
        literal: None,
    };
    let last = if let Some(second) = second { second } else { first };
    tri!(packer.check_modifier_set(last));

    let mut bus = Bus::new();
    tri!(packer.put_half(instruction.opcode, &mut bus));
    if let (Some(partner), Some(second)) = (instruction.partner, second) {
        (packer.shape, packer.base) = (second, SECOND_HALF);
        tri!(packer.put_half(partner, &mut bus));
        tri!(pair::check_banks(&packer, first));
    }

    let mut len = first.frame.get().words as usize;
    if let Some(Literal { value, words }) = packer.literal {
        (packer.words.0[len], packer.words.0[len + 1]) = (value as u32, (value >> 32) as u32);
        len += words as usize;
    }
    let mut words = [0; MAX_WORDS];
    each!(index < MAX_WORDS => { words[index] = packer.words.0[index] });
    Ok(Encoded { words, len: len as u32 })
}

#[derive(Clone, Copy)]
pub(super) struct Literal {
    pub value: u64,
    pub words: u8,
}

/// The state of one attempt.
pub(super) struct Packer<'a> {
    pub target: &'a Target,
    pub instruction: &'a Instruction,
    pub shape: &'static Shape,
    /// The slot of the shape's first operand.
    pub base: usize,
    pub words: Words,
    /// The `acc` bits that a VGPR needs to stay clear.
    pub vgpr_bits: Words,
    pub literal: Option<Literal>,
}

impl Packer<'_> {
    const fn put_half(&mut self, opcode: Opcode, bus: &mut Bus) -> Result<(), Failure> {
        if let Err(error) = check_features(self.target, opcode, self.shape.requires) {
            return Err(Failure { depth: depth::FEATURES, error });
        }
        let bits = self.words.bits() | self.shape.frame.get().bits_with(self.target.row(opcode).op);
        self.words = Words::from_bits(bits);

        // An operand's width may depend on a modifier, yet a wrong class of operand says more than
        // a modifier out of range does.
        let mut modifiers = Ok(());
        each!(place in self.shape.modifiers.get().places => {
            if modifiers.is_ok() {
                modifiers = self.put_modifier(place);
            }
        });
        // A shape that lacks its modifier, such as DPP with no control, is not the one that was meant.
        if let Err(failure @ Failure { depth: depth::MODIFIER_PINS, .. }) = modifiers {
            return Err(failure);
        }
        each!(index, place in self.shape.places() => {
            match self.put_operand(self.base + index, place.get()) {
                Err(failure) if modifiers.is_ok() || failure.depth % 2 == 0 => return Err(failure),
                _ => {}
            }
        });
        tri!(modifiers);
        tri!(self.check_rules());
        bus.count(self)
    }

    /// Whether the shape has the instruction's modifiers, and the instruction has those that the shape needs.
    const fn check_modifier_set(&self, shape: &Shape) -> Result<(), Failure> {
        let (instruction, list) = (self.instruction, shape.modifiers.get());
        let stored = instruction.modifier_bits() & NAMED_MODIFIERS;
        let (depth, modifier, rule) = match instruction.fault.get() {
            Fault::NoSuchOperand => {
                return Err(Failure { depth: 0, error: EncodeError::NoSuchOperand { opcode: instruction.opcode } });
            }
            Fault::ModifierOutOfRange(modifier) if let Some(place) = shape.modifier(modifier) => {
                (depth::MODIFIER_VALUES, Some(modifier), out_of_range(place))
            }
            Fault::NoSuchModifier(modifier) | Fault::ModifierOutOfRange(modifier) => {
                (0, Some(modifier), ModifierRule::NotAllowed)
            }
            Fault::None => {
                let (depth, bits, rule) = if stored & !list.mask != 0 {
                    (depth::MODIFIER_SET, stored & !list.mask, ModifierRule::NotAllowed)
                } else if stored & list.pinned[0] != 0 {
                    (depth::MODIFIER_SET, stored & list.pinned[0], ModifierRule::NotAllowed)
                } else if !stored & list.pinned[1] != 0 {
                    (depth::MODIFIER_PINS, !stored & list.pinned[1], ModifierRule::Missing)
                } else {
                    return Ok(());
                };
                (depth, instruction.modifier_owner().modifier_in(bits), rule)
            }
        };
        let Some(modifier) = modifier else { unreachable!() };
        Err(self.modifier_failure(depth, modifier, rule))
    }

    const fn put_modifier(&mut self, place: &ModifierPlace) -> Result<(), Failure> {
        let Some(mut value) = self.instruction.modifier(place.modifier) else {
            return Err(self.modifier_failure(depth::MODIFIER_PINS, place.modifier, ModifierRule::Missing));
        };
        if value != place.default as i64 {
            if let Err(error) = check_features(self.target, self.instruction.opcode, place.requires) {
                return Err(Failure { depth: depth::MODIFIER_VALUES, error });
            }
            let syntax = place.syntax.get();
            let scope = if let Some(scope) = self.instruction.modifier(Modifier::Scope) { scope } else { 0 };
            let rule = match translate(syntax, value as u32, self.instruction.dialect, self.target) {
                _ if value < place.min as i64 || value > place.max as i64 => Some(out_of_range(place)),
                _ if value > 0 && value as u64 & !place.field.room() != 0 && place.pin.is_none() => {
                    Some(ModifierRule::NoSuchValue)
                }
                Some(bits)
                    if !syntax.needs_symbol()
                        || symbol_for(syntax.symbols, self.target, bits, Some(scope as u32)).is_some() =>
                {
                    value = bits as i64;
                    None
                }
                _ => Some(ModifierRule::NoSuchValue),
            };
            if let Some(rule) = rule {
                return Err(self.modifier_failure(depth::MODIFIER_VALUES, place.modifier, rule));
            }
        }
        place.field.put(&mut self.words, value as u64);
        Ok(())
    }

    pub const fn modifier_failure(&self, depth: u8, modifier: Modifier, rule: ModifierRule) -> Failure {
        Failure { depth, error: EncodeError::Modifier { chip: self.target.chip(), modifier, rule } }
    }

    pub const fn operand_failure(&self, depth: u8, slot: usize, rule: OperandRule) -> Failure {
        let register = match self.content(slot) {
            Content::Register(register) => Some(register),
            _ => None,
        };
        let (index, name) = (self.instruction.index_of(slot) as u8, self.instruction.parameter(slot).name);
        Failure { depth, error: EncodeError::Operand { chip: self.target.chip(), index, name, register, rule } }
    }

    pub const fn content(&self, slot: usize) -> Content {
        self.instruction.slots[slot].content()
    }

    pub const fn place(&self, slot: usize) -> &'static Place {
        self.shape.places()[slot - self.base].get()
    }
}

const fn out_of_range(place: &ModifierPlace) -> ModifierRule {
    if place.syntax.get().needs_symbol() {
        ModifierRule::NoSuchValue
    } else {
        ModifierRule::Range { min: place.min, max: place.max }
    }
}
