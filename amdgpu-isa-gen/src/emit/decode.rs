//! The opcode tables, as a manual prints them: from a format and a number to an opcode.

use std::collections::BTreeMap;

use quote::quote;

use super::{
    code::{Code, array, block, filled},
    fields::Fields,
    table::Pool,
};
use crate::{
    case::camel_text,
    resolve::{Field, Generation, Isa},
};

struct Table<'i> {
    name: &'i str,
    key: &'i Field,
    form: &'i str,
    size: u8,
    /// The fields that can ask for a literal.
    sources: Vec<&'i Field>,
    /// For each key, the operations that some chip decodes it as.
    entries: BTreeMap<u64, Vec<usize>>,
}

pub fn emit(isa: &Isa, fields: &mut Fields) -> Code {
    let mut pool = Pool::of_constants();
    let generations = isa.enabled().map(|generation| {
        let tables = tables(isa, generation).into_iter().map(|((width, prefix, is_second), table)| {
            let text = opcode_table(isa, &table, width, prefix, is_second, fields);
            pool.add_text(&text, || (format!("{}_{}_table", generation.name, table.name), text.clone())).into()
        });
        format!("// {}\nDecoder::new(&{})", generation.name, array(&filled(&tables.collect::<Vec<_>>(), 2)))
    });
    let generations: Vec<_> = generations.collect();
    Code::default()
        .table("pub(crate) static DECODERS: &[Decoder; ENABLED_GENERATIONS]", &generations)
        .then(pool.constants(quote!(OpcodeTable)))
}

/// By the width and value of the format's prefix, shortest first, and whether it is for a pair's second half.
fn tables<'i>(isa: &'i Isa, generation: &Generation) -> BTreeMap<(u8, u16, bool), Table<'i>> {
    let mut tables = BTreeMap::new();
    for (index, operation) in isa.operations.iter().enumerate() {
        let Some(variant) = &operation.variants[generation.index] else { continue };
        for shape in &isa.shape_lists[variant.shapes].shapes {
            let (layout, frame) = (&isa.layouts[shape.layout], &shape.frame);
            let is_second = shape.rules.contains("second_half");
            let key = match frame.fixed.last() {
                _ if !is_second => &layout.key,
                Some((op, _)) if frame.op.runs.is_empty() => op,
                _ => &frame.op,
            };
            let (encoding, prefix) = &frame.fixed[0];
            let table = tables.entry((encoding.width(), *prefix as u16, is_second));
            let table = table.or_insert_with(|| {
                let (name, size) = (layout.name, layout.size);
                Table { name, key, form: shape.form, size, sources: Vec::new(), entries: BTreeMap::new() }
            });
            for place in shape.operands.iter().filter(|place| frame.size == layout.size && place.field.width() >= 8) {
                if !table.sources.contains(&&place.field) && place.accepts.contains("literal") {
                    table.sources.push(&place.field);
                }
            }
            let operations = table.entries.entry(table.key.gather(&frame.words(variant.op))).or_default();
            // A fused instruction starts with the words of a shorter one, so it is tried first.
            if !operations.contains(&index) {
                operations
                    .insert(if frame.size >= 2 * layout.size && layout.size > 4 { 0 } else { operations.len() }, index);
            }
        }
    }
    tables
}

fn opcode_table(isa: &Isa, table: &Table, width: u8, prefix: u16, is_second: bool, fields: &mut Fields) -> String {
    let (mut firsts, mut rivals) = (Vec::new(), Vec::new());
    for (key, operations) in &table.entries {
        for (rank, &operation) in operations.iter().enumerate() {
            let list = if rank == 0 { &mut firsts } else { &mut rivals };
            list.push(format!("({key:#x}, Opcode::{})", isa.operations[operation].opcode));
        }
    }
    let size = table.entries.keys().last().map_or(0, |last| last + 1);
    let sources: Vec<_> = table.sources.iter().map(|field| fields.name(field).to_string()).collect();
    let rows = [
        format!(
            "prefix: {prefix:#x}, prefix_bits: {width}, is_second_half: {is_second}, key: {}",
            fields.name(table.key)
        ),
        format!(
            "form: Form::{}, words: {}, sources: &[{}]",
            camel_text(table.form),
            table.size / 4,
            sources.join(", ")
        ),
        format!("opcodes: &by_key::<{size}>(&{})", array(&filled(&firsts, 2))),
        format!("rivals: &{}", array(&filled(&rivals, 2))),
    ];
    format!("OpcodeTable {}", block('{', &rows, '}'))
}
