//! Facts about single operands, for register allocation and legalizing.

use super::{Facts, Flag, FlagSet, Unit, commute, traits, traits::effect};
use crate::{
    instruction::{Instruction, Parts},
    isa::{Opcode, OperandName, Place, Role, rule},
    operand::Register,
    target::Target,
};

/// A result of up to this many registers is written in one pass.
const ONE_PASS: u32 = 4;

/// These methods do not support dual-issue pairs.
impl Facts {
    pub(crate) fn place(&self, index: usize) -> &'static Place {
        self.shapes.0.places()[index].get()
    }

    pub(crate) fn is_read(&self, index: usize) -> bool {
        let place = self.place(index);
        !matches!(place.role, Role::Def) || self.may_keep(place)
    }

    pub(crate) fn is_written(&self, index: usize) -> bool {
        match self.place(index).role {
            Role::Use => false,
            Role::Returns => self.returns(),
            Role::Def | Role::Tied => true,
        }
    }

    /// How many registers an operand occupies, including the `lwe` status word, which the assembly text omits.
    pub(crate) fn extent(&self, index: usize, register: Register) -> u32 {
        // `touched` drops a status word beyond the end of the file, where all virtual numbers are, so renumber from 0.
        let placed = if register.virtual_id().is_some() { register.with_first(0) } else { register };
        self.touched(self.place(index), placed).count().max(register.count())
    }

    /// Whether the first operand may be written before every source has been read.
    pub(crate) fn is_early_clobber(&self) -> bool {
        let result = self.instruction.operand(0).and_then(|it| it.register());
        self.shapes.0.has(rule::DISTINCT_RESULT)
            || self.traits.has(effect::EARLY_CLOBBER)
            || self.traits.has(effect::EARLY_CLOBBER_IF_WIDE) && result.is_some_and(|it| it.count() > ONE_PASS)
    }

    /// The index of a matrix instruction's accumulator: the one source that may equal an early-clobber result.
    pub(crate) fn accumulator(&self) -> Option<usize> {
        self.shapes.0.position(OperandName::Src2).filter(|_| self.unit() == Unit::Matrix)
    }

    /// The index of the first source that illegally overlaps an early-clobber result.
    pub(crate) fn clobbered_source(&self) -> Option<usize> {
        let register = |index| self.instruction.operand(index)?.register();
        let result = register(0).filter(|_| self.is_early_clobber())?;
        let is_clobbered = |&index: &usize| {
            register(index).is_some_and(|it| it.overlaps(result) && (it != result || self.accumulator() != Some(index)))
        };
        (1..self.shapes.0.places().len()).filter(|&index| self.is_read(index)).find(is_clobbered)
    }
}

impl Target {
    /// The opcode's unit, and the flags that it has in every form. Returns `None` if the target lacks the opcode.
    pub(crate) fn outline(self, opcode: Opcode) -> Option<(Unit, FlagSet)> {
        let (unit, traits) = traits::entry(&self, opcode);
        self.supports(opcode).then_some((*unit, traits.flags))
    }

    /// Whether the opcode can access only scratch memory.
    pub(crate) fn is_scratch_access(self, opcode: Opcode) -> bool {
        traits::entry(&self, opcode).1.has(effect::ACCESSES_SCRATCH)
    }

    /// Swaps the first two sources without checking legality. Returns the new instruction and the sources' indices.
    pub(crate) fn swap_sources(self, instruction: &Instruction) -> Option<(Instruction, [usize; 2])> {
        let parts = Parts::of(instruction);
        require!(self.outline(parts.opcode)?.1.contains(Flag::Commutable) && !commute::is_dpp(&parts));
        let swapped = commute::swap(&parts, traits::reversed(parts.opcode, self.generation()))?;
        Some((swapped.finish(), commute::sources(&parts)?))
    }
}
