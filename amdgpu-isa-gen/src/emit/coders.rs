//! Emits an encoder and a decoder for each encoding. They use the raw formats' `#[bitfield]` structs.

use std::fmt::Write;

use super::{code::Code, labels::Labels};
use crate::{
    case::{camel_text, upper_text},
    lower::encodings::{Encoding, Step, locate},
    resolve::{Field, Isa, Layout, Run},
};

/// The Rust names of each encoding: the suffix of its functions, and its variant of `Encoding`.
pub struct Names(pub Vec<(String, String)>);

impl Names {
    pub fn new(labels: Labels) -> Self {
        let mut names: Vec<(String, String)> = Vec::new();
        for index in 0..labels.lowered.encodings.all.len() {
            let mut label = labels.encoding(index);
            while names.iter().any(|(_, variant)| *variant == camel_text(&label)) {
                label += "_again";
            }
            names.push((upper_text(&label).to_ascii_lowercase(), camel_text(&label)));
        }
        Self(names)
    }
}

pub fn encoders(labels: Labels, names: &Names) -> Code {
    let (isa, encodings) = (labels.isa, &labels.lowered.encodings);
    let mut text = String::new();
    for (encoding, (name, _)) in encodings.all.iter().zip(&names.0) {
        _ = writeln!(
            text,
            "{}#[inline(never)]\nconst fn encode_{name}(encoder: &mut Encoder) -> Option<Words> {{",
            about(isa, encoding)
        );
        _ = writeln!(text, "{}}}\n", encoder_body(isa, encoding));
    }

    let family_names: Vec<_> = encodings.families.iter().map(|family| labels.list(family.list)).collect();
    for (family, label) in encodings.families.iter().zip(&family_names) {
        let name = format!("encode_like_{}", upper_text(label).to_ascii_lowercase());
        text += &search(&name, &mut family.encodings.iter().map(|&index| &names.0[index]));
    }
    text += &search("encode_in_any", &mut names.0.iter());

    text += "/// With a constant family, this is a direct call, and the others are not linked.\n#[inline(always)]\n";
    text +=
        "pub(super) const fn encode_in_family(family: Family, request: &Request) -> Outcome {\n    match family {\n";
    _ = writeln!(text, "        Family::None => encode_in_none(request),");
    for label in &family_names {
        let (variant, name) = (camel_text(label), upper_text(label).to_ascii_lowercase());
        _ = writeln!(text, "        Family::Like{variant} => encode_like_{name}(request),");
    }
    text += "    }\n}\n\n";
    Code(text + &search("encode_in_none", &mut [].iter()))
}

/// Emits a function that tries each shape of a request. All those shapes must use one of `encodings`.
fn search(name: &str, encodings: &mut dyn Iterator<Item = &(String, String)>) -> String {
    let mut text = format!(
        "#[inline(never)]\npub(super) const fn {name}(request: &Request) -> Outcome {{\n    \
         let mut search = Search::new(request);\n    \
         while let Some(encoder) = search.next_encoder() {{\n        \
         let words = match encoder.encoding() {{\n"
    );
    for (name, variant) in encodings {
        _ = writeln!(text, "            Encoding::{variant} => encode_{name}(encoder),");
    }
    text + "            _ => None,\n        };\n        search.finish(words);\n    }\n    search.outcome()\n}\n\n"
}

pub fn decoders(labels: Labels, names: &Names) -> Code {
    let (isa, encodings) = (labels.isa, &labels.lowered.encodings);
    let mut text = String::new();
    for (encoding, (name, _)) in encodings.all.iter().zip(&names.0) {
        let signature = format!("const fn decode_{name}(decoder: &mut Decoder, words: &Words) -> Option<()>");
        _ = writeln!(text, "{}{signature} {{\n{}}}\n", about(isa, encoding), decoder_body(isa, encoding));
    }
    text += "pub(super) const fn decode_in(encoding: Encoding, decoder: &mut Decoder, words: &Words) -> Option<()> {\n";
    text += "    match encoding {\n";
    for (name, variant) in &names.0 {
        _ = writeln!(text, "        Encoding::{variant} => decode_{name}(decoder, words),");
    }
    Code(text + "        Encoding::None => None,\n    }\n}\n")
}

fn about(isa: &Isa, encoding: &Encoding) -> String {
    let having = isa.generations.iter().filter(|it| encoding.generations >> it.index & 1 != 0);
    let generations: Vec<&str> = having.map(|generation| &**generation.name).collect();
    let formats: Vec<_> = encoding.formats.iter().map(|(layout, _)| upper_text(layout.name)).collect();
    let mut text = format!("/// {} on {}, for:\n", formats.join(" and "), generations.join(", "));
    for way in &encoding.ways {
        _ = writeln!(text, "/// - `{}`", way.split_whitespace().collect::<Vec<_>>().join(" "));
    }
    text
}

/// Gives local variables unique names, because the spec may use one name for an operand, a modifier and a format.
struct Locals(Vec<String>);

impl Locals {
    fn add(&mut self, name: &str, kind: &str) -> String {
        let mut name = name.to_ascii_lowercase();
        while self.0.contains(&name) {
            name = format!("{name}_{kind}");
        }
        self.0.push(name.clone());
        name
    }
}

/// Returns each field of a step, with the name of the `OperandBits` method that returns its value.
fn parts<'i>(step: &Step<'i>) -> impl Iterator<Item = (&'static str, &'i Field)> {
    let code = (!step.field.runs.is_empty()).then_some(("code", step.field));
    code.into_iter().chain(step.bits.iter().map(|(key, bit)| (*key, bit)))
}

