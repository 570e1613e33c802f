//! The halves of a dual-issue pair share the register file's ports, so matching operands must be
//! in different banks.

use super::{
    OperandRule,
    general::{Failure, Packer, depth},
};
use crate::{
    instruction::SECOND_HALF,
    isa::{Role, Shape, rule::*},
    operand::Register,
};

/// The packer is at the second half.
pub(super) const fn check_banks(packer: &Packer, first: &Shape) -> Result<(), Failure> {
    let second = packer.shape;
    let is_wide = second.has(WIDE_PAIR);
    if let (Some(x), Some(y)) = (packer.vector(0), packer.vector(SECOND_HALF)) {
        if is_wide && x.overlaps(y) {
            return Err(packer.operand_failure(depth::RULES, SECOND_HALF, OperandRule::Overlap));
        } else if !is_wide && x.first() % 2 == y.first() % 2 {
            return Err(packer.operand_failure(depth::RULES, SECOND_HALF, OperandRule::Bank { banks: 2 }));
        }
    }
    if first.has(FREE_BANKS) && second.has(FREE_BANKS) {
        return Ok(());
    }
    each!(port < 3 => {
        let banks = if port == 2 && !is_wide { 2 } else { 4 };
        if let (Some(x_slot), Some(y_slot)) = (source(first, port), source(second, port))
            && let (Some(x), Some(y)) = (packer.vector(x_slot), packer.vector(SECOND_HALF + y_slot))
            && share_a_bank(x, y, banks)
            && !(second.has(SHARED_SOURCE) && x.first() == y.first() && x.count() == y.count())
        {
            return Err(packer.operand_failure(depth::RULES, SECOND_HALF + y_slot, OperandRule::Bank { banks: banks as u8 }));
        }
    });
    Ok(())
}

/// The operand that is read through a port: the sources in order, and then an accumulator.
const fn source(shape: &Shape, port: usize) -> Option<usize> {
    if port + 1 < shape.places().len() {
        Some(port + 1)
    } else if port == 2 && matches!(shape.places()[0].get().role, Role::Tied) {
        Some(0)
    } else {
        None
    }
}

const fn share_a_bank(x: Register, y: Register, banks: u32) -> bool {
    let distance = (x.first() + banks - y.first() % banks) % banks;
    distance < y.count() || banks - distance < x.count()
}
