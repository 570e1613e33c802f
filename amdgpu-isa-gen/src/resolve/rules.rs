//! The settings of the built-in rules, from the spec's `[rules]` section.

use super::{Context, Requirement};
use crate::load::{schema, version1};

const WITH_NUMBERS: [&str; 6] = ["filler", "gather", "image_atomic", "scale_formats", "second_half", "wide_pair"];
/// Each half of a VOPD pair reads at most this many sources.
const PORTS: usize = 3;

pub struct RuleNumbers<'s> {
    pub result_banks: u8,
    /// The number of register banks for each of the three sources.
    pub source_banks: &'s [u8],
    pub wide_source_banks: &'s [u8],
    pub gather_dmasks: &'s [u8],
    pub atomic_dmasks: &'s [u8],
    /// The features that make a target write an encoding's `filler` in unused fields.
    pub filler: Option<Requirement>,
    /// The element formats whose scales may have any format.
    pub freely_scaled: &'s [u8],
}

pub(super) fn numbers<'s>(cx: Context<'s>) -> RuleNumbers<'s> {
    for (name, rule) in &cx.spec.rules {
        let mut banks = rule.result_banks.iter().chain(rule.source_banks.iter().flatten());
        let keys: [(bool, &[&str]); 5] = [
            (rule.result_banks.is_some(), &["second_half"]),
            (rule.source_banks.is_some(), &["second_half", "wide_pair"]),
            (rule.dmasks.is_some(), &["gather", "image_atomic"]),
            (rule.requires.is_some(), &["filler"]),
            (rule.matrix_formats.is_some(), &["scale_formats"]),
        ];
        let has_stray_key = keys.iter().any(|(is_given, owners)| *is_given && !owners.contains(&&**name));
        if !WITH_NUMBERS.contains(&&**name) {
            cx.report.unknown("rule with settings", name, WITH_NUMBERS);
        } else if has_stray_key {
            cx.report.error(name.span, format!("`{name}` has no use for one of these keys"));
        } else if !banks.all(|banks| banks.is_power_of_two()) {
            cx.report.error(name.span, "a number of banks must be a power of two");
        } else if rule.source_banks.as_ref().is_some_and(|banks| banks.len() != PORTS) {
            cx.report.error(name.span, format!("`source_banks` has a number for each of {PORTS} sources"));
        } else if rule.dmasks.iter().flatten().any(|dmask| *dmask > 0xf) {
            cx.report.error(name.span, "a `dmask` has four bits");
        }
    }
    let list = |name, key: fn(&schema::Rule) -> &Option<Vec<u8>>| key(cx.spec.rules.get(name)?).as_deref();
    let result_banks = cx.spec.rules.get("second_half").and_then(|rule| rule.result_banks);
    RuleNumbers {
        result_banks: result_banks.unwrap_or(version1::RESULT_BANKS),
        source_banks: list("second_half", |rule| &rule.source_banks).unwrap_or(version1::SOURCE_BANKS),
        wide_source_banks: list("wide_pair", |rule| &rule.source_banks).unwrap_or(version1::WIDE_SOURCE_BANKS),
        gather_dmasks: list("gather", |rule| &rule.dmasks).unwrap_or(version1::GATHER_DMASKS),
        atomic_dmasks: list("image_atomic", |rule| &rule.dmasks).unwrap_or(version1::ATOMIC_DMASKS),
        filler: cx.spec.rules.get("filler").and_then(|rule| Some(cx.requirement(rule.requires.as_ref()?))),
        freely_scaled: list("scale_formats", |rule| &rule.matrix_formats).unwrap_or_default(),
    }
}
