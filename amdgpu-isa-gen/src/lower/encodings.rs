//! Groups shapes into encodings, each of which gets a generated encoder and decoder.
//!
//! An encoding consists of one or more formats and a list of *steps*. Each step assigns one modifier or operand to a
//! field. A shape uses a subsequence of its encoding's steps.

use std::collections::{BTreeSet, HashMap};

use super::{Owner, is_dual, is_second_half};
use crate::resolve::{Field, Isa, Layout, Run, Shape};

pub struct Encodings<'i, 's> {
    pub all: Vec<Encoding<'i, 's>>,
    /// For each shape list, the index in `all` of each shape's encoding.
    pub of_shapes: Vec<Vec<usize>>,
    pub families: Vec<Family>,
    /// For each shape list, an index into `families`.
    pub family_of_list: Vec<usize>,
}

pub struct Encoding<'i, 's> {
    /// Each format that the encoding has fields in, with the index of the word where that format starts.
    pub formats: Vec<(&'i Layout<'s>, u8)>,
    pub op: Field,
    pub modifiers: Vec<Step<'i>>,
    pub operands: Vec<Step<'i>>,
    /// The entries of the spec's families that use this encoding, as written: `vop1 + dpp8 + short_dpp8`, for example.
    pub ways: Vec<&'s str>,
    /// A bit mask of the generations that have this encoding.
    pub generations: u32,
}

/// The fields that hold one modifier or operand.
#[derive(Clone)]
pub struct Step<'i> {
    pub name: &'i str,
    pub field: &'i Field,
    /// The operand's one-bit fields, each with its key, such as `neg` or `half`.
    pub bits: Vec<&'i (&'static str, Field)>,
    /// The fields for an address list's later entries.
    pub list: &'i [Field],
}

/// A set of encodings that covers all the shapes of some opcodes. A program links only the sets that its opcodes need.
/// This is not the same as a family of the spec.
pub struct Family {
    pub encodings: BTreeSet<usize>,
    /// The index of the first shape list that needs all of these encodings.
    pub list: usize,
}

/// Returns the first layout that is identical to this one. Generations with identical formats share its struct.
pub fn definition<'i, 's>(isa: &'i Isa<'s>, layout: &'i Layout<'s>) -> &'i Layout<'s> {
    let is_alike = |it: &&Layout| {
        (it.name, it.size, it.prefix, &it.fields) == (layout.name, layout.size, layout.prefix, &layout.fields)
    };
    isa.layouts.iter().find(is_alike).unwrap_or(layout)
}

/// Returns the index of the word where the run's format starts, and the run's bit offset within its piece of a field.
pub fn locate(isa: &Isa, run: &Run) -> (u8, u8) {
    let (layout, field, piece) = run.origin;
    let above = run.at - isa.layouts[layout].fields[field].1[piece].0;
    (above / 32, above % 32)
}

pub(super) fn encodings<'i, 's>(isa: &'i Isa<'s>, owners: &[Owner]) -> Encodings<'i, 's> {
    let definitions: Vec<_> = isa.layouts.iter().map(|layout| definition(isa, layout).index).collect();
    let mut of_shapes: Vec<_> = isa.shape_lists.iter().map(|list| vec![0; list.shapes.len()]).collect();
    let mut all: Vec<Encoding> = Vec::new();
    let mut by_formats: HashMap<Vec<(u8, usize)>, Vec<usize>> = HashMap::new();

    // Shapes with the most operands go first, because they determine the order of the steps.
    let shapes = || isa.shape_lists.iter().flat_map(|list| &list.shapes);
    for count in (0..=shapes().map(|shape| shape.operands.len()).max().unwrap_or(0)).rev() {
        for (list, shapes) in isa.shape_lists.iter().map(|list| &list.shapes).enumerate() {
            for (position, shape) in shapes.iter().enumerate().filter(|(_, shape)| shape.operands.len() == count) {
                let formats = formats(isa, shape, &definitions);
                let candidates = by_formats.entry(formats.clone()).or_default();
                let index = candidates.iter().copied().find(|&index| all[index].take(shape)).unwrap_or_else(|| {
                    all.push(Encoding::new(isa, &formats, shape));
                    candidates.push(all.len() - 1);
                    all.len() - 1
                });
                all[index].note(shape, owners[list].generation);
                of_shapes[list][position] = index;
            }
        }
    }
    let (families, family_of_list) = families(isa, owners, &of_shapes);
    Encodings { all, of_shapes, families, family_of_list }
}

