//! The object that `explain --lines` prints. `docs/facts.md` describes its keys.

use anyhow::Result;
use serde::Serialize;

use super::{Subject, strings};
use crate::hex;

#[derive(Serialize)]
struct Explanation {
    text: String,
    bytes: String,
    size: usize,
    opcodes: Vec<String>,
    form: &'static str,
    unit: &'static str,
    flags: Vec<String>,
    requires: Vec<String>,
    defs: Vec<String>,
    uses: Vec<String>,
    uncertainty: Option<&'static str>,
    counters: Vec<String>,
    branch: Option<i64>,
    commuted: Option<String>,
    operands: Vec<Operand>,
    fields: Vec<Field>,
}

#[derive(Serialize)]
struct Operand {
    name: &'static str,
    role: &'static str,
    r#type: &'static str,
    value: String,
}

#[derive(Serialize)]
struct Field {
    name: String,
    low: u32,
    width: u32,
    value: u32,
}

pub(super) fn write(subject: &Subject, answer: &mut String) -> Result<()> {
    let facts = &subject.facts;
    let mut bytes = String::new();
    hex::push_bytes(&mut bytes, subject.bytes.iter().copied());
    let operands = subject.operands().map(|(operand, value)| Operand {
        name: operand.name().name(),
        role: operand.role().name(),
        r#type: operand.value_type().name(),
        value,
    });
    let fields = facts.fields().map(|field| Field {
        name: field.usage().to_string(),
        low: field.low(),
        width: field.width(),
        value: subject.bits(field.low(), field.width()),
    });
    let explanation = Explanation {
        text: subject.text(),
        bytes,
        size: subject.bytes.len(),
        opcodes: strings(subject.opcodes()),
        form: facts.form().name(),
        unit: facts.unit().name(),
        flags: strings(facts.flags().iter()),
        requires: strings(facts.requires().iter()),
        defs: strings(facts.writes()),
        uses: strings(facts.reads()),
        uncertainty: subject.uncertainty.map(|uncertainty| uncertainty.name()),
        counters: strings(facts.counters().iter()),
        branch: subject.branch_distance(),
        commuted: subject.commuted(),
        operands: operands.collect(),
        fields: fields.collect(),
    };
    answer.push_str(&serde_json::to_string(&explanation)?);
    Ok(())
}
