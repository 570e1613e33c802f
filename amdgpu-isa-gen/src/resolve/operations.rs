//! Resolves each instruction's row on each generation.

use std::{
    collections::{HashMap, hash_map},
    rc::Rc,
};

use super::{
    Chip, Context, Frame, Generation, Isa, Requirement, Set, Shape, ShapeList, Traits, facts,
    interface::{self, Interface},
    shape::{is_excluded, shape},
    signature::{Declaration, Signature},
    vocabulary::{RULES, UNITS},
    way::Way,
};
use crate::{
    case::camel_text,
    load::{PerGen, Word, schema},
    order::sort_by_key,
    report::Problem,
};

pub struct Operation<'s> {
    pub key: &'s Word,
    pub row: &'s schema::Instruction,
    /// The name of the operation's variant in the `Opcode` enum.
    pub opcode: String,
    /// The file that first defines it.
    pub file: &'s str,
    /// A bit mask of the generations that have the operation, whether or not they are enabled.
    pub generations: u32,
    pub interface: Interface<'s>,
    /// The operands on the newest of those generations.
    pub declared: Rc<Vec<Declaration<'s>>>,
    /// The operation on each generation, or `None` if the generation lacks it or is not enabled.
    pub variants: Vec<Option<Variant<'s>>>,
}

impl<'s> Operation<'s> {
    /// Returns the mnemonics, other than the key, that are also names of the builder.
    pub fn builder_aliases(&self) -> Vec<&'s Word> {
        let mut aliases = Vec::new();
        for name in self.row.name.values() {
            if name != self.key && !self.row.shares.contains(name) && !aliases.contains(&name) {
                aliases.push(name);
            }
        }
        aliases
    }
}

/// An operation on one generation.
pub struct Variant<'s> {
    pub op: u16,
    pub family: &'s str,
    pub mnemonic: &'s Word,
    pub aliases: &'s [Word],
    /// An index into `Isa::shape_lists`.
    pub shapes: usize,
    pub unit: &'static str,
    pub traits: Traits<'s>,
    pub commutes: Option<&'s Word>,
}

/// Everything that a row's shapes depend on. Rows with the same recipe share one `ShapeList`.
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

/// Returns each row with its key and its family, sorted by key.
fn rows(cx: Context<'_>) -> Vec<(&Word, &Word, &schema::Instruction)> {
    let mut rows = Vec::new();
    for (family, table) in &cx.spec.instructions {
        rows.extend(table.iter().map(|(key, row)| (key, family, row)));
    }
    sort_by_key(&mut rows, |(key, _, _)| (key.text.as_str(), key.span));
    rows.dedup_by(|(key, _, _), (first, family, _)| {
        if key == first {
            let problem = Problem::new(key.span, format!("`{key}` is defined twice"));
            let help = format!("an overlay corrects it under `[instructions.{family}]`, where `family` can move it");
            cx.report.add(problem.related(first.span, "first defined here").help(help));
        }
        key == first
    });
    rows
}

pub(super) fn operations<'s>(cx: Context<'s>, isa: &Isa<'s>) -> (Vec<Operation<'s>>, Vec<ShapeList<'s>>) {
    let mut cache = interface::Cache::new();
    let mut lists = Vec::new();
    let mut resolvers: Vec<_> = isa.generations.iter().map(|generation| Resolver::new(cx, isa, generation)).collect();
    let mut operations = Vec::new();
    for (key, family, row) in rows(cx) {
        let mut generations = 0;
        for generation in &isa.generations {
            generations |= u32::from(row.op.at(&generation.lineage).is_some()) << generation.index;
        }
        for other in row.commutes.values() {
            cx.instruction_row(other);
        }
        let has_op = cx.need((generations != 0).then_some(()), key, "op");
        let operands =
            has_op.and_then(|()| interface::operands(cx, (key, row), &isa.generations, generations, &mut cache));
        let Some(interface::Operands { parameters, declared }) = operands else { continue };
        let variants: Vec<_> = resolvers.iter_mut().map(|it| it.variant(key, family, row, &mut lists)).collect();
        let mut interface = Interface { parameters, ..Interface::default() };
        for variant in variants.iter().flatten() {
            interface.add_modifiers(cx, key, &lists[variant.shapes]);
        }
        let (opcode, file) = (camel_text(key), &*cx.origin(key).name);
        operations.push(Operation { key, row, opcode, file, generations, interface, declared, variants });
    }
    (operations, lists)
}

struct Resolver<'s, 'i> {
    cx: Context<'s>,
    generation: &'i Generation<'s>,
    chips: &'i [Chip<'s>],
    /// The ways of each family.
    ways: HashMap<&'s str, Vec<Way<'s, 'i>>>,
    lists: HashMap<Recipe<'s>, usize>,
    /// The shapes for each family and signature, each with the index of its way.
    shapes: HashMap<(&'s str, &'s str), Vec<(usize, Shape<'s>)>>,
}

