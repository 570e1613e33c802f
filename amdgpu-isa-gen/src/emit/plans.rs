//! Picks the shapes that the fast paths get a plan for, and routes each opcode to its plans.
//!
//! The runtime works a plan out from its shape. All that is decided here is which shapes are worth
//! one, and which are so alike that they can share it.

use std::collections::HashMap;

use quote::quote;

use super::{
    code::{Code, block, filled},
    names::camel,
};
use crate::resolve::{Frame, Generation, Isa, ModifierPlace, Operation, Place, Requirement, Set, Shape, Sizing};

/// The forms that most code is in. The rest are left to the general paths.
const COMMON_FORMS: [&str; 4] = ["standard", "e32", "e64", "vopd"];
const ALIGNMENT: &str = "NeedsAlignedVGPRs";

/// All that a plan depends on.
#[derive(PartialEq, Eq, Hash)]
struct Key<'i, 's> {
    form: &'s str,
    frame: &'i Frame,
    operands: Vec<Place<'s>>,
    modifiers: &'i [ModifierPlace<'s>],
    rules: &'i Set,
    requires: &'i Requirement,
    constant_bus: u8,
    needs_alignment: bool,
    selectors: Vec<Option<u8>>,
    waves: &'s [u8],
    next: usize,
}

struct Planner<'i, 's> {
    isa: &'i Isa<'s>,
    ids: HashMap<Key<'i, 's>, usize>,
    /// By shape list, which belongs to one generation.
    routes: HashMap<usize, [usize; 3]>,
    /// One for each plan but the first, which is for shapes that have none.
    requests: Vec<String>,
}

pub fn emit(isa: &Isa) -> Code {
    let mut planner = Planner { isa, ids: HashMap::new(), routes: HashMap::new(), requests: Vec::new() };
    let columns = isa.enabled().map(|generation| {
        let routes: Vec<_> = isa.operations.iter().map(|operation| planner.route(operation, generation)).collect();
        format!("// {}\n{}", generation.name, block('[', &filled(&routes, 2), ']'))
    });
    let columns: Vec<_> = columns.collect();
    let aligned = isa.enabled().map(|generation| needs_alignment(isa, generation));
    let opcodes = isa.operations.len();
    Code::default()
        .table("pub(super) const PLAN_REQUESTS: &[Request]", &planner.requests)
        .items(quote!(pub(super) const PLANS_ASSUME_ALIGNMENT: &[bool; ENABLED_GENERATIONS] = &[#(#aligned),*];))
        .table(&format!("pub(super) const ROUTES: &[[Route; {opcodes}]; ENABLED_GENERATIONS]"), &columns)
}

fn needs_alignment(isa: &Isa, generation: &Generation) -> bool {
    isa.chips.iter().any(|chip| chip.generation == generation.index && chip.features.contains(ALIGNMENT))
}

fn is_common(shape: &Shape) -> bool {
    let is_simple = |place: &Place| matches!(place.sizing, Sizing::Fixed | Sizing::Where(..)) && place.value != "byte";
    COMMON_FORMS.contains(&shape.form) && shape.frame.size <= 12 && shape.operands.iter().all(is_simple)
}

impl<'i, 's> Planner<'i, 's> {
    fn route(&mut self, operation: &Operation, generation: &Generation<'s>) -> String {
        let Some(variant) = &operation.variants[generation.index] else { return "NO_ROUTE".into() };
        let ids = match self.routes.get(&variant.shapes) {
            Some(ids) => *ids,
            None => self.chains(operation, generation, variant.shapes),
        };
        self.routes.insert(variant.shapes, ids);
        if ids == [0; 3] {
            return "NO_ROUTE".into();
        }
        format!("Route({:#x}, {ids:?})", variant.op)
    }

    /// The plans to start from with any form, with the 64-bit form, and in a pair. A chain has no
    /// gaps, since a shape may be passed over only once it is known not to fit.
    fn chains(&mut self, operation: &Operation, generation: &Generation<'s>, list: usize) -> [usize; 3] {
        let shapes = &self.isa.shape_lists[list].shapes;
        // An opcode that prefers the long form of a pair starts there, and so gets no plan for one.
        let starts = ["", "e64", "vopd"].map(|form| {
            shapes.iter().position(|it| if form == "e64" { it.form == form } else { it.form.starts_with(form) })
        });
        starts.map(|start| {
            let Some(start) = start else { return 0 };
            let is_dual = shapes[start].form == "vopd";
            let run = shapes[start..].iter().take_while(|shape| is_common(shape) && (shape.form == "vopd") == is_dual);
            let positions = start..start + run.count();
            positions
                .rev()
                .fold(0, |next, position| self.plan(operation, generation, &shapes[position], position, next))
        })
    }

    /// Twice the plan's index, plus one if its wave64 twin follows it.
    fn plan(
        &mut self,
        operation: &Operation,
        generation: &Generation<'s>,
        shape: &'i Shape<'s>,
        position: usize,
        next: usize,
    ) -> usize {
        let isa = self.isa;
        let varies = |place: &Place| matches!(place.sizing, Sizing::Where(..));
        let waves = if shape.operands.iter().any(varies) { generation.waves } else { &[] };
        // A plan has no use for an operand's name or for how it reads a number.
        let anonymous = |place: &Place<'s>| Place { name: "", value: "", ..place.clone() };
        let common = isa.registers.iter().filter(|register| register.entry.common);
        let key = Key {
            form: shape.form,
            frame: &shape.frame,
            operands: shape.operands.iter().map(anonymous).collect(),
            modifiers: &shape.modifiers,
            rules: &shape.rules,
            requires: &shape.requires,
            constant_bus: generation.constant_bus,
            needs_alignment: needs_alignment(isa, generation),
            selectors: common.map(|register| register.codes[generation.index]).collect(),
            waves,
            next,
        };
        *self.ids.entry(key).or_insert_with(|| {
            let id = 2 * (self.requests.len() + 1) + usize::from(waves.len() > 1);
            let (opcode, on) = (&operation.opcode, camel(generation.name));
            let in_wave64 = if waves.len() > 1 { vec![false, true] } else { vec![generation.waves[0] == 64] };
            for in_wave64 in in_wave64 {
                self.requests
                    .push(format!("Request(Opcode::{opcode}, Generation::{on}, {position}, {in_wave64}, {next})"));
            }
            id
        })
    }
}
