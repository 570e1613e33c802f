//! Resolves syntaxes, the parts that are packed into their values, and the symbols that name those values.

use super::{
    Context, Generation, Requirement,
    vocabulary::{STYLES, SWIZZLE_MODES},
};
use crate::{
    load::{self, Word, schema, version1},
    order::sort_by_key,
};

pub struct Syntax<'s> {
    pub name: &'s Word,
    pub entry: &'s schema::Syntax,
    pub style: &'static str,
    pub parts: Vec<Part<'s>>,
}

impl Syntax<'_> {
    /// Whether generations may pack the syntax's parts, or number its symbols, differently.
    pub fn has_dialects(&self) -> bool {
        !self.parts.is_empty() && self.style != "version"
    }

    /// Whether only values with a name are legal.
    pub fn needs_symbol(&self) -> bool {
        matches!(self.style, "symbol" | "dim" | "symbol_or_number" | "hint" | "choice")
    }

    /// The name of the method that sets one of its parts.
    pub fn method<'p>(&self, part: &'p Part) -> &'p str {
        part.entry.name.strip_prefix(&format!("{}_", self.name)).unwrap_or(&part.entry.name)
    }
}

pub struct Part<'s> {
    pub entry: &'s schema::Part,
    pub requires: Requirement,
    /// The part's pieces on each generation, each as its lowest bit and its width.
    pub layouts: Vec<Vec<(u8, u8)>>,
    /// The part's lowest bit and width in the portable packing, which is independent of any generation.
    pub portable: (u8, u8),
}

/// A named value. Its number and its spelling may differ by generation.
pub struct Symbol {
    pub key: Word,
    /// 0 if the spec defines the symbol, 1 if the first overlay does, and so on.
    pub layer: usize,
    pub rust: Option<Word>,
    pub spellings: Vec<Spelling>,
    pub detail: Detail,
}

impl Symbol {
    /// Returns the key up to any colon, such as `mul` for `mul:2`.
    pub fn keyword(&self) -> &str {
        self.key.split_once(':').map_or(&self.key, |(keyword, _)| keyword)
    }
}

#[derive(PartialEq)]
pub struct Spelling {
    pub text: String,
    pub number: u16,
    pub requires: Requirement,
    pub is_printed: bool,
    pub generations: Vec<usize>,
}

/// Extra data that some syntax styles need about a symbol. It refers to other symbols by their numbers.
#[derive(Clone)]
pub enum Detail {
    None,
    Operation {
        messages: Vec<u16>,
        stream: bool,
    },
    Dim {
        coordinates: u8,
        gradients: u8,
        msaa: bool,
    },
    Split {
        data: u16,
        numeric: u16,
    },
    Scopes(Vec<u16>),
    Argument {
        min: u8,
        max: u8,
        wide: bool,
    },
    Lanes(u8),
    /// A mode, and the fields of its arguments, each as its lowest bit and its width.
    Swizzle(&'static str, Vec<(u8, u8)>),
}

type Tables<'s> = Vec<(&'s Word, Vec<Symbol>)>;

/// The runtime stores a symbol's index in one byte.
const MAX_SYMBOLS: usize = 255;

pub(super) fn symbol_tables<'s>(cx: Context<'s>, generations: &[Generation]) -> Tables<'s> {
    let mut tables: Tables = Vec::new();
    for (name, entries) in &cx.spec.symbols {
        let mut symbols: Vec<_> = entries.iter().flat_map(|(key, entry)| run(cx, key, entry, generations)).collect();
        sort_by_key(&mut symbols, |symbol| symbol.spellings.first().map(|spelling| spelling.number));
        if symbols.len() > MAX_SYMBOLS {
            cx.report.error(name.span, format!("a table may have at most {MAX_SYMBOLS} symbols"));
        }
        tables.push((name, symbols));
    }
    for table in 0..tables.len() {
        for index in 0..tables[table].1.len() {
            let entry = cx.spec.symbols[tables[table].0].get_key_value(&tables[table].1[index].key);
            tables[table].1[index].detail =
                entry.and_then(|(key, entry)| detail(cx, key, entry, &tables)).unwrap_or(Detail::None);
        }
    }
    tables
}

/// Returns the symbols of one entry. There are several if it has a `count`.
fn run(cx: Context, key: &Word, entry: &schema::Symbol, generations: &[Generation]) -> Vec<Symbol> {
    let symbol = |step: u8| {
        let suffix = if entry.count.is_given() { step.to_string() } else { String::new() };
        let mut spellings: Vec<Spelling> = Vec::new();
        for generation in generations {
            let on = &generation.lineage;
            let Some(value) = entry.value.at(on).filter(|_| step < *entry.count.at(on).unwrap_or(&1)) else { continue };
            for (index, text) in
                [entry.name.at(on).unwrap_or(key)].into_iter().chain(entry.aliases.words(on)).enumerate()
            {
                let (text, number) = (format!("{text}{suffix}"), value.saturating_add(step.into()));
                let (requires, is_printed) = (cx.requirement(entry.requires.words(on)), index == 0);
                let same = |it: &&mut Spelling| {
                    (&it.text, it.number, &it.requires, it.is_printed) == (&text, number, &requires, is_printed)
                };
                match spellings.iter_mut().find(same) {
                    Some(spelling) => spelling.generations.push(generation.index),
                    None => spellings.push(Spelling {
                        text,
                        number,
                        requires,
                        is_printed,
                        generations: vec![generation.index],
                    }),
                }
            }
        }
        let key = Word { text: format!("{key}{suffix}"), span: key.span };
        Symbol { layer: cx.origin(&key).layer, key, rust: entry.rust.clone(), spellings, detail: Detail::None }
    };
    (0..entry.count.values().copied().max().unwrap_or(1)).map(symbol).collect()
}

