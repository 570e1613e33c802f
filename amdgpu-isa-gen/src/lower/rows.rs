//! Reduces each common shape to a row of the core.
//!
//! An opcode's rows form a chain in the order of its shapes. The chain ends at the first shape that has no row, because
//! a shape may be skipped only if it is known not to fit.

use std::collections::HashMap;

use super::{
    Miss, Owner, ShapeIndex, has_constant, is_dual, is_second_half,
    lanes::{self, ClassSet, Classes, Fit, Lane, Setting},
    layout::Layout,
    moves::{Moves, Surroundings},
    multipliers::{Packer, SourceModifiers, Unpacker},
    selectors::{self, Start, Tables},
};
use crate::resolve::{Generation, Isa, Place, Requirement, Shape};

/// The rules that a shape may have and still get a row. Each is checked by the row, affects only text, or concerns
/// operands that `lanes` leaves to the generated encoders.
const KNOWN_RULES: &str = "\
    optional_vcc short_suffix long_alias signed_alias named_halves idle_modifiers constant_bus one_scalar reads_vcc reads_m0 \
    lane_select second_half wide_pair shared_source free_banks sext_of_register accumulator_constant \
    scalar_low_half";

/// The forms of a pair that can have rows.
pub const PAIR_FORMS: [&str; 2] = ["vopd", "vopd3"];
/// The slot of the first operand of a pair's second half.
const SECOND_HALF: u8 = 4;

/// An index into `Rows::all`.
pub type RowIndex = usize;

pub struct Rows<'i> {
    /// Each distinct row, with the first shape that uses it.
    pub all: Vec<(Row<'i>, ShapeIndex)>,
    /// For each shape list, the row of each shape, or the reason why it has none.
    pub of_shapes: Vec<Vec<Result<RowIndex, Miss>>>,
    /// For each shape list, the row that the encoder tries first.
    pub firsts: Vec<Option<RowIndex>>,
    pub selector_tables: Tables<'i>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Row<'i> {
    pub form: &'i str,
    /// For each wave size, the class bits that each operand may have.
    pub takes: [[Lane; lanes::COUNT]; 2],
    pub selectors: [[Start; lanes::COUNT]; 2],
    pub declines_literal: bool,
    pub requires: &'i Requirement,
    pub layout: Layout<'i>,
    /// Whether the core can use the row. If not, only the slower `encode::by_row` encodes with it.
    pub is_for_core: bool,
    pub packer: Packer,
    pub unpacker: Unpacker<'i>,
    pub moves: Moves,
    pub sources: Sources,
    pub half: Option<Half>,
    pub next: Option<RowIndex>,
    /// The opcode's rows as half of a pair. This is set only in the first row of a chain.
    pub pairs: Pairs,
}

/// The data for checking the constant bus and the size of a literal. Each mask has a bit for each operand.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Sources {
    /// The number of scalar values that the instruction may read, or `None` if the constant bus rule does not apply.
    pub limit: Option<u8>,
    /// The number of scalar values that it reads without an operand for them.
    pub implicit: u8,
    pub on_bus: u8,
    /// The operands that are an implied `vcc`. `wide` has the operands that are wider than one register.
    pub implied: u8,
    pub wide: u8,
    /// The operands that can be a 64-bit literal.
    pub long_literals: u8,
}

/// The data for checking the VGPR bank rules on one half of a pair.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Half {
    /// The index of the operand that is read through each source port.
    pub ports: [Option<u8>; 3],
    pub is_wide: bool,
    pub shares_sources: bool,
    pub has_free_banks: bool,
}

/// An opcode's rows as half of a pair.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Pairs {
    /// The rows, indexed by the form in `PAIR_FORMS` and then by the half.
    pub rows: [[Option<RowIndex>; 2]; PAIR_FORMS.len()],
    /// The index of the form to try first when the opcode is the first half.
    pub preferred: Option<usize>,
}

impl Row<'_> {
    /// Returns the largest number of operands, including results, that may be scalar registers or literals.
    pub fn most_scalars(&self) -> Option<u8> {
        let is_always_scalar = |lane: Lane| lane & lanes::SCALAR != 0 && lane & (lanes::VGPR | lanes::CONSTANT) == 0;
        let is_free = |&slot: &usize| {
            self.sources.on_bus >> slot & 1 == 0 && self.takes.iter().all(|takes| is_always_scalar(takes[slot]))
        };
        Some(self.sources.limit? - self.sources.implicit + (0..lanes::COUNT).filter(is_free).count() as u8)
    }
}

