//! Checks that each spelling has only one meaning for the parser, and each value only one spelling for the printer.

use std::collections::HashMap;

use crate::{
    load::Word,
    report::{Problem, Report},
    resolve::{Detail, Isa, Operation, Spelling, Symbol},
};

/// The prefixes of the numbered registers.
const REGISTER_FILES: [&str; 4] = ["a", "s", "ttmp", "v"];

pub fn check(isa: &Isa, report: &Report) {
    mnemonics(isa, report);
    registers(isa, report);
    isa.symbols.iter().for_each(|(_, table)| symbols(isa, table, report));
    directives(isa, report);
}

/// Builds an error that points at the later of two words, which is more likely to be the mistake.
fn twice(a: &Word, b: &Word, message: String) -> Problem {
    Problem::new(a.span.max(b.span), message).related(a.span.min(b.span), "also here").follow_on()
}

/// Instructions may share a mnemonic where their chips, their operands or their modifiers tell them apart.
fn mnemonics(isa: &Isa, report: &Report) {
    for generation in isa.enabled() {
        let mut owners = HashMap::<(&str, &str), Vec<(&Word, &Operation, u128)>>::new();
        for operation in &isa.operations {
            let Some(variant) = &operation.variants[generation.index] else { continue };
            let Some(signature) = operation.row.signature.at(&generation.lineage) else { continue };
            let targets = isa.shape_lists[variant.shapes].targets;
            for name in [variant.mnemonic].into_iter().chain(variant.aliases) {
                let rivals = owners.entry((name, signature)).or_default();
                match rivals.iter().find(|(_, it, its)| it.key != operation.key && its & targets != 0) {
                    Some((word, other, _)) => {
                        let (first, second, on) = (other.key, operation.key, generation.name);
                        let message = format!("on {on} `{name}` would mean both `{first}` and `{second}`");
                        report.add(twice(name, word, message));
                    }
                    None if targets != 0 => rivals.push((name, operation, targets)),
                    None => {}
                }
            }
        }
    }
}

fn registers(isa: &Isa, report: &Report) {
    let mut owners = HashMap::new();
    for register in &isa.registers {
        for name in [register.name].into_iter().chain(&register.entry.aliases) {
            let file = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
            if file.len() < name.len() && REGISTER_FILES.contains(&file) {
                report.error(name.span, format!("`{name}` is how a numbered register is written"));
            }
            let (word, owner) = *owners.entry(&**name).or_insert((name, register.name));
            if owner != register.name {
                report.add(twice(name, word, format!("`{name}` would mean both `{owner}` and `{}`", register.name)));
            }
        }
    }
}

fn symbols(isa: &Isa, table: &[Symbol], report: &Report) {
    let (mut by_text, mut by_number) = (HashMap::new(), HashMap::new());
    // Limit the work for an oversized table, which `resolve` reports.
    for symbol in table.iter().take(u8::MAX.into()) {
        for spelling in &symbol.spellings {
            let (key, Spelling { text, number, .. }) = (&symbol.key, spelling);
            if let Some((other, on)) = add_rival(isa, by_text.entry(text).or_default(), key, spelling) {
                report.add(twice(key, other, format!("on {on} `{text}` would mean both `{other}` and `{key}`")));
            }
            // Symbols with a `Detail` may share a number, as the operations of different messages do.
            if spelling.is_printed
                && matches!(symbol.detail, Detail::None)
                && let Some((other, on)) = add_rival(isa, by_number.entry(number).or_default(), key, spelling)
            {
                let problem = twice(key, other, format!("on {on} both `{other}` and `{key}` have the value {number}"));
                super::warn_from_format2(isa, report, problem.help("only one is printed; make the other its alias"));
            }
        }
    }
}

/// Adds a spelling to `rivals`. Returns another symbol there that the same target could have, and its generation.
fn add_rival<'i>(
    isa: &'i Isa,
    rivals: &mut Vec<(&'i Word, &'i Spelling)>,
    key: &'i Word,
    spelling: &'i Spelling,
) -> Option<(&'i Word, &'i Word)> {
    rivals.push((key, spelling));
    rivals.iter().filter(|(other, its)| *other != key && its.requires.allows(&spelling.requires)).find_map(
        |(other, its)| {
            let shared = spelling.generations.iter().find(|it| its.generations.contains(it))?;
            Some((*other, isa.generations[*shared].name))
        },
    )
}

fn directives(isa: &Isa, report: &Report) {
    for generation in &isa.generations {
        let mut owners = HashMap::new();
        for (name, field) in isa.spec.descriptor.iter().filter(|(_, it)| it.bits.at(&generation.lineage).is_some()) {
            let Some(directive) = field.directive.at(&generation.lineage) else { continue };
            if let Some((word, other)) = owners.insert(&**directive, (directive, name)) {
                let message = format!("on {} `{directive}` would set both `{other}` and `{name}`", generation.name);
                report.add(twice(directive, word, message));
            }
        }
    }
}
