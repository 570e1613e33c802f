//! Finds entries that no target can have because something is missing, such as a key, a field or a chip.

use std::collections::{BTreeSet, HashSet};

use super::refuse_from_format2;
use crate::{
    load::{PerGen, Word},
    report::{Problem, Report},
    resolve::{Isa, MAX_DEPTH},
};

pub fn check(isa: &Isa, report: &Report) {
    generations(isa, report);
    modifiers(isa, report);
    keys(isa, report);
    requirements(isa, report);
}

/// Whether it is an error for the entry to be unused. An overlay cannot delete the spec's entries, so it is allowed to
/// leave them unused.
fn must_have_use(isa: &Isa, report: &Report, name: &Word) -> bool {
    let sources = report.sources();
    let is_from_overlay = sources.locate(isa.spec.history.origin(name.span)).0.layer > 0;
    is_from_overlay || sources.files.iter().all(|file| file.layer == 0)
}

/// Reports a generation unless it or a descendant has a chip. It may exist just to hold what its descendants share.
fn generations(isa: &Isa, report: &Report) {
    for generation in isa.generations.iter().filter(|it| must_have_use(isa, report, it.name)) {
        let name = generation.name;
        if !isa.chips.iter().any(|chip| isa.generations[chip.generation].lineage.contains(&&**name)) {
            let problem = Problem::new(name.span, format!("the generation `{name}` has no chip"));
            let help = format!("add an entry to `[chips]` with `generation = \"{name}\"`");
            refuse_from_format2(isa, report, problem.help(help).follow_on());
        }
    }
}

/// Returns the base modifier for one word of a list such as `clamp? op_sel[0,1] glc=sc0`.
fn base<'s>(isa: &Isa<'s>, word: &Word) -> Option<&'s str> {
    let entries = &isa.spec.modifiers;
    let first = entries.get_key_value(word.split(['?', '=', '[']).next()?);
    let chain = std::iter::successors(first, |(_, entry)| entries.get_key_value(entry.like.as_ref()?));
    // The length limit ends a cycle, which `resolve` reports.
    chain.take(MAX_DEPTH).last().map(|(name, _)| &**name)
}

fn modifiers(isa: &Isa, report: &Report) {
    let spec = isa.spec;
    let placed: HashSet<_> = isa.shape_lists.iter().flat_map(|it| &it.modifiers).map(|(name, ..)| *name).collect();
    let offers = spec.encodings.values().flat_map(|it| it.modifiers.values().flatten());
    let in_forms = spec.signatures.values().flat_map(|it| it.r#in.values()).map(|it| &it.modifiers);
    let requests =
        spec.signatures.values().map(|it| &it.modifiers).chain(in_forms).flat_map(|it| it.values().flatten());
    let (offers, requests): (Vec<_>, Vec<_>) = (offers.collect(), requests.collect());
    let is_complete = isa.generations.iter().all(|generation| generation.is_enabled);
    let names = isa.modifiers.iter().map(|modifier| modifier.name);
    for name in names.filter(|name| !placed.contains(&***name) && must_have_use(isa, report, name)) {
        let is_it = |word: &&&Word| base(isa, word) == Some(name);
        let mut fields = spec.formats.values().filter_map(|format| format.fields.get(name));
        let has_field = fields.any(|bits| bits.values().next().is_some())
            || offers.iter().filter(is_it).any(|offer| offer.contains('='));
        let (at, message, help) = match (offers.iter().find(is_it), requests.iter().find(is_it)) {
            // The `unused` check warns about this case.
            (None, None) => continue,
            (None, Some(request)) => (
                request,
                format!("no encoding has the modifier `{name}`"),
                format!("add `{name}?` to the `modifiers` of an encoding"),
            ),
            (Some(offer), _) if !has_field => (
                offer,
                format!("the modifier `{name}` has no field"),
                format!("add `{name}` to the `fields` of this encoding's format, or write `{name}=FIELD`"),
            ),
            // A generation that is not enabled in this build may have the modifier.
            _ if !is_complete => continue,
            (Some(offer), None) if offer.contains('?') => (
                offer,
                format!("no signature asks for the modifier `{name}`"),
                format!("add `{name}` to the `modifiers` of a signature, or leave out the `?`"),
            ),
            (Some(offer), _) => (
                offer,
                format!("no instruction has a field for the modifier `{name}`"),
                "its field must be in a format of this encoding, on a generation that has the instruction".into(),
            ),
        };
        let problem = Problem::new(at.span, message).related(name.span, "defined here").help(help);
        refuse_from_format2(isa, report, problem.follow_on());
    }
}

/// Reports missing keys. A key may be `false` on every generation, which retires the entry but keeps its Rust name.
fn keys(isa: &Isa, report: &Report) {
    let spec = isa.spec;
    let need = |name: &Word, is_given: bool, keys: &str| {
        if !is_given {
            refuse_from_format2(isa, report, Problem::new(name.span, format!("`{name}` needs {keys}")).follow_on());
        }
    };
    spec.registers.iter().for_each(|(name, it)| need(name, it.code.is_given(), "`code`"));
    spec.formats.iter().for_each(|(name, it)| need(name, it.size.is_given(), "`size`"));
    spec.counters.iter().for_each(|(name, it)| need(name, it.counted_by.is_given(), "`counted_by`"));
    spec.descriptor.iter().for_each(|(name, it)| need(name, it.bits.is_given(), "`bits`"));
    spec.hidden_arguments.iter().for_each(|(name, it)| need(name, it.size > 0, "a `size` above 0"));
    for (name, wait) in &spec.waits {
        need(name, wait.syntax.is_some() || wait.counters.len() > 0, "`counters` or `syntax`");
    }
    for (name, entry) in &spec.abi {
        let is_given =
            entry.value.is_given() || entry.instruction.is_given() || entry.with.values().any(PerGen::is_given);
        need(name, is_given, "`value`, `with` or `instruction`");
    }
    for syntax in &isa.syntaxes {
        need(syntax.name, !syntax.needs_symbol() || syntax.entry.symbols.is_some(), "`symbols`");
        for part in syntax.parts.iter().filter(|part| !part.entry.bits.is_given()) {
            need(if part.entry.name.is_empty() { syntax.name } else { &part.entry.name }, false, "`bits`");
        }
    }
}

/// Reports requirements that include both `X` and `!X`. For an instruction, `encodings` reports that no chip has it.
fn requirements(isa: &Isa, report: &Report) {
    let spec = isa.spec;
    let mut lists = Vec::new();
    lists.extend(spec.registers.values().map(|it| &it.requires));
    lists.extend(spec.floats.values().map(|it| &it.requires));
    lists.extend(spec.forms.values().map(|it| &it.requires));
    lists.extend(spec.syntaxes.values().flat_map(|it| &it.parts).map(|it| &it.requires));
    lists.extend(spec.modifiers.values().flat_map(|it| it.requires.values()));
    lists.extend(spec.encodings.values().flat_map(|it| it.requires.values()));
    lists.extend(spec.symbols.values().flatten().flat_map(|(_, it)| it.requires.values()));
    lists.extend(spec.hazards.values().flat_map(|it| it.requires.values()));
    for list in lists {
        let words: BTreeSet<&Word> = list.iter().collect();
        for word in &words {
            if let Some(other) = word.strip_prefix('!').and_then(|name| words.get(&word.part(name))) {
                let message = format!("no target both has and lacks `{other}`");
                let problem = Problem::new(word.span.max(other.span), message);
                refuse_from_format2(isa, report, problem.related(word.span.min(other.span), "this says the opposite"));
            }
        }
    }
}
