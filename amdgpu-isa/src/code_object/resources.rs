//! Computes a kernel's register counts and occupancy.

use super::{
    ErrorKind, Input, Kernel, Quantity, occupancy,
    usage::{FileUsage, Usage},
};
use crate::{abi, assembler::Code, isa::Feature, operand::RegisterFile, target::Target};

/// The resources that a kernel needs, as derived from its code and its description.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Resources {
    vgprs: u32,
    agprs: u32,
    sgprs: u32,
    vector_registers: u32,
    max_workgroup_size: u32,
    waves_per_simd: u32,
}

impl Resources {
    pub(super) fn of(kernel: &Kernel, code: &Code) -> Result<Self, ErrorKind> {
        let (target, description, usage) = (kernel.target(), &kernel.description, Usage::of(code)?);
        // A spill through the scratch buffer looks like any buffer access, so the next check would miss it.
        if description.reserves_scratch && !description.is_scratch_sized && !description.has_scratch() {
            return Err(ErrorKind::ScratchNotSized);
        }
        if let (Some(offset), false) = (usage.scratch_access, description.has_scratch()) {
            return Err(ErrorKind::NoScratch { offset });
        }
        let count = |file, usage, declared, most| {
            Quantity::Registers(file).limit(registers(kernel, file, usage, declared, most)?, most)
        };
        let vgprs = count(RegisterFile::Vgpr, usage.vgprs, description.vgprs, abi::most_vgprs(target))?;
        let agprs = count(RegisterFile::Agpr, usage.agprs, description.agprs, abi::most_agprs(target))?;
        let numbered =
            count(RegisterFile::Sgpr, usage.sgprs, description.sgprs, target.register_count(RegisterFile::Sgpr))?;

        let special = special_sgprs(kernel, &usage);
        Quantity::Registers(RegisterFile::Sgpr).limit(numbered, abi::most_sgprs(target) - special)?;
        let sgprs = (numbered + special).max(abi::fewest_sgprs(target));

        let vector_registers = match abi::accum_granule(target) {
            granule @ 1.. if agprs > 0 => vgprs.next_multiple_of(granule) + agprs,
            _ => vgprs.max(agprs),
        };
        let most = occupancy::largest_workgroup(description, vector_registers);
        let max_workgroup_size = description.stated_workgroup_size().unwrap_or(most);
        if max_workgroup_size > most {
            return Err(ErrorKind::WorkgroupDoesNotFit { items: max_workgroup_size, vector_registers, most });
        }
        let waves_per_simd = occupancy::waves_per_simd(description, vector_registers, sgprs, max_workgroup_size);
        Ok(Self { vgprs, agprs, sgprs, vector_registers, max_workgroup_size, waves_per_simd })
    }

    /// The number of VGPRs, counting from `v0` to the highest one used.
    pub const fn vgprs(self) -> u32 {
        self.vgprs
    }

    /// The number of accumulation registers, counting from `a0` to the highest one used.
    pub const fn agprs(self) -> u32 {
        self.agprs
    }

    /// The number of SGPRs, including any that the target reserves for `vcc`, `xnack_mask` and `flat_scratch`.
    pub const fn sgprs(self) -> u32 {
        self.sgprs
    }

    /// The maximum number of work-items in a work-group.
    pub const fn max_workgroup_size(self) -> u32 {
        self.max_workgroup_size
    }

    /// The occupancy: how many of the kernel's waves one SIMD can hold at once, given its registers and LDS. This
    /// assumes work-groups of the maximum size, and does not count LDS that a dispatch adds.
    #[doc(alias = "occupancy")]
    pub const fn waves_per_simd(self) -> u32 {
        self.waves_per_simd
    }

    /// The number of vector registers that the VGPRs and AGPRs need together.
    pub(super) const fn vector_registers(self) -> u32 {
        self.vector_registers
    }
}

fn registers(
    kernel: &Kernel,
    file: RegisterFile,
    usage: FileUsage,
    declared: Option<u32>,
    most: u32,
) -> Result<u32, ErrorKind> {
    let count = match (declared, usage.unknown) {
        (Some(declared), _) if declared < usage.end => {
            return Err(ErrorKind::DeclaredTooFew { file, declared, used: usage.end });
        }
        (Some(declared), _) => declared,
        (None, Some((cause, offset))) if most > 0 => return Err(ErrorKind::Undeclared { file, cause, offset }),
        (None, _) => usage.end,
    };
    // The hardware writes the inputs whether or not the code reads them.
    Ok(count.max(kernel.first_free(file)))
}

fn special_sgprs(kernel: &Kernel, usage: &Usage) -> u32 {
    let target = kernel.target();
    let may_replay = Target::new(target.chip()).has(Feature::SupportsXNACK) && target.xnack() != Some(false);
    let stacked = [
        (usage.has_vcc, abi::sgprs_for_vcc(target)),
        (usage.has_xnack_mask || may_replay, abi::sgprs_for_xnack_mask(target)),
        (usage.has_flat_scratch || kernel.input(Input::FlatScratchInit).is_some(), abi::sgprs_for_flat_scratch(target)),
    ];
    let needed = stacked.into_iter().filter_map(|(is_needed, sgprs)| is_needed.then_some(sgprs));
    needed.fold(abi::sgprs_always_reserved(target), u32::max)
}
