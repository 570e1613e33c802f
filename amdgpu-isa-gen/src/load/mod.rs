//! Reads the spec's TOML into entries, with overlays merged in.

mod per_gen;
mod read;
pub mod schema;
mod sources;
mod table;
mod word;

use std::collections::HashMap;

pub use per_gen::PerGen;
use read::{Node, Read, Reader};
pub use sources::{Source, Sources, Span, read_folder};
pub use table::Table;
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};
pub use word::{Constant, Word, Words};

use crate::{
    Errors,
    report::{Problem, Report},
};

/// The newest format that this generator reads.
const VERSION: u32 = 1;

/// The runtime keeps a set of generations in 32 bits.
const MAX_GENERATIONS: usize = 32;

macro_rules! sections {
    ($($(#[$about:meta])* $name:ident: $type:ty,)*) => {
        #[derive(Default)]
        pub struct Spec {
            $($(#[$about])* pub $name: Table<$type>,)*
            /// Every string and free key, even one that an overlay replaced, with the key that it was under.
            pub mentions: Vec<(&'static str, String)>,
        }

        impl Spec {
            fn sections(&mut self) -> Vec<(&'static str, &mut dyn Read)> {
                vec![$((stringify!($name), &mut self.$name)),*]
            }
        }
    };
}

sections! {
    generations: schema::Generation,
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
    symbols: Table<schema::Symbol>,
    formats: schema::Format,
    forms: schema::Form,
    flags: Word,
    counters: schema::Counter,
    waits: schema::Wait,
    abi: schema::AbiValue,
    descriptor: schema::DescriptorField,
    inputs: schema::Input,
    hidden_arguments: schema::HiddenArgument,
    families: schema::Family,
    encodings: schema::Encoding,
    signatures: schema::Signature,
    /// By family.
    instructions: Table<schema::Instruction>,
}

pub fn names<T>(table: &Table<T>) -> impl Iterator<Item = &str> {
    table.keys().map(|name| name.text.as_str())
}

/// Fails only if a file cannot be read at all, since all that refers to it would then seem wrong too.
pub fn load(sources: &Sources, report: &Report) -> Result<Spec, Errors> {
    let first = sources.files.first().ok_or_else(|| Errors::plain("the spec has no files"))?;
    let mut reader = Reader { report, file: first, lineages: Vec::new(), key: "", mentions: Vec::new() };
    let mut documents = Vec::new();
    for file in &sources.files {
        reader.file = file;
        documents.extend(parse(file, &mut reader).map(|document| (file, document)));
    }
    report.check()?;

    let mut spec = Spec::default();
    // Any value may name generations, so they go first.
    for (file, document) in &documents {
        reader.file = file;
        if let Some(node) = document.get_ref().get("generations") {
            spec.generations.read(node, &mut reader);
        }
    }
    if let Some(extra) = spec.generations.keys().nth(MAX_GENERATIONS) {
        report.error(extra.span, format!("there may be at most {MAX_GENERATIONS} generations"));
    } else if spec.generations.len() == 0 {
        let problem = Problem::new(Span::default(), "the spec has no `[generations]`");
        report.add(problem.help("an overlay goes after the spec that it corrects"));
    }
    report.check()?;
    reader.lineages = spec.generations.keys().map(|name| lineage(&spec, name)).collect();

    let (mut sections, mut defined) = (spec.sections(), HashMap::new());
    for (file, document) in &documents {
        reader.file = file;
        for (name, node) in reader.table(document).unwrap_or_default() {
            match sections.iter_mut().find(|(known, _)| *known == name.text) {
                Some(("generations", _)) => {}
                Some((_, section)) => _ = section.read(node, &mut reader),
                None if name.text == "version" => continue,
                None => report.unknown("section", &name, sections.iter().map(|(known, _)| *known)),
            }
            let depth = if matches!(&*name, "symbols" | "instructions") { 2 } else { 1 };
            note_entries(&format!("{name}\n{}", file.layer), node, depth, &reader, &mut defined);
        }
    }
    spec.mentions = reader.mentions;
    Ok(spec)
}

fn parse<'s>(file: &'s Source, reader: &mut Reader) -> Option<Node<'s>> {
    let (document, errors) = DeTable::parse_recoverable(&file.text);
    let document = Spanned::new(document.span(), DeValue::Table(document.into_inner()));
    let mut version = 0;
    match document.get_ref().get("version") {
        None if errors.is_empty() => {
            reader.report.error(reader.span(0..0), format!("the file must start with `version = {VERSION}`"));
        }
        Some(node) if version.read(node, reader) && !(1..=VERSION).contains(&version) => {
            let message = format!("the file is in format {version}, and this amdgpu-isa reads format {VERSION}");
            let problem = Problem::new(reader.span(node.span()), message);
            reader.report.add(if version == 0 { problem } else { problem.help("use a newer amdgpu-isa") });
            return None;
        }
        _ => {}
    }
    // After a mistake in the syntax, the parser's further complaints about the file are guesses.
    if let Some(error) = errors.iter().min_by_key(|error| error.span().map_or(usize::MAX, |span| span.start)) {
        reader.report.error(reader.span(error.span().unwrap_or(0..0)), error.message());
    }
    Some(document)
}

/// A cycle is cut short here, and `resolve` reports it.
fn lineage(spec: &Spec, name: &Word) -> Vec<String> {
    let ancestors = std::iter::successors(Some(name), |name| spec.generations.get(name)?.parent.as_ref());
    ancestors.take(MAX_GENERATIONS).map(|name| name.text.clone()).collect()
}

/// Refuses an entry that one layer has twice, and tells the report where the rows are.
fn note_entries(path: &str, node: &Node, depth: u8, reader: &Reader, defined: &mut HashMap<String, Span>) {
    for (key, entry) in node.get_ref().as_table().into_iter().flatten() {
        let (name, span) = (key.get_ref(), reader.span(key.span()));
        let path = format!("{path}\n{name}");
        if depth > 1 {
            note_entries(&path, entry, depth - 1, reader, defined);
            continue;
        }
        if path.starts_with("instructions\n") {
            reader.report.note_row(reader.span(key.span().start..end(entry)));
        }
        if let Some(earlier) = defined.insert(path, span) {
            reader.report.conflict(span, format!("`{name}` is defined twice"), earlier, "first defined here");
        }
    }
}

/// The span of a `[table]` is only its heading.
fn end(node: &Node) -> usize {
    let mut last = node.span().end;
    if let DeValue::Table(table) = node.get_ref() {
        for (_, value) in table {
            last = last.max(end(value));
        }
    }
    last
}