impl<'s, 'i> Resolver<'s, 'i> {
    fn new(cx: Context<'s>, isa: &'i Isa<'s>, generation: &'i Generation<'s>) -> Self {
        let way = |written| Way::new(cx, written, generation, &isa.layouts);
        let families = cx.spec.families.iter().filter(|_| generation.is_enabled);
        let ways =
            families.map(|(name, family)| (&**name, family.encodings.iter().filter_map(way).collect())).collect();
        Self { cx, generation, chips: isa.chips_of(generation), ways, lists: HashMap::new(), shapes: HashMap::new() }
    }

    fn variant(
        &mut self,
        key: &'s Word,
        section: &'s Word,
        row: &'s schema::Instruction,
        lists: &mut Vec<ShapeList<'s>>,
    ) -> Option<Variant<'s>> {
        let (cx, on) = (self.cx, &self.generation.lineage);
        let op = *self.generation.is_enabled.then_some(&row.op)?.at(on)?;
        let (family_name, family) = cx.find(&cx.spec.families, "family", row.family.at(on).unwrap_or(section))?;
        let signature = Signature::new(cx, row.signature.at(on)?)?;
        let traits = facts::of_row(cx, family, &signature, row, on);

        let mut rules = Set::new();
        cx.add_words(&mut rules, &RULES, row.rules.words(on));
        // These implicit reads count toward the constant bus limit.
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
                let list = self.list(&recipe, &signature, row)?;
                if list.shapes.is_empty() {
                    self.no_place(key, family_name, &signature);
                    return None;
                }
                lists.push(list);
                *self.lists.entry(recipe).or_insert(lists.len() - 1)
            }
        };
        for frame in lists[shapes].shapes.iter().map(|shape| &shape.frame) {
            self.check_fit(&row.op, frame)?;
        }

        Some(Variant {
            op,
            family: family_name,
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
            if let hash_map::Entry::Vacant(entry) = self.shapes.entry((family, recipe.signature)) {
                let declared = signature.operands(cx, on)?;
                let apply = |(index, way)| Some((index, shape(cx, way, signature, &declared)?));
                entry.insert(ways.iter().enumerate().filter_map(apply).collect());
            }
            let kept = |(way, _): &&(usize, Shape)| !is_excluded(&ways[*way], row.without.words(on));
            for (_, shape) in self.shapes[&(family, recipe.signature)].iter().filter(kept) {
                let mut shape = shape.clone();
                if let Some(op) = own_op {
                    self.check_fit(&row.also[family], &shape.frame)?;
                    let field = std::mem::take(&mut shape.frame.op);
                    shape.frame.fixed.push((field, op.into()));
                }
                shape.rules.extend(&recipe.rules);
                shape.requires.with.extend(recipe.requires.with.iter().cloned());
                shape.requires.without.extend(recipe.requires.without.iter().cloned());
                shape.targets = self.chips.iter().fold(0, |all, chip| all | chip.meeting(&shape.requires));
                shapes.push(shape);
            }
        }
        let has_both = ["e32", "e64"].iter().all(|form| shapes.iter().any(|shape| shape.form == *form));
        for shape in &mut shapes {
            shape.has_suffix &=
                (has_both || !matches!(shape.form, "e32" | "e64")) && !recipe.bare.contains(&shape.form);
        }
        Some(ShapeList::new(shapes))
    }

    fn no_place(&self, key: &Word, family: &Word, signature: &Signature<'s>) {
        let (generation, ways) = (self.generation.name, &self.ways[&**family]);
        let declared = signature.operands(self.cx, &self.generation.lineage).unwrap_or_default();
        let homeless = declared.iter().find(|it| ways.iter().all(|way| !way.places.contains_key(&**it.name)));
        let problem = match homeless {
            _ if ways.is_empty() => Problem::new(key.span, format!("`{family}` has no encoding on {generation}"))
                .help("a plain `op` holds for every generation; a table such as `{ gfx11 = 1 }` starts later"),
            Some(Declaration { name, written, .. }) => {
                let message = format!("no encoding of `{family}` has a field for the operand `{name}` on {generation}");
                Problem::new(key.span, message).related(written.span, "declared here")
            }
            None => Problem::new(key.span, format!("no encoding of `{family}` fits `{key}` on {generation}")).related(
                signature.name.span,
                "one must have a field for each of these operands, and not be in `without`",
            ),
        };
        self.cx.report.add(problem.follow_on());
    }

    fn check_fit(&self, written: &PerGen<u16>, frame: &Frame) -> Option<()> {
        let (on, bits) = (&self.generation.lineage, frame.op.width());
        let op = *written.at(on)?;
        if bits == 0 || (u64::from(op) + u64::from(frame.op_offset)) >> bits == 0 {
            return Some(());
        }
        let sum = if frame.op_offset == 0 { String::new() } else { format!(" + {:#x}", frame.op_offset) };
        let message = format!("{op:#x}{sum} does not fit the {bits} bits of its field on {}", self.generation.name);
        self.cx.report.error(written.span_at(on), message);
        None
    }
}
