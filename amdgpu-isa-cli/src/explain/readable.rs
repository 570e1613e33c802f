//! The text output of `explain`: a diagram of each word, the operands, and the facts.

use std::fmt::{self, Write};

use amdgpu_isa::facts::{BitField, FieldUse};
use amdgpu_isa::operand::{Operand, Value};

use super::{Subject, strings};
use crate::hex;

pub(super) fn write(subject: &Subject, out: &mut String) -> fmt::Result {
    writeln!(out, "{}", subject.text())?;
    hex::push_bytes(out, subject.bytes.iter().copied());
    let (target, form) = (subject.target, subject.facts.form());
    writeln!(out, ": {} bytes in the {form} form, on {target} in {}\n", subject.bytes.len(), target.wave_size())?;
    diagram(subject, out)?;
    operands(subject, out)?;
    facts(subject, out)
}

/// Writes each word in binary, followed by a row for each field in which the other bits are dots.
fn diagram(subject: &Subject, out: &mut String) -> fmt::Result {
    let fields: Vec<BitField> = subject.facts.fields().collect();
    let mut rows = Vec::new();
    for (index, fields) in (0..).zip(fields.chunk_by(|a, b| a.low() / 32 == b.low() / 32)) {
        let word = subject.word(index);
        rows.push([format!("word {index}"), format!("{word:032b}"), "".into(), format!("{word:#010x}"), "".into()]);
        rows.extend(fields.iter().rev().map(|&field| field_row(subject, field)));
        rows.push(Default::default());
    }
    table(&rows, out)
}

fn field_row(subject: &Subject, field: BitField) -> [String; 5] {
    let (low, width, value) = (field.low(), field.width() as usize, subject.bits(field.low(), field.width()));
    let bits = if width == 1 { low.to_string() } else { format!("{}:{low}", low + field.width() - 1) };
    let picture = format!("{value:0width$b}{}", ".".repeat(low as usize % 32));
    let meaning = match field.usage() {
        FieldUse::Operand(index, _) => match subject.instruction.operand(index.into()).map(Operand::value) {
            Some(Value::List(list)) => {
                list.iter().filter(|entry| entry.first() == value).take(1).map(|it| it.to_string()).collect()
            }
            _ => subject.operand_text(index.into()),
        },
        _ => String::new(),
    };
    [format!("{bits:>6}"), format!("{picture:.>32}"), field.usage().to_string(), format!("{value:#x}"), meaning]
}

fn operands(subject: &Subject, out: &mut String) -> fmt::Result {
    let rows = subject.operands().map(|(operand, text)| {
        let (name, role, value_type) = (operand.name(), operand.role(), operand.value_type());
        [name.to_string(), text, role.to_string(), value_type.to_string(), operand.accepts().to_string()]
    });
    let heading = ["operand", "value", "role", "type", "accepts"].map(str::to_owned);
    let rows: Vec<_> = [heading].into_iter().chain(rows).chain([Default::default()]).collect();
    if subject.instruction.operand_count() == 0 { Ok(()) } else { table(&rows, out) }
}

fn facts(subject: &Subject, out: &mut String) -> fmt::Result {
    let facts = &subject.facts;
    let list = |items: Vec<String>| Some(if items.is_empty() { "-".to_owned() } else { items.join(", ") });
    let rows = [
        ("builder", list(strings(subject.opcodes()))),
        ("unit", Some(facts.unit().to_string())),
        ("flags", list(strings(facts.flags().iter()))),
        ("requires", list(strings(facts.requires().iter()))),
        ("reads", list(strings(facts.reads()))),
        ("writes", list(strings(facts.writes()))),
        ("uncertain", subject.uncertainty.map(|uncertainty| uncertainty.to_string())),
        ("counters", list(strings(facts.counters().iter()))),
        ("target", subject.branch_distance().map(|bytes| format!("{bytes:+} bytes from this instruction"))),
        ("commuted", subject.commuted()),
    ];
    let rows: Vec<_> = rows.into_iter().filter_map(|(name, value)| Some([name.to_owned(), value?])).collect();
    table(&rows, out)
}

fn table<const COLUMNS: usize>(rows: &[[String; COLUMNS]], out: &mut String) -> fmt::Result {
    let widths: [usize; COLUMNS] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    for row in rows {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        writeln!(out, "{}", cells.join("  ").trim_end())?;
    }
    Ok(())
}
