//! Checks an instruction's modifiers against a shape's.

use super::{Checker, EncodeError, Failure, ModifierRule, check_features, depth};
use crate::{
    instruction::{Fault, NAMED_MODIFIERS},
    isa::{Bit, Modifier, ModifierList, ModifierPlace},
    operand::packed::translate,
    target::symbol_for,
};

impl Checker<'_> {
    /// Checks that the shape has all the instruction's modifiers, and that those which the shape requires are set.
    pub const fn check_modifier_set(&self, list: &ModifierList) -> Result<(), Failure> {
        let parts = self.parts;
        let stored = parts.modifier_bits() & NAMED_MODIFIERS;
        let (depth, modifier, rule) = match parts.fault.get() {
            Fault::NoSuchOperand => {
                return Err(Failure { depth: 0, error: EncodeError::NoSuchOperand { opcode: parts.opcode } });
            }
            Fault::ModifierOutOfRange(modifier) if let Some(place) = list.find(modifier) => {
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
                (depth, self.modifiers.set.modifier_in(bits), rule)
            }
        };
        let Some(modifier) = modifier else { unreachable!() };
        let rule = if let ModifierRule::NotAllowed = rule { list.refusal_of(modifier) } else { rule };
        Err(self.modifier_failure(depth, modifier, rule))
    }

    /// Checks a modifier's value, and returns the bits for the encoding's field.
    pub const fn check_modifier(&self, place: &ModifierPlace) -> Result<u64, Failure> {
        let Some(mut value) = self.modifiers.get(place.modifier) else {
            return Err(self.modifier_failure(depth::MODIFIER_PINS, place.modifier, ModifierRule::Missing));
        };
        if value != place.default as i64 {
            if let Err(error) = check_features(self.target, self.parts.opcode, place.requires) {
                return Err(Failure { depth: depth::MODIFIER_VALUES, error });
            }
            let syntax = place.syntax;
            let scope = if let Some(scope) = self.modifiers.get(Modifier::Scope) { scope } else { 0 };
            let rule = match translate(syntax, value as u32, self.parts.dialect, self.target) {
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
        Ok(place.within.scatter(value as u64))
    }

    /// Whether a modifier such as `op_sel` sets this bit of the instruction.
    pub(super) const fn is_set_by_modifier(&self, bit: Bit) -> bool {
        each!(place in self.shape.modifiers.places => {
            if let Some(value) = self.modifiers.get(place.modifier) && value != 0 && value as u64 & place.field.holds(bit) != 0 {
                return true;
            }
        });
        false
    }
}

/// Each generation has one of these modifiers, whose lowest bit makes an atomic return the old value.
const RETURNING: [Modifier; 3] = [Modifier::Th, Modifier::Sc0, Modifier::Glc];

impl ModifierList {
    /// Returns the rule to report when a shape with this list does not take `modifier`.
    #[cold]
    pub const fn refusal_of(&self, modifier: Modifier) -> ModifierRule {
        let (mut is_among, mut own) = (false, None);
        each!(&other in &RETURNING => {
            is_among |= other as u8 == modifier as u8;
            if own.is_none() && self.find(other).is_some() {
                own = Some(other);
            }
        });
        match own {
            Some(own) if is_among && own as u8 != modifier as u8 => ModifierRule::Replaced { modifier: own },
            _ => ModifierRule::NotAllowed,
        }
    }
}

const fn out_of_range(place: &ModifierPlace) -> ModifierRule {
    if place.syntax.needs_symbol() {
        ModifierRule::NoSuchValue
    } else {
        ModifierRule::Range { min: place.min, max: place.max }
    }
}
