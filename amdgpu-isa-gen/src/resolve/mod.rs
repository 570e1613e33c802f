//! Validates the spec's entries, and derives the formats, instructions and rules of each generation.

mod abi;
mod facts;
mod field;
mod formats;
pub mod idioms;
mod interface;
pub mod meanings;
mod modifiers;
mod operations;
mod pattern;
mod place;
mod registers;
mod rules;
pub mod sequences;
mod shape;
mod signature;
mod symbol_enums;
mod syntaxes;
mod targets;
mod vocabulary;
mod waits;
mod way;

use std::{cell::RefCell, collections::HashMap, rc::Rc};

pub use abi::Abi;
pub use facts::Traits;
pub use field::{Field, Run};
pub use formats::Layout;
pub use modifiers::{ModifierInfo, ModifierPlace};
pub use operations::{Operation, Variant};
pub use place::{Place, Sizing};
pub use registers::Register;
pub use shape::{Frame, Shape, ShapeList};
pub use symbol_enums::SymbolEnum;
pub use syntaxes::{Detail, Spelling, Symbol, Syntax};
pub use targets::{Chip, Generation, Requirement};
pub use vocabulary::Set;
pub use waits::Wait;

use crate::{
    errors::Errors,
    load::{self, Spec, Table, Word},
    report::{Problem, Report},
};

/// The longest chain of `like` or `parent`, and of classes within classes.
pub const MAX_DEPTH: usize = 32;

/// The whole instruction set, resolved for each generation.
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
    /// The features that each form requires, in the order of `spec.forms`.
    pub forms: Vec<Requirement>,
    /// The wait instructions of each generation.
    pub waits: Vec<Vec<Wait<'s>>>,
    pub meanings: meanings::Meanings<'s>,
    pub abi: Abi<'s>,
    pub rule_numbers: rules::RuleNumbers<'s>,
    pub additions: facts::Additions<'s>,
    pub sequences: sequences::Sequences<'s>,
    pub idioms: idioms::Idioms<'s>,
}

impl<'s> Isa<'s> {
    pub fn enabled(&self) -> impl Iterator<Item = &Generation<'s>> {
        self.generations.iter().filter(|generation| generation.is_enabled)
    }

    pub fn syntax_of(&self, modifier: &ModifierInfo) -> Option<&Syntax<'s>> {
        self.syntaxes.iter().find(|syntax| Some(syntax.name) == modifier.entry.syntax.as_ref())
    }

    pub fn symbols_of(&self, table: Option<&Word>) -> &[Symbol] {
        self.symbols.iter().find(|(name, _)| Some(*name) == table).map_or(&[], |(_, symbols)| symbols)
    }

    /// Returns the symbols of a `choice` syntax whose keywords become methods. If an overlay's modifier has the same
    /// name as a keyword, the modifier keeps the method, since the overlay may predate the keyword.
    pub fn keywords_of(&self, choice: &Syntax) -> Vec<&Symbol> {
        let is_taken = |symbol: &Symbol| {
            self.modifiers.iter().any(|it| it.layer > symbol.layer && it.name.text == symbol.keyword())
        };
        self.symbols_of(choice.entry.symbols.as_ref()).iter().filter(|symbol| !is_taken(symbol)).collect()
    }

    pub fn is_for_operands(&self, syntax: &Syntax) -> bool {
        self.spec.types.values().any(|it| it.syntax.as_ref() == Some(syntax.name))
    }

    pub fn chips_of(&self, generation: &Generation) -> &[Chip<'s>] {
        let first_of = |index| self.chips.partition_point(|chip| chip.generation < index);
        &self.chips[first_of(generation.index)..first_of(generation.index + 1)]
    }
}

/// Results that would otherwise be recomputed for every generation and form, keyed by source location.
#[derive(Default)]
pub struct Cache<'s> {
    classes: RefCell<HashMap<load::Span, Set>>,
    declarations: RefCell<HashMap<load::Span, Option<Rc<Vec<signature::Declaration<'s>>>>>>,
}

