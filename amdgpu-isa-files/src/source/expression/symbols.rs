//! The table of labels and variables.

use amdgpu_isa::Target;
use bumpalo::Bump;
use object::elf;
use rustc_hash::FxHashMap;

use super::value::{Place, Value};
use super::{Expression, Form, Step};
use crate::source::fault::{Fault, Result};
use crate::source::read::cursor::Name;

/// Symbols whose names have this prefix are left out of the symbol table.
pub const TEMPORARY_PREFIX: &str = ".L";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SymbolId(pub usize);

#[derive(Clone, Copy)]
pub enum Definition<'a> {
    Undefined,
    Label(Place),
    /// A common symbol, whose storage the linker allocates.
    Common {
        alignment: u64,
        is_lds: bool,
    },
    Number(i64),
    /// A variable whose value was computed from labels or undefined symbols.
    Value(&'a Value),
    /// A variable that has no value while `blocker` is undefined.
    Deferred {
        expression: &'a Expression<'a>,
        blocker: SymbolId,
    },
    /// A deferred variable that is being evaluated. Meeting it again means that its definition is circular.
    Pending,
    /// A deferred variable that needs the value of a symbol which the source never defined. Only using it is an error.
    Unknowable {
        missing: SymbolId,
    },
    /// A variable whose expression had an error.
    Spoilt,
}

/// The symbol table attributes that directives have given a symbol.
#[derive(Clone, Copy, Default)]
pub struct Attributes<'a> {
    pub binding: Option<elf::SymbolBind>,
    pub visibility: elf::SymbolVisibility,
    pub kind: elf::SymbolType,
    pub size: Option<&'a Expression<'a>>,
    /// Whether the symbol is in the symbol table even if it is undefined and no relocation refers to it.
    pub is_declared: bool,
    /// Whether the symbol is left out of the symbol table, because it is anonymous, predefined, or an old value of a
    /// redefined variable.
    pub is_private: bool,
}

pub struct Symbol<'a> {
    pub name: Name<'a>,
    pub definition: Definition<'a>,
    pub attributes: Attributes<'a>,
    /// Whether an expression that is evaluated later refers to the symbol.
    /// If so, redefining its name makes a new symbol.
    pub is_captured: bool,
}

impl Symbol<'_> {
    pub fn is_variable(&self) -> bool {
        !matches!(self.definition, Definition::Undefined | Definition::Label(_) | Definition::Common { .. })
    }

    pub fn binding(&self) -> elf::SymbolBind {
        let is_external = matches!(self.definition, Definition::Undefined | Definition::Common { .. });
        self.attributes.binding.unwrap_or(if is_external { elf::STB_GLOBAL } else { elf::STB_LOCAL })
    }
}

/// The labels that `1b` and `1f` stand for.
#[derive(Default)]
struct Numbered {
    last: Option<SymbolId>,
    next: Option<SymbolId>,
}

pub struct Symbols<'a> {
    pub arena: &'a Bump,
    pub target: Target,
    pub all: Vec<Symbol<'a>>,
    names: FxHashMap<&'a str, SymbolId>,
    numbered: FxHashMap<u64, Numbered>,
    /// A scratch buffer for the parser.
    pub(super) steps: Vec<Step>,
    /// Whether the source has ended, so that any symbol that is still undefined must come from another file.
    pub is_complete: bool,
}

impl<'a> std::ops::Index<SymbolId> for Symbols<'a> {
    type Output = Symbol<'a>;

    fn index(&self, id: SymbolId) -> &Symbol<'a> {
        &self.all[id.0]
    }
}

impl std::ops::IndexMut<SymbolId> for Symbols<'_> {
    fn index_mut(&mut self, id: SymbolId) -> &mut Self::Output {
        &mut self.all[id.0]
    }
}

impl<'a> Symbols<'a> {
    pub fn new(arena: &'a Bump, target: Target) -> Self {
        let (names, numbered) = Default::default();
        Self { arena, target, all: Vec::new(), names, numbered, steps: Vec::new(), is_complete: false }
    }

