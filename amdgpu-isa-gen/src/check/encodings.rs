//! Checks that the decoder can identify each instruction unambiguously.

use std::collections::HashMap;

use crate::{
    report::{Problem, Report},
    resolve::{Field, Generation, Isa, Layout, Operation, Shape, Variant},
};

pub fn check(isa: &Isa, report: &Report) {
    let patterns: Vec<Vec<_>> =
        isa.shape_lists.iter().map(|list| list.shapes.iter().map(Pattern::new).collect()).collect();
    let mut is_used = vec![false; isa.layouts.len()];
    for pattern in patterns.iter().flatten() {
        is_used[pattern.shape.layout] = true;
    }
    let formats: Vec<_> = isa.layouts.iter().map(|layout| Format::new(layout, is_used[layout.index])).collect();
    let checker = Checker { isa, report, patterns, formats };
    for generation in isa.enabled() {
        checker.instructions(generation, &checker.formats(generation));
    }
    for operation in &isa.operations {
        checker.has_a_chip(operation);
    }
}

fn bits(words: [u32; 5]) -> u128 {
    u128::from(words[0]) | u128::from(words[1]) << 32 | u128::from(words[2]) << 64 | u128::from(words[3]) << 96
}

/// The bits that distinguish a shape from others.
struct Pattern<'i, 's> {
    shape: &'i Shape<'s>,
    is_second_half: bool,
    /// The values of the fixed fields, without the opcode.
    bits: u128,
    /// The mask of the fixed fields and the opcode's field.
    mask: u128,
}

impl<'i, 's> Pattern<'i, 's> {
    fn new(shape: &'i Shape<'s>) -> Self {
        let is_second_half = shape.rules.contains("second_half");
        let mut pattern = Self { shape, is_second_half, bits: 0, mask: bits(shape.frame.op.mask()) };
        for (field, value) in &shape.frame.fixed {
            pattern.bits |= bits(field.spread(*value));
            pattern.mask |= bits(field.mask());
        }
        pattern
    }

    fn with(&self, op: u16) -> u128 {
        self.bits | bits(self.shape.frame.op.spread(u64::from(op) + u64::from(self.shape.frame.op_offset)))
    }
}

/// The bits by which the decoder recognizes a layout. `mask` is 0 if no instruction starts with the layout.
struct Format {
    prefix: u128,
    mask: u128,
    key: u128,
}

impl Format {
    fn new(layout: &Layout, is_used: bool) -> Self {
        let field = layout.field("encoding", 0).filter(|_| is_used).unwrap_or_default();
        let prefix = bits(field.spread(layout.prefix.unwrap_or(0).into()));
        Self { prefix, mask: bits(field.mask()), key: bits(Field::mask(&layout.key)) }
    }
}

struct Checker<'i, 's> {
    isa: &'i Isa<'s>,
    report: &'i Report<'i>,
    /// Indexed like `Isa::shape_lists`.
    patterns: Vec<Vec<Pattern<'i, 's>>>,
    /// Indexed like `Isa::layouts`.
    formats: Vec<Format>,
}

impl Checker<'_, '_> {
    /// Reports formats that the decoder cannot tell apart. Returns, for each layout, the layouts whose prefix extends
    /// its own, and which the decoder therefore prefers.
    fn formats(&self, generation: &Generation) -> Vec<Vec<usize>> {
        let mut longer = vec![Vec::new(); self.formats.len()];
        let is_here = |layout: &&Layout| layout.generation == generation.index && self.formats[layout.index].mask != 0;
        let layouts: Vec<_> = self.isa.layouts.iter().filter(is_here).collect();
        for layout in &layouts {
            for other in &layouts {
                let (this, that) = (&self.formats[layout.index], &self.formats[other.index]);
                if that.mask > this.mask && that.prefix & this.mask == this.prefix {
                    longer[layout.index].push(other.index);
                }
                let is_twin = (this.prefix, this.mask) == (that.prefix, that.mask);
                if is_twin && layout.key != other.key && layout.name.span > other.name.span {
                    let (name, on) = (layout.name, generation.name);
                    let message = format!("the decoder cannot tell `{name}` from `{}` on {on}", other.name);
                    let problem =
                        Problem::new(name.span, message).related(other.name.span, "this has the same `match`");
                    self.report.add(problem.help("give it another `match`, or the same bits for `op` and `key`"));
                }
            }
        }
        longer
    }

