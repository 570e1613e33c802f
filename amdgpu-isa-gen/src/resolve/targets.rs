//! Generations, features and chips.

use std::collections::BTreeSet;

use super::Context;
use crate::{
    load::{self, Word, schema},
    order::sort_by_key,
};

/// The runtime stores a set of features, together with the wave size, as a 128-bit mask.
const MAX_FEATURES: usize = 126;
/// The limit for each generation.
const MAX_CHIPS: usize = 64;
const WAVE64: &str = "Wave64";

pub struct Generation<'s> {
    pub name: &'s Word,
    pub index: usize,
    /// The generation's name, followed by those of its ancestors, nearest first.
    pub lineage: Vec<&'s str>,
    pub is_enabled: bool,
    pub title: &'s str,
    pub sgprs: u8,
    pub ttmps: u8,
    pub first_ttmp: u8,
    pub constant_bus: u8,
    pub waves: &'s [u8],
}

pub struct Chip<'s> {
    pub name: &'s Word,
    pub aliases: &'s [Word],
    pub generation: usize,
    pub elf: u16,
    pub features: BTreeSet<&'s str>,
    /// The chip's bits in a mask of its generation's targets: an even bit for wave32, and an odd bit for wave64.
    pub targets: u128,
}

impl Chip<'_> {
    /// Returns the mask of the chip's targets that meet a requirement.
    pub(super) fn meeting(&self, requirement: &Requirement) -> u128 {
        let having = |feature: &str| match feature {
            WAVE64 => u128::MAX / 3 * 2,
            _ if self.features.contains(feature) => u128::MAX,
            _ => 0,
        };
        let mut targets = self.targets;
        for feature in &requirement.with {
            targets &= having(feature);
        }
        for feature in &requirement.without {
            targets &= !having(feature);
        }
        targets
    }
}

/// The features that a target must have, and those that it must lack. `Wave64` counts as a feature.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Requirement {
    pub with: BTreeSet<String>,
    pub without: BTreeSet<String>,
}

impl Requirement {
    /// Whether some set of features meets both requirements.
    pub fn allows(&self, other: &Self) -> bool {
        self.with.is_disjoint(&other.without) && self.without.is_disjoint(&other.with)
    }
}

impl Context<'_> {
    pub(super) fn requirement<'w>(&self, words: impl IntoIterator<Item = &'w Word>) -> Requirement {
        let mut requirement = Requirement::default();
        for word in words {
            let (name, set) = match word.strip_prefix('!') {
                Some(rest) => (word.part(rest), &mut requirement.without),
                None => (word.clone(), &mut requirement.with),
            };
            if *name == *WAVE64 || self.find(&self.spec.features, "feature", &name).is_some() {
                set.insert(name.text);
            }
        }
        requirement
    }
}

pub(super) fn generations<'s>(cx: Context<'s>, is_enabled: &dyn Fn(&str) -> bool) -> Vec<Generation<'s>> {
    if let Some(extra) = cx.spec.features.keys().nth(MAX_FEATURES) {
        cx.report.error(extra.span, format!("there may be at most {MAX_FEATURES} features"));
    }
    let mut all: Vec<_> = cx.spec.generations.keys().filter_map(|name| generation(cx, name, is_enabled)).collect();

    // Depth first, with the shorter branch first, so that the last generation is the newest.
    let lineages: Vec<_> = all.iter().map(|generation| generation.lineage.clone()).collect();
    let descendants = |name: &str| lineages.iter().filter(|lineage| lineage.contains(&name)).count();
    sort_by_key(&mut all, |it| it.lineage.iter().rev().map(|&name| (descendants(name), name)).collect::<Vec<_>>());
    for (index, generation) in all.iter_mut().enumerate() {
        generation.index = index;
    }
    all
}