    #[inline]
    pub fn find(&self, name: &str) -> Option<SymbolId> {
        self.names.get(name).copied()
    }

    /// Returns the value of the variable `name`, if it is a plain number.
    #[inline]
    pub fn number(&self, name: &str) -> Option<i64> {
        match self[self.find(name)?].definition {
            Definition::Number(value) => Some(value),
            _ => None,
        }
    }

    /// Returns the symbol with this name, adding it as undefined if it is new.
    pub fn intern(&mut self, name: Name<'a>) -> SymbolId {
        let id = *self.names.entry(name.text).or_insert(SymbolId(self.all.len()));
        if id.0 == self.all.len() {
            self.add(name, Definition::Undefined, Attributes::default());
        }
        id
    }

    fn add(&mut self, name: Name<'a>, definition: Definition<'a>, attributes: Attributes<'a>) -> SymbolId {
        self.all.push(Symbol { name, definition, attributes, is_captured: false });
        SymbolId(self.all.len() - 1)
    }

    /// Adds a symbol that cannot be looked up by name.
    pub fn anonymous(&mut self, at: &'a str, definition: Definition<'a>) -> SymbolId {
        self.add(Name { text: at, at }, definition, Attributes { is_private: true, ..Attributes::default() })
    }

    /// Records that an expression refers to the symbol itself, and not just to its current value.
    pub fn capture(&mut self, id: SymbolId) {
        self[id].is_captured = true;
    }

    /// Defines a label or a common symbol.
    pub fn define(&mut self, name: Name<'a>, definition: Definition<'a>) -> Result<'a, SymbolId> {
        let id = self.intern(name);
        if name.at == "." || !matches!(self[id].definition, Definition::Undefined) {
            return Err(Fault::new(name.at, format_args!("`{}` is already defined", name.text)));
        }
        self[id].definition = definition;
        Ok(id)
    }

    /// Sets a variable's value from this point on. `None` stands for an expression that had an error.
    pub fn set(&mut self, name: Name<'a>, expression: Option<Expression<'a>>) -> Result<'a, SymbolId> {
        if name.at == "." {
            return Err(Fault::new(name.at, "`.` cannot be set; pad with .zero, .org or .p2align"));
        }
        let definition = match expression {
            Some(Expression { form: Form::Number(value), .. }) => Ok(Definition::Number(value)),
            Some(expression) => self.definition_of(expression),
            None => Ok(Definition::Spoilt),
        };
        let mut id = self.intern(name);
        match self[id].definition {
            Definition::Label(_) | Definition::Common { .. } => {
                return Err(Fault::new(name.at, format_args!("`{}` is already a label", name.text)));
            }
            Definition::Undefined => {}
            _ if self[id].is_captured => {
                let attributes = std::mem::take(&mut self[id].attributes);
                self[id].attributes.is_private = true;
                id = self.add(name, Definition::Undefined, attributes);
                self.names.insert(name.text, id);
            }
            _ => {}
        }
        self[id].attributes.is_private = false;
        self[id].definition = *definition.as_ref().unwrap_or(&Definition::Spoilt);
        definition.map(|_| id)
    }

    /// Defines the label `number:`.
    pub fn define_numbered(&mut self, number: u64, at: &'a str, place: Place) {
        let id = self.following(number, at);
        self[id].definition = Definition::Label(place);
        self.numbered.insert(number, Numbered { last: Some(id), next: None });
    }

    /// The label that `1b` stands for.
    pub fn preceding(&self, number: u64) -> Option<SymbolId> {
        self.numbered.get(&number)?.last
    }

    /// The label that `1f` stands for.
    pub fn following(&mut self, number: u64, at: &'a str) -> SymbolId {
        if let Some(id) = self.numbered.get(&number).and_then(|it| it.next) {
            return id;
        }
        let id = self.anonymous(at, Definition::Undefined);
        self.numbered.entry(number).or_default().next = Some(id);
        id
    }
}
