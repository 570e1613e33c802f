//! The keys of an `.amdhsa_kernel` block, and the descriptor that they stand for.

use amdgpu_isa::abi::{DescriptorField, KernelDescriptor, values as abi};
use amdgpu_isa::operand::RegisterFile;
use amdgpu_isa::{Feature, Target};

/// The keys that do not map directly to one descriptor field.
const OTHER_KEYS: [(&str, Key); 6] = [
    (".amdhsa_next_free_vgpr", Key::NextFreeVgpr),
    (".amdhsa_next_free_sgpr", Key::NextFreeSgpr),
    (".amdhsa_accum_offset", Key::AccumOffset),
    (".amdhsa_reserve_vcc", Key::ReserveVcc),
    (".amdhsa_reserve_flat_scratch", Key::ReserveFlatScratch),
    (".amdhsa_reserve_xnack_mask", Key::ReserveXnackMask),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Key {
    Field(DescriptorField),
    NextFreeVgpr,
    NextFreeSgpr,
    AccumOffset,
    ReserveVcc,
    ReserveFlatScratch,
    ReserveXnackMask,
}

impl Key {
    /// The keys that a block may have on `target`.
    pub fn all(target: Target) -> impl Iterator<Item = (&'static str, Self)> {
        let has = move |field: DescriptorField| field.most(target).is_some();
        let fields = DescriptorField::ALL.iter().filter_map(move |&it| Some((it.directive(target)?, Self::Field(it))));
        let others = OTHER_KEYS.into_iter().filter(move |(_, key)| match key {
            Self::AccumOffset => has(DescriptorField::AccumOffset),
            Self::ReserveFlatScratch => has(DescriptorField::EnableFlatScratchInit),
            Self::ReserveXnackMask => abi::has_xnack_mask_directive(target) != 0,
            _ => true,
        });
        // Clang sets this key to 0 even on a chip with no flat addresses.
        let is_idle = has(DescriptorField::EnablePrivateSegmentBuffer) && !has(DescriptorField::EnableFlatScratchInit);
        let idle = (".amdhsa_user_sgpr_flat_scratch_init", Self::Field(DescriptorField::EnableFlatScratchInit));
        fields.chain(others).chain(is_idle.then_some(idle))
    }

    fn most(self, target: Target) -> u32 {
        match self {
            Self::Field(DescriptorField::KernargPreloadLength) => abi::most_preloaded_sgprs(target),
            Self::Field(field) => field.most(target).unwrap_or(0),
            Self::NextFreeVgpr | Self::NextFreeSgpr | Self::AccumOffset => u32::MAX,
            Self::ReserveVcc | Self::ReserveFlatScratch | Self::ReserveXnackMask => 1,
        }
    }
}

/// An error in a block: the key at fault, which may be a missing one, and the message.
pub type Refusal = (Key, String);

/// Returns how many SGPRs a wave needs above its numbered ones.
pub fn special_sgprs(target: Target, has_vcc: bool, has_flat_scratch: bool, has_xnack_mask: bool) -> u32 {
    let stacked = [
        (has_vcc, abi::sgprs_for_vcc(target)),
        (has_xnack_mask, abi::sgprs_for_xnack_mask(target)),
        (has_flat_scratch, abi::sgprs_for_flat_scratch_directive(target)),
    ];
    let needed = stacked.into_iter().filter_map(|(is_needed, sgprs)| is_needed.then_some(sgprs));
    needed.fold(abi::sgprs_always_reserved(target), u32::max)
}

fn may_replay(target: Target) -> bool {
    target.has(Feature::SupportsXNACK) && target.xnack() != Some(false)
}

struct Block<'s> {
    target: Target,
    settings: &'s [(Key, i64)],
}

/// Builds the descriptor for a block with these settings. The entry offset is left unset.
pub fn build(target: Target, settings: &[(Key, i64)]) -> Result<KernelDescriptor, Refusal> {
    let mut descriptor = KernelDescriptor::new(target);
    for &(key, value) in settings {
        let most = key.most(target);
        let value = u32::try_from(value).ok().filter(|&value| value <= most);
        let value = value.ok_or_else(|| (key, format!("the value must be from 0 to {most}")))?;
        if let Key::Field(field) = key {
            descriptor = descriptor.with(field, value).unwrap_or(descriptor);
        }
    }
    let wave_size = target.with_wave_size(descriptor.wave_size());
    wave_size.map_err(|error| (Key::Field(DescriptorField::WavefrontSize32), error.to_string()))?;
    let block = Block { target, settings };
    let descriptor = block.with_vgprs(descriptor)?;
    let descriptor = block.with_sgprs(descriptor)?;
    block.with_user_sgprs(descriptor)
}

