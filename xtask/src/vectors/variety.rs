//! Chooses the few rows of a form that show the most.

use std::collections::BTreeSet;

use crate::vector_format::Row;

/// Adds candidates to `chosen` until it has `quota`, each time the one with the most that is new.
pub fn fill(chosen: &mut Vec<Row>, candidates: Vec<Row>, quota: usize) {
    let mut shown: BTreeSet<String> = chosen.iter().flat_map(|row| traits(&row.text)).collect();
    let fresh = candidates.into_iter().filter(|row| !chosen.contains(row));
    let mut candidates: Vec<(BTreeSet<String>, Row)> = fresh.map(|row| (traits(&row.text), row)).collect();
    while chosen.len() < quota {
        // A tie goes to the last, whose random walk has set the most bits.
        let best = (0..candidates.len()).max_by_key(|&index| candidates[index].0.difference(&shown).count());
        let Some(best) = best else { return };
        let (traits, row) = candidates.remove(best);
        shown.extend(traits);
        chosen.push(row);
    }
}

/// Each word without its digits, and each operand's position too.
fn traits(text: &str) -> BTreeSet<String> {
    let words = text.split(' ').enumerate().map(|(position, word)| {
        let before_hex = word.split_inclusive("0x").next().unwrap_or_default();
        let shape: String = before_hex.chars().filter(|character| !character.is_ascii_digit()).collect();
        let is_named = shape.split_once(':').is_some_and(|(name, _)| !name.contains('['));
        if is_named { shape } else { format!("{position}{shape}") }
    });
    words.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vector_format::Expected;

    #[test]
    fn another_kind_of_operand_beats_another_register() {
        let row = |text: &str| Row { text: text.into(), expected: Expected::Refused };
        let mut chosen = vec![row("op v1, v2")];
        fill(&mut chosen, ["op v1, v2", "op v1, s2 offset:4", "op v7, v8"].map(row).into(), 2);
        assert_eq!(chosen, [row("op v1, v2"), row("op v1, s2 offset:4")]);
    }
}