    fn instructions(&self, generation: &Generation, longer: &[Vec<usize>]) {
        let mut owners = HashMap::<u128, Vec<usize>>::new();
        for (index, operation) in self.isa.operations.iter().enumerate() {
            let Some(variant) = &operation.variants[generation.index] else { continue };
            let mut keys = Vec::new();
            for pattern in &self.patterns[variant.shapes] {
                let (format, words) = (&self.formats[pattern.shape.layout], pattern.with(variant.op));
                let key = if pattern.is_second_half { !words } else { words & (format.mask | format.key) };
                if keys.contains(&key) {
                    continue;
                }
                keys.push(key);
                for &layout in &longer[pattern.shape.layout] {
                    let other = &self.formats[layout];
                    if !pattern.is_second_half && (words ^ other.prefix) & other.mask & pattern.mask == 0 {
                        self.hidden(generation, operation, &self.isa.layouts[layout]);
                    }
                }
                let rivals = owners.entry(key).or_default();
                if !rivals.iter().any(|&rival| self.collide(generation, operation, &self.isa.operations[rival])) {
                    rivals.push(index);
                }
            }
        }
    }

    fn hidden(&self, generation: &Generation, operation: &Operation, by: &Layout) {
        let (key, on) = (operation.key, generation.name);
        let message = format!("on {on} the decoder would take `{key}` for an instruction of the format `{}`", by.name);
        let problem = Problem::new(operation.row.op.span_at(&generation.lineage), message);
        self.report.add(problem.related(by.name.span, "its `match` has the same leading bits"));
    }

    /// Reports an error and returns true if a chip has the same encoding for both operations. If only a custom target
    /// could have both, it just warns.
    fn collide(&self, generation: &Generation, a: &Operation, b: &Operation) -> bool {
        let (Some(first), Some(second)) = (&a.variants[generation.index], &b.variants[generation.index]) else {
            return false;
        };
        let Some((pattern, targets)) = self.overlap(first, second) else { return false };
        let span = |operation: &Operation| {
            let also = operation.row.also.values().find(|op| op.at(&generation.lineage).is_some());
            also.filter(|_| pattern.shape.frame.op.runs.is_empty())
                .unwrap_or(&operation.row.op)
                .span_at(&generation.lineage)
        };
        // Point at the later definition, which is more likely to be the mistake, especially in an overlay.
        let (later, earlier) = if span(a) > span(b) { (a, b) } else { (b, a) };
        let chip = self.isa.chips_of(generation).iter().find(|chip| chip.targets & targets != 0);
        let chip = chip.map_or_else(|| format!("a custom target of {}", generation.name), |chip| chip.name.to_string());
        let message = format!("`{}` has the same encoding as `{}` on {chip}", later.key, earlier.key);
        let label = format!("`{}` has it in the format `{}`", earlier.key, self.isa.layouts[pattern.shape.layout].name);
        let problem = Problem::new(span(later), message).related(span(earlier), label).follow_on();
        if targets == 0 {
            let problem = problem.help("make one require a feature, and the other `!` that feature");
            super::warn_from_format2(self.isa, self.report, problem);
            return false;
        }
        self.report.add(problem.help("change an opcode, or keep them on different chips with `requires`"));
        true
    }

    /// Returns a pattern of `a` that also matches `b`, and the targets that have both. Patterns of different sizes
    /// never conflict, since a longer instruction may start with the words of a shorter one.
    fn overlap(&self, a: &Variant, b: &Variant) -> Option<(&Pattern<'_, '_>, u128)> {
        let mut on_custom_target = None;
        for first in &self.patterns[a.shapes] {
            for second in &self.patterns[b.shapes] {
                let targets = first.shape.targets & second.shape.targets;
                if first.shape.requires.allows(&second.shape.requires)
                    && (first.shape.frame.size, first.is_second_half)
                        == (second.shape.frame.size, second.is_second_half)
                    && (first.with(a.op) ^ second.with(b.op)) & first.mask & second.mask == 0
                {
                    if targets != 0 {
                        return Some((first, targets));
                    }
                    on_custom_target.get_or_insert((first, 0));
                }
            }
        }
        on_custom_target
    }

    /// Reports an instruction that no chip has. This is known only if all of the instruction's generations are enabled.
    fn has_a_chip(&self, operation: &Operation) {
        for (index, variant) in operation.variants.iter().enumerate() {
            let may_have = variant.as_ref().is_none_or(|variant| self.isa.shape_lists[variant.shapes].targets != 0);
            if may_have && operation.generations >> index & 1 != 0 {
                return;
            }
        }
        let problem = Problem::new(operation.key.span, format!("no chip has `{}`", operation.key)).follow_on();
        self.report.add(problem.help("no chip of the generations in its `op` has all the features that it requires"));
    }
}
