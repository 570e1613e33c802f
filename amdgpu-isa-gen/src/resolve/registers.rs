//! Named registers and inline constants.

use super::{Context, Generation, Requirement, vocabulary::CLASSES};
use crate::{
    load::{Word, schema},
    order::sort_by_key,
};

pub struct Register<'s> {
    pub name: &'s Word,
    pub entry: &'s schema::Register,
    pub class: &'static str,
    pub dwords: u8,
    pub requires: Requirement,
    /// Its selector on each generation.
    pub codes: Vec<Option<u8>>,
}

pub(super) fn registers<'s>(cx: Context<'s>, generations: &[Generation]) -> Vec<Register<'s>> {
    let register = |(name, entry): (&'s Word, &'s schema::Register)| {
        cx.need((!entry.class.is_empty()).then_some(()), name, "class")?;
        Some(Register {
            name,
            entry,
            class: cx.word(&CLASSES, &entry.class)?,
            dwords: entry.dwords.unwrap_or(1),
            requires: cx.requirement(&entry.requires),
            codes: generations.iter().map(|generation| entry.code.at(&generation.lineage).copied()).collect(),
        })
    };
    cx.spec.registers.iter().filter_map(register).collect()
}

/// Returns the inline floats, in the order of their selectors.
pub(super) fn floats<'s>(cx: Context<'s>) -> Vec<(&'s Word, Requirement)> {
    let mut floats = Vec::new();
    for (text, float) in &cx.spec.floats {
        if !text.parse().is_ok_and(f64::is_finite) {
            cx.report.error(text.span, "expected a decimal number");
        }
        floats.push((text, cx.requirement(&float.requires)));
    }
    sort_by_key(&mut floats, |(text, _)| cx.spec.floats[*text].code);
    floats
}
