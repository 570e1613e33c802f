//! Raises the register counts of kernels whose edits use more registers. No count is ever lowered.

use amdgpu_isa::abi::{DescriptorField, KernelDescriptor, values};
use amdgpu_isa::facts::{Flag, Location};
use amdgpu_isa::operand::{NamedRegister, RegisterFile};
use amdgpu_isa::{Feature, Instruction, Target};
use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;

use super::Program;
use super::function::{Function, Slot};
use crate::Metadata;
use crate::code_object::symbol_of;

/// A program's descriptors and metadata after its edits.
pub struct Counts {
    /// One descriptor for each entry of `Image::kernels`.
    pub descriptors: Vec<KernelDescriptor>,
    pub metadata: Option<Metadata>,
    pub have_grown: bool,
}

pub fn update(program: &Program) -> Result<Counts> {
    let image = &program.image;
    let descriptors = image.kernels.iter().map(|kernel| kernel.descriptor).collect();
    let mut counts = Counts { descriptors, metadata: image.metadata.clone(), have_grown: false };
    let growth = Vec::from_iter(program.functions().map(Growth::of));
    counts.have_grown = growth.iter().any(|&it| it != Growth::default());
    if !counts.have_grown {
        return Ok(counts);
    }
    // Function pointers are not tracked, so assume that a kernel which leaves its own code may reach any function.
    let others = program.functions().zip(&growth).filter(|(function, _)| function.descriptor.is_none());
    let of_callees = others.fold(Growth::default(), |all, (_, &growth)| all.join(growth));

    let mut descriptions = FxHashMap::default();
    if let Some(Metadata::Array(items)) = counts.metadata.as_mut().and_then(|it| it.get_mut("amdhsa.kernels")) {
        descriptions.extend(items.iter_mut().filter_map(|item| Some((format!("{}.kd", symbol_of(item)?), item))));
    }
    let mut survey = FxHashMap::default();
    for (kernel, descriptor) in image.kernels.iter().zip(&mut counts.descriptors) {
        let index = program.functions.partition_point(|function| function.start < kernel.entry);
        let function = &program.functions[index];
        let (usage, calls) = *survey.entry(index).or_insert_with(|| survey_kernel(function));
        let growth = if calls { growth[index].join(of_callees) } else { growth[index] };
        let name = &image.symbols[kernel.symbol].name;
        let mut kernel = Kernel { descriptor, metadata: descriptions.remove(name), growth };
        let outcome = kernel.raise_vector_registers().and_then(|()| kernel.raise_sgprs(usage, calls));
        outcome.with_context(|| format!("`{}`", function.name.escape_ascii()))?;
    }
    Ok(counts)
}

/// The registers that a sequence of instructions uses.
#[derive(Clone, Copy, Default, PartialEq)]
struct Usage {
    /// One past the highest VGPR, AGPR and SGPR.
    ends: [u32; 3],
    /// How many SGPRs above the numbered ones are taken by `vcc`, `xnack_mask` and `flat_scratch`.
    special_sgprs: u32,
    /// Whether the instructions may access registers that they do not name.
    is_uncertain: bool,
}

const FILES: [RegisterFile; 3] = [RegisterFile::Vgpr, RegisterFile::Agpr, RegisterFile::Sgpr];

impl Usage {
    fn of<'i>(target: Target, instructions: impl Iterator<Item = &'i Instruction>) -> Self {
        let special = [
            (NamedRegister::Vcc, values::sgprs_for_vcc(target)),
            (NamedRegister::XnackMask, values::sgprs_for_xnack_mask(target)),
            (NamedRegister::FlatScratch, values::sgprs_for_flat_scratch(target)),
        ];
        let mut usage = Self::default();
        for facts in instructions.filter_map(|instruction| target.facts(instruction).ok()) {
            usage.is_uncertain |= facts.uncertainty().is_some();
            for location in facts.reads().iter().chain(facts.writes()) {
                if let Location::Register(register) = location
                    && let Some(file) = FILES.iter().position(|&file| file == register.file())
                {
                    usage.ends[file] = usage.ends[file].max(register.numbers().end);
                }
                for (_, room) in special.iter().filter(|&&(register, _)| location.overlaps(register.into())) {
                    usage.special_sgprs = usage.special_sgprs.max(*room);
                }
            }
        }
        usage
    }
}

