//! Checks that the spec's names become valid and distinct Rust identifiers.

use std::collections::HashMap;

use super::reserved;
use crate::{
    case::{camel_text, upper_text},
    load::{Word, Words},
    report::{Problem, Report},
    resolve::{Isa, Layout, Syntax},
};

const MAX_NAME_BYTES: usize = 80;

/// A Rust namespace, in which each identifier may be defined once.
struct Scope<'c> {
    report: &'c Report<'c>,
    /// The word that defines each identifier, or `None` if the runtime reserves it.
    owners: HashMap<String, Option<&'c Word>>,
}

impl<'c> Scope<'c> {
    fn new(report: &'c Report<'c>, reserved: &str) -> Self {
        Self { report, owners: reserved.split_whitespace().map(|name| (name.into(), None)).collect() }
    }

    fn claim(&mut self, word: &'c Word, identifier: String) {
        if !is_identifier(&identifier) {
            return self.report.error(word.span, format!("`{word}` gives `{identifier}`, which is no Rust identifier"));
        }
        let problem = match self.owners.get(&identifier) {
            None => {
                self.owners.insert(identifier, Some(word));
                return;
            }
            Some(None) => {
                Problem::new(word.span, format!("`{word}` gives `{identifier}`, which amdgpu-isa itself uses"))
            }
            Some(Some(other)) => {
                let (later, earlier) = if word.span > other.span { (word, *other) } else { (*other, word) };
                let message = format!("`{later}` and `{earlier}` are both `{identifier}` in Rust");
                Problem::new(later.span, message).related(earlier.span, "first used here")
            }
        };
        self.report.add(problem);
    }
}

fn is_identifier(text: &str) -> bool {
    let is_short_word = text.len() <= 8 && !text.contains('_');
    is_name(text) && !(is_short_word && reserved::KEYWORDS.split(' ').any(|keyword| keyword == text))
}

fn is_name(text: &str) -> bool {
    let mut last = b'_';
    for &byte in text.as_bytes() {
        if !matches!((last, byte), (_, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9') | (b'0'..=b'Z' | b'a'..=b'z', b'_')) {
            return false;
        }
        last = byte;
    }
    last != b'_' && text.as_bytes()[0].is_ascii_alphabetic()
}

#[derive(Clone, Copy, PartialEq)]
enum Case {
    Lower,
    Capital,
}

fn check_name(report: &Report, name: &Word, case: Case) {
    let rule = match case {
        _ if name.len() > MAX_NAME_BYTES => format!("at most {MAX_NAME_BYTES} bytes"),
        _ if !is_name(name) => "letters, digits and single underscores between them, with a letter first".into(),
        Case::Lower if name.text != name.to_ascii_lowercase() => "no capital letters".into(),
        Case::Capital if !name.as_bytes()[0].is_ascii_uppercase() => "a capital letter first".into(),
        _ => return,
    };
    report.error(name.span, format!("this name must have {rule}"));
}

pub fn check(isa: &Isa, report: &Report) {
    sections(isa, report);
    instructions(isa, report);
    chips(isa, report);
    operands(isa, report);
    modifiers(isa, report);
    symbols(isa, report);
    for generation in isa.enabled() {
        let (mut types, mut constants) = (Scope::new(report, reserved::TYPES), Scope::new(report, ""));
        for layout in isa.layouts.iter().filter(|layout| layout.generation == generation.index) {
            format(layout, &mut types, &mut constants);
        }
    }
}

fn sections(isa: &Isa, report: &Report) {
    let spec = isa.spec;
    let same: fn(&str) -> String = str::to_string;
    let named = [
        (spec.generations.keys(), Case::Lower, camel_text as _),
        (spec.features.keys(), Case::Capital, same),
        (spec.flags.keys(), Case::Capital, same),
        (spec.registers.keys(), Case::Lower, camel_text),
        (spec.selectors.keys(), Case::Lower, upper_text),
        (spec.idioms.keys(), Case::Lower, upper_text),
        (spec.policies.keys(), Case::Lower, upper_text),
        (spec.counterparts.keys(), Case::Lower, same),
        (spec.operands.keys(), Case::Lower, camel_text),
        (spec.modifiers.keys(), Case::Lower, camel_text),
        (spec.syntaxes.keys(), Case::Lower, camel_text),
        (spec.symbols.keys(), Case::Lower, upper_text),
        (spec.forms.keys(), Case::Lower, camel_text),
        (spec.counters.keys(), Case::Lower, camel_text),
        (spec.signatures.keys(), Case::Lower, |name| format!("S{}", upper_text(name))),
        (spec.encodings.keys(), Case::Lower, |name| format!("E{}", upper_text(name))),
        (spec.abi.keys(), Case::Lower, same),
        (spec.descriptor.keys(), Case::Lower, camel_text),
        (spec.inputs.keys(), Case::Lower, camel_text),
        (spec.hidden_arguments.keys(), Case::Lower, camel_text),
    ];
    for (names, case, identifier) in named {
        let mut scope = Scope::new(report, reserved::VARIANTS);
        for name in names {
            check_name(report, name, case);
            scope.claim(name, identifier(name));
        }
    }
    for name in spec.signatures.keys().chain(spec.encodings.keys()).filter(|name| camel_text(name) == "Self") {
        report.error(name.span, "`Self` is a keyword of Rust");
    }
    if let Some((name, _)) = spec.features.get_key_value("Wave64") {
        report.error(name.span, "`Wave64` is built in");
    }
}

fn instructions(isa: &Isa, report: &Report) {
    let (mut opcodes, mut builders) = (Scope::new(report, reserved::VARIANTS), Scope::new(report, reserved::BUILDERS));
    for operation in &isa.operations {
        check_name(report, operation.key, Case::Lower);
        opcodes.claim(operation.key, operation.opcode.clone());
        builders.claim(operation.key, operation.key.text.clone());
        for name in operation.row.name.values() {
            check_name(report, name, Case::Lower);
        }
        for aliases in operation.row.aliases.values() {
            aliases.iter().for_each(|alias| check_name(report, alias, Case::Lower));
        }
    }
    for operation in &isa.operations {
        for alias in operation.builder_aliases() {
            if let Some(Some(other)) = builders.owners.get(&alias.text) {
                let message = format!("`{alias}` would name two builders");
                let problem = Problem::new(alias.span, message).related(other.span, "also used here");
                report.add(problem.help(format!("add `shares = \"{alias}\"` to the row that should not have it")));
            }
            builders.claim(alias, alias.text.clone());
        }
    }
}

fn chips(isa: &Isa, report: &Report) {
    let mut names = Scope::new(report, reserved::VARIANTS);
    for chip in &isa.chips {
        for name in [chip.name].into_iter().chain(chip.aliases) {
            // The names of generic chips contain hyphens.
            check_name(report, &Word { text: name.replace('-', "_"), span: name.span }, Case::Lower);
            names.claim(name, upper_text(name));
        }
    }
}

/// Checks the names of the constants, constructors and operand kinds in the runtime's `operand` module.
fn operands(isa: &Isa, report: &Report) {
    let (mut values, mut types) = (Scope::new(report, reserved::OPERANDS), Scope::new(report, reserved::TYPES));
    // An operand's name becomes a builder's parameter, which must not shadow a function that the builder calls.
    let mut parameters = Scope::new(report, reserved::BUILDERS);
    isa.spec.operands.keys().for_each(|name| parameters.claim(name, name.text.clone()));
    for register in &isa.registers {
        values.claim(register.name, upper_text(register.name));
    }
    for syntax in isa.syntaxes.iter().filter(|syntax| isa.is_for_operands(syntax)) {
        let Some(rust) = &syntax.entry.rust else { continue };
        values.claim(syntax.name, syntax.name.text.clone());
        if !syntax.parts.is_empty() {
            check_name(report, rust, Case::Capital);
            types.claim(rust, rust.text.clone());
        }
        let mut methods = Scope::new(report, reserved::OPERAND_METHODS);
        for part in &syntax.parts {
            methods.claim(&part.entry.name, syntax.method(part).into());
        }
    }
}

fn modifiers(isa: &Isa, report: &Report) {
    let mut methods = Scope::new(report, reserved::METHODS);
    for modifier in &isa.modifiers {
        match isa.syntax_of(modifier) {
            Some(choice @ Syntax { style: "choice", .. }) => {
                let mut seen = Vec::new();
                for symbol in isa.keywords_of(choice).into_iter().filter(|it| !seen_before(&mut seen, it.keyword())) {
                    methods.claim(&symbol.key, symbol.keyword().into());
                }
            }
            _ => methods.claim(modifier.name, modifier.name.text.clone()),
        }
    }
}

fn seen_before<'w>(seen: &mut Vec<&'w str>, word: &'w str) -> bool {
    seen.push(word);
    seen[..seen.len() - 1].contains(&word)
}

