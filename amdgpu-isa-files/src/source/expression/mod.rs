//! Symbols and expressions. An expression's value may be known only at the end of the source, or only to a linker.

pub mod evaluate;
pub mod functions;
pub mod operator;
pub mod parse;
pub mod symbols;
pub mod value;

use self::functions::Function;
use self::operator::{Binary, Unary};
use self::symbols::SymbolId;
use self::value::Specifier;

/// A parsed expression. Variables that held plain numbers when it was parsed have been replaced by those numbers.
#[derive(Clone, Copy)]
pub struct Expression<'a> {
    pub text: &'a str,
    pub form: Form<'a>,
}

#[derive(Clone, Copy)]
pub enum Form<'a> {
    Number(i64),
    /// In postfix order.
    Steps(&'a [Step]),
}

#[derive(Clone, Copy)]
pub enum Step {
    Number(i64),
    Symbol(SymbolId, Option<Specifier>),
    Unary(Unary),
    Binary(Binary),
    /// A function call, with its number of arguments.
    Call(Function, usize),
}

impl Expression<'_> {
    /// Returns the symbol if the expression is just one symbol, with no specifier.
    pub fn lone_symbol(self) -> Option<SymbolId> {
        match self.form {
            Form::Steps(&[Step::Symbol(symbol, None)]) => Some(symbol),
            _ => None,
        }
    }

    /// Whether the expression has a relocation specifier, such as `@rel32@lo`.
    pub fn has_specifier(self) -> bool {
        matches!(self.form, Form::Steps(steps) if steps.iter().any(|step| matches!(step, Step::Symbol(_, Some(_)))))
    }

    /// Whether the expression is PC-relative when used as a literal.
    /// As in LLVM, it is if it has a symbol outside any subtraction or function call.
    pub fn is_relative(self) -> bool {
        let Form::Steps(steps) = self.form else { return false };
        let mut stack = Vec::new();
        for step in steps {
            let (operands, is_kept) = match *step {
                Step::Number(_) | Step::Symbol(..) => (0, false),
                Step::Unary(_) => (1, true),
                Step::Binary(operator) => (2, operator != Binary::Subtract),
                Step::Call(_, count) => (count, false),
            };
            let has_symbol = stack.drain(stack.len() - operands..).any(|it| it);
            stack.push(matches!(step, Step::Symbol(..)) || has_symbol && is_kept);
        }
        stack == [true]
    }
}
