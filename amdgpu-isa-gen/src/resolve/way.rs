//! Builds the ways to encode a family's instructions on one generation.
//!
//! A *way* is one item of a family's `encodings`, such as `vop1 + dpp8 + short_dpp8`. It combines entries of
//! `[encodings]`, its *parts*, into the layout of a whole instruction.

use std::{
    cell::{OnceCell, RefCell},
    collections::HashMap,
};

use super::{
    Context, Field, Generation, Layout, ModifierPlace, Place, Set,
    place::place,
    signature::Declaration,
    vocabulary::{CLASSES, RULES},
};
use crate::load::{self, Constant, PerGen, Span, Table, Word, Words, schema};

const MAX_BYTES: u8 = 20;
const MAX_OP_BITS: u8 = 12;

pub(super) struct Way<'s, 'i> {
    pub generation: &'i Generation<'s>,
    /// The way as it is written in the family's `encodings`.
    pub written: &'s Word,
    pub parts: Vec<(&'s Word, &'s schema::Encoding)>,
    /// The way's formats, each with the bit at which it starts.
    pub layouts: Vec<(&'i Layout<'s>, u8)>,
    pub size: u8,
    pub form: &'s Word,
    pub op: Field,
    pub op_offset: u16,
    /// The widest literal, in bits.
    pub literal: u8,
    pub rules: Set,
    pub fixed: Vec<(Field, u64)>,
    pub usual: Vec<(Field, u64)>,
    pub filler: Vec<(Field, u64)>,
    pub ignored: Vec<Field>,
    pub modifiers: Vec<Offer<'s>>,
    pub places: HashMap<&'s str, Socket>,
    /// A cache for `place`, keyed by the text that declares the operand, which many signatures have in common.
    placed: RefCell<HashMap<String, Option<Place<'s>>>>,
}

/// A modifier that the way has a field for.
pub(super) struct Offer<'s> {
    pub name: Word,
    pub base: &'s str,
    pub is_optional: bool,
    pub field: Field,
    /// The cached place of the modifier, for signatures that neither pick some of its bits nor name a variant.
    pub plain: OnceCell<Option<ModifierPlace<'s>>>,
}

/// The fields and classes that a way provides for an operand, whatever the operand's type.
pub(super) struct Socket {
    pub field: Field,
    pub accepts: Set,
    /// Whether the encoding implies the operand with `only`, which overrides the signature's classes.
    pub is_implied: bool,
    /// The span of the operand's name, if it has neither `only` nor a `field` in any part.
    pub lacks_field: Option<Span>,
    pub hidden: bool,
    pub comma: bool,
    pub dwords: Option<u8>,
    pub list: Vec<Field>,
    /// The operand's single-bit fields, each with its key in the spec, such as `neg` or `half`.
    pub bits: Vec<(&'static str, Field)>,
}

impl<'s, 'i> Way<'s, 'i> {
    /// Returns `None` if the generation lacks one of the way's parts, formats or required fields.
    pub fn new(
        cx: Context<'s>,
        written: &'s Word,
        generation: &'i Generation<'s>,
        layouts: &'i [Layout<'s>],
    ) -> Option<Self> {
        let on = &generation.lineage;
        let part = |name: &str| cx.find(&cx.spec.encodings, "encoding", &written.part(name.trim()));
        let parts: Vec<_> = written.split('+').map(part).collect::<Option<_>>()?;
        if parts.iter().any(|(_, part)| part.available.is_given() && part.available.at(on).is_none()) {
            return None;
        }
        let mut placed = Vec::new();
        let mut size = 0;
        for (_, part) in parts.iter().filter(|(_, part)| part.format.is_given()) {
            let (name, _) = cx.find(&cx.spec.formats, "format", part.format.at(on)?)?;
            let layout = layouts.iter().find(|it| it.generation == generation.index && it.name == name)?;
            if size + layout.size > MAX_BYTES {
                return cx.fail(written, format!("an instruction may have at most {MAX_BYTES} bytes"));
            }
            placed.push((layout, size * 8));
            size += layout.size;
        }
        if placed.first().is_none_or(|(layout, _)| layout.prefix.is_none()) {
            return cx.fail(written, "the first format must have a `match`");
        }

        let last = || parts.iter().rev().map(|(_, part)| *part);
        let standard = Word { text: "standard".into(), span: written.span };
        let mut way = Self {
            generation,
            written,
            layouts: placed,
            size,
            form: cx.find(&cx.spec.forms, "form", last().find_map(|part| part.form.as_ref()).unwrap_or(&standard))?.0,
            op: Field::default(),
            op_offset: last().find_map(|part| part.op_offset.at(on).copied()).unwrap_or(0),
            literal: last().find(|part| part.literal.is_given()).map_or(64, |part| *part.literal.at(on).unwrap_or(&0)),
            rules: Set::new(),
            fixed: Vec::new(),
            usual: Vec::new(),
            filler: Vec::new(),
            ignored: Vec::new(),
            modifiers: Vec::new(),
            places: HashMap::new(),
            placed: RefCell::default(),
            parts,
        };
        way.find_fields(cx)?;
        Some(way)
    }

