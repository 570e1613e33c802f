//! Warns of definitions that nothing refers to.
//!
//! The check uses the spec as it was written, so neither Cargo features nor an overlay's corrections cause a warning.

use std::collections::HashSet;

use crate::{
    load::Spec,
    report::{Problem, Report},
};

pub fn check(spec: &Spec, report: &Report) {
    // Each section, with the keys that can refer to its entries.
    let sections: [(_, _, &[&str]); 14] = [
        ("signature", spec.signatures.keys(), &["signature", "like"]),
        ("family", spec.families.keys(), &["family", "also"]),
        ("encoding", spec.encodings.keys(), &["encodings"]),
        ("format", spec.formats.keys(), &["format"]),
        ("form", spec.forms.keys(), &["form"]),
        ("operand", spec.operands.keys(), &["operands"]),
        ("type", spec.types.keys(), &["operands"]),
        ("class", spec.classes.keys(), &["operands", "accepts", "classes"]),
        ("modifier", spec.modifiers.keys(), &["modifiers", "like"]),
        ("syntax", spec.syntaxes.keys(), &["syntax"]),
        ("table of symbols", spec.symbols.keys(), &["symbols"]),
        ("feature", spec.features.keys(), &["features", "requires", "with"]),
        ("flag", spec.flags.keys(), &["flags"]),
        ("counter", spec.counters.keys(), &["counters"]),
    ];
    let mut used: HashSet<(&str, &str)> = [("form", "standard"), ("syntax", "flag")].into();
    used.extend(spec.instructions.keys().map(|family| ("family", family.text.as_str())));
    used.extend(spec.classes.values().flatten().map(|class| ("classes", class.trim_start_matches("no_"))));
    for (key, text) in spec.mentions.iter().filter(|(key, _)| sections.iter().any(|it| it.2.contains(&&**key))) {
        for word in text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_') {
            used.insert((key, word));
            used.extend(word.strip_prefix("no_").map(|word| (&**key, word)));
        }
    }
    for (what, names, keys) in sections {
        for name in names.filter(|name| !keys.iter().any(|key| used.contains(&(*key, name.text.as_str())))) {
            report.add(Problem::new(name.span, format!("the {what} `{name}` is never used")).warning());
        }
    }
}
