//! The legal instructions that mutation starts from: the committed vectors.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Result, ensure};
use fastrand::Rng;
use regex_lite::Regex;

use super::statement::family;
use crate::vector_format::{self, Expected, Processor};

pub struct Seed {
    pub text: String,
    pub bytes: Vec<u8>,
    pub processors: Vec<Processor>,
}

pub struct Seeds {
    by_family: BTreeMap<String, Vec<Seed>>,
}

impl Seeds {
    pub fn read(folder: &Path, only: Option<&Regex>) -> Result<Self> {
        let mut by_family = BTreeMap::<String, Vec<Seed>>::new();
        for section in vector_format::read(folder)? {
            for row in section.rows {
                if let Expected::RoundTrips(bytes) | Expected::Assembles(bytes) = row.expected
                    && only.is_none_or(|pattern| pattern.is_match(&row.text))
                {
                    let seed = Seed { text: row.text, bytes, processors: section.processors.clone() };
                    by_family.entry(family(&seed.text)).or_default().push(seed);
                }
            }
        }
        ensure!(!by_family.is_empty(), "no row of {} is left to start from", folder.display());
        Ok(Self { by_family })
    }

    pub fn all(&self) -> impl Iterator<Item = &Seed> {
        self.by_family.values().flatten()
    }

    pub fn for_processor(&self, processor: &Processor) -> Picker<'_> {
        let chip = |processor: &Processor| Some(processor.target().ok()?.chip());
        let mut named: Vec<&Processor> = self.all().flat_map(|seed| &seed.processors).collect();
        named.sort();
        named.dedup();
        // A chip without vectors of its own borrows those of its generation.
        let own = chip(processor);
        if named.iter().any(|other| chip(other) == own) {
            named.retain(|other| chip(other) == own && (processor.wave64 || !other.wave64));
        } else {
            named.retain(|other| chip(other).map(|it| it.generation()) == own.map(|it| it.generation()));
        }

        let is_native = |seed: &&Seed| seed.processors.iter().any(|it| named.contains(&it));
        let mut native: Vec<Vec<&Seed>> =
            self.by_family.values().map(|seeds| seeds.iter().filter(is_native).collect()).collect();
        native.retain(|seeds| !seeds.is_empty());
        let everyones = self.by_family.values().map(|seeds| seeds.iter().collect()).collect();
        Picker { seeds: self, native, everyones }
    }
}

/// Draws seeds for one processor.
pub struct Picker<'a> {
    seeds: &'a Seeds,
    native: Vec<Vec<&'a Seed>>,
    everyones: Vec<Vec<&'a Seed>>,
}

impl<'a> Picker<'a> {
    /// Picks a seed, usually one of the processor's own. The others test other generations' names and opcodes.
    pub fn any(&self, rng: &mut Rng) -> &'a Seed {
        if self.native.is_empty() || rng.u8(..8) == 0 {
            return pick_from_families(&self.everyones, rng);
        }
        pick_from_families(&self.native, rng)
    }

    /// A seed of the same family as `text`, from any processor.
    pub fn relative(&self, text: &str, rng: &mut Rng) -> &'a Seed {
        match self.seeds.by_family.get(&family(text)) {
            Some(relatives) => &relatives[rng.usize(..relatives.len())],
            None => self.any(rng),
        }
    }
}

/// Picks a seed, weighting each family by the square root of its size so that small families still get picked.
fn pick_from_families<'a>(families: &[Vec<&'a Seed>], rng: &mut Rng) -> &'a Seed {
    let weights = families.iter().map(|family| (family, family.len().isqrt()));
    let mut ticket = rng.usize(..weights.clone().map(|(_, weight)| weight).sum::<usize>());
    for (family, weight) in weights {
        match ticket.checked_sub(weight) {
            Some(rest) => ticket = rest,
            None => return family[rng.usize(..family.len())],
        }
    }
    unreachable!("the ticket is below the sum of the weights")
}
