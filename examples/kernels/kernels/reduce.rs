//! Adds `count` integers to `*total`. DPP sums each row of 16 lanes, and the row's last lane adds the sum atomically.
//!
//! The grid has at least `count` work-items.

use amdgpu_isa::{
    Target,
    backend::{CachePolicy, Program, Scope},
    code_object::{Argument, Kernel},
    operand::{OFF, int},
    ops::*,
    select,
};

use super::{Result, global_id, word_offset};

const WORKGROUP_SIZE: u32 = 256;
const LAST_IN_ROW: i64 = 15;

pub fn build(target: Target) -> Result<(Kernel, Program)> {
    let kernel = Kernel::builder(target, "reduce")
        .arguments([Argument::buffer("total"), Argument::buffer("values"), Argument::value("count", 4)])
        .workgroup_size([WORKGROUP_SIZE, 1, 1])
        .build()?;
    let mut program = Program::for_kernel(&kernel)?;
    let p = &mut program;
    let [total, values, count] =
        [p.argument("total")?, p.argument("values")?, p.argument("count")?].map(|it| it.operand());
    let id = global_id(p, WORKGROUP_SIZE)?;

    let (sum, has_value) = (p.vgprs(1).operand(), p.mask().operand());
    p.copy(sum, int(0))?;
    p.emit(select!(v_cmp_lt_u32(has_value, id, count)))?;
    p.begin_if(has_value)?;
    let offset = word_offset(p, id)?;
    p.emit(target.apply_cache_policy(select!(global_load_b32(sum, offset, values)), CachePolicy::Streaming)?)?;
    p.end_if()?;

    p.comment("Each step doubles how many lanes have been added up. Past the row's start, DPP reads 0");
    for distance in [1, 2, 4, 8] {
        let earlier = p.vgprs(1).operand();
        p.emit(select!(v_mov_b32(earlier, sum).row_shr(distance).bound_ctrl()))?;
        p.emit(select!(v_add_nc_u32(sum, sum, earlier)))?;
    }

    let (lane, is_last) = (p.vgprs(1).operand(), p.mask().operand());
    p.emit(select!(v_and_b32(lane, id, int(LAST_IN_ROW))))?;
    p.emit(select!(v_cmp_eq_u32(is_last, lane, int(LAST_IN_ROW))))?;
    p.begin_if(is_last)?;
    let zero = p.vgprs(1).operand();
    p.copy(zero, int(0))?;
    let add = select!(global_atomic_add_u32(OFF, zero, sum, total));
    p.emit(target.apply_cache_policy(add, CachePolicy::Coherent(Scope::Agent))?)?;
    p.end_if()?;
    p.emit(s_endpgm())?;
    Ok((kernel, program))
}