/// For each wave size and operand, the classes that a chain's earlier rows rejected but their shapes might accept.
type Unsure = [[ClassSet; lanes::COUNT]; 2];

struct Builder<'i, 's> {
    isa: &'i Isa<'s>,
    classes: Classes<'i, 's>,
    fits: HashMap<(&'i Place<'s>, Setting), Fit>,
    positions: HashMap<Row<'i>, RowIndex>,
    rows: Rows<'i>,
}

pub(super) fn rows<'i>(isa: &'i Isa, owners: &[Owner]) -> Rows<'i> {
    let rows = Rows { all: Vec::new(), of_shapes: Vec::new(), firsts: Vec::new(), selector_tables: Tables::new() };
    let mut builder =
        Builder { isa, classes: Classes::new(isa), fits: HashMap::new(), positions: HashMap::new(), rows };
    for (list, owner) in owners.iter().enumerate() {
        builder.add_list(list, &isa.generations[owner.generation]);
    }
    builder.rows
}

impl<'i, 's> Builder<'i, 's> {
    fn add_list(&mut self, list: usize, generation: &'i Generation<'s>) {
        let (isa, shapes) = (self.isa, &self.isa.shape_lists[list].shapes);
        let widening: Vec<_> = shapes.iter().flat_map(|it| it.operands.iter()).filter_map(|it| it.wider_with).collect();
        let around = |first_slot| Surroundings { isa, generation, first_slot, widening: &widening };
        let mut of_shapes = vec![Err("follows a form that has no row"); shapes.len()];

        let (mut chain, mut unsure) = (Vec::new(), Unsure::default());
        let mut is_broken = false;
        for (position, shape) in shapes.iter().enumerate().filter(|(_, shape)| !is_dual(isa, shape)) {
            if !lanes::FORMS.contains(&shape.form) {
                (of_shapes[position], is_broken) = (Err("is rare in compiled code"), true);
            } else if !is_broken {
                match self.row(shape, &around(0), &mut unsure) {
                    Ok(row) => chain.push((position, row)),
                    Err(miss) => (of_shapes[position], is_broken) = (Err(miss), true),
                }
            }
        }

        let (mut pairs, mut seen) = (Pairs::default(), Vec::new());
        for (position, shape) in shapes.iter().enumerate().filter(|(_, shape)| is_dual(isa, shape)) {
            let (form, half) = (PAIR_FORMS.iter().position(|it| *it == shape.form), usize::from(is_second_half(shape)));
            if half == 0 && seen.iter().all(|&(_, half)| half == 1) {
                pairs.preferred = form;
            }
            if let Some(form) = form.filter(|_| !seen.contains(&(form, half))) {
                let row = self.row(shape, &around(SECOND_HALF * half as u8), &mut Unsure::default());
                of_shapes[position] = row.map(|row| self.intern(row, (list, position)));
                pairs.rows[form][half] = of_shapes[position].ok();
            }
            seen.push((form, half));
        }

        let mut next = None;
        for (index, (position, row)) in chain.into_iter().enumerate().rev() {
            let pairs = if index == 0 { pairs } else { Pairs::default() };
            let row = self.intern(Row { next, pairs, ..row }, (list, position));
            (of_shapes[position], next) = (Ok(row), Some(row));
        }
        // An opcode whose only rows are halves of pairs starts at a copy of one, which encodes nothing by itself.
        let half = || of_shapes.iter().enumerate().find_map(|(position, row)| Some((position, row.ok()?)));
        let first = next.or_else(|| {
            let (position, row) = half()?;
            Some(self.intern(Row { pairs, ..self.rows.all[row].0.clone() }, (list, position)))
        });
        self.rows.of_shapes.push(of_shapes);
        self.rows.firsts.push(first);
    }

    fn intern(&mut self, row: Row<'i>, origin: ShapeIndex) -> RowIndex {
        let all = &mut self.rows.all;
        *self.positions.entry(row).or_insert_with_key(|row| {
            all.push((row.clone(), origin));
            all.len() - 1
        })
    }

