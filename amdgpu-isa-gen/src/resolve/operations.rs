//! Works out each row on each generation.

use std::collections::{BTreeMap, HashMap};

use super::{
    Context, Generation, Isa, Requirement, Set, Shape, ShapeList, Traits, facts,
    interface::{self, Interface},
    shape::{is_excluded, shape},
    signature::Signature,
    vocabulary::{RULES, UNITS},
    way::Way,
};
use crate::load::{Word, schema};

pub struct Operation<'s> {
    pub key: &'s Word,
    pub row: &'s schema::Instruction,
    pub interface: Interface<'s>,
    /// By generation. One that is not enabled has none.
    pub variants: Vec<Option<Variant<'s>>>,
}

/// An operation on one generation.
pub struct Variant<'s> {
    pub op: u16,
    pub mnemonic: &'s Word,
    pub aliases: &'s [Word],
    /// Its position in `Isa::shape_lists`.
    pub shapes: usize,
    pub unit: &'static str,
    pub traits: Traits<'s>,
    pub commutes: Option<&'s Word>,
}

/// All that a row's shapes depend on. Rows that agree in it share a list.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Recipe<'s> {
    family: &'s str,
    signature: &'s str,
    also: Vec<(&'s str, u16)>,
    without: Vec<&'s str>,
    bare: Vec<&'s str>,
    rules: Set,
    requires: Requirement,
}

pub(super) fn operations<'s>(cx: Context<'s>, isa: &Isa<'s>) -> (Vec<Operation<'s>>, Vec<ShapeList<'s>>) {
    let mut rows = BTreeMap::new();
    for (family, table) in &cx.spec.instructions {
        for (key, row) in table {
            if let Some((other, _, _)) = rows.insert(key, (key, family, row)) {
                cx.report.conflict(key.span, format!("`{key}` is defined twice"), other.span, "also defined here");
            }
        }
    }

    let mut cache = interface::Cache::new();
    let mut lists = Vec::new();
    let mut resolvers: Vec<_> = isa.generations.iter().map(|generation| Resolver::new(cx, isa, generation)).collect();
    let mut operations = Vec::new();
    for &(key, family, row) in rows.values() {
        let Some(parameters) = interface::parameters(cx, key, row, &isa.generations, &mut cache) else { continue };
        for other in row.commutes.values().filter(|other| !rows.contains_key(other)) {
            cx.report.unknown("instruction", other, rows.keys().map(|key| key.text.as_str()));
        }
        let variants: Vec<_> = resolvers.iter_mut().map(|it| it.variant(key, family, row, &mut lists)).collect();
        let mut interface = Interface { parameters, ..Interface::default() };
        for variant in variants.iter().flatten() {
            interface.add_modifiers(cx, key, &lists[variant.shapes]);
        }
        operations.push(Operation { key, row, interface, variants });
    }
    (operations, lists)
}

struct Resolver<'s, 'i> {
    cx: Context<'s>,
    generation: &'i Generation<'s>,
    /// By family.
    ways: BTreeMap<&'s str, Vec<Way<'s, 'i>>>,
    lists: HashMap<Recipe<'s>, usize>,
    /// By family and signature, each with the position of its way.
    shapes: HashMap<(&'s str, &'s str), Vec<(usize, Shape<'s>)>>,
}

impl<'s, 'i> Resolver<'s, 'i> {
    fn new(cx: Context<'s>, isa: &'i Isa<'s>, generation: &'i Generation<'s>) -> Self {
        let way = |written| Way::new(cx, written, generation, &isa.layouts);
        let families = cx.spec.families.iter().filter(|_| generation.is_enabled);
        let ways =
            families.map(|(name, family)| (&**name, family.encodings.iter().filter_map(way).collect())).collect();
        Self { cx, generation, ways, lists: HashMap::new(), shapes: HashMap::new() }
    }

    fn variant(
        &mut self,
        key: &'s Word,
        section: &'s Word,
        row: &'s schema::Instruction,
        lists: &mut Vec<ShapeList<'s>>,
    ) -> Option<Variant<'s>> {
        let (cx, on) = (self.cx, &self.generation.lineage);
        let op = *row.op.at(on).filter(|_| self.generation.is_enabled)?;
        let (family_name, family) = cx.find(&cx.spec.families, "family", row.family.at(on).unwrap_or(section))?;
        let signature = Signature::new(cx, row.signature.at(on)?)?;
        let traits = facts::of_row(cx, family, &signature, row, on);