/// How much the edits have increased a function's register needs.
#[derive(Clone, Copy, Default, PartialEq)]
struct Growth {
    files: [Need; 3],
    /// The new number of special SGPRs, or 0 if it has not grown.
    special_sgprs: u32,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Need {
    at_least: u32,
    /// How much to add to the old count. If the code accesses registers that it does not name, they are assumed to have
    /// moved up as far as the highest named register did.
    more: u32,
}

impl Need {
    fn raise(self, count: u32) -> u32 {
        count.saturating_add(self.more).max(self.at_least)
    }
}

impl Growth {
    fn of(function: &Function) -> Self {
        if !function.is_edited() {
            return Self::default();
        }
        let old = Usage::of(function.target, function.slots.iter().map(|slot| &slot.instruction));
        let edited = function.prologue.iter().chain(function.slots.iter().flat_map(Slot::edited));
        let new = Usage::of(function.target, edited);
        let need = |file: usize| match new.ends[file].saturating_sub(old.ends[file]) {
            0 => Need::default(),
            more => Need { at_least: new.ends[file], more: if old.is_uncertain { more } else { 0 } },
        };
        let special_sgprs = if new.special_sgprs > old.special_sgprs { new.special_sgprs } else { 0 };
        Self { files: [0, 1, 2].map(need), special_sgprs }
    }

    fn join(self, other: Self) -> Self {
        let join = |a: Need, b: Need| Need { at_least: a.at_least.max(b.at_least), more: a.more.max(b.more) };
        let files = [0, 1, 2].map(|file| join(self.files[file], other.files[file]));
        Self { files, special_sgprs: self.special_sgprs.max(other.special_sgprs) }
    }
}

/// Returns the registers that a kernel used before its edits, and whether it may now run code other than its own.
fn survey_kernel(function: &Function) -> (Usage, bool) {
    let target = function.target;
    let is_call = |instruction: &Instruction| {
        target.facts(instruction).is_ok_and(|facts| {
            let is_indirect = facts.flags().contains(Flag::Branch) && instruction.branch_offset().is_none();
            is_indirect || facts.flags().contains(Flag::Call)
        })
    };
    let branches_out = |slot: &Slot| {
        let destination = slot.instruction.branch_offset().and(target.facts(&slot.instruction).ok());
        destination.and_then(|it| it.branch_target(slot.offset)).is_some_and(|to| function.slot_at(to).is_none())
    };
    let last = function.slots.iter().flat_map(Slot::edited).last().and_then(|last| target.facts(last).ok());
    let calls = function.prologue.iter().chain(function.slots.iter().flat_map(Slot::edited)).any(is_call)
        || function.slots.iter().any(branches_out)
        || last.is_none_or(|last| last.falls_through());
    (Usage::of(target, function.slots.iter().map(|slot| &slot.instruction)), calls)
}

struct Kernel<'k> {
    descriptor: &'k mut KernelDescriptor,
    metadata: Option<&'k mut Metadata>,
    growth: Growth,
}

