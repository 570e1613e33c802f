//! Divergent control flow, a spill, a call and constant data:
//!
//! ```text
//! x = values[i]
//! for (steps = 0; x > 1; steps++)
//!     x = x % 2 == 1 ? triple_and_increment(x) : x / 2
//! out[i] = steps + WEIGHTS[values[i] % 4]
//! ```
//!
//! The grid has a work-item for each value. No `x` may need more than 32 bits.

use amdgpu_isa::{
    Target,
    backend::Program,
    code_object::{Argument, Kernel},
    operand::int,
    ops::*,
    select,
};

use super::{Result, global_id, word_offset};

const WORKGROUP_SIZE: u32 = 64;
const WEIGHTS: [u32; 4] = [1000, 2000, 3000, 4000];

pub fn build(target: Target) -> Result<(Kernel, Program)> {
    let kernel = Kernel::builder(target, "control")
        .arguments(["out", "values"].map(Argument::buffer))
        .workgroup_size([WORKGROUP_SIZE, 1, 1])
        .reserve_scratch()
        .build()?;
    let mut program = Program::for_kernel(&kernel)?;
    let p = &mut program;
    let (out, values) = (p.argument("out")?.operand(), p.argument("values")?.operand());
    let id = global_id(p, WORKGROUP_SIZE)?;
    let offset = word_offset(p, id)?;
    let (value, steps) = (p.vgprs(1), p.vgprs(1).operand());
    let x = value.operand();
    p.emit(select!(global_load_b32(x, offset, values)))?;
    p.comment("The loop overwrites the value, so it is spilled");
    let slot = p.allocate_scratch(1);
    p.store_scratch(slot, value)?;
    p.copy(steps, int(0))?;

    let (subroutine, link) = (p.label("triple and increment"), p.sgprs(2));
    p.begin_loop()?;
    let (is_done, parity, is_odd) = (p.mask().operand(), p.vgprs(1).operand(), p.mask().operand());
    p.emit(select!(v_cmp_le_u32(is_done, x, int(1))))?;
    p.break_if(is_done)?;
    p.emit(select!(v_and_b32(parity, x, int(1))))?;
    p.emit(select!(v_cmp_eq_u32(is_odd, parity, int(1))))?;
    p.begin_if(is_odd)?;
    p.call(link, subroutine);
    p.begin_else()?;
    p.emit(select!(v_lshrrev_b32(x, int(1), x)))?;
    p.end_if()?;
    p.emit(select!(v_add_nc_u32(steps, steps, int(1))))?;
    p.end_loop()?;

    let (first, remainder, weight) = (p.vgprs(1), p.vgprs(1).operand(), p.vgprs(1).operand());
    p.load_scratch(first, slot)?;
    p.emit(select!(v_and_b32(remainder, first.operand(), int(3))))?;
    let weights = p.data("weights", &WEIGHTS);
    let (weights, in_weights) = (p.address(weights).operand(), word_offset(p, remainder)?);
    p.emit(select!(global_load_b32(weight, in_weights, weights)))?;
    p.emit(select!(v_add_nc_u32(steps, steps, weight)))?;
    p.emit(select!(global_store_b32(offset, steps, out)))?;
    p.emit(s_endpgm())?;

    p.bind(subroutine);
    let tripled = p.vgprs(1).operand();
    p.emit(select!(v_mul_lo_u32(tripled, x, int(3))))?;
    p.emit(select!(v_add_nc_u32(x, tripled, int(1))))?;
    p.emit(select!(s_setpc_b64(link.operand())))?;
    Ok((kernel, program))
}
