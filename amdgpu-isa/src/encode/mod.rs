//! From an [`Instruction`] to words, with every legality check.

mod bus;
mod encoded;
mod error;
mod explain;
pub(crate) mod general;
pub(crate) mod image;
mod operand;
mod pair;
pub(crate) mod register;
mod rules;
#[cfg(feature = "alloc")]
mod slice;

pub use encoded::Encoded;
pub(crate) use encoded::MAX_WORDS;
pub use error::{EncodeError, ModifierRule, OperandClasses, OperandRule};
#[cfg(feature = "alloc")]
pub use slice::SliceError;

use crate::{Instruction, Target, fast};

impl Target {
    /// Encodes an instruction. `Ok` means that this target has it, and that it is legal there.
    ///
    /// Unless the instruction insists on a form, it gets the shortest legal one.
    ///
    /// # Errors
    /// The operand or modifier that is at fault, and the rule that it breaks.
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
    // As a call, this would return through memory, and the caller's wide loads would stall on its narrow stores.
    #[inline(always)]
    pub const fn encode(&self, instruction: &Instruction) -> Result<Encoded, EncodeError> {
        match fast::encode::encode(self, instruction).encoded() {
            Some(encoded) => Ok(encoded),
            None => Ok(Encoded::from_pairs(tri!(self.encode_generally(instruction)))),
        }
    }

    #[cold]
    #[inline(never)]
    const fn encode_generally(&self, instruction: &Instruction) -> Result<[u64; 3], EncodeError> {
        Ok(tri!(general::encode(self, instruction)).0.to_pairs())
    }
}

impl Instruction {
    /// Like [`Target::encode`], but inlined: with a constant opcode and target, only shifts, ors and
    /// range checks remain. For instructions that are data, that one is the better choice.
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
        match fast::encode::encode_inline(&target, self) {
            Some(encoded) => Ok(encoded),
            // A copy lets the instruction stay in registers on the way to success.
            None => Ok(Encoded::from_pairs(tri!(self.in_registers().encode_out_of_line(target)))),
        }
    }

    #[cold]
    #[inline(never)]
    const fn encode_out_of_line(self, target: Target) -> Result<[u64; 3], EncodeError> {
        Ok(tri!(target.encode(&self)).to_pairs())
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
