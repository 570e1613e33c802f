//! The rustdoc of each builder and opcode.

use std::fmt::Write;

use crate::resolve::{Isa, Operation, ShapeList, Variant};

/// The docs of one operation. Each string is a single `#[doc]` attribute, which rustc processes much faster than one
/// doc comment per line.
pub struct Docs {
    pub builder: String,
    pub opcode: String,
}

pub fn describe(isa: &Isa) -> Vec<Docs> {
    let lists: Vec<_> = isa.shape_lists.iter().map(Summary::new).collect();
    let generations: Vec<_> = isa.generations.iter().map(|it| it.name.to_ascii_uppercase()).collect();
    let describe = |operation: &Operation| {
        let names: Vec<_> = operation.interface.parameters.iter().map(|parameter| parameter.name).collect();
        let (key, space) = (operation.key, if names.is_empty() { "" } else { " " });
        let heading = format!("`{key}{space}{}`\n\n", names.join(", "));
        let details = operands(isa, operation) + &details(isa, operation, &lists, &generations);
        Docs {
            builder: attribute(&format!("{heading}{details}")),
            opcode: attribute(&format!("{heading}{details}\n- Builder: [`crate::ops::{key}`]")),
        }
    };
    isa.operations.iter().map(describe).collect()
}

fn attribute(text: &str) -> String {
    // Searching for one character uses the standard library's optimized code, even in a debug build.
    let text =
        if text.contains('"') || text.contains('\\') { &text.replace('\\', "\\\\").replace('"', "\\\"") } else { text };
    format!("#[doc = \"{text}\"]")
}

/// The forms and features that the instructions of one shape list share.
struct Summary<'i> {
    forms: Vec<&'i str>,
    /// The features that every shape requires.
    features: Vec<&'i str>,
}

impl<'i> Summary<'i> {
    fn new(list: &'i ShapeList) -> Self {
        let mut summary = Self { forms: Vec::new(), features: Vec::new() };
        for shape in list.shapes.iter().filter(|shape| shape.targets != 0) {
            add(&mut summary.forms, shape.form);
        }
        for feature in list.shapes.iter().take(1).flat_map(|first| &first.requires.with) {
            if list.shapes.iter().all(|shape| shape.requires.with.contains(feature)) {
                summary.features.push(feature);
            }
        }
        summary
    }
}

fn add<'w>(list: &mut Vec<&'w str>, word: &'w str) {
    if !list.contains(&word) {
        list.push(word);
    }
}

fn operands(isa: &Isa, operation: &Operation) -> String {
    let mut text = String::new();
    for (parameter, declared) in operation.interface.parameters.iter().zip(operation.declared.iter()) {
        _ = writeln!(text, "- `{}`: {}", declared.written, isa.spec.operands[parameter.name].doc);
    }
    text
}

fn details(isa: &Isa, operation: &Operation, lists: &[Summary], generations: &[String]) -> String {
    let [mut names, mut forms, mut features, mut flags, mut whole, mut chips, mut disabled] = Default::default();
    for generation in &isa.generations {
        let Some(Variant { mnemonic, shapes, traits, .. }) = &operation.variants[generation.index] else {
            if operation.generations >> generation.index & 1 != 0 {
                add(&mut disabled, generation.name);
            }
            continue;
        };
        if *mnemonic != operation.key {
            add(&mut names, mnemonic);
        }
        lists[*shapes].forms.iter().for_each(|form| add(&mut forms, form));
        lists[*shapes].features.iter().for_each(|feature| add(&mut features, feature));
        traits.flags.iter().for_each(|flag| add(&mut flags, flag));
        let targets = isa.shape_lists[*shapes].targets;
        if isa.chips_of(generation).iter().all(|chip| chip.targets & targets != 0) {
            add(&mut whole, &generations[generation.index]);
        } else {
            isa.chips_of(generation)
                .iter()
                .filter(|it| it.targets & targets != 0)
                .for_each(|it| add(&mut chips, it.name));
        }
    }
    let whole = if whole.is_empty() { String::new() } else { format!("all of {}", whole.join(", ")) };
    if !whole.is_empty() {
        chips.push(&whole);
    }
    let modifiers = operation.interface.modifiers.keys().copied().collect();
    let mut manual_only = Vec::new();
    operation.row.manual_only.values().flatten().for_each(|word| add(&mut manual_only, word));
    let lines: [(&str, &str, Vec<&str>); 8] = [
        ("Modifiers", "`", modifiers),
        ("Forms", "`", forms),
        ("Also spelled", "`", names),
        ("Chips", "", chips),
        ("Also with the cargo features", "`", disabled),
        ("Features", "`", features),
        ("Flags", "`", flags),
        ("From AMD's manuals or XML alone, and not in LLVM", "`", manual_only),
    ];
    let mut text = String::new();
    for (label, quote, words) in lines.iter().filter(|(_, _, words)| !words.is_empty()) {
        _ = writeln!(text, "- {label}: {quote}{}{quote}", words.join(if quote.is_empty() { ", " } else { "`, `" }));
    }
    text + "- Defined in `" + &operation.file.replace('`', "'") + "`"
}