impl Block<'_> {
    fn get(&self, key: Key) -> Option<u32> {
        self.settings.iter().find(|setting| setting.0 == key).map(|&(_, value)| value as u32)
    }

    fn required(&self, key: Key) -> Result<u32, Refusal> {
        let name = OTHER_KEYS.iter().find(|other| other.1 == key).map_or("", |other| other.0);
        self.get(key).ok_or_else(|| (key, format!("the block must have `{name}`")))
    }

    fn with_vgprs(&self, descriptor: KernelDescriptor) -> Result<KernelDescriptor, Refusal> {
        let count = self.required(Key::NextFreeVgpr)?;
        let too_many = || (Key::NextFreeVgpr, format!("a descriptor cannot count {count} VGPRs"));
        let descriptor = descriptor.with_vgprs(count).ok_or_else(too_many)?;

        let shared = descriptor.get(DescriptorField::SharedVgprCount).unwrap_or(0);
        let granules = 2 * shared + descriptor.get(DescriptorField::VgprGranules).unwrap_or(0);
        let refuse_shared = |why: &str| Err((Key::Field(DescriptorField::SharedVgprCount), why.to_owned()));
        if shared > 0 && descriptor.get(DescriptorField::WavefrontSize32) == Some(1) {
            return refuse_shared("only a wave64 kernel has shared VGPRs");
        } else if Some(granules) > DescriptorField::VgprGranules.most(self.target) {
            return refuse_shared("the shared VGPRs and the kernel's own are too many together");
        }

        let (granule @ 1.., Some(most)) =
            (abi::accum_granule(self.target), DescriptorField::AccumOffset.most(self.target))
        else {
            return Ok(descriptor);
        };
        let offset = self.required(Key::AccumOffset)?;
        let most = count.max(1).next_multiple_of(granule).min((most + 1) * granule);
        let is_valid = offset.is_multiple_of(granule) && (granule..=most).contains(&offset);
        let descriptor =
            is_valid.then(|| descriptor.with(DescriptorField::AccumOffset, offset / granule - 1)).flatten();
        descriptor.ok_or_else(|| {
            (Key::AccumOffset, format!("the offset must be a multiple of {granule} from {granule} to {most}"))
        })
    }

    fn with_sgprs(&self, descriptor: KernelDescriptor) -> Result<KernelDescriptor, Refusal> {
        let (target, count) = (self.target, self.required(Key::NextFreeSgpr)?);
        let has_xnack_mask = may_replay(target);
        if self.get(Key::ReserveXnackMask).is_some_and(|value| value != u32::from(has_xnack_mask)) {
            let needed = u32::from(has_xnack_mask);
            return Err((Key::ReserveXnackMask, format!("the target ID {target} needs this to be {needed}")));
        }
        if descriptor.sgprs().is_none() {
            return Ok(descriptor);
        }
        let reserves = |key| self.get(key) != Some(0);
        let special =
            special_sgprs(target, reserves(Key::ReserveVcc), reserves(Key::ReserveFlatScratch), has_xnack_mask);
        let most = target.register_count(RegisterFile::Sgpr).min(abi::most_sgprs(target) - special);
        let descriptor = (count <= most).then(|| descriptor.with_sgprs(count + special)).flatten();
        descriptor.ok_or_else(|| (Key::NextFreeSgpr, format!("the value must be from 0 to {most}")))
    }

    fn with_user_sgprs(&self, descriptor: KernelDescriptor) -> Result<KernelDescriptor, Refusal> {
        let field = |field| descriptor.get(field).unwrap_or(0);
        let (length, size) = (field(DescriptorField::KernargPreloadLength), field(DescriptorField::KernargSize));
        let end = (length + field(DescriptorField::KernargPreloadOffset)) * u32::BITS / u8::BITS;
        if length > 0 && size > 0 && end > size {
            let message = format!("the preloaded arguments end at byte {end}, past the {size} that there are");
            return Err((Key::Field(DescriptorField::KernargPreloadLength), message));
        }
        let (key, needed) = (Key::Field(DescriptorField::UserSgprCount), descriptor.needed_user_sgprs());
        let count = self.get(key).unwrap_or(needed);
        let descriptor = descriptor.with(DescriptorField::UserSgprCount, count).filter(|_| count >= needed);
        descriptor.ok_or_else(|| (key, format!("the block enables {needed} user SGPRs, more than are counted")))
    }
}

/// Returns the keys and values of a block that reproduces `descriptor`, apart from its entry offset.
/// Returns `None` if no block can.
pub fn directives(descriptor: &KernelDescriptor) -> Option<Vec<(&'static str, u32)>> {
    let target = descriptor.target();
    let numbered_sgprs = target.register_count(RegisterFile::Sgpr);
    let special = special_sgprs(target, true, true, may_replay(target));
    let value = |key| match key {
        Key::Field(field) => descriptor.get(field),
        Key::NextFreeVgpr => Some(descriptor.vgprs()),
        Key::NextFreeSgpr => Some(descriptor.sgprs().map_or(numbered_sgprs, |all| numbered_sgprs.min(all - special))),
        Key::AccumOffset => Some((descriptor.get(DescriptorField::AccumOffset)? + 1) * abi::accum_granule(target)),
        Key::ReserveVcc | Key::ReserveFlatScratch | Key::ReserveXnackMask => None,
    };
    let given: Vec<_> = Key::all(target).filter_map(|(name, key)| Some((name, key, value(key)?))).collect();
    let settings: Vec<_> = given.iter().map(|&(_, key, value)| (key, value.into())).collect();
    let expected = descriptor.with(DescriptorField::EntryOffsetLow, 0)?.with(DescriptorField::EntryOffsetHigh, 0)?;
    let is_faithful = build(target, &settings).ok()?.to_bytes() == expected.to_bytes();
    is_faithful.then(|| given.into_iter().map(|(name, _, value)| (name, value)).collect())
}
