//! Builds the decoder's opcode tables. As in the manuals, they map a format and a number to an opcode.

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
    /// For each value of the `key` field, the operations that it decodes to on any chip.
    pub entries: BTreeMap<u64, Vec<Entry>>,
    /// A mask and value for the first two words: the commonest test that tells an opcode's first two shapes apart.
    pub test: Option<(u64, u64)>,
}

pub struct Entry {
    pub operation: usize,
    /// The rows that may match the words, in order, each with the mask and value of its fixed bits.
    pub rows: Vec<(RowIndex, (u64, u64))>,
}

impl Entry {
    /// Returns the first row to try. If the words failed the table's test, rows whose fixed bits pass it are skipped.
    pub fn row(&self, failed_test: Option<(u64, u64)>) -> Option<RowIndex> {
        let is_skipped = |(fixed, bits): (u64, u64)| {
            failed_test.is_some_and(|(mask, value)| fixed & mask == mask && bits & mask == value)
        };
        self.rows.iter().find(|(_, fixed)| !is_skipped(*fixed)).map(|(row, _)| *row)
    }
}

impl OpcodeTable<'_> {
    /// Whether the fast paths can read the key, which must have at most two pieces, both in the first word.
    pub fn has_simple_key(&self) -> bool {
        self.key.runs.len() <= 2 && self.key.runs.iter().all(|run| run.at < 32)
    }
}

/// Returns a generation's tables, shortest prefix first. The table of a pair's second half follows that of the first.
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
            let has_simple_key = table.has_simple_key();
            let entry = table.entries.entry(table.key.gather(&frame.words(variant.op))).or_default();
            if entry.iter().all(|known| known.operation != index) {
                let later = shapes.iter().zip(of_shapes).skip(position + 1).filter(|(_, row)| row.is_ok());
                let is_sure = has_simple_key && later.clone().all(|(other, _)| cannot_mislead(isa, shape, other));
                let is_alike = |other: &Shape| {
                    other.form == shape.form
                        && other.frame.fixed[0] == frame.fixed[0]
                        && other.frame.size == layout.size
                };
                let rest = later.filter(|(other, _)| !is_dual(isa, other));
                let chain = [(shape, &of_shapes[position])]
                    .into_iter()
                    .chain(rest)
                    .take_while(|(other, _)| is_sure && is_alike(other));
                let rows = chain.map_while(|(other, row)| {
                    let (fixed, bits) = constant_bits(&other.frame.fixed);
                    Some((row.ok()?, (fixed as u64, bits as u64)))
                });
                // A long instruction such as a scaled WMMA starts with the words of a shorter one, so try it first.
                let is_fused = frame.size >= 2 * layout.size && layout.size > 4;
                entry.insert(if is_fused { 0 } else { entry.len() }, Entry { operation: index, rows: rows.collect() });
            }
        }
    }
    tables.into_values().map(|table| OpcodeTable { test: commonest_test(&table), ..table }).collect()
}

fn commonest_test(table: &OpcodeTable) -> Option<(u64, u64)> {
    let mut counts = BTreeMap::new();
    for entry in table.entries.values().map(|entries| &entries[0]) {
        if let [(_, (fixed, bits)), (_, (next_fixed, next_bits)), ..] = entry.rows[..] {
            let mask = fixed & (!next_fixed | (bits ^ next_bits));
            *counts.entry((mask, bits & mask)).or_insert(0) += 1;
        }
    }
    counts.into_iter().max_by_key(|(_, count)| *count).map(|(test, _)| test)
}

/// Whether the decoder cannot confuse `later` with another opcode. It moves on to a later row whose fixed bits match
/// without checking the opcode field again.
fn cannot_mislead(isa: &Isa, first: &Shape, later: &Shape) -> bool {
    let (prefix, prefix_bits) = constant_bits(&first.frame.fixed[..1]);
    let (fixed, fixed_bits) = constant_bits(&later.frame.fixed);
    let has_other_prefix = (prefix_bits ^ fixed_bits) & prefix & fixed != 0;
    let has_same_op =
        (covered(&first.frame.op), first.frame.op_offset) == (covered(&later.frame.op), later.frame.op_offset);
    // The halves of pairs are never part of a chain of rows.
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
            entries: BTreeMap::new(),
            test: None,
        }
    }
}
