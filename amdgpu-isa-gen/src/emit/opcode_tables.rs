//! The decoder's opcode tables.

use super::{
    code::{Code, array, block, filled},
    fields::Fields,
    labels::Labels,
    rows::Rows,
    table::Pool,
};
use crate::{
    lower::{
        opcode_tables::{Entry, OpcodeTable},
        room,
    },
    resolve::Isa,
};

pub fn emit(Labels { isa, lowered }: Labels, rows: &Rows, fields: &mut Fields) -> Code {
    let mut pool = Pool::of_ids(String::new(), "OpcodeTable::NONE");
    let generations = isa.enabled().zip(&lowered.opcode_tables).map(|(generation, tables)| {
        let mut add = |table: &OpcodeTable, second_half: &str| {
            let text = opcode_table(isa, table, second_half, rows, fields);
            let name = format!("{}{}_on_{}", table.name, if table.is_second_half { "_y" } else { "" }, generation.name);
            pool.add_text(&text, || (name, text.clone())).to_owned()
        };
        let prefixes = tables.chunk_by(|_, next| next.is_second_half).map(|halves| {
            let second_half = halves.get(1).map_or("None".into(), |table| add(table, "None"));
            let OpcodeTable { prefix, prefix_bits, .. } = halves[0];
            format!("({prefix:#b}, {prefix_bits}, OpcodeTableId::{})", add(&halves[0], &second_half))
        });
        format!("// {}\nby_prefix(&{})", generation.name, array(&prefixes.collect::<Vec<_>>()))
    });
    let generations: Vec<_> = generations.collect();
    let head = "pub(super) static FORMATS: [Formats; ENABLED_GENERATIONS]";
    Code(format!("{head} = {};\n", block('[', &generations, ']'))).then(pool.table("OpcodeTableId", "OpcodeTable"))
}

fn opcode_table(isa: &Isa, table: &OpcodeTable, second_half: &str, rows: &Rows, fields: &mut Fields) -> String {
    let size = table.entries.keys().last().map_or(0, |last| last + 1);
    let (mut firsts, mut rivals) = (Vec::new(), Vec::new());
    for (key, entries) in &table.entries {
        let opcode = |entry: &Entry| &isa.operations[entry.operation].opcode;
        firsts.push(format!("({key:#x}, Opcode::{}, {})", opcode(&entries[0]), rows.id(entries[0].row(None))));
        rivals.extend(entries[1..].iter().map(|entry| format!("({key:#x}, Opcode::{})", opcode(entry))));
    }
    // A second set of entries, for words that fail the table's test, starts after the largest possible key.
    let ((mask, value), keys) = (table.test.unwrap_or_default(), room(table.key) + 1);
    let size = if table.test.is_some() { keys + size } else { size };
    for (key, entries) in table.entries.iter().filter(|_| table.test.is_some()) {
        let (opcode, row) = (&isa.operations[entries[0].operation].opcode, rows.id(entries[0].row(table.test)));
        firsts.push(format!("({keys:#x} + {key:#x}, Opcode::{opcode}, {row})"));
    }
    let cells = [
        format!("second_half: OpcodeTableId::{second_half}"),
        format!("key: {}, {}", fields.name(table.key), key_multipliers(table)),
        format!("test_mask: {mask:#x}, test_value: {value:#x}, keys: {keys:#x}"),
        format!("opcodes: &by_key::<{size}>(&{})", array(&firsts)),
        format!("rivals: &{}", array(&filled(&rivals, 2))),
    ];
    format!("OpcodeTable {}", block('{', &cells, '}'))
}

/// Emits a mask and a multiplier for each piece of the key. They move it to its place in the product's high word.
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
