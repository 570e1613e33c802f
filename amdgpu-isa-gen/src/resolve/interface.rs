//! What an operation looks like to Rust: the same on every generation.

use std::collections::{BTreeMap, BTreeSet};

use super::{Context, Generation, ShapeList, place::value, signature::Signature, vocabulary::KINDS};
use crate::load::{Word, schema};

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Interface<'s> {
    pub parameters: Vec<Parameter<'s>>,
    /// The modifiers of all its forms, with their defaults.
    pub modifiers: BTreeMap<&'s str, u32>,
    /// Those of the forms that most code uses.
    pub plain_modifiers: BTreeSet<&'s str>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Parameter<'s> {
    pub name: &'s str,
    pub kind: &'static str,
    pub value: &'static str,
    pub syntax: Option<&'s str>,
}

/// Operand lists by signature and generation, since most rows share theirs with others.
pub(super) type Cache<'s> = BTreeMap<(&'s str, usize), Option<Vec<Parameter<'s>>>>;

/// The operands on the newest generation that has the instruction, whether or not that is enabled.
pub(super) fn parameters<'s>(
    cx: Context<'s>,
    key: &Word,
    row: &'s schema::Instruction,
    generations: &[Generation],
    cache: &mut Cache<'s>,
) -> Option<Vec<Parameter<'s>>> {
    let mut newest: Option<(&Word, Vec<Parameter>)> = None;
    for generation in generations.iter().rev().filter(|generation| row.op.at(&generation.lineage).is_some()) {
        let name = cx.need(row.signature.at(&generation.lineage), key, "signature")?;
        let here = cache.entry((name, generation.index)).or_insert_with(|| declared(cx, name, generation)).as_ref()?;
        let Some((first, newest)) = &mut newest else {
            newest = Some((name, here.clone()));
            continue;
        };
        if !newest.iter().map(|it| it.name).eq(here.iter().map(|it| it.name)) {
            let message = format!("`{key}` must have the same operands on every generation");
            cx.report.conflict(name.span, message, first.span, format!("these differ from {}'s", generation.name));
            return None;
        }
    }
    newest.map(|(_, parameters)| parameters).or_else(|| cx.fail(key, format!("no generation has an `op` for `{key}`")))
}

fn declared<'s>(cx: Context<'s>, signature: &Word, generation: &Generation) -> Option<Vec<Parameter<'s>>> {
    let operands = Signature::new(cx, signature)?.operands(cx, &generation.lineage)?;
    let parameters = operands.iter().map(|operand| {
        let kind = cx.need(cx.spec.operands[operand.name].kind.as_ref(), operand.name, "kind")?;
        let syntax = operand.r#type.syntax.as_ref().and_then(|syntax| cx.find(&cx.spec.syntaxes, "syntax", syntax));
        Some(Parameter {
            name: operand.name,
            kind: cx.word(&KINDS, kind)?,
            value: value(cx, operand)?,
            syntax: syntax.map(|(name, _)| &**name),
        })
    });
    parameters.collect()
}

impl<'s> Interface<'s> {
    pub(super) fn add_modifiers(&mut self, cx: Context, key: &Word, list: &ShapeList<'s>) {
        for (index, shape) in list.shapes.iter().enumerate() {
            for place in shape.modifiers.iter() {
                if *self.modifiers.entry(place.modifier).or_insert(place.default) != place.default {
                    cx.report.error(key.span, format!("`{}` has more than one default on `{key}`", place.modifier));
                }
                if index == 0 || shape.form == "e64" {
                    self.plain_modifiers.insert(place.modifier);
                }
            }
        }
    }
}
