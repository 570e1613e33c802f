//! The halves of a dual-issue pair share the register file's ports, so matching operands must be
//! in different banks.

use super::{Checker, Failure, OperandRule, depth};
use crate::{
    instruction::{SECOND_HALF, slot::Content},
    isa::{LinkedShape, RESULT_BANKS, Role, SOURCE_BANKS, WIDE_SOURCE_BANKS, class, rule::*},
    operand::{File, Register},
};

impl Checker<'_> {
    /// The checker's current shape must be that of the second half.
    pub(super) const fn check_banks(&self, first: &LinkedShape) -> Result<(), Failure> {
        let second = self.shape;
        let is_wide = second.has(WIDE_PAIR);
        if let (Some(x), Some(y)) = (self.vector(0), self.vector(SECOND_HALF)) {
            if is_wide && x.overlaps(y) {
                return Err(self.operand_failure(depth::RULES, SECOND_HALF, OperandRule::Overlap));
            } else if !is_wide && x.first().abs_diff(y.first()).is_multiple_of(RESULT_BANKS as u32) {
                return Err(self.operand_failure(depth::RULES, SECOND_HALF, OperandRule::Bank { banks: RESULT_BANKS }));
            }
        }
        if first.has(FREE_BANKS) && second.has(FREE_BANKS) {
            return Ok(());
        }
        each!(port < 3 => {
            if let (Some(x), Some(y)) = (source(first, port), source(second, port)) {
                tri!(self.check_port(x, SECOND_HALF + y, source_banks(is_wide)[port]));
            }
        });
        Ok(())
    }

    const fn check_port(&self, x_slot: usize, y_slot: usize, banks: u8) -> Result<(), Failure> {
        let (Some(x), Some(y)) = (self.banked(x_slot), self.banked(y_slot)) else { return Ok(()) };
        let is_same = self.parts.slots[x_slot].0 == self.parts.slots[y_slot].0;
        if share_a_bank((x.first(), x.count()), (y.first(), y.count()), banks)
            && !(is_same && self.shape.has(SHARED_SOURCE))
        {
            return Err(self.operand_failure(depth::RULES, y_slot, OperandRule::Bank { banks }));
        }
        Ok(())
    }

    /// The VGPRs whose banks an operand occupies. LLVM puts `src_lds_direct` in the bank of v1.
    const fn banked(&self, slot: usize) -> Option<Register> {
        match self.content(slot) {
            Content::Named(named) if named.info().class == class::LDS_DIRECT => Some(Register::new(File::Vgpr, 1, 1)),
            _ => self.vector(slot),
        }
    }
}

/// The index of the operand that is read through `port`. The sources use the ports in order, and an accumulator uses
/// the last port.
const fn source(shape: &LinkedShape, port: usize) -> Option<usize> {
    if port + 1 < shape.places().len() {
        Some(port + 1)
    } else if port == 2 && matches!(shape.places()[0].role, Role::Tied) {
        Some(0)
    } else {
        None
    }
}

/// How many banks each read port has.
#[inline(always)]
pub(crate) const fn source_banks(is_wide_pair: bool) -> [u8; 3] {
    if is_wide_pair { WIDE_SOURCE_BANKS } else { SOURCE_BANKS }
}

/// Whether two operands, each given as `(first register, count)`, share a bank. `banks` must be a power of two.
#[inline(always)]
pub(crate) const fn share_a_bank((x, x_count): (u32, u32), (y, y_count): (u32, u32), banks: u8) -> bool {
    let distance = x.wrapping_sub(y) & (banks as u32 - 1);
    (distance < y_count) | (banks as u32 - distance < x_count)
}
