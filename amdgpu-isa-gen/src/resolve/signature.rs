//! Parses a signature's operand lists.

use std::rc::Rc;

use super::{
    Context, Set,
    vocabulary::{ROLES, SOURCE_MODIFIERS},
};
use crate::load::{PerGen, Word, Words, schema};

const MAX_OPERANDS: usize = 6;

/// A signature, with the signatures that it inherits from.
pub(super) struct Signature<'s> {
    pub name: &'s Word,
    chain: Vec<(&'s Word, &'s schema::Signature)>,
}

/// An operand as a signature declares it.
pub struct Declaration<'s> {
    pub name: &'s Word,
    pub written: Word,
    pub r#type: &'s schema::Type,
    pub type_name: &'s Word,
    /// The width in registers, and the width in wave64 if one is given.
    pub dwords: Option<(u8, Option<u8>)>,
    pub classes: Set,
    pub source_modifiers: Option<Set>,
    pub role: &'static str,
    pub is_whole: bool,
    pub alignment: Option<&'static str>,
    pub wider_with: Option<&'s str>,
}

impl<'s> Signature<'s> {
    pub fn new(cx: Context<'s>, name: &Word) -> Option<Self> {
        let chain = cx.ancestry(&cx.spec.signatures, "signature", name, |entry| &entry.like)?;
        for form in chain.iter().flat_map(|(_, entry)| entry.r#in.keys()).filter(|form| form.text != "dpp") {
            cx.find(&cx.spec.forms, "form", form)?;
        }
        Some(Self { name: chain[0].0, chain })
    }

    fn given<T>(&self, key: fn(&'s schema::Signature) -> &'s PerGen<T>) -> Option<&'s PerGen<T>> {
        self.chain.iter().map(|(_, entry)| key(entry)).find(|value| value.is_given())
    }

    pub fn words(&self, key: fn(&'s schema::Signature) -> &'s PerGen<Words>, on: &[&str]) -> &'s [Word] {
        self.given(key).map_or(&[], |words| words.words(on))
    }

    /// Returns the value of a key under `in.FORM`.
    pub fn in_form<T>(&self, form: &str, key: fn(&'s schema::InForm) -> &'s PerGen<T>, on: &[&str]) -> Option<&'s T> {
        let names = [Some(form), form.contains("dpp").then_some("dpp")];
        let entries = self.chain.iter().flat_map(|(_, entry)| names.iter().filter_map(|name| entry.r#in.get((*name)?)));
        entries.map(key).find(|value| value.is_given())?.at(on)
    }

    pub fn operands(&self, cx: Context<'s>, on: &[&str]) -> Option<Rc<Vec<Declaration<'s>>>> {
        match self.given(|entry| &entry.operands).and_then(|operands| operands.at(on)) {
            Some(written) => declarations(cx, written),
            None => Some(Rc::default()),
        }
    }
}

pub(super) fn declarations<'s>(cx: Context<'s>, written: &Word) -> Option<Rc<Vec<Declaration<'s>>>> {
    let mut known = cx.cache.declarations.borrow_mut();
    known.entry(written.span).or_insert_with(|| parse(cx, written).map(Rc::new)).clone()
}

fn parse<'s>(cx: Context<'s>, written: &Word) -> Option<Vec<Declaration<'s>>> {
    let pieces = written.split(',').map(str::trim).filter(|piece| !piece.is_empty());
    let all: Vec<_> = pieces.map(|piece| declaration(cx, written.part(piece))).collect();
    let all: Vec<_> = all.into_iter().collect::<Option<_>>()?;
    if all.len() > MAX_OPERANDS {
        return cx.fail(written, format!("an instruction may have at most {MAX_OPERANDS} operands"));
    }
    match all.iter().enumerate().find(|(index, one)| all[..*index].iter().any(|earlier| earlier.name == one.name)) {
        Some((_, twice)) => cx.fail(&twice.written, format!("there is already an operand `{}`", twice.name)),
        None => Some(all),
    }
}

fn declaration<'s>(cx: Context<'s>, written: Word) -> Option<Declaration<'s>> {
    let malformed = || cx.fail(&written, "expected `name: type`");
    let Some((name, rest)) = written.split_once(':') else { return malformed() };
    let mut words = rest.split_whitespace().map(|word| written.part(word));
    let Some(r#type) = words.next() else { return malformed() };
    let (name, operand) = cx.find(&cx.spec.operands, "operand", &written.part(name.trim()))?;
    let (type_name, dwords) = match r#type.split_once('*') {
        Some((name, width)) => (r#type.part(name), Some(widths(cx, &r#type.part(width))?)),
        None => (r#type, None),
    };
    let (type_name, r#type) = cx.find(&cx.spec.types, "type", &type_name)?;

    let mut role = operand.role.as_ref().map_or(Some("use"), |role| cx.word(&ROLES, role))?;
    let (mut source_modifiers, mut is_whole, mut alignment, mut wider_with) = (None::<Set>, false, None, None);
    let mut classes = Vec::new();
    for word in words {
        match (&*word, ROLES.get(&word), SOURCE_MODIFIERS.get(&word)) {
            (_, Some(known), _) => role = known,
            ("plain", _, modifier) | (_, _, modifier @ Some(_)) => {
                source_modifiers.get_or_insert_default().extend(modifier)
            }
            ("whole", ..) => is_whole = true,
            ("even", ..) => alignment = Some("even"),
            ("unaligned", ..) => alignment = Some("unaligned"),
            _ if word.starts_with('+') => wider_with = Some(cx.modifier(&word.part(&word[1..]))?.base()),
            _ => classes.push(word),
        }
    }
    let classes = &cx.classes(&classes) & &cx.classes(&r#type.classes);
    Some(Declaration {
        name,
        r#type,
        type_name,
        dwords,
        classes,
        source_modifiers,
        role,
        is_whole,
        alignment,
        wider_with,
        written,
    })
}

fn widths(cx: Context, written: &Word) -> Option<(u8, Option<u8>)> {
    let width = |text: &str| text.parse().ok().filter(|dwords| (1..=32).contains(dwords));
    let widths = match written.split_once('/') {
        Some((wave32, wave64)) => width(wave32).zip(width(wave64).map(Some)),
        None => width(written).zip(Some(None)),
    };
    widths.or_else(|| cx.fail(written, "expected a width from 1 to 32, or two as in `8/4`"))
}
