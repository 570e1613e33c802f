//! The constant bus, over which a vector instruction reads its scalar sources.
//!
//! Before GFX10 it carries one value, and two from then on. A literal counts as one, and so does a
//! register that the instruction reads implicitly. A value that is read twice counts once.

use super::{Checker, Failure, OperandRule, depth};
use crate::{
    instruction::slot::{Content, Slot},
    isa::{OperandName, Role, class, rule},
    operand::{File, NamedRegister},
};

pub(super) struct Bus {
    values: [Slot; 12],
    len: usize,
}

impl Bus {
    pub const fn new() -> Self {
        Self { values: [Slot::EMPTY; 12], len: 0 }
    }

    const fn read(&mut self, value: Slot) {
        each!(index < self.len => {
            if self.values[index].0 == value.0 {
                return;
            }
        });
        self.values[self.len] = value;
        self.len += 1;
    }
}

impl Checker<'_> {
    /// Counts the shape's scalar sources against the limit. For a pair, the count includes the first half's sources.
    pub(super) const fn count_scalar_sources(&mut self) -> Result<(), Failure> {
        let shape = self.shape;
        if !shape.has(rule::CONSTANT_BUS) {
            return Ok(());
        }
        let limit = if shape.has(rule::ONE_SCALAR) { 1 } else { self.target.generation().info().constant_bus };
        if shape.has(rule::READS_VCC) {
            self.bus.read(Slot::named(NamedRegister::Vcc));
        } else if shape.has(rule::READS_M0) {
            self.bus.read(Slot::named(NamedRegister::M0));
        }
        // Count implied operands first, so that the error names an operand that the user can change.
        each!(pass < 2 => {
            each!(index, place in shape.places() => {
                let (slot, place) = (self.first_slot() + index, *place);
                if !matches!(place.role, Role::Use) || place.field.is_empty() != (pass == 0) {
                    continue;
                }
                let is_free_lane = shape.has(rule::LANE_SELECT) && matches!(place.name, OperandName::Lane);
                let value = match self.lowered(slot, place) {
                    Content::Named(NamedRegister::M0) if is_free_lane => continue,
                    // An implied `vcc` counts as the whole pair, even in wave32.
                    Content::Named(_) if place.field.is_empty() => Slot::named(NamedRegister::Vcc),
                    Content::Named(named) if named.info().class & (class::NULL | class::LDS_DIRECT) == 0 => Slot::named(named),
                    Content::Register(register) if matches!(register.file(), File::Sgpr | File::Ttmp) => Slot::register(register),
                    // One literal that is read at two widths is two values.
                    Content::Literal(_) | Content::Literal64 | Content::Wide if place.dwords > 1 => Slot::WIDE,
                    Content::Literal(_) | Content::Literal64 | Content::Wide => Slot::LITERAL,
                    _ => continue,
                };
                self.bus.read(value);
                if self.bus.len > limit as usize {
                    return Err(self.operand_failure(depth::RULES, slot, OperandRule::ConstantBus { limit }));
                }
            });
        });
        Ok(())
    }
}
