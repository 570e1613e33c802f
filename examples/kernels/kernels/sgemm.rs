//! `c = a * b` for square matrices of floats, in tiles that go through LDS.
//!
//! The matrices are stored by rows, and their size `n` is a multiple of 16 below 2^15. The grid has a work-item for
//! each element of `c`.

use amdgpu_isa::{
    Target,
    backend::{Program, Scope},
    code_object::{Argument, Input, Kernel},
    operand::int,
    ops::*,
    select,
};

use super::{Result, multiply_add, number, word_offset};

const TILE: u32 = 16;
const TILE_BYTES: u32 = 4 * TILE * TILE;

pub fn build(target: Target) -> Result<(Kernel, Program)> {
    let kernel = Kernel::builder(target, "sgemm")
        .arguments(["c", "a", "b"].map(Argument::buffer))
        .argument(Argument::value("n", 4))
        .preload_arguments()
        .input(Input::WorkgroupIdY)
        .input(Input::WorkitemIdY)
        .workgroup_size([TILE, TILE, 1])
        .lds_bytes(2 * TILE_BYTES)
        .build()?;
    let mut program = Program::for_kernel(&kernel)?;
    let p = &mut program;
    let [c, a, b, n] = [p.argument("c")?, p.argument("a")?, p.argument("b")?, p.argument("n")?].map(|it| it.operand());
    let [x, y] = [p.input(Input::WorkitemIdX)?, p.input(Input::WorkitemIdY)?].map(|it| it.operand());
    let [group_x, group_y] = [p.input(Input::WorkgroupIdX)?, p.input(Input::WorkgroupIdY)?].map(|it| it.operand());
    let column = multiply_add(p, group_x, number(TILE), x)?;
    let row = multiply_add(p, group_y, number(TILE), y)?;

    p.comment("This work-item's element of each matrix's first tile, and its place in LDS");
    let indices = [multiply_add(p, row, n, x)?, multiply_add(p, y, n, column)?, multiply_add(p, y, number(TILE), x)?];
    let [in_a, in_b, in_tile] = [word_offset(p, indices[0])?, word_offset(p, indices[1])?, word_offset(p, indices[2])?];
    let (tile_row, tile_column) = (multiply_add(p, y, number(4 * TILE), number(0))?, word_offset(p, x)?);
    let (sum, done, b_stride) = (p.vgprs(1).operand(), p.sgprs(1).operand(), p.sgprs(1).operand());
    p.emit(select!(s_mul_i32(b_stride, n, number(4 * TILE))))?;
    p.copy(sum, int(0))?;
    p.copy(done, int(0))?;

    let next_tile = p.label("next tile");
    p.bind(next_tile);
    let (from_a, from_b) = (p.vgprs(1).operand(), p.vgprs(1).operand());
    p.emit(select!(global_load_b32(from_a, in_a, a)))?;
    p.emit(select!(global_load_b32(from_b, in_b, b)))?;
    p.emit(select!(ds_store_b32(in_tile, from_a)))?;
    p.emit(select!(ds_store_b32(in_tile, from_b).offset(TILE_BYTES as i32)))?;
    p.release(Scope::Workgroup)?;
    p.barrier()?;
    p.acquire(Scope::Workgroup)?;

    p.comment("A row of a's tile times a column of b's. The loads go first, to be in flight together");
    let factors: Vec<_> = (0..TILE).map(|k| (k, p.vgprs(1).operand(), p.vgprs(1).operand())).collect();
    for &(k, left, right) in &factors {
        p.emit(select!(ds_load_b32(left, tile_row).offset(4 * k as i32)))?;
        p.emit(select!(ds_load_b32(right, tile_column).offset((TILE_BYTES + 4 * TILE * k) as i32)))?;
    }
    factors.iter().try_for_each(|&(_, left, right)| p.emit(select!(v_fma_f32(sum, left, right, sum))))?;
    p.comment("No wave may overwrite the tiles while another still reads them");
    p.barrier()?;

    p.emit(select!(v_add_nc_u32(in_a, in_a, number(4 * TILE))))?;
    p.emit(select!(v_add_nc_u32(in_b, in_b, b_stride)))?;
    p.emit(select!(s_add_u32(done, done, number(TILE))))?;
    p.emit(select!(s_cmp_lt_u32(done, n)))?;
    p.branch(s_cbranch_scc1, next_tile);

    let index = multiply_add(p, row, n, column)?;
    let in_c = word_offset(p, index)?;
    p.emit(select!(global_store_b32(in_c, sum, c)))?;
    p.emit(s_endpgm())?;
    Ok((kernel, program))
}
