//! Compares two instruction sets, chip by chip.

use std::{collections::HashMap, fmt::Write};

use crate::resolve::{Chip, Isa, Operation, Shape, Variant};

/// Describes the changes for each chip. Chips with the same changes share a heading.
pub fn diff(old: &Isa, new: &Isa) -> String {
    let mut groups: Vec<(Vec<&str>, String)> = Vec::new();
    let mut add = |chip, changes: String| match groups.iter_mut().find(|(_, known)| *known == changes) {
        Some((chips, _)) => chips.push(chip),
        None if changes.is_empty() => {}
        None => groups.push((vec![chip], changes)),
    };
    for chip in &new.chips {
        let after = Side { isa: new, chip };
        match old.chips.iter().find(|it| it.name == chip.name) {
            Some(chip) => add(&**chip.name, changes(Side { isa: old, chip }, after)),
            None => {
                let count = new.operations.iter().filter(|operation| after.variant(operation).is_some()).count();
                add(chip.name, format!("  new chip, with {count} instructions\n"));
            }
        }
    }
    for chip in old.chips.iter().filter(|chip| new.chips.iter().all(|it| it.name != chip.name)) {
        add(chip.name, "  chip removed\n".into());
    }
    let shown: Vec<_> = groups.iter().map(|(chips, changes)| format!("{}\n{changes}", chips.join(", "))).collect();
    shown.join("\n")
}

#[derive(Clone, Copy)]
struct Side<'i> {
    isa: &'i Isa<'i>,
    chip: &'i Chip<'i>,
}

impl<'i> Side<'i> {
    fn variant(self, operation: &'i Operation) -> Option<&'i Variant<'i>> {
        let variant = operation.variants[self.chip.generation].as_ref()?;
        (self.isa.shape_lists[variant.shapes].targets & self.chip.targets != 0).then_some(variant)
    }

    fn find(self, key: &str) -> Option<&'i Variant<'i>> {
        let position = self.isa.operations.binary_search_by(|operation| operation.key.text.as_str().cmp(key)).ok()?;
        self.variant(&self.isa.operations[position])
    }

    fn shapes(self, variant: &Variant) -> Vec<&'i Shape<'i>> {
        let shapes = &self.isa.shape_lists[variant.shapes].shapes;
        shapes.iter().filter(|shape| shape.targets & self.chip.targets != 0).collect()
    }
}

fn changes(old: Side, new: Side) -> String {
    let (mut text, mut known) = (String::new(), HashMap::new());
    for operation in &new.isa.operations {
        let Some(after) = new.variant(operation) else { continue };
        let Some(before) = old.find(operation.key) else {
            _ = writeln!(text, "  added       {}", operation.key);
            continue;
        };
        let lists = known.entry((before.shapes, after.shapes));
        let mut reasons = lists.or_insert_with(|| differences(&old.shapes(before), &new.shapes(after))).clone();
        if before.op != after.op {
            reasons.insert(0, format!("opcode {:#x} is now {:#x}", before.op, after.op));
        }
        if !reasons.is_empty() {
            _ = writeln!(text, "  re-encoded  {}: {}", operation.key, reasons.join("; "));
        }
        if before.mnemonic != after.mnemonic {
            _ = writeln!(text, "  respelled   {}: {} is now {}", operation.key, before.mnemonic, after.mnemonic);
        }
    }
    for operation in old.isa.operations.iter().filter(|it| old.variant(it).is_some() && new.find(it.key).is_none()) {
        _ = writeln!(text, "  removed     {}", operation.key);
    }
    text
}

fn differences(old: &[&Shape], new: &[&Shape]) -> Vec<String> {
    let mut reasons = Vec::new();
    for form in old.iter().chain(new).map(|shape| shape.form) {
        let before: Vec<_> = old.iter().filter(|shape| shape.form == form).collect();
        let after: Vec<_> = new.iter().filter(|shape| shape.form == form).collect();
        let differ = |differ: fn(&Shape, &Shape) -> bool| before.iter().zip(&after).any(|(a, b)| differ(a, b));
        let reason = match (before.len(), after.len()) {
            (0, _) => "is new",
            (_, 0) => "is gone",
            (count, other) if count != other => "has other encodings",
            _ if differ(|a, b| a.operands != b.operands) => "has other operands",
            _ if differ(|a, b| a.modifiers != b.modifiers) => "has other modifiers",
            _ if differ(|a, b| a.frame != b.frame) => "has other fixed bits",
            _ if differ(|a, b| a.rules != b.rules) => "has other rules",
            _ => continue,
        };
        let reason = format!("{form} {reason}");
        if !reasons.contains(&reason) {
            reasons.push(reason);
        }
    }
    reasons
}
