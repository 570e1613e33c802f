//! How kernels are launched under HSA: the kernel descriptor, and a code object's flags.

mod descriptor;

pub use descriptor::{DescriptorField, KernelDescriptor};
pub(crate) use values::*;

use crate::{instruction::Instruction, isa::Opcode, operand::int, target::Target};

/// The values in the spec's `[abi]` table for a target: padding, allocation granules and limits.
///
/// It is public for `amdgpu-isa-files`, which is released in step with this crate, and is not stable.
#[doc(hidden)]
#[allow(unreachable_patterns, clippy::all)]
pub mod values {
    use crate::{
        isa::{Generation, Opcode, RequirementId},
        target::Target,
    };

    generated!("abi.rs");
}

impl Target {
    /// The no-op instruction word that pads code to an alignment.
    ///
    /// ```
    /// assert_eq!(amdgpu_isa::Target::GFX900.padding_word(), 0xbf80_0000);
    /// ```
    pub const fn padding_word(self) -> u32 {
        self.filler(padding(self))
    }

    /// The ELF `e_flags` of a code object for this target, as defined from code object version 4 on.
    ///
    /// ```
    /// assert_eq!("gfx90a:xnack-".parse::<amdgpu_isa::Target>()?.elf_flags(), 0x63f);
    /// # Ok::<(), amdgpu_isa::TargetError>(())
    /// ```
    pub const fn elf_flags(self) -> u32 {
        // The flags say which hardware can run the file, so they ignore features added to or removed from the target.
        let chip = Self::new(self.chip());
        let xnack = match self.xnack() {
            None => xnack_any(chip),
            Some(false) => xnack_off(chip),
            Some(true) => xnack_on(chip),
        };
        let sramecc = match self.sramecc() {
            None => sramecc_any(chip),
            Some(false) => sramecc_off(chip),
            Some(true) => sramecc_on(chip),
        };
        self.chip().elf_machine() as u32 | xnack | sramecc | generic_version(self)
    }

    /// Encodes `opcode` with all operands 0, for use as a padding word.
    pub(crate) const fn filler(self, opcode: Option<Opcode>) -> u32 {
        let mut instruction = Instruction::new(opcode.expect("the spec names what to pad with"));
        each!(index < instruction.operand_count() => { instruction = instruction.with_operand(index, int(0)) });
        crate::encode::expect_legal(self.encode(&instruction)).as_words()[0]
    }
}
