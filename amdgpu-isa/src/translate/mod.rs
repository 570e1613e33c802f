//! Moving an instruction from one target to another without changing what it does.
//!
//! Most instructions behave the same on every target that can encode them, but not all: `s_waitcnt vmcnt(0)` stops
//! covering stores at GFX10, and gfx942 and gfx950 have different 8-bit floats. [`Target::encode`] does not know which
//! target an instruction was written for. [`Target::translate`] does.
//!
//! ```
//! use amdgpu_isa::{Target, WaveSize};
//!
//! let (from, to) = (Target::GFX900, Target::GFX1030.with_wave_size(WaveSize::Wave64)?);
//! let wait = from.translate(&from.parse("s_waitcnt vmcnt(0)")?, to)?;
//! let text: Vec<_> = wait.into_iter().map(|it| to.display(&it).to_string()).collect();
//! assert_eq!(text, ["s_waitcnt vmcnt(0)", "s_waitcnt_vscnt null, 0x0"]);
//!
//! let convert = Target::GFX942.parse("v_cvt_f32_fp8 v0, v1")?;
//! let error = Target::GFX942.translate(&convert, Target::GFX950).unwrap_err();
//! assert!(error.to_string().contains("biases of 8 and 16"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Translation works on one instruction at a time. It therefore does not adjust branch offsets, or add the waits and
//! no-ops that the new target's hazards need. Nor does it convert values in registers and memory, such as buffer and
//! image descriptors, whose layouts differ between targets.

mod equivalents;
mod error;
mod meanings;
mod waits;

use core::{array, fmt, iter};

pub use error::TranslateError;

use crate::{
    encode::MAX_WORDS,
    facts::{Facts, Location, RegisterSet},
    instruction::Instruction,
    isa::{Counter, OperandName},
    operand::{Half, NamedRegister, Register, Value},
    target::Target,
};

// With an overlay, the tables may not use all of these items.
#[allow(dead_code, unused_imports, clippy::all)]
mod generated {
    use super::{equivalents::*, meanings::*};
    use crate::isa::{Feature, Form, Generation, Modifier, Opcode, OperandName};

    generated!("meanings.rs");
}

/// Enough for one wait for each counter, or for the two halves of a pair.
const CAPACITY: usize = Counter::ALL.len() + 2;

/// The sequence of instructions that replaces one instruction on another target.
///
/// It usually has one instruction. A wait may become several or none, a dual-issue pair two, and a hint none.
#[derive(Clone, Copy)]
#[must_use]
pub struct Translation {
    instructions: [Instruction; CAPACITY],
    len: usize,
}

impl Translation {
    /// Collects `instructions`. `original` serves only to initialize the unused elements of the array.
    fn new(original: &Instruction, instructions: impl IntoIterator<Item = Instruction>) -> Self {
        let mut translation = Self { instructions: [*original; CAPACITY], len: 0 };
        for instruction in instructions {
            translation.instructions[translation.len] = instruction;
            translation.len += 1;
        }
        translation
    }

    /// The instructions.
    pub fn as_slice(&self) -> &[Instruction] {
        &self.instructions[..self.len]
    }
}

impl IntoIterator for Translation {
    type Item = Instruction;
    type IntoIter = IntoIter;

    fn into_iter(self) -> IntoIter {
        IntoIter(self.instructions.into_iter().take(self.len))
    }
}

impl PartialEq for Translation {
    fn eq(&self, other: &Self) -> bool {
        self.as_slice() == other.as_slice()
    }
}

impl Eq for Translation {}

impl fmt::Debug for Translation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_slice().fmt(f)
    }
}

/// The iterator over a [`Translation`].
#[derive(Clone, Debug)]
#[must_use]
pub struct IntoIter(iter::Take<array::IntoIter<Instruction, CAPACITY>>);

impl Iterator for IntoIter {
    type Item = Instruction;

