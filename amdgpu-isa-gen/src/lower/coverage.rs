//! Reports which forms have no row in the core, and why, for someone who edits the spec.

use std::{collections::BTreeMap, fmt::Write};

use super::{Lowered, Miss};
use crate::resolve::Isa;

/// Returns a heading for each form and reason, followed by the affected instructions and their generations.
pub fn describe(isa: &Isa, lowered: &Lowered) -> String {
    let mut misses: BTreeMap<(&str, Miss), BTreeMap<&str, Vec<&str>>> = BTreeMap::new();
    for operation in &isa.operations {
        for (generation, variant) in isa.generations.iter().zip(&operation.variants) {
            let Some(variant) = variant else { continue };
            let shapes = isa.shape_lists[variant.shapes].shapes.iter();
            for (shape, row) in shapes.zip(&lowered.rows.of_shapes[variant.shapes]) {
                let Err(miss) = row else { continue };
                let generations = misses.entry((shape.form, miss)).or_default().entry(operation.key).or_default();
                if generations.last() != Some(&&**generation.name) {
                    generations.push(generation.name);
                }
            }
        }
    }
    let mut text = String::new();
    for ((form, miss), operations) in misses {
        _ = writeln!(text, "the {form} form {miss}:");
        for (key, generations) in operations {
            _ = writeln!(text, "  {key} on {}", generations.join(", "));
        }
    }
    text
}
