//! Compiles an expression to a kernel that does this:
//!
//! ```text
//! kernel map(float *out, float *a, float *b, ..., uint count)
//!     for (i = global_id; i < count; i += grid_size)
//!         out[i] = expression(a[i], b[i], ...)
//! ```
//!
//! Offsets into the arrays have 32 bits, so `count` and the grid may each be up to 2^30.

use amdgpu_isa::{
    Code, Operand, Target,
    backend::Program,
    code_object::{Argument, Input, Kernel},
    operand::{bits, int},
    ops::*,
    select,
};

use crate::{
    allocator::{self, Result},
    expression::{Expression, Operator, Step},
};

const WORKGROUP_SIZE: u32 = 64;
/// The byte offset of the grid's X size in a dispatch packet.
const GRID_SIZE_OFFSET: i64 = 12;

pub fn compile(target: Target, expression: &Expression) -> Result<(Kernel, Code)> {
    let kernel = Kernel::builder(target, "map")
        .argument(Argument::buffer("out"))
        .arguments(expression.arrays.iter().map(Argument::buffer))
        .argument(Argument::value("count", 4))
        .input(Input::DispatchPointer)
        .workgroup_size([WORKGROUP_SIZE, 1, 1])
        .build()?;
    let mut program = Program::for_kernel(&kernel)?;
    map(&mut program, expression)?;
    allocator::finish(&kernel, &program)
}

fn map(program: &mut Program, expression: &Expression) -> Result<()> {
    let out = program.argument("out")?.operand();
    let arrays =
        expression.arrays.iter().map(|name| Ok(program.argument(name)?.operand())).collect::<Result<Vec<_>>>()?;
    let count = program.argument("count")?.operand();
    let (packet, grid_size) = (program.input(Input::DispatchPointer)?.operand(), program.sgprs(1).operand());
    program.emit(select!(s_load_b32(grid_size, packet, int(GRID_SIZE_OFFSET))))?;
    let index = global_id(program)?;

    program.begin_loop()?;
    let is_done = program.mask().operand();
    program.emit(select!(v_cmp_le_u32(is_done, count, index)))?;
    program.break_if(is_done)?;

    let offset = program.vgprs(1).operand();
    program.emit(select!(v_lshlrev_b32(offset, int(2), index)))?;
    // All the loads go first, so that they are in flight together.
    let mut elements = Vec::new();
    for array in arrays {
        let element = program.vgprs(1).operand();
        program.emit(select!(global_load_b32(element, offset, array)))?;
        elements.push(element);
    }
    let result = evaluate(program, &expression.steps, &elements)?;
    program.emit(select!(global_store_b32(offset, result, out)))?;

    program.emit(select!(v_add_nc_u32(index, grid_size, index)))?;
    program.end_loop()?;
    Ok(program.emit(s_endpgm())?)
}

fn global_id(program: &mut Program) -> Result<Operand> {
    let (group, item) = (program.input(Input::WorkgroupIdX)?.operand(), program.input(Input::WorkitemIdX)?.operand());
    let (first, id) = (program.sgprs(1).operand(), program.vgprs(1).operand());
    program.emit(select!(s_lshl_b32(first, group, int(WORKGROUP_SIZE.ilog2().into()))))?;
    program.emit(select!(v_or_b32(id, first, item)))?;
    Ok(id)
}

/// The value of a part of the expression.
#[derive(Clone, Copy)]
enum Term {
    Known(f32),
    /// A value in a VGPR. Negation and absolute value are kept as source modifiers, which cost no instruction.
    Computed(Operand),
}

fn evaluate(program: &mut Program, steps: &[Step], elements: &[Operand]) -> Result<Operand> {
    let mut stack: Vec<Term> = Vec::new();
    for &step in steps {
        let mut pop = || stack.pop().expect("operands come before their operator");
        let term = match step {
            Step::Number(number) => Term::Known(number),
            Step::Element(array) => Term::Computed(elements[array]),
            Step::Negate => pop().map(|it| -it, Operand::neg),
            Step::Abs => pop().map(f32::abs, Operand::abs),
            Step::Binary(operator) => match (pop(), pop()) {
                (Term::Known(b), Term::Known(a)) => Term::Known(operator.apply(a, b)),
                (b, a) => Term::Computed(binary(program, operator, a, b)?),
            },
        };
        stack.push(term);
    }
    match stack[0] {
        // A store has no source modifiers, so apply them by multiplying by 1.
        term @ Term::Computed(it) if it.is_neg() || it.is_abs() => {
            binary(program, Operator::Multiply, Term::Known(1.0), term)
        }
        term => Ok(term.operand()),
    }
}

/// Emits a binary operation. Legalizing swaps the sources if that is shorter, and moves a constant to a register if the
/// chip cannot encode it.
fn binary(program: &mut Program, operator: Operator, a: Term, b: Term) -> Result<Operand> {
    let build = match operator {
        Operator::Add => v_add_f32,
        Operator::Subtract => v_sub_f32,
        Operator::Multiply => v_mul_f32,
        Operator::Min => v_min_f32,
        Operator::Max => v_max_f32,
    };
    let result = program.vgprs(1).operand();
    program.emit(select!(build(result, a.operand(), b.operand())))?;
    Ok(result)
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
