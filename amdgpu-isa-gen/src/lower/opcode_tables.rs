//! The opcode tables, as a manual prints them: from a format and a number to an opcode.

use std::collections::BTreeMap;

use super::{
    constant_bits, covered, is_dual, is_second_half,
    rows::{RowIndex, Rows},
};
use crate::resolve::{Field, Generation, Isa, Shape};

/// The opcodes of one format.
pub struct OpcodeTable<'i> {
    pub name: &'i str,
    pub prefix: u16,
    pub prefix_bits: u8,
    pub is_second_half: bool,
    pub key: &'i Field,
    /// The size of the format with nothing after it.
    pub words: u8,
    /// The fields that can ask for a literal.
    pub sources: Vec<&'i Field>,
    /// For each key, the operations that some chip decodes it as, each with the row to start from.
    pub entries: BTreeMap<u64, Vec<(usize, Option<RowIndex>)>>,
}

impl OpcodeTable<'_> {
    /// The fast paths read a key of two pieces, from the first word.
    pub fn has_simple_key(&self) -> bool {
        self.key.runs.len() <= 2 && self.key.runs.iter().all(|run| run.at < 32)
    }
}

/// Those with shorter prefixes come first, and the table of a pair's second half follows that of the first.
pub(super) fn tables<'i>(isa: &'i Isa, generation: &Generation, rows: &Rows) -> Vec<OpcodeTable<'i>> {
    let mut tables = BTreeMap::new();
    for (index, operation) in isa.operations.iter().enumerate() {
        let Some(variant) = &operation.variants[generation.index] else { continue };
        let (shapes, of_shapes) = (&isa.shape_lists[variant.shapes].shapes, &rows.of_shapes[variant.shapes]);
        for (position, shape) in shapes.iter().enumerate() {
            let (layout, frame) = (&isa.layouts[shape.layout], &shape.frame);
            let (encoding, prefix) = &frame.fixed[0];
            let table = tables.entry((encoding.width(), *prefix, is_second_half(shape)));
            let table = table.or_insert_with(|| OpcodeTable::new(isa, shape));
            for place in shape.operands.iter().filter(|place| frame.size == layout.size && place.field.width() >= 8) {
                if !table.sources.contains(&&place.field) && place.accepts.contains("literal") {
                    table.sources.push(&place.field);
                }
            }
            let has_simple_key = table.has_simple_key();
            let entry = table.entries.entry(table.key.gather(&frame.words(variant.op))).or_default();
            if entry.iter().all(|(known, _)| *known != index) {
                let mut later = shapes.iter().zip(of_shapes).skip(position + 1).filter(|(_, row)| row.is_ok());
                let is_sure = has_simple_key && later.all(|(other, _)| cannot_mislead(isa, shape, other));
                let row = of_shapes[position].ok().filter(|_| is_sure);
                // A fused instruction starts with the words of a shorter one, so it is tried first.
                let is_fused = frame.size >= 2 * layout.size && layout.size > 4;
                entry.insert(if is_fused { 0 } else { entry.len() }, (index, row));
            }
        }
    }
    tables.into_values().collect()
}

/// The decoder moves on to a later row if that has the right fixed bits, and does not look at the opcode again.
fn cannot_mislead(isa: &Isa, first: &Shape, later: &Shape) -> bool {
    let (prefix, prefix_bits) = constant_bits(&first.frame.fixed[..1]);
    let (fixed, fixed_bits) = constant_bits(&later.frame.fixed);
    let has_other_prefix = (prefix_bits ^ fixed_bits) & prefix & fixed != 0;
    let has_same_op =
        (covered(&first.frame.op), first.frame.op_offset) == (covered(&later.frame.op), later.frame.op_offset);
    // Halves of pairs are in no chain.
    has_other_prefix || has_same_op || is_dual(isa, later)
}

impl<'i> OpcodeTable<'i> {
    fn new(isa: &'i Isa, shape: &'i Shape) -> Self {
        let (layout, frame, is_second_half) = (&isa.layouts[shape.layout], &shape.frame, is_second_half(shape));
        let key = match frame.fixed.last() {
            _ if !is_second_half => &layout.key,
            Some((op, _)) if frame.op.runs.is_empty() => op,
            _ => &frame.op,
        };
        let (encoding, prefix) = &frame.fixed[0];
        Self {
            name: layout.name,
            prefix: *prefix as u16,
            prefix_bits: encoding.width(),
            is_second_half,
            key,
            words: layout.size / 4,
            sources: Vec::new(),
            entries: BTreeMap::new(),
        }
    }
}
