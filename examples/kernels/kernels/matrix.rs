//! Multiplies one tile on the matrix core: `d = a * b`. `d` is 16x16 `f32`, `a` is 16x32 `f16` and `b` is 32x16 `f16`.
//!
//! `a` and `d` are stored by rows, and `b` by columns. The grid is one wave, of the chip's default size.

use amdgpu_isa::{
    Form, Instruction, Opcode, Target,
    backend::{Program, VirtualInstruction},
    code_object::{Argument, Input, Kernel},
    operand::int,
    ops::*,
    select,
};

use super::{Result, multiply_add, number, word_offset};

const SIDE: u32 = 16;
const DEPTH: u32 = 32;
/// The candidate instructions, each with its depth (the K dimension). The first one that the chip has is used.
const MULTIPLICATIONS: [(Opcode, u32); 3] =
    [(Opcode::VWmmaF32_16x16x32F16, 32), (Opcode::VWmmaF32_16x16x16F16, 16), (Opcode::VMfmaF32_16x16x16F16, 16)];

pub fn build(target: Target) -> Result<Option<(Kernel, Program)>> {
    let widths = |&(opcode, depth)| {
        let form = target.form_facts(opcode, Form::E64)?;
        Some((opcode, depth, form.operand(0)?.dwords()?, form.operand(1)?.dwords()?))
    };
    let Some((opcode, depth, result_words, factor_words)) = MULTIPLICATIONS.iter().find_map(widths) else {
        return Ok(None);
    };
    // Each group of 16 lanes holds a part of the depth and a block of the result's rows. If one lane can hold the whole
    // depth, every group holds the same factors instead, and the groups' result rows are interleaved.
    let groups = SIDE / result_words;
    let is_repeated = 2 * factor_words == depth;

    let kernel = Kernel::builder(target, "matrix")
        .arguments(["d", "a", "b"].map(Argument::buffer))
        .workgroup_size([SIDE * groups, 1, 1])
        .build()?;
    let mut program = Program::for_kernel(&kernel)?;
    let p = &mut program;
    let [d, a, b] = [p.argument("d")?, p.argument("a")?, p.argument("b")?].map(|it| it.operand());
    let (lane, line, group) = (p.input(Input::WorkitemIdX)?.operand(), p.vgprs(1).operand(), p.vgprs(1).operand());
    p.emit(select!(v_and_b32(line, lane, number(SIDE - 1))))?;
    p.emit(select!(v_lshrrev_b32(group, number(SIDE.ilog2()), lane)))?;
    let in_line = multiply_add(p, group, number(if is_repeated { 0 } else { 4 * factor_words }), number(0))?;
    let in_factor = multiply_add(p, line, number(2 * DEPTH), in_line)?;

    let result = p.vgprs(result_words);
    p.copy(result.operand(), int(0))?;
    for done in (0..DEPTH).step_by(depth as usize) {
        let factors = [p.vgprs(factor_words), p.vgprs(factor_words)];
        for (factor, matrix) in factors.into_iter().zip([a, b]) {
            for word in (0..factor_words).step_by(2) {
                let load = select!(
                    global_load_b64(factor.part(word, 2).operand(), in_factor, matrix)
                        .offset((2 * done + 4 * word) as i32)
                );
                p.emit(load)?;
            }
        }
        let operands = [result, factors[0], factors[1], result].map(|it| it.operand());
        p.emit(VirtualInstruction::from(Instruction::new(opcode)).with_operands(operands))?;
    }

    let (group_rows, word_rows) = if is_repeated { (1, groups) } else { (result_words, 1) };
    let index = multiply_add(p, group, number(SIDE * group_rows), line)?;
    let in_d = word_offset(p, index)?;
    for word in 0..result_words {
        let element = result.part(word, 1).operand();
        p.emit(select!(global_store_b32(in_d, element, d).offset((4 * SIDE * word_rows * word) as i32)))?;
    }
    p.emit(s_endpgm())?;
    Ok(Some((kernel, program)))
}
