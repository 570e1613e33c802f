//! Swapping an instruction's first two sources.

use core::fmt;

use super::{Flag, traits};
use crate::{
    encode::general,
    instruction::{Instruction, Parts},
    isa::{Form, Modifier, Opcode, OperandName, rule},
    legality::EncodeError,
    target::Target,
};

/// Why an instruction's sources cannot be swapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CommuteError {
    /// The opcode is not [`Flag::Commutable`] on this target.
    NotCommutable(Opcode),
    /// DPP reads only the first source from another lane.
    Dpp,
    /// It is a dual-issue pair. Each of its [`halves`](Instruction::halves) may commute.
    Pair,
    /// No form can encode the sources in the other order.
    Illegal(EncodeError),
}

impl fmt::Display for CommuteError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotCommutable(opcode) => write!(f, "{opcode} does not commute on this target"),
            Self::Dpp => f.write_str("DPP reads only the first source from another lane, so it does not commute"),
            Self::Pair => f.write_str("a dual-issue pair does not commute; commute one of its halves"),
            Self::Illegal(error) => write!(f, "with its sources swapped, {error}"),
        }
    }
}

impl core::error::Error for CommuteError {}

impl Target {
    /// Returns an equivalent instruction with the first two sources swapped.
    ///
    /// Each source keeps its modifiers. Where order matters the opcode changes too, as from `v_sub_f32` to
    /// `v_subrev_f32`. An instruction that is fixed to the 32-bit form changes to the 64-bit form if necessary.
    /// The result is legal on this target, even if the original was not.
    ///
    /// # Errors
    /// If the opcode does not commute, if the instruction uses DPP or is a dual-issue pair, or if the
    /// swapped instruction cannot be encoded.
    ///
    /// ```
    /// use amdgpu_isa::{Target, operand::{s, v}, ops::{v_sub_f32, v_subrev_f32}};
    ///
    /// let commuted = Target::GFX900.commute(&v_sub_f32(v(0), v(1), s(2)))?;
    /// assert_eq!(commuted, v_subrev_f32(v(0), s(2), v(1)));
    /// # Ok::<(), amdgpu_isa::facts::CommuteError>(())
    /// ```
    pub const fn commute(&self, instruction: &Instruction) -> Result<Instruction, CommuteError> {
        let instruction = &Parts::of(instruction);
        let opcode = instruction.opcode;
        if instruction.partner.is_some() {
            return Err(CommuteError::Pair);
        } else if !traits::entry(self, opcode).1.flags.contains(Flag::Commutable) {
            return Err(CommuteError::NotCommutable(opcode));
        }
        if is_dpp(instruction) {
            return Err(CommuteError::Dpp);
        }
        let Some(swapped) = swap(instruction, traits::reversed(opcode, self.generation())) else {
            return Err(CommuteError::NotCommutable(opcode));
        };
        let longer = Parts { form: Some(Form::E64), ..swapped };
        match general::encode(self, &swapped) {
            Ok((_, (shape, _))) if shape.has(rule::DPP) => Err(CommuteError::Dpp),
            Ok(_) => Ok(swapped.finish()),
            Err(_) if matches!(swapped.form, Some(Form::E32)) && general::encode(self, &longer).is_ok() => {
                Ok(longer.finish())
            }
            Err(error) => Err(CommuteError::Illegal(error)),
        }
    }
}

pub(super) const fn is_dpp(instruction: &Parts) -> bool {
    instruction.modifier(Modifier::DppCtrl).is_some() || instruction.modifier(Modifier::Dpp8).is_some()
}

pub(super) const fn sources(instruction: &Parts) -> Option<[usize; 2]> {
    use OperandName::{Src0, Src1, Ssrc0, Ssrc1};
    Some([some!(position(instruction, [Src0, Ssrc0])), some!(position(instruction, [Src1, Ssrc1]))])
}

pub(super) const fn swap(instruction: &Parts, opcode: Opcode) -> Option<Parts> {
    let [first, second] = some!(sources(instruction));
    let mut swapped = Parts { form: instruction.form, fault: instruction.fault, ..Parts::new(opcode) };
    each!(index < instruction.operand_count() => {
        let from = if index == first || index == second { first + second - index } else { index };
        if let Some(operand) = instruction.operand(from) {
            swapped = swapped.with_operand(index, operand);
        }
    });
    each!(&modifier in Modifier::ALL => {
        let (Some(value), true) = (instruction.modifier(modifier), instruction.modifier_bits() & modifier.mask() != 0)
        else {
            continue;
        };
        match modifier {
            Modifier::Src0Sel => swapped.set_modifier(Modifier::Src1Sel, value),
            Modifier::Src1Sel => swapped.set_modifier(Modifier::Src0Sel, value),
            // These modifiers have one bit for each source, so swap bits 0 and 1.
            Modifier::OpSel | Modifier::OpSelHi | Modifier::NegLo | Modifier::NegHi => {
                swapped.set_modifier(modifier, value & !3 | (value & 1) << 1 | value >> 1 & 1)
            }
            _ => swapped.set_modifier(modifier, value),
        };
    });
    Some(swapped)
}

const fn position(instruction: &Parts, names: [OperandName; 2]) -> Option<usize> {
    each!(index, parameter in instruction.opcode.interface().parameters => {
        if parameter.name as u8 == names[0] as u8 || parameter.name as u8 == names[1] as u8 {
            return Some(index);
        }
    });
    None
}
