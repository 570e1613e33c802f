//! Encode, decode, print and parse AMD GPU instructions, from GFX6 to GFX12.5 and CDNA 4.
//!
//! An [`Instruction`] is an [`Opcode`] with operands and modifiers, independent of any chip's encoding. A
//! [`Target`] converts it to and from machine code or assembly text, and checks that it is legal on that
//! chip. The crate is `no_std`, has no `unsafe`, and encodes and decodes in `const fn`s. Its results are
//! checked against LLVM 22; none of its output has run on a GPU.
//!
//! ```
//! use amdgpu_isa::{Encoded, Target, encode, operand::{s, v}, ops::v_add_f32};
//!
//! // Inside `encode!`, an illegal instruction is a compile error.
//! const ADD: Encoded = encode!(Target::GFX1100, v_add_f32(v(0), s(1), v(2)));
//! assert_eq!(ADD.as_words(), [0x0600_0401]);
//!
//! // Decode it, change an operand, and encode it for another chip on which it means the same.
//! let (add, _size) = Target::GFX1100.decode(&[0x01, 0x04, 0x00, 0x06])?;
//! let (add, older) = (add.with_operand(0, v(7)), "gfx900".parse::<Target>()?);
//! assert_eq!(older.encode(&add)?.as_words(), [0x020e_0401]);
//! assert_eq!(older.display(&add).to_string(), "v_add_f32_e32 v7, s1, v2");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Where to start
//!
//! | To | Use |
//! |---|---|
//! | Pick a chip and a wave size | [`Target`]: a constant, or a name parsed at run time |
//! | Write an instruction | A builder from [`ops`], operands from [`operand`], and [`Instruction`]'s methods for modifiers |
//! | Encode it | [`encode!`] at compile time, [`Instruction::encode`] for a known opcode, [`Target::encode`] for any |
//! | Decode | [`Target::decode`], [`Target::instructions`] |
//! | Change it | [`Instruction::with_operand`], [`Instruction::map_registers`], [`Instruction::in_any_form`], [`Target::commute`] |
//! | Move it to another chip and keep its meaning | [`Target::translate`] |
//! | Learn what it reads, writes and does | [`facts`] |
//! | Wait for memory on any generation | [`Wait`] |
#![cfg_attr(feature = "text", doc = "| Print and parse assembly | [`Target::display`], [`Target::parse`] |")]
#![cfg_attr(
    feature = "alloc",
    doc = "| Encode many, with labels and branches | [`Target::encode_slice`], [`Assembler`] |"
)]
#![cfg_attr(feature = "alloc", doc = "| Find or insert missing waits and nops | [`sequence`], [`Assembler::mend`] |")]
#![cfg_attr(feature = "backend", doc = "| Emit code with virtual registers, and legalize it | [`backend`] |")]
#![cfg_attr(feature = "code-object", doc = "| Write a file that ROCm loads | [`code_object`] |")]
//! | Set bit fields, with no checks | [`raw`] |
//!
//! The repository's `examples/backend` is a small compiler, `examples/kernels` builds four kernels, and
//! `amdgpu-isa-files/examples/patcher` edits code objects and moves code to another chip. Its
//! `docs/glossary.md` defines the terms that are particular to this project, such as *form* and *mend*.
//!
//! # Cargo features
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `gfx6`, `gfx7`, `gfx8`, `gfx9`, `gfx90a`, `gfx940`, `gfx10`, `gfx11`, `gfx1170`, `gfx12`, `gfx1250` | All, as `all-generations` | The chips of one [`Generation`]. `gfx11` enables `gfx1170`. |
//! | `text` | Yes | Printing and parsing, with no allocation |
//! | `alloc` | Yes | `Assembler`, `sequence`, and encoding into a `Vec` |
//! | `code-object` | No | `code_object`, which writes HSA code objects |
//! | `backend` | No | `backend`: virtual registers, legalizing and portable idioms. It enables `code-object`. |
//!
//! # What a release may change
//!
//! Support for a new chip adds constants, builders and variants, and removes none. The order of an enum's
//! variants and their discriminants may change, so store names and not numbers. `Debug` output and
//! the wording of errors may change too.

#![cfg_attr(not(test), no_std)]
#![forbid(unsafe_code)]
#![warn(missing_debug_implementations, missing_docs, unnameable_types)]

#[cfg(feature = "alloc")]
extern crate alloc;

#[macro_use]
mod macros;

pub mod abi;
#[cfg(feature = "alloc")]
mod assembler;
#[cfg(feature = "backend")]
pub mod backend;
#[cfg(feature = "code-object")]
pub mod code_object;
mod decode;
mod encode;
pub mod facts;
#[cfg(feature = "alloc")]
mod idiom;
mod instruction;
mod isa;
mod legality;
mod message;
pub mod operand;
pub mod ops;
#[cfg(feature = "alloc")]
pub mod sequence;
mod target;
#[cfg(test)]
mod tests;
#[cfg(feature = "text")]
pub mod text;
pub mod translate;
mod wait;

#[cfg(feature = "alloc")]
pub use assembler::{AssembleError, Assembler, Code, CodeItem, Label};
pub use decode::{DecodeError, Instructions};
pub use encode::Encoded;
#[cfg(feature = "alloc")]
pub use encode::SliceError;
pub use instruction::Instruction;
pub use isa::{Chip, Counter, Feature, Form, Generation, Modifier, Opcode, OperandName, WaveSize, raw, symbol};
pub use legality::{EncodeError, ModifierRule, OperandClasses, OperandRule, PartName};
pub use operand::Operand;
pub use target::{Target, TargetError};
#[cfg(feature = "text")]
pub use text::ParseError;
pub use wait::Wait;

#[doc(hidden)]
pub use encode::expect_legal as __expect_legal;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