fn generation<'s>(cx: Context<'s>, name: &'s Word, is_enabled: &dyn Fn(&str) -> bool) -> Option<Generation<'s>> {
    let chain = cx.ancestry(&cx.spec.generations, "generation", name, |entry| &entry.parent)?;
    let inherited = |key, get: fn(&schema::Generation) -> Option<u8>| {
        cx.need(chain.iter().find_map(|(_, entry)| get(entry)), name, key)
    };
    let waves = cx.need(chain.iter().find_map(|(_, entry)| entry.waves.as_deref()), name, "waves")?;
    if !matches!(waves, [32] | [64] | [32, 64] | [64, 32]) {
        return cx.fail(name, "`waves` must list 32, 64 or both");
    }
    // A generation from an overlay has no Cargo feature, so it is enabled with its nearest ancestor in the spec.
    let is_original = |name: &Word| cx.origin(name).layer == 0;
    Some(Generation {
        name,
        index: 0,
        lineage: chain.iter().map(|(name, _)| name.text.as_str()).collect(),
        is_enabled: chain.iter().find(|(name, _)| is_original(name)).is_none_or(|(name, _)| is_enabled(name)),
        title: &chain[0].1.title,
        sgprs: inherited("sgprs", |entry| entry.sgprs)?,
        ttmps: inherited("ttmps", |entry| entry.ttmps)?,
        first_ttmp: inherited("first_ttmp", |entry| entry.first_ttmp)?,
        constant_bus: inherited("constant_bus", |entry| entry.constant_bus)?,
        waves,
    })
}

pub(super) fn chips<'s>(cx: Context<'s>, generations: &[Generation]) -> Vec<Chip<'s>> {
    let kept = cx.spec.chips.keys().filter(|name| !is_displaced(cx, name));
    let mut chips: Vec<Chip> = kept.filter_map(|name| chip(cx, name, generations)).collect();
    sort_by_key(&mut chips, |chip| (chip.generation, chip.name.len(), chip.name));
    for generation in generations {
        let waves = generation.waves.iter().map(|&lanes| u128::from(lanes / 32)).sum::<u128>();
        for (index, chip) in chips.iter_mut().filter(|chip| chip.generation == generation.index).enumerate() {
            if index == MAX_CHIPS {
                cx.report.error(chip.name.span, format!("a generation may have at most {MAX_CHIPS} chips"));
                break;
            }
            chip.targets = waves << (2 * index);
        }
    }
    chips
}

/// Whether to leave out a chip that `yields`, because an overlay, which may predate it, gives its name or its ELF
/// number to another chip.
fn is_displaced(cx: Context, name: &Word) -> bool {
    let (entry, layer) = (&cx.spec.chips[name], cx.origin(name).layer);
    let is_later = |word: &Word| cx.origin(word).layer > layer;
    let takes_its_place = |(other, its): (&Word, &schema::Chip)| {
        is_later(other) && its.elf == entry.elf || its.aliases.iter().any(|alias| alias == name && is_later(alias))
    };
    entry.yields && cx.spec.chips.iter().any(takes_its_place)
}

fn chip<'s>(cx: Context<'s>, name: &'s Word, generations: &[Generation]) -> Option<Chip<'s>> {
    let chain = cx.ancestry(&cx.spec.chips, "chip", name, |entry| &entry.like)?;
    let generation = cx.need(chain.iter().find_map(|(_, entry)| entry.generation.as_ref()), name, "generation")?;
    let Some(generation) = generations.iter().find(|it| it.name == generation) else {
        cx.report.unknown("generation", generation, load::names(&cx.spec.generations));
        return None;
    };
    let known = |word| Some(cx.find(&cx.spec.features, "feature", word)?.0.text.as_str());
    let mut features = BTreeSet::new();
    for (_, entry) in chain.iter().rev() {
        features.extend(entry.features.iter().filter_map(known));
        for removed in entry.without.iter().filter_map(known) {
            features.remove(removed);
        }
    }
    let entry = chain[0].1;
    let elf = cx.need(entry.elf, name, "elf")?;
    Some(Chip { name, aliases: &entry.aliases, generation: generation.index, elf, features, targets: 0 })
}