fn detail(cx: Context, key: &Word, entry: &schema::Symbol, tables: &Tables) -> Option<Detail> {
    let number = |word: &Word| {
        let Some(found) = tables.iter().flat_map(|(_, symbols)| symbols).find(|symbol| symbol.key == *word) else {
            cx.report.unknown("symbol", word, cx.spec.symbols.values().flat_map(load::names));
            return None;
        };
        let number = found.spellings.first().map(|spelling| spelling.number).filter(|number| *number < 32);
        number.or_else(|| cx.fail(word, "only a symbol whose value is below 32 can be named here"))
    };
    let numbers = |words: &[Word]| words.iter().map(number).collect::<Option<Vec<_>>>();
    if let Some(messages) = &entry.of {
        Some(Detail::Operation { messages: numbers(messages)?, stream: entry.stream })
    } else if let Some(coordinates) = entry.coordinates {
        Some(Detail::Dim { coordinates, gradients: entry.gradients, msaa: entry.msaa })
    } else if let Some(split) = &entry.split {
        let [data, numeric] = numbers(split)?[..] else {
            cx.report.error(key.span, "expected a data format and a numeric format");
            return None;
        };
        Some(Detail::Split { data, numeric })
    } else if let Some(scopes) = &entry.scopes {
        numbers(scopes).map(Detail::Scopes)
    } else if let Some(argument) = &entry.argument {
        let bounds = argument.split_once("..").and_then(|(min, max)| Some((min.parse().ok()?, max.parse().ok()?)));
        let (min, max) = bounds.or_else(|| cx.fail(argument, "expected a range such as `1..15`"))?;
        Some(Detail::Argument { min, max, wide: entry.wide })
    } else if let Some(mode) = &entry.mode {
        swizzle(cx, cx.word(&SWIZZLE_MODES, mode)?, entry.fields.as_ref())
    } else {
        entry.lanes.map(Detail::Lanes)
    }
}

fn swizzle(cx: Context, mode: &'static str, written: Option<&Word>) -> Option<Detail> {
    let usual = version1::swizzle_fields(mode);
    let Some(written) = written else { return Some(Detail::Swizzle(mode, usual.to_vec())) };
    let fields = cx.bit_ranges(written.words(), 16)?;
    if fields.len() != usual.len() || fields.iter().zip(usual).any(|(field, usual)| field.1 != usual.1) {
        let widths: Vec<_> = usual.iter().map(|(_, width)| width.to_string()).collect();
        return cx.fail(written, format!("the fields of `{mode}` must have these widths: {}", widths.join(", ")));
    }
    Some(Detail::Swizzle(mode, fields))
}

pub(super) fn syntaxes<'s>(cx: Context<'s>, generations: &[Generation], tables: &Tables) -> Vec<Syntax<'s>> {
    let syntax = |(name, entry): (&'s Word, &'s schema::Syntax)| {
        cx.need((!entry.style.is_empty()).then_some(()), name, "style")?;
        for table in entry.symbols.iter().chain(entry.parts.iter().flat_map(|part| &part.symbols)) {
            cx.find(&cx.spec.symbols, "table of symbols", table)?;
        }
        let mut next = 0;
        let parts = entry.parts.iter().map(|part| self::part(cx, name, part, generations, tables, &mut next));
        Some(Syntax { name, entry, style: cx.word(&STYLES, &entry.style)?, parts: parts.collect::<Option<_>>()? })
    };
    cx.spec.syntaxes.iter().filter_map(syntax).collect()
}

fn part<'s>(
    cx: Context<'s>,
    syntax: &Word,
    entry: &'s schema::Part,
    generations: &[Generation],
    tables: &Tables,
    next: &mut u8,
) -> Option<Part<'s>> {
    let pieces = |generation: &Generation| match entry.bits.at(&generation.lineage) {
        Some(bits) if bits.words().count() > 2 => cx.fail(bits, "a part may have at most two pieces"),
        Some(bits) => cx.bit_ranges(bits.words(), 16),
        None => Some(Vec::new()),
    };
    let layouts: Vec<_> = generations.iter().map(pieces).collect::<Option<_>>()?;
    let width = match tables.iter().find(|(name, _)| Some(*name) == entry.symbols.as_ref()) {
        Some((_, symbols)) => (usize::BITS - symbols.len().leading_zeros()) as u8,
        // The extra bit leaves room for a value that means "the maximum on whichever generation encodes it".
        None => layouts.iter().map(|pieces| pieces.iter().map(|(_, width)| width).sum::<u8>()).max().unwrap_or(0) + 1,
    };
    let portable = (*next, width);
    *next += width;
    if *next > 24 {
        return cx.fail(syntax, "the parts need more than 24 bits together");
    }
    Some(Part { entry, requires: cx.requirement(&entry.requires), layouts, portable })
}
