//! A model of a backend after instruction selection and register allocation: its own operations, with register numbers.

use std::hint::black_box;

use amdgpu_isa::{
    Instruction, Target,
    operand::{OFF, Value, int, s, v, v_range},
    ops::*,
};

macro_rules! operations {
    ($($name:ident $numbers:pat => $builder:expr;)*) => {
        #[derive(Clone, Copy)]
        enum Operation { $($name),* }

        const OPERATIONS: &[Operation] = &[$(Operation::$name),*];

        #[inline(always)]
        fn build(selected: &Selected) -> Instruction {
            match (selected.operation, selected.numbers) {
                $((Operation::$name, $numbers) => $builder),*
            }
        }
    };
}

operations! {
    Copy [a, b, ..] => v_mov_b32(v(a), v(b));
    Broadcast [a, b, ..] => v_mov_b32(v(a), s(b));
    Constant [a, n, ..] => v_mov_b32(v(a), int(n.cast_signed().into()));
    ScalarCopy [a, b, ..] => s_mov_b32(s(a), s(b));
    ScalarConstant [a, n, ..] => s_mov_b32(s(a), int(n.cast_signed().into()));
    ScalarAdd [a, b, c, _] => s_add_i32(s(a), s(b), s(c));
    ScalarMultiply [a, b, c, _] => s_mul_i32(s(a), s(b), s(c));
    Add [a, b, c, _] => v_add_f32(v(a), v(b), v(c));
    Multiply [a, b, c, _] => v_mul_f32(v(a), v(b), v(c));
    Scale [a, b, c, _] => v_mul_f32(v(a), s(b), v(c));
    MultiplyAdd [a, b, c, d] => v_fma_f32(v(a), v(b), v(c), v(d));
    IntegerMultiply [a, b, c, _] => v_mul_lo_u32(v(a), v(b), v(c));
    Mask [a, n, b, _] => v_and_b32(v(a), int(n.cast_signed().into()), v(b));
    Shift [a, n, b, _] => v_lshlrev_b32(v(a), int(n.cast_signed().into()), v(b));
    LocalLoad [a, b, n, _] => ds_load_b32(v(a), v(b)).offset(n.cast_signed());
    GlobalLoad [a, b, n, _] => global_load_b32(v(a), v_range(b, b.wrapping_add(1)), OFF).offset(n.cast_signed());
}

pub struct Selected {
    operation: Operation,
    numbers: [u32; 4],
}

/// Converts the instructions that match an `Operation`, in order, and drops the rest.
pub fn select(instructions: &[Instruction]) -> Vec<Selected> {
    let select_one = |instruction: &Instruction| {
        let operands = instruction.operands().filter_map(|operand| match operand.value() {
            Value::Register(register) => Some(register.first()),
            Value::Int(number) => Some(number as u32),
            Value::Literal(word) => Some(word),
            _ => None,
        });
        let mut all = operands.chain(instruction.modifiers().map(|(_, value)| value as u32));
        let numbers = [(); 4].map(|()| all.next().unwrap_or(0));
        let mut candidates = OPERATIONS.iter().map(|&operation| Selected { operation, numbers });
        candidates.find(|selected| build(selected) == instruction.in_any_form())
    };
    instructions.iter().filter_map(select_one).collect()
}

/// Builds and encodes each operation, for a target that is chosen at run time.
pub fn build_and_encode(target: Target, all: &[Selected], words: &mut Vec<u32>) {
    let target = black_box(target);
    words.clear();
    for selected in all {
        target.encode(&build(selected)).expect("the stream encoded before").append_to(words);
    }
    black_box(words);
}