/// Returns the starting word of each of the shape's formats, with the index of that format's `definition`.
fn formats(isa: &Isa, shape: &Shape, definitions: &[usize]) -> Vec<(u8, usize)> {
    let mut formats = vec![(0, definitions[shape.layout])];
    let mut add = |field: &Field| {
        for run in &field.runs {
            let format = (locate(isa, run).0, definitions[run.origin.0]);
            if let Err(position) = formats.binary_search(&format) {
                formats.insert(position, format);
            }
        }
    };
    add(&shape.frame.op);
    for place in shape.modifiers.iter() {
        add(&place.offered);
    }
    for place in shape.operands.iter() {
        add(&place.field);
        place.list.iter().for_each(&mut add);
        place.bits.iter().for_each(|(_, bit)| add(bit));
    }
    formats
}

impl<'i, 's> Encoding<'i, 's> {
    fn new(isa: &'i Isa<'s>, formats: &[(u8, usize)], shape: &'i Shape<'s>) -> Self {
        let (modifiers, operands) = steps(shape);
        let formats = formats.iter().map(|&(word, layout)| (&isa.layouts[layout], word)).collect();
        Self { formats, op: shape.frame.op.clone(), modifiers, operands, ways: Vec::new(), generations: 0 }
    }

    fn note(&mut self, shape: &Shape<'s>, generation: usize) {
        self.generations |= 1 << generation;
        if !self.ways.contains(&shape.way) {
            self.ways.push(shape.way);
        }
    }

    /// Adds the shape's steps and returns true, unless one of them conflicts with the existing steps.
    fn take(&mut self, shape: &'i Shape<'s>) -> bool {
        let (modifiers, operands) = steps(shape);
        if !agree(&self.op, &shape.frame.op) {
            return false;
        }
        if has_all(&self.modifiers, &modifiers) && has_all(&self.operands, &operands) && has(&self.op, &shape.frame.op)
        {
            return true;
        }
        let (Some(modifiers), Some(operands)) = (merged(&self.modifiers, modifiers), merged(&self.operands, operands))
        else {
            return false;
        };
        (self.modifiers, self.operands) = (modifiers, operands);
        if self.op.runs.is_empty() {
            self.op = shape.frame.op.clone();
        }
        true
    }
}

fn steps<'i>(shape: &'i Shape) -> (Vec<Step<'i>>, Vec<Step<'i>>) {
    let modifiers =
        shape.modifiers.iter().map(|it| Step { name: it.modifier, field: &it.offered, bits: Vec::new(), list: &[] });
    let operands = (shape.operands.iter()).map(|it| Step {
        name: it.name,
        field: &it.field,
        bits: it.bits.iter().collect(),
        list: &it.list,
    });
    (modifiers.collect(), operands.collect())
}

/// An empty `wanted` field encodes nothing, so it matches any field.
fn has(known: &Field, wanted: &Field) -> bool {
    wanted.runs.is_empty() || known == wanted
}

fn agree(known: &Field, wanted: &Field) -> bool {
    known.runs.is_empty() || has(known, wanted)
}

/// Whether `steps` already covers `wanted`, when each wanted step is matched with the next step of the same name.
fn has_all(steps: &[Step], wanted: &[Step]) -> bool {
    let mut steps = steps.iter();
    wanted.iter().all(|wanted| {
        steps.find(|step| step.name == wanted.name).is_some_and(|step| {
            has(step.field, wanted.field)
                && (wanted.list.is_empty() || step.list == wanted.list)
                && wanted.bits.iter().all(|bit| step.bits.contains(bit))
        })
    })
}

