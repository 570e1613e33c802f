//! Checks the entries, and works out what each generation has.

mod abi;
mod facts;
mod field;
mod formats;
mod interface;
mod modifiers;
mod operations;
mod place;
mod registers;
mod shape;
mod signature;
mod syntaxes;
mod targets;
mod vocabulary;
mod waits;
mod way;

pub use abi::Abi;
pub use facts::Traits;
pub use field::{Field, Run};
pub use formats::Layout;
pub use modifiers::{ModifierInfo, ModifierPlace};
pub use operations::{Operation, Variant};
pub use place::{Place, Sizing};
pub use registers::Register;
pub use shape::{Frame, Shape, ShapeList};
pub use syntaxes::{Detail, Symbol, Syntax};
pub use targets::{Chip, Generation, Requirement};
pub use vocabulary::Set;
pub use waits::Wait;

use crate::{
    Errors,
    load::{self, Spec, Table, Word},
    report::Report,
};

/// The whole instruction set, checked.
pub struct Isa<'s> {
    pub spec: &'s Spec,
    /// Parents come before their children.
    pub generations: Vec<Generation<'s>>,
    pub chips: Vec<Chip<'s>>,
    pub registers: Vec<Register<'s>>,
    pub floats: Vec<(&'s Word, Requirement)>,
    pub syntaxes: Vec<Syntax<'s>>,
    pub symbols: Vec<(&'s Word, Vec<Symbol>)>,
    pub modifiers: Vec<ModifierInfo<'s>>,
    /// Every format of every enabled generation.
    pub layouts: Vec<Layout<'s>>,
    pub operations: Vec<Operation<'s>>,
    pub shape_lists: Vec<ShapeList<'s>>,
    /// What each form needs, in the order of `spec.forms`.
    pub forms: Vec<Requirement>,
    /// For each generation.
    pub waits: Vec<Vec<Wait<'s>>>,
    pub abi: Abi<'s>,
    pub additions: facts::Additions<'s>,
}

impl<'s> Isa<'s> {
    pub fn enabled(&self) -> impl Iterator<Item = &Generation<'s>> {
        self.generations.iter().filter(|generation| generation.is_enabled)
    }
}

/// What every step needs.
#[derive(Clone, Copy)]
struct Context<'s> {
    spec: &'s Spec,
    report: &'s Report<'s>,
}

impl<'s> Context<'s> {
    /// The entry that `name` refers to, with the key that defines it.
    fn find<T>(&self, table: &'s Table<T>, what: &str, name: &Word) -> Option<(&'s Word, &'s T)> {
        let found = table.get_key_value(name);
        if found.is_none() {
            self.report.unknown(what, name, load::names(table));
        }
        found
    }

    /// An entry and then those that it inherits from, nearest first.
    fn ancestry<T>(
        &self,
        table: &'s Table<T>,
        what: &str,
        name: &Word,
        parent: fn(&T) -> &Option<Word>,
    ) -> Option<Vec<(&'s Word, &'s T)>> {
        let mut chain = vec![self.find(table, what, name)?];
        while let Some(next) = parent(chain[chain.len() - 1].1) {
            if chain.iter().any(|(name, _)| *name == next) {
                return self.fail(next, format!("the {what} `{next}` inherits from itself"));
            }
            chain.push(self.find(table, what, next)?);
        }
        Some(chain)
    }

    fn fail<T>(&self, at: &Word, message: impl Into<String>) -> Option<T> {
        self.report.error(at.span, message);
        None
    }

    fn need<T>(&self, value: Option<T>, entry: &Word, key: &str) -> Option<T> {
        value.or_else(|| self.fail(entry, format!("`{entry}` needs `{key}`")))
    }
}

pub fn resolve<'s>(
    spec: &'s Spec,
    is_enabled: &dyn Fn(&str) -> bool,
    report: &'s Report<'s>,
) -> Result<Isa<'s>, Errors> {
    let cx = Context { spec, report };
    let generations = targets::generations(cx, is_enabled);
    report.check()?;

    let symbols = syntaxes::symbol_tables(cx, &generations);
    let mut isa = Isa {
        spec,
        chips: targets::chips(cx, &generations),
        registers: registers::registers(cx, &generations),
        floats: registers::floats(cx),
        syntaxes: syntaxes::syntaxes(cx, &generations, &symbols),
        symbols,
        modifiers: modifiers::modifiers(cx),
        layouts: formats::layouts(cx, &generations),
        forms: spec.forms.values().map(|form| cx.requirement(form.requires.words(&[]))).collect(),
        waits: Vec::new(),
        abi: abi::abi(cx, &generations),
        additions: facts::additions(cx),
        generations,
        operations: Vec::new(),
        shape_lists: Vec::new(),
    };
    (isa.operations, isa.shape_lists) = operations::operations(cx, &isa);
    isa.waits = waits::waits(cx, &isa);
    modifiers::allot_storage(cx, &mut isa);
    report.check()?;
    Ok(isa)
}
