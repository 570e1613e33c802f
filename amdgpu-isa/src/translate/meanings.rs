//! The spec's `[meanings]`: cases in which the same instruction does different things on different targets.

use super::{Source, TranslateError, generated::MEANINGS};
use crate::{
    instruction::Instruction,
    isa::{Feature, Form, Generation, Modifier, Opcode, WaveSize},
    operand::Value,
    target::Target,
};

/// One difference between targets in how some instructions behave.
pub struct Meaning {
    pub name: &'static str,
    pub opcodes: &'static [Opcode],
    /// The conditions that an instruction must all meet to be affected.
    pub tests: &'static [Test],
    pub readings: &'static [Reading],
}

pub enum Test {
    Modifier {
        modifier: Modifier,
        least: i64,
    },
    Immediate {
        least: i64,
    },
    /// The instruction accesses any of `bits` in hardware register `id`, or in any other register if `is_other` is set.
    Hwreg {
        id: u32,
        is_other: bool,
        bits: u32,
    },
    InlineFloat,
    ExceptForm(Form),
}

/// A description of what the instructions do on certain targets.
pub struct Reading {
    pub generations: &'static [Generation],
    /// Further conditions on the target, each with `true` if the target must have it and `false` if it must lack it.
    pub needs: &'static [(Need, bool)],
    pub text: &'static str,
}

pub enum Need {
    Feature(Feature),
    Wave64,
}

/// Returns an error for the first difference in meaning on `to`, ignoring those that are named in `settled`.
pub(super) fn compare(source: &Source, to: Target, settled: &[&str]) -> Result<(), TranslateError> {
    let (from, instruction) = (source.target, &source.instruction);
    for opcode in [Some(instruction.opcode()), instruction.partner()].into_iter().flatten() {
        for meaning in MEANINGS {
            let (Some(does), Some(would_do)) = (meaning.on(from), meaning.on(to)) else { continue };
            if does != would_do && meaning.affects(opcode, source) && !settled.contains(&meaning.name) {
                return Err(TranslateError::Meaning { opcode, from: from.chip(), does, to: to.chip(), would_do });
            }
        }
    }
    Ok(())
}

impl Meaning {
    fn on(&self, target: Target) -> Option<&'static str> {
        Some(self.readings.iter().find(|reading| reading.is_for(target))?.text)
    }

    fn affects(&self, opcode: Opcode, source: &Source) -> bool {
        self.opcodes.contains(&opcode) && self.tests.iter().all(|test| test.holds(source))
    }
}

impl Reading {
    fn is_for(&self, target: Target) -> bool {
        let has = |need: &Need| match need {
            Need::Feature(feature) => target.has(*feature),
            Need::Wave64 => target.wave_size() == WaveSize::Wave64,
        };
        self.generations.contains(&target.generation()) && self.needs.iter().all(|(need, is_on)| has(need) == *is_on)
    }
}

impl Test {
    fn holds(&self, source: &Source) -> bool {
        let instruction = &source.instruction;
        match *self {
            Self::Modifier { modifier, least } => instruction.modifier(modifier).is_some_and(|value| value >= least),
            Self::Immediate { least } => source.immediate().is_some_and(|(_, value)| value >= least || value < 0),
            Self::Hwreg { id, is_other, bits } => named_bits(instruction, source.target)
                .is_some_and(|(named, touched)| (named != id) == is_other && touched & u64::from(bits) != 0),
            Self::InlineFloat => instruction.operands().any(|operand| matches!(operand.value(), Value::Float(_))),
            Self::ExceptForm(form) => source.facts.form() != form,
        }
    }
}

/// The id of the hardware register in an instruction's `hwreg` operand, and a mask of the bits that it selects.
fn named_bits(instruction: &Instruction, target: Target) -> Option<(u32, u64)> {
    let packed = instruction.operands().find_map(|operand| match operand.value() {
        Value::Packed(packed) => Some(packed),
        _ => None,
    })?;
    let [id, offset, size] = [0, 1, 2].map(|index| packed.part(index, target));
    Some((id?, ((1 << size?) - 1) << offset?))
}
