//! The Rust interface of an operation's builder, which is the same on every generation.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    rc::Rc,
};

use super::{
    Context, Generation, ShapeList,
    place::value,
    signature::{Declaration, Signature},
    vocabulary::KINDS,
};
use crate::load::{Word, schema};

const HINT: &str = "th";

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Interface<'s> {
    pub parameters: Vec<Parameter<'s>>,
    /// The modifiers of all the operation's forms, with their defaults.
    pub modifiers: BTreeMap<&'s str, u32>,
    /// The modifiers of the commonly used forms: the preferred shape and `e64`.
    pub plain_modifiers: BTreeSet<&'s str>,
    /// The syntaxes that the operation's forms use for the temporal hint, `th`.
    pub hints: BTreeSet<&'s str>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Parameter<'s> {
    pub name: &'s str,
    pub kind: &'static str,
    pub value: &'static str,
    pub is_signed: bool,
    pub syntax: Option<&'s str>,
}

/// An operand list, both as a builder's parameters and as the signature declares it.
#[derive(Clone)]
pub(super) struct Operands<'s> {
    pub parameters: Vec<Parameter<'s>>,
    pub declared: Rc<Vec<Declaration<'s>>>,
}

/// Operand lists, keyed by signature and set of generations, since most rows share these with other rows.
pub(super) type Cache<'s> = HashMap<(&'s str, u32), Option<Operands<'s>>>;

/// Returns the operands on the newest generation in the bit mask `having`, even if that generation is not enabled.
pub(super) fn operands<'s>(
    cx: Context<'s>,
    (key, row): (&Word, &'s schema::Instruction),
    generations: &[Generation],
    having: u32,
    cache: &mut Cache<'s>,
) -> Option<Operands<'s>> {
    let newest = || {
        let mut newest: Option<(&Word, Rc<Vec<Declaration>>)> = None;
        for generation in generations.iter().rev().filter(|generation| having >> generation.index & 1 != 0) {
            let name = cx.need(row.signature.at(&generation.lineage), key, "signature")?;
            let here = Signature::new(cx, name)?.operands(cx, &generation.lineage)?;
            let (first, newest) = newest.get_or_insert_with(|| (name, here.clone()));
            if !Rc::ptr_eq(newest, &here) && !newest.iter().map(|it| it.name).eq(here.iter().map(|it| it.name)) {
                let message = format!("`{key}` must have the same operands on every generation");
                cx.report.conflict(name.span, message, first.span, format!("these differ from {}'s", generation.name));
                return None;
            }
        }
        let (_, declared) = newest?;
        Some(Operands { parameters: parameters(cx, &declared)?, declared })
    };
    match row.signature.at(&[]).filter(|_| row.signature.generations().next().is_none()) {
        Some(name) if cx.spec.signatures.contains_key(name) => {
            cache.entry((name, having)).or_insert_with(newest).clone()
        }
        _ => newest(),
    }
}

fn parameters<'s>(cx: Context<'s>, operands: &[Declaration<'s>]) -> Option<Vec<Parameter<'s>>> {
    let parameters = operands.iter().map(|operand| {
        let kind = cx.need(cx.spec.operands[operand.name].kind.as_ref(), operand.name, "kind")?;
        let syntax = operand.r#type.syntax.as_ref().and_then(|syntax| cx.find(&cx.spec.syntaxes, "syntax", syntax));
        Some(Parameter {
            name: operand.name,
            kind: cx.word(&KINDS, kind)?,
            value: value(cx, operand)?,
            is_signed: operand.r#type.signed,
            syntax: syntax.map(|(name, _)| &**name),
        })
    });
    parameters.collect()
}

impl<'s> Interface<'s> {
    pub(super) fn add_modifiers(&mut self, cx: Context, key: &Word, list: &ShapeList<'s>) {
        if list.modifiers.iter().any(|&(modifier, ..)| modifier == HINT) {
            let places = list.shapes.iter().flat_map(|shape| shape.modifiers.iter());
            self.hints.extend(places.filter(|place| place.modifier == HINT).map(|place| place.syntax));
        }
        for &(modifier, default, is_plain) in &list.modifiers {
            if *self.modifiers.entry(modifier).or_insert(default) != default {
                cx.report.error(key.span, format!("`{modifier}` has more than one default on `{key}`"));
            }
            if is_plain {
                self.plain_modifiers.insert(modifier);
            }
        }
    }
}
