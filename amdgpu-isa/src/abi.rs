//! What `[abi]` in the spec says of a target: padding, granules and limits.

pub(crate) use generated::*;

use crate::{Instruction, Opcode, Target, operand::int};

// Most of these serve code objects, which are optional.
#[allow(dead_code, unreachable_patterns, clippy::all)]
mod generated {
    use crate::{Generation, Opcode, Target, isa::RequirementId};

    generated!("abi.rs");
}

impl Target {
    /// The word that code is aligned with: an instruction that does nothing.
    ///
    /// ```
    /// assert_eq!(amdgpu_isa::Target::GFX900.padding_word(), 0xbf80_0000);
    /// ```
    pub const fn padding_word(self) -> u32 {
        self.filler(padding(self))
    }

    /// The word of an instruction whose operands are all 0.
    pub(crate) const fn filler(self, opcode: Option<Opcode>) -> u32 {
        let mut instruction = Instruction::new(opcode.expect("the spec names what to pad with"));
        each!(index < instruction.operand_count() => { instruction = instruction.with_operand(index, int(0)) });
        crate::encode::expect_legal(self.encode(&instruction)).as_words()[0]
    }
}
