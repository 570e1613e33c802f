//! Tracks the addresses that code computes from the program counter, for far jumps and calls.

use alloc::vec::Vec;

use super::{
    access::{Slots, flag},
    program::{Program, StepId},
    rules::group,
};
use crate::{instruction::Instruction, operand::Value};

/// The most instructions that the computation of an address may span and still be recognized.
pub(super) const REACH: StepId = 16;

/// What is known of one SGPR.
#[derive(Clone, Copy, PartialEq)]
enum Known {
    Number(i64),
    /// The low word of an address: the code offset that the program counter had, and the sum added to it since.
    Low(i64, i64),
    High,
}

/// Returns the code offset that a jump or a call through a register leads to, if the steps from `start` determine it. A
/// distance of 0 counts as unknown, because a linker has yet to fill it in.
pub(super) fn destination(program: &Program, start: StepId, jump: StepId) -> Option<i64> {
    let mut known = Vec::new();
    (start..jump).for_each(|step| evaluate(program, step, &mut known));
    let address = program.accesses(jump).iter().find(|access| access.is(flag::READ))?.slots;
    match (value_in(&known, address.first)?, value_in(&known, address.first + 1)?) {
        (Known::Low(base, distance), Known::High) if distance != 0 => base.checked_add(distance),
        _ => None,
    }
}

fn value_in(known: &[(u16, Known)], slot: u16) -> Option<Known> {
    known.iter().find(|entry| entry.0 == slot).map(|entry| entry.1)
}

fn evaluate(program: &Program, step: StepId, known: &mut Vec<(u16, Known)>) {
    let written = || program.accesses(step).iter().filter(|access| access.is(flag::WRITE)).map(|access| access.slots);
    let result = program.instruction(step).and_then(|instruction| result(program, step, &instruction, known));
    known.retain(|&(slot, _)| !written().any(|slots| slots.overlaps(Slots::new(slot, 1))));
    if let Some((result, slots)) = result.zip(written().next()) {
        known.push((slots.first, result));
        if slots.len() == 2 && matches!(result, Known::Low(..)) {
            known.push((slots.first + 1, Known::High));
        }
    }
}

fn result(program: &Program, step: StepId, instruction: &Instruction, known: &[(u16, Known)]) -> Option<Known> {
    let source = |index| match instruction.operand(index)?.value() {
        Value::Int(number) => Some(Known::Number(number)),
        Value::Literal(word) => Some(Known::Number(word.cast_signed().into())),
        Value::Literal64(bits) | Value::Bits(bits) => Some(Known::Number(bits.cast_signed())),
        Value::Register(register) => value_in(known, program.model.layout.numbered(register).1.first),
        Value::Named(register) => value_in(known, program.model.layout.stored(register)?.1.first),
        _ => None,
    };
    let class = program.class(step);
    if class.is(group::READS_PC) {
        return Some(Known::Low(program.step(step).end() as i64, 0));
    }
    if class.is(group::ALIGNS_ADDRESS) {
        return source(0).filter(|it| matches!(it, Known::Low(..)) && source(1) == Some(Known::Number(0)));
    }
    if class.is(group::EXTENDS_ADDRESS) && (source(1) == Some(Known::High) || source(2) == Some(Known::High)) {
        return Some(Known::High);
    }
    // The carry-in can be ignored: it only sets bit 0 of the address, which a jump ignores.
    let adds = class.is(group::ADDS) || class.is(group::ADDS_WITH_CARRY) && matches!(source(1), Some(Known::Low(..)));
    let sign = if adds { 1 } else { class.is(group::SUBTRACTS).then_some(-1)? };
    let add = |first: i64, second: i64| first.checked_add(second.checked_mul(sign)?);
    match (source(1)?, source(2)?) {
        (Known::Number(first), Known::Number(second)) => add(first, second).map(Known::Number),
        (Known::Low(base, distance), Known::Number(more)) => Some(Known::Low(base, add(distance, more)?)),
        (Known::Number(more), Known::Low(base, distance)) if sign == 1 => Some(Known::Low(base, add(distance, more)?)),
        _ => None,
    }
}

/// Returns the steps that follow a read of the program counter, up to the last that adds to the value read.
pub(super) fn additions(program: &Program, read: StepId, end: StepId) -> core::ops::Range<StepId> {
    let address = program.accesses(read).first().map_or(Slots::NONE, |access| access.slots);
    let mut last = read;
    for step in read + 1..end.min(read + REACH) {
        let class = program.class(step);
        let uses_address = program.accesses(step).iter().any(|access| access.slots.overlaps(address));
        let is_arithmetic = class.is(group::ADDS) || class.is(group::SUBTRACTS) || class.is(group::EXTENDS_ADDRESS);
        match (uses_address, is_arithmetic) {
            (true, true) => last = step,
            (true, false) => break,
            (false, _) => {}
        }
    }
    read + 1..last + 1
}

/// Returns the steps that add a constant to the program counter, or to the low word of a copy of it.
pub(super) fn distances<'p>(program: &'p Program) -> impl Iterator<Item = StepId> + 'p {
    let end = program.len as StepId;
    // A distance of 0 is skipped, because a linker has yet to fill it in.
    let is_constant = |value| match value {
        Value::Int(0) | Value::Literal(0) | Value::Literal64(0) => false,
        other => matches!(other, Value::Int(_) | Value::Literal(_) | Value::Literal64(_) | Value::Bits(_)),
    };
    let has_constant =
        move |step| program.instruction(step).is_some_and(|it| it.operands().any(|it| is_constant(it.value())));
    let first_written =
        |step| program.accesses(step).iter().find(|access| access.is(flag::WRITE)).map(|access| access.slots.first);
    let is_sum = move |read, step| {
        let class = program.class(step);
        let carries_into_low_word = class.is(group::ADDS_WITH_CARRY) && first_written(step) == first_written(read);
        class.is(group::ADDS) || class.is(group::SUBTRACTS) || carries_into_low_word
    };
    let reads = (0..end).filter(|&step| program.class(step).is(group::READS_PC));
    let sums = reads.flat_map(move |read| additions(program, read, end).filter(move |&step| is_sum(read, step)));
    let is_jump = |step| {
        program.class(step).is(group::BRANCH)
            && program.instruction(step).is_some_and(|it| it.branch_offset().is_none())
    };
    sums.chain((0..end).filter(move |&step| is_jump(step))).filter(move |&step| has_constant(step))
}