/// The state that every step of this stage needs.
#[derive(Clone, Copy)]
struct Context<'s> {
    spec: &'s Spec,
    report: &'s Report<'s>,
    cache: &'s Cache<'s>,
}

impl<'s> Context<'s> {
    /// Looks up the entry that `name` refers to, with its key. Reports an error if there is none.
    fn find<T>(&self, table: &'s Table<T>, what: &str, name: &Word) -> Option<(&'s Word, &'s T)> {
        let found = table.get_key_value(name);
        if found.is_none() {
            self.report.unknown(what, name, load::names(table));
        }
        found
    }

    /// Returns an entry, followed by the entries that it inherits from, nearest first.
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
                let cycle = chain.iter().map(|(name, _)| *name).skip_while(|name| *name != next);
                self.cycle(what, cycle.map(|name| (name, parent(&table[name]))).collect());
                return None;
            }
            if chain.len() == MAX_DEPTH {
                return self.fail(next, format!("a {what} may inherit through at most {MAX_DEPTH} levels"));
            }
            chain.push(self.find(table, what, next)?);
        }
        Some(chain)
    }

    /// Reports a cycle. Every member finds the same cycle, so it is always reported at the one that was written last.
    fn cycle(&self, what: &str, mut members: Vec<(&Word, &Option<Word>)>) {
        let last = (0..members.len()).max_by_key(|&index| members[index].0.span).unwrap_or(0);
        members.rotate_left(last);
        let (name, parent) = members[0];
        let path: Vec<_> = members.iter().map(|(name, _)| name.text.as_str()).collect();
        let problem =
            Problem::new(parent.as_ref().unwrap_or(name).span, format!("the {what} `{name}` inherits from itself"));
        self.report.add(problem.help(format!("the cycle is {} -> {name}", path.join(" -> "))));
    }

    /// Returns the file that first defines a key.
    fn origin(&self, key: &Word) -> &'s load::Source {
        self.report.sources().locate(self.spec.history.origin(key.span)).0
    }

    fn fail<T>(&self, at: &Word, message: impl Into<String>) -> Option<T> {
        self.report.error(at.span, message);
        None
    }

    fn need<T>(&self, value: Option<T>, entry: &Word, key: &str) -> Option<T> {
        if value.is_none() {
            self.report.add(Problem::new(entry.span, format!("`{entry}` needs `{key}`")).follow_on());
        }
        value
    }
}

/// Reports and skips invalid entries. It fails only if a generation is invalid, since everything depends on those.
pub fn resolve<'s>(
    spec: &'s Spec,
    is_enabled: &dyn Fn(&str) -> bool,
    report: &'s Report<'s>,
    cache: &'s Cache<'s>,
) -> Result<Isa<'s>, Errors> {
    let cx = Context { spec, report, cache };
    let generations = targets::generations(cx, is_enabled);
    if generations.len() < spec.generations.len() {
        report.check()?;
    }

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
        forms: spec.forms.values().map(|form| cx.requirement(&form.requires)).collect(),
        waits: Vec::new(),
        meanings: meanings::Meanings::default(),
        abi: abi::abi(cx, &generations),
        additions: facts::additions(cx),
        rule_numbers: rules::numbers(cx),
        sequences: Default::default(),
        idioms: Default::default(),
        generations,
        operations: Vec::new(),
        shape_lists: Vec::new(),
    };
    (isa.operations, isa.shape_lists) = operations::operations(cx, &isa);
    isa.waits = waits::waits(cx, &isa);
    isa.sequences = sequences::sequences(cx, &isa);
    isa.idioms = idioms::idioms(cx, &isa);
    modifiers::allot_storage(cx, &mut isa);
    isa.meanings = meanings::meanings(cx, &isa);
    Ok(isa)
}
