//! Evaluates an expression, and any deferred variables that it refers to.

use object::elf;

use super::operator::{Binary, Unary};
use super::symbols::{Definition, SymbolId, Symbols};
use super::value::{Specifier, Value};
use super::{Expression, Form, Step};
use crate::source::fault::{Fault, Result};
use crate::source::limits::DEFERRAL_DEPTH;

/// Why an expression has no value.
pub enum Stop<'a> {
    /// The expression needs a symbol that is undefined, at least so far.
    Undefined(SymbolId),
    Fault(Fault<'a>),
}

impl<'a> From<Fault<'a>> for Stop<'a> {
    fn from(fault: Fault<'a>) -> Self {
        Self::Fault(fault)
    }
}

pub type Evaluation<'a, T = Value> = std::result::Result<T, Stop<'a>>;

impl<'a> Symbols<'a> {
    pub fn try_evaluate(&mut self, expression: Expression<'a>) -> Evaluation<'a> {
        self.evaluate_at(expression, 0)
    }

    pub fn evaluate(&mut self, expression: Expression<'a>) -> Result<'a, Value> {
        self.try_evaluate(expression).map_err(|stop| self.explain(stop, expression.text))
    }

    /// Evaluates an expression that must not depend on any address.
    #[inline]
    pub fn constant(&mut self, expression: Expression<'a>) -> Result<'a, i64> {
        if let Form::Number(value) = expression.form {
            return Ok(value);
        }
        let value = self.evaluate(expression)?;
        self.numeric(value, expression.text).map_err(|stop| self.explain(stop, expression.text))
    }

    pub fn explain(&self, stop: Stop<'a>, at: &'a str) -> Fault<'a> {
        match stop {
            Stop::Undefined(symbol) => Fault::undefined(at, self[symbol].name.text),
            Stop::Fault(fault) => fault,
        }
    }

    /// Returns the definition that a variable gets if it is set to `expression` at this point.
    pub(super) fn definition_of(&mut self, expression: Expression<'a>) -> Result<'a, Definition<'a>> {
        match self.try_evaluate(expression) {
            Ok(value) => Ok(self.known(value)),
            Err(Stop::Undefined(blocker)) => {
                Ok(Definition::Deferred { expression: self.arena.alloc(expression), blocker })
            }
            Err(Stop::Fault(fault)) => Err(fault),
        }
    }

    fn known(&self, value: Value) -> Definition<'a> {
        if value.has_labels { Definition::Value(self.arena.alloc(value)) } else { Definition::Number(value.number) }
    }

    /// Returns the value of a symbol. `at` is the reference to it, for errors.
    pub fn value_of(&mut self, id: SymbolId, at: &'a str) -> Evaluation<'a> {
        self.value_at(id, at, 0)
    }

    fn value_at(&mut self, id: SymbolId, at: &'a str, depth: usize) -> Evaluation<'a> {
        match self[id].definition {
            Definition::Undefined if !self.is_complete => Err(Stop::Undefined(id)),
            Definition::Undefined | Definition::Common { .. } => Ok(Value::address(id, None, None)),
            Definition::Label(place) => Ok(Value::address(id, Some(place), None)),
            Definition::Number(value) => Ok(Value::number(value)),
            Definition::Value(value) => Ok(*value),
            Definition::Unknowable { missing } => Err(Stop::Undefined(missing)),
            Definition::Spoilt => Err(Fault::echo(at).into()),
            Definition::Pending => {
                Err(Fault::new(at, format_args!("`{}` is defined by itself", self[id].name.text)).into())
            }
            Definition::Deferred { expression, blocker } => self.resume(id, expression, blocker, depth),
        }
    }

    fn resume(
        &mut self,
        id: SymbolId,
        expression: &'a Expression<'a>,
        blocker: SymbolId,
        depth: usize,
    ) -> Evaluation<'a> {
        if !self.is_complete && matches!(self[blocker].definition, Definition::Undefined) {
            return Err(Stop::Undefined(blocker));
        }
        self[id].definition = Definition::Pending;
        let result = if depth < DEFERRAL_DEPTH {
            self.evaluate_at(*expression, depth + 1)
        } else {
            let message =
                format_args!("this is part of a chain of over {DEFERRAL_DEPTH} symbols that wait for each other");
            Err(Fault::new(expression.text, message).into())
        };
        self[id].definition = match result {
            Ok(value) => self.known(value),
            Err(Stop::Undefined(missing)) if self.is_complete => Definition::Unknowable { missing },
            Err(Stop::Undefined(blocker)) => Definition::Deferred { expression, blocker },
            Err(Stop::Fault(_)) => Definition::Spoilt,
        };
        result
    }

    fn evaluate_at(&mut self, expression: Expression<'a>, depth: usize) -> Evaluation<'a> {
        let (steps, at) = match expression.form {
            Form::Number(value) => return Ok(Value::number(value)),
            Form::Steps(&[Step::Symbol(id, specifier)]) => {
                return self.reference(id, specifier, expression.text, depth);
            }
            Form::Steps(steps) => (steps, expression.text),
        };
        let mut stack: Vec<Value> = Vec::new();
        for &step in steps {
            let count = match step {
                Step::Number(_) | Step::Symbol(..) => 0,
                Step::Unary(_) => 1,
                Step::Binary(_) => 2,
                Step::Call(_, count) => count,
            };
            let first = stack.len() - count;
            let value = match step {
                Step::Symbol(id, specifier) => self.reference(id, specifier, at, depth)?,
                _ => self.apply(step, &stack[first..], at)?,
            };
            stack.truncate(first);
            stack.push(value);
        }
        Ok(stack[0])
    }

    fn reference(&mut self, id: SymbolId, specifier: Option<Specifier>, at: &'a str, depth: usize) -> Evaluation<'a> {
        let value = self.value_at(id, at, depth)?;
        let is_exported = self[id].attributes.binding.is_some_and(|binding| binding != elf::STB_LOCAL);
        match (value.as_place(), specifier) {
            // Make the relocation refer to the variable itself, and not to the label that it was set from.
            (Some(place), _) if is_exported || specifier.is_some() => Ok(Value::address(id, Some(place), specifier)),
            (_, None) => Ok(value),
            (_, Some(specifier)) => match (value.as_number(), value.lone_term(), specifier) {
                (Some(number), _, Specifier::Abs32Lo) => Ok(Value { number: number & 0xffff_ffff, ..value }),
                (Some(number), _, Specifier::Abs32Hi) => Ok(Value { number: number >> 32 & 0xffff_ffff, ..value }),
                (Some(_), _, Specifier::Abs64) => Ok(value),
                (_, Some(term), _) if value.number == 0 => Ok(Value::address(term.symbol, None, Some(specifier))),
                _ => Err(Fault::new(at, format_args!("`{}` has no address", self[id].name.text)).into()),
            },
        }
    }

    fn apply(&self, step: Step, operands: &[Value], at: &'a str) -> Evaluation<'a> {
        let has_labels = operands.iter().any(|operand| operand.has_labels);
        let linear = match (step, operands) {
            (Step::Unary(Unary::Plus), &[value]) => Some(value),
            (Step::Unary(Unary::Minus), &[value]) => Some(value.times(-1)),
            (Step::Binary(Binary::Add), &[left, right]) => left.plus(right),
            (Step::Binary(Binary::Subtract), &[left, right]) => left.plus(right.times(-1)),
            (Step::Binary(Binary::Multiply), &[left, right]) => {
                let scaled = |value: Value, factor: Value| Some(value.times(factor.as_number()?));
                scaled(left, right).or_else(|| scaled(right, left))
            }
            _ => None,
        };
        if let Some(value) = linear {
            return Ok(Value { has_labels, ..value });
        }
        let numbers = operands.iter().map(|&operand| self.numeric(operand, at)).collect::<Evaluation<Vec<_>>>()?;
        let number = match step {
            Step::Number(number) => Some(number),
            Step::Unary(operator) => Some(operator.apply(numbers[0])),
            Step::Binary(operator) => operator.apply(numbers[0], numbers[1]),
            Step::Call(function, _) => function.apply(self.target, &numbers),
            Step::Symbol(..) => unreachable!("symbols are looked up, not applied"),
        };
        Ok(Value { has_labels, ..Value::number(number.ok_or_else(|| Fault::new(at, "division by zero"))?) })
    }

    /// Converts `value` to a plain number. Fails if it depends on an address or on an undefined symbol.
    pub fn numeric(&self, value: Value, at: &'a str) -> Evaluation<'a, i64> {
        if let Some(term) = value.terms().find(|term| matches!(self[term.symbol].definition, Definition::Undefined)) {
            return Err(Stop::Undefined(term.symbol));
        }
        let message = "this needs an address, which is not known yet; take the difference of two labels of one section";
        Ok(value.as_number().ok_or_else(|| Fault::new(at, message))?)
    }
}
