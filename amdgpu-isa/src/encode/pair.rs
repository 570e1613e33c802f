//! The halves of a dual-issue pair share the register file's ports, so matching operands must be
//! in different banks.

use super::{
    OperandRule,
    general::{Failure, Packer, depth},
};
use crate::{
    instruction::{SECOND_HALF, constant::inline_float, slot::Content},
    isa::{Role, Shape, class, rule::*},
    operand::{File, Register},
};

/// The packer is at the second half.
pub(super) const fn check_banks(packer: &Packer, first: &Shape) -> Result<(), Failure> {
    let second = packer.shape;
    let is_wide = second.has(WIDE_PAIR);
    each!(&(shape, src0) in &[(first, 1), (second, SECOND_HALF + 1)] => {
        if shape.has(INLINE_INTEGERS) && matches!(packer.content(src0), Content::Inline(code) if inline_float(code).is_some()) {
            return Err(packer.operand_failure(depth::RULES, src0, OperandRule::InlineFloat));
        }
    });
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
    if first.has(SKEWED_PORTS) || second.has(SKEWED_PORTS) {
        return match skewed_ports(first, second) {
            Some((x, y)) => check_port(packer, x, y, 4),
            None if second.has(SKEWED_PORTS) && packer.instruction.modifier_bits() == 0 => {
                check_port(packer, 1, SECOND_HALF + 1, 4)
            }
            None => Ok(()),
        };
    }
    each!(port < 3 => {
        if let (Some(x), Some(y)) = (source(first, port), source(second, port)) {
            tri!(check_port(packer, x, SECOND_HALF + y, if port == 2 && !is_wide { 2 } else { 4 }));
        }
    });
    Ok(())
}

const fn check_port(packer: &Packer, x_slot: usize, y_slot: usize, banks: u32) -> Result<(), Failure> {
    let (Some(x), Some(y)) = (banked(packer, x_slot), banked(packer, y_slot)) else { return Ok(()) };
    let is_same = packer.instruction.slots[x_slot].0 == packer.instruction.slots[y_slot].0;
    if share_a_bank(x, y, banks) && !(is_same && packer.shape.has(SHARED_SOURCE)) {
        return Err(packer.operand_failure(depth::RULES, y_slot, OperandRule::Bank { banks: banks as u8 }));
    }
    Ok(())
}

/// The VGPRs whose banks an operand takes. LLVM puts `src_lds_direct` in the bank of v1.
const fn banked(packer: &Packer, slot: usize) -> Option<Register> {
    match packer.content(slot) {
        Content::Named(named) if named.info().class == class::LDS_DIRECT => Some(Register::new(File::Vgpr, 1, 1)),
        _ => packer.vector(slot),
    }
}

/// The only two slots that LLVM compares when a half has `skewed_ports`.
const fn skewed_ports(first: &Shape, second: &Shape) -> Option<(usize, usize)> {
    let other = if first.has(SKEWED_PORTS) { second } else { first };
    some!(source(other, 1));
    Some(if !first.has(SKEWED_PORTS) {
        (2, SECOND_HALF + 1)
    } else if second.places()[1].get().neg.exists() && !second.has(SKEWED_PORTS) {
        (1, SECOND_HALF + 1)
    } else {
        (0, 1)
    })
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