/// Returns a list of steps that covers both `known` and `wanted`, or `None` if they conflict.
fn merged<'i>(known: &[Step<'i>], wanted: Vec<Step<'i>>) -> Option<Vec<Step<'i>>> {
    let (mut steps, mut next) = (known.to_vec(), 0);
    for (index, step) in wanted.iter().enumerate() {
        let find = |name: &str| steps.iter().skip(next).position(|step| step.name == name);
        let first_of_later = wanted[index + 1..].iter().filter_map(|later| find(later.name)).min();
        match find(step.name).filter(|found| first_of_later.is_none_or(|later| *found < later)) {
            Some(found) => {
                next += found;
                steps[next].add(step)?;
            }
            None => steps.insert(next, step.clone()),
        }
        next += 1;
    }
    // A shape uses the first step with a given name, so only steps that have no fields may share a name.
    let is_repeated = |step: &Step| steps.iter().filter(|other| other.name == step.name).count() > 1;
    steps.iter().all(|step| step.places_nothing() || !is_repeated(step)).then_some(steps)
}

impl<'i> Step<'i> {
    pub fn places_nothing(&self) -> bool {
        self.field.runs.is_empty() && self.bits.is_empty() && self.list.is_empty()
    }

    fn add(&mut self, other: &Self) -> Option<()> {
        let lists_agree = self.list.is_empty() || other.list.is_empty() || self.list == other.list;
        (agree(self.field, other.field) && lists_agree).then_some(())?;
        if self.field.runs.is_empty() {
            self.field = other.field;
        }
        if self.list.is_empty() {
            self.list = other.list;
        }
        for bit in &other.bits {
            match self.bits.iter().find(|known| known.0 == bit.0) {
                Some(known) => (known == bit).then_some(())?,
                None => self.bits.push(bit),
            }
        }
        Some(())
    }
}

/// Returns the maximal sets of encodings that the shape lists need, and for each list the index of the smallest such
/// set that covers it.
fn families(isa: &Isa, owners: &[Owner], of_shapes: &[Vec<usize>]) -> (Vec<Family>, Vec<usize>) {
    let mut second_halves = vec![BTreeSet::new(); isa.generations.len()];
    for (list, shapes) in isa.shape_lists.iter().map(|list| &list.shapes).enumerate() {
        let seconds = shapes.iter().zip(&of_shapes[list]).filter(|(shape, _)| is_second_half(shape));
        second_halves[owners[list].generation].extend(seconds.map(|(_, encoding)| *encoding));
    }
    let mut distinct: Vec<Family> = Vec::new();
    let mut positions = HashMap::new();
    let mut needs = Vec::new();
    for (list, shapes) in isa.shape_lists.iter().map(|list| &list.shapes).enumerate() {
        let mut encodings: BTreeSet<usize> = of_shapes[list].iter().copied().collect();
        if shapes.iter().any(|shape| is_dual(isa, shape)) {
            encodings.extend(&second_halves[owners[list].generation]);
        }
        needs.push(*positions.entry(encodings.clone()).or_insert_with(|| {
            distinct.push(Family { encodings, list });
            distinct.len() - 1
        }));
    }
    let is_within = |a: &Family, b: &Family| a.encodings.is_subset(&b.encodings);
    let is_largest = |it: &&Family| distinct.iter().all(|other| other.list == it.list || !is_within(it, other));
    let families: Vec<_> = distinct
        .iter()
        .filter(is_largest)
        .map(|it| Family { encodings: it.encodings.clone(), list: it.list })
        .collect();
    let smallest = |needed: &Family| {
        let enough = (0..families.len()).filter(|&index| is_within(needed, &families[index]));
        enough.min_by_key(|&index| families[index].encodings.len()).expect("each set is within a largest one")
    };
    let chosen: Vec<_> = distinct.iter().map(smallest).collect();
    (families, needs.into_iter().map(|needed| chosen[needed]).collect())
}