    fn next(&mut self) -> Option<Instruction> {
        self.0.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl ExactSizeIterator for IntoIter {}

impl Target {
    /// Translates an instruction for this target into instructions that are legal on `to` and have the same effect.
    ///
    /// An instruction keeps its form if `to` can encode it in that form. A wait may become stricter. The
    /// [module documentation](crate::translate) says what is left to the caller.
    ///
    /// # Errors
    /// If the wave sizes differ, or if the instruction is illegal on this target. Also if it is illegal on `to` or
    /// means something else there, and has no known equivalent.
    pub fn translate(self, instruction: &Instruction, to: Target) -> Result<Translation, TranslateError> {
        if self.wave_size() != to.wave_size() {
            return Err(TranslateError::WaveSize { from: self.wave_size(), to: to.wave_size() });
        }
        let source = Source::new(self, instruction)?;
        if let Some(wait) = waits::portable(&source, to) {
            return Ok(Translation::new(instruction, to.wait(wait)));
        }
        match source.single(to) {
            Ok(translated) => Ok(Translation::new(instruction, translated)),
            Err(error @ TranslateError::NoEncoding { .. }) => {
                let [first, second] = source.in_sequence().ok_or(error)?;
                let halves = [first.single(to)?, second.single(to)?];
                Ok(Translation::new(instruction, halves.into_iter().flatten()))
            }
            Err(error) => Err(error),
        }
    }
}

/// The instruction to translate, as interpreted on the source target.
struct Source {
    target: Target,
    instruction: Instruction,
    facts: Facts,
}

impl Source {
    fn new(target: Target, given: &Instruction) -> Result<Self, TranslateError> {
        let facts = target.facts(given).map_err(|error| TranslateError::Illegal { error })?;
        // Encode and decode, to turn a raw immediate into the counters, register or message that it means here.
        let (mut bytes, encoded) = ([0; 4 * MAX_WORDS], facts.encoded());
        bytes.iter_mut().zip(encoded.bytes()).for_each(|(place, byte)| *place = byte);
        let decoded = target.decode(&bytes[..encoded.size()]);
        let mut instruction = decoded.map_or(*given, |(instruction, _)| instruction);
        // An image instruction's encoding may not record the width of its address, so keep the original operand.
        if let Some(index) = given.operand_index(OperandName::Vaddr)
            && let Some(address) = given.operand(index)
            && given.opcode() == instruction.opcode()
        {
            instruction = instruction.with_operand(index, address);
        }
        if given.form().is_none() {
            instruction = instruction.in_any_form();
        }
        Ok(Self { target, instruction, facts })
    }

    /// Translates to a single instruction on `to`, or to `None` if no instruction is needed there.
    fn single(&self, to: Target) -> Result<Option<Instruction>, TranslateError> {
        let attempt = |candidate: Option<Instruction>, settled: &[&str]| {
            let Some(candidate) = candidate else { return Ok(None) };
            let facts = fit(&candidate, to);
            if facts.is_ok() || to.supports(candidate.opcode()) {
                meanings::compare(self, to, settled)?;
            }
            let facts = facts?;
            self.compare_implicit_registers(&facts)?;
            Ok(Some(facts.instruction()))
        };
        let mut difference = None;
        for (candidate, settled) in equivalents::candidates(self, to) {
            match attempt(candidate, settled) {
                Err(TranslateError::NoEncoding { .. }) => {}
                Err(error) => difference = difference.or(Some(error)),
                translated => return translated,
            }
        }
        difference.map_or_else(|| attempt(Some(self.instruction), &[]), Err)
    }

    /// The halves of a pair, in an order in which the second does not read what the first writes.
    fn in_sequence(&self) -> Option<[Self; 2]> {
        let (x, y) = self.instruction.halves()?;
        let (x, y) = (Self::new(self.target, &x).ok()?, Self::new(self.target, &y).ok()?);
        let may_follow = |first: &Self, second: &Self| !first.facts.writes().intersects(&second.facts.reads());
        if may_follow(&x, &y) { Some([x, y]) } else { may_follow(&y, &x).then_some([y, x]) }
    }

    /// Fails if the translation adds a read of `m0`, `vcc` or `scc`, or adds or drops a write. `mode` and
    /// `flat_scratch` are not compared, because a kernel starts with the values that its own target needs in them.
    fn compare_implicit_registers(&self, translated: &Facts) -> Result<(), TranslateError> {
        let watched = [NamedRegister::M0.into(), NamedRegister::Vcc.into(), Location::Scc];
        let extra = |set: RegisterSet, other: RegisterSet| {
            watched.into_iter().find(|&location| set.overlaps(location) && !other.overlaps(location))
        };
        let (ours, theirs) = (&self.facts, translated);
        let register = extra(theirs.reads(), ours.reads())
            .or_else(|| extra(theirs.writes(), ours.writes()))
            .or_else(|| extra(ours.writes(), theirs.writes()));
        register.map_or(Ok(()), |register| {
            let (from, to) = (self.target.chip(), translated.target().chip());
            Err(TranslateError::ImplicitRegister { opcode: self.instruction.opcode(), from, to, register })
        })
    }

    /// The index and the value of the first operand that is a plain integer.
    fn immediate(&self) -> Option<(usize, i64)> {
        self.instruction.operands().enumerate().find_map(|(index, operand)| match operand.value() {
            Value::Int(number) => Some((index, number)),
            _ => None,
        })
    }
}

/// Finds a legal encoding on `to`. It tries the instruction's own form and then any form. If both fail, it tries again
/// with whole registers in place of low halves, for targets that cannot name halves.
fn fit(instruction: &Instruction, to: Target) -> Result<Facts, TranslateError> {
    let whole = |register: Register| register.with_half(register.half().filter(|&half| half == Half::High));
    let in_some_form =
        |instruction: Instruction| to.facts(&instruction).or_else(|_| to.facts(&instruction.in_any_form()));
    let facts = in_some_form(*instruction).or_else(|_| in_some_form(instruction.map_registers(whole)));
    facts.map_err(|error| TranslateError::NoEncoding { error })
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/translation.md")]
struct Manual;