        let mut rules = Set::new();
        cx.add_words(&mut rules, &RULES, row.rules.words(on));
        // These reads take a turn on the constant bus.
        let reads = [("vcc", "reads_vcc"), ("m0", "reads_m0")].into_iter();
        rules.extend(reads.filter(|(register, _)| traits.uses.contains(register)).map(|(_, rule)| rule));
        let texts = |words: &'s [Word]| words.iter().map(|word| &**word).collect();
        let also = row
            .also
            .iter()
            .filter_map(|(name, op)| Some((&**cx.find(&cx.spec.families, "family", name)?.0, *op.at(on)?)));
        let recipe = Recipe {
            family: family_name,
            signature: signature.name,
            also: also.collect(),
            without: texts(row.without.words(on)),
            bare: texts(row.bare.words(on)),
            rules,
            requires: cx.requirement(row.requires.words(on)),
        };
        let shapes = match self.lists.get(&recipe) {
            Some(&known) => known,
            None => {
                lists.push(self.list(&recipe, &signature, row)?);
                *self.lists.entry(recipe).or_insert(lists.len() - 1)
            }
        };
        self.check_fit(key, row, op, &lists[shapes])?;

        Some(Variant {
            op,
            mnemonic: row.name.at(on).unwrap_or(key),
            aliases: row.aliases.words(on),
            shapes,
            unit: cx.word(&UNITS, cx.need(Some(&family.unit).filter(|unit| !unit.is_empty()), family_name, "unit")?)?,
            traits,
            commutes: row.commutes.at(on),
        })
    }

    fn list(
        &mut self,
        recipe: &Recipe<'s>,
        signature: &Signature<'s>,
        row: &schema::Instruction,
    ) -> Option<ShapeList<'s>> {
        let (cx, on) = (self.cx, &self.generation.lineage);
        let mut shapes = Vec::new();
        let families =
            [(recipe.family, None)].into_iter().chain(recipe.also.iter().map(|&(name, op)| (name, Some(op))));
        for (family, own_op) in families {
            let ways = &self.ways[family];
            if !self.shapes.contains_key(&(family, recipe.signature)) {
                let declared = signature.operands(cx, on)?;
                let apply = |(index, way)| Some((index, shape(cx, way, signature, &declared)?));
                self.shapes.insert((family, recipe.signature), ways.iter().enumerate().filter_map(apply).collect());
            }
            let kept = |(way, _): &&(usize, Shape)| !is_excluded(&ways[*way], row.without.words(on));
            for (_, shape) in self.shapes[&(family, recipe.signature)].iter().filter(kept) {
                let mut shape = shape.clone();
                if let Some(op) = own_op {
                    let field = std::mem::take(&mut shape.frame.op);
                    shape.frame.fixed.push((field, op.into()));
                }
                shape.rules.extend(&recipe.rules);
                shape.requires.with.extend(recipe.requires.with.iter().cloned());
                shape.requires.without.extend(recipe.requires.without.iter().cloned());
                shapes.push(shape);
            }
        }
        let has_both = ["e32", "e64"].iter().all(|form| shapes.iter().any(|shape| shape.form == *form));
        for shape in &mut shapes {
            shape.has_suffix &=
                (has_both || !matches!(shape.form, "e32" | "e64")) && !recipe.bare.contains(&shape.form);
        }
        Some(ShapeList { signature: recipe.signature, shapes })
    }

    fn check_fit(&self, key: &Word, row: &schema::Instruction, op: u16, list: &ShapeList) -> Option<()> {
        let generation = self.generation.name;
        if list.shapes.is_empty() {
            let message = format!("no encoding of its family has a place for every operand of `{key}` on {generation}");
            return self.cx.fail(key, message);
        }
        for frame in list.shapes.iter().map(|shape| &shape.frame).filter(|frame| !frame.op.runs.is_empty()) {
            if (u32::from(op) + u32::from(frame.op_offset)) >> frame.op.width() != 0 {
                let message =
                    format!("{op:#x} does not fit the {} bits of its field on {generation}", frame.op.width());
                self.cx.report.error(row.op.span, message);
                return None;
            }
        }
        Some(())
    }
}
