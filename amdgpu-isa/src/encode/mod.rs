//! Encodes an [`Instruction`] as machine code, with every legality check.
//!
//! The generated encoders, with the checks that they call, define what is legal and produce every error. Two fast paths
//! are tried first. Each either returns the same words or *declines*, which leaves the instruction to the next path:
//!
//! - [`plain`] is the core. It handles the most common instructions, without branching on the opcode or operands.
//! - [`by_row`] applies the same rows to an instruction with modifiers, and [`pair`] to a dual-issue pair.

pub(crate) mod by_row;
mod encoded;
mod encoder;
pub(crate) mod general;
pub(crate) mod known;
mod pair;
pub(crate) mod plain;
mod search;
#[cfg(feature = "alloc")]
mod slice;

pub use encoded::Encoded;
pub(crate) use encoded::MAX_WORDS;
#[cfg(feature = "alloc")]
pub use slice::SliceError;

use crate::{
    instruction::{Instruction, Parts},
    legality::EncodeError,
    target::Target,
};

#[allow(dead_code, unreachable_patterns, unused, clippy::all)]
mod generated {
    use super::{
        encoder::Encoder,
        search::{Outcome, Request, Search},
    };
    use crate::isa::{Encoding, Family, Modifier, OperandName, Words, raw};

    generated!("encoders.rs");
}

impl Target {
    /// Encodes an instruction. `Ok` means that this target has the instruction, and that it is legal there.
    ///
    /// Uses the shortest legal form, unless the instruction requires a particular one.
    ///
    /// # Errors
    /// If the instruction is illegal. The error names the operand or modifier, and the rule that it breaks.
    ///
    /// ```
    /// use amdgpu_isa::{Target, operand::{s, v}, ops::v_add_f32};
    ///
    /// let add = v_add_f32(v(0), s(4), s(5));
    /// assert_eq!(Target::GFX1100.encode(&add)?.size(), 8);
    /// assert_eq!(
    ///     Target::GFX900.encode(&add).unwrap_err().to_string(),
    ///     "src1: s5 is a second scalar source, and gfx900 reads only one; move it to a VGPR",
    /// );
    /// # Ok::<(), amdgpu_isa::EncodeError>(())
    /// ```
    // Without inlining, the result goes through memory, and the caller's wide loads stall on the narrow stores.
    #[inline(always)]
    pub const fn encode(&self, instruction: &Instruction) -> Result<Encoded, EncodeError> {
        match plain::encode(self, self.entries(), instruction) {
            Some(words) => Ok(words.encoded()),
            None => Ok(Encoded::from_pairs(tri!(encode_declined(self, instruction)))),
        }
    }
}

/// Encodes an instruction that the core declined.
#[inline(never)]
const fn encode_declined(target: &Target, instruction: &Instruction) -> Result<[u64; 3], EncodeError> {
    match by_row::encode(target, instruction) {
        Some(encoded) => Ok(encoded.to_pairs()),
        None => Ok(tri!(general::encode(target, &Parts::of(instruction))).0.to_pairs()),
    }
}

impl Instruction {
    /// Like [`Target::encode`], but inlined: with a constant opcode and target, only shifts, ORs and range checks
    /// remain, and the program links no table of opcodes. If the opcode is known only at run time, prefer
    /// [`Target::encode`].
    ///
    /// # Errors
    /// As for [`Target::encode`].
    ///
    /// ```
    /// use amdgpu_isa::{EncodeError, Encoded, Target, operand::{s, v}, ops::v_add_f32};
    ///
    /// fn add(result: u32, scalar: u32, vector: u32) -> Result<Encoded, EncodeError> {
    ///     v_add_f32(v(result), s(scalar), v(vector)).encode(Target::GFX1100)
    /// }
    /// assert_eq!(add(0, 1, 2)?.as_words(), [0x0600_0401]);
    /// assert!(add(256, 1, 2).is_err());
    /// # Ok::<(), EncodeError>(())
    /// ```
    #[inline(always)]
    pub const fn encode(&self, target: Target) -> Result<Encoded, EncodeError> {
        known::encode(target, Parts::of(self))
    }
}

/// The part of [`encode!`](crate::encode!) that turns an error into a compile error.
#[track_caller]
pub const fn expect_legal(result: Result<Encoded, EncodeError>) -> Encoded {
    match result {
        Ok(encoded) => encoded,
        Err(error) => panic!("{}", error.message().as_str()),
    }
}
