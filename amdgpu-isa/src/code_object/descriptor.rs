//! Fills in the kernel descriptor of a `Kernel`.

use super::{Kernel, Resources};
use crate::{
    abi::{self, DescriptorField as Field, KernelDescriptor},
    isa::WaveSize,
};

/// Builds the descriptor. `entry_offset` is the distance in bytes from the descriptor to the code.
pub(super) fn descriptor(kernel: &Kernel, resources: Resources, entry_offset: u64) -> KernelDescriptor {
    let (target, description) = (kernel.target(), &kernel.description);
    let granules = |count: u32, granule: u32| if granule == 0 { 0 } else { count.div_ceil(granule) - 1 };
    let values = [
        (Field::GroupSegmentFixedSize, description.lds_bytes),
        (Field::PrivateSegmentFixedSize, description.scratch_bytes),
        (Field::KernargSize, kernel.kernarg_size()),
        (Field::EntryOffsetLow, entry_offset as u32),
        (Field::EntryOffsetHigh, (entry_offset >> 32) as u32),
        (Field::AccumOffset, granules(resources.vgprs(), abi::accum_granule(target))),
        (Field::VgprGranules, granules(resources.vector_registers(), abi::vgpr_granule(target))),
        (Field::SgprGranules, granules(resources.sgprs(), abi::sgpr_granule(target))),
        (Field::NamedBarrierGranules, description.named_barriers.div_ceil(abi::named_barrier_granule(target))),
        (Field::UserSgprCount, kernel.entry.user_sgprs),
        (Field::EnablePrivateSegment, description.has_scratch_inputs().into()),
        (Field::KernargPreloadLength, kernel.entry.preloaded.len() as u32),
        (Field::UsesDynamicStack, description.has_dynamic_stack.into()),
        (Field::WavefrontSize32, (target.wave_size() == WaveSize::Wave32).into()),
    ];
    let modes = description.modes;
    let switches = [
        (Field::FloatDenormMode32, modes.flushes_f32),
        (Field::FloatDenormMode16_64, modes.flushes_f16_f64),
        (Field::IeeeMode, modes.lacks_ieee_mode),
        (Field::Dx10Clamp, modes.lacks_dx10_clamp),
        (Field::WorkgroupProcessorMode, modes.is_cu_mode),
    ];
    let defaults = Field::ALL.iter().map(|&field| (field, field.default()));
    let cleared = switches.into_iter().filter_map(|(field, is_cleared)| is_cleared.then_some((field, 0)));
    // If inputs share an enable field, the later input needs the higher value, so the last write is the right one.
    let inputs = kernel.entry.inputs.iter().map(|(input, _)| (input.info().enable, input.info().level));
    let settings = defaults.chain(values).chain(cleared).chain(inputs);
    settings.filter(|(field, _)| field.most(target).is_some()).fold(
        KernelDescriptor::new(target),
        |so_far, (field, value)| {
            so_far.with(field, value).expect("the limits in the spec keep each value within its field")
        },
    )
}