impl Kernel<'_> {
    fn stated(&self, key: &str) -> Option<u32> {
        self.metadata.as_ref()?.number(key)?.try_into().ok()
    }

    fn restate(&mut self, key: &str, count: u32) {
        if let Some(value) = self.metadata.as_mut().and_then(|metadata| metadata.get_mut(key)) {
            *value = Metadata::Integer(count.into());
        }
    }

    fn raise_vector_registers(&mut self) -> Result<()> {
        let [vgprs, agprs, _] = self.growth.files;
        if [vgprs, agprs] == [Need::default(); 2] {
            return Ok(());
        }
        let (target, allocated) = (self.descriptor.target(), self.descriptor.vgprs());
        let granule = values::accum_granule(target);
        // Either the AGPRs follow the VGPRs in one register file, or there are two files with equal allocations.
        let together = |vgprs: u32, agprs: u32| match granule {
            1.. if agprs > 0 => vgprs.div_ceil(granule).saturating_mul(granule).saturating_add(agprs),
            _ => vgprs.max(agprs),
        };
        let first_agpr = self.descriptor.get(DescriptorField::AccumOffset).map(|granules| (granules + 1) * granule);
        let new_vgprs = vgprs.raise(first_agpr.unwrap_or(allocated));
        let new_agprs = agprs.raise(first_agpr.map_or(0, |first| allocated.saturating_sub(first)));
        let total = together(new_vgprs, new_agprs);
        let too_many = || format!("it would need {total} vector registers, which is more than {target} has");
        ensure!(new_vgprs <= values::most_vgprs(target).max(allocated), too_many());
        let mut raised = self.descriptor.with_vgprs(total);
        if first_agpr.is_some() {
            raised = raised.and_then(|it| it.with(DescriptorField::AccumOffset, new_vgprs.div_ceil(granule) - 1));
        }
        *self.descriptor = raised.with_context(too_many)?;

        let stated_agprs = self.stated(".agpr_count").unwrap_or(0);
        let stated_total = self.stated(".vgpr_count").unwrap_or(0);
        let stated_vgprs = stated_total.saturating_sub(if granule > 0 { stated_agprs } else { 0 });
        self.restate(".agpr_count", agprs.raise(stated_agprs));
        self.restate(".vgpr_count", together(vgprs.raise(stated_vgprs), agprs.raise(stated_agprs)));
        if self.descriptor.vgprs() > allocated { self.fit_workgroup() } else { Ok(()) }
    }

    /// Lowers `.max_flat_workgroup_size` if needed: all the waves of a work-group must fit on its SIMDs at once.
    fn fit_workgroup(&mut self) -> Result<()> {
        let (target, vgprs) = (self.descriptor.target(), self.descriptor.vgprs());
        let lanes = target.wave_size().lanes();
        let per_wave = (vgprs * lanes).next_multiple_of(values::block_vgpr_lanes(target));
        let is_cu_mode = self.descriptor.get(DescriptorField::WorkgroupProcessorMode) == Some(0);
        let simds = if is_cu_mode { values::simds_in_cu_mode(target) } else { values::simds(target) };
        let most = values::simd_vgpr_lanes(target) / per_wave * simds * lanes;

        let sides = self.metadata.iter().flat_map(|metadata| metadata.list(".reqd_workgroup_size"));
        let required = sides.filter_map(Metadata::as_u64).fold(1, u64::saturating_mul);
        ensure!(required <= most.into(), "with {vgprs} VGPRs only {most} of its {required} work-items would fit");
        if self.stated(".max_flat_workgroup_size").is_some_and(|stated| stated > most) {
            self.restate(".max_flat_workgroup_size", most);
        }
        Ok(())
    }

    fn raise_sgprs(&mut self, old: Usage, calls: bool) -> Result<()> {
        let numbered = self.growth.files[2];
        if numbered == Need::default() && self.growth.special_sgprs == 0 {
            return Ok(());
        }
        // The recorded counts do not say how many of the SGPRs are special. The old code's usage gives a lower bound.
        let target = self.descriptor.target();
        let old_special = old.special_sgprs.max(values::sgprs_always_reserved(target));
        let may_replay = target.has(Feature::SupportsXNACK) && target.xnack() != Some(false);
        let has_flat_scratch = calls || self.descriptor.get(DescriptorField::EnableFlatScratchInit) == Some(1);
        let unseen = [
            (calls, values::sgprs_for_vcc(target)),
            (may_replay, values::sgprs_for_xnack_mask(target)),
            (has_flat_scratch, values::sgprs_for_flat_scratch(target)),
        ];
        let unseen = unseen.into_iter().filter_map(|(is_needed, room)| is_needed.then_some(room));
        let special = unseen.fold(old_special.max(self.growth.special_sgprs), u32::max);

        let (needed, most) = (numbered.at_least.max(old.ends[2]) + special, values::most_sgprs(target));
        ensure!(needed <= most, "it would need {needed} SGPRs, and {target} has {most}");
        let more = numbered.more + self.growth.special_sgprs.saturating_sub(old_special);
        let raise = |count: u32| count.saturating_add(more).max(needed).min(most).max(count);
        if let Some(allocated) = self.descriptor.sgprs() {
            *self.descriptor = self.descriptor.with_sgprs(raise(allocated)).context("its SGPRs do not fit")?;
        }
        self.restate(".sgpr_count", raise(self.stated(".sgpr_count").unwrap_or(0)));
        Ok(())
    }
}
