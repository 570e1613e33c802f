//! Wait insertion. Memory accesses finish in their own time, and the code must wait before it
//! touches their registers. The library's facts say which those are, so nothing here names an opcode.

use amdgpu_isa::{
    Counter, Wait,
    facts::{Facts, RegisterSet},
};

/// The accesses in flight, oldest first.
#[derive(Default)]
pub struct Scoreboard(Vec<Access>);

struct Access {
    counter: Counter,
    /// Its results, or the sources that it has yet to read.
    registers: RegisterSet,
    is_reading: bool,
    is_in_order: bool,
}

impl Scoreboard {
    /// Records an instruction, and gives the wait that must come before it.
    pub fn issue(&mut self, facts: &Facts) -> Wait {
        let (reads, writes) = (facts.reads(), facts.writes());
        let wait =
            self.retire(|it| it.registers.intersects(&writes) || !it.is_reading && it.registers.intersects(&reads));

        // A flat load may be served by LDS, and so overtake others.
        let is_flat = facts.counters().contains(Counter::Ds);
        self.0.extend(facts.counters().iter().map(|counter| {
            let is_reading = matches!(counter, Counter::Export | Counter::Translation);
            let registers = if is_reading { reads } else { writes };
            Access { counter, registers, is_reading, is_in_order: counter == Counter::Load && !is_flat }
        }));
        wait
    }

    /// The wait that frees every register, so that no state crosses a label or a branch.
    pub fn drain(&mut self) -> Wait {
        self.retire(|access| !access.registers.is_empty())
    }

    fn retire(&mut self, must_finish: impl Fn(&Access) -> bool) -> Wait {
        let mut wait = Wait::NONE;
        while let Some(last) = self.0.iter().rposition(&must_finish) {
            let Access { counter, is_in_order, .. } = self.0[last];
            // If they finish in order, the younger ones may stay in flight.
            let younger = self.0.split_off(if is_in_order { last + 1 } else { self.0.len() });
            wait = wait.with(counter, younger.iter().filter(|it| it.counter == counter).count() as u32);
            self.0.retain(|it| it.counter != counter);
            self.0.extend(younger);
        }
        wait
    }
}