    fn row(&mut self, shape: &'i Shape<'s>, around: &Surroundings, unsure: &mut Unsure) -> Result<Row<'i>, Miss> {
        let (isa, generation, is_half) = (self.isa, around.generation, is_dual(self.isa, shape));
        if !shape.rules.iter().all(|rule| KNOWN_RULES.split_ascii_whitespace().any(|known| known == *rule)) {
            return Err("has a rule across operands");
        }
        let mut layout = Layout::new(isa, shape)?;
        let moves = Moves::new(shape, &mut layout, around)?;
        if is_half
            && (shape.operands.len() > SECOND_HALF.into()
                || shape.operands.is_empty()
                || layout.number.field.width != 0)
        {
            return Err("is an unusual half of a pair");
        }
        let mut takes = [[Fit::ABSENT.takes; lanes::COUNT]; 2];
        let mut selectors = [[selectors::NO_OPERAND; lanes::COUNT]; 2];
        let mut declines_literal = false;
        for (slot, place) in shape.operands.iter().enumerate() {
            let mut latest: Option<(Setting, Fit)> = None;
            for wave in 0..2 {
                // A generation with one wave size uses it for both entries, so it can share rows with others.
                let is_wave64 = if generation.waves.len() == 1 { generation.waves[0] == 64 } else { wave == 1 };
                let dwords = lanes::dwords(place, is_wave64)?;
                let setting = Setting::new(shape, place, generation, dwords, unsure[wave][slot]);
                let fit = match latest {
                    Some((same, fit)) if same == setting => fit,
                    _ => *self.fits.entry((place, setting)).or_insert_with(|| self.classes.fit(place, setting)),
                };
                if fit.takes == 0 {
                    return Err("has an operand of an uncommon class");
                }
                (takes[wave][slot], unsure[wave][slot], latest) = (fit.takes, fit.unsure, Some((setting, fit)));
                selectors[wave][slot] = self.rows.selector_tables.start(isa, generation, place, dwords)?;
                declines_literal |= fit.mistakes_literal;
            }
        }
        let source_modifiers = if is_half { SourceModifiers::default() } else { SourceModifiers::new(&moves) };
        let out_of_reach = "has a field that no multiplication reaches";
        Ok(Row {
            form: shape.form,
            takes,
            selectors,
            declines_literal,
            requires: &shape.requires,
            is_for_core: !is_half && moves.required == 0 && layout.number.field.from == 0 && layout.first_word() == 0,
            packer: Packer::new(&layout, source_modifiers).ok_or(out_of_reach)?,
            unpacker: Unpacker::new(shape.form, &layout, source_modifiers).ok_or(out_of_reach)?,
            layout,
            moves,
            sources: sources(shape, generation)?,
            half: is_half.then(|| half(shape)),
            next: None,
            pairs: Pairs::default(),
        })
    }
}

fn sources(shape: &Shape, generation: &Generation) -> Result<Sources, Miss> {
    let has = |rule: &str| shape.rules.contains(rule);
    let mask = |test: &dyn Fn(&Place) -> bool| {
        shape.operands.iter().enumerate().fold(0, |mask, (slot, place)| mask | u8::from(test(place)) << slot)
    };
    let has_long_literals = shape.frame.literal == 64 && !has_constant(shape);
    let long_literals =
        mask(&|place| has_long_literals && lanes::reads_64_bits(place) && place.accepts.contains("literal"));
    if !has("constant_bus") {
        return Ok(Sources { long_literals, ..Sources::default() });
    }
    let limit = if has("one_scalar") { 1 } else { generation.constant_bus };
    let implicit = u8::from(has("reads_vcc") || has("reads_m0"));
    if limit < implicit {
        return Err("has no room on the constant bus");
    }
    Ok(Sources {
        limit: Some(limit.min(2 * lanes::COUNT as u8)),
        implicit,
        on_bus: mask(&|place| place.role == "use"),
        implied: mask(&|place| place.field.runs.is_empty() && place.accepts.contains("vcc")),
        wide: mask(&|place| place.dwords > 1),
        long_literals,
    })
}

fn half(shape: &Shape) -> Half {
    // The ports read the sources in order. With no third source, the third port reads a tied result.
    let port = |port: u8| match shape.operands.get(usize::from(port) + 1) {
        Some(_) => Some(port + 1),
        None => (port == 2 && shape.operands[0].role == "tied").then_some(0),
    };
    Half {
        ports: [0, 1, 2].map(port),
        is_wide: shape.rules.contains("wide_pair"),
        shares_sources: shape.rules.contains("shared_source"),
        has_free_banks: shape.rules.contains("free_banks"),
    }
}
