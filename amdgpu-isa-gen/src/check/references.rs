//! Finds misspelt words in the lists that `resolve` only searches, and therefore never validates.

use crate::{
    load::{PerGen, Spec, Word, Words, names, schema},
    report::{Problem, Report},
};

pub fn check(spec: &Spec, report: &Report) {
    let forms: Vec<_> = names(&spec.forms).collect();
    let ways: Vec<_> = names(&spec.encodings).chain(names(&spec.forms)).chain(["dpp"]).collect();
    let modifiers: Vec<_> = names(&spec.modifiers).collect();
    let operands: Vec<_> = names(&spec.operands).collect();
    let fields: Vec<_> = spec.formats.values().flat_map(|format| names(&format.fields)).collect();
    let droppable = [&ways[..], &modifiers].concat();
    let attestable = [&forms[..], &modifiers, &["opcode"]].concat();
    let among = |lists: &PerGen<Words>, what: &str, known: &[&str]| {
        for words in lists.values() {
            for word in words {
                if !known.contains(&&**word) {
                    report.unknown(what, word, known.iter().copied());
                }
            }
        }
    };
    for (_, row) in spec.instructions.values().flatten() {
        among(&row.without, "form or encoding", &ways);
        among(&row.bare, "form", &forms);
        among(&row.manual_only, "form or modifier", &attestable);
        for shared in row.shares.iter().filter(|shared| !row.name.values().any(|name| name == *shared)) {
            report.error(shared.span, format!("`{shared}` is not in the row's `name`"));
        }
    }
    for encoding in spec.encodings.values() {
        among(&encoding.with, "operand", &operands);
        among(&encoding.without, "modifier", &modifiers);
        encoding.operands.values().for_each(|place| among(&place.list, "field", &fields));
    }
    for (name, signature) in &spec.signatures {
        among(&signature.without, "form, encoding or modifier", &droppable);
        edits_of_inherited(spec, name, signature, report);
    }
}

/// Reports `+name` or `-name` on a list that a signature only inherits. Its own list replaces the inherited one, so the
/// edit would silently apply to an empty list.
fn edits_of_inherited(spec: &Spec, name: &Word, signature: &schema::Signature, report: &Report) {
    fn lists(it: &schema::Signature) -> [&PerGen<Words>; 11] {
        let schema::Signature { modifiers, needs, forbids, without, rules, requires, uses, defs, flags, .. } = it;
        [modifiers, needs, forbids, without, rules, requires, uses, defs, flags, &it.counters, &it.effects]
    }
    for (index, list) in
        lists(signature).into_iter().enumerate().filter(|(_, list)| spec.history.edits_of_nothing.contains(&list.span))
    {
        let ancestors = std::iter::successors(Some(signature), |it| spec.signatures.get(it.like.as_ref()?));
        let mut inherited = ancestors.skip(1).take(spec.signatures.len()).map(|it| lists(it)[index]);
        if let Some(inherited) = inherited.find(|list| list.is_given()) {
            let problem = Problem::new(list.span, format!("`{name}` has no list of its own to edit"));
            report.add(problem.related(inherited.span, "it inherits this one").help("write the whole list"));
        }
    }
}
