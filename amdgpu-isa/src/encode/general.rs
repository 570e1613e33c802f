//! The general path for an opcode that is known only at run time, whose shapes must be looked up in tables.

use core::slice;

use super::{
    Encoded,
    generated::encode_in_any,
    search::{self, Candidates, Request},
};
use crate::{
    instruction::Parts,
    isa::{Opcode, Shape},
    legality::{EncodeError, Failure},
    target::Target,
};

/// The shape of an instruction, and of its second half if it has one.
pub(crate) type Shapes = (&'static Shape, Option<&'static Shape>);

#[inline(never)]
pub(crate) const fn encode(target: &Target, parts: &Parts) -> Result<(Encoded, Shapes), EncodeError> {
    let mut furthest = None;
    each!(shape in target.shapes(parts.opcode) => {
        if !search::is_candidate(shape, *shape.rules.get(), parts) {
            continue;
        }
        let shapes = match parts.partner {
            Some(partner) if let Some(second) = second_half(target, partner, shape) => (shape, Some(second)),
            Some(_) => continue,
            None => (shape, None),
        };
        match encode_in(target, parts, shapes) {
            Ok(encoded) => return Ok((encoded, shapes)),
            Err(failure) => failure.keep_furthest(&mut furthest),
        }
    });
    Err(match furthest {
        Some(failure) => failure.error,
        None => no_shape(target, parts),
    })
}

/// Encodes in one shape, or one pair of them.
pub(crate) const fn encode_in(target: &Target, parts: &Parts, (first, second): Shapes) -> Result<Encoded, Failure> {
    let (linked_first, linked_second);
    linked_first = first.linked();
    let first = Candidates { op: target.entry(parts.opcode).op(), shapes: slice::from_ref(&linked_first) };
    let second = match (parts.partner, second) {
        (Some(partner), Some(second)) => {
            linked_second = second.linked();
            Candidates { op: target.entry(partner).op(), shapes: slice::from_ref(&linked_second) }
        }
        _ => Candidates::NONE,
    };
    let request = Request { target: *target, parts: *parts, modifiers: *parts.modifier_set(), first, second };
    Ok(Encoded::from_pairs(tri!(encode_in_any(&request))))
}

/// The shape in which `opcode` can follow `first` in a pair.
pub(crate) const fn second_half(target: &Target, opcode: Opcode, first: &Shape) -> Option<&'static Shape> {
    each!(shape in target.shapes(opcode) => {
        if search::can_follow(shape, *shape.rules.get(), first) {
            return Some(shape);
        }
    });
    None
}

/// Returns the error for an instruction that has no candidate shape at all.
pub(crate) const fn no_shape(target: &Target, parts: &Parts) -> EncodeError {
    let (shapes, mut can_be_first) = (target.shapes(parts.opcode), false);
    each!(shape in shapes => { can_be_first |= search::is_first_half(shape, *shape.rules.get(), parts) });
    search::no_shape(target, parts, shapes.is_empty(), can_be_first)
}