fn encoder_body(isa: &Isa, encoding: &Encoding) -> String {
    let (mut text, mut locals) = (String::new(), Locals(vec!["encoder".into(), "op".into()]));
    let mut values: Vec<(String, &Field)> = Vec::new();
    if !encoding.op.runs.is_empty() {
        text += "    let op = encoder.op();\n";
        values.push(("op".into(), &encoding.op));
    }
    for step in &encoding.modifiers {
        let call = format!("encoder.modifier(Modifier::{})", camel_text(step.name));
        if step.places_nothing() {
            _ = writeln!(text, "    {call};");
        } else {
            let local = locals.add(step.name, "modifier");
            _ = writeln!(text, "    let {local} = {call};");
            values.push((local, step.field));
        }
    }
    for step in &encoding.operands {
        let call = format!("some!(encoder.operand(OperandName::{}))", camel_text(step.name));
        if step.places_nothing() {
            _ = writeln!(text, "    {call};");
            continue;
        }
        let local = locals.add(step.name, "operand");
        _ = writeln!(text, "    let {local} = {call};");
        values.extend(parts(step).map(|(method, field)| (format!("{local}.{method}()"), field)));
        values.extend((1..).zip(step.list).map(|(entry, field)| (format!("encoder.list_entry({entry})"), field)));
    }
    text += "    Some(Words::ZERO";
    for &(layout, word) in &encoding.formats {
        _ = write!(text, "\n        .with({word}, {}::new()", path(isa, layout));
        text += &setters(isa, layout, word, &values);
        text += "\n            .into_bits() as u128)";
    }
    text + ")\n"
}

fn path(isa: &Isa, layout: &Layout) -> String {
    format!("raw::{}::{}", isa.generations[layout.generation].name, camel_text(layout.name))
}

/// Emits a setter call for each piece of the format's fields. Its argument ORs the values that have bits in that piece.
fn setters(isa: &Isa, layout: &Layout, word: u8, values: &[(String, &Field)]) -> String {
    let mut text = String::new();
    for (field, (_, pieces)) in layout.fields.iter().enumerate() {
        for (piece, &(_, width)) in pieces.iter().enumerate() {
            let is_here = |run: &&Run| is_in(isa, run, layout, word) && (run.origin.1, run.origin.2) == (field, piece);
            let terms = values.iter().flat_map(|(value, field)| {
                field.runs.iter().filter(is_here).map(move |run| moved(value, run.from, run.width, locate(isa, run).1))
            });
            let terms: Vec<_> = terms.collect();
            if !terms.is_empty() {
                let cast = if width == 1 { "!= 0".into() } else { format!("as u{}", width.next_power_of_two().max(8)) };
                _ = write!(
                    text,
                    "\n            .with_{}(({}) {cast})",
                    layout.piece_name(field, piece),
                    terms.join(" | ")
                );
            }
        }
    }
    text
}

/// Whether the run lies in the format that starts at `word`. Formats are compared by name, because generations share
/// identical ones.
fn is_in(isa: &Isa, run: &Run, layout: &Layout, word: u8) -> bool {
    isa.layouts[run.origin.0].name == layout.name && locate(isa, run).0 == word
}

/// Emits an expression that moves `width` bits of a value from bit `from` to bit `to`.
fn moved(value: &str, from: u8, width: u8, to: u8) -> String {
    let (shifted, mask) = (if from == 0 { value.into() } else { format!("{value} >> {from}") }, (1u64 << width) - 1);
    let masked = if mask < 10 { format!("{shifted} & {mask}") } else { format!("{shifted} & {mask:#x}") };
    if to == 0 { masked } else { format!("({masked}) << {to}") }
}

fn decoder_body(isa: &Isa, encoding: &Encoding) -> String {
    let (mut text, mut locals) = (String::new(), Locals(vec!["decoder".into(), "words".into()]));
    let mut formats = Vec::new();
    for &(layout, word) in &encoding.formats {
        let (local, storage) = (locals.add(layout.name, "next"), (layout.size * 8).next_power_of_two());
        _ = writeln!(text, "    let {local} = {}::from_bits(words.from({word}) as u{storage});", path(isa, layout));
        formats.push((layout, word, local));
    }
    let read = |field: &Field| {
        let terms = field.runs.iter().filter_map(|run| {
            let (layout, _, local) = formats.iter().find(|(layout, word, _)| is_in(isa, run, layout, *word))?;
            let (_, field, piece) = run.origin;
            let value = format!("{local}.{}() as u64", layout.piece_name(field, piece));
            Some(match (run.width == layout.fields[field].1[piece].1, run.from) {
                (true, 0) => value,
                (true, from) => format!("({value}) << {from}"),
                (false, from) => moved(&format!("({value})"), locate(isa, run).1, run.width, from),
            })
        });
        Some(terms.collect::<Vec<_>>().join(" | ")).filter(|sum| !sum.is_empty()).unwrap_or("0".into())
    };
    for step in &encoding.modifiers {
        _ = writeln!(text, "    some!(decoder.modifier(Modifier::{}, {}));", camel_text(step.name), read(step.field));
    }
    for step in &encoding.operands {
        for (entry, field) in (1..).zip(step.list) {
            _ = writeln!(text, "    decoder.list_entry({entry}, {});", read(field));
        }
        let mut bits = format!("OperandBits::new({})", read(step.field));
        for (key, bit) in &step.bits {
            _ = write!(bits, "\n        .with_{key}({})", read(bit));
        }
        _ = writeln!(text, "    some!(decoder.operand(OperandName::{}, {bits}));", camel_text(step.name));
    }
    text + "    Some(())\n"
}
