//! Does all the work that depends only on the spec, so that the runtime's compiler has none left to do.
//!
//! It groups shapes into the [`encodings`] that get a generated encoder and decoder, boils the common
//! shapes down to the [`rows`] of the fast core, and builds the decoder's [`opcode_tables`].

pub mod coverage;
pub mod encodings;
pub mod flags;
pub mod lanes;
pub mod layout;
pub mod moves;
pub mod multipliers;
pub mod opcode_tables;
pub mod requirements;
pub mod rows;
pub mod selectors;

use encodings::Encodings;
use opcode_tables::OpcodeTable;
use requirements::RequirementBits;
use rows::Rows;

use crate::resolve::{Field, Isa, Shape};

/// Why a shape has no row, as the end of a sentence that starts with the shape.
pub type Miss = &'static str;

pub struct Lowered<'i, 's> {
    /// For each of `Isa::shape_lists`.
    pub owners: Vec<Owner>,
    pub encodings: Encodings<'i, 's>,
    pub rows: Rows<'i>,
    pub requirement_bits: RequirementBits<'i>,
    /// For each enabled generation.
    pub opcode_tables: Vec<Vec<OpcodeTable<'i>>>,
}

/// The first operation that has a list of shapes, after which generated code names the list.
#[derive(Clone, Copy, Default)]
pub struct Owner {
    pub operation: usize,
    pub generation: usize,
}

/// The position of a list in `Isa::shape_lists`, and that of a shape in the list.
pub type ShapeIndex = (usize, usize);

pub fn lower<'i, 's>(isa: &'i Isa<'s>) -> Lowered<'i, 's> {
    let mut owners = vec![Owner::default(); isa.shape_lists.len()];
    for (operation, variants) in isa.operations.iter().map(|it| &it.variants).enumerate().rev() {
        for (generation, variant) in variants.iter().enumerate() {
            if let Some(variant) = variant {
                owners[variant.shapes] = Owner { operation, generation };
            }
        }
    }
    let rows = rows::rows(isa, &owners);
    Lowered {
        encodings: encodings::encodings(isa, &owners),
        requirement_bits: requirements::assign(isa, &owners, &rows),
        opcode_tables: isa.enabled().map(|generation| opcode_tables::tables(isa, generation, &rows)).collect(),
        rows,
        owners,
    }
}

/// The bits of an instruction's first four words that stand for `value` in a field.
pub fn spread(field: &Field, value: u64) -> u128 {
    let mut bits = 0;
    for run in &field.runs {
        bits |= u128::from(value >> run.from & ((1 << run.width) - 1)).unbounded_shl(run.at.into());
    }
    bits
}

/// The bits of an instruction's first four words that a field covers.
pub fn covered(field: &Field) -> u128 {
    spread(field, u64::MAX)
}

/// The bits of a value that a field has room for.
pub fn room(field: &Field) -> u64 {
    let mut room = 0;
    for run in &field.runs {
        room |= ((1 << run.width) - 1) << run.from;
    }
    room
}

/// The bits that the fields cover, and those that their values set.
pub fn constant_bits(values: &[(Field, u64)]) -> (u128, u128) {
    let (mut mask, mut bits) = (0, 0);
    for (field, value) in values {
        mask |= covered(field);
        bits |= spread(field, *value);
    }
    (mask, bits)
}

/// The bits of a shape that nothing gives a meaning, and that the hardware may not ignore. A bit
/// for the high half of a VGPR is among them, since it means nothing for a scalar.
pub fn reserved_bits(shape: &Shape) -> u128 {
    let frame = &shape.frame;
    let mut used = covered(&frame.op) | constant_bits(&frame.fixed).0 | constant_bits(&frame.usual).0;
    for place in shape.modifiers.iter() {
        used |= covered(&place.field);
    }
    for place in shape.operands.iter() {
        used |= covered(&place.field);
        for field in &place.list {
            used |= covered(field);
        }
        for (key, bit) in &place.bits {
            used |= if *key == "half" { 0 } else { covered(bit) };
        }
    }
    !used & u128::MAX >> (128 - 8 * u32::from(frame.size.min(16)))
}

pub fn is_dual(isa: &Isa, shape: &Shape) -> bool {
    isa.spec.forms[shape.form].dual.is_some()
}

pub fn is_second_half(shape: &Shape) -> bool {
    shape.rules.contains("second_half")
}

/// Whether a constant that is part of the opcode follows the shape's words.
pub fn has_constant(shape: &Shape) -> bool {
    shape.operands.iter().any(|place| place.field.runs.is_empty() && place.accepts.contains("literal"))
}
