//! Labels and constants, and expressions over them.

use amdgpu_isa::text::{self, Symbol};
use rustc_hash::FxHashMap;

use super::Diagnostic;
use super::source::Fragment;

/// What a name or an expression stands for.
#[derive(Clone, Copy)]
pub enum Value {
    Constant(i64),
    /// An offset from the start of the output, whose address is not known.
    Place(i64),
}

/// A point in the program.
#[derive(Clone, Copy)]
pub struct Position {
    /// The offset in the source, which decides the value of a name that is set more than once.
    pub source: usize,
    /// The offset in the output: the value of `.`.
    pub output: usize,
}

enum Definition {
    Label(usize),
    /// Each value that it was set to, after the source offset from which that holds.
    Variable(Vec<(usize, Value)>),
}

#[derive(Default)]
pub struct Symbols<'a>(FxHashMap<&'a str, Definition>);

impl<'a> Symbols<'a> {
    /// Defines a label at an offset of the output.
    pub fn define_label(&mut self, name: Fragment<'a>, offset: usize) -> Result<(), Diagnostic> {
        if name.text == "." || self.0.contains_key(name.text) {
            return Err(name.error(format_args!("`{}` is already defined", name.text)));
        }
        self.0.insert(name.text, Definition::Label(offset));
        Ok(())
    }

    /// Gives a variable its value from here on.
    pub fn set(&mut self, name: Fragment<'a>, value: Value) -> Result<(), Diagnostic> {
        if name.text == "." {
            return Err(name.error("`.` cannot be set; pad with .zero or .p2align"));
        }
        let entry = self.0.entry(name.text);
        match entry.or_insert(Definition::Variable(Vec::new())) {
            Definition::Variable(values) => values.push((name.start, value)),
            Definition::Label(_) => {
                return Err(name.error(format_args!("`{}` is already a label", name.text)));
            }
        }
        Ok(())
    }

    /// The value of `name` at a point. Before its first `.set`, a variable has that first value.
    pub fn get(&self, name: &str, at: Position) -> Option<Value> {
        if name == "." {
            return Some(Value::Place(at.output as i64));
        }
        Some(match self.0.get(name)? {
            Definition::Label(offset) => Value::Place(*offset as i64),
            Definition::Variable(values) => {
                let earlier = values.partition_point(|&(from, _)| from < at.source);
                values[earlier.saturating_sub(1)].1
            }
        })
    }

    /// Evaluates an expression at offset `output` of the output.
    pub fn evaluate(&self, expression: Fragment, output: usize) -> Result<Value, Diagnostic> {
        /// Any load address will do, if no mask or shift of it is likely to give zero.
        const ELSEWHERE: i64 = 0x1357_9bdf_2468_ace1;
        let at = Position { source: expression.start, output };
        let loaded_at = |base: i64| {
            let mut has_place = false;
            let value = text::evaluate(expression.text, |name| {
                Some(Symbol::Value(match self.get(name, at)? {
                    Value::Constant(value) => value,
                    Value::Place(offset) => {
                        has_place = true;
                        base.wrapping_add(offset)
                    }
                }))
            });
            let value = value.map_err(|error| expression.parse_error(&error))?;
            Ok((value, has_place))
        };
        // How the value moves with the code tells `end - start` from `start + 4` and `start * 2`.
        let (value, has_place) = loaded_at(0)?;
        if !has_place {
            return Ok(Value::Constant(value));
        }
        match loaded_at(ELSEWHERE)?.0.wrapping_sub(value) {
            0 => Ok(Value::Constant(value)),
            ELSEWHERE => Ok(Value::Place(value)),
            _ => Err(needs_address(expression)),
        }
    }

    /// Evaluates an expression that must not depend on where the code is loaded.
    pub fn constant(&self, expression: Fragment, output: usize) -> Result<i64, Diagnostic> {
        match self.evaluate(expression, output)? {
            Value::Constant(value) => Ok(value),
            Value::Place(_) => Err(needs_address(expression)),
        }
    }
}

fn needs_address(expression: Fragment) -> Diagnostic {
    expression.error("raw code has no addresses; take the difference of two labels")
}
