//! A shape with references in place of ids.
//!
//! Ids keep the tables small, but code that looks up an id links the whole table into the program. The encoders
//! therefore work on linked shapes. These are built at compile time for a constant opcode, and on demand for an opcode
//! that is known only at run time.

use super::{Frame, MAX_OPERANDS, ModifierList, OperandName, Place, PlaceId, Rules, Shape, ShapesId};

#[derive(Clone, Copy)]
pub(crate) struct LinkedShape {
    /// Do not look up the ids in this shape, since that would link their tables. Use the fields below.
    pub shape: Shape,
    pub rules: Rules,
    pub frame: &'static Frame,
    pub modifiers: &'static ModifierList,
    places: [&'static Place; MAX_OPERANDS],
    operand_count: u8,
}

impl Shape {
    #[inline]
    pub const fn linked(&self) -> LinkedShape {
        let (ids, mut places) = (self.places(), [PlaceId::None.get(); MAX_OPERANDS]);
        each!(index, id in ids => { places[index] = id.get() });
        let (rules, frame, modifiers) = (*self.rules.get(), self.frame.get(), self.modifiers.get());
        LinkedShape { shape: *self, rules, frame, modifiers, places, operand_count: ids.len() as u8 }
    }
}

#[allow(dead_code, reason = "there are no shapes without a generation")]
pub(crate) const fn link_all<const COUNT: usize>(id: ShapesId) -> [LinkedShape; COUNT] {
    let shapes = id.get();
    let mut linked = [shapes[0].linked(); COUNT];
    each!(index < COUNT - 1 => { linked[index + 1] = shapes[index + 1].linked() });
    linked
}

impl LinkedShape {
    #[inline]
    pub const fn has(&self, rules: Rules) -> bool {
        self.rules & rules != 0
    }

    #[inline]
    pub const fn places(&self) -> &[&'static Place] {
        self.places.split_at(self.operand_count as usize).0
    }

    pub const fn position(&self, name: OperandName) -> Option<usize> {
        each!(index, place in self.places() => {
            if place.name as u8 == name as u8 {
                return Some(index);
            }
        });
        None
    }
}
