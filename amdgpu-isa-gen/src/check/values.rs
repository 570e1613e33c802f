//! Checks that numbers fit the runtime's types, and that descriptions are plain text.

use std::collections::HashMap;

use crate::{
    load::{Span, Word},
    report::{Problem, Report},
    resolve::{Detail, Isa, Shape},
};

/// The runtime uses a 16-bit index for mnemonics, including aliases.
const MAX_SPELLINGS: usize = 60_000;
const MAX_REGISTERS: usize = 255;
const MAX_COMMON_REGISTERS: usize = 7;
const MAX_FORMATS: usize = 120;
const MAX_DWORDS: u8 = 32;

pub fn check(isa: &Isa, report: &Report) {
    counts(isa, report);
    chips(isa, report);
    widths(isa, report);
    syntaxes(isa, report);
    descriptions(isa, report);
    for shape in isa.shape_lists.iter().flat_map(|list| &list.shapes) {
        pieces(isa, shape, report);
    }
}

fn counts(isa: &Isa, report: &Report) {
    let limit = |extra: Option<&Word>, most: usize, what: &str| {
        if let Some(extra) = extra {
            report.error(extra.span, format!("there may be at most {most} {what}"));
        }
    };
    let common = isa.registers.iter().filter(|register| register.entry.common).map(|register| register.name);
    limit({ common }.nth(MAX_COMMON_REGISTERS), MAX_COMMON_REGISTERS, "common registers");
    limit(isa.spec.registers.keys().nth(MAX_REGISTERS), MAX_REGISTERS, "named registers");
    limit(isa.spec.formats.keys().nth(MAX_FORMATS), MAX_FORMATS, "formats");
    let mut spellings = 0;
    let extra = isa.operations.iter().find(|operation| {
        let row = operation.row;
        let names = 1 + row.name.values().count() + row.aliases.values().map(|aliases| aliases.len()).sum::<usize>();
        spellings += names * (1 + row.also.len());
        spellings > MAX_SPELLINGS
    });
    limit(extra.map(|operation| operation.key), MAX_SPELLINGS, "mnemonics and aliases");
    if isa.spec.instructions.values().all(|rows| rows.len() == 0) {
        report.add(Problem::new(Span::default(), "the spec has no instructions").follow_on());
    }
}

fn chips(isa: &Isa, report: &Report) {
    let mut owners = HashMap::new();
    for chip in &isa.chips {
        if let Some(other) = owners.insert(chip.elf, chip.name) {
            let (later, earlier) = if chip.name.span > other.span { (chip.name, other) } else { (other, chip.name) };
            let message = format!("`{later}` has the same `elf` as `{earlier}`");
            report.conflict(later.span, message, earlier.span, format!("this is {:#x} too", chip.elf));
        }
    }
}

fn widths(isa: &Isa, report: &Report) {
    for (name, it) in &isa.spec.types {
        if it.dwords.iter().chain(it.with.values()).chain(&it.widths).any(|dwords| !(1..=MAX_DWORDS).contains(dwords)) {
            report.error(name.span, format!("a width must be from 1 to {MAX_DWORDS} registers"));
        } else if it.with.len() > 1 {
            report.error(name.span, "`with` may name only one feature");
        }
    }
    for register in isa.registers.iter().filter(|register| register.dwords > 2) {
        report.error(register.name.span, "a named register may be at most two registers wide");
    }
    for modifier in isa.modifiers.iter().filter(|it| it.entry.default.unwrap_or(0) >> it.bits != 0) {
        report.error(modifier.name.span, format!("the default does not fit the modifier's {} bits", modifier.bits));
    }
    for generation in &isa.generations {
        if generation.sgprs > generation.first_ttmp
            || u16::from(generation.first_ttmp) + u16::from(generation.ttmps) > 128
        {
            report.error(generation.name.span, "the SGPRs and then the trap registers must have selectors below 128");
        }
    }
}

fn syntaxes(isa: &Isa, report: &Report) {
    for &(name, ref symbols) in &isa.symbols {
        if symbols.is_empty() {
            report.error(name.span, "a table needs at least one symbol");
        }
        for symbol in symbols {
            // `value = false` retires a symbol: no chip has it, but it keeps its name in Rust.
            let is_retired = isa.spec.symbols[name].get(&symbol.key).is_some_and(|it| it.value.is_given());
            let rule = match symbol.detail {
                _ if symbol.spellings.is_empty() && !is_retired => "a `value` on some generation",
                Detail::Lanes(lanes) if !matches!(lanes, 2 | 4) => "2 or 4 `lanes`",
                Detail::Argument { min, max, .. } if min > max => "an `argument` that starts with its least value",
                _ => continue,
            };
            report.add(Problem::new(symbol.key.span, format!("`{}` needs {rule}", symbol.key)).follow_on());
        }
    }
    for syntax in &isa.syntaxes {
        let parts = syntax.parts.iter().map(|part| (&part.entry.rust, &part.entry.symbols));
        let own = syntax.parts.is_empty().then_some((&syntax.entry.rust, &syntax.entry.symbols));
        for (rust, _) in parts.chain(own).filter(|(_, symbols)| symbols.is_none()) {
            if let Some(rust) = rust {
                report.error(rust.span, "`rust` names an enum of symbols, so it needs `symbols`");
            }
        }
    }
    for modifier in &isa.modifiers {
        let packed = isa.syntax_of(modifier).filter(|syntax| !syntax.parts.is_empty());
        if let Some(rust) = packed.and_then(|syntax| syntax.entry.rust.as_ref()) {
            report.conflict(
                modifier.name.span,
                "a modifier cannot take a kind of operand",
                rust.span,
                "this makes one",
            );
        }
    }
    if !isa.spec.syntaxes.contains_key("flag") {
        report.add(Problem::new(Span::default(), "the spec needs a syntax `flag`, which is the default").follow_on());
    }
}

/// Descriptions become rustdoc, which would run a code block as a test and treat a tag as HTML.
fn descriptions(isa: &Isa, report: &Report) {
    let spec = isa.spec;
    let mut texts: Vec<&Word> = spec.features.values().chain(spec.flags.values()).collect();
    macro_rules! add {
        ($($section:ident.$key:ident),*) => {$(
            for (_, entry) in &spec.$section {
                texts.push(&entry.$key);
            }
        )*};
    }
    add!(generations.title, registers.doc, operands.doc, modifiers.doc, syntaxes.doc, forms.doc, counters.doc);
    add!(inputs.doc, hidden_arguments.doc);
    let has_tag = |prose: &str| prose.split('<').skip(1).any(|rest| !rest.starts_with([' ', '=']));
    for text in texts {
        let is_block = text.starts_with(' ') || text.contains("```") || text.contains("~~~");
        if is_block || text.matches('`').count() % 2 != 0 || text.split('`').step_by(2).any(has_tag) {
            report.error(text.span, "a description must be a plain sentence, with any code in single backticks");
        }
    }
}

/// Removing the bits that operands use can split an ignored field into more pieces than the runtime can store.
fn pieces(isa: &Isa, shape: &Shape, report: &Report) {
    if shape.frame.usual.iter().any(|(field, _)| field.runs.len() > 3) {
        report.error(isa.layouts[shape.layout].name.span, "an ignored field is left in more than three pieces");
    }
}
