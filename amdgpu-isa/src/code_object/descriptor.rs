//! The kernel descriptor, from which the hardware launches a kernel.

use super::{Kernel, Resources, WORD, generated::*};
use crate::{Target, WaveSize, abi};

/// Its size, and also its alignment.
pub(super) const DESCRIPTOR_BYTES: usize = 64;

/// Some neighbouring bits of a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Bits {
    pub low: u32,
    pub width: u32,
}

impl Bits {
    pub const fn new(low: u32, width: u32) -> Self {
        Self { low, width }
    }

    const fn ones(self) -> u32 {
        u32::MAX >> (32 - self.width)
    }
}

pub(super) struct DescriptorField {
    pub byte: usize,
    pub default: u32,
    /// On each generation that has it.
    pub bits: &'static [Option<Bits>],
}

pub(super) struct Descriptor {
    target: Target,
    words: [u32; DESCRIPTOR_BYTES / WORD],
}

impl Descriptor {
    /// `entry_offset` is from the descriptor to the code.
    pub fn new(kernel: &Kernel, resources: Resources, entry_offset: u64) -> Self {
        let (target, description) = (kernel.target(), &kernel.description);
        let mut descriptor = Self { target, words: [0; _] };
        let granules = |count: u32, granule: u32| if granule == 0 { 0 } else { count.div_ceil(granule) - 1 };
        let values = [
            (GROUP_SEGMENT_FIXED_SIZE, description.lds_bytes),
            (PRIVATE_SEGMENT_FIXED_SIZE, description.scratch_bytes),
            (KERNARG_SIZE, kernel.kernarg_size()),
            (ENTRY_OFFSET_LOW, entry_offset as u32),
            (ENTRY_OFFSET_HIGH, (entry_offset >> 32) as u32),
            (ACCUM_OFFSET, granules(resources.vgprs(), abi::accum_granule(target))),
            (VGPR_GRANULES, granules(resources.vector_registers(), abi::vgpr_granule(target))),
            (SGPR_GRANULES, granules(resources.sgprs(), abi::sgpr_granule(target))),
            (NAMED_BARRIER_GRANULES, description.named_barriers.div_ceil(abi::named_barrier_granule(target))),
            (USER_SGPR_COUNT, kernel.entry.user_sgprs),
            (ENABLE_PRIVATE_SEGMENT, description.has_scratch().into()),
            (USES_DYNAMIC_STACK, description.has_dynamic_stack.into()),
            (WAVEFRONT_SIZE32, (target.wave_size() == WaveSize::Wave32).into()),
        ];
        let modes = description.modes;
        let switches = [
            (FLOAT_DENORM_MODE_32, modes.flushes_f32),
            (FLOAT_DENORM_MODE_16_64, modes.flushes_f16_f64),
            (IEEE_MODE, modes.lacks_ieee_mode),
            (DX10_CLAMP, modes.lacks_dx10_clamp),
            (WORKGROUP_PROCESSOR_MODE, modes.is_cu_mode),
        ];
        let defaults = DESCRIPTOR_FIELDS.iter().map(|&field| (field, field.default));
        let cleared = switches.into_iter().filter_map(|(field, is_cleared)| is_cleared.then_some((field, 0)));
        // Where inputs share a field, the later has the higher level.
        let inputs = kernel.entry.inputs.iter().map(|(input, _)| (input.info().enable, input.info().level));
        defaults.chain(values).chain(cleared).chain(inputs).for_each(|(field, value)| descriptor.set(field, value));
        descriptor
    }

    /// None if the target lacks the field.
    pub fn get(&self, field: &DescriptorField) -> Option<u32> {
        let bits = field.bits[self.target.generation() as usize]?;
        Some(self.words[field.byte / WORD] >> bits.low & bits.ones())
    }

    fn set(&mut self, field: &DescriptorField, value: u32) {
        let Some(bits) = field.bits[self.target.generation() as usize] else { return };
        assert!(value <= bits.ones(), "the limits in the spec keep each value within its field");
        let word = &mut self.words[field.byte / WORD];
        *word = *word & !(bits.ones() << bits.low) | value << bits.low;
    }

    pub fn bytes(&self) -> impl Iterator<Item = u8> + use<> {
        self.words.into_iter().flat_map(u32::to_le_bytes)
    }
}
