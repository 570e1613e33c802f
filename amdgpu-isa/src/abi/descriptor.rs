//! The kernel descriptor: the 64 bytes that tell the hardware how to launch a kernel.

pub use generated::DescriptorField;

use super::values;
use crate::{isa::WaveSize, target::Target};

mod generated {
    use super::{FieldInfo, FieldPlace};

    generated!("descriptor.rs");
}

const WORD: usize = size_of::<u32>();

struct FieldInfo {
    name: &'static str,
    byte: usize,
    #[cfg_attr(not(feature = "code-object"), allow(dead_code))]
    default: u32,
    directive_default: u32,
    user_sgprs: u32,
    /// The field's position, indexed by generation. `None` where a generation lacks the field.
    places: &'static [Option<FieldPlace>],
}

#[derive(Clone, Copy)]
struct FieldPlace {
    low: u32,
    width: u32,
    directive: Option<&'static str>,
}

impl FieldPlace {
    const fn ones(self) -> u32 {
        u32::MAX >> (u32::BITS - self.width)
    }
}

impl DescriptorField {
    /// Its name, as in `kernarg_size`.
    pub const fn name(self) -> &'static str {
        self.info().name
    }

    /// The byte offset, within a descriptor, of the 32-bit word that contains the field.
    pub const fn word_offset(self) -> usize {
        self.info().byte
    }

    /// The directive that sets the field in an `.amdhsa_kernel` block on `target`, such as `.amdhsa_kernarg_size`.
    pub fn directive(self, target: Target) -> Option<&'static str> {
        self.place(target)?.directive
    }

    /// The largest value that the field can hold, or `None` if the target lacks the field.
    pub fn most(self, target: Target) -> Option<u32> {
        self.place(target).map(FieldPlace::ones)
    }

    /// The field's default value in a kernel that is built with `KernelBuilder`.
    #[cfg(feature = "code-object")]
    pub(crate) const fn default(self) -> u32 {
        self.info().default
    }

    const fn info(self) -> &'static FieldInfo {
        &generated::FIELDS[self as usize]
    }

    const fn place(self, target: Target) -> Option<FieldPlace> {
        self.info().places[target.generation() as usize]
    }
}

/// A kernel descriptor, laid out for one target. Bits that belong to no field are preserved.
///
/// ```
/// use amdgpu_isa::abi::{DescriptorField, KernelDescriptor};
/// use amdgpu_isa::{Target, WaveSize};
///
/// let descriptor = KernelDescriptor::new(Target::GFX1100).with_vgprs(20).unwrap();
/// let read = KernelDescriptor::from_bytes(Target::GFX1100, &descriptor.to_bytes());
/// assert_eq!((read.wave_size(), read.vgprs()), (WaveSize::Wave32, 24));
/// assert_eq!(read.get(DescriptorField::AccumOffset), None);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct KernelDescriptor {
    target: Target,
    words: [u32; Self::SIZE / WORD],
}

impl KernelDescriptor {
    /// Its size in bytes, which is also its alignment.
    pub const SIZE: usize = 64;

    /// A descriptor with the defaults of an `.amdhsa_kernel` block, the target's wave size and the fewest registers.
    pub fn new(target: Target) -> Self {
        let default = |field: DescriptorField| match field {
            DescriptorField::WavefrontSize32 => u32::from(target.wave_size() == WaveSize::Wave32),
            _ => field.info().directive_default,
        };
        let blank = Self { target, words: [0; _] };
        DescriptorField::ALL.iter().fold(blank, |so_far, &field| so_far.with(field, default(field)).unwrap_or(so_far))
    }

    /// Reads a descriptor from a code object for `target`. The wave size comes from the bytes, not from `target`.
    pub fn from_bytes(target: Target, bytes: &[u8; Self::SIZE]) -> Self {
        let (words, _) = bytes.as_chunks::<WORD>();
        Self { target, words: core::array::from_fn(|index| u32::from_le_bytes(words[index])) }
    }

    /// Its bytes, as a code object holds them.
    pub fn to_bytes(&self) -> [u8; Self::SIZE] {
        core::array::from_fn(|index| self.words[index / WORD].to_le_bytes()[index % WORD])
    }

    /// The target, changed to the descriptor's wave size if the chip supports that size.
    pub fn target(&self) -> Target {
        self.target.with_wave_size(self.wave_size()).unwrap_or(self.target)
    }

    /// A field's value. None if the target lacks the field.
    pub fn get(&self, field: DescriptorField) -> Option<u32> {
        let place = field.place(self.target)?;
        Some(self.words[field.info().byte / WORD] >> place.low & place.ones())
    }

    /// Sets a field. Returns `None` if the target lacks the field or the value does not fit.
    #[must_use]
    pub fn with(mut self, field: DescriptorField, value: u32) -> Option<Self> {
        let place = field.place(self.target).filter(|place| value <= place.ones())?;
        let word = &mut self.words[field.info().byte / WORD];
        *word = *word & !(place.ones() << place.low) | value << place.low;
        Some(self)
    }

    /// The size of the waves that it launches.
    pub fn wave_size(&self) -> WaveSize {
        if self.get(DescriptorField::WavefrontSize32) == Some(1) { WaveSize::Wave32 } else { WaveSize::Wave64 }
    }

    /// The offset in bytes from the descriptor to the kernel's first instruction.
    pub fn entry_offset(&self) -> i64 {
        let half = |field| u64::from(self.get(field).unwrap_or(0));
        (half(DescriptorField::EntryOffsetHigh) << 32 | half(DescriptorField::EntryOffsetLow)).cast_signed()
    }

    /// The number of vector registers allocated to a wave. This includes AGPRs if they share a file with the VGPRs.
    pub fn vgprs(&self) -> u32 {
        (self.get(DescriptorField::VgprGranules).unwrap_or(0) + 1) * values::vgpr_granule(self.target())
    }

    /// Allocates at least `count` [`vgprs`](Self::vgprs). Returns `None` if the field cannot hold that many.
    #[must_use]
    pub fn with_vgprs(self, count: u32) -> Option<Self> {
        self.with_granules(DescriptorField::VgprGranules, count, values::vgpr_granule(self.target()))
    }

    /// The number of SGPRs allocated to a wave, including `vcc` and the other special registers. It is `None` on
    /// targets where every wave gets all the SGPRs.
    pub fn sgprs(&self) -> Option<u32> {
        Some((self.get(DescriptorField::SgprGranules)? + 1) * values::sgpr_granule(self.target))
    }

    /// Allocates at least `count` [`sgprs`](Self::sgprs). Returns `None` if the field cannot hold that many.
    #[must_use]
    pub fn with_sgprs(self, count: u32) -> Option<Self> {
        if self.sgprs().is_none() {
            return Some(self);
        }
        let count = count.max(values::fewest_sgprs(self.target));
        self.with_granules(DescriptorField::SgprGranules, count, values::sgpr_granule(self.target))
    }

    /// The number of user SGPRs that the enabled inputs and the preloaded arguments need.
    pub fn needed_user_sgprs(&self) -> u32 {
        let taken = |&field: &DescriptorField| self.get(field).unwrap_or(0).min(1) * field.info().user_sgprs;
        let inputs: u32 = DescriptorField::ALL.iter().map(taken).sum();
        inputs + self.get(DescriptorField::KernargPreloadLength).unwrap_or(0)
    }

    fn with_granules(self, field: DescriptorField, count: u32, granule: u32) -> Option<Self> {
        self.with(field, count.max(1).div_ceil(granule.max(1)) - 1)
    }
}
