//! Decoding and building the instructions that wait for hardware counters.

use alloc::vec::Vec;

use super::rules::{CounterId, MAX_COUNTERS, Tables, WaitField, Waiter};
use crate::{
    instruction::Instruction,
    operand::{Value, int, named},
    target::Target,
};

/// A wait: for each hardware counter, the highest count that may remain afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Limits([u8; MAX_COUNTERS]);

const NO_LIMIT: u8 = u8::MAX;

impl Limits {
    pub const NONE: Self = Self([NO_LIMIT; MAX_COUNTERS]);

    pub fn all_zero(tables: &Tables) -> Self {
        (0..tables.counters.len()).fold(Self::NONE, |limits, counter| limits.with(counter as CounterId, 0))
    }

    /// Adds a limit for one counter. If the counter already has one, the lower is kept.
    #[inline]
    pub fn with(self, counter: CounterId, count: u8) -> Self {
        self.and(Self(core::array::from_fn(|index| if index as CounterId == counter { count } else { NO_LIMIT })))
    }

    pub const fn packed(self) -> u128 {
        u128::from_le_bytes(self.0)
    }

    #[inline]
    pub fn and(self, other: Self) -> Self {
        Self(core::array::from_fn(|counter| self.0[counter].min(other.0[counter])))
    }

    pub fn get(&self, counter: CounterId) -> Option<u8> {
        Some(self.0[usize::from(counter)]).filter(|&count| count != NO_LIMIT)
    }

    pub fn iter(&self) -> impl Iterator<Item = (CounterId, u8)> {
        let mut left = !self.packed();
        core::iter::from_fn(move || {
            let counter = (left != 0).then(|| left.trailing_zeros() / 8)?;
            left &= !(0xff << (8 * counter));
            Some((counter as CounterId, self.0[counter as usize]))
        })
    }

    /// Whether this wait is at least as strict as `other` on every counter.
    pub fn satisfies(&self, other: &Self) -> bool {
        self.and(*other) == *self
    }

    fn take(&mut self, counter: CounterId) -> Option<u8> {
        let count = self.get(counter);
        self.0[usize::from(counter)] = NO_LIMIT;
        count
    }
}

/// Returns the bits of an instruction's first immediate.
pub(super) fn immediate(target: Target, instruction: &Instruction) -> Option<u32> {
    (0..instruction.operand_count()).find_map(|index| match instruction.operand(index)?.value() {
        Value::Int(number) => Some(number as u32 & 0xffff),
        Value::Packed(packed) => packed.bits_for(target),
        _ => None,
    })
}

impl WaitField {
    fn read(&self, bits: u32) -> u8 {
        let pieces = self.pieces.iter().rev();
        pieces.fold(0, |value, &(low, width)| value << width | bits >> low & ((1 << width) - 1)) as u8
    }

    fn spread(&self, count: u8) -> u32 {
        let (mut bits, mut left) = (0, u32::from(count));
        for &(low, width) in self.pieces {
            bits |= (left & ((1 << width) - 1)) << low;
            left >>= width;
        }
        bits
    }
}

impl Waiter {
    /// Finds the entry for a wait instruction. Returns `None` if the instruction takes its count from a register.
    fn of(tables: &Tables, instruction: &Instruction) -> Option<&'static Self> {
        let waiter = *tables.waiters.iter().find(|waiter| waiter.opcode == instruction.opcode())?;
        let first = instruction.operand(0)?.value();
        waiter.register.is_none_or(|register| first == Value::Named(register)).then_some(waiter)
    }

    fn fields(&self, target: Target) -> impl Iterator<Item = &'static WaitField> {
        self.fields.iter().filter(move |field| field.requires.is_met_by(target))
    }

    fn counts(&self, counter: CounterId) -> bool {
        self.fields.iter().any(|field| field.counter == counter)
    }

    /// Builds a wait for the counters in `wanted` that this opcode supports, and removes them from `wanted`.
    fn take(&self, target: Target, wanted: &mut Limits) -> Option<Instruction> {
        let used = self.fields(target).filter(|field| wanted.get(field.counter).is_some()).count();
        if used == 0 || used < self.fields.len() && !self.may_leave_out {
            return None;
        }
        // A field of all ones means no wait.
        let bits = self.fields(target).map(|field| field.spread(wanted.take(field.counter).unwrap_or(NO_LIMIT)));
        let immediate = int(bits.sum::<u32>().into());
        let instruction = Instruction::new(self.opcode);
        Some(match self.register {
            Some(register) => instruction.with_operand(0, named(register)).with_operand(1, immediate),
            None => instruction.with_operand(0, immediate),
        })
    }
}

/// Returns the wait that an instruction performs through its immediate or its modifiers.
pub(super) fn limits(target: Target, instruction: &Instruction) -> Limits {
    let tables = Tables::of(target);
    if let Some((waiter, bits)) = Waiter::of(tables, instruction).zip(immediate(target, instruction)) {
        return waiter.fields(target).fold(Limits::NONE, |limits, field| limits.with(field.counter, field.read(bits)));
    }
    let counts = tables.wait_modifiers.iter().filter_map(|&(it, counter)| Some((counter, instruction.modifier(it)?)));
    counts.fold(Limits::NONE, |limits, (counter, count)| limits.with(counter, count as u8))
}

/// Returns the fewest instructions that perform the wait.
pub(super) fn instructions(target: Target, mut wanted: Limits) -> Vec<Instruction> {
    Tables::of(target).waiters.iter().filter_map(|waiter| waiter.take(target, &mut wanted)).collect()
}

/// Returns one instruction that replaces `wait` and also covers some of `wanted`. Removes that part from `wanted`.
pub(super) fn merge(target: Target, wait: &Instruction, wanted: &mut Limits) -> Option<Instruction> {
    let tables = Tables::of(target);
    Waiter::of(tables, wait)?;
    let present = limits(target, wait);
    let waiter = tables.waiters.iter().find(|waiter| {
        present.iter().all(|(counter, _)| waiter.counts(counter))
            && wanted.iter().any(|(counter, _)| waiter.counts(counter))
            && waiter.take(target, &mut present.and(*wanted)).is_some()
    })?;
    *wanted = wanted.and(present);
    waiter.take(target, wanted)
}

/// Tightens an instruction's own wait modifiers to cover some of `wanted`, and removes that part from `wanted`. Returns
/// `None` if no modifier changed.
pub(super) fn embed(target: Target, instruction: &Instruction, wanted: &mut Limits) -> Option<Instruction> {
    let mut changed = *instruction;
    for &(modifier, counter) in Tables::of(target).wait_modifiers {
        let Some((present, count)) = changed.modifier(modifier).zip(wanted.get(counter)) else { continue };
        let stricter = changed.with_modifier(modifier, present.min(count.into()));
        if stricter != changed && target.encode(&stricter).is_ok() {
            wanted.take(counter);
            changed = stricter;
        }
    }
    (changed != *instruction).then_some(changed)
}
