//! What instructions do: their operands' roles, the registers that they touch, and how they may be moved.
//!
//! | Question | Ask |
//! |---|---|
//! | What are the properties of this opcode in this form? | [`Target::form_facts`] |
//! | What does this instruction read and write? | [`Target::facts`] |
//! | Can its sources be swapped? | [`Target::commute`] |
//! | What does the chip allow? | [`Target::register_count`], [`Target::offset_range`], [`Target::is_inline_constant`] |
//!
//! All of it is `const`, and none of it allocates.

#[cfg(feature = "backend")]
mod allocation;
mod commute;
mod form;
mod instruction;
mod layout;
mod limits;
mod operand;
mod registers;
mod sets;
mod traits;

pub use commute::CommuteError;
pub use form::FormFacts;
pub use instruction::Facts;
pub use layout::{BitField, FieldUse};
pub use limits::ImmediateRange;
pub use operand::{OperandFacts, Role, ValueType};
pub use registers::{Location, Locations, RegisterSet, Uncertainty};
pub use sets::{CounterSet, FeatureSet, FlagSet, Members};
pub use traits::{Flag, Unit};

#[cfg(doc)]
use crate::target::Target;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/facts.md")]
struct Manual;
