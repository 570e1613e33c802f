//! How many of a kernel's waves fit in a SIMD, and so how large a work-group can be.

use super::KernelBuilder;
use crate::{abi, target::Target};

pub(super) fn largest_workgroup(kernel: &KernelBuilder, vector_registers: u32) -> u32 {
    let target = kernel.target;
    let waves = waves_by_vector_registers(target, vector_registers) * simds(kernel);
    (waves * target.wave_size().lanes()).min(abi::most_workgroup_size(target))
}

pub(super) fn waves_per_simd(kernel: &KernelBuilder, vector_registers: u32, sgprs: u32, workgroup_size: u32) -> u32 {
    let (target, simds) = (kernel.target, simds(kernel));
    let by_sgprs = share(abi::simd_sgprs(target), sgprs, abi::block_sgprs(target));

    let (most_waves, group_waves) = (abi::most_waves(target), workgroup_size.div_ceil(target.wave_size().lanes()));
    let by_lds = share(abi::lds_bytes_per_simd(target) * simds, kernel.lds_bytes, abi::block_lds_bytes(target));
    let by_barriers = if group_waves > 1 { abi::barriers_per_simd(target) * simds } else { u32::MAX };
    let groups = (most_waves * simds / group_waves).min(by_lds).min(by_barriers);

    (groups * group_waves).div_ceil(simds).min(by_sgprs).min(waves_by_vector_registers(target, vector_registers))
}

/// The number of SIMDs that a work-group is spread over.
fn simds(kernel: &KernelBuilder) -> u32 {
    if kernel.modes.is_cu_mode { abi::simds_in_cu_mode(kernel.target) } else { abi::simds(kernel.target) }
}

fn waves_by_vector_registers(target: Target, count: u32) -> u32 {
    share(abi::simd_vgpr_lanes(target), count * target.wave_size().lanes(), abi::block_vgpr_lanes(target))
}

/// How many users fit in `total` if each `needs` an amount that is rounded up to `block`. A `total` of 0 means no
/// limit.
fn share(total: u32, needs: u32, block: u32) -> u32 {
    if total == 0 || needs == 0 { u32::MAX } else { total / needs.next_multiple_of(block.max(1)) }
}
