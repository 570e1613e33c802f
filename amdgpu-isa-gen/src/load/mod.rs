//! Reads the spec's TOML into entries: it parses each file, merges them, and deserializes each entry.

mod defaults;
mod document;
mod entry;
mod merge;
mod per_gen;
mod renames;
pub mod schema;
mod table;
mod value;
pub mod version1;

use document::{Mentions, is_generation, word};
use entry::{entries, groups};
use merge::{History, Merger};
pub use per_gen::PerGen;
pub use table::Table;
use toml::de::DeTable;

use crate::{
    errors::Errors,
    report::{Problem, Report},
    sources::Sources,
};
pub use crate::{
    sources::{Source, Span},
    word::{Constant, Word, Words},
};

/// The runtime stores a set of generations as a 32-bit mask.
const MAX_GENERATIONS: usize = 32;

macro_rules! sections {
    ($($name:ident: $type:ty,)* ; $($(#[$about:meta])* $grouped:ident: $member:ty,)*) => {
        pub struct Spec {
            pub generations: Table<schema::Generation>,
            $(pub $name: Table<$type>,)*
            $($(#[$about])* pub $grouped: Table<Table<$member>>,)*
            /// Every string and key with its enclosing key, including those that an overlay replaced.
            pub mentions: Mentions,
            pub history: History,
        }

        const SECTIONS: &[&str] = &["generations", $(stringify!($name),)* $(stringify!($grouped),)*];

        impl Spec {
            fn read(generations: Table<schema::Generation>, mentions: Mentions, mut from: Documents) -> Self {
                let report = from.merger.report;
                Self {
                    generations,
                    $($name: entries(from.section(stringify!($name), 1), report),)*
                    $($grouped: groups(from.section(stringify!($grouped), 2), report),)*
                    mentions,
                    history: from.finish(),
                }
            }
        }
    };
}

sections! {
    features: Word,
    chips: schema::Chip,
    registers: schema::Register,
    selectors: u16,
    floats: schema::Float,
    classes: Words,
    operands: schema::Operand,
    types: schema::Type,
    modifiers: schema::Modifier,
    syntaxes: schema::Syntax,
    formats: schema::Format,
    forms: schema::Form,
    flags: Word,
    counters: schema::Counter,
    waits: schema::Wait,
    abi: schema::AbiValue,
    descriptor: schema::DescriptorField,
    inputs: schema::Input,
    hidden_arguments: schema::HiddenArgument,
    meanings: schema::Meaning,
    equivalents: schema::Equivalents,
    families: schema::Family,
    encodings: schema::Encoding,
    signatures: schema::Signature,
    rules: schema::Rule,
    groups: schema::sequences::Group,
    passes: schema::sequences::Passes,
    banks: schema::sequences::Banks,
    states: schema::sequences::State,
    queues: schema::sequences::Queue,
    wait_modifiers: PerGen<Word>,
    hazards: schema::sequences::Hazard,
    idioms: schema::idioms::Idiom,
    policies: PerGen<Word>,
    counterparts: schema::idioms::Counterpart,
    ;
    /// The symbols, grouped by table.
    symbols: schema::Symbol,
    /// The rows, grouped by family.
    instructions: schema::Instruction,
}

pub fn names<T>(table: &Table<T>) -> impl Iterator<Item = &str> {
    table.keys().map(|name| name.text.as_str())
}

/// Loads the spec, and adds any mistakes to `report`. It fails only if a file or the generations cannot be read, since
/// every reference to them would then cause another error.
pub fn load(sources: &Sources, report: &Report) -> Result<Spec, Errors> {
    if sources.files.is_empty() {
        return Err(Errors::plain("the spec has no files"));
    }
    let mut mentions = Mentions::new();
    let mut merger = Merger::new(report);
    let parsed = sources.files.iter().map(|file| {
        let (version, sections) = document::parse(file, report, &mut mentions)?;
        merger.history.versions.push((file.start, version));
        Some((file.layer, sections))
    });
    let parsed: Vec<_> = parsed.collect();
    if parsed.iter().any(Option::is_none) {
        report.check()?;
    }
    let mut documents = Documents { files: parsed.into_iter().flatten().collect(), merger };

    // Any value may vary by generation, so the generations are read first.
    let errors = report.errors();
    let generations: Table<schema::Generation> = entries(documents.section("generations", 1), report);
    check_generations(&generations, report);
    if report.errors() > errors {
        report.check()?;
    }
    for name in generations.keys() {
        // The length limit ends a cycle of parents, which `resolve` reports later.
        let lineage = std::iter::successors(Some(name), |name| generations.get(name)?.parent.as_ref());
        let lineage = lineage.take(MAX_GENERATIONS).map(|name| name.text.clone()).collect();
        documents.merger.lineages.insert(name.text.clone(), lineage);
    }
    Ok(Spec::read(generations, mentions, documents))
}

fn check_generations(generations: &Table<schema::Generation>, report: &Report) {
    if let Some(extra) = generations.keys().nth(MAX_GENERATIONS) {
        report.error(extra.span, format!("there may be at most {MAX_GENERATIONS} generations"));
    } else if generations.len() == 0 {
        let problem = Problem::new(Span::default(), "the spec has no `[generations]`");
        report.add(problem.help("an overlay goes after the spec that it corrects"));
    }
    for name in generations.keys().filter(|name| !is_generation(name)) {
        report.error(name.span, "a generation's name must start with `gfx` and a digit");
    }
}

struct Documents<'s> {
    /// Each file's layer, and its sections that have not been merged yet.
    files: Vec<(usize, DeTable<'s>)>,
    merger: Merger<'s>,
}

impl<'s> Documents<'s> {
    /// Removes a section from every file, and merges the copies. The section's entries are `depth` levels down.
    fn section(&mut self, name: &str, depth: u8) -> DeTable<'s> {
        let mut merged = DeTable::new();
        for (layer, sections) in &mut self.files {
            if let Some(section) = sections.remove(name) {
                self.merger.entries(&mut merged, &format!("{layer}\n{name}"), section, depth);
            }
        }
        merged
    }

    fn finish(self) -> History {
        for name in self.files.iter().flat_map(|(_, sections)| sections.keys()) {
            self.merger.report.unknown("section", &word(name), SECTIONS.iter().copied());
        }
        self.merger.history
    }
}