    /// Returns `None` if the socket accepts none of the operand's classes. The way must have a socket for the operand.
    pub fn place(&self, cx: Context<'s>, operand: &Declaration<'s>) -> Option<Place<'s>> {
        let mut placed = self.placed.borrow_mut();
        if let Some(known) = placed.get(&*operand.written) {
            return known.clone();
        }
        let found = place(cx, self, &self.places[&**operand.name], operand);
        placed.insert(operand.written.text.clone(), found.clone());
        found
    }

    /// Returns the lists of all parts for one key, concatenated.
    pub fn words(&self, key: fn(&'s schema::Encoding) -> &'s PerGen<Words>) -> impl Iterator<Item = &'s Word> {
        self.parts.iter().flat_map(move |(_, part)| key(part).words(&self.generation.lineage))
    }

    /// Returns the modifiers that the way leaves out. For this key, a later part's list replaces an earlier one's.
    pub fn without(&self) -> &'s [Word] {
        let lists = self.parts.iter().rev().map(|(_, part)| &part.without);
        lists.filter_map(|list| list.entry(&self.generation.lineage)).next().flatten().map_or(&[], Words::as_slice)
    }

    pub fn has_suffix(&self) -> bool {
        self.parts.iter().all(|(_, part)| part.suffix.as_ref().is_none_or(|suffix| !suffix.is_empty()))
    }

    fn find_fields(&mut self, cx: Context<'s>) -> Option<()> {
        let mut rules = Set::new();
        cx.add_words(&mut rules, &RULES, self.words(|part| &part.rules));
        self.rules = rules;
        self.op = match self.parts.iter().rev().find_map(|(_, part)| part.op.as_ref()) {
            Some(op) => self.field(cx, op)?,
            None => self.named("op").or_else(|| cx.fail(self.written, "none of its formats has an `op` field"))?,
        };

        if self.op.width() > MAX_OP_BITS {
            return cx.fail(self.written, format!("an opcode may have at most {MAX_OP_BITS} bits"));
        }

        for &(layout, base) in &self.layouts {
            self.fixed.extend(layout.prefix.and_then(|prefix| Some((layout.field("encoding", base)?, prefix.into()))));
            self.ignored.extend(layout.ignored.iter().filter_map(|name| layout.field(name, base)));
        }
        let ignored: Vec<_> = self.words(|part| &part.ignored).filter_map(|name| self.field(cx, name)).collect();
        self.ignored.extend(ignored);
        let fixed: Vec<_> = self.values(cx, |part| &part.fixed).into_iter().collect::<Option<_>>()?;
        self.fixed.extend(fixed);
        self.usual = self.values(cx, |part| &part.usual).into_iter().flatten().collect();
        self.filler = self.values(cx, |part| &part.filler).into_iter().flatten().collect();

        for written in self.words(|part| &part.modifiers).collect::<Vec<_>>() {
            if let Some(offer) = self.offer(cx, written) {
                self.modifiers.retain(|earlier| earlier.base != offer.base);
                self.modifiers.push(offer);
            }
        }
        for name in self.parts.iter().flat_map(|(_, part)| part.operands.keys()).collect::<Vec<_>>() {
            cx.find(&cx.spec.operands, "operand", name)?;
            self.places.extend(self.socket(cx, name).map(|socket| (&**name, socket)));
        }
        Some(())
    }

    /// Resolves `fixed`, `usual` or `filler` to fields and values. An item is `None` if the generation lacks its field.
    fn values(&self, cx: Context, key: fn(&schema::Encoding) -> &Table<PerGen<Constant>>) -> Vec<Option<(Field, u64)>> {
        let on = &self.generation.lineage;
        let entries = self.parts.iter().flat_map(|(_, part)| key(part));
        let mut merged: Vec<(&Word, Option<&Constant>)> = Vec::new();
        for (name, value) in entries.filter_map(|(name, value)| Some((name, value.entry(on)?))) {
            merged.retain(|(earlier, _)| *earlier != name);
            merged.insert(merged.partition_point(|(earlier, _)| *earlier < name), (name, value));
        }
        let value = |name: &Word, value: &Constant| {
            let field = self.field(cx, name)?;
            let number = match value {
                Constant::Number(number) => u64::from(*number),
                Constant::Register(name) => (*cx.find(&cx.spec.registers, "register", name)?.1.code.at(on)?).into(),
            };
            if number >> field.width() != 0 {
                return cx.fail(name, format!("{number:#x} does not fit the {} bits of `{name}`", field.width()));
            }
            Some((field, number))
        };
        merged.into_iter().filter_map(|(name, constant)| Some(value(name, constant?))).collect()
    }

    fn offer(&self, cx: Context<'s>, written: &Word) -> Option<Offer<'s>> {
        let (head, field) = written.split_once('=').map_or((&**written, None), |(head, field)| (head, Some(field)));
        let name = written.part(head.trim_end_matches('?'));
        let base = cx.modifier(&name)?.base();
        let field = match field {
            Some(field) => self.field(cx, &written.part(field))?,
            None => self.named(base)?,
        };
        Some(Offer { name, base, is_optional: head.ends_with('?'), field, plain: OnceCell::new() })
    }

    /// Returns `None` if the generation lacks the operand's field.
    fn socket(&self, cx: Context<'s>, name: &Word) -> Option<Socket> {
        let places: Vec<_> = self.parts.iter().rev().filter_map(|(_, part)| part.operands.get(name)).collect();
        macro_rules! merged {
            ($key:ident) => {
                places.iter().find_map(|place| place.$key.entry(&self.generation.lineage)).flatten()
            };
        }
        let only = merged!(only);
        let accepts = match (only, merged!(accepts)) {
            (Some(only), _) => [cx.word(&CLASSES, only)?].into(),
            (None, Some(accepts)) => cx.classes(accepts),
            (None, None) => Set::new(),
        };
        let scale = merged!(scale).map_or(1, |scale| *scale);
        if !scale.is_power_of_two() {
            return cx.fail(name, "`scale` must be a power of two");
        }
        let field = match merged!(field).filter(|_| only.is_none()) {
            Some(field) => self.field(cx, field)?.scaled(scale.ilog2() as u8).checked(cx, field)?,
            None => Field::default(),
        };
        let bit = |(key, written): (&'static str, Option<&Word>)| match self.field(cx, written?)? {
            bit if bit.width() == 1 => Some((key, bit)),
            _ => cx.fail(written?, format!("`{key}` must be a single bit")),
        };
        let bits = [
            ("neg", merged!(neg)),
            ("abs", merged!(abs)),
            ("sext", merged!(sext)),
            ("half", merged!(half)),
            ("acc", merged!(acc)),
            ("scalar", merged!(scalar)),
        ];
        // A register list continues through every format that has the listed fields.
        let entries = merged!(list).map_or(&[][..], Words::as_slice);
        let list = self
            .layouts
            .iter()
            .flat_map(|&(layout, base)| entries.iter().filter_map(move |name| layout.field(name, base)));
        Some(Socket {
            field,
            accepts,
            is_implied: only.is_some(),
            lacks_field: (only.is_none() && places.iter().all(|place| !place.field.is_given())).then_some(name.span),
            hidden: merged!(hidden).is_some(),
            comma: places.iter().all(|place| place.comma != Some(false)),
            dwords: merged!(dwords).copied(),
            list: list.collect(),
            bits: bits.into_iter().filter_map(bit).collect(),
        })
    }

    /// Returns the field with this name, from the last format that has one.
    fn named(&self, name: &str) -> Option<Field> {
        self.layouts.iter().rev().find_map(|(layout, base)| layout.field(name, *base))
    }

    /// Parses `a`, `1:a`, `a.2`, `a.0..7`, or several of those. Returns `None` if the generation lacks a field.
    fn field(&self, cx: Context, written: &Word) -> Option<Field> {
        let mut joined = Field::default();
        for piece in written.split([' ', ',']).filter(|piece| !piece.is_empty()) {
            let (is_first, rest) = piece.strip_prefix("1:").map_or((false, piece), |rest| (true, rest));
            let (name, bits) = rest.split_once('.').map_or((rest, None), |(name, bits)| (name, Some(bits)));
            let Some(field) = (if is_first { self.layouts[0].0.field(name, 0) } else { self.named(name) }) else {
                let known = || cx.spec.formats.values().flat_map(|format| load::names(&format.fields));
                if !known().any(|known| known == name) {
                    cx.report.unknown("field", &written.part(name), known());
                }
                return None;
            };
            let field = match bits {
                None => field,
                Some(bits) => {
                    let (low, high) = bits.split_once("..").unwrap_or((bits, bits));
                    let range = low.parse::<u8>().ok().zip(high.parse::<u8>().ok()).filter(|(low, high)| low <= high);
                    let picked = range.and_then(|(low, high)| field.select((low..=high).map(Some)));
                    picked.or_else(|| cx.fail(&written.part(bits), format!("`{name}` has {} bits", field.width())))?
                }
            };
            joined = joined.join(field).checked(cx, written)?;
        }
        Some(joined)
    }
}