fn symbols(isa: &Isa, report: &Report) {
    let mut types = Scope::new(report, reserved::TYPES);
    for symbols in &isa.symbol_enums() {
        check_name(report, symbols.rust, Case::Capital);
        types.claim(symbols.rust, symbols.rust.text.clone());
        let mut variants = Scope::new(report, "");
        for (symbol, variant) in &symbols.variants {
            variants.claim(symbol.rust.as_ref().unwrap_or(&symbol.key), variant.clone());
        }
    }
    let spellings = |words: &Words| words.iter().for_each(|word| check_spelling(report, word));
    for (key, symbol) in isa.spec.symbols.values().flatten() {
        [key].into_iter().chain(symbol.name.values()).for_each(|word| check_spelling(report, word));
        symbol.aliases.values().for_each(spellings);
    }
    isa.spec.registers.values().for_each(|register| spellings(&register.aliases));
}

fn check_spelling(report: &Report, word: &Word) {
    if word.is_empty() || !word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_:.".contains(&byte)) {
        report.error(word.span, "a spelling must be made of letters, digits, `_`, `:` and `.`");
    }
}

/// Checks the names of a format's `raw` struct, its accessors and its constants.
fn format<'c>(layout: &'c Layout, types: &mut Scope<'c>, constants: &mut Scope<'c>) {
    let report = types.report;
    check_name(report, layout.name, Case::Lower);
    types.claim(layout.name, camel_text(layout.name));
    types.claim(layout.name, camel_text(&format!("{}_op", layout.name)));
    let mut methods = Scope::new(report, reserved::BITFIELD_METHODS);
    for (index, (field, pieces)) in layout.fields.iter().enumerate() {
        check_name(report, field, Case::Lower);
        for name in (0..pieces.len()).map(|piece| layout.piece_name(index, piece)) {
            constants.claim(field, format!("{}_{name}", layout.name));
            for verb in ["with", "set"] {
                methods.claim(field, format!("{verb}_{name}"));
                methods.claim(field, format!("{verb}_{name}_checked"));
            }
            methods.claim(field, name);
        }
    }
}
