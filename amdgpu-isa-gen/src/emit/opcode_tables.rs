//! The decoder's opcode tables.

use super::{
    code::{Code, array, block, filled},
    fields::Fields,
    labels::Labels,
    rows::Rows,
    table::Pool,
};
use crate::{
    lower::{covered, opcode_tables::OpcodeTable, room, spread},
    resolve::{Field, Isa},
};

pub fn emit(Labels { isa, lowered }: Labels, rows: &Rows, fields: &mut Fields) -> Code {
    let mut pool = Pool::of_constants();
    let generations = isa.enabled().zip(&lowered.opcode_tables).map(|(generation, tables)| {
        let names = tables.iter().map(|table| {
            let (text, half) = (opcode_table(isa, table, rows, fields), if table.is_second_half { "_y" } else { "" });
            pool.add_text(&text, || (format!("{}{half}_opcodes_on_{}", table.name, generation.name), text.clone()))
                .into()
        });
        format!("// {}\nFormats::new(&{})", generation.name, array(&filled(&names.collect::<Vec<_>>(), 2)))
    });
    let generations: Vec<_> = generations.collect();
    let head = "pub(super) static FORMATS: [Formats; ENABLED_GENERATIONS]";
    Code(format!("{head} = {};\n", block('[', &generations, ']'))).then(pool.constants("OpcodeTable"))
}

fn opcode_table(isa: &Isa, table: &OpcodeTable, rows: &Rows, fields: &mut Fields) -> String {
    let (mut firsts, mut rivals) = (Vec::new(), Vec::new());
    for (key, operations) in &table.entries {
        for (rank, &(operation, row)) in operations.iter().enumerate() {
            let opcode = &isa.operations[operation].opcode;
            match rank {
                0 => firsts.push(format!("({key:#x}, Opcode::{opcode}, {})", rows.id(row))),
                _ => rivals.push(format!("({key:#x}, Opcode::{opcode})")),
            }
        }
    }
    let size = table.entries.keys().last().map_or(0, |last| last + 1);
    let OpcodeTable { prefix, prefix_bits, is_second_half, words, .. } = table;
    let cells = [
        format!("prefix: {prefix:#x}, prefix_bits: {prefix_bits}, is_second_half: {is_second_half}, words: {words}"),
        format!("key: {}, {}", fields.name(table.key), key_multipliers(table)),
        literal_finder(isa, &table.sources),
        format!("opcodes: &by_key::<{size}>(&{})", array(&firsts)),
        format!("rivals: &{}", array(&filled(&rivals, 2))),
    ];
    format!("OpcodeTable {}", block('{', &cells, '}'))
}

/// Each piece of the key is masked, and multiplied to its place in the high word of the product.
fn key_multipliers(table: &OpcodeTable) -> String {
    let runs = if table.has_simple_key() { &table.key.runs[..] } else { &[] };
    let (masks, scales): (Vec<_>, Vec<_>) = [runs.first(), runs.get(1)]
        .into_iter()
        .map(|run| match run {
            Some(run) => {
                (format!("{:#x}", ((1u64 << run.width) - 1) << run.at), format!("1 << {}", 32 + run.from - run.at))
            }
            None => ("0".into(), "0".into()),
        })
        .unzip();
    format!("key_masks: [{}], key_scales: [{}]", masks.join(", "), scales.join(", "))
}

fn literal_finder(isa: &Isa, sources: &[&Field]) -> String {
    let literal = isa.spec.selectors.get("literal").copied().unwrap_or(0);
    let union = |bits: &dyn Fn(&Field) -> u128| sources.iter().fold(0, |all, field| all | bits(field) as u64);
    format!(
        "literal_finder: LiteralFinder {{ fields: {:#x}, lowest_bits: {:#x}, highest_bits: {:#x}, selectors: {:#x} }}",
        union(&covered),
        union(&|field| spread(field, 1)),
        union(&|field| spread(field, room(field) / 2 + 1)),
        union(&|field| spread(field, literal.into())),
    )
}
