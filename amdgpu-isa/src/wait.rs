//! Waits that mean the same on every generation.

use core::fmt;

use crate::{
    facts::CounterSet,
    instruction::Instruction,
    isa::{COUNTERS, Counter, Field, Generation, NamedRegister, Opcode},
    operand::{
        Operand, Value, int, named,
        packed::{Dialect, Packed, spread},
    },
    target::Target,
};

generated!("waits.rs");

/// A wait, given as the number of operations of each [`Counter`] that may still be outstanding after it.
///
/// Where a generation uses one hardware counter for several kinds of operation, waiting for one kind
/// waits for the others too. A count above 0 tells you which operations have finished only if everything
/// on that hardware counter completes in order. Scalar loads and flat accesses do not.
///
/// ```
/// use amdgpu_isa::{Counter, Target};
///
/// let wait = Counter::Load.at_most(2).and(Counter::Km);
/// let text = |target: Target| target.wait(wait).map(|it| target.display(&it).to_string()).collect::<Vec<_>>();
/// assert_eq!(text(Target::GFX900), ["s_waitcnt vmcnt(2) lgkmcnt(0)"]);
/// assert_eq!(text(Target::GFX1200), ["s_wait_kmcnt 0x0", "s_wait_loadcnt 0x2"]);
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[must_use]
pub struct Wait([Option<u32>; COUNTERS.len()]);

impl Wait {
    /// Waits for nothing.
    pub const NONE: Self = Self([None; COUNTERS.len()]);
    /// Waits until every kind of work has finished.
    pub const ALL: Self = Self([Some(0); COUNTERS.len()]);

    /// Also waits until at most `count` operations of `counter` are outstanding. If it already waits for
    /// that counter, the lower count is kept.
    pub const fn with(mut self, counter: Counter, count: u32) -> Self {
        if !matches!(self.count(counter), Some(stricter) if stricter < count) {
            self.0[counter as usize] = Some(count);
        }
        self
    }

    /// Combines two waits into one that satisfies both.
    pub fn and(self, other: impl Into<Self>) -> Self {
        other.into().counts().fold(self, |wait, (counter, count)| wait.with(counter, count))
    }

    /// How many operations of `counter` may stay outstanding, or `None` if it does not wait for that counter.
    pub const fn count(self, counter: Counter) -> Option<u32> {
        self.0[counter as usize]
    }

    fn counts(self) -> impl Iterator<Item = (Counter, u32)> {
        Counter::ALL.iter().filter_map(move |&counter| Some((counter, self.count(counter)?)))
    }

    /// Removes the counters that `waiter` handles from this wait, and returns the instruction that waits for them.
    fn take(&mut self, waiter: &Waiter, generation: Generation) -> Option<Instruction> {
        let count = |counters: &[Counter]| counters.iter().filter_map(|&counter| self.count(counter)).min();
        let wanted = waiter.fields.iter().filter(|(_, counters)| count(counters).is_some()).count();
        if wanted < if waiter.may_leave_out { 1 } else { waiter.fields.len() } {
            return None;
        }
        let bits = waiter.fields.iter().fold(0, |bits, (field, counters)| {
            // A field with all bits set means no wait.
            let ones = field.room() as u32;
            bits | spread(field, count(counters).map_or(ones, |count| count.min(ones - 1)))
        });
        for &counter in waiter.fields.iter().flat_map(|(_, counters)| *counters) {
            self.0[counter as usize] = None;
        }
        Some(waiter.instruction(bits, generation))
    }
}

impl Default for Wait {
    fn default() -> Self {
        Self::NONE
    }
}

/// Waits until all work of that kind has finished.
impl From<Counter> for Wait {
    fn from(counter: Counter) -> Self {
        counter.at_most(0)
    }
}

/// Waits until all work of those kinds has finished, such as an instruction's
/// [`counters`](crate::facts::Facts::counters).
impl From<CounterSet> for Wait {
    fn from(counters: CounterSet) -> Self {
        counters.iter().collect()
    }
}

impl<Part: Into<Self>> FromIterator<Part> for Wait {
    fn from_iter<Parts: IntoIterator<Item = Part>>(parts: Parts) -> Self {
        parts.into_iter().fold(Self::NONE, Self::and)
    }
}

impl fmt::Debug for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.counts()).finish()
    }
}

/// Describes one of a generation's wait instructions, such as `s_waitcnt`.
pub(crate) struct Waiter {
    pub opcode: Opcode,
    pub register: Option<NamedRegister>,
    may_leave_out: bool,
    /// Each hardware counter's field in the immediate, and the kinds of operation that it counts.
    pub fields: &'static [(Field, &'static [Counter])],
}

impl Waiter {
    fn instruction(&self, bits: u32, generation: Generation) -> Instruction {
        let mut instruction = Instruction::new(self.opcode);
        let last = instruction.operand_count() - 1;
        if let Some(register) = self.register {
            instruction = instruction.with_operand(0, named(register));
        }
        let syntax = self.opcode.interface().parameters[last].syntax;
        let packed = Operand::new(Value::Packed(Packed { syntax, dialect: Dialect::of(generation), bits }));
        instruction.with_operand(last, if syntax.get().has_dialects() { packed } else { int(bits.into()).any() })
    }
}

impl Counter {
    /// Its name, as in `load`.
    pub const fn name(self) -> &'static str {
        COUNTERS[self as usize].0
    }

    /// A wait until at most `count` operations of this counter are outstanding.
    pub const fn at_most(self, count: u32) -> Wait {
        Wait::NONE.with(self, count)
    }
}

impl fmt::Display for Counter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Target {
    /// The instructions that perform the wait on this target.
    ///
    /// A counter that the target lacks needs no instruction. A count that is too large for the hardware
    /// counter is lowered to the largest value that still causes a wait.
    pub fn wait(self, wait: impl Into<Wait>) -> impl Iterator<Item = Instruction> + Clone {
        let (mut rest, generation) = (wait.into(), self.generation());
        WAITERS[generation as usize].iter().filter_map(move |waiter| rest.take(waiter, generation))
    }

    /// Whether the target counts that kind of operation, in a hardware counter of its own or in a shared one.
    pub const fn has_counter(self, counter: Counter) -> bool {
        COUNTERS[counter as usize].1 & self.generation().bit() != 0
    }
}
