//! Translates waits. Each generation assigns the kinds of operation to hardware counters differently.

use super::Source;
use crate::{
    isa::Counter,
    operand::Value,
    target::Target,
    wait::{WAITERS, Wait, Waiter},
};

/// The wait that replaces the instruction on `to`. Returns `None` if the generation is the same, if the instruction is
/// not a counter wait, or if a register adds to its count.
pub(super) fn portable(source: &Source, to: Target) -> Option<Wait> {
    let (from, instruction) = (source.target, &source.instruction);
    if from.generation() == to.generation() {
        return None;
    }
    let waiter = waiters(from).iter().find(|waiter| waiter.opcode == instruction.opcode())?;
    if waiter
        .register
        .is_some_and(|register| instruction.operand(0).map(|it| it.value()) != Some(Value::Named(register)))
    {
        return None;
    }
    let bits = match instruction.operands().next_back()?.value() {
        Value::Packed(packed) => packed.bits_for(from)?,
        Value::Int(number) => number as u32,
        _ => return None,
    };
    let mut wait = Wait::NONE;
    for (field, counters) in waiter.fields {
        let count = field.of(bits);
        // A field with all bits set means no wait.
        if count != field.room() as u32 {
            // A count above 0 may rely on the order of all operations that share the counter. If `to` counts them
            // separately, that order is lost, so wait for all of them.
            let count = if are_counted_together(counters, to) { count } else { 0 };
            wait = counters.iter().fold(wait, |wait, &counter| wait.with(counter, count));
        }
    }
    Some(wait)
}

fn waiters(target: Target) -> &'static [Waiter] {
    WAITERS[target.generation() as usize]
}

fn are_counted_together(counters: &[Counter], target: Target) -> bool {
    let present = || counters.iter().filter(|&&counter| target.has_counter(counter));
    let mut fields = waiters(target).iter().flat_map(|waiter| waiter.fields);
    fields.any(|(_, together)| present().all(|counter| together.contains(counter)))
}
