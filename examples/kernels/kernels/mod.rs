//! The kernels, and what they have in common.

#[path = "../../support/allocator.rs"]
mod allocator;
mod control;
mod matrix;
mod reduce;
mod sgemm;

pub use allocator::Result;
use amdgpu_isa::{
    Code, Operand, Target,
    backend::Program,
    code_object::{Input, Kernel},
    operand::int,
    ops::*,
    select,
};

/// Builds every kernel. The matrix kernel is left out on a chip that has no matrix instructions.
pub fn all(target: Target) -> Result<Vec<(Kernel, Code)>> {
    let programs = [sgemm::build(target)?, reduce::build(target)?, control::build(target)?];
    let programs = programs.into_iter().chain(matrix::build(target)?);
    programs.map(|(kernel, program)| allocator::finish(&kernel, &program)).collect()
}

fn number(value: u32) -> Operand {
    int(value.into()).any()
}

/// A new VGPR with `a * b + c`, where the factors have up to 24 bits.
fn multiply_add(program: &mut Program, a: Operand, b: Operand, c: Operand) -> Result<Operand> {
    let sum = program.vgprs(1).operand();
    program.emit(select!(v_mad_u32_u24(sum, a, b, c)))?;
    Ok(sum)
}

/// A new VGPR with the offset in bytes of a 32-bit element.
fn word_offset(program: &mut Program, index: Operand) -> Result<Operand> {
    let offset = program.vgprs(1).operand();
    program.emit(select!(v_lshlrev_b32(offset, int(2), index)))?;
    Ok(offset)
}

/// The work-item's position along X in a grid of work-groups of that size.
fn global_id(program: &mut Program, workgroup_size: u32) -> Result<Operand> {
    let (group, item) = (program.input(Input::WorkgroupIdX)?, program.input(Input::WorkitemIdX)?);
    multiply_add(program, group.operand(), number(workgroup_size), item.operand())
}
