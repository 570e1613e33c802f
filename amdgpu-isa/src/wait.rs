//! Waits that mean the same on every generation.

use core::fmt;

use crate::{Counter, Target, isa::COUNTERS};

impl Counter {
    /// Its name, as in `load`.
    pub const fn name(self) -> &'static str {
        COUNTERS[self as usize].0
    }
}

impl fmt::Display for Counter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Target {
    /// Whether it counts that kind of work, alone or together with others.
    pub const fn has_counter(self, counter: Counter) -> bool {
        COUNTERS[counter as usize].1 & self.generation().bit() != 0
    }
}
