#![doc = include_str!("../../README.md")]
#![cfg_attr(not(test), no_std)]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

#[cfg(feature = "alloc")]
extern crate alloc;

#[macro_use]
mod macros;

mod abi;
#[cfg(feature = "alloc")]
mod assembler;
#[cfg(feature = "code-object")]
pub mod code_object;
mod decode;
mod encode;
pub mod facts;
mod fast;
mod instruction;
mod isa;
mod message;
pub mod operand;
pub mod ops;
mod packed;
pub mod raw;
pub mod symbol;
mod target;
#[cfg(feature = "text")]
pub mod text;
mod wait;

#[cfg(feature = "alloc")]
pub use assembler::{AssembleError, Assembler, Code, Item, Label};
pub use decode::{DecodeError, Instructions};
#[cfg(feature = "alloc")]
pub use encode::SliceError;
pub use encode::{EncodeError, Encoded, ModifierRule, OperandClasses, OperandRule};
pub use instruction::Instruction;
pub use isa::{Counter, Feature, Form, Generation, Modifier, Opcode, OperandName};
pub use operand::Operand;
pub use target::{Chip, Target, TargetError, WaveSize};
#[cfg(feature = "text")]
pub use text::ParseError;
pub use wait::Wait;

#[doc(hidden)]
pub use encode::expect_legal as __expect_legal;
