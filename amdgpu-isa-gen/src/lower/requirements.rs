//! Assigns a flag to each requirement of a row, so that the core checks features with the same mask as other flags.
//!
//! A target sets the flag of each requirement that it does not meet. There are few flags, so requirements that the same
//! chips meet share one. If sharing makes the core decline wrongly, `encode::by_row` checks the requirement itself.

use std::collections::BTreeMap;

use super::{Owner, flags::FIRST_REQUIREMENT, rows::Rows};
use crate::resolve::{Isa, Requirement};

const FLAGS: usize = 64 - FIRST_REQUIREMENT as usize;

pub struct RequirementBits<'i> {
    /// Each requirement's flag, relative to `FIRST_REQUIREMENT`, and a bit mask of the generations whose rows use it.
    pub flags: BTreeMap<&'i Requirement, (usize, u32)>,
}

/// For each generation, a bit mask of the targets that meet a requirement, or `None` if the generation does not use it.
type Audience = Vec<Option<u128>>;

pub(super) fn assign<'i>(isa: &'i Isa, owners: &[Owner], rows: &Rows) -> RequirementBits<'i> {
    let mut audiences: BTreeMap<&Requirement, Audience> = BTreeMap::new();
    for ((list, of_shapes), owner) in isa.shape_lists.iter().zip(&rows.of_shapes).zip(owners) {
        let is_for_core = |row: &Result<usize, _>| row.is_ok_and(|row| rows.all[row].0.is_for_core);
        for (shape, _) in list.shapes.iter().zip(of_shapes).filter(|(_, row)| is_for_core(row)) {
            if shape.requires != Requirement::default() {
                let audience = audiences.entry(&shape.requires).or_insert_with(|| vec![None; isa.generations.len()]);
                audience[owner.generation] = Some(shape.targets);
            }
        }
    }
    let mut shared = vec![vec![None; isa.generations.len()]; FLAGS];
    let mut flags = BTreeMap::new();
    for (requirement, audience) in audiences {
        let agrees = |other: &Audience| other.iter().zip(&audience).all(|(a, b)| a.is_none() || b.is_none() || a == b);
        let flag = shared.iter().position(agrees).unwrap_or(FLAGS - 1);
        let mut generations = 0;
        for (generation, targets) in audience.iter().enumerate().filter(|(_, targets)| targets.is_some()) {
            shared[flag][generation] = *targets;
            generations |= 1 << generation;
        }
        flags.insert(requirement, (flag, generations));
    }
    RequirementBits { flags }
}
