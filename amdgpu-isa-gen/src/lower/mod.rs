//! Computes everything that depends only on the spec, so that the runtime crate need not do so in const evaluation.
//!
//! It groups shapes into the [`encodings`] that get a generated encoder and decoder, reduces the common shapes to the
//! [`rows`] of the core, and builds the decoder's [`opcode_tables`].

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

/// The reason why a shape has no row, worded to follow "the e64 form" in a sentence.
pub type Miss = &'static str;

pub struct Lowered<'i, 's> {
    /// The owner of each list in `Isa::shape_lists`.
    pub owners: Vec<Owner>,
    pub encodings: Encodings<'i, 's>,
    pub rows: Rows<'i>,
    pub requirement_bits: RequirementBits<'i>,
    /// The opcode tables of each enabled generation.
    pub opcode_tables: Vec<Vec<OpcodeTable<'i>>>,
}

/// The first operation that uses a shape list, and its generation. Generated code names the list after them.
#[derive(Clone, Copy, Default)]
pub struct Owner {
    pub operation: usize,
    pub generation: usize,
}

/// The index of a list in `Isa::shape_lists`, and the index of a shape in that list.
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

/// Returns an instruction's first four words with `value` in the field and all other bits zero.
pub fn spread(field: &Field, value: u64) -> u128 {
    let mut bits = 0;
    for run in &field.runs {
        bits |= u128::from(value >> run.from & ((1 << run.width) - 1)).unbounded_shl(run.at.into());
    }
    bits
}

/// Returns the field's bit mask within an instruction's first four words.
pub fn covered(field: &Field) -> u128 {
    spread(field, u64::MAX)
}

/// Returns a mask of the bits of a value that the field can hold.
pub fn room(field: &Field) -> u64 {
    let mut room = 0;
    for run in &field.runs {
        room |= ((1 << run.width) - 1) << run.from;
    }
    room
}

/// Returns the combined bit mask of the fields, and the bits that their values set.
pub fn constant_bits(values: &[(Field, u64)]) -> (u128, u128) {
    let (mut mask, mut bits) = (0, 0);
    for (field, value) in values {
        mask |= covered(field);
        bits |= spread(field, *value);
    }
    (mask, bits)
}

/// Returns a mask of the bits that the shape does not use and that the hardware might not ignore. It includes the bits
/// that select the high half of a VGPR, because they have no meaning for a scalar operand.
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

/// Whether the shape has a mandatory literal after its words, as `v_fmaak_f32` does.
pub fn has_constant(shape: &Shape) -> bool {
    shape.operands.iter().any(|place| place.field.runs.is_empty() && place.accepts.contains("literal"))
}
