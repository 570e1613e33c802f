//! Instruction selection for the expression itself.

use amdgpu_isa::{
    Instruction, Operand,
    operand::{Register, bits},
    ops::*,
};

use super::Compiler;
use crate::{
    Result,
    expression::{Operator, Step},
};

/// The value of a part of the expression.
#[derive(Clone, Copy)]
enum Term {
    Known(f32),
    /// A VGPR, with any negation and absolute value as its modifiers: those cost no instruction.
    Computed(Operand),
}

impl Compiler<'_> {
    pub(super) fn evaluate(&mut self, steps: &[Step], elements: &[Register]) -> Result<Operand> {
        for (array, &element) in elements.iter().enumerate() {
            self.vgprs.set_readers(element, steps.iter().filter(|&&step| step == Step::Element(array)).count());
        }
        let mut stack: Vec<Term> = Vec::new();
        for &step in steps {
            let mut pop = || stack.pop().expect("operands come before their operator");
            let term = match step {
                Step::Number(number) => Term::Known(number),
                Step::Element(array) => Term::Computed(elements[array].operand()),
                Step::Negate => pop().map(|it| -it, Operand::neg),
                Step::Abs => pop().map(f32::abs, Operand::abs),
                Step::Binary(operator) => match (pop(), pop()) {
                    (Term::Known(b), Term::Known(a)) => Term::Known(operator.apply(a, b)),
                    (b, a) => Term::Computed(self.binary(operator, a, b)?),
                },
            };
            stack.push(term);
        }
        match stack[0] {
            // A store takes no modifiers.
            term @ Term::Computed(it) if it.is_neg() || it.is_abs() => {
                self.binary(Operator::Multiply, Term::Known(1.0), term)
            }
            term => self.in_vgpr(term),
        }
    }

    fn binary(&mut self, operator: Operator, a: Term, b: Term) -> Result<Operand> {
        let build = match operator {
            Operator::Add => v_add_f32,
            Operator::Subtract => v_sub_f32,
            Operator::Multiply => v_mul_f32,
            Operator::Min => v_min_f32,
            Operator::Max => v_max_f32,
        };
        // Any VGPR will do as the result, to ask whether the sources are legal.
        let trial = build(self.kernel.workitem_id_x().operand(), a.operand(), b.operand());
        let Some(instruction) = self.shortest_legal(trial) else {
            // Before GFX10 a literal cannot go with a modifier.
            let (a, b) = (self.in_vgpr(a)?, self.in_vgpr(b)?);
            return self.binary(operator, Term::Computed(a), Term::Computed(b));
        };
        for term in [a, b] {
            if let Some(source) = term.operand().register() {
                self.vgprs.release(source);
            }
        }
        let result = self.vgprs.take(1)?.operand();
        self.emit(instruction.with_operand(0, result))?;
        Ok(result)
    }

    /// Only the first source of the 32-bit form may be a constant, so it often pays to swap them.
    fn shortest_legal(&self, instruction: Instruction) -> Option<Instruction> {
        let candidates = [instruction].into_iter().chain(self.target.commute(&instruction));
        let legal = candidates.filter_map(|it| Some((it, self.target.encode(&it).ok()?.size())));
        legal.min_by_key(|&(_, size)| size).map(|(shortest, _)| shortest)
    }

    fn in_vgpr(&mut self, term: Term) -> Result<Operand> {
        let Term::Known(_) = term else { return Ok(term.operand()) };
        let register = self.vgprs.take(1)?.operand();
        self.emit(v_mov_b32(register, term.operand()))?;
        Ok(register)
    }
}

impl Term {
    fn operand(self) -> Operand {
        match self {
            Self::Known(number) => bits(number.to_bits().into()).any(),
            Self::Computed(operand) => operand,
        }
    }

    fn map(self, known: fn(f32) -> f32, computed: fn(Operand) -> Operand) -> Self {
        match self {
            Self::Known(number) => Self::Known(known(number)),
            Self::Computed(operand) => Self::Computed(computed(operand)),
        }
    }
}
